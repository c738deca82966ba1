import pytest

from tests.support.commands import claimwatch, write_lines

POLICY = "Returns are accepted for 30 days."


def run(cases, flagged, *, name="case", status="flagged"):
    """Verdicts of which the first `flagged` have `status`."""
    fault = {"status": status, "triplets": [{"claim": "It is [b]free\x1b.", "flagged": True}]}
    return [{"id": f"{name}-{n}", **(fault if n < flagged else {"status": "grounded"})} for n in range(cases)]


@pytest.fixture
def compare(tmp_path):
    def go(old, new, *flags, **options):
        files = write_lines(tmp_path / "old.jsonl", old), write_lines(tmp_path / "new.jsonl", new)
        return claimwatch("compare", *files, *flags, **options)

    return go


@pytest.mark.parametrize(
    ("old", "new", "status", "words"),
    [
        (run(100, 30), run(100, 40), 1, "Worse"),
        (run(100, 30), run(100, 40, name="other"), 0, "Cannot tell"),
        (run(100, 40), run(100, 30), 0, "Better"),
        (run(300, 30), run(300, 30), 0, "The same"),
        (run(1, 0), run(1, 1), 0, "more cases"),
        (run(100, 30), run(100, 30, status="unchecked"), 1, "could not be checked"),
    ],
)
def test_only_a_significant_regression_fails_the_gate(compare, old, new, status, words):
    ran = compare(old, new)
    assert ran.status == status
    assert words in ran.out.splitlines()[0]


def test_new_failures_are_named_with_their_claims(compare):
    old, new = run(4, 1), [*run(4, 2)[1:], {"id": "case-0", "status": "no_claims"}]
    report = compare(old, new, "--json").json
    assert [failure["id"] for failure in report["newly_failing"]] == ["case-1"]
    assert (report["newly_passing"], report["paired"], report["same_status"]) == (["case-0"], 4, 2)
    assert "NEWLY FAILS  case-1\n  It is [b]free\\x1b." in compare(old, new).out


def test_repeats_of_a_case_are_no_new_evidence(compare):
    def labelled(verdicts):
        return [
            v | {"id": f"{v['id']}/{n}", "labels": {"case": v["id"]}} for v in verdicts for n in range(50)
        ]

    once = compare(run(10, 1), run(10, 3), "--json").json["flag_rate"]
    assert once["outcome"] == "cannot_tell"
    assert compare(run(10, 1) * 50, run(10, 3) * 50, "--json").json["flag_rate"] == once
    assert compare(labelled(run(10, 1)), labelled(run(10, 3)), "--json").json["flag_rate"] == once


def test_cases_of_one_group_are_not_independent(compare):
    old = [verdict | {"group": number // 10} for number, verdict in enumerate(run(100, 30))]
    assert compare(old, run(100, 40), "--json").json["flag_rate"]["outcome"] == "cannot_tell"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ([], [], "old.jsonl has no records"),
        (run(3, 0), [], "new.jsonl has no records"),
        (run(3, 0), [{"name": "x"}], "neither events nor verdicts"),
        (run(3, 0), run(3, 3, status="unchecked"), "every reply of the new run is unchecked"),
    ],
)
def test_nothing_to_compare_is_an_error(compare, old, new, cause):
    ran = compare(old, new)
    assert (ran.status, ran.out) == (2, "")
    assert cause in ran.err


def test_an_unreadable_record_is_unchecked_and_reported(compare):
    ran = compare(run(3, 0), [*run(2, 0), {"id": "case-2", "status": "fine"}], "--json")
    assert (ran.status, ran.json["new"]["unchecked"]) == (3, 1)
    assert "new.jsonl: line 3" in ran.err
    assert "status is one of grounded" in ran.err


def test_a_change_of_checker_is_pointed_out(compare):
    old, new = ([run(1, 0)[0] | {"model": "m", "calibration": name}] for name in "ab")
    assert "different models or calibrations" in compare(old, new).out
    assert "different" not in compare(old, old).out


def test_events_without_ids_pair_by_their_input(compare, checker):
    asked = {"question": "How long can I return things?", "context": POLICY, "response": POLICY}
    other = asked | {"question": "Do you take returns?"}
    worse = asked | {"response": "Returns are accepted for 90 days."}
    report = compare([asked, other], [other, worse, asked], "--json", checker=checker).json
    [failure] = report["newly_failing"]
    assert (report["paired"], failure["flagged"], failure["repeats"]) == (2, 1, 2)
    assert "90 days" in failure["claims"][0]


def test_an_event_that_the_checker_fails_on_is_named(compare, checker, fail_on):
    fail_on("b", KeyError())
    events = [{"id": name, "context": POLICY, "response": POLICY} for name in "abc"]
    ran = compare(events, events, checker=checker)
    assert ran.status == 3
    assert "new.jsonl: b: the checker raised KeyError" in ran.err
