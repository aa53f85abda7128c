"""What is learned on held-out rows: the mixtures' weights, which set the temperature, and θ."""

from __future__ import annotations

import numpy as np
from scipy.optimize import nnls

from rejectwidgets.core.mixture.density import NEGLIGIBLE
from rejectwidgets.core.mixture.objectives import Objective, log_softmax

PULL_ROWS = 30.0


def log_losses(logits: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Return each case's log-loss."""
    return -log_softmax(logits)[truth, np.arange(len(truth))]


def blended(weights: np.ndarray, logs: np.ndarray, log_priors: np.ndarray) -> np.ndarray:
    """Return the logits (K, n) of a blend, from its m mixtures' log-densities (m, K, n)."""
    return np.tensordot(weights.astype(logs.dtype), logs, 1) + log_priors[:, None].astype(
        logs.dtype
    )


def fit_weights(
    logs: np.ndarray,
    log_priors: np.ndarray,
    truth: np.ndarray,
    weights: np.ndarray,
    steps: int = 20,
) -> tuple[np.ndarray, float]:
    """Lower the log-loss by Newton steps on non-negative weights; return them, and the loss.

    The truth is softened by one case in all, which keeps the weights finite on separable rows.
    """
    n_mixtures, _, n_rows = logs.shape
    doubt = 0.5 / (n_rows + 1)
    aim = (1 - doubt) * logs[:, truth, np.arange(n_rows)].mean(axis=1, dtype=float)
    aim += doubt * logs.mean(axis=(1, 2), dtype=float)

    def measure(weights: np.ndarray) -> tuple[float, np.ndarray]:
        log_proba = log_softmax(blended(weights, logs, log_priors))
        loss = (1 - doubt) * log_proba[truth, np.arange(n_rows)].mean(dtype=float)
        return -loss - doubt * log_proba.mean(dtype=float), log_proba

    loss, log_proba = measure(weights)
    for _ in range(steps):
        proba = np.exp(np.maximum(log_proba, NEGLIGIBLE))
        expected = (logs * proba).sum(axis=1, keepdims=True)
        spread = ((logs - expected) * np.sqrt(proba)).reshape(n_mixtures, -1).astype(float)
        hessian = spread @ spread.T / n_rows
        hessian += np.diag(1e-6 * np.diag(hessian) + 1e-9)
        gradient = expected.mean(axis=(1, 2), dtype=float) - aim
        root = np.linalg.cholesky(hessian)
        step = nnls(root.T, np.linalg.solve(root, hessian @ weights - gradient))[0] - weights
        if -gradient @ step < 1e-4 * loss:
            break
        for size in 0.25 ** np.arange(8):
            new_loss, new_log_proba = measure(weights + size * step)
            if new_loss < loss:
                weights, loss, log_proba = weights + size * step, new_loss, new_log_proba
                break
        else:
            break
    return weights, loss


def fit_theta(
    objective: Objective, logits: np.ndarray, truth: np.ndarray, theta: float, steps: int
) -> float:
    """Descend the smooth cost in θ, with a pull toward θ* that fades as the rows grow."""
    bayes = objective.table.bayes_theta
    if not (0 < bayes < np.inf and len(truth)):
        return theta
    doubt, extra = objective.review_terms(logits, truth)
    size, heading = max(bayes, abs(theta - bayes)) / 20, 0.0
    for _ in range(steps):
        slope = -(objective.rejection(doubt, theta)[1] * extra).sum()
        slope += PULL_ROWS * 4 * (theta - bayes) / bayes
        if slope * heading > 0:
            size /= 2
        heading = -np.sign(slope)
        theta += size * heading
    return float(theta)
