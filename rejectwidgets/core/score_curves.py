"""From scores on any scale to the log-odds of being right: a monotone additive logistic model.

Each score is replaced by the normal score of its rank, so that only its order matters. Its curve
rises strictly, so a single score orders the cases after calibration as it did before.
"""

from typing import NamedTuple

import numpy as np
import scipy

N_QUANTILES = 200  # at which a curve is kept
MOST_ROWS = 20_000  # that the slopes are fitted on
MOST_SEGMENTS = 16
LEAST_SLOPE = 0.001
# Precisions of the normal priors: on each slope, and on its difference from the next.
RIDGE, SMOOTHNESS = 0.02, 10.0
STEP_BEYOND = 0.01
_HUGE = 1e300


class ScoreCurve(NamedTuple):
    """What one score adds to the log-odds: linear between the points, and flat beyond them."""

    scores: tuple[float, ...]
    log_odds: tuple[float, ...]

    def at(self, scores: np.ndarray) -> np.ndarray:
        return np.interp(scores, self.scores, self.log_odds)


def outer_limits(scores: np.ndarray) -> tuple[float, float]:
    """Return the values that lie the finite scores' range beyond its ends."""
    finite = scores[np.isfinite(scores)].clip(-_HUGE, _HUGE)
    low, high = (finite.min(), finite.max()) if len(finite) else (0.0, 0.0)
    span = high - low or max(abs(high), 1.0)
    return float(low - span), float(high + span)


def fit_curves(
    scores: np.ndarray, right: np.ndarray, weights: np.ndarray, rises: np.ndarray
) -> tuple[ScoreCurve, ...]:
    """Fit a curve to each column of scores without gaps. One falls where `rises` is False."""
    ranks = [_normal_scores(column) for column in scores.T]
    if len(right) > MOST_ROWS:
        some = np.random.default_rng(0).choice(len(right), MOST_ROWS, replace=False)
        scores, right, weights = scores[some], right[some], weights[some]
    n_segments = int(np.clip(len(right) ** (1 / 3) / 1.5, 2, MOST_SEGMENTS))
    edges = [_edges(np.array(rank.log_odds), n_segments) for rank in ranks]
    signs = np.where(rises, 1, -1)
    each = list(zip(ranks, edges, signs, strict=True))
    blocks = [
        sign * _ramps(rank.at(column), ends)
        for (rank, ends, sign), column in zip(each, scores.T, strict=True)
    ]
    intercept, slopes = _slopes(blocks, right, weights / weights.mean())
    curves = []
    for (rank, ends, sign), own in zip(each, slopes, strict=True):
        log_odds = sign * _ramps(np.array(rank.log_odds), ends) @ own + intercept / len(each)
        curves.append(ScoreCurve(rank.scores, tuple(log_odds.tolist())))
    return tuple(curves)


def _normal_scores(scores: np.ndarray) -> ScoreCurve:
    """Map scores to the normal quantiles of their mid-ranks. Infinite ones go to the limits."""
    limits = outer_limits(scores)
    ordered = np.sort(scores.clip(*limits))
    places = np.linspace(0, len(ordered) - 1, N_QUANTILES).round().astype(int)
    kept = np.unique(ordered[places])
    twice_rank = ordered.searchsorted(kept) + ordered.searchsorted(kept, "right")
    normal = scipy.special.ndtri((twice_rank + 1) / (2 * len(ordered) + 2))
    # Scores beyond those seen keep their order, and earn hardly any more trust.
    beyond = {limits[0]: float(normal[0]) - STEP_BEYOND, limits[1]: float(normal[-1]) + STEP_BEYOND}
    points = beyond | dict(zip(kept.tolist(), normal.tolist(), strict=True))
    return ScoreCurve(*zip(*sorted(points.items()), strict=True))


def _edges(normal: np.ndarray, n_segments: int) -> np.ndarray:
    """Return the ends of about equal segments, each at a score that occurs."""
    even = np.linspace(normal[0], normal[-1], n_segments + 1)
    return np.unique(normal[np.abs(normal - even[:, None]).argmin(axis=1)])


def _ramps(normal: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Return how far each value has come along each segment, counted from the median."""
    return normal[:, None].clip(edges[:-1], edges[1:]) - np.clip(0, edges[:-1], edges[1:])


def _slopes(
    blocks: list[np.ndarray], right: np.ndarray, weights: np.ndarray
) -> tuple[float, list[np.ndarray]]:
    """Return the intercept and each block's slopes, by penalised maximum likelihood."""
    design = np.column_stack([np.ones(len(right)), *blocks])
    owner = np.repeat(np.arange(len(blocks) + 1), [1, *(block.shape[1] for block in blocks)])
    steps = np.diff(np.eye(len(owner)), axis=0)[owner[1:] == owner[:-1]]
    penalty = RIDGE * np.eye(len(owner)) + SMOOTHNESS * steps.T @ steps

    def loss(beta: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds = design @ beta
        value = weights @ (np.logaddexp(0, log_odds) - right * log_odds) + beta @ penalty @ beta / 2
        return value, (weights * (scipy.special.expit(log_odds) - right)) @ design + penalty @ beta

    bounds = [(LEAST_SLOPE if k else None, None) for k in owner]
    start = np.full(len(owner), 0.5)
    beta = scipy.optimize.minimize(
        loss, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-7
    ).x
    return float(beta[0]), [beta[owner == k + 1] for k in range(len(blocks))]
