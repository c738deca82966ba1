"""Trains a small verifier on the labels and on a larger one's scores together.

    python models/recipe/distil.py TEACHER OUTPUT_FILE LABELLED_FILE...

The student is CLAIMWATCH_INITIAL_MODEL, and must have the teacher's tokenizer. The other settings of
`claimwatch train` come from the environment too.
"""

import sys
from functools import partial
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from claimwatch.evaluate.labelled import read_labelled
from claimwatch.nli.sources import find_source, weights_folder
from claimwatch.settings.input import InputSettings
from claimwatch.settings.training import TrainingSettings
from claimwatch.training.examples import IGNORED, Example
from claimwatch.training.loss import doubt, example_loss, peak
from claimwatch.training.network import Network
from claimwatch.training.run import train, trainable_network

LABEL_WEIGHT, TEACHER_WEIGHT, TOKEN_WEIGHT = 0.5, 0.7, 0.25
TEMPERATURE = 1.5


def disagreement(logits: Tensor, taught: Tensor, example: Example) -> Tensor:
    """Over each token's label, and over each statement's worst token."""
    counted, statements = torch.tensor(example.targets) != IGNORED, torch.tensor(example.statements)
    softened = [(own[counted] / TEMPERATURE).log_softmax(1) for own in (logits, taught)]
    loss = TOKEN_WEIGHT * functional.kl_div(*softened, log_target=True, reduction="sum")
    for statement in statements[counted].unique():
        own = counted & (statements == statement)
        wanted = doubt(taught[own]).max().sigmoid()
        loss = loss + functional.binary_cross_entropy_with_logits(peak(doubt(logits[own])), wanted)
    return loss


def taught_loss(teacher: Network, logits: Tensor, example: Example) -> Tensor:
    with torch.no_grad():
        taught = teacher.logits(torch.tensor(example.ids), slice(example.rows.start, example.rows.stop))
    by_labels = example_loss(logits, example)
    return LABEL_WEIGHT * by_labels + TEACHER_WEIGHT * disagreement(logits, taught, example)


def report(step: int, steps: int, loss: float) -> None:
    print(f"step {step} of {steps}, loss {loss:.3f}", flush=True)


def main(teacher_name: str, output: str, *files: str) -> None:
    settings = TrainingSettings.load()
    source = find_source(teacher_name, settings.base_weights)
    as_served = settings.model_copy(update={"joint_layers": None})
    teacher = trainable_network(weights_folder(source), source.adapter, as_served)
    rows = read_labelled(list(map(Path, files)), InputSettings.load())
    train(rows, Path(output), settings, report, partial(taught_loss, teacher))


if __name__ == "__main__":
    main(*sys.argv[1:])
