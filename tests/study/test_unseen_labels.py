import numpy as np
import pytest
from pytest import approx
from sklearn.linear_model import LogisticRegression

import rejectwidgets as rw
from rejectwidgets.export.report import report_page


@pytest.fixture(scope="module")
def rule():
    return rw.Study(rw.example("blobs"), "label", model=LogisticRegression()).train().model


@pytest.fixture
def later():
    frame = rw.example("blobs", random_state=1)
    frame.loc[::10, "label"] = "brand new"
    return frame


def studies(rule, frame, **options):
    proba = rule.predict_proba(frame)
    yield rw.Study(frame, "label", model=rule, **options)
    yield rw.Study.from_scores(frame["label"], proba, labels=rule.classes_, **options)


@pytest.mark.parametrize("folds", [None, 3])
@pytest.mark.parametrize("calibration", [None, "temperature"])
def test_such_a_row_is_an_error_or_a_rejection(rule, later, folds, calibration):
    for study in studies(rule, later, folds=folds):
        study.calibration = calibration
        decided, truth = study.decisions(), study.truth()
        assert truth.equals(later["label"].loc[truth.index].astype(truth.dtype))
        paid = np.where(decided["rejected"], 0.2, decided["label"] != truth)
        assert study.evaluate().cost == approx(paid.mean())
        assert "never seen the labels ['brand new']" in study.notes[-1]
        assert study.model.classes_.tolist() == rule.classes_.tolist()
        assert list(study.adopt_threshold(per_class=True).theta) == rule.classes_.tolist()


def test_costs_that_cannot_price_it_are_refused_and_nothing_changes(rule, later):
    matrix = rw.Costs.from_matrix([[0, 1, 2], [1, 0, 1], [1, 1, 0]], 0.2)
    study = next(studies(rule, later))
    with pytest.raises(ValueError, match="don't say what the others cost"):
        study.costs = matrix
    assert study.costs == rule.costs
    with pytest.raises(ValueError, match="don't say what the others cost"):
        rw.Study(later, "label", model=rule, costs=matrix)


def test_labels_that_are_spelled_another_way_are_refused(rule, later):
    with pytest.raises(ValueError, match="Correct the labels"):
        rw.Study(later.assign(label="class " + later["label"]), "label", model=rule)


def test_a_saved_study_keeps_them(rule, later, tmp_path):
    for study in studies(rule, later):
        rw.save(study, tmp_path / "later.study")
        assert rw.load(tmp_path / "later.study").evaluate().bill.equals(study.evaluate().bill)


def test_every_view_and_the_report_can_show_it(rule, later):
    for study in studies(rule, later):
        study.selection = study.truth().index[study.truth() == "brand new"][:1]
        assert "brand new" in report_page(study)
        assert rw.compare(study, {"in use": rule} if study.classifier else {})["cost"].notna().all()
        for view in (rw.CostEditor, rw.RegionExplorer, rw.Curves, rw.ThresholdChooser, rw.Cases):
            assert view(study).status.value == ""
