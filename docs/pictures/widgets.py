"""Take each widget's picture, and the README's moving one, in a real JupyterLab.

python -m docs.pictures.widgets [Name ...]
"""

import re
import sys
import tempfile
from io import BytesIO
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect

from tests.browser.lab import button, enter, open_notebook, set_speed

HERE = Path(__file__).parent
STUDIES = """
from sklearn.linear_model import LogisticRegression
blobs = rw.Study(rw.example("blobs", n_rows=600), "label").train()
costs = rw.Costs.from_matrix([[0, 1], [10, 0]], reject=0.3, labels=["benign", "malignant"])
cancer = rw.Study(rw.example("breast_cancer"), "diagnosis", costs=costs).train()

rng = np.random.default_rng(0)
cases = rw.example("two_gaussians", n_rows=9000).round(2)
cases["site"] = rng.choice(list("ABC"), 9000)
many = rw.Study(cases[:4000], "label", model=LogisticRegression()).train()
many.workload = {"cases": 20_000, "minutes": 4, "currency": "€"}

ease = rng.normal(size=3000)
small, large = (rng.logistic(size=3000) < skill + 2 * ease for skill in (1, 4))
log = rw.Study.from_confidence(small, pd.Series(ease, name="margin"), reviewer=large)

deployment = rw.Deployment("triage.db", rule=many.model)
for week in range(1, 11):
    batch = cases[3500 + 500 * week :][:500]
    deployment.decide(batch.drop(columns="label"), f"week {week}", audit=0.1)
    if week < 10:
        deployment.record_outcomes(batch["label"])
"""
SHOWN = {
    "Workbench": "rw.Workbench(cancer)",
    "Trainer": "rw.Trainer(rw.Study(rw.example('moons'), 'label').train())",
    "RegionExplorer": "rw.RegionExplorer(blobs)",
    "CostEditor": "rw.CostEditor(many)",
    "Curves": "rw.Curves(many)",
    "ThresholdChooser": "rw.ThresholdChooser(many, max_risk=0.1)",
    "Cases": "rw.Cases(cancer)",
    "Groups": "rw.Groups(many, by='site')",
    "Reasons": "rw.Reasons(cancer)",
    "Comparison": "view = rw.Comparison(blobs, ['LDA', 'QDA']); view.train(); view",
    "ScoreCutoff": "rw.ScoreCutoff(log)",
    "ReviewerErrors": "rw.ReviewerErrors(log)",
    "LikelihoodRatio": "rw.LikelihoodRatio()",
    "Picker": "rw.Picker(print)",
    "Exports": "rw.Exports(cancer)",
    "Review": "rw.Review(deployment, reviewer='day shift')",
    "Monitor": "rw.Monitor(deployment)",
}


def shot(view):
    view.page.mouse.move(0, 0)
    return Image.open(BytesIO(view.screenshot())).convert("RGB")


def few_colours(picture):
    return picture.quantize(128, Image.Quantize.FASTOCTREE)


def take(notebook, name):
    view = notebook.run(SHOWN[name]).locator(f".rw-{name}").first
    expect(view).to_be_visible()
    if name == "Picker":
        view.get_by_label("Example").select_option(index=1)
    notebook.page.wait_for_timeout(4000)  # reasons arrive, and the marks fade in
    file = re.sub("(?<=.)(?=[A-Z])", "_", name).lower()
    few_colours(shot(view)).save(HERE / f"{file}.png", optimize=True)


def film(notebook):
    """A run, and then three costs of a review. Each frame is shown for its milliseconds."""
    view = notebook.run('rw.Workbench(rw.example("moons", n_rows=500), "label")')
    view = view.locator(".rw-Workbench")
    set_speed(view, "slow")
    notebook.page.wait_for_timeout(2000)
    frames = [(shot(view), 1000)]
    button(view, "Train").click()
    run = []
    while "Trained on" not in view.inner_text():
        run.append(shot(view))
    frames += [(frame, 250) for frame in run[:: max(1, len(run) // 14)]]
    for cost in ("0.2", "0.1", "0.03", "0.35"):
        enter(view, "review", cost)
        notebook.page.wait_for_timeout(1500)
        frames.append((shot(view), 1400))
    size = tuple(max(frame.size[axis] for frame, _ in frames) for axis in (0, 1))
    pages = [Image.new("RGB", size, "white") for _ in frames]
    for page, (frame, _) in zip(pages, frames, strict=True):
        page.paste(frame)
    first, *rest = map(few_colours, pages)
    durations = [duration for _, duration in frames]
    first.save(HERE / "training.gif", save_all=True, append_images=rest, duration=durations, loop=0)


with tempfile.TemporaryDirectory() as folder, open_notebook(Path(folder)) as notebook:
    notebook.execute(STUDIES)
    for name in sys.argv[1:] or [*SHOWN, "film"]:
        notebook.clear()
        notebook.look(width=1200, height=1400)
        film(notebook) if name == "film" else take(notebook, name)
