"""Features as bytes: each value's bin among 256, which is all that a tree needs of it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

N_BINS = 256
MAX_ROWS = 50_000  # more add nothing to the edges
FEW_ROWS = 16  # so few are quicker to compare with every edge than to search for
BIN_ROWS = 3  # at least, between two cuts
# A little uneven, or an edge would often fall on a value, whose bin rounding would then decide.
EDGE_WEIGHTS = np.repeat([0.501, 0.499], BIN_ROWS) / BIN_ROWS
UNREACHED = np.finfo(float).max


@dataclass(frozen=True, eq=False)
class Binning:
    """The u features of trees, each made from a column of the caller's rows.

    An imputed column gives two: its gaps are in the highest bin of one, and in the lowest of the
    other. A single split can then send them either way ("missing incorporated in attributes").
    """

    columns: np.ndarray  # (u,)
    edges: np.ndarray  # (u, 255), in the caller's units
    gap_bins: np.ndarray  # (u,): the bin of the rows that the next column marks, or −1

    @classmethod
    def fit(cls, rows: np.ndarray) -> Binning:
        n_columns = rows.shape[1]
        imputed = [j for j in range(n_columns - 1) if _is_imputed(rows[:, j], rows[:, j + 1])]
        gap_bins = np.full(n_columns + len(imputed), -1)
        gap_bins[imputed], gap_bins[n_columns:] = N_BINS - 1, 0
        columns = np.array([*range(n_columns), *imputed])
        edges = np.array([_edges(column) for column in rows[:: len(rows) // MAX_ROWS + 1].T])
        return cls(columns, edges[columns], gap_bins)

    def take(self, features: np.ndarray) -> Binning:
        return Binning(self.columns[features], self.edges[features], self.gap_bins[features])

    def apply(self, rows: np.ndarray) -> np.ndarray:
        """Return the bins (n, u) of rows, in Fortran order."""
        bins = np.empty((len(self.columns), len(rows)), dtype=np.uint8)
        if len(rows) <= FEW_ROWS:
            bins[:] = (rows.T[self.columns, :, None] > self.edges[:, None]).sum(axis=2)
        else:
            for out, j, edges in zip(bins, self.columns, self.edges, strict=True):
                out[:] = _search(edges, rows[:, j].astype(float, copy=False))
        for feature in np.flatnonzero(self.gap_bins >= 0):
            bins[feature, rows[:, self.columns[feature] + 1] > 0.5] = self.gap_bins[feature]
        return bins.T


def _search(edges: np.ndarray, values: np.ndarray) -> np.ndarray:
    """As `searchsorted`, but some ten times as fast for indicators and small whole numbers."""
    if edges[0] == edges[-1]:
        return (values > edges[0]) * np.uint8(N_BINS - 1)
    low, high = float(values.min(initial=np.inf)), float(values.max(initial=-np.inf))
    if 0 <= high - low < len(values) / 2:
        steps = (values - low).astype(np.intp)
        if (low + steps == values).all():
            return edges.searchsorted(low + np.arange(steps.max() + 1)).take(steps)
    return edges.searchsorted(values)


def _is_imputed(column: np.ndarray, following: np.ndarray) -> bool:
    """Tell whether a column has one value wherever the following one, an indicator, is set."""
    marked = following == 1
    if not (marked.any() and (marked | (following == 0)).all()):
        return False
    return bool(column[marked].min() == column[marked].max()) and len(np.unique(column)) > 2


def _edges(column: np.ndarray) -> np.ndarray:
    """Return 255 edges. Few values are spread over all the bins, by repeating edges."""
    ordered = np.sort(column)
    cuts = np.flatnonzero(ordered[1:] > ordered[:-1]) + 1  # the number of rows below each
    if len(cuts) >= N_BINS:
        # Quantiles of the rows, and of the distinct values in case most rows share one.
        by_rows = cuts.searchsorted(np.linspace(0, len(column), 194)[1:-1])
        by_values = np.linspace(0, len(cuts), 65)[1:-1].astype(int)
        cuts = cuts[np.union1d(np.minimum(by_rows, len(cuts) - 1), by_values)]
    kept = [0]
    for cut in cuts.tolist():
        if kept[-1] + BIN_ROWS <= cut <= len(column) - BIN_ROWS:
            kept.append(cut)
    if len(kept) == 1:
        return np.full(N_BINS - 1, UNREACHED)
    cuts = np.array(kept[1:])[np.arange(N_BINS - 1) * (len(kept) - 1) // (N_BINS - 1)]
    # Midpoints of single values would give a whole column away, so a few rows on each side count.
    return (ordered[cuts[:, None] + np.arange(-BIN_ROWS, BIN_ROWS)] * EDGE_WEIGHTS).sum(axis=1)
