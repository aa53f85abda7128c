"""How often a deployment's alarms fire falsely, how soon they find a rise, and whether its
intervals hold. Every run goes through `Deployment`, on a file of its own.

Run: python benchmarks/alarms.py [--runs 100] [--only risk unchanged intervals]
"""

import argparse
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

import rejectwidgets as rw

BATCHES, BOUND = 50, 0.08


def rule_for_scores(**options):
    frame = pd.DataFrame({"amount": [1.0] * 8})
    return rw.Study.from_scores(
        [0, 1] * 4, pd.Series([0.1, 0.9] * 4, name="p"), frame=frame, **options
    ).model


def risk(runs, folder):
    """Audit all of 100 cases a batch, whose answers are wrong at a given rate."""
    rule, rng = rule_for_scores(), np.random.default_rng(0)

    def first_alarm(risks):
        (path := folder / "risk.db").unlink(missing_ok=True)
        deployment = rw.Deployment(path, rule, max_risk=BOUND)
        for batch in range(len(risks)):
            ids = np.arange(100) + 100 * batch
            deployment.decide(pd.DataFrame({"p": 0.01}, ids), batch, audit=1)
        wrong = rng.random(100 * len(risks)) < np.repeat(risks, 100)
        deployment.record(pd.Series(wrong.astype(int)))
        # An alarm stays in the table, at the batch where it fired: one look shows every look.
        return next(iter(deployment.alarms()["batch"]), np.inf)

    false = [first_alarm([BOUND] * BATCHES) < np.inf for _ in range(runs)]
    print(f"At the bound: a risk alarm in {sum(false)} of {runs} runs.")
    delays = np.array([first_alarm([0.07] * 10 + [0.16] * 10) - 9 for _ in range(runs)])
    print(
        f"From 7% to 16% after 10 batches: found in a median of {np.median(delays):g} batches, "
        f"and within 5 in {np.sum((delays > 0) & (delays <= 5))} of {runs} runs."
    )


def mixed_table(n, rng):
    """Skewed numbers, gaps, and a category with a long tail."""
    label = rng.integers(2, size=n)
    columns = {
        "x": rng.normal(2 * label - 1),
        "amount": rng.lognormal(3, 1.5, n),
        "visits": rng.poisson(0.3, n),
        "age": np.where(rng.random(n) < 0.1, np.nan, rng.normal(40 + 4 * label, 12)),
        "region": rng.choice(list("nesw"), n),
        "product": np.char.add("p", np.minimum(rng.zipf(2, n), 200).astype(str)),
    }
    return pd.DataFrame(columns).assign(label=label)


def unchanged(runs, folder):
    """Train afresh in each run, as the train rows are the alarms' reference."""
    rng, kinds = np.random.default_rng(1), []
    for run in range(runs):
        n_train, size = [(500, 2000), (5000, 200)][run % 2]
        rule = (
            rw.Study(mixed_table(n_train, rng), "label", model=LogisticRegression()).train().model
        )
        (path := folder / "unchanged.db").unlink(missing_ok=True)
        deployment, rows = rw.Deployment(path, rule), mixed_table(BATCHES * size, rng)
        for batch in range(BATCHES):
            deployment.decide(rows.iloc[batch * size : (batch + 1) * size], batch)
        kinds.append(set(deployment.alarms()["kind"]))
    print(
        f"Unchanged data: an alarm in {sum(map(bool, kinds))} of {runs} runs:", *filter(None, kinds)
    )


def intervals(runs, folder):
    """Set each batch's intervals against what all its cases really cost."""
    rng, size, runs = np.random.default_rng(2), 1000, 10 * runs  # a batch is a run here
    for stakes, audit, unanswered in ((None, 0.02, 0), (None, 0.2, 0.3), ("amount", 0.1, 0)):
        (path := folder / "intervals.db").unlink(missing_ok=True)
        deployment, real = rw.Deployment(path, rule_for_scores(stakes=stakes)), []
        for batch in range(runs):
            ids = np.arange(size) + size * batch
            rows = pd.DataFrame(
                {"p": rng.beta(0.3, 0.3, size), "amount": rng.lognormal(size=size)}, ids
            )
            truth = (rng.random(size) < 0.1 + 0.8 * rows["p"]).astype(int)  # it is overconfident
            decided = deployment.decide(rows, batch, audit=audit)
            wrong, rejected = decided["label"] != truth, decided["rejected"]
            left = wrong & (rng.random(size) < unanswered)  # only hard ones go unanswered
            deployment.record(truth[rejected | (decided["audit"] & ~left)])
            cost = np.where(rejected, 0.2, wrong * (rows["amount"] if stakes else 1))
            real.append({"cost": cost.mean(), "risk": wrong[~rejected].mean()})
        summary = deployment.summary()
        held = {
            name: values.between(summary[f"{name}_low"], summary[f"{name}_high"]).mean()
            for name, values in pd.DataFrame(real).items()
        }
        print(
            f"Audit {audit}, stakes {stakes}, {unanswered:.0%} of the errors unanswered: of {runs} "
            f"intervals, {held['cost']:.1%} hold the cost and {held['risk']:.1%} the risk."
        )


if __name__ == "__main__":
    parts = {"risk": risk, "unchanged": unchanged, "intervals": intervals}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    given = parser.parse_args()
    warnings.filterwarnings("ignore", "Column|lbfgs")
    with tempfile.TemporaryDirectory() as name:
        for part in given.only:
            parts[part](given.runs, Path(name))
