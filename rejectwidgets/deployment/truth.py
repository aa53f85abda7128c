"""What is known of the cases' true classes, and how many cases each stands for."""

import json
import sqlite3

import numpy as np
import pandas as pd

from rejectwidgets.deployment import cases, ledger
from rejectwidgets.deployment.rules import every_rule
from rejectwidgets.deployment.summary import LEAST_KNOWN, totals
from rejectwidgets.deployment.tallies import UNKNOWN, truth_of

MOST_UNANSWERED = 0.02  # of the rejections, the audits or all accepted cases, in a fair sample
# One complaint is all of a batch of one case. So a smaller batch is judged with its neighbours.
LEAST_ACCEPTED = 20
_COLUMNS = {"case_number": int, "batch": int, "truth": object, "weight": float, "sampled": bool}


def known_truths(connection: sqlite3.Connection, first_batch: int) -> pd.DataFrame:
    """Return a row for each case whose truth is known, from the batch of this number on.

    `truth` is the stored text of its outcome, else of its review, or None for "none of these".
    `weight` is the number of cases that it stands for, or NaN outside the sample. `sampled` says
    that its batch's known truths are, with those weights, a fair sample of the whole batch.
    """
    classes = {rule["number"]: json.loads(rule["classes"]) for rule in every_rule(connection)}
    parts = []
    for batch in _weights(totals(connection)).itertuples():
        if batch.Index < first_batch:
            continue
        texts = np.array([*classes[batch.rule], None, None], dtype=object)
        for place in cases.places_in(connection, batch.Index):
            truth = truth_of(ledger.read(connection, place))
            rows, decided = np.flatnonzero(truth != UNKNOWN), ["rejected", "audit"]
            decisions = cases.read_chunk(connection, place, "decisions")
            strata = [decisions[name].to_numpy()[rows] for name in decided]
            weight = np.select(strata, [batch.rejected, batch.audit], batch.unasked)
            same = np.full(len(rows), batch.Index), np.full(len(rows), batch.sampled)
            parts.append((place.first + rows, same[0], texts[truth[rows]], weight, same[1]))
    columns = map(np.concatenate, zip(*parts, strict=True)) if parts else [[]] * len(_COLUMNS)
    pairs = zip(_COLUMNS.items(), columns, strict=True)
    return pd.DataFrame({name: pd.Series(values, dtype=kind) for (name, kind), values in pairs})


def _weights(b: pd.DataFrame) -> pd.DataFrame:
    """Return each batch's weight for a `rejected`, an `audit` and an `unasked` case."""
    accepted, chance = (b["cases"] - b["rejected"]).astype(float), b["audit_chance"].astype(float)
    share, enough = _known_share(b["accepted"].to_numpy(), accepted.to_numpy()), 1 - MOST_UNANSWERED
    is_whole = (share >= enough) & (b["accepted"] >= enough * accepted)
    is_audited = (chance > 0) & (b["audits"] >= enough * b["audited"])
    # Most of the cases, though no fair sample, each stand for themselves.
    unasked = np.where(~is_audited & (share >= LEAST_KNOWN), 1.0, np.nan)
    unasked = (accepted / b["accepted"]).where(is_whole, unasked)
    weights = {
        "rule": b["rule"],
        "rejected": b["rejected"].astype(float) / b["reviews"],
        # The audits of a batch too small to be sure of one stand for those that drew none, too.
        "audit": unasked.fillna(np.maximum(accepted, 1 / chance) / b["audits"]),
        "unasked": unasked,
        "sampled": (b["reviews"] >= enough * b["rejected"]) & (is_whole | is_audited),
    }
    return pd.DataFrame(weights)[b["reviews"] + b["accepted"] > 0]


def _known_share(known: np.ndarray, accepted: np.ndarray) -> np.ndarray:
    """Return the share of each batch's accepted cases whose truth is known; 1 if none are."""
    known_before, before = (np.r_[0, counts.cumsum()] for counts in (known, accepted))
    own, is_small = np.arange(len(accepted)), accepted < LEAST_ACCEPTED
    first = (np.searchsorted(before, before[:-1] - LEAST_ACCEPTED, "right") - 1).clip(0)
    end = np.searchsorted(before, before[1:] + LEAST_ACCEPTED).clip(max=len(accepted))
    first, end = np.where(is_small, first, own), np.where(is_small, end, own + 1)
    size = before[end] - before[first]
    return np.where(size > 0, (known_before[end] - known_before[first]) / size.clip(1), 1.0)
