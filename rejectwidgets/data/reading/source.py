"""A table in a file, in chunks of cells as they were written."""

import gzip
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count, islice
from pathlib import Path
from typing import BinaryIO, cast

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rejectwidgets.data.limits import check_size
from rejectwidgets.data.opening import Source, opened
from rejectwidgets.data.reading.cells import Chunk
from rejectwidgets.data.reading.conversion import Converter
from rejectwidgets.data.reading.delimited import DelimitedRows
from rejectwidgets.data.reading.layout import Row, find_layout, is_blank, quote, split_off_footer
from rejectwidgets.data.reading.options import Notes, Options, file_error
from rejectwidgets.data.reading.parquet import ParquetTable
from rejectwidgets.data.values import ROW

CHUNK_CELLS = 800_000
LEAST_CHUNK_ROWS = 1000  # each column of each chunk takes some time, however short it is
MOST_CHUNK_ROWS = 40_000  # a few columns may hold long texts
_BLOCK_CELLS = 10_000  # held as Python's strings, which take ten times the room of Arrow's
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
        self._numbers = count(1)
        if isinstance(source, Path) or _starts(source, b"PAR1"):
            self.parquet, self.converter = ParquetTable(source, notes), Converter(options, notes)
            return
        if _starts(source, b"\xd0\xcf\x11\xe0"):
            cause = "The file is an old xls workbook, or has a password."
            raise file_error("format", cause, "Save it as xlsx or CSV.")
        if _starts(source, b"PK\x03\x04"):
            from rejectwidgets.data.reading.workbook import workbook_rows  # slow to load

            rows = workbook_rows(source, options, notes)
        else:
            if _starts(source, b"\x1f\x8b"):
                self._unpacked = cast(BinaryIO, gzip.GzipFile(fileobj=source))
            self._text = text = DelimitedRows(self._unpacked or source, options, notes)
            self.separator, self.encoding, rows = text.separator, text.encoding, iter(text)
        numbered = ((next(self._numbers), cells) for cells in rows)
        self._find_table(islice(numbered, options.skip_rows, None), options)

    def _find_table(self, rows: Iterator[Row], options: Options) -> None:
        head: list[Row] = []
        n_filled = n_cells = 0
        for row in rows:
            head.append(row)
            n_filled, n_cells = n_filled + (not is_blank(row[1])), n_cells + len(row[1])
            if n_filled == _HEAD_ROWS or (n_cells > _HEAD_CELLS and n_filled > 10):
                break
        layout = find_layout([row for row in head if not is_blank(row[1])], options, self.notes)
        self._layout, self.written_names = layout, layout.written_names
        cases = list(self._cases(row for row in head if row[0] >= layout.first_row))
        self._first_cases, self._rows = cases, self._cases(rows)
        if self.separator is None:  # a workbook's numbers say nothing of those typed as text
            self.converter = Converter(options, self.notes, points_are_decimal=True)
            return
        width = layout.first_column + len(layout.names)
        whole = [cells[:width] for _, cells in cases if len(cells) >= width]
        columns = [pa.array(column, pa.string()) for column in zip(*whole, strict=True)]
        decimal = None if self.separator == ";" else "."
        self.converter = Converter(options, self.notes, columns, decimal)

    def __iter__(self) -> Iterator[Chunk]:
        width = len(self.parquet.schema if self.parquet else self._layout.names)
        n_rows = chunk_rows(width)
        return self.parquet.chunks(n_rows) if self.parquet else self._text_chunks(n_rows, width)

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
            chunks.append(chunk)
        return Chunk.joined(chunks)

    def _cases(self, rows: Iterator[Row]) -> Iterator[Row]:
        """Leave out empty rows and repeats of the header."""
        layout = self._layout
        last = layout.first_column + len(layout.names) - 1
        for row in rows:
            number, cells = row
            if len(cells) > last and cells[last].strip() not in ("", layout.written_names[-1]):
                yield row
            elif layout.is_header(cells):
                note = f"The header is repeated, as in row {number}; such rows were left out."
                self.notes.add("repeated header", note)
            elif not is_blank(cells) or (last == 0 and cells and self.separator):
                yield row  # in a file of one column, "" is a case with no value
            elif self.separator is not None and len(cells) > 1:
                note = f"Rows with no value at all, such as row {number}, are left out."
                self.notes.add("empty rows", note)

    def _text_chunks(self, n_rows: int, width: int) -> Iterator[Chunk]:
        held = self._first_cases  # the last rows wait, as they may turn out to be a footer
        while True:
            if (regular := self._regular_chunk(n_rows, width)) is not None:
                if held:
                    before = self._chunk([self._flat(held, width)], [number for number, _ in held])
                    regular = Chunk.joined([before, regular])
                held = []
                yield regular
                continue
            blocks: list[pa.Array] = []
            numbers: list[int] = []
            while len(numbers) < n_rows:
                new = list(islice(self._rows, min(n_rows, max(1, _BLOCK_CELLS // width))))
                held = held + new
                block = held[:-_FOOTER_ROWS] if new else split_off_footer(held, self.notes)
                held = held[-_FOOTER_ROWS:]
                blocks.append(self._flat(block, width))
                numbers += [number for number, _ in block]
                if not new:
                    yield self._chunk(blocks, numbers)
                    return
            yield self._chunk(blocks, numbers)

    def _regular_chunk(self, n_rows: int, width: int) -> Chunk | None:
        """Take the next rows at once, unless one may be empty, the header again, or a footer."""
        if self._text is None or self._layout.first_column:
            return None
        if (columns := self._text.peek(n_rows + _FOOTER_ROWS, width)) is None:
            return None
        first, last = (pc.utf8_trim_whitespace(columns[j]) for j in (0, -1))
        may_be_empty = pc.and_(pc.equal(first, ""), pc.equal(last, ""))
        if pc.or_(may_be_empty, pc.equal(last, self._layout.written_names[-1])).true_count:
            return None
        self._text.skip(n_rows)
        start = next(self._numbers)
        self._numbers = count(start + n_rows)
        rows = pd.Index(np.arange(start, start + n_rows), name=ROW)
        return Chunk(self._layout.names, [column[:n_rows] for column in columns], rows)

    def _chunk(self, blocks: list[pa.Array], numbers: list[int]) -> Chunk:
        """Make columns of blocks of cells that lie row by row."""
        cells, names = pa.concat_arrays(blocks), self._layout.names
        blocks.clear()
        starts = np.arange(len(numbers)) * len(names)
        columns = [cells.take(starts + j) for j in range(len(names))]
        return Chunk(names, columns, pd.Index(numbers, np.int64, name=ROW))

    def _flat(self, rows: list[Row], width: int) -> pa.Array:
        has_margin = self._layout.first_column
        cells = [
            row[1] if len(row[1]) == width and not has_margin else self._fit(row) for row in rows
        ]
        return pa.array(cells, pa.list_(pa.large_string())).flatten()

    def _fit(self, row: Row) -> list[str]:
        """Cut the empty margins off a row; refuse one whose cells may have slipped."""
        number, cells = row
        start = self._layout.first_column
        end = start + len(self._layout.names)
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


def _starts(file: BinaryIO, signature: bytes) -> bool:
    file.seek(0)
    found = file.read(len(signature))
    file.seek(0)
    return found == signature
