"""A reply as headings, paragraphs, list items, table rows and code.

Markdown libraries give no character offsets, and chatbots stray from CommonMark (a "•", a "Step 2:", an
indented sentence that is not code), so this reads line by line.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, takewhile
from typing import Literal

from claimwatch.extract.inline import plain, printable
from claimwatch.extract.traced import NOTHING, Traced

LONGEST_COMMAND = 3
"""Fenced code of up to this many lines is a command or a value to check; more is a program."""

_LINE = re.compile(r"[^\r\n\u2028\u2029]*+(?:\r\n|.|\Z)", re.DOTALL)
_FENCE = re.compile(r"\s*+(?:`{3,}+|~{3,}+)[\w+#. -]{0,20}\s*+")
_RULE = re.compile(r"[\s|:=*_+-]*+")
_QUOTE = re.compile(r"(?: {0,3}>(?![\d=]))++ ?")
_HEADING = re.compile(r"\s*+#{1,6}\s++")
_BOLD_LINE = re.compile(r"\s*+\*\*[^*.!\d]{1,60}+\*\*:?\s*+")
_MARKER = re.compile(
    r"(\s*+)(?:[-*+–—]\s++(?:\[[ xX]\]\s)?|[•◦▪●‣·]\s*+|\d{1,2}、"
    r"|(?:\*\*)?(?:\(?(?:\d{1,2}|[a-h])[.)](?=[\s*]++\S)|(?i:step) \d{1,2}(?:[.:)]| [-–—])))"
)
# No list starts at 18, so a reply that opens with "18. That is the limit." gives a figure.
_OPENING_FIGURE = re.compile(r"(?!1\.)\d+\.")
_CELL_WALL = re.compile(r"(?<!\\)\|")
_PROSE = re.compile(r"[^\W\d][^=(){}\[\]<>;_#|\\]*+")
_WRAP_WIDTH = 50


@dataclass(frozen=True, slots=True)
class Block:
    kind: Literal["heading", "paragraph", "item", "row", "code"]
    text: Traced = NOTHING
    depth: int = 0
    """How far an item is indented. A bullet counts as deeper than a number at the same indent."""
    cells: tuple[tuple[Traced, Traced], ...] = ()
    """A row's (header, value) pairs."""


def read_blocks(reply: str) -> Iterator[Block]:
    whole = Traced.of_reply(reply)
    lines = [whole[slice(*line.span())] for line in _LINE.finditer(reply) if line[0]]
    lines = [line[quote.end() :] if (quote := _QUOTE.match(line.text)) else line for line in lines]
    at = 0
    while at < len(lines):
        following = (lines[n] for n in range(at + 1, len(lines)))
        if _FENCE.fullmatch(lines[at].text):
            code = list(takewhile(lambda line: not _FENCE.fullmatch(line.text), following))
            yield from _code(code)
            at += len(code) + 2
        elif _opens_table(lines[at : at + 3]):
            rows = list(takewhile(lambda line: "|" in line.text, following))
            yield from _rows(lines[at], rows)
            at += len(rows) + 1
        else:
            end = at + 1
            while end < len(lines) and _wraps(lines[end - 1].text, lines[end].text):
                end += 1
            if not _RULE.fullmatch(lines[at].text):
                yield _block(Traced.join(lines[at:end]))
            at = end


def holds_a_program(reply: str) -> bool:
    """Whether the reply has a fenced block too long to be read as claims."""
    fenced: int | None = None
    for line in _LINE.findall(reply) if "```" in reply or "~~~" in reply else ():
        if _FENCE.fullmatch(_QUOTE.sub("", line, count=1)):
            fenced = 0 if fenced is None else None
        elif fenced is not None and (fenced := fenced + bool(line.strip())) > LONGEST_COMMAND:
            return True
    return False


def _wraps(line: str, following: str) -> bool:
    """Whether a sentence runs on from one line to the next."""
    line, following = line.rstrip(), following.lstrip()
    is_open = len(line) >= _WRAP_WIDTH and (line[-1].isalnum() or line[-1] == ",")
    return is_open and following[:1].islower() and not _MARKER.match(following)


def _block(line: Traced) -> Block:
    if heading := _HEADING.match(line.text):
        title = line[heading.end() :].rstrip("# \r\n")
        number = _MARKER.match(title.text)
        return Block("heading", plain(title[number.end() if number else 0 :]))
    is_answer = line.origins[0] == 0 and _OPENING_FIGURE.match(line.text)
    if not is_answer and (marker := _MARKER.match(line.text)):
        is_numbered = any(character.isdigit() for character in marker[0])
        depth = 2 * len(marker[1].expandtabs(4)) + (1 if is_numbered else 2)
        return Block("item", plain(line[marker.end() :]), depth)
    return Block("heading" if _BOLD_LINE.fullmatch(line.text) else "paragraph", plain(line))


def _code(lines: list[Traced]) -> Iterator[Block]:
    lines = [line for line in map(printable, lines) if line]
    for line in lines:
        if len(lines) <= LONGEST_COMMAND:
            yield Block("code", line)
        elif line.word_count >= 4 and line.text[0].isupper() and _PROSE.fullmatch(line.text):
            yield Block("paragraph", line)


def _opens_table(lines: list[Traced]) -> bool:
    if len(lines) < 2 or not all("|" in line.text for line in lines[:2]):
        return False
    if _RULE.fullmatch(lines[1].text):
        return len(lines) == 3 and "|" in lines[2].text and not _RULE.fullmatch(lines[2].text)
    # With no rule under it, a first row that holds figures is data, not a header.
    return lines[0].text.lstrip().startswith("|") and not any(map(str.isdigit, lines[0].text))


def _rows(header: Traced, rows: list[Traced]) -> Iterator[Block]:
    titles = _cells(header)
    for row in rows:
        if not _RULE.fullmatch(row.text):
            cells = [(titles[n] if n < len(titles) else Traced(), cell) for n, cell in enumerate(_cells(row))]
            yield Block("row", cells=tuple(cell for cell in cells if cell[1]))


def _cells(row: Traced) -> list[Traced]:
    row = row.strip()
    walls = [wall.start() for wall in _CELL_WALL.finditer(row.text)]
    edges = [*([] if walls[:1] == [0] else [-1]), *walls, len(row)]
    return [plain(row[start + 1 : end]) for start, end in pairwise(edges)]
