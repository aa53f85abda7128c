"""A DataFrame as a document, and back, with its index, names and dtypes."""

import json
from typing import Any

import pandas as pd
import pyarrow as pa

from rejectwidgets.core.labels import plain
from rejectwidgets.storage.archive import Document
from rejectwidgets.storage.values import write_names


def write_table(frame: pd.DataFrame) -> Document:
    """Arrow holds the index's levels and then the columns, each named by its position."""
    index = frame.index
    levels = [index.get_level_values(level).to_series() for level in range(index.nlevels)]
    columns = [c.reset_index(drop=True) for c in (*levels, *(c for _, c in frame.items()))]
    as_json = [place for place, column in enumerate(columns) if _holds_plain_objects(column)]
    by_place, categorical = {}, []
    for place, column in enumerate(columns):
        by_place[str(place)] = column.map(_json_of) if place in as_json else column
        if isinstance(column.dtype, pd.CategoricalDtype):  # Arrow can't read pandas.cut's again
            by_place[str(place)] = column.cat.codes
            categories = write_table(column.cat.categories.to_frame(index=False, name=0))
            categorical.append([place, categories, bool(column.cat.ordered)])
    try:
        cells = pa.Table.from_pandas(pd.DataFrame(by_place), preserve_index=False)
    except pa.ArrowException as error:
        bad = next(column.name for column in columns if not _suits_arrow(column))
        raise ValueError(
            f"Column {plain(bad)!r} holds values that can't be saved ({error.args[0]}). Convert "
            "it with .astype(str), or drop it."
        ) from None
    return {
        "index": [name if name is None else write_names([name])[0] for name in index.names],
        "columns": write_names(frame.columns),
        "as_json": as_json,
        "categorical": categorical,
        "attrs": {key: frame.attrs[key] for key in ("notes", "origin") if key in frame.attrs},
        "cells": cells,
    }


def read_table(saved: Document) -> pd.DataFrame:
    frame = saved["cells"].to_pandas()
    for place in saved["as_json"]:
        texts = frame.iloc[:, place]
        frame.isetitem(place, pd.Series(json.loads(f"[{','.join(texts)}]"), dtype=object))
    for place, categories, ordered in saved["categorical"]:
        codes, values = frame.iloc[:, place], read_table(categories)[0].rename(None)
        frame.isetitem(place, pd.Categorical.from_codes(codes, values, ordered))
    frame = frame.set_index(list(frame.columns[: len(saved["index"])]))
    frame.index.names = saved["index"]
    frame.columns, frame.attrs = pd.Index(saved["columns"]), saved["attrs"]
    return frame


def _holds_plain_objects(column: pd.Series) -> bool:
    """Arrow gives a column one type, where one of objects may mix text, numbers and gaps."""
    if column.dtype != object:
        return False
    samples = {type(value): value for value in column}.values()
    return all(isinstance(plain(v), str | int | float | None) or v is pd.NA for v in samples)


def _json_of(value: Any) -> str:
    return json.dumps(None if value is pd.NA else plain(value))


def _suits_arrow(column: pd.Series) -> bool:
    try:
        return column.dtype != object or _holds_plain_objects(column) or bool(pa.array(column))
    except pa.ArrowException:
        return False
