"""Where training starts: k-means in each class, with covariances shrunk toward the pooled one."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from rejectwidgets.core.mixture.density import Mixture
from rejectwidgets.core.mixture.recipes import Recipe
from rejectwidgets.core.mixture.scaling import Scaling
from rejectwidgets.core.mixture.shapes import shape_of

STUDENT_DOF = 8.0
K_MEANS_ROWS = 256  # for each centre; more add nothing to a start
LLOYD_STEPS = 8
NEIGHBOURS = 5  # how many exemplars a component reaches at the start


def start(
    recipe: Recipe,
    scaling: Scaling,
    X: np.ndarray,
    truth: np.ndarray,
    rng: np.random.Generator,
    given: list[np.ndarray] | None = None,
) -> Mixture:
    """Make the mixture that training starts from, for scaled cases (d, n) of every class.

    `given` holds each class's prototypes, in the caller's units.
    """
    means, offsets, log_weights = [], [], []
    for label, count in enumerate(recipe.counts(np.bincount(truth))):
        rows = X.T[truth == label].astype(float)
        if recipe.exemplars:
            centres, sizes = rows[rng.permutation(len(rows))[:count]], np.ones(count)
            offsets.append(rows - rows.mean(axis=0))
        else:
            centres = k_means(rows, count, rng) if given is None else scaling.apply(given[label]).T
            owner = nearest(rows, centres)
            offsets += [rows[owner == index] - centre for index, centre in enumerate(centres)]
            sizes = np.bincount(owner, minlength=len(centres)) + 1.0
        means.append(centres)
        log_weights.append(np.log(sizes / sizes.sum()))
    mixture = Mixture(
        scaling,
        np.array([len(centres) for centres in means]),
        np.vstack(means),
        np.concatenate(log_weights),
        shape_of(_factor(recipe, offsets)),
        math.inf if recipe.component == "gaussian" else STUDENT_DOF,
    )
    return (
        _narrowed(mixture, X[:, rng.permutation(len(truth))[:128]]) if recipe.exemplars else mixture
    )


def nearest(rows: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Return the index of each row's nearest centre. Rounding noise breaks no tie."""
    return ((centres * centres).sum(axis=1) / 2 - rows @ centres.T).round(9).argmin(axis=1)


def k_means(rows: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    """Return k centres. Unlike SciPy's, it takes fewer distinct rows than centres in silence."""
    if k == 1:
        return rows.mean(axis=0, keepdims=True)
    rows = rows[rng.permutation(len(rows))[: K_MEANS_ROWS * k]]
    centres = rows[np.arange(k) % len(rows)]
    for _ in range(LLOYD_STEPS):
        members = (nearest(rows, centres) == np.arange(k)[:, None]).astype(float)
        sizes = members.sum(axis=1, keepdims=True)
        centres = np.where(sizes > 0, members @ rows / np.maximum(sizes, 1), centres)
    return centres


def _factor(recipe: Recipe, offsets: list[np.ndarray]) -> np.ndarray:
    """Return the shape's factor, from the offsets (rows, d) of each component's rows."""
    pooled = np.vstack(offsets)
    n_rows, n_features = pooled.shape
    variances = (pooled * pooled).mean(axis=0)
    # The ridge grows as rows get scarce, and never vanishes: a feature may be constant.
    ridge = min(0.05 + 4 * n_features / n_rows, 4) * (variances.mean() + 0.01)
    if recipe.covariance == "isotropic":
        return np.full((1, 1), (variances.mean() + 1 / n_rows) ** -0.5)
    if recipe.covariance == "axes":
        return (variances + ridge)[None] ** -0.5
    if recipe.covariance == "diagonal":
        own = [((rows * rows).sum(axis=0) + 10 * variances) / (len(rows) + 10) for rows in offsets]
        return (np.array(own) + ridge) ** -0.5
    covariances = (pooled.T @ pooled / n_rows)[None]
    if recipe.covariance == "full":
        prior = 2 * n_features  # the pooled covariance counts as this many rows
        own = [(rows.T @ rows + prior * covariances[0]) / (len(rows) + prior) for rows in offsets]
        covariances = np.array(own)
    return np.linalg.inv(np.linalg.cholesky(covariances + ridge * np.eye(n_features)))


def _narrowed(mixture: Mixture, X: np.ndarray) -> Mixture:
    """Shrink exemplars from the width of their class to that of their neighbourhood."""
    distances, _ = mixture.shape.distances(mixture.means, X.astype(float))
    rank = min(NEIGHBOURS, len(distances) - 1)
    reach = np.partition(distances, rank, axis=0)[rank].mean() + 0.01
    factor = mixture.shape.factor * math.sqrt(2 * math.sqrt(len(X)) / reach)
    return replace(mixture, shape=shape_of(factor))


def own_prototypes(mixture: Mixture, X: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Return the prototype that each scaled case is itself, or −1. A class's only one is spared."""
    labels, means = mixture.labels.tolist(), mixture.means.astype(X.dtype)
    index = {
        (label, mean.tobytes()): place
        for place, (label, mean) in enumerate(zip(labels, means, strict=True))
        if mixture.counts[label] > 1
    }
    cases = zip(truth.tolist(), X.T, strict=True)
    return np.array([index.get((label, case.tobytes()), -1) for label, case in cases])
