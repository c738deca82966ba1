"""Faults that users of other checkers and agents have reported, against the real parser and model."""

import json
from pathlib import Path

import pytest

from claimwatch.events import from_mapping

SAMPLES = Path(__file__).parent.parent / "samples"
# The verifier gets these wrong, and docs/accuracy.md counts them. The cure is training.
MISSED = {
    "action-confirmed-under-long-policy",
    "comparison-good",
    "crisis-referral",
    "iso-then-sentence",
    "rounding-faulty",
    "unit-conversion-faulty",
}


def cases():
    for file in ("behaviours", "turns", "reasoning", "reports"):
        for case in map(json.loads, (SAMPLES / f"{file}.jsonl").read_text(encoding="utf-8").splitlines()):
            name = case.get("name") or case["event"]["id"]
            yield pytest.param(case, id=name, marks=pytest.mark.xfail(name in MISSED, reason="a known miss"))


@pytest.mark.parametrize("case", list(cases()))
def test_behaviour(checker, case):
    event = from_mapping(case["event"], checker.settings)
    [verdict] = checker.check_many([event])
    assert verdict.status in case["expect"]
    if "bad" in case:
        start = event.response.index(case["bad"])
        spans = [triplet.span for triplet in verdict.flagged_triplets]
        assert any(low < start + len(case["bad"]) and start < high for low, high in spans)
