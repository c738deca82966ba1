"""What a fenced block holds. All but a program is read: tables, JSON, YAML, lists, prose, short commands."""

import re
from collections.abc import Sequence
from itertools import pairwise

from claimwatch.extract.traced import Traced

LONGEST_COMMAND = 3
"""Fenced code of up to this many lines is a command or a value to check; more may be a program."""

_LANGUAGE = re.compile(
    r"(?:py|python3?|js|jsx|javascript|ts|tsx|typescript|java|kotlin|scala|swift|c|cpp|c\+\+|cs|csharp|c#|go"
    r"|golang|rust|rs|ruby|rb|php|perl|lua|r|dart|haskell|elixir|matlab|sql|sh|bash|zsh|shell|powershell|ps1"
    r"|bat|cmd|dockerfile|makefile|css|scss|hcl|terraform|vba?)(?![\w+#])",
    re.IGNORECASE,
)
# Comments, brackets and lone names stand in data as in code.
_NEUTRAL = re.compile(r"#(?!!|include).*|(?://|/?\*|-- ).*|[\W_]*+|[a-z_][\w.]*+,?|.*[=:] ?[{\[(]")
_DATA = re.compile(r"""^[\w -]++: (?!.*[;=])|["']\s*+:\s*+\S|\w;\w|[$£€]\d\d|\s[$£€]\d++$""")
_STATEMENT = re.compile(
    r"\b[a-z_][\w.]{0,60}+(?:\((?!s\))|\[\w).*(?<=[^\w\s.%])$|[\w)\]'\"];$|[)\w] ?\{$|^#!|^#include|^>>> "
    r"|^(?:def|class|from \S++ import|const|let|var|func|fn|return)\b.*[=(:+*\[]|^return \w++$"
    r"|^(?:from \S++ import |import \S++(?:$| as | from ))|^(?:if|elif|else|for|while|with|try|except)\b.*:$"
)
# Code only under a language's label: an assignment, SQL, or a command with a flag, a path or a common name.
_LABELLED_STATEMENT = re.compile(
    r"[\w.$ ]{1,60}?[-+*/:]?= ?\S|[a-z$.][^:]*? (?:--?[a-zA-Z]|[.~]?/\w|&&|\$[A-Z{(])|\$ |\./"
    r"|(?:SELECT|FROM|WHERE|AND|(?:\w+ )?JOIN|(?:GROUP|ORDER) BY|INSERT|UPDATE|SET|CREATE|RUN|COPY|CMD)\b"
    r"|(?:cd|ls|cp|mv|rm|mkdir|cat|echo|sudo|source|make|git|pip3?|python3?|npm|brew|apt|docker|kubectl) "
)
_PROSE = re.compile(r"[^\W\d][^=(){}\[\]<>;_#|\\]*+")
_ATTRIBUTES = re.compile(r"""(?:[a-zA-Z][\w+#./:-]*+)?(?:\s*+(?:\{[^{}:]*+\}|[\w-]++=(?:"[^"]*+"|\S++)))*+""")
_RULE = re.compile(r"[\s|:=+─-╿-]*+")
_WALLS = [
    re.compile(wall) for wall in (r"\s*+[|│]\s*+", r"\t|  ++", r',(?=(?:[^"]*+"[^"]*+")*+[^"]*+$)(?! )')
]
_LONGEST_ROW = 500


def is_program(info: str, lines: Sequence[Traced]) -> bool:
    """The lines must bear it out, for bots give any label, or none, to a table."""
    names_language = bool(_LANGUAGE.match(info))
    if len(lines) <= LONGEST_COMMAND or (info and not names_language):
        return False
    # When in doubt, it is read: most of the lines that tell must be code and nothing else.
    telling = [line.text for line in lines if not _NEUTRAL.fullmatch(line.text)]
    coded = sum(_is_code(line[:_LONGEST_ROW], names_language) for line in telling)
    return 2 * coded > len(telling) and not columns(lines)


def _is_code(line: str, is_labelled: bool) -> bool:
    looks_like_code = _STATEMENT.search(line) or (is_labelled and _LABELLED_STATEMENT.match(line))
    return bool(looks_like_code) and not _DATA.search(line)


def is_command(info: str, lines: Sequence[Traced]) -> bool:
    """Whether the lines are code to be read letter for letter, and not as Markdown."""
    return len(lines) <= LONGEST_COMMAND and (not info or bool(_LANGUAGE.match(info)))


def is_prose(line: Traced) -> bool:
    """True for a sentence amid a program, as where the closing fence was forgotten."""
    text = line.text.removeprefix("- ")
    is_capitalised = text[:1].isupper() and not text[:2].isupper()
    return is_capitalised and line.word_count >= 3 and bool(_PROSE.fullmatch(text))


def has_words(info: str) -> bool:
    """Whether the text after an opening fence is more than a label and its attributes."""
    return not _ATTRIBUTES.fullmatch(info)


def columns(lines: Sequence[Traced]) -> list[list[Traced]]:
    """The rows of a table drawn with bars, spaces or commas, its header first. Empty if this is none."""
    rows = [line.strip("|│ ") for line in lines if not _RULE.fullmatch(line.text)]
    if len(rows) < 2 or re.search(r"[\d:]", rows[0].text) or max(map(len, rows)) > _LONGEST_ROW:
        return []
    for wall in _WALLS:
        table = [_split(row, wall) for row in rows]
        if len(table[0]) > 1 and all(len(cells) == len(table[0]) for cells in table):
            return table
    return []


def _split(row: Traced, wall: re.Pattern[str]) -> list[Traced]:
    walls = [(0, 0), *(match.span() for match in wall.finditer(row.text)), (len(row), 0)]
    return [row[start:end].strip('" ') for (_, start), (end, _) in pairwise(walls)]
