import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_digits
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.utils.estimator_checks import check_estimator

import rejectwidgets as rw

CREDIT = rw.Costs.from_matrix([[0, 5], [1, 0]], reject=0.4, labels=["positive", "negative"])


def rows(n_rows=2000, seed=0, name="two_gaussians"):
    frame = rw.example(name, n_rows=n_rows, random_state=seed)
    return frame[["x1", "x2"]], frame["label"]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "model",
    [
        rw.ChowClassifier(LogisticRegression()),
        rw.ChowClassifier(RidgeClassifier(), rw.Costs(reject=0.1)),
        rw.ChowClassifier(GaussianNB(), calibration="isotonic"),
    ],
    ids=["plain", "no probabilities", "calibrated"],
)
def test_it_passes_scikit_learns_checks(model):
    reason = "the copies of a repeated row fall into different folds, and a weighted row into one"
    by_folds = {f"check_sample_weight_equivalence_on_{k}_data": reason for k in ("dense", "sparse")}
    calibrates = model.calibration or not hasattr(model.estimator, "predict_proba")
    expected = by_folds if calibrates else None
    results = check_estimator(model, expected_failed_checks=expected, on_fail=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}


def test_it_decides_on_the_estimators_probabilities_and_predicts_without_costs():
    X, y = rows()
    X.index = y.index = X.index[::-1]
    given = LogisticRegression()
    model = rw.ChowClassifier(given, CREDIT).fit(X, y)
    assert not hasattr(given, "coef_")
    given.fit(X, y)
    proba = pd.DataFrame(given.predict_proba(X), X.index, given.classes_)
    pd.testing.assert_frame_equal(model.decide(X), rw.decide(proba, CREDIT))
    assert (model.predict(X) == given.predict(X)).all()
    assert (model.predict(X) != model.decide(X).label).any()


def test_a_given_theta_is_used():
    X, y = rows()
    decided = rw.ChowClassifier(LogisticRegression(), theta=0.4).fit(X, y).decide(X)
    assert decided.rejected.equals(decided.confidence < 0.6)


def test_a_frozen_estimator_is_not_refitted():
    X, y = rows()
    fitted = LogisticRegression().fit(X, y)
    before = fitted.predict_proba(X)
    model = rw.ChowClassifier(FrozenEstimator(fitted)).fit(*rows(10, seed=1))
    assert (model.predict_proba(X) == before).all()


@pytest.mark.parametrize("frozen", [False, True])
def test_an_estimator_without_probabilities_is_calibrated_to_the_bayes_cost(frozen):
    estimator = FrozenEstimator(LinearSVC().fit(*rows(seed=2))) if frozen else LinearSVC()
    model = rw.ChowClassifier(estimator).fit(*rows())
    assert -rw.cost_scorer(model, *rows(100_000, seed=1)) == pytest.approx(0.1121, rel=0.03)


def test_with_many_classes_the_default_calibration_beats_sigmoids():
    X, y = load_digits(return_X_y=True)
    default, sigmoid = (
        rw.cost_scorer(
            rw.ChowClassifier(SVC(), calibration=method).fit(X[:600:2], y[:600:2]), X[1::2], y[1::2]
        )
        for method in (None, "sigmoid")
    )
    assert default > sigmoid


@pytest.mark.parametrize("calibration", ["sigmoid", "isotonic", "temperature"])
def test_calibration_on_request_mends_overconfidence(calibration):
    (X, y), (X_new, y_new) = rows(), rows(seed=1)
    X, X_new = np.tile(X, 3), np.tile(X_new, 3)  # naive Bayes counts each feature three times
    plain, mended = (
        rw.ChowClassifier(GaussianNB(), calibration=method).fit(X, y).predict_proba(X_new)
        for method in (None, calibration)
    )
    assert log_loss(y_new, mended) < 0.85 * log_loss(y_new, plain)


def test_a_pipeline_gets_its_raw_rows():
    X, y = rows(300)
    X = X.assign(side=np.where(X.x1 > 0, "east", "west"), x2=np.nan)
    encode = make_column_transformer((OneHotEncoder(), ["side"]), ("passthrough", ["x1"]))
    pipeline = make_pipeline(encode, HistGradientBoostingClassifier(max_iter=10))
    assert rw.ChowClassifier(pipeline).fit(X, y).score(X, y) > 0.8


def test_the_scorer_is_minus_the_cost_through_a_pipeline_and_a_search():
    X, y = rows(600)
    pipeline = make_pipeline(StandardScaler(), rw.ChowClassifier(LogisticRegression(), CREDIT))
    grid = {"chowclassifier__estimator__C": [1e-6, 1]}
    search = GridSearchCV(pipeline, grid, scoring=rw.cost_scorer).fit(X, y)
    assert search.best_params_ == {"chowclassifier__estimator__C": 1}
    report = rw.evaluate(y, search.predict_proba(X), CREDIT, labels=search.classes_)
    assert rw.cost_scorer(search, X, y) == pytest.approx(-report.cost)


def test_the_scorer_charges_for_a_class_that_the_model_never_saw():
    model = rw.ChowClassifier(LogisticRegression()).fit(*rows(200))
    assert rw.cost_scorer(model, pd.DataFrame({"x1": [9, 0], "x2": 0}), ["new", "new"]) == -0.6


def test_bad_input_names_the_cause():
    X, y = rows(50)
    with pytest.raises(TypeError, match="neither predict_proba nor decision_function"):
        rw.ChowClassifier(LinearRegression()).fit(X, y)
    with pytest.raises(ValueError, match="Choose from"):
        rw.ChowClassifier(LinearSVC(), calibration="platt").fit(X, y)
    with pytest.raises(ValueError, match="same labels"):
        rw.ChowClassifier(LinearSVC(), CREDIT).fit(X, y == "positive")
    with pytest.raises(ValueError, match="the frozen estimator has"):
        rw.ChowClassifier(FrozenEstimator(GaussianNB().fit(X, y))).fit(X, y.str.upper())
    with pytest.raises(TypeError, match="Wrap it in ChowClassifier"):
        rw.cost_scorer(GaussianNB().fit(X, y), X, y)
