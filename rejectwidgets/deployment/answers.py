"""Record what reviewers answer, and the outcomes that turn out to be true."""

import sqlite3
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from rejectwidgets.core.labels import listed, plain
from rejectwidgets.data.names import loosely
from rejectwidgets.data.values import text_of
from rejectwidgets.deployment import cases, ledger, notes
from rejectwidgets.deployment.database import begin_recording, frame_of, one
from rejectwidgets.deployment.rules import Rules
from rejectwidgets.deployment.tallies import NO_CLASS, UNKNOWN
from rejectwidgets.notices import DataWarning, InputError, Notice, warn

NONE_OF_THESE = "none of these"  # as people type and see it. It is stored as ""


_STANDING = """SELECT case_number, label, reviewer, recorded, recording
    FROM answers AS latest JOIN recordings ON recordings.number = recording
    WHERE label IS NOT NULL AND latest.number = (
        SELECT max(number) FROM answers WHERE case_number = latest.case_number
    )"""


class Answer(NamedTuple):
    label: str
    reviewer: str | None
    recorded: str
    recording: int


@dataclass(frozen=True)
class Receipt:
    """How many labels were `new`, `corrected` an earlier one, were `unchanged`, or `blank`.

    `outdated` counts a sheet's answers that were recorded before and have been corrected since,
    and `notes` the new ones that it brought.
    """

    new: int = 0
    corrected: int = 0
    unchanged: int = 0
    blank: int = 0
    outdated: int = 0
    notes: int = 0

    def __str__(self) -> str:
        counts = {
            word: n for word, n in vars(self).items() if n or word not in ("outdated", "notes")
        }
        return ", ".join(f"{n:,} {word}" for word, n in counts.items())


def record(
    connection: sqlite3.Connection,
    rules: Rules,
    labels: pd.Series,
    reviewer: str | None,
    kind: str = "answers",
) -> Receipt:
    """Record labels by case id. `kind` is "answers", "sheet" (answers too) or "outcomes"."""
    spelling, spellings = _spellings(labels)
    given = spelling >= 0
    counts = {"new": 0, "corrected": 0, "unchanged": 0, "outdated": 0}
    field, recording = "outcome" if kind == "outcomes" else "review", 0
    index = labels.index if given.all() else labels.index[given]
    log: list[tuple[int, int, str]] = []  # a position in the index, a case and its label
    for place, named, rows, codes in _by_chunk(
        connection, rules, index, spelling[given], spellings
    ):
        rule, entries = rules.of_batch(connection, place.batch), ledger.read(connection, place)
        texts = stored_texts(rule.classes_)
        earlier = entries[field][rows]
        is_new, changes = earlier == UNKNOWN, earlier != codes
        counts["unchanged"] += int((~changes).sum())
        if kind == "sheet":
            for i in np.flatnonzero(changes & ~is_new):
                changes[i] = not _was_given(connection, place.first + rows[i], texts[codes[i]])
                counts["outdated"] += int(not changes[i])
        counts["new"] += int(is_new.sum())
        counts["corrected"] += int((changes & ~is_new).sum())
        if changes.any():
            recording = recording or begin_recording(
                connection, kind.replace("sheet", "answers"), reviewer
            )
            rows, codes = rows[changes], codes[changes]
            entries[field][rows], entries[f"{field}_at"][rows] = codes, recording
            ledger.write(connection, rule, place, entries)
            if field == "review":
                numbers = (place.first + rows).tolist()
                log += zip(named[changes].tolist(), numbers, texts[codes], strict=True)
    _log(connection, recording, [(case, label) for _, case, label in sorted(log)])
    return Receipt(**counts, blank=int((~given).sum()))


def warn_if_outdated(receipt: Receipt) -> None:
    if receipt.outdated:
        cause = (
            f"{receipt.outdated:,} of the sheet's answers were recorded before and have been "
            "corrected since. The corrections stand."
        )
        remedy = "To return to such an answer, give it again for that case alone, not in a table."
        warn(DataWarning(Notice("outdated answers", cause, remedy)))


def record_notes(connection: sqlite3.Connection, texts: pd.Series, reviewer: str | None) -> int:
    """Record a sheet's notes by case id, and count the new ones."""
    texts = texts.dropna().map(text_of)
    texts = texts[texts != ""]
    numbers = _case_numbers(connection, texts.index).tolist()
    return notes.add(connection, zip(numbers, texts, strict=True), reviewer)


def standing(connection: sqlite3.Connection, case: int) -> Answer | None:
    """Return a case's latest answer, unless that was withdrawn."""
    found = connection.execute(f"{_STANDING} AND case_number = ?", (case,)).fetchone()
    return found and _answer(*found[1:])


def given_by(
    connection: sqlite3.Connection, reviewer: str | None, count: int, start: int
) -> list[tuple[str, Answer]]:
    """Return a page of a reviewer's standing answers with their cases' ids, the latest first."""
    query = f"{_STANDING} AND reviewer IS ? ORDER BY latest.number DESC LIMIT ? OFFSET ?"
    found = connection.execute(query, (reviewer, count, start)).fetchall()
    ids = cases.read_ids(connection, np.array([each[0] for each in found], int))
    return [(case, _answer(*each[1:])) for case, each in zip(ids, found, strict=True)]


def _answer(label: str, reviewer: str | None, recorded: str, recording: int) -> Answer:
    return Answer(label or NONE_OF_THESE, reviewer, recorded, recording)


def withdraw(
    connection: sqlite3.Connection,
    rules: Rules,
    case: int,
    reviewer: str | None,
    earlier: Answer | None,
) -> None:
    """Put a case back in the queue, or give it back an earlier answer. Its history stays."""
    [(place, _)] = cases.places_of(connection, np.array([case]))
    rule, entries = rules.of_batch(connection, place.batch), ledger.read(connection, place)
    _log(connection, begin_recording(connection, "answers", reviewer), [(case, None)])
    code, recording = UNKNOWN, 0
    if earlier is not None:
        texts, recording = stored_texts(rule.classes_).tolist(), earlier.recording
        code = texts.index(earlier.label) if earlier.label in texts else NO_CLASS
        _log(connection, recording, [(case, texts[code])])
    row = case - place.first
    entries["review"][row], entries["review_at"][row] = code, recording
    ledger.write(connection, rule, place, entries)


def stored_texts(classes: np.ndarray) -> np.ndarray:
    """Return the text that is stored for each code of a label: NO_CLASS is the last but one."""
    return np.array([*map(str, classes), "", None], dtype=object)


def history(connection: sqlite3.Connection, rules: Rules) -> pd.DataFrame:
    """Return every answer ever given, in order, on the cases' ids."""
    log = frame_of(
        connection,
        """SELECT case_number, batches.number AS batch_number, name AS batch, label, reviewer,
            recorded
        FROM answers JOIN recordings ON recordings.number = recording
        JOIN batches ON batches.number = (
            SELECT batch FROM chunks WHERE first_case <= case_number ORDER BY first_case DESC
        ) ORDER BY answers.number""",
    )
    log["label"] = labels_of(connection, rules, log.pop("batch_number"), log["label"])
    numbers = log.pop("case_number")
    log["latest"] = ~numbers.duplicated(keep="last")
    log[notes.NOTE] = notes.texts(connection, numbers.tolist())
    return log.set_axis(cases.read_rows(connection, numbers).index)


def final_labels(
    connection: sqlite3.Connection, batch: int, classes: np.ndarray, stored: pd.DataFrame
) -> pd.DataFrame:
    """Return each case's answer, its reviewer, and the label to act on: none while one waits."""
    places = cases.places_in(connection, batch)
    entries = np.concatenate([ledger.blank(0), *(ledger.read(connection, at) for at in places)])
    labels, review = np.array([*classes, NONE_OF_THESE, None], dtype=object), entries["review"]
    reviewers = dict(connection.execute("SELECT number, reviewer FROM recordings").fetchall())
    decided = np.where(stored["rejected"], UNKNOWN, stored["label"])
    columns = {
        "answer": labels[review],
        "reviewer": pd.Series(entries["review_at"]).map(reviewers),
        "final": labels[np.where(review == UNKNOWN, decided, review)],
    }
    return pd.DataFrame(columns)


def labels_of(
    connection: sqlite3.Connection, rules: Rules, batches: pd.Series, texts: pd.Series
) -> pd.Series:
    """Turn stored labels back into the classes of the rules that decided those batches."""
    classes = {"": NONE_OF_THESE} | {
        str(label): plain(label)
        for batch in batches.unique().tolist()
        for label in rules.of_batch(connection, batch).classes_
    }
    return pd.Series([classes.get(text) for text in texts], texts.index)


def _spellings(labels: pd.Series) -> tuple[np.ndarray, list[object]]:
    """Return each label's position among the distinct ones, or -1 for a blank; and those."""
    try:
        spelling, distinct = pd.factorize(labels)
    except TypeError:  # a list, say, which is then named as no class
        spelling, distinct = pd.factorize(labels.map(str, na_action="ignore"))
    spellings = distinct.tolist()
    blanks = [i for i, label in enumerate(spellings) if not str(label).strip()]
    return np.where(np.isin(spelling, blanks), -1, spelling), spellings


def _by_chunk(
    connection: sqlite3.Connection,
    rules: Rules,
    index: pd.Index,
    spelling: np.ndarray,
    spellings: list[object],
) -> Iterator[tuple[cases.Place, np.ndarray, np.ndarray, np.ndarray]]:
    """Yield a chunk; its cases' positions in the index and in it; and their labels' codes."""
    numbers = _case_numbers(connection, index)
    order = np.argsort(numbers)
    numbers = numbers[order]
    for place, here in cases.places_of(connection, numbers):
        classes, named = rules.of_batch(connection, place.batch).classes_, order[here]
        inverse, used = pd.factorize(spelling[named])
        found = list(map(_class_finder(classes), (spellings[i] for i in used)))
        if None in found:
            wrong = named[np.argmax(inverse == found.index(None))]
            cause = (
                f"The label for case {plain(index[wrong])!r} is "
                f"{plain(spellings[spelling[wrong]])!r}, which is none of the classes "
                f"{listed(classes)}. Nothing was recorded."
            )
            remedy = f"Correct it, leave it blank, or give {NONE_OF_THESE!r}."
            raise InputError(Notice("unknown label", cause, remedy))
        rows, codes = numbers[here] - place.first, np.array(found)[inverse]
        is_first = np.diff(rows, prepend=-1) > 0
        if (torn := ~is_first & (np.diff(codes, prepend=0) != 0)).any():
            cause = (
                f"The cases {listed(index[named[torn]].unique(), 5)} have two different answers. "
                "Nothing was recorded."
            )
            raise InputError(Notice("two labels", cause, "Keep one for each."))
        yield place, named[is_first], rows[is_first], codes[is_first]


def _case_numbers(connection: sqlite3.Connection, index: pd.Index) -> np.ndarray:
    if index.empty:
        return np.zeros(0, int)
    ids = cases.id_array(index)
    numbers = cases.numbers_of(connection, ids)
    if len(missed := np.flatnonzero(numbers == 0)):
        # An id like a formula was written behind an apostrophe, and pandas may make 17 into 17.0.
        again = [case.removeprefix("'").removesuffix(".0") for case in ids.take(missed).to_pylist()]
        numbers[missed] = cases.numbers_of(connection, pa.array(again))
    if len(missed := np.flatnonzero(numbers == 0)):
        unknown = listed(ids.take(missed).to_pylist(), 5)
        remedy = (
            "Use the ids of the decided cases. If a spreadsheet changed them, as 007 to 7 or 1023 "
            "to 1,023, use xlsx."
        )
        cause = f"No case has the id {unknown}, so nothing was recorded."
        raise InputError(Notice("case ids", cause, remedy))
    return numbers


def _class_finder(classes: np.ndarray) -> Callable[[object], int | None]:
    """Match an answer as typed: 1.0 is 1, and case counts only where it tells classes apart."""
    exact: Mapping[str, int] = {text_of(label): k for k, label in enumerate(classes)}
    spellings = [loosely(text_of(label)) for label in classes]
    loose = {text: k for k, text in enumerate(spellings) if spellings.count(text) == 1}
    numeric = {float(label): k for k, label in enumerate(classes) if classes.dtype.kind in "biuf"}

    def position(answer: object) -> int | None:
        text = text_of(answer)
        if text in exact:
            return exact[text]
        found = loose.get(loosely(text.removeprefix("'")))
        if found is None and loosely(text) == NONE_OF_THESE:
            return NO_CLASS
        if found is None and numeric:
            return numeric.get(pd.to_numeric(text, errors="coerce"))
        return found

    return position


def _was_given(connection: sqlite3.Connection, case: int, label: str) -> bool:
    query = "SELECT 1 FROM answers WHERE case_number = ? AND label = ?"
    return bool(one(connection, query, int(case), label))


def _log(
    connection: sqlite3.Connection, recording: int, pairs: list[tuple[int, str | None]]
) -> None:
    connection.executemany(
        "INSERT INTO answers (recording, case_number, label) VALUES (?, ?, ?)",
        ((recording, *pair) for pair in pairs),
    )
    connection.executemany(
        "UPDATE queue SET waiting = ? WHERE case_number = ?",
        ((label is None, number) for number, label in pairs),
    )
