"""How long `explain` takes, and how far its sampled parts are from the exact Shapley values.

The peer is the model's own `predict_proba` on as many rows as `explain` makes: the least that any
method with this many samples could take.

The rows come from `make_classification`. The error is that of the sampled parts against all 1,024
coalitions, on 50 rows of 10 columns, as a share of their norm.

Run: python benchmarks/reasons.py
"""

import time
from unittest.mock import patch

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression

import rejectwidgets as rw
from rejectwidgets.core import shapley

MODELS = {
    "logistic regression": LogisticRegression(),
    "LightGBM": LGBMClassifier(verbose=-1, n_jobs=1),
    "default": None,
}


def trained(model, n_columns):
    X, y = make_classification(5000, n_columns, n_informative=n_columns // 2, random_state=0)
    frame = pd.DataFrame(X).add_prefix("x").assign(y=y)
    study = rw.Study(frame, "y", model=model).train()
    return study.model, study.rows("test")


def seconds(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def main():
    print("| Model | CPU seconds | Times the peer | Error | Same largest part |")
    print("| --- | --- | --- | --- | --- |")
    for name, model in MODELS.items():
        rule, rows = trained(model, 20)
        own = seconds(rule.explain, rows)
        inputs = pd.concat([rule.predictor.inputs(rows)] * 42)
        peer = sum(seconds(rule.classifier.predict_proba, inputs) for _ in rule.background.index)
        rule, rows = trained(model, 10)
        sampled = rule.explain(rows[:50]).to_numpy()
        with patch.object(shapley, "MOST_EXACT_COLUMNS", 10):
            exact = rule.explain(rows[:50]).to_numpy()
        error = np.linalg.norm(sampled - exact) / np.linalg.norm(exact)
        same = np.mean(np.abs(sampled).argmax(axis=1) == np.abs(exact).argmax(axis=1))
        print(f"| {name} | {own:.1f} | {own / peer:.1f} | {error:.1%} | {same:.0%} |", flush=True)


if __name__ == "__main__":
    main()
