"""A batch's columns, beside the rows that the rule was trained on."""

import sqlite3
from typing import NamedTuple

import numpy as np
import pandas as pd

from rejectwidgets.columns.profile import KINDS
from rejectwidgets.core.alarms import total_variation
from rejectwidgets.deployment.database import frame_of
from rejectwidgets.rule.decision_rule import DecisionRule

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
    for column in rule.schema:
        if (profile := column.profile) is None:
            continue
        name, cells = str(column.name), by_name[column.name]
        for kind, count in zip(KINDS, column.count(cells), strict=True):
            if kind in column.faults:
                usual = getattr(profile, kind) + (_EXTREMES if kind == "range" else 0)
                figures.checks.append((name, kind, int(count), usual, profile.n_rows))
        distance = total_variation(column.histogram(cells), np.array(profile.counts))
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
