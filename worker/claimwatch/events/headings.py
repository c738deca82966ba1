"""An event's id, labels, time and own triplets."""

import hashlib
import json
from collections.abc import Mapping
from datetime import UTC, datetime

from pydantic import JsonValue, TypeAdapter, ValidationError

from claimwatch.core.errors import EventError
from claimwatch.core.verdict import Source
from claimwatch.events.assembly import Heading
from claimwatch.events.dialects import READER
from claimwatch.events.envelopes import Opened
from claimwatch.events.node import Node
from claimwatch.events.passages import is_blank
from claimwatch.events.shapes import Shape

_ID_KEYS = ("id", "event_id", "gen_ai.response.id")
_TIME_KEYS = ("event_time", "timestamp", "time", "created_at", "created")
_DATETIME = TypeAdapter(datetime)
# Seconds since 1970 stay below this until the year 5138, so a larger count is of a finer unit.
_MAX_EPOCH_SECONDS = 1e11


def read_heading(
    shape: Shape,
    opened: Opened,
    *,
    default_id: str | None = None,
    source: Source | None = None,
    timestamp: datetime | None = None,
) -> Heading:
    """The id is the event's own, else `default_id`, else a hash. `timestamp` stands in for a missing time."""
    own_time = shape.mapped("time_path") or shape.body.get(*_TIME_KEYS)
    return Heading(
        id=own_id(shape, opened) or default_id or content_hash(shape.root.value),
        labels=labels(shape),
        event_time=moment(own_time.value) or moment(opened.time) or timestamp,
        source=source,
        triplets=_triplets(shape.body.get("triplets", "triples").parsed()),
    )


def own_id(shape: Shape, opened: Opened) -> str | None:
    own = shape.mapped("id_path").name or shape.body.get(*_ID_KEYS).name
    return own or opened.id or READER.whole(shape.body.get("response")).get("id").name


def content_hash(value: JsonValue) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:24]


def labels(shape: Shape) -> dict[str, str]:
    found = shape.mapped("labels_path").value
    # Where `{bot: app}` finds nothing, it still gives an object: one of nulls.
    if found is None or (isinstance(found, dict) and all(value is None for value in found.values())):
        found = _own_labels(shape.body)
    if not isinstance(found, dict):
        return {}
    return {
        _label_name(name, found): value if isinstance(value, str) else json.dumps(value)
        for name, value in found.items()
        if isinstance(value, str | int | float)
    }


def _own_labels(body: Node) -> dict[str, JsonValue]:
    """A flattened record has keys such as `labels.bot`."""
    fields = body.value.items() if isinstance(body.value, dict) else ()
    flat = {key.partition(".")[2]: value for key, value in fields if key.lower().startswith("labels.")}
    nested = body.get("labels").parsed().value
    return flat | nested if isinstance(nested, dict) else flat


def _label_name(name: str, others: Mapping[str, JsonValue]) -> str:
    """Policies and metrics go by `bot` and `version`, so those two match in any case."""
    plain = name.strip().lower()
    return plain if plain in ("bot", "version") and plain not in others else name


def moment(value: JsonValue) -> datetime | None:
    """An ISO 8601 time, in UTC unless it says otherwise, or a count of s, ms, µs or ns since 1970."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    try:
        if isinstance(value, str) and not value.replace(".", "", 1).isdecimal():
            parsed = _DATETIME.validate_python(value.strip())
            return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)
        count = float(value)
        per_second = next(unit for unit in (1, 1e3, 1e6, 1e9) if count / unit < _MAX_EPOCH_SECONDS)
        return datetime.fromtimestamp(count / per_second, UTC)
    except (ValidationError, ValueError, OverflowError, OSError, StopIteration):
        return None


def _triplets(node: Node) -> tuple[tuple[str, str, str], ...] | None:
    """An empty list counts as none given, so that the reply is still checked."""
    return None if is_blank(node.value) else tuple(map(_triplet, node))


def _triplet(node: Node) -> tuple[str, str, str]:
    node = node.get("triplet") or node  # as RefChecker writes them
    if isinstance(node.value, dict):
        parts = [node.get("subject", "head"), node.get("relation", "predicate"), node.get("object", "tail")]
    else:
        parts = list(node)
    match [part.name for part in parts]:
        case [str(subject), str(relation), object_] if object_ or parts[2].value in ("", None):
            return subject, relation, object_ or ""
    raise EventError("wrong_type", f"the triplet at {node.pointer} is not [subject, relation, object]")
