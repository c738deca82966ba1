"""`claimwatch check`: verdicts for a file of events, as they are reached."""

import io
import os
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING, Annotated

import typer

from claimwatch.errors import EventError, Exit
from claimwatch.events import Event, Record, read_records
from claimwatch.events.arrivals import as_they_arrive
from claimwatch.events.files import STDIN
from claimwatch.judge.policy import unchecked_verdict
from claimwatch.report.terminal import TerminalReport, safe_json, safe_text
from claimwatch.settings.checker import CheckerSettings
from claimwatch.verdict import Status, Verdict

if TYPE_CHECKING:
    from claimwatch.checker import Checker

# Cores idle at the end of each batch, so a batch is many calls long.
_CALLS_PER_BATCH = 64


def command(
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="JSON Lines, JSON, CSV or TSV; - for standard input.")
    ],
    settings: CheckerSettings,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print one verdict a line, in input order, and nothing else.")
    ] = False,
    fail_on_flag: Annotated[
        bool, typer.Option("--fail-on-flag", help="Exit with status 1 if any reply is flagged.")
    ] = False,
) -> None:
    """Check a file of events, and show each flagged claim with its evidence."""
    records = read_records(file, settings)
    if file != STDIN:  # a file in no known format is refused before the model loads
        records = chain(list(islice(records, 1)), records)

    from claimwatch.checker import Checker

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8" if as_json else None, errors="backslashreplace")
    report = TerminalReport(sys.stdout)
    statuses: Counter[Status] = Counter()
    unreadable = 0
    try:
        for event, verdict, error in _outcomes(records, Checker(settings), settings):
            statuses[verdict.status] += 1
            if error:
                unreadable += 1
                print(f"claimwatch: {safe_text(str(error))}", file=sys.stderr)
            if as_json:
                print(safe_json(verdict.to_json()), flush=True)
            else:
                report.show(event, verdict)
        if not as_json:
            report.summarise(statuses)
    except BrokenPipeError:
        # The reader has left, as `head` does. Python would flush stdout again on exit, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise typer.Exit(Exit.COULD_NOT_RUN) from None
    if fail_on_flag and statuses["flagged"]:
        raise typer.Exit(Exit.GATE_FAILED)
    if unreadable:
        raise typer.Exit(Exit.UNREADABLE_INPUT)


def _outcomes(
    records: Iterator[Record], checker: "Checker", settings: CheckerSettings
) -> Iterator[tuple[Event, Verdict, EventError | None]]:
    """One verdict a record, in order. A record that is no event is `unchecked`, with its error."""
    size = max(_CALLS_PER_BATCH, 2 * checker.threads * checker.batch_size)
    for batch in as_they_arrive(records, size):
        decoded = [record.event_or_error(settings) for record in batch]
        verdicts = checker.check_stream(event for event in decoded if isinstance(event, Event))
        for record, event in zip(batch, decoded, strict=True):
            if isinstance(event, Event):
                yield event, next(verdicts), None
            else:
                stand_in = record.stand_in(settings)
                yield stand_in, unchecked_verdict(stand_in, event.reason, settings), event
