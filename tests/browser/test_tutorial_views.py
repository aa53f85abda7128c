"""Each "Try this" is carried out in its order; then the cells after it run with their checks."""

import re
from pathlib import Path

import nbformat
import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.lab import button, enter, open_tab, set_speed, until
from tests.browser.test_drawing import stroke, take
from tests.browser.test_files import download

TUTORIALS = Path(__file__).parents[2] / "notebooks"
PLACES = """view => {
    const area = view.querySelector('.rw-area').getBoundingClientRect()
    return [...view.querySelectorAll('.rw-prototype')].map(one => one.getBoundingClientRect()).map(
        b => [(b.x + b.width / 2 - area.x) / area.width,
              (b.y + b.height / 2 - area.y) / area.height])
}"""


class Reader:
    """Goes through a tutorial from the top, and can't pass a "Try this" without stopping."""

    def __init__(self, notebook, number):
        [path] = TUTORIALS.glob(f"{number:02}-*.ipynb")
        self.notebook, self.cells = notebook, nbformat.read(path, as_version=4).cells
        self.outputs = []

    def read_on(self):
        """Run cells up to the next "Try this" and return its text, or None at the end."""
        while self.cells:
            cell = self.cells.pop(0)
            if cell.cell_type == "code":
                self.outputs.append(self.notebook.run(cell.source))
            elif "Try this" in cell.source:
                return " ".join(cell.source.split())

    def view_above(self, *words):
        """Stop at a "Try this" that says these words in this order, and return its view."""
        assert re.search(".*".join(map(re.escape, words)), self.read_on())
        return self.outputs[-1]

    def view_below(self, *words):
        self.view_above(*words)
        self.outputs.append(self.notebook.run(self.cells.pop(0).source))
        return self.outputs[-1]

    def finish(self):
        assert self.read_on() is None
        expect(self.notebook.page.locator(".rw-error:visible")).to_have_count(0)


def train(view):
    """Press Train, and wait for the end of that run."""
    trainer = view.locator(".rw-Trainer")
    set_speed(trainer, "full")
    expect(trainer).not_to_contain_text("Trained on")
    button(trainer, "Train").click()
    expect(trainer).to_contain_text("Trained on")


def bill(view):
    """Return the cost per case of the rule, of never rejecting and of always rejecting."""
    cells = view.locator(".rw-totals th + td")
    expect(cells).to_have_count(3)
    return [float(text) for text in cells.all_inner_texts()]


def set_reject_cost(view, cost):
    enter(view, "review", cost)
    expect(view.get_by_role("row", name="reviewing all").locator("td").first).to_have_text(cost)


def drag_a_prototype(view):
    diamond, mouse = view.locator(".rw-prototype").last, view.page.mouse
    diamond.hover()
    box = diamond.bounding_box()
    mouse.down()
    mouse.move(box["x"] + 60, box["y"] - 60, steps=6)
    mouse.up()
    expect(view).to_contain_text("A prototype was moved")


def replay_from_the_start(view):
    handle = view.get_by_role("slider", name="Replay")
    handle.hover()
    box, mouse = handle.bounding_box(), view.page.mouse
    mouse.down()
    mouse.move(box["x"] - 200, box["y"] + 5, steps=4)
    mouse.up()
    expect(view).to_contain_text("Step 0 of")


def places(view):
    """Return where the diamonds are, as shares of the picture's width and height."""
    return np.array(view.evaluate(PLACES))


def set_slider(view, label, value):
    readout = view.locator(".widget-slider", has_text=label).locator(".widget-readout")
    readout.fill(value)
    readout.press("Enter")


def cuts(view, rule):
    heading = view.page.get_by_role("rowheader", name=rule, exact=True)
    return view.get_by_role("row").filter(has=heading).locator("td").nth(1)


def test_first_study(notebook):
    reader = Reader(notebook, 1)
    steps = "Press Train", "Replay", "answer", "0.05", "boxed", "2000 cases", "0.5", "Undo"
    view = reader.view_above(*steps)
    train(view)
    expect(view).to_contain_text("The winner is")
    assert view.locator(".rw-race div").count() > 5
    notebook.execute("trained = bench.study.state")
    drawn = view.locator(".rw-points").inner_html()
    replay_from_the_start(view)
    until(lambda: view.locator(".rw-points").inner_html() != drawn, "the first model's points")
    assert notebook.value("bench.study.state is trained")
    rule, _, always = bill(view)
    assert rule < always == 0.2
    expect(view.locator(".rw-answer")).to_contain_text("Decides")
    notebook.execute("model = bench.study.classifier; rejected = bench.study.decisions().rejected")
    set_reject_cost(view, "0.05")
    assert notebook.value("bool(bench.study.decisions().rejected.sum() > rejected.sum())")
    assert notebook.value("bench.study.classifier is model")
    boxes = view.locator(".rw-points .rw-box")
    x, y = re.match(r"M(\S+) ([\d.]+)", boxes.first.get_attribute("d")).groups()
    view.locator(".rw-area").click(position={"x": float(x), "y": float(y)})
    expect(view.locator(".rw-probe")).to_contain_text("expected cost")
    button(view, "Money and people").click()
    enter(view, "cases a month", "2000")
    expect(view.locator(".rw-answer")).to_contain_text(
        re.compile("Saves .* a month.* (people|person)")
    )
    set_reject_cost(view, "0.5")
    expect(boxes).to_have_count(0)
    button(view, "Undo").click()
    expect(boxes.first).to_be_attached()
    button(view, "More about the picture").click()
    view.get_by_label("Place by").select_option("what tells the classes apart (LDA)")
    expect(view.locator(".rw-prototype").first).to_be_visible()
    reader.finish()


def costs_side_by_side(view, count):
    """Return the cost above each model's picture, once they all have one."""
    titles = view.locator(".rw-regions text", has_text=": costs ")
    expect(titles).to_have_count(count)
    return [float(title.split()[-1]) for title in titles.all_text_contents()]


def panes_of_the_last_explorer(notebook):
    notebook.execute(
        "from ipywidgets.widgets.widget import _instances\n"
        "*_, shown = (v for v in _instances.values() if isinstance(v, rw.RegionExplorer))\n"
        "def decided(spots): return [p.study.model.decide(spots) for p in shown._panes]"
    )


FOLLOWED = "all(p.study.trained and p.study.dataset is shown.study.dataset for p in shown._panes)"
FOLLOWED += " and shown.study.dataset.edited and shown.study.state.finished"


def test_linear_classifiers(notebook):
    reader = Reader(notebook, 2)
    view = reader.view_below("Draw points", "Zoom out", "class 1", "down the right edge")
    panes_of_the_last_explorer(notebook)
    notebook.execute(
        "def slant(p): return np.diff(np.log(p.study.model.predict_proba([[0.1, 0], [0, 0.1]])"
        " / p.study.model.predict_proba([[0, 0]]))).ravel()\n"
        "def slopes(): return [np.degrees(np.arctan2(*slant(p)[::-1])) for p in shown._panes]\n"
        "def mistakes(): return [int((d.label != y).sum()) for d in decided(X)]"
    )
    angles, errors = notebook.value("slopes()"), notebook.value("mistakes()")
    for words in ("Draw points", "Zoom out"):
        button(view, words).click()
    take(view, "1")
    notebook.wait_until("shown._plot.window.right > 9")
    stroke(view, (0.95, 0.7), (0.95, 0.1))
    notebook.wait_until(FOLLOWED)
    logistic, squares = np.abs(np.subtract(notebook.value("slopes()"), angles))
    assert squares > max(5, 2 * logistic) and notebook.value("mistakes()")[1] > errors[1]

    view = reader.view_below("turn the direction", "greatest")
    set_slider(view, "degrees", "-43")
    plot = view.locator(".bqplot").last
    dot, curve = plot.locator(".object_grp").first, plot.locator("path.line").first
    expect(curve).to_have_attribute("d", re.compile(r"M.*L"))

    top = curve.evaluate("curve => curve.getBBox().y")
    height = "dot => dot.transform.baseVal[0].matrix.f"
    until(lambda: abs(dot.evaluate(height) - top) < 1, "the greatest J")

    view = reader.view_below("Side by side", "LDA", "costs more")
    button(view, "Side by side").click()
    button(view, "LDA").click()
    curved, straight = costs_side_by_side(view, 2)
    assert straight > 1.1 * curved
    reader.finish()


def test_nonlinear_classifiers(notebook):
    reader = Reader(notebook, 3)
    view = reader.view_above("box", "Zoom in", "Zoom out", "Draw points", "Erase all", "ring")
    costs_side_by_side(view, 6)
    panes_of_the_last_explorer(notebook)
    stroke(view, (0.3, 0.3), (0.7, 0.7), pane=3)
    button(view, "Zoom in").click()
    notebook.wait_until("{p.plot.window for p in shown._panes} == {*shown._zooms}")
    notebook.execute(
        "spots = shown._zooms[0].spots(np.random.default_rng(0).random((2000, 2)))\n"
        "spots = pd.DataFrame(spots, columns=['x1', 'x2'])\n"
        "gap = rw.decide(rw.true_posteriors('moons', spots)).rejected"
    )
    overlaps = "[(d.rejected & gap).sum() / (d.rejected | gap).sum() for d in decided(spots)]"
    straight, *curved = notebook.value(overlaps)
    assert min(curved) > max(0.3, 2 * straight)
    for words in ("Zoom out", "Draw points", "Erase all"):
        button(view, words).click()
    expect(view).to_contain_text("Paint at least")
    stroke(view, *[(0.45, 0.45), (0.55, 0.45), (0.55, 0.55), (0.45, 0.55)] * 4)
    take(view, "upper")
    turns = np.linspace(0, 2 * np.pi, 13)
    stroke(view, *0.5 + 0.36 * np.c_[np.cos(turns), np.sin(turns)])
    notebook.wait_until(FOLLOWED)
    notebook.execute("rows = shown.study.rows('all'); truth = rows.pop('label')")
    recalls = "[(d.label == truth).groupby(truth).mean().min() for d in decided(rows)]"
    straight, *curved = notebook.value(recalls)
    assert straight < 0.7 and min(curved) > 0.9
    reader.finish()


def test_decisions(notebook):
    reader = Reader(notebook, 4)
    view = reader.view_above("rules", "0.5", "Bayes", "σ = 2", "back to 1", "cost with reject")
    for rule in ("naive", "maximum likelihood", "Bayes", "cost"):
        view.get_by_label("Rule").select_option(rule)
        expect(view.locator(".rw-chosen").first).to_have_text(rule)
    set_slider(view, "P(positive)", "0.5")
    for rule in ("Bayes", "maximum likelihood"):
        expect(cuts(view, rule)).to_have_text("0")
    view.get_by_label("Rule").select_option("Bayes")
    set_slider(view, "positive σ", "2")
    expect(cuts(view, "Bayes")).to_have_text("-3.57, 0.238")  # 3x² + 10x + 3 = 8 ln 2
    set_slider(view, "positive σ", "1")
    view.get_by_label("Rule").select_option("cost with reject")
    expect(cuts(view, "cost with reject")).to_have_text("-2.09, 0.424")  # p = 0.015 and 0.7
    enter(view, "The cost of rejecting when the truth is negative", "0,1")
    expect(cuts(view, "cost with reject")).to_have_text("-2.64, 0.549")

    view = reader.view_below("study.costs = rw.Costs(reject=0.1)")
    roc = view.locator(".bqplot", has_text="share of false alarms")
    curve, mark = roc.locator("path.line[d*='L']").first, roc.locator(".object_grp").first
    before = curve.get_attribute("d"), mark.get_attribute("transform")
    notebook.run("study.costs = rw.Costs(reject=0.1)")
    expect(mark).not_to_have_attribute("transform", before[1])
    assert curve.get_attribute("d").count("L") == before[0].count("L")
    reader.finish()


def test_learning_theta(notebook):
    reader = Reader(notebook, 5)
    view = reader.view_below("How it learns", "Replay", "Side by side", "Mended objective")
    collapsed = bill(view)[0]
    assert collapsed > 0.2
    expect(view).to_contain_text("more than rejecting everything")
    button(view, "How it learns").click()
    assert abs(places(view) - 0.5).max(axis=1).min() > 0.45
    replay_from_the_start(view)
    until(lambda: abs(places(view) - 0.5).max() < 0.2, "the diamonds among the points")
    button(view, "Side by side").click()
    button(view, "Mended objective").click()
    expect(button(view, "Use this one")).to_be_visible()
    button(view, "Use this one").click()
    until(lambda: bill(view)[0] < collapsed / 1.5, "the mended model's cost")

    view = reader.view_below("Train", "dashed", "First θ to 0.02", "far corner", "comes back")
    theta = view.get_by_label("θ", exact=True)
    button(view, "Train").click()
    expect(view).to_contain_text("Training:")
    set_speed(view, "full")
    expect(view).to_contain_text("Trained on")
    expect(theta).to_have_value(re.compile(r"0\.(19|2$|20)"))
    expect(view).to_contain_text("best band (Bayes)")
    expect(view).to_contain_text(re.compile(r"this model, \S+ \([01]\.\d%\) more"))
    button(view, "Settings").click()
    enter(view, "First θ", "0.02")
    train(view)
    expect(theta).to_have_value(re.compile(r"0\.(19|2$|20)"))
    expect(view).to_contain_text("previous run")
    button(view, "Settings").click()
    expect(view.get_by_label("First θ")).to_be_hidden()
    area, home, mouse = view.locator(".rw-area"), places(view), notebook.page.mouse
    area.scroll_into_view_if_needed()
    view.locator(".rw-prototype").first.hover()
    box = area.bounding_box()
    mouse.down()
    mouse.move(box["x"] + box["width"] - 5, box["y"] + 5, steps=6)
    expect(view.locator(".rw-warning:visible").first).to_be_visible()
    assert area.bounding_box() == box  # the warning moves nothing under the pointer
    mouse.up()
    until(lambda: abs(places(view) - home).max() > 0.45, "the diamond in the corner")
    train(view)
    until(lambda: abs(places(view) - home).max() < 0.02, "both diamonds at home")
    reader.finish()


def test_your_own_model(notebook):
    reader = Reader(notebook, 6)
    view = reader.view_above("Adopt each", "Drop", "0.1%", "rw.Curves(trial)")
    adopt = view.locator(".rw-adopt")
    expect(adopt).to_have_count(5)
    for i in range(4):
        adopt.nth(i).click()
        expect(adopt.nth(i)).to_have_text("In use")
        if i >= 2:
            button(view, "Drop").click()
            expect(adopt.nth(i)).to_have_text("Adopt")
    enter(view, "at most % wrong", "0.1")
    expect(adopt.nth(3)).to_be_disabled()
    expect(view).to_contain_text("0.1%")
    expect(notebook.run("rw.Curves(trial)")).to_contain_text("calibrat", ignore_case=True)

    view = reader.view_below("Cases", "click a case", "Model")
    open_tab(view, "Cases").locator(".rw-picks button").first.click()
    expect(open_tab(view, "Model").locator(".rw-points .rw-case")).to_be_visible()
    reader.finish()


def test_your_own_table(notebook, tmp_path):
    reader = Reader(notebook, 7)
    view = reader.view_above("city", "debt ratio", "20%", "queue", "report", "other columns")
    cases = open_tab(view, "Cases")
    cases.get_by_label("Group by").select_option("city")
    expect(cases.locator(".rw-Groups")).to_contain_text("Zürich")
    cases.get_by_label("Group by").select_option("debt ratio")
    expect(cases.locator(".rw-Groups table").first).not_to_contain_text("Zürich")
    threshold = open_tab(view, "Threshold")
    enter(threshold, "at most % reviewed", "20")
    threshold.locator(".rw-adopt").nth(2).click()
    expect(threshold).to_contain_text("at most 20% to review")
    exports = open_tab(view, "Export")
    for what in ("queue", "report"):
        assert download(notebook.page, exports, what, tmp_path).stat().st_size
    expect(exports.locator("pre.rw-code")).to_contain_text("max_reject_rate=0.2")
    data = open_tab(view, "Data")
    data.get_by_label("Learn from").select_option(["city", "income"])
    button(data, "Open").click()
    expect(view).to_contain_text("Ready: press Train")
    reader.finish()


def test_your_own_view(notebook):
    reader = Reader(notebook, 8)
    explorer = reader.view_above("slider", "study.reset()", "study.train()")
    own = reader.outputs[-2]
    expect(own.locator("path.line").nth(2)).to_have_attribute("d", re.compile(r"M.*L"))
    set_slider(own, "θ", "0.3")
    expect(explorer.get_by_label("θ", exact=True)).to_have_value("0.3")
    explorer.get_by_role("slider").press("Home")
    expect(own.locator(".widget-readout")).to_have_text("0.00")
    notebook.run("study.reset()")
    expect(own).to_contain_text("Nothing to show yet")
    notebook.run("study.train()")
    expect(own.locator(".widget-readout")).to_have_text("0.20")
    notebook.run("study.reset()")  # the checks hold for a reader who stopped half-way, too
    reader.finish()


@pytest.mark.parametrize("path", sorted(TUTORIALS.glob("*.ipynb")), ids=lambda path: path.name)
def test_a_tutorial_uses_no_private_name(path):
    sources = "\n".join(cell.source for cell in nbformat.read(path, as_version=4).cells)
    assert re.findall(r"\._(?!_)\w+", sources) == []
