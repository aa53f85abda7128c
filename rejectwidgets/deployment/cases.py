"""The stored cases. Each has the caller's id, and a number that counts up through the batches.

Rows and decisions are kept as Parquet, a chunk at a time: that keeps their types, writes a million
rows in a second or two, and lets a reviewer's screen read one case without the rest.
"""

import hashlib
import json
import re
import sqlite3
from collections.abc import Iterable, Iterator
from io import BytesIO
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from rejectwidgets.core.labels import listed, plain
from rejectwidgets.data.names import loosely
from rejectwidgets.data.pictures import FOLDER
from rejectwidgets.data.reading.forms import as_written
from rejectwidgets.data.reading.origin import Origin
from rejectwidgets.data.values import text_of
from rejectwidgets.deployment.checksums import DamageError, sealed, unsealed
from rejectwidgets.deployment.database import one
from rejectwidgets.notices import InputError, Notice
from rejectwidgets.storage.tables import is_plain, read_table, write_table

ANSWER = "answer"  # the column that people fill in
CHUNK_CELLS, CHUNK_BYTES = 250_000, 4_000_000
MOST_LOOKED_UP = 5000  # ids, one by one; more are found by reading all, unless those are far more

Chunk = tuple[int, int, bytes, bytes, bytes]  # its first position and size; ids, decisions, rows


class Place(NamedTuple):
    """A stored chunk."""

    first: int
    batch: int
    size: int


def id_texts(index: pd.Index) -> list[str]:
    """Write ids so that 17, 17.0 and a spreadsheet's "17" are one case."""
    if isinstance(index, pd.MultiIndex):
        raise _bad_ids("The index has several levels.", "Join them into one id for each case.")
    if index.hasnans:
        raise _bad_ids("Some cases have no id in the index.")
    if index.dtype.kind == "M":  # a spreadsheet leaves midnight out
        return [str(moment).removesuffix(" 00:00:00") for moment in index]
    return list(map(str if index.dtype.kind in "iu" else text_of, index.tolist()))


def id_name(index: pd.Index) -> str:
    return "case" if index.name is None or loosely(index.name) == ANSWER else str(index.name)


def check_ids(index: pd.Index) -> list[str]:
    ids = id_texts(index)
    distinct = set(ids)
    if "" in distinct:
        raise _bad_ids("Some cases have a blank id.")
    if len(distinct) < len(ids):
        repeated = index[pd.Index(ids).duplicated()].unique()
        remedy = "Give each case an id of its own; they are taken from the index of the rows."
        raise _bad_ids(f"The case ids {listed(repeated, 5)} repeat in this batch.", remedy)
    return ids


def digest(rows: pd.DataFrame, *more: str) -> str:
    """Hash a table's names and cells, and any further text."""
    digest = hashlib.sha256("\0".join([*map(str, rows.columns), *more]).encode())
    for _, column in rows.items():
        if column.dtype == object:
            column = column.map(str)
        elif not is_plain(column):
            column = column.astype(object).map(text_of, na_action="ignore")
        digest.update(pd.util.hash_pandas_object(column, index=False).to_numpy().tobytes())
    return digest.hexdigest()


def content_of(rows: pd.DataFrame) -> str | None:
    """Hash cases that have no ids of their own, whatever their order, and with 5.0 as 5."""
    if not (len(rows) and re.fullmatch(r"[0-9a-f]{10} row \d+", str(rows.index[0]))):
        return None
    mixed = np.zeros(len(rows), np.uint64)
    for name, column in sorted(rows.items(), key=lambda pair: loosely(pair[0])):
        if column.dtype.kind == "f":
            cells = pd.util.hash_array(column.to_numpy(float, na_value=np.nan) + 0.0)
        else:
            cells = hashed(column)
        mixed = pd.util.hash_array(mixed ^ cells ^ hashed(pd.Series([loosely(name)])))
    return hashlib.sha256(np.sort(mixed).astype("<u8").tobytes()).hexdigest()


def hashed(column: pd.Series) -> np.ndarray:
    """Hash each cell so that 5, 5.0 and "5.0" agree. A blank one is 0."""
    if column.dtype == object:  # whose cells may not be hashable
        column = column.map(text_of, na_action="ignore")
    codes, values = pd.factorize(column)
    texts = np.array([text_of(value) for value in values.tolist()], dtype=object)
    numbers = np.asarray(pd.to_numeric(texts, errors="coerce"), float) + 0.0
    is_exact = np.abs(numbers) < 2**53
    hashes = np.where(is_exact, pd.util.hash_array(numbers), pd.util.hash_array(texts))
    hashes[texts == ""] = 0
    return np.append(hashes, np.uint64(0))[codes]


def encode(ids: list[str], decisions: pd.DataFrame, rows: pd.DataFrame) -> list[Chunk]:
    """Cut a batch into chunks. An empty batch has none."""
    tables = (
        pa.table({"id": pa.array(ids, pa.string())}),
        pa.Table.from_pandas(decisions, preserve_index=False),
        write_table(rows, unknown_as_text=True),
    )
    size = max(100, CHUNK_CELLS // (rows.shape[1] + decisions.shape[1]))
    size = min(size, 1 + CHUNK_BYTES * len(rows) // (1 + tables[2].nbytes))  # as with pictures
    chunks = []
    for start in range(0, len(rows), size):
        named, decided, cells = (packed(table.slice(start, size)) for table in tables)
        chunks.append((start, min(size, len(rows) - start), named, decided, cells))
    return chunks


def packed(table: pa.Table) -> bytes:
    file = BytesIO()
    pq.write_table(table, file, write_statistics=False)
    return sealed(file.getvalue())


def encode_names(names: Iterable[object]) -> str:
    return json.dumps([plain(name) for name in names], default=str)


def add(connection: sqlite3.Connection, batch: int, ids: list[str], chunks: list[Chunk]) -> int:
    """Store a batch's cases, and return the number of the first."""
    first = one(connection, "SELECT total(cases) FROM batches WHERE number < ?", batch)
    first = int(first) + 1
    numbered = zip(ids, range(first, first + len(ids)), strict=True)
    added = connection.executemany("INSERT OR IGNORE INTO cases VALUES (?, ?)", numbered).rowcount
    if added < len(ids):
        known = [ids[i] for i in np.flatnonzero(numbers_of(connection, pa.array(ids)))]
        if not known:
            raise DamageError
        raise _bad_ids(
            f"Earlier batches already hold {len(known):,} of these case ids: {listed(known, 5)}. "
            "Nothing was recorded.",
            "Leave those cases out or, if they are new ones, give them ids of their own.",
        )
    connection.executemany(
        "INSERT INTO chunks VALUES (?, ?, ?, ?, ?, ?)",
        ((first + start, batch, *rest) for start, *rest in chunks),
    )
    return first


def id_array(index: pd.Index) -> pa.Array:
    """Return `id_texts`, without a Python step for each where they are plain."""
    if not isinstance(index, pd.MultiIndex) and not index.hasnans:
        if index.dtype.kind in "iu":
            return pa.array(index.to_numpy()).cast(pa.string())
        if index.inferred_type == "string":
            return pc.utf8_trim_whitespace(pa.array(index.array).cast(pa.string()))
    return pa.array(id_texts(index), pa.string())


def numbers_of(connection: sqlite3.Connection, ids: pa.Array) -> np.ndarray:
    """Return the cases' numbers, with 0 where no case has the id."""
    n_cases = one(connection, "SELECT first_case + size - 1 FROM chunks ORDER BY first_case DESC")
    if not n_cases:
        return np.zeros(len(ids), int)
    if len(ids) <= max(MOST_LOOKED_UP, n_cases // 20):
        wanted, query = ids.to_pylist(), "SELECT number FROM cases WHERE id = ?"
        found = [one(connection, query, case) for case in wanted]
        if all(isinstance(number, int) and 0 < number <= n_cases for number in found):
            numbers = np.array(found, int)
            if read_ids(connection, numbers) == wanted:  # that table has no checksum
                return numbers
    blobs = connection.execute("SELECT ids FROM chunks ORDER BY first_case")
    every = pa.chunked_array([part for (blob,) in blobs for part in _unpacked(blob)["id"].chunks])
    return np.asarray(pc.index_in(ids, value_set=every).fill_null(-1), dtype=int) + 1


def read_ids(connection: sqlite3.Connection, numbers: np.ndarray) -> list[str]:
    texts: dict[int, str] = {}
    for _, here, part in _parts(connection, "ids", numbers):
        texts.update(zip(here.tolist(), part["id"].to_pylist(), strict=True))
    return [texts[number] for number in numbers.tolist()]


def places_of(connection: sqlite3.Connection, numbers: np.ndarray) -> Iterator[tuple[Place, slice]]:
    """Yield each chunk that holds some of these sorted numbers, and which of them."""
    query = (
        "SELECT first_case, batch, size FROM chunks WHERE first_case <= ? "
        "ORDER BY first_case DESC LIMIT 1"
    )
    start = 0
    while start < len(numbers):
        place = Place(*connection.execute(query, (int(numbers[start]),)).fetchone())
        end = int(np.searchsorted(numbers, place.first + place.size))
        if end <= start:
            raise DamageError
        yield place, slice(start, end)
        start = end


def places_in(connection: sqlite3.Connection, batch: int) -> list[Place]:
    query = "SELECT first_case, batch, size FROM chunks WHERE batch = ? ORDER BY first_case"
    return [Place(*found) for found in connection.execute(query, (batch,))]


def read_chunk(connection: sqlite3.Connection, place: Place, kind: str) -> pa.Table:
    """Read a chunk's "ids", "decisions" or "rows"."""
    query = f"SELECT {kind} FROM chunks WHERE first_case = ?"
    return _unpacked(one(connection, query, place.first))


def read_decisions(connection: sqlite3.Connection, numbers: Iterable[int]) -> pd.DataFrame:
    """Return the stored decisions of some cases, on their numbers, with a column of batches."""
    numbers = np.fromiter(numbers, int)
    parts = [
        part.to_pandas().set_axis(here).assign(batch=batch)
        for batch, here, part in _parts(connection, "decisions", numbers)
    ]
    return pd.concat(parts).loc[numbers]


def read_rows(
    connection: sqlite3.Connection, numbers: Iterable[int], *, written: bool = False
) -> pd.DataFrame:
    """Return the raw rows of some cases, on their ids; if `written`, as their files had them."""
    numbers = np.fromiter(numbers, int)
    parts, order = [], []
    for batch, here, part in _parts(connection, "rows", numbers):
        id_name = one(connection, "SELECT id_name FROM batches WHERE number = ?", batch)
        order.append(here)
        parts.append(read_table(part).rename_axis(id_name))
        if written:
            parts[-1] = as_written(parts[-1], Origin.of(parts[-1]).forms)
        # The others tell of one file, and these rows may be of many.
        parts[-1].attrs = {key: value for key, value in parts[-1].attrs.items() if key == FOLDER}
    if not parts:
        return pd.DataFrame()
    rows = pd.concat(parts).rename_axis(parts[-1].index.name)
    return rows.iloc[pd.Index(np.concatenate(order)).get_indexer(numbers)]


def numbers_in(connection: sqlite3.Connection, batch: int) -> range:
    first = one(connection, "SELECT min(first_case) FROM chunks WHERE batch = ?", batch) or 0
    count = one(connection, "SELECT cases FROM batches WHERE number = ?", batch)
    return range(first, first + count)


def _parts(
    connection: sqlite3.Connection, kind: str, numbers: np.ndarray
) -> Iterator[tuple[int, np.ndarray, pa.Table]]:
    """Read each chunk that holds some of the cases, once: its batch, their numbers, their cells."""
    numbers = np.unique(numbers)
    for place, here in places_of(connection, numbers):
        table = read_chunk(connection, place, kind)
        yield place.batch, numbers[here], table.take(numbers[here] - place.first)


def _bad_ids(cause: str, remedy: str = "Give each an id of its own.") -> InputError:
    return InputError(Notice("case ids", cause, remedy))


def _unpacked(blob: object) -> pa.Table:
    return pq.ParquetFile(pa.BufferReader(unsealed(blob))).read(use_threads=False)
