import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import OneHotEncoder

import rejectwidgets as rw
from rejectwidgets.data.encoding import TableEncoder
from tests.data.saved_forms import FORMS, LOANS, loans

FEATURES = LOANS.drop(columns=["case", "outcome"])
ENCODER = TableEncoder.fit(FEATURES)


def test_it_agrees_with_a_column_transformer():
    peer = make_column_transformer(
        (SimpleImputer(strategy="median"), ["amount", "age", "score"]), (OneHotEncoder(), ["city"])
    )
    frame = LOANS[["amount", "age", "score", "city"]]
    ours = TableEncoder.fit(frame[:30]).transform(frame)
    np.testing.assert_array_equal(ours, peer.fit(frame[:30]).transform(frame))


def test_dates_become_days_and_truth_values_numbers():
    first = ENCODER.transform(FEATURES).iloc[0]
    assert first["opened (days since 1970)"] == 19727
    assert first["insured"] == LOANS["insured"][0]


def test_the_fill_is_learned_on_the_train_rows_alone():
    frame = loans(100).assign(part=["train"] * 60 + ["tuning", "test"] * 20)
    frame.loc[60:, "score"] += 1000
    frame.loc[60:, "city"] = "Oslo"
    study = rw.Study(frame, "outcome", split="part", model=LogisticRegression(solver="liblinear"))
    encoded = study.train().model.encoder.transform(frame)
    assert encoded["score"][3] == frame["score"][:60].median()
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
    pd.testing.assert_frame_equal(ENCODER.transform(change(FEATURES)), ENCODER.transform(FEATURES))


def test_an_unseen_category_is_zero_in_every_column():
    encoded = ENCODER.transform(FEATURES[:1].assign(city="Oslo"))
    assert encoded.filter(like="city = ").to_numpy().tolist() == [[0, 0, 0, 0]]


def test_only_the_commonest_categories_get_a_column():
    column = pd.DataFrame({"c": [f"rare {i}" for i in range(80)] + ["usual"] * 5})
    names = TableEncoder.fit(column).names
    assert len(names) == 50
    assert "c = usual" in names


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (FEATURES.drop(columns="age"), r"lack the columns \['age'\]"),
        (pd.concat([FEATURES, FEATURES["age"]], axis=1), r"\['age'\] twice"),
        (FEATURES.assign(age="old"), "'age' holds 'old' at index 0"),
        (FEATURES.assign(amount=np.inf), "finite number"),
        (FEATURES.assign(opened="01/02/2025"), "a date such as"),
    ],
)
def test_rows_that_cannot_be_read_are_refused_by_name(rows, message):
    with pytest.raises(ValueError, match=message):
        ENCODER.transform(rows)


def test_a_study_of_a_path_shows_the_readers_notes(tmp_path):
    path = tmp_path / "loans.csv"
    path.write_bytes(FORMS["question marks"])
    notes = " ".join(rw.Study(path, "outcome").notes)
    assert "'?' was read as a missing value" in notes
    assert "'case' is set aside" in notes
    path.write_text("x;y\n1,234;a\n5,678;b\n")
    with pytest.raises(ValueError, match=r"decimal=.*read_table"):
        rw.Study(path, "y")
