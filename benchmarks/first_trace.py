"""How soon the first point of a trace shows in a real browser, beside the time of the whole fit.

    python -m benchmarks.first_trace

The time runs from the press of Train, in a new Workbench, to the frame that has the point. The
peer is `study.train()` in the same kernel, with no view. The two take turns.
"""

import json
import statistics
import tempfile
from pathlib import Path

from playwright.sync_api import expect

from benchmarks.browser_speed import TIMED
from tests.browser.lab import button, open_notebook

ROUNDS, MOST_RATIO = 5, 0.1
TABLES = {"breast_cancer": "diagnosis", "digits": "digit"}
FIT = "import time; began = time.perf_counter(); {}.train(); took = time.perf_counter() - began"
PRESS = f"""train => {{ {TIMED}
    // The figure of the loss has no dashed line to mistake for its trace.
    const view = train.closest('.rw-Trainer'), loss = view.querySelector('.bqplot.figure')
    const drawn = () => loss.querySelector('.curve .dot, .curve path.line[d*=L]')
    if (drawn()) throw new Error('There is a trace before the run')
    return timed(() => train.click(), view, () => drawn()?.checkVisibility())
}}"""


def times(notebook, study):
    """Return the milliseconds of a whole fit, and those to the first point."""
    notebook.clear()
    fit = 1000 * json.loads(notebook.execute(FIT.format(study), "took"))
    view = notebook.run(f"rw.Workbench({study})")
    expect(view.locator(".rw-dot").first).to_be_attached()
    view.page.wait_for_timeout(1000)
    return fit, button(view, "Train").evaluate(PRESS)


def main():
    ratios = []
    with tempfile.TemporaryDirectory() as folder, open_notebook(Path(folder)) as notebook:
        for name, target in TABLES.items():
            study = f"rw.Study(rw.example({name!r}), {target!r})"
            rounds = [times(notebook, study) for _ in range(ROUNDS)]
            fit, first = map(statistics.median, zip(*rounds, strict=True))
            ratios.append(first / fit)
            print(f"{name}: fit {fit:.0f} ms, first point {first:.0f} ms ({first / fit:.2f} times)")
    if max(ratios) > MOST_RATIO:
        raise SystemExit(f"A first point took more than {MOST_RATIO} of the fit's time.")


if __name__ == "__main__":
    main()
