"""What goes into a model and what comes out. Probabilities are always in the order of `LABELS`."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from claimwatch.verdict import Label, Span

LABELS: tuple[Label, ...] = ("supported", "unsupported", "contradicted")


@dataclass(frozen=True, slots=True)
class Query:
    """Hypotheses that share one premise. `preamble` is what they answer: it frames them, and is no evidence."""

    premise: str
    hypotheses: tuple[str, ...]
    preamble: str = ""


@dataclass(frozen=True, slots=True)
class Reading:
    """The model's view of one hypothesis: as a whole and, from a model with a token head, word by word."""

    whole: NDArray[np.float32]
    """Shape (3,)."""
    tokens: NDArray[np.float32] | None = None
    """Shape (len(offsets), 3)."""
    offsets: tuple[Span, ...] = ()
    """Each token's place in the hypothesis."""
