"""Checksums of what a deployment stores, as SQLite keeps none.

A blob bears its own, which is checked whenever it is read. A table has the sum of its rows', which
triggers keep up and which is checked when the file is opened. So a write costs only the rows that
it changes, and never makes a damaged table look sound.
"""

import sqlite3
import zlib

from rejectwidgets.deployment.schema import SUMMED, TABLES


class DamageError(sqlite3.DatabaseError):
    """What is stored is not what was written. Its transaction says so, with the file's name."""


def sealed(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4) + content


def unsealed(blob: object) -> bytes:
    if not isinstance(blob, bytes) or zlib.crc32(content := blob[4:]).to_bytes(4) != blob[:4]:
        raise DamageError
    return content


def start(connection: sqlite3.Connection) -> None:
    """Give new, empty tables their sums."""
    connection.executemany("INSERT INTO checksums VALUES (?, 0)", zip(SUMMED))
    seal_schema(connection)


def seal_schema(connection: sqlite3.Connection) -> None:
    connection.execute("REPLACE INTO checksums VALUES (?, ?)", (TABLES, _of_schema(connection)))


def keep_up(connection: sqlite3.Connection) -> None:
    """Make this connection's writes change the sums."""
    connection.create_function("checksum", -1, _of_row, deterministic=True)
    connection.execute("PRAGMA recursive_triggers = ON")  # or REPLACE deletes unnoticed
    for table in SUMMED:
        new, old = (_call(connection, table, row) for row in ("NEW", "OLD"))
        changes = {"INSERT": f"+ {new}", "DELETE": f"- {old}", "UPDATE": f"+ {new} - {old}"}
        for event, change in changes.items():
            connection.execute(
                f"CREATE TEMP TRIGGER {table}_{event} AFTER {event} ON main.{table} BEGIN "
                f"UPDATE checksums SET total = total {change} WHERE name = '{table}'; END"
            )


def verify(connection: sqlite3.Connection) -> None:
    """Check the schema, and every table and its indexes."""
    connection.create_function("checksum", -1, _of_row, deterministic=True)
    stored = dict(connection.execute("SELECT name, total FROM checksums").fetchall())
    if stored.get(TABLES) != _of_schema(connection):
        raise DamageError
    for table in SUMMED:
        query = f"SELECT coalesce(sum({_call(connection, table, table)}), 0) FROM {table}"
        if connection.execute(query).fetchone()[0] != stored.get(table):
            raise DamageError
    for table in (*SUMMED, "checksums"):
        if connection.execute(f"PRAGMA integrity_check({table})").fetchone()[0] != "ok":
            raise DamageError


def _of_row(*values: object) -> int:
    return zlib.crc32(ascii(values).encode())


def _of_schema(connection: sqlite3.Connection) -> int:
    query = "SELECT name, sql FROM sqlite_master WHERE name NOT LIKE 'sqlite%' ORDER BY name"
    return _of_row(*map(tuple, connection.execute(query)))


def _call(connection: sqlite3.Connection, table: str, row: str) -> str:
    """Write the SQL for a row's checksum. Adding 0.0 turns -0.0 into the 0.0 that is stored."""
    columns = connection.execute(f"PRAGMA table_info({table})")
    values = [
        f"{row}.{name}{' + 0.0' * (kind == 'REAL')}"
        for _, name, kind, *_ in columns
        if kind != "BLOB"
    ]
    return f"checksum({', '.join(values)})"
