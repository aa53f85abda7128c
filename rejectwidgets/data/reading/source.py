"""A table in a file, in chunks of cells as they were written."""

import gzip
import os
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import BinaryIO, cast

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rejectwidgets.data.limits import check_size
from rejectwidgets.data.opening import Source, opened
from rejectwidgets.data.reading.cells import Chunk, Row
from rejectwidgets.data.reading.conversion import Converter
from rejectwidgets.data.reading.delimited import DelimitedRows
from rejectwidgets.data.reading.layout import find_layout, footer_start, is_blank, quote
from rejectwidgets.data.reading.options import Notes, Options, file_error
from rejectwidgets.data.reading.parquet import ParquetTable
from rejectwidgets.data.values import ROW

CHUNK_CELLS = 800_000
LEAST_CHUNK_ROWS = 800  # each column of each chunk takes some time, however short it is
MOST_CHUNK_ROWS = 40_000  # a few columns may hold long texts
_HEAD_ROWS, _HEAD_CELLS = 200, 60_000
_FOOTER_ROWS = 50


def chunk_rows(n_columns: int) -> int:
    return min(max(LEAST_CHUNK_ROWS, CHUNK_CELLS // max(1, n_columns)), MOST_CHUNK_ROWS)


@contextmanager
def open_table(source: Source, options: Options, notes: Notes) -> Iterator["TableSource"]:
    """Open a file, which may be packed with gzip, or a folder of Parquet files."""
    if isinstance(source, str | os.PathLike) and (folder := Path(source).expanduser()).is_dir():
        yield TableSource(folder, options, notes)
        return
    with opened(source) as file:
        try:
            yield TableSource(file, options, notes)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            cause = f"The gzip file is damaged ({error})."
            raise file_error("damaged", cause, "Copy it again.") from None


class TableSource:
    """Iterates over a table's chunks, of which there is at least one."""

    def __init__(self, source: BinaryIO | Path, options: Options, notes: Notes) -> None:
        self.notes = notes
        self.separator: str | None = None
        self.encoding: str | None = None
        self.parquet: ParquetTable | None = None
        self.written_names: list[str] | None = None
        self.size = 0 if isinstance(source, Path) else source.seek(0, os.SEEK_END)
        self._source = source
        self._unpacked: BinaryIO | None = None
        self._text: DelimitedRows | None = None
        if isinstance(source, Path) or (signature := _signature(source)) == b"PAR1":
            self.parquet, self.converter = ParquetTable(source, notes), Converter(options, notes)
            return
        if signature == b"\xd0\xcf\x11\xe0":
            cause = "The file is an old xls workbook, or has a password."
            raise file_error("format", cause, "Save it as xlsx or CSV.")
        if signature == b"PK\x03\x04":
            from rejectwidgets.data.reading.workbook import workbook_rows  # slow to load

            self._sheet = enumerate(workbook_rows(source, options, notes), 1)
        else:
            if signature.startswith(b"\x1f\x8b"):
                self._unpacked = cast(BinaryIO, gzip.GzipFile(fileobj=source))
            self._text = text = DelimitedRows(self._unpacked or source, options, notes)
            self.separator, self.encoding = text.separator, text.encoding
        self._find_table(options)

    def _find_table(self, options: Options) -> None:
        head: list[Row] = []
        filled: list[Row] = []
        n_skipped = options.skip_rows or 0
        while len(filled) < _HEAD_ROWS and (block := self._read(10, 1)):
            rows = [r for r in sorted(_rows_of(block[0]) + block[1]) if r[0] > n_skipped]
            head += rows
            filled += [row for row in rows if not is_blank(row[1])]
            if len(filled) > 10 and sum(len(cells) for _, cells in filled) > _HEAD_CELLS:
                break
        layout = find_layout(filled, options, self.notes)
        self._layout, self.written_names = layout, layout.written_names
        self._first_cases = cases = self._cases(row for row in head if row[0] >= layout.first_row)
        if self.separator is None:  # a workbook's numbers say nothing of those typed as text
            self.converter = Converter(options, self.notes, points_are_decimal=True)
            return
        whole = [cells[: layout.end] for _, cells in cases if len(cells) >= layout.end]
        columns = [pa.array(column, pa.string()) for column in zip(*whole, strict=True)]
        decimal = None if self.separator == ";" else "."
        self.converter = Converter(options, self.notes, columns, decimal)

    def __iter__(self) -> Iterator[Chunk]:
        width = len(self.parquet.schema if self.parquet else self._layout.names)
        n_rows = chunk_rows(width)
        return self.parquet.chunks(n_rows) if self.parquet else self._text_chunks(n_rows)

    @property
    def position(self) -> int:
        """How many of the file's `size` bytes have been read."""
        return 0 if isinstance(self._source, Path) else self._source.tell()

    def whole(self) -> Chunk:
        """Return all the rows as one chunk, if they are within the limit."""
        check_size(self.size)
        if self.parquet:
            check_size(8 * len(self.parquet.schema) * self.parquet.n_rows)
        chunks = []
        for chunk in self:
            check_size(self._unpacked.tell() if self._unpacked else 0)
            if not self.parquet:  # only this type holds over 2 GB
                chunk = replace(chunk, columns=[c.cast(pa.large_string()) for c in chunk.columns])
            chunks.append(chunk)
        return Chunk.joined(chunks)

    def _read(self, n_rows: int, width: int) -> tuple[pa.Table, list[Row]] | None:
        """Return the next rows: those of a text file that have that width, and all others."""
        if self._text is None:
            rows = list(islice(self._sheet, n_rows))
            return (_table_of([], width), rows) if rows else None
        tables = self._text.read(n_rows, width)
        return (tables[0], [r for table in tables[1:] for r in _rows_of(table)]) if tables else None

    def _cases(self, rows: Iterable[Row]) -> list[Row]:
        """Leave out empty rows and repeats of the header."""
        cases = []
        for number, cells in rows:
            if self._layout.is_header(cells):
                note = f"The header is repeated, as in row {number}; such rows were left out."
                self.notes.add("repeated header", note)
            elif not is_blank(cells) or (self._layout.end == 1 and self.separator):
                cases.append((number, cells))  # in a file of one column, "" is a case with no value
            elif self.separator is not None and len(cells) > 1:
                note = f"Rows with no value at all, such as row {number}, are left out."
                self.notes.add("empty rows", note)
        return cases

    def _text_chunks(self, n_rows: int) -> Iterator[Chunk]:
        """Plain cases stay in Arrow. Only the loose rows, which need a look, become lists."""
        loose = self._first_cases
        lengths = Counter(len(cells) for _, cells in loose if self.separator)
        width = max([self._layout.end, *dict(lengths.most_common(1))])
        plain = _table_of([], width)
        n_wanted = n_rows + _FOOTER_ROWS  # the last rows wait, as they may turn out to be a footer
        most = max(CHUNK_CELLS // width, 1 + n_rows // 8)  # parsing copies a block several times
        while block := self._read(
            int(np.clip(n_wanted - len(plain) - len(loose), 1 + n_rows // 8, most)), width
        ):
            block = self._screened(*block)
            plain, loose = pa.concat_tables([plain, block[0]]), loose + block[1]
            del block  # or it would be held beside the chunk
            if len(plain) + len(loose) >= n_wanted:
                end = np.sort(np.append(plain[-1], [number for number, _ in loose]))[n_rows]
                chunk, plain, loose = self._split(plain, loose, end)
                yield chunk
                del chunk  # here and in its readers, or two chunks would be held at once
        last = sorted(loose + _rows_of(plain[-_FOOTER_ROWS:]))[-_FOOTER_ROWS:]
        yield self._split(plain, loose, footer_start(last, self.notes))[0]

    def _screened(self, table: pa.Table, others: list[Row]) -> tuple[pa.Table, list[Row]]:
        """Look at the rows that may be empty or the header again, or that reach into a margin."""
        start, end = self._layout.first_column, self._layout.end

        def holds(j: int, text: str) -> np.ndarray:
            return pc.equal(pc.utf8_trim_whitespace(table[j]), text).to_numpy().astype(bool)

        marks = holds(start, "") & holds(end - 1, "")
        marks |= holds(end - 1, self._layout.written_names[-1])
        for j in (*range(start), *range(end, table.num_columns - 1)):
            marks |= ~holds(j, "")
        if marks.any():
            table, others = table.filter(~marks), others + _rows_of(table.filter(marks))
        return table, self._cases(sorted(others))

    def _split(
        self, plain: pa.Table, loose: list[Row], end: float
    ) -> tuple[Chunk, pa.Table, list[Row]]:
        """Make a chunk of the rows above number `end`, and return the others with it."""
        layout, n_plain = self._layout, np.searchsorted(plain[-1], end)
        table = plain[:n_plain].select([*range(layout.first_column, layout.end), -1])
        if fitted := [(row[0], self._fit(row)) for row in loose if row[0] < end]:
            added = _table_of(fitted, len(layout.names)).rename_columns(table.column_names)
            table = pa.concat_tables([added, table]).sort_by(table.column_names[-1])
        *columns, numbers = (column.combine_chunks() for column in table.columns)
        chunk = Chunk(layout.names, columns, pd.Index(numbers.to_numpy(), name=ROW))
        return chunk, plain.take(np.arange(n_plain, len(plain))), loose[len(fitted) :]

    def _fit(self, row: Row) -> list[str]:
        """Cut the empty margins off a row; refuse one whose cells may have slipped."""
        number, cells = row
        start, end = self._layout.first_column, self._layout.end
        is_short = len(cells) < end and self.separator is not None  # a sheet omits empty cells
        if is_short or not is_blank(cells[:start] + cells[end:]):
            cause = f"Row {number} has {len(cells)} cells, and the table {end}: {quote(cells)}."
            remedy = "Correct the row; if the table starts further down, use {skip_rows}."
            if self.separator is None:
                raise file_error("row length", cause, remedy, skip_rows=None)
            if any("\n" in cell for cell in cells):
                remedy += " If its quotation marks are part of the text, use {quoting}."
                raise file_error("row length", cause, remedy, skip_rows=None, quoting=False)
            cause += f" They were parted at {self.separator!r}."
            remedy += " If something else parts the cells, use {separator}."
            raise file_error("row length", cause, remedy, skip_rows=None, separator=None)
        return cells[start:end] + [""] * (end - max(start, len(cells)))


def _signature(file: BinaryIO) -> bytes:
    file.seek(0)
    found = file.read(4)
    file.seek(0)
    return found


def _rows_of(table: pa.Table) -> list[Row]:
    *columns, numbers = (column.to_numpy() for column in table.columns)
    return list(zip(numbers.tolist(), np.column_stack(columns).tolist(), strict=True))


def _table_of(rows: list[Row], width: int) -> pa.Table:
    cells = pa.array([cells for _, cells in rows], pa.list_(pa.string())).flatten()
    columns = {str(j): cells[j::width] for j in range(width)}
    return pa.table(columns | {str(width): pa.array([number for number, _ in rows], pa.int64())})
