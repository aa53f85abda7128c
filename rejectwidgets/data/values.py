"""A column's values as numbers, dates or truth values, whatever dtype they arrived in."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from rejectwidgets.core.labels import plain

# Compared in lower case. Among numbers or dates, none of these can be a real value.
MISSING_MARKS = frozenset(
    {"", "?", "-", "--", "–", "—", ".", "\\n", "na", "n/a", "n.a.", "<na>", "nan", "nat", "none"}
    | {"null", "#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)
ROW = "row"  # the name of an index that holds the rows' numbers in a file
TRUTH = {"true": True, "false": False}
_EPOCH = pd.Timestamp("1970-01-01", tz="UTC").as_unit("s")


def text_of(value: Any) -> str:
    """Write a value as text that doesn't depend on its column's dtype: 1.0 and 1 agree."""
    value = plain(value)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value).strip()


def is_missing(column: pd.Series) -> np.ndarray:
    """Mark the cells that are empty or hold a mark for a missing value."""
    if types.is_numeric_dtype(column) or types.is_datetime64_any_dtype(column):
        return column.isna().to_numpy()
    marked = column.astype("string").str.strip().str.lower().isin(MISSING_MARKS)
    return (column.isna() | marked).to_numpy(bool)


def to_numbers(column: pd.Series) -> np.ndarray:
    """Return floats, with NaN for whatever is not a number or a truth value."""
    if column.dtype == float:  # pandas is slow to see that NaN needs no replacing
        return np.asarray(column.array)
    if types.is_numeric_dtype(column):
        return column.to_numpy(float, na_value=np.nan)
    if types.is_timedelta64_dtype(column):
        return (column / pd.Timedelta(days=1)).to_numpy(float, na_value=np.nan)
    text = column.astype("string").str.strip().str.lower()
    numbers = pd.to_numeric(text, errors="coerce").to_numpy(float, na_value=np.nan)
    return np.where(np.isnan(numbers), text.map(TRUTH).to_numpy(float, na_value=np.nan), numbers)


def to_days(column: pd.Series) -> np.ndarray:
    """Return days since 1970, with NaN for whatever is not a date, or one written year first."""
    if not types.is_datetime64_any_dtype(column):
        text = column.astype("string").str.strip()
        column = text.where(text.str.match(r"\d{4}-\d\d-\d\d", na=False))
    moments = pd.to_datetime(column, errors="coerce", format="ISO8601", utc=True)
    return ((moments - _EPOCH).dt.total_seconds() / 86400).to_numpy(float, na_value=np.nan)


def kind_of(column: pd.Series) -> str:
    """Tell whether a column holds a "number", a "date" or a "category"."""
    if types.is_numeric_dtype(column) or types.is_timedelta64_dtype(column):
        return "number"
    if types.is_datetime64_any_dtype(column):
        return "date"
    if isinstance(column.dtype, pd.CategoricalDtype) or any(map(_is_word, column.array[:20])):
        return "category"
    values = column.astype("string").drop_duplicates()
    values = values[~is_missing(values)]
    has_leading_zeros = values.str.match(r"\s*0\d").any()
    if len(values) and not has_leading_zeros and not np.isnan(to_numbers(values)).any():
        return "number"
    return "date" if len(values) and not np.isnan(to_days(values)).any() else "category"


def _is_word(value: Any) -> bool:
    """One such value settles a column's kind, and saves parsing all the others."""
    if not (isinstance(value, str) and value[:1].isalpha()):
        return False
    return value.strip().lower() not in {*MISSING_MARKS, *TRUTH, "inf", "infinity"}


def place_of(rows: pd.Index, position: int) -> str:
    """Say where a case is. A "row" is always a file's, counted as a spreadsheet does."""
    return f"{'in row' if rows.name == ROW else 'at index'} {plain(rows[position])!r}"


def measured(column: pd.Series, kind: str) -> np.ndarray:
    """Return a column's numbers or days, with NaN only where a value is missing."""
    values = to_days(column) if kind == "date" else to_numbers(column)
    unread = np.flatnonzero(~np.isfinite(values))
    wrong = unread[~is_missing(column.iloc[unread])] if len(unread) else unread
    if len(wrong):
        wanted = "a date such as 2025-12-31" if kind == "date" else "a finite number"
        raise ValueError(
            f"Column {plain(column.name)!r} holds {plain(column.iloc[wrong[0]])!r} "
            f"{place_of(column.index, wrong[0])}, where the model needs {wanted}. Correct it, or "
            "leave the cell empty."
        )
    return values
