"""Time and memory of `rejectwidgets decide` on a large CSV, beside pandas reading and writing it.

Run: python benchmarks/decide_command.py [--rows 1000000] [--tables full rounded mixed]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MOST_RATIO, MOST_MB = 2.0, 500
N_COLUMNS = 20
PANDAS = "import sys, pandas; pandas.read_csv(sys.argv[1]).to_csv(sys.argv[2], index=False)"


def prepare(kind, n_rows, folder):
    """Write a table and a model that was trained on its first 3,000 rows."""
    import numpy as np
    import pandas as pd

    import rejectwidgets as rw

    rng = np.random.default_rng(0)
    label = rng.integers(2, size=n_rows)
    values = rng.normal(size=(n_rows, N_COLUMNS)) + 0.4 * label[:, None]
    frame = pd.DataFrame(values).add_prefix("x")
    if kind == "rounded":
        frame = frame.round(3)
    if kind == "digits":
        frame = (2 * frame + 4).clip(0, 9).astype(int)
    if kind == "mixed":
        frame = (frame * 100).round(2)
        for name in frame.columns[:5]:
            frame[name] = pd.cut(frame[name], 6, labels=[f"{name} level {i}" for i in range(6)])
        for name in frame.columns[5:10]:
            frame[name] = frame[name].astype(int)
        frame["x10"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(frame["x10"].round(), "D")
        frame["x11"] = frame["x11"] > 0
        frame["x12"] = frame["x12"].mask(rng.random(n_rows) < 0.05)
    frame.to_csv(folder / "table.csv", index=False)
    study = rw.Study(frame[:3000].assign(label=label[:3000]), "label").train()
    rw.save(study.model, folder / "model.rw")


def measure(*arguments):
    """Return the seconds, CPU seconds and peak megabytes of a fresh Python."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stderr=subprocess.PIPE)
    errors = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    if status:
        sys.exit(errors.decode())
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    kinds = ["full", "rounded", "mixed", "digits"]
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--tables", nargs="+", choices=kinds, default=kinds)
    parser.add_argument("--prepare", type=Path, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.prepare:
        return prepare(given.tables[0], given.rows, given.prepare)
    print("| table | file | pandas | `decide` | ratio | ratio of CPU time | peak memory |")
    print("| --- " * 7 + "|")
    passed = True
    for kind in given.tables:
        with tempfile.TemporaryDirectory() as name:
            table, model, out = (Path(name, file) for file in ("table.csv", "model.rw", "out.csv"))
            # In a process of its own: a child's peak memory starts from its parent's.
            measure(__file__, "--prepare", name, "--rows", given.rows, "--tables", kind)
            peer = measure("-c", PANDAS, table, out)
            ours = measure("-m", "rejectwidgets", "decide", model, table, "-o", out)
            with out.open("rb") as written:
                assert sum(1 for _ in written) == given.rows + 1
            size, ratio = table.stat().st_size / 1e6, ours[0] / peer[0]
        print(
            f"| {kind} | {size:.0f} MB | {peer[0]:.1f} s | {ours[0]:.1f} s | {ratio:.2f} "
            f"| {ours[1] / peer[1]:.2f} | {ours[2]:.0f} MB |",
            flush=True,
        )
        passed &= ratio <= MOST_RATIO and ours[2] < MOST_MB
    return None if passed else f"Past {MOST_RATIO:g} times pandas' time, or {MOST_MB} MB."


if __name__ == "__main__":
    sys.exit(main())
