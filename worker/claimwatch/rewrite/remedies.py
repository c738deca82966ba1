"""The ways to mend one flagged triplet, from the one that keeps most of the reply to the one that keeps least."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from claimwatch.rewrite.flow import mend_flow
from claimwatch.rewrite.gaps import remove_sentence, remove_words
from claimwatch.rewrite.markdown import mend_markdown
from claimwatch.rewrite.pruning import Dropped, prunings
from claimwatch.rewrite.revision import Revision, Swap
from claimwatch.rewrite.sentence import Sentence, overlap
from claimwatch.rewrite.value_swaps import value_swaps
from claimwatch.rewrite.word_swaps import answer_swaps, name_swaps
from claimwatch.verdict import Span, Triplet

_EMPTY_CELL = "–"
_TOKEN = re.compile(r"\w+(?:[.,:'’]\w+)*|\W")


@dataclass(frozen=True, slots=True)
class Remedy:
    """New words, or words to drop. With neither, the whole sentence goes."""

    sentence: Sentence
    swaps: tuple[Swap, ...] = ()
    dropped: Dropped = frozenset()

    @property
    def is_last_resort(self) -> bool:
        return not self.swaps and not self.dropped


def remedies(reply: str, sentence: Sentence, triplet: Triplet, span: Span, doubted: Span) -> Iterator[Remedy]:
    """`span` is the triplet's place in `reply`, and `doubted` that of its most doubted words."""
    is_contradicted = triplet.label == "contradicted"
    raw = (sentence.span[0], _past_link(reply, sentence.span[1]))
    corrections = [*value_swaps(reply, raw, triplet, doubted)]
    if is_contradicted:
        corrections = corrections or [*answer_swaps(sentence), *name_swaps(sentence, triplet, doubted)]
    yield from (Remedy(sentence, swaps) for swaps in corrections)
    for cell in sentence.cells[1:] if len(sentence.cells) > 2 else ():
        if overlap(cell, span):
            yield Remedy(sentence, (Swap(cell, _EMPTY_CELL),))
    for dropped in prunings(sentence.words, sentence.words_at(doubted), is_contradicted):
        yield Remedy(sentence, dropped=dropped)
    yield Remedy(sentence)


def reworded(reply: str, sentence: Sentence, text: str) -> Remedy:
    """The remedy that turns a sentence into `text`, touching only the words that differ."""
    start, end = sentence.span
    old, new = list(_TOKEN.finditer(reply, start, end)), _TOKEN.findall(text)
    matcher = SequenceMatcher(None, [token[0] for token in old], new, autojunk=False)
    changes = [change for change in matcher.get_opcodes() if change[0] != "equal"]
    first, last = changes[0][1], changes[-1][2]
    words = "".join(new[changes[0][3] : changes[-1][4]])
    if first == last:  # An insertion takes in a neighbour, to have a place.
        first, last = (first - 1, last) if first else (first, last + 1)
        words = old[first][0] + words if changes[0][1] else words + old[first][0]
    return Remedy(sentence, (Swap((old[first].start(), old[last - 1].end()), words),))


def revise(reply: str, sentences: Sequence[Sentence], chosen: Sequence[Remedy]) -> Revision:
    revision = Revision(reply)
    for swap in (swap for remedy in chosen for swap in remedy.swaps):
        revision.correct(swap)
    for sentence in dict.fromkeys(remedy.sentence for remedy in chosen):
        own = [remedy for remedy in chosen if remedy.sentence is sentence]
        if any(remedy.is_last_resort for remedy in own):
            remove_sentence(revision, sentence)
        elif dropped := frozenset(word for remedy in own for word in remedy.dropped):
            remove_words(revision, sentence, dropped)
    mend_flow(revision, sentences)
    mend_markdown(revision)
    return revision


def _past_link(reply: str, end: int) -> int:
    """A link whose label is its address ends a sentence at the label."""
    target = re.compile(r"\]\([^\s()]{1,500}\)").match(reply, end)
    return target.end() if target else end
