"""Grown trees, and their class log-likelihoods."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rejectwidgets.core.trees.binning import N_BINS, Binning
from rejectwidgets.core.trees.bitsets import BitsetTrees
from rejectwidgets.core.trees.nodes import Nodes

BLOCK = 40_000  # pairs of a tree and a row that descend together, within the processor's cache
LEVELS = 3  # between two looks at which of them have arrived
BITSET_ROWS, BITSET_NODES = 2000, 1200  # bitsets gain from that many rows, up to that size of tree
SMOOTHING = 0.05  # added to a forest's likelihood ratios, so that no class is impossible


class Trees(Nodes):
    """Trees that score rows."""

    @classmethod
    def joined(cls, parts: Sequence[Trees]) -> Trees:
        nodes = np.cumsum([0, *(len(part.features) for part in parts)]).tolist()
        values = np.cumsum([0, *(len(part.values) for part in parts)]).tolist()
        return cls(
            np.concatenate([part.roots + nodes[i] for i, part in enumerate(parts)]),
            np.concatenate([part.features for part in parts]),
            np.concatenate([part.thresholds for part in parts]),
            np.concatenate([part.children + nodes[i] for i, part in enumerate(parts)]),
            np.concatenate([part.leaves + values[i] for i, part in enumerate(parts)]),
            np.concatenate([part.values for part in parts]),
        )

    def total(self, bins: np.ndarray) -> np.ndarray:
        """Sum, over the trees, the values of the leaves that rows (n, d) fall in."""
        if len(bins) >= BITSET_ROWS and len(self.features) <= BITSET_NODES * len(self.roots):
            return self._bitsets.total(bins)
        total = np.zeros((len(bins), self.values.shape[1]))
        at_once = max(1, BLOCK // len(bins))
        for first in range(0, len(self.roots), at_once):
            nodes = self._descend(self.roots[first : first + at_once], bins)
            total += self.values.take(self.leaves.take(nodes), axis=0).sum(axis=0, dtype=float)
        return total

    @cached_property
    def _bitsets(self) -> BitsetTrees:
        return BitsetTrees(self)

    @cached_property
    def _indices(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        # `take` would widen narrower indices at every call.
        is_inner = self.children[:, 0] != np.arange(len(self.children))
        return self.features.astype(np.intp), self.children.astype(np.intp).ravel(), is_inner

    def _descend(self, roots: np.ndarray, bins: np.ndarray) -> np.ndarray:
        """Return the leaf (trees, n) of each row."""
        (features, children, is_inner), flat = self._indices, bins.ravel()
        nodes = np.repeat(roots.astype(np.intp), len(bins))
        starts = np.tile(np.arange(len(bins)) * bins.shape[1], len(roots))
        arrived, places = np.empty_like(nodes), np.arange(len(nodes))
        while len(nodes):
            for _ in range(LEVELS):
                right = flat.take(starts + features.take(nodes)) > self.thresholds.take(nodes)
                nodes += nodes
                nodes += right
                nodes = children.take(nodes)
            inner = is_inner.take(nodes)
            if np.count_nonzero(inner) < 0.7 * len(nodes):
                arrived[places], going = nodes, np.flatnonzero(inner)
                nodes, starts, places = nodes.take(going), starts.take(going), places.take(going)
        return arrived.reshape(len(roots), -1)


@dataclass(frozen=True, eq=False)
class Ensemble:
    """A forest, whose trees sum to likelihood ratios, or boosted trees, which sum to their logs."""

    kind: str  # "forest" or "boosting"
    binning: Binning
    trees: Trees

    @classmethod
    def of(cls, kind: str, binning: Binning, trees: Trees) -> Ensemble:
        """Keep only the features that the trees use, and one threshold for each distinct edge."""
        used, features = np.unique(trees.features, return_inverse=True)
        first = [[*edges.searchsorted(edges), N_BINS - 1] for edges in binning.edges[used]]
        thresholds = np.array(first, np.uint8)[features, trees.thresholds]
        trees = replace(trees, features=features.astype(np.int32), thresholds=thresholds)
        return cls(kind, binning.take(used), trees)

    def log_likelihoods(self, rows: np.ndarray) -> np.ndarray:
        """Return those (K, n) of rows in the caller's units, up to a term that classes share."""
        return log_likelihoods(self.kind, self.trees.total(self.binning.apply(rows)))


def log_likelihoods(kind: str, totals: np.ndarray) -> np.ndarray:
    """Turn the trees' totals (n, outputs) into (K, n). Boosting has one output for two classes."""
    if kind == "forest":
        return np.log(totals.T + SMOOTHING)
    return totals.T if totals.shape[1] > 1 else np.vstack([np.zeros_like(totals.T), totals.T])
