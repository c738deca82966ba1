"""Seeded simulations of `compare`'s interval. Run with -s to see each figure."""

import numpy as np
import pytest

from claimwatch.evaluate.change import measure_change

TRIALS = 1000
# 95%, less two standard errors of the simulation.
LEAST_COVERAGE = 0.936


def simulate(random, cases, rate, rise, *, repeats=1, shared=1.0, group_size=1):
    """Two runs. A group has its own flag rate, and in a share `rise` of groups the new bot always fails."""

    def run(chances, first):
        rates = random.binomial(repeats, np.repeat(chances, group_size)) / repeats
        return {str(case): rates[case] for case in range(first, first + cases)}

    unshared = round(cases * (1 - shared))
    groups = (cases + unshared) // group_size
    chances = random.beta(rate / 2, (1 - rate) / 2, groups)
    worse = np.where(random.random(groups) < rise / (1 - rate), 1, chances)
    names = {str(case): str(case // group_size) for case in range(cases + unshared)}
    return measure_change(run(chances, 0), run(worse, unshared), names, smallest=0.02)


@pytest.mark.parametrize(
    ("cases", "rate", "rise", "design"),
    [
        (100, 0.2, 0, {}),
        (100, 0.2, 0.1, {}),
        (10, 0.3, 0.2, {}),
        (50, 0.02, 0.03, {}),
        (100, 0.2, 0.1, {"shared": 0}),
        (20, 0.05, 0.1, {"shared": 0}),
        (100, 0.2, 0.1, {"shared": 0.5}),
        (30, 0.2, 0.1, {"repeats": 20}),
        (30, 0.2, 0, {"repeats": 20, "shared": 0}),
        (100, 0.2, 0.15, {"group_size": 5}),
    ],
    ids=str,
)
def test_the_interval_covers_the_true_change(cases, rate, rise, design):
    random = np.random.default_rng(0)
    changes = [simulate(random, cases, rate, rise, **design) for _ in range(TRIALS)]
    coverage = np.mean([change.low <= rise <= change.high for change in changes])
    print(f"coverage {coverage:.1%}")
    assert coverage >= LEAST_COVERAGE
    if cases == 100 and "group_size" not in design:
        assert coverage < 0.98, "the interval is needlessly wide"


def test_the_cases_that_it_asks_for_settle_the_question():
    random = np.random.default_rng(0)
    pilots = [simulate(random, 100, 0.2, 0.08) for _ in range(200)]
    asked = [pilot.more_cases for pilot in pilots if pilot.more_cases and abs(pilot.change - 0.08) < 0.005]
    cases = 100 + int(np.median(asked))
    power = np.mean([simulate(random, cases, 0.2, 0.08).outcome == "worse" for _ in range(300)])
    print(f"power {power:.1%} at {cases} cases")
    assert 0.72 < power < 0.92
