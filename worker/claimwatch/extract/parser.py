"""Dependency trees from spaCy, copied into plain values so that its memory can be freed at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from threading import Lock
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

_BATCH = 32


@dataclass(eq=False, slots=True)
class Word:
    index: int
    start: int
    text: str
    tag: str
    """The Penn Treebank part of speech."""
    role: str
    """The dependency label."""
    head: "Word | None" = field(default=None, repr=False)
    children: list["Word"] = field(default_factory=list, repr=False)

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def lower(self) -> str:
        return self.text.lower().replace("’", "'")

    @property
    def is_verb(self) -> bool:
        return self.tag.startswith("VB") or self.tag == "MD"

    @property
    def is_punctuation(self) -> bool:
        return not self.text.strip(".,;:!?-–—…()[]\"“”`'")

    def having(self, *roles: str) -> list["Word"]:
        return [child for child in self.children if child.role in roles]

    def subtree(self) -> list["Word"]:
        found = [self]
        for word in found:
            found.extend(word.children)
        return sorted(found, key=lambda word: word.index)


class Parser:
    """Thread-safe. Its vocabulary does not grow with the text that it has seen."""

    def __init__(self, pipeline: "Language") -> None:
        self._pipeline = pipeline
        self._lock = Lock()

    def parse(self, sentences: Sequence[str]) -> list[list[Word]]:
        """The words of each sentence, in order."""
        with self._lock, self._pipeline.memory_zone():
            return [_words(doc) for doc in self._pipeline.pipe(self._docs(sentences), batch_size=_BATCH)]

    def _docs(self, sentences: Sequence[str]) -> Iterator["Doc"]:
        for sentence in sentences:
            doc = self._pipeline.make_doc(sentence)
            for token in doc:
                token.is_sent_start = token.i == 0
            yield doc


def _words(doc: "Doc") -> list[Word]:
    words = [Word(token.i, token.idx, token.text, token.tag_, token.dep_) for token in doc]
    for word, token in zip(words, doc, strict=True):
        if token.head.i != token.i:
            word.head = words[token.head.i]
            word.head.children.append(word)
    return words
