"""Chooses, within a budget of tokens, the snippets that a pass's statements are likeliest to need."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import nlargest
from itertools import chain, islice
from math import inf

from claimwatch.check.evidence.postings import Postings, overlap, search_terms
from claimwatch.check.evidence.ranking import Ranker
from claimwatch.check.evidence.snippets import Snippet, joined_tokens
from claimwatch.core.deadline import check_deadline
from claimwatch.text.values import KnownValues

_BEFORE = 3
_NEEDED = 0.2
"""The chance above which a statement is not read without the snippet."""
_MOST_WEIGHED = 100
_MOST_MISFITS = 30
_FEWEST_TOKENS = 8
"""Added to each cost, so that a scrap is not chosen just for being short."""


@dataclass(frozen=True, slots=True)
class Thrift:
    """How much of its budget a first look leaves unused."""

    whole_tokens: float
    """Evidence up to this size is taken whole."""
    least_tokens: int
    """Up to here anything earns its place, since a paraphrase or a translation may match nothing."""
    least_worth: float
    """After that, the chance of being needed, for each of its tokens, that earns a snippet its place."""


AMPLE = Thrift(whole_tokens=inf, least_tokens=200, least_worth=0.001)
LEAN = Thrift(whole_tokens=inf, least_tokens=170, least_worth=0.003)
SPARING = Thrift(whole_tokens=200, least_tokens=120, least_worth=0.004)


class Index:
    """One event's snippets. `statements` are the reply's, in order."""

    def __init__(
        self, snippets: Sequence[Snippet], question: str = "", statements: Sequence[str] = ()
    ) -> None:
        self.snippets = snippets
        self.frame = [position for position, snippet in enumerate(snippets) if snippet.is_frame]
        self._context_size = sum(snippet.vouches for snippet in snippets)
        self._postings = Postings(snippets)
        self.ranker = Ranker(self._postings, question, " ".join(statements))
        self._statements = statements
        self._numbers = {text: number for number, text in enumerate(statements)}
        self._chances: dict[str, dict[int, float]] = {}

    @cached_property
    def values(self) -> KnownValues:
        return KnownValues(snippet.text for snippet in self.snippets)

    @cached_property
    def tokens(self) -> int:
        """The size of all of the evidence."""
        return self.cost(range(len(self.snippets)))

    def search(self, text: str) -> dict[int, float]:
        """By position, the chance that `text` cannot be judged without the snippet, likeliest first."""
        if text not in self._chances:
            check_deadline()
            chances = self.ranker.chances(text, self.said_before(text))
            self._chances[text] = dict(sorted(chances.items(), key=lambda item: -item[1]))
        return self._chances[text]

    def said_before(self, text: str) -> str:
        number = self._numbers.get(text, 0)
        return " ".join(self._statements[max(0, number - _BEFORE) : number])

    def needed(self, text: str) -> set[int]:
        """The snippets that `text` is not to be read without, and their leads."""
        return self.with_leads(place for place, chance in self.search(text).items() if chance > _NEEDED)

    def likeliest(self, texts: Iterable[str]) -> dict[int, float]:
        """By position, how many of `texts` are expected to need the snippet, most first."""
        together: dict[int, float] = defaultdict(float)
        for place, chance in chain(*(self.search(text).items() for text in texts)):
            together[place] += chance
        return dict(nlargest(_MOST_WEIGHED, together.items(), key=lambda item: item[1]))

    def choose(
        self, texts: Sequence[str], budget: int, read: Collection[int] = (), thrift: Thrift = AMPLE
    ) -> list[int]:
        """Positions of the best snippets for all `texts` that fit `budget` tokens, in reading order.

        A first look takes what is worth its tokens. After one that `read` some, the budget is filled with the
        rest, and with as much of those as is needed.
        """
        check_deadline()
        if self.tokens <= min(budget, thrift.whole_tokens):
            return list(range(len(self.snippets)))
        chosen: set[int] = set()
        misfits = 0
        for position in self._by_worth(texts, chosen, read, thrift):
            wanted = self.with_leads([position])
            if self.cost(chosen | wanted) <= budget:
                chosen |= wanted
            elif not chosen:
                chosen.add(position)
            elif (misfits := misfits + 1) > _MOST_MISFITS:
                break
        return sorted(chosen)

    def with_leads(self, positions: Iterable[int]) -> set[int]:
        return {place for position in positions for place in self._postings.lineage(position)}

    def cost(self, positions: Iterable[int]) -> int:
        """The most tokens that these snippets take in a premise."""
        return joined_tokens([self.snippets[position] for position in positions])

    def cite(self, claim: str, among: Collection[int], most: int = 2) -> list[Snippet]:
        """The context's snippets, out of `among`, that a reader should see beside `claim`."""
        terms = self._postings.terms
        places = [place for place in among if self.snippets[place].passage is not None]
        weights = self._postings.weights(search_terms(claim))
        total = sum(weights.values())

        def closeness(place: int) -> float:
            with_leads = terms[place] | self._postings.inherited(place)
            matched = overlap(terms[place], weights) + overlap(with_leads, weights)
            return float(matched * (1 + len(terms[place]) / 40) ** -0.5)

        cited: list[int] = []
        while places and len(cited) < most:
            best = max(places, key=closeness)
            if cited and overlap(terms[best], weights) <= total / 4:
                break
            cited.append(best)
            places.remove(best)
            weights = {term: weight for term, weight in weights.items() if term not in terms[best]}
        return [self.snippets[place] for place in cited]

    def has_unread(self, read: Collection[int]) -> bool:
        """Whether any of the context lies outside the positions in `read`."""
        return self._context_size > sum(self.snippets[place].vouches for place in read)

    def _by_worth(
        self, texts: Sequence[str], chosen: set[int], read: Collection[int], thrift: Thrift
    ) -> Iterator[int]:
        """`chosen` grows between steps, and a snippet whose leads are in it costs less."""
        left = {p: chance for p, chance in self.likeliest(texts).items() if p not in read or chance > _NEEDED}
        lineages = {place: self._postings.lineage(place) for place in left}

        def worth(place: int) -> float:
            added = [own for own in lineages[place] if own not in chosen]
            tokens = sum(self.snippets[own].tokens for own in added)
            return sum(left.get(own, 0) for own in added) / (tokens + _FEWEST_TOKENS)

        yield from islice(left, 1)
        yield from self.frame
        unread = (place for place in range(len(self.snippets)) if place not in read)
        while (best := max(left, key=worth) if left else next(unread, None)) is not None:
            is_poor = not left or worth(best) < thrift.least_worth
            if not read and is_poor and self.cost(chosen) >= thrift.least_tokens:
                yield from (place for place, chance in left.items() if chance > _NEEDED)
                return
            left.pop(best, None)
            yield best
