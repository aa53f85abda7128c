import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import rejectwidgets as rw
from rejectwidgets.columns.kinds import typed
from rejectwidgets.columns.table import Columns
from rejectwidgets.columns.target import Target
from rejectwidgets.columns.text import INVERSE_PENALTIES
from rejectwidgets.core.splits import Splitter
from tests.data.saved_forms import FORMS, LOANS, loans

FEATURES = LOANS.drop(columns=["case", "outcome"])


def fit_transform(frame, y=None, groups=None, times=None, weights=None):
    y = np.arange(len(frame)) % 2 if y is None else y
    target = Target.of(Splitter(y, groups, times), np.arange(y.max() + 1), weights)
    columns = Columns.fit(typed(frame), encodes=True)
    return columns.with_encoding(columns.read(frame), target)


def transform(columns, rows):
    return columns.inputs(columns.read(rows))


ENCODER, _ = fit_transform(FEATURES)


def middle(values):
    """The mean of the five values around the median, which is nobody's."""
    ordered = np.sort(np.asarray(values)[~np.isnan(values)])
    return ordered[round((len(ordered) - 1) / 2) - 2 :][:5].mean()


def test_it_agrees_with_a_column_transformer():
    peer = make_column_transformer(
        (SimpleImputer(strategy=middle, add_indicator=True), ["amount", "age", "score"]),
        (OneHotEncoder(), ["city"]),
    )
    frame = LOANS[["amount", "age", "score", "city"]]
    ours = transform(fit_transform(frame[:30])[0], frame)
    np.testing.assert_array_equal(ours, peer.fit(frame[:30]).transform(frame))


def test_dates_become_days_and_truth_values_numbers():
    first = transform(ENCODER, FEATURES).iloc[0]
    assert first["opened (days since 1970)"] == 19727
    assert first["insured"] == LOANS["insured"][0]


def test_the_fill_is_learned_on_the_train_rows_alone():
    frame = loans(100).assign(part=["train"] * 60 + ["tuning", "test"] * 20)
    frame.loc[60:, "score"] += 1000
    frame.loc[60:, "city"] = "Oslo"
    study = rw.Study(frame, "outcome", split="part", model=LogisticRegression(solver="liblinear"))
    encoded = transform(study.train().model.schema, frame)
    assert encoded["score"][3] == middle(frame["score"][:60])
    assert "city = Oslo" not in encoded


@pytest.mark.parametrize(
    "change",
    [
        lambda rows: rows.iloc[:, ::-1],
        lambda rows: rows.assign(more="x"),
        lambda rows: rows.rename(columns=lambda name: f" {name.upper()}"),
        lambda rows: rows.convert_dtypes(),
        lambda rows: rows.convert_dtypes(dtype_backend="pyarrow"),
        lambda rows: rows.astype(object),
        lambda rows: rows.astype({"city": "category"}),
        lambda rows: rows.assign(city=rows["city"].str.upper()),
        lambda rows: rows.assign(opened=rows["opened"].dt.date),
        lambda rows: rows.assign(opened=rows["opened"].dt.tz_localize("UTC")),
        lambda rows: rows.astype(str),
        lambda rows: rows.to_numpy(),
    ],
)
def test_new_rows_are_matched_however_they_come(change):
    pd.testing.assert_frame_equal(
        transform(ENCODER, change(FEATURES)), transform(ENCODER, FEATURES)
    )


def test_an_unseen_category_is_zero_in_every_column():
    encoded = transform(ENCODER, FEATURES[:1].assign(city="Oslo"))
    assert encoded.filter(like="city = ").to_numpy().tolist() == [[0, 0, 0, 0]]


def test_of_many_categories_only_the_common_get_a_column():
    column = pd.DataFrame({"c": [f"rare{i}" for i in range(40)] * 5 + ["usual"] * 25})
    assert fit_transform(column)[0].titles == ["c = usual", "c (score for 1)"]


def test_many_columns_of_a_few_categories_stay_narrow():
    frame = pd.DataFrame(np.random.default_rng(0).choice(list("abcdefghijkl"), (2000, 100)))
    assert len(fit_transform(frame)[0].titles) <= 300


def test_a_categorys_score_is_its_smoothed_weighted_share():
    rng = np.random.default_rng(0)
    codes, weights = rng.integers(40, size=4000), rng.uniform(0.5, 1.5, 4000)
    shares = rng.beta(4, 6, 40)  # a prior that counts as ten rows
    y, frame = rng.binomial(1, shares[codes]), pd.DataFrame({"c": [f"v{c}" for c in codes]})
    scores = transform(fit_transform(frame, y, weights=weights)[0], frame).iloc[:, 0]
    size, prior = np.bincount(codes, weights), np.average(y, weights=weights)
    posterior = (np.bincount(codes, weights * y) + 10 * prior) / (size + 10)
    np.testing.assert_allclose(scores + prior, posterior[codes], atol=0.015)


def tickets(n, n_classes=2, seed=0):
    """Texts of common words, with a few that lean toward the class."""
    rng = np.random.default_rng(seed)
    y = rng.integers(n_classes, size=n)
    leaning = np.where(rng.random((n, 3)) < 0.7, y[:, None], rng.integers(n_classes, size=(n, 3)))
    words = np.hstack(
        [rng.integers(1000, 1300, (n, 8)), 20 * leaning + rng.integers(20, size=(n, 3))]
    )
    return pd.DataFrame({"text": [" ".join(f"w{word}" for word in row) for row in words], "y": y})


@pytest.mark.parametrize("kind", ["category", "text"])
@pytest.mark.parametrize("known", ["groups", "times"])
def test_no_score_of_a_train_row_tells_its_own_class(kind, known):
    unit = np.repeat(np.arange(300), 5)
    y = np.random.default_rng(0).integers(2, size=300)[unit]
    values = [f"unit{u}" + (f" row{i}" if kind == "text" else "") for i, u in enumerate(unit)]
    frame = pd.DataFrame({"c": values})
    encoder, cross_fitted = fit_transform(frame, y, **{known: unit})
    assert encoder.columns[0].kind == kind
    assert np.corrcoef(transform(encoder, frame).iloc[:, 0], y)[0, 1] > 0.9
    assert np.abs(cross_fitted.iloc[:, 0]).max() < 1e-9


def test_the_encoding_is_fitted_inside_each_fold():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"c": [f"v{c}" for c in rng.integers(70, size=600)]})
    frame["y"] = rng.integers(2, size=600)
    model = make_pipeline(StandardScaler(), LogisticRegression())
    study = rw.Study(frame, "y", columns=["c"], model=model, folds=3).train()
    assert 0.4 < study.evaluate("test").intervals.loc["auc", "value"] < 0.6


@pytest.mark.parametrize("n_classes", [2, 12])
def test_many_categories_are_learned_from_and_saved(n_classes, tmp_path):
    rng = np.random.default_rng(0)
    codes = rng.integers(600, size=9000)
    frame = pd.DataFrame({"zip_code": [f"z{c}" for c in codes], "y": codes % n_classes})
    study = rw.Study(frame, "y", model=rw.RejectClassifier(n_prototypes=1, max_epochs=1)).train()
    assert study.evaluate("test").cost < 0.01 and len(study.model.schema.titles) <= 8
    rw.save(study.model, tmp_path / "m.rw")
    assert rw.load(tmp_path / "m.rw").decide(frame).equals(study.model.decide(frame))


@pytest.mark.parametrize("n_classes", [2, 4])
def test_free_text_costs_about_what_tf_idf_regression_does_and_is_saved(n_classes, tmp_path):
    frame, new = tickets(1000, n_classes), tickets(3000, n_classes, seed=1)
    frame.loc[::50, "text"] = None
    study = rw.Study(frame, "y", columns=["text"]).train()
    train = frame.iloc[study.dataset.parts["train"]].fillna("")
    peer = make_pipeline(TfidfVectorizer(), LogisticRegression(C=10)).fit(train["text"], train["y"])
    proba = study.model.predict_proba(new)
    theirs = rw.evaluate(new["y"], peer.predict_proba(new["text"])).cost
    assert rw.evaluate(new["y"], proba).cost < 1.1 * theirs
    rw.save(study.model, tmp_path / "m.rw")
    np.testing.assert_array_equal(rw.load(tmp_path / "m.rw").predict_proba(new), proba)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_text_scores_are_those_of_the_regressions_optimum(n_classes):
    # Short of it, they depend on the processor.
    frame = tickets(1000, n_classes)
    (text,) = fit_transform(frame[["text"]], frame["y"].to_numpy())[0].columns
    X = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, vocabulary=text.terms)
    X = X.fit_transform(frame["text"])

    def distance(C):
        peer = LogisticRegression(C=C, tol=1e-12, max_iter=10_000).fit(X, frame["y"])
        return np.abs(text.coefficients - peer.coef_.T).max()

    assert min(map(distance, INVERSE_PENALTIES)) < 1e-4


@pytest.mark.parametrize("columns", [None, ["text"]])
@pytest.mark.parametrize(
    "first", [TfidfVectorizer(), make_column_transformer((TfidfVectorizer(), "text"))]
)
def test_a_pipeline_that_vectorises_gets_its_text(first, columns):
    frame, model = tickets(300).assign(number=1.0), make_pipeline(first, LogisticRegression())
    study = rw.Study(frame, "y", columns=columns, model=model).train()
    train = frame.iloc[study.dataset.parts["train"]]
    peer = make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(train["text"], train["y"])
    np.testing.assert_allclose(study.model.predict_proba(frame), peer.predict_proba(frame["text"]))
    assert not study.notes


def test_scikit_learns_pandas_output_changes_nothing():
    frame = tickets(100).assign(city=["a", "b", "c", None] * 25, gaps=[1.0, np.nan] * 50)
    with config_context(transform_output="pandas"):
        _, encoded = fit_transform(frame)
    pd.testing.assert_frame_equal(encoded, fit_transform(frame)[1])


def test_text_without_spaces_is_cut_into_characters():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=200)
    texts = ["".join(rng.choice(list("的一是在不了有和人这"), 8)) + "好坏"[k] for k in y]
    _, cross_fitted = fit_transform(pd.DataFrame({"text": texts}), y)
    assert ((cross_fitted.iloc[:, 0] > 0) == y).all()


@pytest.mark.parametrize(
    ("model", "gets_nan"),
    [
        (rw.RejectClassifier(n_prototypes=1), False),
        (make_pipeline(StandardScaler(), LogisticRegression()), False),
        (make_pipeline(StandardScaler(), KNNImputer(), LogisticRegression()), True),
        (rw.ChowClassifier(HistGradientBoostingClassifier(max_iter=60)), True),
    ],
)
def test_that_a_value_is_missing_is_information(model, gets_nan, tmp_path):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=400)
    frame = pd.DataFrame({"flag": np.where(y, 1, np.nan), "noise": rng.normal(size=400), "y": y})
    study = rw.Study(frame, "y", model=model).train()
    assert study.evaluate("test").cost < 0.01
    rw.save(study.model, tmp_path / "m.rw")
    assert transform(rw.load(tmp_path / "m.rw").schema, frame)["flag"].isna().any() == gets_nan


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (FEATURES.drop(columns="age"), r"lack the columns \['age'\]"),
        (pd.concat([FEATURES, FEATURES["age"]], axis=1), r"\['age'\] twice"),
        (FEATURES.assign(age="old"), "'age' holds 'old' at index 0"),
        (FEATURES.assign(amount=np.inf), "finite number"),
        (FEATURES.assign(opened="01/02/2025"), "whether the day or the month"),
    ],
)
def test_rows_that_cannot_be_read_are_refused_by_name(rows, message):
    with pytest.raises(ValueError, match=message):
        transform(ENCODER, rows)


def test_a_study_of_a_path_shows_the_readers_notes(tmp_path):
    path = tmp_path / "loans.csv"
    path.write_bytes(FORMS["question marks"])
    notes = " ".join(rw.Study(path, "outcome").notes)
    assert "'?' was read as a missing value" in notes
    assert "'case' is set aside" in notes
    path.write_text("x;y\n1,234;a\n5,678;b\n")
    with pytest.raises(ValueError, match=r"decimal=.*read_table"):
        rw.Study(path, "y")
