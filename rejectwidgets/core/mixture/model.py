"""A fitted model: one mixture, or a weighted blend of a few mixtures and tree ensembles."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from rejectwidgets.core.mixture.density import Mixture
from rejectwidgets.core.mixture.objectives import softmax
from rejectwidgets.core.trees.ensemble import Ensemble

CHUNK_NUMBERS = 300_000  # a chunk's working arrays then stay in the processor's cache
MIN_CHUNK, MIN_RANKED_CHUNK = 128, 512
ROWS_AT_ONCE = 10_000  # trees descend fastest with many rows


def chunks(n_rows: int, width: int, least: int = MIN_CHUNK) -> Iterator[slice]:
    """Cut rows into slices, given how many numbers each row takes."""
    size = max(least, CHUNK_NUMBERS // max(width, 1))
    return (slice(start, start + size) for start in range(0, n_rows, size))


@dataclass(frozen=True, eq=False)
class Blend:
    """The posteriors are the softmax of `log_priors` + Σ weight · class log-likelihood.

    With one mixture, its weight is 1 / temperature.
    """

    mixtures: tuple[Mixture, ...]
    weights: np.ndarray  # of the mixtures, then of the ensembles
    log_priors: np.ndarray  # (K,)
    ensembles: tuple[Ensemble, ...] = ()

    @property
    def mixture_weights(self) -> np.ndarray:
        return self.weights[: len(self.mixtures)]

    def logits(self, rows: np.ndarray) -> np.ndarray:
        """Return the log joint densities (K, n) of rows (n, d) in the caller's units."""
        tree_weights = self.weights[len(self.mixtures) :]
        logits = np.repeat(self.log_priors[:, None], len(rows), axis=1)
        for mixture, weight in zip(self.mixtures, self.mixture_weights, strict=True):
            # Ranks are found a feature at a time, which is slow for a few rows.
            size = (rows.shape[1], MIN_RANKED_CHUNK) if mixture.scaling.ranked else (mixture.width,)
            for scaled in chunks(len(rows), *size):
                X, out = mixture.scaling.apply(rows[scaled]), logits[:, scaled]
                for part in chunks(X.shape[1], mixture.width):
                    out[:, part] += weight * mixture.densities(X[:, part]).log
        for ensemble, weight in zip(self.ensembles, tree_weights, strict=True):
            logits += weight * ensemble.log_likelihoods(rows)
        return logits

    def proba(self, rows: np.ndarray) -> np.ndarray:
        """Return the posteriors (n, K)."""
        proba = np.empty((len(rows), len(self.log_priors)))
        for part in chunks(len(rows), CHUNK_NUMBERS, least=ROWS_AT_ONCE):
            proba[part] = softmax(self.logits(rows[part])).T
        return proba

    def nearest(self, rows: np.ndarray) -> np.ndarray:
        """Return each class's nearest prototype (n, K), under the first mixture's similarity."""
        mixture = self.mixtures[0]
        parts = chunks(len(rows), mixture.width)
        return np.hstack([mixture.nearest(mixture.scaling.apply(rows[part])) for part in parts]).T

    def prototypes(self) -> np.ndarray:
        """Return all prototypes (M, d) in the caller's units."""
        return np.vstack([mixture.scaling.invert(mixture.means) for mixture in self.mixtures])

    def labels(self) -> np.ndarray:
        """Return the class index of each prototype."""
        return np.concatenate([mixture.labels for mixture in self.mixtures])

    def shares(self) -> np.ndarray:
        """Return how much of the model each prototype is, summing to 1."""
        parts = []
        for mixture, weight in zip(self.mixtures, self.mixture_weights, strict=True):
            for group, log_prior in zip(mixture.class_slices, self.log_priors, strict=True):
                parts.append(weight * np.exp(log_prior) * softmax(mixture.log_weights[group]))
        return np.concatenate(parts) / self.mixture_weights.sum()

    def ellipses(self, basis: np.ndarray) -> np.ndarray:
        """Return each component's covariance (M, 2, 2), in the caller's units, through (d, 2)."""
        parts = []
        for mixture in self.mixtures:
            bases = mixture.scaling.units(mixture.means)[:, :, None] * basis
            parts.append(mixture.shape.projected(bases))
        return np.concatenate(parts)

    def with_prototype(self, index: int, position: np.ndarray) -> Blend:
        """Return a copy with one prototype at a position in the caller's units."""
        mixtures = []
        for mixture in self.mixtures:
            if 0 <= index < len(mixture.means):
                means = mixture.means.copy()
                means[index] = mixture.scaling.apply(position[None])[:, 0]
                mixture = replace(mixture, means=means)
            index -= len(mixture.means)
            mixtures.append(mixture)
        return replace(self, mixtures=tuple(mixtures))
