"""Speed and memory of RejectClassifier: scoring beside GaussianMixture, and fitting as rows grow.

Scoring takes the least of three turns, for 2 and 16 components of each covariance. Memory is the
peak that `tracemalloc` sees beyond input and output. The fits are on `make_classification` rows of
20 features, where trees earn no place in the blend. Their time grows slowly because a larger table
gets fewer epochs, and each tree a sample of it.

Run: python benchmarks/speed.py
"""

import time
import tracemalloc
import warnings

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.mixture import GaussianMixture
from tables import print_table

import rejectwidgets as rw

COVARIANCES = {"isotropic": "spherical", "diagonal": "diag", "tied": "tied", "full": "full"}


def seconds(call, *args):
    start = time.process_time()
    call(*args)
    return time.process_time() - start


def megabytes(call, *args):
    """Return the peak of what a call allocates, beyond an array that it returns."""
    tracemalloc.start()
    result = call(*args)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return (peak - getattr(result, "nbytes", 0)) / 1e6


def scoring(X, y):
    rows = {}
    for covariance, theirs in COVARIANCES.items():
        for each in (1, 8):
            settings = {"n_prototypes": each, "covariance": covariance, "component": "gaussian"}
            model = rw.RejectClassifier(**settings, random_state=0).fit(X[:5000], y[:5000])
            with warnings.catch_warnings(action="ignore"):  # convergence doesn't change its speed
                peer = GaussianMixture(2 * each, covariance_type=theirs, max_iter=3).fit(X[:5000])
            turns = [[seconds(one.predict_proba, X) for one in (model, peer)] for _ in range(3)]
            ours, peers = np.min(turns, axis=0)
            memory = megabytes(model.predict_proba, X)
            rows[f"{2 * each} {covariance}"] = ours, peers, peers / ours, memory
    columns = ["ours, s", "GaussianMixture, s", "times as fast", "our extra MB"]
    table = pd.DataFrame.from_dict(rows, "index", columns=columns)
    print_table("components", table, 2)
    return table["times as fast"].min() >= 2 and table["our extra MB"].max() < 200


def fitting(X, y):
    rows = {}
    for n_rows in (20_000, 200_000):
        model, data = rw.RejectClassifier(random_state=0), (X[:n_rows], y[:n_rows])
        fit = min(seconds(model.fit, *data) for _ in range(2)), megabytes(model.fit, *data)
        rows[f"{n_rows:,}"] = *fit, seconds(model.predict_proba, X[-100_000:])
    columns = ["fit, s", "peak MB", "scoring 100,000 rows, s"]
    table = pd.DataFrame.from_dict(rows, "index", columns=columns)
    print_table("rows", table, 1)
    small, large = table["fit, s"]
    print(f"Ten times the rows take {large / small:.1f} times as long.")
    return large / small <= 12 and table["peak MB"].max() < 1000


def main():
    X, y = make_classification(1_000_000, n_informative=10, n_clusters_per_class=4, random_state=0)
    return int(not all([scoring(X, y), fitting(X, y)]))


if __name__ == "__main__":
    raise SystemExit(main())
