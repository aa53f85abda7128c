"""A batch's columns, beside the rows that the rule was trained on."""

import sqlite3
from typing import NamedTuple

import numpy as np
import pandas as pd

from rejectwidgets.core.alarms import total_variation
from rejectwidgets.data.profile import KINDS
from rejectwidgets.deployment.database import frame_of
from rejectwidgets.estimators.decision_rule import DecisionRule
from rejectwidgets.estimators.rule_rows import schema_of

# A range that was fitted to the train rows flatters them: left out, the two extremes may be beyond.
_EXTREMES = 2

Check = tuple[str, str, int, int, int]  # as in the table column_checks


class ColumnFigures(NamedTuple):
    checks: list[Check]
    shifts: list[tuple[str, float]]


def measure(rule: DecisionRule, rows: pd.DataFrame) -> ColumnFigures:
    """Count the faulty cells of each column that has a profile, and find how far it has moved."""
    figures = ColumnFigures([], [])
    by_name = dict(rows.items())
    for field in schema_of(rule).fields:
        if (profile := field.profile) is None:
            continue
        name, column = str(field.name), by_name[field.name]
        for kind, count in zip(KINDS, field.count(column), strict=True):
            if kind == "unseen" and field.kind != "category":
                continue
            if kind == "range" and field.kind not in ("number", "date"):
                continue
            usual = getattr(profile, kind) + (_EXTREMES if kind == "range" else 0)
            figures.checks.append((name, kind, int(count), usual, profile.n_rows))
        if profile.counts:
            distance = total_variation(field.histogram(column), np.array(profile.counts))
            figures.shifts.append((name, distance))
    return figures


def write(connection: sqlite3.Connection, batch: int, figures: ColumnFigures) -> None:
    checks, shifts = ([(batch, *values) for values in rows] for rows in figures)
    connection.executemany("INSERT INTO column_checks VALUES (?, ?, ?, ?, ?, ?)", checks)
    connection.executemany("INSERT INTO column_shifts VALUES (?, ?, ?)", shifts)


def checks(connection: sqlite3.Connection, batch: int) -> list[Check]:
    query = "SELECT name, kind, count, train_count, train_rows FROM column_checks WHERE batch = ?"
    return connection.execute(query, (batch,)).fetchall()


def shifts(connection: sqlite3.Connection) -> pd.DataFrame:
    """Return a row for each batch and a column for each column, the most moved of late first."""
    long = frame_of(connection, "SELECT batch, name, distance FROM column_shifts")
    names = dict(connection.execute("SELECT number, name FROM batches ORDER BY number").fetchall())
    wide = long.pivot_table("distance", "batch", "name").reindex(list(names)).astype(float)
    order = wide.dropna(how="all").tail(3).mean().sort_values(ascending=False, kind="stable").index
    return wide[order].set_axis(pd.Index(names.values(), name="batch")).rename_axis(columns=None)
