"""The cases that wait for a person."""

import sqlite3
from typing import Any

import numpy as np
import pandas as pd

from rejectwidgets.data.columns import made_unique
from rejectwidgets.data.writing import DECISION_PREFIX
from rejectwidgets.deployment import cases
from rejectwidgets.deployment.cases import ANSWER
from rejectwidgets.deployment.rules import Rules
from rejectwidgets.estimators.decision_rule import DecisionRule

BATCH, LABEL = f"{DECISION_PREFIX}batch", f"{DECISION_PREFIX}label"
ORDER = "ORDER BY priority DESC, tie_break"


def waiting(
    connection: sqlite3.Connection, rules: Rules, *, limit: int | None, blind: bool
) -> pd.DataFrame:
    """Return the queue. No column, such as the doubt, tells an audit from a rejection."""
    query = f"SELECT case_number FROM queue WHERE waiting {ORDER} LIMIT ?"
    numbers = [case[0] for case in connection.execute(query, (-1 if limit is None else limit,))]
    if not numbers:
        index = pd.Index([], name=next(iter(id_names(connection)), "case"))
        return pd.DataFrame(index=index, columns=[ANSWER, BATCH, *([] if blind else [LABEL])])
    rows = cases.read_rows(connection, numbers)
    stored = cases.read_decisions(connection, numbers).reset_index(drop=True)
    names = dict(connection.execute("SELECT number, name FROM batches").fetchall())
    ours = pd.DataFrame({ANSWER: None, BATCH: stored["batch"].map(names)})
    if not blind:
        advice = [
            _advice(rules.of_batch(connection, int(batch)), rows.iloc[part.index], part["label"])
            for batch, part in stored.groupby("batch")
        ]
        ours = ours.join(pd.concat(advice))
    taken = [rows.index.name, *ours.columns]
    rows.columns = made_unique([*taken, *rows.columns])[len(taken) :]
    return pd.concat([ours.set_axis(rows.index), rows], axis=1)


def shortlists(rule: DecisionRule, rows: pd.DataFrame) -> list[tuple[Any, ...]] | None:
    """List at least two labels for each case, as a list of one would give an audit away."""
    if rule.shortlist_calibration is None or len(rule.classes_) == 2:
        return None
    decisions = rule.policy.apply(rule.predictions(rows))
    lengths = rule.shortlist_calibration.shortlists(decisions).map(len).clip(lower=2)
    ranked = rule.classes_[np.argsort(-decisions.posterior, axis=1, kind="stable")].tolist()
    return [tuple(labels[:length]) for labels, length in zip(ranked, lengths, strict=True)]


def _advice(rule: DecisionRule, rows: pd.DataFrame, positions: pd.Series) -> pd.DataFrame:
    advice = pd.DataFrame({LABEL: rule.classes_[positions]}, positions.index)
    if (lists := shortlists(rule, rows)) is not None:
        advice[f"{DECISION_PREFIX}shortlist"] = [", ".join(map(str, each)) for each in lists]
    return advice


def id_names(connection: sqlite3.Connection) -> list[str]:
    """Return what the ids have been called, the latest name first."""
    query = "SELECT id_name FROM batches GROUP BY id_name ORDER BY max(number) DESC"
    return [found[0] for found in connection.execute(query)]
