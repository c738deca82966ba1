import pytest

from claimwatch.extract import Extractor
from claimwatch.nli import load_model
from tests.check.verify.test_cascade import CONTEXT, LONG, TRUE

recipe = pytest.importorskip("train_behind_screen", reason="training needs the extra `train`")


def test_a_labelled_fault_is_taught_though_the_screen_settles_it(checker, as_labelled, monkeypatch):
    monkeypatch.setattr(recipe, "WHOLE_SHARE", 0)
    reply = f"{TRUE} {CONTEXT[-1]}"
    good, faulty = as_labelled(
        {**LONG, "response": reply, **labels}
        for labels in ({"label": "grounded"}, {"label": "hallucinated", "spans": [[12, 16]]})
    )
    screen, tokenizer = load_model(checker.settings, "fast-verifier"), checker.model.tokenizer
    assert list(recipe.screened_examples(screen, good, Extractor(), tokenizer, 620)) == []
    [example] = recipe.screened_examples(screen, faulty, Extractor(), tokenizer, 620)
    assert set(example.statements) == {0} and max(example.targets) > 0
    assert len(example.ids) < sum(tokenizer.count(CONTEXT)) / 2
