"""Cut from a sentence what asserts nothing, and keep each fact that sits among it."""

import re
from dataclasses import dataclass
from typing import Literal

from claimwatch.extract import phrases
from claimwatch.extract.traced import Traced

_Kind = Literal["fact", "interjection", "courtesy", "abstention", "question"]

_SUBJECT = r"(?:i|we|you|it|they|there|your|our|all)\b"
_JOINT = re.compile(
    r"(?:[,;:] (?!\d\d?(?:,| and|$))| [-–—]+ |—|[，；：])"
    r"(?:(?:but|and|so|although|though|yet|because|mais|но) )?"
    rf"| (?:but|although|because) | (?:and|so|as|since) (?={_SUBJECT})",
    re.IGNORECASE,
)
_LIST_TAIL = re.compile(
    r"(?:(?:\w+ )?or|nor|such as|including|like|whether|if|let alone|especially)\b", re.IGNORECASE
)
_VOCATIVE = re.compile(r"(?:(?:Mr|Mrs|Ms|Dr)\.? )?[A-Z][a-z]+")
_ASIDE = re.compile(r"(?:which|who) (?:is|are|was|has|have|can|will|\w+s)\b")
_ENDING = " .!?…。！？,;:"


@dataclass(frozen=True, slots=True)
class _Clause:
    joint: Traced
    """The comma or conjunction before it."""
    words: Traced

    @property
    def wording(self) -> str:
        return self.words.text.replace("’", "'").strip(_ENDING)


def assertion(sentence: Traced) -> Traced:
    """What `sentence` asserts, in its own words; empty if it is only a courtesy, question or abstention."""
    clauses = _clauses(sentence)
    kinds = _kinds(clauses, asks=sentence.text.rstrip("! ").endswith(("?", "？")))
    facts = [n for n, kind in enumerate(kinds) if kind == "fact"]
    if not facts:
        return Traced()
    first, last = facts[0], facts[-1]
    parts = [_without_preamble(clauses[first].words)]
    for n in range(first + 1, last + 1):
        if kinds[n] in ("fact", "interjection"):
            parts += [clauses[n].joint, clauses[n].words]
    kept = Traced.join(parts)
    if not any(map(str.isalnum, kept.text)):
        return Traced()
    if last < len(clauses) - 1:
        return kept + (":" if sentence.text.endswith(":") else ".")
    return kept[:-1] + "." if sentence.text.lower().startswith("did you know") else kept


def _clauses(sentence: Traced) -> list[_Clause]:
    clauses, joint, position = [], Traced(), 0
    for match in _JOINT.finditer(sentence.text):
        clauses.append(_Clause(joint, sentence[position : match.start()]))
        joint, position = sentence[slice(*match.span())], match.end()
    return [*clauses, _Clause(joint, sentence[position:])]


def _without_preamble(words: Traced) -> Traced:
    while preamble := phrases.PREAMBLE.match(words.text.replace("’", "'")):
        words = words[preamble.end() :]
    return words


def _kinds(clauses: list[_Clause], asks: bool) -> list[_Kind]:
    kinds: list[_Kind] = []
    for clause in clauses:
        kind = _kind(clause)
        if kind == "fact" and kinds and _continues(kinds[-1], clause):
            kind = kinds[-1]
        elif kind == "fact" and kinds and _is_addressed(clauses[len(kinds) - 1], clause):
            kind = "courtesy"
        kinds.append(kind)
    for n, kind in enumerate(kinds[1:]):
        if kind == "abstention" and _names_a_topic(clauses[n], clauses[n + 1]):
            kinds[n] = kind
    start = _start_of_question(clauses) if asks else len(clauses)
    return kinds[:start] + ["question"] * (len(clauses) - start)


def _kind(clause: _Clause) -> _Kind:
    wording = clause.wording
    if not wording or phrases.INTERJECTION.fullmatch(wording):
        return "interjection"
    if phrases.ATTRIBUTION.fullmatch(wording) or phrases.SIGNPOST.fullmatch(wording):
        return "courtesy"
    core = _without_preamble(Traced.supplied(wording.removeprefix("But ").removeprefix("So "))).text
    if phrases.ABSTENTION.fullmatch(core):
        return "abstention"
    has_figure = any(map(str.isdigit, wording)) and "word" not in wording.lower()
    if phrases.COURTESY.fullmatch(wording) and not has_figure and not phrases.HARD_FACT.search(wording):
        return "courtesy"
    return "fact"


def _continues(previous: _Kind, clause: _Clause) -> bool:
    """Whether `clause` is the rest of the chatter before it: a name, or more things that were not found."""
    joint = clause.joint.text.strip()
    if previous == "abstention" and phrases.REFERRAL.fullmatch(clause.wording):
        return not phrases.HARD_FACT.search(clause.wording)
    if previous == "abstention" and joint in (",", ", and"):
        is_list_item = clause.words.word_count <= 3 and not re.search(r"\d|\b(?:is|are)\b|'", clause.wording)
        is_list_item = is_list_item and not phrases.HARD_FACT.search(clause.wording)
        return is_list_item or bool(_LIST_TAIL.match(clause.wording))
    if previous == "courtesy" and joint == ",":
        return bool(_VOCATIVE.fullmatch(clause.wording)) and clause.wording not in ("Yes", "No")
    return False


def _is_addressed(clause: _Clause, following: _Clause) -> bool:
    """True for "Of course, Kim"."""
    is_name = following.joint.text == ", " and _VOCATIVE.fullmatch(following.wording)
    return bool(is_name and phrases.WILLING.fullmatch(clause.wording))


def _names_a_topic(clause: _Clause, following: _Clause) -> bool:
    """True for "As for parking," and "Parking:"."""
    is_label = following.joint.text == ": " and clause.words.word_count <= 2
    return is_label or clause.wording.lower().startswith(("as for ", "regarding ", "as to "))


def _start_of_question(clauses: list[_Clause]) -> int:
    """The first clause that only asks. A question that holds a fact is kept whole."""
    openers = (n for n, clause in enumerate(clauses) if phrases.QUESTION_OPENER.match(clause.wording))
    start = next(openers, 0)
    if start and (
        clauses[start - 1].words.word_count < 3 or re.match(r"(?i)if |to |just ", clauses[0].wording)
    ):
        start = 0
    asked = [clause.wording for clause in clauses[start:]]
    holds_fact = asked[0].lower().startswith("did you know") or any(
        phrases.HARD_FACT.search(wording) or _ASIDE.match(wording) for wording in asked
    )
    return len(clauses) if holds_fact else start
