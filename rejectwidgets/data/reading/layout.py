"""Find the table among a file's rows: titles above it, its header, and totals below it."""

import math
import re
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from statistics import median

import pandas as pd

from rejectwidgets.core.labels import listed
from rejectwidgets.data.limits import check_width
from rejectwidgets.data.names import made_unique
from rejectwidgets.data.reading.cells import Row, tidy
from rejectwidgets.data.reading.options import Either, Notes, Options, file_error
from rejectwidgets.data.values import MISSING_MARKS

_MOST_TITLE_ROWS = 30
_FIGURE = re.compile(r"[-+−($€£¥ ]*[.,]?\d[-+\d.,:/'’ eETZ]*[)%$€£¥]?|(?i:true|false|-?inf)")
_UNIT = re.compile(r"[(\[].*[)\]]|[^\w?]")
_SUM = re.compile(r"(?i)((grand )?totals?|totale?|totaal|sum|summe|gesamt):?")
_MEAN = re.compile(r"(?i)(average|mean):?")
_MANY_ROWS = 20


@dataclass(frozen=True)
class Layout:
    """Where the table lies."""

    names: Sequence[Hashable]  # unique; positions, where the file has no header
    written_names: list[str]
    first_row: int
    first_column: int

    @property
    def end(self) -> int:
        return self.first_column + len(self.names)

    def is_header(self, cells: list[str]) -> bool:
        """Tell whether a row repeats the header, as where files were joined end to end."""
        cells, names = cells[self.first_column : self.end], self.written_names
        repeats = len(cells) == len(names) and all(map(str.__eq__, map(tidy, cells), names))
        return repeats and not all(map(_FIGURE.fullmatch, names))


def is_blank(cells: list[str]) -> bool:
    """Tell whether a row holds nothing."""
    return not any(map(str.strip, cells))


def find_layout(sample: list[Row], options: Options, notes: Notes) -> Layout:
    """Find the header and the first case in a file's first rows, none of which is blank."""
    if not sample:
        raise file_error("empty", "The file holds no table.", "Check that its rows were saved.")
    check_width(max(_extent(cells) for _, cells in sample[:_MOST_TITLE_ROWS]))
    rows = [(number, [tidy(cell) for cell in cells]) for number, cells in sample]
    columns = _Columns(rows)
    top = 0 if options.skip_rows is not None else columns.likeliest_header()
    has_header = columns.is_header(top, rows[top][0]) if options.header is None else options.header
    if not has_header and options.skip_rows is None:
        top = columns.first_case()
    if top:
        titles = "; ".join(quote(cells) for _, cells in rows[: min(top, 3)])
        number = rows[top][0]
        cause = f"The table starts in row {number}; what stands above it was skipped: {titles}."
        remedy = "If that is wrong, use {skip_rows} or {separator}."
        doubt = not has_header  # what was skipped may have been the header
        notes.add("title", cause, remedy, doubt=doubt, skip_rows=None, separator=None)
    if not has_header:
        if options.header is None:
            cause = "The file has no header, so its columns are numbered from 0."
            remedy = "If its first row does name them, use {header}."
            notes.add("header", cause, remedy, header=True)
        width = max(_extent(cells) for _, cells in rows[top:] if len(cells) <= columns.length)
        return Layout(list(range(width)), list(map(str, range(width))), rows[top][0], 0)
    (number, header), body = rows[top], rows[top + 1 :]
    if body and columns.is_units(body[0][1]):
        number, units = body.pop(0)
        skipped = f"Row {number} was skipped as a row of units: {quote(units)}."
        notes.add("units", skipped, doubt=True)
    return _under_header(header, [cells for _, cells in body], number + 1, notes)


def _under_header(header: list[str], body: list[list[str]], first_row: int, notes: Notes) -> Layout:
    if (
        body
        and body[0][0] == "1"
        and all(_extent(cells) == len(header) + 1 for cells in body)
        and len({cells[0] for cells in body}) == len(body)
    ):
        header = ["", *header]  # R writes no name over its row numbers
    rows = [header, *body]
    first = min(next((j for j, cell in enumerate(cells) if cell), 0) for cells in rows)
    # A column without a name counts only where every row has a place for it.
    filled = [_extent(cells) for cells in body if len(cells) <= len(header)]
    width = max([_extent(header), *filled])
    names = [name or f"Unnamed: {j}" for j, name in enumerate(header[first:width])]
    distinct = made_unique(names)
    if renamed := [new for old, new in zip(names, distinct, strict=True) if old != new]:
        notes.add("names", f"Columns whose names repeat were named {listed(renamed)}.")
    return Layout(distinct, header[first:width], first_row, first)


def footer_start(rows: list[Row], notes: Notes) -> float:
    """Return the number of the first total or remark among a table's last rows, or infinity."""
    end = len(rows)
    while end > 1 and _filled(rows[end - 1][1]) == 1:
        end -= 1
    if end < len(rows):
        number, cells = rows[end]
        after_a_gap = number > rows[end - 1][0] + 1 and _filled(rows[end - 1][1]) > 2
        if not (after_a_gap or cells[0].startswith(("```", "# "))):
            end = len(rows)
    if end > 2 and _is_total(rows[end - 1][1], [cells for _, cells in rows[: end - 1]]):
        end -= 1
    if end == len(rows):
        return math.inf
    number, cells = rows[end]
    cause = f"From row {number} on, the file was skipped as totals or remarks: {quote(cells)}."
    notes.add("footer", cause, doubt=True)
    return number


def quote(cells: list[str]) -> str:
    """Show the start of a row in a message."""
    text = ", ".join(cell for cell in cells if cell.strip())
    return repr(text if len(text) <= 60 else text[:59] + "…")


def _is_total(cells: list[str], above: list[list[str]]) -> bool:
    """Tell a row of totals from a case whose first cell happens to be "Total" or "Average"."""
    own = [tidy(cell) for cell in cells]
    word = next(filter(None, own), "")
    is_sum = bool(_SUM.fullmatch(word))
    if not (is_sum or _MEAN.fullmatch(word)):
        return False
    columns = [[tidy(cell) for cell in column] for column in zip_longest(*above, fillvalue="")]
    filled = [(cell, column) for cell, column in zip(own, columns, strict=False) if cell]
    if len(filled) < 2 or word in filled[0][1]:
        return False
    others, figures = filled[0][1], filled[1:]
    if not all(_FIGURE.fullmatch(cell) for cell, _ in figures):
        return False
    lacks_words = any(
        not cell and all(column) and not any(map(_FIGURE.fullmatch, column))
        for cell, column in zip_longest(own[: len(columns)], columns)
    )
    return bool(
        lacks_words
        or all(map(_FIGURE.fullmatch, others))
        or (len(above) >= _MANY_ROWS and (is_sum or len(set(others)) == len(others)))
        or (is_sum and all(_adds_up(cell, column) for cell, column in figures))
    )


def _adds_up(total: str, cells: list[str]) -> bool:
    values = pd.to_numeric(pd.Series([total, *cells]).str.replace(",", "."), errors="coerce")
    return math.isclose(values[0], values[1:].sum(), rel_tol=1e-3)


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _extent(cells: list[str]) -> int:
    """Count the cells up to the last that is filled."""
    return next((j for j in range(len(cells), 0, -1) if cells[j - 1].strip()), 0)


class _Columns:
    """What each column holds further down, against which the top rows are judged."""

    def __init__(self, numbered: list[Row]) -> None:
        self._rows = rows = [cells for _, cells in numbered]
        self._numbers = [number for number, _ in numbered]
        lower = rows[min(len(rows) // 2, _MOST_TITLE_ROWS) :]
        self.length = max(Counter(map(len, lower)).most_common(1)[0][0], *map(_extent, lower[:1]))
        self._usual_fill = median(map(_filled, lower))
        self._counts: list[Counter[str]] = [Counter() for _ in range(max(map(len, rows)))]
        for cells in rows:
            for counts, cell in zip(self._counts, cells, strict=False):
                counts[cell] += 1
        self._holds_figures = [self._mostly_figures(lower, j) for j in range(len(self._counts))]

    @staticmethod
    def _mostly_figures(rows: list[list[str]], j: int) -> bool:
        values = [row[j] for row in rows if j < len(row) and row[j].lower() not in MISSING_MARKS]
        return sum(bool(_FIGURE.fullmatch(value)) for value in values) > len(values) / 2

    def _evidence(self, cells: list[str]) -> Counter[str]:
        """Count the cells that look like a column's name, and those that look like its values."""
        signs: Counter[str] = Counter()
        for cell, counts, figures in zip(cells, self._counts, self._holds_figures, strict=False):
            if cell.lower() in MISSING_MARKS:
                continue
            if figures:
                signs["figure" if _FIGURE.fullmatch(cell) else "word over figures"] += 1
            elif counts[cell] > 1:
                signs["repeated word"] += 1
            elif len(counts) <= len(self._rows) / 4:
                signs["word of its own"] += 1
        return signs

    def _is_wide(self, cells: list[str]) -> bool:
        return _filled(cells) > self._usual_fill / 2

    def _is_case(self, cells: list[str]) -> bool:
        signs = self._evidence(cells)
        return (
            signs["figure"] + signs["repeated word"]
            > signs["word over figures"] + signs["word of its own"]
        )

    def first_case(self) -> int:
        """Return the place of the first row that holds values."""
        top = enumerate(self._rows[:_MOST_TITLE_ROWS])
        return next(
            (
                i
                for i, cells in top
                if self._is_case(cells) and (self._is_wide(cells) or len(cells) == self.length)
            ),
            0,
        )

    def likeliest_header(self) -> int:
        """Return the place of the row, at or above the first case, that is most like a header."""
        rows = self._rows[:_MOST_TITLE_ROWS]
        cases = (i for i, cells in enumerate(rows) if self._is_case(cells) and self._is_wide(cells))
        first_case = next(cases, len(rows))
        above = [i for i in range(first_case) if self._is_wide(rows[i])]

        def merit(i: int) -> tuple[int, bool]:
            # A title can split into more words than the table has columns.
            misfit = abs(_extent(rows[i]) - self.length)
            return len(set(rows[i]) - {""}) - 2 * misfit, self._numbers[i] + 1 in self._numbers

        return max(above, key=merit, default=first_case % len(rows))

    def is_header(self, i: int, number: int) -> bool:
        """Tell whether a row names the columns."""
        cells = self._rows[i]
        signs = self._evidence(cells)
        names = signs["word over figures"] + signs["word of its own"]
        values = signs["figure"] + signs["repeated word"]
        figures = [cell for cell in cells if _FIGURE.fullmatch(cell)]
        # Classes that are numbers, over their probabilities, look much like a case.
        stands_out = self._is_only_row_of_integers(i)
        counts_up = figures == [str(j) for j in range(len(figures))]
        counts_columns = counts_up and (len(figures) > 2 or stands_out)
        if values == 0 or names >= values or (counts_columns and not signs["repeated word"]):
            return True
        if (names == 0 and not stands_out) or (
            signs["repeated word"] and not signs["word over figures"]
        ):
            return False
        if names > 1 and not signs["repeated word"]:
            return True
        cause = f"Row {number}, {quote(cells)}, could be the header or the first case."
        raise file_error("header", cause, "Say which, with {header}.", header=Either([True, False]))

    def _is_only_row_of_integers(self, i: int) -> bool:
        whole = [all(cell.lstrip("-").isdecimal() for cell in cells) for cells in self._rows[i:]]
        return len(whole) > 3 and whole[0] and sum(whole) == 1

    def is_units(self, cells: list[str]) -> bool:
        """Tell whether the row below the header gives the columns' units."""
        signs = self._evidence(cells)
        if signs["figure"] or signs["repeated word"] or not signs["word over figures"]:
            return False
        filled = [(j, cell) for j, cell in enumerate(cells) if cell]
        return all(self._holds_figures[j] or _UNIT.fullmatch(cell) for j, cell in filled)
