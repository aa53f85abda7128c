import pytest
from playwright.sync_api import expect

from tests.browser.lab import open_tab

STUDY = """
from sklearn.linear_model import LogisticRegression
frame = rw.example("two_gaussians", n_rows=2000)
study = rw.Study(frame, "label", model=LogisticRegression()).train()
"""


def press(view, words):
    view.get_by_role("button", name=words, exact=True).click()


def enter(field, value):
    field.fill(value)
    field.press("Enter")


def drawn_lines(view):
    return view.locator("path.line[d*='L']")


def test_the_curves_follow_theta_and_the_positive_class(notebook):
    view = notebook.run(f"{STUDY}rw.Curves(study)")
    expect(drawn_lines(view)).to_have_count(8)
    view.get_by_role("slider").press("ArrowRight")
    notebook.wait_until("study.theta == 0.201")
    view.get_by_label("Looking for").select_option("negative")
    expect(view).to_contain_text("The positive class is negative")
    sensitivity = notebook.value("study.evaluate(positive='negative').sensitivity")
    expect(view.get_by_role("row", name="sensitivity")).to_contain_text(f"{sensitivity:.1%}")


def test_a_threshold_is_adopted_by_its_button_and_by_its_mark(notebook):
    view = notebook.run(f"{STUDY}rw.ThresholdChooser(study, max_risk=0.08)")
    enter(view.get_by_label("at most % reviewed"), "5")
    expect(view).to_contain_text("95.0%")
    view.locator(".rw-adopt").nth(2).click()
    expect(view).to_contain_text("sending at most 5% to review")
    assert notebook.value("study.model.decide(study.rows('tuning')).rejected.mean()") <= 0.05

    press(view, "Drop")
    expect(view.locator(".bqplot").first.locator(".object_grp")).to_have_count(5)
    view.locator(".bqplot").first.locator(".object_grp").nth(3).click()
    expect(view).to_contain_text("Risk at most 8%, with 95% confidence")
    assert notebook.value("study.theta == study.choose_threshold(max_risk=0.08).theta")


def test_the_cases_are_paged_and_linked_to_the_explorer(notebook):
    view = notebook.run(f"{STUDY}rw.Workbench(study)")
    view.get_by_role("tab", name="Cases").click()
    press(view, "Next")
    expect(view).to_contain_text("Here are 11 to 20")
    picks, lines = view.locator(".rw-picks button"), view.locator(".rw-cases tr")
    assert picks.last.bounding_box()["y"] == pytest.approx(lines.last.bounding_box()["y"], abs=3)
    row = notebook.value("int(study.decisions().doubt.nlargest(11).index[-1])")
    picks.first.click()
    notebook.wait_until(f"study.selection == ({row},)")
    view.get_by_label("Group by").select_option("x1")
    expect(view.locator(".rw-groups tr")).to_have_count(5)

    view.get_by_role("tab", name="Model").click()
    expect(view.locator(".rw-probe")).to_contain_text(f"Row {row} ")
    notebook.execute("study.selection = study.decisions().doubt.nlargest(25).index[-1:]")
    view.get_by_role("tab", name="Cases").click()
    expect(view).to_contain_text("Here are 21 to 30")
    expect(view.locator(".rw-picks .mod-primary")).to_have_count(1)


def test_models_are_compared_and_follow_the_costs(notebook):
    view = notebook.run(f"{STUDY}rw.Comparison(study, ['LDA', 'QDA', 'SVM'])")
    view.get_by_label("QDA").uncheck()
    expect(view).to_contain_text("train 2 models")
    press(view, "Compare")
    expect(view.locator(".rw-models tr")).to_have_count(4)
    expect(drawn_lines(view)).to_have_count(8)  # two curves a model, the intervals and zero
    notebook.execute("study.costs = rw.Costs(10, 1)")
    cost = notebook.value("rw.compare(study, ['SVM']).cost['SVM']")
    expect(view.get_by_role("row", name="SVM")).to_contain_text(f"{cost:.3g}")


def test_the_likelihood_ratio_test_needs_no_study(notebook):
    view = notebook.run("rw.LikelihoodRatio()")
    expect(view).to_contain_text("rejected 33.4%")
    view.get_by_label("Rule").select_option("cost")
    enter(view.locator(".rw-grid input").nth(3), "4")
    expect(view.locator(".rw-chosen").nth(1)).to_have_text("0.25")
    expect(view.locator(".rw-chosen").nth(2)).to_have_text("-0.693")
    view.get_by_role("slider").nth(3).press("PageUp")
    expect(view.locator(".rw-chosen").nth(2)).to_contain_text(",")  # a second cut


@pytest.mark.parametrize("width", [1366, 800])
def test_the_tabs_fit_the_screen(notebook, width):
    notebook.look(width=width)
    view = notebook.run(f"{STUDY}rw.Workbench(study)")
    for tab in ("Curves", "Threshold", "Cases", "Comparison"):
        view.get_by_role("tab", name=tab).click()
        figures = view.locator(f".rw[class*='rw-{tab.split()[0]}'] .bqplot svg")
        expect(figures.filter(visible=True).first).to_be_visible()
        bench = view.locator(".rw-Workbench")
        assert bench.evaluate("node => node.scrollWidth - node.clientWidth") <= 1, tab
        assert width < 1366 or bench.bounding_box()["height"] < 620, tab


@pytest.mark.parametrize("width", [1366, 1100, 900])
def test_no_column_of_the_groups_is_out_of_sight(notebook, width):
    notebook.look(width=width)
    page = open_tab(notebook.run(f"{STUDY}rw.Workbench(study)"), "Cases")
    table = page.locator(".rw-groups .rw-scroll")
    expect(table).to_contain_text("false-alarm rate")
    assert table.evaluate("node => node.scrollWidth - node.clientWidth") <= 1
