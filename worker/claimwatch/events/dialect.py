"""What a dialect may tell the reader. Each is in `dialects/`, and gives only what is particular to it.

Real records mix dialects, such as Anthropic's blocks in LangChain's messages in a Langfuse export. So no
record is assigned to one: at each level of it, the dialects are asked in turn.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from pydantic import JsonValue

from claimwatch.events.endings import Mark
from claimwatch.events.keys import PLAIN_RESPONSE_KEYS
from claimwatch.events.message import Choice, Exchange, Message
from claimwatch.events.node import Node
from claimwatch.events.parts import Kind
from claimwatch.events.passages import is_blank

if TYPE_CHECKING:
    from claimwatch.events.reader import Reader

Adder = Callable[["Reader", Message, Node], None]
"""Adds what a node holds to a message."""


@dataclass(frozen=True, slots=True)
class Rule:
    """How one type of part is read: with `add`, or else as any part of its kind."""

    kind: Kind
    add: Adder | None = None


HIDDEN = Rule("hidden")
DEFINITIONS = Rule("hidden", lambda _, message, node: message.given.background.append(node.value))


@dataclass(slots=True)
class Layout:
    """Where a record keeps things. What is left unset is looked up by its usual names."""

    body: Node
    request: Node
    """The object with the messages, the question, the system prompt and the tools."""
    outputs: Node
    """The object with the reply and the documents."""
    reply: Node | None = None
    asked: Node | None = None
    system: Node | None = None
    context: Node | None = None
    history: list[Message] = field(default_factory=list)

    def suggest(self, reply: Node) -> None:
        """Take this for the reply, unless one is known or stands under a name that means nothing else."""
        if not self.reply and all(is_blank(self.outputs.get(key).value) for key in PLAIN_RESPONSE_KEYS):
            self.reply = reply


@dataclass(frozen=True, slots=True, kw_only=True)
class Dialect:
    """From the whole record down to one part. A function returns None for what is not the dialect's own."""

    layout: Callable[["Reader", Layout], None] | None = None
    document_keys: tuple[str, ...] = ()
    surroundings: Callable[["Reader", Layout, Node, Exchange], None] | None = None
    """Adds what the request and the response (the node) hold besides messages, or only refer to."""
    stream: Callable[[Sequence[Node]], JsonValue] | None = None
    """The response that these chunks add up to."""
    marks: Callable[[Node], Mark | None] | None = None
    """Whether a chunk opens or closes such a stream."""
    choices: Callable[["Reader", Node], list[Choice] | None] | None = None
    unwrap: Callable[[Node], tuple[str, Node] | None] | None = None
    """The speaker and the fields of a message that is not a plain object."""
    beside: Adder | None = None
    """Adds what a message keeps beside its content."""
    calls: Adder | None = None
    """Adds the tool calls and results that are listed in a message, or in the record itself."""
    document: Callable[[Node], Node | None] | None = None
    """The plain fields of a document."""
    parts: Mapping[str, Rule] = field(default_factory=dict)
    """By a pattern for the folded name of the type."""
    keyed_parts: Mapping[str, Rule] = field(default_factory=dict)
    """Parts with no type, by the key that holds them."""
