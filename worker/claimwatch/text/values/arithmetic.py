"""What a reply may work out from other values: totals, differences, shares, deadlines and durations."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import timedelta
from itertools import combinations, permutations
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from claimwatch.text.values.amounts import Interval
from claimwatch.text.values.moments import calendar_day, clock, minute_of_day
from claimwatch.text.values.units import DURATIONS, convert
from claimwatch.text.values.value import Value

_LARGEST_COUNT = 100
_LONGEST_SHOWN_SUM = 4
_DAY_MINUTES = 24 * 60
_CALENDAR_UNITS = ("day", "week", "month", "year")
_LUCK = 0.12
"""The share of wrong amounts that a search may let through."""


class Working(NamedTuple):
    amount: float
    formula: str


def first_working(interval: Interval, step: float, searches: Iterable[Iterable[Working]]) -> Working | None:
    """A working that lands in `interval`, from the narrowest search that has one.

    Enough operands make any amount, so the searches end once their results crowd the neighbourhood, in
    which amounts lie `step` apart.
    """
    low, high = interval
    middle = (low + high) / 2
    step = max(step, high - low)
    reach = max(abs(middle) / 2, 5 * step)
    nearby: set[int] = set()
    for place, search in enumerate(searches):
        workings = [working for working in search if abs(working.amount - middle) <= reach]
        nearby.update(round(working.amount / step) for working in workings)
        if place and len(nearby) > 1 + _LUCK * 2 * reach / step:
            return None
        if found := next((working for working in workings if low <= working.amount <= high), None):
            return found
    return None


def pairs(operands: Sequence[Value], unit: str | None, year: int) -> Iterator[Working]:
    """The amounts of `unit` that two operands give. Units must make sense: days and dollars have no sum."""
    for first, second in permutations(operands, 2):
        if first.kind == second.kind == "number":
            yield from _from_numbers(first, second, unit)
        elif first.kind == second.kind and unit in DURATIONS:
            yield from _from_moments(first, second, unit or "", year)


def running_sums(operands: Sequence[Value], unit: str | None) -> Iterator[Working]:
    """The sum of each unbroken run of amounts, as in a bill."""
    amounts = [value.amount for value in operands if value.kind == "number" and value.unit == unit]
    for start, end in combinations(range(len(amounts)), 2):
        yield total(amounts[start : end + 1])


def total(amounts: Sequence[float]) -> Working:
    is_shown = len(amounts) <= _LONGEST_SHOWN_SUM
    return Working(sum(amounts), " + ".join(map(figure, amounts)) if is_shown else f"sum of {len(amounts)}")


def one_step_more(
    workings: Iterable[Working], operands: Sequence[Value], unit: str | None
) -> Iterator[Working]:
    """Each working with one more operand: 4 × 38 + 3, or (120 - 95) × 2."""
    for amount, formula in dict(workings).items():
        for value in (value for value in operands if value.kind == "number"):
            other, shown = value.amount, figure(value.amount)
            if _is_count(value):
                yield Working(amount * other, f"({formula}) x {shown}")
            elif value.unit in (unit, None):
                yield Working(amount + other, f"{formula} + {shown}")
                yield Working(amount - other, f"{formula} - {shown}")
                yield Working(other - amount, f"{shown} - ({formula})")


def shifted_moments(start: Value, length: Value, year: int) -> Iterator[str]:
    """The readings of the dates or times that lie `length` after and before `start`."""
    if start.kind == "time" and length.unit in ("minute", "hour"):
        shift = round(length.amount * (60 if length.unit == "hour" else 1))
        yield from (clock(minute_of_day(start.normal) + shift), clock(minute_of_day(start.normal) - shift))
    elif start.kind == "date" and length.unit in _CALENDAR_UNITS:
        count = int(length.amount)
        months = count * {"month": 1, "year": 12}.get(length.unit, 0)
        with suppress(OverflowError, ValueError):
            gap = relativedelta(months=months) or timedelta(count * (7 if length.unit == "week" else 1))
            if day := calendar_day(start.normal, year):
                yield from ((day + gap).isoformat(), (day - gap).isoformat())


def figure(amount: float) -> str:
    return f"{round(amount, 4):.12g}"


def is_year(value: Value) -> bool:
    return (
        value.kind == "number" and not value.unit and value.amount.is_integer() and 1000 < value.amount < 2100
    )


def _is_count(value: Value) -> bool:
    is_bare = not value.unit or value.unit in DURATIONS
    return is_bare and value.amount.is_integer() and 1 < value.amount <= _LARGEST_COUNT


def _from_numbers(first: Value, second: Value, unit: str | None) -> Iterator[Working]:
    a, b = first.amount, second.amount
    shown_a, shown_b = figure(a), figure(b)
    if first.unit == "cent" != unit and convert(a, "cent", unit or "cent") is not None:
        a, shown_a = a / 100, f"{shown_a} cents"
    elif first.unit == second.unit and unit == "%" != first.unit:
        if b:
            yield Working(100 * a / b, f"{shown_a} of {shown_b}")
            yield Working(100 * abs(a - b) / b, f"change from {shown_b} to {shown_a}")
        return
    elif unit and first.unit not in (unit, None):
        return
    if second.unit == "%" != unit:
        yield Working(a * b / 100, f"{shown_b}% of {shown_a}")
        yield Working(a * (1 - b / 100), f"{shown_a} less {shown_b}%")
        yield Working(a * (1 + b / 100), f"{shown_a} plus {shown_b}%")
        return
    if second.unit in (unit or first.unit, None) or (is_year(first) and second.unit == "year"):
        yield Working(a + b, f"{shown_a} + {shown_b}")
        yield Working(a - b, f"{shown_a} - {shown_b}")
    is_factor = _is_count(second) and not (unit and second.unit == unit)
    if b > 0 and (is_factor or second.unit not in (first.unit, unit, None)):
        yield Working(a * b, f"{shown_a} x {shown_b}")
        yield Working(a / b, f"{shown_a} / {shown_b}")


def _from_moments(first: Value, second: Value, unit: str, year: int) -> Iterator[Working]:
    formula = f"{first.normal} to {second.normal}".replace("?-", "")
    if first.kind == "time" and unit in ("minute", "hour"):
        gap = (minute_of_day(second.normal) - minute_of_day(first.normal)) % _DAY_MINUTES
        yield Working(gap / 60 if unit == "hour" else gap, formula)
        yield Working(gap // 60 if unit == "hour" else gap % 60, formula)
    elif first.kind == "date" and unit in _CALENDAR_UNITS:
        one, other = calendar_day(first.normal, year), calendar_day(second.normal, year)
        if one and other and one < other:
            yield Working(int(convert((other - one).days, "day", unit) or 0), formula)
