"""Warnings, standing constraints, calibration and backtests, as they show on screen."""

from playwright.sync_api import expect

DRIFT = """
from sklearn.linear_model import LogisticRegression
rng = np.random.default_rng(0)
y = rng.random(6000) < np.repeat([0.05, 0.12, 0.32], [3600, 1200, 1200])
frame = pd.DataFrame({"x": rng.normal(0.5 * y), "y": y, "day": pd.date_range("2010", periods=6000)})
options = {"model": LogisticRegression(), "time": "day"}
"""
SCORES = """
frame = rw.example("two_gaussians", n_rows=6000)
logits = 4 * np.log(rw.true_posteriors("two_gaussians", frame))
study = rw.Study.from_scores(frame["label"], logits, logits=True)
"""


def test_a_refuted_guarantee_is_warned_of_once_above_every_tab(notebook):
    notebook.execute(f"{DRIFT}study = rw.Study(frame, 'y', **options).train()")
    view = notebook.run("study.adopt_threshold(max_risk=0.15)\nrw.Workbench(study)")
    for tab in view.get_by_role("tab").all():
        tab.click()
        expect(view.get_by_text("refute the guarantee").filter(visible=True)).to_have_count(1)


def test_a_capacity_and_a_guarantee_combine_and_return_after_a_cost_edit(notebook):
    view = notebook.run(f"{SCORES}rw.ThresholdChooser(study, max_reject_rate=0.4, max_risk=0.09)")
    for row in (2, 3):
        view.locator(".rw-adopt").nth(row).click()
        expect(view.locator(".rw-adopt").nth(row)).to_have_text("In use")
    both = "Risk at most 9%, with 95% confidence, sending at most 40% to review"
    expect(view).to_contain_text(both)
    notebook.execute("study.costs = rw.Costs.from_matrix([[0, 1], [1e6, 0]], reject=0.2)")
    expect(view.get_by_role("button", name="Not met")).to_have_count(2)
    expect(view).to_contain_text("is not met, and returns when it can be")
    notebook.execute("study.costs = rw.Costs()")
    expect(view).to_contain_text(both)
    view.get_by_role("button", name="Drop").first.click()
    notebook.wait_until("study.threshold.constraint.arguments() == {'max_risk': 0.09}")


def test_the_control_beside_the_calibration_plot_ends_the_warning(notebook):
    view = notebook.run(f"{SCORES}rw.Curves(study)")
    expect(view).to_contain_text("miscalibrated")
    view.get_by_label("Calibrate").select_option("temperature")
    expect(view).not_to_contain_text("miscalibrated")
    assert notebook.value("len(study.rows('calibration'))") in range(1490, 1510)


def test_a_backtest_is_plotted_by_period(notebook):
    view = notebook.run(f"{DRIFT}rw.Curves(rw.Study(frame, 'y', folds=5, **options).train())")
    expect(view.locator(".bqplot").first.locator(".object_grp")).to_have_count(5)
    expect(view).to_contain_text("1: 2012-09-27 to 2015-06-23")


def test_a_guarantee_for_each_class_is_adopted_and_shown_by_class(notebook):
    view = notebook.run(
        "frame = rw.example('blobs', n_rows=6000)\n"
        "study = rw.Study.from_scores(frame['label'], rw.true_posteriors('blobs', frame))\n"
        "rw.ThresholdChooser(study, max_risk=0.06)"
    )
    view.get_by_label("a θ for each class").check()
    expect(view).to_contain_text("by class")
    view.locator(".rw-adopt").nth(3).click()
    expect(view).to_contain_text("Risk at most 6% in each decided class")
    for theta in notebook.value("list(study.theta.values())"):
        expect(view.get_by_role("table")).to_contain_text(f"{theta:.3g}")
    expect(view).to_contain_text("bound on each")
