"""What the model doesn't know goes to a person, by default."""

import warnings
from dataclasses import replace

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import rejectwidgets as rw
from rejectwidgets.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::rejectwidgets.DataWarning")


def logistic():
    return make_pipeline(StandardScaler(), LogisticRegression())


def own_pipeline():
    """It takes neither a gap nor an unseen city."""
    encoder = make_column_transformer((OneHotEncoder(), ["city"]), remainder=StandardScaler())
    return make_pipeline(encoder, LogisticRegression())


def loans(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    city, amount = rng.choice(["Bonn", "Köln", "Ulm"], n_rows), rng.normal(50, 10, n_rows)
    odds = (amount - 50) / 3 + 3 * (city == "Ulm") - 3 * (city == "Bonn")
    rows = {"city": city, "amount": amount, "noise": rng.normal(size=n_rows)}
    return pd.DataFrame(rows).assign(y=np.where(rng.random(n_rows) < expit(odds), "bad", "good"))


NEW = loans(300, seed=1).drop(columns="y")
BROKEN = {
    "blank": ({"amount": np.nan}, "'amount' is blank"),
    "far": ({"amount": -999}, "'amount' is far out of range"),
    "endless": ({"amount": np.inf}, "'amount' is far out of range"),
    "mistyped": ({"city": "Bonnn"}, "'city' has a value that is new or rare"),
    "no city": ({"city": None}, "'city' is blank"),
}


@pytest.fixture(scope="module", params=["encoded", "raw", "booster", "fitted"])
def rule(request):
    frame, models = loans(2000), {"encoded": logistic(), "raw": own_pipeline()}
    models["booster"] = LGBMClassifier(n_estimators=30, num_leaves=6, verbose=-1, n_jobs=1)
    if request.param == "fitted":
        model = own_pipeline().fit(frame.drop(columns="y"), frame["y"])
        return rw.Study(frame, "y", model=model).model
    return rw.Study(frame, "y", model=models[request.param]).train().model


@pytest.mark.parametrize(("change", "cause"), BROKEN.values(), ids=BROKEN)
def test_an_unknown_cell_is_averaged_over_the_train_rows_values(rule, change, cause):
    [name], rows = change, NEW[:40]
    values = loans(2000)[name][:600]
    every = rows.loc[rows.index.repeat(len(values))].assign(**{name: np.tile(values, len(rows))})
    expected = rule.predict_proba(every).reshape(len(rows), len(values), 2).mean(axis=1)
    np.testing.assert_allclose(rule.predict_proba(rows.assign(**change)), expected, atol=0.05)
    reasons = rule.reasons(rows.assign(**change))
    rejected = reasons[reasons["kind"] != ""]
    assert len(rejected) and set(rejected["kind"]) == {"unknown"}
    assert rejected["why"].str.contains(cause).all()


def test_a_harmless_gap_changes_little_and_no_other_row(rule):
    gaps = NEW.assign(noise=NEW["noise"].where(NEW.index % 2 == 0))
    before, after = rule.decide(NEW), rule.decide(gaps)
    pd.testing.assert_frame_equal(after[::2], before[::2])
    assert (after["rejected"] == before["rejected"]).mean() > 0.95
    pd.testing.assert_frame_equal(rule.decide(gaps[1:2]), after[1:2])


@pytest.fixture(scope="module")
def cancer():
    frame = rw.example("breast_cancer")
    study = rw.Study(frame, -1).train()
    return study.model, frame.iloc[:, :-1]


@pytest.mark.parametrize("kind", ["blank", "code", "noise"])
def test_a_row_that_is_mostly_unknown_goes_to_review_at_any_theta(cancer, kind):
    rule, rows = cancer
    noise = rows + np.random.default_rng(0).normal(0, 10 * rows.std(), rows.shape)
    broken = {"blank": rows * np.nan, "code": rows * 0 - 999, "noise": noise}[kind]
    rule = rule.with_threshold(replace(rule.threshold, theta=1.0))
    assert not rule.decide(rows)["rejected"].any()
    assert rule.decide(broken)["rejected"].mean() > (0.98 if kind == "noise" else 0.9999)


def test_a_hundredth_of_blank_rows_gets_a_warning(cancer):
    rule, rows = cancer
    rows = rows.sample(10_000, replace=True, random_state=0, ignore_index=True)
    rows[:100] = np.nan
    with pytest.warns(rw.DataWarning, match="no value in 100 of 10,000 rows") as caught:
        assert rule.decide(rows)["rejected"][:100].all()
    assert {each.message.notice.column for each in caught} >= set(rows)


def test_the_study_a_file_the_command_dask_and_a_deployment_agree(tmp_path):
    frame = loans(1500).assign(part=["train"] * 900 + ["tuning", "test"] * 300)
    for k, (name, value) in enumerate([("amount", np.nan), ("amount", 1e6), ("city", "Oslo")]):
        frame.loc[900 + k :: 7, name] = value
    study = rw.Study(frame, "y", model=logistic(), split="part").train()
    rows, expected = study.rows().reset_index(drop=True), study.decisions().reset_index(drop=True)
    assert expected["rejected"][rows["amount"].isna() & (rows["city"] == "Köln")].all()
    rw.save(study.model, model := tmp_path / "rule.rw")
    rows.to_csv(table := tmp_path / "rows.csv", index=False)
    assert main(["decide", str(model), str(table), "-o", str(tmp_path / "out.csv")]) == 0
    deployment = rw.Deployment(tmp_path / "in-use.db", study.model)
    for found in (
        rw.load(model).decide(table),
        pd.read_csv(tmp_path / "out.csv").filter(like="decision_").rename(columns=lambda n: n[9:]),
        study.model.decide(dd.from_pandas(rows, npartitions=3)).compute(scheduler="sync"),
        deployment.decide(rows, "week 1").reset_index(drop=True)[list(expected)],
    ):
        pd.testing.assert_frame_equal(found, expected, check_dtype=False)


def test_a_text_with_no_known_word_goes_to_review():
    rng = np.random.default_rng(0)
    spam, filler = rng.random(1000) < 0.05, [f"word{n}" for n in range(40)]
    texts = [" ".join([*rng.choice(filler, 5), "prize" if each else "lunch"]) for each in spam]
    rule = rw.Study(pd.DataFrame({"mail": texts, "spam": spam}), "spam", columns=["mail"])
    new = pd.DataFrame({"mail": ["Sie haben gewonnen", "LUNCH mit dir"]})
    rule = rule.train().model
    assert rule.decide(new)["rejected"].tolist() == [True, False]
    assert rule.reasons(new)["kind"].iloc[0] == "unknown"


def test_a_blank_score_goes_to_review():
    scores = pd.DataFrame({"p": np.linspace(0.01, 0.99, 40)})
    rule = rw.Study.from_scores(scores["p"] > 0.5, scores["p"], labels=[False, True]).model
    reasons = rule.reasons(pd.DataFrame({"p": [0.99, np.nan]}))
    assert reasons["kind"].tolist() == ["", "unknown"] and "'p' is blank" in reasons["why"][1]


def gaussians(n_rows, seed, first_day=0):
    rng = np.random.default_rng(seed)
    y, days = rng.integers(2, size=n_rows), first_day + np.sort(rng.integers(365, size=n_rows))
    day = pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D")
    return pd.DataFrame({"x": rng.normal(2 * y - 1), "day": day, "counter": 7 * days, "y": y})


@pytest.mark.parametrize("keeps_background", [True, False])
def test_a_date_and_a_counter_that_run_on_cost_nothing(keeps_background):
    rule = rw.Study(gaussians(3000, 0), "y", model=logistic()).train().model
    rule = rule if keeps_background else replace(rule, background=None)
    later = gaussians(20_000, 1, first_day=730)
    with warnings.catch_warnings(action="error"):
        decided = rule.decide(later)
    cost = np.where(decided["rejected"], 0.2, decided["label"] != later["y"]).mean()
    assert rule.columns == ("x", "day", "counter") and cost == pytest.approx(0.1121, abs=0.004)
    assert set(rule.reasons(later[:50])["kind"]) == {"", "torn"}


def test_a_date_that_mattered_sends_later_rows_to_review():
    frame = gaussians(3000, 0).drop(columns="counter")
    frame["y"] = frame["day"].dt.quarter % 2
    model = LGBMClassifier(n_estimators=30, verbose=-1, n_jobs=1)
    rule = rw.Study(frame, "y", model=model).train().model
    reasons = rule.reasons(gaussians(20, 1, first_day=730))
    assert reasons["why"].str.contains("'day' is later than in any train row").all()


def purchases(n_names, n_rows, seed):
    rng = np.random.default_rng(seed)
    who, x = rng.permutation(np.arange(n_rows) % n_names), rng.normal(size=n_rows)
    y = rng.random(n_rows) < expit(1.5 * x + rng.normal(0, 2.5, n_names)[who])
    return pd.DataFrame({"who": [f"C{seed}x{k}" for k in who], "x": x, "y": y})


@pytest.mark.parametrize("n_shops", [12, 60, 500])
def test_a_guarantee_holds_for_new_shops_or_they_go_to_review(n_shops):
    study = rw.Study(purchases(n_shops, 6000, 0), "y", model=logistic()).train()
    study.adopt_threshold(max_risk=0.1)
    new = purchases(2000, 20_000, 1)
    decided = study.model.decide(new)
    errors = ~decided["rejected"] & (decided["label"] != new["y"])
    assert "who" in study.model.columns and study.evaluate().coverage > 0.3
    assert errors.sum() <= 0.1 * (~decided["rejected"]).sum()


def test_a_column_that_is_named_as_an_id_is_not_learned_from():
    frame = purchases(500, 6000, 0).rename(columns={"who": "customer_id"})
    assert rw.Study(frame, "y").dataset.columns == ("x",)


def test_folds_and_their_saved_study_name_a_rare_value(tmp_path):
    frame = loans(600)
    frame.loc[5, ["city", "amount"]] = "Oslo", 50.0
    rw.save(rw.Study(frame, "y", model=logistic(), folds=3).train(), tmp_path / "a.study")
    queue = rw.review_queue(rw.load(tmp_path / "a.study"))
    assert queue.index[0] == 5 and "'city' has a value" in queue["decision_why"][5]


@pytest.mark.parametrize("columns", [["amount", "city"], ["city", "noise"]])
def test_a_blank_or_negative_stake_sends_its_row_alone_to_review(columns):
    frame = loans(600).assign(amount=lambda rows: rows["amount"] / 50)
    rule = rw.Study(frame, "y", model=logistic(), columns=columns, stakes="amount").train().model
    rows = frame[:20].assign(amount=[np.nan, -999, *frame["amount"][2:20]])
    pd.testing.assert_frame_equal(rule.decide(rows)[2:], rule.decide(frame[2:20]))
    assert rule.reasons(rows)["why"][:2].str.contains("'amount' is").all()
