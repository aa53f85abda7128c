"""Each batch's figures: what the model expects, and what the answers show.

A batch is two strata. Every rejected case goes to a person, and the audits are a simple random
sample of the accepted ones. An answer that nobody asked for, such as a complaint, has no known
chance, so it counts only where every accepted case of its batch has one.
"""

import math
import sqlite3

import numpy as np
import pandas as pd

from rejectwidgets.core.alarms import sample_interval

# Gives `sampled`: the outcomes that stand for their batch, with each one's weight.
WITH_SAMPLED = """
WITH strata AS MATERIALIZED (
    SELECT batch, rejected, count(*) AS answered, sum(audit) AS audits
    FROM outcomes GROUP BY batch, rejected
), shares AS MATERIALIZED (
    SELECT batch, strata.rejected, answered, audits,
        iif(strata.rejected, batches.rejected, cases - batches.rejected) AS size
    FROM strata JOIN batches ON batches.number = batch
), sampled AS (
    SELECT outcomes.*, 1.0 * size / iif(rejected OR answered = size, answered, audits) AS weight
    FROM shares CROSS JOIN outcomes USING (batch, rejected)
    WHERE rejected OR audit OR answered = size
)
"""

COLUMNS = [
    "rule", "cases", "rejected", "reject_rate", "forced", "audited", "audit_chance", "answered",
    "waiting", "unanswered_audits", "expected_cost", "cost", "cost_low", "cost_high", "audit_cost",
    "expected_risk", "risk", "risk_low", "risk_high", "max_risk",
]  # fmt: skip


def summarise(connection: sqlite3.Connection) -> pd.DataFrame:
    batches = connection.execute(
        "SELECT batches.*, id, max_risk FROM batches JOIN rules ON rules.number = rule "
        "ORDER BY batches.number"
    ).fetchall()
    index = pd.Index([batch["name"] for batch in batches], name="batch")
    figures = [_figures(connection, batch) for batch in batches]
    return pd.DataFrame(figures, index, COLUMNS).astype({"max_risk": float})


def _figures(connection: sqlite3.Connection, batch: sqlite3.Row) -> dict[str, object]:
    n_cases, n_rejected = batch["cases"], batch["rejected"]
    n_accepted = n_cases - n_rejected
    reviews, review_cost, foreseen = connection.execute(
        "SELECT count(*), total(cost), total(expected_cost) FROM outcomes "
        "WHERE batch = ? AND rejected = 1",
        (batch["number"],),
    ).fetchone()
    volunteered, audits = connection.execute(
        "SELECT total(NOT audit), total(audit) FROM outcomes WHERE batch = ? AND rejected = 0",
        (batch["number"],),
    ).fetchone()
    answered, unanswered = int(volunteered + audits), batch["audited"] - int(audits)
    n_sampled, errors, costs, squares = connection.execute(
        "SELECT count(*), total(label != truth), total(cost), total(cost * cost) FROM outcomes "
        "WHERE batch = ? AND rejected = 0 AND (audit OR ?)",
        (batch["number"], answered == n_accepted),
    ).fetchone()

    # A review that has no answer yet costs what the model expects, within what it can cost.
    open_reviews = n_rejected - reviews
    total = review_cost + np.array(
        [
            batch["expected_rejected_cost"] - foreseen,
            open_reviews * batch["least_rejected_cost"],
            open_reviews * batch["most_rejected_cost"],
        ]
    )
    if n_accepted:
        ends = batch["least_accepted_cost"], batch["most_accepted_cost"]
        total += n_accepted * sample_interval(n_sampled, costs, squares, unanswered, ends)
    per_case, per_accepted = 1 / (n_cases or math.nan), 1 / (n_accepted or math.nan)
    expected = batch["expected_accepted_cost"] + batch["expected_rejected_cost"]
    risk = sample_interval(n_sampled, errors, errors, unanswered, (0, 1))
    return {
        **{key: batch[key] for key in ("cases", "rejected", "forced", "audited", "audit_chance")},
        "rule": batch["id"],
        "reject_rate": n_rejected * per_case,
        "answered": reviews + answered,
        "waiting": open_reviews + unanswered,
        "unanswered_audits": unanswered,
        "expected_cost": expected * per_case,
        **dict(zip(("cost", "cost_low", "cost_high"), total * per_case, strict=True)),
        "audit_cost": batch["expected_audit_cost"] * per_case,
        "expected_risk": batch["expected_errors"] * per_accepted,
        **dict(zip(("risk", "risk_low", "risk_high"), risk, strict=True)),
        "max_risk": batch["max_risk"],
    }
