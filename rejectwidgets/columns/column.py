"""What every kind of column does."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rejectwidgets.columns.profile import Profile
from rejectwidgets.columns.rarity import is_rare
from rejectwidgets.columns.target import Target
from rejectwidgets.data.reading.cells import TextColumn
from rejectwidgets.data.reading.conversion import Converter
from rejectwidgets.data.reading.origin import Origin


class Cell(IntEnum):
    """What the train rows say of a new cell. From `LATER` on, the model doesn't know it."""

    KNOWN = 0
    IGNORED = 1  # in a column of which nothing was learned
    GAP = 2  # blank, as train rows were too
    NEAR = 3  # a little beyond the train rows' range
    LATER = 4  # a date or a counter that has run on
    BLANK = 5
    UNSEEN = 6
    FAR = 7


@dataclass(frozen=True, eq=False, kw_only=True)
class Column:
    """One raw column as it was in training. New cells are read as that, not guessed at.

    This base is a column of which nothing is known, as for a classifier that was saved alone.
    Its cells reach the model as they come.

    Attributes
    ----------
    name : column name
    dtype : str
        How pandas held the train rows.
    unit : str
        The one that was taken off its numbers, such as "kg" or "%".
    marks : tuple of str
        What the user named as standing for a missing value.
    has_gaps : bool
        Whether the model has learned what a blank cell means.
    profile : Profile or None
        None where the train rows are not known.
    """

    name: Hashable
    dtype: str = ""
    unit: str = ""
    marks: tuple[str, ...] = ()
    has_gaps: bool = False
    profile: Profile | None = None
    kind: ClassVar[str] = "untyped"
    faults: ClassVar[tuple[str, ...]] = ()  # those of `count` that its cells can have

    @classmethod
    def recognises(cls, cells: pd.Series) -> bool:
        raise NotImplementedError

    @classmethod
    def fit(cls, cells: pd.Series, origin: Origin, encodes: bool) -> Self:
        """Learn from the train rows. Unless it `encodes`, the model gets the cells themselves."""
        raise NotImplementedError

    def read_text(self, cells: TextColumn, converter: Converter) -> ArrayLike:
        """Read cells as they were written."""
        raise NotImplementedError

    def read_values(self, cells: pd.Series, converter: Converter, origin: Origin) -> ArrayLike:
        """Read cells that another reader has typed."""
        return cells.array

    def restore(self, cells: pd.Series) -> pd.Series:
        """Give cells that were read the dtype of the train rows, where no value changes by it."""
        return cells

    def check(self, cells: pd.Series) -> np.ndarray:
        """Return the `Cell` of each cell that was read."""
        return np.zeros(len(cells), np.int8)

    def count(self, cells: pd.Series) -> tuple[int, int, int]:
        """Count the missing, the unseen and the out-of-range among cells that were read."""
        return 0, 0, 0

    def histogram(self, cells: pd.Series) -> np.ndarray:
        """Count cells that were read in the bins of `profile.counts`. The last is for gaps."""
        return np.array([cells.notna().sum(), cells.isna().sum()])

    def extent(self) -> str:
        """Say what the train rows held."""
        raise NotImplementedError

    def keys(self, cells: pd.Series) -> np.ndarray:
        """Return numbers that order the cells, with NaN for a gap."""
        return np.where(cells.isna(), np.nan, 0.0)

    def typical_keys(self) -> np.ndarray:
        """Return keys that are spread as the profile says; none where there is no profile."""
        return np.zeros(int(self.profile is not None))

    def from_keys(self, keys: np.ndarray) -> ArrayLike:
        raise NotImplementedError

    def with_encoding(
        self, cells: pd.Series, target: Target, max_one_hot: int, keep_nan: bool
    ) -> tuple[Self, np.ndarray]:
        """Learn the encoding, and return it with the train rows as a model should see them."""
        return self, self.encode(cells, keep_nan)

    def titles(self, name: str) -> list[str]:
        """Name the encoded columns."""
        raise NotImplementedError

    def encode(self, cells: pd.Series, keep_nan: bool) -> np.ndarray:
        raise NotImplementedError

    def _blank(self) -> np.int8:
        was_empty = self.profile is not None and self.profile.missing == self.profile.n_rows
        return np.int8(Cell.IGNORED if was_empty else Cell.GAP if self.has_gaps else Cell.BLANK)

    def profiled_as(self, cells: pd.Series, n_rows: int) -> Self:
        """Give the profile the shares of cells that were read, at the evidence of `n_rows`."""
        if (old := self.profile) is None:
            return self
        scale, (missing, _, far) = n_rows / len(cells), self.count(cells)
        counts = np.ceil(scale * self.histogram(cells))
        profile = replace(
            old,
            n_rows=n_rows,
            missing=math.ceil(scale * missing),
            unseen=math.ceil(old.unseen * n_rows / old.n_rows),
            range=math.ceil(scale * far),
            # Only a bin that no train row fell in may be empty: reading goes by that.
            counts=tuple(
                max(int(n), 1) if seen else 0 for n, seen in zip(counts, old.counts, strict=True)
            ),
        )
        return replace(self, profile=profile)


def learns_gaps(n_missing: int, n_rows: int, encodes: bool) -> bool:
    """Tell whether the train rows teach what a gap means. A model of raw cells has met any."""
    return n_missing > 0 and not (encodes and is_rare(n_missing, n_rows))
