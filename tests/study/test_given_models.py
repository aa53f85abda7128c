"""Models that come with something of their own: costs, θ, priors, columns or a fit."""

import numpy as np
import pandas as pd
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

import rejectwidgets as rw
from rejectwidgets.cli.command import main

FEATURES = ["x1", "x2"]
RARE = {"negative": 0.9, "positive": 0.1}


@pytest.fixture
def frame():
    return rw.example("two_gaussians", n_rows=2000).assign(amount=np.resize([1.0, 5.0], 2000))


def trained(frame, model=None, **options):
    return rw.Study(frame, "label", model=model or LogisticRegression(), **options).train()


def test_a_rule_keeps_the_priors_that_it_learned_under(frame):
    rule = trained(frame, priors=RARE).model
    lopsided = rw.example("unequal_priors").assign(amount=1.0)
    again = rw.Study(lopsided, "label", model=rule, priors=RARE)
    pd.testing.assert_frame_equal(again.decisions("all"), rule.decide(lopsided))


@pytest.mark.parametrize("changed", [{"priors": RARE}, {"stakes": "amount"}])
def test_a_guarantee_does_not_outlive_its_conditions(frame, changed):
    study = trained(frame)
    choice = study.adopt_threshold(max_risk=0.12)
    assert rw.Study(frame, "label", model=study.model).theta_source == choice.description
    other = rw.Study(frame, "label", model=study.model, **changed)
    assert other.decisions()["rejected"].all() and "not certified" in other.theta_source


def test_costs_pass_into_and_out_of_a_search(frame):
    def search(costs):
        inner = rw.ChowClassifier(LogisticRegression(), costs)
        return GridSearchCV(inner, {"estimator__tol": [1e-3]}, scoring=rw.cost_scorer)

    costs = rw.Costs(reject=0.1)
    assert rw.Study(frame, "label", model=search(costs)).costs == costs
    assert trained(frame, search(None), costs=costs).classifier.best_estimator_.costs == costs


def test_a_theta_that_was_asked_for_is_kept_under_stakes(frame):
    model = rw.ChowClassifier(LogisticRegression(), theta=0.05)
    assert trained(frame, model, stakes="amount").theta == 0.05


@pytest.mark.parametrize("calibration", [None, "sigmoid"])
def test_a_frozen_model_reads_its_own_columns_and_trains_only_to_calibrate(frame, calibration):
    fitted = LogisticRegression().fit(frame[["x2", "x1"]], frame["label"])
    model = rw.ChowClassifier(FrozenEstimator(fitted), calibration=calibration)
    study = rw.Study(frame, "label", model=model)
    assert study.rows("train").empty == study.trained == (calibration is None)
    study = study if study.trained else study.train()
    expected = fitted.predict_proba(study.rows()[["x2", "x1"]])
    np.testing.assert_allclose(study.proba(), expected, atol=0.05 if calibration else 1e-12)


def test_a_model_fitted_on_an_array_needs_its_columns_named_and_the_code_names_them(frame):
    model = LogisticRegression().fit(frame[FEATURES].to_numpy(), frame["label"])
    with pytest.raises(ValueError, match="columns="):
        rw.Study(frame, "label", model=model)
    study, names = rw.Study(frame, "label", model=model, columns=FEATURES), {}
    exec(rw.reproducing_code(study), {"frame": frame, "model": model}, names)
    pd.testing.assert_frame_equal(names["study"].decisions(), study.decisions())


def test_stakes_are_found_as_features_are(frame):
    rule, rows = trained(frame, stakes="amount").model, frame.drop(columns="label")
    for same in (rows.to_numpy(), rows.rename(columns=str.upper)):
        pd.testing.assert_frame_equal(rule.decide(same), rule.decide(rows))
    with pytest.raises(TypeError, match="stakes"):
        rw.cost_scorer(rule, rows, frame["label"])


def test_scores_never_replace_a_column_of_the_users():
    y, p = [0, 1] * 5, [0.2, 0.7] * 5
    with pytest.raises(ValueError, match="Rename"):
        rw.Study.from_scores(y, p, frame=pd.DataFrame({1: range(10)}))
    table = pd.DataFrame({"score": p, "city": "a"})
    study = rw.Study.from_scores(y, table["score"], frame=table)
    assert set(study.rows()) == {"score", "city"}


def test_labels_that_scikit_learn_refuses_are_learned_all_the_same(frame):
    ranges = frame.assign(label=pd.cut(frame["x1"], [-9, 0, 9]))
    as_text = trained(ranges.astype({"label": str})).decisions()
    assert trained(ranges).decisions()["label"].astype(str).tolist() == as_text["label"].tolist()


def test_nullable_labels_keep_their_type(frame):
    y = (frame["label"] == "positive").astype("boolean")
    assert rw.ChowClassifier(LogisticRegression()).fit(frame[FEATURES], y).classes_.dtype == bool


def test_the_command_reads_scores_of_truth_values_and_names_an_empty_row(tmp_path, capsys):
    model, table, out = (str(tmp_path / name) for name in ("m.rw", "in.csv", "out.csv"))
    proba = [[0.9, 0.1], [0.1, 0.9]] * 5
    rw.save(rw.Study.from_scores([False, True] * 5, proba, labels=[False, True]).model, model)
    (tmp_path / "in.csv").write_text("False,True\n0.9,0.1\n,\n0.05,0.95\n0.5,0.5\n")
    assert not main(["decide", model, table, "-o", out, "--header"])
    assert pd.read_csv(out)["decision_label"].tolist() == [False, True, False]
    assert "row 3" in capsys.readouterr().err
