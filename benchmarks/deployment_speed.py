"""The time to record a large batch and its outcomes, and the Monitor's memory on them.

The rows have five short columns, and ids that are counted or random text. The peer decides them and
writes them with `to_csv`. The Monitor is opened in a fresh Python, with the queue answered and all
outcomes in, and its time includes the check of the file.

Run: python benchmarks/deployment_speed.py [--rows 1000000]
"""

import argparse
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

import rejectwidgets as rw

MOST_RATIO, MOST_GROWTH_MB = 3, 20
# Linux's VmHWM, as the peak that getrusage gives a child starts from its parent's.
OPEN = """
import sys, time, rejectwidgets as rw
Monitor, start = rw.Monitor, time.process_time()
assert not Monitor(rw.Deployment(sys.argv[1])).status.value
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(int(peak.split()[1]) / 1000, time.process_time() - start)
"""


def table(n_rows, text_ids):
    """Few and short columns, which favour CSV."""
    rng = np.random.default_rng(0)
    label = rng.integers(2, size=n_rows)
    rows = pd.DataFrame(rng.normal(size=(n_rows, 4)) + label[:, None]).round(2).add_prefix("x")
    rows["shop"] = rng.choice(["north", "south", "web"], n_rows)
    if text_ids:
        rows.index = [f"T-{number:x}" for number in rng.choice(2**48, n_rows, replace=False)]
    return rows, pd.Series(label, rows.index)


def timed(work):
    start = time.perf_counter(), time.process_time()
    work()
    return np.array([time.perf_counter(), time.process_time()]) - start


def record(rule, rows, folder):
    deployment = rw.Deployment(folder / f"{len(rows)}-{rows.index.dtype}.db", rule, max_risk=0.1)
    peer = timed(lambda: rows.join(rule.decide(rows)).to_csv(folder / "peer.csv"))
    return deployment, timed(lambda: deployment.decide(rows, "all", audit=0.02)), peer


def monitor(deployment):
    output = subprocess.check_output([sys.executable, "-c", OPEN, deployment.path])
    return tuple(map(float, output.split()))


def main(n_rows, folder):
    rows, truth = table(3000, text_ids=False)
    rule = rw.Study(rows.assign(y=truth), "y", model=LogisticRegression()).train().model
    passed, peaks = True, []
    for n, text_ids in ((n_rows // 100, False), (n_rows, True), (n_rows, False)):
        rows, truth = table(n, text_ids)
        deployment, ours, peer = record(rule, rows, folder)
        print(
            f"{n:,} rows, {'random text' if text_ids else 'counted'} ids: {ours[0] / peer[0]:.2f} "
            f"times as long as CSV; in CPU time {ours[1]:.1f} s to {peer[1]:.1f} s, "
            f"{ours[1] / peer[1]:.2f}; {deployment.path.stat().st_size / 1e6:.0f} MB"
        )
        passed &= n < n_rows or ours[1] <= MOST_RATIO * peer[1]
        deployment.record(truth[deployment.queue(blind=True).index])
        outcomes = truth.sample(frac=1, random_state=0)
        peer = timed(partial(outcomes.to_csv, folder / "peer.csv"))
        ours = timed(partial(deployment.record_outcomes, outcomes))
        print(
            f"  its outcomes, shuffled: {ours[1]:.2f} s to {peer[1]:.2f} s, {ours[1] / peer[1]:.2f}"
        )
        passed &= n < n_rows or ours[1] <= MOST_RATIO * peer[1]
        if not text_ids:
            peak, seconds = monitor(deployment)
            peaks.append(peak)
            print(f"  with all that, the Monitor peaks at {peak:.0f} MB, in {seconds:.1f} s")
    passed &= peaks[1] - peaks[0] <= MOST_GROWTH_MB
    return None if passed else f"Past {MOST_RATIO} times the time, or {MOST_GROWTH_MB} MB more."


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    with tempfile.TemporaryDirectory() as name:
        sys.exit(main(parser.parse_args().rows, Path(name)))
