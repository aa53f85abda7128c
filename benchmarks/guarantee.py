"""How often the guarantees fail, and what coverage they keep, where the truth is known.

The rows come from the two-Gaussians problem with its true posteriors, so the true risk, miss rate
and coverage of each chosen θ are closed forms.

"Broken" is the share of all runs that were certified and exceed the bound. Coverage is the mean
over the certified runs, and the oracle knows the distribution.

With audits, every case with a doubt above 0.05 is answered, and a random share of the others,
weighted by its chance. The cases are those behind the tuning rows, and a group's cases are wholly
alike. With classes, a run is broken if any of the ten exceeds a risk of 10%. With copies, the model
is nearest neighbours, which remember their rows, and the rule is judged on 5,000 new ones. `--runs
5000` gives the first two 500 runs a line, and the last 50.

Run: python benchmarks/guarantee.py [--runs 10000] [--only plain audits classes copies]
"""

import argparse
import math

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit, logit
from scipy.stats import norm
from sklearn.neighbors import KNeighborsClassifier

import rejectwidgets as rw

# The share of positives, the tuning rows, the constraint and its bound.
PROBLEMS = [(0.5, 2000, "max_risk", 0.08), (0.02, 5000, "max_miss_rate", 0.1)]
# The same, and then the share of accepted cases that are audited, and the rows of a group.
AUDITS = [
    (0.1, 8000, "max_miss_rate", 0.1, 0.25, 1),
    (0.1, 40_000, "max_miss_rate", 0.1, 0.25, 1),
    (0.1, 40_000, "max_miss_rate", 0.1, 0.02, 1),
    (0.02, 8000, "max_miss_rate", 0.1, 0.02, 1),
    (0.02, 40_000, "max_miss_rate", 0.1, 0.02, 1),
    (0.5, 8000, "max_risk", 0.05, 0.25, 1),
    (0.5, 8000, "max_risk", 0.05, 0.02, 1),
    (0.1, 40_000, "max_miss_rate", 0.1, 0.25, 10),
    (0.5, 40_000, "max_risk", 0.05, 0.25, 10),
    (0.5, 40_000, "max_risk", 0.05, 0.02, 10),
]
AUDITED_THETA = 0.05  # of the rule in use, which decides the cases that are answered


def truth(theta, prior):
    """Return the coverage, risk and miss rate of a threshold."""
    edge = logit(np.minimum(theta, 0.5))
    low, high = (edge - logit(prior)) / 2, (-edge - logit(prior)) / 2  # the reject band in x
    missed, alarms = norm.cdf(low - 1), norm.sf(high + 1)
    coverage = prior * (missed + norm.sf(high - 1)) + (1 - prior) * (alarms + norm.cdf(low + 1))
    risk = (prior * missed + (1 - prior) * alarms) / coverage
    return {"coverage": coverage, "max_risk": risk, "max_miss_rate": missed}


def simulate(prior, n_rows, constraint, bound, runs):
    rng, thetas = np.random.default_rng(0), []
    for _ in range(runs):
        y = (rng.random(n_rows) < prior).astype(int)
        p = expit(2 * rng.normal(2 * y - 1) + logit(prior))
        thetas.append(rw.choose_threshold(y, p, positive=1, **{constraint: bound}).theta)
    chosen = truth(np.array(thetas), prior)
    oracle = brentq(lambda theta: truth(theta, prior)[constraint] - bound, 1e-6, 0.5)
    print(
        f"{constraint}={bound}, {n_rows:,} rows, {prior:.0%} positive: "
        f"{np.mean(chosen[constraint] > bound):.1%} of {runs:,} runs exceed the bound; "
        f"mean coverage {chosen['coverage'].mean():.3f}, "
        f"an oracle's {truth(oracle, prior)['coverage']:.3f}"
    )


def chosen(y, p, **options):
    try:
        return rw.choose_threshold(y, p, positive=1, **options).theta
    except ValueError:
        return None


def summary(figures, coverage, bound, runs):
    """Of the runs that were certified, give the share, those that broke, and the coverage."""
    mean = f"{np.mean(coverage):.2f}" if len(figures) else "–"
    return f"{len(figures) / runs:.1%} | {np.sum(np.array(figures) > bound) / runs:.1%} | {mean} |"


def audits(prior, n_cases, constraint, bound, audit, size, runs):
    """Every rejected case is answered, and a share of the accepted ones. A group is all alike."""
    rng, thetas = np.random.default_rng(0), []
    groups = np.arange(n_cases) // size
    for _ in range(runs):
        y = (rng.random(n_cases // size) < prior).astype(int)
        y, p = y[groups], expit(2 * rng.normal(2 * y - 1) + logit(prior))[groups]
        chance = np.where(np.minimum(p, 1 - p) > AUDITED_THETA, 1, audit)
        seen = rng.random(n_cases) < chance
        design = {"sample_weight": 1 / chance[seen], "groups": groups[seen] if size > 1 else None}
        thetas.append(chosen(y[seen], p[seen], **design, **{constraint: bound}))
    true = truth(np.array([theta for theta in thetas if theta is not None]), prior)
    print(
        f"| {constraint}={bound} | {n_cases:,}, {prior:.0%} positive | {audit:.0%} | {size} |",
        summary(true[constraint], true["coverage"], bound, runs),
    )


def classes(n_rows, shape, runs, n_classes=10, bound=0.1):
    """Doubt is uniform up to 0.5. Errors gather at its end, or are just too many at every θ."""
    rng, worst, coverage = np.random.default_rng(0), [], []
    top, power = {"rising": (0.9, 6), "flat": (bound + 0.001, 0)}[shape]
    for _ in range(runs):
        label, rank = rng.integers(n_classes, size=n_rows), rng.random((n_rows, 1))
        y = (label + (rng.random(n_rows) < top * rank[:, 0] ** power)) % n_classes
        is_label = np.arange(n_classes) == label[:, None]
        proba = np.where(is_label, 1 - rank / 2, rank / 2 / (n_classes - 1))
        if thetas := chosen(y, proba, max_risk=bound, per_class=True):
            accepted = np.clip(2 * np.array(list(thetas.values())), 0, 1)
            worst.append(top * accepted.max() ** power / (power + 1))
            coverage.append(accepted.mean())
    print(f"| {shape} | {n_rows:,} |", summary(worst, coverage, bound, runs))


def copies(n_rows, times, runs, bound=0.1):
    """A study of a model that remembers its rows, judged on 5,000 new ones."""
    new, risks, coverage = rw.example("two_gaussians", n_rows=5000, random_state=runs), [], []
    for seed in range(runs):
        rows = pd.concat([rw.example("two_gaussians", n_rows=n_rows, random_state=seed)] * times)
        model = KNeighborsClassifier(5 * times, weights="distance")
        study = rw.Study(rows.reset_index(drop=True), "label", model=model).train()
        try:
            study.adopt_threshold(max_risk=bound)
        except ValueError:
            continue
        accepted = study.model.decide(new).query("not rejected")["label"]
        risks.append((accepted != new["label"][accepted.index]).mean())
        coverage.append(len(accepted) / len(new))
    print(f"| {n_rows:,} | {times} |", summary(risks, coverage, bound, runs))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10_000)
    parser.add_argument("--only", nargs="+", default=["plain", "audits", "classes", "copies"])
    options = parser.parse_args()
    if "plain" in options.only:
        for problem in PROBLEMS:
            simulate(*problem, options.runs)
    print("Each line ends with the runs certified, the runs broken, and the mean coverage.")
    if "audits" in options.only:
        for problem in AUDITS:
            audits(*problem, math.ceil(options.runs / 10))
    if "classes" in options.only:
        for problem in [(750, "rising"), (750, "flat"), (5000, "rising"), (5000, "flat")]:
            classes(*problem, math.ceil(options.runs / 10))
    if "copies" in options.only:
        for problem in [(300, 5), (3000, 1), (3000, 5)]:
            copies(*problem, math.ceil(options.runs / 100))
