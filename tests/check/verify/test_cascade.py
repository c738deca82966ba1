"""The screen before the verifier, with both real models."""

import pytest

from claimwatch import Checker
from claimwatch.nli import Model
from claimwatch.nli.sources import ADAPTERS, weights_folder

BRANCHES = [f"Branch {number} has {number + 9} desks and a small kitchen." for number in range(1, 29)]
CONTEXT = [*BRANCHES, "Shipping is free.", "Returns are accepted for 30 days."]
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
    verdict = checker.check(context=CONTEXT, response=f"{TRUE} {FALSE}")
    assert [triplet.label for triplet in verdict.triplets] == ["supported", "contradicted"]
    assert verdict.triplets[1].evidence[0].text == CONTEXT[-1]
    [screened], [close] = passes["fast-verifier"], passes["verifier"]
    assert "Shipping" in screened.hypothesis and "Shipping" not in close.hypothesis
    assert len(close.premise) < len(screened.premise) / 2
    assert "context_excerpted" not in verdict.notes


def test_a_plainly_true_reply_never_reaches_the_large_model(checker, passes):
    assert checker.check(context=CONTEXT, response=TRUE).status == "grounded"
    assert list(passes) == ["fast-verifier"]


def test_a_short_event_goes_straight_to_the_large_model(checker, passes):
    assert checker.check(context=CONTEXT[-2:], response=TRUE).status == "grounded"
    assert list(passes) == ["verifier"]


def test_events_that_take_different_ways_get_the_same_verdicts_in_one_batch(checker, monkeypatch):
    events = [
        {"context": own, "response": reply} for own in (CONTEXT, CONTEXT[-2:]) for reply in (TRUE, FALSE)
    ]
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
    assert Checker(**{why: settings[why]}).check(context=CONTEXT, response=TRUE).status == "grounded"
    assert list(passes) == ["verifier"]
