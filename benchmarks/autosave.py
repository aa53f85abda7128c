"""What saving every change costs the app's screen, beside the same edits with no saving.

It makes 20 cost edits in a study of 10 columns, by turns with the same study unsaved, and times
each with the redraw of the cost editor. The first save is set against `rw.save`.

Run: python benchmarks/autosave.py [--rows 1000000]
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

import rejectwidgets as rw
from rejectwidgets.storage.autosave import Autosave, StudyFiles
from rejectwidgets.storage.workspace import Card, Workspace

MOST_RATIO, N_EDITS = 1.25, 20


def scored(n_rows):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(n_rows, 8))).add_prefix("x")
    frame["shop"] = rng.choice(["north", "south", "web"], n_rows)
    score = expit(2 * frame["x0"]).rename("score")
    return rw.Study.from_scores(
        score > rng.random(n_rows), score, labels=[False, True], frame=frame
    )


def timed(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def edit(study, step):
    """With no kernel, the cost editor is drawn before the assignment returns."""
    return timed(lambda: setattr(study, "costs", rw.Costs(reject=0.1 + step / 1000)))


def files(folder):
    return {(path.stat().st_mtime_ns, path.stat().st_size) for path in folder.glob("*.zip")}


def main(n_rows, folder):
    study, workspace = scored(n_rows), Workspace(folder / "work")
    peer = rw.Study.from_state(study.state)
    editors = rw.CostEditor(study), rw.CostEditor(peer)
    start, pauses = time.perf_counter(), []
    saver = Autosave(study, workspace, workspace.new(Card("study", "large")), lambda: None)
    while saver.saving:
        pauses.append(timed(lambda: time.sleep(0.005)))
    print(f"First save: {time.perf_counter() - start:.1f} s; longest pause {max(pauses):.2f} s")
    print(f"rw.save: {timed(lambda: rw.save(study, folder / 'whole.study')):.1f} s")
    ours, theirs, waits, entry = [], [], [], saver.entry
    for step in range(N_EDITS):
        before = files(entry.folder)
        for each in (study, peer) if step % 2 else (peer, study):
            (ours if each is study else theirs).append(edit(each, step))
            waits += [timed(saver.wait)] if each is study else []
    written, whole = (
        sum(size for _, size in each) for each in (files(entry.folder) - before, before)
    )
    ratio = np.median(ours) / np.median(theirs)
    print(f"A cost edit: {np.median(ours):.3f} s, {ratio:.2f} times that with no saving")
    print(f"It is on disk {np.median(waits):.3f} s later, in {written:,} of {whole:,} bytes")
    start = time.perf_counter()
    back = StudyFiles(entry.folder).read(())
    print(f"Reading it back: {time.perf_counter() - start:.1f} s")
    assert back.costs == study.costs and not any(editor.status.value for editor in editors)
    return ratio <= MOST_RATIO


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    with tempfile.TemporaryDirectory() as folder:
        raise SystemExit(not main(parser.parse_args().rows, Path(folder)))
