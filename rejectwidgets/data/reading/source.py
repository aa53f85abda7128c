"""A table in a file, in chunks of cells as they were written."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from rejectwidgets.data.limits import check_width
from rejectwidgets.data.reading.conversion import Converter
from rejectwidgets.data.reading.delimited import DelimitedRows
from rejectwidgets.data.reading.layout import (
    Layout,
    Row,
    find_layout,
    is_blank,
    quote,
    split_off_footer,
)
from rejectwidgets.data.reading.options import Notes, Options
from rejectwidgets.data.reading.workbook import workbook_rows

CHUNK_CELLS = 400_000
_SAMPLE_ROWS = 200
_FOOTER_ROWS = 50


class TableSource:
    """Iterates over chunks, whose index is the row's number in the file.

    Parquet keeps its types. The cells of any other file are text, for `converter` to read.
    """

    def __init__(self, file: BinaryIO, options: Options) -> None:
        self.notes = Notes()
        self.separator: str | None = None
        self.encoding: str | None = None
        self.parquet: pq.ParquetFile | None = None
        self.written_names: list[str] | None = None  # known once the first chunk is read
        self._options = options
        file.seek(0)
        signature = file.read(4)
        file.seek(0)
        if signature == b"PAR1":
            with _as_parquet():
                self.parquet = pq.ParquetFile(file)
        elif signature == b"PK\x03\x04":
            self._rows = workbook_rows(file, options, self.notes)
        elif signature == b"\xd0\xcf\x11\xe0":
            raise ValueError(
                "The file is an old xls workbook, or has a password. Save it as xlsx or CSV."
            )
        else:
            text = DelimitedRows(file, options, self.notes)
            self.separator, self.encoding, self._rows = text.separator, text.encoding, iter(text)
        self.converter = Converter(options, self.notes, self.separator)

    def __iter__(self) -> Iterator[pd.DataFrame]:
        return self._text_chunks() if self.parquet is None else _parquet_chunks(self.parquet)

    def _text_chunks(self) -> Iterator[pd.DataFrame]:
        numbered = islice(enumerate(self._rows, 1), self._options.skip_rows, None)
        rows = filter(self._has_values, numbered)
        sample = list(islice(rows, _SAMPLE_ROWS))
        layout = find_layout(sample, self._options, self.notes)
        self.written_names = layout.written_names
        body = chain((row for row in sample if row[0] >= layout.first_row), rows)
        size = max(_FOOTER_ROWS, CHUNK_CELLS // len(layout.names))
        held: list[Row] = []  # the last rows wait, as they may turn out to be a footer
        is_first = True
        while True:
            with _no_collection():
                block = held + list(islice(body, size + _FOOTER_ROWS))
                is_last = len(block) < len(held) + size + _FOOTER_ROWS
                held = [] if is_last else block[-_FOOTER_ROWS:]
                block = split_off_footer(block, self.notes) if is_last else block[:-_FOOTER_ROWS]
                chunk = self._as_frame(block, layout)
                del block
            if is_first:
                self.converter.study(chunk)
            yield chunk
            if is_last:
                return
            is_first = False

    def _has_values(self, row: Row) -> bool:
        if not is_blank(row[1]):
            return True
        if self.separator is not None and len(row[1]) > 1:  # it may be a case with no values
            self.notes.add(
                "blank", f"Rows with no value at all, such as row {row[0]}, are left out."
            )
        return False

    def _as_frame(self, rows: list[Row], layout: Layout) -> pd.DataFrame:
        width = len(layout.names)
        cells = [
            row[1] if len(row[1]) == width and not layout.first_column else self._fit(row, layout)
            for row in rows
        ]
        flat = pa.array(cells, pa.list_(pa.large_string())).flatten()
        starts = np.arange(len(rows)) * width
        columns = {j: pd.arrays.ArrowStringArray(flat.take(starts + j)) for j in range(width)}
        frame = pd.DataFrame(columns, index=np.array([row[0] for row in rows], dtype=int))
        return frame.set_axis(layout.names, axis=1)

    def _fit(self, row: Row, layout: Layout) -> list[str]:
        """Cut the empty margins off a row; refuse one whose cells may have slipped."""
        number, cells = row
        start, end = layout.first_column, layout.first_column + len(layout.names)
        is_short = len(cells) < end and self.separator is not None  # a sheet omits empty cells
        if is_short or not is_blank(cells[:start] + cells[end:]):
            remedy = "Correct the row"
            if self.separator is not None:
                remedy += f", or give separator= if the cells are not parted by {self.separator!r}"
            raise ValueError(
                f"Row {number} has {len(cells)} cells where the table has {end}: {quote(cells)}. "
                f"{remedy}; if the table starts further down, give skip_rows=."
            )
        return cells[start:end] + [""] * (end - max(start, len(cells)))


def _parquet_chunks(parquet: pq.ParquetFile) -> Iterator[pd.DataFrame]:
    width = len(parquet.schema_arrow)
    check_width(width)
    done = 0
    with _as_parquet():
        batches = parquet.iter_batches(batch_size=max(1, CHUNK_CELLS // max(1, width)))
        for batch in batches if parquet.metadata.num_rows else [parquet.read()]:
            chunk = batch.to_pandas(ignore_metadata=True, types_mapper=pd.ArrowDtype)
            yield chunk.set_axis(pd.RangeIndex(done + 1, done + 1 + len(chunk)))
            done += len(chunk)


def read_parquet(parquet: pq.ParquetFile) -> pd.DataFrame:
    """Read a whole Parquet file, with the types and the index that it was saved with."""
    with _as_parquet():
        return parquet.read().to_pandas()


@contextmanager
def _as_parquet() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise ValueError(
            f"The Parquet file is damaged or cut short ({error}). Save or copy it again."
        ) from None


@contextmanager
def _no_collection() -> Iterator[None]:
    """Spare the garbage collector a search through every row just read: half of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
