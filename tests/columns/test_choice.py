import numpy as np
import pandas as pd
import pytest

from rejectwidgets.columns.choice import choose_columns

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
        ("Zeile", np.sort(RNG.choice(3 * N, N, replace=False)), "row number"),
        ("Zeile", RNG.choice(3 * N, N, replace=False), "row number"),
        ("customer_id", [f"c{i % 60}" for i in range(N)], "id"),
        ("blank", [None] * N, "empty"),
    ],
)
def test_what_is_set_aside_has_a_note(name, values, reason):
    columns, [note] = choose_columns(pd.DataFrame({name: values, "x": RNG.random(N)}))
    assert columns == ["x"]
    assert note.column == name and repr(name) in str(note) and reason in str(note)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("income", LARGE),
        ("paid", LARGE),
        ("shop_id", RNG.integers(5, size=N)),
        ("price", ["1.049,73", "2,5"] * (N // 2)),
        ("amount", [f"{cents / 100:.2f}".replace(".", ",") for cents in LARGE]),
        ("due", pd.date_range("2024-01-01", periods=N).strftime("%d.%m.%Y")),
        ("weight", RNG.random(N)),
        ("opened", pd.date_range("2024-01-01", periods=N).astype(str)),
        ("region", RNG.integers(30, size=N).astype(str).astype(object) + " north"),
    ],
)
def test_a_real_feature_is_kept(name, values):
    assert choose_columns(pd.DataFrame({name: values})) == ([name], [])


def test_a_coordinate_that_counts_up_is_no_id_among_a_few_points():
    points = pd.DataFrame({"x": np.arange(1, 41), "y": RNG.random(40)})
    assert choose_columns(points) == (["x", "y"], [])
