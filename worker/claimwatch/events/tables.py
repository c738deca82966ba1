"""Reads CSV and TSV as spreadsheets and data frames save them. A broken row spoils no other."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass

from pydantic import JsonValue

from claimwatch.core.errors import EventError
from claimwatch.events.json_files import Row
from claimwatch.events.keys import MESSAGES_KEYS, QUESTION_KEYS, RESPONSE_KEYS
from claimwatch.events.lines import Lines, Piece, check_text
from claimwatch.events.node import Node, fold
from claimwatch.events.shapes import CONTEXT_KEYS
from claimwatch.events.values import parse_repr, too_large
from claimwatch.settings.input import InputSettings

_DELIMITERS = ",\t;|"
_REPLY_COLUMNS = frozenset(
    map(fold, (*RESPONSE_KEYS, *MESSAGES_KEYS, "gen_ai.input.messages", "gen_ai.output.messages"))
)
_KNOWN_COLUMNS = _REPLY_COLUMNS | {*map(fold, (*CONTEXT_KEYS, *QUESTION_KEYS)), "id", "status", "label"}
_TEXT_COLUMNS = frozenset(map(fold, (*RESPONSE_KEYS, "question", "id"))) - {"choices"}
# A row this many times over the limit is taken for an unclosed quote, and not for one large event.
_RUNAWAY = 8


@dataclass(frozen=True, slots=True)
class Header:
    columns: tuple[str, ...]
    delimiter: str
    padded: bool
    """A space follows each delimiter, and is no part of the cell."""


def as_header(piece: Piece, settings: InputSettings) -> Header | None:
    """The header that this line is, if it names two columns that we know, or one of conversations."""
    paths = " ".join(str(value) for name, value in settings if name.endswith("_path") and value)
    mapped = {fold(quoted or bare) for quoted, bare in re.findall(r'"([^"]+)"|(\w+)', paths)}
    for delimiter in _DELIMITERS:
        try:
            cells = next(csv.reader([piece.text], delimiter=delimiter, skipinitialspace=True), [])
        except csv.Error:
            continue
        known = set(map(fold, cells)) & (_KNOWN_COLUMNS | mapped)
        if len(known) >= 2 or known & {"messages", *mapped}:
            return Header(tuple(cell.strip() for cell in cells), delimiter, f"{delimiter} " in piece.text)
    return None


def read_table(lines: Lines, header: Header, settings: InputSettings) -> Iterator[Row]:
    """The rows below the header. Cells that hold a JSON or Python list or object are parsed."""
    csv.field_size_limit(
        max(csv.field_size_limit(), min((_RUNAWAY + 2) * settings.max_event_bytes, 2**31 - 1))
    )
    reread = 0
    for first in lines:
        if first.is_blank:
            continue
        taken = [first]
        try:
            cells = _cells(taken, lines, header, settings)
        except EventError as error:
            # An unclosed quote swallows the rows below it. Read them again, as far as time stays linear.
            swallowed = [piece for piece in taken if piece.line != first.line]
            reread += sum(len(piece.text) for piece in swallowed)
            if swallowed and reread <= _RUNAWAY * lines.characters_read:
                lines.put_back(swallowed)
            else:
                lines.skip_rest_of_line(taken[-1])
                error = (
                    EventError(error.reason, f"{error} (to line {taken[-1].line})") if swallowed else error
                )
            yield first.line, error
            continue
        stripped = tuple(cell.strip() for cell in cells)
        if not any(stripped) or stripped == header.columns:
            continue
        try:
            check_text("".join(cells), settings)
            yield first.line, _fields(header, cells, settings)
        except EventError as error:
            yield first.line, error


def _cells(taken: list[Piece], lines: Lines, header: Header, settings: InputSettings) -> list[str]:
    """One row's cells. Every line that is consumed for it is added to `taken`."""
    width = len(header.columns)
    texts = _row_lines(taken, lines, settings)
    try:
        cells = next(
            csv.reader(texts, delimiter=header.delimiter, skipinitialspace=header.padded, strict=True)
        )
    except csv.Error:
        # TSV is often written with no quoting at all.
        cells = taken[0].text.rstrip("\n").split("\t")
        if header.delimiter != "\t" or len(cells) != width:
            raise EventError(
                "invalid_row", 'a quote is not closed, or stands inside a cell; write a quote in a cell as ""'
            ) from None
        lines.put_back([piece for piece in taken if piece.line != taken[0].line])
    if any(cell.strip() for cell in cells[width:]):
        raise EventError(
            "invalid_row",
            f"the row has {len(cells)} cells for {width} columns; quote cells with {header.delimiter!r}",
        )
    return cells


def _row_lines(taken: list[Piece], lines: Lines, settings: InputSettings) -> Iterator[str]:
    piece: Piece | None = taken[0]
    length, line = 0, ""
    while piece:
        length += len(piece.text)
        if length > _RUNAWAY * settings.max_event_bytes:
            raise too_large(settings)
        line += piece.text
        if line.endswith("\n"):
            yield line
            line = ""
        if piece := next(lines, None):
            taken.append(piece)
    if line:
        yield line


def _fields(header: Header, cells: list[str], settings: InputSettings) -> dict[str, JsonValue]:
    fields: dict[str, JsonValue] = {}
    labels: dict[str, JsonValue] = {}
    for column, cell in zip(header.columns, cells, strict=False):
        if column.lower().startswith("labels."):
            labels |= {column.partition(".")[2]: cell} if cell else {}
        elif column and fields.get(column) and cell.strip() and fold(column) in _KNOWN_COLUMNS:
            raise EventError("invalid_row", f"two columns are named {fold(column)}; rename or remove one")
        elif column and not fields.get(column):
            fields[column] = cell if fold(column) in _TEXT_COLUMNS else _value(cell, settings)
    return fields | {"labels": labels} if labels else fields


def _value(cell: str, settings: InputSettings) -> JsonValue:
    value = Node(cell, settings).parsed().value
    return parse_repr(cell, settings) if isinstance(value, str) else value
