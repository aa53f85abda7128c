"""What categories and free text share: their cells are read one distinct value at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rejectwidgets.columns.column import Column
from rejectwidgets.core.labels import plain
from rejectwidgets.data.names import loosely
from rejectwidgets.data.reading.cells import TextColumn, tidy
from rejectwidgets.data.reading.conversion import Converter
from rejectwidgets.data.reading.origin import Origin
from rejectwidgets.data.values import text_of
from rejectwidgets.notices import InputError, Notice

ORDERED, _WITH_NONE = "ordered category", "object with None"
_SHORT = 100  # rows
STAND_IN = "…"  # in a typical row, for a text or an id that is nobody's


@dataclass(frozen=True, eq=False, kw_only=True)
class Words(Column):
    def read_text(self, cells: TextColumn, converter: Converter) -> ArrayLike:
        values = [self._word(text, converter.options.marks) for text in cells.texts.to_pylist()]
        return self._spread(values, cells.spread(np.arange(len(values))))

    def read_values(self, cells: pd.Series, converter: Converter, origin: Origin) -> ArrayLike:
        codes, distinct = factorized(cells)
        for mark in origin.read_as_missing.get(loosely(self.name), ()):
            if self._word(mark) != self._word("") and (codes < 0).any():
                cause = (
                    f"In column {self.name!r}, {mark!r} was read as missing, and the model knows "
                    "it as a value."
                )
                remedy = "Give the file's path, or read it with missing=[]."
                raise InputError(Notice("missing", cause, remedy, column=self.name))
        unit, marks = origin.unit(self.name), converter.options.marks
        values = [self._word(value, marks, unit) for value in distinct]
        return self._spread([*values, self._word("")], codes)

    def _word(self, value: object, marks: Sequence[str] = (), unit: str = "") -> object:
        is_marked = (self.marks or marks) and tidy(text_of(value)) in (*self.marks, *marks)
        return self._match("" if is_marked else value, unit)

    def _match(self, value: object, unit: str) -> object:
        """Return what a value stands for. `unit` is the one that a reader took off a number."""
        raise NotImplementedError

    def _spread(self, values: list[object], codes: np.ndarray) -> ArrayLike:
        return np.fromiter(values, object, len(values))[codes]

    def restore(self, cells: pd.Series) -> pd.Series:
        cells = cells.astype(object)
        cells = cells.where(cells.notna(), None if self.dtype == _WITH_NONE else np.nan)
        if self.dtype == "str":  # before pandas 3, that name would make a word of NaN
            return cells.infer_objects()
        return cells.astype(self.dtype) if self.dtype.startswith("string") else cells


def factorized(cells: pd.Series) -> tuple[np.ndarray, list[Any]]:
    """Return each row's place among the distinct values, or −1 for a gap; and those values."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return cells.array.codes.astype(np.intp), cells.dtype.categories.tolist()
    try:
        # pandas' text is quick by the row, and slow to start on.
        is_short_text = len(cells) < _SHORT and isinstance(cells.dtype, pd.StringDtype)
        codes, distinct = pd.factorize(cells.to_numpy(object) if is_short_text else cells)
    except TypeError:
        cause = f"Column {plain(cells.name)!r} holds lists or other collections."
        remedy = "Give one value a cell, or leave it out of {columns}."
        raise InputError(Notice("lists", cause, remedy, {"columns": None}, cells.name)) from None
    return codes, distinct.tolist()


def dtype_of(cells: pd.Series) -> str:
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return ORDERED if cells.dtype.ordered else "category"
    # scikit-learn's encoders tell None from NaN.
    if cells.dtype == object and any(value is None for value in cells[cells.isna()][:1]):
        return _WITH_NONE
    return "object" if isinstance(cells.dtype, pd.ArrowDtype) else str(cells.dtype)
