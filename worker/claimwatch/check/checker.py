"""The one path from an event to its verdict. The worker, the command line and evaluation all take it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import takewhile
from time import perf_counter
from typing import Any

from claimwatch.check.evidence import has_evidence
from claimwatch.check.isolation import checking_pool
from claimwatch.check.judge.policy import checked_verdict, unchecked_verdict
from claimwatch.check.judge.scoring import judge
from claimwatch.check.judge.tool_calls import check_tool_calls
from claimwatch.check.readers import Reader, load_reader
from claimwatch.check.rewrite import Rewriter, with_referral
from claimwatch.check.routing import is_foreign
from claimwatch.check.verify.batching import ModelCalls, run_together
from claimwatch.check.verify.finding import Finding
from claimwatch.check.verify.verifier import Verifier
from claimwatch.check.verify.windows import Planner
from claimwatch.core.deadline import check_deadline, until
from claimwatch.core.ordered import map_in_order
from claimwatch.core.verdict import Triplet, Verdict
from claimwatch.events import from_mapping
from claimwatch.events.event import Event
from claimwatch.extract import (
    Extractor,
    extract_clauses,
    holds_a_program,
    holds_reasoning,
    statements_from_triplets,
)
from claimwatch.extract.statement import Statement
from claimwatch.llm import LlmExtractor
from claimwatch.nli import Model, Pair, Reading
from claimwatch.nli.sources import MULTILINGUAL_VERIFIER
from claimwatch.settings.checker import CheckerSettings
from claimwatch.settings.policy import policy_for


@dataclass(frozen=True, slots=True)
class _Case:
    """An event with its reply taken apart. `reader` is None for a language that we have no model for."""

    event: Event
    statements: Sequence[Statement]
    reader: Reader | None
    notes: tuple[str, ...] = ()
    earlier: Mapping[Statement, str] = field(default_factory=dict)
    """The statements of the bot's earlier texts, each with its text's location."""


class Checker:
    """Checks replies against their contexts. Loading takes seconds, so keep one; it is thread-safe.

    Keyword arguments are settings, and win over CLAIMWATCH_* variables and the TOML file in `config`.
    """

    def __init__(self, settings: CheckerSettings | None = None, **overrides: Any) -> None:
        if settings is None or overrides:
            given = {name: getattr(settings, name) for name in settings.model_fields_set} if settings else {}
            settings = CheckerSettings.load(**{**given, **overrides})
        self.settings = settings
        self._llm = LlmExtractor(settings) if settings.extractor == "llm" else None
        by_bot = {name: bot.calibration for name, bot in settings.bots.items() if bot.calibration}
        self._english = load_reader(settings, settings.model, settings.calibration, by_bot)
        self._foreign = (
            load_reader(settings, MULTILINGUAL_VERIFIER, settings.multilingual_calibration, {})
            if settings.multilingual
            else None
        )
        self._extractor = Extractor(settings)
        self._rewriter = Rewriter(settings) if settings.rewrite else None

        self.model = self._english.model
        self.model_name = self._english.name
        self.device = self._english.model.device
        self.threads = settings.threads
        self.batch_size = self._english.model.batch_size
        self.stage_listeners: list[Callable[[str, float], None]] = []
        self.screen_listeners: list[Callable[[int, int], None]] = []
        """Each is told how many statements a reply had, and how many of them the screen settled."""
        self._pool = checking_pool(self)

    def check(self, *, context: Any, response: str, question: str | None = None, **fields: Any) -> Verdict:
        """The verdict on one reply. `fields` are an event's other keys, such as `id` and `labels`."""
        [verdict] = self.check_many(
            [{"context": context, "response": response, "question": question, **fields}]
        )
        return verdict

    def check_many(
        self, events: Iterable[Event | Mapping[str, Any]], *, deadline: float | None = None
    ) -> list[Verdict]:
        """A verdict for each event, in order. Past `deadline`, on `time.monotonic`, raises TimeoutError."""
        decoded = [self._decode(event) for event in events]
        check = partial(self._check_batch, deadline=deadline)
        if len(decoded) <= self.batch_size:
            return check(decoded)
        return list(map_in_order(check, decoded, self._pool, self.threads, self.batch_size))

    def check_stream(self, events: Iterable[Event | Mapping[str, Any]]) -> Iterator[Verdict]:
        """Like `check_many`, but reads only a little ahead, and yields each verdict when it is ready."""
        decoded = map(self._decode, events)
        return map_in_order(self._check_batch, decoded, self._pool, self.threads, self.batch_size)

    def self_check(self) -> None:
        """Raise a `ModelError` if a model computes wrongly."""
        for model in self._models():
            model.self_check()

    def cache_stats(self) -> tuple[int, int]:
        """Hits and misses of the cache of readings."""
        hits, misses = zip(*(model.cache_stats() for model in self._models()), strict=True)
        return sum(hits), sum(misses)

    def _models(self) -> list[Model]:
        readers = filter(None, (self._english, self._foreign))
        return [model for reader in readers for model in (reader.model, reader.screen) if model]

    def _decode(self, event: Event | Mapping[str, Any]) -> Event:
        return event if isinstance(event, Event) else from_mapping(event, self.settings)

    def _check_batch(self, events: Sequence[Event], deadline: float | None = None) -> list[Verdict]:
        with until(deadline):
            cases = [self._take_apart(event) for event in events]
            verdicts = zip(cases, self._verdicts(cases), strict=True)
            return [self._repair(case, verdict, deadline) for case, verdict in verdicts]

    def _take_apart(self, event: Event) -> _Case:
        with self._stage("extract"):
            if is_foreign(event):
                earlier = _earlier_statements(event, extract_clauses)
                return _Case(event, extract_clauses(event.response), self._foreign, (), earlier)
            earlier = _earlier_statements(event, lambda text: self._extractor.extract(text, event.question))
            triplets = event.triplets
            notes: tuple[str, ...] = ()
            if not triplets and self._llm:
                triplets = self._llm.triplets(event.response, event.question)
                notes = () if triplets is not None else ("llm_extraction_failed",)
            statements = self._extractor.extract(event.response, event.question)
            if triplets:
                statements = statements_from_triplets(event.response, triplets, statements)
            return _Case(event, statements, self._english, notes, earlier)

    def _verdicts(self, cases: Sequence[_Case]) -> list[Verdict]:
        return run_together(map(self._examine, cases), self._read)

    def _examine(self, case: _Case) -> ModelCalls[Verdict]:
        event, reader = case.event, case.reader or self._english
        notes = [*case.notes, *(["code_not_checked"] if any(map(holds_a_program, event.texts)) else [])]
        notes += ["reasoning_not_checked"] if any(map(holds_reasoning, event.texts)) else []
        # Only a model that has learnt what a courtesy is can be trusted to pass one.
        statements = [s for s in (*case.earlier, *case.statements) if s.asserts or reader.model.reads_marks]
        triplets: list[Triplet] = []
        reason = None
        if statements and case.reader and has_evidence(event):
            with self._stage("evidence"):
                planner = Planner(event, statements, reader.model.count_tokens, reader.model.reads_marks)
            passed = len(list(takewhile(lambda own: own.span[1] <= event.passed_up_to, statements)))
            verifier = Verifier(reader.model, planner, self.settings, reader.screen)
            findings = yield from verifier.verify(passed)
            for listener in self.screen_listeners:
                listener(len(statements) - passed, verifier.settled)
            triplets = self._judge(case, reader, findings, planner)
            if any(map(planner.index.has_unread, {finding.snippets for finding in findings})):
                notes.append("context_excerpted")
        elif any(statement.asserts for statement in statements):
            reason = "unread_evidence" if event.unread_evidence else "no_context"
            reason = reason if case.reader else "unsupported_language"
        if invented := check_tool_calls(event):
            triplets += invented
            notes += [reason] if reason else []
        elif reason:
            return unchecked_verdict(event, reason, self.settings)
        calibration = reader.calibration_for(event)
        return checked_verdict(event, triplets, self.settings, calibration, reader.name, notes, bool(reason))

    def _judge(
        self, case: _Case, reader: Reader, findings: Sequence[Finding], planner: Planner
    ) -> list[Triplet]:
        """A statement that asserts nothing gives a triplet only when it is flagged."""
        # The value parsers know English spellings only.
        exact = self.settings.exact_checks and reader is self._english and self.settings.rule != "any"
        calibration = reader.calibration_for(case.event)
        claims = sum(len(statement.claims) for statement in planner.statements)
        triplets = []
        with self._stage("judge"):
            for finding in findings:
                check_deadline()
                triplet = judge(finding, claims, planner.index, calibration, exact)
                if location := case.earlier and case.earlier.get(finding.statement):
                    triplet = triplet.model_copy(
                        update={"span": None, "fault_span": None, "location": location}
                    )
                triplets += [triplet] if triplet.flagged or finding.statement.asserts else []
        return triplets

    def _read(self, model: Model, pairs: list[Pair]) -> list[Reading]:
        step = len(pairs) if self.batch_size > 1 else 1
        readings: list[Reading] = []
        with self._stage("screen" if model is self._english.screen else "inference"):
            for start in range(0, len(pairs), step):
                check_deadline()
                readings += model.read(pairs[start : start + step])
        return readings

    def _repair(self, case: _Case, verdict: Verdict, deadline: float | None) -> Verdict:
        fallback = policy_for(self.settings, case.event.labels).fallback_message
        if not self._rewriter or verdict.status != "flagged" or case.event.passed_up_to:
            return with_referral(case.event, verdict, fallback)

        def check_again(event: Event) -> Verdict:
            return self._verdicts([self._take_apart(replace(event, triplets=None))])[0]

        flag = (case.reader or self._english).calibration_for(case.event).flag
        with self._stage("rewrite"):
            rewrite, notes = self._rewriter.rewrite(
                case.event, verdict, check_again, flag, fallback, deadline
            )
        return verdict.model_copy(update={"rewrite": rewrite, "notes": (*verdict.notes, *notes)})

    @contextmanager
    def _stage(self, name: str) -> Iterator[None]:
        started = perf_counter()
        yield
        seconds = perf_counter() - started
        for listener in self.stage_listeners:
            listener(name, seconds)


def _earlier_statements(event: Event, extract: Callable[[str], Sequence[Statement]]) -> dict[Statement, str]:
    return {statement: said.location for said in event.earlier_texts for statement in extract(said.text)}
