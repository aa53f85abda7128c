"""A value in very few rows teaches nothing, and may name someone, so a rule keeps none."""

import numpy as np
from numpy.typing import ArrayLike

FEW_ROWS = 5


def is_rare(count: ArrayLike, n_rows: int) -> np.ndarray:
    return np.less(count, np.clip(n_rows / 20, 2, FEW_ROWS))


def quantiles(ordered: np.ndarray, levels: ArrayLike) -> np.ndarray:
    """Return quantiles of sorted values. A rare value gives way to the mean of those around it."""
    places = np.round(np.multiply(levels, len(ordered) - 1)).astype(int)
    width, found = min(FEW_ROWS, len(ordered)), ordered[places]
    starts = np.clip(places - width // 2, 0, len(ordered) - width)
    means = ordered[starts[:, None] + np.arange(width)].mean(axis=1)
    counts = ordered.searchsorted(found, "right") - ordered.searchsorted(found)
    return np.where(is_rare(counts, len(ordered)), means, found)
