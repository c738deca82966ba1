"""DeBERTa's disentangled attention: content to content, content to position and position to content.

Heads run one after another. A head's score matrices then stay in the CPU's cache, and take a twelfth of
the memory that all heads at once would.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from claimwatch.nli.builder.checkpoint import Floats
from claimwatch.nli.builder.graph import Graph, ints


@dataclass(frozen=True, slots=True)
class Distances:
    """Graph values that place each query against each key, for one input.

    `start` and `end` bound the rows of a position table that the input's length can reach, and
    `index` [batch, queries, keys] points into those rows. `mask` [batch, 1, keys] is added to the scores.
    """

    start: str
    end: str
    index: str
    mask: str | None


def position_rows(buckets: int, longest: int, max_tokens: int) -> NDArray[np.int32]:
    """The position table's row for each distance from -max_tokens to max_tokens. Far ones share rows."""
    distance = np.arange(-max_tokens, max_tokens + 1)
    near = buckets // 2
    far = np.maximum(np.abs(distance), near)
    shared = np.ceil(np.log(far / near) / math.log((longest - 1) / near) * (near - 1)) + near
    bucket = np.where(np.abs(distance) <= near, distance, shared * np.sign(distance))
    return np.clip(bucket + buckets, 0, 2 * buckets - 1).astype(np.int32)


def measure_distances(graph: Graph, ids: str, mask: str | None, rows: NDArray[np.int32]) -> Distances:
    table, middle = graph.constant(rows), len(rows) // 2
    length = graph.op("Shape", ids, start=1)
    start = graph.op("Gather", table, graph.op("Sub", ints(middle + 1), length))
    last = graph.op("Gather", table, graph.op("Add", ints(middle - 1), length))
    keys = graph.op("Slice", np.arange(middle), ints(0), length)
    queries = graph.op("Unsqueeze", graph.op("Add", keys, ints(middle)), ints(1))
    index = graph.op("Gather", graph.op("Sub", table, start), graph.op("Sub", queries, keys))
    index = graph.op("Expand", index, graph.op("Concat", graph.op("Shape", ids), length, axis=0))
    if mask:
        # Low enough to vanish in the softmax, and far from the limit of fp16.
        mask = graph.op("Gather", np.array([-1e4, 0], np.float32), graph.op("Unsqueeze", mask, ints(1)))
    return Distances(start, graph.op("Add", last, np.ones(1, np.int32)), index, mask)


def attend(
    graph: Graph,
    heads: list[tuple[str, str, str]],
    position_queries: Floats,
    position_keys: Floats,
    distances: Distances,
) -> str:
    """Attention over each head's (query, key, value). The position tables are [rows, hidden]."""
    scale = 1 / math.sqrt(3 * position_keys.shape[1] // len(heads))
    tables = (
        np.split(table * np.float32(scale), len(heads), 1) for table in (position_queries, position_keys)
    )
    attended = []
    for (query, key, value), *own_tables in zip(heads, *tables, strict=True):
        by_query, by_key = (graph.op("Slice", table, distances.start, distances.end) for table in own_tables)
        to_position = graph.op("FusedMatMul", query, by_key, transB=1)
        # As [rows, keys], so that the gather lands in [queries, keys] with no transposition.
        from_position = graph.op("FusedMatMul", by_query, key, transB=1)
        if distances.mask:
            from_position = graph.op("Add", from_position, distances.mask)
        bias = graph.op(
            "Add",
            graph.op("GatherElements", to_position, distances.index, axis=2),
            graph.op("GatherElements", from_position, distances.index, axis=1),
        )
        bias = graph.op("Unsqueeze", bias, ints(1))
        attended.append(
            graph.op("MultiHeadAttention", query, key, value, "", "", bias, num_heads=1, scale=scale)
        )
    return graph.op("Concat", *attended, axis=-1)
