"""What the calendar says of the evidence's dates: their weekdays, distances from today and local times."""

import re
from collections.abc import Iterable, Iterator
from datetime import date
from functools import cached_property

from claimwatch.check.evidence.index import Index
from claimwatch.core.deadline import check_deadline
from claimwatch.text.values import Value, find_values
from claimwatch.text.values.moments import calendar_day, clock, minute_of_day
from claimwatch.text.values.numbers import number

_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_WEEKDAY = re.compile(rf"\b(?:{'|'.join(f'{day}|{day[:3]}' for day in _WEEKDAYS)}|[Ww]eekend)\b")
_RELATIVE = re.compile(
    r"\b(?:today|tonight|tomorrow|yesterday|ago|within|already|expired?|overdue|ended|passed"
    r"|(?:next|last|this|past) (?:week|month|\d+))\b",
    re.IGNORECASE,
)
_TODAY = re.compile(r"\b(?:today|current (?:day|date|time))\b", re.IGNORECASE)
_TODAY_IN_A_PROMPT = re.compile(rf"{_TODAY.pattern}|\b(?:timestamp|now|date is|it is)\b", re.IGNORECASE)
_OFFSET = re.compile(r"\b(?:UTC|GMT)(?: ?[+−-] ?(\d\d?)(?::?([03]0|45))?)?\b")
_NEAR_DAYS = {0: "today", 1: "tomorrow", -1: "yesterday"}
_TODAY_REACH = 60
_ZONE_REACH = 12
_USUAL_YEAR = 2024
_MOST_DATES = 4
_MOST_OFFSETS = 3


class Calendar:
    def __init__(self, index: Index) -> None:
        self._index = index

    @cached_property
    def year(self) -> int:
        """The year of a date that names none."""
        return self._today.year if self._today else self._first_year or _USUAL_YEAR

    @cached_property
    def anchors(self) -> list[Value]:
        """Today, and the gaps between the time zones that the evidence names."""
        gaps = [number((a - b) / 60, "hour") for a in self._zones for b in self._zones if a > b]
        return [*gaps, *([Value("date", (0, 0), self._today.isoformat())] if self._today else [])]

    def facts(self, reply: str, evidence: Iterable[str]) -> Iterator[str]:
        """Only those that `reply` could turn on."""
        names_a_day, is_relative = _WEEKDAY.search(reply), _RELATIVE.search(reply)
        if not (names_a_day or (is_relative and self._today)):
            return
        days = (day for text in (reply, *evidence) for day in self._days(text))
        for day in list(dict.fromkeys(days))[:_MOST_DATES]:
            facts = [f"a {_WEEKDAYS[day.weekday()]}"] if names_a_day else []
            if self._today:
                gap = (day - self._today).days
                facts.append(_NEAR_DAYS.get(gap) or (f"in {gap} days" if gap > 0 else f"{-gap} days ago"))
            yield f"{day:%B} {day.day} is {', '.join(facts)}."

    def local_times(self, reply: str, evidence: Iterable[str]) -> Iterator[str]:
        """Each time that has an offset, in the other zones: a reply may change only the zone's name."""
        if len(self._zones) < 2 or all(value.kind != "time" for value in find_values(reply)):
            return
        for text in evidence:
            for time in (value for value in find_values(text) if value.kind == "time"):
                own = _OFFSET.search(text, time.span[1])
                if own and own.start() - time.span[1] <= _ZONE_REACH:
                    universal = minute_of_day(time.normal) - _minutes(own)
                    for other in sorted(self._zones.keys() - {_minutes(own)}, reverse=True):
                        yield f"{time.normal} {own[0]} is {clock(universal + other)} in {self._zones[other]}."

    @cached_property
    def _zones(self) -> dict[int, str]:
        """By their minutes east of Greenwich."""
        found = (match for snippet in self._index.snippets for match in _OFFSET.finditer(snippet.text))
        named = {_minutes(match): match[0] for match in found if _minutes(match)}
        return {**dict(sorted(named.items())[:_MOST_OFFSETS]), 0: "UTC"}

    def _days(self, text: str) -> Iterator[date]:
        for value in find_values(text):
            # Without any year to go by, a weekday would be a guess.
            has_year = value.normal[0] != "?" or self._today or self._first_year
            if value.kind == "date" and has_year and (day := calendar_day(value.normal, self.year)):
                yield day

    @cached_property
    def _today(self) -> date | None:
        for snippet in self._index.snippets:
            check_deadline()
            if cue := (_TODAY_IN_A_PROMPT if snippet.origin == "system" else _TODAY).search(snippet.text):
                for value in find_values(snippet.text[cue.end() : cue.end() + _TODAY_REACH])[:1]:
                    if (
                        value.kind == "date"
                        and "?" not in value.normal
                        and (day := calendar_day(value.normal, _USUAL_YEAR))
                    ):
                        return day
        return None

    @cached_property
    def _first_year(self) -> int | None:
        values = (value for snippet in self._index.snippets[:200] for value in find_values(snippet.text))
        years = (value.normal[:4] for value in values if value.kind == "date")
        return next(map(int, filter(str.isdigit, years)), None)


def _minutes(offset: re.Match[str]) -> int:
    return (60 * int(offset[1] or 0) + int(offset[2] or 0)) * (1 if "+" in offset[0] else -1)
