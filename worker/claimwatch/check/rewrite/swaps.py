"""Replaces a wrong amount, date, time or way to reach someone with the evidence's. Never an id or a code."""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache

from claimwatch.check.rewrite.parts import ReplyPart, overlaps
from claimwatch.check.rewrite.quantity import TIMES, Quantity, quantities
from claimwatch.check.rewrite.sources import EvidenceClause, topics
from claimwatch.core.verdict import Edit
from claimwatch.text.values import find_values
from claimwatch.text.values.units import unit_named

_CODE = re.compile(
    r"(?:[A-Z]-|#|\b[A-Z]{2,} |(?i:\b(?:code|pin|id|number|room|ref\w*|ending)\b[\w ]{0,12}:? ))[*`]*$"
)
_NAMED_CODE = re.compile(
    r"[A-Z]{5}|[A-Za-z]\d\d|\d\d[A-Z]{2}|(?i:\b(?:code|coupon|pass(?:word|phrase)|pin)\b)"
)
_PLAIN_FIGURES = re.compile(r"\d{4,}")
_CARRIES_A_CODE = re.compile(r"[?=\dA-Z]")
_ADJECTIVE = re.compile(r"\w-[A-Za-z]")
_NAME = re.compile(r"\b(?:name|title): ([^;]+)")
_NEEDS_NO_NAME = re.compile(r"(?i)\b(?:it|you|your)\b")
_DAYS = re.compile(r"(?<![\d-])\d\d?[-–]\d\d?(?![\d-])")
_ARTICLE = re.compile(r"\b([Aa]n?) \**$")
_VOWEL_SOUND = re.compile(r"(?i)\W*(?:8|1[18](?!\d)|e|a)")
_DIFFERS_AT_MOST = 10
_MOST_VALUES_TRIED = 6


def wrong_quantity(part: ReplyPart) -> Quantity | None:
    """The one quantity that is in doubt. The second check decides on any other doubted words."""
    pointed = [own for own in quantities(part.text) if any(overlaps(own.span, at) for at in part.doubted)]
    if len(pointed) != 1:
        return None
    [wrong] = pointed
    # A bare number is a count only if it counts something, and is not written like a PIN.
    is_count = wrong.counted and not _PLAIN_FIGURES.fullmatch(part.text, *wrong.span)
    is_code = wrong.measure == "number" and (not is_count or _CODE.search(part.text, 0, wrong.span[0]))
    is_half_read = wrong.measure == "date" and _DAYS.search(part.text, 0, wrong.span[1] + len("-1"))
    # An invented amount has no right value. An address that the evidence lacks may have one.
    is_mistaken = part.is_contradicted or wrong.values[0].is_identifier
    return wrong if is_mistaken and not is_code and not is_half_read else None


def swap(
    part: ReplyPart,
    wrong: Quantity,
    clauses: Sequence[EvidenceClause],
    around: str,
    fits: Callable[[Edit], bool],
) -> Edit | None:
    """The correction, if just one of the evidence's values `fits`, and the words `around` name its case.

    The model tells one subject from another, but lets a claim leave a condition out. So words guard those.
    """
    start, end = wrong.span
    sentence = _marks(f"{part.lead} {part.text[:start]} {part.text[end:]}")
    said = sentence | _marks(around)

    @cache
    def nearness(clause: EvidenceClause) -> int:
        wide = _marks(f"{clause.heading} {clause.sentence}")
        return len(topics(clause.text) & sentence) + len(wide & sentence) + len(wide & said)

    def has_a_rival(clause: EvidenceClause, right: Quantity) -> bool:
        """Whether another value has the same field or words, and nothing said tells the two apart."""
        return any(
            other.key == clause.key if clause.is_field else topics(other.text) == topics(clause.text)
            for other, own in alike
            if _amounts(own) != _amounts(right) and nearness(other) >= nearness(clause)
        )

    alike = sorted(_alike(part, wrong, clauses, around), key=lambda o: (-nearness(o[0]), o[0].private))
    if not alike or alike[0][0].private:
        return None
    mistaken = [topics(clause.text) for clause, right in alike if _amounts(right) == _amounts(wrong)]
    edits: dict[Hashable, Edit] = {}
    named: set[Hashable] = set()
    for clause, right in alike:
        if clause.private or _amounts(right) == _amounts(wrong):
            continue
        # A value that cannot be written here is tried all the same, since it may be the right one.
        edit, own = _written(part, wrong, right), topics(clause.text)
        edits.setdefault(_amounts(right), edit or part.edit(wrong.span, right.source[slice(*right.span)]))
        # A dose, heat, pressure or load for another case can hurt, so no word may go unsaid or rival exist.
        is_physical = wrong.values[-1].kind == "number" and wrong.measure not in ("money", "share", *TIMES)
        if is_physical and not clause.is_field and (len(alike) > 1 or not own <= said):
            return None
        # The model has refused a twin case's value, so it could tell the case from what was said.
        is_twin = any(len(own & twin) > max(len(twin - own), 1) for twin in mistaken)
        is_named = is_twin or clause.is_about(sentence if clause.is_field and sentence else said)
        if edit and is_named and clause.is_in_scope(said) and not has_a_rival(clause, right):
            named.add(_amounts(right))
            edits[_amounts(right)] = edit
    if not named or len(edits) > _MOST_VALUES_TRIED:
        return None
    sure = [value for value, edit in edits.items() if fits(edit)]
    return edits[sure[0]] if len(sure) == 1 and sure[0] in named else None


def _alike(
    part: ReplyPart, wrong: Quantity, clauses: Sequence[EvidenceClause], around: str
) -> Iterator[tuple[EvidenceClause, Quantity]]:
    """The evidence's values of the wrong one's kind, but for those that the sentence has already."""
    taken = {_amounts(own) for own in quantities(part.text)} - {_amounts(wrong)}
    # Beside two other amounts it may be their sum or difference, which no record holds.
    others = {_amounts(own) for own in quantities(f"{around} {part.text}") if own.measure == wrong.measure}
    may_be_worked_out = len(others - {_amounts(wrong)}) > 1
    for clause in clauses:
        rights = (right for right in quantities(clause.text) if _amounts(right) not in taken)
        for right in (right for right in rights if _is_alike(wrong, right, clause)):
            if not _is_anothers(part, clause) and not (clause.is_field and may_be_worked_out):
                yield clause, right


def holds_a_code(text: str) -> bool:
    """Whether it holds an id, an address, or figures or capitals that may open a door."""
    values = find_values(text)
    figures = (value.span for value in values if value.kind == "number" and not value.unit)
    is_numbered = any(_PLAIN_FIGURES.fullmatch(text, *at) or _CODE.search(text, 0, at[0]) for at in figures)
    return is_numbered or any(value.is_identifier for value in values) or bool(_NAMED_CODE.search(text))


def _amounts(quantity: Quantity) -> Hashable:
    """Equal for "$60.00" and a field's 60, but not for "3 days" and "3 weeks"."""
    is_figure = quantity.measure in ("money", "share", "number")
    return tuple(value.amount if is_figure else value.normal for value in quantity.values)


def _marks(text: str) -> set[str]:
    """What tells one subject from another: words, and ids."""
    return topics(text) | {value.normal for value in find_values(text) if value.is_identifier}


def _is_anothers(part: ReplyPart, clause: EvidenceClause) -> bool:
    """Whether the sentence and the record name different things."""
    text, record = f"{part.lead} {part.text}", f"{clause.heading} {clause.sentence}"
    ours, theirs = ({v.normal for v in find_values(own) if v.kind == "id"} for own in (text, record))
    name = _NAME.search(clause.sentence) if clause.is_field and not _NEEDS_NO_NAME.search(text) else None
    return bool(ours and theirs and not ours & theirs) or bool(name and not topics(name[1]) & topics(text))


def _is_alike(wrong: Quantity, right: Quantity, clause: EvidenceClause) -> bool:
    old, new = wrong.values[-1], right.values[-1]
    # In a record, an address or a phone number may be another customer's.
    if new.is_identifier and clause.is_field:
        return False
    if new.kind == "url" and _CARRIES_A_CODE.search(new.normal.partition("/")[2]):
        return False
    if right.measure != "number" or old.kind != "number":
        return right.measure == wrong.measure
    if not clause.is_field:
        return not old.unit and bool(wrong.counted & right.counted)
    # A field's unit is in its key, as in `price_cents`.
    named = set(filter(None, map(unit_named, re.findall(r"\w\w+", clause.text)))) if old.unit else set()
    low, high = sorted((old.amount, new.amount))
    is_near = high <= _DIFFERS_AT_MOST * max(low, 1)
    return is_near and (named == {old.unit} or (not named and wrong.measure in ("money", "number")))


def _written(part: ReplyPart, wrong: Quantity, right: Quantity) -> Edit | None:
    """The evidence's value, written as the reply would write it."""
    old, new = wrong.values[0], right.values[0]
    span, text = wrong.span, right.source[slice(*right.span)]
    if len(wrong.values) != len(right.values) or old.normal.endswith("-?") != new.normal.endswith("-?"):
        return None
    # A sign may stand outside the figure, "0 seats are free" is no sentence, and "$4" is not "4 cents".
    is_other_money = wrong.measure == "money" and new.unit not in (old.unit, None)
    if old.kind == "number" and (min(old.amount, new.amount) <= 0 or is_other_money):
        return None
    changes_plural = 1 in (old.amount, new.amount) and wrong.measure not in ("money", "share")
    if (
        old.kind == "number"
        and len(wrong.values) == 1
        and new.unit in (old.unit, None)
        and not changes_plural
    ):
        span, text = old.figure, right.source[slice(*new.figure)].lower()
        if wrong.measure == "money" and re.fullmatch(r"[\d.]+", text):
            text = f"{new.amount:,.2f}".removesuffix(".00")
        if re.match(r"st|nd|rd|th", part.text[span[1] :]):
            return None
    elif old.kind == "number" and not (new.unit and _is_in_form(part.text[slice(*span)], text)):
        return None
    elif old.kind == "date" and old.normal.startswith("?"):
        text = re.sub(r",? \d{4}$", "", text)
    elif old.kind == "url" and "://" in part.text[slice(*span)] and "://" not in text:
        text = f"https://{text}"
    if old.kind == "number" and part.text[span[0]].isupper():
        text = text[0].upper() + text[1:]
    article = _ARTICLE.search(part.text, 0, wrong.span[0])
    if article and (len(article[1]) == len("an")) != bool(_VOWEL_SOUND.match(text)):
        article_now = article[1][0] + "n" * bool(_VOWEL_SOUND.match(text))
        span, text = (article.start(), span[1]), article_now + part.text[article.end(1) : span[0]] + text
    return part.edit(span, text)


def _is_in_form(old: str, new: str) -> bool:
    """Whether `new` can stand where `old` does: "30-day" cannot for "30 days"."""
    return "*" not in old + new and bool(_ADJECTIVE.search(old)) == bool(_ADJECTIVE.search(new))
