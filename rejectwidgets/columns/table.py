"""The columns of a rule, together: raw rows in, and the model's inputs out."""

from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike

from rejectwidgets.columns.category import Category, most_one_hot
from rejectwidgets.columns.column import Column
from rejectwidgets.columns.kinds import converter_for, is_untyped, kind_of
from rejectwidgets.columns.number import Number
from rejectwidgets.columns.profile import KINDS
from rejectwidgets.columns.rows import Rows, side_by_side
from rejectwidgets.columns.target import Target
from rejectwidgets.core.labels import listed, plain
from rejectwidgets.core.sampling import effective_count
from rejectwidgets.data.frames import in_pandas, is_path
from rejectwidgets.data.names import made_unique, places_of, select_columns
from rejectwidgets.data.pictures import holds_pictures
from rejectwidgets.data.reading.cells import Chunk, TextColumn
from rejectwidgets.data.reading.conversion import Converter
from rejectwidgets.data.reading.inference import infer_types
from rejectwidgets.data.reading.options import Notes, Options, in_read_table
from rejectwidgets.data.reading.origin import Origin
from rejectwidgets.notices import InputError, Notice


@dataclass(frozen=True, eq=False)
class Columns:
    """Reads, checks and encodes new rows the same way next week as on the day that it was fitted.

    Attributes
    ----------
    columns : tuple of Column
    encodes : bool
        Whether the model gets numbers. Otherwise it gets the cells, as the train rows had them.
    keep_nan : bool
        Whether a gap stays NaN among those numbers.
    positional : bool
        Whether the model's columns had no names, so that a file's go by their order.
    """

    columns: tuple[Column, ...]
    encodes: bool = False
    keep_nan: bool = False
    positional: bool = False

    @classmethod
    def fit(cls, train: pd.DataFrame, *, encodes: bool = False) -> Self:
        """Learn every column of the train rows. If it `encodes`, `with_encoding` comes next."""
        origin, columns = Origin.of(train), []
        for name, cells in train.items():
            column = Column(name=plain(name))
            # A user's own pipeline may read pictures, lists and the like.
            with suppress(*() if encodes else (InputError,)):
                if encodes or not holds_pictures(cells):
                    column = kind_of(cells).fit(cells, origin, encodes)
            columns.append(column)
        return cls(tuple(columns), encodes)

    def with_encoding(
        self, train: pd.DataFrame, target: Target, *, keep_nan: bool = False
    ) -> tuple[Self, pd.DataFrame]:
        """Learn the encoding, and return it with the train rows as a model should learn from them.

        Their scores are cross-fitted, so that no row's depends on its own class or its group's.
        """
        most = most_one_hot(column for column in self if isinstance(column, Category))
        fitted = [c.with_encoding(cells, target, most, keep_nan) for c, cells in self.paired(train)]
        columns = replace(self, columns=tuple(column for column, _ in fitted), keep_nan=keep_nan)
        if not columns.titles:
            cause = (
                f"There is nothing to learn from {listed(self.names)}: each value fills too few "
                "rows, and a rule keeps none that may name someone."
            )
            remedy = "Bring more rows, or name other columns in {columns}."
            raise InputError(Notice("no features", cause, remedy, {"columns": None}))
        return columns, columns._encoded((block for _, block in fitted), train.index)

    def weighted(self, train: pd.DataFrame, weights: np.ndarray | None) -> Self:
        """Profile the cases that weighted train rows stand for, by a systematic resample."""
        if weights is None:
            return self
        marks = (np.arange(len(train)) + 0.5) * weights.mean()
        sample = self.read(train.iloc[np.searchsorted(np.cumsum(weights), marks)])
        n_rows = round(effective_count(weights))
        columns = tuple(column.profiled_as(cells, n_rows) for column, cells in self.paired(sample))
        return replace(self, columns=columns)

    def __iter__(self) -> Iterator[Column]:
        return iter(self.columns)

    def __getitem__(self, name: Hashable) -> Column:
        return {column.name: column for column in self}[name]

    @cached_property
    def names(self) -> list[Hashable]:
        return [column.name for column in self]

    @property
    def are_typed(self) -> bool:
        """Whether each column's kind is known, so that a file can be read a chunk at a time."""
        return all(type(column) is not Column for column in self)

    def only(self, names: Iterable[Hashable]) -> Self:
        """Return some of the columns. One that is not known here holds numbers."""
        known = {column.name: column for column in self}
        columns = tuple(known.get(name) or Number(name=name) for name in dict.fromkeys(names))
        return self if columns == self.columns else replace(self, columns=columns)

    def paired(self, frame: pd.DataFrame) -> Iterator[tuple[Column, pd.Series]]:
        """Yield each column with its cells in rows that were read."""
        return zip(self, (cells for _, cells in frame.items()), strict=True)

    def read(self, rows: Any) -> pd.DataFrame:
        """Read these columns from a path, an array, or a pandas, polars or Arrow table.

        The result is the same for them all, and reading it again changes nothing. Its index is
        that of `rows`, or the one that `read_table` would give.
        """
        return self.read_rows(rows).frame

    def read_rows(self, rows: Any) -> Rows:
        """As `read`, without making a frame of them."""
        with in_read_table():
            return self._read_file(rows) if is_path(rows) else self._read_table(in_pandas(rows))

    def rows_of(self, rows: pd.DataFrame | Rows) -> Rows:
        """Return these columns of rows that were read."""
        if isinstance(rows, Rows) and rows.columns == self.columns:
            return rows
        frame = rows.frame if isinstance(rows, Rows) else rows
        return Rows(self.columns, select_columns(frame, self.names), frame.index)

    def _read_table(self, rows: Any) -> Rows:
        if len(self.columns) == 1 and np.ndim(rows) <= 1:
            rows = pd.Series(rows if np.ndim(rows) else [rows]).to_frame(self.names[0])
        origin = Origin.of(rows) if isinstance(rows, pd.DataFrame) else Origin()
        frame = select_columns(rows, self.names)
        pairs = enumerate(zip(self, frame.dtypes, strict=True))
        unread = [
            j
            for j, (column, dtype) in pairs
            if column.kind != "number" or column.marks or column.unit or dtype.kind not in "biuf"
        ]
        if not unread:
            return Rows(self.columns, frame, frame.index)
        cells = [cells for _, cells in frame.items()]
        converter = Converter(Options(), Notes(), decimal=origin.decimal)
        if any(isinstance(self.columns[j], Number) and is_untyped(cells[j]) for j in unread):
            converter = converter_for(rows if isinstance(rows, pd.DataFrame) else frame)
        for j in unread:
            values = self.columns[j].read_values(cells[j], converter, origin)
            cells[j] = pd.Series(values, frame.index, name=self.names[j], copy=False)
        return Rows(self.columns, cells, frame.index)

    def _read_file(self, path: Any) -> Rows:
        from rejectwidgets.data.reading.source import open_table  # its parsers are slow to load

        with open_table(path, Options(), Notes()) as table:
            if table.parquet is not None:
                return self._read_table(table.parquet.read())
            frame = self.read_chunk(table.whole(), table.converter).reset_index(drop=True)
        table.notes.warn()
        return Rows(self.columns, frame, frame.index)

    def read_chunk(self, chunk: Chunk, converter: Converter) -> pd.DataFrame:
        """As `read`, for part of a file. The index holds the rows' numbers there."""
        columns = []
        for column, place in zip(self, self.places_in(chunk), strict=True):
            cells = chunk.columns[place]
            if not (pa.types.is_large_string(cells.type) or pa.types.is_string(cells.type)):
                values = pa.table([cells], ["cells"]).to_pandas()["cells"].set_axis(chunk.rows)
                columns.append(column.read_values(values.rename(column.name), converter, Origin()))
            elif type(column) is Column:
                alone = Chunk([column.name], [cells], chunk.rows)
                columns.append(infer_types(alone, converter).iloc[:, 0].array)
            else:
                cells = TextColumn(column.name, cells, chunk.rows)
                columns.append(column.read_text(cells, converter))
        return self.frame(columns, chunk.rows)

    def places_in(self, chunk: Chunk) -> list[int]:
        """Return where these columns are in a file."""
        if self.positional and len(chunk.names) == len(self.columns):
            return list(range(len(self.columns)))
        if self.positional and not set(map(str, self.names)) <= set(map(str, chunk.names)):
            cause = (
                f"The model was fitted on {len(self.columns)} columns with no names, and the table "
                f"has {len(chunk.names)}."
            )
            raise InputError(Notice("width", cause, "Give just those columns, in their order."))
        return places_of(self.names, chunk.names)

    def frame(self, columns: Iterable[ArrayLike], index: pd.Index | None = None) -> pd.DataFrame:
        """Put an array for each column side by side."""
        return side_by_side(columns, self.names, index)

    def count(self, frame: pd.DataFrame) -> np.ndarray:
        """As `Rows.count`, for a frame that was read."""
        return self.rows_of(frame).count()

    def departures(self, counts: np.ndarray, n_rows: int) -> list[Notice]:
        """Name the columns that are suddenly blank, unseen or far out of range."""
        return [
            _departure(column, kind, count, n_rows)
            for column, row in zip(self, counts.tolist(), strict=True)
            if any(row)
            for kind, count in zip(KINDS, row, strict=True)
            if column.profile and column.profile.is_exceeded(kind, count, n_rows, len(self.columns))
        ]

    def inputs(self, rows: pd.DataFrame | Rows) -> pd.DataFrame:
        """Turn rows that were read into what the model reads."""
        rows = self.rows_of(rows)
        if self.encodes:
            is_plain = all(c.kind == "number" and not c.has_gaps for c in self)
            if is_plain and (values := rows.plain_numbers()) is not None:
                return pd.DataFrame(values, rows.index, self._header.view(), copy=False)
            blocks = (column.encode(cells, self.keep_nan) for column, cells in rows)
            return self._encoded(blocks, rows.index)
        frame = rows.frame
        pairs = zip(self, map(str, frame.dtypes), strict=True)
        if all(column.kind == "number" and column.dtype in ("", dtype) for column, dtype in pairs):
            return frame
        restored = [column.restore(cells) for column, cells in self.paired(frame)]
        return pd.concat(restored, axis=1).set_axis(frame.columns, axis=1)

    @cached_property
    def titles(self) -> list[str]:
        """The names of the encoded columns."""
        return made_unique(title for column in self for title in _titles(column))

    @cached_property
    def _header(self) -> pd.Index:
        return pd.Index(self.titles)

    def _encoded(self, blocks: Iterable[np.ndarray], index: pd.Index) -> pd.DataFrame:
        encoded, start = np.empty((len(index), len(self.titles)), order="F"), 0
        for block in blocks:
            encoded[:, start : start + block.shape[1]] = block
            start += block.shape[1]
        return pd.DataFrame(encoded, index, self._header.view(), copy=False)


def _titles(column: Column) -> list[str]:
    return column.titles(column.name if isinstance(column.name, str) else f"column {column.name}")


def _departure(column: Column, kind: str, count: int, n_rows: int) -> Notice:
    assert column.profile is not None
    rows, usual = f"{count:,} of {n_rows:,} rows", column.profile.missing
    if kind == "missing":
        before = f"{usual:,} of the {column.profile.n_rows:,}" if usual else "none of the"
        cause = f"has no value in {rows}, against {before} train rows"
        remedy = "Check that it was exported whole."
    elif kind == "unseen":
        cause = f"has a value that the model has never seen in {rows}; it knows {column.extent()}"
        remedy = "Check whether it was recoded."
    else:
        cause = f"is far out of range in {rows}: the train rows {column.extent()}"
        remedy = "Check its unit, and any code for missing."
    return Notice(kind, f"Column {column.name!r} {cause}.", remedy, column=column.name)
