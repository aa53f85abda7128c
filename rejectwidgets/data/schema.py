"""What a rule knows of its raw columns. New rows are read by it, not guessed at."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from rejectwidgets.core.labels import listed
from rejectwidgets.core.sampling import effective_count
from rejectwidgets.data.columns import select_columns
from rejectwidgets.data.field import Field
from rejectwidgets.data.frames import in_pandas, is_path
from rejectwidgets.data.profile import KINDS, Departure
from rejectwidgets.data.reading.cells import Chunk, TextColumn
from rejectwidgets.data.reading.conversion import Converter
from rejectwidgets.data.reading.options import Notes, Options, in_read_table
from rejectwidgets.data.reading.origin import Origin


@dataclass(frozen=True)
class Schema:
    """For each raw column: its kind, unit, marks for missing, categories and profile."""

    fields: tuple[Field, ...]

    @classmethod
    def fit(cls, train: pd.DataFrame, *, parse_text: bool = True) -> Schema:
        """Learn every column of the train rows.

        `parse_text` takes text that is all numbers or dates for those. A model that was given
        the raw columns got text, and needs text again.
        """
        origin = Origin.of(train)
        return cls(tuple(Field.fit(column, origin, parse_text) for _, column in train.items()))

    @classmethod
    def of_kinds(cls, kinds: Mapping[Any, str]) -> Schema:
        """Make the schema, without a profile, of a model whose train rows are not known."""
        return cls(tuple(Field(name, kind) for name, kind in kinds.items()))

    def weighted(self, train: pd.DataFrame, weights: np.ndarray) -> Schema:
        """Profile the cases that weighted train rows stand for, by a systematic resample."""
        marks = (np.arange(len(train)) + 0.5) * weights.mean()
        sample = self.read(train.iloc[np.searchsorted(np.cumsum(weights), marks)])
        n_rows = round(effective_count(weights))
        return Schema(
            tuple(f.profiled_as(column, n_rows) for f, column in self._with_columns(sample))
        )

    def to_document(self) -> list[dict[str, Any]]:
        """Return plain JSON values."""
        return [field.to_document() for field in self.fields]

    @classmethod
    def from_document(cls, saved: Iterable[dict[str, Any]]) -> Schema:
        return cls(tuple(map(Field.from_document, saved)))

    @cached_property
    def columns(self) -> list[Any]:
        return [field.name for field in self.fields]

    def of_columns(self, names: Iterable[Any]) -> Schema:
        """Return the schema of some columns; one that is not known here holds numbers."""
        names = list(dict.fromkeys(names))
        if names == self.columns:
            return self
        known = {field.name: field for field in self.fields}
        return replace(self, fields=tuple(known.get(n) or Field(n, "number") for n in names))

    def read(self, rows: Any) -> pd.DataFrame:
        """Read the schema's columns from a path, an array, or a pandas, polars or Arrow table.

        The result is the same for them all, and reading it again changes nothing. Its index is
        that of `rows`, or the one that `read_table` would give.
        """
        if is_path(rows):
            with in_read_table():
                return self._read_file(rows)
        rows = in_pandas(rows)
        origin = Origin.of(rows) if isinstance(rows, pd.DataFrame) else Origin()
        frame = select_columns(rows, self.columns)
        converter = Converter(Options(), Notes(), decimal=origin.decimal)
        read = {}
        for j, (field, dtype) in enumerate(zip(self.fields, frame.dtypes, strict=True)):
            is_plain = field.kind == "number" and not (field.marks or field.unit)
            if not (is_plain and dtype.kind in "biuf"):
                with in_read_table():
                    read[j] = field.read_values(frame.iloc[:, j], converter, origin)
        if not read:
            return frame
        columns = (read.get(j, c.array) for j, (_, c) in enumerate(frame.items()))
        return self._frame(columns, frame.index)

    def _read_file(self, path: Any) -> pd.DataFrame:
        from rejectwidgets.data.reading.source import open_table  # its parsers are slow to load

        with open_table(path, Options(), Notes()) as table:
            if table.parquet is not None:
                return self.read(table.parquet.read())
            frame = self.read_chunk(table.whole(), table.converter).reset_index(drop=True)
        table.notes.warn()
        return frame

    def read_chunk(self, chunk: Chunk, converter: Converter) -> pd.DataFrame:
        """As `read`, for part of a file. The index holds the rows' numbers there."""
        places = pd.DataFrame(np.arange(len(chunk.names))[None], columns=chunk.names)
        chosen = select_columns(places, self.columns).to_numpy()[0]
        columns = []
        for field, cells in zip(self.fields, (chunk.columns[j] for j in chosen), strict=True):
            if pa.types.is_large_string(cells.type) or pa.types.is_string(cells.type):
                column = TextColumn(field.name, cells, chunk.rows)
                columns.append(field.read_text(column, converter))
            else:
                values = cells.to_pandas().set_axis(chunk.rows)
                columns.append(field.read_values(values, converter, Origin()))
        return self._frame(columns, chunk.rows)

    def _frame(self, columns: Iterable[Any], index: pd.Index) -> pd.DataFrame:
        columns = list(columns)
        if columns and all(isinstance(c, np.ndarray) and c.dtype == float for c in columns):
            frame = pd.DataFrame(np.stack(columns).T, index, copy=False)  # at once, for wide tables
        else:
            frame = pd.DataFrame(dict(enumerate(columns)), index=index)
        return frame.set_axis(pd.Index(self.columns, tupleize_cols=False), axis=1)

    def restore(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Give rows that were read the dtypes of the train rows, for a model of raw rows."""
        if [str(dtype) for dtype in frame.dtypes] == [
            field.dtype if field.kind == "number" else None for field in self.fields
        ]:
            return frame
        restored = [field.restore(column) for field, column in self._with_columns(frame)]
        return pd.concat(restored, axis=1).set_axis(frame.columns, axis=1)

    def _with_columns(self, frame: pd.DataFrame) -> Iterable[tuple[Field, pd.Series]]:
        return zip(self.fields, (column for _, column in frame.items()), strict=True)

    def count(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Count each column's "missing", "unseen" and out of "range" cells in rows that were read.

        The counts of several chunks add up to those of the whole.
        """
        counts = np.zeros((len(self.fields), len(KINDS)), int)
        floats, bounds = [], []
        for j, (field, dtype) in enumerate(zip(self.fields, frame.dtypes, strict=True)):
            is_float = field.kind == "number" and dtype == np.float64
            if is_float and field.profile and field.profile.bounds:
                floats.append(j)
                bounds.append(field.profile.bounds)
            else:
                counts[j] = field.count(frame.iloc[:, j])
        if floats:  # at once, for wide tables
            values, (low, high) = frame.iloc[:, floats].to_numpy(), np.transpose(bounds)
            counts[floats, 0] = np.isnan(values).sum(axis=0)
            counts[floats, 2] = ((values < low) | (values > high)).sum(axis=0)
        return pd.DataFrame(counts, pd.Index(self.columns, tupleize_cols=False), list(KINDS))

    def departures(self, counts: pd.DataFrame, n_rows: int) -> list[Departure]:
        """Name the columns that are suddenly blank, unseen or far out of range."""
        return [
            Departure(field.name, kind, count, _message(field, kind, count, n_rows))
            for field, row in zip(self.fields, counts.to_numpy().tolist(), strict=True)
            for kind, count in zip(KINDS, row, strict=True)
            if field.profile and field.profile.is_exceeded(kind, count, n_rows, len(self.fields))
        ]


def _message(field: Field, kind: str, count: int, n_rows: int) -> str:
    assert field.profile is not None
    rows, usual = f"{count:,} of {n_rows:,} rows", getattr(field.profile, kind)
    if kind == "missing":
        before = f"{usual:,} of the {field.profile.n_rows:,}" if usual else "none of the"
        return (
            f"Column {field.name!r} has no value in {rows}, against {before} train rows. Check "
            "that it was exported whole."
        )
    if kind == "unseen":
        known = [c for c, n in zip(field.categories, field.profile.counts, strict=False) if n]
        return (
            f"Column {field.name!r} has a value that the model has never seen in {rows}; it knows "
            f"{listed(known, 5)}. Check whether it was recoded."
        )
    return (
        f"Column {field.name!r} is far out of range in {rows}: the train rows "
        f"{_extent(field, field.profile.quantiles)}. Check its unit, and any code for missing."
    )


def _extent(field: Field, quantiles: Sequence[float]) -> str:
    if not quantiles:
        return "had no value in it"
    ends = (quantiles[0], quantiles[-1])
    if field.kind == "date":
        return "ran from {} to {}".format(*(np.datetime64(int(day // 1), "D") for day in ends))
    scale, unit = (100, "%") if field.unit == "%" else (1, f" {field.unit}".rstrip())
    return "ran from {} to {}".format(*(f"{scale * end:.6g}{unit}" for end in ends))
