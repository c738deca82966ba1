"""The typed messages that every dialect is turned into."""

import re
from dataclasses import dataclass, field
from typing import Literal

from claimwatch.events.event import Passage, ToolCall
from claimwatch.events.node import Node
from claimwatch.events.passages import Given

Role = Literal["user", "bot", "system", "tool"]

# A part that stops at the end of a word or sentence, then one that opens a sentence, a bullet or a heading.
_SEAM = re.compile(r"[a-z\d.!?:)][A-Z][a-z ']|[.!?:](?:[A-Z]{2}|[-*#]+ |1\. )")


@dataclass(frozen=True, slots=True)
class Result:
    """What a tool returned, and what the message says of the call."""

    content: Node
    call_id: str | None = None
    name: str | None = None
    call: ToolCall | None = None
    failed: bool = False
    private: bool = False


@dataclass(slots=True)
class Message:
    role: Role
    texts: list[str] = field(default_factory=list)
    location: str = ""
    calls: list[ToolCall] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    given: Given = field(default_factory=Given)
    unread: bool = False
    """It says something that is not in its text."""
    cites: bool = False
    """It cites a file or a page, which the provider may have fetched for it."""
    quotes: list[Passage] = field(default_factory=list)
    """The words that it cites, which the provider copied out of their source."""
    judged: bool = False
    """The bot's message had its verdict when it was made, and is no part of this reply."""

    @property
    def text(self) -> str:
        """A bot's parts run on, as the customer saw them: citations cut a sentence into several."""
        if self.role != "bot":
            return "\n".join(self.texts)
        joined: list[str] = []
        for text in filter(None, self.texts):
            joined += ["\n", text] if joined and _SEAM.match(joined[-1][-1] + text[:8]) else [text]
        return "".join(joined)

    @property
    def is_user_speaking(self) -> bool:
        """Some APIs return a tool's result in a user message. The bot's turn then goes on."""
        return self.role == "user" and not self.results

    def add_spoken(self, words: str) -> None:
        """Add what is kept beside the content, such as the transcript of speech, unless it repeats that."""
        if words.strip() not in (text := self.text):
            self.texts.append(f"\n\n{words}" if text.strip() else words)

    def add_call(self, call: ToolCall, output: Node | None = None, *, failed: bool = False) -> None:
        """Add a call, and its result where that is kept with it."""
        self.calls.append(call)
        if output is not None:
            self.results.append(Result(output, call.id, call.name, call, failed))

    def add_quote(self, words: str, title: str) -> None:
        if words.strip():
            self.quotes.append(Passage(self.given.words(words), metadata={"title": title} if title else {}))

    def mark_unread(self) -> None:
        if self.role == "bot":
            self.unread = True
        else:
            self.given.unread.append("unknown_part")


Choice = list[Message]
"""All that one of the model's alternatives holds."""


@dataclass(slots=True)
class Exchange:
    """What a model was given, and what it answered. With no choices, the reply is the end of `messages`."""

    messages: list[Message] = field(default_factory=list)
    choices: list[Choice] = field(default_factory=list)
    given: Given = field(default_factory=Given)
    """Documents and tool definitions that are in no message."""

    @property
    def is_answered(self) -> bool:
        """Whether the bot has acted since the user spoke, if only by calling a tool."""
        acting = (one for one in reversed(self._first()) if one.role == "bot" or one.is_user_speaking)
        return next((one.role == "bot" for one in acting), False)

    @property
    def has_evidence(self) -> bool:
        """Whether it shows that the bot was given anything, read or not, or had tools."""
        return bool(self.given.passages or self.given.unread) or any(
            (one.calls or one.results or one.quotes or one.cites or one.given.passages or one.given.unread)
            or (one.role == "system" and one.text.strip())
            for one in self._first()
        )

    def _first(self) -> list[Message]:
        return [*self.messages, *(self.choices[0] if self.choices else ())]
