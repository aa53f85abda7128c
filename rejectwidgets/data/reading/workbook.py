"""The rows of an xlsx workbook."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time
from itertools import islice
from typing import Any, BinaryIO

import openpyxl

from rejectwidgets.core.labels import listed
from rejectwidgets.data.limits import check_size
from rejectwidgets.data.reading.options import Notes, Options

_SAMPLE_ROWS = 50


def workbook_rows(file: BinaryIO, options: Options, notes: Notes) -> Iterator[list[str]]:
    """Yield each row of the sheet that holds the table, with its cells as text."""
    with _as_a_workbook():
        unpacked = sum(part.file_size for part in zipfile.ZipFile(file).infolist())
    check_size(unpacked)
    with _as_a_workbook():
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs write a wrong size
        widths = {s.title: _width(s) for s in book.worksheets if s.sheet_state == "visible"}
    name = _choose_sheet(widths, book.sheetnames, options.sheet, notes)
    rows = book[name].iter_rows(values_only=True)
    while True:
        with _as_a_workbook():
            block = list(islice(rows, 1000))
        if not block:
            return
        yield from ([_as_text(value, options.decimal) for value in row] for row in block)


@contextmanager
def _as_a_workbook() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            yield
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        raise ValueError(
            f"The file is damaged, or is not an xlsx workbook ({error}). Save the table again as "
            "xlsx or CSV, or unpack it if it is a zip archive."
        ) from None


def _width(sheet: Any) -> int:
    """Count the filled cells of the second-fullest row: a table has at least two."""
    rows = islice(sheet.iter_rows(values_only=True), _SAMPLE_ROWS)
    filled = [sum(value is not None for value in row) for row in rows]
    return sorted([0, 0, *filled])[-2]


def _choose_sheet(widths: dict[str, int], names: list[str], asked: str | None, notes: Notes) -> str:
    if asked is not None:
        if asked not in names:
            raise ValueError(f"There is no sheet {asked!r}. Give sheet= one of {listed(names)}.")
        return asked
    widest = max(widths.values(), default=0)
    tables = [name for name, width in widths.items() if width > widest / 2] or names[:1]
    if len(tables) > 1:
        raise ValueError(
            f"The sheets {listed(tables)} each hold a table. Choose one, as in sheet={tables[0]!r}."
        )
    if any(width for name, width in widths.items() if name != tables[0]):
        notes.add("sheet", f"The sheet {tables[0]!r} was read. Choose another with sheet=.")
    return tables[0]


def _as_text(value: Any, decimal: str | None) -> str:
    if value is None:
        return ""
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, float):
        return repr(value).replace(".", decimal or ".")
    return str(value)
