"""Dissimilarities other than Mahalanobis', which take the place of its squared distance."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rejectwidgets.core.mixture.scaling import Scaling, Spherical, Unscaled, standard_scaling
from rejectwidgets.core.mixture.shapes import Diagonal, Full
from rejectwidgets.notices import InputError, Notice

SMOOTHING = 0.1  # in a component's own widths: where the Manhattan distance rounds off its corner

Function = Callable[[np.ndarray, np.ndarray], np.ndarray]
Similarity = str | Function  # "mahalanobis", "cosine", "manhattan", or the user's own


@dataclass(frozen=True, eq=False)
class Cosine(Diagonal):
    """The squared distance on a sphere of radius √d, which is 2d · (1 − cosine), times factor².

    The cases come scaled to that sphere, and a prototype's length doesn't matter.
    """

    def distances(self, means: np.ndarray, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return super().distances(means * _stretch(means), X)

    def backpropagate(
        self, means: np.ndarray, X: np.ndarray, grad_distance: np.ndarray, grad_det: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        stretch = _stretch(means)
        on_sphere = means * stretch
        grad_means, grad_factor = super().backpropagate(on_sphere, X, grad_distance, grad_det)
        radial = on_sphere * (grad_means * on_sphere).mean(axis=1, keepdims=True)
        return stretch * (grad_means - radial), grad_factor


def _stretch(means: np.ndarray) -> np.ndarray:
    return math.sqrt(means.shape[1]) / (np.linalg.norm(means, axis=1, keepdims=True) + 1e-12)


@dataclass(frozen=True, eq=False)
class Manhattan(Diagonal):
    """2 · Σ (√(z² + ε²) − ε) with z = factor · (x − mean), which gives a smooth Laplace density."""

    def distances(self, means: np.ndarray, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        offsets = (X - means[:, :, None]) * self.factor[:, :, None]
        return 2 * (_smooth_abs(offsets).sum(axis=1) - SMOOTHING * len(X)), offsets

    def backpropagate(
        self, means: np.ndarray, X: np.ndarray, grad_distance: np.ndarray, grad_det: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        offsets, upstream = X, 2 * grad_distance[:, :, None]
        slopes = offsets / _smooth_abs(offsets)
        grad_factor = ((slopes * offsets) @ upstream)[:, :, 0] + grad_det[:, None]
        return -(slopes @ upstream)[:, :, 0], self.pooled(grad_factor)

    def width(self, means: np.ndarray) -> int:
        return 3 * means.size


def _smooth_abs(values: np.ndarray) -> np.ndarray:
    return np.sqrt(values * values + SMOOTHING**2)


@dataclass(frozen=True, eq=False)
class Custom(Diagonal):
    """A function's dissimilarities, times factor². It has no gradient for the prototypes."""

    function: Function

    def distances(self, means: np.ndarray, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        distances = self.factor**2 * dissimilarities(self.function, X.T, means).T
        return distances.copy(), distances

    def backpropagate(
        self, means: np.ndarray, X: np.ndarray, grad_distance: np.ndarray, grad_det: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        grad_factor = 2 * (grad_distance * X).sum() + means.shape[1] * grad_det.sum()
        return np.zeros_like(means), np.full((1, 1), grad_factor)

    def width(self, means: np.ndarray) -> int:
        return means.size  # as a function that broadcasts would hold

    def projected(self, bases: np.ndarray) -> np.ndarray:
        return np.zeros((len(bases), 2, 2))  # its contours are no ellipses


def dissimilarities(function: Function, rows: np.ndarray, prototypes: np.ndarray) -> np.ndarray:
    """Call the user's function on copies, and check what it returns."""
    found = np.asarray(function(rows.copy(), prototypes.copy()), dtype=float)
    shape = len(rows), len(prototypes)
    if found.shape != shape:
        cause = f"The similarity function gave the shape {found.shape}, not {shape}."
        remedy = "Return one dissimilarity for each pair of a row and a prototype, as cdist does."
        raise InputError(Notice("similarity", cause, remedy))
    if not np.isfinite(found).all() or found.min() < -1e-6 * max(found.max(), 1):
        cause = "The similarity function gave a negative, infinite or missing value."
        remedy = "Return dissimilarities: 0 for rows that are alike, and more the more they differ."
        raise InputError(Notice("similarity", cause, remedy))
    return np.maximum(found, 0)


NAMED = {"mahalanobis": Diagonal, "cosine": Cosine, "manhattan": Manhattan}


def shape_of(factor: np.ndarray, similarity: Similarity = "mahalanobis") -> Diagonal | Full:
    """Return the shape that a factor of these dimensions stands for."""
    if not isinstance(similarity, str):
        return Custom(factor, similarity)
    return NAMED[similarity](factor) if factor.ndim == 2 else Full(factor)


def similarity_of(shape: Diagonal | Full) -> Similarity:
    if isinstance(shape, Custom):
        return shape.function
    return next((name for name, kind in NAMED.items() if type(shape) is kind), "mahalanobis")


def scaling_kind(similarity: Similarity) -> type[Scaling]:
    """The cosine needs the rows' own origin, and a function needs their own units."""
    if not isinstance(similarity, str):
        return Unscaled
    return Spherical if similarity == "cosine" else Scaling


def scaling_for(similarity: Similarity, rows: np.ndarray, unit: float | None = None) -> Scaling:
    """Fit the scaling that a similarity works in."""
    kind = scaling_kind(similarity)
    if kind is Scaling:
        return standard_scaling(rows, unit)
    # Prototypes on the sphere are reported at about the length of a row.
    d = rows.shape[1]
    length = np.hypot.reduce(rows, axis=1).mean() / math.sqrt(d) if kind is Spherical else 1.0
    return kind(np.zeros(d), np.full(d, length or 1.0), np.empty((d, 0)), np.empty((d, 0)))
