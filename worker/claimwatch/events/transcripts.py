"""Finds who speaks in a text, in the usual layouts of a chat log or a prompt."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from claimwatch.events.logs import SURELY_A_BOT, named_role

_LABEL = re.compile(
    r"""(?mx)
      ^(?:[^\w\n"'{<]|\d){0,40}+ ((?:[^\n:"'{<]|(?<=\d):(?=\d)){1,60}+) :[*_]*+  # [10:02] Support Bot:
    | ^(?:[#=]++|\*\*) ([\w ]{1,40}+) [#=*]*+\r?$                                # a heading
    | ^\[(\w++)\]
    | <\|?(?:im_start|start_header_id|start_of_turn)\|?> (\w++) (?:<\|end_header_id\|>)?
    | <\|?(\w++)\|?> | </\w++>
    | \b(\w++)\(content=                                                         # LangChain's repr
    | ["']role["']:\ ?["'](\w++)["'],\ ?["']content["']:
    """
)
_WORD = re.compile("[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_NO_NAME = frozenset(("am", "pm", "t", "z", "utc", "message", "prompt"))
_SPACE = re.compile(r"\s*")
_BLANK_LINE = re.compile(r"\n[ \t\r]*+\n")


@dataclass(frozen=True, slots=True)
class Speaker:
    name: str
    """Such as "user" or "assistant". It is empty for a name that says nothing of the role."""
    is_plain: bool = True
    """Unlike "Voice assistant", which may as well head a part of a document."""


@dataclass(frozen=True, slots=True)
class Speech:
    """Who speaks, where their label starts, and where their words start and end."""

    speaker: Speaker
    label: int
    start: int
    end: int


def speaker_named(label: str) -> Speaker:
    """The role is a name's last word, as in "Support Bot", "Bot (10:02)" and "Ava (bot)"."""
    pieces = [
        [word for word in map(str.lower, _WORD.findall(piece)) if word not in _NO_NAME]
        for piece in re.split(r"[(\[]", label[:60])
    ]
    for words in filter(None, pieces):
        if words[-1] in SURELY_A_BOT or named_role(words[-1]):
            return Speaker(words[-1], len(words) == 1 or words[-1] == "bot")
    return Speaker("")


def speeches(text: str) -> Iterator[Speech]:
    """Each runs to the next label of any name. Unless the user speaks next, documents may follow a gap."""
    labels = [
        (speaker_named(label[label.lastindex] if label.lastindex else ""), *label.span())
        for label in _LABEL.finditer(text)
    ]
    for (speaker, label, start), (following, end, _) in pairwise([*labels, (Speaker(""), len(text), 0)]):
        if speaker.name:
            start = space.end() if (space := _SPACE.match(text, start, end)) else start
            gap = None if named_role(following.name) == "user" else _BLANK_LINE.search(text, start, end)
            yield Speech(speaker, label, start, gap.start() if gap else end)
