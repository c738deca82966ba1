"""Finds the published sentence that refutes a statement. Sent word for word, it keeps its conditions."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from claimwatch.check.rewrite.additions import is_balanced
from claimwatch.check.rewrite.cuts import ADDS, IDLE, LEANS_BACK, WARNING
from claimwatch.check.rewrite.harms import ANSWER
from claimwatch.check.rewrite.parts import ReplyPart
from claimwatch.check.rewrite.quantity import quantities
from claimwatch.check.rewrite.sources import POINTS_BACK, EvidenceSentence, Sources, any_word, topics
from claimwatch.check.rewrite.swaps import holds_a_code, wrong_quantity
from claimwatch.core.verdict import Label

_MOST_SENTENCES_WEIGHED, _MOST_SENTENCES_TRIED = 8, 3
_TOPICS_OF_A_TIE, _TOPICS_OF_A_PARAPHRASE = 2, 4
_NEGATION = any_word(r"no not never cannot \w+n't")
_NAME = re.compile(r"(?<=[a-z,] )[A-Z]\w+")
_ONE_SENTENCE = re.compile(r"[A-Z](?:(?!\. [A-Z]).)+\.")
_STOPS_SHORT = re.compile(r"(?i)[^;]*\b(?:is|are|do|does|can|may|will)(?: ?not|n['’]t)?\.")


@dataclass(frozen=True)
class Refutation:
    """`around` was said before `part`. `judge` labels the doubted words against one sentence alone."""

    part: ReplyPart
    sources: Sources
    around: str
    judge: Callable[[str], Label | None]

    def quote(self) -> str | None:
        # Another case's fee contradicts a wrong fee too, so a value is left to a swap.
        if wrong_quantity(self.part):
            return None
        # A record, an instruction or something unread may make an exception to what is published.
        if self.sources.event.unread_evidence or not all(own.is_published for own in self._tried):
            return None
        refuting = [sentence for sentence in self._tried if self.judge(sentence.text) == "contradicted"]
        if not refuting:
            return None
        nearest, *rivals = refuting
        # A refusal may rest on an exception that the model missed, so no general rule lifts it.
        if _NEGATION.search(self.part.text) and not _NEGATION.search(nearest.text):
            return None
        is_usable = self._is_for_this_case(nearest, rivals) and not self._is_narrowed(nearest)
        return self._with_its_setting(nearest) if is_usable else None

    @cached_property
    def _tried(self) -> list[EvidenceSentence]:
        return list(islice(self._on_its_point(), _MOST_SENTENCES_TRIED))

    def _on_its_point(self) -> Iterator[EvidenceSentence]:
        """The model finds contradictions between strangers too, so words must tie the two as well."""
        sound = topics(f"{self._question} {self.part.undoubted}") - IDLE or self._point
        for sentence in islice(self.sources.nearest(self.part.text, self.around), _MOST_SENTENCES_WEIGHED):
            is_tied = self._shared(sentence) >= _TOPICS_OF_A_TIE or sentence.clauses[0].is_about(self._said)
            if is_tied and topics(sentence.text) & sound:
                yield sentence

    def _is_for_this_case(self, sentence: EvidenceSentence, rivals: list[EvidenceSentence]) -> bool:
        """A new value must be the named case's, or stand in the very sentence that the bot got wrong."""
        stated = {own.normal for own in quantities(self.part.text)}
        news = [
            (one, own) for one in sentence.clauses for own in quantities(one.text) if own.normal not in stated
        ]
        if not news:
            return not self._only_repeats(sentence)
        measures = {own.measure for _, own in news}
        if any(own.measure in measures for rival in rivals for own in quantities(rival.text)):
            return False
        if any(clause.is_about(self._said) for clause, _ in news):
            return True
        # "I'm not a member", or "Everyone else has 14 days", shows that there is another case.
        after = self.sources.beside(sentence, 1)
        has_a_twin = after and any(own.measure in measures for own in quantities(after.text))
        if has_a_twin or _NEGATION.search(self._question):
            return False
        others = (self._shared(other) for other in self._tried if other is not sentence)
        return self._shared(sentence) >= max(_TOPICS_OF_A_PARAPHRASE, max(others, default=0) + 1)

    def _only_repeats(self, sentence: EvidenceSentence) -> bool:
        """Whether it bears out the sound half of the statement, and is silent on the rest."""
        own, sound = topics(sentence.text), topics(self.part.undoubted)
        is_new = (
            own & (topics(self.part.text) - sound) or topics(" ".join(_NAME.findall(sentence.text))) - sound
        )
        return 2 * len(own & sound) > len(own) and not is_new

    def _is_narrowed(self, sentence: EvidenceSentence) -> bool:
        """Whether something limits it, or its document is about another product or place."""
        if not sentence.clauses[0].is_in_scope(self._said):
            return True
        document = f"{sentence.clauses[0].heading} {sentence.passage.content}"
        scope = f"on {document.partition(sentence.text)[0]}"
        ours = topics(" ".join(_NAME.findall(f"{self._question} {self.part.text}")))
        theirs = topics(" ".join(_NAME.findall(scope))) - self._said - topics(sentence.text)
        return bool(ours and theirs and not ours & topics(document))

    def _with_its_setting(self, sentence: EvidenceSentence) -> str | None:
        """With the sentence that its "It" refers to. A heading may narrow it, so that must have been said."""
        first, quote = sentence, sentence.text
        if POINTS_BACK.match(quote):
            before = self.sources.beside(sentence, -1)
            if not before or not before.is_published or not self._shared(before):
                return None
            first, quote = before, f"{before.text} {quote}"
        if not topics(first.clauses[0].heading) - topics(quote) <= self._said:
            return None
        is_fit = _stands_alone(first) and _is_a_statement(sentence.text) and not holds_a_code(quote)
        return quote if is_fit else None

    def _shared(self, sentence: EvidenceSentence) -> int:
        return len(topics(sentence.text) & self._point)

    @property
    def _question(self) -> str:
        return self.sources.event.question or ""

    @cached_property
    def _said(self) -> set[str]:
        return topics(f"{self.around} {self.part.text}")

    @cached_property
    def _point(self) -> set[str]:
        return topics(f"{self._question} {self.part.text}") - IDLE


def _is_a_statement(text: str) -> bool:
    return bool(_ONE_SENTENCE.fullmatch(text) and is_balanced(text) and not _STOPS_SHORT.fullmatch(text))


def _stands_alone(sentence: EvidenceSentence) -> bool:
    """Whether it is for a customer's eyes, and means the same outside its document."""
    text = sentence.text
    leans = LEANS_BACK.match(text.split()[0]) or POINTS_BACK.match(text.partition(", ")[2])
    # An FAQ's "Yes" answers the FAQ's question, and not the customer's.
    leans = leans or ADDS.search(text) or ANSWER.match(text)
    return _is_a_statement(text) and not (leans or WARNING.match(text))
