"""A column has one kind, from a frame as from a file, and a model gets it as it was trained on."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import rejectwidgets as rw
from rejectwidgets.cli import main

RNG = np.random.default_rng(0)
N = 600


def logistic():
    return make_pipeline(StandardScaler(), LogisticRegression())


def test_a_frame_and_a_file_of_the_same_cells_give_the_same_rule(tmp_path):
    price = RNG.uniform(10, 90, N)
    cells = {
        "price": [f"{value:.2f}".replace(".", ",") for value in price],
        "stock": [f"{k}.{RNG.integers(100, 999)}" for k in RNG.integers(1, 9, N)],
        "due": pd.Series(pd.date_range("2024-04-03", periods=N)).dt.strftime("%d.%m.%Y"),
        "weight": [f"{kg} kg" for kg in RNG.integers(50, 99, N)],
        "insured": RNG.choice(["TRUE", "FALSE", "NA"], N),
        "zip": RNG.choice(["01067", "01069", "?"], N),
        "y": np.where(price + RNG.normal(0, 9, N) > 50, "a", "b"),
    }
    frame = pd.DataFrame(cells)
    frame.to_csv(path := tmp_path / "table.csv", sep=";", index=False)
    ours, its = (rw.Study(data, "y", model=logistic()).train() for data in (frame, path))
    kinds = ["number", "number", "date", "number", "number", "category"]
    assert [c.kind for c in ours.model.schema] == [c.kind for c in its.model.schema] == kinds
    assert ours.model.schema["stock"].fill > 1000 and ours.model.schema["weight"].unit == "kg"
    for decided in (its.decisions("all"), ours.model.decide(path), its.model.decide(frame)):
        pd.testing.assert_frame_equal(decided, ours.decisions("all"))


VALUES = RNG.uniform(0, 12, N)
TYPED = {
    "intervals": pd.cut(pd.Series(VALUES), 6),
    "periods": pd.Series(pd.period_range("2024-01", periods=12, freq="M")[VALUES.astype(int)]),
    "moments": pd.Series(pd.date_range("2024", periods=12)[VALUES.astype(int)]).astype("category"),
}


@pytest.mark.parametrize("cells", TYPED.values(), ids=TYPED)
def test_a_fitted_model_gets_its_own_kind_of_categories(cells, tmp_path):
    rows, y = pd.DataFrame({"c": cells, "x": RNG.normal(size=N)}), VALUES.astype(int) // 2 % 2
    encoder = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["c"]))
    model = make_pipeline(encoder, LogisticRegression()).fit(rows, y)
    rule = rw.Study(rows.assign(y=y), "y", model=model).model
    np.testing.assert_allclose(rule.predict_proba(rows), model.predict_proba(rows))


def test_a_saved_booster_still_knows_its_intervals(tmp_path):
    rows, y = pd.DataFrame({"c": TYPED["intervals"]}), VALUES.astype(int) // 2 % 2
    model = LGBMClassifier(n_estimators=20, verbose=-1, n_jobs=1)
    study = rw.Study(rows.assign(y=y), "y", model=model).train()
    rw.save(study.model, tmp_path / "rule.rw")
    assert study.evaluate().cost < 0.03
    assert rw.load(tmp_path / "rule.rw").decide(rows).equals(study.decisions("all"))


def test_the_command_reads_a_parquet_files_periods_as_the_study_did(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"month": TYPED["periods"], "y": VALUES.astype(int) % 2}).to_parquet("t.parquet")
    study = rw.Study("t.parquet", "y", model=logistic()).train()
    rw.save(study.model, "rule.rw")
    assert main(["decide", "rule.rw", "t.parquet", "-o", "out.parquet", "--strict"]) == 0
    found = pd.read_parquet("out.parquet")["decision_confidence"]
    np.testing.assert_allclose(found, study.decisions("all")["confidence"])


def test_codes_are_one_kind_to_the_warnings_and_to_the_model():
    frame = pd.DataFrame({"code": [f"k{i % 150}" for i in range(300)], "x": RNG.normal(size=300)})
    frame = pd.concat([frame] * 3, ignore_index=True).assign(y=np.arange(900) % 2)
    rule = rw.Study(frame, "y", columns=["code", "x"], model=logistic()).train().model
    with pytest.warns(rw.DataWarning, match="'code' has a value that the model has never seen"):
        assert rule.decide(frame.assign(code="new" + frame["code"]))["rejected"].all()


def test_a_gap_stays_a_gap_in_text_that_another_pandas_called_str():
    rows = pd.DataFrame({"c": RNG.choice(np.array(["a", "b", np.nan], dtype=object), N)})
    steps = SimpleImputer(strategy="constant"), OneHotEncoder(), LogisticRegression()
    model = make_pipeline(*steps).fit(rows, y := rows["c"].isna())
    schema = rw.Study(rows.assign(y=y), "y", model=model).model.schema
    object.__setattr__(schema["c"], "dtype", "str")
    assert (model.predict(schema.inputs(schema.read(rows))) == y).all()


def test_a_one_against_all_booster_can_be_studied():
    frame = rw.example("blobs")
    model = LGBMClassifier(objective="multiclassova", n_estimators=10, verbose=-1, n_jobs=1)
    study = rw.Study(frame, "label", model=model).train()
    own = study.classifier.predict_proba(study.rows()[["x1", "x2"]])
    np.testing.assert_allclose(study.proba(), own / own.sum(axis=1, keepdims=True), atol=1e-3)


@pytest.mark.parametrize("form", ["Shop {}", "S-{}", "the parcel {} came very late"])
def test_repeated_values_of_several_words_keep_their_signal_beside_a_few_one_offs(form):
    shop = np.r_[100 + np.arange(20), RNG.integers(20, size=980)]
    frame = pd.DataFrame({"shop": [form.format(k) for k in shop], "y": shop % 2})
    assert rw.Study(frame, "y", model=logistic()).train().evaluate().cost < 0.02


@pytest.mark.parametrize("n_codes", [40, 5000])
def test_an_encoder_that_refuses_unknown_codes_still_gets_a_queue(n_codes):
    codes = 17 * RNG.integers(n_codes, size=200)
    rows = pd.DataFrame({"store": codes, "code": [f"c{k}" for k in codes], "x": VALUES[:200]})
    encoder = make_column_transformer((OneHotEncoder(), ["store", "code"]), remainder="passthrough")
    model = make_pipeline(encoder, LogisticRegression()).fit(rows, y := np.arange(200) % 2)
    queue = rw.review_queue(rw.Study(rows.assign(y=y), "y", model=model))
    assert len(queue) and ("decision_reason_1" in queue) == (n_codes == 40)


def test_an_amount_that_the_table_was_sorted_by_is_no_counter():
    frame = pd.DataFrame({"amount": np.sort(VALUES * 100).round(), "y": np.arange(N) % 2})
    rule = rw.Study(frame, "y", model=logistic()).train().model
    with pytest.warns(rw.DataWarning, match="far out of range"):
        assert rule.decide(frame * 1000)["rejected"].mean() > 0.99
