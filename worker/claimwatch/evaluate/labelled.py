"""Events with their true labels, as `eval`, `calibrate` and `train` read them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from claimwatch.errors import EventError, UsageError
from claimwatch.events import Record, read_records
from claimwatch.events.event import Event
from claimwatch.settings.input import InputSettings
from claimwatch.verdict import Span

_FAULTY = {"grounded": False, "hallucinated": True}


@dataclass(frozen=True, slots=True)
class Fault:
    """A faulty stretch of a reply. `label` is None where the data does not tell the two kinds apart."""

    span: Span
    label: Literal["unsupported", "contradicted"] | None = None


@dataclass(frozen=True, slots=True)
class Labelled:
    event: Event
    faulty: bool
    faults: tuple[Fault, ...]
    group: str
    task: str | None


def read_labelled(paths: Iterable[Path], settings: InputSettings) -> Iterator[Labelled]:
    """Every row of the files. One that cannot be used is a `UsageError` naming its file and line."""
    for path in paths:
        for record in read_records(path, settings):
            try:
                yield _labelled(record, settings)
            except EventError as error:
                raise UsageError(f"{path}: {error}") from None


def _labelled(record: Record, settings: InputSettings) -> Labelled:
    event = record.to_event(settings)
    label = str(record.get("label")).strip().lower()
    if label not in _FAULTY:
        raise EventError("bad_label", f"line {record.line}: set `label` to grounded or hallucinated")
    spans: Any = record.get("spans") or []
    details: Any = record.get("span_details") or []
    kinds = {(detail["start"], detail["end"]): _kind(detail) for detail in details}
    faults = tuple(Fault((start, end), kinds.get((start, end))) for start, end in spans)
    task = record.get("task")
    return Labelled(event, _FAULTY[label], faults, str(record.get("group") or event.id), task and str(task))


def _kind(detail: dict[str, Any]) -> Literal["unsupported", "contradicted"] | None:
    """Our own `label`, or RAGTruth's `label_type`."""
    name = str(detail.get("label") or detail.get("label_type")).lower()
    if "contradicted" in name or "conflict" in name:
        return "contradicted"
    return "unsupported" if "unsupported" in name or "baseless" in name else None
