"""Replaces a wrong number, date, time or address with the evidence's, written as the reply would write it."""

import re
from collections.abc import Iterator

from claimwatch.evidence.terms import terms
from claimwatch.rewrite.revision import Swap
from claimwatch.rewrite.sentence import overlap
from claimwatch.values import KnownValues, Value, find_values
from claimwatch.values.arithmetic import is_year
from claimwatch.values.units import UNITS
from claimwatch.verdict import Span, Triplet

_CLAUSE_END = re.compile(r"; |, (?=\D)|\. | and | but |\|")
_LIMIT_BEFORE = re.compile(r"(?:between|from) \S+ (?:and|to) $|\d ?(?:[-–]|to) ?\D?$")
_LIMIT_AFTER = re.compile(r"\S{0,5} ?(?:[-–]|to|until) ?\D?\d")
_DIFFERS_AT_MOST = 20


def value_swaps(reply: str, sentence: Span, triplet: Triplet, doubted: Span) -> Iterator[tuple[Swap, ...]]:
    """At most one correction: where two values of the evidence fit equally, guessing could mislead."""
    start = sentence[0]
    text = reply[slice(*sentence)]
    evidence = [item.text for item in triplet.evidence]
    stated = find_values(text)
    held = KnownValues(evidence).matched(text)
    suspects = [value for value in stated if overlap(value.span, (doubted[0] - start, doubted[1] - start))]
    wrong = [value for value in suspects if value not in held] or suspects
    if len({value.normal for value in wrong}) != 1:
        return
    value = wrong[0]
    if triplet.label != "contradicted" and not (value.is_identifier or value.unit):
        return
    used = {_identity(other) for other in stated}
    fits = sorted(
        (
            (_fit(value, text, triplet.claim, right, source) - rank / 4, _identity(right), right.span, rank)
            for rank, source in enumerate(evidence)
            for right in find_values(source)
            if _identity(right) not in used and _could_replace(right, value)
        ),
        reverse=True,
    )
    if not fits or any(score == fits[0][0] and name != fits[0][1] for score, name, _, _ in fits):
        return
    _, _, place, rank = fits[0]
    right = next(found for found in find_values(evidence[rank]) if found.span == place)
    # A link states its address twice.
    swaps = (
        _written(same, text, right, evidence[rank])
        for same in stated
        if same in wrong or (value.is_identifier and same.normal == value.normal)
    )
    yield tuple(Swap((start + swap.span[0], start + swap.span[1]), swap.text) for swap in swaps)


def _identity(value: Value) -> str:
    return str(value.amount) if value.kind == "number" else value.normal


def _could_replace(right: Value, wrong: Value) -> bool:
    if right.kind != wrong.kind or is_year(right) != is_year(wrong):
        return False
    if right.unit and wrong.unit:
        return UNITS[right.unit].dimension == UNITS[wrong.unit].dimension
    low, high = sorted((right.amount, wrong.amount))
    return not right.unit and high <= _DIFFERS_AT_MOST * max(low, 1)


def _fit(wrong: Value, text: str, claim: str, right: Value, source: str) -> float:
    """How alike the words around the two values are."""
    around = _clause(source, right.span)
    same_end = _end_of_range(text, wrong.span) == _end_of_range(source, right.span)
    return (
        len(around & _clause(text, wrong.span))
        + len(around & terms(claim)) / 2
        + 2 * (right.unit == wrong.unit)
        + 2 * same_end
    )


def _clause(text: str, span: Span) -> set[str]:
    before, after = _CLAUSE_END.split(text[: span[0]])[-1], _CLAUSE_END.split(text[span[1] :])[0]
    return terms(f"{before} {after}")


def _end_of_range(text: str, span: Span) -> int:
    if _LIMIT_BEFORE.search(text, max(0, span[0] - 30), span[0]):
        return 1
    return -1 if _LIMIT_AFTER.match(text, span[1]) else 0


def _written(wrong: Value, text: str, right: Value, source: str) -> Swap:
    old, new = text[slice(*wrong.span)], source[slice(*right.span)]
    if wrong.kind == "number" and right.unit in (wrong.unit, None):
        return _with_figure(wrong, text, source[slice(*right.figure)], right.amount)
    if wrong.kind == "time" and (half := re.search(r" ?[ap]\.?m\.?$", old, re.IGNORECASE)):
        hour, minute = map(int, right.normal.split(":"))
        letter = "ap"[hour >= 12]
        ending = re.sub("[AP]", letter.upper(), re.sub("[ap]", letter, half[0]))
        new = f"{hour % 12 or 12}{f':{minute:02}' if minute or ':' in old else ''}{ending}"
    elif wrong.kind == "date" and wrong.normal.startswith("?"):
        new = re.sub(r",? \d{4}$", "", new)
    elif wrong.kind == "url" and "://" in old and "://" not in new:
        new = f"{old.partition('://')[0]}://{new}"
    return Swap(wrong.span, new)


def _with_figure(wrong: Value, text: str, figure: str, amount: float) -> Swap:
    """The reply's own currency or unit around a new figure."""
    start, end = wrong.figure
    unit = text[end : wrong.span[1]]
    if wrong.unit and UNITS[wrong.unit].dimension == "money" and re.fullmatch(r"[\d.]+", figure):
        figure = f"{amount:,.2f}".removesuffix(".00")
    if text[start].isalpha():
        figure = figure.capitalize() if text[start].isupper() else figure.lower()
    if unit in ("st", "nd", "rd", "th"):
        last = 0 if 11 <= amount % 100 <= 13 else int(amount % 10)
        unit = {1: "st", 2: "nd", 3: "rd"}.get(last, "th")
    elif (
        unit.startswith(" ") and wrong.unit and len(wrong.unit) > 2 and unit.rstrip("s").endswith(wrong.unit)
    ):
        unit = unit.rstrip("s") + (
            "" if amount == 1 else "s" if unit.endswith("s") or wrong.amount == 1 else ""
        )
    if unit == text[end : wrong.span[1]]:
        return Swap(wrong.figure, figure)
    return Swap((start, wrong.span[1]), figure + unit)
