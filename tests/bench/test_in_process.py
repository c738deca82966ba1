import subprocess
import sys

import pytest
from pytest import approx

from claimwatch.bench.matmul import operations_per_token, weight_shapes
from claimwatch.bench.scaling import enlarge
from claimwatch.bench.summary import Percentiles
from claimwatch.bench.workload import spread
from claimwatch.events import Event, Passage
from claimwatch.nli.manifest import GRAPH
from tests.check.verify.test_cascade import FALSE, LONG, TRUE
from tests.support.commands import claimwatch, write_lines

EVENTS = [
    {"context": f"Gate {number} opens at noon.", "response": f"Gate {number} opens at noon."}
    for number in range(10, 20)
]


def test_a_run_reads_every_token_again_and_its_figures_agree(checker, tmp_path):
    events = write_lines(tmp_path / "events.jsonl", EVENTS[:1] * 3)
    ran = claimwatch("bench", events, "--json", "--runs", 2, "--baseline-events", 0)
    speed = ran.json["speed"]
    alone = claimwatch("check", events, "--json", checker=checker).out.count('"claim"')
    assert (speed["events"], speed["triplets"], speed["statuses"]) == (3, alone, {"grounded": 3})
    pair = sum(checker.model.count_tokens(list(EVENTS[0].values())))
    assert speed["tokens"] >= 3 * pair, "a cache answered"
    assert speed["triplets_per_second"]["value"] == approx(speed["events_per_second"]["value"] * alone / 3)
    assert {"extract", "evidence", "inference", "judge", "other"} == speed[
        "stage_core_seconds_per_event"
    ].keys()
    inference = speed["inference"]
    reached = inference["tokens_per_core_second"]["value"] * inference["operations_per_token"]
    assert inference["share"]["value"] == approx(reached / inference["product_rate"])


def test_the_share_of_statements_that_reach_the_large_model_is_counted(checker, tmp_path):
    events = write_lines(tmp_path / "events.jsonl", [{**LONG, "response": f"{TRUE} {FALSE}"}])
    speed = claimwatch("bench", events, "--json", "--runs", 1, "--baseline-events", 0, checker=checker).json[
        "speed"
    ]
    assert (speed["statements"], speed["statements_past_the_screen"]) == (2, 1)
    assert "screen" in speed["stage_core_seconds_per_event"]


def test_with_no_file_the_sample_traffic_is_used(checker):
    ran = claimwatch("bench", "--limit", 1, "--runs", 1, "--baseline-events", 0, checker=checker)
    assert (ran.status, ran.out.splitlines()[1][:8]) == (0, "1 event ")
    assert "peak memory" in ran.out


def test_operations_are_those_of_the_encoders_weights(checker):
    shapes = weight_shapes(checker.model.folder / GRAPH)
    width = min(inputs for inputs, _ in shapes)
    layers = shapes.count((4 * width, width))
    # Four square matrices for attention, and two of four times the size.
    assert layers in (6, 12)
    assert operations_per_token(shapes) == approx(2 * 12 * width**2 * layers, rel=0.02)


def test_evidence_meets_only_the_keys_and_values_of_a_layer_that_is_not_joint():
    joint, upper = [(1, 3), (1, 1), (1, 4), (4, 1)], [(1, 1), (1, 2), (1, 1), (1, 4), (4, 1)]
    shapes = [*joint, *upper, *upper, (1, 1)]
    assert operations_per_token(shapes, 1, reply_share=0) == 2 * (12 + 2 + 2)
    assert operations_per_token(shapes, 1, reply_share=1) == operations_per_token(shapes)


def test_peak_memory_remembers_what_was_freed():
    script = (
        "from claimwatch.bench.memory import peak_memory as peak\n"
        "before = peak(); block = b'x' * 50_000_000; del block; print(peak() - before)"
    )
    assert int(subprocess.check_output([sys.executable, "-c", script])) == approx(50e6, rel=0.1)


def test_enlarged_events_are_ten_times_the_size():
    events = [Event("e", row["response"], (Passage(row["context"]),)) for row in EVENTS]
    enlarged = enlarge([*events, *events])
    assert [len(set(event.context)) for event in enlarged.long_contexts] == [10] * 10
    assert enlarged.long_reply.response.split("\n\n") == [event.response for event in enlarged.plain]


def test_scaling_gives_its_ratios(checker, tmp_path):
    events = write_lines(tmp_path / "events.jsonl", EVENTS)
    ran = claimwatch("bench", events, "--scaling", "--runs", 1, checker=checker)
    assert [line.split(",")[0] for line in ran.out.splitlines() if line.startswith(("two", "ten"))] == [
        "two cores against one",
        "ten times the context",
        "ten times the reply",
    ]


def test_samples_span_the_file_and_percentiles_were_seen():
    assert spread(range(100), 4) == [12, 37, 62, 87]
    assert Percentiles.of([1, 2, 3, 4, 100]) == Percentiles(3, 100, 100, 100)


@pytest.mark.parametrize(
    ("events", "flags", "cause"),
    [
        ([], [], "has no events"),
        ([EVENTS[0], {"context": "c"}], [], "line 2"),
        (EVENTS[:9], ["--scaling"], "needs 10 events"),
        (EVENTS, ["--rate", 2], "--rate needs --brokers"),
        (EVENTS, ["--scaling", "--baseline-events", 2], "only one of"),
    ],
)
def test_bad_usage_is_refused(tmp_path, events, flags, cause):
    ran = claimwatch("bench", write_lines(tmp_path / "events.jsonl", events), *flags)
    assert (ran.status, ran.out) == (2, "")
    assert cause in ran.err
