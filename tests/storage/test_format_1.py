"""Users keep files of format 1. Never write these fixtures again: add a folder for a new format."""

from pathlib import Path

import pandas as pd
import pytest

import rejectwidgets as rw
from rejectwidgets.storage import load_rule

FOLDER = Path(__file__).with_name("format-1")


@pytest.mark.parametrize("name", ["classifier", "study", "scores"])
def test_an_old_file_decides_as_on_the_day_it_was_saved(name):
    model, rows = rw.load(FOLDER / f"{name}.rw"), pd.read_csv(FOLDER / "rows.csv")
    decisions = model.decide(rows[["x1", "x2"]] if name == "classifier" else rows)
    expected = pd.read_csv(FOLDER / f"{name}.csv")
    pd.testing.assert_frame_equal(decisions, expected, check_dtype=False, rtol=1e-7, atol=1e-10)


@pytest.mark.parametrize("name", ["classifier", "study", "scores"])
def test_an_old_file_has_a_steady_id_and_can_be_saved_anew(name, tmp_path):
    rule, rows = load_rule(FOLDER / f"{name}.rw"), pd.read_csv(FOLDER / "rows.csv")
    assert rule.id == load_rule(FOLDER / f"{name}.rw").id is not None
    rw.save(rule, tmp_path / "new.rw")
    anew = rw.load(tmp_path / "new.rw")
    assert anew.theta_source == rule.theta_source
    decisions, expected = anew.decide(rows), pd.read_csv(FOLDER / f"{name}.csv")
    pd.testing.assert_frame_equal(decisions, expected, check_dtype=False, rtol=1e-7, atol=1e-10)
