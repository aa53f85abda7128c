"""The rows of a text file."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import BinaryIO

import chardet
import clevercsv

from rejectwidgets.data.reading.options import Notes, Options

# Files of any size are streamed, so the detectors can't be handed the whole of one.
_ENCODING_BYTES = 32 * 1024**2
_DIALECT_CHARACTERS = 64 * 1024


class DelimitedRows:
    """Iterates over lists of cells, as they were written."""

    def __init__(self, file: BinaryIO, options: Options, notes: Notes) -> None:
        self._file, self._notes = file, notes
        self.encoding = options.encoding or _encoding(file.read(_ENCODING_BYTES), notes)
        self._lines = self._decoded()
        self._head = list(islice(self._lines, (options.skip_rows or 0) + 100))
        self.separator, self._quote = _dialect(self._head[options.skip_rows :], options, notes)

    def __iter__(self) -> Iterator[list[str]]:
        reader = csv.reader(
            chain(self._head, self._lines, ["\n"]),  # an empty row, unless a quotation is open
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
                    self._check_lines(row, start, end)
                yield row
        except csv.Error:  # a cell past the parser's limit
            start, row = end + 1, [""]
        if row:
            raise ValueError(
                f"The row that starts on line {start} has no end, or a cell that is too long. Look "
                "there for a quotation mark that is not closed; if it is part of the text, give "
                "quoting=False."
            )

    def _check_lines(self, row: list[str], start: int, end: int) -> None:
        """Warn of a quoted cell that holds just as many separators as whole rows would."""
        if 0 < "".join(row).count(self.separator) == (end - start) * (len(row) - 1):
            self._notes.add(
                "quoted rows",
                f"Lines {start} to {end} were read as one row, as a quotation mark joins them. If "
                "it is part of the text, give quoting=False.",
                doubt=True,
            )

    def _decoded(self) -> Iterator[str]:
        self._file.seek(0)
        text = io.TextIOWrapper(self._file, self.encoding, newline="")
        try:
            yield text.readline().removeprefix("\ufeff")
            yield from iter(text.readline, "")
        except UnicodeError:
            raise ValueError(
                f"The file is not {self.encoding} text throughout. Name its encoding, as in "
                "encoding='cp1250', or save it as CSV UTF-8."
            ) from None
        finally:
            if not self._file.closed:
                text.detach()  # or the wrapper would close the caller's file


def _encoding(content: bytes, notes: Notes) -> str:
    era = chardet.EncodingEra.MODERN_WEB  # or a Windows file's "Straße" passes for a Macintosh's
    found = chardet.detect(content, encoding_era=era, max_bytes=_ENCODING_BYTES, compat_names=False)
    encoding = found["encoding"]
    if encoding is None:
        raise ValueError(
            "The file is not a table of text, an xlsx workbook or Parquet. Save it as one of "
            "those, unpack it if it is compressed, or name its encoding with encoding=."
        )
    if not encoding.startswith(("ascii", "utf")):
        notes.add(
            "encoding",
            f"The file is not UTF-8, and was read as {encoding}. If letters look wrong, name its "
            "encoding, as in encoding='cp1252' or encoding='cp1250'.",
            doubt=True,
        )
    return "utf-8" if encoding == "ascii" else encoding


def _dialect(lines: list[str], options: Options, notes: Notes) -> tuple[str, str | None]:
    """Return the separator and the quotation mark."""
    text = "".join(lines)[:_DIALECT_CHARACTERS].replace("\0", "")  # which clevercsv refuses
    if re.search(r"(?im)^@attribute\s", text):
        raise ValueError("The file is ARFF, Weka's format, which is not read. Save it as CSV.")
    spaces_pad = re.search(r'" +[,;|\t] *"', text)
    separators = options.separator or (",;\t|" if spaces_pad else ",;\t| ")
    dialect = clevercsv.Detector().detect(text, delimiters=list(separators))
    if dialect is None and options.separator is None:
        raise ValueError("It isn't clear what separates the cells. Say so, as in separator=';'.")
    separator = options.separator or dialect.delimiter or ","  # one column has no separator
    if options.quoting is None and dialect and dialect.quotechar == "'":
        notes.add("quotes", "Single quotes around cells were removed. quoting=True keeps them.")
        return separator, "'"
    return separator, None if options.quoting is False else '"'
