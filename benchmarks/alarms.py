"""How often a deployment's alarms fire falsely, how soon they find a rise, and whether its
intervals hold. Every run goes through `Deployment`.

Run: python benchmarks/alarms.py [--runs 100] [--only risk groups ...]
"""

import argparse
import tempfile
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

import rejectwidgets as rw
from rejectwidgets.analysis.threshold import Constraint

BATCHES, BOUND = 50, 0.08


def rule_for_scores(**options):
    frame = pd.DataFrame({"amount": [1.0] * 8})
    return rw.Study.from_scores(
        [0, 1] * 4, pd.Series([0.1, 0.9] * 4, name="p"), frame=frame, **options
    ).model


def risk(runs, folder):
    """Audit all of 100 cases a batch, whose answers are wrong at a given rate."""
    rule, rng = rule_for_scores(), np.random.default_rng(0)
    tables = [pd.DataFrame({"p": 0.01}, np.arange(100) + 100 * i) for i in range(BATCHES)]
    deployment, _, forget = decided_once(folder / "risk.db", rule, tables, 1, max_risk=BOUND)

    def first_alarm(risks):
        forget()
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


def decided_once(path, rule, tables, audit, **options):
    """Return a deployment of these batches, their decisions, and a call that forgets answers."""
    path.unlink(missing_ok=True)
    deployment = rw.Deployment(path, rule, **options)
    decided = pd.concat(deployment.decide(rows, i, audit=audit) for i, rows in enumerate(tables))
    unanswered = path.read_bytes()
    return deployment, decided, lambda: path.write_bytes(unanswered)


def groups(runs, folder):
    """Audit groups of alike cases, which are all right or all wrong."""
    rng, rule = np.random.default_rng(3), replace(rule_for_scores(), group="patient")
    sizes = {"10": np.full(200, 10), "1 to 30": rng.integers(1, 31, 130)}
    for words, size in sizes.items():
        rows = pd.DataFrame({"p": 0.01, "patient": np.arange(len(size)).repeat(size)})
        tables = [part for _, part in rows.groupby(rows.index // 100)]
        deployment, _, forget = decided_once(folder / "groups.db", rule, tables, 1, max_risk=BOUND)
        fired = dict.fromkeys((BOUND, 3 * BOUND), 0)
        for chance in runs * list(fired):
            forget()
            deployment.record_outcomes(
                rows["patient"].map(dict(enumerate(rng.random(len(size)) < chance))).astype(int)
            )
            fired[chance] += "risk" in set(deployment.alarms()["kind"])
        print(f"Groups of {words}: of {runs} runs, alarms by real risk:", fired)


def misses(runs, folder):
    """Hold a rule to missing 10% of the positives, which are 10% of 20 batches of 1,000 cases."""
    rng, n = np.random.default_rng(4), 20_000
    rows = pd.DataFrame({"p": rng.choice([0.01, 0.5, 0.99], n, p=[0.8, 0.15, 0.05])})
    tables = [part for _, part in rows.groupby(rows.index // 1000)]
    for slips in (0, 0.05):
        rule = rule_for_scores(costs=rw.Costs(reviewer_error=slips))
        asked = replace(rule.threshold, constraint=Constraint(max_miss_rate=0.1, positive=1))
        rule = replace(rule, policy=replace(rule.policy, threshold=asked))
        deployment, decided, forget = decided_once(folder / "misses.db", rule, tables, 0.1)
        fired = dict.fromkeys((0.1, 0.3), 0)
        for rate in runs * list(fired):
            chance = np.where(rows["p"] < 0.1, 0.1 * rate / 0.8, 0.1 * (1 - rate) / 0.2)
            answers = pd.Series((rng.random(n) < chance) ^ (rng.random(n) < slips)).astype(int)
            forget()
            deployment.record(answers[decided["rejected"] | decided["audit"]])
            fired[rate] += "miss rate" in set(deployment.alarms()["kind"])
        print(f"Reviewers wrong in {slips:.0%}: of {runs} runs, alarms by real miss rate:", fired)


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


def outcomes(runs, folder):
    """The same, with a declared 10% of wrong reviews; then with more and more outcomes."""
    rng, size, runs = np.random.default_rng(5), 500, 4 * runs  # a batch is a run here
    rows = pd.DataFrame({"p": rng.beta(0.3, 0.3, size * runs)})
    batch, rule = rows.index // size, rule_for_scores(costs=rw.Costs(reviewer_error=0.1))
    tables = [part for _, part in rows.groupby(batch)]
    deployment, decided, _ = decided_once(folder / "outcomes.db", rule, tables, 0.2)
    truth = (rng.random(len(rows)) < 0.1 + 0.8 * rows["p"]).astype(int)
    reviews, rejected = truth.mask(rng.random(len(rows)) < 0.1, 1 - truth), decided["rejected"]
    for i, part in reviews[rejected | decided["audit"]].groupby(lambda case: case // size):
        deployment.record(part, reviewer=f"{i:06}")
    wrong = reviews.where(rejected, decided["label"]) != truth
    real = {"cost": wrong + 0.2 * rejected, "risk": wrong.where(~rejected).astype(float)}
    real = pd.DataFrame(real).groupby(batch).mean()
    for words, known in (("no", []), ("one label's", decided["label"] == 1), ("all", truth.index)):
        deployment.record_outcomes(truth.loc[known])
        summary = deployment.summary()
        cost, risk = (
            real[name].between(summary[f"{name}_low"], summary[f"{name}_high"]).mean()
            for name in real
        )
        print(
            f"With {words} outcomes: of {runs} intervals, {cost:.1%} hold the cost and "
            f"{risk:.1%} the risk."
        )
    rates = deployment.reviewers()
    held = ((rates["error_rate_low"] <= 0.1) & (rates["error_rate_high"] >= 0.1)).mean()
    print(f"Of {runs} reviewers' intervals, {held:.1%} hold their error rate.")


if __name__ == "__main__":
    parts = {f.__name__: f for f in (risk, groups, misses, unchanged, intervals, outcomes)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    given = parser.parse_args()
    warnings.filterwarnings("ignore", "Column|lbfgs|The guarantee")
    with tempfile.TemporaryDirectory() as name:
        for part in given.only:
            parts[part](given.runs, Path(name))
