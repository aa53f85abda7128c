"""Divide a table's rows into train, tuning and test."""

from typing import Any

import numpy as np
import pandas as pd

from rejectwidgets.core.labels import listed

PARTS = ("train", "tuning", "test")

# Where the tuning rows and the test rows begin, as shares of all rows.
CUTS_TO_TRAIN = (0.6, 0.8)
CUTS_WHEN_FITTED = (0.0, 0.5)


def split_rows(
    frame: pd.DataFrame,
    truth: np.ndarray,
    *,
    fitted: bool,
    group: Any,
    time: Any,
    split: Any,
    random_state: int | None,
) -> dict[str, np.ndarray]:
    """Return the positions of each part's rows, in the table's order."""
    if sum(column is not None for column in (group, time, split)) > 1:
        raise ValueError(
            "Give only one of group=, time= and split=. To combine them, make a column of "
            f"{listed(PARTS)} and name it as split=."
        )
    if split is not None:
        part = _own_parts(_column(frame, split, "split"))
    else:
        if time is not None:
            place = _place_in_time(_column(frame, time, "time"))
        else:
            codes = np.arange(len(frame))
            if group is not None:
                codes, _ = pd.factorize(_column(frame, group, "group"))
            place = _place_at_random(codes, truth, np.random.default_rng(random_state))
        part = np.searchsorted(CUTS_WHEN_FITTED if fitted else CUTS_TO_TRAIN, place, side="right")
    parts = {name: np.flatnonzero(part == i) for i, name in enumerate(PARTS)}
    if not len(parts["test"]):
        raise ValueError(
            "No rows are left for the test part. Bring more rows, groups or times, or mark the "
            f"rows yourself with split=, a column of {listed(PARTS)}."
        )
    return parts


def _column(frame: pd.DataFrame, name: Any, argument: str) -> pd.Series:
    if name not in frame.columns:
        raise ValueError(f"{argument}={name!r} is not a column. Use one of {listed(frame)}.")
    if frame[name].hasnans:
        raise ValueError(
            f"The {argument} column {name!r} is empty in {frame[name].isna().sum()} rows. Fill "
            "those cells or leave those rows out."
        )
    return frame[name]


def _own_parts(column: pd.Series) -> np.ndarray:
    part = pd.Index(PARTS).get_indexer(column)
    if (part < 0).any():
        raise ValueError(
            f"The split column holds {listed(column[part < 0].unique())}. Use only {listed(PARTS)}."
        )
    return part


def _place_in_time(column: pd.Series) -> np.ndarray:
    """Return the share of rows that are earlier than each; rows of one time stay together."""
    if not pd.api.types.is_numeric_dtype(column):
        try:
            column = pd.to_datetime(column, format="ISO8601", utc=True)
        except (TypeError, ValueError):
            raise ValueError(
                f"The time column {column.name!r} holds text such as {column.iloc[0]!r}, whose "
                "order is not certain. Convert it with pandas.to_datetime, giving its format."
            ) from None
    return (column.rank(method="min").to_numpy() - 1) / len(column)


def _place_at_random(unit: np.ndarray, truth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Shuffle whole units within each class, and return the share of rows ahead of each row.

    scikit-learn's stratified splitters refuse a class of one row; here it goes to training.
    A unit of mixed classes counts for its rarest.
    """
    rarity = np.bincount(truth).argsort(kind="stable").argsort()
    units = pd.Series(rarity[truth]).groupby(unit).agg(["min", "size"])
    units = units.iloc[rng.permutation(len(units))]
    sizes = units.groupby("min")["size"]
    ahead = (sizes.cumsum() - units["size"]) / sizes.transform("sum")
    return ahead.sort_index().to_numpy()[unit]
