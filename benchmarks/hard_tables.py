"""The default Study on free text, on many categories, and where there is little to learn.

The peer on text is TF-IDF logistic regression, at the best of three penalties. The noise has 10
seeds at 300 rows and 40 at 30 rows; the 30 rows with a signal have 12.

Run: python benchmarks/hard_tables.py [text | categories | noise | few] ...
"""

import resource
import sys

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.datasets import make_classification
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import rejectwidgets as rw

REJECT_ALL = 0.2
SEEDS = {30: 40, 300: 10}  # by the number of rows, as fewer give more varied costs


def topics(n_rows, n_classes, rng):
    """Texts of 5 to 30 words with Zipf's frequencies, which each class tilts its own way."""
    chances = np.exp(0.6 * rng.normal(size=(n_classes, 3000))) / np.arange(10, 3010)
    chances /= chances.sum(axis=1, keepdims=True)
    y = rng.integers(n_classes, size=n_rows)
    words = (rng.choice(3000, rng.integers(5, 31), p=chances[label]) for label in y)
    return pd.DataFrame({"text": [" ".join(f"w{w}" for w in row) for row in words], "y": y})


def text():
    ratios = []
    for n_classes in (2, 5, 15):
        frame = topics(8000, n_classes, np.random.default_rng(0))
        study, new = rw.Study(frame[:4000], "y", columns=["text"]).train(), frame[4000:]
        train, peers = frame.iloc[study.dataset.parts["train"]], []
        for C in (1, 10, 100):
            peer = make_pipeline(TfidfVectorizer(), LogisticRegression(C=C, max_iter=500))
            proba = peer.fit(train["text"], train["y"]).predict_proba(new["text"])
            peers.append(rw.evaluate(new["y"], proba).cost)
        ratios.append(rw.evaluate(new["y"], study.model.predict_proba(new)).cost / min(peers))
        print(f"Text of {n_classes} classes costs {ratios[-1]:.2f} of the best regression's.")
    return max(ratios) <= 1.1


def categories():
    rng = np.random.default_rng(0)
    codes, names = rng.integers(50, size=(50_000, 100)), [f"v{k}" for k in range(50)]
    chance = expit(rng.normal(size=(10, 50))[np.arange(10), codes[:, :10]].sum(axis=1))
    frame = pd.DataFrame({j: pd.Categorical.from_codes(c, names) for j, c in enumerate(codes.T)})
    study = rw.Study(frame.assign(y=rng.random(len(frame)) < chance), "y").train()
    cost, bayes = study.evaluate("test").cost, np.min([chance, 1 - chance], axis=0).clip(max=0.2)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # Linux counts in kB
    print(f"Many categories cost {cost / bayes.mean():.2f} of Bayes' rule, in {peak:.0f} MB.")
    return peak < 1000


def _over_rejecting(name, tables):
    costs = []
    for seed, (X, y, n_rows) in enumerate(tables):
        model = rw.RejectClassifier(random_state=seed).fit(X[:n_rows], y[:n_rows])
        costs.append(-rw.cost_scorer(model, X[n_rows:], y[n_rows:]) / REJECT_ALL)
    print(f"{name}: {np.mean(costs):.3f} of rejecting everything, and at worst {max(costs):.2f}.")
    return np.mean(costs) <= 1.05


def _noise(n_rows, seed):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n_rows + 2000, 10)), rng.integers(2, size=n_rows + 2000), n_rows


def noise():
    tables = {n: [_noise(n, seed) for seed in range(seeds)] for n, seeds in SEEDS.items()}
    return min(_over_rejecting(f"{n} rows of noise", some) for n, some in tables.items())


def few():
    tables = [(*make_classification(2030, 10, random_state=seed), 30) for seed in range(12)]
    return _over_rejecting("30 rows with a signal", tables)


if __name__ == "__main__":
    checks = {check.__name__: check for check in (categories, text, noise, few)}
    raise SystemExit(int(not min(checks[name]() for name in sys.argv[1:] or checks)))
