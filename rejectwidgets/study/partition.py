"""How a study divides its rows: into train, tuning and test, or into folds."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rejectwidgets.analysis.inputs import read_count
from rejectwidgets.core.labels import listed
from rejectwidgets.core.splits import Fold, Splitter
from rejectwidgets.notices import InputError, Notice

PARTS = ("train", "tuning", "test")

# Where the tuning rows and the test rows begin, as shares of all rows.
CUTS_TO_TRAIN = (0.6, 0.8)
CUTS_WHEN_FITTED = (0.0, 0.5)

Parts = dict[str, np.ndarray]  # the positions of each part's rows, in the table's order


@dataclass(frozen=True, kw_only=True)
class Partition:
    """The arguments of `Study` that divide its rows."""

    group: Hashable = None
    time: Hashable = None
    split: Hashable = None
    folds: int | None = None
    random_state: int | None = 0

    def __post_init__(self) -> None:
        if self.group is not None and self.time is not None and self.split is None:
            raise ValueError(
                "Give only one of group= and time=. To combine them, make a column of "
                f"{listed(PARTS)} and name it as split= too."
            )
        if self.folds is not None:
            read_count(self.folds, "folds", least=2, example=5)
        if self.folds is not None and self.split is not None:
            raise ValueError("folds= takes the place of the one split. Leave out folds= or split=.")

    @property
    def columns(self) -> list[Hashable]:
        """The columns that it names."""
        return [name for name in (self.group, self.time, self.split) if name is not None]

    @property
    def is_random(self) -> bool:
        return self.time is None and self.split is None

    def splitter(self, frame: pd.DataFrame, truth: np.ndarray) -> Splitter:
        groups = times = None
        if self.group is not None:
            groups, _ = pd.factorize(full_column(frame, self.group, "group"))
        if self.time is not None:
            times = as_times(full_column(frame, self.time, "time")).rank(method="min").to_numpy()
        return Splitter(truth, groups, times)

    def divide(
        self, frame: pd.DataFrame, splitter: Splitter, *, trains: bool
    ) -> tuple[Parts, list[Fold]]:
        """Return the parts and, under cross-validation, the folds; the parts then overlap."""
        if self.folds is not None:
            return self._cross_validation(splitter, int(self.folds), trains)
        if self.split is not None:
            part = _own_parts(full_column(frame, self.split, "split"))
        else:
            part = splitter.parts(CUTS_TO_TRAIN if trains else CUTS_WHEN_FITTED, self.random_state)
        parts = {name: np.flatnonzero(part == i) for i, name in enumerate(PARTS)}
        if not len(parts["test"]):
            remedy = (
                "Bring more rows, groups or times, or cross-validate with {folds}. Or mark the "
                f"rows yourself with {{split}}, a column of {listed(PARTS)}."
            )
            cause, arguments = "No rows are left for the test part.", {"folds": None, "split": None}
            raise InputError(Notice("no test rows", cause, remedy, arguments))
        return parts, []

    def _cross_validation(
        self, splitter: Splitter, n_folds: int, trains: bool
    ) -> tuple[Parts, list[Fold]]:
        folds = splitter.folds(n_folds, self.random_state, every_class=False)
        if len(folds) < n_folds:
            units = "times" if self.time is not None else "rows" if self.group is None else "groups"
            raise ValueError(
                f"folds is {n_folds}, but the table has {units} for only {len(folds)}. Ask for "
                f"fewer folds, or bring more {units}."
            )
        everything = np.arange(len(splitter.truth))
        test = np.sort(np.concatenate([fold.held_out for fold in folds]))
        train, tuning = (everything, test) if trains else (everything[:0], everything)
        return {"train": train, "tuning": tuning, "test": test}, folds


def full_column(frame: pd.DataFrame, name: Hashable, argument: str) -> pd.Series:
    """Return the column that an argument names, which must have no gaps."""
    if not pd.api.types.is_hashable(name):
        raise TypeError(f"A study's {argument}= names a column. Use one of {listed(frame)}.")
    if name not in frame.columns:
        raise ValueError(f"{argument}={name!r} is not a column. Use one of {listed(frame)}.")
    if frame[name].hasnans:
        raise ValueError(
            f"The {argument} column {name!r} is empty in {frame[name].isna().sum()} rows. Fill "
            "those cells or leave those rows out."
        )
    return frame[name]


def as_times(column: pd.Series) -> pd.Series:
    """Return a time column as numbers or dates."""
    if pd.api.types.is_numeric_dtype(column):
        return column
    try:
        return pd.to_datetime(column, format="ISO8601", utc=True)
    except (TypeError, ValueError):
        raise ValueError(
            f"The time column {column.name!r} holds text such as {column.iloc[0]!r}, whose "
            "order is not certain. Convert it with pandas.to_datetime, giving its format."
        ) from None


def _own_parts(column: pd.Series) -> np.ndarray:
    part = pd.Index(PARTS).get_indexer(column)
    if (part < 0).any():
        raise ValueError(
            f"The split column holds {listed(column[part < 0].unique())}. Use only {listed(PARTS)}."
        )
    return part
