"""The rows of a text file."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterator
from itertools import chain, islice
from typing import BinaryIO

import chardet
import clevercsv
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from rejectwidgets.data.reading.options import Notes, Options, file_error

# Files of any size are streamed, so the detectors can't be handed the whole of one.
_ENCODING_BYTES = 32 * 1024**2
_DIALECT_CHARACTERS = 64 * 1024
_NO_QUOTING = "If the mark is part of the text, use {quoting}."


class DelimitedRows:
    """Iterates over lists of cells, as they were written."""

    def __init__(self, file: BinaryIO, options: Options, notes: Notes) -> None:
        self._file, self._notes = file, notes
        self.encoding = options.encoding or _encoding(file.read(_ENCODING_BYTES), notes)
        self._lines = chain.from_iterable(self._decoded())
        self._ahead = deque(islice(self._lines, (options.skip_rows or 0) + 100))
        self._n_skipped = 0
        head = list(self._ahead)[options.skip_rows :]
        self.separator, self._quote = _dialect(head, options, notes)

    def __iter__(self) -> Iterator[list[str]]:
        reader = csv.reader(
            self._unread(),
            delimiter=self.separator,
            quotechar=self._quote,
            quoting=csv.QUOTE_MINIMAL if self._quote else csv.QUOTE_NONE,
            skipinitialspace=True,
        )
        start = end = 0
        try:
            for row in reader:
                start, end = end + 1, reader.line_num
                if end > start:
                    self._check_lines(row, start + self._n_skipped, end + self._n_skipped)
                yield row
        except csv.Error:  # a cell past the parser's limit
            start, row = end + 1, [""]
        if row:
            line = start + self._n_skipped
            cause = f"The row that starts on line {line} has no end, or a cell that is too long."
            remedy = f"Look there for a quotation mark that is not closed. {_NO_QUOTING}"
            raise file_error("open quote", cause, remedy, quoting=False)

    def peek(self, n_rows: int, width: int) -> list[pa.Array] | None:
        """Return the next rows' columns, at Arrow's speed, if each line is a row of that width."""
        self._ahead += islice(self._lines, max(0, n_rows - len(self._ahead)))
        text = "".join(["\n", *islice(self._ahead, n_rows)]).encode()
        if b" " in text and f"{self.separator} ".encode() in text:
            return None  # Arrow would keep the spaces before a cell
        names = list(map(str, range(width)))
        try:
            table = pyarrow.csv.read_csv(
                pa.py_buffer(text),
                pyarrow.csv.ReadOptions(
                    column_names=names, block_size=len(text), use_threads=False
                ),
                pyarrow.csv.ParseOptions(delimiter=self.separator, quote_char=self._quote or False),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
            )
        except ValueError:
            return None
        if len(table) != n_rows or pc.any(pc.starts_with(table[0], " ")).as_py():
            return None
        return table.combine_chunks().to_batches()[0].columns

    def skip(self, n_rows: int) -> None:
        """Pass over rows that `peek` gave."""
        self._ahead = deque(islice(self._ahead, n_rows, None))
        self._n_skipped += n_rows

    def _unread(self) -> Iterator[str]:
        while line := self._ahead.popleft() if self._ahead else next(self._lines, ""):
            yield line
        yield "\n"  # an empty row, unless a quotation is open

    def _check_lines(self, row: list[str], start: int, end: int) -> None:
        """Warn of a quoted cell that holds just as many separators as whole rows would."""
        if 0 < "".join(row).count(self.separator) == (end - start) * (len(row) - 1):
            cause = f"Lines {start} to {end} were read as one row, as a quotation mark joins them."
            self._notes.add("joined rows", cause, _NO_QUOTING, doubt=True, quoting=False)

    def _decoded(self) -> Iterator[list[str]]:
        """Yield the lines, many at a time."""
        self._file.seek(0)
        text = io.TextIOWrapper(self._file, self.encoding, newline="")
        try:
            yield [text.readline().removeprefix("\ufeff")]
            yield from iter(lambda: text.readlines(io.DEFAULT_BUFFER_SIZE), [])
        except UnicodeError:
            cause = f"The file is not {self.encoding} text throughout."
            remedy = "Name its encoding, as in {encoding}, or save it as CSV UTF-8."
            raise file_error("encoding", cause, remedy, encoding="cp1250") from None
        finally:
            if not self._file.closed:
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


def _dialect(lines: list[str], options: Options, notes: Notes) -> tuple[str, str | None]:
    """Return the separator and the quotation mark."""
    text = "".join(lines)[:_DIALECT_CHARACTERS].replace("\0", "")  # which clevercsv refuses
    if re.search(r"(?im)^@attribute\s", text):
        raise file_error("format", "The file is ARFF, Weka's format.", "Save it as CSV.")
    spaces_pad = re.search(r'" +[,;|\t] *"', text)
    separators = options.separator or (",;\t|" if spaces_pad else ",;\t| ")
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
    return separator, None if options.quoting is False else '"'
