"""How sure a mean cost, a share or an AUC is, on rows that may be weighted and grouped."""

import numpy as np
import scipy

from rejectwidgets.core.sampling import (
    effective_count,
    effective_units,
    size_biased_mean,
    unit_totals,
)

# A design effect is shrunk toward that of wholly alike rows, as if this many more extreme rows had
# shown it. So a sample with hardly any errors is worth its groups, and not its rows.
PRIOR_ROWS = 2.0


def mean_interval(
    values: np.ndarray,
    weights: np.ndarray,
    extremes: np.ndarray,
    extreme_weights: np.ndarray | float,
    confidence: float,
    groups: np.ndarray | None = None,
    inflation: float = 1.0,
) -> tuple[float, float]:
    """Return Agresti and Coull's interval, carried over to any bounded values.

    `extremes` are values that a row could have had, seen or not. The usual interval is taken
    after adding z²/2 pseudo-observations at each end of their range, so a sample that happens to
    hold no costly error doesn't get a narrow interval. The weights have mean 1. With `groups`, the
    number of rows is divided by the design effect, and z is Student's. It is divided by the
    variance's `inflation` too.
    """
    mean = weights @ values / len(values)
    deviations = weights * (values - mean)
    possible = np.append(extreme_weights * (extremes - mean), deviations)
    ends = np.array([possible.min(), possible.max()])
    z = _quantile(confidence, weights, groups)
    effect = inflation * design_effect(deviations, weights, groups, np.abs(ends).max())
    n_rows = len(values) / effect + z**2
    shift = z**2 / 2 * ends.sum() / n_rows
    variance = (deviations @ deviations / effect + z**2 / 2 * ends @ ends) / n_rows - shift**2
    margin = z * np.sqrt(max(variance, 0) / n_rows)
    low = max(mean + shift - margin, min(extremes.min(), values.min()))
    high = min(mean + shift + margin, max(extremes.max(), values.max()))
    return float(low), float(high)


def rate_interval(
    marked: np.ndarray,
    weights: np.ndarray,
    confidence: float,
    groups: np.ndarray | None = None,
    inflation: float = 1.0,
) -> tuple[float, float]:
    """Return an interval for the weighted share of the rows that are marked; NaN for no rows."""
    if not weights.any():
        return np.nan, np.nan
    weights = weights / weights.mean()
    extremes, heavy = np.array([0.0, 1.0]), size_biased_mean(weights)
    return mean_interval(marked, weights, extremes, heavy, confidence, groups, inflation)


def share_interval(share: np.ndarray, n_rows: np.ndarray, confidence: float) -> np.ndarray:
    """Return Wilson's interval for each share, of shape (2, n)."""
    z = scipy.special.ndtri((1 + confidence) / 2)
    margin = z * np.sqrt(n_rows * share * (1 - share) + z**2 / 4)
    return (n_rows * share + z**2 / 2 + np.outer([-1, 1], margin)) / (n_rows + z**2)


def effective_rows(marked: np.ndarray, weights: np.ndarray, groups: np.ndarray | None) -> float:
    """Return how many independent, equal rows would give a share as surely as these do."""
    weights = weights / weights.mean()
    deviations = weights * (marked - weights @ marked / len(marked))
    return effective_count(weights) / design_effect(deviations, weights, groups, 1.0)


def design_effect(
    deviations: np.ndarray, weights: np.ndarray, groups: np.ndarray | None, extreme: float
) -> float:
    """Return the factor by which grouping multiplies the variance of a total: at least 1.

    `deviations` are each row's part in the total's error, and `extreme` the largest possible.
    """
    if groups is None or not extreme:
        return 1.0
    by_group, sizes = unit_totals(deviations, groups), unit_totals(weights, groups)
    prior, if_alike = PRIOR_ROWS * extreme**2, sizes @ sizes / (weights @ weights)
    effect = (by_group @ by_group + prior * if_alike) / (deviations @ deviations + prior)
    return max(float(effect), 1.0)


def fold_inflation(n_folds: int) -> float:
    """Return Nadeau and Bengio's factor on the variance of a mean over out-of-fold predictions.

    The folds' models share most of their rows, so their errors are correlated.
    """
    return 1 + n_folds / (n_folds - 1)


def auc_interval(
    auc: float,
    influence: np.ndarray,
    sides: list[np.ndarray],
    confidence: float,
    groups: np.ndarray | None = None,
    inflation: float = 1.0,
) -> tuple[float, float]:
    """Return Wilson's interval, at the sample size at which a share has DeLong's variance.

    `influence` is each row's part in the AUC's error, and `sides` holds the weights of each
    class's rows, with zeros elsewhere. One pseudo-observation, a row of the rarest class ranked
    wholly wrong, keeps the interval from closing where the ranking seen is perfect.
    """
    rows = min(effective_count(side) for side in sides)
    units = min(effective_units(side, groups) for side in sides)
    by_unit = unit_totals(influence, groups)
    size = (auc * (1 - auc) + 1 / rows) / (by_unit @ by_unit + 1 / (rows * units)) / inflation
    widened = _quantile(confidence, np.sum(sides, axis=0), groups) / scipy.special.ndtri(
        (1 + confidence) / 2
    )
    low, high = share_interval(np.array([auc]), np.array([size / widened**2]), confidence)[:, 0]
    return float(np.clip(low, 0, auc)), float(np.clip(high, auc, 1))


def _quantile(confidence: float, weights: np.ndarray, groups: np.ndarray | None) -> float:
    if groups is None:
        return float(scipy.special.ndtri((1 + confidence) / 2))
    # One group tells nothing of how groups differ: t is then vast, and the interval everything.
    freedom = max(effective_units(weights, groups) - 1, 0.1)
    return float(scipy.special.stdtrit(freedom, (1 + confidence) / 2))
