"""Decide a batch, and record it whole."""

import sqlite3
from dataclasses import dataclass
from datetime import date
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from rejectwidgets.analysis.capacity import limited
from rejectwidgets.analysis.decisions import Decisions
from rejectwidgets.core.capacity import disguised, draw_audits, share_capacity
from rejectwidgets.core.rule import outcome_costs
from rejectwidgets.data.names import loosely, made_unique
from rejectwidgets.data.writing import DECISION_PREFIX
from rejectwidgets.deployment import cases, drift, ledger, notes
from rejectwidgets.deployment.answers import final_labels
from rejectwidgets.deployment.database import insert, now, one
from rejectwidgets.deployment.rules import Rules
from rejectwidgets.deployment.tallies import GROUP, STAKE
from rejectwidgets.notices import InputError, Notice
from rejectwidgets.rule.decision_rule import DecisionRule

SHOWN = ["label", "rejected", "confidence", "doubt", "expected_cost", "audit"]
LISTED = "listed"  # among the stored decisions: the length of a case's shortlist


@dataclass(frozen=True, eq=False, kw_only=True)
class Batch:
    """All that is to be written. It is made first, so that the file is locked only briefly."""

    ids: list[str]
    totals: dict[str, Any]  # its row of the table of batches
    stored: pd.DataFrame  # its decisions
    chunks: list[cases.Chunk]
    queue: list[tuple[int, float, int]]  # position, priority and tie-break
    columns: drift.ColumnFigures


def read_name(batch: object) -> str | int:
    if isinstance(batch, Integral):
        if not -(2**63) <= int(batch) < 2**63:
            cause = "batch is a number too large to store."
            raise InputError(Notice("batch name", cause, "Give a smaller one, or give it as text."))
        return int(batch)
    if isinstance(batch, date | pd.Period | np.datetime64):
        return str(batch).removesuffix(" 00:00:00")
    if not isinstance(batch, str) or not batch.strip():
        raise ValueError(f"batch is {batch!r}. Give a name, such as the day: '2026-03-02'.")
    return batch.strip()


def find(connection: sqlite3.Connection, name: str | int) -> sqlite3.Row | None:
    query = "SELECT * FROM batches WHERE CAST(name AS TEXT) = ?"
    return connection.execute(query, (str(name),)).fetchone()


def named(connection: sqlite3.Connection, name: object) -> sqlite3.Row:
    """Find a batch that the user names, which must be there."""
    if (batch := find(connection, read_name(name))) is None:
        raise ValueError(f"There is no batch {name!r}. Give a name from the summary.")
    return batch


def earlier_copy(connection: sqlite3.Connection, batch: Batch) -> sqlite3.Row | None:
    """Find this very batch, if it is recorded already; refuse another of its name."""
    earlier = find(connection, batch.totals["name"])
    if earlier is not None and earlier["fingerprint"] != batch.totals["fingerprint"]:
        raise ValueError(
            f"The batch {earlier['name']!r} is already recorded, with other rows or options. "
            "Nothing was changed. Give new cases a batch name of their own."
        )
    query = "SELECT name FROM batches WHERE content = ?"
    if earlier is None and (name := one(connection, query, batch.totals["content"])) is not None:
        cause = (
            f"Earlier batches already hold {len(batch.ids):,} of these cases: the batch {name!r} "
            "has the same rows. Nothing was recorded."
        )
        remedy = "If they are new cases, name them by a column of ids."
        raise InputError(Notice("case ids", cause, remedy))
    return earlier


def with_groups(stored: pd.DataFrame, rule: DecisionRule, rows: pd.DataFrame) -> pd.DataFrame:
    """Add each case's group to its decision, where the rule names a column that the rows have."""
    by_name = {loosely(name): column for name, column in rows.items()}
    if rule.group is None or loosely(rule.group) not in by_name:
        return stored
    return stored.assign(**{GROUP: cases.hashed(by_name[loosely(rule.group)])})


def prepare(
    rule: DecisionRule,
    rows: pd.DataFrame,
    name: str | int | None,
    capacity: int | None,
    audit: float,
    seed: int,
) -> Batch:
    ids = cases.check_ids(rows.index)
    fingerprint = cases.digest(rows, repr((capacity, audit, seed)), *ids)
    # Seeded by its first id too, or every batch would be audited at the same rows.
    rng = np.random.default_rng([seed, *"".join(ids[:1]).encode()])
    wanted = rule.decisions(rule.read(rows))
    n_doubtful = int(wanted.rejected.sum())
    n_rejected, chance = share_capacity(len(rows), n_doubtful, audit, capacity)
    decisions = limited(wanted, n_rejected)
    rejected = decisions.rejected
    audited = draw_audits(~rejected, chance, rng)

    stored = decisions.frame().reset_index(drop=True)
    stored = stored.assign(
        label=decisions.cases.label, audit=audited, chance=np.where(rejected, 1.0, chance)
    )
    if (stakes := decisions.predictions.stakes) is not None:
        stored = stored.join(pd.DataFrame(stakes).add_prefix(STAKE))

    sent = np.flatnonzero(rejected | audited)
    priority = disguised(decisions.priority, rejected, audited, rng)[sent]
    tie_breaks = rng.integers(2**31, size=len(sent))
    if rule.shortlist_calibration is not None:
        lengths = rule.shortlist_calibration.lengths(decisions)
        stored[LISTED] = disguised(lengths, rejected, audited, rng)
    totals = {
        "name": fingerprint[:8] if name is None else name,
        "fingerprint": fingerprint,
        "content": cases.content_of(rows),
        "id_name": cases.id_name(rows.index),
        "column_names": cases.encode_names(rows.columns),
        "cases": len(rows),
        "rejected": n_rejected,
        "forced": n_doubtful - n_rejected,
        "audited": len(sent) - n_rejected,
        "audit_chance": chance,
    }
    return Batch(
        ids=ids,
        totals=totals | _expectations(decisions, audited) | _cost_ranges(decisions),
        stored=stored,
        chunks=cases.encode(ids, with_groups(stored, rule, rows), rows),
        queue=list(zip(sent.tolist(), priority.tolist(), tie_breaks.tolist(), strict=True)),
        columns=drift.measure(rule, rows),
    )


def write(connection: sqlite3.Connection, rules: Rules, batch: Batch, rule: int) -> None:
    number = insert(connection, "batches", rule=rule, decided=now(), **batch.totals)
    first = cases.add(connection, number, batch.ids, batch.chunks)
    connection.executemany(
        "INSERT INTO queue (case_number, priority, tie_break) VALUES (?, ?, ?)",
        ((first + position, *order) for position, *order in batch.queue),
    )
    drift.write(connection, number, batch.columns)
    ledger.start(connection, rules.load(connection, rule), number)


def read_stored(connection: sqlite3.Connection, batch: int) -> pd.DataFrame:
    if numbers := cases.numbers_in(connection, batch):
        return cases.read_decisions(connection, numbers)
    kinds = dict.fromkeys([*SHOWN, "chance"], "float64")
    kinds |= {"label": "int64", "rejected": "bool", "audit": "bool"}
    return pd.DataFrame(columns=list(kinds)).astype(kinds)


def read_whole(connection: sqlite3.Connection, rules: Rules, name: object) -> pd.DataFrame:
    """Return a batch's rows beside their decisions."""
    batch = named(connection, name)
    numbers = cases.numbers_in(connection, batch["number"])
    rows = cases.read_rows(connection, numbers)
    stored = read_stored(connection, batch["number"])
    rule = rules.load(connection, batch["rule"])
    final = final_labels(connection, batch["number"], rule.classes_, stored).set_axis(rows.index)
    decisions = shown(stored, rule, rows.index).assign(chance=stored["chance"].to_numpy())
    decisions = pd.concat([decisions, final], axis=1).add_prefix(DECISION_PREFIX)
    if any(written := notes.texts(connection, numbers)):
        decisions[DECISION_PREFIX + notes.NOTE] = written
    rows.columns = made_unique([*decisions.columns, *rows.columns])[decisions.shape[1] :]
    return pd.concat([rows, decisions], axis=1)


def shown(stored: pd.DataFrame, rule: DecisionRule, index: pd.Index) -> pd.DataFrame:
    """Turn stored decisions into the caller's: labels in place of positions, on their ids."""
    return stored[SHOWN].assign(label=rule.classes_[stored["label"]]).set_axis(index)


def _expectations(decisions: Decisions, audited: np.ndarray) -> dict[str, float]:
    rejected, review = decisions.rejected, decisions.cases.reject_cost
    review = np.zeros(len(rejected)) if review is None else review
    return {
        "expected_errors": (1 - decisions.confidence[~rejected]).sum(),
        "expected_accepted_cost": decisions.cases.label_cost[~rejected].sum(),
        "expected_rejected_cost": review[rejected].sum(),
        "expected_audit_cost": review[audited].sum(),
    }


def _cost_ranges(decisions: Decisions) -> dict[str, float]:
    """Find the least and the most that a case can have cost, whatever its true class."""
    label, rejected = decisions.cases.label, decisions.rejected
    stakes = decisions.predictions.stakes
    ends: dict[str, list[float]] = {"accepted": [], "rejected": []}
    for truth in range(len(decisions.classes)):
        if_accepted, if_rejected = outcome_costs(
            np.full(len(label), truth), label, decisions.table, stakes
        )
        if if_rejected is not None and (value := decisions.review_value) is not None:
            if_rejected = decisions.table.fees[truth] + value.cost(decisions.cases.doubt)
        if not rejected.all():
            ends["accepted"] += [if_accepted[~rejected].min(), if_accepted[~rejected].max()]
        if if_rejected is not None and rejected.any():
            ends["rejected"] += [if_rejected[rejected].min(), if_rejected[rejected].max()]
    return {
        f"{word}_{side}_cost": end(values, default=0.0)
        for side, values in ends.items()
        for word, end in (("least", min), ("most", max))
    }
