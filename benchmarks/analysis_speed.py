"""Time and memory of `evaluate` and `choose_threshold`, beside scikit-learn's `roc_auc_score`.

The rows are of two classes, and each time is the least CPU time of five. `evaluate` includes
reading AURC, AUGRC and AUC. The script fails above 1.5 times the peer's time.

Run: python benchmarks/analysis_speed.py [--rows 1000000]
"""

import argparse
import sys
import time
import tracemalloc

import numpy as np
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import rejectwidgets as rw

MOST_RATIO, REPEATS = 1.5, 5
MOST_GROWTH = 1.2  # of the bytes a row, from a tenth of the rows to all of them
FIGURES = ("cost", "coverage", "risk", "confusion", "rejected", "aurc", "augrc", "auc")


def evaluate(y, p, **options):
    """Read every headline figure, as a report computes some only when asked."""
    report = rw.evaluate(y, p, **options)
    return [getattr(report, name) for name in FIGURES]


def jobs(n_rows):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=n_rows)
    p, stakes = expit(2 * rng.normal(2 * y - 1)), rng.lognormal(size=n_rows)
    names = np.array(["fine", "fraud"])
    named, conditions = names[y], {"stakes": {1: stakes}, "priors": {0: 0.9, 1: 0.1}}
    return {
        "roc_auc_score": lambda: roc_auc_score(y, p),
        "evaluate": lambda: evaluate(y, p),
        "evaluate, text labels": lambda: evaluate(named, p, labels=names),
        "evaluate, stakes and priors": lambda: evaluate(y, p, **conditions),
        "evaluate, weights": lambda: evaluate(y, p, sample_weight=stakes),
        "choose_threshold, cheapest": lambda: rw.choose_threshold(y, p),
        "choose_threshold, capacity": lambda: rw.choose_threshold(y, p, max_reject_rate=0.1),
        "choose_threshold, risk": lambda: rw.choose_threshold(y, p, max_risk=0.08),
        "choose_threshold, risk, weights": lambda: rw.choose_threshold(
            y, p, max_risk=0.08, sample_weight=stakes
        ),
        "choose_threshold, risk by class": lambda: rw.choose_threshold(
            y, p, max_risk=0.08, per_class=True
        ),
        "choose_threshold, miss rate": lambda: rw.choose_threshold(
            y, p, max_miss_rate=0.05, positive=1
        ),
    }


def seconds(job):
    began = time.process_time()
    job()
    return time.process_time() - began


def peak_bytes(job):
    tracemalloc.start()
    job()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    n_rows = parser.parse_args().rows
    large, small = jobs(n_rows), jobs(n_rows // 10)
    # In turns, so that a busy spell slows every job alike.
    times = np.min([[seconds(job) for job in large.values()] for _ in range(REPEATS)], axis=0)
    print(f"{'':32}{'CPU s':>7}{'ratio':>7}  bytes a row, at {n_rows // 10:,} and {n_rows:,} rows")
    missed = []
    for name, taken in zip(large, times, strict=True):
        few, many = peak_bytes(small[name]) / (n_rows // 10), peak_bytes(large[name]) / n_rows
        print(f"{name:32}{taken:7.3f}{taken / times[0]:7.2f}{few:7.0f}{many:7.0f}")
        if taken > MOST_RATIO * times[0] or many > MOST_GROWTH * few:
            missed.append(name)
    sys.exit(f"Over {MOST_RATIO:g} times the time, or not linear: {missed}" if missed else 0)


if __name__ == "__main__":
    main()
