"""Plain JSON values within the limits, from JSON text or from any Python object."""

import ast
import dataclasses
import json
import math
import re
import warnings
from base64 import b64encode
from collections.abc import Iterable, Mapping, Set
from datetime import date, time
from enum import Enum
from typing import Any

from pydantic import BaseModel, JsonValue

from claimwatch.core.errors import EventError
from claimwatch.events.binary import PLACEHOLDER, without_base64
from claimwatch.settings.input import InputSettings

_SURROGATE = re.compile("[\ud800-\udfff]")
_STRING_LITERAL = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""")
_STRING_LIST = re.compile(rf"\[\s*+(?:(?:{_STRING_LITERAL.pattern})[\s,]*+)++\]")
# Python converts longer integers in quadratic time, and refuses to beyond 4,300 digits.
_MAX_DIGITS = 1_000
_MAX_INTEGER = 10**_MAX_DIGITS
_SHORT_TEXT = 2_000


def too_large(settings: InputSettings) -> EventError:
    return EventError(
        "too_large", f"the event is over {settings.max_event_bytes:,} bytes; raise --max-event-bytes"
    )


def too_much_text(settings: InputSettings) -> EventError:
    if settings.text_limit >= settings.max_event_bytes:
        return too_large(settings)
    return EventError(
        "too_large",
        f"the event is over {settings.text_limit:,} bytes without its pictures; raise --max-text-bytes",
    )


def too_deep(settings: InputSettings) -> EventError:
    return EventError("too_deep", f"the event nests over {settings.max_depth} levels; raise --max-depth")


def parse_json(text: str, settings: InputSettings) -> JsonValue:
    """The value that `text` spells, or an `EventError`."""
    return to_plain(load_json(text, settings), settings)


def load_json(text: str, settings: InputSettings) -> object:
    """The same, but not yet held to the limits, for a record whose parts each have their own."""
    # Millions of tiny values would take seconds and much memory to parse, only to be refused.
    if len(text) > settings.text_limit and sum(map(text.count, ",[{")) > settings.text_limit // 2:
        raise too_much_text(settings)
    try:
        return json.loads(text, strict=False, parse_int=_integer)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        raise EventError("invalid_json", f"not valid JSON: {cause} at character {error.pos + 1}") from None
    except RecursionError:
        raise too_deep(settings) from None


def parse_repr(text: str, settings: InputSettings) -> JsonValue:
    """A list or an object as Python prints it, or an array as NumPy does: with no commas. Else the text."""
    source = text.strip()
    if not source.startswith(("['", '["', "[{", "[(", "[[", "{'")):
        return text
    try:
        with warnings.catch_warnings(action="ignore"):  # of backslashes that escape nothing
            if _STRING_LIST.fullmatch(source):
                literal = [ast.literal_eval(item) for item in _STRING_LITERAL.findall(source)]
            else:
                literal = ast.literal_eval(source)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return text
    return to_plain(literal, settings)


def to_plain(value: object, settings: InputSettings) -> JsonValue:
    """A copy made of JSON types alone, in which U+FFFD stands for each lone surrogate and null for NaN."""
    return _Copier(settings).copy(value, 0)


def _integer(digits: str) -> int | str:
    return int(digits) if len(digits) <= _MAX_DIGITS else digits


class _Copier:
    """Counts no more bytes than the value's JSON would take, and stops at the limit: a cycle ends too."""

    def __init__(self, settings: InputSettings) -> None:
        self._settings = settings
        self._bytes_left = settings.max_event_bytes
        self._text_left = settings.text_limit

    def copy(self, value: object, depth: int) -> JsonValue:
        self._spend(1)
        if isinstance(value, Enum):
            value = value.value
        if isinstance(value, str):
            return self._text(value)
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, int):
            if abs(value) >= _MAX_INTEGER:
                raise EventError("wrong_type", f"a number has over {_MAX_DIGITS:,} digits; pass it as text")
            return int(value)
        if isinstance(value, float):
            return float(value) if math.isfinite(value) else None
        if not isinstance(value, dict | list):
            value = _simplify(value)
            if value is None or isinstance(value, str | int | float):
                return self.copy(value, depth)
        if depth >= self._settings.max_depth:
            raise too_deep(self._settings)
        if isinstance(value, Mapping):
            return {self._text(str(key)): self.copy(item, depth + 1) for key, item in _fields(value)}
        assert isinstance(value, Iterable)
        return [self.copy(item, depth + 1) for item in value]

    def _text(self, text: str) -> str:
        self._spend(len(text), _binary_length(text) if _SHORT_TEXT < len(text) <= self._bytes_left else 0)
        if text.isascii():
            return str(text)
        text = _SURROGATE.sub("\ufffd", text)
        self._spend(len(text.encode()) - len(text))
        return text

    def _spend(self, size: int, binary: int = 0) -> None:
        self._bytes_left -= size
        self._text_left -= size - binary
        if self._bytes_left < 0:
            raise too_large(self._settings)
        if self._text_left < 0:
            raise too_much_text(self._settings)


def _fields(value: Mapping[Any, object]) -> Iterable[tuple[object, object]]:
    """Bedrock's and Gemini's SDKs hold a file as bytes, where their JSON has Base64."""
    key = "bytes" if len(value) == 1 else "data" if "mime_type" in value or "mimeType" in value else None
    if key in value and isinstance(data := value[key], bytes) and 0 not in data:
        return {**value, key: b64encode(data).decode()}.items()
    return value.items()


def _binary_length(text: str) -> int:
    return len(text) - len(without_base64(text))


def _spells_itself(value: object) -> bool:
    return any("__str__" in vars(kind) for kind in type(value).__mro__[:-1])


def _simplify(value: Any) -> object:
    """A mapping, an iterable or a scalar that stands for a Python object."""
    if isinstance(value, Mapping):
        return value
    if isinstance(value, bytes | bytearray | memoryview):
        data = bytes(value)
        return PLACEHOLDER if 0 in data else data.decode(errors="replace")
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, BaseModel):
        return dict(BaseModel.__iter__(value))  # a subclass may iterate over something else
    if hasattr(value, "page_content"):
        return {name: getattr(value, name, None) for name in ("id", "page_content", "metadata")}
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    if isinstance(value, Set):
        return sorted(value, key=str)
    if hasattr(value, "columns") and hasattr(value, "to_dict"):  # a pandas table
        return value.to_dict("records")
    if hasattr(value, "to_dict") and all(isinstance(key, str) for key in value.to_dict()):  # a pandas row
        return value.to_dict()
    if hasattr(value, "tolist"):  # NumPy arrays and scalars, pandas columns
        listed = value.tolist()
        return listed if isinstance(listed, list | str | int | float | None) else str(listed)
    if isinstance(value, Iterable):
        return value
    if not _spells_itself(value) and hasattr(value, "__dict__"):
        return {name: item for name, item in vars(value).items() if not name.startswith("_")}
    return str(value)
