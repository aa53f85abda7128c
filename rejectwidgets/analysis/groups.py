"""Turn any column into a few groups of rows."""

import numpy as np
import pandas as pd

MOST_GROUPS = 12
N_RANGES = 4


def as_groups(column: pd.Series) -> pd.Series:
    """Keep a few values; cut many numbers or dates at their quartiles; pool the rarer texts."""
    dated = pd.api.types.is_datetime64_any_dtype(column)
    if not (dated or pd.api.types.is_numeric_dtype(column)):
        column = column.astype(object).map(str, na_action="ignore")
    counts = column.value_counts()
    if len(counts) <= MOST_GROUPS:
        return column
    if column.dtype == object or pd.api.types.is_string_dtype(column):
        kept = counts.index[: MOST_GROUPS - 1]
        rest = f"({len(counts) - len(kept):,} others)"
        return column.where(column.isin(kept) | column.isna(), rest)
    # By rank, so that equal values stay together and infinite ones do no harm.
    quarter = np.ceil(N_RANGES * column.rank(pct=True).astype(float))
    ends = column.groupby(quarter.to_numpy()).agg(["min", "max"])
    names = [_range_name(low, high, dated) for low, high in ends.to_numpy().tolist()]
    codes = ends.index.get_indexer(quarter)
    if len(set(names)) < len(names):  # rounding made two ranges look alike
        names = [f"{low} to {high}" for low, high in ends.itertuples(index=False)]
    return pd.Series(pd.Categorical.from_codes(codes, names, ordered=True), column.index)


def _range_name(low: object, high: object, dated: bool) -> str:
    ends = [f"{pd.Timestamp(end):%Y-%m-%d}" if dated else f"{end:.4g}" for end in (low, high)]
    return " to ".join(dict.fromkeys(ends))
