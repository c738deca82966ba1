import json

import pytest

from claimwatch.events import Event
from tests.support.commands import claimwatch, write_lines

POLICY = "Returns are accepted for 30 days."
GOOD = {"id": "good", "context": POLICY, "response": POLICY, "label": "grounded"}
BAD = {
    "id": "bad",
    "context": POLICY,
    "response": "Returns are accepted for 90 days.",
    "label": "hallucinated",
    "spans": [[25, 27]],
}
BLIND = {"id": "blind", "context": "", "response": "Shipping is free.", "label": "hallucinated"}


def test_a_saved_run_scores_as_the_run_did(checker, tmp_path):
    rows, verdicts = write_lines(tmp_path / "rows.jsonl", [GOOD, BAD, BLIND]), tmp_path / "verdicts.jsonl"
    live = claimwatch("eval", rows, "--json", "--save-verdicts", verdicts, checker=checker)
    overall = live.json["files"][0]["overall"]
    assert overall["counts"] == {"caught": 1, "missed": 1, "false_flags": 0, "passed": 1}
    assert overall["estimates"]["span_overlap"]["value"] == 1
    assert claimwatch("eval", rows, "--json", "--verdicts", verdicts) == live

    write_lines(rows, [GOOD | {"response": "Returns are free."}, BAD])
    stale = claimwatch("eval", rows, "--verdicts", verdicts)
    assert (stale.status, stale.out) == (2, "")
    assert "good was saved for other text" in stale.err


def test_a_row_that_the_checker_fails_on_is_named_and_counts_as_missed(checker, fail_on, tmp_path):
    fail_on("bad", KeyError())
    ran = claimwatch("eval", write_lines(tmp_path / "rows.jsonl", [BAD, GOOD]), "--json", checker=checker)
    assert ran.json["files"][0]["overall"]["counts"] == {
        "caught": 0,
        "missed": 1,
        "false_flags": 0,
        "passed": 1,
    }
    assert "bad is unchecked: the checker raised KeyError" in ran.err


def test_each_file_and_task_has_its_own_figures(result, saved):
    right = saved([result(True, 0.9, task="faq"), result(False, 0.1, task="ＦＡＱ"), result(False, 0.1)], "a")
    wrong = saved([result(True, 0.1), result(False, 0.9)], "b")
    first, second = claimwatch("eval", *right, *wrong, "--json").json["files"]
    assert [card["overall"]["estimates"]["balanced_accuracy"]["value"] for card in (first, second)] == [1, 0]
    assert {task: figures["rows"] for task, figures in first["tasks"].items()} == {"faq": 2, "(no task)": 1}
    assert [mistake["kind"] for mistake in second["mistakes"]] == ["false_flag", "missed"]


def test_users_text_stays_text(result, saved):
    hostile = "[bold]\x1b[2J[/x]"
    missed = result(True, 0.1, task=hostile)
    missed = missed._replace(row=type(missed.row)(Event(missed.verdict.id, hostile), True, (), "g", hostile))
    ran = claimwatch("eval", *saved([missed, result(False, 0.1)]))
    assert ran.out.count("[bold]\\x1b[2J[/x]") == 2
    assert "\x1b" not in ran.out


@pytest.mark.parametrize(
    ("rows", "cause"), [([], "has no rows"), ([GOOD], "add hallucinated"), ([BAD, BAD], "add grounded")]
)
def test_an_empty_or_one_class_file_is_refused_beside_a_good_one(tmp_path, rows, cause):
    ran = claimwatch("eval", write_lines(tmp_path / "a", [GOOD, BAD]), write_lines(tmp_path / "b", rows))
    assert (ran.status, ran.out) == (2, "")
    assert cause in ran.err


@pytest.mark.parametrize(
    ("rows", "verdict", "cause"),
    [
        ([GOOD, BAD], {}, "bad is not in the file"),
        ([GOOD, BAD | {"id": "good"}], {}, "different events have the id good"),
        ([GOOD, BAD], {"status": "fine"}, "line 1: not a verdict, as `status`"),
        ([GOOD, BAD], {"schema_version": 2}, "later version"),
    ],
)
def test_verdicts_that_do_not_fit_are_refused(tmp_path, rows, verdict, cause):
    verdicts = write_lines(tmp_path / "v", [{"id": "good", "status": "grounded", "action": "pass"} | verdict])
    ran = claimwatch("eval", write_lines(tmp_path / "rows", rows), "--verdicts", verdicts)
    assert ran.status == 2
    assert cause in ran.err


def test_verdicts_are_never_saved_over_the_labels(tmp_path):
    rows = write_lines(tmp_path / "rows", [GOOD, BAD])
    assert "is also an input" in claimwatch("eval", rows, "--save-verdicts", rows).err
    assert json.loads(rows.read_text().splitlines()[0]) == GOOD
