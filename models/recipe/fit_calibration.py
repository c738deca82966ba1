"""Fits a bundled calibration to replies that training did not see.

    python models/recipe/fit_calibration.py LABELLED_FILE NAME OUTPUT_FILE

The model is chosen as usual, by CLAIMWATCH_MODEL and CLAIMWATCH_PROFILE. Each `task` of the file is a kind of
traffic. All kinds weigh the same, and the bound on false blocks holds for each of them.
"""

import sys
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path
from typing import get_args

import numpy as np
import torch

from claimwatch.check.judge.calibration import Calibration, Feature
from claimwatch.check.judge.scoring import INVENTED_IDENTIFIER_SCORE, features_of
from claimwatch.check.readers import Reader, load_reader
from claimwatch.check.verify.batching import run_together
from claimwatch.check.verify.verifier import Verifier
from claimwatch.check.verify.windows import Planner
from claimwatch.evaluate.labelled import Labelled, read_labelled
from claimwatch.extract import Extractor
from claimwatch.nli import Model
from claimwatch.nli.sources import MULTILINGUAL_VERIFIER
from claimwatch.settings.checker import CheckerSettings
from claimwatch.training.examples import statements_of

FEATURES: tuple[Feature, ...] = get_args(Feature)
RIDGE = 0.002
FALSE_BLOCKS = 0.02
FALSE_FLAGS = 0.2
"""Of the calibration rows, which are harder and noisier than traffic."""


@dataclass(frozen=True)
class Reply:
    kind: str | None
    faulty: bool
    claims: list[dict[Feature, float]]
    contradicted: list[bool]

    def score(self, calibration: Calibration) -> float:
        return max(map(calibration.score, self.claims), default=0)

    def contradictions(self) -> "Reply":
        return replace(self, claims=list(compress(self.claims, self.contradicted)))


def read_replies(rows: Sequence[Labelled], reader: Reader, settings: CheckerSettings) -> list[Reply]:
    """The features of each row's claims, read as the checker would read them."""
    extractor, model = Extractor(settings), reader.model
    exact_checks = settings.model != MULTILINGUAL_VERIFIER

    def one(row: Labelled) -> Reply:
        statements = [s for s in statements_of(row.event, extractor) if s.asserts or model.reads_marks]
        planner = Planner(row.event, statements, model.count_tokens, model.reads_marks)
        [findings] = run_together([Verifier(model, planner, settings, reader.screen).verify()], Model.read)
        claims = [features_of(finding, len(findings), exact_checks) for finding in findings]
        return Reply(row.task, row.faulty, claims, [finding.contradicted for finding in findings])

    with ThreadPoolExecutor(settings.threads) as pool:
        return [reply for reply in pool.map(one, rows) if reply.claims]


def shares(replies: Sequence[Reply]) -> np.ndarray:
    """Weights that sum to 1, as if each kind were as common as any other, and half of it faulty."""
    sizes = Counter((reply.kind, reply.faulty) for reply in replies)
    return np.array([1 / len(sizes) / sizes[reply.kind, reply.faulty] for reply in replies])


def fit_weights(replies: Sequence[Reply]) -> dict[Feature, float]:
    """Logistic regression on each reply's worst claim, so that a long reply is not flagged for its length."""
    claims = [[[float(claim[name]) for name in FEATURES] for claim in reply.claims] for reply in replies]
    table = torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, claims)), batch_first=True)
    padding = table[:, :, FEATURES.index("bias")] == 0
    faulty, share = torch.tensor([float(reply.faulty) for reply in replies]), torch.tensor(shares(replies))
    weights = torch.tensor([float(name == "peak") for name in FEATURES], requires_grad=True)
    optimizer = torch.optim.Adam([weights], lr=0.02)
    for _ in range(1500):
        optimizer.zero_grad()
        worst = (table @ weights).masked_fill(padding, -1e9).max(1).values
        losses = torch.nn.functional.binary_cross_entropy_with_logits(worst, faulty, reduction="none")
        ((losses * share).sum() + RIDGE * weights.square().sum()).backward()
        optimizer.step()
    return {name: round(weight, 3) for name, weight in zip(FEATURES, weights.tolist(), strict=True)}


def flag_threshold(replies: Sequence[Reply], calibration: Calibration) -> float:
    """The best balanced accuracy, of the thresholds that flag at most `FALSE_FLAGS` of good replies."""
    scores = np.array([reply.score(calibration) for reply in replies])
    faulty, share = np.array([reply.faulty for reply in replies]), shares(replies)
    cuts = [step / 50 for step in range(1, 51)]
    allowed = [
        cut for cut in cuts if np.average(scores[~faulty] >= cut, weights=share[~faulty]) <= FALSE_FLAGS
    ]
    return max(allowed, key=lambda cut: (share[(scores >= cut) == faulty].sum(), cut))


def block_threshold(replies: Sequence[Reply], calibration: Calibration) -> float:
    """The lowest that at most `FALSE_BLOCKS` of the good replies of any one kind reach."""
    cuts = [calibration.flag]
    for kind in {reply.kind for reply in replies}:
        good = sorted(
            reply.score(calibration) for reply in replies if reply.kind == kind and not reply.faulty
        )
        cuts.append(float(np.floor(good[-1 - int(FALSE_BLOCKS * len(good))] * 1000 + 1) / 1000))
    return max(cuts)


def fit(replies: Sequence[Reply], name: str) -> Calibration:
    weights = fit_weights(replies)
    scores = Calibration(name=name, weights=weights, flag=0.5, block_contradicted=2, block_unsupported=2)
    scores = scores.model_copy(update={"flag": flag_threshold(replies, scores)})
    # A contradiction is the stronger evidence, so it gets most of the room. An invented id must still block.
    block = max(block_threshold(replies, scores), INVENTED_IDENTIFIER_SCORE)
    rest = [reply if reply.score(scores) >= block else reply.contradictions() for reply in replies]
    lower = block_threshold(rest, scores)
    return scores.model_copy(update={"block_contradicted": lower, "block_unsupported": block})


def main(path: str, name: str, output: str) -> None:
    settings = CheckerSettings.load()
    reader = load_reader(settings, settings.model, None, {})
    replies = read_replies(list(read_labelled([Path(path)], settings)), reader, settings)
    fit(replies, name).model_copy(update={"model": reader.name}).save(Path(output))


if __name__ == "__main__":
    main(*sys.argv[1:])
