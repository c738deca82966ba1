"""Mends a flagged reply, checks the result, and cuts deeper wherever a fault remains."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from claimwatch.errors import EventError, LlmError
from claimwatch.events.event import Event
from claimwatch.extract import Statement
from claimwatch.extract.parser import Parser
from claimwatch.extract.pipeline import load_pipeline
from claimwatch.language import foreign_language
from claimwatch.llm import LlmCorrector
from claimwatch.rewrite.remedies import Remedy, remedies, revise, reworded
from claimwatch.rewrite.revision import Revision
from claimwatch.rewrite.sentence import Sentence, overlap, sentences_of
from claimwatch.settings.checker import CheckerSettings
from claimwatch.verdict import Rewrite, Span, Triplet, Verdict

MOST_CHECKS = 4
_MOST_LLM_CORRECTIONS = 5
_ADMISSION = re.compile(r"\b(?:I|we)(?: \w+n['’]t| can['’]t| cannot| \w+ not|['’]\w+ (?:not|unable))\b", re.I)


class Rewriter:
    """Thread-safe. Without a `parser` to share, it loads its own."""

    def __init__(self, settings: CheckerSettings, parser: Parser | None = None) -> None:
        self._parser = parser or Parser(load_pipeline(settings))
        self._llm = LlmCorrector(settings) if settings.corrector == "llm" else None

    def rewrite(
        self,
        event: Event,
        verdict: Verdict,
        statements: Sequence[Statement],
        check: Callable[[Event], Verdict],
        fallback_message: str,
    ) -> tuple[Rewrite, tuple[str, ...]]:
        """A reply that `check` passes, or else the fallback; and codes for the verdict's notes."""
        parser = None if foreign_language(event) else self._parser
        job = _Job(event.response, list(sentences_of(event.response, parser)), self._llm)
        revision = job.run(verdict, lambda text: check(replace(event, response=text, triplets=None)))
        notes = tuple(dict.fromkeys(job.notes))
        if revision is None:
            return Rewrite(outcome="fallback", text=fallback_message), notes
        return Rewrite(outcome="repaired", text=revision.text, edits=tuple(revision.edits())), notes


@dataclass(slots=True)
class _Fault:
    span: Span
    remedy: Remedy
    others: Iterator[Remedy]


@dataclass(slots=True)
class _Job:
    reply: str
    sentences: list[Sentence]
    llm: LlmCorrector | None
    faults: list[_Fault] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    llm_corrections: int = 0

    def run(self, verdict: Verdict, check: Callable[[str], Verdict]) -> Revision | None:
        revision = Revision(self.reply)
        for checks_left in reversed(range(MOST_CHECKS)):
            if not self._plan(verdict, revision.origins(), is_last=not checks_left):
                return None
            revision = revise(self.reply, self.sentences, [fault.remedy for fault in self.faults])
            if not any(map(str.isalnum, revision.text)):
                return self._fail("rewrite_left_nothing")
            try:
                verdict = check(revision.text)
            except EventError:
                break
            if verdict.status == "grounded":
                return revision
            if verdict.status == "no_claims":
                return revision if _ADMISSION.search(revision.text) else self._fail("rewrite_left_nothing")
            if verdict.status == "unchecked":
                break
        return self._fail("rewrite_failed_check")

    def _fail(self, note: str) -> Revision | None:
        self.notes.append(note)
        return None

    def _plan(self, verdict: Verdict, origins: list[int], is_last: bool) -> bool:
        """Give each flagged triplet a remedy, or a stronger one. False if one is not in the reply."""
        tried = list(self.faults)
        for triplet in verdict.flagged_triplets:
            span = triplet.span and _traced(triplet.span, origins)
            doubted = _traced(triplet.fault_span, origins) if triplet.fault_span else span
            sentence = doubted and max(self.sentences, key=lambda s: overlap(s.span, doubted), default=None)
            if not (span and doubted and sentence):
                self._fail("fault_outside_reply")
                return False
            earlier = [fault for fault in self.faults if overlap(fault.span, doubted)]
            for fault in earlier:
                if fault in tried:
                    tried.remove(fault)
                    fault.remedy = next(fault.others, fault.remedy)
            if is_last:
                self.faults.append(_Fault(span, Remedy(sentence), iter(())))
            elif not any(overlap(fault.span, doubted) == doubted[1] - doubted[0] for fault in earlier):
                options = self._remedies(sentence, triplet, span, doubted)
                self.faults.append(_Fault(doubted, next(options), options))
        return True

    def _remedies(self, sentence: Sentence, triplet: Triplet, span: Span, doubted: Span) -> Iterator[Remedy]:
        if self.llm and self.llm_corrections < _MOST_LLM_CORRECTIONS:
            self.llm_corrections += 1
            old = self.reply[slice(*sentence.span)]
            try:
                new = self.llm.correct_sentence(old, triplet, [item.text for item in triplet.evidence])
            except LlmError:
                self.llm, new = None, None
                self.notes.append("llm_correction_failed")
            if new:
                yield reworded(self.reply, sentence, new)
        yield from remedies(self.reply, sentence, triplet, span, doubted)


def _traced(span: Span, origins: list[int]) -> Span | None:
    """A stretch of the revised text, as a stretch of the original."""
    own = origins[slice(*span)]
    return (own[0], own[-1] + 1) if own else None
