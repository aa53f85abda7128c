from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

import rejectwidgets as rw
from rejectwidgets.analysis.threshold import Threshold
from rejectwidgets.core import shapley


def numbers(n_columns, n_classes=2, n_rows=400):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, n_columns))
    scores = X @ rng.normal(size=(n_columns, n_classes)) / 2 + rng.gumbel(size=(n_rows, n_classes))
    scores[:, 0] += X[:, 0] * X[:, 1]
    frame = pd.DataFrame(X, index=[f"id{i}" for i in range(n_rows)]).add_prefix("x")
    return frame.assign(y=scores.argmax(axis=1))


def loans(n_rows=400):
    rng = np.random.default_rng(1)
    job, income = rng.choice(["clerk", "none at all", "pilot"], n_rows), rng.normal(50, 9, n_rows)
    bad = rng.logistic(size=n_rows) + 4 * (job == "none at all") - (income - 40) / 5 > 0
    return pd.DataFrame(
        {
            "job": job,
            "income": np.where(rng.random(n_rows) < 0.1, np.nan, income.round()),
            "since": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 99, n_rows), "D"),
            "amount": rng.integers(1, 9, n_rows),
            "y": np.where(bad, "bad", "good"),
        }
    )


def trained(frame, model=None, **options):
    model = LogisticRegression(max_iter=2000) if model is None else model
    return rw.Study(frame, "y", model=model, **options).train().model


def rivals(rule, rows):
    return np.argsort(-rule.predict_proba(rows), axis=1)[:, :2].T


def log_odds(rule, rows, label, rival):
    logs = np.log(rule.predict_proba(rows))
    return logs[:, label] - logs[:, rival]


def brute_force(rule, row):
    """Average each column's step over every order of the columns."""
    (label,), (rival,), d = *rivals(rule, row), len(rule.columns)
    own, background = row[list(rule.columns)].to_numpy(), rule.background.to_numpy()
    masks = (np.arange(2**d)[:, None] >> np.arange(d)) & 1
    hybrids = np.where(masks[:, None], own, background).reshape(-1, d)
    value = log_odds(rule, hybrids, label, rival).reshape(2**d, -1).mean(axis=1)
    orders = np.array(list(permutations(range(d))))
    coalitions = np.cumsum(2**orders, axis=1)
    steps = value[coalitions] - value[coalitions - 2**orders]
    return np.bincount(orders.ravel(), steps.ravel()) / len(orders)


@pytest.mark.parametrize("n_columns", [3, 12])
def test_a_linear_model_gives_the_closed_form(n_columns):
    frame = numbers(n_columns, n_classes=4)
    X = frame.drop(columns="y")
    model = LogisticRegression().fit(X, frame["y"])
    rule = rw.Study(frame, "y", model=model).model
    label, rival = rivals(rule, X)
    expected = (model.coef_[label] - model.coef_[rival]) * (X - rule.background.mean())
    pd.testing.assert_frame_equal(rule.explain(frame.iloc[:, ::-1]), expected, atol=1e-8)


@pytest.mark.filterwarnings("ignore:Stochastic Optimizer")
@pytest.mark.parametrize(("n_columns", "error"), [(2, 1e-8), (5, 1e-8), (8, 0.08)])
def test_a_network_agrees_with_brute_force(n_columns, error):
    frame = numbers(n_columns, n_classes=3)
    rule = trained(frame, MLPClassifier(20, learning_rate_init=0.02, max_iter=40, random_state=0))
    expected = np.array([brute_force(rule, frame.iloc[[i]]) for i in range(5)])
    found = rule.explain(frame[:5]).to_numpy()
    assert np.linalg.norm(found - expected) < error * np.linalg.norm(expected)


def test_sampling_is_exact_where_columns_interact_in_pairs():
    frame = numbers(7)
    rule = trained(frame, make_pipeline(PolynomialFeatures(), LogisticRegression(C=0.1)))
    np.testing.assert_allclose(rule.explain(frame[:1]).iloc[0], brute_force(rule, frame[:1]))


def test_the_parts_sum_to_the_difference_in_log_odds_under_priors_and_calibration():
    frame = numbers(9, n_classes=3)
    model = rw.RejectClassifier(n_prototypes=2, covariance="diagonal", max_epochs=2, random_state=0)
    study = rw.Study(frame, "y", model=model, priors={0: 0.6, 1: 0.3, 2: 0.1}).train()
    study.calibration = "temperature"
    rule, rows = study.model, frame[:8]
    expected = [
        log_odds(rule, rows, *pair)[i] - log_odds(rule, rule.background, *pair).mean()
        for i, pair in enumerate(rivals(rule, rows).T)
    ]
    parts = rule.explain(rows)
    np.testing.assert_allclose(parts.sum(axis=1), expected, atol=1e-6)
    own = [log_odds(rule, rows, *pair)[i] for i, pair in enumerate(rivals(rule, rows).T)]
    np.testing.assert_allclose(parts.attrs["start"] + parts.sum(axis=1), own, atol=1e-6)


def test_a_row_is_explained_alike_in_any_batch(monkeypatch):
    frame = numbers(8)
    rule = trained(frame, RandomForestClassifier(5, random_state=0))
    together = rule.explain(frame[:6])
    assert np.isfinite(together).all(axis=None) and together.abs().max(axis=None) < 2 * np.log(1000)
    monkeypatch.setattr(shapley, "BATCH_CELLS", 8000)
    pd.testing.assert_frame_equal(rule.explain(frame.iloc[[4, 1]]), together.iloc[[4, 1]])


def test_a_raw_column_has_one_part_from_a_frame_a_file_and_a_saved_rule(tmp_path):
    frame = loans()
    rule, rows = trained(frame, columns=["job", "income", "since"], stakes="amount"), frame[:40]
    parts = rule.explain(rows)
    assert list(parts) == ["job", "income", "since"]
    toward_bad = parts["job"] * np.where(rule.decide(rows)["label"] == "bad", 1, -1)
    assert ((toward_bad > 0) == (rows["job"] == "none at all")).all()
    rows.to_csv(tmp_path / "rows.csv", index=False)
    rw.save(rule, tmp_path / "rule.rw")
    pd.testing.assert_frame_equal(
        rw.load(tmp_path / "rule.rw").explain(tmp_path / "rows.csv"), parts
    )
    assert rule.explain(rows[:0]).shape == (0, 3) and len(rule.reasons(rows[:0])) == 0


def test_reasons_name_the_largest_parts_and_their_direction():
    frame = loans()
    rule = trained(frame, columns=["job", "income"])
    row = pd.DataFrame({"job": ["none at all"], "income": [75]}, index=["new"])
    job, income = rule.explain(row).loc["new"]
    assert rule.reasons(row).loc["new", "reason_1":].tolist() == [
        f"income = 75: {income:.2g} toward 'good'",
        f"job = none at all: {-job:.2g} toward 'bad'",
        "",
    ]


def test_each_rejection_has_its_kind():
    cases = pd.DataFrame({"p": [0.45, 0.03, 0.03, 0.45], "sum": [1, 1, 100, 100]})
    study = rw.Study.from_scores(
        ["ok", "fraud"] * 2, cases["p"], labels=["ok", "fraud"], frame=cases, stakes="sum"
    )
    reasons = study.model.reasons(cases)
    assert reasons["kind"].tolist() == ["torn", "", "costly", "torn"]
    assert reasons["why"].tolist()[:3] == [
        "Torn between 'ok' (55%) and 'fraud' (45%).",
        "Decided as 'ok' (97.0%) against 'fraud' (3.0%).",
        "Too costly to risk at these stakes: 'ok' (97.0%) against 'fraud' (3.0%). Deciding is "
        "expected to cost 3, and a review 0.2.",
    ]
    study.theta = 0.01
    assert "More doubtful than θ allows" in study.model.reasons(cases)["why"][1]
    few = Threshold({"fraud": 0.2, "ok": -np.inf}, too_few=("ok",))
    kind, why = study.model.with_threshold(few).reasons(cases).loc[1]
    assert kind == "uncertified" and why.endswith("it has too few rows for the guarantee.")
    with pytest.raises(ValueError, match="reads only scores"):
        study.model.explain(cases)


def test_a_far_row_is_unlike_the_training_rows():
    model = rw.RejectClassifier(n_prototypes=1, max_epochs=1, outlier_rate=0.02, random_state=0)
    reasons = trained(numbers(2), model).reasons([[3.5, -3.5]]).iloc[0]
    assert reasons["kind"] == "unlike" and reasons["why"].startswith("Unlike the training rows")


def test_a_rule_without_a_background_gets_one_from_a_study():
    frame = numbers(2)
    bare = replace(trained(frame), background=None)
    with pytest.raises(ValueError, match=r"Study\(table, target, model=rule\)"):
        bare.explain(frame)
    assert rw.Study(frame, "y", model=bare).model.explain(frame).shape == (400, 2)


def test_the_background_holds_no_train_value_and_matches_the_rows_better_than_chance():
    frame = numbers(10, n_rows=2000)
    study = rw.Study(frame, "y", model=LogisticRegression()).train()
    background, train = study.model.background, study.rows("train").drop(columns="y")
    assert not background.isin(train.to_dict("list")).any(axis=None)
    np.testing.assert_allclose(background.mean(), train.mean(), atol=0.01)  # random rows: 0.2


def test_parts_are_near_those_against_400_random_train_rows_where_one_class_is_rare():
    rng = np.random.default_rng(0)
    y = rng.choice(3, 2000, p=[0.85, 0.1, 0.05])
    frame = pd.DataFrame(rng.normal(np.eye(3, 5)[y] * 2.5)).add_prefix("x").assign(y=y)
    frame["kind"] = np.where(rng.random(2000) < 0.6, y, rng.integers(3, size=2000)).astype(str)
    frame["kind"] = "k" + frame["kind"]
    study = rw.Study(frame, "y", model=make_pipeline(PolynomialFeatures(), LogisticRegression()))
    rule, rows = study.train().model, study.rows()[:10]
    real = rule.schema.read(study.rows("train").sample(400, random_state=0))
    expected = replace(rule, background=real).explain(rows)
    assert np.linalg.norm(rule.explain(rows) - expected) < 0.2 * np.linalg.norm(expected)
