"""Held-out cost per case of the default RejectClassifier, beside five untuned peers.

Each cost is the mean over three stratified folds, with `random_state=0` and our learned θ. The
peers get standardised features, and the forest and boosting are calibrated by temperature. Without
FOLDER, the tables are scikit-learn's bundled ones.

The untouched tables are KEEL's abalone9-18, australian, breast, ecoli1, glass0, haberman,
hayes-roth, led7digit, tae, tic-tac-toe, titanic, twonorm, wisconsin and yeast1.

Run: python benchmarks/decision_cost.py [FOLDER]
"""

import argparse
import time

import pandas as pd
from tables import (
    FOLDER_HELP,
    PEERS,
    SETTINGS,
    fit_peer,
    folds,
    geometric_mean,
    load_tables,
    print_table,
)

import rejectwidgets as rw

TARGET = 0.95


def measure(name, X, y):
    """Yield a record for each fold, model and setting of the costs."""
    settings = {setting: make(y) for setting, make in SETTINGS.items()}
    for train, (X_test, y_test) in folds(X, y):
        for setting, costs in settings.items():
            start = time.process_time()
            model = rw.RejectClassifier(costs, random_state=0).fit(*train)
            seconds = time.process_time() - start
            yield setting, name, "ours", -rw.cost_scorer(model, X_test, y_test), seconds
        for peer in PEERS:
            start = time.process_time()
            model = fit_peer(peer, *train)
            seconds, proba = time.process_time() - start, model.predict_proba(X_test)
            for setting, costs in settings.items():
                yield setting, name, peer, rw.evaluate(y_test, proba, costs).cost, seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", help=FOLDER_HELP)
    tables = load_tables(parser.parse_args().folder)
    records = pd.DataFrame(
        [record for name, table in tables.items() for record in measure(name, *table)],
        columns=["setting", "table", "model", "cost", "seconds"],
    )
    means = records.pivot_table(["cost", "seconds"], ["setting", "table"], "model", sort=False)
    costs = means["cost"].assign(**{"best peer": means["cost"][list(PEERS)].min(axis=1)})
    ratios = costs.drop(columns="ours").rdiv(costs["ours"], axis=0)
    overall = ratios.groupby("setting", sort=False).agg(geometric_mean)
    first = next(iter(SETTINGS))
    print_table("ours / peer", overall, 2)
    by_table = costs.loc[first].drop(columns="best peer")
    by_table["ours / best"] = ratios.loc[first, "best peer"].map("{:.2f}".format)
    print_table(first, by_table, 4)
    print_table("fit", means["seconds"].loc[first].sum().to_frame("seconds, summed").T, 1)
    return int(overall.loc[first, list(PEERS)].max() > TARGET)


if __name__ == "__main__":
    raise SystemExit(main())
