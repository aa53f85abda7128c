"""Where training starts: k-means in each class, with covariances shrunk toward the pooled one."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from rejectwidgets.core.mixture.density import Mixture
from rejectwidgets.core.mixture.scaling import Scaling
from rejectwidgets.core.mixture.shapes import shape_of

STUDENT_DOF = 5.0
ROWS_PER_PROTOTYPE = 256  # more rows than this add nothing to a k-means start
LLOYD_STEPS = 8


@dataclass(frozen=True)
class Recipe:
    """The size and shape of one mixture."""

    n_prototypes: int  # for each class
    covariance: str
    component: str
    ranked: bool = False
    ridge: float = 0.1
    pool: float = 1.0
    rate: float = 1.0
    shape_rate: float = 1.0

    def __str__(self) -> str:
        tails = "Gaussian" if self.component == "gaussian" else "Student-t"
        noun = "prototype" if self.n_prototypes == 1 else "prototypes"
        ranks = " on ranks" if self.ranked else ""
        return f"{self.n_prototypes} {self.covariance} {tails} {noun} a class{ranks}"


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
    means, residuals, counts, log_weights = [], [], [], []
    for label in range(truth.max() + 1):
        rows = X[:, truth == label].T.astype(float)
        if given is None:
            centres = k_means(rows, recipe.n_prototypes, rng)
        else:
            centres = scaling.apply(given[label]).T
        owner = nearest(rows, centres)
        residuals += [rows[owner == j] - centre for j, centre in enumerate(centres)]
        sizes = np.bincount(owner, minlength=len(centres)) + 1.0
        means.append(centres)
        counts.append(len(centres))
        log_weights.append(np.log(sizes / sizes.sum()))
    shape = shape_of(_factor(recipe, residuals))
    dof = math.inf if recipe.component == "gaussian" else STUDENT_DOF
    return Mixture(
        scaling, np.array(counts), np.vstack(means), np.concatenate(log_weights), shape, dof
    )


def nearest(rows: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Return the index of each row's nearest centre."""
    return ((centres * centres).sum(axis=1) / 2 - rows @ centres.T).round(9).argmin(axis=1)


def k_means(rows: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    """Return k centres. Unlike SciPy's, it takes fewer distinct rows than centres in silence."""
    if k == 1:
        return rows.mean(axis=0, keepdims=True)
    rows = rows[rng.permutation(len(rows))[: ROWS_PER_PROTOTYPE * k]]
    centres = rows[np.arange(k) % len(rows)]
    for _ in range(LLOYD_STEPS):
        owner = nearest(rows, centres)
        members = (owner == np.arange(k)[:, None]).astype(float)
        sizes = members.sum(axis=1, keepdims=True)
        centres = np.where(sizes > 0, members @ rows / np.maximum(sizes, 1), centres)
    return centres


def _factor(recipe: Recipe, residuals: list[np.ndarray]) -> np.ndarray:
    """Return the shape's factor from each component's offsets (rows, d)."""
    pooled = np.vstack(residuals)
    n_rows, n_features = pooled.shape
    variances = (pooled * pooled).mean(axis=0)
    # The ridge grows as rows get scarce, and never vanishes: a feature may be constant.
    ridge = recipe.ridge * (variances.mean() + 0.01) + n_features / (n_features + n_rows) * 0.1
    if recipe.covariance == "isotropic":
        return np.full((1, 1), (variances.mean() + 1 / n_rows) ** -0.5)
    if recipe.covariance == "axes":
        return np.full((1, n_features), (variances.mean() + 1 / n_rows) ** -0.5)
    if recipe.covariance == "diagonal":
        prior = 10 * recipe.pool
        own = [((r * r).sum(axis=0) + prior * variances) / (len(r) + prior) for r in residuals]
        return (np.array(own) + ridge) ** -0.5
    covariances = (pooled.T @ pooled / n_rows)[None]
    if recipe.covariance == "full":
        prior = recipe.pool * n_features
        covariances = np.array(
            [(r.T @ r + prior * covariances[0]) / (len(r) + prior) for r in residuals]
        )
    return np.linalg.inv(np.linalg.cholesky(covariances + ridge * np.eye(n_features)))
