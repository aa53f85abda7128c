"""The small jobs that people do all day, each beside its peer, in CPU time.

Ours and the peer take turns on one thread, and the script fails above a job's aim. Rows are decided
by the default model of churn.

Run: python benchmarks/small_jobs.py FOLDER [--jobs command row]   (it needs lightgbm and catboost)
"""

import argparse
import compileall
import tempfile
import time
import warnings
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from decide_command import PANDAS, measure
from sklearn.model_selection import train_test_split
from tables import print_table, read_frames

import rejectwidgets as rw

FEW_ROWS = 500
FIGURE = "import pandas, bqplot; bqplot.Figure()"
WORKBENCH = "import rejectwidgets as rw; rw.Workbench(rw.example('breast_cancer'), 'diagnosis')"


def seconds(call, *arguments):
    start = time.process_time()
    call(*arguments)
    return time.process_time() - start


def process(*arguments):
    return measure(*arguments)[1]


def by_turns(ours, peer, turns):
    return np.median([(ours(), peer()) for _ in range(turns)], axis=0)


def with_categories(X):
    return X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))


@cache
def rule_for(path):
    frame = pd.read_csv(path)
    return rw.Study(frame, frame.columns[-1]).train().model


def command(given):
    with tempfile.TemporaryDirectory() as folder:
        table, model, out = (Path(folder, name) for name in ("table.csv", "model.rw", "out.csv"))
        pd.read_csv(given.table, nrows=50).iloc[:, :-1].to_csv(table, index=False)
        rw.save(rule_for(given.table), model)
        ours = partial(process, "-m", "rejectwidgets", "decide", model, table, "-o", out)
        times = by_turns(ours, partial(process, "-c", PANDAS, table, out), given.turns)
    yield "`decide` on 50 rows", *times, 2


def workbench(given):
    stop = "; import os; os._exit(0)"  # nobody waits for a kernel to shut down
    ours, peer = (partial(process, "-c", code + stop) for code in (WORKBENCH, FIGURE))
    yield "the first Workbench", *by_turns(ours, peer, given.turns), 3


def row(given):
    from lightgbm import LGBMClassifier

    frame, rule = pd.read_csv(given.table), rule_for(given.table)
    X, coded = frame.iloc[:, :-1], with_categories(frame.iloc[:, :-1])
    peer = LGBMClassifier(n_jobs=1, verbose=-1).fit(coded, frame.iloc[:, -1])
    times = [
        (seconds(rule.decide, X.iloc[[at]]), seconds(peer.predict_proba, coded.iloc[[at]]))
        for at in range(0, len(X), len(X) // 200 + 1)
    ]
    yield "`rule.decide` on one row", *np.median(times, axis=0), 1


def fit(given):
    from mixed_cost import catboost, ours

    times, frames = {}, read_frames(given.folder)
    for name, frame in frames.items():
        y = np.unique(frame.iloc[:, -1], return_inverse=True)[1]
        X, _, y, _ = train_test_split(frame.iloc[:, :-1], y, test_size=1 / 3, random_state=0)
        times[name] = seconds(ours, X, y), seconds(catboost, with_categories(X), y)
    yield "the default's fit, over all tables", *np.sum(list(times.values()), axis=0), 0.5
    for name, frame in frames.items():
        if len(frame) <= FEW_ROWS:
            yield f"the default's fit on {name}", *times[name], 1


JOBS = {job.__name__: job for job in (command, workbench, row, fit)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="mixed CSV files whose last column is the class")
    parser.add_argument("--table", default="churn.csv", help="the one of them to decide rows of")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--turns", type=int, default=5, help="of each process; the median counts")
    given = parser.parse_args()
    given.table = given.folder / given.table
    compileall.compile_dir(Path(rw.__file__).parent, quiet=1)  # as pip did for the peers
    with warnings.catch_warnings(action="ignore"):  # of single rows that are unlike the others
        found = [line for job in given.jobs for line in JOBS[job](given)]
    figures = pd.DataFrame(found, columns=["job", "ours, s", "peer, s", "limit"]).set_index("job")
    figures.insert(2, "ratio", figures["ours, s"] / figures["peer, s"])
    print_table("job", figures.map("{:.3g}".format), 0)
    return int((figures["ratio"] > figures["limit"]).any())


if __name__ == "__main__":
    raise SystemExit(main())
