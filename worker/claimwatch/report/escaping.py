"""The one way by which users' text may reach a terminal."""

import re

# C0 and C1 controls, line separators, the marks that reorder text, and lone surrogates.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def safe_text(text: str, *, multiline: bool = False) -> str:
    """The text with each control character spelled out, such as `\\x1b`.

    A tab becomes a space, and so does a line break unless `multiline`. Hand the result to Rich as a
    `Text`, or it will be read as markup.
    """
    text = text.replace("\r\n", "\n").replace("\t", " ")
    lines = (_UNSAFE.sub(lambda match: ascii(match[0])[1:-1], line) for line in text.split("\n"))
    return ("\n" if multiline else " ").join(lines)


def safe_json(line: str) -> str:
    """One line of JSON, of the same value, with the controls that JSON allows raw escaped too."""
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", line)
