"""The cases that wait for a person."""

import sqlite3

import numpy as np
import pandas as pd

from rejectwidgets.analysis.shortlist import most_probable, shortlist_text
from rejectwidgets.data.names import made_unique
from rejectwidgets.data.writing import DECISION_PREFIX
from rejectwidgets.deployment import cases
from rejectwidgets.deployment.batches import LISTED
from rejectwidgets.deployment.cases import ANSWER
from rejectwidgets.deployment.rules import Rules
from rejectwidgets.rule.decision_rule import DecisionRule

BATCH, LABEL, SHORTLIST = (DECISION_PREFIX + name for name in ("batch", "label", "shortlist"))
ORDER = "ORDER BY priority DESC, tie_break"


def waiting(
    connection: sqlite3.Connection, rules: Rules, *, limit: int | None, blind: bool
) -> pd.DataFrame:
    """Return the queue. No column, such as the doubt, tells an audit from a rejection."""
    query = f"SELECT case_number FROM queue WHERE waiting {ORDER} LIMIT ?"
    most = -1 if limit is None or limit >= 2**63 else limit
    numbers = [case[0] for case in connection.execute(query, (most,))]
    if not numbers:
        index = pd.Index([], name=next(iter(id_names(connection)), "case"))
        return pd.DataFrame(index=index, columns=[ANSWER, BATCH, *([] if blind else [LABEL])])
    rows = cases.read_rows(connection, numbers)
    stored = cases.read_decisions(connection, numbers).reset_index(drop=True)
    names = dict(connection.execute("SELECT number, name FROM batches").fetchall())
    ours = pd.DataFrame({ANSWER: None, BATCH: stored["batch"].map(names)})
    if not blind:
        parts = [
            advice(rules.of_batch(connection, int(batch)), rows.iloc[part.index], part)
            for batch, part in stored.groupby("batch")
        ]
        ours = ours.join(pd.concat(parts))
        if SHORTLIST in ours:
            ours[SHORTLIST] = ours[SHORTLIST].map(shortlist_text, na_action="ignore")
    taken = [rows.index.name, *ours.columns]
    rows.columns = made_unique([*taken, *rows.columns])[len(taken) :]
    return pd.concat([ours.set_axis(rows.index), rows], axis=1)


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


def id_names(connection: sqlite3.Connection) -> list[str]:
    """Return what the ids have been called, the latest name first."""
    query = "SELECT id_name FROM batches GROUP BY id_name ORDER BY max(number) DESC"
    return [found[0] for found in connection.execute(query)]
