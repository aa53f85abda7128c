"""What a column's train rows were like, and whether new rows depart from that."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rejectwidgets.columns.rarity import quantiles
from rejectwidgets.core.alarms import rise_p_value

KINDS = ("missing", "unseen", "range")
_LEAST_EXCESS = 0.01  # of the share of rows: less is not worth a warning, however certain
_FEW_ROWS = 10  # in more, a single odd cell is a stray, as real tables often hold
_FALSE_ALARMS = 0.001  # the chance for a table, of those tests that can be put to it


@dataclass(frozen=True, kw_only=True)
class Profile:
    """A summary of the train rows of one column. Dates and durations count as days.

    Attributes
    ----------
    n_rows : int
    missing : int
    unseen : int
        The rows whose category occurs once, or is too rare to keep: as many new ones are unseen.
    range : int
        The rows outside `bounds`.
    bounds : (low, high) or None
        A value beyond these is far out of range.
    quantiles : tuple of float
        The nine deciles, between the least and the greatest value, which are rounded outward.
    counts : tuple of int
        The rows in each bin of `Column.histogram`.
    """

    n_rows: int
    missing: int = 0
    unseen: int = 0
    range: int = 0
    bounds: tuple[float, ...] | None = None
    quantiles: tuple[float, ...] = ()
    counts: tuple[int, ...] = ()

    @classmethod
    def of_numbers(cls, values: np.ndarray, has_zero: bool = True) -> "Profile":
        """Summarise floats, of which NaN are missing. The zero of dates means nothing."""
        present, n_missing = np.sort(values[np.isfinite(values)]), int(np.isnan(values).sum())
        if not len(present):
            return cls(n_rows=len(values), missing=n_missing, counts=(0, n_missing))
        first, *inner, last = quantiles(present, [0.01, *np.arange(1, 10) / 10, 0.99]).tolist()
        bottom, top = _rounded_outward(float(present[0]), float(present[-1]))
        deciles = [bottom, *sorted(inner), top]
        least, span = deciles[0], (last - first) or (deciles[-1] - deciles[0])
        low, high = first - span, last + span
        if has_zero and least > span / 10:  # so that years in place of months show too
            low = max(low, least / 2)
        return cls(
            n_rows=len(values),
            missing=n_missing,
            range=int(((present < low) | (present > high)).sum()),
            bounds=(low, high),
            quantiles=tuple(deciles),
            counts=tuple(decile_counts(values, deciles).tolist()),
        )

    def is_exceeded(self, kind: str, count: int, n_rows: int, n_columns: int) -> bool:
        """Tell whether new rows hold more faulty cells of a kind than the train rows explain.

        Where those held none, any notable share does. Otherwise it takes Fisher's exact test,
        with Bonferroni's correction for the columns.
        """
        usual = getattr(self, kind)
        if not count or count / n_rows < usual / max(1, self.n_rows) + _LEAST_EXCESS:
            return False
        if not usual:
            return count > 1 or n_rows <= _FEW_ROWS
        return rise_p_value(count, n_rows, usual, self.n_rows) < _FALSE_ALARMS / n_columns


def _rounded_outward(least: float, most: float) -> tuple[float, float]:
    """Widen a range by up to a few hundredths: the greatest salary is one person's."""
    if most == least:
        return least, most
    step = 10.0 ** math.floor(math.log10((most - least) / 30))
    return min(least // step * step, least), max(-(-most // step) * step, most)


def decile_counts(values: np.ndarray, quantiles: Sequence[float]) -> np.ndarray:
    """Count the values up to each distinct decile, those above the last, and the missing."""
    edges = np.unique(quantiles[1:-1])
    bins = np.where(np.isnan(values), len(edges) + 1, np.searchsorted(edges, values))
    return np.bincount(bins, minlength=len(edges) + 2)
