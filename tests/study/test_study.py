import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import rejectwidgets as rw

FEATURES = ["x1", "x2"]


@pytest.fixture
def frame():
    rows = rw.example("two_gaussians", n_rows=2000)
    return rows.set_axis([f"case {i}" for i in rows.index])


@pytest.fixture
def study(frame):
    return rw.Study(frame, "label", model=LogisticRegression()).train()


class Counting(LogisticRegression):
    calls = 0

    def predict_proba(self, X):
        Counting.calls += 1
        return super().predict_proba(X)


def test_the_model_sees_only_the_train_rows(frame, study):
    train, test = study.rows("train"), study.rows("test")
    direct = LogisticRegression().fit(train[FEATURES], train["label"])
    np.testing.assert_allclose(study.proba("test"), direct.predict_proba(test[FEATURES]))


def test_decisions_follow_chows_rule_on_the_callers_index(study):
    decisions = study.decisions("test")
    assert decisions.index.equals(study.rows("test").index)
    assert decisions["rejected"].equals(study.proba("test").max(axis=1) < 0.8)


def test_new_costs_set_theta_to_their_bayes_value(study):
    study.theta = 0.4
    assert study.theta_source == "set by hand"
    study.costs = rw.Costs(error=10, reject=1)
    assert (study.theta, study.theta_source) == (0.1, "the Bayes value")
    study.theta = 0.4
    study.theta = None
    assert (study.theta, study.theta_source) == (0.1, "the Bayes value")


def test_the_model_decides_as_the_study_does_and_an_earlier_one_stays(study):
    before = study.model
    study.costs = rw.Costs.from_matrix([[0, 1], [5, 0]], reject=0.4)
    study.theta = 0.1
    pd.testing.assert_frame_equal(study.model.decide(study.rows()), study.decisions())
    assert (before.theta_, study.model.theta_) == (0.2, 0.1)


def test_costs_and_theta_never_run_the_model_again(frame):
    study = rw.Study(frame, "label", model=Counting()).train()
    study.evaluate()
    calls = Counting.calls
    study.costs, study.theta = rw.Costs(reject=0.1), 0.3
    study.evaluate()
    assert Counting.calls == calls > 0


def test_the_callers_objects_are_never_changed(frame):
    model, copy = rw.RejectClassifier(n_prototypes=1, max_epochs=3), frame.copy()
    rw.Study(frame, "label", model=model, costs=rw.Costs(reject=0.1)).train()
    assert model.costs is None and not hasattr(model, "classes_")
    pd.testing.assert_frame_equal(frame, copy)


def test_training_gives_the_model_that_fit_gives(frame):
    study = rw.Study(frame.head(300), "label").train()
    train = study.rows("train")
    direct = rw.RejectClassifier(random_state=0).fit(train[FEATURES], train["label"])
    pd.testing.assert_frame_equal(study.decisions(), direct.decide(study.rows()[FEATURES]))
    assert study.theta == direct.theta_


def test_a_fitted_model_is_used_as_it_is_and_no_rows_train(frame):
    other = rw.example("two_gaussians", random_state=1)
    model = make_pipeline(StandardScaler(), LogisticRegression())
    model.fit(other[FEATURES], other["label"])
    study = rw.Study(frame, "label", model=model)
    expected = model.predict_proba(study.rows()[FEATURES])
    model.fit(other[FEATURES] * -1, other["label"])
    assert study.rows("train").empty
    np.testing.assert_allclose(study.model.predict_proba(study.rows()), expected)
    with pytest.raises(ValueError, match="no train rows"):
        study.train()


def test_a_model_without_probabilities_is_calibrated(frame):
    study = rw.Study(frame, "label", model=LinearSVC()).train()
    exact = rw.true_posteriors("two_gaussians", study.rows())
    assert (study.proba() - exact).abs().to_numpy().mean() < 0.04


def test_scores_alone_make_a_study_whose_rule_reads_probabilities(frame):
    proba = rw.true_posteriors("two_gaussians", frame)[["positive", "negative"]]
    study = rw.Study.from_scores(frame["label"], proba)
    assert study.rows("train").empty
    pd.testing.assert_frame_equal(study.decisions("all"), rw.decide(proba, rw.Costs()))
    pd.testing.assert_frame_equal(study.model.decide(proba), study.decisions("all"))


def test_one_column_of_scores_is_the_second_label():
    y, p = ["bad", "good"] * 10, [0.9, 0.1] * 10
    study = rw.Study.from_scores(y, p, labels=["good", "bad"])
    assert study.decisions("all")["label"].tolist() == y
    assert study.model.decide([0.95, 0.05])["label"].tolist() == ["bad", "good"]


def test_an_adopted_capacity_is_worked_out_again_for_new_costs(study):
    study.adopt_threshold(max_reject_rate=0.1)
    study.costs = rw.Costs.from_matrix([[0, 1], [8, 0]], reject=0.1)
    assert 0.05 < study.decisions("tuning")["rejected"].mean() <= 0.1
    assert study.model.theta_ == study.choose_threshold(max_reject_rate=0.1).theta


def test_a_guarantee_that_a_new_model_cannot_meet_sends_every_case_to_review(study):
    study.adopt_threshold(max_risk=0.1)
    study.estimator = make_pipeline(StandardScaler(with_std=False), Noise())
    study.train()
    assert study.theta == -np.inf
    assert "not certified" in study.theta_source


class Noise(LogisticRegression):
    def predict_proba(self, X):
        return np.random.default_rng(0).dirichlet([1, 1], len(X))


def test_moving_theta_by_hand_drops_an_adopted_constraint(study):
    study.adopt_threshold(max_reject_rate=0.1)
    study.theta = 0.05
    study.costs = rw.Costs(reject=0.1)
    assert study.theta == 0.1


def test_stakes_scale_only_the_named_class_errors(frame):
    frame["amount"] = np.random.default_rng(0).uniform(1, 30, len(frame))
    options = {"stakes": {"positive": "amount"}, "columns": FEATURES}
    study = rw.Study(frame, "label", model=LogisticRegression(), **options).train()
    rows, p = study.rows(), study.proba()
    cheapest = np.minimum(np.minimum(p["positive"] * rows["amount"], p["negative"]), 0.2)
    np.testing.assert_allclose(study.model.decide(rows)["expected_cost"], cheapest)
    with pytest.raises(ValueError, match="amount"):
        study.model.decide(rows[FEATURES])


def test_priors_in_use_correct_the_posteriors(frame):
    priors = {"negative": 0.9, "positive": 0.1}
    study = rw.Study(frame, "label", model=LogisticRegression(), priors=priors).train()
    exact = rw.true_posteriors("unequal_priors", study.rows())
    assert np.abs(study.model.predict_proba(study.rows()) - exact).to_numpy().mean() < 0.02


def test_a_class_of_one_row_keeps_its_row_and_column(frame):
    frame = frame.head(200).copy()
    frame.loc["case 0", "label"] = "rare"
    assert rw.Study(frame, "label").train().evaluate().confusion.shape == (3, 3)


def test_reset_forgets_the_model_and_keeps_the_costs(study):
    study.costs = rw.Costs(reject=0.1)
    study.reset()
    assert (study.trained, study.theta) == (False, 0.1)
    with pytest.raises(ValueError, match="not trained yet"):
        study.decisions()


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("costs", rw.Costs.from_matrix(1 - np.eye(3)), "3 classes"),
        ("costs", rw.Costs.from_matrix(1 - np.eye(2), labels="ab"), "labelled"),
        ("costs", 0.2, "Give Costs"),
        ("theta", float("nan"), "theta"),
        ("selection", ["case -1"], "No rows are named"),
        ("estimator", None, "scikit-learn classifier"),
        ("estimator", LogisticRegression, "scikit-learn classifier"),
    ],
)
def test_a_bad_assignment_raises_and_changes_nothing(study, name, value, cause):
    before = getattr(study, name), study.decisions()
    with pytest.raises((ValueError, TypeError), match=cause):
        setattr(study, name, value)
    assert getattr(study, name) is before[0]
    pd.testing.assert_frame_equal(study.decisions(), before[1])


def test_bad_tables_name_the_cause(frame):
    with pytest.raises(ValueError, match=r"lable.*label"):
        rw.Study(frame, "lable")
    with pytest.raises(ValueError, match="one class"):
        rw.Study(frame.assign(label="a"), "label")
    with pytest.raises(TypeError, match="DataFrame"):
        rw.Study(frame.to_numpy(), "label")
    with pytest.raises(ValueError, match="not the target"):
        rw.Study(frame, "label", columns=["x1", "label"])
