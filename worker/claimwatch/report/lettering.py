"""Wraps text for SVG, which cannot. Widths are estimates for Arial that err on the wide side."""

import unicodedata

_EMS = {
    **dict.fromkeys("fijltI .,:;'’!|/\\[]", 0.3),
    **dict.fromkeys('r-()"“”`*', 0.38),
    **dict.fromkeys("wM&#", 0.84),
    **dict.fromkeys("mW@%—…", 1.02),
}


def text_width(text: str, size: float) -> float:
    return size * sum(map(_ems, text))


def wrap(text: str, width: float, size: float, most_lines: int) -> tuple[str, ...]:
    """Lines no wider than `width`, broken at spaces where possible. What does not fit ends in an ellipsis."""
    lines: list[str] = []
    rest = " ".join(text.split())
    while rest and len(lines) < most_lines:
        end = _fitting(rest, width, size)
        if end < len(rest) and len(lines) == most_lines - 1:
            return (*lines, rest[: _fitting(rest, width - text_width("…", size), size)].rstrip() + "…")
        if end < len(rest) and (space := rest.rfind(" ", 0, end + 1)) > 0:
            end = space
        lines.append(rest[:end])
        rest = rest[end:].lstrip()
    return tuple(lines)


def _fitting(text: str, width: float, size: float) -> int:
    """How many characters fit: at least one."""
    for count, character in enumerate(text):
        width -= size * _ems(character)
        if width < 0:
            return max(1, count)
    return len(text)


def _ems(character: str) -> float:
    if character in _EMS:
        return _EMS[character]
    if character.isascii():
        return 0.74 if character.isupper() else 0.57
    if unicodedata.combining(character):
        return 0
    if unicodedata.category(character) == "So":
        return 1.3
    if unicodedata.east_asian_width(character) in "WF":
        return 1.05
    return 0.85 if character.isupper() else 0.68
