"""The GraphEval tutorials' recipe: each bare triplet against the whole context, cut at 512 tokens.

This runs in the child process of `baselines`, on one thread, where a recipe costs the fewest core-seconds.
"""

import logging
import os
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from typing import Any

from claimwatch.nli.reading import Pair

RECIPES = ("transformers", "optimum_int8")

_MAX_TOKENS = 512
_QUANTIZED = "model_quantized.onnx"
_loaded: dict[str, Any] = {}


def load(weights: Path, export: Path) -> None:
    """Load both recipes and warm them up. optimum's int8 export is made in `export` if it is not there."""
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # What libraries print must stay out of the report.
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    import onnxruntime
    import torch
    import transformers
    from optimum.onnxruntime import ORTModelForSequenceClassification

    torch.set_num_threads(1)
    if not (export / _QUANTIZED).is_file():
        _export(weights, export)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    _loaded["tokenizer"] = transformers.AutoTokenizer.from_pretrained(weights)  # type: ignore[no-untyped-call]
    _loaded["transformers"] = transformers.AutoModelForSequenceClassification.from_pretrained(weights).eval()
    _loaded["optimum_int8"] = ORTModelForSequenceClassification.from_pretrained(
        export, file_name=_QUANTIZED, session_options=options
    )
    for recipe in RECIPES:
        run(recipe, [Pair("The shop opens at nine.", "shop opens at nine")])


def run(recipe: str, pairs: Sequence[Pair]) -> tuple[float, int]:
    """The core-seconds that the pairs take, one at a time, and the tokens that were read."""
    import torch

    tokens, started = 0, process_time()
    with torch.inference_mode():
        for pair in pairs:
            inputs = _loaded["tokenizer"](*pair, truncation=True, max_length=_MAX_TOKENS, return_tensors="pt")
            _loaded[recipe](**inputs).logits.softmax(-1)
            tokens += inputs["input_ids"].shape[1]
    return process_time() - started, tokens


def _export(weights: Path, export: Path) -> None:
    from optimum.onnxruntime import AutoQuantizationConfig, ORTModelForSequenceClassification, ORTQuantizer

    export.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=export.parent) as scratch:
        model = ORTModelForSequenceClassification.from_pretrained(weights, export=True)
        # The preset for VNNI has signed weights, which make it the fastest of the presets without VNNI too.
        preset = AutoQuantizationConfig.avx512_vnni(is_static=False, per_channel=False)
        ORTQuantizer.from_pretrained(model).quantize(preset, save_dir=Path(scratch, "int8"))
        Path(scratch, "int8").replace(export)
