"""Learn from a reviewer's answers where a review pays."""

import math

import numpy as np
from sklearn.isotonic import isotonic_regression

from rejectwidgets.analysis.decisions import Decisions
from rejectwidgets.analysis.review_value import ReviewValue

STEP_ROWS, MOST_STEPS = 20, 200
BEYOND_CHANCE = 3.0  # standard errors; many, since the best of all bands is tried


def _gains(decisions: Decisions) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the rows that θ decides and answers price, by doubt; their doubt and their gain."""
    accepted, reviewed = decisions.outcomes
    gain, order = accepted - reviewed, decisions.ranking.order
    usable = np.isfinite(gain) & np.isfinite(decisions.doubt) & (decisions.weights > 0)
    rows = order[usable[order]]
    return rows, decisions.doubt[rows], gain[rows]


def review_ceiling(decisions: Decisions) -> float:
    """Return the doubt above which review loses, though it pays just below; else infinity.

    A reviewer may be as lost as the model on the hardest cases.
    """
    rows, doubt, gain = _gains(decisions)
    if not len(rows):
        return math.inf
    gain = gain * decisions.weights[rows]
    ends = np.append(0, np.flatnonzero(np.diff(doubt, append=np.inf)) + 1)
    totals = np.append(0, np.cumsum(gain))[ends]
    last = int(np.argmax(totals - np.minimum.accumulate(totals)))
    start, stop = ends[np.argmin(totals[: last + 1])], ends[last]
    groups = decisions.predictions.groups

    def is_clear(part: slice, sign: int) -> bool:
        units = gain[part] if groups is None else np.bincount(groups[rows[part]], gain[part])
        # One more error than was seen, lest a few rows without any look certain.
        variance = units @ units + decisions.table.scale**2
        return bool(sign * units.sum() > BEYOND_CHANCE * math.sqrt(variance))

    if is_clear(slice(start, stop), 1) and is_clear(slice(stop, None), -1):
        return float(doubt[stop - 1] + doubt[stop]) / 2
    return math.inf


def review_value(decisions: Decisions, theta: float, ceiling: float) -> ReviewValue | None:
    """Fit savings that rise with doubt up to the ceiling. At the cheapest θ they pass 0."""
    rows, doubt, gain = _gains(decisions)
    if not len(rows):
        return None
    assert decisions.answers is not None
    size = max(STEP_ROWS, len(rows) // MOST_STEPS)
    edges = np.union1d(doubt[::-1][size::size], [theta, ceiling, math.inf])
    counts = np.diff(doubt.searchsorted(edges, "right"), prepend=0)
    used = np.flatnonzero(counts)
    step = np.repeat(np.arange(len(used)), counts[used])
    weights = decisions.weights[rows]
    sizes = np.bincount(step, weights)
    savings = np.bincount(step, weights * gain) / sizes
    if (below := edges[used] <= ceiling).any():
        savings[below] = isotonic_regression(savings[below], sample_weight=sizes[below])
    savings[~below] = savings[~below] @ sizes[~below] / (sizes[~below].sum() or 1)
    is_last = np.diff(savings, append=np.inf) != 0
    pooled = (np.cumsum(is_last) - is_last)[step]
    costs = np.bincount(pooled, weights * decisions.answers.cost[rows]) / np.bincount(
        pooled, weights
    )
    found = edges[used][is_last][:-1], costs, savings[is_last]
    return ReviewValue(*(tuple(values.tolist()) for values in found))
