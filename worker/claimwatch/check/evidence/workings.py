"""Facts that code works out for one pass of the model: weekdays, local times, extremes and limits."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from claimwatch.check.evidence.lookup import Lookup
from claimwatch.check.evidence.postings import search_terms
from claimwatch.check.evidence.snippets import Snippet
from claimwatch.text.values import Value, find_values
from claimwatch.text.values.arithmetic import figure

_SUPERLATIVE = re.compile(
    r"\b(?:(?:cheap|low|high|larg|small|bigg|long|short|fast|quick|few|near|clos|heavi|light|b)est|most|least)\b",
    re.IGNORECASE,
)
_LIMIT_BEFORE = re.compile(
    r"\b(?:over|under|above|below|than|least|most|up to|within|exceed\w*|limit\w*"
    r"|minimum|max(?:imum)?|threshold)\b[^.;\d]{0,14}(?:\d+ ?(?:to|[-–]) ?)?$",
    re.IGNORECASE,
)
_LIMIT_AFTER = re.compile(r"\+| or (?:more|less|fewer|over|under|above|older|longer)\b| (?:limit|cap)\b")
_MOST_TIMES = 2
_MOST_EXTREMES = 2
_MOST_COMPARISONS = 3
_COMPARABLE = 4
"""Amounts further apart than this factor are seldom of the same thing."""


def workings(lookup: Lookup, reply: str, best: Sequence[Snippet]) -> Iterator[str]:
    """`best` are the snippets that bear most on `reply`, best first."""
    yield from lookup.calendar.facts(reply, (snippet.text for snippet in best))
    yield from islice(lookup.calendar.local_times(reply, (snippet.text for snippet in best)), _MOST_TIMES)
    if _SUPERLATIVE.search(reply):
        yield from islice(
            lookup.tables.extremes(best, search_terms(f"{reply} price fare cost")), _MOST_EXTREMES
        )
    yield from islice(dict.fromkeys(_comparisons([reply, *(s.text for s in best)])), _MOST_COMPARISONS)


def _comparisons(texts: Sequence[str]) -> Iterator[str]:
    numbers = [(v, _is_limit(v, text)) for text in texts for v in find_values(text) if v.kind == "number"]
    limits = {value.normal: value for value, is_limit in numbers if is_limit}
    for value in (value for value, _ in numbers if value.normal not in limits):
        for limit in limits.values():
            is_alike = limit.unit == value.unit or (not value.unit and value.amount % 1)
            if is_alike and limit.amount / _COMPARABLE < value.amount < limit.amount * _COMPARABLE:
                side = "less" if value.amount < limit.amount else "more"
                yield f"{figure(value.amount)} is {side} than {figure(limit.amount)}."


def _is_limit(value: Value, text: str) -> bool:
    start, end = value.span
    return bool(_LIMIT_BEFORE.search(text, max(0, start - 30), start) or _LIMIT_AFTER.match(text, end))
