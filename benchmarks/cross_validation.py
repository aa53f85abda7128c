"""What cross-validation does to a guarantee and to the intervals.

A guarantee is certified on out-of-fold predictions and then carried to the model that is refitted
on all rows. Each run draws a study's rows from a table, and judges that model, and the one-split
model beside it, on the other rows. The bound is a risk of 10%.

Run: python benchmarks/cross_validation.py [TABLE.csv ...] [--rows 1000] [--runs 300]
"""

import argparse
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from tables import print_table

import rejectwidgets as rw

MAX_RISK = 0.1
FIGURES = "cost", "risk", "coverage"
MODELS = {
    "logistic": make_pipeline(StandardScaler(), LogisticRegression(max_iter=500)),
    "mixture": rw.RejectClassifier(n_prototypes=2, covariance="full", random_state=0),
    "forest": RandomForestClassifier(50, min_samples_leaf=5, random_state=0),
}


def simulate(table, model, folds, n_rows, runs):
    label, covered, risks, coverages = table.columns[-1], [], [], []
    for seed in range(runs):
        frame = table.sample(n_rows, random_state=seed)
        new = table.drop(frame.index)
        study = rw.Study(frame, label, model=model, folds=folds, random_state=seed).train()
        proba = study.model.predict_proba(new)
        truth = {"y": new[label], "proba": proba, "labels": study.classes}
        stated, real = study.evaluate(), rw.evaluate(**truth, theta=study.theta)
        intervals = [(getattr(real, name), *stated.interval(name)) for name in FIGURES]
        covered.append([low <= value <= high for value, low, high in intervals])
        with suppress(ValueError):  # too few rows certify nothing
            report = rw.evaluate(**truth, theta=study.adopt_threshold(max_risk=MAX_RISK).theta)
            risks.append(report.risk)
            coverages.append(report.coverage)
    covers = dict(zip(FIGURES, 100 * np.mean(covered, axis=0), strict=True))
    return {
        "certified, % of runs": 100 * len(risks) / runs,
        "broken, % of runs": 100 * np.sum(np.greater(risks, MAX_RISK)) / runs,
        "coverage where certified, %": 100 * np.mean(coverages or [np.nan]),
        **{f"{name} interval covers, %": share for name, share in covers.items()},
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
    parser.add_argument("tables", nargs="*", type=Path, help="the class last; else two Gaussians")
    parser.add_argument("--rows", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=300)
    asked = parser.parse_args()
    warnings.simplefilter("ignore", rw.DataWarning)  # a few new rows lie beyond a small sample
    tables = {path.stem: pd.read_csv(path) for path in asked.tables} or {
        "two Gaussians": rw.example("two_gaussians", n_rows=100_000, random_state=10**6)
    }
    for title, table in tables.items():
        rows = {
            f"{name}, {'one split' if folds is None else f'{folds} folds'}": simulate(
                table, model, folds, asked.rows, asked.runs
            )
            for name, model in MODELS.items()
            for folds in (None, 5)
        }
        print_table(title, pd.DataFrame(rows).T, 1)
    interval_widths()
