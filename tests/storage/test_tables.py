import io
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from rejectwidgets.storage import archive
from rejectwidgets.storage.tables import read_table, write_table

FRAME = pd.DataFrame(
    {
        "number": [1.5, np.nan, np.inf],
        0: np.array([1, 2, 3], "int8"),
        "0": pd.array([2**60, None, 3], "Int64"),
        "text": ["007", None, "=1+1"],
        "objects": pd.Series(["a", None, np.nan], dtype=object),
        "mixed": [1, "1", True],
        "whole": pd.Series([1, 2, 2**70], dtype=object),
        "codes": pd.Categorical([3, 1, None], categories=[3, 2, 1], ordered=True),
        "when": pd.to_datetime(["2025-01-31", None, "1955-06-01"]).tz_localize("Europe/Berlin"),
        "long": pd.to_timedelta([1, 2, None], unit="D"),
        "day": [date(2025, 1, 31), None, date(2024, 2, 29)],
        "money": [Decimal("1.10"), Decimal("2.25"), None],
        "band": pd.cut([1, 2, 3], 2),
    }
)
INDEXES = [
    pd.RangeIndex(3),
    pd.Index(["b", "a", "b"], name="number"),
    pd.Index([1, "x", 2.5]),
    pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1)], names=["ward", None]),
    pd.DatetimeIndex(["2025-01-01", "2025-01-05", "2025-01-02"]),
]


def again(frame):
    return read_table(archive.unpack(io.BytesIO(archive.pack(write_table(frame)))))


@pytest.mark.parametrize("index", INDEXES)
def test_a_table_comes_back_cell_for_cell(index):
    frame = FRAME.set_axis(index)
    pd.testing.assert_frame_equal(again(frame), frame, check_exact=True)
    assert repr(again(frame)["mixed"].tolist()) == "[1, '1', True]"


def test_an_empty_table_comes_back():
    assert again(FRAME[:0]).shape == (0, FRAME.shape[1])
    assert again(pd.DataFrame()).shape == (0, 0)


def test_a_column_that_cannot_be_stored_is_named():
    with pytest.raises(ValueError, match=r"Column 'odd'.*astype"):
        again(FRAME.assign(odd=[object(), 1, 2]))
