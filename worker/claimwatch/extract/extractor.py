"""From an English reply to its statements and their triplets."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from claimwatch.extract import answers
from claimwatch.extract.draft import Draft, whole_claim, without_repeats
from claimwatch.extract.outline import outline, read_sentences
from claimwatch.extract.parser import Parser, Word
from claimwatch.extract.pipeline import load_pipeline
from claimwatch.extract.pronouns import Topic, referent, topic_of
from claimwatch.extract.questions import Question, read_question
from claimwatch.extract.statement import Statement
from claimwatch.extract.traced import Traced
from claimwatch.extract.triplets import claims_of
from claimwatch.settings.extraction import ExtractionSettings


class Extractor:
    """Thread-safe. Making one loads the parser, or raises a `ModelError`."""

    def __init__(self, settings: ExtractionSettings | None = None) -> None:
        self.parser = Parser(load_pipeline(settings or ExtractionSettings.load()))

    def extract(self, response: str, question: str | None = None) -> tuple[Statement, ...]:
        """What `response` asserts, in order. `question` completes an answer such as "Yes." or "30 days"."""

        @cache
        def asked() -> Question | None:
            return read_question(question, self.parser) if question else None

        blocks = read_sentences(response)
        answer = answers.take_yes_or_no(blocks, asked)
        drafts = [*([answer] if answer else []), *outline(blocks)]
        trees = self.parser.parse([draft.body.text if _is_prose(draft) else "" for draft in drafts])
        if drafts and answers.is_short_answer(drafts[0], trees[0]) and (topic := asked()):
            drafts[0] = replace(drafts[0], lead=Traced.supplied(topic.lead))
        return without_repeats(_statements(drafts, trees))


def _is_prose(draft: Draft) -> bool:
    """Whether a parse could tell us anything. Runs of marks and digits are slow to parse, too."""
    text = draft.body.text
    return not draft.is_code and " " in text and 3 * sum(map(str.isalpha, text)) > len(text)


def _statements(drafts: list[Draft], trees: list[list[Word]]) -> Iterator[Statement]:
    topic: Topic | None = None
    for draft, words in zip(drafts, trees, strict=True):
        body = draft.body
        name = None if draft.lead else referent(words, topic)
        claims = claims_of(body, words, name) if words else []
        topic = topic_of(body, words, name)
        if name:
            draft = replace(draft, body=name + body[words[0].end :])
        yield draft.finish(claims or ([whole_claim(body)] if body else []))
