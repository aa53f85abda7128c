"""The groups' rates beside Fairlearn's, and how often a gap is marked where there is none.

The rates are set against `MetricFrame`'s on 20,000 weighted rows in 12 crossed groups, which needs
`fairlearn`. A run has 1,000 people in 2 or 6 groups; where there is a gap, one half of them has
log-odds lower by 0.5.

Run: python benchmarks/groups.py [--runs 500]
"""

import argparse

import numpy as np
import pandas as pd
from fairlearn import metrics
from scipy.special import expit

import rejectwidgets as rw

SHARES = {"2 groups": [0.5, 0.5], "6 groups, 50% to 1%": [0.5, 0.25, 0.15, 0.06, 0.03, 0.01]}


def people(rng, n_rows, shares, gap=0.0):
    """Calibrated scores. The first group's log-odds are lower by `gap`."""
    group = rng.choice(len(shares), n_rows, p=shares)
    p = expit(rng.normal(-1, 1.5, n_rows) - gap * (group == 0))
    columns = {"group": group, "sex": rng.choice(["f", "m"], n_rows), "p": p}
    weight, stake = rng.uniform(0.5, 2, n_rows), rng.lognormal(0, 1, n_rows)
    return pd.DataFrame(columns).assign(y=1 * (rng.random(n_rows) < p), weight=weight, stake=stake)


def largest_difference_from_fairlearn():
    rows = people(np.random.default_rng(0), 20_000, SHARES["6 groups, 50% to 1%"], gap=0.5)
    groups, decided = rows[["group", "sex"]], rw.decide(rows["p"])
    ours = rw.evaluate(rows["y"], rows["p"], sample_weight=rows["weight"]).compare_groups(groups)
    # Fairlearn knows no rejection, so each rate gets the two-valued decision that it is about.
    yes, no = (~decided["rejected"] & (decided["label"] == label) for label in (1, 0))
    peers = {
        "given 1": (metrics.selection_rate, yes),
        "given 0": (metrics.selection_rate, no),
        "review_rate": (metrics.selection_rate, decided["rejected"]),
        "miss_rate": (metrics.false_negative_rate, ~no),
        "false_alarm_rate": (metrics.false_positive_rate, yes),
    }
    differences = []
    for figure, (metric, decision) in peers.items():
        theirs = metrics.MetricFrame(
            metrics=metric,
            y_true=rows["y"],
            y_pred=1 * decision,
            sensitive_features=groups,
            sample_params={"sample_weight": rows["weight"]},
        ).by_group
        differences += [abs(ours.loc[(*key, figure), "value"] - v) for key, v in theirs.items()]
    return np.max(differences)


def is_marked(rng, shares, design, gap):
    rows, options = people(rng, 1000, shares, gap), {}
    if design == "5 equal rows a person":
        rows = rows.loc[rows.index.repeat(5)]
        options = {"groups": rows.index}
    elif design == "weights and lognormal stakes":
        options = {"sample_weight": rows["weight"], "stakes": rows["stake"]}
    report = rw.evaluate(rows["y"], rows["p"], **options)
    return report.compare_groups(rows["group"])["beyond_chance"].any()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500)
    runs, rng = range(parser.parse_args().runs), np.random.default_rng(0)
    print(f"Largest difference from Fairlearn: {largest_difference_from_fairlearn():.1e}\n")
    print("| Groups | Rows | Marked with no gap | With a gap |\n| --- | --- | --- | --- |")
    for name, shares in SHARES.items():
        for design in ("independent", "5 equal rows a person", "weights and lognormal stakes"):
            none, some = (
                np.mean([is_marked(rng, shares, design, g) for _ in runs]) for g in (0, 0.5)
            )
            print(f"| {name} | {design} | {none:.1%} | {some:.0%} |", flush=True)


if __name__ == "__main__":
    main()
