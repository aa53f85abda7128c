"""A default Study on raw tables with categories and gaps, beside what analysts use on them.

The folder holds raw CSV files whose last column is the class. Each cost is the mean per held-out
case over three stratified folds. An error costs 1, and a review 0.2 or 0.05; under the lopsided
matrix, missing one of the rarer half of the classes costs 5 and a review 0.4. The peers are
logistic regression with a cross-validated penalty, the mean of five LightGBM boosters that stop
early, and CatBoost. Every model's probabilities go through the Bayes rule.

The targets of the untouched tables are `vote` (BEPS and Chile), `deny` (HMDA), `Purchase` (OJ),
`type` (Sacramento), `Remote` (stackoverflow), `tip` (taxi) and `churn` (wa_churn). The last three
are cut to 3,000 random rows.

Run: python benchmarks/mixed_cost.py FOLDER      (it needs lightgbm and catboost)
"""

import argparse
import time
import warnings

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier, early_stopping
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegressionCV
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from tables import SETTINGS, geometric_mean, print_table, read_frames

import rejectwidgets as rw

SCORED_ROWS = 100_000


def ours(X, y):
    """A study trains on its train part alone, so its other parts get one row each."""
    part = np.full(len(X), "train", dtype=object)
    part[np.flatnonzero(~X.duplicated(keep=False))[:2]] = "tuning", "test"
    frame = X.assign(label=y, part=part)
    return rw.Study(frame, "label", split="part").train().model.predict_proba


def logistic(X, y):
    filled = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    one_hot = OneHotEncoder(handle_unknown="ignore", max_categories=50)
    encoder = make_column_transformer(
        (one_hot, make_column_selector(dtype_include="category")), remainder=filled
    )
    model = LogisticRegressionCV(Cs=np.logspace(-2, 1, 4), cv=3, scoring="neg_log_loss")
    return make_pipeline(encoder, model.set_params(max_iter=300)).fit(X, y).predict_proba


def lightgbm(X, y):
    """The mean of five boosters, each of which stops early on a fifth of the rows."""
    size = {"n_estimators": 1000, "learning_rate": 0.05, "num_leaves": 16, "min_child_samples": 10}
    noise = {"colsample_bytree": 0.6, "subsample": 0.8, "subsample_freq": 1, "reg_lambda": 1}
    boosters = [
        LGBMClassifier(**size, **noise, n_jobs=1, random_state=0, verbose=-1).fit(
            X.iloc[train],
            y[train],
            eval_set=[(X.iloc[held_out], y[held_out])],
            callbacks=[early_stopping(30, verbose=False)],
        )
        for train, held_out in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y)
    ]
    return lambda rows: np.mean([booster.predict_proba(rows) for booster in boosters], axis=0)


def catboost(X, y):
    names = list(X.select_dtypes("category"))

    def coded(rows):
        return rows.assign(**{name: rows[name].cat.codes for name in names})

    quiet = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}
    model = CatBoostClassifier(cat_features=names, one_hot_max_size=16, random_seed=0, **quiet)
    model.fit(coded(X), y)
    return lambda rows: model.predict_proba(coded(rows), thread_count=1)


MODELS = {"ours": ours, "logistic": logistic, "LightGBM": lightgbm, "CatBoost": catboost}


def timed(call, *args):
    start = time.process_time()
    with warnings.catch_warnings(action="ignore"):  # the peers run untuned, converged or not
        return call(*args), time.process_time() - start


def measure(frame, fit):
    """Return the costs of out-of-fold probabilities, and the seconds to fit and to score."""
    X, y = frame.iloc[:, :-1], np.unique(frame.iloc[:, -1], return_inverse=True)[1]
    if fit is not ours:
        X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
        X = X.set_axis([f"x{j}" for j in range(X.shape[1])], axis=1)
    proba, fitting = np.empty((len(y), y.max() + 1)), []
    for train, test in StratifiedKFold(3, shuffle=True, random_state=0).split(X, y):
        predict, seconds = timed(fit, X.iloc[train], y[train])
        proba[test], _ = timed(predict, X.iloc[test])
        fitting.append(seconds)
    figures = {"fit": np.mean(fitting)}
    if fit in (ours, lightgbm):
        _, figures["score"] = timed(predict, X.sample(SCORED_ROWS, replace=True, random_state=0))
    return figures | {name: rw.evaluate(y, proba, make(y)).cost for name, make in SETTINGS.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="CSV files whose last column is the class")
    frames = read_frames(parser.parse_args().folder)
    runs = {
        name: pd.DataFrame({model: measure(frame, fit) for model, fit in MODELS.items()})
        for name, frame in frames.items()
    }
    figures = pd.concat(runs).swaplevel()
    costs = figures.loc[list(SETTINGS)]
    ratios = costs.drop(columns="ours").rdiv(costs["ours"], axis=0)
    overall = ratios.groupby(level=0, sort=False).agg(geometric_mean)
    print_table("ours / peer", overall, 2)
    for setting in SETTINGS:
        over = ratios.loc[setting, "LightGBM"].map("{:.2f}".format)
        print_table(setting, costs.loc[setting].assign(**{"ours / LightGBM": over}), 4)
    for name in ("fit", "score"):
        seconds = figures.loc[name].dropna(axis=1)
        print_table(f"{name}, s", pd.concat([seconds, seconds.sum().to_frame("summed").T]), 1)
    return int(overall.to_numpy().max() > 1 or ratios["LightGBM"].max() > 1.5)


if __name__ == "__main__":
    raise SystemExit(main())
