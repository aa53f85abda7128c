"""The Workbench on small screens, by keyboard, and as axe-core sees it."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser.lab import button, costs_by_class, open_tab, until

TABS = ["Data", "Model", "Comparison", "Curves", "Threshold", "Cases", "Export"]
BENCH = """
model = rw.RejectClassifier(n_prototypes=1, max_epochs=10, random_state=0)
rows = rw.example("{}")
study = rw.Study(rows, rows.columns[-1], model=model, costs=rw.Costs(reject=0.125)).train()
bench = rw.Workbench(study); bench
"""
# Words that are cut short, and whatever sticks out of the view without a scroll bar to reach it.
CLIPPED = """view => {
    const edge = view.getBoundingClientRect().right + 1
    const worded = view.querySelectorAll('.lm-TabBar-tabLabel, label, button, .rw-grid input')
    const cut = [...worded].filter(e => e.scrollWidth > e.clientWidth + 1)
    const out = [...view.querySelectorAll('.jupyter-widgets, .rw-key, table')].filter(
        e => e.getBoundingClientRect().right > edge && !e.parentElement.closest('.rw-scroll'))
    return [...cut, ...out].map(e => e.outerHTML.slice(0, 200))
}"""
CONTROLS = ":is(button, select, input, a[href], [role=slider]):visible:not(:disabled)"


@pytest.fixture
def beside_files(notebook):
    notebook.page.evaluate("jupyterapp.shell.expandLeft()")
    yield notebook
    notebook.page.evaluate("jupyterapp.shell.collapseLeft()")


def workbench(notebook, example):
    view = notebook.run(BENCH.format(example)).locator(".rw-Workbench")
    costs_by_class(view)
    expect(view.locator(".rw-grid input").last).to_have_value("0.125")
    return view


def tour(view):
    """Open each tab with all that it can unfold, and yield its title and its page."""
    for title in TABS:
        page = open_tab(view, title)
        if title == "Model":
            button(page, "Settings").click()
            expect(page.get_by_label("Prototypes")).to_be_visible()
        if title == "Comparison":
            for tick in page.get_by_role("checkbox").all():
                tick.set_checked("LDA" in tick.locator("..").inner_text())
            button(page, "Compare").click()
            expect(page).to_contain_text("Cheapest on these rows")
        yield title, page


def assert_readable(view):
    try:
        until(lambda: not view.evaluate(CLIPPED), "the layout to settle")
    finally:
        assert view.evaluate(CLIPPED) == []


@pytest.mark.parametrize("example", ["breast_cancer", "digits"])
def test_trainer_regions_and_bill_share_a_laptops_screen(beside_files, example):
    beside_files.look(width=1280, height=800)
    view = workbench(beside_files, example)
    assert view.get_by_role("tab").all_inner_texts() == TABS
    assert_readable(view)
    view.evaluate("view => view.scrollIntoView({block: 'start'})")
    for part in (button(view, "Train"), view.locator(".rw-totals"), view.locator("svg image")):
        expect(part).to_be_in_viewport(ratio=0.99)
    assert view.locator(".rw-grid").evaluate("grid => grid.scrollWidth <= grid.clientWidth")


@pytest.mark.parametrize("example", ["breast_cancer", "moons"])
def test_the_first_screen_has_few_controls_one_large_picture_and_the_answer(notebook, example):
    notebook.look(width=1280, height=800)
    view = notebook.run(BENCH.format(example)).locator(".rw-Workbench")
    page = open_tab(view, "Model")
    view.evaluate("view => view.scrollIntoView({block: 'start'})")
    expect(page.locator(".rw-answer")).to_contain_text("Decides")
    expect(page.locator(".rw-answer")).to_be_in_viewport(ratio=0.99)
    expect(page.locator(".bqplot.figure:visible")).to_have_count(1)
    picture = page.locator("svg image")
    until(lambda: picture.bounding_box()["width"] > 500, "the picture to fill its column")
    assert picture.bounding_box()["height"] > 340
    expect(picture).to_be_in_viewport(ratio=0.99)
    # Whatever can be pressed or typed in, with Undo and the costs. It once was 22.
    controls = view.locator(":is(button, select, input, summary, [role=slider]):visible")
    assert controls.count() <= 19, controls.all_inner_texts()


def test_every_tab_can_be_read_at_900_pixels(beside_files):
    beside_files.look(width=900)
    view = workbench(beside_files, "digits")
    for _ in tour(view):
        assert_readable(view)


def test_the_likelihood_ratios_table_is_whole(beside_files):
    costs = "rw.Costs.from_matrix([[0, 1], [2000, 0]], reject=0.123)"
    view = beside_files.run(f"rw.LikelihoodRatio(sigmas=(1, 2), costs={costs})")
    table = view.locator(".rw-scroll", has_text="cuts at x")
    assert table.evaluate("table => table.scrollWidth <= table.clientWidth")
    assert_readable(view)


def serious_findings(notebook):
    found = Axe().run(notebook.page, context=".jp-OutputArea .rw").response["violations"]
    serious = [rule for rule in found if rule["impact"] in ("serious", "critical")]
    return [(rule["id"], node["html"]) for rule in serious for node in rule["nodes"]]


@pytest.mark.parametrize("theme", ["Light", "Dark"])
def test_axe_finds_nothing_serious(notebook, theme):
    notebook.look(theme=theme)
    view = workbench(notebook, "breast_cancer")
    notebook.run("rw.LikelihoodRatio()")
    findings = {title: serious_findings(notebook) for title, _ in tour(view)}
    assert findings == {title: [] for title in TABS}


def test_the_tab_key_reaches_every_control(notebook):
    view, keyboard = workbench(notebook, "breast_cancer"), notebook.page.keyboard
    view.evaluate("view => view.addEventListener('focusin', e => e.target.dataset.reached = 1)")
    for title, page in tour(view):
        controls = page.locator(CONTROLS)
        controls.evaluate_all("all => all.forEach(control => delete control.dataset.reached)")
        view.get_by_role("tab", name=title).focus()
        while view.locator(":focus").count():
            keyboard.press("Tab")
        missed = page.locator(f"{CONTROLS}:not([data-reached])")
        assert controls.count() and missed.evaluate_all("all => all.map(e => e.outerHTML)") == []


def test_keys_work_the_controls_and_not_the_notebook(notebook):
    view, keyboard = workbench(notebook, "breast_cancer"), notebook.page.keyboard
    button(view, "Settings").press("Enter")
    speed = view.get_by_label("Speed")
    speed.press("ArrowDown")
    expect(speed).to_have_value("full")
    expect(speed).to_be_focused()
    button(view, "Reset").press("Enter")
    expect(view).to_contain_text("Ready: press Train")
    button(view, "Undo").press("Space")
    expect(view).to_contain_text("Trained on")
    view.get_by_role("tab", name="Model").focus()
    keyboard.press("ArrowRight")
    keyboard.press("Enter")
    expect(button(view, "Compare")).to_be_visible()
