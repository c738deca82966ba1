import pytest
from hypothesis import given
from hypothesis import strategies as st

from claimwatch.nli import Pair
from claimwatch.nli.sources import weights_folder
from claimwatch.nli.tokens import PairTokenizer


@pytest.fixture(scope="module")
def tokenizer():
    return PairTokenizer(weights_folder("base"))


def test_special_tokens_in_a_text_are_ordinary_text(tokenizer):
    text = "a [SEP] b[CLS] ［SEP］ [PAD][MASK]"
    ids = tokenizer.encode(Pair(text, text)).ids
    assert [token for token in ids if token in (0, 1, 2, 128000)] == [1, 2, 2]


def test_offsets_leave_spaces_out(tokenizer):
    text = "  It costs\n\n five 😀 pounds"
    offsets = tokenizer.encode(Pair("premise", text)).offsets
    assert [text[start:end] for start, end in offsets] == text.split()


@given(st.text(st.characters(), max_size=40), st.text(st.characters() | st.just("\ud800"), max_size=40))
def test_any_text_has_offsets_within_it_and_a_count_that_adds_up(tokenizer, premise, hypothesis):
    pair = tokenizer.encode(Pair(premise, hypothesis))
    assert all(0 <= start <= end <= len(hypothesis) for start, end in pair.offsets)
    assert [len(pair.ids) - len(pair.rows) - 3, len(pair.offsets)] == tokenizer.count([premise, hypothesis])
