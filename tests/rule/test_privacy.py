"""A saved rule holds no train row, no free text, and no value that is rare enough to be a name."""

import io
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.linear_model import LogisticRegression

import rejectwidgets as rw
from rejectwidgets.storage.models import to_bytes

QUICK = {"n_prototypes": 1, "covariance": "tied", "max_epochs": 1, "random_state": 0}
WORDS = ["late", "early", "paid", "broken", "refund", "thanks", "order", "parcel"]


def people(n_rows=3000):
    rng = np.random.default_rng(0)
    customer, salary = rng.integers(250, size=n_rows), rng.lognormal(10, 0.5, n_rows).round(2)
    frame = pd.DataFrame(
        {
            "customer": [f"0{90000 + k}" for k in customer],
            "job": rng.choice(["clerk", "pilot"], n_rows),
            "salary": salary,
            "note": [f"{' '.join(rng.choice(WORDS, 4))} Surname{i}x" for i in range(n_rows)],
            "y": (customer % 2 == 0) ^ (rng.random(n_rows) < 0.05),
            "part": ["train"] * (n_rows - 400) + ["tuning", "test"] * 200,
        }
    )
    frame.loc[:1, "job"] = "archbishop"
    frame.loc[2, "salary"] = 987654.32
    return frame


def contents(rule):
    """All the text, and all the numbers, in a rule's file."""
    texts, numbers = [], []
    with zipfile.ZipFile(io.BytesIO(to_bytes(rule))) as file:
        for name in file.namelist():
            if name.endswith(".npy"):
                numbers.append(np.load(io.BytesIO(file.read(name))).ravel())
            elif name.endswith(".arrow"):
                texts.append(str(pa.ipc.open_file(file.read(name)).read_all().to_pydict()))
            elif name.endswith(".json"):
                texts.append(file.read(name).decode())
    return " ".join(texts).lower(), np.concatenate(numbers)


@pytest.fixture(scope="module")
def study():
    columns = ["customer", "job", "salary", "note"]
    model = rw.RejectClassifier(**QUICK)
    return rw.Study(people(), "y", columns=columns, split="part", model=model).train()


def test_no_id_text_or_rare_value_is_in_the_file(study):
    text, numbers = contents(study.model)
    assert "clerk" in text and "refund" in text
    assert not any(f'{name}"' in text for name in study.rows("all")["customer"].unique())
    assert not any(secret in text for secret in ("archbishop", "surname", "987654"))
    assert not np.isclose(numbers, 987654.32, rtol=1e-7).any()


def test_values_that_are_kept_as_digests_are_still_learned_from_and_matched(study):
    rule, rows = study.model, study.rows()
    assert study.evaluate().cost < 0.08
    pd.testing.assert_frame_equal(rule.decide(rows.astype({"customer": int})), study.decisions())
    assert rule.reasons(rows[:1])["reason_1"].iloc[0].startswith(f"customer = {rows.iloc[0, 0]}")


def test_a_column_of_rare_values_alone_says_why_there_is_nothing_to_learn():
    frame = people(600).assign(name=[f"n{i}" for i in range(600)])
    with pytest.raises(rw.InputError, match="too few rows"):
        rw.Study(frame, "y", columns=["name"], model=LogisticRegression()).train()


def test_a_tiny_table_gives_away_no_name_either():
    frame = people(600)[:19].assign(name=[f"Person{i}" for i in range(19)]).drop(columns="part")
    text, _ = contents(rw.Study(frame, "y", model=rw.RejectClassifier(**QUICK)).train().model)
    assert "person" not in text and "surname" not in text


def test_no_exact_amount_is_among_the_deciles_or_the_typical_rows():
    frame = people(501).assign(payout=np.nan)[["salary", "payout", "y", "part"]]
    frame.loc[[5, 7, 30], "payout"] = 48213.57, 91377.12, 12055.99
    rule = rw.Study(frame, "y", split="part", model=rw.RejectClassifier(**QUICK)).train().model
    text, _ = contents(rule)
    amounts = frame[["salary", "payout"]].stack().dropna()
    assert not any(f"{amount}{end}" in text for amount in amounts for end in ",]}")
