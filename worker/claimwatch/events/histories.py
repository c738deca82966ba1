"""Takes a conversation out of a context, where a reply would be its own evidence."""

from pydantic import JsonValue

from claimwatch.events.dialects import READER
from claimwatch.events.keys import MESSAGES_KEYS
from claimwatch.events.logs import paired_messages, with_roles
from claimwatch.events.message import Message
from claimwatch.events.node import MAX_KEY_LENGTH, Node, fold
from claimwatch.events.streams import chunks_in
from claimwatch.events.values import parse_repr

_HISTORIES = frozenset(map(fold, MESSAGES_KEYS))
# Python's parser takes hundreds of bytes for a character. A longer repr is read as a transcript.
_LONGEST_REPR = 200_000


def split_context(context: Node) -> tuple[list[Message], Node]:
    """The messages in a context, and the rest of it."""
    opened = _opened(context)
    messages, rest = _split_object(opened)
    if messages:
        return messages, opened.derived(rest)
    items = with_roles(opened)
    if not any(map(READER.is_turn, items)):
        return [], READER.documents(context)
    messages = [READER.message(item) for item in items if READER.is_message(item)]
    rest_of_it = opened.derived([item.value for item in items if not READER.is_message(item)])
    return messages, READER.documents(rest_of_it)


def _opened(context: Node) -> Node:
    """What a string spells as JSON, as JSON Lines or as Python's repr."""
    if not (opened := context.parsed()).text:
        return opened
    if lines := chunks_in(context):
        return context.derived([line.value for line in lines])
    is_short = len(context.text) <= _LONGEST_REPR
    return context.derived(parse_repr(context.text, context.settings)) if is_short else context


def _split_object(holder: Node, *, is_nested: bool = False) -> tuple[list[Message], JsonValue]:
    if not isinstance(holder.value, dict):
        return [], holder.value
    messages: list[Message] = []
    rest: dict[str, JsonValue] = {}
    for key, value in holder.value.items():
        found = _history(key, holder.child(key, value), is_nested) if fold(key) in _HISTORIES else []
        if not found and isinstance(value, dict) and len(key) <= MAX_KEY_LENGTH:
            found, value = _split_object(holder.child(key, value), is_nested=True)
            rest |= {key: value} if value or not found else {}
        elif not found:
            rest[key] = value
        messages += found
    return messages, rest


def _history(key: str, log: Node, is_nested: bool) -> list[Message]:
    """Further down, the messages of a customer and an "agent" are a ticket's, and so a record."""
    turns = list(filter(READER.is_turn, with_roles(log.parsed())))
    if turns and not (is_nested and any(turn.get("role").text.lower() == "agent" for turn in turns)):
        return READER.history(log)
    return paired_messages(log) if fold(key) == "chathistory" else []
