"""The stored cases. Each has the caller's id, and a number that counts up through the batches.

Rows and decisions are kept as Parquet, a chunk at a time: that keeps their types, writes a million
rows in a second or two, and lets a reviewer's screen read one case without the rest.
"""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from rejectwidgets.core.labels import listed, plain
from rejectwidgets.data.names import loosely
from rejectwidgets.data.values import text_of
from rejectwidgets.deployment.database import one
from rejectwidgets.notices import InputError, Notice
from rejectwidgets.storage.old.chunks import with_layout
from rejectwidgets.storage.tables import is_plain, read_table, write_table

ANSWER = "answer"  # the column that people fill in
CHUNK_CELLS = 250_000

Chunk = tuple[int, bytes, bytes]  # the position of its first case; its decisions; its rows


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


def encode(decisions: pd.DataFrame, rows: pd.DataFrame) -> list[Chunk]:
    """Cut a batch into chunks. An empty batch has none."""
    tables = (
        pa.Table.from_pandas(decisions, preserve_index=False),
        write_table(rows, unknown_as_text=True),
    )
    size = max(100, CHUNK_CELLS // (rows.shape[1] + decisions.shape[1]))
    return [
        (start, _parquet(tables[0].slice(start, size)), _parquet(tables[1].slice(start, size)))
        for start in range(0, len(rows), size)
    ]


def encode_names(names: Iterable[object]) -> str:
    return json.dumps([plain(name) for name in names], default=str)


def add(connection: sqlite3.Connection, batch: int, ids: list[str], chunks: list[Chunk]) -> int:
    """Store a batch's cases, and return the number of the first."""
    first = one(connection, "SELECT total(cases) FROM batches WHERE number < ?", batch)
    first = int(first) + 1
    numbered = zip(ids, range(first, first + len(ids)), strict=True)
    added = connection.executemany("INSERT OR IGNORE INTO cases VALUES (?, ?)", numbered).rowcount
    if added < len(ids):
        known = [case for case in ids if number_of(connection, case) < first]
        raise _bad_ids(
            f"Earlier batches already hold {len(known):,} of these case ids: {listed(known, 5)}. "
            "Nothing was recorded.",
            "Leave those cases out or, if they are new ones, give them ids of their own, as with "
            "rows.set_index('ticket').",
        )
    connection.executemany(
        "INSERT INTO chunks VALUES (?, ?, ?, ?)",
        ((first + start, batch, decisions, rows) for start, decisions, rows in chunks),
    )
    return first


def number_of(connection: sqlite3.Connection, case_id: str) -> Any:
    """Return a case's number, or None where no case has this id."""
    return one(connection, "SELECT number FROM cases WHERE id = ?", case_id)


def read_decisions(connection: sqlite3.Connection, numbers: Iterable[int]) -> pd.DataFrame:
    """Return the stored decisions of some cases, on their numbers, with a column of batches."""
    numbers = np.fromiter(numbers, int)
    parts = [
        part.to_pandas().set_axis(here).assign(batch=batch)
        for batch, here, part in _parts(connection, "decisions", numbers)
    ]
    return pd.concat(parts).loc[numbers]


def read_rows(connection: sqlite3.Connection, numbers: Iterable[int]) -> pd.DataFrame:
    """Return the raw rows of some cases, on their ids."""
    numbers = np.fromiter(numbers, int)
    parts, order = [], []
    for batch, here, part in _parts(connection, "rows", numbers):
        about = "SELECT id_name, column_names FROM batches WHERE number = ?"
        id_name, names = connection.execute(about, (batch,)).fetchone()
        order.append(here)
        parts.append(read_table(with_layout(part, names)).rename_axis(id_name))
        parts[-1].attrs = {}  # they tell of one file, and these rows may be of many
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
    query = (
        f"SELECT first_case, batch, {kind} FROM chunks WHERE first_case <= ? "
        "ORDER BY first_case DESC LIMIT 1"
    )
    left = np.unique(numbers)
    while len(left):
        first, batch, content = connection.execute(query, (int(left[0]),)).fetchone()
        table = pq.ParquetFile(BytesIO(content)).read()
        here, left = np.split(left, [np.searchsorted(left, first + len(table))])
        yield batch, here, table.take(here - first)


def _bad_ids(cause: str, remedy: str = "Give each an id of its own.") -> InputError:
    return InputError(Notice("case ids", cause, remedy))


def _parquet(table: pa.Table) -> bytes:
    file = BytesIO()
    pq.write_table(table, file, write_statistics=False)
    return file.getvalue()
