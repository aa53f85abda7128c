"""The stability study that Fischer and Villmann leave for later.

Costs are held-out, and shown as a share of the cost of rejecting everything.

Each line is 24 runs: the eight numeric development tables, cut to 3,000 rows with a third held out,
and three seeds. A review costs 0.2, so θ* is 0.2. The lines named after an objective train the
paper's model, with four isotropic Gaussians a class, and change one setting from α = 20, ζ = 0.025
and a learning rate of 0.05. The features are also multiplied by 10⁻⁶ and 10⁶, and shifted by 10⁹,
which rounds the features themselves.

Run: python benchmarks/stability.py [FOLDER]
"""

import argparse

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split
from tables import FOLDER_HELP, geometric_mean, load_tables, print_table

import rejectwidgets as rw

COSTS = rw.Costs(reject=0.2)
SEEDS = range(3)
MOST_ROWS = 3000
# Both objectives train the paper's model, with enough prototypes for neural gas to act on.
PAPERS_MODEL = {"n_prototypes": 4, "covariance": "isotropic", "component": "gaussian"}
CHANGES = [
    {},
    *({"alpha": alpha} for alpha in (2, 200)),
    *({"zeta": zeta} for zeta in (0.005, 0.2)),
    *({"learning_rate": rate} for rate in (0.005, 0.5)),
    {"neural_gas": True},
]
UNITS = {"× 10⁻⁶": (1e-6, 0), "× 10⁶": (1e6, 0), "+ 10⁹": (1, 1e9)}


def outcome(table, seed, factor=1, shift=0, **settings):
    """Return the cost at the learned θ, that at θ*, and the learned θ; NaN if the run diverges."""
    X, y = table
    rows = np.random.default_rng(seed).permutation(len(y))[:MOST_ROWS]
    X, X_test, y, y_test = train_test_split(
        X[rows] * factor + shift, y[rows], test_size=1 / 3, random_state=seed
    )
    try:
        model = rw.RejectClassifier(COSTS, similarity="mahalanobis", random_state=seed, **settings)
        model.fit(X, y)
    except ValueError as error:
        if "diverged" not in str(error):
            raise
        return np.nan, np.nan, np.nan
    proba = pd.DataFrame(model.predict_proba(X_test), columns=model.classes_)
    costs = (rw.evaluate(y_test, proba, COSTS, theta=theta).cost for theta in (model.theta_, None))
    return *(cost / COSTS.reject for cost in costs), model.theta_


def outcomes(tables, seeds=SEEDS, **settings):
    runs = {
        (name, seed): outcome(table, seed, **settings)
        for name, table in tables.items()
        for seed in seeds
    }
    return pd.DataFrame(runs, index=["learned", "bayes", "theta"]).T


def summary(runs):
    by_table = runs.groupby(level=0).mean()
    return {
        "mean cost": runs["learned"].mean(),
        "worst cost": runs["learned"].max(),
        "learned θ / θ*, in cost": geometric_mean(by_table["learned"] / by_table["bayes"]),
        "least θ": runs["theta"].min(),
        "greatest θ": runs["theta"].max(),
        "diverged": str(runs["theta"].isna().sum()),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", help=FOLDER_HELP)
    tables = load_tables(parser.parse_args().folder)
    default = outcomes(tables)
    rows = {"the mixtures alone": summary(default)}
    rows["the mixtures alone, neural_gas=True"] = summary(outcomes(tables, neural_gas=True))
    for objective in ("mended", "paper"):
        for change in CHANGES:
            name = ", ".join([objective, *(f"{key}={value}" for key, value in change.items())])
            rows[name] = summary(outcomes(tables, objective=objective, **PAPERS_MODEL, **change))
    print_table("run", pd.DataFrame.from_dict(rows, "index"), 2)
    moved = {
        name: (outcomes(tables, [0], factor=factor, shift=shift) - default)["learned"].abs().max()
        for name, (factor, shift) in UNITS.items()
    }
    print_table("features", pd.DataFrame(moved, index=["largest change in cost"]), 4)
    return int(not ((default["learned"] <= 1).all() and max(moved.values()) < 0.01))


if __name__ == "__main__":
    raise SystemExit(main())
