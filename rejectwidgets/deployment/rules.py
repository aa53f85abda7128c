"""The rules that a deployment has used, and the bounds that its alarms hold them to."""

import json
import sqlite3
from collections.abc import Iterable
from datetime import UTC, datetime
from io import BytesIO
from typing import Any

import pandas as pd

from rejectwidgets.analysis.inputs import read_share
from rejectwidgets.analysis.threshold import Constraint
from rejectwidgets.deployment.checksums import sealed, unsealed
from rejectwidgets.deployment.database import frame_of, insert, now, one
from rejectwidgets.notices import EstimateWarning, warn
from rejectwidgets.rule.decision_rule import DecisionRule
from rejectwidgets.storage import load, to_bytes

_COUNTS = ("rows", "rejected", "accepted", "errors")
_SELECT = f"""SELECT number, id, max_risk, watched_labels, max_reject_rate, max_miss_rate, positive,
classes, reviewer_error, {", ".join(f"tuning_{name}" for name in _COUNTS)} FROM rules"""


class Rules:
    """Loads each of a file's rules once: they never change."""

    def __init__(self, trusted: Iterable[str]) -> None:
        self._trusted = [trusted] if isinstance(trusted, str) else list(trusted)
        self._loaded: dict[int, DecisionRule] = {}

    def load(self, connection: sqlite3.Connection, number: int) -> DecisionRule:
        if number not in self._loaded:
            file = one(connection, "SELECT file FROM rules WHERE number = ?", number)
            self._loaded[number] = self.read(unsealed(file))
        return self._loaded[number]

    def read(self, file: bytes) -> DecisionRule:
        return load(BytesIO(file), trusted=self._trusted)

    def in_use(self, connection: sqlite3.Connection) -> DecisionRule:
        return self.load(connection, in_use(connection)["number"])

    def of_batch(self, connection: sqlite3.Connection, batch: int) -> DecisionRule:
        number = one(connection, "SELECT rule FROM batches WHERE number = ?", batch)
        return self.load(connection, number)

    def entry(self, rule: object, max_risk: float | None) -> dict[str, object]:
        """Check a rule, and return its row of the table. Loading it shows that it can be."""
        if not isinstance(rule, DecisionRule):
            raise TypeError(
                f"The rule is a {type(rule).__name__}. Give a study's `model`; for a fitted "
                "classifier, Study(table, target, model=classifier).model."
            )
        file = to_bytes(rule)
        for notice in rule.notices:
            warn(EstimateWarning(notice))
        asked = rule.threshold.constraint or Constraint()
        counts = rule.tuning_counts or {}
        labels = [str(label) for label in rule.classes_]
        return {
            "id": self.read(file).id,
            "max_risk": asked.max_risk if max_risk is None else read_share(max_risk, "max_risk"),
            "watched_labels": json.dumps(labels if asked.per_class and asked.max_risk else []),
            "max_reject_rate": asked.max_reject_rate,
            **{f"tuning_{name}": counts.get(name, 0) for name in _COUNTS},
            **particulars(rule),
            "file": sealed(file),
        }


def particulars(rule: DecisionRule) -> dict[str, object]:
    """Return what the figures and alarms need of a rule, so that they needn't load it."""
    asked, labels = rule.threshold.constraint or Constraint(), rule.classes_.tolist()
    return {
        "max_miss_rate": asked.max_miss_rate,
        "positive": labels.index(asked.positive) if asked.positive in labels else None,
        "classes": json.dumps([str(label) for label in rule.classes_]),
        "reviewer_error": rule.costs.reviewer_error,
    }


def in_use(connection: sqlite3.Connection) -> Any:
    """Return the row of the rule in use; None only while the file is being made."""
    return connection.execute(f"{_SELECT} WHERE taken_back IS NULL ORDER BY number DESC").fetchone()


def every_rule(connection: sqlite3.Connection) -> list[sqlite3.Row]:
    return connection.execute(_SELECT).fetchall()


def is_in_use(connection: sqlite3.Connection, entry: dict[str, object]) -> bool:
    present = in_use(connection)
    is_same = present is not None and present["id"] == entry["id"]
    return is_same and entry["max_risk"] in (None, present["max_risk"])


def adopt(connection: sqlite3.Connection, entry: dict[str, object]) -> None:
    """Put a rule in use. One that states no bound is held to its predecessor's."""
    if is_in_use(connection, entry):
        return
    present = in_use(connection)
    if entry["max_risk"] is None and present is not None:
        entry = entry | {"max_risk": present["max_risk"]}
    insert(connection, "rules", adopted=now(), **entry)


def take_back(connection: sqlite3.Connection) -> None:
    if one(connection, "SELECT count(*) FROM rules WHERE taken_back IS NULL") < 2:
        raise ValueError("There is no earlier rule to go back to. Adopt another rule instead.")
    latest = in_use(connection)["number"]
    moment = datetime.now(UTC).isoformat()  # finer than a second, as `restore` goes by the order
    connection.execute("UPDATE rules SET taken_back = ? WHERE number = ?", (moment, latest))


def restore(connection: sqlite3.Connection) -> None:
    """It is the same row again, so that its batches and its alarms come back with it."""
    query = "SELECT number FROM rules WHERE number > ? ORDER BY taken_back DESC, number"
    if (latest := one(connection, query, in_use(connection)["number"])) is None:
        raise ValueError("No rule has been taken back since the one in use was adopted.")
    connection.execute("UPDATE rules SET taken_back = NULL WHERE number = ?", (latest,))


def history(connection: sqlite3.Connection) -> pd.DataFrame:
    rules = frame_of(
        connection,
        """SELECT id AS rule, adopted, taken_back, max_risk,
            (SELECT count(*) FROM batches WHERE rule = rules.number) AS batches,
            number = (SELECT max(number) FROM rules WHERE taken_back IS NULL) AS in_use
        FROM rules ORDER BY number""",
    )
    return rules.astype({"in_use": bool, "max_risk": float})
