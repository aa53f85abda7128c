"""A file of schema 1 must open in every later release. Never edit it, or what is kept beside it."""

import shutil
from io import StringIO
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import rejectwidgets as rw

FOLDER = Path(__file__).parent / "schema-1"


@pytest.fixture
def old(tmp_path):
    return rw.Deployment(shutil.copy(FOLDER / "desk.db", tmp_path / "old.db"))


@pytest.mark.parametrize("name", ["summary", "queue", "answers"])
def test_it_shows_what_it_did(old, name):
    then, now = pd.read_csv(FOLDER / f"{name}.csv"), getattr(old, name)().to_csv()
    assert_frame_equal(pd.read_csv(StringIO(now))[then.columns], then)


def test_its_alarms_and_rules_stand(old):
    assert old.alarms()[["batch", "kind", "active"]].to_numpy().tolist() == [
        [0, "risk", True],
        ["2026-03-02", "reject rate", False],
        ["2026-03-02", "unseen", False],
    ]
    assert old.rules()["in_use"].tolist() == [True, False]


def test_work_goes_on_in_it(old):
    rows = pd.read_csv(FOLDER / "rows.csv", index_col="ticket")
    decided, kept = old.decide(rows[["x", "size", "shop"]], "new"), ["label", "rejected", "doubt"]
    assert_frame_equal(decided[kept], rows[kept])
    with pytest.raises(ValueError, match="already hold 30"):
        old.decide(rows.set_axis(range(30)), "again")
    old.record(old.queue().assign(answer="good"))
    assert not old.summary()["waiting"].any()
    with pytest.warns(UserWarning, match="no fair sample"):
        assert old.study().rows("all")["batch"].nunique() == 3
