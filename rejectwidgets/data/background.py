"""A few rows that stand for a table, for explanations to be measured against."""

import math
from typing import Any

import numpy as np
import pandas as pd

from rejectwidgets.core.labels import plain

N_BACKGROUND = 16
MOST_CANDIDATES = 1000
MOST_CATEGORIES = 8  # of a column, whose shares are matched


def choose_background(rows: pd.DataFrame) -> pd.DataFrame:
    """Pick rows whose means and category shares are close to the table's, by kernel herding.

    So few random rows would be off by a quarter of a standard deviation in each column, and every
    explanation would carry that error.
    """
    rows = rows.sample(min(len(rows), MOST_CANDIDATES), random_state=0)
    features = np.column_stack([_features(column) for _, column in rows.items()])
    features = features - features.mean(axis=0)
    total = np.zeros(features.shape[1])
    chosen: list[int] = []
    for _ in range(min(len(rows), N_BACKGROUND)):
        error = np.square(total + features).sum(axis=1)
        error[chosen] = np.inf
        chosen.append(int(error.argmin()))
        total += features[chosen[-1]]
    background = rows.iloc[chosen].reset_index(drop=True)
    background.attrs = {}
    for place, (_, column) in enumerate(background.items()):
        if isinstance(column.dtype, pd.CategoricalDtype):  # which names every value of the table
            background.isetitem(place, column.astype(object))
    return background


def _features(column: pd.Series) -> np.ndarray:
    if column.dtype.kind in "biufmM":
        # Ranks, scaled to unit variance, so that one huge value doesn't decide the choice.
        ranks = column.rank(pct=True).to_numpy(float, na_value=0.5)
        return np.column_stack([np.sqrt(12) * ranks, 2 * column.isna().to_numpy()])
    codes, _ = pd.factorize(column.astype(str), use_na_sentinel=False)
    commonest = np.argsort(-np.bincount(codes), kind="stable")[:MOST_CATEGORIES]
    return 2.0 * (codes[:, None] == commonest)


def background_document(background: pd.DataFrame) -> list[dict[str, Any]]:
    """Return plain JSON values. Only dates and durations need their dtype to come back."""
    return [
        {
            "name": plain(name),
            "dtype": str(column.dtype) if column.dtype.kind in "mM" else None,
            "values": list(map(_as_json, column.astype(object).where(column.notna(), None))),
        }
        for name, column in background.items()
    ]


def read_background(saved: list[dict[str, Any]]) -> pd.DataFrame:
    columns = {
        place: pd.Series(c["values"], dtype=c["dtype"]) if c["dtype"] else c["values"]
        for place, c in enumerate(saved)
    }
    return pd.DataFrame(columns).set_axis([c["name"] for c in saved], axis=1)


def _as_json(value: Any) -> Any:
    value = plain(value)
    is_plain = math.isfinite(value) if isinstance(value, float) else isinstance(value, int | None)
    return value if is_plain else str(value)
