import numpy as np
import pandas as pd
import pytest

from rejectwidgets.data.columns import choose_columns

RNG = np.random.default_rng(0)
N = 200
LARGE = RNG.choice(900_000, N, replace=False) + 100_000


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("Unnamed: 0", np.arange(N), "row number"),
        ("customer_id", LARGE, "id"),
        ("PassengerId", np.arange(N), "id"),
        (0, LARGE, "id"),
        ("remark", [f"called on day {i}" for i in range(N)], "free text"),
        ("blank", [None] * N, "empty"),
    ],
)
def test_what_is_set_aside_has_a_note(name, values, reason):
    columns, [note] = choose_columns(pd.DataFrame({name: values, "x": RNG.random(N)}))
    assert columns == ["x"]
    assert repr(name) in note
    assert reason in note


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("income", LARGE),
        ("paid", LARGE),
        ("shop_id", RNG.integers(5, size=N)),
        ("weight", RNG.random(N)),
        ("opened", pd.date_range("2024-01-01", periods=N).astype(str)),
        ("region", RNG.integers(30, size=N).astype(str).astype(object) + " north"),
    ],
)
def test_a_real_feature_is_kept(name, values):
    assert choose_columns(pd.DataFrame({name: values})) == ([name], [])
