"""One raw column of a schema: what it was in training, and how new cells are read as that."""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api import types

from rejectwidgets.core.labels import plain
from rejectwidgets.data.categories import Categories, is_mark
from rejectwidgets.data.columns import loosely
from rejectwidgets.data.profile import Profile, decile_counts
from rejectwidgets.data.reading.cells import TextColumn, tidy
from rejectwidgets.data.reading.conversion import Converter
from rejectwidgets.data.reading.numbers import marked_missing, matches
from rejectwidgets.data.reading.origin import Origin
from rejectwidgets.data.values import kind_of, text_of, to_days, to_numbers

_KINDS = ("number", "date", "category", "text")
_FEW_VALUES = 50  # with more, a column whose values are mostly distinct is free text
_WORDS = ("string", "boolean", "mixed", "mixed-integer")
_ORDERED, _WITH_NONE = "ordered category", "object with None"


@dataclass(frozen=True)
class Field:
    """One raw column.

    Attributes
    ----------
    name : column name
    kind : {"number", "date", "category", "text"}
    dtype : str
        How pandas held the train rows.
    unit : str
        The one that was taken off its numbers, such as "kg" or "%".
    marks : tuple of str
        What the user named as standing for a missing value.
    day_first : bool or None
        How its dates were written, where 01/02/2025 would leave a doubt.
    categories : tuple
    profile : Profile or None
        None where the train rows are not known. Categories are then passed on as they come.
    """

    name: Any
    kind: str
    dtype: str = ""
    unit: str = ""
    marks: tuple[str, ...] = ()
    day_first: bool | None = None
    categories: tuple[Any, ...] = ()
    profile: Profile | None = None

    @classmethod
    def fit(cls, column: pd.Series, origin: Origin, parse_text: bool) -> Field:
        """Learn a column from the train rows."""
        as_words = not parse_text and types.infer_dtype(column) in _WORDS
        kind = "category" if as_words and not types.is_bool_dtype(column) else kind_of(column)
        field = cls(plain(column.name), kind, _dtype_of(column), origin.unit(column.name))
        if kind not in ("number", "date"):
            return field._with_categories(column, origin.missing)
        values = _measure(column, kind)
        # A column that the user made after reading may hold what was a mark in the file.
        marks = [m for m in origin.missing if not np.isin(marked_missing([m]), values).any()]
        profile = Profile.of_numbers(values, has_zero=kind == "number")
        day_first = origin.day_orders.get(loosely(column.name))
        return replace(field, marks=tuple(marks), day_first=day_first, profile=profile)

    def _with_categories(self, column: pd.Series, marks: list[str]) -> Field:
        try:
            codes, distinct = pd.factorize(column)
        except TypeError:  # lists and the like, which only the user's own pipeline can read
            return replace(self, kind="category")
        is_categorical = isinstance(column.dtype, pd.CategoricalDtype)
        if is_categorical:  # a booster goes by the order of the categories, used or not
            codes, distinct = column.cat.codes.to_numpy(np.intp), column.cat.categories
        values = [_as_json(value) for value in distinct.tolist()]
        n_missing, *counts = np.bincount(codes + 1, minlength=len(values) + 1).tolist()
        n_absent = n_missing + sum(n for v, n in zip(values, counts, strict=True) if is_mark(v))
        profile = Profile(n_rows=len(column), missing=n_absent)
        field = replace(self, unit="", marks=tuple(mark for mark in marks if mark not in values))
        if not is_categorical and len(values) > max(_FEW_VALUES, (len(column) - n_absent) / 2):
            profile = replace(profile, counts=(len(column) - n_missing, n_missing))
            return replace(field, kind="text", profile=profile)
        profile = replace(profile, unseen=counts.count(1), counts=(*counts, 0, n_missing))
        return replace(field, kind="category", categories=tuple(values), profile=profile)

    def read_text(self, column: TextColumn, converter: Converter) -> Any:
        """Read cells as they were written."""
        if self.kind == "date":
            return converter.dates(column, self.marks, self.day_first)
        if self.dtype.startswith("timedelta") and matches(column.texts, ".*(:|day).*").any():
            return converter.durations(column, self.marks)
        if self.kind == "number":
            return converter.numbers(column, self.marks, self.unit)
        values = [self._word(text, converter.options.marks) for text in column.texts.to_pylist()]
        return self._spread(values, column.spread(np.arange(len(values))))

    def read_values(self, column: pd.Series, converter: Converter, origin: Origin) -> Any:
        """Read a column that another reader has typed."""
        if self.kind in ("category", "text"):
            return column.array if self.profile is None else self._words(column, converter, origin)
        if isinstance(column.dtype, pd.CategoricalDtype) or column.dtype == object:
            column = column.astype(object).infer_objects()
        if self.kind == "date" and types.is_datetime64_any_dtype(column):
            return column.array
        if self.kind == "number" and column.dtype.kind in "biufm":
            if self.unit and origin.unit(self.name) not in ("", self.unit):
                raise ValueError(
                    f"Column {self.name!r} was read in {origin.unit(self.name)!r}, where the model "
                    f"needs {self.unit!r}. Convert it in the file; if you have converted the "
                    "frame, clear its attrs."
                )
            if column.dtype.kind == "m" or not (self.marks or converter.options.marks):
                return column.array
            return converter.without_marks(to_numbers(column), self.marks)
        cells = pa.array(column.astype("string"), pa.large_string())
        if isinstance(cells, pa.ChunkedArray):
            cells = cells.combine_chunks()
        return self.read_text(TextColumn(self.name, cells, column.index), converter)

    def _words(self, column: pd.Series, converter: Converter, origin: Origin) -> Any:
        try:
            codes, distinct = pd.factorize(column)
        except TypeError:
            raise ValueError(
                f"Column {self.name!r} holds lists or other collections. Give one value a cell."
            ) from None
        for mark in origin.read_as_missing.get(loosely(self.name), ()):
            if self._word(mark) != self._word("") and (codes < 0).any():
                raise ValueError(
                    f"In column {self.name!r}, {mark!r} was read as missing, and the model knows "
                    "it as a value. Give the file's path, or read it with missing=[]."
                )
        unit, marks = origin.unit(self.name), converter.options.marks
        values = [self._word(value, marks, unit) for value in distinct.tolist()]
        return self._spread([*values, self._word("")], codes)

    def _word(self, value: Any, marks: Any = (), unit: str = "") -> Any:
        if (self.marks or marks) and tidy(text_of(value)) in (*self.marks, *marks):
            value = ""
        if self.profile is None:
            return value
        if self.kind == "category":
            return self._matcher.match(value, unit)
        text = tidy(f"{text_of(value)} {unit}") if value != "" else ""
        if not is_mark(text):
            return text
        return None if self.profile.counts[-1] else ""  # a vectoriser takes no NaN

    def _spread(self, values: list[Any], codes: np.ndarray) -> Any:
        objects = np.fromiter(values, object, len(values))
        if self.kind == "text":
            return objects[codes]
        merged, distinct = pd.factorize(objects)
        return pd.Categorical.from_codes(merged[codes], pd.Index(distinct, object))

    @cached_property
    def _matcher(self) -> Categories:
        assert self.profile is not None
        return Categories(self.name, self.categories, had_missing=self.profile.counts[-1] > 0)

    def restore(self, column: pd.Series) -> pd.Series:
        """Give a column that was read the dtype of the train rows, where no value changes by it."""
        if self.profile is None:
            return column
        if self.dtype in ("category", _ORDERED):
            dtype = pd.CategoricalDtype(list(self.categories), ordered=self.dtype == _ORDERED)
            values = pd.Categorical.from_codes(self._places(column, -1, -1), dtype=dtype)
            return pd.Series(values, column.index, name=column.name)
        if self.kind in ("category", "text"):
            column = column.astype(object)
            column = column.where(column.notna(), None if self.dtype == _WITH_NONE else np.nan)
            return column.astype(self.dtype) if self.dtype.startswith("str") else column
        if self.dtype.startswith(("object", "str")) or str(column.dtype) == self.dtype:
            return column
        dtype = types.pandas_dtype(self.dtype)
        if self.kind == "date":
            return pd.to_datetime(column, utc=True).dt.tz_convert(getattr(dtype, "tz", None))
        if dtype.kind == "m":
            return column if column.dtype.kind == "m" else pd.to_timedelta(column, unit="D")
        values = to_numbers(column)
        if dtype.kind in "biu":
            low, high = (0, 1) if dtype.kind == "b" else _limits(dtype)
            fits = (values == np.round(values)) & (low <= values) & (values <= high)
            if not (fits if isinstance(dtype, np.dtype) else fits | np.isnan(values)).all():
                dtype = np.dtype(float)
        return pd.Series(values, column.index, name=column.name).astype(dtype)

    def _places(self, column: pd.Series, unseen: int, missing: int) -> np.ndarray:
        """Return each row's place among the categories."""
        codes, distinct = pd.factorize(column)
        places = [self._place.get(value, unseen) for value in distinct.tolist()]
        return np.array([*places, missing], dtype=np.intp)[codes]

    @cached_property
    def _place(self) -> dict[Any, int]:
        return {value: place for place, value in enumerate(self.categories)}

    def histogram(self, column: pd.Series) -> np.ndarray:
        """Count rows that were read, in the bins of `profile.counts`, of which the last is missing.

        The others are the train rows' deciles; or the categories, and then all unseen ones.
        """
        assert self.profile is not None
        if self.kind in ("number", "date"):
            return decile_counts(_measure(column, self.kind), self.profile.quantiles)
        if self.kind == "text":
            return np.array([column.notna().sum(), column.isna().sum()])
        size = len(self.categories)
        return np.bincount(self._places(column, size, size + 1), minlength=size + 2)

    def count(self, column: pd.Series) -> tuple[int, int, int]:
        """Count the missing, the unseen and the out-of-range among rows that were read."""
        if self.profile is None:
            return 0, 0, 0
        if self.kind == "text":
            return int((column.isna() | (column == "")).sum()), 0, 0
        if self.kind == "category":
            *known, unseen, missing = self.histogram(column).tolist()
            missing += sum(n for v, n in zip(self.categories, known, strict=True) if is_mark(v))
            never_used = np.array(self.profile.counts[:-2]) == 0
            return missing, unseen + int(np.sum(known, where=never_used)), 0
        values = _measure(column, self.kind)
        low, high = self.profile.bounds or (np.inf, -np.inf)
        return int(np.isnan(values).sum()), 0, int(((values < low) | (values > high)).sum())

    def profiled_as(self, column: pd.Series, n_rows: int) -> Field:
        """Give the profile the shares of a column that was read, at the evidence of `n_rows`."""
        if (old := self.profile) is None:
            return self
        scale, (missing, _, far) = n_rows / len(column), self.count(column)
        counts = np.ceil(scale * self.histogram(column)) if old.counts else np.empty(0)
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

    def to_document(self) -> dict[str, Any]:
        return _lists(asdict(self))

    @classmethod
    def from_document(cls, saved: dict[str, Any]) -> Field:
        profile = saved["profile"] and Profile(**_tuples(saved["profile"]))
        field = replace(cls(**_tuples(saved)), profile=profile)
        if field.kind not in _KINDS:
            raise ValueError(f"column {field.name!r} is of the unknown kind {field.kind!r}")
        if (
            profile
            and field.kind == "category"
            and len(profile.counts) != len(field.categories) + 2
        ):
            raise ValueError(f"the profile of column {field.name!r} is for other categories")
        return field


def _measure(column: pd.Series, kind: str) -> np.ndarray:
    return to_days(column) if kind == "date" else to_numbers(column)


def _limits(dtype: Any) -> tuple[int, int]:
    limits = np.iinfo(getattr(dtype, "numpy_dtype", dtype))
    return limits.min, limits.max


def _dtype_of(column: pd.Series) -> str:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return _ORDERED if column.cat.ordered else "category"
    # scikit-learn's encoders tell None from NaN.
    if column.dtype == object and any(value is None for value in column[column.isna()][:1]):
        return _WITH_NONE
    if isinstance(column.dtype, pd.ArrowDtype) and column.dtype.kind not in "biuf":
        return "object"
    return str(column.dtype)


def _as_json(value: Any) -> Any:
    value = plain(value)
    is_plain = isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value))
    return value if is_plain else text_of(value)


def _lists(document: dict[str, Any]) -> dict[str, Any]:
    return {
        key: _lists(v) if isinstance(v, dict) else list(v) if isinstance(v, tuple) else v
        for key, v in document.items()
    }


def _tuples(document: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(v) if isinstance(v, list) else v for key, v in document.items()}
