"""How sure a mean cost or a share is."""

import numpy as np
from scipy.special import ndtri


def mean_interval(
    values: np.ndarray,
    weights: np.ndarray,
    extremes: np.ndarray,
    extreme_weights: np.ndarray,
    confidence: float,
) -> tuple[float, float]:
    """Return Agresti and Coull's interval, carried over to any bounded values.

    `extremes` are values that a row could have had, seen or not. The usual interval is taken
    after adding z²/2 imagined rows at each end of their range, so a sample that happens to hold
    no dear error doesn't get a narrow interval. The weights have mean 1.
    """
    z = ndtri((1 + confidence) / 2)
    mean = weights @ values / len(values)
    deviations = weights * (values - mean)
    possible = np.append(extreme_weights * (extremes - mean), deviations)
    ends = np.array([possible.min(), possible.max()])
    n_rows = len(values) + z**2
    shift = z**2 / 2 * ends.sum() / n_rows
    variance = (deviations @ deviations + z**2 / 2 * ends @ ends) / n_rows - shift**2
    margin = z * np.sqrt(max(variance, 0) / n_rows)
    low = max(mean + shift - margin, min(extremes.min(), values.min()))
    high = min(mean + shift + margin, max(extremes.max(), values.max()))
    return float(low), float(high)


def share_interval(share: np.ndarray, n_rows: np.ndarray, confidence: float) -> np.ndarray:
    """Return Wilson's interval for each share, of shape (2, n)."""
    z = ndtri((1 + confidence) / 2)
    margin = z * np.sqrt(n_rows * share * (1 - share) + z**2 / 4)
    return (n_rows * share + z**2 / 2 + np.outer([-1, 1], margin)) / (n_rows + z**2)
