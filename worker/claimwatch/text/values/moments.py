"""Finds dates and times of day. A part of a date that is not given is `?`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date

from dateutil.parser import parserinfo

from claimwatch.text.values.value import Value

_NAMES = parserinfo()
MONTH_NAMES = "|".join(name for names in parserinfo.MONTHS for name in reversed(names))
# In lower case, "may" and "march" are mostly verbs.
_MONTH = rf"(?:(?!may|mar)(?i:{MONTH_NAMES})|march)(?![A-Za-z])"
_DAY = r"(?:[12]\d|3[01]|0?[1-9])(?:st|nd|rd|th)?(?![A-Za-z0-9%]|[:.,]\d{2,3}\b|\ ?[ap]\.?m\b)"
_YEAR = r"(?:1\d|20)\d\d(?![\d%]|[.,]\d)"
_THROUGH = r"(?:\ ?[-–]\ ?|\ (?:to|and|or)\ )"
_DATE = re.compile(
    rf"""(?<![A-Za-z0-9$£€#])(?=[\dJFMASONDjfmasond])(?<!\d[.,:/])(?<![A-Za-z0-9]-(?=\d{{4}}))(?:
      (?P<iso>{_YEAR}-\d\d-\d\d|\d{{4}}\.\d\d\.\d\d|\d{{4}}/\d\d?/\d\d?)(?![\d-])
    | (?P<figures>\d\d?/\d\d?/(?:\d{{4}}|\d\d)|\d\d?[.-]\d\d?[.-]\d{{4}})(?!\d)
    | (?:(?P<first>{_DAY}){_THROUGH})?(?P<day>{_DAY})(?:\ of\ |[ -])(?P<month>{_MONTH})
      (?:\.?,?[ -](?P<year>{_YEAR}))?
    | (?P<us_month>{_MONTH})\.?(?:\ (?:the\ )?(?P<us_day>{_DAY})(?:\ ?[-–]\ ?{_DAY}(?!\ {_MONTH}))?)?
      (?:(?:\ ?,\ ?|\ of\ |\ )(?P<us_year>{_YEAR}))?
    )""",
    re.VERBOSE,
)
_HALF = r"\ ?(?i:[ap]\.m\.?|[ap]\.?\ ?m(?![a-z]))"
# Without the T of an ISO moment, "-14:30" is more likely the end of a range.
_OFFSET = r"\+\d\d(?::?\d\d)?|-\d{4}"
_TIME = re.compile(
    rf"""(?=[\dNnMm])(?<![A-SU-Za-z0-9$£€])(?<!\d[.,:])(?:
      (?P<named>(?:12\ )?(?i:noon|midday|midnight))(?![a-z])
    | (?P<iso>(?<=T))?(?P<hour>2[0-4]|[01]?\d)(?:
        (?:[:.](?P<minute>[0-5]?\d))?(?:(?P<half>{_HALF})|\ o['’]clock
          |(?={_THROUGH}\d\d?(?:[:.]\d\d)?{_HALF}))
      | [:h](?P<minute_alone>[0-5]\d|0)(?::[0-5]\d(?:\.\d{{1,9}})?(?:{_OFFSET})?)?
        (?!\d)(?P<late_half>{_HALF})?(?(iso)(?:[-+]\d\d:?\d\d)?)
    ))""",
    re.VERBOSE,
)
_LEAP_YEAR = 2000


def find_dates(text: str) -> Iterator[Value]:
    for match in _DATE.finditer(text):
        if readings := [reading for parts in _date_parts(match) if (reading := _date_form(*parts))]:
            yield Value("date", match.span(), readings[0], readings[1] if len(set(readings)) > 1 else None)


def _date_parts(match: re.Match[str]) -> list[tuple[int | None, int | None, int | None]]:
    """Each possible (year, month, day)."""
    if figures := match["iso"] or match["figures"]:
        first, second, third = map(int, re.split(r"\D", figures))
        if match["iso"]:
            return [(first, second, third)]
        year = third if third > 99 else _NAMES.convertyear(third)
        return [(year, first, second), (year, second, first)]
    named_year, day = (_number(match[part] or match[f"us_{part}"]) for part in ("year", "day"))
    month = _NAMES.month(match["month"] or match["us_month"])
    return [(named_year, month, day)] if named_year or day else []


def _number(text: str | None) -> int | None:
    return int(text.rstrip("stndrh")) if text else None


def _date_form(year: int | None, month: int | None, day: int | None) -> str | None:
    with suppress(ValueError):
        date(_LEAP_YEAR if year is None else year, month or 0, 1 if day is None else day)
        return f"{f'{year:04}' if year else '?'}-{month:02}-{f'{day:02}' if day else '?'}"
    return None


def find_times(text: str) -> Iterator[Value]:
    for match in _TIME.finditer(text):
        start, end = match.span()
        if match["named"]:
            yield Value("time", (start, end), "00:00" if "night" in match[0].lower() else "12:00")
            continue
        hour, minute = int(match["hour"]), int(match["minute"] or match["minute_alone"] or 0)
        half = (match["half"] or match["late_half"] or "").strip().lower()
        if half and hour <= 12:
            hour = hour % 12 + 12 * half.startswith("p")
        is_open = not half and 0 < hour <= 12 and not match["hour"].startswith("0") and match["iso"] is None
        other = f"{(hour + 12) % 24:02}:{minute:02}" if is_open else None
        yield Value("time", (start, end), f"{hour % 24:02}:{minute:02}", other)


def minute_of_day(reading: str) -> int:
    return int(reading[:2]) * 60 + int(reading[3:])


def clock(minute: int) -> str:
    return f"{minute // 60 % 24:02}:{minute % 60:02}"


def calendar_day(reading: str, usual_year: int) -> date | None:
    """The day that a date's reading names, if it names one."""
    with suppress(ValueError):
        return date.fromisoformat(reading.replace("?-", f"{usual_year:04}-"))
    return None
