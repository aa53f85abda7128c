"""The cases that wait for a person."""

import sqlite3
from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rejectwidgets.analysis.shortlist import most_probable, shortlist_text
from rejectwidgets.data.names import loosely, made_unique
from rejectwidgets.data.reading.forms import has_decimal_comma
from rejectwidgets.data.reading.origin import Origin
from rejectwidgets.data.writing import DECISION_PREFIX
from rejectwidgets.deployment import cases, notes
from rejectwidgets.deployment.batches import LISTED
from rejectwidgets.deployment.cases import ANSWER
from rejectwidgets.deployment.database import one
from rejectwidgets.deployment.rules import Rules
from rejectwidgets.rule.decision_rule import DecisionRule
from rejectwidgets.storage.tables import read_table

BATCH, LABEL, SHORTLIST = (DECISION_PREFIX + name for name in ("batch", "label", "shortlist"))
ORDER = "ORDER BY priority DESC, tie_break"


@dataclass(frozen=True)
class Progress:
    """How much of the queue is answered, from the earliest batch that still had waiting cases."""

    answered: int = 0
    total: int = 0
    first_case: int = 0
    last_case: int = 0
    last_answer: int = 0

    def updated(self, connection: sqlite3.Connection) -> "Progress":
        """Count anew after a new batch. Otherwise read only the new answers, as a queue is long."""
        last_case = one(connection, "SELECT max(case_number) FROM queue") or 0
        last_answer = one(connection, "SELECT max(number) FROM answers") or 0
        query = """SELECT total((label IS NOT NULL) - ((
                SELECT label FROM answers
                WHERE case_number = new.case_number AND number < new.number ORDER BY number DESC
            ) IS NOT NULL)), min(case_number)
            FROM answers AS new NOT INDEXED CROSS JOIN queue USING (case_number) WHERE number > ?"""
        if last_case == self.last_case:
            gained, first = connection.execute(query, (self.last_answer,)).fetchone()
            if first is None or first >= self.first_case:
                return replace(self, answered=self.answered + int(gained), last_answer=last_answer)
        oldest = one(connection, "SELECT min(case_number) FROM queue WHERE waiting") or last_case
        query = """SELECT min(first_case) FROM chunks WHERE batch = (
            SELECT batch FROM chunks WHERE first_case <= ? ORDER BY first_case DESC)"""
        first = one(connection, query, oldest) or 0
        query = "SELECT total(NOT waiting), count(*) FROM queue WHERE case_number >= ?"
        answered, total = connection.execute(query, (first,)).fetchone()
        return Progress(int(answered), total, first, last_case, last_answer)


def waiting(
    connection: sqlite3.Connection,
    rules: Rules,
    *,
    limit: int | None,
    blind: bool,
    written: bool = False,
) -> pd.DataFrame:
    """Return the queue. No column, such as the doubt, tells an audit from a rejection."""
    query = f"SELECT case_number FROM queue WHERE waiting {ORDER} LIMIT ?"
    most = -1 if limit is None or limit >= 2**63 else limit
    numbers = [case[0] for case in connection.execute(query, (most,))]
    if not numbers:
        index = pd.Index([], name=next(iter(id_names(connection)), "case"))
        return pd.DataFrame(
            index=index, columns=[ANSWER, notes.NOTE, BATCH, *([] if blind else [LABEL])]
        )
    rows = cases.read_rows(connection, numbers)
    stored = cases.read_decisions(connection, numbers).reset_index(drop=True)
    names = dict(connection.execute("SELECT number, name FROM batches").fetchall())
    ours = pd.DataFrame({ANSWER: None, BATCH: stored["batch"].map(names)})
    note = notes.OUR_NOTE if notes.NOTE in map(loosely, [rows.index.name, *rows]) else notes.NOTE
    ours.insert(1, note, pd.Series(notes.texts(connection, numbers), dtype=object))
    if not blind:
        parts = [
            advice(rules.of_batch(connection, int(batch)), rows.iloc[part.index], part)
            for batch, part in stored.groupby("batch")
        ]
        ours = ours.join(pd.concat(parts))
        if SHORTLIST in ours:
            ours[SHORTLIST] = ours[SHORTLIST].map(shortlist_text, na_action="ignore")
    if written:
        rows = cases.read_rows(connection, numbers, written=True)
    deciding = [rules.of_batch(connection, int(batch)) for batch in stored["batch"].unique()]
    rows = rows[visible_columns(rows, *deciding)]
    taken = [rows.index.name, *ours.columns]
    rows.columns = made_unique([*taken, *rows.columns])[len(taken) :]
    return pd.concat([ours.set_axis(rows.index), rows], axis=1)


def visible_columns(rows: pd.DataFrame, *rules: DecisionRule) -> list[Hashable]:
    """List the columns that a reviewer may see. A model's scores would give the audits away."""
    scores = {
        loosely(name) for rule in rules if rule.classifier is None for name in rule.model.columns
    }
    return [name for name in rows.columns if loosely(name) not in scores]


def advice(rule: DecisionRule, rows: pd.DataFrame, stored: pd.DataFrame) -> pd.DataFrame:
    """Return the model's label of some cases and, among more than two classes, their shortlists."""
    columns = pd.DataFrame({LABEL: rule.classes_[stored["label"]]}, stored.index)
    if rule.shortlist_calibration is None or len(rule.classes_) == 2:
        return columns
    decisions = rule.decisions(rule.schema.read(rows))
    # Where no length is stored, a list of one would give an audit away.
    own = rule.shortlist_calibration.lengths(decisions).clip(min=2)
    lengths = np.nan_to_num(stored.get(LISTED, 0)).astype(int)
    columns[SHORTLIST] = most_probable(decisions, np.where(lengths, lengths, own)).to_numpy()
    return columns


def separator(connection: sqlite3.Connection) -> str:
    """Return the one for CSV: a spreadsheet that has decimal commas expects semicolons."""
    first = one(connection, "SELECT max(first_case) FROM chunks")
    if first is None:
        return ","
    [(place, _)] = cases.places_of(connection, np.array([first]))
    latest = read_table(cases.read_chunk(connection, place, "rows").slice(0, 1))
    return ";" if has_decimal_comma(Origin.of(latest).forms) else ","


def id_names(connection: sqlite3.Connection) -> list[str]:
    """Return what the ids have been called, the latest name first."""
    query = "SELECT id_name FROM batches GROUP BY id_name ORDER BY max(number) DESC"
    return [found[0] for found in connection.execute(query)]
