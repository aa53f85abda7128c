"""What is learned on held-out rows: the members' weights, which set the temperature, and θ."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy

from rejectwidgets.core.mixture.density import LOG_FLOOR
from rejectwidgets.core.mixture.objectives import Objective, log_softmax

MIN_WEIGHT = 1e-6
SELECTION_PENALTY = 3.0  # in log-likelihood: about what the best candidate gains on pure noise
MIN_SHRINKAGE = 0.2
PRIOR_STRENGTH = 60.0  # about a normal prior on θ, with a standard deviation of 15% of θ*


@dataclass(frozen=True, eq=False)
class Labels:
    """The classes of n rows, with what a loss on them depends on."""

    truth: np.ndarray  # (n,)
    log_priors: np.ndarray  # (K,)
    weights: np.ndarray  # (n,), with mean 1
    groups: np.ndarray | None = None  # (n,): integer codes

    def take(self, rows: np.ndarray) -> Labels:
        weights = self.weights[rows]
        groups = None if self.groups is None else self.groups[rows]
        return Labels(self.truth[rows], self.log_priors, weights / weights.mean(), groups)

    def mean(self, values: np.ndarray) -> np.ndarray:
        """Return the weighted mean over the last axis."""
        return values @ self.weights / len(self.weights)

    def at_truth(self, values: np.ndarray) -> np.ndarray:
        """Pick each row's true class from values (..., K, n)."""
        return values[..., self.truth, np.arange(len(self.truth))]

    def effective_size(self, logits: np.ndarray) -> float:
        """Return how many independent rows of equal weight would judge these logits as well.

        That is Kish's size, over the design effect of the groups on the log-loss.
        """
        size = len(self.truth) / np.mean(self.weights**2)
        if self.groups is None:
            return float(size)
        gains = self.at_truth(log_softmax(logits) - self.log_priors[:, None])
        residuals = self.weights * (gains - self.mean(gains))
        within, between = (residuals**2).sum(), (np.bincount(self.groups, residuals) ** 2).sum()
        return float(size * within / between if between > within else size)


def blended(weights: np.ndarray, logs: np.ndarray, log_priors: np.ndarray) -> np.ndarray:
    """Return the logits (K, n) of a blend, from its m members' log-densities (m, K, n)."""
    logits = (weights.astype(logs.dtype) @ logs.reshape(len(logs), -1)).reshape(logs.shape[1:])
    return logits + log_priors[:, None].astype(logs.dtype)


def fit_weights(
    logs: np.ndarray, labels: Labels, weights: np.ndarray, steps: int
) -> tuple[np.ndarray, float]:
    """Lower the log-loss by Newton steps on positive weights; return them, and that loss.

    The labels are smoothed by half a case in all, which keeps the weights finite on separable rows.
    """
    n_members, _, n_rows = logs.shape
    smoothing, row_weights = 0.5 / (n_rows + 1), labels.weights.astype(logs.dtype)

    def at_truth(values: np.ndarray) -> np.ndarray:
        hard = labels.mean(labels.at_truth(values))
        return (1 - smoothing) * hard + smoothing * values.mean(axis=(-2, -1))

    log_proba = log_softmax(blended(weights, logs, labels.log_priors))
    loss = -at_truth(log_proba)
    for _ in range(steps):
        proba = np.exp(np.maximum(log_proba, LOG_FLOOR))
        offsets = logs - (logs * proba).sum(axis=1, keepdims=True)
        gradient = -at_truth(offsets)
        spread = (offsets * np.sqrt(proba * row_weights)).reshape(n_members, -1)
        hessian = (spread @ spread.T).astype(float) / n_rows
        hessian += np.diag(1e-3 * np.diag(hessian) + 1e-9)
        root = np.linalg.cholesky(hessian)
        target, _ = scipy.optimize.nnls(root.T, np.linalg.solve(root, hessian @ weights - gradient))
        step = np.maximum(target, MIN_WEIGHT) - weights
        if -gradient @ step < 1e-4 * loss:
            break
        for size in 0.3 ** np.arange(8):
            tried = log_softmax(blended(weights + size * step, logs, labels.log_priors))
            if -at_truth(tried) < loss:
                weights, loss, log_proba = weights + size * step, -at_truth(tried), tried
                break
        else:
            break
    return np.maximum(weights, MIN_WEIGHT), float(loss)


def shrinkage(logits: np.ndarray, labels: Labels) -> float:
    """Return the share of its weights that a model with these held-out logits should keep.

    The best of many candidates beats the priors by selection bias alone. That matters on few or
    noisy rows, where a model that believes it costs more than rejecting everything.
    """
    gains = labels.at_truth(log_softmax(logits) - labels.log_priors[:, None])
    gain = float(labels.mean(gains)) * labels.effective_size(logits)
    return max(MIN_SHRINKAGE, 1 - SELECTION_PENALTY / max(gain, SELECTION_PENALTY))


def fit_theta(
    objective: Objective, logits: np.ndarray, labels: Labels, theta: float, steps: int
) -> float:
    """Descend the smooth cost in θ, under a prior at θ* that fades as the rows grow."""
    bayes = objective.table.bayes_theta
    if not objective.has_trade_off:
        return bayes
    doubt, extra = objective.review_terms(logits, labels.truth)
    evidence = labels.weights * labels.effective_size(logits) / len(doubt)
    # The costlier the worst error, the more one case sways the gradient, and the less it counts.
    precision = PRIOR_STRENGTH * objective.regret.max() / bayes**2
    for _ in range(steps):
        slope = evidence * objective.rejection(doubt, theta)[1]
        gradient = precision * (theta - bayes) - (slope * extra).sum()
        # Where probabilities are right, the cost's curvature is the density of doubt at θ.
        theta -= 0.2 * gradient / (precision + slope.sum())
    return float(theta)
