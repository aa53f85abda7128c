"""Cases of a known law, and rules for them."""

from functools import cache

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import rejectwidgets as rw

COSTS = rw.Costs(error=1, reject=0.2)


def cases(n, first=0, *, flip=0.0, seed=None):
    """Return rows on their ids, and their true labels; `flip` of those are turned round."""
    rng = np.random.default_rng(first if seed is None else seed)
    bad = rng.random(n) < 0.5
    columns = {
        "x": rng.normal(2.0 * bad - 1),
        "size": rng.lognormal(size=n).round(2),
        "shop": rng.choice(["north", "south", "web"], n),
    }
    rows = pd.DataFrame(columns, pd.RangeIndex(first, first + n, name="ticket"))
    return rows, pd.Series(np.where(bad ^ (rng.random(n) < flip), "bad", "good"), rows.index)


def table(n=3000):
    rows, truth = cases(n, seed=10**6)
    return rows.assign(outcome=truth)


@cache
def rule(max_risk=None, costs=COSTS, stakes=None):
    study = rw.Study(table(), "outcome", model=LogisticRegression(), costs=costs, stakes=stakes)
    study.train()
    if max_risk:
        study.adopt_threshold(max_risk=max_risk)
    return study.model


def rule_for_scores():
    """It reads the column `p`, the probability of "bad"."""
    rows, truth = cases(400, seed=10**6)
    scores = expit(2 * rows["x"]).rename("p")
    return rw.Study.from_scores(truth, scores, labels=["good", "bad"], costs=COSTS).model


def work(deployment, n, first, *, flip=0.0, **options):
    """Decide a batch, named by its first id, and answer the whole queue."""
    rows, truth = cases(n, first, flip=flip)
    decided = deployment.decide(rows, batch=first, **options)
    deployment.record(truth[decided["rejected"] | decided["audit"]])
    return decided, truth
