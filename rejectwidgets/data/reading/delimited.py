"""The rows of a text file."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice
from typing import BinaryIO

import chardet
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from rejectwidgets.data.reading.options import Notes, Options, file_error
from rejectwidgets.notices import FileError

# Files of any size are streamed, so the detectors can't be handed the whole of one.
_ENCODING_BYTES = 32 * 1024**2
_DIALECT_CHARACTERS = 64 * 1024
_MULTILINE_CHARACTERS = 1_000_000  # or an open quotation would swallow the whole file
_LINE_END = "\r\n?|\n"
_NO_QUOTING = "If the mark is part of the text, use {quoting}."


class _Syntax:
    r"""Rewrites what Arrow has no option for: spaces before a cell, and Spark's "24\" screen"."""

    def __init__(self, separator: str, quote: str, head: str) -> None:
        q, self._quote, self._edges = quote or '"', quote, f"{separator}\r\n"
        edges = re.escape(self._edges)
        quoted, end = f"{q}(?:[^{q}]++|{q}{q})*+", rf" *(?:[{edges}]|\Z)"
        cell = f"(?:{quoted}{q}?)?[^{edges}]*+"
        self._unpadded = re.compile(f" *+({cell}(?:[{edges}](?! ){cell})*+[{edges}]?)")
        escaped = rf"({q}(?:[^{q}\\]++|\\.)*+(?:{q}(?={end})|\Z))"
        # A backslash is text where the cell makes sense that way, unless one in the head doesn't.
        self._escaped = re.compile(f"(?s)[{edges}] *(?:{quoted}{q}(?={end})|{escaped})")
        self._escapes = f"\\{q}" in "".join(self._escaped.findall(f"\n{head}"))
        if self._escapes:
            self._escaped = re.compile(f"(?s)[{edges}] *(?:{escaped}|{quoted})")

    def standardised(self, text: str) -> str:
        q = self._quote
        if q and "\\" in text and (self._escapes or f"\\{q}" in text):
            text = self._escaped.sub(lambda m: self._unescaped(m[0]) if m[1] else m[0], text)
        padded = [f"{e} " for e in self._edges if " " in text and e in text and f"{e} " in text]
        if padded and q and q in text:
            return "".join(self._unpadded.findall(text))
        for start in padded:
            while start in text:
                text = text.replace(start, start[0])
        return text

    def _unescaped(self, cell: str) -> str:
        q = self._quote
        return re.sub(rf"\\([\\{q}])", lambda sign: sign[1].replace(q, 2 * q), cell)


class DelimitedRows:
    """Splits lines into cells with Arrow's parser."""

    def __init__(self, file: BinaryIO, options: Options, notes: Notes) -> None:
        self._notes = notes
        self.encoding = options.encoding or _encoding(file.read(_ENCODING_BYTES), notes)
        lines = chain.from_iterable(_decoded(file, self.encoding))
        head = list(islice(lines, (options.skip_rows or 0) + 100))
        self._lines, head = chain(head, lines), head[options.skip_rows :]
        self.separator, self._quote = _dialect(head, options, notes)
        self._syntax = _Syntax(self.separator, self._quote, "".join(head))
        self._open_lines: list[str] = []  # of a row whose quotation goes on in the next block
        self._n_rows = 0

    def read(self, n_lines: int, width: int) -> list[pa.Table]:
        """Return the next lines as a table for each length of row, `width` first; none at the end.

        A table's last column holds the rows' numbers in the file. Empty lines are left out.
        """
        if not (new := list(islice(self._lines, n_lines))):
            if self._open_lines:
                raise _unclosed(self._n_rows + 1)
            return []
        lines = self._open_lines + new
        text = self._syntax.standardised("".join(["\n", *lines]))
        table, misfits = self._parse(text, width)
        *misfits, unfinished = misfits
        self._open_lines = lines[len(lines) - len(re.findall(_LINE_END, unfinished.text)) :]
        n_rows = len(table) + len(misfits)
        if pc.and_(pc.equal(table[0], ""), pc.equal(table[width - 1], "")).to_numpy().any():
            # Arrow fills an empty line with empty cells, so it is the one kind that fits any width.
            empty_lines = self._parse(text, width + 1)[0][-1].combine_chunks()
            table = table.filter(pc.invert(pc.is_in(table[-1], empty_lines)))
        tables, by_width = [table], defaultdict(list)
        for row in misfits:
            by_width[row.actual_columns].append(row)
        for length, rows in by_width.items():
            table = self._parse("".join(f"\n{row.text}" for row in rows), length)[0]
            numbers = [self._n_rows + row.number - 1 for row in rows]
            tables.append(table.set_column(length, str(length), [numbers]))
        if n_rows < len(lines):
            for table in tables:
                self._check_multiline(table)
        self._n_rows += n_rows
        if len(unfinished.text) > _MULTILINE_CHARACTERS:
            raise _unclosed(self._n_rows + 1)
        return tables

    def _parse(self, text: str, width: int) -> tuple[pa.Table, list[csv.InvalidRow]]:
        """Return the rows of one width and the others, of text that starts with an empty line."""
        misfits: list[csv.InvalidRow] = []

        def set_aside(row: csv.InvalidRow) -> str:
            misfits.append(row)
            return "skip"

        # This last line ends any open quotation, and is too wide: so Arrow hands back that row.
        end = "" if text.endswith(("\r", "\n")) else "\n"
        text += f"{end}…{self._quote}{self.separator * width}"
        delimiter = self.separator if self.separator.isascii() else "\x1f"  # Arrow needs ASCII
        content = text.replace(self.separator, delimiter).encode()
        names = list(map(str, range(width)))
        reading = csv.ReadOptions(column_names=names, skip_rows=1, block_size=2**30)
        parsing = csv.ParseOptions(delimiter=delimiter, quote_char=self._quote or False)
        reading.use_threads = parsing.ignore_empty_lines = False  # so that rows keep their numbers
        parsing.newlines_in_values, parsing.invalid_row_handler = True, set_aside
        as_text = csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()))
        table = csv.read_csv(pa.py_buffer(content), reading, parsing, as_text)
        if delimiter != self.separator:
            table = pa.table(
                [pc.replace_substring(c, delimiter, self.separator) for c in table.columns], names
            )
        numbers = self._n_rows + 1 + np.arange(len(table) + len(misfits))
        numbers = np.delete(numbers, [row.number - 2 for row in misfits])
        return table.append_column(str(width), [numbers]), misfits

    def _check_multiline(self, table: pa.Table) -> None:
        """Warn of a quoted cell that holds just as many separators as whole rows would."""
        *columns, numbers = table.columns
        rows = pc.binary_join_element_wise(*columns, "")
        n_breaks = pc.count_substring_regex(rows, _LINE_END).to_numpy()
        n_separators = pc.count_substring(rows, self.separator).to_numpy()
        too_long = (n_breaks > 0) & (pc.utf8_length(rows).to_numpy() > _MULTILINE_CHARACTERS)
        if too_long.any():
            raise _unclosed(numbers[too_long.argmax()].as_py())
        joined = (n_separators > 0) & (n_separators == n_breaks * (len(columns) - 1))
        for i in np.flatnonzero(joined)[:1]:
            cause = f"In row {numbers[i]}, a quotation mark joins {n_breaks[i] + 1} lines into one."
            self._notes.add("joined rows", cause, _NO_QUOTING, doubt=True, quoting=False)


def _unclosed(number: int) -> FileError:
    remedy = f"Look there for a quotation mark that is not closed. {_NO_QUOTING}"
    cause = f"Row {number} has no end, or is too long."
    return file_error("open quote", cause, remedy, quoting=False)


def _decoded(file: BinaryIO, encoding: str) -> Iterator[list[str]]:
    """Yield the lines, many at a time."""
    file.seek(0)
    text = io.TextIOWrapper(file, encoding, newline="")
    try:
        yield [text.readline().removeprefix("\ufeff")]
        yield from iter(lambda: text.readlines(io.DEFAULT_BUFFER_SIZE), [])
    except UnicodeError:
        cause = f"The file is not {encoding} text throughout."
        remedy = "Name its encoding, as in {encoding}, or save it as CSV UTF-8."
        raise file_error("encoding", cause, remedy, encoding="cp1250") from None
    finally:
        if not file.closed:
            text.detach()  # or the wrapper would close the caller's file


def _encoding(content: bytes, notes: Notes) -> str:
    era = chardet.EncodingEra.MODERN_WEB  # or a Windows file's "Straße" passes for a Macintosh's
    found = chardet.detect(content, encoding_era=era, max_bytes=_ENCODING_BYTES, compat_names=False)
    encoding = found["encoding"]
    if encoding is None:
        cause = "The file is not a table of text, an xlsx workbook or Parquet."
        remedy = "Save it as one of those, unpack it if it is compressed, or use {encoding}."
        raise file_error("format", cause, remedy, encoding=None)
    if not encoding.startswith(("ascii", "utf")):
        cause = f"The file is not UTF-8, and was read as {encoding}."
        remedy = "If letters look wrong, name its encoding, as in {encoding}."
        other = "cp1250" if encoding == "cp1252" else "cp1252"
        notes.add("encoding", cause, remedy, encoding=other, doubt=True)
    return "utf-8" if encoding == "ascii" else encoding


def _dialect(lines: list[str], options: Options, notes: Notes) -> tuple[str, str]:
    """Return the separator, and the quotation mark if there is one."""
    text = "".join(lines)[:_DIALECT_CHARACTERS].replace("\0", "")  # which clevercsv refuses
    if re.search(r"(?im)^@attribute\s", text):
        raise file_error("format", "The file is ARFF, Weka's format.", "Save it as CSV.")
    spaces_pad = re.search(r'" +[,;|\t] *"', text)
    separators = options.separator or (",;\t|" if spaces_pad else ",;\t| ")
    import clevercsv  # slow to load, and a Workbench on a frame never needs it

    dialect = clevercsv.Detector().detect(text, delimiters=list(separators))
    if dialect is None and options.separator is None:
        cause = "It isn't clear what separates the cells."
        raise file_error("separator", cause, "Say so, as in {separator}.", separator=";")
    found = dialect.delimiter if dialect else ""
    separator = options.separator or found or ","  # one column has no separator
    if options.quoting is None and dialect and dialect.quotechar == "'":
        cause = "Single quotes around cells were removed."
        notes.add("quotes", cause, "To keep them, use {quoting}.", quoting=True)
        return separator, "'"
    return separator, "" if options.quoting is False else '"'
