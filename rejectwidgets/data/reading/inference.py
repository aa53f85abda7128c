"""Give each column of text the type that all its cells have."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rejectwidgets.data.reading import dates, numbers
from rejectwidgets.data.reading.cells import Chunk, TextColumn
from rejectwidgets.data.reading.conversion import Converter
from rejectwidgets.notices import Notice

_MOSTLY = 0.8  # with this share of numbers, a column's other cells are worth a warning
# Among words, the first are never values. The second may be: NA is also Namibia.
_NEVER_WORDS = frozenset(["?", "#n/a", "<na>", "\\n"])
_SOMETIMES_WORDS = frozenset(["na", "n/a", "nan", "null"])


def infer_types(cells: Chunk, converter: Converter) -> pd.DataFrame:
    """Return a table of numbers, dates, durations, truth values and tidy text, on rows from 0."""
    pairs = zip(cells.names, cells.columns, strict=True)
    columns = [TextColumn(name, column, cells.rows) for name, column in pairs]
    typed = [_typed(column, converter) for column in columns]
    # Words come last: whether NA is one depends on the columns of numbers.
    used = {mark.lower() for mark in converter.notes.columns_by_mark} & _SOMETIMES_WORDS
    for j, column in enumerate(columns):
        if typed[j] is None:
            typed[j] = _words(column, converter, used)
    return pd.DataFrame(dict(enumerate(typed))).set_axis(cells.names, axis=1)


def _typed(column: TextColumn, converter: Converter) -> np.ndarray | pd.arrays.BooleanArray | None:
    """Return a column's typed values, or None for one of words."""
    if numbers.are_codes(column.cells):
        return None
    if (plain := converter.plain_numbers(column)) is not None:
        return numbers.whole_if_possible(converter.without_marks(plain))
    present = ~converter.are_missing(column.texts)
    if not present.any():
        return None
    if numbers.matches(column.texts, "(?i)true|false")[present].all():
        truth = numbers.matches(column.texts, "(?i)true")
        values = column.spread(truth if present.all() else pd.arrays.BooleanArray(truth, ~present))
    elif numbers.matches(column.texts, dates.DURATION)[present].all():
        values = converter.durations(column)
    elif (distinct := _measured(column, converter, present)) is not None:
        values = column.spread(distinct)
    else:
        converter.units.pop(column.name, None)
        return None
    converter.note_marks(column.texts.filter(pa.array(~present)).to_pylist(), column.name)
    return values


def _measured(column: TextColumn, converter: Converter, present: np.ndarray) -> np.ndarray | None:
    has_figures = numbers.matches(column.figures, "(?is).*([0-9]|inf).*")
    if column.share(has_figures & present, present) < _MOSTLY:  # the full patterns compile slowly
        return None
    kind, fits = "date", dates.are_dates(column.texts)
    if column.share(fits, present) <= 0.5:
        either = "|".join(map(numbers.pattern, ".,"))
        kind, fits = "number", numbers.matches(column.figures, either)
    if column.share(fits & present, present) < _MOSTLY:
        return None
    if fits[present].all():
        if kind == "date":
            values = converter.distinct_dates(column, present)
        else:
            values = _numbers_of_one_unit(column, present, converter)
        fits = ~pd.isna(values)
        if fits[present].all():
            return values if kind == "date" else _without_unit(values, column, converter)
        if column.share(fits & present, present) < _MOSTLY:
            return None
    cause = f"among {kind}s, so it was read as text"
    remedy = "Correct the cell, or name it in {extra_missing}."
    odd = column.notice("odd cell", present & ~fits, cause, remedy, extra_missing=None)
    converter.notes.keep(odd, doubt=True)
    return None


def _numbers_of_one_unit(
    column: TextColumn, present: np.ndarray, converter: Converter
) -> np.ndarray:
    """Read numbers, with NaN for a bare one among those that have a unit, or the reverse."""
    values = converter.distinct_numbers(column, present)
    bare = numbers.matches(column.figures, "|".join(numbers.pattern(mark, "") for mark in ".,"))
    is_usual = bare == (column.share(bare & present, present) > 0.5)
    return np.where(is_usual, values, np.nan)


def _without_unit(values: np.ndarray, column: TextColumn, converter: Converter) -> np.ndarray:
    if unit := converter.units.get(column.name):
        how = "divided by 100" if unit == "%" else "without it"
        note = f"Column {column.name!r} has the unit {unit!r}; its numbers were read {how}."
        converter.notes.keep(Notice("unit", note, column=column.name))
    values = converter.without_marks(values)
    return values if unit == "%" else numbers.whole_if_possible(values)


def _words(column: TextColumn, converter: Converter, used_by_numbers: set[str]) -> np.ndarray:
    texts, options = column.texts, converter.options
    missing = _among(texts, {"", *options.marks})
    if options.missing is None:
        # Beside other short codes, NA is likely to be one of them.
        codes = pc.and_(pc.utf8_is_upper(texts), numbers.matches(texts, ".{2,4}"))
        has_codes = codes.filter(pa.array(~converter.are_missing(texts))).true_count
        lower = pc.utf8_lower(texts)
        missing |= _among(lower, {*_NEVER_WORDS, *(() if has_codes else used_by_numbers)})
        if (kept := _among(lower, {*_SOMETIMES_WORDS}) & ~missing).any():
            cause, marks = "which was kept as a value", [texts[int(kept.argmax())].as_py()]
            remedy = "If it stands for a missing one, use {extra_missing}."
            notice = column.notice("kept mark", kept, cause, remedy, extra_missing=marks)
            converter.notes.keep(notice, doubt=True)
    converter.note_marks(texts.filter(pa.array(missing)).to_pylist(), column.name)
    return column.spread(np.where(missing, np.nan, texts.to_numpy(zero_copy_only=False)))


def _among(texts: pa.Array, values: set[str]) -> np.ndarray:
    return pc.is_in(texts, pa.array(values)).to_numpy(zero_copy_only=False)
