"""Scores for many categories: how far each one's class shares are from those of all rows."""

from collections.abc import Sequence

import numpy as np

from rejectwidgets.columns.target import Target

MAX_SCORES = 8  # of one column; more classes are projected on principal components
MIN_SMOOTHING, MAX_SMOOTHING = 1.0, 100.0  # in rows


def target_scores(
    places: np.ndarray, size: int, target: Target
) -> tuple[np.ndarray, tuple[str, ...], np.ndarray]:
    """Return the categories' scores, their names, and each row's scores by the other folds' rows.

    `places` has each row's category, or −1 for one that gets no score.
    """

    def totals(rows: np.ndarray | slice) -> np.ndarray:
        cells = places[rows] % (size + 1) * len(target.names) + target.truth[rows]
        sums = np.bincount(cells, target.weights[rows], (size + 1) * len(target.names))
        return sums.reshape(size + 1, -1)

    whole = totals(slice(None))
    smoothing = _smoothing(whole[:-1], target.shares)

    def departures(sums: np.ndarray) -> np.ndarray:
        counts = sums.sum(axis=1, keepdims=True)
        return ((sums - counts * sums.sum(axis=0) / counts.sum()) / (counts + smoothing))[:-1]

    axes, names = _axes(departures(whole), target)
    cross_fitted = np.zeros((len(places), len(names)))
    for fold in target.folds:
        scored = fold.held_out[places[fold.held_out] >= 0]
        cross_fitted[scored] = (departures(totals(fold.train)) @ axes)[places[scored]]
    return departures(whole) @ axes, names, cross_fitted


def _smoothing(sums: np.ndarray, shares: np.ndarray) -> float:
    """Return the empirical Bayes strength of the prior, by the method of moments.

    Pearson's χ² of the table (categories, classes) exceeds its degrees of freedom by as much as
    the categories' true shares differ.
    """
    counts = sums.sum(axis=1, keepdims=True)
    chi_square = ((sums - counts * shares) ** 2 / (counts * shares)).sum() / max(len(shares) - 1, 1)
    excess, pairs = chi_square - (len(sums) - 1), counts.sum() - len(sums)
    strength = pairs / excess - 1 if excess > 0 and pairs > 0 else MAX_SMOOTHING
    return float(np.clip(strength, MIN_SMOOTHING, MAX_SMOOTHING))


def _axes(departures: np.ndarray, target: Target) -> tuple[np.ndarray, tuple[str, ...]]:
    """Return the map (classes, scores) from departures to scores, and the scores' names."""
    outputs: Sequence[str] = target.outputs
    if len(outputs) <= MAX_SCORES:
        return np.eye(len(target.names))[:, -len(outputs) :], tuple(f"for {o}" for o in outputs)
    axes = np.linalg.eigh(departures.T @ departures).eigenvectors[:, : -MAX_SCORES - 1 : -1]
    return axes, tuple(str(number + 1) for number in range(MAX_SCORES))
