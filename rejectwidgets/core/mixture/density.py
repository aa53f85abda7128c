"""One class-wise mixture: the log-density of each class, and its gradients."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import DTypeLike

from rejectwidgets.core.mixture.scaling import Scaling
from rejectwidgets.core.mixture.shapes import Diagonal, Full

LOG_FLOOR = -40.0  # log of a share too small to count; smaller ones give slow subnormal numbers

Gradients = dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Densities:
    """The class densities at n cases, with what their gradients need."""

    log: np.ndarray  # (K, n)
    terms: np.ndarray  # (M, n): each component's term, over the largest of its class
    totals: np.ndarray  # (K, n): the sum of each class's terms
    distances: np.ndarray  # (M, n): squared, plus the degrees of freedom if they are finite
    cache: np.ndarray  # what the shape keeps for backpropagation


@dataclass(frozen=True, eq=False)
class Mixture:
    """Gaussian or Student-t components around prototypes, which are grouped by class."""

    scaling: Scaling
    counts: np.ndarray  # (K,): the prototypes of each class, at least one
    means: np.ndarray  # (M, d), scaled
    log_weights: np.ndarray  # (M,): component priors; training may tilt a class's sum from 1
    shape: Diagonal | Full
    dof: float  # degrees of freedom, infinite for Gaussians

    @property
    def labels(self) -> np.ndarray:
        """The class index of each prototype."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    @property
    def class_slices(self) -> list[slice]:
        """The prototypes of each class."""
        return [slice(*ends) for ends in pairwise([0, *np.cumsum(self.counts).tolist()])]

    @property
    def width(self) -> int:
        """About how many numbers `densities` holds at once for each case."""
        return 2 * len(self.means) + 3 * self.means.shape[1] + self.shape.width(self.means)

    def astype(self, dtype: DTypeLike) -> Mixture:
        means, log_weights = self.means.astype(dtype, order="C"), self.log_weights.astype(dtype)
        mixture = replace(self, means=means, log_weights=log_weights)
        return mixture.with_factor(self.shape.factor.astype(dtype, order="C"))

    def with_factor(self, factor: np.ndarray) -> Mixture:
        return replace(self, shape=replace(self.shape, factor=factor))

    def densities(self, X: np.ndarray, hidden: np.ndarray | None = None) -> Densities:
        """Evaluate scaled cases (d, n), each without the prototypes that a mask (M, n) hides."""
        n_features = len(X)
        distances, cache = self.shape.distances(self.means, X)
        if math.isinf(self.dof):
            terms = distances * -0.5
        else:
            distances += self.dof
            if distances.min() <= 0:  # rounding can make a square negative
                np.maximum(distances, self.dof, out=distances)
            terms = np.log(distances)
            terms *= -(self.dof + n_features) / 2
        terms += (self.log_weights + self.shape.log_det(n_features))[:, None]
        if hidden is not None:
            terms[hidden] = -np.inf
        if len(terms) == len(self.counts):  # one prototype a class: there is nothing to sum
            ones = np.ones_like(terms)
            return Densities(terms + self._log_normaliser(n_features), ones, ones, distances, cache)
        peaks = np.empty((len(self.counts), X.shape[1]), dtype=X.dtype)
        totals = np.empty_like(peaks)
        for group, peak, total in zip(self.class_slices, peaks, totals, strict=True):
            block = terms[group]
            block -= block.max(axis=0, out=peak)
            np.exp(np.maximum(block, LOG_FLOOR, out=block), out=block).sum(axis=0, out=total)
        log = peaks + np.log(totals) + self._log_normaliser(n_features)
        return Densities(log, terms, totals, distances, cache)

    def nearest(self, X: np.ndarray) -> np.ndarray:
        """Return each class's prototype (K, n) of the highest responsibility for scaled cases."""
        terms = self.densities(X).terms
        return np.array([group.start + terms[group].argmax(axis=0) for group in self.class_slices])

    def _log_normaliser(self, n_features: int) -> float:
        if math.isinf(self.dof):
            return -n_features / 2 * math.log(2 * math.pi)
        gammas = math.lgamma((self.dof + n_features) / 2) - math.lgamma(self.dof / 2)
        return gammas + self.dof / 2 * math.log(self.dof) - n_features / 2 * math.log(math.pi)

    def backpropagate(
        self, at: Densities, grad_log: np.ndarray, cooperation: float = 0.0
    ) -> Gradients:
        """Return the gradients of the parameters, from that of the class log-densities.

        With `cooperation` above 0, neighbours share each case, as in neural gas.
        """
        grad_term = np.repeat(grad_log / at.totals, self.counts, axis=0)
        grad_term *= self._shared(at, cooperation) if cooperation else at.terms
        grad_weight = grad_term @ np.ones_like(grad_log[0])  # BLAS sums faster than NumPy does
        if math.isinf(self.dof):
            grad_term *= -0.5
        else:
            grad_term /= at.distances
            grad_term *= -(self.dof + self.means.shape[1]) / 2
        means, shape = self.shape.backpropagate(self.means, at.cache, grad_term, grad_weight)
        return {"means": means, "shape": shape, "weights": grad_weight}

    def _shared(self, at: Densities, cooperation: float) -> np.ndarray:
        """Hand part of each class's total to its prototypes by their rank in distance."""
        terms = (1 - cooperation) * at.terms
        for group, total in zip(self.class_slices, at.totals, strict=True):
            terms[group] += cooperation * total * neighbourhood(at.distances[group], cooperation)
        return terms

    def moved(self, steps: Gradients) -> Mixture:
        """Return the mixture after the given steps; a part without one stays."""
        means, shape, log_weights = self.means, self.shape, self.log_weights
        if "means" in steps:
            means = means + shape.displacement(steps["means"])
        if "shape" in steps:
            shape = shape.moved(steps["shape"])
        if "weights" in steps:
            log_weights = log_weights + steps["weights"]
        return Mixture(self.scaling, self.counts, means, log_weights, shape, self.dof)


def neighbourhood(distances: np.ndarray, reach: float) -> np.ndarray:
    """Return neural gas's shares exp(−rank / λ), with λ = `reach` · M / 2, summing to 1 a case."""
    ranks = distances.argsort(axis=0).argsort(axis=0)
    by_rank = np.exp(np.maximum(-np.arange(len(ranks)) / (reach * len(ranks) / 2), LOG_FLOOR))
    return (by_rank / by_rank.sum()).astype(distances.dtype)[ranks]
