"""What one part of a message is, as far as the dialects agree."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from pydantic import JsonValue

from claimwatch.events.binary import text_in_base64
from claimwatch.events.node import Node, fold

Kind = Literal["text", "hidden", "citation", "call", "result", "media", "file", "reference", "unknown"]

# The folded type names that several dialects share. The first that matches wins.
_KINDS: dict[Kind, re.Pattern[str]] = {
    "text": re.compile("|(input|output)?text|refusal"),
    # Reasoning, and marks for the client: the customer is told nothing by them.
    "hidden": re.compile(".*(thinking|reasoning).*|thought|summarytext|cachepoint"),
    "citation": re.compile("(url)?citation|reference|source(url|document)?"),
    "file": re.compile("document(url)?|searchresult|(input)?file(data|url)?|resource(link)?|textplain"),
    "result": re.compile(".*(tool|function|codeexecution)(result|return|response)|.*call(output|response)"),
    "call": re.compile(".*tool(call|use)|functioncall"),
    "media": re.compile("(input|output)?(image|audio|video)(url|file)?|inlinedata|blob|uri|.*screenshot"),
    "reference": re.compile("compaction"),
}
_TYPE_KEYS = ("type", "block_type", "part_kind")
_MAX_TYPE_LENGTH = 64
# Gemini and Bedrock name an attachment's type by the key that holds it, in a tool's result too.
_WRAPPERS = ("inline_data", "file_data", "image", "video", "audio", "document", "search_result")
_TEXT_KEYS = ("text", "content", "refusal", "transcript", "markdown", "value")
_DATA_KEYS = ("data", "base64", "file_data", "blob", "url")
_MARKS = ("id", "index", "status", "state", "cache_control", "annotations", "citations", "thought_signature")
_BOOKKEEPING = frozenset(map(fold, (*_TYPE_KEYS, *_MARKS)))


@dataclass(frozen=True, slots=True)
class Part:
    kind: Kind
    type: str
    """As the sender names it, folded."""
    node: Node

    @property
    def text(self) -> Node | None:
        """The node that holds the part's words, if it has any."""
        text = self.node if isinstance(self.node.value, str) else self.node.get(*_TEXT_KEYS)
        text = text.get("value") or text  # as OpenAI's Assistants write it
        return text if isinstance(text.value, str) else None

    @property
    def holds_more(self) -> bool:
        """Whether it carries anything besides its text and bookkeeping."""
        if not isinstance(self.node.value, dict):
            return self.text is None
        fields = [value for key, value in self.node.value.items() if fold(key) not in _BOOKKEEPING]
        return sum(1 for _ in leaves(fields)) > bool(self.text)


def to_part(node: Node) -> Part:
    name = fold(node.get(*_TYPE_KEYS).text[:_MAX_TYPE_LENGTH])
    if node.get("thought").value is True:
        return Part("hidden", name, node)
    if not name and node.has(*_WRAPPERS) and not node.get(*_TEXT_KEYS):
        wrapped = ((fold(key), node.get(key)) for key in _WRAPPERS)
        name, node = next((pair for pair in wrapped if isinstance(pair[1].value, dict)), (name, node))
    kind = next((kind for kind, names in _KINDS.items() if names.fullmatch(name)), None)
    # Some tracers give a call's type, and keep the provider's wrapper of that name too.
    if kind in ("call", "result") and isinstance((inner := node.get(name)).value, dict) and inner.has("name"):
        return Part(kind, name, inner)
    part = Part(kind or "unknown", name, node)
    # The type may be the tool's name. A card that shows a call's result has its id too.
    if (
        kind is None
        and node.has("tool_call_id")
        and ("tool" in name or node.has("input", "args", "arguments"))
    ):
        return part if part.text else Part("call", name, node)
    return part


def text_of_file(part: Node) -> str:
    """What an attached file says, if it is inline, is declared to be text, and is UTF-8."""
    inner = part.get("source", "resource", "file")
    file = inner if isinstance(inner.value, dict) else part
    media_type, data = file.get("mime_type", "media_type").text, file.get(*_DATA_KEYS).text
    if data.startswith("data:"):
        media_type, _, data = data.removeprefix("data:").partition(";base64,")
    return text_in_base64(data) if media_type.startswith(("text/", "application/json")) else ""


def leaves(value: JsonValue) -> Iterator[str | float]:
    """The strings and numbers in a value, but for blank ones."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    elif value is not None and not isinstance(value, bool) and str(value).strip():
        yield value


def holds_prose(value: JsonValue) -> bool:
    """Whether a value has a string of several words."""
    return any(isinstance(leaf, str) and len(leaf.split(maxsplit=1)) > 1 for leaf in leaves(value))
