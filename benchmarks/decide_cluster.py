"""`rejectwidgets decide` on a folder of Parquet files: two Dask workers against one, and memory.

Each file has 250,000 rows and 11 columns, and the workers are local processes. The script needs
Linux, and fails unless two workers are 1.5 times as fast as one.

Run: python benchmarks/decide_cluster.py [--rows 1000000 10000000] [--one-mixture]
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.dataset as ds
from distributed import Client, LocalCluster

import rejectwidgets as rw

PART_ROWS, N_COLUMNS = 250_000, 10
LEAST_SPEEDUP, MOST_GROWTH = 1.5, 1.2
# Linux keeps a process's peak memory here; `getrusage` would start from its parent's.
PEAK = "int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]) * 1024 / 1e6"
COMMAND = (
    f"import sys, rejectwidgets.cli as c; s = c.main(sys.argv[1:]); print({PEAK}); sys.exit(s)"
)


def table(n_rows, seed):
    rng = np.random.default_rng(seed)
    label = rng.integers(2, size=n_rows)
    frame = pd.DataFrame(rng.normal(size=(n_rows, N_COLUMNS)) + 0.4 * label[:, None]).round(3)
    return frame.add_prefix("x").assign(shop=rng.choice(list("abcde"), n_rows), label=label)


def write_folder(folder, n_rows):
    folder.mkdir()
    for k in range(n_rows // PART_ROWS):
        table(PART_ROWS, k + 1).drop(columns="label").to_parquet(folder / f"part.{k}.parquet")


def score(model, folder, n_workers):
    """Return the seconds, the workers' CPU seconds, and the command's and a worker's peak MB."""
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        LocalCluster(n_workers=n_workers, preload=["rejectwidgets"], **options) as cluster,
        Client(cluster) as client,
        tempfile.TemporaryDirectory() as name,
    ):
        out = Path(name, "out")
        words = ["decide", model, folder, "-o", out, "--scheduler", cluster.scheduler_address]
        before, start = client.run(time.process_time), time.perf_counter()
        printed = subprocess.check_output([sys.executable, "-c", COMMAND, *map(str, words)])
        seconds = time.perf_counter() - start
        cpu = [after - before[worker] for worker, after in client.run(time.process_time).items()]
        assert ds.dataset(out).count_rows() == ds.dataset(folder).count_rows()
        return seconds, cpu, float(printed), max(client.run(eval, PEAK, {}).values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs=2, default=[1_000_000, 10_000_000])
    parser.add_argument("--one-mixture", action="store_true", help="in place of the default blend")
    given = parser.parse_args()
    (few, many), results = given.rows, []
    print("| rows | workers | time | each worker's CPU time | command's memory | a worker's |")
    print("| --- " * 6 + "|")
    with tempfile.TemporaryDirectory() as name:
        classifier = rw.RejectClassifier(n_prototypes=1) if given.one_mixture else None
        model = Path(name, "model.rw")
        rw.save(rw.Study(table(3000, 0), "label", model=classifier).train().model, model)
        for n_rows in (few, many):
            write_folder(Path(name, str(n_rows)), n_rows)
        for n_rows, n_workers in ((few, 2), (many, 2), (many, 1)):
            results.append(score(model, Path(name, str(n_rows)), n_workers))
            seconds, cpu, command, worker = results[-1]
            print(
                f"| {n_rows:,} | {n_workers} | {seconds:.1f} s "
                f"| {', '.join(f'{s:.1f} s' for s in cpu)} | {command:.0f} MB | {worker:.0f} MB |",
                flush=True,
            )
    small, two, one = results
    speedup, growth = one[0] / two[0], max(two[2] / small[2], two[3] / small[3])
    print(f"Two workers are {speedup:.2f} times as fast as one. Memory grows {growth:.2f} times.")
    if speedup < LEAST_SPEEDUP or growth > MOST_GROWTH:
        return f"Wanted: {LEAST_SPEEDUP} times as fast, and {MOST_GROWTH} times the memory at most."
    return None


if __name__ == "__main__":
    sys.exit(main())
