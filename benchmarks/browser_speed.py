"""How fast the Workbench answers in a real browser, beside a bare bqplot image swap.

    python -m benchmarks.browser_speed [--table FILE --target COLUMN]

Each time runs from the event in the page to the frame after the page has changed. The bare figure
and the Workbench take turns, so that a busy machine slows both.

A time is the median of 21 edits of the reject cost, or of 9 presses of Pause. The bare figure swaps
a 300 × 300 image when a field changes.
The script fails above the limits below.
"""

import argparse
import statistics
import tempfile
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.lab import button, open_notebook

EDITS, PAUSES, STROKES = 21, 9, 9
MOST_FOR_A_REDRAW, MOST_FOR_A_STROKE = 2.5, 10  # times the swap
REGIONS, POINTS, BILL = "svg image", ".rw-points", ".rw-totals"

# After the default fit, a run that lasts, so that there is always one to pause.
SLOW_LEARNER = "study.estimator = rw.RejectClassifier(learning_rate=1e-4, max_epochs=5000)"

BARE = """
import io, bqplot as bq, ipywidgets as w
from PIL import Image

def png(level):
    spots = np.linspace(-1, 1, 300)
    picture = Image.fromarray((np.add.outer(spots**2, spots) > level).astype("uint8"))
    picture.putpalette([0, 114, 178, 230, 159, 0])
    picture.save(file := io.BytesIO(), format="png")
    return file.getvalue()

def swap(change):
    pictures.reverse()
    pictures[0].value = png(change.new)
    mark.image = pictures[0]

pictures = [w.Image(value=png(0)), w.Image(value=png(0))]
mark = bq.Image(image=pictures[0], scales={"x": bq.LinearScale(), "y": bq.LinearScale()})
field = w.FloatText(description="review")
field.observe(swap, "value")
w.VBox([field, bq.Figure(marks=[mark])])
"""

TIMED = """
const timed = (act, watched, done) => new Promise((resolve, fail) => {
    setTimeout(() => fail(new Error('The page did not change')), 60000)
    const began = performance.now()
    const observer = new MutationObserver(() => {
        if (!done()) return
        observer.disconnect()
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - began)))
    })
    observer.observe(watched, {attributes: true, childList: true, subtree: true})
    act()
})
"""
# The time until the first of the parts is new, and until all of them are.
EDIT = f"""(field, [value, parts]) => {{ {TIMED}
    const view = field.closest('.jp-OutputArea')
    const look = part => (part = view.querySelector(part)).getAttribute('href') ?? part.innerHTML
    const old = parts.map(look), isNew = (part, i) => look(part) != old[i]
    field.value = value
    const edit = () => field.dispatchEvent(new Event('change', {{bubbles: true}}))
    return Promise.all([
        timed(() => {{}}, view, () => isNew(parts[0], 0)),
        timed(edit, view, () => parts.every(isNew)),
    ])
}}"""
PAUSE = f"""pause => {{ {TIMED}
    const view = pause.closest('.rw-Trainer')
    return timed(() => pause.click(), view, () => view.textContent.includes('Paused'))
}}"""
# From a stroke's end to the first regions of a model that has learned from it, and to the last.
STROKE = f"""view => {{ {TIMED}
    const look = () => view.querySelector('{REGIONS}').getAttribute('href'), old = look()
    const trainer = view.querySelector('.rw-Trainer'), was = trainer.textContent
    const isTrained = () => trainer.textContent != was && trainer.textContent.includes('Trained on')
    window.strokeTimes = new Promise(resolve => addEventListener('pointerup', () => resolve(
        Promise.all([() => look() != old, isTrained].map(done => timed(() => {{}}, view, done)))
    ), {{once: true, capture: true}}))
}}"""


def edit_time(view, parts, i):
    view.locator(REGIONS).evaluate("part => part.scrollIntoView({block: 'center'})")
    view.page.wait_for_timeout(700)
    cost = round((0.1, 0.3)[i % 2] + i / 500, 3)  # never the same picture twice
    return view.get_by_label("review", exact=True).evaluate(EDIT, [cost, parts])


def pause_times(view):
    reset, train, pause = (button(view, words) for words in ("Reset", "Train", "Pause"))
    for i in range(PAUSES):
        reset.click()
        expect(view).to_contain_text("Ready")
        train.click()
        expect(view.locator(".rw-totals")).to_be_visible()
        view.page.wait_for_timeout(500 + 70 * i)
        yield pause.evaluate(PAUSE)


def stroke_time(view, i):
    """Paint some 20 points across the upper moon, in the colour of the lower."""
    view.locator(".rw-area").evaluate("part => part.scrollIntoView({block: 'center'})")
    view.page.wait_for_timeout(700)
    box, mouse = view.locator(".rw-area").bounding_box(), view.page.mouse
    x, y = box["x"] + (0.3 + i / 50) * box["width"], box["y"] + 0.2 * box["height"]
    mouse.move(x, y)
    mouse.down()
    mouse.move(x, y + 50)
    view.evaluate(STROKE)
    mouse.up()
    return view.page.evaluate("strokeTimes")


def report(name, swaps, times):
    """Print the medians, and return each as a ratio to the swap's."""
    swap, ratios = statistics.median(swaps), {}
    print(f"{name}: bare swap {swap:.0f} ms")
    for what, taken in times.items():
        median = statistics.median(taken)
        ratios[what] = median / swap
        print(f"  {what}: {median:.0f} ms ({ratios[what]:.2f} times), longest {max(taken):.0f} ms")
    return ratios


def measure_strokes(notebook):
    """Return whether the default model's regions followed a stroke quickly enough."""
    notebook.clear()
    notebook.execute('study = rw.Study(rw.example("moons", n_rows=500), "label").train()')
    bare, bench = notebook.run(BARE), notebook.run("rw.Workbench(study)")
    button(bench, "Draw points").click()
    rounds = []
    for i in range(STROKES):
        rounds.append((edit_time(bare, [REGIONS], i)[0], *stroke_time(bench, i)))
        button(bench, "Undo").click()
        expect(bench).to_contain_text("Of 500 points")
    swaps, first, last = zip(*rounds, strict=True)
    ratios = report("A stroke", swaps, {"new regions": first, "the end of the run": last})
    return ratios["new regions"] <= MOST_FOR_A_STROKE


def measure(notebook, name, arguments, pauses):
    """Print the medians for one study, and return whether a cost edit was quick enough."""
    notebook.clear()
    notebook.execute(f"study = rw.Study({arguments}).train()")
    bare, bench = notebook.run(BARE), notebook.run("rw.Workbench(study)")
    expect(bench.locator(".rw-dot").first).to_be_attached()
    rounds = [
        (edit_time(bare, [REGIONS], i)[0], *edit_time(bench, [REGIONS, POINTS, BILL], i))
        for i in range(EDITS)
    ]
    swaps, regions, whole = zip(*rounds, strict=True)
    times = {"regions": regions, "regions, points and cost": whole}
    if pauses:
        notebook.execute(SLOW_LEARNER)
        times["Pause"] = list(pause_times(bench))
    return report(name, swaps, times)["regions, points and cost"] <= MOST_FOR_A_REDRAW


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--table", type=Path, help="also time the default model on this file")
    parser.add_argument("--target", default="label")
    options = parser.parse_args()
    studies = [
        (f"{n_rows:,} rows", f'rw.example("blobs", n_rows={n_rows}), "label"', True)
        for n_rows in (1000, 100_000)
    ]
    if table := options.table:
        studies.append((table.name, f"{str(table.resolve())!r}, {options.target!r}", False))
    with tempfile.TemporaryDirectory() as folder, open_notebook(Path(folder)) as notebook:
        quick = [measure(notebook, *study) for study in studies]
        follows = measure_strokes(notebook)
    if not all(quick):
        raise SystemExit(f"A cost edit took more than {MOST_FOR_A_REDRAW} times a bare swap.")
    if not follows:
        raise SystemExit(f"A stroke took more than {MOST_FOR_A_STROKE} times a bare swap.")


if __name__ == "__main__":
    main()
