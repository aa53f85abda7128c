"""The rows of an xlsx workbook."""

import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time, timedelta
from io import BytesIO
from itertools import islice
from typing import BinaryIO

import pandas as pd
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import range_boundaries
from openpyxl.worksheet.worksheet import Worksheet
from openpyxl.xml.functions import iterparse

from rejectwidgets.core.labels import listed
from rejectwidgets.data.limits import check_size
from rejectwidgets.data.reading.options import Notes, Options, file_error

_SAMPLE_ROWS = 50
# Excel's codes for what XML can't hold, and for an underscore that would start one.
_ESCAPED = re.compile("_x(00[01][0-9A-Fa-f]|005F|FFF[EF])_")


def workbook_rows(file: BinaryIO, options: Options, notes: Notes) -> Iterator[list[str]]:
    """Yield each row of the sheet that holds the table, with its cells as text."""
    with _as_a_workbook():
        parts = {part.filename: part.file_size for part in zipfile.ZipFile(file).infolist()}
    if "model.json" in parts:
        remedy = "Open it with rejectwidgets.load, or in the Workbench's Data tab."
        raise file_error("format", "The file is a saved model or study, not a table.", remedy)
    check_size(sum(parts.values()))
    with _as_a_workbook():
        reader = ExcelReader(file, read_only=True, data_only=True)
        reader.read()
        book = reader.wb
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs write a wrong size
        widths = {s.title: _width(s) for s in book.worksheets if s.sheet_state == "visible"}
    notes.sheets = list(widths)
    name = _choose_sheet(widths, book.sheetnames, options.sheet, notes)
    with _as_a_workbook():
        part = next(
            link.target for sheet, link in reader.parser.find_sheets() if sheet.name == name
        )
        merged, unsaved = _merged_and_unsaved(reader.archive.read(part))
    if unsaved:
        cause = f"Cell {unsaved[0]} holds a formula whose result was never saved."
        remedy = "Open the workbook in a spreadsheet and save it, or have its program write values."
        raise file_error("formula", cause, remedy)
    if merged:
        how = "Each value was read in every row that it spans, in the first of its columns."
        notes.add("merged", f"The cells {listed(merged, 4)} are merged. {how}")
    rows = _filled_down(book[name].iter_rows(values_only=True), merged)
    while True:
        with _as_a_workbook():
            block = list(islice(rows, 1000))
        if not block:
            return
        yield from ([_as_text(value, options.decimal) for value in row] for row in block)


def _merged_and_unsaved(xml: bytes) -> tuple[list[str], list[str]]:
    """Find merged cells, and formulas with no result. As it streams, openpyxl tells of neither."""
    merged, unsaved = [], []
    for _, element in iterparse(BytesIO(xml)) if re.search(rb"[<:](f|mergeCell)\b", xml) else ():
        tag = element.tag.rpartition("}")[2]
        if tag == "mergeCell":
            merged.append(element.get("ref"))
        elif tag == "c" and element.find("{*}f") is not None and element.get("t") != "inlineStr":
            result = element.findtext("{*}v")
            if result is None or not (result or element.get("t") == "str"):
                unsaved.append(element.get("r", "?"))
        elif tag == "row":
            element.clear()
    return merged, unsaved


def _filled_down(rows: Iterator[tuple[object, ...]], merged: list[str]) -> Iterator[list[object]]:
    below_top = defaultdict(list)
    for left, top, _, bottom in map(range_boundaries, merged):
        for number in range(top + 1, bottom + 1):
            below_top[number].append(left - 1)
    above: list[object] = []
    for number, values in enumerate(rows, 1):
        row = list(values)
        for j in below_top.get(number, ()):
            row += [None] * (j + 1 - len(row))
            row[j] = above[j] if j < len(above) else None
        yield (above := row)


@contextmanager
def _as_a_workbook() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            yield
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        cause = f"The file is damaged, or is not an xlsx workbook ({error})."
        remedy = "Save the table again as xlsx or CSV, or unpack it if it is a zip archive."
        raise file_error("damaged", cause, remedy) from None


def _width(sheet: Worksheet) -> int:
    """Count the filled cells of the second-fullest row: a table has at least two."""
    rows = islice(sheet.iter_rows(values_only=True), _SAMPLE_ROWS)
    filled = [sum(value is not None for value in row) for row in rows]
    return sorted([0, 0, *filled])[-2]


def _choose_sheet(widths: dict[str, int], names: list[str], asked: str | None, notes: Notes) -> str:
    if asked is not None:
        if asked not in names:
            cause = f"There is no sheet {asked!r}, only {listed(names)}."
            raise file_error("sheet", cause, "Choose one with {sheet}.", sheet=None)
        return asked
    widest = max(widths.values(), default=0)
    tables = [name for name, width in widths.items() if width > widest / 2] or names[:1]
    if len(tables) > 1:
        cause = f"The sheets {listed(tables)} each hold a table."
        raise file_error("sheet", cause, "Choose one, as in {sheet}.", sheet=tables[0])
    if any(width for name, width in widths.items() if name != tables[0]):
        cause = f"The sheet {tables[0]!r} was read."
        notes.add("sheet", cause, "Choose another with {sheet}.", sheet=None)
    return tables[0]


def _as_text(value: object, decimal: str | None) -> str:
    if value is None:
        return ""
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, float):
        return repr(value).replace(".", decimal or ".")
    if isinstance(value, str):
        return _ESCAPED.sub(lambda code: chr(int(code[1], 16)), value)
    return str(pd.Timedelta(value) if isinstance(value, timedelta) else value)
