"""The time from an answer to the next case in Review, with 1,000,000 cases and with 1,000.

It is CPU time in the kernel, reasons included, while half of the queue is answered and a colleague
works too: the median of 60 answers, taken by turns.

Run: python -m benchmarks.review_speed [--rows 1000000]
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

import rejectwidgets as rw
from benchmarks.deployment_speed import table, timed
from tests.widgets.page import find

MOST_RATIO, FEW, N_ANSWERS = 2, 1000, 60


def desk(rule, n_rows, folder):
    """Open a desk at which half of the queue is answered, and a colleague works too."""
    rows, truth = table(n_rows, text_ids=False)
    deployment = rw.Deployment(folder / f"{n_rows}.db", rule)
    decided = deployment.decide(rows, "all", audit=0.02)
    deployment.record(truth[decided["rejected"]][::2])
    (colleague := deployment.review("night shift")).start()
    view = rw.Review(deployment, reviewer="day shift")
    print(f"{n_rows:,} cases, of which {deployment.summary()['waiting'].sum():,} wait")
    return view, colleague


def main(n_rows, folder):
    rows, truth = table(3000, text_ids=False)
    rule = rw.Study(rows.assign(y=truth), "y", model=LogisticRegression()).train().model
    desks, times = [desk(rule, n, folder) for n in (FEW, n_rows)], []
    for _ in range(N_ANSWERS):  # by turns, so that a busy machine slows both alike
        for view, colleague in desks:
            colleague.answer(0)
            case = view.case
            times.append(timed(find(view, "1").click))
            assert view.case not in (case, None) and not view.status.value
    few, many = 1000 * np.median(np.reshape(times, (N_ANSWERS, 2, 2)), axis=0)
    for clock, a, b in zip(("by the clock", "in CPU time"), few, many, strict=True):
        print(f"The median {clock}: {b:.0f} ms against {a:.0f} ms, {b / a:.2f} times as long")
    return None if many[1] <= MOST_RATIO * few[1] else f"Past {MOST_RATIO} times the time."


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    with tempfile.TemporaryDirectory() as name:
        sys.exit(main(parser.parse_args().rows, Path(name)))
