"""One training run, from labelled rows to an adapter file."""

import hashlib
import json
from collections.abc import Callable, Iterable
from pathlib import Path

import torch

from claimwatch.core.errors import UsageError
from claimwatch.evaluate.labelled import Labelled
from claimwatch.extract import Extractor
from claimwatch.nli.adapter import LORA_A, Adapter, read_adapter, write_adapter
from claimwatch.nli.labels import read_labels
from claimwatch.nli.reading import LABELS
from claimwatch.nli.sources import WEIGHTS, file_sha256, find_source, weights_folder
from claimwatch.nli.tokens import PairTokenizer
from claimwatch.settings.training import TrainingSettings
from claimwatch.training.examples import Example, make_examples
from claimwatch.training.loop import Schedule, fit
from claimwatch.training.loss import Loss, example_loss
from claimwatch.training.network import Network

_QUANTIZATION_EXAMPLES = 12


def train(
    rows: Iterable[Labelled],
    output: Path,
    settings: TrainingSettings,
    report: Callable[[int, int, float], None],
    loss_of: Loss = example_loss,
    examples_of: Callable[[Labelled, Extractor, PairTokenizer, int], Iterable[Example]] = make_examples,
) -> None:
    """Write an adapter to `output`. The same data and settings resume an interrupted run."""
    source = find_source(settings.initial_model, settings.base_weights)
    folder = weights_folder(source)
    extractor, tokenizer = Extractor(settings), PairTokenizer(folder)
    rows = list(rows)
    if len({row.faulty for row in rows}) < 2:
        raise UsageError("training needs both grounded and hallucinated replies; add the missing kind")
    examples = [e for row in rows for e in examples_of(row, extractor, tokenizer, settings.evidence_tokens)]
    if not examples:
        raise UsageError("no reply has both a claim and a context, so there is nothing to train on")

    torch.set_num_threads(1)
    torch.manual_seed(settings.seed)
    network = trainable_network(folder, source.adapter, settings)
    if settings.arithmetic == "int8":
        spread = examples[:: max(1, len(examples) // _QUANTIZATION_EXAMPLES)]
        network.quantize((torch.tensor(e.ids), slice(e.rows.start, e.rows.stop)) for e in spread)
    run = hashlib.sha256(repr((examples, settings.model_dump(exclude={"threads"}))).encode()).hexdigest()
    checkpoint = output.with_suffix(f".{run[:12]}.checkpoint")
    schedule = Schedule(settings.epochs, settings.learning_rate, settings.seed)
    fit(network, examples, schedule, settings.threads, checkpoint, report, loss_of)
    base = source.repository or source.name
    checksum = source.sha256 or file_sha256(folder / WEIGHTS)
    tensors = network.adapter_tensors()
    write_adapter(
        output, Adapter(base, source.revision, checksum, tensors, joint_layers=network.joint_layers)
    )
    checkpoint.unlink(missing_ok=True)


def trainable_network(folder: Path, adapter: Path | None, settings: TrainingSettings) -> Network:
    config = json.loads((folder / "config.json").read_text())
    labels = read_labels(config["id2label"])
    if not config.get("share_att_key") or len(labels) != len(LABELS):
        raise UsageError("only three-label DeBERTa-v3 models can be trained; change --initial-model")
    label_rows = [labels.index(label) for label in LABELS]
    dtype = torch.bfloat16 if settings.arithmetic == "bfloat16" else torch.float32
    if adapter is None:
        return Network(folder, label_rows, settings.rank, settings.layers, dtype, settings.joint_layers)
    initial = read_adapter(adapter)
    tensors, joint = initial.tensors, settings.joint_layers or initial.joint_layers
    layers = max(settings.layers, sum(name.endswith(f"query_proj.weight{LORA_A}") for name in tensors))
    network = Network(folder, label_rows, len(tensors[f"pooler.dense.weight{LORA_A}"]), layers, dtype, joint)
    network.start_from(tensors)
    return network
