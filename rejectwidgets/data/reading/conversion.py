"""Read text as numbers or dates, in one way for the whole of a file."""

from collections.abc import Hashable, Iterable, Sequence
from functools import cache, cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rejectwidgets.data.reading import dates, numbers
from rejectwidgets.data.reading.cells import TextColumn
from rejectwidgets.data.reading.options import Either, Notes, Options
from rejectwidgets.data.values import MISSING_MARKS
from rejectwidgets.notices import InputError


class Converter:
    """Reads the columns of one table, whole or a chunk at a time.

    A column's own cells settle its decimal mark and the order of its days and months. Where they
    don't, the table's first rows do. A later chunk that contradicts the choice is refused.

    Parameters
    ----------
    head : list of Arrow arrays
        The text columns of the first rows.
    decimal : str or None
        The mark to assume where no number shows it.
    points_are_decimal : bool
        Whether 1.234 leaves no doubt, as in a workbook.
    """

    def __init__(
        self,
        options: Options,
        notes: Notes,
        head: Sequence[pa.Array] = (),
        decimal: str | None = ".",
        points_are_decimal: bool = False,
    ) -> None:
        self.options, self.notes = options, notes
        self.units: dict[Hashable, str] = {}
        self.day_orders: dict[Hashable, bool] = {}
        self._head, self._assumed_decimal = head, decimal
        self._points_are_decimal = points_are_decimal
        self._decimals: dict[Hashable, str] = {}

    def are_missing(self, texts: pa.Array, marks: Sequence[str] = ()) -> np.ndarray:
        """Mark the cells that can't be a number or a date, or that the user calls missing."""
        missing = pc.is_in(texts, pa.array(["", *self.options.marks, *marks]))
        if self.options.missing is None:
            missing = pc.or_(missing, pc.is_in(pc.utf8_lower(texts), pa.array(MISSING_MARKS)))
        return missing.to_numpy(zero_copy_only=False)

    def numbers(self, column: TextColumn, marks: Sequence[str] = (), unit: str = "") -> np.ndarray:
        """Return each row's number: NaN where it is missing, and an error for any other cell."""
        values = self.plain_numbers(column, marks)
        if values is None:
            if unit:
                self.units[column.name] = unit
            present = ~self.are_missing(column.texts, marks)
            distinct = self.distinct_numbers(column, present)
            unit = self.units.get(column.name, "")
            wanted = f"a number in {unit!r}" if unit else "a number"
            self._check_read(column, present & np.isnan(distinct), wanted)
            values = column.spread(distinct)
        return self.without_marks(values, marks)

    def dates(
        self, column: TextColumn, marks: Sequence[str] = (), day_first: bool | None = None
    ) -> np.ndarray:
        """Return each row's moment: NaT where it is missing, and an error for any other cell.

        `day_first` is the train rows' order, for a table that doesn't settle its own.
        """
        present = ~self.are_missing(column.texts, marks)
        distinct = self.distinct_dates(column, present, day_first)
        self._check_read(column, present & np.isnat(distinct), "a date")
        return column.spread(distinct)

    def durations(self, column: TextColumn, marks: Sequence[str] = ()) -> np.ndarray:
        """As `dates`, for cells such as "2 days 01:30:00"."""
        present = ~self.are_missing(column.texts, marks)
        texts = pc.if_else(present, column.texts, None).to_pylist()
        distinct = pd.to_timedelta(texts, errors="coerce").to_numpy()
        self._check_read(column, present & np.isnat(distinct), "a duration")
        return column.spread(distinct)

    @staticmethod
    def _check_read(column: TextColumn, unread: np.ndarray, wanted: str) -> None:
        if unread.any():
            cause = f"where the model needs {wanted}"
            remedy = "Correct it, or name it in {extra_missing}."
            raise InputError(column.notice("unreadable", unread, cause, remedy, extra_missing=None))

    def without_marks(self, values: np.ndarray, marks: Sequence[str] = ()) -> np.ndarray:
        """Blank the numbers that stand for a missing value."""
        if not (marks := [*self.options.marks, *marks]):
            return values
        return np.where(np.isin(values, numbers.marked_missing(marks)), np.nan, values)

    def plain_numbers(self, column: TextColumn, marks: Sequence[str] = ()) -> np.ndarray | None:
        """Return each row's number if all are plain or missing, without a look at each cell."""
        cells, decimal = column.cells, self._decimals.get(column.name) or self.usual_decimal
        found = []
        if (values := numbers.parse_plain(cells, decimal)) is None:
            absent = pc.is_in(
                cells, _spellings(self.options.missing is None, *self.options.marks, *marks)
            )
            found = cells.filter(absent).unique().to_pylist()
            cells = pc.if_else(absent, None, cells)
            values = numbers.parse_plain(cells, decimal)
        if values is None or cells.null_count == len(cells):
            return None
        if decimal and column.name not in self._decimals and numbers.hold(cells, decimal):
            self._decimals[column.name] = decimal
        self.note_marks(found, column.name)
        return values

    def distinct_numbers(self, column: TextColumn, present: np.ndarray) -> np.ndarray:
        """Read a column's distinct cells, with NaN for those that are no number in its unit."""
        texts, name = column.figures, column.name
        fit = {mark: present & numbers.matches(texts, numbers.pattern(mark)) for mark in ".,"}
        if name not in self.units:
            bare = numbers.matches(texts, "|".join(numbers.pattern(mark, "") for mark in ".,"))
            for text in texts.filter(pa.array((fit["."] | fit[","]) & ~bare))[:1].to_pylist():
                self.units[name] = numbers.unit_of(text)
        unit = self.units.get(name, "")
        values = numbers.parse(texts, self.options.decimal or self._decimal(column, fit), unit)
        values[numbers.matches(texts, "(?i)true")] = 1
        values[numbers.matches(texts, "(?i)false")] = 0
        return np.where(present, values, np.nan)

    def _decimal(self, column: TextColumn, fit: dict[str, np.ndarray]) -> str:
        texts, is_number = column.figures, fit["."] | fit[","]
        marked = is_number & numbers.matches(texts, ".*[0-9.,][.,].*|.*[.,][0-9].*")
        if not marked.any():
            return "."
        has_comma = marked & numbers.matches(texts, ".*,.*")
        shown = {mark for mark in fit if (fit[mark] & ~(fit["."] & fit[","])).any()}
        if self._points_are_decimal and (marked & fit["."] & ~has_comma).any():
            shown.add(".")
        if column.name in self._decimals:
            shown.add(self._decimals[column.name])
        if not shown and self.usual_decimal and (self._head_decimals or not has_comma.any()):
            shown.add(self.usual_decimal)
        if len(shown) != 1:
            why = "but other cells use the other mark" if shown else "which can be read in two ways"
            odd = marked & ~fit[self._decimals.get(column.name, ".")]
            cells, remedy = odd if odd.any() else marked, "Name the decimal mark, with {decimal}."
            raise InputError(column.notice("decimal", cells, why, remedy, decimal=Either(".,")))
        return self._decimals.setdefault(column.name, shown.pop())

    @cached_property
    def usual_decimal(self) -> str | None:
        """The decimal mark of a number like 1.234, if the table settles it."""
        shown = {self.options.decimal} if self.options.decimal else self._head_decimals
        if not shown:
            return self._assumed_decimal
        return next(iter(shown)) if len(shown) == 1 else None

    @cached_property
    def _head_cells(self) -> TextColumn:
        cells = pa.concat_arrays(self._head) if self._head else pa.array([], pa.string())
        return TextColumn(None, cells, pd.RangeIndex(len(cells)))

    @cached_property
    def _head_decimals(self) -> set[str]:
        """The marks that a column of numbers leaves no doubt of: 1,5 does, 1,500 doesn't."""
        if not len((cells := self._head_cells).cells):
            return set()
        point, comma, missing = (
            cells.spread(marked).reshape(len(self._head), -1)
            for marked in (
                *(numbers.matches(cells.figures, numbers.pattern(mark)) for mark in ".,"),
                self.are_missing(cells.texts),
            )
        )
        telling = (point | comma | missing).all(axis=1, keepdims=True) & (point != comma) & ~missing
        return {mark for mark, fit in ((".", point), (",", comma)) if (telling & fit).any()}

    def distinct_dates(
        self, column: TextColumn, present: np.ndarray, trained_order: bool | None = None
    ) -> np.ndarray:
        """Read a column's distinct cells, with NaT for those that are no date."""
        texts = pc.if_else(present, column.texts, "")
        if (short := dates.have_short_year(texts)).any():
            cause = f"whose year was read as one of {dates.FIRST_YEAR} to {dates.FIRST_YEAR + 99}"
            remedy = "For any other, write all four digits."
            self.notes.keep(column.notice("century", short, cause, remedy))
        return dates.parse(texts, self._day_first(column, texts, trained_order))

    def _day_first(self, column: TextColumn, texts: pa.Array, trained_order: bool | None) -> bool:
        if not (in_doubt := dates.need_an_order(texts)).any():
            return False
        if self.options.day_first is not None:
            return self.day_orders.setdefault(column.name, self.options.day_first)
        orders = dates.orders_shown(texts)
        if column.name in self.day_orders:
            orders.add(self.day_orders[column.name])
        orders = orders or dates.orders_shown(self._head_cells.texts)
        if not orders and trained_order is not None:
            orders = {trained_order}
            first = "day" if trained_order else "month"
            cause = f"which was read as the train rows were, with the {first} first"
            remedy, other = "If that is wrong, use {day_first}.", not trained_order
            self.notes.keep(column.notice("day order", in_doubt, cause, remedy, day_first=other))
        if len(orders) != 1:
            cause = "and the table doesn't settle whether the day or the month comes first"
            remedy, either = "Say so, with {day_first}.", Either([True, False])
            raise InputError(column.notice("day order", in_doubt, cause, remedy, day_first=either))
        return self.day_orders.setdefault(column.name, orders.pop())

    def note_marks(self, marks: Iterable[str], column: Hashable) -> None:
        """Note the marks that were read as missing without the user's saying so."""
        if self.options.missing is None:
            for mark in marks:
                if mark.lower() in MISSING_MARKS and mark not in ("", *self.options.marks):
                    self.notes.columns_by_mark.setdefault(mark, {})[column] = None


@cache
def _spellings(usual: bool, *marks: str) -> pa.Array:
    """The marks for a missing value, as programs write them."""
    common = [*MISSING_MARKS, *map(str.upper, MISSING_MARKS), "NaN", "None"] if usual else []
    return pa.array(["", *common, *marks])
