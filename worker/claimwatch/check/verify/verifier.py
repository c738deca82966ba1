"""Decides which passes a reply needs, and turns their readings into findings."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from claimwatch.check.evidence.index import AMPLE, LEAN, SPARING, Thrift
from claimwatch.check.evidence.lookup import in_focus
from claimwatch.check.verify.batching import ModelCalls
from claimwatch.check.verify.cascade import combine, is_worth_screening, unsettled, with_antecedents
from claimwatch.check.verify.finding import Finding, Findings, fault_log_odds, is_contradiction
from claimwatch.check.verify.token_scores import findings_by_token
from claimwatch.check.verify.windows import JOINING_TOKENS, REPLY_TOKENS, WORKINGS_TOKENS, Planner, Window
from claimwatch.extract.statement import Claim, Statement
from claimwatch.nli import Model
from claimwatch.settings.judging import JudgingSettings

_SPECIAL_TOKENS = 4
# Stock NLI models were trained on short premises, and do worse on longer ones.
_SENTENCE_EVIDENCE_TOKENS = 144
_ANTECEDENTS = 8
"""So many statements that have passed are read with those that follow: about as many as share a pass."""
_DOUBT = -0.5
"""The log-odds of a fault above which a claim gets a closer look."""


class Verifier:
    """Checks one reply's statements against its indexed context. A small `screen` may go first."""

    def __init__(
        self, model: Model, planner: Planner, settings: JudgingSettings, screen: Model | None = None
    ) -> None:
        self._model = model
        self._screen = screen
        self._planner = planner
        self._index = planner.index
        self._settings = settings
        self.settled = 0
        """How many statements the screen kept from the model."""

    def verify(self, first: int = 0) -> ModelCalls[list[Finding]]:
        """A finding for each claim, in order, from the statement of number `first` on."""
        if self._screen and is_worth_screening(self._planner, self._screen.count_tokens):
            findings = yield from self._screened_look(self._screen, first)
        else:
            findings = yield from self._unscreened_looks(first)
        return [traced for number, own in findings.items() for traced in self._traced(own, number)]

    def _unscreened_looks(self, first: int) -> ModelCalls[Findings]:
        findings = yield from self._first_look(first)
        read: set[int] = set()
        doubted = findings
        for _ in range(self._settings.second_looks):
            # Retrieval goes by words, so the support for a free paraphrase may be in what it passed over.
            doubted = {n: own for n, own in doubted.items() if any(map(self._may_be_unread, own))}
            read.update(position for own in doubted.values() for f in own for position in f.snippets)
            if not doubted or not self._index.has_unread(read):
                break
            doubted = yield from self._look(doubted, read)
            for number, again in doubted.items():
                findings[number] = list(map(self._better, findings[number], again or findings[number]))
        return findings

    def _traced(self, findings: list[Finding], number: int) -> Iterator[Finding]:
        traces = self._planner.traces[number]
        values = [trace.value for trace in traces]
        for finding in findings:
            yield replace(finding, traces=tuple(traces[place] for place in in_focus(values, [finding.claim])))

    def _may_be_unread(self, finding: Finding) -> bool:
        return finding.peak > _DOUBT and not finding.contradicted and self._index.has_unread(finding.snippets)

    def _better(self, first: Finding, second: Finding) -> Finding:
        return second if second.peak < min(first.peak, _DOUBT) and not first.contradicted else first

    def _first_look(self, first: int) -> ModelCalls[Findings]:
        numbers = range(first, len(self._planner.statements))
        if not self._model.reads_tokens:
            return (yield from self._look(numbers, read=()))
        thrift = LEAN if self._settings.profile == "fast" else AMPLE
        return (yield from self._read(self._model, numbers, self._windows_from(first, thrift)))

    def _screened_look(self, screen: Model, first: int) -> ModelCalls[Findings]:
        numbers = range(first, len(self._planner.statements))
        screened = yield from self._read(screen, numbers, self._windows_from(first, LEAN))
        reread = with_antecedents(unsettled(screened), self._planner.statements)
        doubted = [number for number in reread if number >= first]
        self.settled = len(screened) - len(doubted)
        windows = self._planner.plan(reread, *self._budgets(), thrift=SPARING)
        return combine(screened, (yield from self._read(self._model, doubted, windows)))

    def _windows_from(self, first: int, thrift: Thrift) -> list[Window]:
        numbers = range(max(0, first - _ANTECEDENTS), len(self._planner.statements))
        return self._planner.plan(numbers, *self._budgets(), thrift=thrift)

    def _look(self, numbers: Collection[int], read: Collection[int]) -> ModelCalls[Findings]:
        if self._model.reads_tokens:
            windows = self._planner.plan(numbers, *self._budgets(), read)
            return (yield from self._read(self._model, numbers, windows))
        return (yield from self._look_by_sentence(self._statements(numbers), read))

    def _read(self, model: Model, numbers: Collection[int], windows: list[Window]) -> ModelCalls[Findings]:
        readings = yield model, [window.pair for window in windows]
        return findings_by_token(self._statements(numbers), windows, readings)

    def _statements(self, numbers: Collection[int]) -> dict[int, Statement]:
        return {number: self._planner.statements[number] for number in numbers}

    def _look_by_sentence(
        self, statements: dict[int, Statement], read: Collection[int]
    ) -> ModelCalls[Findings]:
        """For a model with one label a pair: each sentence first, and its triplets only when in doubt."""
        findings: Findings = {number: [] for number in statements}
        wholes: dict[int, Finding] = {}
        if self._settings.rule != "any":
            sentences = [(s, replace(s.claims[0], text=s.text)) for s in statements.values()]
            wholes = dict(zip(statements, (yield from self._read_whole(sentences, read)), strict=True))
        for number, whole in wholes.items():
            claims = statements[number].claims
            if whole.peak <= _DOUBT or len(claims) == 1:
                findings[number] = [replace(whole, claim=claim) for claim in claims]
        unsettled = [(n, claim) for n, own in findings.items() if not own for claim in statements[n].claims]
        parts = yield from self._read_whole([(statements[n], claim) for n, claim in unsettled], read)
        for (number, claim), part in zip(unsettled, parts, strict=True):
            better = min(part, wholes.get(number, part), key=lambda finding: finding.peak)
            findings[number].append(replace(better, claim=claim))
        return findings

    def _read_whole(
        self, claims: list[tuple[Statement, Claim]], read: Collection[int]
    ) -> ModelCalls[list[Finding]]:
        plans = [list(self._planner.plan_text(claim.text, *self._budgets(), read)) for _, claim in claims]
        readings = iter((yield self._model, [pair for plan in plans for pair, _ in plan]))
        findings = []
        for (statement, claim), plan in zip(claims, plans, strict=True):
            rows = np.concatenate([reading.probabilities for reading in islice(readings, len(plan))])
            worst = int(rows[:, 0].argmin())
            peak = float(fault_log_odds(rows)[worst])
            findings.append(
                Finding(statement, claim, peak, peak, is_contradiction(rows[worst]), plan[worst][1])
            )
        return findings

    def _budgets(self) -> tuple[int, int]:
        """The most tokens of evidence, and of the reply, in one pass."""
        room = self._model.max_tokens - _SPECIAL_TOKENS - JOINING_TOKENS
        room -= WORKINGS_TOKENS * self._model.reads_marks
        reply_tokens, evidence_tokens = min(REPLY_TOKENS, room * 3 // 4), self._settings.evidence_tokens
        if not self._model.reads_tokens:
            reply_tokens, evidence_tokens = room // 4, min(evidence_tokens, _SENTENCE_EVIDENCE_TOKENS)
        return min(evidence_tokens, room - reply_tokens), reply_tokens
