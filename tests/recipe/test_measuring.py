"""The scripts that run the model: the fit of a bundled calibration, and the ablation."""

import random

import ablate
import pytest

from claimwatch import Checker
from claimwatch.check.judge.calibration import PLAIN, Calibration
from claimwatch.check.readers import load_reader
from claimwatch.extract import Extractor
from tests.support.commands import write_lines

fit_calibration = pytest.importorskip("fit_calibration", reason="the fit needs the extra `train`")

ROWS = [
    {"context": context, "response": reply, "task": task, "label": label}
    for task, context, replies in [
        ("chat", "Returns are accepted for 30 days.", "Returns are accepted for {} days."),
        ("agents", {"order": "A-1", "weight_kg": 30}, "Your order weighs {} kg."),
    ]
    for label, reply in [("grounded", replies.format(30)), ("hallucinated", replies.format(90))]
]


def test_the_checker_takes_the_fitted_calibration_and_scores_as_the_fit_did(tmp_path, caplog, as_labelled):
    output = tmp_path / "fitted.json"
    fit_calibration.main(write_lines(tmp_path / "held-out.jsonl", ROWS), "fitted-1", output)
    checker = Checker(calibration=output)
    verdicts = checker.check_many(ROWS)
    assert [(verdict.status, verdict.calibration) for verdict in verdicts] == [
        (status, "fitted-1") for status in ("grounded", "flagged") * 2
    ]
    assert "calibrate" not in caplog.text
    reader = load_reader(checker.settings, "verifier", None, {})
    replies = fit_calibration.read_replies(as_labelled(ROWS), reader, checker.settings)
    fitted = [reply.score(Calibration.load(output)) for reply in replies]
    assert [verdict.score for verdict in verdicts] == pytest.approx(fitted, abs=1e-4)


def test_the_bound_on_false_blocks_holds_for_the_hardest_kind_and_not_the_average():
    rng = random.Random(0)
    kinds = {"easy": (-3, 2000), "hard": (1, 200)}
    good = {
        kind: [
            fit_calibration.Reply(kind, False, [{"peak": rng.gauss(mean, 1)}], [False]) for _ in range(count)
        ]
        for kind, (mean, count) in kinds.items()
    }
    block = fit_calibration.block_threshold([*good["easy"], *good["hard"]], PLAIN)
    blocked = sum(reply.score(PLAIN) >= block for reply in good["hard"]) / 200
    assert 0 < blocked <= fit_calibration.FALSE_BLOCKS


def test_each_variant_is_measured_and_leaves_the_code_as_it_was(tmp_path, monkeypatch, capsys):
    untrained, _ = ablate.VARIANTS["no training"]
    monkeypatch.setitem(untrained, "model", "xsmall")
    monkeypatch.setitem(untrained, "precision", "fp32")
    extract = Extractor.extract
    ablate.main(1, [write_lines(tmp_path / "ours.jsonl", ROWS)])
    lines = capsys.readouterr().out.splitlines()
    assert [line.partition(" ours ")[0].strip() for line in lines] == list(ablate.VARIANTS)
    assert "4 rows: balanced_accuracy 100.0 auc 100.0" in lines[0]
    assert Extractor.extract is extract


def test_without_triplets_a_sentence_is_one_claim():
    extractor, reply = Extractor(), "Staff may work from home if they have five years of service."
    assert len(extractor.extract(reply)[0].claims) > 1
    [statement] = ablate.whole_sentences(extractor, reply, None)
    assert [claim.text for claim in statement.claims] == [reply]
