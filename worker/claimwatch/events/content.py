"""What a message's content adds to it, where no dialect has a rule of its own."""

import re
from collections.abc import Iterator

from claimwatch.core.errors import EventError
from claimwatch.events.event import Passage, Unread
from claimwatch.events.keys import CONTEXT_KEYS, MESSAGES_KEYS, QUESTION_KEYS
from claimwatch.events.logs import CONTENT_KEYS, SPEAKER_KEYS
from claimwatch.events.message import Message
from claimwatch.events.node import Node, fold
from claimwatch.events.parts import Part, holds_prose, to_part
from claimwatch.events.passages import is_blank
from claimwatch.events.tools import OUTPUT_KEYS, read_call, read_result
from claimwatch.text.values import find_values

_ATTACHED: dict[Unread, tuple[str, ...]] = {
    "media": ("images",),
    "file": ("attachments", "experimental_attachments", "files", "file_ids"),
}
_NOT_SPOKEN = re.compile(
    ".*(reasoning|thinking).*|.*(name|metadata|kwargs|time|timestamp|at|date|context|calls?|called)"
    "|audio|toolcallchunks|toolinvocations"
)
# What else providers and logs keep beside a text that is there, and do not show.
_ABOUT_THE_TEXT = re.compile(
    "(finish|stop|incomplete)(reason|message|details|sequence)|.*(logprobs|filterresults|config|error|tools).*"
    "|provider.*|contextmanagement|generationinfo|tool(plan|invocation)|parsed.*|raw|extras|usage|meta|labels"
    "|model|user|created|updated|annotations|citations|sources|references|sourcenodes|searchresults|"
    + "|".join(map(fold, (*SPEAKER_KEYS, *CONTEXT_KEYS)))
)
_DISPLAY = re.compile("(?i)card|carousel|button|block|embed|widget|repl(y|ies)|suggest")
# Unlike a label such as "refund request", it has a stop, a verb or a person, or many words.
_SENTENCE = re.compile(
    r"(?i)[.!?。！？](?!\w)|\b(?:is|are|was|were|has|have|will|can|we|you|your)\b|^\s*+(?:\S++\s++){5}\S"
)
_LONGEST_LABEL = 200
_WORD = re.compile(r"\w+")


def content_of(message: Node) -> Node:
    content = message.get(*CONTENT_KEYS)
    # Beside its parts, a message may have only the last of their texts as content.
    if content.text and any(content.text.strip() in part.get("text").text for part in message.get("parts")):
        return message.get("parts")
    return content.get("parts") or content


def add_part(message: Message, part: Part) -> None:
    match part.kind:
        case "text" if part.text is not None:
            message.texts.append(part.text.text)
            _add_citations(message, part.node)
            message.unread |= message.role == "bot" and _says_more(part.node, part.text, part.text.text)
        case "citation" if message.role == "bot":
            cited = part.node.get("source", "url_citation")
            message.unread |= _says_more(part.node, part.node.get("title") or cited.get("title"), "")
        case "citation" if part.text:
            _add_unknown_part(message, part)
        case "text" if message.role == "bot" and part.holds_more:
            raise EventError(
                "wrong_type", f"the content at {part.node.pointer} is neither text nor a typed part"
            )
        case "call":
            output, error = part.node.get(*OUTPUT_KEYS), part.node.get("error", "error_text")
            failed = not is_blank(error.value)
            message.add_call(read_call(part.node), output or error or None, failed=failed)
        case "result":
            message.results.append(read_result(part.node))
        case "media" | "file" if message.role != "bot":
            message.given.attach(part)
        case "reference":
            message.given.unread.append("provider_context")
        case "media" if part.node.get("transcript").text:
            message.texts.append(part.node.get("transcript").text)
        case "media" | "file":
            message.unread = True
        case "text" | "unknown":
            _add_unknown_part(message, part)


def mark_what_else_it_holds(message: Message, node: Node, content: Node) -> None:
    """Attachments are unread, and so are words under a key that we do not know."""
    if is_blank(content.value) and not message.calls:
        fields = node.value.items() if isinstance(node.value, dict) else ()
        if any(holds_prose(value) for key, value in fields if _may_be_spoken(key)):
            message.mark_unread()
    # A message that is merged with its request has the event's own keys too.
    elif message.role == "bot" and not node.has(*MESSAGES_KEYS, *QUESTION_KEYS):
        message.unread |= _says_more(node, content, message.text)
    for kind, keys in _ATTACHED.items():
        if not is_blank(node.get(*keys).value):
            message.unread |= message.role == "bot"
            message.given.unread += [kind] if message.role != "bot" else []


def _may_be_spoken(key: str) -> bool:
    return not _NOT_SPOKEN.fullmatch(fold(key[-64:]).removesuffix("content"))


def _says_more(node: Node, read: Node, text: str) -> bool:
    """Whether, apart from what was `read`, the node has prose for the customer that is not in `text`."""
    words = {word for prose in _shown(node, read) for word in _WORD.findall(prose)}
    return bool(words) and not words.issubset(_WORD.findall(text))


def _shown(node: Node, read: Node, *, is_display: bool = False) -> Iterator[str]:
    if isinstance(node.value, list):
        for item in node:
            if to_part(item).kind not in ("hidden", "citation", "call", "result"):
                yield from _shown(item, read, is_display=is_display)
    elif isinstance(node.value, dict):
        for key, value in node.value.items():
            is_new = value and value is not read.value
            if is_new and _may_be_spoken(key) and not _ABOUT_THE_TEXT.fullmatch(fold(key[-64:])):
                inner = node.derived(value)
                yield from _shown(inner, read, is_display=is_display or _is_display(key, inner))
    elif holds_prose(node.text) and (is_display or _may_be_a_claim(node.text)):
        yield node.text


def _is_display(key: str, node: Node) -> bool:
    """On a card or a button, even two words are said to the customer."""
    is_nested = isinstance(node.value, dict | list)
    return is_nested and (bool(_DISPLAY.search(key)) or any(item.has("title", "text") for item in node))


def _may_be_a_claim(text: str) -> bool:
    """A sentence, or an amount. A bare figure or a time, as in "Tier 2", is a label."""
    return bool(_SENTENCE.search(text)) or any(value.unit for value in find_values(text[:_LONGEST_LABEL]))


def _add_citations(message: Message, part: Node) -> None:
    for citation in (*part.get("annotations"), *part.get("citations")):
        words = citation.get("cited_text").text
        message.add_quote(words, citation.get("title", "document_title").text)
        message.cites |= not words and "citation" in citation.get("type").text


def _add_unknown_part(message: Message, part: Part) -> None:
    if message.role in ("system", "tool") and part.holds_more:
        message.given.passages.append(Passage(message.given.readable(part.node.value), origin=message.role))
        message.given.unread += ["unknown_part"] if part.kind == "unknown" else []
        return
    if part.text is not None:
        message.texts.append(part.text.text)
    # In a user's message, even its text may be a document and not the user's own words.
    if part.holds_more or (message.role == "user" and part.text is not None):
        message.mark_unread()
