"""How often a healthy study has a warning.

The rows are drawn independently from the Gaussian examples, and the model is logistic regression,
which is the true one for them. Each study adopts a guarantee where its rows allow one.

The studies have 300 to 30,000 rows, divided at random, by time, by groups and into five folds.

Run: python benchmarks/false_warnings.py [--runs 100]
"""

import argparse
from collections import Counter
from contextlib import suppress
from itertools import product

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from tables import print_table

import rejectwidgets as rw

DIVISIONS = {
    "one split": {},
    "time": {"time": "key"},
    "groups": {"group": "key"},
    "5 folds": {"folds": 5},
}
EXAMPLES = "two_gaussians", "unequal_priors", "blobs"


def warnings_of(name, n_rows, division, seed):
    frame = rw.example(name, n_rows=n_rows, random_state=seed)
    features = list(frame.columns.drop("label"))
    frame["key"] = np.random.default_rng(seed).integers(n_rows, size=n_rows)
    options = {"model": LogisticRegression(C=100), "columns": features, **DIVISIONS[division]}
    study = rw.Study(frame, "label", random_state=seed, **options).train()
    with suppress(ValueError):
        study.adopt_threshold(max_risk=0.15)
    return study.warnings


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100, help="for each example")
    cases = list(product(EXAMPLES, range(parser.parse_args().runs)))
    table, kinds = pd.DataFrame(), Counter()
    for n_rows, division in product((300, 3000, 30_000), DIVISIONS):
        found = [warnings_of(name, n_rows, division, seed) for name, seed in cases]
        table.loc[f"{n_rows:,}", division] = 100 * np.mean([bool(some) for some in found])
        kinds.update(" ".join(warning.split()[:4]) for some in found for warning in some)
    print_table("Rows; % of studies with a warning", table, 1)
    print(kinds.most_common())
