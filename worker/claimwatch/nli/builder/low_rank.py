"""Position tables in fewer dimensions. They are smooth in the distance, so about 26 of 64 are enough."""

import numpy as np

from claimwatch.nli.builder.arithmetic import Positions
from claimwatch.nli.builder.checkpoint import Floats

# The root mean square error allowed in an attention score, before the softmax.
TOLERANCE = 0.007


def shrink_positions(table: Floats, tokens: Floats) -> Positions:
    """The table at the least rank that keeps `tokens @ table.T` within the tolerance, if that saves work."""
    width = table.shape[1]
    moments = tokens.T.astype(np.float64) @ tokens / len(tokens)
    # Directions that the sample hardly used still count for something.
    root = np.linalg.cholesky(moments + np.eye(width) * (0.02 * np.trace(moments) / width + 1e-12))
    basis, strengths, _ = np.linalg.svd(table @ root, full_matrices=False)
    for rank in range(4, width * 3 // 4, 4):
        if np.square(strengths[rank:]).sum() / len(table) <= TOLERANCE**2:
            kept = basis[:, :rank].astype(np.float32)
            return Positions(kept, table.T @ kept)
    return Positions(table)
