"""Reads messages and responses: what all dialects share, and when each of them is asked."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

from claimwatch.core.errors import EventError
from claimwatch.events import content
from claimwatch.events.binary import PLACEHOLDER
from claimwatch.events.dialect import Adder, Dialect
from claimwatch.events.endings import ENDING, ending, is_broken_json, mark_if_cut_short
from claimwatch.events.logs import CONTENT_KEYS, named_role, with_roles
from claimwatch.events.message import Choice, Message, Result, Role
from claimwatch.events.node import Node, fold
from claimwatch.events.parts import Part, to_part
from claimwatch.events.passages import is_private
from claimwatch.events.streams import chunks_in, is_choice
from claimwatch.events.tools import has_failed
from claimwatch.events.values import too_deep

_MESSAGE_KEYS = ("content", "parts", "blocks", "tool_calls", "attachments")
_UNTYPED = ("", "message", "chat")


class Reader:
    def __init__(self, dialects: Sequence[Dialect]) -> None:
        self.dialects = dialects
        typed = [(re.compile(names), rule) for one in dialects for names, rule in one.parts.items()]
        self._rule_for = lru_cache(256)(lambda name: next((r for p, r in typed if p.fullmatch(name)), None))
        self._keyed = {key: rule for one in dialects for key, rule in one.keyed_parts.items()}

    def whole(self, response: Node) -> Node:
        """The response that streamed chunks add up to; anything else as it is."""
        items = chunks_in(response)
        chunks = [item for item in items if isinstance(item.value, dict)]
        for dialect in self.dialects if chunks else ():
            if dialect.stream and (value := dialect.stream(chunks)) is not None:
                break
        else:
            return response
        if not all(isinstance(item.value, dict) for item in items[:-1]):
            raise EventError("invalid_json", f"a streamed chunk at {response.pointer} is not a JSON object")
        if dialect.marks and isinstance(value, dict):
            value[ENDING] = ending(list(map(dialect.marks, chunks)), is_torn=len(chunks) < len(items))
        elif len(chunks) < len(items):
            raise EventError("invalid_json", f"the last streamed chunk at {response.pointer} is cut short")
        return response.derived(value)

    def logged(self, reply: Node) -> Node:
        """Exports may hold a message or a response as JSON in a string. Other JSON is the reply's text."""
        parsed = reply.parsed()
        if parsed is reply:
            return reply
        return parsed if self.is_response(parsed) or self.is_response(parsed.get("body").parsed()) else reply

    def is_response(self, node: Node) -> bool:
        """Whether it is surely a provider's or a framework's, and not the model's own structured reply."""
        output = node.get("output")
        return (
            any(map(self._is_the_bots, (*node, *output, output.get("message"))))
            or any(map(is_choice, node.get("choices", "candidates")))
            or self.whole(node) is not node
        )

    def choices(self, response: Node) -> list[Choice]:
        """The bot's messages in a string, a message, parts, a provider's response or its chunks."""
        try:
            choices = self._choices(response := self.whole(response))
        except RecursionError:  # JSON in a string starts its count of levels anew
            raise too_deep(response.settings) from None
        for choice in choices if response.get(ENDING) else ():
            mark_if_cut_short(choice, response.get(ENDING).text)
        return choices

    def _choices(self, response: Node) -> list[Choice]:
        if not response:
            return []
        if response.text == PLACEHOLDER or is_broken_json(response):
            return [[Message("bot", unread=True)]]
        if isinstance(response.value, str):
            return [[Message("bot", [response.text], response.pointer)]]
        for dialect in self.dialects:
            if dialect.choices and (found := dialect.choices(self, response)) is not None:
                return found
        if response.get("output") and not response.has("role"):
            return self.choices(response.get("output"))
        items = list(response)
        if items and items[0].has("message", "finish_reason"):
            return self.alternatives(items)
        return [self._choice(items, response)]

    def alternatives(
        self, items: Iterable[Node], read: Callable[[Node], Choice] | None = None
    ) -> list[Choice]:
        """One choice an item. A malformed one after the first is unread, and does not refuse the others."""
        choices: list[Choice] = []
        for item in items:
            inner = item.get("message") if isinstance(item.get("message").value, dict) else item
            try:
                choices.append(read(item) if read else self._choice([inner], inner))
            except EventError:
                if not choices:
                    raise
                choices.append([Message("bot", unread=True)])
        return choices

    def history(self, node: Node, default_role: Role | None = None) -> list[Message]:
        """Other programs use these names for counts and ids, so only a list with a role in it is taken."""
        items = with_roles(node.parsed())
        if not any(
            item.has("role") or self.is_message(item) or (default_role and item.has("parts"))
            for item in items
        ):
            return []
        return [self.message(item, default_role) for item in items]

    def message(self, node: Node, default_role: Role | None = None) -> Message:
        role, node = self.speaker(node)
        part, add = self._part(node)
        if part.type not in _UNTYPED and (role is None or (add and not node.has(*CONTENT_KEYS))):
            return self._loose_part(part, add, default_role)
        if (role := role or default_role) is None:
            raise EventError(
                "unknown_role", f"the message at {node.pointer} needs a role: system, user, assistant or tool"
            )
        said = content.content_of(node)
        message = Message(role, location=said.pointer)
        if role == "tool" and not any(self._part(item)[0].kind == "result" for item in said):
            call_id, name = node.get("tool_call_id").name, node.get("name").name
            message.results.append(Result(said, call_id, name, None, has_failed(node), is_private(node)))
        else:
            self.add_content(message, said)
        self.add_calls(message, node)
        if message.calls and not message.text.strip():
            message.texts.clear()  # LangChain writes "" where OpenAI writes null
        content.mark_what_else_it_holds(message, node, said)
        for dialect in self.dialects:
            if dialect.beside:
                dialect.beside(self, message, node)
        return message

    def add_content(self, message: Message, parts: Node) -> None:
        """Add a string or a list of parts. Only reasoning is passed over without a trace."""
        for item in parts:
            self._add_part(message, *self._part(item))

    def add_calls(self, message: Message, holder: Node) -> None:
        """Add the calls that are listed beside the content. Results get their documents' plain form."""
        for dialect in self.dialects:
            if dialect.calls:
                dialect.calls(self, message, holder)
        message.results = [replace(one, content=self.documents(one.content)) for one in message.results]

    def documents(self, node: Node) -> Node:
        """A context, with a framework's documents in it as plain ones."""
        items = list(node)
        plain = [self._document(item) if isinstance(item.value, dict) else item for item in items]
        if all(new is old for new, old in zip(plain, items, strict=True)):
            return node
        return node.derived([item.value for item in plain])

    def speaker(self, node: Node) -> tuple[Role | None, Node]:
        """Who a message is from, if it says so, and its fields."""
        unwrapped = (one.unwrap(node) for one in self.dialects if one.unwrap)
        name, fields = next(filter(None, unwrapped), (node.get("role", "type").text, node))
        return named_role(name), fields

    def is_message(self, node: Node) -> bool:
        return self.speaker(node)[0] is not None or self._part(node)[0].kind in ("call", "result")

    def is_turn(self, node: Node) -> bool:
        """A record may have a role, and a document a type such as "model". A turn has content too."""
        role, fields = self.speaker(node)
        is_named = fields is not node or node.has("role") or fold(node.get("type").text) in ("human", "ai")
        return is_named and role is not None and fields.has(*CONTENT_KEYS)

    def _is_the_bots(self, node: Node) -> bool:
        is_call = node.has("tool_calls", "function_call")
        return (self.speaker(node)[0] == "bot" and (is_call or self.is_turn(node))) or (
            node.has("call_id") and self._part(node)[0].kind == "call"
        )

    def _document(self, item: Node) -> Node:
        return next(filter(None, (one.document(item) for one in self.dialects if one.document)), item)

    def _part(self, node: Node) -> tuple[Part, Adder | None]:
        part, rule = to_part(node), None
        if not isinstance(node.value, dict):
            return part, None
        if part.type and part.node is node:
            rule = self._rule_for(part.type)
            # Another program may use a name such as "fallback" for words that the customer gets.
            if rule and rule.kind not in ("result", "file") and (part.text or node.get("message").text):
                rule = None
        elif part.kind != "hidden" and not node.get("role", "type", "text", "content").value:
            for key in self._keyed:
                if isinstance((inner := node.get(key)).value, dict):
                    part, rule = Part(part.kind, fold(key), inner), self._keyed[key]
                    break
        return (replace(part, kind=rule.kind), rule.add) if rule else (part, None)

    def _add_part(self, message: Message, part: Part, add: Adder | None) -> None:
        if add:
            add(self, message, part.node)
        else:
            content.add_part(message, part)

    def _loose_part(self, part: Part, add: Adder | None, default_role: Role | None) -> Message:
        """OpenAI's Responses API lists calls, results and other items among the messages."""
        message = Message(
            "bot" if part.kind == "call" else default_role or "tool", location=part.node.pointer
        )
        if part.kind in ("text", "unknown") and default_role is None:  # nobody knows who said it
            message.mark_unread()
        else:
            self._add_part(message, part, add)
        return message

    def _choice(self, items: Sequence[Node], holder: Node) -> Choice:
        if not any(map(self._says_something, items)):
            raise EventError(
                "wrong_type", f"the reply at {holder.pointer} is not text; set --response-path to its text"
            )
        if any(map(self._is_whole_message, items)):
            return [self.message(item, "bot") for item in items]
        parts = Message("bot", location=holder.pointer)
        for item in items:
            self.add_content(parts, item)
        return [parts]

    def _says_something(self, item: Node) -> bool:
        is_part = to_part(item).kind in ("media", "file") or item.get("type").text in (
            "reasoning",
            "thinking",
        )
        return is_part or item.has(*CONTENT_KEYS) or self.is_message(item)

    def _is_whole_message(self, item: Node) -> bool:
        is_untyped = self._part(item)[0].type in _UNTYPED
        return self.speaker(item)[0] is not None or (is_untyped and item.has(*_MESSAGE_KEYS))
