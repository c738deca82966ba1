"""The event: one reply, and everything that it is checked against."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from pydantic import JsonValue

from claimwatch.core.verdict import Source, Trace

Unread = Literal["media", "file", "unknown_part", "truncated_input", "provider_context"]
Note = Literal["other_choices_not_checked"]


@dataclass(frozen=True, slots=True)
class ToolCall:
    """A call that the bot made. `location` is the JSON pointer of its arguments in the event."""

    name: str
    arguments: JsonValue
    location: str
    encoded: bool = False
    """The arguments arrived inside a string, which a pointer cannot enter."""
    id: str | None = None


@dataclass(frozen=True, slots=True)
class Passage:
    """One item of the context: text, or any JSON value such as a tool's result."""

    content: JsonValue
    id: str | None = None
    origin: Literal["document", "system", "tool"] = "document"
    call: ToolCall | None = None
    """The call that this is the result of."""
    private: bool = False
    """It is evidence, but its words never enter a rewrite."""
    metadata: Mapping[str, JsonValue] = field(default_factory=dict, hash=False)
    """What a document says of itself, such as its title and date."""


@dataclass(frozen=True, slots=True)
class BotText:
    """One message of the bot as the customer saw it. `location` is its JSON pointer in the event."""

    text: str
    location: str


@dataclass(frozen=True, slots=True)
class Turn:
    """One step of the conversation, for people to read."""

    role: Literal["system", "user", "assistant", "tool"]
    text: str | None = None
    calls: tuple[ToolCall, ...] = ()
    passages: tuple[Passage, ...] = ()
    """A system prompt, or one call's result: the very objects that are in the event's context."""
    location: str | None = None
    """Only one of the event's `earlier_texts` has it."""
    judged: bool = False
    """It had its verdict when it was made, and is no part of this reply."""
    aside: bool = False
    """The user's text came with a tool's result, and did not start a turn."""


@dataclass(frozen=True, slots=True)
class Event:
    """A decoded event. Its text holds no lone surrogates."""

    id: str
    response: str
    context: tuple[Passage, ...] = ()
    question: str | None = None
    earlier_user_turns: tuple[str, ...] = ()
    tool_calls: tuple[ToolCall, ...] = ()
    triplets: tuple[tuple[str, str, str], ...] | None = None
    """The sender's own (subject, relation, object) triplets, checked with all that they leave out."""
    labels: Mapping[str, str] = field(default_factory=dict)
    event_time: datetime | None = None
    source: Source | None = None
    trace: Trace | None = None
    background: tuple[JsonValue, ...] = ()
    """What the bot saw that is no evidence: its earlier turns, tool definitions, documents' metadata."""
    earlier_texts: tuple[BotText, ...] = ()
    """What else the bot said since the user spoke. `response` is the last of its texts."""
    unread_reply: bool = False
    """The customer got something from the bot that is in none of its texts, such as a picture."""
    unread_evidence: tuple[Unread, ...] = ()
    """The kinds of thing that the bot was given, and that `context` lacks."""
    notes: tuple[Note, ...] = ()
    """For the verdict's notes."""
    passed_up_to: int = 0
    """While a reply streams, how much of it has passed a check. That part only gives the rest its meaning."""
    turns: tuple[Turn, ...] = field(default=(), compare=False, repr=False)
    """The conversation in order, with the reply in its place. The check does not read it."""

    @property
    def texts(self) -> tuple[str, ...]:
        """All that the bot said since the user spoke, in order."""
        return (*(earlier.text for earlier in self.earlier_texts), self.response)
