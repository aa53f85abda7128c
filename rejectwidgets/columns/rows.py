"""Rows that were read, and which of their cells are unlike the train rows'."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rejectwidgets.columns.column import Cell, Column
from rejectwidgets.columns.number import NO_LIMITS, Number


@dataclass(frozen=True, eq=False)
class Rows:
    """The cells of some columns, as a frame or one by one, whichever they were given as.

    pandas takes longer to join columns, or to take them apart, than a model takes to score a row.
    So each is done once at most.
    """

    columns: tuple[Column, ...]
    given: pd.DataFrame | list[pd.Series]
    index: pd.Index

    def __len__(self) -> int:
        return len(self.index)

    def __iter__(self) -> Iterator[tuple[Column, pd.Series]]:
        return zip(self.columns, self._cells, strict=True)

    @cached_property
    def frame(self) -> pd.DataFrame:
        if isinstance(self.given, pd.DataFrame):
            return self.given
        names = [column.name for column in self.columns]
        return side_by_side((cells.array for cells in self.given), names, self.index)

    @cached_property
    def _cells(self) -> list[pd.Series]:
        is_frame = isinstance(self.given, pd.DataFrame)
        return [cells for _, cells in self.frame.items()] if is_frame else self.given

    @cached_property
    def _numbers(self) -> tuple[dict[int, Number], np.ndarray]:
        """The columns of plain numbers, which are far quicker at once than one by one."""
        dtypes = (
            self.frame.dtypes
            if isinstance(self.given, pd.DataFrame)
            else [c.dtype for c in self.given]
        )
        numbers = {
            j: column
            for j, (column, dtype) in enumerate(zip(self.columns, dtypes, strict=True))
            if isinstance(column, Number) and isinstance(dtype, np.dtype) and dtype.kind in "biuf"
        }
        if len(numbers) == len(self.columns):
            return numbers, self.frame.to_numpy(float)
        values = np.array([self._cells[j].to_numpy() for j in numbers], float)
        return numbers, values.reshape(len(numbers), len(self)).T

    def plain_numbers(self) -> np.ndarray | None:
        """Return all the cells, if each is a finite number."""
        numbers, values = self._numbers
        return values if len(numbers) == len(self.columns) and np.isfinite(values).all() else None

    def unknown(self) -> tuple[np.ndarray, np.ndarray]:
        """Find the rows that have a cell which the model doesn't know.

        Return their positions, and the `Cell` of each of their cells.
        """
        (numbers, values), found = self._numbers, np.zeros(len(self), bool)
        low, high = np.reshape([c.limits or NO_LIMITS for c in numbers.values()], (-1, 2)).T
        least, most = values.min(axis=0, initial=np.inf), values.max(axis=0, initial=-np.inf)
        sound = np.isfinite(least) & np.isfinite(most) & (low <= least) & (most <= high)
        for j in set(range(len(self.columns))).difference(np.compress(sound, list(numbers))):
            found |= self.columns[j].check(self._cells[j]) >= Cell.LATER
        places = np.flatnonzero(found)
        if not len(places):
            return places, np.zeros((0, len(self.columns)), np.int8)
        odd = Rows(self.columns, self.frame.iloc[places], self.index[places])
        cells = np.column_stack([column.check(cells) for column, cells in odd])
        # Where cells were lost, a usual gap may be a lost cell too, and not mean what it meant.
        were_lost = (cells == Cell.BLANK).any(axis=1, keepdims=True)
        return places, np.where(were_lost & (cells == Cell.GAP), np.int8(Cell.BLANK), cells)

    def count(self) -> np.ndarray:
        """Count each column's missing, unseen and out-of-range cells.

        The counts of several chunks add up to those of the whole.
        """
        (numbers, values), counts = self._numbers, np.zeros((len(self.columns), 3), int)
        low, high = np.reshape([column.bounds for column in numbers.values()], (-1, 2)).T
        counts[list(numbers), 0] = np.isnan(values).sum(axis=0)
        counts[list(numbers), 2] = ((values < low) | (values > high)).sum(axis=0)
        for j in set(range(len(self.columns))).difference(numbers):
            counts[j] = self.columns[j].count(self._cells[j])
        return counts


def side_by_side(
    columns: Iterable[ArrayLike], names: Sequence[Hashable], index: pd.Index | None
) -> pd.DataFrame:
    arrays: list[Any] = list(columns)
    if arrays and all(isinstance(c, np.ndarray) and c.dtype == float for c in arrays):
        frame = pd.DataFrame(np.stack(arrays).T, index, copy=False)  # at once, for wide tables
    else:
        frame = pd.DataFrame(dict(enumerate(arrays)), index=index)
    return frame.set_axis(pd.Index(names, tupleize_cols=False), axis=1)
