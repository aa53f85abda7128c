"""Where training starts: k-means in each class, with covariances shrunk toward the pooled one."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from rejectwidgets.core.mixture.calibration import Labels
from rejectwidgets.core.mixture.candidates import MixtureSpec
from rejectwidgets.core.mixture.density import Mixture
from rejectwidgets.core.mixture.scaling import Scaling
from rejectwidgets.core.mixture.similarities import dissimilarities, shape_of

STUDENT_DOF = 8.0
K_MEANS_ROWS = 256  # for each centre; more add nothing to a start
LLOYD_STEPS = 8
NEIGHBOURS = 5  # how many exemplars a component reaches at the start


def initial_mixture(
    spec: MixtureSpec,
    scaling: Scaling,
    X: np.ndarray,
    labels: Labels,
    rng: np.random.Generator,
    given: list[np.ndarray] | None = None,
) -> Mixture:
    """Make the mixture that training starts from, for scaled cases (d, n) of every class.

    `given` holds each class's prototypes, in the caller's units.
    """
    truth, means, offsets, log_weights = labels.truth, [], [], []
    for label, count in enumerate(spec.counts(np.bincount(truth))):
        rows, weights = X.T[truth == label].astype(float), labels.weights[truth == label]
        if spec.exemplars:
            chosen = rng.permutation(len(rows))[:count]
            centres, sizes = rows[chosen], weights[chosen]
            offsets.append(rows - rows.mean(axis=0))
        else:
            rows = rows[resampled(weights)]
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
        shape_of(_factor(spec, offsets), spec.similarity),
        math.inf if spec.component == "gaussian" else STUDENT_DOF,
    )
    if not spec.exemplars:
        return mixture
    some = X[:, rng.permutation(len(truth))[:128]].astype(float)
    if not isinstance(spec.similarity, str):  # its values may be of any size
        typical = dissimilarities(spec.similarity, some.T, mixture.means).mean() or 1.0
        factor = np.full((1, 1), math.sqrt(2 * len(X) / typical))
        mixture = replace(mixture, shape=replace(mixture.shape, factor=factor))
    return _narrowed(mixture, some)


def resampled(weights: np.ndarray) -> np.ndarray:
    """Draw as many rows as there are by systematic resampling: equal weights draw each once."""
    ends = weights.cumsum()
    return ends.searchsorted((np.arange(len(ends)) + 0.5) * ends[-1] / len(ends))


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


def _factor(spec: MixtureSpec, offsets: list[np.ndarray]) -> np.ndarray:
    """Return the shape's factor, from the offsets (rows, d) of each component's rows."""
    pooled = np.vstack(offsets)
    n_rows, n_features = pooled.shape
    variances = (pooled * pooled).mean(axis=0)
    # The ridge grows as rows get scarce, and never vanishes: a feature may be constant.
    ridge = min(0.05 + 4 * n_features / n_rows, 4) * (variances.mean() + 0.01)
    if spec.covariance == "isotropic":
        return np.full((1, 1), (variances.mean() + 1 / n_rows) ** -0.5)
    if spec.covariance == "axes":
        return (variances + ridge)[None] ** -0.5
    if spec.covariance == "diagonal":
        own = [((rows * rows).sum(axis=0) + 10 * variances) / (len(rows) + 10) for rows in offsets]
        return (np.array(own) + ridge) ** -0.5
    covariances = (pooled.T @ pooled / n_rows)[None]
    if spec.covariance == "full":
        prior = 2 * n_features  # the pooled covariance counts as this many rows
        own = [(rows.T @ rows + prior * covariances[0]) / (len(rows) + prior) for rows in offsets]
        covariances = np.array(own)
    return np.linalg.inv(np.linalg.cholesky(covariances + ridge * np.eye(n_features)))


def _narrowed(mixture: Mixture, X: np.ndarray) -> Mixture:
    """Shrink exemplars from the width of their class to that of their neighbourhood."""
    distances, _ = mixture.shape.distances(mixture.means, X)
    rank = min(NEIGHBOURS, len(distances) - 1)
    reach = np.partition(distances, rank, axis=0)[rank].mean() + 0.01
    factor = mixture.shape.factor * math.sqrt(2 * math.sqrt(len(X)) / reach)
    return replace(mixture, shape=replace(mixture.shape, factor=factor))
