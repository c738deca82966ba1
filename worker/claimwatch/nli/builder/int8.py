"""The graph's products in 8 bits, close enough to fp32 to give the same labels, on any CPU.

A few channels of DeBERTa's activations are far larger than the rest, and plain quantization loses the
others. So each channel is centred and scaled first, with the inverse folded into the weights, and each
token gets a scale of its own. No scale is shared between tokens or pairs.
"""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from claimwatch.nli.builder.arithmetic import Arithmetic
from claimwatch.nli.builder.checkpoint import Floats, Linear, Table
from claimwatch.nli.builder.graph import Graph, ints

# Real inputs of each product, by its name: [tokens, channels] from each calibration pass.
Samples = dict[str, list[NDArray[np.float16]]]

_TINY = np.float32(1e-12)
_ROWS_AT_ONCE = 4096
K = dict(alpha=0.5, centre=True, full=False, floor=50, stat="max", gelu_zero=128)


class Int8(Arithmetic):
    """The products in `exact` stay in fp32."""

    batches = False

    def __init__(self, samples: Samples, exact: Collection[str] = ()) -> None:
        super().__init__()
        self._samples, self._exact = samples, exact
        self.errors: dict[str, float] = {}

    def embed(self, graph: Graph, table: Table, ids: str) -> str:
        integers, steps = np.empty(table.shape, np.int8), np.empty((len(table), 1), np.float32)
        for start in range(0, len(table), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            integers[part], steps[part] = _quantize_rows(table[part].astype(np.float32))
        rows = graph.cast(graph.op("Gather", integers, ids), np.float32)
        return graph.op("Mul", rows, graph.op("Gather", steps, ids))

    def multiply(self, graph: Graph, x: str, linear: Linear) -> tuple[str, Floats]:
        if linear.name in self._exact:
            return super().multiply(graph, x, linear)
        sample = np.concatenate(self._samples[linear.name], dtype=np.float32)
        mean = sample.mean(0)
        wide = linear.weight.shape[0] > linear.weight.shape[1]
        centre = mean if K["centre"] and not wide else np.zeros_like(mean)
        smoothing = _smoothing(sample - centre, linear.weight)
        weight, weight_steps = quantize_weight(linear.weight * smoothing[:, None])
        # What centring took away, and what rounding the weights does to the average input.
        bias = linear.bias + mean @ linear.weight - (mean - centre) / smoothing @ weight * weight_steps

        few = sample[:: max(1, len(sample) // 64)]
        integers, steps = _quantize_rows((few - centre) / smoothing)
        wanted = few @ linear.weight + linear.bias
        error = integers @ weight * steps * weight_steps + bias - wanted
        self.errors[linear.name] = float(np.square(error).mean() / (wanted.var(0).mean() + _TINY))

        if centre.any():
            x = graph.op("Sub", x, centre)
        x = graph.op("Mul", x, 1 / smoothing)
        return _integer_product(graph, x, weight, weight_steps), bias


def quantize_weight(weight: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Integers [in, out] and each column's step, such that no CPU saturates on them.

    Without VNNI, x86 adds the products of rows 2k and 2k+1 in 16 bits. That is safe when two such weights
    of one sign sum to 128 at most, which costs half a bit where halving every weight would cost one.
    """
    even = len(weight) // 2 * 2
    pairs = np.abs(weight[0:even:2] + weight[1:even:2]).max(0)
    steps = np.maximum(np.maximum(np.abs(weight).max(0), pairs * (not K["full"])), _TINY) / 127
    return np.rint(weight / steps).astype(np.int8), steps


def _quantize_rows(rows: Floats) -> tuple[Floats, Floats]:
    steps = np.maximum(np.abs(rows).max(1, keepdims=True), _TINY) / 127
    return np.rint(rows / steps), steps


def _smoothing(sample: Floats, weight: Floats) -> Floats:
    """What to divide each channel by, to share its range between the activations and the weights."""
    if K["stat"] == "max":
        activations, weights = np.abs(sample).max(0), np.abs(weight).max(1)
    else:
        activations, weights = np.abs(sample).max(0), np.sqrt(np.square(weight).mean(1))
    # A channel that was quiet in the sample may not be quiet in service.
    activations = np.maximum(activations, np.percentile(activations, K["floor"])) + _TINY
    weights = np.maximum(weights, np.median(weights) / 4) + _TINY
    return (activations ** K["alpha"] / weights ** (1 - K["alpha"])).astype(np.float32)


def _integer_product(graph: Graph, x: str, weight: NDArray[np.int8], weight_steps: Floats) -> str:
    """x [1, tokens, in] times the weight, with one scale for each token."""
    last, zero = ints(-1), np.array(128, np.uint8)
    peak = graph.op(
        "Max",
        graph.op("ReduceMax", x, last),
        graph.op("Neg", graph.op("ReduceMin", x, last)),
        np.array(_TINY),
    )
    steps = graph.op("Mul", peak, np.array(1 / 127, np.float32))
    flat = graph.op("Reshape", steps, last)
    quantized = graph.op(
        "QuantizeLinear", x, flat, graph.op("Expand", zero, graph.op("Shape", flat)), axis=-2
    )
    return graph.op("MatMulIntegerToFloat", quantized, weight, steps, weight_steps, zero)
