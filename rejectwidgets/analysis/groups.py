"""Turn any column into a few groups of rows."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api.types import is_datetime64_any_dtype, is_numeric_dtype

from rejectwidgets.analysis.inputs import read_column
from rejectwidgets.analysis.predictions import Predictions

MOST_GROUPS = 12
MOST_LARGE_GROUPS = 60
MIN_GROUP_SIZE = 30  # with fewer rows, a group is small
N_RANGES = 4


def read_groups(groups: ArrayLike, predictions: Predictions) -> pd.DataFrame:
    """Check a column or a table against some predictions, and cut each column into groups."""
    raw = [c for _, c in groups.items()] if isinstance(groups, pd.DataFrame) else [groups]
    if not raw:
        raise ValueError("groups has no column. Give one, or two to cross.")
    columns = [read_column(c, "groups", len(predictions), predictions.index) for c in raw]
    names = ["group" if column.name is None else column.name for column in columns]
    return pd.DataFrame(dict(enumerate(map(as_groups, columns)))).set_axis(names, axis=1)


def as_groups(column: pd.Series) -> pd.Series:
    """Keep a few values; cut many numbers or dates at their quartiles; pool the rarer texts."""
    if is_numeric_dtype(column) or is_datetime64_any_dtype(column):
        return column if column.nunique() <= MOST_GROUPS else _ranges(column)
    texts = column.astype(object).map(str, na_action="ignore")
    counts = texts.value_counts()
    n_large = int((counts >= MIN_GROUP_SIZE).sum())
    kept = counts.index[: np.clip(n_large, MOST_GROUPS - 1, MOST_LARGE_GROUPS)]
    if len(counts) <= len(kept) + 1:
        return texts
    return texts.where(texts.isin(kept) | texts.isna(), f"({len(counts) - len(kept):,} others)")


def _ranges(column: pd.Series) -> pd.Series:
    # By rank, so that equal values stay together and infinite ones do no harm.
    known, quarter = column.dropna(), np.full(len(column), np.nan)  # pandas 2.1 would rank <NA>
    quarter[column.notna()] = np.ceil(N_RANGES * known.rank().to_numpy(float) / len(known))
    ends = column.groupby(quarter).agg(["min", "max"])
    for write in (_short, str):  # rounding can make two ranges look alike
        names = [" to ".join(dict.fromkeys(map(write, pair))) for pair in ends.itertuples(False)]
        if len(set(names)) == len(names):
            break
    groups = pd.Categorical.from_codes(ends.index.get_indexer(quarter), names, ordered=True)
    return pd.Series(groups, column.index)


def _short(end: float | pd.Timestamp) -> str:
    if isinstance(end, pd.Timestamp):
        return f"{end:%Y-%m-%d}"
    return f"{end:,.0f}" if abs(end) >= 1000 else f"{end:.4g}"
