"""The screen before the verifier, with both real models."""

from dataclasses import replace
from unittest.mock import patch

import pytest

from claimwatch import Checker
from claimwatch.check.judge.calibration import BUNDLED, PLAIN, Calibration
from claimwatch.check.verify.cascade import combine
from claimwatch.check.verify.finding import Finding
from claimwatch.core.errors import ModelError
from claimwatch.events import from_mapping
from claimwatch.nli import Model
from claimwatch.nli.sources import ADAPTERS, weights_folder

BRANCHES = [f"Branch {number} has {number + 9} desks and a small kitchen." for number in range(1, 29)]
CONTEXT = [*BRANCHES, "Shipping is free.", "Returns are accepted for 30 days."]
PROMPT = [{"role": "system", "content": "Help the shop's customers."}]
LONG = {"context": CONTEXT, "messages": PROMPT}
SHORT = {"context": CONTEXT[-2:], "messages": PROMPT}
TRUE, FALSE = "Shipping is free.", "Returns are accepted for 90 days."


@pytest.fixture
def passes(monkeypatch):
    """By each model's name, the pairs that it was given."""
    given, read = {}, Model.read

    def record(model, pairs):
        given.setdefault(model.manifest.name, []).extend(pairs)
        return read(model, pairs)

    monkeypatch.setattr(Model, "read", record)
    return given


def test_the_large_model_reads_only_the_statement_in_doubt_with_less_evidence(checker, passes):
    verdict = checker.check(**LONG, response=f"{TRUE} {FALSE}")
    assert [triplet.label for triplet in verdict.triplets] == ["supported", "contradicted"]
    assert verdict.triplets[1].evidence[0].text == CONTEXT[-1]
    [screened], [close] = passes["fast-verifier"], passes["verifier"]
    assert "Shipping" in screened.hypothesis and "Shipping" not in close.hypothesis
    assert len(close.premise) < len(screened.premise) / 2
    assert "context_excerpted" not in verdict.notes


def test_a_plainly_true_reply_never_reaches_the_large_model(checker, passes):
    assert checker.check(**LONG, response=TRUE).status == "grounded"
    assert list(passes) == ["fast-verifier"]


@pytest.mark.parametrize("given", [SHORT, {"context": CONTEXT}], ids=["short event", "documents"])
def test_a_short_reply_goes_straight_to_the_large_model(checker, passes, given):
    assert checker.check(**given, response=TRUE).status == "grounded"
    assert list(passes) == ["verifier"]


def test_a_long_reply_from_documents_is_screened(checker, passes):
    assert checker.check(context=CONTEXT, response=" ".join(BRANCHES[:14])).status == "grounded"
    assert next(iter(passes)) == "fast-verifier"


def test_events_that_take_different_ways_get_the_same_verdicts_in_one_batch(checker, monkeypatch):
    events = [{**own, "response": reply} for own in (LONG, SHORT) for reply in (TRUE, FALSE)]
    alone = [checker.check(**event).triplets for event in events]
    monkeypatch.setattr(checker, "batch_size", len(events))
    assert [verdict.triplets for verdict in checker.check_many(events)] == alone


@pytest.mark.parametrize("why", ["profile", "model", "base_weights"])
def test_the_thorough_profile_and_a_users_own_model_have_no_screen(why, passes):
    settings = {
        "profile": "thorough",
        "model": str(ADAPTERS / "verifier.safetensors"),
        "base_weights": weights_folder("base"),
    }
    assert Checker(**{why: settings[why]}).check(**LONG, response=TRUE).status == "grounded"
    assert list(passes) == ["verifier"]


@pytest.mark.parametrize(("subject", "has_passed"), [("It", False), ("It", True), ("The plan", False)])
def test_a_doubted_statement_is_read_with_its_settled_antecedent(checker, passes, subject, has_passed):
    context = [
        *BRANCHES,
        "The Basic plan costs $20 a month.",
        "The Pro plan has phone support, and costs $50.",
    ]
    first = "The Pro plan has phone support."
    event = from_mapping(
        {**LONG, "context": context, "response": f"{first} {subject} costs $20."}, checker.settings
    )
    checker.check_many([replace(event, passed_up_to=len(first) * has_passed)])
    assert passes["verifier"][0].hypothesis.startswith(f"{first} {subject} costs")


def test_a_fault_that_only_the_screen_sees_keeps_the_screens_kind_and_place():
    screened = Finding(None, None, 6, 1, contradicted=True, snippets=(0, 1), doubted=(4, 6))
    close = Finding(None, None, -0.2, -1, contradicted=False, snippets=(1,), doubted=(0, 3))
    [blended] = combine({0: [screened]}, {0: [close]})[0]
    assert (blended.contradicted, blended.doubted) == (True, (4, 6))
    assert 0 < blended.peak < screened.peak / 2


def test_a_calibration_that_was_fitted_behind_the_screen_is_named_when_used_without(
    checker, tmp_path, caplog
):
    fitted = PLAIN.model_copy(update={"model": checker.check(context=CONTEXT, response=TRUE).model})
    fitted.save(tmp_path / "ours.json")
    Checker(calibration=tmp_path / "ours.json", profile="thorough")
    assert "was not fitted for" in caplog.text


def test_an_offline_cache_without_the_screen_names_the_cures(checker, tmp_path):
    (tmp_path / "models").mkdir()
    (tmp_path / "models" / checker.model.folder.name).symlink_to(checker.model.folder)
    offline = patch("claimwatch.nli.store.weights_folder", side_effect=ModelError("cannot download; mend it"))
    with offline, pytest.raises(ModelError, match=r"cannot download; mend it.*--profile thorough"):
        Checker(cache_dir=tmp_path)


@pytest.mark.parametrize("profile", ["default", "fast", "thorough"])
def test_each_profile_has_the_calibration_that_was_fitted_for_it(profile):
    verdict = Checker(profile=profile).check(**SHORT, response=TRUE)
    bundled = map(Calibration.load, BUNDLED.glob("*.json"))
    [own] = [calibration for calibration in bundled if calibration.name == verdict.calibration]
    assert own.model == verdict.model
