"""Finds the aside or ending that holds a sentence's faults, such as ", and you get a free mug"."""

import re

from claimwatch.check.rewrite.parts import ReplyPart
from claimwatch.check.rewrite.sources import any_word
from claimwatch.core.verdict import Edit, Span
from claimwatch.text.values import find_values

_JOINT = re.compile(
    r"(?:,? (?P<listing>and|or|plus)(?! (?:more|less|fewer|over|under|above|below|later|older|so)\b)"
    r"|,? (?:because|along with|as well as)|;| [–—-]"
    r"|, (?:but|which|with|as|since|though|although|unless|so|(?!\w*thing)\w+(?:ing|ed|able))"
    r"|,? (?P<modifier>within|for|by|under|using|via|through|at|in|with|like|then|apart|if|when|as|provided"
    r"|unless|until|before|after|who))(?= )|—"
)
_OPENING_CONDITION = re.compile(r"(?:Provided|As long as) [^,]+, (?!and |or )([A-Za-z])")
_END = re.compile(r"[,;] |(?: ?\[\d+\])*[.!?:](?: ?\[\d+\])*$")
_GOES_ON = re.compile(r", (?:and|but) (?:I|we|you|it|they|the|there|[A-Z]\w+)\b")
_CONSEQUENCE = re.compile(r" you\b")
_SUBJECT = any_word("I we you it they", before="^")
_INTRODUCTION = any_word(
    "if when once after before while since as because although for to with on in at by from", before=r"^\W*"
)
_PHRASE_THEN_CLAUSE = re.compile(r"(?:For|With|On|In|At) .+ (?:it|you|we) \w+ \S")
_NEEDS_MORE = any_word("both between either neither not_only (?:is|are|be|was|were|only|and|or|but)$")
_ENDS_IN_A_VERB = any_word(r"(?:\w+ed|paid|sent|made|available|arrives?|comes?|ships?|works?|applies|open)$")
_OPEN_ASIDE = re.compile(r", (?:an?|the|who|which|\w+ed) [^,]+$")
_POINTER = re.compile(r" (?:at|on|under)(?: [a-z]+){0,2} [*`]*$")
_POINTER_END = re.compile(r"[*`]*(?=[.!,;]| (?:and|to|within) )")
_NEXT_MEMBER = re.compile(r"(?:,(?= (?:and|or) ))?(?= (?:and|or) )")
# As in "electric and folding bicycles": two words or more, and no article or subject first.
_MAY_SHARE_ITS_NOUN = re.compile(r" (?!(?:an?|the|y?our|we|I|it|they) )[a-z-]+ \w")
_LEAST_WORDS = 3


def cut_addition(part: ReplyPart) -> Edit | None:
    """The edit that leaves the sentence whole without it."""
    if part.block.kind not in ("paragraph", "item"):
        return None
    first, last = min(start for start, _ in part.doubted), max(end for _, end in part.doubted)
    opening = _OPENING_CONDITION.match(part.text)
    if opening and last < opening.end() and not part.is_contradicted and is_balanced(opening[0]):
        return part.edit(opening.span(), opening[1].upper(), kind="remove")
    if edit := _cut_at_joint(part, first, last):
        return edit
    stretch = _inner_addition(part, first, last)
    if not stretch or not _can_stand(part, *stretch) or _ENDS_IN_A_VERB.search(part.text[: stretch[0]]):
        return None
    return part.edit(stretch, "", kind="remove")


def _cut_at_joint(part: ReplyPart, first: int, last: int) -> Edit | None:
    text = part.text
    # A phrase such as "within a week" is an addition only if its first word is in doubt too.
    joints = [
        joint
        for joint in _JOINT.finditer(text)
        if joint.start() <= first and (not joint["modifier"] or first <= joint.start("modifier"))
    ]
    if not joints:
        return None
    joint, stop = joints[-1], _END.search(text, min(last, len(text) - 1))
    start, end = joint.start(), stop.start() if stop else len(text)
    head, word = text[:start], joint["listing"]
    *before, member = head.split(", ")
    if not _can_stand(part, start, end):
        return None
    # In "Benaud, a broadcaster, died" the verb is the sentence's own.
    if joint[0].endswith("ed") and _OPEN_ASIDE.search(head):
        return None
    # "Refunds are paid" says nothing, where a clause that has given a value does.
    if joint["modifier"] and _ENDS_IN_A_VERB.search(head) and not find_values(member):
        return None
    if ", " in text[joint.end() : first]:
        return None
    if text[end:].startswith(",") and not _GOES_ON.match(text, end):
        return None
    # In "cash or cheques at any branch", the words that are not in doubt may belong to both.
    is_bare = word and not joint[0].startswith(",")
    undoubted = f"{text[joint.end() : first]} {text[last:end]}".split()
    if is_bare and (len(undoubted) >= _LEAST_WORDS or _CONSEQUENCE.match(text, joint.end())):
        return None
    if is_bare and _MAY_SHARE_ITS_NOUN.match(text, joint.end(), end):
        return None
    # "It covers you and your parents" must not become "It covers you" if it covers a spouse.
    if part.is_contradicted and (is_bare or not word):
        return None
    is_list = ", " in _main_clause(head) and len(member.split()) <= _LEAST_WORDS <= len(
        ", ".join(before).split()
    )
    # A clause that goes was no member of a list.
    is_list = is_list and not _SUBJECT.match(text[joint.end() :].lstrip())
    if word in ("and", "or") and is_list and not (_SUBJECT.match(member) or _JOINT.match(f", {member}")):
        return part.edit((len(", ".join(before)), end), f" {word} {member}", kind="remove")
    return part.edit((start, end), "", kind="remove")


def _inner_addition(part: ReplyPart, first: int, last: int) -> Span | None:
    """An invented address or id with the words that point to it, or an invented member inside a list."""
    text = part.text
    if any(value.is_identifier and value.span == (first, last) for value in find_values(text)):
        pointer, end = _POINTER.search(text, 0, first), _POINTER_END.match(text, last)
        return (pointer.start(), end.end()) if pointer and end else None
    is_member = text.endswith(", ", 0, first) and not (part.is_contradicted or _SUBJECT.match(text[first:]))
    end = _NEXT_MEMBER.match(text, last)
    if not is_member or not end or _JOINT.match(text, first - len(", ")):
        return None
    return first - len(", "), end.end()


def _can_stand(part: ReplyPart, start: int, end: int) -> bool:
    """Whether what comes before the cut is a whole clause or bullet, and no mark loses its pair."""
    head = part.text[:start]
    is_bullet = part.block.kind == "item" and part.text[-1] not in ".!?:"
    is_whole = len(_main_clause(head).split()) >= (1 if is_bullet else _LEAST_WORDS)
    is_paired = is_balanced(head) and is_balanced(part.text[end:])
    return is_whole and is_paired and not _NEEDS_MORE.search(head.rpartition(", ")[2])


def _main_clause(head: str) -> str:
    main = head.partition(", ")[2] if _INTRODUCTION.match(head) else head
    # "For six people it comes to $48" has its main clause with no comma before it.
    return head if not main and _PHRASE_THEN_CLAUSE.match(head) else main


def is_balanced(text: str) -> bool:
    """Whether it closes each bracket, quotation and emphasis that it opens."""
    unpaired = (text.count(mark) % 2 for mark in ("**", "*", "`", '"', "~~", "__"))
    return not any(unpaired) and all(
        text.count(one) == text.count(other) for one, other in ("()", "[]", "“”")
    )
