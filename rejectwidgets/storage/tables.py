"""A DataFrame as an Arrow table, and back, with its index, names and dtypes.

Any slice of the table can be read alone, and comes back the same from a Parquet file.
"""

import json
from contextlib import suppress
from datetime import date, time
from decimal import Decimal
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from rejectwidgets.core.labels import plain
from rejectwidgets.data.pictures import FOLDER
from rejectwidgets.data.values import text_of
from rejectwidgets.notices import InputError, Notice
from rejectwidgets.storage.values import Json, local_frequency, read_value, write_value

LAYOUT = b"rejectwidgets"  # the key, in the table's metadata, of all but the cells
_PLAIN_TYPES = (
    pa.types.is_primitive,
    pa.types.is_string,
    pa.types.is_large_string,
    pa.types.is_decimal,
    pa.types.is_binary,
)
_KEPT_ATTRS = ("notes", "drawn", "origin", FOLDER)
_ARROW_OBJECTS = {str, bytes, date, time, Decimal, np.ndarray}


class Coding(NamedTuple):
    """How a column's cells, or its categories, become what they were."""

    dtype: str | None  # None leaves it to pandas
    as_json: bool
    gap: Json  # what stands for a missing one among objects


def write_table(frame: pd.DataFrame, *, unknown_as_text: bool = False) -> pa.Table:
    """The columns are named by their positions, and the index's levels follow them."""
    levels = [frame.index.get_level_values(n).to_series() for n in range(frame.index.nlevels)]
    columns = [*(column for _, column in frame.items()), *levels]
    written = [_written(column.reset_index(drop=True), unknown_as_text) for column in columns]
    keys = [*map(str, range(frame.shape[1])), *(f"id{n or ''}" for n in range(len(levels)))]
    cells = pd.DataFrame({key: column for key, (column, _) in zip(keys, written, strict=True)})
    table = pa.Table.from_pandas(cells, preserve_index=False)
    layout = {
        "columns": write_value(list(frame.columns)),
        "column_levels": write_value(list(frame.columns.names)),
        "index_levels": write_value(list(frame.index.names)),
        "codings": [coding for _, coding in written],
        "attrs": {key: value for key, value in frame.attrs.items() if key in _KEPT_ATTRS},
    }
    return table.replace_schema_metadata(table.schema.metadata | {LAYOUT: json.dumps(layout)})


def read_table(table: pa.Table) -> pd.DataFrame:
    layout = json.loads(table.schema.metadata[LAYOUT])
    stored = zip(table.to_pandas().items(), layout["codings"], strict=True)
    columns = [_read(cells, Coding(*coding)) for (_, cells), coding in stored]
    names, levels = read_value(layout["columns"]), read_value(layout["column_levels"])
    frame = pd.DataFrame(dict(enumerate(columns[: len(names)])), pd.RangeIndex(len(table)))
    index = [pd.Index(c, dtype=c.dtype, tupleize_cols=False) for c in columns[len(names) :]]
    index = index[0] if len(index) == 1 else pd.MultiIndex.from_arrays(index)
    frame.index = index.set_names(read_value(layout["index_levels"]))
    frame.columns = pd.Index(names, tupleize_cols=len(levels) > 1).set_names(levels)
    frame.attrs = layout["attrs"]
    return frame


def is_plain(column: pd.Series) -> bool:
    """Whether Arrow takes a column, and Parquet gives its values back."""
    try:
        kind = pa.array(column, from_pandas=True).type
    except (pa.ArrowException, OverflowError, TypeError, ValueError):
        return False
    if pa.types.is_dictionary(kind) or (pa.types.is_list(kind) and column.dtype == object):
        kind = kind.value_type
    return any(test(kind) for test in _PLAIN_TYPES)


def _written(column: pd.Series, unknown_as_text: bool) -> tuple[pd.Series, Coding]:
    if isinstance(column.dtype, pd.ArrowDtype) and pa.types.is_dictionary(
        column.dtype.pyarrow_dtype
    ):
        column = pa.array(column).to_pandas().rename(column.name)  # pandas can't read it back
    if isinstance(column.dtype, pd.CategoricalDtype):  # Parquet keeps only categories of text
        categories = pd.Series(column.cat.categories, name=column.name)
        texts, coding = _as_json(categories, unknown_as_text)
        return column.cat.rename_categories(pd.Index(texts, dtype="string")), coding
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    gaps: list[object] = []
    if column.dtype == object:  # Arrow would give all of the values one type, and the gaps too
        missing = column.isna()
        gaps = list({type(gap): gap for gap in column[missing].to_numpy()}.values())
        kinds = set(map(type, column[~missing].to_numpy()))
        if len(gaps) > 1 or len(kinds) > 1 or not kinds <= _ARROW_OBJECTS:
            return _as_json(column, unknown_as_text)
    if not is_plain(column):
        return _as_json(column, unknown_as_text)
    return column, Coding(_dtype_name(column), False, write_value(gaps[0] if gaps else np.nan))


def _as_json(column: pd.Series, unknown_as_text: bool) -> tuple[pd.Series, Coding]:
    def dumped(value: object) -> str:
        try:
            return json.dumps(write_value(value))
        except InputError:
            if unknown_as_text:
                return json.dumps(text_of(value))
            name = plain(column.name)
            cause = f"Column {name!r} holds a {type(value).__name__}, which can't be saved."
            remedy, code = "Drop it, or turn it into text. {code} does that.", ".astype(str)"
            raise InputError(Notice("not storable", cause, remedy, {"code": code}, name)) from None

    return pd.Series(map(dumped, column), dtype="string"), Coding(_dtype_name(column), True, None)


def _dtype_name(column: pd.Series) -> str | None:
    """Name a dtype if every version of pandas can read the name: "str" is new in pandas 3."""
    name = str(column.dtype)
    with suppress(TypeError, NotImplementedError):
        if name != "str" and pd.api.types.pandas_dtype(name) == column.dtype:
            return name
    return None


def _read(cells: pd.Series, coding: Coding) -> pd.Series:
    if coding.as_json and isinstance(cells.dtype, pd.CategoricalDtype):
        values = _read(pd.Series(cells.cat.categories), coding)
        return cells.cat.rename_categories(pd.Index(values, values.dtype, tupleize_cols=False))
    if coding.as_json:
        cells = pd.Series(read_value(json.loads(f"[{','.join(cells)}]")), dtype=object)
    dtype = coding.dtype
    if dtype and dtype.startswith("period"):
        dtype = local_frequency(dtype)
    cells = cells.astype(dtype) if dtype else cells.infer_objects()
    if cells.dtype == object and not coding.as_json:
        values = cells.to_numpy(copy=True)
        values[pd.isna(values)] = read_value(coding.gap)
        return pd.Series(values, dtype=object)
    return cells
