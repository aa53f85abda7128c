"""What is learned on held-out rows: the mixtures' weights, which set the temperature, and θ."""

from __future__ import annotations

import numpy as np
from scipy.optimize import nnls

from rejectwidgets.core.mixture.density import NEGLIGIBLE
from rejectwidgets.core.mixture.objectives import Objective, log_softmax

LEAST_WEIGHT = 1e-6
LUCK = 3.0  # in log-likelihood: about what the best of the candidates gains on pure noise
LEAST_TRUST = 0.2
PULL = 60.0  # about a normal prior on θ, with a standard deviation of 15% of θ*


def blended(weights: np.ndarray, logs: np.ndarray, log_priors: np.ndarray) -> np.ndarray:
    """Return the logits (K, n) of a blend, from its m mixtures' log-densities (m, K, n)."""
    logits = (weights.astype(logs.dtype) @ logs.reshape(len(logs), -1)).reshape(logs.shape[1:])
    return logits + log_priors[:, None].astype(logs.dtype)


def fit_weights(
    logs: np.ndarray, log_priors: np.ndarray, truth: np.ndarray, weights: np.ndarray, steps: int
) -> tuple[np.ndarray, float]:
    """Lower the log-loss by Newton steps on positive weights; return them, and that loss.

    The truth is softened by half a case in all, which keeps the weights finite on separable rows.
    """
    n_mixtures, _, n_rows = logs.shape
    cases, softening = np.arange(n_rows), 0.5 / (n_rows + 1)

    def at_truth(values: np.ndarray) -> np.ndarray:
        hard = values[..., truth, cases].mean(axis=-1, dtype=float)
        return (1 - softening) * hard + softening * values.mean(axis=(-2, -1))

    log_proba = log_softmax(blended(weights, logs, log_priors))
    loss = -at_truth(log_proba)
    for _ in range(steps):
        proba = np.exp(np.maximum(log_proba, NEGLIGIBLE))
        offsets = logs - (logs * proba).sum(axis=1, keepdims=True)
        gradient = -at_truth(offsets)
        spread = (offsets * np.sqrt(proba)).reshape(n_mixtures, -1)
        hessian = (spread @ spread.T).astype(float) / n_rows
        hessian += np.diag(1e-3 * np.diag(hessian) + 1e-9)
        root = np.linalg.cholesky(hessian)
        aim, _ = nnls(root.T, np.linalg.solve(root, hessian @ weights - gradient))
        step = np.maximum(aim, LEAST_WEIGHT) - weights
        if -gradient @ step < 1e-4 * loss:
            break
        for size in 0.3 ** np.arange(8):
            tried = log_softmax(blended(weights + size * step, logs, log_priors))
            if -at_truth(tried) < loss:
                weights, loss, log_proba = weights + size * step, -at_truth(tried), tried
                break
        else:
            break
    return np.maximum(weights, LEAST_WEIGHT), float(loss)


def trust(loss: float, log_priors: np.ndarray, truth: np.ndarray) -> float:
    """Return the share of its weights that a model with this held-out log-loss should keep.

    The best of many candidates beats the priors by some luck. That matters on few or noisy rows,
    where a model that believes its luck costs more than rejecting everything.
    """
    gain = (-log_priors[truth].mean() - loss) * len(truth)
    return max(LEAST_TRUST, 1 - LUCK / max(gain, LUCK))


def fit_theta(
    objective: Objective, logits: np.ndarray, truth: np.ndarray, theta: float, steps: int
) -> float:
    """Descend the smooth cost in θ, with a pull toward θ* that fades as the rows grow."""
    bayes = objective.table.bayes_theta
    if not objective.has_trade_off:
        return bayes
    doubt, extra = objective.review_terms(logits, truth)
    # The dearer the worst error, the more one case sways the gradient, and the less it is trusted.
    stiffness = PULL * objective.regret.max() / bayes**2
    for _ in range(steps):
        _, slope = objective.rejection(doubt, theta)
        gradient = stiffness * (theta - bayes) - (slope * extra).sum()
        # Where probabilities are right, the cost's curvature is the density of doubt at θ.
        theta -= 0.2 * gradient / (stiffness + slope.sum())
    return float(theta)
