"""What a column's train rows were like, and whether new rows depart from that."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import hypergeom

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
        The rows whose category occurs once: as many would be unseen, if each were left out.
    range : int
        The rows outside `bounds`.
    bounds : (low, high) or None
        A value beyond these is far out of range.
    quantiles : tuple of float
        The least value, the nine deciles and the greatest.
    counts : tuple of int
        The rows in each bin of `Field.histogram`.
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
        present, n_missing = values[np.isfinite(values)], int(np.isnan(values).sum())
        if not len(present):
            return cls(n_rows=len(values), missing=n_missing, counts=(0, n_missing))
        first, *deciles, last = np.quantile(present, [0.01, *np.linspace(0, 1, 11), 0.99]).tolist()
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
        if count < n_rows * (usual / max(1, self.n_rows) + _LEAST_EXCESS) or not count:
            return False
        if not usual:
            return count > 1 or n_rows <= _FEW_ROWS
        chance = hypergeom.sf(count - 1, n_rows + self.n_rows, count + usual, n_rows)
        return bool(chance < _FALSE_ALARMS / n_columns)


class Departure(NamedTuple):
    """A column of new rows that is unlike the train rows."""

    column: Any
    kind: str  # one of KINDS
    n_cells: int
    message: str


def decile_counts(values: np.ndarray, quantiles: Any) -> np.ndarray:
    """Count the values up to each distinct decile, those above the last, and the missing."""
    edges = np.unique(quantiles[1:-1])
    bins = np.where(np.isnan(values), len(edges) + 1, np.searchsorted(edges, values))
    return np.bincount(bins, minlength=len(edges) + 2)
