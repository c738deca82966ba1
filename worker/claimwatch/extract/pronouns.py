"""Replace a sentence's opening pronoun with the subject before it, where nothing else could be meant."""

from dataclasses import dataclass

from claimwatch.extract.parser import Word
from claimwatch.extract.traced import Traced

_PLACES_AND_TIMES = ("in", "at", "on", "from", "until", "since", "within", "during", "per", "after", "before")
_EMPTY_IT = ("depends", "seems", "appears", "looks", "sounds", "takes", "take", "means", "turns", "rains")
_LONGEST_REFERENT = 6


@dataclass(frozen=True, slots=True)
class Topic:
    """A sentence's subject, and the pronouns that could only mean it in the next sentence."""

    words: Traced
    pronouns: frozenset[str]


def referent(words: list[Word], topic: Topic | None) -> Traced | None:
    """What the sentence's first word stands for, if it is a pronoun and that is beyond doubt."""
    if topic is None or len(words) < 2 or words[0].lower not in topic.pronouns:
        return None
    pronoun, verb = words[0], words[0].head
    if verb is None or pronoun.role not in ("nsubj", "nsubjpass") or words[1].start == pronoun.end:
        return None
    if pronoun.lower == "it" and _is_empty_it(verb):
        return None
    return topic.words


def topic_of(body: Traced, words: list[Word], resolved: Traced | None) -> Topic | None:
    """The topic that a sentence leaves. `resolved` is what its own opening pronoun stood for."""
    subjects = [child for word in words if word.head is None for child in word.having("nsubj", "nsubjpass")]
    if len(subjects) != 1:
        return None
    subject, phrase = subjects[0], subjects[0].subtree()
    if resolved and subject is words[0]:
        name, pronouns = resolved, {subject.lower}
    elif _names_one_thing(subject, phrase):
        name = body[phrase[0].start : phrase[-1].end]
        pronouns = _pronouns_for(subject)
    else:
        return None
    for word in words:
        if word not in phrase and _is_rival(word):
            pronouns -= _pronouns_for(word)
    return Topic(name, frozenset(pronouns))


def _names_one_thing(subject: Word, phrase: list[Word]) -> bool:
    is_definite = phrase[0].lower in ("the", "your", "our") or phrase[0].tag.startswith("NNP")
    is_simple = len(phrase) <= _LONGEST_REFERENT and not subject.having("conj", "appos", "relcl")
    return subject.tag.startswith("NN") and is_simple and is_definite


def _pronouns_for(noun: Word) -> set[str]:
    if noun.tag in ("NNS", "NNPS") or (
        noun.tag == "NNP" and noun.role != "nsubj" and noun.text.endswith("s")
    ):
        return {"they"}
    return {"it", "he", "she"} if noun.tag == "NNP" and not noun.having("det") else {"it"}


def _is_rival(word: Word) -> bool:
    """Whether a later pronoun might mean `word` rather than the subject."""
    if not word.tag.startswith("NN") or word.role in ("compound", "attr", "npadvmod", "nmod", "amod"):
        return False
    if word.role == "pobj" and word.head:
        return word.head.lower not in _PLACES_AND_TIMES and not word.having("nummod")
    return True


def _is_empty_it(verb: Word) -> bool:
    """True for "it is best to wait" and "it depends", where "it" stands for nothing."""
    complements = [verb, *verb.having("acomp", "attr")]
    is_extraposed = any(word.having("xcomp", "ccomp", "csubj") for word in complements)
    return verb.lower in _EMPTY_IT or (is_extraposed and (len(complements) > 1 or verb.tag == "VBN"))
