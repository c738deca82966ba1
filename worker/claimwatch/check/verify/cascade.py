"""A small model screens every statement, and the large one reads only those in doubt, with their evidence."""

from collections.abc import Sequence
from dataclasses import replace

from claimwatch.check.evidence.snippets import CountTokens
from claimwatch.check.verify.finding import Finding, Findings
from claimwatch.check.verify.windows import Window

_SHORT_TOKENS = 320
"""Up to here the large model reads a reply whole: two short passes would cost as much."""
_SETTLED = -1.5
"""The screen's log-odds of a fault up to which it settles a statement."""
_SCREEN_WEIGHT = 0.25
"""The screen read more of the evidence, so it keeps a say."""


def is_worth_screening(windows: Sequence[Window], count: CountTokens) -> bool:
    return sum(count([text for window in windows for text in window.pair])) > _SHORT_TOKENS


def unsettled(screened: Findings) -> list[int]:
    """The numbers of the statements that the large model must read."""
    return [number for number, own in screened.items() if any(finding.peak > _SETTLED for finding in own)]


def combine(screened: Findings, close: Findings) -> Findings:
    both = {number: list(map(_blend, screened[number], own)) for number, own in close.items() if own}
    return screened | both


def _blend(screened: Finding, close: Finding) -> Finding:
    return replace(
        close,
        peak=close.peak + _SCREEN_WEIGHT * (screened.peak - close.peak),
        mean=close.mean + _SCREEN_WEIGHT * (screened.mean - close.mean),
        snippets=tuple(sorted({*screened.snippets, *close.snippets})),
    )
