"""How often a shortlist holds the true label of a rejected case, beside MAPIE's sets.

Logistic regression is trained once on a fifth of each table. Each run halves the other rows into
those that calibrate and those that judge, and all methods get the same scores.

MAPIE's sets are its "lac" ones, calibrated on all tuning rows as usual, or on the rejected ones
alone.

Run: python benchmarks/shortlists.py [CSV ...] [--runs 50]   (needs mapie)
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from mapie.classification import SplitConformalClassifier
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from tables import print_table

import rejectwidgets as rw

CONFIDENCE = 0.9


def mapie_sets(model, calibration, X):
    conformal = SplitConformalClassifier(model, CONFIDENCE, conformity_score="lac", prefit=True)
    sets = conformal.conformalize(*calibration).predict_set(X)[1][:, :, 0]
    return [tuple(model.classes_[members]) for members in sets]


def run(model, X, y, seed):
    study = rw.Study.from_scores(
        y, model.predict_proba(X), labels=model.classes_, random_state=seed
    )
    tuning, test = (study.decisions(part)["rejected"] for part in ("tuning", "test"))
    every, hard, judged = tuning.index, tuning.index[tuning], test.index[test]
    methods = {
        "shortlist": study.model.shortlist(study.rows().loc[judged], confidence=CONFIDENCE),
        "MAPIE": mapie_sets(model, (X[every], y[every]), X[judged]),
        "MAPIE on the rejected": mapie_sets(model, (X[hard], y[hard]), X[judged]),
    }
    figures = {}
    for name, sets in methods.items():
        held = [label in labels for label, labels in zip(y[judged], sets, strict=True)]
        figures[f"{name}, % held"] = 100 * np.mean(held)
        figures[f"{name}, labels"] = np.mean([len(labels) for labels in sets])
    return figures


def measure(frame, runs):
    X, y = frame.iloc[:, :-1].to_numpy(float), frame.iloc[:, -1].to_numpy()
    X_train, X, y_train, y = train_test_split(X, y, train_size=0.2, stratify=y, random_state=0)
    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)).fit(X_train, y_train)
    return pd.DataFrame([run(model, X, y, seed) for seed in range(runs)]).mean()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="numeric tables, the class last")
    parser.add_argument("--runs", type=int, default=50)
    arguments = parser.parse_args()
    frames = {"digits": load_digits(as_frame=True).frame}
    frames |= {path.stem: pd.read_csv(path) for path in arguments.files}
    rows = {name: measure(frame, arguments.runs) for name, frame in frames.items()}
    print_table("Table", pd.DataFrame(rows).T, 1)
