"""Typed cells as numbers or text, and the words that stand for a gap or a truth value."""

import numpy as np
import pandas as pd

from rejectwidgets.core.labels import plain

# Compared in lower case. Among numbers or dates, none of these can be a real value.
MISSING_MARKS = frozenset(
    {"", "?", "-", "--", "–", "—", ".", "\\n", "na", "n/a", "n.a.", "<na>", "nan", "nat", "none"}
    | {"null", "#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)
ROW = "row"  # the name of an index that holds the rows' numbers in a file
TRUTH = {"true": True, "false": False}
_EPOCH = pd.Timestamp("1970-01-01", tz="UTC").as_unit("s")


def text_of(value: object) -> str:
    """Write a value as text that doesn't depend on its column's dtype: 1.0 and 1 agree."""
    value = plain(value)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value).strip()


def to_numbers(column: pd.Series) -> np.ndarray:
    """Return the floats of a column of numbers, truth values or durations, those in days."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return np.asarray(column.array, float)  # pandas is slow to see that no gap needs replacing
    if column.dtype.kind == "m":
        column = column / pd.Timedelta(days=1)
    return column.to_numpy(float, na_value=np.nan)


def to_days(column: pd.Series) -> np.ndarray:
    """Return the days since 1970 of a column of dates."""
    moments = pd.to_datetime(column, utc=True)
    return ((moments - _EPOCH).dt.total_seconds() / 86400).to_numpy(float, na_value=np.nan)


def place_of(rows: pd.Index, position: int) -> str:
    """Say where a case is. A "row" is always a file's, counted as a spreadsheet does."""
    return f"{'in row' if rows.name == ROW else 'at index'} {plain(rows[position])!r}"
