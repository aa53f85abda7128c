"""The covariance of the components: squared Mahalanobis distances and their gradients.

Gradients and steps are in each component's own frame, where it is a unit sphere, so that one
learning rate suits narrow and wide components alike.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np


@dataclass(frozen=True, eq=False)
class Diagonal:
    """Covariances along the features' own axes.

    `factor` holds 1/σ: (1, 1) for one shared σ, (1, d) for one a feature, or (M, d).
    """

    factor: np.ndarray

    def distances(self, means: np.ndarray, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the squared distances (M, n), and the cache that `backpropagate` needs."""
        pull = self.factor**2 * means
        constant = (pull * means).sum(axis=1, keepdims=True)
        precision = self.factor**2 * np.ones_like(means)
        if len(means) < len(X):  # stacking the cases would cost more than adding the results
            return precision @ (X * X) - 2 * pull @ X + constant, X
        powers = np.vstack([X * X, X, np.ones_like(X[:1])])
        return np.hstack([precision, -2 * pull, constant]) @ powers, X

    def log_det(self, n_features: int) -> np.ndarray:
        """Return the log-determinant of each factor."""
        return n_features * np.log(self.factor).mean(axis=1)

    def backpropagate(
        self, means: np.ndarray, X: np.ndarray, grad_distance: np.ndarray, grad_det: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the gradients of the means and the factor, from those of distances and log_det."""
        powers = np.vstack([X * X, X, np.ones_like(X[:1])])
        second, first, total = np.split(grad_distance @ powers.T, [len(X), -1], axis=1)
        scatter = second - 2 * means * first + means**2 * total
        grad_factor = 2 * self.factor**2 * scatter + grad_det[:, None]
        return 2 * self.factor * (means * total - first), self.pooled(grad_factor)

    def pooled(self, grad_factor: np.ndarray) -> np.ndarray:
        """Sum a gradient (M, d) over the components and features that share a factor."""
        shared = tuple(axis for axis in (0, 1) if self.factor.shape[axis] == 1)
        return grad_factor.sum(shared, keepdims=True)

    def width(self, means: np.ndarray) -> int:
        """Return about how many numbers `distances` holds for each case, beside its result."""
        return 0

    def displacement(self, step: np.ndarray) -> np.ndarray:
        """Express a step of the means in the features' frame."""
        return step / self.factor

    def moved(self, step: np.ndarray) -> Self:
        return replace(self, factor=self.factor * np.exp(step))

    def projected(self, bases: np.ndarray) -> np.ndarray:
        """Return each covariance as seen through its own basis, from (M, d, 2) to (M, 2, 2)."""
        roots = bases / self.factor[:, :, None]
        return roots.swapaxes(-1, -2) @ roots


@dataclass(frozen=True, eq=False)
class Full:
    """Covariances of any orientation: `factor` @ (x − mean) has unit variance.

    `factor` is (1, d, d) for one tied covariance, or (M, d, d). Methods are as in `Diagonal`.
    """

    factor: np.ndarray

    @property
    def tied(self) -> bool:
        return len(self.factor) == 1

    def distances(self, means: np.ndarray, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        ones = np.ones_like(X[:1])
        if self.tied:
            centres, white = means @ self.factor[0].T, self.factor[0] @ X
            powers = np.vstack([white, ones, (white * white).sum(axis=0)])
            squares = (centres * centres).sum(axis=1, keepdims=True)
            return np.hstack([-2 * centres, squares, np.ones_like(squares)]) @ powers, powers
        # One product whitens the rows for every component.
        affine = np.concatenate([self.factor, -self.factor @ means[:, :, None]], axis=2)
        offsets = affine.reshape(means.size, -1) @ np.vstack([X, ones])
        offsets = offsets.reshape(*means.shape, -1)
        return np.einsum("mdn,mdn->mn", offsets, offsets), offsets

    def log_det(self, n_features: int) -> np.ndarray:
        return self._log_det

    @cached_property
    def _log_det(self) -> np.ndarray:
        return np.linalg.slogdet(self.factor).logabsdet

    def backpropagate(
        self, means: np.ndarray, cache: np.ndarray, grad_distance: np.ndarray, grad_det: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        identity = np.eye(means.shape[1], dtype=means.dtype)
        if self.tied:
            centres, white = means @ self.factor[0].T, cache[:-2]
            first, total = np.split(grad_distance @ cache[:-1].T, [-1], axis=1)
            grad_means = centres * total - first
            scatter = (white * grad_distance.sum(axis=0)) @ white.T
            scatter += centres.T @ grad_means - first.T @ centres
            return 2 * grad_means, (2 * scatter + grad_det.sum() * identity)[None]
        weighted = cache * grad_distance[:, None]
        grad_means = -(cache @ grad_distance[:, :, None])[:, :, 0]
        scatter = weighted @ cache.swapaxes(-1, -2)
        return 2 * grad_means, 2 * scatter + grad_det[:, None, None] * identity

    def width(self, means: np.ndarray) -> int:
        return self.factor.size // means.shape[1]

    def displacement(self, step: np.ndarray) -> np.ndarray:
        if self.tied:
            return np.linalg.solve(self.factor[0], step.T).T
        return np.linalg.solve(self.factor, step[:, :, None])[:, :, 0]

    def moved(self, step: np.ndarray) -> Full:
        return Full(self.factor + step @ self.factor)

    def projected(self, bases: np.ndarray) -> np.ndarray:
        roots = np.linalg.inv(self.factor).swapaxes(-1, -2) @ bases
        return roots.swapaxes(-1, -2) @ roots
