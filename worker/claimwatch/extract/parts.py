"""Divide a parsed sentence into parts, one for each fact. Every word belongs to exactly one part."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

from claimwatch.extract.parser import Word

Kind = Literal["clause", "conjunct", "condition", "circumstance", "relative", "apposition"]

SUBJECTS = ("nsubj", "nsubjpass", "csubj", "csubjpass", "expl")
OBJECTS = ("dobj", "attr", "acomp", "oprd", "ccomp", "xcomp")
_CONDITIONAL = frozenset({"provided", "providing", "assuming", "except", "unless", "excluding", "subject"})
_DEEPEST = 40


@dataclass(eq=False, slots=True)
class Part:
    kind: Kind
    head: Word
    parent: "Part | None"
    words: list[Word] = field(default_factory=list)
    children: list["Part"] = field(default_factory=list)

    def all_words(self) -> list[Word]:
        """Its own words and those of the parts below it, in order."""
        below = (word for child in self.children for word in child.all_words())
        return sorted([*self.words, *below], key=lambda word: word.index)


def divide(words: list[Word]) -> list[Part]:
    """The parts of a sentence, each after the part that it hangs from."""
    for word in reversed(words):
        if _is_list_member(word, words):
            word.role = "conj"
    parts = [Part("clause", word, None) for word in words if word.head is None]
    queue = [(part.head, part, 0) for part in parts]
    for word, part, depth in queue:
        part.words.append(word)
        for child in word.children:
            kind = _kind(child, word, words) if depth < _DEEPEST else None
            if kind and any(map(_is_content, child.subtree())):
                parts.append(Part(kind, child, part))
                part.children.append(parts[-1])
                queue.append((child, parts[-1], depth + 1))
            else:
                queue.append((child, part, depth))
    _move_conjunctions(parts, words)
    for part in parts:
        part.words.sort(key=lambda word: word.index)
    return parts


def _move_conjunctions(parts: list[Part], words: list[Word]) -> None:
    """Give each "and" or "or" to the list member that it introduces."""
    owners = {word: part for part in parts for word in part.words}
    for word, following in pairwise(words):
        member: Part | None = owners[following]
        while member and member.kind != "conjunct" and member is not owners[word]:
            member = member.parent
        if word.role == "cc" and member and member is not owners[word] and owners[word].head is not word:
            owners[word].words.remove(word)
            member.words.append(word)


def _is_list_member(word: Word, sentence: list[Word]) -> bool:
    """The parser often takes the "B" of "A, B and C" for another name of A."""
    if word.role != "appos" or word.head is None or word.head.tag[:3] != word.tag[:3] or word.having("det"):
        return False
    in_list = any(other.index > word.index for other in (*word.having("conj"), *word.head.having("conj")))
    return in_list and sentence[word.subtree()[0].index - 1].text == ","


def first_conjunct(word: Word) -> Word:
    while word.role == "conj" and word.head:
        word = word.head
    return word


def _is_negated(verb: Word) -> bool:
    nearby = [*verb.children, *(word for child in verb.children for word in child.having("det"))]
    return any(word.role == "neg" or word.lower in ("no", "only") for word in nearby)


def _is_content(word: Word) -> bool:
    return any(map(str.isalnum, word.text)) and word.role != "cc"


def _kind(word: Word, head: Word, sentence: list[Word]) -> Kind | None:
    """The kind of part that `word` heads, if it heads one."""
    match word.role:
        case "conj":
            return None if _is_one_thing(word, sentence) else "conjunct"
        case "relcl":
            return (
                "relative"
                if any(other.tag.startswith("W") or other.lower == "that" for other in word.subtree()[:3])
                else None
            )
        case "acl":
            return "relative" if word.tag in ("VBN", "VBG") and len(word.subtree()) > 2 else None
        case "appos":
            before = sentence[word.subtree()[0].index - 1]
            # "Paris, Texas" and "May 4, 2020" each name one thing.
            is_one_name = word.tag == "CD" or (word.tag == head.tag == "NNP" and len(word.subtree()) < 3)
            return "apposition" if before.text in (",", "(", ":", "—", "–") and not is_one_name else None
        case "advcl":
            return "condition" if len(word.subtree()) > 1 else None
        case "parataxis" | "dep" | "ccomp":
            is_spliced = word.role != "ccomp" or (word.index < head.index and not _reports(head))
            return "clause" if is_spliced and word.is_verb and word.having(*SUBJECTS) else None
        case "prep" | "npadvmod" | "agent" | "advmod":
            return _adjunct(word, head)
    return None


def _adjunct(word: Word, head: Word) -> Kind | None:
    if word.lower in _CONDITIONAL or (word.role == "advmod" and word.having("advcl")):
        return "condition"
    if word.role == "advmod" or not head.is_verb or _is_negated(head) or len(word.subtree()) < 2:
        return None
    complements = [
        child
        for child in head.having(*OBJECTS, "prep", "agent", "npadvmod")
        if child.index > head.index and child.tag not in ("PRP", "DT")
    ]
    # A verb keeps its first complement, or its clause would say nothing.
    return "circumstance" if complements and word is not complements[0] else None


def _reports(verb: Word) -> bool:
    return verb.lower in ("said", "says", "say", "added", "told", "wrote", "reported", "claimed", "warned")


def _is_one_thing(conjunct: Word, sentence: list[Word]) -> bool:
    """True for "between 1 and 4", "two or more" and "Marks & Spencer"."""
    first = first_conjunct(conjunct)
    in_range = first.head is not None and first.head.lower == "between"
    is_modifier = first.role in ("nummod", "quantmod", "compound", "nmod")
    return (
        in_range
        or is_modifier
        or conjunct.lower in ("more", "less", "half")
        or sentence[conjunct.index - 1].text == "&"
    )
