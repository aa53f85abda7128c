import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import rejectwidgets as rw
from rejectwidgets.rule.model import Model
from tests.widgets.page import find, markup, words

VIEWS = [rw.Curves, rw.ThresholdChooser, rw.Cases, lambda s: rw.Comparison(s, ["LDA"]).train()]


def trained(name="two_gaussians", **options):
    return rw.Study(rw.example(name), "label", model=LogisticRegression(), **options).train()


def test_the_marks_lie_on_their_curves_and_follow_theta():
    study = trained()
    view = rw.Curves(study)
    find(view, "θ").value = 0.3
    report = study.evaluate(theta=0.3)
    assert (*view._risk_now.x, *view._risk_now.y) == (report.coverage, report.risk)
    assert np.interp(report.coverage, view._risk_line.x, view._risk_line.y) == pytest.approx(
        report.risk
    )
    assert view._interval.y[:2].tolist() == list(report.cost_interval)
    for theta, cost in zip(view._cost_line.x[::60], view._cost_line.y[::60], strict=True):
        assert study.evaluate(theta=theta).cost == pytest.approx(cost)
    curve = set(zip(view._roc_line.x.round(9), view._roc_line.y.round(9), strict=True))
    assert len(curve & set(zip(view._band.x.round(9), view._band.y.round(9), strict=True))) == 2


def test_the_positive_class_and_the_rows_are_chosen():
    study = trained("blobs")
    view = rw.Curves(study, positive="b")
    find(view, "Rows").value = "tuning"
    for label in "ba":
        auc = roc_auc_score(study.truth("tuning") == label, study.proba("tuning")[label])
        assert f"AUC {auc:.3g}" in words(view)
        assert f"sensitivity {study.evaluate('tuning', positive=label).sensitivity:.1%}" in words(
            view
        )
        find(view, "Looking for").label = "a"
    assert all("(tuning rows)" in chart.x_axis.label for chart in view._charts)


def test_a_class_without_test_rows_is_explained():
    frame = rw.example("blobs", n_rows=200)
    frame.loc[0, "label"] = "lone"
    view = rw.Curves(rw.Study(frame, "label", model=LogisticRegression()).train())
    assert "no ROC curve" in words(view)
    assert not view.status.value


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("make", VIEWS)
def test_the_analysis_views_take_any_costs_and_theta_without_running_the_model(make, monkeypatch):
    frame = rw.example("blobs", n_rows=300).assign(**{"<b>age</b>": np.arange(300) % 7})
    frame["label"] = frame["label"].replace({"a": "=1+1", "c": "zz<b>"})
    options = {"stakes": {"b": "<b>age</b>"}, "priors": {"=1+1": 0.1, "b": 0.1, "zz<b>": 0.8}}
    study = rw.Study(frame, "label", model=LogisticRegression(), **options).train()
    view = make(study)
    assert "zz<b>" not in markup(view) and "<b>age" not in markup(view)
    assert view._repr_mimebundle_()["image/png"]
    monkeypatch.setattr(Model, "predict", None)
    for study.costs in (
        rw.Costs(reject=0),
        rw.Costs(reject=9),
        rw.Costs(reject=None),
        rw.Costs(0, -4, -5),
    ):
        assert not view.status.value
        for study.theta in (-np.inf, np.inf, 0.1):
            assert not view.status.value


@pytest.mark.parametrize("make", VIEWS[:3])
def test_they_wait_for_training_and_work_on_scores(make):
    study = rw.Study(rw.example("moons", n_rows=200), "label", model=LogisticRegression())
    view = make(study)
    assert "press Train" in words(view)
    study.train()
    on_scores = make(rw.Study.from_scores([0, 1, 1, 0] * 2, [0.5] * 8))
    for shown in (view, on_scores):
        assert "risk" in words(shown)
        assert not shown.status.value


@pytest.mark.parametrize("make", VIEWS)
def test_they_take_a_model_that_rejects_far_rows(make):
    model = rw.RejectClassifier(n_prototypes=1, outlier_rate=0.1, random_state=0)
    view = make(rw.Study(rw.example("blobs", n_rows=300), "label", model=model).train())
    assert "risk" in words(view)
    assert not view.status.value
