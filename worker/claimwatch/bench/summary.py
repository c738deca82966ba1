"""Repeated measurements in a few numbers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Self

import numpy as np


@dataclass(frozen=True, slots=True)
class Spread:
    """A figure, with the lowest and the highest of its runs."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, runs: Iterable[float]) -> Self:
        values = list(runs)
        return cls(median(values), min(values), max(values))

    def __format__(self, form: str) -> str:
        return f"{self.value:{form}} ({self.low:{form}} to {self.high:{form}})"


@dataclass(frozen=True, slots=True)
class Percentiles:
    p50: float
    p95: float
    p99: float
    worst: float

    @classmethod
    def of(cls, seconds: Sequence[float]) -> Self:
        # "higher" gives a time that was really seen, so on few events p99 is the worst.
        return cls(*map(float, np.percentile(seconds, [50, 95, 99, 100], method="higher")))

    def __str__(self) -> str:
        return f"{1000 * self.p50:.0f} / {1000 * self.p95:.0f} / {1000 * self.p99:.0f}"
