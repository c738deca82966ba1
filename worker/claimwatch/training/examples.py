"""Labelled replies → the very passes that the checker would make, with a target for each token."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from claimwatch.check.evidence import has_evidence
from claimwatch.check.routing import is_foreign
from claimwatch.check.verify.windows import Planner, Window
from claimwatch.core.verdict import Span
from claimwatch.evaluate.labelled import Fault, Labelled
from claimwatch.events.event import Event
from claimwatch.extract import Extractor, extract_clauses
from claimwatch.extract.statement import SUPPLIED, Statement
from claimwatch.nli.reading import LABELS
from claimwatch.nli.tokens import PairTokenizer

SUPPORTED = LABELS.index("supported")
ANY_FAULT = len(LABELS)
IGNORED = -1


@dataclass(frozen=True, slots=True)
class Example:
    """`targets` and `statements` have an entry for each token in `rows`.

    Without `located`, the reply has a fault that nobody marked, and the targets say only which tokens count.
    """

    ids: list[int]
    rows: range
    targets: list[int]
    statements: list[int]
    located: bool


def make_examples(
    row: Labelled,
    extractor: Extractor,
    tokenizer: PairTokenizer,
    evidence_tokens: int,
) -> Iterator[Example]:
    """An example for each pass over the event that has something to teach."""
    event = row.event
    statements = statements_of(event, extractor)
    if not statements or not has_evidence(event):
        return
    planner = Planner(event, statements, tokenizer.count, marks=True)
    windows = planner.plan(range(len(statements)), evidence_tokens)
    if is_located(row) or len(windows) == 1:
        yield from filter(None, (example_of(row, statements, window, tokenizer) for window in windows))


def example_of(
    row: Labelled, statements: Sequence[Statement], window: Window, tokenizer: PairTokenizer
) -> Example | None:
    """None for a pass that has nothing to teach."""
    marks = {own.statement: _mark(statements[own.statement], row.faults) for own in window.segments}
    encoded = tokenizer.encode(window.pair)
    places = list(window.place(encoded.offsets))
    targets = [max(marks[number][start:end], default=IGNORED) for number, (start, end) in places]
    if all(target == IGNORED for target in targets):
        return None
    return Example(encoded.ids, encoded.rows, targets, [number for number, _ in places], is_located(row))


def is_located(row: Labelled) -> bool:
    return bool(row.faults) or not row.faulty


def statements_of(event: Event, extractor: Extractor) -> Sequence[Statement]:
    if is_foreign(event):
        return extract_clauses(event.response)
    return extractor.extract(event.response, event.question)


def _mark(statement: Statement, faults: tuple[Fault, ...]) -> list[int]:
    """A target for each character. Only those that a claim answers for are scored, so only they count."""
    marks = [IGNORED] * len(statement.text)
    for claim in statement.claims:
        for place in (place for start, end in claim.focus for place in range(start, end)):
            origin = statement.origins[place]
            # Words supplied for a short answer stand or fall with the answer.
            stretch = claim.span if origin == SUPPLIED else (origin, origin + 1)
            if origin == SUPPLIED and _has_own_words(statement, claim.focus):
                continue
            marks[place] = max((_target(f) for f in faults if _overlap(f.span, stretch)), default=SUPPORTED)
    for fault in faults:
        if _overlap(fault.span, statement.span) and max(marks) <= SUPPORTED:
            # The faulty words are outside every focus, so some claim must take the blame.
            blamed = [c for c in statement.claims if _overlap(fault.span, c.span)] or statement.claims
            for start, end in blamed[0].focus:
                marks[start:end] = [_target(fault)] * (end - start)
    return marks


def _has_own_words(statement: Statement, focus: tuple[Span, ...]) -> bool:
    return any(
        statement.origins[place] != SUPPLIED and statement.text[place].isalnum()
        for start, end in focus
        for place in range(start, end)
    )


def _target(fault: Fault) -> int:
    return LABELS.index(fault.label) if fault.label else ANY_FAULT


def _overlap(one: Span, other: Span) -> bool:
    return one[0] < other[1] and other[0] < one[1]
