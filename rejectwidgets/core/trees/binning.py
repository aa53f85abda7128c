"""Features as bytes: each value's bin among 256, which is all that a tree needs of it."""

import numpy as np

N_BINS = 256
MAX_ROWS = 50_000  # more add nothing to the edges
UNREACHED = np.finfo(float).max


def bin_edges(rows: np.ndarray) -> np.ndarray:
    """Return the edges (d, 255). Few values are spread over all the bins, by repeating edges."""
    edges = np.full((rows.shape[1], N_BINS - 1), UNREACHED)
    for column, out in zip(rows[:: len(rows) // MAX_ROWS + 1].T, edges, strict=True):
        values, counts = np.unique(column, return_counts=True)
        below = np.arange(len(values) - 1)
        if len(values) > N_BINS:
            # Quantiles of the rows, and of the distinct values in case most rows share one.
            by_rows = counts.cumsum().searchsorted(np.linspace(0, counts.sum(), 194)[1:-1])
            by_values = np.linspace(0, len(below), 65)[1:-1].astype(int)
            below = np.union1d(np.minimum(by_rows, below[-1]), by_values)
        if len(below):
            below = below[np.arange(N_BINS - 1) * len(below) // (N_BINS - 1)]
            out[:] = values[below] / 2 + values[below + 1] / 2
    return edges


def binned(rows: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Return the bins (n, d) of rows."""
    bins = np.empty(rows.shape, dtype=np.uint8)
    for feature, column in enumerate(rows.T):
        bins[:, feature] = edges[feature].searchsorted(column)
    return bins
