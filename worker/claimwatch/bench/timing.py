"""One timed pass of the checker over some events."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from threading import local
from time import perf_counter, process_time, thread_time
from typing import TYPE_CHECKING

from claimwatch.core.memo import forget_all
from claimwatch.core.verdict import Verdict
from claimwatch.events import Event

if TYPE_CHECKING:
    from claimwatch.check.checker import Checker


@dataclass(frozen=True, slots=True)
class Run:
    """`latencies` has each event's time on its thread. `stages` has core-seconds, summed over threads."""

    verdicts: list[Verdict]
    seconds: float
    core_seconds: float
    latencies: list[float]
    stages: dict[str, float]
    tokens: int
    reply_tokens: int
    statements: int
    settled: int
    """The statements that the screen kept from the model."""

    @property
    def triplets(self) -> int:
        return sum(len(verdict.triplets) for verdict in self.verdicts)


def time_run(checker: "Checker", events: Sequence[Event], threads: int | None = None) -> Run:
    """Check the events as the worker does: `threads` calls at once, each of one batch."""
    heard: list[tuple[str, float]] = []
    screened: list[tuple[int, int]] = []
    mark = local()

    def listen(stage: str, _: float) -> None:
        # The thread's own clock leaves out waits for a core. A stage takes in what led up to it.
        before, mark.spent = mark.spent, thread_time()
        heard.append((stage, mark.spent - before))

    def count(statements: int, settled: int) -> None:
        screened.append((statements, settled))

    def check(start: int) -> list[tuple[Verdict, float]]:
        began, mark.spent = perf_counter(), thread_time()
        verdicts = checker.check_many(events[start : start + checker.batch_size])
        return [(verdict, perf_counter() - began) for verdict in verdicts]

    forget_all()
    model = checker.model
    tokens, reply_tokens = model.tokens_read, model.reply_tokens_read
    checker.stage_listeners.append(listen)
    checker.screen_listeners.append(count)
    pool = ThreadPoolExecutor(threads or checker.threads)
    try:
        started, spent = perf_counter(), process_time()
        timed = [
            item for batch in pool.map(check, range(0, len(events), checker.batch_size)) for item in batch
        ]
        seconds, core_seconds = perf_counter() - started, process_time() - spent
    finally:
        pool.shutdown(cancel_futures=True)
        checker.stage_listeners.remove(listen)
        checker.screen_listeners.remove(count)
    stages: dict[str, float] = {}
    for stage, taken in heard:
        stages[stage] = stages.get(stage, 0) + taken
    verdicts, latencies = map(list, zip(*timed, strict=True))
    read = model.tokens_read - tokens, model.reply_tokens_read - reply_tokens
    counts = sum(own for own, _ in screened), sum(own for _, own in screened)
    return Run(verdicts, seconds, core_seconds, latencies, stages, *read, *counts)
