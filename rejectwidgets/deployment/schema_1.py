"""Upgrade a file of schema 1. Nothing else knows what that held, or lacked."""

import sqlite3
from io import BytesIO

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from rejectwidgets.deployment import cases, checksums, ledger
from rejectwidgets.deployment.answers import stored_texts
from rejectwidgets.deployment.batches import with_groups
from rejectwidgets.deployment.checksums import DamageError, sealed
from rejectwidgets.deployment.database import create_tables, insert, one
from rejectwidgets.deployment.rules import Rules, particulars
from rejectwidgets.rule.decision_rule import DecisionRule
from rejectwidgets.storage.old.chunks import with_layout
from rejectwidgets.storage.tables import read_table

_UNCHANGED = ("cases", "column_checks", "column_shifts", "queue", "claims")
_TABLES = (*_UNCHANGED, "rules", "batches", "chunks", "answers", "outcomes")
_INDEXES = ("chunks_by_batch", "column_checks_by_batch", "queue_order", "outcomes_by_batch")


def upgrade(connection: sqlite3.Connection, rules: Rules) -> None:
    """Rewrite every table, within the caller's one transaction."""
    if one(connection, "PRAGMA integrity_check") != "ok":
        raise DamageError
    for index in _INDEXES:
        connection.execute(f"DROP INDEX {index}")
    for table in _TABLES:
        connection.execute(f"ALTER TABLE {table} RENAME TO old_{table}")
    create_tables(connection)
    checksums.keep_up(connection)
    for table in _UNCHANGED:
        connection.execute(f"INSERT INTO {table} SELECT * FROM old_{table}")
    loaded = {}
    for old in connection.execute("SELECT * FROM old_rules"):
        loaded[old["number"]] = rule = rules.read(old["file"])
        insert(connection, "rules", **dict(old) | particulars(rule) | {"file": sealed(old["file"])})
    _copy_answers(connection)
    connection.execute("CREATE INDEX old_cases_by_number ON old_cases (number)")
    for batch in connection.execute("SELECT * FROM old_batches").fetchall():
        _copy_batch(connection, batch, loaded[batch["rule"]])
    for table in _TABLES:
        connection.execute(f"DROP TABLE old_{table}")
    checksums.seal_schema(connection)


def _copy_answers(connection: sqlite3.Connection) -> None:
    """Those that came together make one recording."""
    arrivals = {number for (number,) in connection.execute("SELECT arrival FROM old_outcomes")}
    signature, recording = None, 0
    for old in connection.execute("SELECT * FROM old_answers ORDER BY number"):
        signed = {"reviewer": old["reviewer"], "recorded": old["recorded"]}
        if signed != signature or old["number"] in arrivals:
            signature, recording = (
                signed,
                insert(connection, "recordings", kind="answers", **signed),
            )
        kept = {name: old[name] for name in ("number", "case_number", "label")}
        insert(connection, "answers", recording=recording, **kept)


def _copy_batch(connection: sqlite3.Connection, batch: sqlite3.Row, rule: DecisionRule) -> None:
    query = "SELECT first_case FROM old_chunks WHERE batch = ? ORDER BY first_case"
    parts = []
    for (first,) in connection.execute(query, (batch["number"],)).fetchall():
        parts.append(_copy_chunk(connection, batch, rule, first))
    content = cases.content_of(pd.concat(parts)) if parts else None
    insert(connection, "batches", **dict(batch), content=content)


def _copy_chunk(
    connection: sqlite3.Connection, batch: sqlite3.Row, rule: DecisionRule, first: int
) -> pd.DataFrame:
    """Return the chunk's rows."""
    query = "SELECT decisions, rows FROM old_chunks WHERE first_case = ?"
    blobs = connection.execute(query, (first,)).fetchone()
    try:
        decisions, cells = (pq.ParquetFile(BytesIO(blob)).read() for blob in blobs)
    except (pa.ArrowException, OSError) as error:
        raise DamageError from error
    connection.execute("DELETE FROM old_chunks WHERE first_case = ?", (first,))  # to reuse its room
    cells = with_layout(cells, batch["column_names"])
    rows, place = read_table(cells), cases.Place(first, batch["number"], len(decisions))
    span = first, first + place.size - 1
    query = "SELECT id FROM old_cases WHERE number BETWEEN ? AND ? ORDER BY number"
    ids = pa.table({"id": [case for (case,) in connection.execute(query, span)]})
    decisions = pa.Table.from_pandas(with_groups(decisions.to_pandas(), rule, rows))
    chunk = (*place, *map(cases.packed, (ids, decisions, cells)))
    connection.execute("INSERT INTO chunks VALUES (?, ?, ?, ?, ?, ?)", chunk)

    entries, texts = ledger.blank(place.size), stored_texts(rule.classes_).tolist()
    query = """SELECT case_number, label, recording, max(number) FROM answers
        WHERE case_number BETWEEN ? AND ? GROUP BY case_number"""
    for case, label, recording, _ in connection.execute(query, span):
        if label is not None:
            entries["review"][case - first] = texts.index(label)
            entries["review_at"][case - first] = recording
    ledger.write(connection, rule, place, entries)
    return rows
