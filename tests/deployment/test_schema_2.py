"""A file of schema 2 must open in every later release. Never edit it, or what is kept beside it."""

import shutil
import sqlite3
from contextlib import closing
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import rejectwidgets as rw
from rejectwidgets.deployment.schema import VERSION
from tests.deployment.streams import cases

FOLDER = Path(__file__).parent / "schema-2"


@pytest.fixture
def old(tmp_path):
    return rw.Deployment(shutil.copy(FOLDER / "desk.db", tmp_path / "old.db"))


@pytest.mark.parametrize("name", ["summary", "queue", "answers", "reviewers"])
def test_it_shows_what_it_did(old, name):
    then, now = pd.read_csv(FOLDER / f"{name}.csv"), getattr(old, name)().to_csv()
    assert_frame_equal(pd.read_csv(StringIO(now))[then.columns], then)


def test_work_goes_on_in_it(old):
    old.decide(cases(30, 1000)[0], "new")
    old.record(old.queue().assign(answer="good"))
    assert old.record_outcomes(cases(30, 1000)[1]).new == 30
    assert not rw.Deployment(old.path).summary()["waiting"].any()


def test_the_tables_change_only_with_the_version(deployment):
    def tables(path):
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as connection:
            columns = "sqlite_master AS t JOIN pragma_table_info(t.name) AS c"
            return {*connection.execute(f"SELECT t.name, c.name, c.type FROM {columns}")}

    assert (tables(deployment.path) == tables(FOLDER / "desk.db")) == (VERSION == 2)


def everything(path):
    deployment = rw.Deployment(path)
    shown = ["summary", "queue", "answers", "reviewers", "drift", "rules"]
    frames = [getattr(deployment, name)() for name in shown]
    frames += map(deployment.decisions, frames[0].index)
    receipt = deployment.record_outcomes(cases(140)[1])
    return [frame.to_csv() for frame in frames], receipt, deployment.alarms().to_csv()


def test_a_flipped_bit_gives_damaged_or_changes_nothing(old):
    sound, rng = np.frombuffer(old.path.read_bytes(), np.uint8), np.random.default_rng(0)
    expected, n_damaged = everything(old.path), 0
    for place in [0, 63, 68, *rng.choice(np.flatnonzero(sound), 40)]:
        content = sound.copy()
        content[place] ^= 1 << rng.integers(8)
        old.path.write_bytes(content.tobytes())
        try:
            assert everything(old.path) == expected
        except rw.FileError as error:
            assert "damaged" in str(error)
            n_damaged += 1
    assert n_damaged > 20


def test_a_later_write_does_not_hide_damage(old):
    with closing(sqlite3.connect(old.path)) as connection, connection:
        connection.execute("UPDATE queue SET priority = priority + 1 WHERE waiting")
    old.record(old.queue().assign(answer="good"))
    with pytest.raises(rw.FileError, match="damaged"):
        rw.Deployment(old.path)
