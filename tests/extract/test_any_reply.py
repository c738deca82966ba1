"""What holds for every reply, however it is written."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from claimwatch.extract import SUPPLIED, extract_clauses, statements_from_triplets
from claimwatch.extract.outline import LONGEST_SENTENCE
from claimwatch.extract.parser import Parser
from claimwatch.extract.pipeline import load_pipeline
from claimwatch.settings.extraction import ExtractionSettings

PIECES = [
    *["Yes", "No, you can't", "Thanks", "I don't know", "It", "The plan", "Ann Lee", "costs", "is", "and"],
    *["or", "but", "if", "which", "30 days", "we sell hats", "Here are the steps", "[a](b)", "[1]", "**"],
    *["\n- ", "\n  1. ", "\n# ", "\n```\n", "\n|-|-|\n", "\n| a | b |", ", ", ". ", ": ", ":\n"],
    *["。", "退货", "🎉", "\ud800", "\x00", *'?()"|_`-\n'],
]
replies = st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from(["", " ", " "])), max_size=30).map(
    lambda pairs: "".join(piece + gap for piece, gap in pairs)
)
questions = st.sampled_from([None, "Can I return it?", "How long is it?", "?"]) | replies


def checked_offsets(reply, statements):
    """The reply's offsets that lie in a focus, after checking each offset that the statements give."""
    checked = set()
    for statement in statements:
        assert statement.claims
        assert 0 <= statement.span[0] < statement.span[1] <= len(reply)
        for character, origin in zip(statement.text, statement.origins, strict=True):
            assert origin == SUPPLIED or character in (reply[origin], " ")
        for claim in statement.claims:
            assert statement.span[0] <= claim.span[0] < claim.span[1] <= statement.span[1]
            assert claim.focus
            for start, end in claim.focus:
                assert 0 <= start < end <= len(statement.text)
                checked.update(statement.origins[start:end])
    return checked


def assert_sound(reply, statements):
    checked = checked_offsets(reply, statements)
    for statement in statements:
        words = {at for letter, at in zip(statement.text, statement.origins, strict=True) if letter.isalnum()}
        assert words - {SUPPLIED} <= checked


@given(replies | st.text(), questions)
def test_offsets_are_exact_and_every_word_is_checked(extractor, reply, question):
    assert_sound(reply, extractor.extract(reply, question))
    assert_sound(reply, extract_clauses(reply))


@given(replies.filter(bool), st.lists(st.tuples(replies, replies, replies), max_size=2))
def test_given_triplets_lie_within_the_reply(reply, triplets):
    assert_sound(reply, statements_from_triplets(reply, triplets))


def test_no_word_of_a_sentence_is_in_two_claims(extractor):
    (statement,) = extractor.extract("Ann, a pilot, sells hats and bags, which cost $5, if you ask in May.")
    counts = Counter(at for claim in statement.claims for stretch in claim.focus for at in range(*stretch))
    assert len(statement.claims) >= 4
    assert set(counts.values()) == {1}


@pytest.mark.parametrize(
    "reply",
    [
        pytest.param("x" * 50_000, id="no spaces"),
        pytest.param("7" * 50_000, id="digits"),
        pytest.param("*_[`(" * 10_000, id="marks"),
        pytest.param("cats and dogs " * 200, id="no full stops"),
        pytest.param("|a|b|\n|-|-|\n" + "|x|1|\n" * 2_000, id="long table"),
        pytest.param("|h" * 2_000 + "\n|-|\n" + "|v" * 2_000, id="wide table"),
        pytest.param("long " * 100 + "lead:\n" + "- x\n" * 2_000, id="long lead-in"),
    ],
)
def test_a_hostile_reply_is_read_to_its_end_in_bounded_pieces(extractor, reply):
    reply += " zebra"
    statements = extractor.extract(reply)
    assert len(reply) - 1 in checked_offsets(reply, statements)
    assert max(len(statement.text) for statement in statements) <= LONGEST_SENTENCE + 10
    assert sum(len(statement.text) for statement in statements) < 4 * len(reply)


def test_threads_get_the_same_statements(extractor):
    replies = [f"Shop{n} sells {n} hats and bag{n}s. It opens in May." for n in range(40)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(extractor.extract, replies)) == [extractor.extract(reply) for reply in replies]


def test_new_words_do_not_stay_in_the_vocabulary():
    pipeline = load_pipeline(ExtractionSettings.load())
    parser = Parser(pipeline)
    parser.parse(["Order zq0 has shipped."])
    before = len(list(pipeline.vocab)), len(pipeline.vocab.strings)
    parser.parse([f"Order zq{n} has shipped." for n in range(50)])
    assert (len(list(pipeline.vocab)), len(pipeline.vocab.strings)) == before
