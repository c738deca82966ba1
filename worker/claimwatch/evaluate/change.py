"""The change in a rate between two runs, with a 95% interval.

One formula serves paired, unpaired and partly paired runs: the variance is taken over clusters, and a cluster
that is in both runs cancels against itself. Two made-up clusters, one that got worse and one that got better,
keep the interval honest on few or rare cases, as in Bonett and Price's interval for paired shares.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from math import ceil, sqrt
from typing import Literal

import numpy as np
from scipy.special import ndtri, stdtrit

Outcome = Literal["worse", "better", "same", "cannot_tell"]

# Standard errors that a change must span to be seen four times in five.
_SPAN_FOR_POWER = float(ndtri(0.975) + ndtri(0.8))


@dataclass(frozen=True, slots=True)
class Change:
    """`more_cases` is roughly how many each run lacks to settle a `cannot_tell`."""

    old: float
    new: float
    change: float
    low: float
    high: float
    outcome: Outcome
    more_cases: int | None


def measure_change(
    old: Mapping[str, float], new: Mapping[str, float], groups: Mapping[str, str], smallest: float
) -> Change:
    """`old` and `new` give each case's rate over its repeats; neither is empty.

    A case with no entry in `groups` is a cluster of its own. An interval within `smallest` of 0 is `same`.
    """
    clusters: dict[tuple[bool, str], list[list[float]]] = {}
    for side, run in enumerate((old, new)):
        for case, rate in run.items():
            own = clusters.setdefault((case in groups, groups.get(case, case)), [[0, 0], [0, 0]])[side]
            own[0] += rate
            own[1] += 1
    hits, sizes = np.array(list(clusters.values()), np.float64).transpose(2, 0, 1)
    old_rate, new_rate = map(float, hits.sum(axis=0) / sizes.sum(axis=0))
    change = new_rate - old_rate

    # The size of the cluster that a typical case is in: a few large clusters count as few.
    typical = np.square(sizes).sum(axis=0) / sizes.sum(axis=0)
    hits, sizes = np.vstack([hits, np.diag(typical)]), np.vstack([sizes, typical, typical])
    totals = sizes.sum(axis=0)
    rates, independent = hits.sum(axis=0) / totals, totals / typical
    pulls = (hits - rates * sizes) / totals * np.sqrt(independent / (independent - 1))
    error = sqrt(np.square(pulls[:, 1] - pulls[:, 0]).sum())
    centre, margin = float(rates[1] - rates[0]), error * float(stdtrit(independent.min() - 1, 0.975))
    low, high = max(-1.0, min(change, centre - margin)), min(1.0, max(change, centre + margin))

    outcome = _outcome(low, high, smallest)
    more = None
    if outcome == "cannot_tell":
        more = _more_cases(min(len(old), len(new)), error, max(abs(change), smallest))
    return Change(old_rate, new_rate, change, low, high, outcome, more)


def _outcome(low: float, high: float, smallest: float) -> Outcome:
    if low > 0:
        return "worse"
    if high < 0:
        return "better"
    return "same" if -smallest < low and high < smallest else "cannot_tell"


def _more_cases(cases: int, error: float, change: float) -> int:
    # A true change of this size brings at least its own variance, even if the runs agree so far.
    variance = max(error**2 * (cases + 2), change * (1 - change))
    return max(1, ceil(variance * (_SPAN_FOR_POWER / change) ** 2) - cases)
