"""A reply as its sentences and table rows, each with what the verdict found in it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from claimwatch.core.verdict import Edit, Span, Triplet
from claimwatch.text.markdown import Block, read_blocks
from claimwatch.text.sentences import split_sentences


@dataclass(frozen=True, slots=True, eq=False)
class ReplyPart:
    """The unit that is mended or dropped."""

    span: Span
    text: str
    block: Block
    lead: str
    """The heading, lead-in or table header that it stands under."""
    asserts: bool
    is_partly_true: bool
    faults: tuple[Triplet, ...]

    @property
    def is_contradicted(self) -> bool:
        return any(fault.label == "contradicted" for fault in self.faults)

    @property
    def doubted(self) -> list[Span]:
        """The words most in doubt, as stretches of `text`."""
        start = self.span[0]
        return [(max(a - start, 0), b - start) for a, b in map(_place, self.faults)]

    @property
    def undoubted(self) -> str:
        """What stands before and after all of the doubted words."""
        starts, ends = zip(*self.doubted, strict=True)
        return f"{self.text[: min(starts)]} {self.text[max(ends) :]}"

    def edit(self, stretch: Span, after: str, kind: Literal["replace", "remove"] = "replace") -> Edit:
        span = (self.span[0] + stretch[0], self.span[0] + stretch[1])
        return Edit(kind=kind, span=span, before=self.text[slice(*stretch)], after=after)

    def after(self, edit: Edit) -> str:
        start = self.span[0]
        return self.text[: edit.span[0] - start] + edit.after + self.text[edit.span[1] - start :]


def parts_of(reply: str, triplets: Sequence[Triplet]) -> Iterator[ReplyPart]:
    lead = ""
    for block in read_blocks(reply):
        start, end = block.content
        is_prose = block.kind in ("paragraph", "item")
        for a, b in split_sentences(reply[start:end]) if is_prose else [(0, end - start)]:
            span, text = (start + a, start + b), reply[start + a : start + b]
            own = [triplet for triplet in triplets if overlaps(_place(triplet), span)]
            faults = tuple(triplet for triplet in own if triplet.flagged)
            yield ReplyPart(span, text, block, lead, bool(own), len(faults) < len(own), faults)
            if block.kind in ("heading", "header") or text.rstrip("*_").endswith(":"):
                lead = text


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in split_sentences(text)]


def apply_edits(reply: str, edits: Sequence[Edit]) -> str:
    for edit in reversed(edits):
        reply = reply[: edit.span[0]] + edit.after + reply[edit.span[1] :]
    return reply


def overlaps(one: Span, other: Span) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def _place(triplet: Triplet) -> Span:
    return triplet.fault_span or triplet.span or (0, 0)
