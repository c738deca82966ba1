"""The checker's speed in this process: runs that alternate with the baselines and bare matmuls."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from claimwatch.bench.baselines import Baseline, Recipes, summarise
from claimwatch.bench.matmul import matmul_rate, operations_per_token, weight_shapes
from claimwatch.bench.memory import peak_memory
from claimwatch.bench.summary import Percentiles, Spread
from claimwatch.bench.timing import Run, time_run
from claimwatch.bench.workload import spread
from claimwatch.evaluate.output import progress
from claimwatch.events import Event
from claimwatch.nli.manifest import GRAPH

if TYPE_CHECKING:
    from claimwatch.check.checker import Checker


@dataclass(frozen=True, slots=True)
class Inference:
    """`share` is the model's operations a core-second over that of bare matrix multiplication."""

    tokens_per_core_second: Spread
    operations_per_token: int
    product_rate: float
    """The bare rate, under its key in version 1 of the JSON report."""
    share: Spread


@dataclass(frozen=True, slots=True)
class Speed:
    """Counts are of one run. `tokens` and `inference` leave out the screen.

    `inference` is None unless an int8 model did the reading, with no multilingual one beside it.
    """

    events: int
    triplets: int
    statements: int
    statements_past_the_screen: int
    tokens: int
    statuses: dict[str, int]
    events_per_second: Spread
    triplets_per_second: Spread
    events_per_core_second: Spread
    triplets_per_core_second: Spread
    latency_seconds: Percentiles
    stage_core_seconds_per_event: dict[str, float]
    peak_memory_bytes: int | None
    inference: Inference | None
    baselines: dict[str, Baseline]


def measure_speed(
    checker: "Checker", events: Sequence[Event], runs: int, recipes: Recipes | None, baseline_events: int
) -> Speed:
    """The baselines are costly, so `baseline_events` events are dealt out among the runs."""
    shapes = weight_shapes(checker.model.folder / GRAPH)
    is_int8 = checker.model.manifest.precision == "int8" and not checker.settings.multilingual
    timed, rounds, rates = [], [], []
    for number in progress(range(runs), runs, "Timing"):
        timed.append(time_run(checker, events))
        if is_int8:
            rates.append(matmul_rate(shapes, min(checker.threads, len(events))))
        with_claims = [event for event, seen in zip(events, timed[0].verdicts, strict=True) if seen.triplets]
        if recipes and (sample := spread(with_claims, baseline_events)):
            dealt = sample[number % len(sample) :: runs]
            rounds.append(recipes.follow(dealt, time_run(checker, dealt)))
    first = timed[0]
    joint_layers = checker.model.manifest.layout.joint_layers
    operations = operations_per_token(shapes, joint_layers, first.reply_tokens / max(first.tokens, 1))
    return Speed(
        events=len(events),
        triplets=first.triplets,
        statements=first.statements,
        statements_past_the_screen=first.statements - first.settled,
        tokens=first.tokens,
        statuses=dict(Counter(verdict.status for verdict in first.verdicts)),
        events_per_second=Spread.of(len(events) / run.seconds for run in timed),
        triplets_per_second=Spread.of(run.triplets / run.seconds for run in timed),
        events_per_core_second=Spread.of(len(events) / run.core_seconds for run in timed),
        triplets_per_core_second=Spread.of(run.triplets / run.core_seconds for run in timed),
        latency_seconds=Percentiles.of([seconds for run in timed for seconds in run.latencies]),
        stage_core_seconds_per_event=_stages(timed),
        peak_memory_bytes=peak_memory(),
        inference=_inference(timed, operations, max(rates)) if rates and first.tokens else None,
        baselines=summarise(rounds),
    )


def _stages(runs: Sequence[Run]) -> dict[str, float]:
    events = sum(len(run.verdicts) for run in runs)
    stages = {name: sum(run.stages.get(name, 0) for run in runs) / events for name in runs[0].stages}
    return stages | {"other": max(0, sum(run.core_seconds for run in runs) / events - sum(stages.values()))}


def _inference(runs: Sequence[Run], operations: int, ceiling: float) -> Inference:
    speeds = [run.tokens / run.stages["inference"] for run in runs]
    return Inference(
        Spread.of(speeds), operations, ceiling, Spread.of(s * operations / ceiling for s in speeds)
    )
