import json

import numpy as np
import pytest
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, pre_tokenizers

from claimwatch.bench.baselines import Round, installed, open_recipes, summarise, tutorial_pairs
from claimwatch.bench.summary import Spread
from claimwatch.bench.timing import Run
from claimwatch.core.verdict import Triplet, Verdict
from claimwatch.events import Event, Passage

EVENT = Event("e", "It is open.", (Passage("open " * 600), Passage({"café": True})))
FACT = {"claim": "It is open.", "span": (0, 11), "label": "supported", "flagged": False, "score": 0}
VERDICT = Verdict(
    id="e",
    status="grounded",
    action="pass",
    triplets=(
        Triplet(subject="shop", relation="is", object="open", **FACT),
        Triplet(subject=None, relation=None, object=None, **FACT),
    ),
)


def write_tiny_model(folder):
    """The real architecture, small enough to export at once. transformers makes up the missing weights."""
    folder.mkdir()
    sizes = dict.fromkeys(("vocab_size", "hidden_size", "pooler_hidden_size", "intermediate_size"), 8)
    config = {"model_type": "deberta-v2", "num_hidden_layers": 1, "num_attention_heads": 1, **sizes}
    (folder / "config.json").write_text(json.dumps(config))
    embeddings = {"deberta.embeddings.word_embeddings.weight": np.eye(8, dtype=np.float32)}
    save_file(embeddings, folder / "model.safetensors", {"format": "pt"})
    words = Tokenizer(models.WordLevel({"?": 0, "open": 1}, "?"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    words.save(str(folder / "tokenizer.json"))
    (folder / "tokenizer_config.json").write_text('{"tokenizer_class": "PreTrainedTokenizerFast"}')


def run(core_seconds):
    return Run([VERDICT], 1, core_seconds, [1], {}, 0, 0, 0, 0)


def test_the_recipe_reads_bare_triplets_against_the_whole_context():
    pairs = tutorial_pairs(EVENT, VERDICT)
    assert [pair.hypothesis for pair in pairs] == ["shop is open", "It is open."]
    assert {pair.premise for pair in pairs} == {"open " * 600 + '\n{"café": true}'}


def test_the_speedup_pools_the_rounds():
    rounds = [Round(run(1), {"recipe": (10, 0)}), Round(run(3), {"recipe": (90, 0)})]
    baseline = summarise(rounds)["recipe"]
    assert (baseline.speedup, baseline.core_seconds_per_event) == (Spread(25, 10, 30), 50)


@pytest.mark.skipif(not installed(), reason="needs the extra `export`")
def test_both_recipes_run_on_pairs_cut_at_512_tokens(tmp_path):
    write_tiny_model(tmp_path / "weights")
    with open_recipes(tmp_path / "weights", tmp_path / "int8") as recipes:
        theirs = recipes.follow([EVENT], run(1)).theirs
    assert {name: tokens for name, (_, tokens) in theirs.items()} == {
        "transformers": 1024,
        "optimum_int8": 1024,
    }
    assert b"MatMulInteger" in (tmp_path / "int8/model_quantized.onnx").read_bytes()
