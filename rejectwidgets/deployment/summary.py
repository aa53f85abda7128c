"""Each batch's figures: what the model expects, and what the answers show.

A batch is two strata. Every rejected case goes to a person, and the audits are a simple random
sample of the accepted ones. An answer that nobody asked for, such as a complaint, has no known
chance, so it counts only where every accepted case of its batch has one.
"""

import sqlite3

import numpy as np
import pandas as pd

from rejectwidgets.core.alarms import sample_interval
from rejectwidgets.deployment.database import frame_of

# Gives `sampled`: the outcomes that stand for their batch, and the cases that each stands for. The
# audits of a batch too small to be sure of one stand for the batches that drew none, too.
WITH_SAMPLED = """
WITH strata AS (
    SELECT batch, rejected, count(*) AS answered, sum(audit) AS audits
    FROM outcomes GROUP BY batch, rejected
), sized AS (
    SELECT strata.*, audit_chance,
        CASE WHEN strata.rejected THEN batches.rejected ELSE cases - batches.rejected END AS size
    FROM strata JOIN batches ON batches.number = batch
), sampled AS (
    SELECT outcomes.*, answered = size AS whole,
        CASE WHEN rejected OR answered = size THEN 1.0 * size / answered
        ELSE max(1.0 * size, 1 / audit_chance) / audits END AS weight
    FROM sized JOIN outcomes USING (batch, rejected)
    WHERE rejected OR audit OR answered = size
)
"""

_TOTALS = f"""{WITH_SAMPLED}
SELECT batches.*, id, answered, audits, reviews, review_cost, foreseen,
    known, whole, weight, errors, cost, squares
FROM batches JOIN rules ON rules.number = rule
LEFT JOIN (
    SELECT batch AS a, count(*) AS answered, total(audit) AS audits, total(rejected) AS reviews,
        total(rejected * cost) AS review_cost, total(rejected * expected_cost) AS foreseen
    FROM outcomes GROUP BY batch
) ON a = batches.number
LEFT JOIN (
    SELECT batch AS b, count(*) AS known, max(whole) AS whole, total(weight) AS weight,
        avg(label != truth) AS errors, avg(cost) AS cost, avg(cost * cost) AS squares
    FROM sampled WHERE NOT rejected GROUP BY batch
) ON b = batches.number
ORDER BY batches.number
"""


def summarise(connection: sqlite3.Connection, pool: int, bounds: dict[int, float]) -> pd.DataFrame:
    """Return a row for each run of up to `pool` batches under one rule."""
    batches = frame_of(connection, _TOTALS)
    stretch = batches["rule"].ne(batches["rule"].shift()).cumsum()
    row = (batches.groupby(stretch).cumcount() % pool == 0).cumsum()
    about, sums = batches.groupby(row), _addends(batches).groupby(row).sum()
    counts = sums[["batches", "cases", "rejected", "forced", "audited", "answered"]].astype(int)
    accepted = sums["cases"] - sums["rejected"]
    ends = about["least_accepted_cost"].min(), about["most_accepted_cost"].max()
    cost = _estimate(sums, "cost", "squares", ends) * accepted.to_numpy()
    cost[:, accepted == 0] = 0
    cost = (cost + sums[["reviews", "reviews_low", "reviews_high"]].to_numpy().T) / _cases(sums)
    risk = _estimate(sums, "errors", "errors", (0, 1))
    figures = {
        "rule": about["id"].last(),
        **counts,
        "waiting": sums["waiting"].astype(int),
        "unanswered_audits": sums["unanswered_audits"].astype(int),
        "reject_rate": sums["rejected"] / _cases(sums),
        "expected_cost": sums["expected_cost"] / _cases(sums),
        **dict(zip(("cost", "cost_low", "cost_high"), cost, strict=True)),
        "audit_cost": sums["audit_cost"] / _cases(sums),
        "expected_risk": sums["expected_errors"] / accepted.where(accepted > 0),
        **dict(zip(("risk", "risk_low", "risk_high"), risk, strict=True)),
        "max_risk": about["rule"].last().map(bounds).astype(float),
    }
    return pd.DataFrame(figures).set_axis(pd.Index(about["name"].last().tolist(), name="batch"))


def _addends(batches: pd.DataFrame) -> pd.DataFrame:
    """Turn each batch's totals into figures that add up over batches."""
    words = ["name", "id", "decided", "fingerprint", "id_name", "column_names"]
    b = batches.drop(columns=words).astype(float).fillna(0)
    accepted, open_reviews = b["cases"] - b["rejected"], b["rejected"] - b["reviews"]
    unanswered = b["audited"] - b["audits"]
    drawn = b["known"] + unanswered
    # An audit with no answer keeps its share of the batch, so that the interval allows for it.
    stand_for = b["weight"].where(b["known"] > 0, np.maximum(accepted, 1 / b["audit_chance"]))
    weight = (stand_for / drawn).where(drawn > 0, 0)
    addends = {
        "batches": 1,
        **b[["cases", "rejected", "forced", "audited", "answered", "expected_errors"]],
        "waiting": open_reviews + unanswered,
        "unanswered_audits": unanswered,
        "expected_cost": b["expected_accepted_cost"] + b["expected_rejected_cost"],
        "audit_cost": b["expected_audit_cost"],
        # A review with no answer yet costs what the model expects, within what it can cost.
        "reviews": b["review_cost"] + b["expected_rejected_cost"] - b["foreseen"],
        "reviews_low": b["review_cost"] + open_reviews * b["least_rejected_cost"],
        "reviews_high": b["review_cost"] + open_reviews * b["most_rejected_cost"],
        "unaudited": (accepted > 0) & (b["audit_chance"] == 0) & (b["whole"] == 0),
        "known": weight * b["known"],
        "unknown": weight * unanswered,
        "squared_weights": weight**2 * drawn,
        **b[["errors", "cost", "squares"]].mul(weight * b["known"], axis=0),
    }
    return pd.DataFrame(addends)


def _estimate(sums: pd.DataFrame, total: str, squares: str, ends: tuple) -> np.ndarray:
    """Estimate a mean over the accepted cases, at Kish's effective size of the sample."""
    scale = (sums["known"] + sums["unknown"]) / sums["squared_weights"]
    scale = scale.where((sums["known"] > 0) & (sums["unaudited"] == 0))
    sample = (sums[name] * scale for name in ("known", total, squares, "unknown"))
    return sample_interval(*(column.to_numpy(float) for column in sample), *map(np.asarray, ends))


def _cases(sums: pd.DataFrame) -> np.ndarray:
    return sums["cases"].where(sums["cases"] > 0).to_numpy(float)
