"""Where a context holds a value, in whatever spelling, rounding or unit."""

import calendar
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from claimwatch.core.deadline import check_deadline
from claimwatch.core.memo import memoized
from claimwatch.text.values.amounts import Amounts, as_stated
from claimwatch.text.values.finder import find_values
from claimwatch.text.values.numbers import find_numbers, number
from claimwatch.text.values.units import unit_named
from claimwatch.text.values.value import Value

_CHUNK = re.compile(r"[^\W\d_]+|\d+")
_DIGIT_GAP = re.compile(r"(?<=\d) (?=\d)")
_KEY_UNIT = re.compile(r"([A-Za-z]{1,12}): $")
_SPLIT_FIGURE = re.compile(r"(?<=\d)([.,]) (?=\d)|(?<=\d) (?=\d{3}\b)")
_WORDED_AMOUNT = re.compile(r"\b(?:one|half|an? (?:hour|day|week|fortnight|month|year|decade|minute))", re.I)
_NATIONAL_DIGITS = 10
_MOST_SEARCHES = 200


def value_keys(value: Value) -> list[str]:
    """What `value` has in common with every other spelling of it. A date is known by its day and month."""
    if value.kind == "number":
        return [f"={value.amount:.15g}"]
    if value.kind == "date":
        return [f"={day}" if day.endswith("?") else f"={day[-5:]}" for day in value.readings]
    return [f"={reading}" for reading in value.readings]


class KnownValues:
    """The values of some texts. Nothing is parsed until a value is asked for."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = list(texts)
        self._searched: dict[tuple[str, str], bool] = {}

    def matched(self, statement: str) -> list[Value]:
        """The values of `statement` that the texts hold."""
        return [value for value in find_values(statement) if self.holds(value)]

    def missing(self, statement: str) -> list[Value]:
        """The values of `statement` that the texts hold neither outright, nor rounded or in another unit."""
        return [v for v in find_values(statement) if not (self.holds(v) or self.restated(v, statement))]

    def holds(self, value: Value) -> bool:
        return next(self.places(value), None) is not None or self._spells(value)

    def places(self, value: Value) -> Iterator[int]:
        """The positions of the texts that have this very value."""
        for key in value_keys(value):
            for known, places in self._by_key.get(key, {}).items():
                yield from places if _agree(value, known) else ()

    def restated(self, value: Value, statement: str) -> Value | None:
        """The number that `value` rounds, or gives in another unit."""
        return self._amounts.find(as_stated(value, statement), value.unit) if value.kind == "number" else None

    def _spells(self, value: Value) -> bool:
        """Whether the texts have it punctuated otherwise, or as part of a longer address or date."""
        if value.kind in ("number", "time", "email"):
            return False
        # Each search reads all of the text, so their number is bounded.
        key = value.kind, value.normal
        if key not in self._searched and len(self._searched) < _MOST_SEARCHES:
            check_deadline()
            self._searched[key] = self._search(value)
        return self._searched.get(key, False)

    def _search(self, value: Value) -> bool:
        if value.kind == "date":
            year, month, day = value.normal.split("-")
            return day == "?" and all(
                _chunks(p) in self._words for p in (year, calendar.month_name[int(month)])
            )
        if value.kind == "phone":
            digits = value.normal
            endings = {digits[-_NATIONAL_DIGITS:], *(digits[code:] for code in range(4) if len(digits) > 10)}
            return any(ending in self._digits_joined for ending in endings)
        if value.kind == "url":
            return any(all(map(self._has, way)) for way in _ways_to_write(value.normal))
        spelled = _chunks(value.normal)
        return spelled in self._words or _DIGIT_GAP.sub("", spelled) in self._digits_joined

    def _has(self, pattern: str) -> bool:
        return any(map(re.compile(pattern).search, self._texts))

    @cached_property
    def _by_key(self) -> dict[str, dict[Value, list[int]]]:
        by_key: dict[str, dict[Value, list[int]]] = defaultdict(lambda: defaultdict(list))
        for place, text in enumerate(self._texts):
            check_deadline()
            for key, value in _keyed_values(text):
                by_key[key][value].append(place)
        return by_key

    @cached_property
    def _amounts(self) -> Amounts:
        return Amounts(v for values in self._by_key.values() for v in values if v.kind == "number")

    @cached_property
    def _words(self) -> str:
        return _chunks(" ".join(self._texts))

    @cached_property
    def _digits_joined(self) -> str:
        return _DIGIT_GAP.sub("", self._words)


def _ways_to_write(url: str) -> list[list[str]]:
    """Patterns that must all be found: the start of a longer address, or a host and a path with no host."""
    host = re.split("[/?]", url)[0]
    name = r"(?i:(?<![a-z\d-]){}(?!\.?[a-z\d-]))".format(re.escape(host).replace(r"\.", r"\. ?"))
    if host == url:
        return [[name]]
    path = re.escape(url.removeprefix(host)) + r"(?![\w-])"
    return [[rf"(?<![a-zA-Z\d]\.)(?i:www\.)?{name}{path}"], [name, rf"(?<![\w/-]){path}"]]


def _agree(value: Value, known: Value) -> bool:
    """Whether two values of one key are the same. A number with no unit may be an amount of anything."""
    if value.kind == "date":
        years = {value.normal[:4], known.normal[:4]}
        return len(years) == 1 or not all(map(str.isdigit, years))
    return not value.unit or not known.unit or value.unit == known.unit


@memoized
def _keyed_values(text: str) -> tuple[tuple[str, Value], ...]:
    values = (replace(value, span=(0, 0), figure=(0, 0)) for value in _vouched_for(text))
    return tuple((key, value) for value in values for key in value_keys(value))


def _vouched_for(text: str) -> Iterator[Value]:
    values: Sequence[Value] = find_values(text)
    for value in values:
        start, end = value.span
        yield value
        if value.kind != "number":
            # "The 21st", or "the card ending in 7334".
            parts = re.findall(r"\d{1,18}", text[start:end])
            yield from (number(int(part)) for part in [*parts, *(part[-4:] for part in parts)])
        elif not value.unit and (key := _KEY_UNIT.search(text, max(0, start - 14), start)):
            # A key may name the unit, as in "hold days: 10".
            yield number(value.amount, unit_named(key[1]))
        if value.kind == "date" and not value.normal.startswith("?"):
            yield replace(value, normal=f"{value.normal[:7]}-?", alternative=None)
    # Scraped text has figures such as "2. 5" and "1, 200".
    mended = _SPLIT_FIGURE.sub(lambda gap: gap[1] or ",", text)
    if mended != text or _WORDED_AMOUNT.search(text):
        yield from find_numbers(mended, implied=True)


def _chunks(text: str) -> str:
    return f" {' '.join(_CHUNK.findall(text.lower()))} "
