"""Offers a repair only where the whole result is true, coherent and safe. Otherwise it falls back."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from time import monotonic

from claimwatch.check.rewrite.additions import cut_addition
from claimwatch.check.rewrite.cuts import Remainder, removals
from claimwatch.check.rewrite.fallback import fallback, referral_of
from claimwatch.check.rewrite.harms import is_built_on, is_high_stakes, is_leaned_on
from claimwatch.check.rewrite.parts import ReplyPart, apply_edits, overlaps, parts_of
from claimwatch.check.rewrite.quotes import Refutation
from claimwatch.check.rewrite.rewording import reword
from claimwatch.check.rewrite.sources import Sources, is_private
from claimwatch.check.rewrite.swaps import swap, wrong_quantity
from claimwatch.core.errors import EventError, LlmError
from claimwatch.core.verdict import Edit, Label, Rewrite, Verdict
from claimwatch.events.event import Event, Passage
from claimwatch.language import foreign_language
from claimwatch.llm import LlmCorrector
from claimwatch.settings.checker import CheckerSettings

_MOST_FAULTY_PARTS, _MOST_TRIPLETS = 3, 15
_SHARE_OF_FLAG, _EVEN_ODDS = 0.85, 0.5
_DATA = re.compile(r'"\s*:|</\w+>')


class Rewriter:
    """Thread-safe."""

    def __init__(self, settings: CheckerSettings) -> None:
        self._llm = LlmCorrector(settings) if settings.corrector == "llm" else None

    def rewrite(
        self,
        event: Event,
        verdict: Verdict,
        check: Callable[[Event], Verdict],
        flag: float,
        fallback_message: str,
        deadline: float | None = None,
    ) -> tuple[Rewrite, tuple[str, ...]]:
        """A reply that `check` passes, or else the fallback; and codes for the verdict's notes.

        `flag` is the score from which `check` flags a triplet.
        """
        if referral := referral_of(event, verdict):
            return fallback(fallback_message, referral), ("referral_kept",)
        repair = _Repair(event, verdict, check, flag, self._llm, deadline)
        return repair.run() or fallback(fallback_message), tuple(repair.notes)


@dataclass
class _Repair:
    event: Event
    verdict: Verdict
    check: Callable[[Event], Verdict]
    flag: float
    llm: LlmCorrector | None
    deadline: float | None
    notes: list[str] = field(default_factory=list)

    def run(self) -> Rewrite | None:
        if obstacle := self._obstacle():
            self.notes.append(obstacle)
            return None
        why = "rewrite_would_mislead"
        try:
            for edits in self._drafts():
                text, why = apply_edits(self.event.response, edits), "rewrite_failed_check"
                again = self.check(replace(self.event, response=text, triplets=None))
                # "I couldn't find anything on that" claims nothing, and is all that some replies had to say.
                is_bare = all(part.faults or not part.asserts for part in self._parts)
                is_clear = again.status == "grounded" and self._is_clear(again.score or 0)
                if is_clear or (again.status == "no_claims" and is_bare):
                    return Rewrite(outcome="repaired", text=text, edits=tuple(edits))
        except EventError:
            why = "rewrite_failed_check"
        except TimeoutError:
            why = "rewrite_timed_out"
        self.notes.append(why)
        return None

    def _obstacle(self) -> str | None:
        faults = self.verdict.flagged_triplets
        placed = {id(fault) for part in self._faulty for fault in part.faults}
        if any(fault.location or id(fault) not in placed for fault in faults):
            return "fault_outside_reply"
        if len(self._faulty) > _MOST_FAULTY_PARTS:
            return "too_many_faults"
        # A bot that erred once in a long reply has often erred where the checker did not see it.
        if len(self.verdict.triplets) > _MOST_TRIPLETS:
            return "rewrite_too_long"
        if is_high_stakes(self.event):
            return "rewrite_high_stakes"
        if _DATA.search(self.event.response) or any(part.block.kind == "code" for part in self._faulty):
            return "rewrite_not_prose"
        # The words that warn of a harmful repair are English.
        return "rewrite_not_english" if foreign_language(self.event) else None

    def _drafts(self) -> Iterator[list[Edit]]:
        """With the LLM's corrections, with the rules', with whole sentences dropped, then with a quote."""
        swaps = {part: edit for part in self._faulty if (edit := self._swap(part))}
        worded = {part: edit for part in self._faulty if (edit := self._reword(part, swaps.get(part)))}
        ruled = {part: edit for part in self._faulty if (edit := swaps.get(part) or self._cut(part))}
        for mended in [*([ruled | worded] if worded else []), *([ruled] if ruled else []), {}]:
            yield from self._with_the_rest_dropped(mended)
        if part := next((own for own in self._faulty if own.is_contradicted), None):
            judge = partial(self._judge, part)
            if quote := Refutation(part, self._sources, self._before(part), judge).quote():
                yield from self._with_a_quote(part, quote, ruled)

    def _with_the_rest_dropped(self, mended: dict[ReplyPart, Edit]) -> Iterator[list[Edit]]:
        """A draft, if the reply can do without each faulty part that is not mended."""
        dropped = [part for part in self._faulty if part not in mended]
        rest = self._remainder([part for part in self._parts if part not in dropped])
        if all(rest.can_lose(self._narrowed(part)) and not self._is_built_on(part) for part in dropped):
            edits = [*mended.values(), *removals(self.event.response, self._parts, dropped)]
            yield sorted(edits, key=lambda edit: edit.span)

    def _with_a_quote(
        self, part: ReplyPart, quote: str, ruled: dict[ReplyPart, Edit]
    ) -> Iterator[list[Edit]]:
        """The evidence's own sentence in place of `part`, and then in place of all that may rest on it."""
        rest = self._remainder([own for own in self._parts if own is not part])
        is_answer = rest.is_the_answer(part)
        # Other words can reverse its point, and then no step or detail on the same matter may stay.
        is_bound = is_answer or self._is_built_on(part) or rest.may_rest_on(part)
        if not is_bound and rest.can_replace(part, quote):
            yield from self._with_the_rest_dropped(ruled | {part: part.edit((0, len(part.text)), quote)})
        is_apart = part.block.kind == "paragraph" and not part.lead and part is self._faulty[0]
        first = self._parts.index(part) if is_apart and not is_bound else 0
        if self._remainder(self._parts[:first]).can_end_with(quote, self._parts[first:], is_answer):
            reply, start = self.event.response, part.span[0] if first else 0
            yield [Edit(kind="replace", span=(start, len(reply)), before=reply[start:], after=quote)]

    def _remainder(self, kept: list[ReplyPart]) -> Remainder:
        return Remainder(self.event, kept, self._sources.topics)

    def _judge(self, part: ReplyPart, evidence: str) -> Label | None:
        """The label of the worst triplet at the doubted words, if `evidence` were all."""
        reply = self.event.response[: part.span[1]]
        verdict = self.check(
            Event(self.event.id, reply, (Passage(evidence),), self.event.question, labels=self.event.labels)
        )
        spans = [own.fault_span or own.span or part.span for own in part.faults]
        found = (own for own in verdict.triplets if own.span and any(overlaps(own.span, at) for at in spans))
        worst = max(found, key=lambda own: own.score, default=None)
        return worst.label if worst else None

    def _swap(self, part: ReplyPart) -> Edit | None:
        wrong = wrong_quantity(part)
        if not wrong or self._is_built_on(part):
            return None
        return swap(part, wrong, self._sources.clauses, self._before(part), self._fits)

    def _is_clear(self, score: float) -> bool:
        """A repair seldom gets flagged, so it must do clearly better, however lax the bot."""
        return score < min(self.flag * _SHARE_OF_FLAG, _EVEN_ODDS)

    def _fits(self, edit: Edit) -> bool:
        """Whether the public evidence bears out a swapped value."""
        public = tuple(passage for passage in self.event.context if not is_private(passage))
        text = apply_edits(self.event.response, [edit])
        verdict = self.check(replace(self.event, response=text, context=public, triplets=None))
        value = (edit.span[0], edit.span[0] + len(edit.after))
        scores = (own.score for own in verdict.triplets if own.span and overlaps(own.span, value))
        return self._is_clear(max(scores, default=float(verdict.status != "grounded")))

    def _cut(self, part: ReplyPart) -> Edit | None:
        # Each cut may take something true along, and several leave a row of stumps.
        if any(cut_addition(other) for other in self._faulty if other is not part):
            return None
        cut = cut_addition(self._narrowed(part))
        rest = self._remainder([other for other in self._parts if not other.faults])
        return cut if cut and rest.can_cut(part, cut) and not self._is_built_on(part) else None

    def _narrowed(self, part: ReplyPart) -> ReplyPart:
        """An invention casts a little doubt on the rest of its sentence, which may well be true."""
        least = (self.flag + max(fault.score for fault in part.faults)) / 2
        sure = tuple(fault for fault in part.faults if fault.score >= least)
        return replace(part, faults=sure, is_partly_true=True) if 0 < len(sure) < len(part.faults) else part

    def _reword(self, part: ReplyPart, swapped: Edit | None) -> Edit | None:
        if not self.llm or (self.deadline is not None and monotonic() > self.deadline):
            return None
        # New words can reverse the point of a sentence, and with it that of any other.
        if not swapped and (self._is_built_on(part) or is_leaned_on(part, self._parts)):
            return None
        try:
            return reword(self.llm, part, self._sources.clauses, self._before(part), swapped, self.deadline)
        except LlmError:
            self.llm = None
            self.notes.append("llm_correction_failed")
            return None

    def _is_built_on(self, part: ReplyPart) -> bool:
        return is_built_on(self.event, part, wrong_quantity(part), self._parts, self._sources.topics)

    def _before(self, part: ReplyPart) -> str:
        return f"{self.event.question or ''} {self.event.response[: part.span[0]]}"

    @cached_property
    def _parts(self) -> list[ReplyPart]:
        return list(parts_of(self.event.response, self.verdict.triplets))

    @cached_property
    def _faulty(self) -> list[ReplyPart]:
        return [part for part in self._parts if part.faults]

    @cached_property
    def _sources(self) -> Sources:
        return Sources(self.event)
