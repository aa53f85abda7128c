"""What a rule costs on clean rows, and on rows whose cells it doesn't know.

Each table is split three times. A quarter of its columns, drawn at random, are then broken in all
the test rows; or each column is shuffled, so that only the combinations are strange. A review costs
0.2, so a rule should never cost much more than that.

It uses documented calls alone. To compare with another release, run that with --keep FILE, and this
one with --against FILE.

To break a column is to blank it, move it far out of range, or fill it with unseen categories. The
figures in the manual are from two splits for the default model, and three for logistic regression.

Run: python benchmarks/unknown_cells.py FOLDER... [--model logistic]
"""

import argparse
import time
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from tables import geometric_mean, print_table

import rejectwidgets as rw

REVIEW, N_BREAKS, TIMED_ROWS = 0.2, 3, 20_000
MOST_OVER_REVIEW, MOST_OVER_OTHER, MOST_SLOWER, MOST_OFF = 1.05, 1.01, 1.1, 0.2
MODELS = {
    "default": None,
    "logistic": make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
}


def is_number(cells):
    return cells.dtype.kind in "iuf"


def is_word(cells):
    return cells.dtype.kind == "O"


# Which columns can break in that way, and what becomes of them.
BREAKS = {
    "blank": (lambda cells: True, lambda cells, _: cells.where(np.zeros(len(cells), bool))),
    "far": (is_number, lambda cells, train: cells + 10 * (train.max() - train.min() + 1)),
    "unseen": (is_word, lambda cells, _: "new " + cells.astype(str)),
}


def cost(rule, rows, truth):
    decided = rule.decide(rows)
    return np.where(decided["rejected"], REVIEW, decided["label"] != truth).mean()


def broken_costs(study, rows, truth, kind, rng):
    rule, train = study.model, study.rows("train")
    applies, change = BREAKS[kind]
    names = [name for name in rule.columns if applies(rows[name])]
    size = min(len(names), max(1, round(len(rule.columns) / 4)))
    draws = (rng.permutation(names)[:size] for _ in range(N_BREAKS if names else 0))
    broken = (rows.assign(**{n: change(rows[n], train[n]) for n in drawn}) for drawn in draws)
    return pd.Series([cost(rule, each, truth) for each in broken], dtype=float)


def explanation_error(study, rows):
    """The distance from the parts against 400 random train rows, relative to their size."""
    rule, train = study.model, study.rows("train")
    real = rule.schema.read(train.sample(min(400, len(train)), random_state=0))
    expected = replace(rule, background=real).explain(rows)
    return np.linalg.norm(rule.explain(rows) - expected) / np.linalg.norm(expected)


def measure(frame, model, seed):
    study = rw.Study(frame, -1, model=model, random_state=seed).train()
    rule, rng = study.model, np.random.default_rng(seed)
    rows = pd.concat([study.rows("tuning"), study.rows("test")])
    truth = rows.pop(study.target)
    figures = {"clean": cost(rule, rows, truth)}
    costs = {kind: broken_costs(study, rows, truth, kind, rng) for kind in BREAKS}
    figures |= {kind: each.mean() for kind, each in costs.items()}
    figures["worst draw"] = pd.concat(costs).max()
    shuffled = pd.DataFrame({name: rng.permutation(cells) for name, cells in rows.items()})
    figures["rejected"] = rule.decide(rows)["rejected"].mean()
    figures["shuffled: rejected"] = rule.decide(shuffled)["rejected"].mean()
    if seed == 0:
        many, seconds = study.rows("train").sample(TIMED_ROWS, replace=True, random_state=0), []
        for _ in range(5):
            start = time.process_time()
            rule.decide(many)
            seconds.append(time.process_time() - start)
        figures |= {"seconds": min(seconds), "explain: error": explanation_error(study, rows[:5])}
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="CSV files that end in the class")
    parser.add_argument("--model", choices=MODELS, default="default")
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--keep", help="write the figures to this CSV file")
    parser.add_argument("--against", help="the figures that another release kept")
    given, runs = parser.parse_args(), {}
    warnings.simplefilter("ignore")
    for path in (path for folder in given.folders for path in sorted(folder.glob("*.csv"))):
        frame, model = rw.read_table(path), MODELS[given.model]
        splits = pd.DataFrame(measure(frame, model, seed) for seed in range(given.splits))
        runs[path.stem] = splits.mean()
        runs[path.stem]["worst draw"] = splits["worst draw"].max()
    figures = pd.DataFrame(runs).T
    if given.keep:
        figures.to_csv(given.keep)
    print_table("table", figures, 3)
    found = {
        "broken, over reviewing all": (
            figures[list(BREAKS)].max(axis=None) / REVIEW,
            MOST_OVER_REVIEW,
        ),
        "explanations' error": (figures["explain: error"].max(), MOST_OFF),
    }
    if given.against:
        ratios = (figures / pd.read_csv(given.against, index_col=0)).apply(geometric_mean)
        found["clean cost, over the other's"] = ratios["clean"], MOST_OVER_OTHER
        found["time, over the other's"] = ratios["seconds"], MOST_SLOWER
    print_table("", pd.DataFrame(found, ["measured", "limit"]).T, 3)
    return int(any(value > limit for value, limit in found.values()))


if __name__ == "__main__":
    raise SystemExit(main())
