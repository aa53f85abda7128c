"""Numbers, dates and durations: the median for a gap, and a column that says where gaps were."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api import types

from rejectwidgets.columns.column import Cell, Column, learns_gaps
from rejectwidgets.columns.profile import Profile, decile_counts
from rejectwidgets.core.labels import plain
from rejectwidgets.data.names import loosely
from rejectwidgets.data.reading.cells import TextColumn
from rejectwidgets.data.reading.conversion import Converter
from rejectwidgets.data.reading.numbers import marked_missing, matches
from rejectwidgets.data.reading.origin import Origin
from rejectwidgets.data.values import place_of, to_days, to_numbers
from rejectwidgets.notices import InputError, Notice

NO_LIMITS = (-math.inf, math.inf)
_FEWEST_TO_COUNT = 20  # fewer rows may rise by chance


@dataclass(frozen=True, eq=False, kw_only=True)
class Number(Column):
    """Numbers and truth values."""

    fill: float = 0.0  # what stands in for a gap
    limits: tuple[float, ...] | None = None  # the model knows no value beyond these two
    runs_on: bool = False  # whether later rows are bound to pass the train rows' greatest value
    kind: ClassVar[str] = "number"
    faults = ("missing", "range")
    _reach: ClassVar[float] = 20  # of one that runs on, in widths of its bounds; further is a fault

    @classmethod
    def recognises(cls, cells: pd.Series) -> bool:
        return types.is_numeric_dtype(cells)

    @staticmethod
    def measure(cells: pd.Series) -> np.ndarray:
        return to_numbers(cells)

    @classmethod
    def fit(cls, cells: pd.Series, origin: Origin, encodes: bool) -> Self:
        values = cls.measure(cells)
        known = values[np.isfinite(values)]
        profile = Profile.of_numbers(values, has_zero=cls is not Date)
        runs_on = cls is Date or _is_counter(known)
        return cls(
            name=plain(cells.name),
            dtype="object" if _is_arrow_time(cells.dtype) else str(cells.dtype),
            unit=origin.unit(cells.name),
            # A column that the user made after reading may hold what was a mark in the file.
            marks=tuple(
                m for m in origin.missing if not np.isin(marked_missing([m]), values).any()
            ),
            has_gaps=len(known) > 0 and learns_gaps(profile.missing, len(values), encodes),
            profile=profile,
            fill=profile.quantiles[5] if len(known) else 0.0,
            limits=limits_of(profile.quantiles, runs_on),
            runs_on=runs_on,
        )

    def read_text(self, cells: TextColumn, converter: Converter) -> ArrayLike:
        return converter.numbers(cells, self.marks, self.unit)

    def read_values(self, cells: pd.Series, converter: Converter, origin: Origin) -> ArrayLike:
        if isinstance(cells.dtype, pd.CategoricalDtype) or cells.dtype == object:
            cells = cells.astype(object).infer_objects()
        if not self._is_typed(cells):
            return self.read_text(TextColumn.of(cells), converter)
        if self.unit and origin.unit(self.name) not in ("", self.unit):
            cause = (
                f"Column {self.name!r} was read in {origin.unit(self.name)!r}, where the model "
                f"needs {self.unit!r}."
            )
            remedy = "Convert it in the file; if you have converted the frame, clear its attrs."
            raise InputError(Notice("unit", cause, remedy, column=self.name))
        if cells.dtype.kind in "mM" or not (self.marks or converter.options.marks):
            return cells.array
        return converter.without_marks(to_numbers(cells), self.marks)

    def _is_typed(self, cells: pd.Series) -> bool:
        return cells.dtype.kind in "biufm"

    def restore(self, cells: pd.Series) -> pd.Series:
        if self.dtype in ("", "object", str(cells.dtype)) or self.dtype.startswith("str"):
            return cells
        return self._as_dtype(cells, types.pandas_dtype(self.dtype))

    def _as_dtype(self, cells: pd.Series, dtype: np.dtype) -> pd.Series:
        values = to_numbers(cells)
        if dtype.kind in "biu":
            ends = None if dtype.kind == "b" else np.iinfo(getattr(dtype, "numpy_dtype", dtype))
            low, high = (0, 1) if ends is None else (ends.min, ends.max)
            fits = (values == np.round(values)) & (low <= values) & (values <= high)
            if not (fits if isinstance(dtype, np.dtype) else fits | np.isnan(values)).all():
                dtype = np.dtype(float)
        return pd.Series(values, cells.index, name=cells.name).astype(dtype)

    def check(self, cells: pd.Series) -> np.ndarray:
        values, (low, high) = self.measure(cells), self.limits or NO_LIMITS
        found = np.zeros(len(values), np.int8)
        if self.profile and (ends := self.profile.quantiles):
            found[(values < ends[0]) | (values > ends[-1])] = Cell.NEAR
        found[values > high] = Cell.LATER if self.runs_on else Cell.FAR
        found[(values < low) | np.isinf(values)] = Cell.FAR
        found[np.isnan(values)] = self._blank()
        return found

    @property
    def bounds(self) -> tuple[float, float]:
        """Many values beyond these get a warning. Dates and counters are expected to run on."""
        low, high = (self.profile and self.profile.bounds) or (math.inf, -math.inf)
        return low, high + self._reach * max(high - low, 1) if self.runs_on else high

    def count(self, cells: pd.Series) -> tuple[int, int, int]:
        values, (low, high) = self.measure(cells), self.bounds
        return int(np.isnan(values).sum()), 0, int(((values < low) | (values > high)).sum())

    def histogram(self, cells: pd.Series) -> np.ndarray:
        assert self.profile is not None
        return decile_counts(self.measure(cells), self.profile.quantiles)

    def extent(self) -> str:
        if not (self.profile and (ends := self.profile.quantiles)):
            return "had no value in it"
        return f"ran from {self._written(ends[0])} to {self._written(ends[-1])}"

    def _written(self, value: float) -> str:
        return f"{100 * value:.6g}%" if self.unit == "%" else f"{value:.6g} {self.unit}".rstrip()

    def keys(self, cells: pd.Series) -> np.ndarray:
        return self.measure(cells)

    def typical_keys(self) -> np.ndarray:
        return np.array((self.profile.quantiles[1:-1] or [np.nan]) if self.profile else [])

    def from_keys(self, keys: np.ndarray) -> ArrayLike:
        return keys

    def titles(self, name: str) -> list[str]:
        return [name, f"{name} (missing)"] if self.has_gaps else [name]

    def encode(self, cells: pd.Series, keep_nan: bool) -> np.ndarray:
        values = self.measure(cells)
        if not self.has_gaps and np.isfinite(values).all():
            return values[:, None]
        if len(endless := np.flatnonzero(np.isinf(values))):
            cause = (
                f"Column {self.name!r} holds {values[endless[0]]} "
                f"{place_of(cells.index, endless[0])}, where the model needs a finite number."
            )
            remedy = "Correct it, or leave the cell empty."
            raise InputError(Notice("infinite", cause, remedy, column=self.name))
        is_missing = np.isnan(values)
        # A model that met no NaN in training has learned nothing about one.
        if not (keep_nan and self.has_gaps):
            values = np.where(is_missing, self.fill, values)
        return np.column_stack([values, is_missing]) if self.has_gaps else values[:, None]


@dataclass(frozen=True, eq=False, kw_only=True)
class Duration(Number):
    """Counted in days."""

    kind = "duration"

    @classmethod
    def recognises(cls, cells: pd.Series) -> bool:
        return cells.dtype.kind == "m"

    def read_text(self, cells: TextColumn, converter: Converter) -> ArrayLike:
        if matches(cells.texts, ".*(:|day).*").any():
            return converter.durations(cells, self.marks)
        return self.from_keys(converter.numbers(cells, self.marks))

    def _as_dtype(self, cells: pd.Series, dtype: np.dtype) -> pd.Series:
        return cells if cells.dtype.kind == "m" else pd.to_timedelta(cells, unit="D")

    def from_keys(self, keys: np.ndarray) -> ArrayLike:
        return pd.to_timedelta(keys, unit="D").array


@dataclass(frozen=True, eq=False, kw_only=True)
class Date(Number):
    """Counted in days since 1970."""

    day_first: bool | None = None  # as the train rows were written, where 01/02/2025 leaves a doubt
    kind = "date"
    _reach = math.inf

    @classmethod
    def recognises(cls, cells: pd.Series) -> bool:
        return cells.dtype.kind == "M"

    @staticmethod
    def measure(cells: pd.Series) -> np.ndarray:
        return to_days(cells)

    @classmethod
    def fit(cls, cells: pd.Series, origin: Origin, encodes: bool) -> Self:
        day_first = origin.day_orders.get(loosely(cells.name))
        return replace(super().fit(cells, origin, encodes), day_first=day_first)

    def read_text(self, cells: TextColumn, converter: Converter) -> ArrayLike:
        return converter.dates(cells, self.marks, self.day_first)

    def _is_typed(self, cells: pd.Series) -> bool:
        return self.recognises(cells)

    def _as_dtype(self, cells: pd.Series, dtype: np.dtype) -> pd.Series:
        return pd.to_datetime(cells, utc=True).dt.tz_convert(getattr(dtype, "tz", None))

    def _written(self, value: float) -> str:
        return str(np.datetime64(int(value // 1), "D"))

    def from_keys(self, keys: np.ndarray) -> ArrayLike:
        return (keys * 86400).round().astype("datetime64[s]")

    def titles(self, name: str) -> list[str]:
        return [f"{name} (days since 1970)", *super().titles(name)[1:]]


def _is_counter(values: np.ndarray) -> bool:
    """It rises evenly from row to row, by whole numbers. An amount that was sorted by does not."""
    steps = np.diff(values)
    if (steps < 0).any() or (steps % 1).any() or np.count_nonzero(steps) < _FEWEST_TO_COUNT:
        return False
    return bool(np.corrcoef(values, np.arange(len(values)))[0, 1] > 0.99)


def limits_of(quantiles: Sequence[float], runs_on: bool) -> tuple[float, float]:
    """Return the values that lie half the train range beyond its ends.

    On the short side of a skewed column it is less, so that −999 among amounts is far.
    """
    least, median, most = quantiles[::5] or (0.0, 0.0, 0.0)
    below, above = (min(side, (most - least) / 2) for side in (median - least, most - median))
    return least - below, most + (0 if runs_on else above)


def _is_arrow_time(dtype: object) -> bool:
    return isinstance(dtype, pd.ArrowDtype) and dtype.kind in "mM"
