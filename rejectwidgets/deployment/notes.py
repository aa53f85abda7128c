"""What reviewers write about a case. Notes are only ever added."""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from rejectwidgets.deployment.database import begin_recording, insert

NOTE = "note"
OUR_NOTE = "reviewer_note"  # where the cases have a column `note` of their own


class Note(NamedTuple):
    text: str
    reviewer: str | None
    recorded: str


def add(
    connection: sqlite3.Connection, notes: Iterable[tuple[int, str]], reviewer: str | None
) -> int:
    """Add the lines that each case lacks, since a sheet brings the old ones back. Count them."""
    n_added = recording = 0
    for case, text in notes:
        known = {line for note in of_case(connection, case) for line in note.text.split("\n")}
        known |= {f"'{line}" for line in known}  # as CSV has what looks like a formula
        lines = [line for line in map(str.strip, text.splitlines()) if line and line not in known]
        if lines:
            recording = recording or begin_recording(connection, "answers", reviewer)
            note = "\n".join(lines)
            n_added += bool(
                insert(connection, "notes", recording=recording, case_number=case, note=note)
            )
    return n_added


def of_case(connection: sqlite3.Connection, case: int) -> list[Note]:
    query = """SELECT note, reviewer, recorded FROM notes
        JOIN recordings ON recordings.number = recording WHERE case_number = ?
        ORDER BY notes.number"""
    return [Note(*found) for found in connection.execute(query, (case,))]


def texts(connection: sqlite3.Connection, cases: Iterable[int]) -> list[str | None]:
    """Return each case's notes as one text, a line each."""
    found: dict[int, str] = {}
    for case, note in connection.execute("SELECT case_number, note FROM notes ORDER BY number"):
        found[case] = f"{found[case]}\n{note}" if case in found else note
    return list(map(found.get, cases))
