"""Lets each event's checking be written as a plain sequence, while a GPU gets many events' pairs at once."""

from collections.abc import Callable, Generator, Iterable
from itertools import islice
from typing import TypeVar

from claimwatch.nli import Model
from claimwatch.nli.reading import Pair, Reading

_Result = TypeVar("_Result")
ModelCalls = Generator[tuple[Model, list[Pair]], list[Reading], _Result]
"""Yields a model with pairs and is sent their readings, so that its caller can batch many events' passes."""


def run_together(
    checks: Iterable[ModelCalls[_Result]], read: Callable[[Model, list[Pair]], list[Reading]]
) -> list[_Result]:
    """Each check's result. All of one round's pairs for one model go to `read` in one call."""
    running = dict(enumerate(checks))
    results: dict[int, _Result] = {}
    answers: dict[int, list[Reading]] = {}
    while running:
        asked: dict[Model, dict[int, list[Pair]]] = {}
        for place, check in list(running.items()):
            try:
                model, pairs = check.send(answers[place]) if place in answers else next(check)
                asked.setdefault(model, {})[place] = pairs
            except StopIteration as finished:
                results[place] = finished.value
                del running[place]
        for model, by_check in asked.items():
            pairs = [pair for own in by_check.values() for pair in own]
            readings = iter(read(model, pairs) if pairs else ())
            answers |= {place: list(islice(readings, len(own))) for place, own in by_check.items()}
    return [results[place] for place in sorted(results)]
