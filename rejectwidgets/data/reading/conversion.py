"""Turn columns of text into numbers, dates, truth values or tidy text."""

from collections.abc import Iterable
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from rejectwidgets.data.reading import dates, numbers
from rejectwidgets.data.reading.layout import tidy
from rejectwidgets.data.reading.options import Notes, Options
from rejectwidgets.data.values import MISSING_MARKS, TRUTH

_SAMPLE_ROWS = 200
_MOSTLY = 0.8  # with this share of numbers, a column's other cells are worth a warning
# Among words, the first are never values. The second may be: NA is also Namibia.
_NEVER_WORDS = frozenset(["?", "#n/a", "<na>", "\\n"])
_SOMETIMES_WORDS = frozenset(["na", "n/a", "nan", "null"])


class _Column:
    """A column's distinct cells, so that each is looked at once."""

    def __init__(self, cells: pd.Series) -> None:
        self.name, self.index = cells.name, cells.index
        self._codes, distinct = pd.factorize(cells)
        self.texts = [tidy(text) for text in distinct.tolist()]

    def spread(self, values: Any) -> pd.Series:
        """Give every row the value of its cell."""
        return pd.Series(values[self._codes], index=self.index, name=self.name)

    def where(self, chosen: np.ndarray) -> list[str]:
        """Return the chosen cells."""
        return list(compress(self.texts, chosen))

    def share(self, chosen: np.ndarray, among: np.ndarray) -> float:
        """Return the share of rows that hold a chosen cell."""
        return chosen[self._codes].sum() / max(1, among[self._codes].sum())

    def point_at(self, text: str) -> str:
        """Name a cell in a message."""
        row = self.index[np.argmax(self._codes == self.texts.index(text))]
        return f"Column {self.name!r} holds {text!r} in row {row}"


class Converter:
    """Converts the columns of one file, whose habits in one column settle doubts in another."""

    def __init__(self, options: Options, notes: Notes, separator: str | None) -> None:
        self._options, self._notes, self._separator = options, notes, separator
        self._decimals: set[str] = set()
        self._day_orders: set[bool] = set()
        self._marks_among_numbers: set[str] = set()

    def study(self, cells: pd.DataFrame) -> None:
        """Learn how the file writes numbers and dates."""
        if self._separator is None:
            return  # a workbook's own numbers say nothing of those that were typed as text
        for _, column in cells.head(_SAMPLE_ROWS).items():
            texts = [text for text in _Column(column).texts if not self._is_missing(text)]
            digits = [numbers.split_unit(text)[0] for text in texts]
            if all(map(numbers.is_number, digits)):
                self._decimals |= numbers.decimal_shown(digits)
            self._day_orders |= dates.order_shown(texts)

    def convert_all(self, cells: pd.DataFrame) -> pd.DataFrame:
        """Give each column the type that all its cells have."""
        columns = [column for _, column in cells.items()]
        typed = [self._inferred(column) for column in columns]
        # Words come last: whether NA is one depends on the columns of numbers.
        pairs = zip(columns, typed, strict=True)
        converted = [self._words(_Column(raw)) if done is None else done for raw, done in pairs]
        return pd.concat(converted, axis=1).set_axis(cells.columns, axis=1)

    def convert(self, cells: pd.Series, kind: str) -> pd.Series:
        """Read a column as a model needs it: as a "number", a "date" or a "category"."""
        if kind == "number" and (quick := self._plain_numbers(cells)) is not None:
            return quick
        column = _Column(cells)
        if kind == "category":
            told = self._options.missing or ()
            return column.spread(np.array([None if t in told else t for t in column.texts], object))
        present = self._present(column)
        values = (self._dates if kind == "date" else self._numbers)(column, present)
        unread = present & pd.isna(values)
        if unread.any():
            raise ValueError(
                f"{column.point_at(column.texts[unread.argmax()])}, where the model needs a "
                f"{kind}. Correct it, or name it in missing=."
            )
        return column.spread(values)

    def _is_missing(self, text: str) -> bool:
        if self._options.missing is None:
            return text.lower() in MISSING_MARKS
        return not text or text in self._options.missing

    def _present(self, column: _Column) -> np.ndarray:
        return np.array([not self._is_missing(text) for text in column.texts], dtype=bool)

    def _plain_numbers(self, cells: pd.Series) -> pd.Series | None:
        """Convert a column of plain numbers and missing marks without a look at each cell."""
        decimal = self.usual_decimal()
        if decimal != "." and cells.str.contains(".", regex=False).any():
            return None
        text = cells.str.replace(",", ".", regex=False) if decimal == "," else cells
        values = None if self._options.missing else numbers.parse_plain(text)
        if values is None:
            cells, told = cells.str.strip(), self._options.missing
            absent = (
                cells.str.lower().isin(MISSING_MARKS) if told is None else cells.isin(["", *told])
            )
            values = numbers.parse_plain(text.str.strip().mask(absent))
            if values is None or absent.all():
                return None
            self._note_marks(cells[absent].unique(), cells.name)
        return pd.Series(numbers.whole_if_possible(values), cells.index, name=cells.name)

    def _inferred(self, cells: pd.Series) -> pd.Series | None:
        """Return a column of numbers, dates or truth values, or None for one of words."""
        if numbers.are_codes(cells):
            return None
        if (quick := self._plain_numbers(cells)) is not None:
            return quick
        column = _Column(cells)
        present = self._present(column)
        texts = column.where(present)
        first = texts[:_SAMPLE_ROWS]  # spares a long column of names or ids a look at every one
        if not any(
            t.lower() in TRUTH or dates.is_date(t) or numbers.is_number(numbers.split_unit(t)[0])
            for t in first
        ):
            return None
        if all(text.lower() in TRUTH for text in texts):
            truth = pd.array([TRUTH.get(text.lower()) for text in column.texts], dtype="boolean")
            self._note_marks(column.where(~present), column.name)
            return column.spread(truth.to_numpy(bool) if present.all() else truth)
        kind, fits = self._likeliest_kind(column, present)
        if column.share(fits, present) < _MOSTLY:
            return None
        if fits[present].all():
            values = (self._dates if kind == "date" else self._numbers)(column, present)
            fits = ~pd.isna(values)
            if fits[present].all():
                self._note_marks(column.where(~present), column.name)
                return column.spread(values)
        odd = column.texts[(present & ~fits).argmax()]
        self._notes.add(
            ("odd", column.name),
            f"{column.point_at(odd)}, among {kind}s, so it was read as text. Correct the cell, or "
            "name it in missing=.",
            doubt=True,
        )
        return None

    def _likeliest_kind(self, column: _Column, present: np.ndarray) -> tuple[str, np.ndarray]:
        """Choose between dates and numbers, and mark the cells that have that form."""
        is_date = np.array([dates.is_date(text) for text in column.texts])
        if column.share(is_date, present) > 0.5:
            return "date", is_date
        digits, _ = numbers.without_unit(column.texts)
        if numbers.are_codes(pd.Series(digits)):
            return "number", np.zeros_like(present)
        return "number", np.array(list(map(numbers.is_number, digits)))

    def usual_decimal(self) -> str | None:
        """Return the decimal mark of a number like 1.234, if the file settles it."""
        if self._options.decimal:
            return self._options.decimal
        if self._decimals:
            return next(iter(self._decimals)) if len(self._decimals) == 1 else None
        return None if self._separator == ";" else "."

    def _numbers(self, column: _Column, present: np.ndarray) -> np.ndarray:
        digits, unit = numbers.without_unit(column.texts)
        values = numbers.parse(digits, self._options.decimal or self._decimal_of(column, digits))
        truth = np.array([TRUTH.get(text.lower(), np.nan) for text in column.texts], dtype=float)
        values = np.where(present, np.where(np.isnan(values), truth, values), np.nan)
        if unit:
            how = "divided by 100" if unit == "%" else "without it"
            note = f"Column {column.name!r} has the unit {unit!r}; its numbers were read {how}."
            self._notes.add(("unit", column.name), note)
        if unit == "%":
            return values / 100
        return numbers.whole_if_possible(values)

    def _decimal_of(self, column: _Column, digits: list[str]) -> str:
        shown = numbers.decimal_shown(digits)
        if len(shown) == 1:
            self._decimals |= shown if self._separator else set()
            return shown.pop()
        marked = [i for i, d in enumerate(digits) if {".", ","} & set(d) and numbers.is_number(d)]
        if not marked:
            return "."
        has_comma = any("," in digits[i] for i in marked)
        if not shown and (usual := self.usual_decimal()) and (self._decimals or not has_comma):
            return usual
        doubt = "but other cells use the other mark" if shown else "which can be read in two ways"
        raise ValueError(
            f"{column.point_at(column.texts[marked[0]])}, {doubt}. Say which is the decimal "
            "mark, with decimal='.' or decimal=','."
        )

    def _dates(self, column: _Column, present: np.ndarray) -> pd.DatetimeIndex:
        day_first = self._options.day_first
        if day_first is None:
            shown = dates.order_shown(column.texts)
            self._day_orders |= shown
            orders = shown or self._day_orders
            if len(orders) != 1 and (date := dates.first_ambiguous(column.texts)):
                raise ValueError(
                    f"{column.point_at(date)}, and the file doesn't settle whether the day or "
                    "the month comes first. Say so, with day_first=True or day_first=False."
                )
            day_first = True in orders
        return dates.parse(column.texts, day_first).where(present)

    def _words(self, column: _Column) -> pd.Series:
        present = self._present(column)
        if self._options.missing is None:
            # Beside other short codes, NA is likely to be one of them.
            codes = any(text.isupper() and 1 < len(text) < 5 for text in column.where(present))
            marks = _NEVER_WORDS | {""} | (set() if codes else self._marks_among_numbers)
            present = np.array([text.lower() not in marks for text in column.texts], dtype=bool)
            kept = [t for t in column.texts if t.lower() in _SOMETIMES_WORDS - marks]
            if kept:
                self._notes.add(
                    ("kept", column.name),
                    f"{column.point_at(kept[0])}, which was kept as a value. If it stands for a "
                    f"missing one, give missing=[{kept[0]!r}].",
                    doubt=True,
                )
        self._note_marks(column.where(~present), column.name)
        return column.spread(np.where(present, np.array(column.texts, dtype=object), np.nan))

    def _note_marks(self, marks: Iterable[str], column: Any) -> None:
        if self._options.missing is None:
            for mark in filter(None, marks):
                self._marks_among_numbers |= {mark.lower()} & _SOMETIMES_WORDS
                self._notes.add_missing(mark, column)
