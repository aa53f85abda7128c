"""Where training starts: k-means in each class, with covariances shrunk toward the pooled one."""

import math

import numpy as np

from rejectwidgets.core.mixture.calibration import Labels
from rejectwidgets.core.mixture.candidates import MixtureSpec
from rejectwidgets.core.mixture.density import Mixture
from rejectwidgets.core.mixture.exemplars import MIN_ROWS, filled_up, first_copies, neighbour_sets
from rejectwidgets.core.mixture.scaling import Scaling
from rejectwidgets.core.mixture.similarities import dissimilarities, shape_of

STUDENT_DOF = 8.0
K_MEANS_ROWS = 256  # for each centre; more add nothing to a start
LLOYD_STEPS = 8
NEIGHBOURS = 5  # about how many rows an exemplar reaches at the start


def initial_mixture(
    spec: MixtureSpec,
    scaling: Scaling,
    X: np.ndarray,
    labels: Labels,
    rng: np.random.Generator,
    given: list[np.ndarray] | None = None,
) -> tuple[Mixture, np.ndarray | None]:
    """Make the mixture that training starts from, for scaled cases (d, n) of every class.

    `given` holds each class's prototypes, in the caller's units. Exemplars come with the cases
    that each was made from.
    """
    means, sizes, offsets, sources = [], [], [], []
    is_free = given is None and not spec.exact and isinstance(spec.similarity, str)
    for label, count in enumerate(spec.counts(np.bincount(labels.truth))):
        own = np.flatnonzero(labels.truth == label)
        own = filled_up(own, X.T) if is_free else own
        rows, weights = X.T[own].astype(float), labels.weights[own]
        if spec.exemplars:
            centres, size, sets = _exemplars(spec, count, rows, labels.take(own), rng)
            offsets.append(rows - rows.mean(axis=0))
            sources.append(own[sets])
        else:
            drawn = rows[resampled(weights)]
            centres = k_means(drawn, count, rng) if given is None else scaling.apply(given[label]).T
            centres = _merged(centres, rows, weights) if is_free else centres
            owner = nearest(drawn, centres)
            offsets += [drawn[owner == index] - centre for index, centre in enumerate(centres)]
            size = np.bincount(owner, minlength=len(centres)) + 1.0
        means.append(centres)
        sizes.append(size / size.sum())
    mixture = Mixture(
        scaling,
        np.array([len(centres) for centres in means]),
        np.vstack(means),
        np.log(np.concatenate(sizes)),
        shape_of(_factor(spec, offsets), spec.similarity),
        math.inf if spec.component == "gaussian" else STUDENT_DOF,
    )
    if not spec.exemplars:
        return mixture, None
    some = X[:, rng.permutation(len(labels.truth))[:128]].astype(float)
    if callable(spec.similarity):  # its values may be of any size
        typical = dissimilarities(spec.similarity, some.T, mixture.means).mean() or 1.0
        mixture = mixture.with_factor(np.full((1, 1), math.sqrt(2 * len(X) / typical)))
    return _narrowed(mixture, some, math.ceil(NEIGHBOURS / sets.shape[1])), np.vstack(sources)


def _exemplars(
    spec: MixtureSpec, count: int, rows: np.ndarray, labels: Labels, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return up to `count` exemplars of one class, their weights, and the rows behind each."""
    if callable(spec.similarity):
        chosen = rng.permutation(len(rows))[:count]
        return rows[chosen], labels.weights[chosen], chosen[:, None]
    weights = np.bincount(first_copies(rows), labels.weights)  # copies count as one, heavier row
    some = rng.permutation(np.flatnonzero(weights))[: MIN_ROWS * (count + 1)]
    sets = some[neighbour_sets(rows[some], some if labels.groups is None else labels.groups[some])]
    if not len(sets):  # a class's only prototype is never hidden, so its sources don't matter
        return rows.mean(axis=0, keepdims=True), np.ones(1), np.zeros((1, MIN_ROWS), dtype=int)
    return rows[sets].mean(axis=1), weights[sets].sum(axis=1), sets


def _merged(centres: np.ndarray, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the clusters' means, after those too small to hide a row have joined the others."""
    if len(centres) == 1:
        return weights[None] @ rows / weights.sum()
    sizes = np.bincount(nearest(rows[np.unique(first_copies(rows))], centres))
    large = np.flatnonzero(sizes >= MIN_ROWS) if sizes.max() >= MIN_ROWS else [0]
    members = weights * (nearest(rows, centres[large]) == np.arange(len(large))[:, None])
    return members @ rows / members.sum(axis=1, keepdims=True)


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


def _narrowed(mixture: Mixture, X: np.ndarray, n_neighbours: int) -> Mixture:
    """Shrink exemplars from the width of their class to that of their neighbourhood."""
    distances, _ = mixture.shape.distances(mixture.means, X)
    rank = min(n_neighbours, len(distances) - 1)
    reach = np.partition(distances, rank, axis=0)[rank].mean() + 0.01
    return mixture.with_factor(mixture.shape.factor * math.sqrt(2 * math.sqrt(len(X)) / reach))
