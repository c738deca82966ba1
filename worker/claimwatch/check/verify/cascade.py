"""A small model screens every statement, and the large one reads only those in doubt, with their evidence."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from claimwatch.check.evidence.snippets import CountTokens
from claimwatch.check.verify.finding import Finding, Findings
from claimwatch.check.verify.windows import Planner
from claimwatch.extract.statement import Statement

_SHORT_TOKENS = 320
"""Up to here the large model reads a reply whole: two short passes would cost as much."""
_SHORT_REPLY_TOKENS = 100
"""In so short a reply from documents there is little to settle, and the screen misses the subtle faults."""
_SETTLED = -0.3
"""The screen's log-odds of a fault up to which it settles a statement."""
_SCREEN_WEIGHT = 0.4
"""The screen read more of the evidence, so it keeps a say."""
_POINTS_BACK = re.compile(
    r"(?i)\W*(?:(?:this|that|these|those|both)\b|(?:\w+\W+){0,3}(?:its?|they|their|there|s?he|his|her)\b)"
)
_NAMES_NOTHING = re.compile(r"\W*The [^A-Z]*")


def is_worth_screening(planner: Planner, count: CountTokens) -> bool:
    reply = sum(count([statement.text for statement in planner.statements]))
    is_an_agents = any(snippet.origin in ("system", "tool") for snippet in planner.index.snippets)
    return reply + planner.index.tokens > _SHORT_TOKENS and (is_an_agents or reply > _SHORT_REPLY_TOKENS)


def unsettled(screened: Findings) -> list[int]:
    """The numbers of the statements that the large model must judge."""
    return [number for number, own in screened.items() if any(finding.peak > _SETTLED for finding in own)]


def with_antecedents(numbers: Iterable[int], statements: Sequence[Statement]) -> list[int]:
    """Read alone, or after a stranger, "It costs $20" or "The price is $20" is another claim."""
    wanted = set(numbers)
    wanted |= {
        number - 1 for number in wanted if number and _NAMES_NOTHING.fullmatch(statements[number].text)
    }
    for number in range(max(wanted, default=0), 0, -1):
        if number in wanted and _POINTS_BACK.match(statements[number].text):
            wanted.add(number - 1)
    return sorted(wanted)


def combine(screened: Findings, close: Findings) -> Findings:
    both = {number: list(map(_blend, screened[number], own)) for number, own in close.items() if own}
    return screened | both


def _blend(screened: Finding, close: Finding) -> Finding:
    """The kind and place of a fault are the large model's, unless only the screen sees one."""
    return replace(
        screened if close.peak < 0 < screened.peak else close,
        peak=close.peak + _SCREEN_WEIGHT * (screened.peak - close.peak),
        mean=close.mean + _SCREEN_WEIGHT * (screened.mean - close.mean),
        snippets=tuple(sorted({*screened.snippets, *close.snippets})),
    )
