"""The SQLite file of a deployment: its schema, and transactions on it.

It keeps SQLite's rollback journal rather than a write-ahead log, so that at rest it is one file,
which can be copied, and no process needs shared memory with another.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandas as pd

from rejectwidgets.core.labels import plain
from rejectwidgets.notices import FileError, Notice

VERSION = 1
APPLICATION_ID = int.from_bytes(b"rwdb")
WAIT_SECONDS = 300  # for another process's transaction to end

SCHEMA = """
CREATE TABLE rules (  -- the one in use is the last that was not taken back
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL,
    adopted TEXT NOT NULL,
    taken_back TEXT,
    max_risk REAL,  -- the bound that the risk alarm tests
    watched_labels TEXT NOT NULL,  -- JSON: the decided classes for which it is claimed too
    max_reject_rate REAL,
    tuning_rows INTEGER NOT NULL DEFAULT 0,  -- this and the next three: the rule's tuning_counts
    tuning_rejected INTEGER NOT NULL DEFAULT 0,
    tuning_accepted INTEGER NOT NULL DEFAULT 0,
    tuning_errors INTEGER NOT NULL DEFAULT 0,
    file BLOB NOT NULL  -- as rejectwidgets.save writes it
);
CREATE TABLE batches (
    number INTEGER PRIMARY KEY,
    name NOT NULL UNIQUE,
    rule INTEGER NOT NULL REFERENCES rules,
    decided TEXT NOT NULL,
    fingerprint TEXT NOT NULL,  -- of the rows and the arguments, to know a repeat
    id_name TEXT NOT NULL,
    column_names TEXT NOT NULL,  -- JSON
    cases INTEGER NOT NULL,
    rejected INTEGER NOT NULL,
    forced INTEGER NOT NULL,  -- doubtful, and accepted for lack of capacity
    audited INTEGER NOT NULL,
    audit_chance REAL NOT NULL,
    expected_errors REAL NOT NULL,  -- this and the next three are the model's, summed over cases
    expected_accepted_cost REAL NOT NULL,
    expected_rejected_cost REAL NOT NULL,
    expected_audit_cost REAL NOT NULL,
    least_accepted_cost REAL NOT NULL,  -- this and the next three bound what one case can cost
    most_accepted_cost REAL NOT NULL,
    least_rejected_cost REAL NOT NULL,
    most_rejected_cost REAL NOT NULL
);
CREATE TABLE chunks (  -- consecutive cases of one batch, as two Parquet files
    first_case INTEGER PRIMARY KEY,
    batch INTEGER NOT NULL REFERENCES batches,
    decisions BLOB NOT NULL,
    rows BLOB NOT NULL
);
CREATE INDEX chunks_by_batch ON chunks (batch);
CREATE TABLE cases (id TEXT PRIMARY KEY, number INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE column_checks (  -- a batch's columns beside the rows that its rule was trained on
    batch INTEGER NOT NULL REFERENCES batches,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,  -- missing, unseen or range
    count INTEGER NOT NULL,
    train_count INTEGER NOT NULL,
    train_rows INTEGER NOT NULL
);
CREATE INDEX column_checks_by_batch ON column_checks (batch);
CREATE TABLE column_shifts (
    batch INTEGER NOT NULL REFERENCES batches,
    name TEXT NOT NULL,
    distance REAL
);
CREATE TABLE queue (  -- the cases that were sent to a person
    case_number INTEGER PRIMARY KEY,
    priority REAL NOT NULL,
    tie_break INTEGER NOT NULL,
    waiting INTEGER NOT NULL DEFAULT 1
);
CREATE INDEX queue_order ON queue (priority DESC, tie_break) WHERE waiting;
CREATE TABLE claims (  -- the case on each reviewer's screen
    holder TEXT PRIMARY KEY,
    case_number INTEGER NOT NULL UNIQUE,
    expires REAL NOT NULL
);
CREATE TABLE answers (  -- only ever added to
    number INTEGER PRIMARY KEY,
    case_number INTEGER NOT NULL,
    label TEXT,  -- NULL withdraws the case's answer
    reviewer TEXT,
    recorded TEXT NOT NULL
);
CREATE TABLE outcomes (  -- each case's latest answer, and what its decision cost
    case_number INTEGER PRIMARY KEY,
    batch INTEGER NOT NULL REFERENCES batches,
    arrival INTEGER NOT NULL,  -- the first of the answers that were recorded with it
    rejected INTEGER NOT NULL,
    audit INTEGER NOT NULL,
    label TEXT NOT NULL,
    truth TEXT NOT NULL,
    cost REAL NOT NULL,
    expected_cost REAL NOT NULL
);
CREATE INDEX outcomes_by_batch ON outcomes (batch, rejected, audit);
"""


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

    def creating(self) -> AbstractContextManager[sqlite3.Connection]:
        """Write, first making the file and its tables where there are none."""
        return self._transaction("BEGIN IMMEDIATE", "rwc")

    @contextmanager
    def _transaction(self, begin: str, mode: str) -> Iterator[sqlite3.Connection]:
        address = f"{self.path.as_uri()}?mode={mode}"
        try:
            connection = sqlite3.connect(address, WAIT_SECONDS, isolation_level=None, uri=True)
            with closing(connection):  # which rolls back whatever was not committed
                connection.row_factory = sqlite3.Row
                connection.execute("PRAGMA synchronous = EXTRA")
                connection.execute(begin)
                if mode == "rwc" and not one(connection, "SELECT count(*) FROM sqlite_master"):
                    _create_tables(connection)
                self._check_version(connection)
                yield connection
                connection.execute("COMMIT")
        except sqlite3.DatabaseError as error:
            raise self._explained(error) from error

    def _check_version(self, connection: sqlite3.Connection) -> None:
        if one(connection, "PRAGMA application_id") != APPLICATION_ID:
            raise self._foreign()
        if (version := one(connection, "PRAGMA user_version")) > VERSION:
            cause = f"{self.path.name!r} has schema {version}, from a newer rejectwidgets."
            remedy = f"This one reads schema {VERSION}. Upgrade rejectwidgets."
            raise FileError(Notice("newer file", cause, remedy))

    def _explained(self, error: sqlite3.DatabaseError) -> Exception:
        name, code = repr(self.path.name), getattr(error, "sqlite_errorcode", None)
        if code == sqlite3.SQLITE_NOTADB:
            return self._foreign()
        if code == sqlite3.SQLITE_CORRUPT:
            return FileError(Notice("damaged", f"{name} is damaged.", "Restore a copy of it."))
        if code == sqlite3.SQLITE_BUSY:
            return TimeoutError(f"Another program keeps {name} locked. Close it, and try again.")
        return OSError(
            f"The deployment {str(self.path)!r} can't be used: {error}. Nothing was changed. Check "
            "that its folder exists, has room and may be written to."
        )

    def _foreign(self) -> FileError:
        remedy = "Start one in a new file: Deployment(path, rule=...) or `rejectwidgets deploy`."
        return FileError(Notice("foreign file", f"{self.path.name!r} is not a deployment.", remedy))


def is_sqlite(path: Path) -> bool:
    """Tell a deployment from a saved rule or a table, by SQLite's header."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"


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


def _create_tables(connection: sqlite3.Connection) -> None:
    for statement in SCHEMA.split(";\n"):  # `executescript` would end the transaction
        connection.execute(statement)
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version = {VERSION}")
