import numpy as np
import pandas as pd
import pytest

from rejectwidgets.analysis.groups import as_groups


def sizes(column):
    return as_groups(pd.Series(column)).value_counts(sort=False).to_dict()


def test_a_few_values_stay_as_they_are():
    assert sizes([3, 1, 3]) == {3: 2, 1: 1}
    assert sizes(["a", 1, "a", [2]]) == {"a": 2, "1": 1, "[2]": 1}


@pytest.mark.parametrize("dtype", [float, "Int64"])
def test_many_numbers_are_cut_at_their_quartiles(dtype):
    column = pd.Series([*range(1, 101), None], dtype=dtype)
    assert sizes(column) == {"1 to 25": 25, "26 to 50": 25, "51 to 75": 25, "76 to 100": 25}
    assert as_groups(column).isna().tolist() == column.isna().tolist()


def test_equal_values_stay_together():
    assert sizes([0] * 80 + [*range(1, 20), np.inf]) == {"0": 80, "1 to inf": 20}


def test_large_and_close_numbers_keep_distinct_names():
    assert next(iter(sizes(np.arange(20) + 2_000_001))) == "2,000,001 to 2,000,005"
    assert list(sizes(1 + np.arange(20) / 1e9).values()) == [5] * 4


@pytest.mark.parametrize("zone", [None, "UTC"])
def test_dates_are_cut_too(zone):
    days = pd.date_range("2025-01-01", periods=20, tz=zone)
    assert next(iter(sizes(days))) == "2025-01-01 to 2025-01-05"


def test_the_rarer_texts_are_pooled():
    pooled = sizes(["common"] * 50 + [f"rare {i}" for i in range(30)])
    assert (len(pooled), pooled["common"], pooled["(20 others)"]) == (12, 50, 20)


def test_a_value_with_enough_rows_is_never_pooled():
    pooled = sizes([f"queue {i}" for i in range(25)] * 30 + ["rare", "rarer"])
    assert (len(pooled), pooled["(2 others)"]) == (26, 2)
