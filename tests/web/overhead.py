"""What an idle HTTP check adds to the checker's own time: `python -m tests.web.overhead`.

Each sample event is sent alone, on a new connection. The time that the checker spent on that very call is
taken from the caller's round trip.
"""

import json
from statistics import median, quantiles
from time import perf_counter

from claimwatch.demo.traffic import sample_events
from tests.web.served import served


class Timed:
    """A checker that remembers how long its last call took."""

    def __init__(self, checker):
        self._checker = checker
        self.seconds = None

    def __getattr__(self, name):
        return getattr(self._checker, name)

    def check_many(self, events, **options):
        started = perf_counter()
        verdicts = self._checker.check_many(events, **options)
        self.seconds = perf_counter() - started
        return verdicts


def measure(checker, events):
    """For each event: (the checker's seconds, the seconds that HTTP added)."""
    timed = Timed(checker)
    with served(timed) as server:
        for event in events:
            started = perf_counter()
            answer = server.post(json.dumps(event))
            round_trip = perf_counter() - started
            assert answer.status == 200, answer.text
            yield timed.seconds, round_trip - timed.seconds


if __name__ == "__main__":
    from claimwatch import Checker

    timings = [(own * 1000, added * 1000) for own, added in measure(Checker(), sample_events())]
    own, added = zip(*timings, strict=True)
    p95 = quantiles(added, n=20)[-1]
    print(f"{len(own)} checks; the checker's own time: median {median(own):.1f} ms")
    print(f"HTTP adds: median {median(added):.1f} ms, p95 {p95:.1f} ms, most {max(added):.1f} ms")
