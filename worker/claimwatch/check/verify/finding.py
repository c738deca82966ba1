"""What the model made of one claim, before any calibration."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from claimwatch.check.evidence.lookup import Trace
from claimwatch.core.verdict import Span
from claimwatch.extract.statement import Claim, Statement

_SUREST = 1e-4


@dataclass(frozen=True, slots=True)
class Finding:
    """`peak` and `mean` are the log-odds of a fault over the claim's tokens."""

    statement: Statement
    claim: Claim
    peak: float
    mean: float
    contradicted: bool
    """Whether a fault, if it is one, is a contradiction rather than a gap."""
    snippets: tuple[int, ...]
    """The positions of the snippets that the model read."""
    doubted: Span | None = None
    """The words of the statement that the model doubts most."""
    traces: tuple[Trace, ...] = ()
    """Where each of the claim's values comes from."""


Findings = dict[int, list[Finding]]
"""By a statement's number, a finding for each of its claims."""


def fault_log_odds(probabilities: NDArray[np.float32]) -> NDArray[np.float32]:
    supported = probabilities[:, 0].clip(_SUREST, 1 - _SUREST)
    return np.asarray(np.log((1 - supported) / supported))


def is_contradiction(probabilities: NDArray[np.float32]) -> bool:
    _, unsupported, contradicted = probabilities
    return bool(contradicted > unsupported)
