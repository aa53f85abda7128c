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

# A table has too few words to tell one code page from another, so only the commonest is offered.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "cp1252"]
_SEPARATORS = [",", ";", "\t", "|", " "]
_PADDING = re.compile(r"\0|(?<! ) +(?=[,;|\t\r\n])|(?<=[,;|\t]) +")  # it separates nothing
_SAMPLE_BYTES = 100_000
_SAMPLE_LINES = 100


class DelimitedRows:
    """Iterates over lists of cells, as they were written."""

    def __init__(self, file: BinaryIO, options: Options, notes: Notes) -> None:
        self.encoding = options.encoding or _detect_encoding(file, notes)
        self._file = file
        self._lines = self._decoded()
        self._head = list(islice(self._lines, _SAMPLE_LINES))
        sample = "".join(self._head[options.skip_rows :])[:_SAMPLE_BYTES]
        self.separator = options.separator or _detect_separator(sample)

    def __iter__(self) -> Iterator[list[str]]:
        # The parser skips stray spaces before a quoted cell, but not those after it.
        stray = re.compile(rf'("(?:[^"]|"")*+")(?: +(?={re.escape(self.separator)}|\r|$))?')
        lines = chain(self._head, self._lines)
        reader = csv.reader(
            (stray.sub(r"\1", line) if '" ' in line else line for line in lines),
            delimiter=self.separator,
            skipinitialspace=True,
            strict=True,
        )
        last_good_line = 0
        try:
            for row in reader:
                last_good_line = reader.line_num
                yield row
        except csv.Error as error:
            raise ValueError(
                f"The row that starts on line {last_good_line + 1} can't be split into cells "
                f"({error}). Look there for a quotation mark that is not closed."
            ) from None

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


def _detect_encoding(file: BinaryIO, notes: Notes) -> str:
    # The first accent may lie far down a table of numbers.
    blocks = iter(lambda: file.read(_SAMPLE_BYTES) + file.readline(_SAMPLE_BYTES), b"")
    sample = next((block for block in blocks if not block.isascii()), b"")
    encoding = chardet.detect(sample, include_encodings=_ENCODINGS, compat_names=False)["encoding"]
    if encoding is None:
        raise ValueError(
            "The file is not a table of text, an xlsx workbook or Parquet. Save it as one of "
            "those, unpack it if it is compressed, or name its encoding with encoding=."
        )
    if encoding == "cp1252":
        notes.add(
            "encoding",
            "The file is not UTF-8, and was read as Western Windows text (cp1252). If letters "
            "look wrong, name its encoding, as in encoding='cp1250' or encoding='cp1251'.",
            doubt=True,
        )
    return encoding


def _detect_separator(sample: str) -> str:
    dialect = clevercsv.Detector().detect(_PADDING.sub("", sample), delimiters=_SEPARATORS)
    if dialect is None:
        raise ValueError("It isn't clear what separates the cells. Say so, as in separator=';'.")
    return dialect.delimiter or ","  # one column has no separator
