"""How fast the Workbench answers in a real browser, beside a bare bqplot image swap.

    python -m benchmarks.browser_speed

Each time runs from the event in the page to the frame after the page has changed.
"""

import statistics
import tempfile
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.lab import open_notebook

EDITS, PAUSES = 21, 9

# After the default fit, a run that lasts, so that there is always one to pause.
SLOW_LEARNER = "study.train().estimator = rw.RejectClassifier(learning_rate=1e-4, max_epochs=5000)"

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
field = w.FloatText(description="reject")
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
EDIT = f"""(field, value) => {{ {TIMED}
    const view = field.closest('.jp-OutputArea')
    const picture = () => view.querySelector('svg image').getAttribute('href'), old = picture()
    field.value = value
    const edit = () => field.dispatchEvent(new Event('change', {{bubbles: true}}))
    return timed(edit, view, () => picture() != old)
}}"""
PAUSE = f"""pause => {{ {TIMED}
    const view = pause.closest('.rw-Trainer')
    return timed(() => pause.click(), view, () => view.textContent.includes('Paused'))
}}"""


def edit_times(view):
    expect(view.locator("svg image")).to_be_visible()
    for i in range(EDITS):
        view.page.wait_for_timeout(700)
        yield view.get_by_label("reject", exact=True).evaluate(EDIT, (0.1, 0.3)[i % 2])


def pause_times(view):
    reset, train, pause = (
        view.get_by_role("button", name=words, exact=True) for words in ("Reset", "Train", "Pause")
    )
    for i in range(PAUSES):
        reset.click()
        expect(view).to_contain_text("Ready")
        train.click()
        expect(view.locator(".rw-totals")).to_be_visible()
        view.page.wait_for_timeout(500 + 70 * i)
        yield pause.evaluate(PAUSE)


def main():
    with tempfile.TemporaryDirectory() as folder, open_notebook(Path(folder)) as notebook:
        for n_rows in (1000, 100_000):
            bare = statistics.median(edit_times(notebook.run(BARE)))
            notebook.clear()
            notebook.execute(f'study = rw.Study(rw.example("blobs", n_rows={n_rows}), "label")')
            notebook.execute(SLOW_LEARNER)
            view = notebook.run("rw.Workbench(study)")
            for name, times in (("cost edit", edit_times), ("Pause", pause_times)):
                taken = sorted(times(view))
                median = statistics.median(taken)
                print(
                    f"{n_rows:>7,} rows, {name}: median {median:.0f} ms, longest {taken[-1]:.0f} "
                    f"ms; bare swap {bare:.0f} ms; ratio of medians {median / bare:.2f}"
                )
            notebook.clear()


if __name__ == "__main__":
    main()
