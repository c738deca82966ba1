"""Packs a reply's statements, with the evidence that they share, into few passes of the model.

Training and service both use the `Planner`, so the model learns from exactly what it will be given.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from math import ceil

from claimwatch.check.evidence import Index, cut_evidence, join_snippets, restore_capitals
from claimwatch.check.evidence.index import AMPLE, Thrift
from claimwatch.check.evidence.lookup import Lookup, Trace
from claimwatch.check.evidence.snippets import CountTokens, cut_to_fit
from claimwatch.check.evidence.workings import workings
from claimwatch.core.deadline import check_deadline
from claimwatch.core.verdict import Span
from claimwatch.events.event import Event
from claimwatch.extract.statement import SUPPLIED, Statement
from claimwatch.nli.reading import Pair

REPLY_TOKENS = 300
_MOST_MARKS = 8
_MARK_CHARS = 40
_BEST_SNIPPETS = 6
WORKINGS_TOKENS = 80
JOINING_TOKENS = 20
"""How far a pair may go over its budgets, which are counted piece by piece."""
_LONGEST_SEARCHED = 4000

_Choose = Callable[[Sequence[str], int], list[int]]


@dataclass(frozen=True, slots=True)
class Segment:
    """A statement, or part of a very long one, as the model reads it."""

    statement: int
    text: str
    places: tuple[int, ...]
    """For each character, its place in the statement's text, or `SUPPLIED` in a mark."""
    tokens: int


@dataclass(frozen=True, slots=True)
class Window:
    """One pass: the pair to read, the segments in its hypothesis and the snippets in its premise."""

    pair: Pair
    segments: tuple[Segment, ...]
    snippets: tuple[int, ...]

    def place(self, offsets: Sequence[Span]) -> Iterator[tuple[int, Span]]:
        """For each token of the hypothesis: its statement, and its stretch of that one's text, if any."""
        owners = [(s.statement, place) for s in self.segments for place in (*s.places, SUPPLIED)]
        for start, end in offsets:
            statement = owners[min(start, len(owners) - 1)][0]
            own = [place for _, place in owners[start:end] if place != SUPPLIED]
            yield statement, (own[0], own[-1] + 1) if own else (0, 0)


class Planner:
    """Plans the passes over one event. With `marks`, they carry what code found and worked out."""

    def __init__(
        self, event: Event, statements: Sequence[Statement], count: CountTokens, marks: bool
    ) -> None:
        self.statements = statements
        self.index = Index(cut_evidence(event, count), event.question or "", [s.text for s in statements])
        self._count = count
        self._marks = marks
        earlier = [said for said in event.background if isinstance(said, str) and said]
        self._lookup = Lookup(self.index, event.question or "", earlier)

    @cached_property
    def traces(self) -> list[list[Trace]]:
        """For each statement, where its values come from."""
        return self._lookup.trace(self.statements)

    def plan(
        self,
        numbers: Iterable[int],
        evidence_tokens: int,
        reply_tokens: int = REPLY_TOKENS,
        read: Collection[int] = (),
        thrift: Thrift = AMPLE,
    ) -> list[Window]:
        """Windows that cover the statements of these numbers, with other evidence than was `read`."""
        groups = self._groups(list(numbers), evidence_tokens, reply_tokens)
        choose = partial(self.index.choose, read=read, thrift=thrift)
        return [self._window(group, evidence_tokens, reply_tokens, choose) for group in groups]

    def plan_text(
        self, text: str, evidence_tokens: int, reply_tokens: int, read: Collection[int]
    ) -> Iterator[tuple[Pair, tuple[int, ...]]]:
        """Pairs that cover `text`, each with its snippets, for a model with one label a pair."""
        room, choose = evidence_tokens + reply_tokens, partial(self.index.choose, read=read)
        for (start, end), _ in cut_to_fit(text, reply_tokens, self._count):
            piece = text[start:end]
            yield self._fit(piece, [piece], evidence_tokens, room, choose, self._join)

    def _fit(
        self,
        reply: str,
        texts: Sequence[str],
        evidence_tokens: int,
        room: int,
        choose: _Choose,
        premise_of: Callable[[list[int]], str],
    ) -> tuple[Pair, tuple[int, ...]]:
        """`reply` with the evidence for `texts`. If they outgrow `room`, capitals give way, then evidence."""
        while True:
            chosen = choose(texts, evidence_tokens)
            premise = premise_of(chosen)
            left = room + JOINING_TOKENS - self._count([premise])[0]
            for hypothesis in (restore_capitals(reply, premise), reply):
                if self._count([hypothesis])[0] <= left:
                    return Pair(premise, hypothesis), tuple(chosen)
            if len(chosen) <= 1:
                return Pair(premise, reply), tuple(chosen)
            evidence_tokens = evidence_tokens * 7 // 8

    def _join(self, positions: list[int]) -> str:
        return join_snippets(self.index.snippets[position] for position in positions)

    def _groups(self, numbers: list[int], evidence_tokens: int, limit: int) -> Iterator[list[Segment]]:
        """Of about one size, and cut sooner where the evidence that they need would not fit."""
        previous = [None, *numbers]
        following = [
            list(self._segments(number, limit, follows_on=before == number - 1))
            for number, before in zip(numbers, previous, strict=False)
        ]
        total = sum(segment.tokens for own in following for segment in own)
        share = total / max(1, ceil(total / limit))
        group: list[Segment] = []
        needed = set(self.index.frame)
        for number, segments in zip(numbers, following, strict=True):
            statement = self.statements[number]
            own = self.index.needed(statement.text) if statement.asserts else set()
            size = sum(segment.tokens for segment in group)
            is_full = size >= share or size + sum(segment.tokens for segment in segments) > limit
            # A false claim looks truer beside its own repetition.
            repeats = group and self.statements[group[-1].statement].is_given != statement.is_given
            if group and (is_full or repeats or self.index.cost(needed | own) > evidence_tokens):
                yield group
                group, needed = [], set(self.index.frame)
                segments = list(self._segments(number, limit, follows_on=False))
            yield from ([segment] for segment in segments[:-1])
            group += segments[-1:]
            needed |= own
        if group:
            yield group

    def _segments(self, number: int, limit: int, follows_on: bool) -> Iterator[Segment]:
        """The statement with its marks, and without its lead-in where the model has just read that."""
        statement = self.statements[number]
        start = _inherited(statement) if follows_on else 0
        marked = [trace for trace in self.traces[number] if trace.mark] if self._marks else []
        additions = {t.value.span[1]: f" [{t.mark[:_MARK_CHARS]}]" for t in marked[:_MOST_MARKS]}
        text, places = "", list[int]()
        for place in range(start, len(statement.text)):
            addition = additions.get(place + 1, "")
            text += statement.text[place] + addition
            places += [place, *[SUPPLIED] * len(addition)]
        if self._marks and text[-1:] not in ".!?:;。！？":
            text, places = f"{text};", [*places, SUPPLIED]
        for (first, end), tokens in cut_to_fit(text, limit, self._count):
            yield Segment(number, text[first:end], tuple(places[first:end]), tokens)

    def _window(
        self, group: list[Segment], evidence_tokens: int, reply_tokens: int, choose: _Choose
    ) -> Window:
        check_deadline()
        index = self.index
        room = evidence_tokens + reply_tokens + WORKINGS_TOKENS * self._marks
        asserting = [segment for segment in group if self.statements[segment.statement].asserts]
        # Courtesies match much of a policy by chance, and would crowd out what the facts need.
        texts = list(map(self._searched_text, asserting or group))

        def with_workings(chosen: list[int]) -> str:
            premise = self._join(chosen)
            ranked = dict.fromkeys([*index.likeliest(texts), *chosen])
            best = [index.snippets[place] for place in ranked if place in chosen][:_BEST_SNIPPETS]
            facts = " ".join(workings(self._lookup, " ".join(texts), best))
            for (_, end), _ in islice(cut_to_fit(facts, WORKINGS_TOKENS, self._count), 1):
                premise += f" | Worked out: {facts[:end]}"
            return premise

        reply = " ".join(segment.text for segment in group)
        premise_of = with_workings if self._marks else self._join
        pair, chosen = self._fit(reply, texts, evidence_tokens, room, choose, premise_of)
        return Window(pair, tuple(group), chosen)

    def _searched_text(self, segment: Segment) -> str:
        """Its whole statement, unless that fills many windows, each of which needs evidence of its own."""
        text = self.statements[segment.statement].text
        if len(text) <= _LONGEST_SEARCHED:
            return text
        return "".join(text[place] for place in segment.places if place != SUPPLIED)


def _inherited(statement: Statement) -> int:
    """How much of the statement's start is a lead-in, which is a statement of its own."""
    first_claimed = min((start for claim in statement.claims for start, _ in claim.focus), default=0)
    cut = statement.text.rfind(": ", 0, first_claimed)
    is_the_replys = any(0 <= origin < statement.span[0] for origin in statement.origins[: max(cut, 0)])
    return cut + 2 if is_the_replys else 0
