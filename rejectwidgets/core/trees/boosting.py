"""Gradient boosting on histograms, with one tree for all classes.

Several models, each with its own training rows, grow side by side as one tree with several roots:
NumPy's cost for a call is then paid once.
"""

import math

import numpy as np
import scipy

from rejectwidgets.core.trees.binning import N_BINS
from rejectwidgets.core.trees.ensemble import Trees

DEPTH = 6
LEARNING_RATE, MAX_LEARNING_RATE = 0.14, 0.35
L2_PENALTY = 1.0
MIN_LEAF_ROWS = 5  # each of the mean Hessian
COLUMN_SHARE, MAX_COLUMNS = 0.8, 48  # for one tree
GAIN_NOISE = 0.8  # the share by which a column's gain may be lowered at random, at each node
# A row's chance to be used for a tree is this times its gradient and Hessian, plus that.
SAMPLING, MIN_CHANCE = 1.5, 0.03
MAX_SAMPLE = 10_000  # rows for one tree
MAX_OUTPUTS = 4  # splits for more classes are sought on random projections of the gradients
COARSE = 16  # a column is chosen on this many bins, and only its threshold on all


class Booster:
    """Adds a tree to each model in a round. `scores` holds the totals (models, n, outputs)."""

    def __init__(
        self,
        bins: np.ndarray,
        truth: np.ndarray,
        log_priors: np.ndarray,
        weights: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        """`weights` (models, n) is zero for the rows that a model must not see."""
        is_binary = len(log_priors) == 2
        self._offset = (np.diff(log_priors) if is_binary else log_priors).astype(np.float32)
        self.scores = np.zeros((*weights.shape, len(self._offset)), dtype=np.float32)
        self._bins, self._rng, self._train = bins, rng, np.flatnonzero(weights)
        self._weights = weights.ravel()[self._train, None].astype(np.float32)
        targets = np.eye(len(log_priors), dtype=np.float32)[:, -len(self._offset) :]
        self._targets = targets[truth[self._train % len(bins)]]
        self._coarse, self._sides, self._features = _coarse_columns(bins, rng)
        # Many rows or classes take many rounds, and can bear longer steps.
        size = max(1, len(bins) / MAX_SAMPLE) * max(1, len(self._offset) / MAX_OUTPUTS)
        self._rate = min(LEARNING_RATE * size**0.25, MAX_LEARNING_RATE)
        self._rounds: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []

    def advance(self) -> None:
        (n_models, n_rows, n_outputs), flat = self.scores.shape, self._bins.ravel()
        used, derivatives, min_hessian = self._sample()
        n_columns = min(math.ceil(COLUMN_SHARE * len(self._sides)), MAX_COLUMNS)
        columns = self._rng.permutation(len(self._sides))[:n_columns]
        coarse = self._coarse.take(columns, axis=1) + COARSE * np.arange(
            len(columns), dtype=np.int32
        )
        sketch, starts = self._sketch(derivatives), np.arange(n_rows) * self._bins.shape[1]
        hessians = sketch[:, sketch.shape[1] // 2 :] @ np.ones(sketch.shape[1] // 2, np.float32)
        nodes = np.repeat(np.arange(n_models), n_rows).reshape(n_models, n_rows)
        is_open, features, thresholds = np.ones(n_models, dtype=bool), [], []
        for _ in range(DEPTH):
            at = nodes.take(used)
            is_open &= np.bincount(at, hessians, len(is_open)) > 2 * min_hessian
            feature = np.zeros(len(is_open), dtype=np.int32)
            threshold = np.full(len(is_open), N_BINS - 1, dtype=np.uint8)
            if len(kept := np.flatnonzero(is_open.take(at))):
                places = (is_open.cumsum(dtype=np.int32) - 1).take(at.take(kept))
                sample = used.take(kept) % n_rows, places, sketch.take(kept, axis=0)
                feature[is_open], threshold[is_open] = self._splits(
                    *sample, columns, coarse, min_hessian
                )
            nodes = 2 * nodes + (flat.take(starts + feature.take(nodes)) > threshold.take(nodes))
            is_open = np.repeat(threshold < N_BINS - 1, 2)
            features.append(feature.reshape(n_models, -1))
            thresholds.append(threshold.reshape(n_models, -1))
        sums = _histogram(nodes.take(used).astype(np.int32)[:, None], len(is_open), derivatives)
        steps = self._rate * sums[:, :n_outputs] / (sums[:, n_outputs:] + L2_PENALTY)
        self.scores += steps.take(nodes, axis=0)
        values = steps.reshape(n_models, -1, n_outputs)
        self._rounds.append((np.hstack(features), np.hstack(thresholds), values))

    def _splits(
        self,
        rows: np.ndarray,
        nodes: np.ndarray,
        sketch: np.ndarray,
        columns: np.ndarray,
        coarse: np.ndarray,
        min_hessian: float,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the best feature and threshold of each node, from its rows."""
        n_nodes, width = int(nodes.max()) + 1, COARSE * len(columns)
        cells = coarse.take(rows, axis=0)
        cells += (width * nodes)[:, None]
        sums = _histogram(cells, n_nodes * width, sketch)
        features = self._best_features(sums, columns, min_hessian)
        values = self._bins.ravel().take(rows * self._bins.shape[1] + features.take(nodes))
        sums = _histogram((N_BINS * nodes + values)[:, None], n_nodes * N_BINS, sketch)
        return features, _best_thresholds(sums, min_hessian)

    def trees(self, n_rounds: int, models: list[int]) -> Trees:
        """Return the mean of some models, as they were after some rounds."""
        rounds, n_leaves = self._rounds[:n_rounds], 1 << DEPTH
        n_trees, node = len(rounds) * len(models), np.arange(2 * n_leaves - 1)
        features, thresholds = np.zeros((2, n_trees, len(node)), dtype=np.int32)
        features[:, : n_leaves - 1] = np.vstack([one[0][models] for one in rounds])
        thresholds[:, : n_leaves - 1] = np.vstack([one[1][models] for one in rounds])
        values = np.vstack([one[2][models] for one in rounds]) / len(models)
        leaf = node - (n_leaves - 1)
        children = np.where(leaf[:, None] >= 0, node[:, None], 2 * node[:, None] + [1, 2])
        roots = np.arange(n_trees) * len(node)
        return Trees(
            roots.astype(np.int32),
            features.ravel(),
            thresholds.ravel().astype(np.uint8),
            (roots[:, None, None] + children).reshape(-1, 2).astype(np.int32),
            (np.arange(n_trees)[:, None] * n_leaves + leaf.clip(0)).ravel().astype(np.int32),
            values.reshape(n_trees * n_leaves, -1),
        )

    def _sample(self) -> tuple[np.ndarray, np.ndarray, float]:
        """Draw the rows that are still uncertain, and weigh each by one over its chance.

        Return their places in `scores`, their negative gradients beside their Hessians, and the
        least Hessian of a leaf.
        """
        n_models, _, n_outputs = self.scores.shape
        logits = self.scores.reshape(-1, n_outputs).take(self._train, axis=0) + self._offset
        proba = (
            scipy.special.expit(logits) if n_outputs == 1 else scipy.special.softmax(logits, axis=1)
        )
        derivatives = self._weights * np.hstack([self._targets - proba, proba * (1 - proba)])
        size = np.abs(derivatives) @ np.ones(2 * n_outputs, dtype=np.float32)
        chance = np.minimum(SAMPLING / min(n_outputs, 2) * size + MIN_CHANCE, 1)
        chance *= min(1.0, n_models * MAX_SAMPLE / float(chance.sum()))
        drawn = np.flatnonzero(self._rng.random(len(chance), dtype=np.float32) < chance)
        min_hessian = MIN_LEAF_ROWS * n_outputs * float(derivatives[:, n_outputs:].mean())
        weighted = derivatives.take(drawn, axis=0) / chance[drawn, None]
        return self._train[drawn], weighted, min_hessian

    def _sketch(self, derivatives: np.ndarray) -> np.ndarray:
        gradients, hessians = np.hsplit(derivatives, 2)
        if gradients.shape[1] <= MAX_OUTPUTS:
            return derivatives
        shape = gradients.shape[1], MAX_OUTPUTS
        directions = self._rng.choice(np.array([-0.5, 0.5], dtype=np.float32), shape)
        return np.hstack([gradients @ directions, hessians @ directions**2])

    def _best_features(
        self, sums: np.ndarray, columns: np.ndarray, min_hessian: float
    ) -> np.ndarray:
        sums = sums.reshape(-1, len(columns), COARSE, sums.shape[1]).transpose(3, 1, 2, 0)
        left = np.ascontiguousarray((self._sides[columns] @ sums).transpose(0, 2, 1, 3))
        gains = _gains(left, min_hessian)  # (splits, columns, nodes)
        gains *= 1 - GAIN_NOISE * self._rng.random(gains.shape[1:], dtype=np.float32)
        return self._features[columns].T.ravel()[gains.reshape(-1, gains.shape[2]).argmax(axis=0)]


def _coarse_columns(
    bins: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return columns (n, c) of 16 bins, each holding one feature or four indicators as its bits.

    With them come each column's 16 splits: the bins on one side (c, 16, 16), and the feature
    (c, 16). The last split has all bins on that side.
    """
    is_indicator = ((bins == 0) | (bins == N_BINS - 1)).all(axis=0)
    ordered, indicators = np.flatnonzero(~is_indicator), np.flatnonzero(is_indicator)
    fours = np.resize(rng.permutation(indicators), (math.ceil(len(indicators) / 4), 4))
    packed = (bins[:, fours] & (1 << np.arange(4, dtype=np.uint8))).sum(axis=2, dtype=np.uint8)
    by_bit = (np.arange(COARSE) >> np.arange(COARSE)[:, None] % 4) & 1
    by_bit[-1] = 1
    return (
        np.ascontiguousarray(np.hstack([bins[:, ordered] // COARSE, packed])),
        np.array([np.tri(COARSE)] * len(ordered) + [by_bit] * len(fours), dtype=np.float32),
        np.vstack([np.repeat(ordered[:, None], COARSE, axis=1), np.tile(fours, 4)]),
    )


def _histogram(cells: np.ndarray, n_cells: int, values: np.ndarray) -> np.ndarray:
    """Add each row of `values` to each of that row's cells. It beats a `bincount` a column."""
    if values.shape[1] == 2:  # a gradient and its Hessian are added fastest as a complex number
        sums, pairs = np.zeros(n_cells, np.complex64), values.view(np.complex64)
        np.add.at(sums, cells.ravel(), pairs.repeat(cells.shape[1]))
        return sums.view(np.float32).reshape(-1, 2)
    ends = np.arange(0, cells.size + 1, cells.shape[1], dtype=np.int32)
    ones = np.ones(cells.size, dtype=np.float32)
    return scipy.sparse.csc_array((ones, cells.ravel(), ends), shape=(n_cells, len(cells))) @ values


def _gains(left: np.ndarray, min_hessian: float) -> np.ndarray:
    """Return each split's gain, from sums (2 · outputs, splits, ...) that end in the total."""
    half, right = len(left) // 2, left[:, -1:] - left
    first, second = (side[:half] ** 2 / (side[half:] + L2_PENALTY) for side in (left, right))
    gains = (first + second).sum(axis=0)
    gains -= gains[-1]
    return gains * (np.minimum(left[half:].sum(axis=0), right[half:].sum(axis=0)) > min_hessian)


def _best_thresholds(sums: np.ndarray, min_hessian: float) -> np.ndarray:
    """A node that gains nothing sends every row to its first child."""
    left = sums.reshape(-1, N_BINS, sums.shape[1]).view(np.complex64).cumsum(axis=1)  # two at once
    gains = _gains(np.ascontiguousarray(left.view(np.float32).T), min_hessian)
    # Empty bins tie; the middle of them leaves the widest margin.
    first, last = gains.argmax(axis=0), N_BINS - 1 - gains[::-1].argmax(axis=0)
    middle, nodes = (first + last) // 2, np.arange(gains.shape[1])
    best = np.where(gains[middle, nodes] == gains[first, nodes], middle, first)
    return np.where(gains[first, nodes] > 0, best, N_BINS - 1).astype(np.uint8)
