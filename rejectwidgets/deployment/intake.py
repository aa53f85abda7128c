"""A batch as it is kept: every column on the cases' ids, and the rule's as the rule reads them."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from rejectwidgets.core.labels import listed
from rejectwidgets.data.frames import in_pandas, is_dask
from rejectwidgets.data.names import loosely, places_of, select_columns
from rejectwidgets.data.pictures import FOLDER, keep_folder
from rejectwidgets.data.reading.cells import Chunk, tidy
from rejectwidgets.data.reading.forms import forms_of
from rejectwidgets.data.reading.options import Notes, Options, in_read_table
from rejectwidgets.data.reading.origin import Origin
from rejectwidgets.deployment.cases import digest
from rejectwidgets.rule.decision_rule import DecisionRule


def batch_of_frame(rule: DecisionRule, rows: Any, id_column: Hashable) -> pd.DataFrame:
    """Read an array, or any library's table."""
    if is_dask(rows):
        raise TypeError("A batch is recorded whole. Call .compute() on the Dask DataFrame first.")
    rows = in_pandas(rows)
    if not isinstance(rows, pd.DataFrame):
        rows = select_columns(rows, rule.schema.names)
    if rows.columns.has_duplicates:
        repeated = rows.columns[rows.columns.duplicated()].unique()
        raise ValueError(f"The column names {listed(repeated)} repeat. Give each its own name.")
    places = places_of(rule.schema.names, list(rows.columns))
    batch = _joined(rows, rule.schema.read(rows), places, id_column)
    batch.attrs = {key: value for key, value in rows.attrs.items() if key == FOLDER}
    keep_folder(batch)
    if forms := Origin.of(rows).forms_for(rows):
        Origin(forms=forms).keep_with(batch)
    return batch


def batch_of_file(rule: DecisionRule, path: Any, id_column: Hashable) -> pd.DataFrame:
    from rejectwidgets.data.reading.source import open_table  # its parsers are slow to load

    with in_read_table(), open_table(path, Options(), Notes()) as table:
        cells = table.whole()
        typed = rule.schema.read_chunk(cells, table.converter)
    table.notes.warn()
    return batch_of_cells(rule, cells, typed, id_column, path)


def batch_of_cells(
    rule: DecisionRule, cells: Chunk, typed: pd.DataFrame, id_column: Hashable, path: object = None
) -> pd.DataFrame:
    """The columns of a file that the rule doesn't use stay as they were written."""
    places = rule.schema.places_in(cells)
    rows = _joined(frame_of_cells(cells), typed, places, id_column)
    keep_folder(rows, path)
    if forms := forms_of((cells.columns[j], typed.iloc[:, k]) for k, j in enumerate(places)):
        Origin(forms=forms).keep_with(rows)
    if id_column is None:
        mark = digest(rows)[:10]  # so the same file under another batch name is known for a repeat
        return rows.set_axis(pd.Index([f"{mark} row {row}" for row in cells.rows], name="case"))
    if rows.index.hasnans or not pd.api.types.is_string_dtype(rows.index):
        return rows
    ids = rows.index.map(tidy)
    # Only where nothing is lost by it: 007 stays text.
    texts = ids.astype("string")
    is_number = texts.str.fullmatch(r"(?:[1-9][0-9]{0,17}|0)(?:\.0)?")
    return rows.set_axis(texts.str.removesuffix(".0").astype(np.int64) if is_number.all() else ids)


def frame_of_cells(cells: Chunk) -> pd.DataFrame:
    columns = {j: column.to_pandas() for j, column in enumerate(cells.columns)}
    return pd.DataFrame(columns).set_axis(cells.names, axis=1)


def _joined(
    rows: pd.DataFrame, typed: pd.DataFrame, chosen: list[int], id_column: Hashable
) -> pd.DataFrame:
    columns = list(rows.items())
    for place, named in zip(chosen, typed.items(), strict=True):
        columns[place] = named
    index = rows.index
    if id_column is not None:
        found = [j for j, name in enumerate(rows.columns) if loosely(name) == loosely(id_column)]
        if found:
            index = pd.Index(rows.iloc[:, found[0]])
            columns = [pair for j, pair in enumerate(columns) if j != found[0] or j in chosen]
        elif index.name != id_column:
            raise ValueError(
                f"There is no column {id_column!r} to name the cases. Choose from "
                f"{listed(rows.columns, 20)}."
            )
    joined = pd.DataFrame({j: column.array for j, (_, column) in enumerate(columns)}, index)
    return joined.set_axis(pd.Index([name for name, _ in columns], tupleize_cols=False), axis=1)
