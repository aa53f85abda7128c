"""Time and memory of `rejectwidgets decide` on a large CSV, beside pandas reading and writing it.

Each is a fresh process, imports included, and each time the least of three turns. The model is the
default one, trained on 3,000 rows. The script fails above twice pandas' CPU time or 500 MB. The
letters do fail: they become 80 features for a blend of three mixtures, a forest and boosted trees,
which takes most of the time.

Run: python benchmarks/decide_command.py [--cells 20000000] [--tables full digits] [--one-mixture]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MOST_RATIO, MOST_MB = 2.0, 500
KINDS = ["full", "rounded", "mixed", "integers", "digits", "letters", "wide", "wide-digits"]
N_TRAIN = 3000
PANDAS = "import sys, pandas; pandas.read_csv(sys.argv[1]).to_csv(sys.argv[2], index=False)"


def shape(kind, n_cells):
    n_columns = 3000 if kind.startswith("wide") else 20
    return n_cells // n_columns, n_columns


def prepare(kind, n_cells, one_mixture, folder):
    """Write a table and a model that was trained on its first rows."""
    import numpy as np
    import pandas as pd

    import rejectwidgets as rw

    rng = np.random.default_rng(0)
    n_rows, n_columns = shape(kind, n_cells)
    label = rng.integers(2, size=n_rows)
    values = rng.normal(size=(n_rows, n_columns))
    values[:, :20] += 0.4 * label[:, None]
    frame = pd.DataFrame(values).add_prefix("x")
    if kind in ("rounded", "wide"):
        frame = frame.round(3)
    if kind.endswith("digits"):
        frame = (2 * frame + 4).clip(0, 9).astype(int)
    if kind == "integers":
        frame = (100 * frame + 400).clip(0, 999).astype(int)
    if kind == "letters":
        frame = frame.apply(pd.cut, bins=[-np.inf, -1, 0, 1, np.inf], labels=list("abcd"))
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
    model = rw.RejectClassifier(n_prototypes=1) if one_mixture else None
    study = rw.Study(frame[:N_TRAIN].assign(label=label[:N_TRAIN]), "label", model=model).train()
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
    parser.add_argument("--cells", type=int, default=20_000_000)
    parser.add_argument("--tables", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--repeats", type=int, default=3, help="the fastest run of each counts")
    parser.add_argument("--one-mixture", action="store_true", help="in place of the default blend")
    parser.add_argument("--prepare", type=Path, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.prepare:
        return prepare(given.tables[0], given.cells, given.one_mixture, given.prepare)
    print("| table | file | pandas' CPU time | ours | ratio | of wall time | peak memory |")
    print("| --- " * 7 + "|")
    passed = True
    for kind in given.tables:
        with tempfile.TemporaryDirectory() as name:
            table, model, out = (Path(name, file) for file in ("table.csv", "model.rw", "out.csv"))
            # In a process of its own: a child's peak memory starts from its parent's.
            measure(__file__, *sys.argv[1:], "--prepare", name, "--tables", kind)
            decide = ("-m", "rejectwidgets", "decide", model, table, "-o", out)
            runs = [
                (measure("-c", PANDAS, table, out), measure(*decide)) for _ in range(given.repeats)
            ]
            peer, ours = map(min, zip(*runs, strict=True))
            with out.open("rb") as written:
                assert sum(1 for _ in written) == shape(kind, given.cells)[0] + 1
            size, ratio = table.stat().st_size / 1e6, ours[1] / peer[1]
        print(
            f"| {kind} | {size:.0f} MB | {peer[1]:.1f} s | {ours[1]:.1f} s | {ratio:.2f} "
            f"| {ours[0] / peer[0]:.2f} | {ours[2]:.0f} MB |",
            flush=True,
        )
        passed &= ratio <= MOST_RATIO and ours[2] < MOST_MB
    return None if passed else f"Past {MOST_RATIO:g} times pandas' time, or {MOST_MB} MB."


if __name__ == "__main__":
    sys.exit(main())
