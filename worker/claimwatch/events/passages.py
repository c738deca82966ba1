"""A context or a tool's result of any form, as passages."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field

from pydantic import JsonValue

from claimwatch.core.errors import EventError
from claimwatch.events.binary import without_base64, without_binary
from claimwatch.events.event import Passage, Unread
from claimwatch.events.node import Node, fold
from claimwatch.events.parts import Part, text_of_file, to_part

_TEXT_KEYS = ("page_content", "text", "content", "context")
# An id is repeated with each piece of evidence.
_MAX_ID_LENGTH = 300
_ID_KEYS = ("id", "doc_id", "document_id", "chunk_id", "source", "url", "uri")
_METADATA_KEYS = ("metadata", "meta")
_DESCRIPTION_KEYS = ("title", "filename", "author", "date", "updated", "published", "page")
# These two match folded keys.
_NAMING = re.compile("(doc|document|chunk|file)?id|type")
_BOOKKEEPING = re.compile(
    "(relevance|similarity|rerank(er)?|search|vector)?(score|distance)|similarity|rank|.*embeddings?|vectors?"
    "|private|blocktype|cachecontrol|promptcachebreakpoint|transformations|annotations|citations|meta(data)?"
)
_PRIVATE = re.compile(r"""(?i)["']private\\*["']\s*:\s*[\\"']*(?:true|1|yes)\b""")
_ABOUT_THE_TEXT = frozenset(map(fold, (*_ID_KEYS, *_DESCRIPTION_KEYS)))

# An object of a type such as "file" or "video" is a record, unless it has a payload and no other fields.
_PAYLOAD_KEYS = (
    *("source", "data", "base64", "url", "uri", "content", "resource", "image", "image_url"),
    *("input_audio", "file", "file_id", "file_data", "file_url"),
)
_FORMAT_KEYS = ("mime_type", "media_type", "source_type", "modality", "detail", "filename", "context")
_ATTACHMENT_KEYS = frozenset(map(fold, (*_PAYLOAD_KEYS, *_FORMAT_KEYS)))
_POINTING_TYPE = re.compile(r"(?:(?<![^\W_])(?i:ref|reference|pointer)|Ref|Reference|Pointer)\Z")
# These three match folded names.
_POINTER = re.compile("(file|blob|doc|document|source|content)?(ref|reference|pointer|ur[il]|path)")
_ABOUT_A_FILE = re.compile("title|filename|page|source|size|(mime|media)type")
_MAY_BE_DATA = re.compile(".*path|url|ref|reference")
_TYPED_PART = re.compile(r'"type": ?"')

# Its first string ends as a key or an item does, or no bracket ever closes. "['Tis the season]" is no data.
_DATA_START = re.compile(
    r"""\s*+[\[{][\[{\s]*+(["'])(?:(?:\\.|(?!\1).)*+\1\s*+(?:[,:\]}]|\Z)|[^\]}]*+\Z)""", re.DOTALL
)
_STRING = re.compile(r""" "(?:[^"\\]++|\\.)*+"? | '(?:[^'\\]++|\\.)*+'? """, re.VERBOSE)
_HOW_MUCH = (
    r"(?:[\d .,:…]|(?:output|result|response|content|text|message|file|document|data|log|tool|value"
    r"|char(?:acter)?|byte|token|word|line|row|item)s?|[km]b|more|rest|remaining|of|the|was|to|at|after|here)*"
)
_CUT_MARK = re.compile(
    rf"(?i)(?:[\[(<]|\.\.\.|…){_HOW_MUCH}truncated"
    rf"(?:{_HOW_MUCH}|(?:[.,:]| due| for| because| by| to fit)[\w .,:]{{0,40}})[\])>]?\s*\Z"
)
_WITHHELD = re.compile(
    r"(?i)[\W_]*redacted[\W_]*|[\[<][\w ]*(redacted|masked|omitted|hidden|filtered)[\w ]*."
)
_LONGEST_MARK = 100


@dataclass(slots=True)
class Given:
    """What the bot was given: the passages that we can read, and the kinds of thing that we cannot."""

    passages: list[Passage] = field(default_factory=list)
    unread: list[Unread] = field(default_factory=list)
    background: list[JsonValue] = field(default_factory=list)
    """Ids and the like that the passages leave out."""
    decoded: list[JsonValue] = field(default_factory=list)
    """The contents of the passages that came as Base64, and so have not been counted as text."""

    def extend(self, other: "Given") -> None:
        self.passages += other.passages
        self.unread += other.unread
        self.background += other.background
        self.decoded += other.decoded

    def add(self, context: Node, default_id: str | None = None) -> None:
        """One passage an item, blank ones too, so that passages are numbered as in the sender's list."""
        for item in opened_parts(context):
            self.passages.append(self._passage(item, default_id))

    def attach(self, part: Part) -> None:
        """Add a picture or a file of a message."""
        if not is_blank((passage := self._attachment(part, None)).content):
            self.passages.append(passage)

    def readable(self, value: JsonValue) -> JsonValue:
        """The value without what is binary or encrypted."""
        if isinstance(value, list):
            return [self.readable(item) for item in value]
        if isinstance(value, dict):
            self.unread += ["provider_context"] if value.get("encrypted_content") else []
            return {key: self.readable(item) for key, item in value.items() if key != "encrypted_content"}
        return self.words(value) if isinstance(value, str) else value

    def words(self, text: str) -> str:
        """The text without its inline pictures."""
        if (kept := without_base64(text)) != text:
            self.unread.append("media")
        return kept

    def whole_text(self, text: str) -> str:
        """The same for all of a document, a prompt or a result, which a log may have cut or withheld."""
        is_withheld = len(text) <= _LONGEST_MARK and _WITHHELD.fullmatch(text.strip())
        if is_withheld or _is_cut_short(text):
            self.unread.append("truncated_input")
        return "" if is_withheld else self.words(text)

    def _passage(self, item: Node, default_id: str | None) -> Passage:
        if not isinstance(item.value, dict):
            content = self.readable(item.value) if item and not item.text else self.whole_text(item.text)
            return Passage(content, default_id and default_id[:_MAX_ID_LENGTH], private=is_private(item))
        name = item.get(*_ID_KEYS).name or item.get(*_METADATA_KEYS).get(*_ID_KEYS).name or default_id
        name = name and name[:_MAX_ID_LENGTH]
        if _is_document(item):
            text = item.get(*_TEXT_KEYS).text
            self.background.append([value for value in item.value.values() if value is not text])
            return Passage(self.whole_text(text), name, private=is_private(item), metadata=_metadata(item))
        if _is_attachment(item, part := to_part(item)):
            return self._attachment(part, name)
        return Passage(self.readable(item.value), name, private=is_private(item))

    def _attachment(self, part: Part, name: str | None) -> Passage:
        node = part.node
        source = node.get("source", "resource")
        content = source.get("text", "content") or node.get("text", "content")
        if source.get("type").text == "text":
            content = source.get("data") or content
        pieces = [to_part(piece) for piece in content] if part.kind == "file" else []
        texts = [piece.text.text for piece in pieces if piece.text is not None]
        if decoded := not texts and text_of_file(node):
            texts, pieces = [decoded], []
        if not texts or len(texts) < len(pieces):
            self.unread.append("file" if part.kind == "file" else "media")
        self.background += [node.get(key).name for key in ("id", "file_id", "filename", "url")]
        about = {
            key: text
            for key in ("title", "source", "context")
            if (text := without_base64(node.get(key).text))
        }
        passage = Passage(self.readable("\n".join(texts)), name, private=is_private(node), metadata=about)
        self.decoded += [passage.content] if decoded else []
        return passage


def is_blank(value: JsonValue) -> bool:
    return not value.strip() if isinstance(value, str) else value in (None, [], {})


def opened_parts(node: Node) -> Node:
    """JSON in a string stays as it is, unless it holds parts that are more than text or data."""
    if not _TYPED_PART.search(node.text):
        return node
    with suppress(EventError):  # it is too deep to be parts
        parsed = node.parsed()
        items = (item for item in (*parsed, *parsed.get("content")) if isinstance(item.value, dict))
        if any(_is_attachment(item, to_part(item)) or is_reference(item) for item in items):
            return parsed
    return node


def is_reference(item: Node) -> bool:
    """Whether it is a part of a type that we do not know, and only points at its content."""
    if not item.has("type") or to_part(item).kind != "unknown":
        return False
    own = _own_fields(item)
    if _POINTING_TYPE.search(item.get("type").text):
        return all(_POINTER.fullmatch(key) or _ABOUT_A_FILE.fullmatch(key) for key in own)
    return _only_points(item, own) and not any(map(_MAY_BE_DATA.fullmatch, own))


def is_only_named(document: Node) -> bool:
    """Whether a document has an id or an address, and no text."""
    own = [key for key in _own_fields(document) if not _ABOUT_A_FILE.fullmatch(key)]
    return _only_points(document, own) and to_part(document).kind in ("text", "unknown")


def _only_points(item: Node, fields: list[str]) -> bool:
    if fields:
        return all(map(_POINTER.fullmatch, fields))
    return item.has("file_id", "doc_id", "document_id", "chunk_id")


def _is_cut_short(text: str) -> bool:
    """Whether it says so at its end, or is JSON or a repr that opens more brackets than it closes."""
    if _CUT_MARK.search(text[-_LONGEST_MARK:]):
        return True
    frame = _STRING.sub("", text) if _DATA_START.match(text) else ""
    return sum(map(frame.count, "[{")) > sum(map(frame.count, "]}"))


def _own_fields(item: Node) -> list[str]:
    """The folded keys that neither name the object nor are a retriever's or a provider's bookkeeping.

    An SDK writes null for each field that a part lacks. In a record, null says something.
    """
    part = to_part(item)
    is_part = bool(part.type) and part.kind in ("text", "media", "file")
    fields = item.value.items() if isinstance(item.value, dict) else ()
    keys = (fold(key) for key, value in fields if value is not None or not is_part)
    return [key for key in keys if not (_NAMING.fullmatch(key) or _BOOKKEEPING.fullmatch(key))]


def _is_document(item: Node) -> bool:
    """An object with other fields than its text and description is a record, all of which is evidence."""
    if not isinstance(item.get(*_TEXT_KEYS).value, str):
        return False
    return item.has("page_content") or sum(key not in _ABOUT_THE_TEXT for key in _own_fields(item)) == 1


def _is_attachment(item: Node, part: Part) -> bool:
    if part.kind not in ("media", "file"):
        return False
    if part.node is not item:
        return len(_own_fields(item)) == 1 and part.node.has(*_PAYLOAD_KEYS, "file_uri")
    others = set(_own_fields(item)) - _ATTACHMENT_KEYS - ({"title"} if part.kind == "file" else set())
    return item.has("block_type") or (item.has(*_PAYLOAD_KEYS) and not others)


def _metadata(document: Node) -> dict[str, JsonValue]:
    """A ticket or an article, known by its title or date, keeps its id as well: a reply may cite it."""
    text, is_cited = document.get(*_TEXT_KEYS).text, document.has(*_DESCRIPTION_KEYS)
    holders = (document.value, document.get(*_METADATA_KEYS).parsed().value)
    return {
        key: kept
        for holder in holders
        if isinstance(holder, dict)
        for key, value in holder.items()
        if value != text and not _BOOKKEEPING.fullmatch(fold(key))
        if is_cited or holder is not document.value or not _NAMING.fullmatch(fold(key))
        if not is_blank(kept := without_binary(value))
    }


def is_private(item: Node) -> bool:
    """A mark at any depth counts for the whole passage, also in JSON that travels as a string."""
    value = item.value
    return bool(_PRIVATE.search(value if isinstance(value, str) else json.dumps(value)))
