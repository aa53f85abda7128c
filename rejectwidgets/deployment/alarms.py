"""The alarms: on the guarantees, and with no labels on the reject rate and the columns.

They are worked out from the stored counts at each look, so a corrected answer corrects them too.
"""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd
import scipy

from rejectwidgets.core.alarms import HORIZON, rise_p_value
from rejectwidgets.deployment import drift, guarantees, ledger
from rejectwidgets.deployment.guarantees import ALPHA
from rejectwidgets.deployment.rules import every_rule, in_use
from rejectwidgets.notices import Notice

# A rule's tuning rows and first batches are the reference for later ones, up to this many:
REFERENCE_CASES = 2000
# A large batch makes any shift significant. It takes one of this size too:
LEAST_RISE = 0.01
LEAST_RATIO = 1.25
BLANK = 0.9  # the share of gaps from which a column is blank, and no rule can learn to read it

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
    since: sqlite3.Row | None = None  # left out: the first batch of its unbroken run


def find_alarms(connection: sqlite3.Connection, standing: list[Notice]) -> pd.DataFrame:
    """`standing` are the notices of the rule in use, which are about no batch."""
    batches = connection.execute("SELECT * FROM batches WHERE cases ORDER BY number").fetchall()
    tallies, on_columns = ledger.tallies(connection), list(_on_columns(connection, batches))
    broken = {alarm.batch["number"] for alarm in on_columns}
    found: list[Alarm] = []
    for rule in every_rule(connection):
        own = [batch for batch in batches if batch["rule"] == rule["number"]]
        for kind, fired, began, message in guarantees.breaches(rule, own, tallies):
            found.append(Alarm(fired, kind, None, message, began))
        found += rate_alarms(rule, own, broken)
    found = sorted(found + on_columns, key=lambda alarm: alarm.batch["number"])

    rows: list[tuple] = [(None, n.kind, None, str(n), True, None) for n in standing]
    position = {batch["number"]: i for i, batch in enumerate(batches)}
    present = in_use(connection)["number"]
    runs: dict[tuple, sqlite3.Row] = {}
    for batch, kind, column, message, since in found:
        at, is_ours = position[batch["number"]], batch["rule"] == present
        if since is None:
            # What was unseen or far only to a rule that was taken back goes with that rule.
            outlives = kind == "missing" or (column is not None and batch["rule"] < present)
            active = at == len(batches) - 1 and (is_ours or outlives)
            since = runs[kind, column, at] = runs.get((kind, column, at - 1), batch)
        else:
            active = is_ours
        rows.append((batch["name"], kind, column, message, active, since["name"]))
    names = ["batch", "kind", "column", "message", "active", "since"]
    frame = pd.DataFrame(rows, columns=names, dtype=object if standing else None)
    return frame.astype({"active": bool})


def _on_columns(connection: sqlite3.Connection, batches: list[sqlite3.Row]) -> Iterator[Alarm]:
    """A column that stays blank keeps its reference, though a new rule was trained on the gaps."""
    kept: dict[tuple[str, str], tuple[int, int]] = {}
    for batch in batches:
        checks: list[drift.Check] = []
        for name, kind, k, k0, n0 in drift.checks(connection, batch["number"]):
            is_blank = kind == "missing" and k >= BLANK * batch["cases"]
            checks.append((name, kind, k, *(kept if is_blank else {}).get((name, kind), (k0, n0))))
        alarms = list(column_alarms(batch, checks))
        fired = {(alarm.column, alarm.kind) for alarm in alarms}
        kept = {(name, kind): (k0, n0) for name, kind, _, k0, n0 in checks if (name, kind) in fired}
        yield from alarms


def rate_alarms(rule: sqlite3.Row, batches: list[sqlite3.Row], broken: set[int]) -> Iterator[Alarm]:
    """Test the share of doubtful cases, whether or not they fitted the capacity."""
    doubtful, cases = rule["tuning_rejected"], rule["tuning_rows"]
    for batch in batches:
        k, n = batch["rejected"] + batch["forced"], batch["cases"]
        if message := unusual_rate(k, n, doubtful, cases, rule["max_reject_rate"]):
            yield Alarm(batch, "reject rate", None, message)
        elif cases < REFERENCE_CASES and batch["number"] not in broken:
            doubtful, cases = doubtful + k, cases + n


def unusual_rate(k: int, n: int, k0: int, n0: int, limit: float | None = None) -> str:
    """Say how k doubtful cases of n are unlike k0 of n0, or above a limit; if they are."""
    level = ALPHA / 2 / HORIZON / 3  # a rise, a fall, and the limit
    words = f"The rule found {k / n:.1%} of {n:,} cases doubtful"
    if limit and _is_large(k / n, limit) and scipy.stats.binom.sf(k - 1, n, limit) <= level:
        return f"{words}, and was chosen for at most {limit:.1%}."
    if n0 and _has_changed(k, n, k0, n0, level):
        return f"{words}, where about {k0 / n0:.1%} is usual. The cases have changed."
    return ""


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
