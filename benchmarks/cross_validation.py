"""What cross-validation does to a guarantee and to the cost interval.

A guarantee is certified on out-of-fold predictions and then carried to the model that is refitted
on all rows. Each run judges that model, and the one-split model beside it, on 100,000 new rows.

The bound is a risk of 10%, on 1,000 rows of the two Gaussians.

Run: python benchmarks/cross_validation.py [--runs 300]
"""

import argparse
from contextlib import suppress

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from tables import print_table

import rejectwidgets as rw

N_ROWS, MAX_RISK = 1000, 0.1
MODELS = {
    "logistic": LogisticRegression(),
    "mixture": rw.RejectClassifier(n_prototypes=2, covariance="full", random_state=0),
    "forest": RandomForestClassifier(50, min_samples_leaf=5, random_state=0),
}


def simulate(model, folds, runs):
    new = rw.example("two_gaussians", n_rows=100_000, random_state=10**6)
    covered, risks, coverages = [], [], []
    for seed in range(runs):
        frame = rw.example("two_gaussians", n_rows=N_ROWS, random_state=seed)
        study = rw.Study(frame, "label", model=model, folds=folds, random_state=seed).train()
        proba = study.model.predict_proba(new)
        truth = {"y": new["label"], "proba": proba, "labels": study.classes}
        low, high = study.evaluate().cost_interval
        covered.append(low <= rw.evaluate(**truth, theta=study.theta).cost <= high)
        with suppress(ValueError):  # too few rows certify nothing
            report = rw.evaluate(**truth, theta=study.adopt_threshold(max_risk=MAX_RISK).theta)
            risks.append(report.risk)
            coverages.append(report.coverage)
    return {
        "certified, % of runs": 100 * len(risks) / runs,
        "broken, % of runs": 100 * np.sum(np.greater(risks, MAX_RISK)) / runs,
        "coverage where certified, %": 100 * np.mean(coverages),
        "cost interval covers, %": 100 * np.mean(covered),
    }


def interval_widths():
    frame, ratios = rw.example("breast_cancer"), []
    for seed in range(5):
        one, five = (rw.Study(frame, "diagnosis", folds=n, random_state=seed) for n in (None, 5))
        widths = [np.ptp(study.train().evaluate().cost_interval) for study in (five, one)]
        ratios.append(widths[0] / widths[1])
    print("Breast cancer, five folds against one split, by seed:", np.round(ratios, 2))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=300)
    runs = parser.parse_args().runs
    rows = {
        f"{name}, {'one split' if folds is None else f'{folds} folds'}": simulate(
            model, folds, runs
        )
        for name, model in MODELS.items()
        for folds in (None, 5)
    }
    print_table("Model", pd.DataFrame(rows).T, 1)
    interval_widths()
