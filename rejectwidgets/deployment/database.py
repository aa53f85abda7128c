"""The SQLite file of a deployment: transactions on it, and what their errors mean.

It keeps SQLite's rollback journal rather than a write-ahead log, so that at rest it is one file,
which can be copied, and no process needs shared memory with another.
"""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path, PurePath
from typing import Any

import pandas as pd

from rejectwidgets.core.labels import plain
from rejectwidgets.deployment import checksums
from rejectwidgets.deployment.schema import SCHEMA, VERSION
from rejectwidgets.notices import FileError, Notice

APPLICATION_ID = int.from_bytes(b"rwdb")
SQLITE_HEADER = b"SQLite format 3\0"
WAIT_SECONDS = 300  # for another process's transaction to end
POLL_SECONDS = 0.1  # SQLite's own wait is deaf to Ctrl+C

Step = Callable[[sqlite3.Connection], None]


class Database:
    """Each transaction has a connection of its own, so any thread or process may run one."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def reading(self) -> AbstractContextManager[sqlite3.Connection]:
        """See one state of the file throughout."""
        return self._transaction("BEGIN", "rw")

    def writing(self) -> AbstractContextManager[sqlite3.Connection]:
        """Change the file wholly or not at all. On leaving, the change is on disk."""
        return self._transaction("BEGIN IMMEDIATE", "rw")

    def create(self, fill: Step) -> None:
        """Make the file and its tables, and `fill` them, unless there are any."""
        with self._connection("BEGIN IMMEDIATE", "rwc") as connection:
            if not one(connection, "SELECT count(*) FROM sqlite_master"):
                create_tables(connection)
                checksums.keep_up(connection)
                fill(connection)

    def open(self, upgrade: Step) -> None:
        """Check the file, or upgrade one of an earlier schema."""
        with self._connection("BEGIN", "rw") as connection:
            if self._version(connection) == VERSION:
                checksums.verify(connection)
                return
        with self._connection("BEGIN IMMEDIATE", "rw") as connection:
            if self._version(connection) < VERSION:  # unless another process was first
                upgrade(connection)

    @contextmanager
    def _transaction(self, begin: str, mode: str) -> Iterator[sqlite3.Connection]:
        with self._connection(begin, mode) as connection:
            if self._version(connection) < VERSION:
                cause = f"{self.path.name!r} was replaced by a file of an earlier release."
                raise FileError(Notice("older file", cause, "Open it again."))
            if begin != "BEGIN":
                checksums.keep_up(connection)
            yield connection

    @contextmanager
    def _connection(self, begin: str, mode: str) -> Iterator[sqlite3.Connection]:
        address = f"{uri_of(self.path)}?mode={mode}"
        try:
            connection = sqlite3.connect(address, POLL_SECONDS, isolation_level=None, uri=True)
            with closing(connection):  # which rolls back whatever was not committed
                connection.row_factory = sqlite3.Row
                try:
                    # The last takes a reader's lock.
                    for statement in ("PRAGMA synchronous = EXTRA", begin, "PRAGMA user_version"):
                        _when_free(connection, statement)
                except UnicodeDecodeError as error:  # SQLite quoted a damaged schema
                    raise checksums.DamageError from error
                yield connection
                _when_free(connection, "COMMIT")
        except sqlite3.DatabaseError as error:
            raise self._explained(error) from error

    def _version(self, connection: sqlite3.Connection) -> int:
        version = one(connection, "PRAGMA user_version")
        if one(connection, "PRAGMA application_id") != APPLICATION_ID:
            raise self._foreign()
        if version > VERSION:
            cause = f"{self.path.name!r} has schema {version}, from a newer rejectwidgets."
            remedy = (
                f"This one reads schema {VERSION}. Upgrade rejectwidgets; if there is no newer "
                "one, the file is damaged."
            )
            raise FileError(Notice("newer file", cause, remedy))
        if version < 1:
            raise checksums.DamageError
        return version

    def _explained(self, error: sqlite3.DatabaseError) -> Exception:
        name, code = repr(self.path.name), getattr(error, "sqlite_errorcode", None)
        if code == sqlite3.SQLITE_NOTADB:
            return self._foreign()
        # Our statements are sound, so one that can't be run or decoded has met a damaged file.
        if code is None or code & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_ERROR):
            return FileError(Notice("damaged", f"{name} is damaged.", "Restore a copy of it."))
        if code == sqlite3.SQLITE_BUSY:
            return TimeoutError(f"Another program keeps {name} locked. Close it, and try again.")
        return OSError(
            f"The deployment {str(self.path)!r} can't be used: {error}. Nothing was changed. Check "
            "that its folder exists, has room and may be written to."
        )

    def _foreign(self) -> FileError:
        cause = f"{self.path.name!r} is not a deployment, or its first bytes are damaged."
        remedy = "Start one in a new file. {code} does that."
        return FileError(Notice("foreign file", cause, remedy, {"code": "Deployment(path, rule)"}))


def uri_of(path: PurePath) -> str:
    """SQLite takes no host in a URI, so the server of a Windows share goes in its path."""
    uri = path.as_uri()
    return uri if uri.startswith("file:///") else uri.replace("file://", "file:////", 1)


def is_sqlite(path: Path) -> bool:
    """Tell a deployment from a saved rule or a table, by SQLite's header."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(16) == SQLITE_HEADER


def one(connection: sqlite3.Connection, query: str, *values: object) -> Any:
    """Return the first value of a query, or None where it finds nothing."""
    found = connection.execute(query, values).fetchone()
    return None if found is None else found[0]


def frame_of(connection: sqlite3.Connection, query: str, *values: object) -> pd.DataFrame:
    cursor = connection.execute(query, values)
    names = [column[0] for column in cursor.description]
    return pd.DataFrame([tuple(found) for found in cursor], columns=names)


def insert(connection: sqlite3.Connection, table: str, **values: object) -> int:
    """Add one row, and return its number."""
    marks = ", ".join("?" * len(values))
    query = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({marks})"
    return connection.execute(query, [*map(plain, values.values())]).lastrowid or 0


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def create_tables(connection: sqlite3.Connection) -> None:
    for statement in SCHEMA.split(";\n"):  # `executescript` would end the transaction
        connection.execute(statement)
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version = {VERSION}")
    checksums.start(connection)


def _when_free(connection: sqlite3.Connection, statement: str) -> None:
    """Run a statement that needs a lock, waiting for it in short turns."""
    deadline = time.monotonic() + WAIT_SECONDS
    while True:
        try:
            connection.execute(statement).fetchall()
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(POLL_SECONDS / 10)
        else:
            return


def begin_recording(connection: sqlite3.Connection, kind: str, reviewer: str | None) -> int:
    """Open a recording, which says who brought some answers, outcomes or notes, and when."""
    return insert(connection, "recordings", kind=kind, reviewer=reviewer, recorded=now())
