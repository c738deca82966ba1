"""Finds pictures and files that travel as Base64 inside text."""

import re
from base64 import b64decode

from pydantic import JsonValue

_DIGIT = "[A-Za-z0-9+/_-]"
# In JSON that travels as a string, some writers escape "/", "+" and "=", and all escape a line's end.
_ESCAPED = r"\\{1,4}+(?:/|u00(?:2[BbFf]|3[Dd]))"
_LINE_END = r"(?:\r?\n|(?:\\{1,4}+r)?\\{1,4}+n)"
_ONE = rf"(?:{_DIGIT}|{_ESCAPED})"
_RUN = rf"(?:{_DIGIT}++|{_ESCAPED})*+"
_SIGNATURES = r"iVBORw0KGgo|\\?/9j\\?/4|R0lGOD|UklGR|JVBERi0"  # PNG, JPEG, GIF, WebP or WAV, PDF
_BASE64 = re.compile(
    rf"(?:(?P<declared>data:[\w.+/\\;=-]{{0,100}}?;base64,|(?<!{_DIGIT})(?:{_SIGNATURES})(?={_ONE}{{20}}))"
    rf"|(?<!{_DIGIT})(?={_ONE}{{60}}))"
    rf"(?:(?={_ONE}{{40}}){_RUN}{_LINE_END})*+{_RUN}=*"
)
# Shorter runs may be tokens, keys or signed links, which a reply can quote.
_MIN_UNDECLARED = 2000

PLACEHOLDER = "data:;base64,"
"""Shows where binary data stood, and is itself found as such."""


def without_base64(text: str, replacement: str = "") -> str:
    def replace(match: re.Match[str]) -> str:
        run = match[0].replace("\\n", "").replace("\\r", "")
        is_binary = match["declared"] or (len(run) >= _MIN_UNDECLARED and run.lower() != run != run.upper())
        return replacement if is_binary else match[0]

    return _BASE64.sub(replace, text)


def text_in_base64(data: str) -> str:
    """What Base64 of either alphabet spells in UTF-8, and otherwise the empty string."""
    try:
        return b64decode(data.replace("-", "+").replace("_", "/"), validate=True).decode("utf-8-sig")
    except ValueError:
        return ""


def without_binary(value: JsonValue, replacement: str = "") -> JsonValue:
    """The same, for each string in a value."""
    if isinstance(value, dict):
        return {key: without_binary(item, replacement) for key, item in value.items()}
    if isinstance(value, list):
        return [without_binary(item, replacement) for item in value]
    return without_base64(value, replacement) if isinstance(value, str) else value
