"""The one place where a column's kind is decided."""

from contextlib import suppress
from dataclasses import replace

import pandas as pd
from pandas.api import types

from rejectwidgets.columns.category import Category
from rejectwidgets.columns.column import Column
from rejectwidgets.columns.number import Date, Duration, Number
from rejectwidgets.columns.text import Text
from rejectwidgets.data.names import loosely
from rejectwidgets.data.pictures import holds_pictures
from rejectwidgets.data.reading.cells import Chunk, TextColumn
from rejectwidgets.data.reading.conversion import Converter
from rejectwidgets.data.reading.inference import infer_types
from rejectwidgets.data.reading.options import Notes, Options
from rejectwidgets.data.reading.origin import Origin

KINDS = (Date, Duration, Number, Text, Category)  # the first that recognises a column takes it
_HEAD_ROWS = 1000


def kind_of(cells: pd.Series) -> type[Column]:
    """Return the kind of a column that is `typed`."""
    return next(kind for kind in KINDS if kind.recognises(cells))


def typed(frame: pd.DataFrame) -> pd.DataFrame:
    """Give a frame's text the types that the same cells get in a file.

    Text that can be read in two ways stays text.
    """
    origin, typed, converter = Origin.of(frame), frame.infer_objects(), converter_for(frame)
    was_read = bool(origin.row_offsets)  # which settled the words that are missing
    for j, (name, cells) in enumerate(frame.infer_objects().items()):
        if is_untyped(cells):
            with suppress(ValueError):
                written = Chunk([name], [TextColumn.of(cells).cells], frame.index)
                found = infer_types(written, converter).iloc[:, 0]
                if not is_untyped(found) or (types.infer_dtype(cells) == "string" and not was_read):
                    typed.isetitem(j, found.array)
    replace(
        origin,
        units=origin.units | {loosely(name): unit for name, unit in converter.units.items()},
        day_orders=origin.day_orders | {loosely(n): d for n, d in converter.day_orders.items()},
    ).keep_with(typed)
    return typed


def converter_for(frame: pd.DataFrame) -> Converter:
    """As in a file, the first rows of all columns settle a decimal mark or an order of dates."""
    texts = (cells for _, cells in frame.head(_HEAD_ROWS).items() if is_untyped(cells))
    head = [TextColumn.of(cells).cells for cells in texts]
    return Converter(Options(), Notes(), head, decimal=Origin.of(frame).decimal)


def is_untyped(cells: pd.Series) -> bool:
    return types.is_string_dtype(cells.dtype) and not (
        cells.dtype == object and holds_pictures(cells)
    )
