"""From a reply's blocks to drafts: one a sentence, each with the lead-in that it needs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from claimwatch.extract.blocks import Block, read_blocks
from claimwatch.extract.chatter import assertion
from claimwatch.extract.draft import Draft
from claimwatch.extract.tables import row_drafts
from claimwatch.extract.traced import Traced
from claimwatch.sentences import split_sentences
from claimwatch.verdict import Span

LONGEST_SENTENCE = 600
"""In characters. Anything longer is checked in pieces, which bounds the work on each."""

_LONGEST_LEAD = 120
_TITLE, _BRIEF = 4, 7
"""In words."""
_HEADING_DEPTH = -1

_ANNOUNCEMENT = re.compile(
    r"^(?:here(?:['’]s| is| are)|below (?:is|are)) (?:(?:the|some|a few|an?) )?"
    r"|,? (?:as follows|the following(?: steps)?|by following these steps|below)$",
    re.IGNORECASE,
)
_GENERIC_LABEL = re.compile(
    r"(?:key |main |final |short |important |additional )?(?:steps?|instructions|directions|method|overview"
    r"|summary|answer|details|points|notes?|tips?|conclusion|introduction|information|sources?|references)",
    re.IGNORECASE,
)
_VERB_OR_FIGURE = re.compile(r"\d|\b(?:is|are|was|were|has|have|can|will|must|you|we)\b", re.IGNORECASE)
_INLINE_LABEL = re.compile(r"[^\s:,\"“]++(?: [^\s:,\"“]++){0,4}: (?=.*\w)")
_CONDITION = re.compile(r"(?:if|when|unless|for|on|with|before|after) ", re.IGNORECASE)
_ITEM_NUMBER = re.compile(r"^\d{1,2}\. (?=[A-Z])")


@dataclass(frozen=True, slots=True)
class _Lead:
    words: Traced
    depth: int
    is_checked: bool
    """Whether it is a statement of its own, so that what inherits it need not answer for it."""


def read_sentences(reply: str) -> list[tuple[Block, list[Traced]]]:
    """Each block that holds anything, with its sentences."""
    blocks = [block for block in read_blocks(reply) if block.text or block.cells]
    return [(block, list(_sentences(block))) for block in blocks]


def outline(blocks: list[tuple[Block, list[Traced]]]) -> Iterator[Draft]:
    """A draft for each sentence and row that asserts something, in the reply's order."""
    leads: list[_Lead] = []
    used: set[Span] = set()
    for (block, sentences), (following, _) in pairwise([*blocks, (Block("heading"), [])]):
        leads = _still_open(leads, block)
        if block.kind == "row":
            if leads and not leads[-1].is_checked:
                yield Draft(leads[-1].words.span, leads[-1].words + ":")
            leads = []
            yield from row_drafts(block.cells)
            continue
        facts = sentences if block.kind == "code" else [assertion(sentence) for sentence in sentences]
        lead = _lead(facts[-1], block) if facts and _introduces(block, following) else None
        if lead and not lead.is_checked:
            facts.pop()
        for n, fact in enumerate(filter(None, facts)):
            is_code = block.kind == "code"
            inherited = [] if n else [kept for kept in leads if is_code or _needs(fact, kept, used)]
            used.update(kept.words.span for kept in inherited)
            yield _draft(fact, inherited, is_code)
        if block.kind == "paragraph" and any(facts):
            leads = [kept for kept in leads if kept.depth == _HEADING_DEPTH and following.kind == "item"]
        if lead and lead.words:
            leads = [*leads[-1:], lead]


def _sentences(block: Block) -> Iterator[Traced]:
    spans = [(0, len(block.text))] if block.kind == "code" else split_sentences(block.text.text)
    for start, end in spans:
        while end - start > LONGEST_SENTENCE:
            window = block.text.text[start : start + LONGEST_SENTENCE]
            cuts = (window.rfind(mark, LONGEST_SENTENCE // 2) + 1 for mark in ("; ", ", ", "，", " "))
            cut = next(filter(None, cuts), LONGEST_SENTENCE)
            yield block.text[start : start + cut].strip()
            start += cut
        yield block.text[start:end].strip().without(_ITEM_NUMBER)


def _depth(block: Block) -> int:
    return _HEADING_DEPTH if block.kind == "heading" else block.depth


def _still_open(leads: list[_Lead], block: Block) -> list[_Lead]:
    if block.kind in ("code", "row"):
        return leads
    if block.kind == "paragraph":
        return [lead for lead in leads if not lead.is_checked and not _is_spent(lead, block)]
    return [lead for lead in leads if lead.depth < _depth(block)]


def _is_spent(lead: _Lead, paragraph: Block) -> bool:
    """A label reaches the paragraph right under it, but not one that follows its list."""
    return lead.depth != _HEADING_DEPTH and paragraph.text.span[0] - lead.words.span[1] > 12


def _introduces(block: Block, following: Block) -> bool:
    if block.kind == "code" or not (following.text or following.cells):
        return False
    if block.kind == "heading":
        return following.kind != "heading" or block.text.word_count <= _BRIEF
    has_colon = block.text.text.endswith((":", "："))
    if following.kind == "item":
        is_title = block.text.word_count <= _BRIEF and block.text.text[-1].isalnum()
        return following.depth > block.depth and (has_colon or is_title)
    return has_colon and following.kind != "heading"


def _lead(sentence: Traced, block: Block) -> _Lead:
    words = sentence.rstrip(":：. ").without(_ANNOUNCEMENT)
    if not words or _GENERIC_LABEL.fullmatch(words.text):
        return _Lead(Traced(), _depth(block), is_checked=False)
    is_long = words.word_count > _BRIEF or len(words) > _LONGEST_LEAD
    is_checked = is_long or bool(_VERB_OR_FIGURE.search(words.text))
    if len(words) > _LONGEST_LEAD:
        words = words[words.text.find(" ", len(words) - _LONGEST_LEAD) + 1 :][-_LONGEST_LEAD:]
    return _Lead(words, _depth(block), is_checked)


def _draft(fact: Traced, leads: list[_Lead], is_code: bool) -> Draft:
    inherited = Traced()
    settled = 0
    for lead in leads:
        inherited = inherited + lead.words + ": "
        if lead.is_checked and settled == len(inherited) - len(lead.words) - len(": "):
            settled = len(inherited)
    label = None if is_code else _INLINE_LABEL.match(fact.text)
    cut = label.end() if label else 0
    return Draft(fact.span, fact[cut:], inherited + fact[:cut], settled, is_code=is_code)


def _needs(fact: Traced, lead: _Lead, used: set[Span]) -> bool:
    """A fragment needs its lead-in. A whole sentence repeats only a title or a condition: tokens cost time."""
    is_sentence = fact.text[0].isupper() and fact.text.endswith((".", "!")) and fact.word_count >= 5
    if not (is_sentence or fact.word_count >= 14) or lead.words.word_count <= _TITLE:
        return True
    if _CONDITION.match(lead.words.text):
        return lead.words.word_count <= 2 * _BRIEF
    return lead.words.word_count <= _BRIEF and lead.words.span not in used
