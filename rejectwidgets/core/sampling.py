"""What weighted or grouped rows are worth, as a number of independent ones.

The unit that is drawn independently is the group, or the row where there are no groups. `groups`
holds integer codes from 0, and a unit's size is the total weight of its rows.
"""

import numpy as np


def unit_totals(values: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
    """Sum the values of each unit."""
    return values if groups is None else np.bincount(groups, values)


def effective_count(sizes: np.ndarray) -> float:
    """Return Kish's effective sample size: how many equal units are as good as these."""
    squares = sizes @ sizes
    return float(sizes.sum() ** 2 / squares) if squares else 0.0


def effective_units(weights: np.ndarray, groups: np.ndarray | None) -> float:
    """Return the same for the units of some weighted rows."""
    return effective_count(unit_totals(weights, groups))


def size_biased_mean(sizes: np.ndarray) -> float:
    """Return the mean size of the unit that a random case belongs to."""
    total = sizes.sum()
    return float(sizes @ sizes / total) if total else 0.0


def earlier_in_group(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each row, sum the values of the rows before it in its group."""
    order = np.argsort(groups, kind="stable")
    totals = np.bincount(groups, values)
    earlier_groups = (np.cumsum(totals) - totals)[groups[order]]
    before = np.empty(len(values))
    before[order] = np.cumsum(values[order]) - values[order] - earlier_groups
    return before
