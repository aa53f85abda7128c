import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression

import rejectwidgets as rw
from rejectwidgets.export.report import report_page
from tests.analysis.test_per_class import tickets
from tests.widgets.page import find, words


@pytest.fixture
def study():
    return rw.Study.from_scores(*tickets(np.random.default_rng(0), 12_000))


def test_the_study_its_rule_and_its_file_decide_by_each_class_s_theta(study, tmp_path):
    chosen = study.adopt_threshold(max_risk=0.15, per_class=True)
    tuning = study.truth("tuning"), study.proba("tuning")
    assert chosen == rw.choose_threshold(*tuning, max_risk=0.15, per_class=True)
    decided = study.decisions()
    assert decided["rejected"].equals(decided["doubt"] > decided["label"].map(chosen.theta))
    rw.save(study.model, tmp_path / "rule.rw")
    pd.testing.assert_frame_equal(rw.load(tmp_path / "rule.rw").decide(study.rows()), decided)
    assert "refute" not in " ".join(study.warnings)
    page = report_page(study)
    assert "by class" in page and "all to review" in page


def test_it_stands_through_a_change_of_costs_and_can_be_set_by_hand(study):
    first = study.adopt_threshold(max_risk=0.15, per_class=True).theta
    study.costs = rw.Costs(error=2, reject=0.3)
    assert study.threshold.met and study.threshold.per_class
    study.theta = None
    study.theta = first
    assert study.model.theta_ == first and study.threshold.constraint is None
    assert study.evaluate(theta=first).cost == study.evaluate().cost


def test_test_rows_that_break_one_class_s_bound_refute_it():
    rng = np.random.default_rng(0)
    parts = [tickets(rng, 9000, np.array([1, worse, 1, 1])) for worse in (1, 2)]
    y, proba = np.concatenate([p[0] for p in parts]), pd.concat([p[1] for p in parts])
    frame = pd.DataFrame({"part": np.repeat(["tuning", "test"], 9000)})
    study = rw.Study.from_scores(y, proba.reset_index(drop=True), frame=frame, split="part")
    study.adopt_threshold(max_risk=0.15, per_class=True)
    assert any("risk among those labelled 'fraud'" in warning for warning in study.warnings)


@pytest.mark.parametrize("folds", [None, 3])
def test_compare_gives_each_model_its_own_thetas(folds):
    frame = load_digits(as_frame=True).frame.iloc[:900]
    study = rw.Study(frame, "target", model=LogisticRegression(C=1e-4, max_iter=1000)).train()
    study.adopt_threshold(max_reject_rate=0.2, per_class=True)
    table = rw.compare(study, {"other": LogisticRegression(C=1e-3, max_iter=1000)}, folds=folds)
    assert [set(theta) for theta in table["theta"]] == [set(range(10))] * 2


def test_the_threshold_view_adopts_it_and_the_curves_follow(study):
    view, curves = rw.ThresholdChooser(study, max_risk=0.15), rw.Curves(study)
    find(view, "a θ for each class").value = True
    find(view, "Use the θ of this row (risk bound) for the study and its model").click()
    assert study.threshold == study.choose_threshold(max_risk=0.15, per_class=True)
    assert "['legal'] goes to review (too few rows)" in words(view)
    assert "legal all to review" in words(view)
    assert find(rw.ThresholdChooser(study), "a θ for each class").value
    assert sorted(curves._cost_now.x) == sorted(t for t in study.theta.values() if t > -np.inf)
    assert not view.status.value and not curves.status.value
