"""Measures what each part of the checker adds, by taking it away.

python models/recipe/ablate.py EVERY_NTH_ROW FILE...
"""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

from claimwatch.check.evidence import Index, Snippet, cut_evidence
from claimwatch.check.evidence.lookup import Lookup
from claimwatch.check.evidence.snippets import CountTokens
from claimwatch.cli.loading import load_checker
from claimwatch.evaluate.figures import measure
from claimwatch.evaluate.labelled import read_labelled
from claimwatch.evaluate.results import check_rows
from claimwatch.events import Event
from claimwatch.extract import Claim, Extractor, Statement
from claimwatch.settings.checker import CheckerSettings

FIGURES = ("balanced_accuracy", "auc", "false_flag_rate", "span_f1", "caught_at_10_false_flags")
_extract = Extractor.extract


def whole_sentences(extractor: Extractor, response: str, question: str | None) -> tuple[Statement, ...]:
    def merged(statement: Statement) -> Claim:
        focus = tuple(stretch for claim in statement.claims for stretch in claim.focus)
        return Claim(None, None, None, statement.text, statement.span, focus)

    return tuple(replace(s, claims=(merged(s),)) for s in _extract(extractor, response, question))


def without_calls(event: Event, count: CountTokens) -> list[Snippet]:
    """Results as bare documents, in the order in which they came."""
    context = tuple(replace(passage, origin="document", call=None) for passage in event.context)
    return cut_evidence(replace(event, context=context, tool_calls=()), count)


def from_the_top(index: Index, *_: Any) -> Iterator[int]:
    return iter(range(len(index.snippets)))


VARIANTS: dict[str, tuple[dict[str, Any], AbstractContextManager[Any]]] = {
    "default": ({}, nullcontext()),
    "no screen": ({"profile": "thorough"}, nullcontext()),
    "no exact checks": ({"exact_checks": False}, nullcontext()),
    "no marks": ({}, patch.object(Lookup, "trace", lambda _, statements: [[] for _ in statements])),
    "no workings": ({}, patch("claimwatch.check.verify.windows.workings", lambda *_: ())),
    "no calls": ({}, patch("claimwatch.check.verify.windows.cut_evidence", without_calls)),
    "no triplets": ({}, patch.object(Extractor, "extract", whole_sentences)),
    "no second look": ({"second_looks": 0}, nullcontext()),
    "no retrieval": ({"second_looks": 0}, patch.object(Index, "_by_worth", from_the_top)),
    "no training": ({"model": "base", "second_looks": 0}, nullcontext()),
}


def main(step: int, paths: list[Path]) -> None:
    settings = CheckerSettings.load()
    files = {path.stem: list(read_labelled([path], settings))[::step] for path in paths}
    default = load_checker(settings)
    for name, (changes, change_of_code) in VARIANTS.items():
        changed = settings.model_copy(update=changes)
        # One checker's cache of readings makes most variants free.
        checker = load_checker(changed) if changes.keys() & {"model", "profile"} else default
        checker.settings = changed
        for file, rows in files.items():
            with change_of_code:
                estimates = measure(check_rows(rows, checker)).estimates
            shown = (f"{figure} {100 * e.value:.1f}" for figure in FIGURES if (e := estimates[figure]))
            print(f"{name:<16} {file:<10} {len(rows)} rows:", *shown, flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]), [Path(argument) for argument in sys.argv[2:]])
