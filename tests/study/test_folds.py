import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import rejectwidgets as rw

FEATURES = ["x1", "x2"]


@pytest.fixture
def frame():
    return rw.example("two_gaussians", n_rows=1200)


def folded(frame, model=None, **options):
    return rw.Study(frame, "label", model=model or LogisticRegression(), folds=5, **options).train()


def test_every_row_is_predicted_out_of_fold_and_the_model_sees_all(frame):
    study, X, y = folded(frame), frame[FEATURES], frame["label"]
    cv = [(fold.train, fold.held_out) for fold in study.dataset.folds]
    expected = cross_val_predict(LogisticRegression(), X, y, cv=cv, method="predict_proba")
    assert study.rows("test").index.equals(frame.index)
    np.testing.assert_allclose(study.proba("test"), expected)
    np.testing.assert_allclose(
        study.model.predict_proba(frame), LogisticRegression().fit(X, y).predict_proba(X)
    )


def test_the_encoding_is_fitted_inside_the_fold(frame):
    gaps = frame.assign(x1=frame["x1"].mask(frame.index % 3 == 0))
    study = folded(gaps)
    held_out = study.dataset.folds[0].held_out
    changed = gaps.copy()
    changed.loc[held_out[1:], "x1"] += 100  # it would move the median that fills the gaps
    changed.loc[held_out[0], "x1"] = gaps.loc[held_out[0], "x1"] = np.nan
    first, second = (folded(table).proba().iloc[held_out[0]] for table in (gaps, changed))
    np.testing.assert_allclose(first, second)


def test_copies_of_a_row_stay_on_one_side_of_every_fold():
    rng = np.random.default_rng(0)
    noise = pd.DataFrame({"x": rng.normal(size=150), "label": rng.integers(2, size=150)})
    copies = noise.loc[noise.index.repeat(4)].reset_index(names="patient")
    assert folded(copies, KNeighborsClassifier(1), group="patient").evaluate().auc < 0.62
    assert folded(copies, KNeighborsClassifier(1), columns=["x"]).evaluate().auc < 0.62


@pytest.mark.parametrize("constraint", [{}, {"max_reject_rate": 0.2}, {"max_risk": 0.12}])
def test_no_row_is_judged_by_a_theta_that_it_helped_to_choose(frame, constraint):
    study = folded(frame)
    choice = study.adopt_threshold(**constraint)
    y, proba = study.truth(), study.proba()
    assert choice.theta == rw.choose_threshold(y, proba, **constraint).theta == study.model.theta_
    for fold in study.dataset.folds:
        theta = rw.choose_threshold(y.iloc[fold.train], proba.iloc[fold.train], **constraint).theta
        expected = rw.decide(proba.iloc[fold.held_out], theta=theta)
        pd.testing.assert_frame_equal(study.decisions().iloc[fold.held_out], expected)
    assert ("approximately" in study.theta_source) == ("max_risk" in constraint)


def test_scores_keep_an_exact_guarantee_on_all_rows(frame):
    proba = rw.true_posteriors("two_gaussians", frame)
    study = rw.Study.from_scores(frame["label"], proba, folds=4)
    choice = study.adopt_threshold(max_risk=0.12)
    assert len(study.rows("test")) == choice.rows == 1200 and study.rows("train").empty
    assert len(choice.fold_thetas) == 4 and not choice.caveats


def test_a_backtest_never_looks_ahead(frame):
    frame["day"] = np.arange(1200) // 10
    study = folded(frame, time="day")
    study.adopt_threshold(max_reject_rate=0.2)
    future = frame.assign(label=frame["label"].where(frame["day"] < 80, frame["label"][::-1].array))
    other = folded(future, time="day")
    other.adopt_threshold(max_reject_rate=0.2)
    assert study.rows("test")["day"].min() == 20
    pd.testing.assert_frame_equal(study.decisions().loc[:799], other.decisions().loc[:799])
    periods = study.periods()
    assert periods.index.tolist() == ["20 to 39", "40 to 59", "60 to 79", "80 to 99", "100 to 119"]
    paid = study.evaluate().cases["cost"]
    np.testing.assert_allclose(periods["cost"], paid.groupby(paid.index // 200).mean())


def test_a_class_of_one_row_is_judged_by_a_model_that_never_saw_it(frame):
    frame = frame.head(100).copy()
    frame.loc[7, "label"] = "rare"
    costs = rw.Costs.from_matrix(1 - np.eye(3), 0.2, labels=["negative", "positive", "rare"])
    study = folded(frame, rw.RejectClassifier(n_prototypes=1, max_epochs=3), costs=costs)
    assert study.proba().loc[7, "rare"] == 0
    np.testing.assert_allclose(study.proba().sum(axis=1), 1)


def test_the_intervals_cover_the_refitted_model_where_the_folds_models_differ_from_it():
    def draw(n_rows, seed):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame(rng.normal(size=(n_rows, 20))).add_prefix("x")
        return X.assign(label=X.sum(axis=1) + 4 * rng.logistic(size=n_rows) > 0)

    new, covered = draw(5000, 1000), []
    for seed in range(60):
        study = folded(draw(150, seed), LinearDiscriminantAnalysis(), random_state=seed)
        real = rw.evaluate(new["label"], study.model.predict_proba(new), theta=study.theta)
        for figure in ("cost", "risk", "coverage"):
            low, high = study.evaluate().interval(figure)
            covered.append(low <= getattr(real, figure) <= high)
    assert np.mean(covered) >= 0.93


def test_the_interval_of_the_coverage_holds_for_a_theta_chosen_on_all_folds():
    new, covered = rw.example("two_gaussians", n_rows=20_000, random_state=1000), []
    new_proba = rw.true_posteriors("two_gaussians", new)
    for seed in range(60):
        frame = rw.example("two_gaussians", n_rows=1000, random_state=seed)
        proba = rw.true_posteriors("two_gaussians", frame)
        study = rw.Study.from_scores(frame["label"], proba, folds=5, random_state=seed)
        real = rw.evaluate(new["label"], new_proba, theta=study.adopt_threshold().theta)
        low, high = study.evaluate().interval("coverage")
        covered.append(low <= real.coverage <= high)
    assert np.mean(covered) >= 0.93


def test_given_scores_have_the_same_interval_with_folds_as_without(frame):
    proba = LogisticRegression().fit(frame[FEATURES], frame["label"]).predict_proba(frame[FEATURES])
    y = (frame["label"] == "positive").astype(int)
    study = rw.Study.from_scores(y, proba, folds=5)
    assert study.evaluate().cost_interval == rw.evaluate(y, proba).cost_interval


def test_folds_narrow_the_cost_interval_on_a_small_table():
    frame, model = load_breast_cancer(as_frame=True).frame, LogisticRegression()
    model = make_pipeline(StandardScaler(), model)
    one, five = (rw.Study(frame, "target", model=model, folds=n).train() for n in (None, 5))
    assert np.ptp(five.evaluate().cost_interval) <= 0.55 * np.ptp(one.evaluate().cost_interval)


def test_a_refusal_for_too_few_rows_names_folds(frame):
    study = rw.Study(frame.head(200), "label", model=LogisticRegression()).train()
    with pytest.raises(ValueError, match="folds="):
        study.adopt_threshold(max_risk=0.15)
    assert folded(frame.head(200)).adopt_threshold(max_risk=0.15).met


def test_compare_cross_validates_every_model_and_leaves_the_study(frame):
    study = rw.Study(frame, "label", model=LogisticRegression()).train()
    table = rw.compare(study, {"knn": KNeighborsClassifier()}, folds=5)
    expected = [folded(frame, model).evaluate().cost for model in (None, KNeighborsClassifier())]
    assert table["cost"].tolist() == pytest.approx(expected)
    assert len(study.rows("test")) == len(study.decisions()) < 250


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"folds": 1}, "from 2 up"),
        ({"folds": "5"}, "from 2 up"),
        ({"folds": 5, "split": "ward"}, "Leave out"),
        ({"folds": 5, "group": "ward"}, "groups for only 3"),
    ],
)
def test_bad_folds_name_the_cause(frame, options, cause):
    with pytest.raises(ValueError, match=cause):
        rw.Study(frame.assign(ward=frame.index % 3), "label", **options)
