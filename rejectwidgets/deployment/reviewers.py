"""How often each reviewer's answer was not the outcome."""

import sqlite3

import numpy as np
import pandas as pd

from rejectwidgets.core.intervals import share_interval
from rejectwidgets.deployment import ledger
from rejectwidgets.deployment.tallies import UNKNOWN


def error_rates(connection: sqlite3.Connection) -> pd.DataFrame:
    t = ledger.tallies(connection)
    t = t[t["review"] != UNKNOWN]
    names = connection.execute("SELECT number, coalesce(reviewer, '') FROM recordings").fetchall()
    checked = t["n"] * (t["outcome"] != UNKNOWN)
    errors = checked * (t["review"] != t["outcome"])
    counts = pd.DataFrame({"answers": t["n"], "checked": checked, "errors": errors}, dtype=int)
    counts = counts.groupby(t["review_at"].map(dict(names)).rename("reviewer")).sum()
    n = counts["checked"].where(counts["checked"] > 0).to_numpy(float)
    rate = counts["errors"].to_numpy(float) / n
    low, high = np.clip(share_interval(rate, n, 0.95), 0, 1)
    return counts.assign(error_rate=rate, error_rate_low=low, error_rate_high=high)
