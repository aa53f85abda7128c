"""Each case's latest review and outcome, kept a chunk at a time beside their tallies."""

import sqlite3
import zlib

import numpy as np
import pandas as pd

from rejectwidgets.deployment import cases
from rejectwidgets.deployment.checksums import sealed, unsealed
from rejectwidgets.deployment.database import one
from rejectwidgets.deployment.tallies import ENTRY, TALLY, UNKNOWN, tally, truth_of
from rejectwidgets.rule.decision_rule import DecisionRule


def blank(size: int) -> np.ndarray:
    entries = np.zeros(size, ENTRY)
    entries["review"] = entries["outcome"] = UNKNOWN
    return entries


def start(connection: sqlite3.Connection, rule: DecisionRule, batch: int) -> None:
    """Enter a new batch, of which nothing is known."""
    for place in cases.places_in(connection, batch):
        write(connection, rule, place, blank(place.size))


def read(connection: sqlite3.Connection, place: cases.Place) -> np.ndarray:
    blob = one(connection, "SELECT entries FROM ledger WHERE first_case = ?", place.first)
    return np.frombuffer(zlib.decompress(unsealed(blob)), ENTRY).copy()


def write(
    connection: sqlite3.Connection, rule: DecisionRule, place: cases.Place, entries: np.ndarray
) -> None:
    sums = tally(rule, cases.read_chunk(connection, place, "decisions"), entries)
    blobs = sealed(sums.tobytes()), sealed(zlib.compress(entries.tobytes(), 1))
    connection.execute(
        "REPLACE INTO ledger VALUES (?, ?, ?, ?)", (place.first, place.batch, *blobs)
    )


def tallies(connection: sqlite3.Connection) -> pd.DataFrame:
    """Return every chunk's tallies, with their `batch` and `truth`."""
    stored = connection.execute("SELECT batch, tallies FROM ledger ORDER BY first_case").fetchall()
    parts = [unsealed(blob) for _, blob in stored]
    sums = np.frombuffer(b"".join(parts), TALLY)
    sizes = np.array([len(part) // TALLY.itemsize for part in parts], int)
    batch = np.array([batch for batch, _ in stored], int).repeat(sizes)
    return pd.DataFrame(sums).assign(batch=batch, truth=truth_of(sums))
