"""The alarms: on the risk, from the audits, and on the reject rate and the columns, with no labels.

They are worked out from the stored counts at each look, so a corrected answer corrects them too.
"""

import json
import math
import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd
from scipy.stats import binom

from rejectwidgets.core.alarms import (
    HORIZON,
    audits_to_notice,
    first_risk_alarm,
    rise_p_value,
    upper_limit,
)
from rejectwidgets.deployment import drift
from rejectwidgets.deployment.database import one
from rejectwidgets.deployment.rules import every_rule, in_use
from rejectwidgets.deployment.summary import WITH_SAMPLED
from rejectwidgets.notices import Notice

ALPHA = 0.05  # the chance of a false alarm on the risk, ever; and of any other, in HORIZON batches
POWER = 0.8  # the chance that the planned audits notice a rise
# A rule's tuning rows and first batches are the reference for later ones, up to this many:
REFERENCE_CASES = 2000
REFERENCE_AUDITS = 200
# A large batch makes any shift significant. It takes one of this size too:
LEAST_RISE = 0.01
LEAST_RATIO = 1.25

_ORDERS = ("arrival, batch", "batch")
_COLUMN_WORDS = {
    "missing": "has no value",
    "unseen": "has a category that training never saw",
    "range": "is far out of the range of training",
}


class Alarm(NamedTuple):
    batch: sqlite3.Row
    kind: str
    column: str | None
    message: str


class Bound(NamedTuple):
    """The risk that a rule is held to."""

    risk: float
    alpha: float  # what is left for the alarm
    first_batch: int  # the position of the first that is tested
    words: str


def find_alarms(connection: sqlite3.Connection, standing: list[Notice]) -> pd.DataFrame:
    """`standing` are the notices of the rule in use, which are about no batch."""
    present = in_use(connection)["number"]
    latest = one(connection, "SELECT max(number) FROM batches WHERE cases")
    found: list[tuple[Alarm, bool]] = []  # with whether each is active
    for rule in every_rule(connection):
        batches = _batches_of(connection, rule)
        on_risk = _risk_alarms(connection, rule, batches)
        on_columns = [
            alarm
            for batch in batches
            for alarm in column_alarms(batch, drift.checks(connection, batch["number"]))
        ]
        broken = {alarm.batch["number"] for alarm in on_columns}
        for alarm in (*on_risk, *rate_alarms(rule, batches, broken), *on_columns):
            is_current = alarm.kind == "risk" or alarm.batch["number"] == latest
            found.append((alarm, rule["number"] == present and is_current))
    found.sort(key=lambda pair: pair[0].batch["number"])
    rows = [(batch["name"], *rest, active) for (batch, *rest), active in found]
    rows = [*((None, notice.kind, None, str(notice), True) for notice in standing), *rows]
    names, dtype = [*Alarm._fields, "active"], object if standing else None
    return pd.DataFrame(rows, columns=names, dtype=dtype).astype({"active": bool})


def bounds(connection: sqlite3.Connection) -> dict[int, float]:
    """Return the bound of each rule that has one, by the rule's number."""
    found = {rule["number"]: _bound(connection, rule) for rule in every_rule(connection)}
    return {number: bound.risk for number, bound in found.items() if bound is not None}


def bound_in_use(connection: sqlite3.Connection) -> Bound | None:
    return _bound(connection, in_use(connection))


def audits_needed(
    connection: sqlite3.Connection, risk: float, n_batches: int, fee: float
) -> pd.Series:
    rule, bound = in_use(connection), bound_in_use(connection)
    if bound is None:
        raise ValueError(
            "There is no bound on the risk yet. Adopt the rule with max_risk, or answer audits."
        )
    tested = len(_batches_of(connection, rule)) - bound.first_batch
    alpha = bound.alpha / (2 if json.loads(rule["watched_labels"]) else 1)
    needed = audits_to_notice(risk, bound.risk, alpha, POWER, tested) if risk > bound.risk else None
    if needed is None:
        raise ValueError(
            f"A risk of {risk:.1%} is not far enough above {bound.words} to be noticed. Give a "
            "higher one."
        )
    each = math.ceil(needed / n_batches)
    recent = "SELECT cases - rejected AS accepted FROM batches ORDER BY number DESC LIMIT 10"
    accepted = one(connection, f"SELECT avg(accepted) FROM ({recent})")
    figures = {
        "audits": each * n_batches,
        "audits_per_batch": each,
        "audit": each / (accepted or math.nan),
        "cost": each * n_batches * fee,
        "cost_per_batch": each * fee,
    }
    return pd.Series(figures)


def _batches_of(connection: sqlite3.Connection, rule: sqlite3.Row) -> list[sqlite3.Row]:
    query = "SELECT number, name, cases, rejected, forced FROM batches WHERE rule = ? AND cases"
    return connection.execute(f"{query} ORDER BY number", (rule["number"],)).fetchall()


def _audit_counts(
    connection: sqlite3.Connection, batches: list[sqlite3.Row], order: str, label: str | None = None
) -> Iterator[tuple[int, int, int]]:
    """Yield a batch's position, and a count of audits and of their errors, for each group."""
    position = {batch["number"]: i for i, batch in enumerate(batches)}
    counts = connection.execute(
        f"""{WITH_SAMPLED} SELECT batch, count(*), sum(label != truth) FROM sampled
        WHERE NOT rejected AND label = coalesce(?, label) GROUP BY {order} ORDER BY {order}""",
        (label,),
    )
    return ((position[b], audits, errors) for b, audits, errors in counts if b in position)


def _bound(connection: sqlite3.Connection, rule: sqlite3.Row) -> Bound | None:
    """Return the stated bound or, for a rule with none, the most that its reference allows."""
    if rule["max_risk"] is not None:
        return Bound(rule["max_risk"], ALPHA, 0, f"the bound of {100 * rule['max_risk']:.6g}%")
    audits, errors, batches = 0, 0, _batches_of(connection, rule)
    tuning = -1, rule["tuning_accepted"], rule["tuning_errors"]
    for position, n_audits, n_errors in (tuning, *_audit_counts(connection, batches, "batch")):
        audits, errors = audits + n_audits, errors + n_errors
        if audits >= REFERENCE_AUDITS:
            risk = upper_limit(errors, audits, ALPHA / 2)
            source = "tuning rows" if position < 0 else "tuning rows and first audits"
            words = f"{risk:.1%}, the most that the rule's {source} allow"
            return Bound(risk, ALPHA / 2, position + 1, words)
    return None


def _risk_alarms(
    connection: sqlite3.Connection, rule: sqlite3.Row, batches: list[sqlite3.Row]
) -> Iterator[Alarm]:
    bound = _bound(connection, rule)
    if bound is None:
        return
    batches = batches[bound.first_batch :]
    tests: dict[str | None, float] = {None: bound.alpha}
    if labels := json.loads(rule["watched_labels"]):
        tests = {None: bound.alpha / 2} | dict.fromkeys(labels, bound.alpha / 2 / len(labels))
    for label, alpha in tests.items():
        # The test is valid in the order of arrival. It must hold in the order of the batches too,
        # so an alarm that came of the errors being answered first ends when the rest are in.
        orders = (_audit_counts(connection, batches, by, label) for by in _ORDERS)
        arrived, found = (first_risk_alarm(o, len(batches), bound.risk, alpha) for o in orders)
        if arrived is None or found is None:
            continue
        fired, began = found
        since = batches[began : fired + 1]
        counts = list(_audit_counts(connection, since, "batch", label))
        audits, errors = sum(count[1] for count in counts), sum(count[2] for count in counts)
        among = "" if label is None else f" among the cases decided as {label!r}"
        forced = sum(batch["forced"] for batch in since)
        remedy = f"; lack of capacity forced {forced:,} doubtful cases through" if forced else ""
        message = (
            f"The risk{among} is above {bound.words}: {errors:,} of {audits:,} audits "
            f"({errors / audits:.1%}) were wrong since batch {since[0]['name']}{remedy}. "
            f"{'Raise the capacity, or retrain' if forced else 'Retrain the rule'}."
        )
        yield Alarm(batches[fired], "risk", None, message)


def rate_alarms(rule: sqlite3.Row, batches: list[sqlite3.Row], broken: set[int]) -> Iterator[Alarm]:
    """Test the share of doubtful cases, whether or not they fitted the capacity."""
    level = ALPHA / 2 / HORIZON / 3  # a rise, a fall, and the rule's own limit
    doubtful, cases = rule["tuning_rejected"], rule["tuning_rows"]
    for batch in batches:
        k, n, limit = batch["rejected"] + batch["forced"], batch["cases"], rule["max_reject_rate"]
        words = f"The rule found {k / n:.1%} of {n:,} cases doubtful"
        if limit and _is_large(k / n, limit) and binom.sf(k - 1, n, limit) <= level:
            chosen = f"and was chosen for at most {limit:.1%}"
            yield Alarm(batch, "reject rate", None, f"{words}, {chosen}.")
        elif cases and _has_changed(k, n, doubtful, cases, level):
            usual = f"where about {doubtful / cases:.1%} is usual"
            yield Alarm(batch, "reject rate", None, f"{words}, {usual}. The cases have changed.")
        elif cases < REFERENCE_CASES and batch["number"] not in broken:
            doubtful, cases = doubtful + k, cases + n


def _has_changed(k: int, n: int, k0: int, n0: int, level: float) -> bool:
    return _has_risen(k, n, k0, n0, level) or _has_risen(k0, n0, k, n, level)


def _has_risen(k: int, n: int, k0: int, n0: int, level: float) -> bool:
    return _is_large(k / n, k0 / n0) and rise_p_value(k, n, k0, n0) <= level


def column_alarms(batch: sqlite3.Row, checks: list[drift.Check]) -> Iterator[Alarm]:
    """Test each count of faulty cells against the train rows'."""
    n = batch["cases"]
    for name, kind, k, k0, n0 in checks:
        level = ALPHA / 2 / HORIZON / len(checks)
        if _has_risen(k, n, k0, n0, level):
            message = (
                f"Column {name!r} {_COLUMN_WORDS[kind]} in {k:,} of {n:,} cases ({k / n:.1%}), "
                f"where about {k0 / n0:.1%} is usual. Check where the column comes from."
            )
            yield Alarm(batch, kind, name, message)


def _is_large(share: float, usual: float) -> bool:
    """Compare odds, so that a share near 1 can still rise."""
    odds_rose = share * (1 - usual) >= LEAST_RATIO * usual * (1 - share)
    return share - usual >= LEAST_RISE and odds_rose
