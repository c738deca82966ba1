"""Finds the parts of an event: by the user's JMESPath expressions, by dialect, and by their usual names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import jmespath

from claimwatch.core.errors import EventError
from claimwatch.events import keys
from claimwatch.events.dialect import Layout
from claimwatch.events.dialects import DIALECTS, READER
from claimwatch.events.event import Passage
from claimwatch.events.histories import split_context
from claimwatch.events.message import Choice, Exchange, Message
from claimwatch.events.node import Node, fold
from claimwatch.events.parts import holds_prose, to_part
from claimwatch.events.passages import Given, is_blank, is_only_named
from claimwatch.events.values import to_plain
from claimwatch.settings.base import flag_name

_DIALECTS_DOCUMENTS = tuple(key for dialect in DIALECTS for key in dialect.document_keys)
CONTEXT_KEYS = (*keys.CONTEXT_KEYS, *_DIALECTS_DOCUMENTS)
_STATUS = re.compile(r"[A-Za-z_]+")
# It matches folded keys. A bare `message` is as likely to be a log's own.
_MAY_BE_THE_REPLY = re.compile(
    "(final|bot|assistant|ai|model|llm|agent|generated)(answer|response|reply|output|message|text)"
    "|(answer|response|reply)?(text|content)"
)


@dataclass(frozen=True, slots=True)
class Shape:
    """An event's body, and the whole record, against which the user's expressions are evaluated."""

    root: Node
    body: Node

    def mapped(self, setting: str) -> Node:
        """What the expression in `setting` finds; a null node when it is unset or finds nothing."""
        expression = getattr(self.root.settings, setting)
        if expression is None:
            return self.root.derived(None)
        try:
            found = jmespath.search(expression, self.root.value)
        except (ValueError, TypeError, OverflowError):  # their messages quote the event
            raise EventError(
                "mapping_failed", f"a function in {flag_name(setting)} does not fit this event's values"
            ) from None
        return _locate(self.root, jmespath.compile(expression).parsed, found)

    def exchange(self) -> Exchange:
        """The reply and all that surrounds it, or an `EventError` that names the missing part."""
        layout = _lay_out(self.body)
        named = self.body.get(*CONTEXT_KEYS) or layout.outputs.get(*CONTEXT_KEYS)
        context = self.mapped("context_path") or layout.context or named or layout.request.get(*CONTEXT_KEYS)
        in_context, documents = split_context(context)
        history, asked = self._history(layout)
        history = [*in_context, *history]
        turns = [*history, *_question(asked, history)]
        response, choices = self._reply(layout, turns)
        if not self.mapped("messages_path") and _is_past(layout, turns, choices):
            turns += _question(asked, [])
        # Outside a conversation, `system` is as likely to name the bot as to instruct it.
        names = (*keys.SYSTEM_KEYS, *(["system"] if history else []))
        system = layout.system or layout.request.get(*names) or self.body.get(*names)
        exchange = Exchange(
            [_system(system), *turns, *_listed_calls(layout)],
            [_without_repeats(choice, turns) for choice in choices],
            self._given(layout, context, documents),
        )
        if any(layout.request.get(key).is_cut_short for key in (*keys.MESSAGES_KEYS, "input")):
            exchange.given.unread.append("truncated_input")
        for dialect in DIALECTS:
            if dialect.surroundings:
                dialect.surroundings(READER, layout, response, exchange)

        if not exchange.is_answered:
            raise self._missing("response", "response_path")
        if not (context or history or exchange.has_evidence or self.body.has(*CONTEXT_KEYS)):
            raise self._missing("context", "context_path")
        return exchange

    def _given(self, layout: Layout, context: Node, documents: Node) -> Given:
        tools = layout.request.get(*keys.TOOLS_KEYS) or self.body.get(*keys.TOOLS_KEYS)
        given = Given(background=[tool.value for tool in tools])
        _add_documents(given, documents)
        given.passages = _named(given.passages, self.body.get("retrieved_context_ids"))
        for more in () if self.mapped("context_path") else _further_contexts(layout, context):
            _add_documents(given, split_context(more)[1])
        return given

    def _history(self, layout: Layout) -> tuple[list[Message], Node]:
        """The messages before the reply, and what holds the question if that is not among them."""
        messages = self.mapped("messages_path") or layout.request.get(*keys.MESSAGES_KEYS)
        history = READER.history(messages) or layout.history
        asked = self.mapped("question_path") or layout.asked or layout.request.get(*keys.QUESTION_KEYS)
        if asked.is_cut_short or (not history and (history := READER.history(asked))):
            asked = asked.derived(None)
        return history, asked

    def _reply(self, layout: Layout, turns: list[Message]) -> tuple[Node, list[Choice]]:
        """An empty reply is a reply, unless another key holds words."""
        outputs = layout.outputs
        plain = list(filter(None, map(outputs.get, keys.PLAIN_RESPONSE_KEYS)))
        named = next((one for one in plain if not is_blank(one.value)), None)
        reply = self.mapped("response_path") or layout.reply or named or _stream(outputs)
        if not reply and (outputs.has(*keys.PLAIN_RESPONSE_KEYS) or (turns and turns[-1].role == "bot")):
            reply, choices = _vague_reply(outputs)
            if choices:
                return reply, choices
            if _has_stray_reply(outputs, turns):
                return reply, [[Message("bot", unread=True)]]
            return (plain[0], READER.choices(plain[0])) if plain else (reply, [])
        vague = next(filter(None, map(outputs.get, keys.VAGUE_RESPONSE_KEYS)), outputs.derived(None))
        reply = READER.whole(READER.logged(reply or vague))
        return reply, READER.choices(reply)

    def _missing(self, part: str, setting: str) -> EventError:
        flag = flag_name(setting)
        cure = f"{flag} finds nothing" if getattr(self.root.settings, setting) else f"add one, or set {flag}"
        return EventError(f"missing_{part}", f"the event has no {part}; {cure}")


def _locate(root: Node, syntax: dict[str, object], found: object) -> Node:
    """A chain of plain keys keeps an exact pointer; what is computed points at the whole event."""
    steps = syntax["children"] if syntax["type"] == "subexpression" else [syntax]
    assert isinstance(steps, list)
    if found is None or any(step["type"] != "field" for step in steps):
        return root.derived(to_plain(found, root.settings))
    for step in steps:
        root = root.get(step["value"])
    return root


def _lay_out(body: Node) -> Layout:
    layout = Layout(body, request=body, outputs=body)
    for dialect in DIALECTS:
        if dialect.layout:
            dialect.layout(READER, layout)
    return layout


def _further_contexts(layout: Layout, first: Node) -> Iterator[Node]:
    """An event may have, say, a customer's record as `context`, and `documents` too."""
    seen = [first.value]
    for key in (*keys.DOCUMENTS_KEYS, *_DIALECTS_DOCUMENTS):
        for more in (layout.body.get(key), layout.outputs.get(key)):
            if isinstance(more.value, list) and more.value not in seen:
                seen.append(more.value)
                yield more


def _add_documents(given: Given, documents: Node) -> None:
    given.add(documents)
    given.unread += ["file"] if any(map(is_only_named, documents)) else []


def _stream(outputs: Node) -> Node | None:
    for chunks in map(outputs.get, keys.STREAM_KEYS):
        if (whole := READER.whole(chunks)) is not chunks:
            return whole
    return None


def _vague_reply(outputs: Node) -> tuple[Node, list[Choice]]:
    """Where the reply may be elsewhere, these keys count unless they hold a status or a number."""
    for key in keys.VAGUE_RESPONSE_KEYS:
        reply = READER.whole(READER.logged(outputs.get(key)))
        if reply.text.strip() and not (key == "result" and _STATUS.fullmatch(reply.text)):
            return reply, READER.choices(reply)
        try:
            if choices := READER.choices(reply) if isinstance(reply.value, dict | list) else None:
                return reply, choices
        except EventError:
            if holds_prose(reply.value):
                return reply, [[Message("bot", unread=True)]]
    return outputs.derived(None), []


def _has_stray_reply(outputs: Node, turns: list[Message]) -> bool:
    """Whether new words stand under a name that a reply may have, but that is too vague to go by."""
    fields = outputs.value.items() if isinstance(outputs.value, dict) else ()
    known = [one.text.strip() for one in turns]
    return any(
        holds_prose(value) and str(value).strip() not in known
        for key, value in fields
        if _MAY_BE_THE_REPLY.fullmatch(fold(key))
    )


def _is_past(layout: Layout, turns: list[Message], choices: list[Choice]) -> bool:
    """A `history` that ends with another answer than the reply is over, even if its question is the same."""
    if not (turns and choices and choices[0]) or turns[-1].role != "bot" or turns[-1].calls:
        return False
    log, history = layout.request.get(*keys.MESSAGES_KEYS), layout.request.get(*keys.HISTORY_KEYS)
    return bool(log) and log.value is history.value and turns[-1].text.strip() != choices[0][-1].text.strip()


def _listed_calls(layout: Layout) -> list[Message]:
    """The calls that the record itself lists, unless it is the bot's message and is read as that."""
    listed = Message("bot")
    if layout.reply is not layout.body or not layout.body.has("role"):
        READER.add_calls(listed, layout.body)
    if layout.outputs is not layout.body:
        READER.add_calls(listed, layout.outputs)
    if not listed.calls:
        listed.role = "tool"
    return [listed]


def _without_repeats(choice: Choice, turns: list[Message]) -> Choice:
    """An agent's state, given as its output, starts with the conversation that it was handed."""
    if not any(message.role == "user" for message in choice):
        return choice
    handed = turns if choice[0].role == "system" else [one for one in turns if one.role != "system"]
    pairs = zip(choice, handed, strict=False)
    same = [
        (new.role, new.text, len(new.calls)) == (old.role, old.text, len(old.calls)) for new, old in pairs
    ]
    return choice[[*same, False].index(False) :]


def _named(passages: list[Passage], ids: Node) -> list[Passage]:
    """Ragas keeps the passages' ids in a list of their own."""
    names = [item.name for item in ids]
    if len(names) != len(passages):
        return passages
    return [replace(passage, id=name) for passage, name in zip(passages, names, strict=True)]


def _system(node: Node) -> Message:
    message = Message("system")
    parts = node.get("parts") or node.parsed()
    READER.add_content(message, parts if all(to_part(part).text is not None for part in parts) else node)
    return message


def _question(node: Node, history: list[Message]) -> list[Message]:
    text = (node.get(*keys.QUESTION_KEYS) if isinstance(node.value, dict) else node).name
    said = [one for one in history if one.role == "user" and one.texts]
    latest = [*said[-1:], *[one for one in said if one.is_user_speaking][-1:]]
    return [Message("user", [text])] if text and all(one.text != text for one in latest) else []
