"""Each batch's figures: what the model expects, and what the answers show.

A batch is two strata. Every rejected case goes to a person, and the audits are a simple random
sample of the accepted ones. Any other truth, such as an outcome or a complaint, came by no known
chance, so it speaks only for its own case: the cases beside it may all be right, or all wrong.
"""

import sqlite3

import numpy as np
import pandas as pd

from rejectwidgets.core.alarms import sample_interval
from rejectwidgets.deployment import ledger
from rejectwidgets.deployment.database import frame_of
from rejectwidgets.deployment.rules import every_rule
from rejectwidgets.deployment.tallies import UNKNOWN, Noise

LEAST_KNOWN = 0.5  # of the accepted cases, for their mean to be given where they are no sample
_MOMENTS = ("errors", "error_squares", "cost", "squares")


def totals(connection: sqlite3.Connection) -> pd.DataFrame:
    """Return the batches, on their numbers, with sums over what is known of their cases.

    `audits` are those whose truth is known, and `accepted` all such accepted cases.
    """
    batches = frame_of(
        connection,
        """SELECT batches.*, id FROM batches JOIN rules ON rules.number = rule
        ORDER BY batches.number""",
    ).set_index("number")
    noises = {rule["number"]: Noise.of_row(rule) for rule in every_rule(connection)}
    noise = np.array([noises[rule] for rule in batches["rule"]], float).reshape(-1, 2)
    batches[["slip", "n_classes"]] = noise
    t = ledger.tallies(connection)
    at = batches.index.get_indexer(t["batch"])
    n, known, rejected = t["n"], t["truth"] != UNKNOWN, t["rejected"]
    error = (t["truth"] != t["label"]).astype(float)
    error = error.where(t["outcome"] != UNKNOWN, Noise(*noise[at].T).error(error))
    moments = dict(zip(_MOMENTS, (n * error, n * error**2, t["cost"], t["squares"]), strict=True))
    addends = {
        "answered": n * (t["review"] != UNKNOWN),
        "outcomes": n * (t["outcome"] != UNKNOWN),
        "waiting": n * ((rejected | t["audit"]) & (t["review"] == UNKNOWN)),
        "stand_ins": n * (known & ~rejected & (t["outcome"] == UNKNOWN)),
        "reviews": n * (known & rejected),
        "review_cost": t["cost"] * (known & rejected),
        "foreseen": t["expected"] * (known & rejected),
    }
    for name, among in (("audits", known & t["audit"]), ("accepted", known & ~rejected)):
        addends[name] = n * among
        addends |= {f"{name}_{moment}": values * among for moment, values in moments.items()}
    sums = {name: np.bincount(at, values, len(batches)) for name, values in addends.items()}
    return batches.join(pd.DataFrame(sums, batches.index, dtype=float))


def summarise(connection: sqlite3.Connection, pool: int, bounds: dict[int, float]) -> pd.DataFrame:
    """Return a row for each run of up to `pool` batches under one rule."""
    batches = totals(connection)
    stretch = batches["rule"].ne(batches["rule"].shift()).cumsum()
    row = (batches.groupby(stretch).cumcount() % pool == 0).cumsum()
    about, sums = batches.groupby(row), _addends(batches).groupby(row).sum()
    counts = sums[["batches", "cases", "rejected", "forced", "audited", "answered", "outcomes"]]
    counts, accepted = counts.astype(int), sums["cases"] - sums["rejected"]
    ends = about["least_accepted_cost"].min(), about["most_accepted_cost"].max()
    noise = Noise(about["slip"].last() * (sums["stand_ins"] > 0), about["n_classes"].last())
    risks, costs = (
        [_estimate(sums, source, total, squares, span, noise) for source in ("audits", "accepted")]
        for total, squares, span in (("errors", "error_squares", (0, 1)), ("cost", "squares", ends))
    )
    # Whichever says more: the audits, or all the known cases with bounds for the rest.
    by_audits, by_all = (estimate[2] - estimate[1] for estimate in risks)
    uses_all = np.isnan(by_audits) | (by_all < by_audits)
    risk, cost = (np.where(uses_all, pair[1], pair[0]) for pair in (risks, costs))
    too_few = uses_all & (sums["accepted_known"] < LEAST_KNOWN * accepted).to_numpy()
    risk[0, too_few] = cost[0, too_few] = np.nan
    cost *= accepted.to_numpy()
    cost[:, accepted == 0] = 0
    cost = (cost + sums[["reviews", "reviews_low", "reviews_high"]].to_numpy().T) / _cases(sums)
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
    words = ["name", "id", "decided", "fingerprint", "content", "id_name", "column_names"]
    b = batches.drop(columns=words).astype(float).fillna(0)
    accepted, open_reviews = b["cases"] - b["rejected"], b["rejected"] - b["reviews"]
    unanswered = b["audited"] - b["audits"]
    # An audit with no answer keeps its share of the batch, so that the interval allows for it. The
    # audits of a batch too small to be sure of one stand for the batches that drew none, too.
    stand_for = np.maximum(accepted, 1 / b["audit_chance"])
    weight = (stand_for / b["audited"]).where(b["audited"] > 0, 0)
    addends = {
        "batches": 1,
        **b[["cases", "rejected", "forced", "audited", "answered", "outcomes", "waiting"]],
        **b[["expected_errors", "stand_ins"]],
        "unanswered_audits": unanswered,
        "expected_cost": b["expected_accepted_cost"] + b["expected_rejected_cost"],
        "audit_cost": b["expected_audit_cost"],
        # A review with no answer yet costs what the model expects, within what it can cost.
        "reviews": b["review_cost"] + b["expected_rejected_cost"] - b["foreseen"],
        "reviews_low": b["review_cost"] + open_reviews * b["least_rejected_cost"],
        "reviews_high": b["review_cost"] + open_reviews * b["most_rejected_cost"],
        "audits_known": weight * b["audits"],
        "audits_unknown": weight * unanswered,
        # Infinite, which leaves the audits no estimate, where a batch's cases had no chance of one.
        "audits_weights": (weight**2 * b["audited"]).mask(
            (accepted > 0) & (b["audit_chance"] == 0), np.inf
        ),
        **b[[f"audits_{moment}" for moment in _MOMENTS]].mul(weight, axis=0),
        "accepted_known": b["accepted"],
        "accepted_unknown": accepted - b["accepted"],
        "accepted_weights": accepted,
        **b[[f"accepted_{moment}" for moment in _MOMENTS]],
    }
    return pd.DataFrame(addends)


def _estimate(
    sums: pd.DataFrame, source: str, total: str, squares: str, ends: tuple, noise: Noise
) -> np.ndarray:
    """Estimate a mean over the accepted cases, at Kish's effective size of the sample."""
    sample = [sums[f"{source}_{name}"] for name in ("known", total, squares, "unknown")]
    scale = (sample[0] + sample[3]) / sums[f"{source}_weights"]
    scale = scale.where((sample[0] > 0) & (scale > 0))
    known, summed, squared, unknown = ((column * scale).to_numpy(float) for column in sample)
    least, most = (np.asarray(end, float) for end in ends)
    lowest, highest = (np.asarray(end, float) for end in noise.ends(least, most))
    return sample_interval(known, summed, squared, unknown, lowest, highest).clip(least, most)


def _cases(sums: pd.DataFrame) -> np.ndarray:
    return sums["cases"].where(sums["cases"] > 0).to_numpy(float)
