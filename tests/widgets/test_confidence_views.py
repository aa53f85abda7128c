"""The screens of a study of confidence, and of one with a reviewer's answers."""

import re

import ipywidgets as w
import numpy as np
import pandas as pd
import pytest

import rejectwidgets as rw
from rejectwidgets.widgets.planes.regions import N_KINDS, REJECTED
from rejectwidgets.widgets.planes.scene import Scene
from tests.study.test_confidence import log_of, study_of
from tests.widgets.page import find, visible, words


def reviewed(chance=0.9, n=1200):
    log = log_of(n)
    log["larger"] = np.random.default_rng(3).random(n) < chance
    return log


def tabs_of(study):
    """Return the words on each of the Workbench's tabs."""
    bench, pages = rw.Workbench(study), {}
    tabs = next(child for child in bench.body.children if isinstance(child, w.Tab))
    for index, title in enumerate(tabs.titles):
        tabs.selected_index = index
        assert not any(view.status.value for view in (bench, *bench._views[title])), title
        pages[title] = words(tabs.children[index])
    return pages


def test_the_workbench_shows_only_what_makes_sense():
    study = study_of(reviewed(), "grade", reviewer="larger")
    pages = tabs_of(study)
    assert list(pages) == ["Data", "Model", "Reviewer", "Curves", "Threshold", "Cases", "Export"]
    for title in ("Model", "Threshold"):
        assert f"Accept where grade ≥ {study.cutoff:g}." in pages[title]
    for word in ("Train", "by class", "each class", "Calibrate", "false", "Bayes", "errs %"):
        assert word not in " ".join(pages.values()), word


@pytest.mark.parametrize("case", ["several", "stakes", "backtest", "no review", "gaps", "unpriced"])
def test_every_tab_and_the_report_open(case, tmp_path):
    log = reviewed().assign(day=range(1200), larger=lambda log: log["larger"].astype(object))
    log.loc[log.index[::7] if case == "gaps" else [], "logprob"] = np.nan
    log.loc[(log["logprob"] > -0.05) & (case == "unpriced"), "larger"] = None
    options = {"stakes": {"stakes": "amount"}, "backtest": {"time": "day", "folds": 3}}
    score = ["logprob", "margin"] if case == "several" else "logprob"
    study = study_of(log, score, reviewer="larger", **options.get(case, {}))
    if case == "no review":
        study.costs = rw.Costs(1, None)
    if case == "unpriced":
        study.adopt_threshold(max_miss_rate=0.05)
        assert "The cost is unknown" in " ".join(study.warnings)
    rw.write_report(study, tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text("utf-8")
    assert "By decided class" not in report and "<th>accept</th>" in report
    assert not re.findall(r".{30}\bnan\b", " ".join([report, *tabs_of(study).values()]))


def test_the_cascade_leads_with_its_share_and_savings():
    study = study_of(reviewed(), reviewer="larger")
    view, report = rw.ReviewerErrors(study), study.evaluate()
    assert (
        f"Passes on {1 - report.coverage:.0%} of the cases, and costs "
        f"{1 - report.cost / report.never_reject_cost:.0%} less than the model alone and "
        f"{1 - report.cost / report.always_reject_cost:.0%} less than the reviewer alone."
    ) in words(view)
    assert "help" not in words(view)
    assert view._reviewer.y.tolist() == report.errors_by_doubt["reviewer"].tolist()


def test_it_says_when_review_does_not_help():
    study = study_of(log_of(), reviewer=log_of()["correct"].to_numpy())
    assert study.evaluate().coverage == 1
    assert "Review doesn't help" in words(rw.ReviewerErrors(study))
    assert "reviewer=" in words(rw.ReviewerErrors(study_of(log_of())))


def test_the_shaded_share_is_the_rejected_one():
    study = study_of(log_of())
    view = rw.ScoreCutoff(study)
    find(view, "θ").value = 0.6
    assert view._reviewed.x.max() == pytest.approx(1 - study.evaluate().coverage)
    assert f"logprob ≥ {study.cutoff}." in words(view)


def test_the_explorer_paints_no_region_in_which_wrong_is_decided():
    study = study_of(log_of())
    regions = Scene(study).regions("probabilities", "test", None, False)
    label, kind = np.divmod(regions.region_of(regions.place(np.arange(1500))), N_KINDS)
    assert not label.any() and (kind == REJECTED).tolist() == list(study.decisions()["rejected"])


def test_the_review_desk_asks_whether_the_answer_is_right(tmp_path):
    deployment = rw.Deployment(tmp_path / "a.db", study_of(log_of()).model)
    deployment.decide(log_of(50, seed=1)[["topic", "logprob"]])
    desk = rw.Review(deployment, reviewer="day shift")
    assert "right or wrong?" in words(desk) and "None of these" not in words(desk)
    find(desk, "wrong").click()
    assert deployment.answers()["label"].tolist() == ["wrong"]
    assert not rw.Monitor(deployment).status.value
    desk.close()


def test_a_fee_of_a_fraction_of_a_cent_shows_its_size_and_the_score_leads_the_cases():
    log = log_of(400)
    frame = pd.DataFrame({f"other {i}": i for i in range(60)}, log.index)
    score = log["chance"].rename("sureness")
    costs = rw.Costs(error=0.001, reject=3.8125e-5)
    study = rw.Study.from_confidence(log["correct"], score, frame=frame, costs=costs)
    fields = [part for part in visible(rw.CostEditor(study)) if isinstance(part, w.Text)]
    assert "0.000038125" in [field.get_state()["value"] for field in fields]
    assert "sureness other 0" in words(rw.Cases(study))
