"""Cells as they were written: a chunk of a file, and one column of text."""

import unicodedata
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rejectwidgets.data.reading.numbers import with_plain_signs
from rejectwidgets.data.values import place_of
from rejectwidgets.notices import Notice

Row = tuple[int, list[str]]  # its number in the file, from 1, and its cells
_Values = TypeVar("_Values", np.ndarray, pd.arrays.BooleanArray)


def tidy(text: str) -> str:
    """Remove what can't be seen: stray spaces, and differences in how an accent is stored."""
    text = unicodedata.normalize("NFC", text).replace("\xa0", " ").replace("\0", "")
    return text.strip().removeprefix("\ufeff")


@dataclass(frozen=True)
class Chunk:
    """Consecutive cases of a file. The columns of Parquet have their types; all others are text."""

    names: Sequence[Hashable]
    columns: Sequence[pa.Array]
    rows: pd.Index  # their numbers in the file, from 1

    @classmethod
    def joined(cls, chunks: Sequence["Chunk"]) -> "Chunk":
        parts = zip(*(chunk.columns for chunk in chunks), strict=True)
        rows = chunks[0].rows.append([chunk.rows for chunk in chunks[1:]])
        return cls(chunks[0].names, list(map(pa.concat_arrays, parts)), rows)


class TextColumn:
    """A column of text, whose distinct cells are each looked at once."""

    def __init__(self, name: Hashable, cells: pa.Array, rows: pd.Index) -> None:
        self.name, self.rows = name, rows
        self.cells = cells.fill_null("") if cells.null_count else cells

    @classmethod
    def of(cls, column: pd.Series) -> "TextColumn":
        """Take a frame's cells as the text that a file would hold."""
        cells = pa.array(column.astype("string"), pa.large_string())
        whole = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
        return cls(column.name, whole, column.index)

    @cached_property
    def _encoded(self) -> pa.DictionaryArray:
        return self.cells.dictionary_encode()

    @cached_property
    def texts(self) -> pa.Array:
        """The distinct cells, tidied."""
        return _beyond_ascii(tidy, pc.ascii_trim_whitespace(self._encoded.dictionary))

    @cached_property
    def figures(self) -> pa.Array:
        """The distinct cells, to be read as numbers."""
        return _beyond_ascii(with_plain_signs, self.texts)

    def spread(self, values: _Values) -> _Values:
        """Give every row the value of its cell."""
        return values[self._encoded.indices.to_numpy()]

    def share(self, chosen: np.ndarray, among: np.ndarray) -> float:
        """Return the share of rows that hold a chosen cell."""
        return self.spread(chosen).sum() / max(1, self.spread(among).sum())

    def notice(
        self, kind: str, chosen: np.ndarray, cause: str, remedy: str = "", **arguments: object
    ) -> Notice:
        """Point at the first of some cells. `cause` goes on from there."""
        cell = self.texts[int(chosen.argmax())].as_py()
        place = place_of(self.rows, int(self.spread(chosen).argmax()))
        cause = f"Column {self.name!r} holds {cell!r} {place}, {cause}."
        return Notice(kind, cause, remedy, arguments, self.name)


def _beyond_ascii(change: Callable[[str], str], texts: pa.Array) -> pa.Array:
    if pc.all(pc.ascii_is_printable(texts), min_count=0).as_py():
        return texts
    return pa.array(map(change, texts.to_pylist()), texts.type)
