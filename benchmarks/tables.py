"""The tables, peers and printing that the model's benchmarks share."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import rejectwidgets as rw

FOLDER_HELP = "CSV files whose last column is the class; left out: scikit-learn's bundled tables"


def _calibrated(model):
    return CalibratedClassifierCV(model, method="temperature", cv=3, ensemble=False)


PEERS = {
    "logistic": LogisticRegression(max_iter=500),
    "SVM": SVC(probability=True, random_state=0),
    "MLP": MLPClassifier(random_state=0),
    "forest": _calibrated(RandomForestClassifier(random_state=0)),
    "boosting": _calibrated(HistGradientBoostingClassifier(random_state=0)),
}


def lopsided(y):
    """Missing a case of the rarer half of the classes costs 5, any other error 1, a review 0.4."""
    sizes = np.bincount(y)
    missing = np.ones(len(sizes))
    missing[np.argsort(sizes, kind="stable")[: len(sizes) // 2]] = 5
    return rw.Costs.from_matrix(missing[:, None] * (1 - np.eye(len(sizes))), reject=0.4)


SETTINGS = {
    "reject 0.2": lambda y: rw.Costs(reject=0.2),
    "reject 0.05": lambda y: rw.Costs(reject=0.05),
    "lopsided": lopsided,
}


def fit_peer(name, X, y):
    with warnings.catch_warnings(action="ignore"):  # the peers run untuned, converged or not
        return rw.ChowClassifier(make_pipeline(StandardScaler(), PEERS[name])).fit(X, y)


def read_frames(folder):
    frames = {path.stem: pd.read_csv(path) for path in sorted(Path(folder).glob("*.csv"))}
    if not frames:
        raise SystemExit(f"There is no .csv file in {folder}.")
    return frames


def load_tables(folder):
    """Return {name: (X, y)}, with text columns one-hot coded and the classes numbered."""
    if folder is None:
        names = "breast_cancer", "digits", "iris", "wine"
        return {name: getattr(datasets, f"load_{name}")(return_X_y=True) for name in names}
    return {
        name: (
            pd.get_dummies(frame.iloc[:, :-1]).to_numpy(float),
            np.unique(frame.iloc[:, -1], return_inverse=True)[1],
        )
        for name, frame in read_frames(folder).items()
    }


def folds(X, y):
    """Yield the train and test rows of three stratified folds."""
    for train, test in StratifiedKFold(3, shuffle=True, random_state=0).split(X, y):
        yield (X[train], y[train]), (X[test], y[test])


def geometric_mean(values):
    return np.exp(np.log(values).mean())


def print_table(title, frame, digits):
    """Print a DataFrame, with its index, as Markdown."""
    cells = frame.map(lambda value: f"{value:.{digits}f}" if isinstance(value, float) else value)
    rows = [[title, *frame.columns], ["---"] * (frame.shape[1] + 1), *cells.itertuples()]
    print(*("| " + " | ".join(map(str, row)) + " |" for row in rows), "", sep="\n", flush=True)
