"""Where a correction may come from: evidence that is public, and about the same thing in the same case."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from claimwatch.check.evidence import Index, Snippet, cut_evidence
from claimwatch.events.event import Event, Passage
from claimwatch.text.terms import terms
from claimwatch.text.values import find_values


def any_word(words: str, before: str = r"\b") -> re.Pattern[str]:
    """Finds any of these patterns as whole words. An underscore stands for a space."""
    choices = "|".join(words.split()).replace("_", " ").replace("'", "['’]")
    return re.compile(rf"{before}(?:{choices})\b", re.IGNORECASE)


_CHARS_A_TOKEN = 4
_CLAUSE_JOINT = re.compile(r";|,(?!\d| \d{4}\b)|\||\s(?:but|while|whereas|or|and(?! \W?\d))\s")
_LABEL = re.compile(r"[^:.]{1,40}:\s")
_PHRASE = r"((?:(?!\b(?:is|are|costs?|takes?|for|to|of|on|in|at|by|with|within)\b)[^,;:.\0])+)"
_CONDITION = re.compile(rf"(?i:\b(?:if|when|unless|provided|except|only|during|without|outside)\b){_PHRASE}")
_NARROWING = re.compile(rf"(?i:\b(?:for|with|on|in|at|to|from|via|by)\b){_PHRASE}")
_FIRST_VERB = re.compile(r"(?i)\b(?:is|are|was|were|has|have|can|may|must|will|costs?|takes?|gets?)\b|[\0:,]")
_ANYONE = terms("new all both each every most customer up last total maximum minimum")
POINTS_BACK = any_word("it they this that these those their its")
_MAY_LIMIT = any_word(r"only ^(?:\S+_){0,2}(?:it|they|this|that|these|those|such|but|however)(?!_also)")
_LOCATES = re.compile(
    r"(?i)(?:\w+_)?(?:id|source|ur[li]|path|file_?name|page|chunk|index|author|language)|page\w+|date|updated"
)
_FOR_STAFF = any_word(
    r"""internal(?:ly)? confidential staff_only agents? the_(?:customer|caller|user|bot|assistant)
    (?:not|never|\w+n't)_(?:be_)?(?:tell|told|share|reveal|disclose|mention|advertise|volunteer)\w*"""
)


@dataclass(frozen=True, slots=True)
class EvidenceClause:
    text: str
    sentence: str
    """The whole sentence or record."""
    heading: str
    """What says whose sentence it is: headings, labels, parent records, or what "it" refers to."""
    private: bool
    is_field: bool
    may_be_limited: bool
    """The next sentence may say for whom it holds, and the reply leaves that out."""
    scope: tuple[frozenset[str], ...]
    """The topics of each thing that its document says of itself, such as a region or a status."""

    def is_in_scope(self, said: set[str]) -> bool:
        return not self.may_be_limited and all(own & said for own in self.scope)

    @property
    def key(self) -> str:
        return self.text.rpartition(": ")[0]

    def is_about(self, said: set[str]) -> bool:
        """Whether `said`, the topics of a claim and its question, name its subject and each condition."""
        key, value = self.key, self.text.removeprefix(f"{self.key}: ")
        if self.is_field and key and len(topics(value)) <= 1:
            says_little = topics(key) <= topics("amount price date time")
            return bool(topics(self.sentence if says_little else key) & said)
        clause, sentence = (value, value) if self.is_field else (self.text, self.sentence)
        # After a semicolon comes a new subject, unless the sentence opened with a condition.
        if not _NARROWING.match(sentence) and not _CONDITION.match(sentence):
            sentence = next((own for own in sentence.split(";") if clause in own), sentence)
        clause, opening = _blanked(clause), _FIRST_VERB.split(_blanked(sentence))[0]
        # Any of these words may be the one that tells the case, as in "Cook beef" or "the rear tyres".
        subject = next(filter(None, (topics(own) - _ANYONE for own in _NARROWING.split(opening))), set())
        # "To Canada" and "for members" narrow a claim, where "to your card" only adds to it.
        narrowing = (
            phrase[1]
            for phrase in _NARROWING.finditer(clause)
            if phrase[0] in opening or re.match(r"for |\w+ [A-Z]", phrase[0])
        )
        needed = filter(None, map(topics, (self.heading, *_CONDITION.findall(clause), *narrowing)))
        return bool(subject or topics(clause) & said) and subject <= said and all(o & said for o in needed)


@dataclass(frozen=True, slots=True, eq=False)
class EvidenceSentence:
    """A sentence or a record."""

    text: str
    clauses: tuple[EvidenceClause, ...]
    passage: Passage
    position: int

    @property
    def is_published(self) -> bool:
        """Whether it is in the prose of a public document."""
        is_public = self.passage.origin == "document" and not self.clauses[0].private
        return is_public and not (holds_data(self.passage) or self.clauses[0].is_field)


@dataclass(frozen=True)
class Sources:
    """What an event's passages say. A call's arguments and the user's words are no source of corrections."""

    event: Event

    @cached_property
    def clauses(self) -> list[EvidenceClause]:
        return [clause for sentence in self._sentences.values() for clause in sentence.clauses]

    @cached_property
    def topics(self) -> set[str]:
        return {topic for clause in self.clauses for topic in topics(clause.text)}

    def nearest(self, statement: str, before: str) -> Iterator[EvidenceSentence]:
        """From the sentence that `statement` is likeliest to rest on."""
        index = Index(self._snippets, self.event.question or "", [before, statement])
        return filter(None, map(self._sentences.get, index.search(statement)))

    def beside(self, sentence: EvidenceSentence, step: int) -> EvidenceSentence | None:
        """The sentence that many places further on in the same passage."""
        other = self._sentences.get(sentence.position + step)
        return other if other and other.passage is sentence.passage else None

    @cached_property
    def _snippets(self) -> list[Snippet]:
        bare = Event(self.event.id, "", tuple(Passage(passage.content) for passage in self.event.context))
        return cut_evidence(bare, lambda texts: [len(text) // _CHARS_A_TOKEN for text in texts])

    @cached_property
    def _sentences(self) -> dict[int, EvidenceSentence]:
        sentences: dict[int, EvidenceSentence] = {}
        traits = [(is_private(passage), _scope(passage)) for passage in self.event.context]
        label, previous, told = "", None, topics(self.event.response)
        for position, snippet in enumerate(self._snippets):
            if snippet.passage is None:
                continue
            passage, (private, scope) = self.event.context[snippet.passage], traits[snippet.passage]
            before = previous.text if previous and previous.passage == snippet.passage else ""
            is_field = snippet.record is not None
            # "Adults: take one. Never take more than four." The label holds until the next.
            label = own[0] if (own := _LABEL.match(snippet.text)) else label if before else ""
            heading = [*_leads(snippet, self._snippets), "" if is_field else label]
            heading += [before] if POINTS_BACK.match(snippet.text) else []
            title = passage.metadata.get("title")
            above = " ".join(heading).strip() or (f"{title}:" if title else "")
            after = (o for o in self._snippets[position + 1 : position + 2] if o.passage == snippet.passage)
            limited = not is_field and any(_MAY_LIMIT.search(o.text) and topics(o.text) - told for o in after)
            clauses = (
                EvidenceClause(text, snippet.text, above, private, is_field, limited, scope)
                for text in split_clauses(snippet.text)
            )
            sentences[position] = EvidenceSentence(snippet.text, tuple(clauses), passage, position)
            previous = snippet
        return sentences


def users_words(event: Event) -> str:
    return "\n".join((*event.earlier_user_turns, event.question or ""))


def is_private(passage: Passage) -> bool:
    return passage.private or bool(_FOR_STAFF.search(f"{passage.metadata} {passage.content}"))


def holds_data(passage: Passage) -> bool:
    return not isinstance(passage.content, str) or passage.content.lstrip().startswith(("{", "[{"))


def split_clauses(sentence: str) -> list[str]:
    return _CLAUSE_JOINT.split(sentence)


def topics(text: str) -> set[str]:
    """The stems of its words, apart from its values."""
    return {term for term in terms(_blanked(text)) if term.endswith("*")}


def _scope(passage: Passage) -> tuple[frozenset[str], ...]:
    """All metadata counts but what only says where to find the text."""
    about = {key: value for key, value in passage.metadata.items() if not _LOCATES.fullmatch(key)}
    return tuple(frozenset(topics(value if isinstance(value, str) else key)) for key, value in about.items())


def _blanked(text: str) -> str:
    for value in reversed(find_values(text)):
        text = f"{text[: value.span[0]]}\0{text[value.span[1] :]}"
    return text


def _leads(snippet: Snippet, snippets: Sequence[Snippet]) -> Iterator[str]:
    while snippet.lead is not None and snippets[snippet.lead] is not snippet:
        snippet = snippets[snippet.lead]
        yield snippet.text
