"""Write tables in which a user's text stays text."""

import codecs
import io
import math
import re
from collections.abc import Iterable
from datetime import date, time, timedelta
from decimal import Decimal
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api import types

from rejectwidgets.core.labels import plain
from rejectwidgets.data.pictures import described
from rejectwidgets.notices import InputError, Notice

DECISION_PREFIX = "decision_"
_SHEET_ROWS = 1_048_575
_CELL_LETTERS = 32_767
# A spreadsheet runs what starts with one of these signs, unless it is a lone sign or an amount.
_FORMULA = r"^\s*[-+=@]\s*\S"
_SUSPECT = r"(^|\x00)\s*([+=@]|-[\d.,]*[^\d.,\x00])"
_AMOUNT = r"^\s*(-+|[-+][$€£¥\pZ]*([\d.,'’\pZ]+([eE][-+]?\d+)?|(?i:inf))[%$€£¥\s\pZ]*)$"
_CAST_BY_ARROW = (
    pa.types.is_large_string, pa.types.is_string, pa.types.is_floating, pa.types.is_integer
)  # fmt: skip
# Excel writes as _x0007_ what XML can't hold, and the underscore of text that looks like that.
_TO_ESCAPE = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)"
)


class CsvWriter:
    """Writes UTF-8 text a chunk at a time. Text that looks like a formula gets an apostrophe."""

    def __init__(
        self,
        file: BinaryIO,
        *,
        separator: str = ",",
        decimal: str = ".",
        byte_order_mark: bool = False,
        verbatim: bool = False,
    ) -> None:
        self._n_marked = 0
        self._file, self._verbatim, self._is_first = file, verbatim, True
        self._separator, self._decimal = separator, decimal
        if byte_order_mark:  # without it, Excel takes the file for the local code page
            file.write(codecs.BOM_UTF8)

    @property
    def note(self) -> Notice | None:
        """What the user must be told of the changed cells, if there are any."""
        cause = "An apostrophe was put before text that a spreadsheet would run as a formula"
        remedy = "In xlsx it stays as it is."
        notice = Notice("formulas", f"{cause} ({self._n_marked:,} in all).", remedy)
        return notice if self._n_marked else None

    def write(self, chunk: pd.DataFrame) -> None:
        self.write_columns(chunk.columns, [column for _, column in chunk.items()])

    def write_columns(
        self, names: Iterable[object], columns: Iterable[pd.Series | pa.Array]
    ) -> None:
        """Write some rows, and before the first the names."""
        if self._is_first:
            header = self._cells(pa.array(map(str, names), pa.string())).to_pylist()
            self._file.write(f"{self._separator.join(header)}\r\n".encode())
            self._is_first = False
        # Joined by Arrow: `to_csv` makes a Python object of every cell, which doubles the time.
        lines = pc.binary_join_element_wise(*map(self._cells, columns), self._separator)
        if len(lines):
            self._file.write(_joined(lines, "\r\n")[0].as_buffer())
            self._file.write(b"\r\n")

    def _cells(self, column: pd.Series | pa.Array) -> pa.Array:
        text, is_float = _as_text(column)
        if is_float and self._decimal != ".":
            text = pc.replace_substring(text, ".", self._decimal)
        # One search of all the column's bytes spares nearly all of them a search of each cell.
        letters = bytes(text.buffers()[2] or b"")
        may_run = not (is_float or self._verbatim) and any(sign in letters for sign in b"-+=@")
        if may_run and pc.match_substring_regex(_joined(text, "\0"), _SUSPECT)[0].as_py():
            text = self._without_formulas(text)
        signs = f'"\r\n{self._separator}'
        if not any(sign.encode() in letters for sign in signs):
            return text
        special = pc.match_substring_regex(text, f"[{signs}]")
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
        return pc.if_else(special, quoted, text)

    def _without_formulas(self, text: pa.Array) -> pa.Array:
        signed = pc.match_substring_regex(text, _FORMULA)
        formulas = pc.and_not(signed, pc.match_substring_regex(text, _AMOUNT))
        self._n_marked += pc.sum(formulas).as_py()
        return pc.if_else(formulas, pc.binary_join_element_wise("'", text, ""), text)


def separator_for(kind: str, own: str | None) -> str:
    """Return a table's own separator where it suits a file with that suffix."""
    if own and own in {".csv": ";", ".txt": ";\t|"}.get(kind, ""):
        return own
    return "\t" if kind == ".tsv" else ","


def _as_text(column: pd.Series | pa.Array) -> tuple[pa.Array, bool]:
    """Return cells as pandas would write them, and whether they are floats."""
    if isinstance(column, pd.Series):
        if column.dtype.kind in "OSV" and types.infer_dtype(column) not in (
            "string",
            "categorical",
        ):
            column = column.astype(object).map(described)
        column = pa.array(column if column.dtype.kind in "biuf" else column.astype("string"))
    if isinstance(column, pa.ChunkedArray):
        column = column.combine_chunks()
    kind = column.type
    if pa.types.is_boolean(kind):
        column = pc.if_else(column, "True", "False")
    elif not any(is_plain(kind) for is_plain in _CAST_BY_ARROW):
        return _as_text(column.to_pandas())
    text = column.cast(pa.string())
    return text.fill_null("") if text.null_count else text, pa.types.is_floating(kind)


def _joined(texts: pa.Array, separator: str) -> pa.Array:
    return pc.binary_join(pa.ListArray.from_arrays([0, len(texts)], texts), separator)


def write_sheet(
    frame: pd.DataFrame, file: BinaryIO, kind: str, *, separator: str = ",", decimal: str = "."
) -> Notice | None:
    """Write "xlsx" or "csv" for a person's spreadsheet, and return any note on changed cells."""
    if kind == "xlsx":
        write_workbook(frame, file)
        return None
    writer = CsvWriter(file, separator=separator, decimal=decimal, byte_order_mark=True)
    writer.write(frame)
    return writer.note


def write_workbook(frame: pd.DataFrame, file: BinaryIO) -> None:
    """Write an xlsx workbook of one sheet, with no formula in it."""
    import openpyxl  # slow to load, and most scripts never need it
    from openpyxl.cell.cell import WriteOnlyCell

    if len(frame) > _SHEET_ROWS:
        cause = f"The table has {len(frame):,} rows, and a sheet holds {_SHEET_ROWS:,}."
        raise InputError(Notice("too large", cause, "Write CSV."))
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("cases")
    sheet.freeze_panes = "A2"

    def cell(value: object) -> object:
        value = _for_a_sheet(described(plain(value)))
        if not isinstance(value, str):
            return value
        value = _TO_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
        if len(value) > _CELL_LETTERS:
            cause = f"The cell {value[:30]!r}… is too long for a sheet."
            raise InputError(Notice("too large", cause, "Write CSV."))
        text = WriteOnlyCell(sheet, value)
        text.data_type = "s"
        return text

    content = io.BytesIO()  # openpyxl leaves its archive open where a write fails
    try:
        sheet.append([cell(str(name)) for name in frame.columns])
        for row in frame.itertuples(index=False, name=None):
            sheet.append(list(map(cell, row)))
    finally:
        book.save(content)  # also frees the sheet's temporary file
    file.write(content.getbuffer())


def _for_a_sheet(value: object) -> object:
    """Return a value as it is where a sheet can hold it exactly, else as text."""
    if types.is_scalar(value) and pd.isna(value):
        return None
    if isinstance(value, int):
        return value if abs(value) < 10**15 else str(value)
    if isinstance(value, Decimal) and len(value.as_tuple().digits) > 15:
        return f"{value:f}"
    if isinstance(value, float | Decimal):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, timedelta):
        span = pd.Timedelta(value)
        return span if span == span.round("ms") else str(span)
    if isinstance(value, date | time) and getattr(value, "tzinfo", None) is None:
        # A sheet counts milliseconds, from 1900 on.
        too_fine = getattr(value, "microsecond", 0) % 1000 or getattr(value, "nanosecond", 0)
        if not too_fine and getattr(value, "year", 1900) >= 1900:
            return value
    return str(value)
