import pytest
from safetensors.numpy import load_file, save_file

from claimwatch.nli import LABELS, Pair
from claimwatch.nli.adapter import read_adapter
from claimwatch.nli.builder.arithmetic import Arithmetic
from claimwatch.nli.builder.deberta import MAX_TOKENS
from claimwatch.nli.builder.networks import Lean
from claimwatch.nli.builder.probes import load_probes
from claimwatch.nli.manifest import GRAPH, Layout
from claimwatch.nli.sources import WEIGHTS, find_source, weights_folder
from claimwatch.nli.tokens import EncodedPair, PairTokenizer
from tests.nli.fp16_range import values_out_of_range
from tests.nli.tiny import PAIR, write_deberta

LAYOUT = Layout(head="token", labels=LABELS, max_tokens=MAX_TOKENS, pad_id=0)
RECORD = Pair('{"order": "#W5842", "items": [{"price": 1999.95, "qty": 0}], "paid": null}', "€2,000 is due.")


@pytest.mark.parametrize("name", ["verifier", "fast-verifier"])
def test_no_value_of_the_default_models_comes_near_the_limit_of_fp16(tmp_path, name):
    source = find_source(name)
    weights = weights_folder(source)
    Lean(weights, read_adapter(source.adapter)).write(tmp_path / GRAPH, Arithmetic(), half=True)
    tokenizer = PairTokenizer(weights)
    first, *others = (probe.pair for probe in load_probes(tokenizer, LAYOUT, multilingual=False)[1])
    evidence = [token for pair in others for token in pair.ids[1 : pair.rows.start - 1]]
    ids = [first.ids[0], *evidence[: MAX_TOKENS - len(first.ids)], *first.ids[1:]]
    assert len(ids) == MAX_TOKENS
    longest = EncodedPair(ids, [0] * MAX_TOKENS, range(0), ())
    padded = [tokenizer.encode(pair) for pair in (PAIR, RECORD, Pair("", "No."), Pair("- " * 40, "!" * 9))]
    assert values_out_of_range(tmp_path / GRAPH, LAYOUT, [[first], padded, [longest]]) == {}


@pytest.mark.parametrize(
    ("parts", "factor", "operator"),
    [
        (["output.dense"], 50_000, "MatMul"),
        (["attention.self.query_proj", "attention.self.key_proj"], 100, "inside MultiHeadAttention"),
    ],
)
def test_an_overflow_is_found(tmp_path, parts, factor, operator):
    weights = write_deberta(tmp_path / "tiny")
    tensors = load_file(weights / WEIGHTS)
    for part in parts:
        tensors[f"deberta.encoder.layer.0.{part}.weight"] *= factor
    save_file(tensors, weights / WEIGHTS)
    Lean(weights, None).write(tmp_path / GRAPH, Arithmetic(), half=True)
    found = values_out_of_range(tmp_path / GRAPH, LAYOUT, [[PairTokenizer(weights).encode(PAIR)]])
    assert any(name.startswith(operator) for name in found)
