"""Money and people in the cost editor, and the button that saves a figure."""

from playwright.sync_api import expect

from tests.browser.lab import button, enter, open_tab

STUDY = """
from sklearn.linear_model import LogisticRegression
frame, costs = rw.example("two_gaussians", n_rows=3000), rw.Costs(error=50, reject=6)
study = rw.Study(frame, "label", model=LogisticRegression(), costs=costs).train()
"""


def test_a_month_of_cases_gives_the_saving_and_a_click_adopts_a_team(notebook):
    view = notebook.run(f"{STUDY}rw.CostEditor(study)")
    expect(view.locator(".rw-answer")).to_contain_text("cheaper than deciding all")
    expect(view.get_by_text("Save a figure")).to_be_hidden()
    button(view, "Money and people").click()
    enter(view, "currency", "€")
    enter(view, "cases a month", "33,600")  # twenty people could review them all
    expect(view.locator(".rw-answer")).to_contain_text("Saves €")
    expect(view.get_by_text("Save a figure")).to_be_visible()
    expect(view).to_contain_text("Click a point")
    teams = view.locator("g:has(> .object_grp + .object_grp)")  # the rule's mark has one point
    teams.locator(".object_grp").nth(3).click()
    expect(view).to_contain_text("a team of 3 ")
    assert notebook.value("study.threshold == study.choose_threshold(max_reject_rate=0.15)")
    enter(view, "minutes a review", "0")
    expect(view.get_by_role("alert")).to_contain_text("above 0")
    button(view, "What if the costs are off?").click()
    expect(view.locator(".rw-ranges tr")).to_have_count(3)
    button(view, "No limit").click()
    notebook.wait_until("study.threshold.constraint is None")


def test_one_button_saves_the_figures_of_the_tab_or_one_of_them(notebook):
    view = notebook.run(f"{STUDY}rw.Workbench(study)")
    expect(open_tab(view, "Curves")).to_contain_text("AUC")
    view.get_by_text("Save a figure").click()

    def saved(kind):
        with notebook.page.expect_download() as started:
            button(view, kind).click()
        assert started.value.suggested_filename == f"figure.{kind.lower()}"
        return started.value.path().read_bytes()

    assert saved("PDF").startswith(b"%PDF")
    view.get_by_label("Which figure").select_option(index=4)
    roc = saved("SVG")
    assert b"AUC" in roc and b"cost per case" not in roc
    open_tab(view, "Export")
    expect(view.get_by_text("Save a figure")).to_be_hidden()
