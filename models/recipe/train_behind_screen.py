"""Trains the verifier on what the screen leaves it: the statements in doubt, with sparing evidence.

    python models/recipe/train_behind_screen.py OUTPUT_FILE LABELLED_FILE...

Such passes are the hard ones, and half as long. The settings of `claimwatch train` come from the environment.
"""

import random
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from distil import report

from claimwatch.check.evidence.index import LEAN, SPARING
from claimwatch.check.verify.cascade import is_worth_screening, unsettled, with_antecedents
from claimwatch.check.verify.token_scores import findings_by_token
from claimwatch.check.verify.windows import Planner
from claimwatch.evaluate.labelled import Labelled, read_labelled
from claimwatch.extract import Extractor
from claimwatch.nli import Model, load_model
from claimwatch.nli.tokens import PairTokenizer
from claimwatch.settings.checker import CheckerSettings
from claimwatch.settings.model import FAST_VERIFIER
from claimwatch.settings.training import TrainingSettings
from claimwatch.training.examples import SUPPORTED, Example, example_of, make_examples, statements_of
from claimwatch.training.run import train

WHOLE_SHARE = 0.15
"""Of long replies, for `--profile thorough`."""


def screened_examples(
    screen: Model, row: Labelled, extractor: Extractor, tokenizer: PairTokenizer, evidence_tokens: int
) -> Iterator[Example]:
    """A faulty statement is read though the screen would settle it."""
    whole = list(make_examples(row, extractor, tokenizer, evidence_tokens))
    if not whole or not whole[0].located or random.Random(row.event.response).random() < WHOLE_SHARE:
        return iter(whole)
    statements = statements_of(row.event, extractor)
    planner = Planner(row.event, statements, tokenizer.count, marks=True)
    if not is_worth_screening(planner, tokenizer.count):
        return iter(whole)
    windows = planner.plan(range(len(statements)), evidence_tokens, thrift=LEAN)
    readings = screen.read([window.pair for window in windows])
    doubted = unsettled(findings_by_token(dict(enumerate(statements)), windows, readings))
    tokens = (token for own in whole for token in zip(own.statements, own.targets, strict=True))
    faulty = {number for number, target in tokens if target > SUPPORTED}
    close = planner.plan(with_antecedents({*doubted, *faulty}, statements), evidence_tokens, thrift=SPARING)
    return filter(None, (example_of(row, statements, window, tokenizer) for window in close))


def main(output: str, *files: str) -> None:
    checking = CheckerSettings.load()
    examples_of = partial(screened_examples, load_model(checking, FAST_VERIFIER))
    rows = read_labelled(list(map(Path, files)), checking)
    train(rows, Path(output), TrainingSettings.load(), report, examples_of=examples_of)


if __name__ == "__main__":
    main(*sys.argv[1:])
