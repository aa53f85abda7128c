"""What a drifting stream costs under a fixed rule, under review of everything, and under the loop.

The loop audits, and retrains while an alarm on the risk or the reject rate is active. It learns
only the labels of its own queue, and pays for a review at each audit.

The stream is 52 weeks of 1,000 cases from two Gaussians that turn by 120°, slowly or at once. An
error costs 1 and a review 0.2. The loop audits 5%, and retrains a logistic regression on the last
four weeks' answers.

Run: python benchmarks/drift.py [--runs 5]
"""

import argparse
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

import rejectwidgets as rw

WEEKS, CASES, AUDIT, MAX_RISK, WINDOW = 52, 1000, 0.05, 0.05, 4
COSTS = rw.Costs(error=1, reject=0.2)
# The angle by which the two classes have turned about their midpoint, by week.
STREAMS = {
    "none": lambda week: 0.0,
    "gradual": lambda week: np.pi * 2 / 3 * week / WEEKS,
    "sudden": lambda week: np.pi * 2 / 3 * (week >= WEEKS // 2),
}


def draw(n, angle, first, rng):
    """Two Gaussians 3.5 apart, in two of five columns."""
    label = rng.integers(2, size=n)
    centre = 1.75 * np.array([np.cos(angle), np.sin(angle), 0, 0, 0])
    values = rng.normal(size=(n, 5)) + np.outer(2 * label - 1, centre)
    rows = pd.DataFrame(values, range(first, first + n)).add_prefix("x")
    return rows, pd.Series(label, rows.index)


def bill(decided, truth):
    return np.where(decided["rejected"], COSTS.reject, decided["label"] != truth).mean()


def year(angle_at, seed, path):
    rng = np.random.default_rng(seed)
    rows, truth = draw(5000, 0, -5000, rng)
    study = rw.Study(rows.assign(label=truth), "label", model=LogisticRegression(), costs=COSTS)
    fixed = study.train().model
    deployment, weeks = rw.Deployment(path, fixed, max_risk=MAX_RISK), []
    for week in range(WEEKS):
        rows, truth = draw(CASES, angle_at(week), week * CASES, rng)
        decided = deployment.decide(rows, week, audit=AUDIT)
        deployment.record(truth[deployment.queue(blind=True).index])
        alarms = deployment.alarms()
        retrains = (alarms["active"] & alarms["kind"].isin(["risk", "reject rate"])).any()
        if retrains:
            deployment.adopt(deployment.study(since=max(week + 1 - WINDOW, 0)).train().model)
        audits = COSTS.reject * decided["audit"].mean()
        weeks.append(
            [
                bill(fixed.decide(rows), truth),
                bill(decided, truth) + audits,
                audits,
                retrains * WEEKS,
            ]
        )
    return np.mean(weeks, axis=0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    runs = parser.parse_args().runs
    warnings.filterwarnings("ignore", "Column")
    print("| drift | fixed rule | review everything | the loop | of which audits | retrainings |")
    print("| --- " * 6 + "|")
    for name, angle_at in STREAMS.items():
        with tempfile.TemporaryDirectory() as folder:
            years = np.array(
                [year(angle_at, seed, Path(folder, f"{seed}.db")) for seed in range(runs)]
            )
        fixed, loop, audits, retrainings = years.mean(axis=0)
        print(
            f"| {name} | {fixed:.3f} | {COSTS.reject:.3f} | {loop:.3f} ({years[:, 1].min():.3f} to "
            f"{years[:, 1].max():.3f}) | {audits:.3f} | {retrainings:.1f} |",
            flush=True,
        )
