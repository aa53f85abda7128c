import io
import json
from datetime import date, time
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rejectwidgets.storage import archive
from rejectwidgets.storage.old import format_2
from rejectwidgets.storage.tables import read_table, write_table
from rejectwidgets.storage.values import read_value, write_value

MONTHS = pd.PeriodIndex(["2025-01", None, "1955-06"], freq="M")
MOMENTS = pd.to_datetime(["2025-10-26 00:30", None, "2025-10-26 01:30"], utc=True)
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
        "spans": pd.arrays.IntervalArray.from_breaks([-np.inf, 0, 1, np.inf], "left"),
        "month": MONTHS,
        "months": pd.Categorical(MONTHS),
        "years": MONTHS.asfreq("Y"),
        "seasons": pd.cut(MOMENTS.tz_convert("Europe/Berlin"), 2),
        "seconds": MOMENTS.tz_convert("+05:30").as_unit("s"),
        "unused": pd.Categorical([None] * 3, categories=["z", "a"], ordered=True),
        "no categories": pd.Categorical([None] * 3),
        "mixed categories": pd.Categorical([1, "1", None]),
        "no objects": [None] * 3,
        "nan": pd.Series(["a", np.nan, "nan"], dtype=object),
        "strings": pd.array(["a", None, ""], "string"),
        "truth": [True, None, False],
        "anything": [MOMENTS[0], Decimal("1.5"), {"a": [1, (2,)]}],
        "arrays": [np.ones(2), None, np.zeros(3)],
        "bytes": [b"a", None, b"\xff"],
        "arrow": pd.array([1, None, 3], "int16[pyarrow]"),
        ("a", 1): 1,
        None: 2,
        pd.Timestamp("2025-01-01"): 3,
    }
)
INDEXES = [
    pd.RangeIndex(3),
    pd.Index(["b", "a", "b"], name="number"),
    pd.Index([1, "x", 2.5]),
    pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1)], names=["ward", None]),
    pd.DatetimeIndex(["2025-01-01", "2025-01-05", "2025-01-02"]),
    pd.Index([("a", 1), ("a", 2), ("b", 1)], tupleize_cols=False, name=("a", "b")),
    pd.CategoricalIndex(pd.cut([1, 2, 3], 2)),
    MONTHS,
]


def again(frame):
    file = io.BytesIO(archive.pack({"table": write_table(frame)}))
    return read_table(archive.unpack(file)["table"])


def through_parquet(table):
    file = pa.BufferOutputStream()
    pq.write_table(table, file)
    return read_table(pq.ParquetFile(file.getvalue()).read())


@pytest.mark.parametrize("index", INDEXES)
def test_a_table_comes_back_cell_for_cell(index):
    frame = FRAME.set_axis(index)
    for copy in (again(frame), through_parquet(write_table(frame))):
        pd.testing.assert_frame_equal(copy, frame, check_exact=True)
        for name in ("mixed", "objects", "nan", "text"):
            assert repr(copy[name].tolist()) == repr(frame[name].tolist())


def test_a_slice_can_be_read_alone():
    pd.testing.assert_frame_equal(through_parquet(write_table(FRAME).slice(1, 1)), FRAME[1:2])


@pytest.mark.parametrize(
    "names",
    [["a", "a"], ["id", ""], pd.MultiIndex.from_tuples([("a", 1), ("a", 2)], names=["x", None])],
)
def test_any_names_come_back(names):
    frame = pd.DataFrame([[1, "b"]], columns=names)
    pd.testing.assert_frame_equal(again(frame), frame)


@pytest.mark.parametrize(
    "value",
    [
        *(np.nan, -np.inf, None, pd.NA, pd.NaT, b"\xff", date(2025, 1, 31), time(9, 30), (1, "a")),
        *(pd.Period("2025-01-31", unit) for unit in ("Y", "Q-AUG", "M", "W-SAT", "h", "15min")),
        *(pd.Interval(0, 2), pd.Interval(-np.inf, 0.1, "neither"), pd.Timedelta(-1, "ns")),
        pd.Interval(*MOMENTS.tz_convert("Europe/Berlin")[::2]),
    ],
    ids=repr,
)
def test_a_single_value_comes_back_from_strict_json(value):
    text = json.dumps(write_value(value), allow_nan=False)
    assert repr(read_value(json.loads(text))) == repr(value)


def test_an_empty_table_comes_back():
    assert again(FRAME[:0]).shape == (0, FRAME.shape[1])
    assert again(pd.DataFrame()).shape == (0, 0)


def test_a_column_that_cannot_be_stored_is_named():
    with pytest.raises(ValueError, match=r"Column 'odd'.*astype"):
        again(FRAME.assign(odd=[object(), 1, 2]))


def test_a_table_of_format_2_comes_back():
    def table(columns, cells, **more):
        cells = pa.Table.from_pandas(pd.DataFrame(cells).rename(columns=str), preserve_index=False)
        plain = {"index": [None], "as_json": [], "categorical": [], "attrs": {}}
        return plain | {"columns": columns, "cells": cells} | more

    bands = table([0], {0: [0, 1], 1: FRAME["band"].cat.categories})
    cells = {0: [0, 1, 2], 1: ["1", '"1"', "true"], 2: [0, 0, 1]}
    saved = table(["mixed", "band"], cells, as_json=[1], categorical=[[2, bands, True]])
    expected = pd.DataFrame({name: FRAME[name] for name in ("mixed", "band")})
    pd.testing.assert_frame_equal(again(format_2._frame(saved)), expected)


def test_an_arrow_dictionary_comes_back_as_categories():
    cells = pd.Series(["a", None, "b"], dtype=pd.ArrowDtype(pa.dictionary(pa.int32(), pa.string())))
    back = read_table(write_table(cells.to_frame("c")))["c"]
    assert back.cat.codes.tolist() == [0, -1, 1] and list(back.cat.categories) == ["a", "b"]
