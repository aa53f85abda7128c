"""Users keep files of format 1. Never write these fixtures again: add a folder for a new format."""

from pathlib import Path

import pandas as pd
import pytest

import rejectwidgets as rw
from rejectwidgets.storage import load_rule

FOLDER = Path(__file__).with_name("format-1")


def assert_as_written(decisions, name):
    """But for rows with a gap: the format doesn't say whether the model ever met one."""
    expected = pd.read_csv(FOLDER / f"{name}.csv")
    has_gap = pd.read_csv(FOLDER / "rows.csv")["score"].isna() & (name == "study")
    assert decisions["rejected"][has_gap].all()
    for table in (decisions, expected):
        table.loc[has_gap, ["rejected", "expected_cost"]] = True, 0
    pd.testing.assert_frame_equal(decisions, expected, check_dtype=False, rtol=1e-7, atol=1e-10)


@pytest.mark.parametrize("name", ["classifier", "study", "scores"])
def test_an_old_file_decides_as_on_the_day_it_was_saved(name):
    model, rows = rw.load(FOLDER / f"{name}.rw"), pd.read_csv(FOLDER / "rows.csv")
    decisions = model.decide(rows[["x1", "x2"]] if name == "classifier" else rows)
    assert_as_written(decisions, name)


@pytest.mark.parametrize("name", ["classifier", "study", "scores"])
def test_an_old_file_has_a_steady_id_and_can_be_saved_anew(name, tmp_path):
    rule, rows = load_rule(FOLDER / f"{name}.rw"), pd.read_csv(FOLDER / "rows.csv")
    assert rule.id == load_rule(FOLDER / f"{name}.rw").id is not None
    rw.save(rule, tmp_path / "new.rw")
    anew = rw.load(tmp_path / "new.rw")
    assert anew.theta_source == rule.theta_source
    assert_as_written(anew.decide(rows), name)


@pytest.mark.parametrize("change", [{"age": None}, {"age": -999}, {"city": "Oslo"}])
def test_an_old_rule_sends_a_row_with_an_unknown_cell_to_review(change):
    rule, rows = rw.load(FOLDER / "study.rw"), pd.read_csv(FOLDER / "rows.csv")
    reasons = rule.reasons(rows.assign(**change))
    assert (reasons["kind"] == "unknown").all() and reasons["why"].str.contains(*change).all()
