"""Write tables in which a user's text stays text."""

import codecs
import math
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api import types

from rejectwidgets.core.labels import plain

DECISION_PREFIX = "decision_"
_SHEET_ROWS = 1_048_575
_CELL_LETTERS = 32_767
# A spreadsheet runs what starts with one of these signs, unless it is a lone sign or an amount.
_FORMULA = r"^\s*[-+=@]\s*\S"
_SUSPECT = r"(^|\x00)\s*([+=@]|-[\d.,]*[^\d.,\x00])"
_AMOUNT = r"^\s*(-+|[-+][$€£¥\pZ]*([\d.,'’\pZ]+([eE][-+]?\d+)?|(?i:inf))[%$€£¥\s\pZ]*)$"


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
    def note(self) -> str:
        """What the user must be told of the changed cells; empty if there are none."""
        if not self._n_marked:
            return ""
        return (
            "An apostrophe was put before text that a spreadsheet would run as a formula ("
            f"{self._n_marked:,} in all). In xlsx it stays as it is."
        )

    def write(self, chunk: pd.DataFrame) -> None:
        if self._is_first:
            names = self._cells(pd.Series(chunk.columns.map(str))).to_pylist()
            self._write_lines([self._separator.join(names)])
            self._is_first = False
        # Joined by Arrow: `to_csv` makes a Python object of every cell, which doubles the time.
        columns = [self._cells(column) for _, column in chunk.items()]
        self._write_lines(pc.binary_join_element_wise(*columns, self._separator).to_pylist())

    def _write_lines(self, lines: list[str]) -> None:
        self._file.write("\r\n".join([*lines, ""]).encode())

    def _cells(self, column: pd.Series) -> pa.Array:
        is_float = types.is_float_dtype(column)
        parts = pa.chunked_array([pa.array(column if is_float else column.astype("string"))])
        text = parts.cast(pa.string()).fill_null("").combine_chunks()
        if is_float:
            text = pc.replace_substring(text, ".", self._decimal)
        # One search of the whole column spares nearly all of them a search of each cell.
        whole = pc.binary_join(pa.ListArray.from_arrays([0, len(text)], text), "\0")
        if (
            not (is_float or self._verbatim)
            and pc.match_substring_regex(whole, _SUSPECT)[0].as_py()
        ):
            text = self._without_formulas(text)
        needs_quotes = f'["\r\n{self._separator}]'
        if not pc.match_substring_regex(whole, needs_quotes)[0].as_py():
            return text
        special = pc.match_substring_regex(text, needs_quotes)
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
        return pc.if_else(special, quoted, text)

    def _without_formulas(self, text: pa.Array) -> pa.Array:
        signed = pc.match_substring_regex(text, _FORMULA)
        formulas = pc.and_not(signed, pc.match_substring_regex(text, _AMOUNT))
        self._n_marked += pc.sum(formulas).as_py()
        return pc.if_else(formulas, pc.binary_join_element_wise("'", text, ""), text)


def write_workbook(frame: pd.DataFrame, file: BinaryIO) -> None:
    """Write an xlsx workbook of one sheet, with no formula in it."""
    import openpyxl  # slow to load, and most scripts never need it
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    if len(frame) > _SHEET_ROWS:
        raise ValueError(
            f"The table has {len(frame):,} rows, and a sheet holds {_SHEET_ROWS:,}. Write CSV."
        )
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("cases")
    sheet.freeze_panes = "A2"

    def cell(value: Any) -> Any:
        value = _for_a_sheet(plain(value))
        if not isinstance(value, str):
            return value
        if len(value) > _CELL_LETTERS:
            raise ValueError(f"The cell {value[:30]!r}… is too long for a sheet. Write CSV.")
        # XML can't hold control characters; this is how Excel writes them.
        text = WriteOnlyCell(
            sheet, ILLEGAL_CHARACTERS_RE.sub(lambda c: f"_x{ord(c[0]):04X}_", value)
        )
        text.data_type = "s"
        return text

    try:
        sheet.append([cell(str(name)) for name in frame.columns])
        for row in frame.itertuples(index=False, name=None):
            sheet.append(list(map(cell, row)))
    finally:
        book.save(file)  # also frees the sheet's temporary file


def _for_a_sheet(value: Any) -> Any:
    """Return a value as it is where a sheet can hold it exactly, else as text."""
    if types.is_scalar(value) and pd.isna(value):
        return None
    if isinstance(value, int):
        return value if abs(value) < 10**15 else str(value)
    if isinstance(value, float | Decimal):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, date | time | timedelta) and getattr(value, "tzinfo", None) is None:
        return value
    return str(value)
