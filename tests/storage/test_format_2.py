"""Users keep files of format 2. Never write these fixtures again: add a folder for a new format.

Each CSV file holds what its model made of `rows.csv` on the day that it was saved.
"""

import json
import zipfile
from pathlib import Path

import pandas as pd
import pytest

import rejectwidgets as rw
from rejectwidgets.storage import load_rule

FOLDER = Path(__file__).with_name("format-2")
OURS = ["mixture.rw", "blend.rw", "forest.rw", "cosine.rw", "scores.rw", "folds.study"]
FILES = [*OURS, "pipeline.rw", "lightgbm.rw"]

pytestmark = pytest.mark.filterwarnings("ignore:.*saved with other versions", "ignore:Column")


def outcome(rule):
    rows = FOLDER / "rows.csv"
    table = rule.decide(rows)
    if rule.shortlist_calibration is not None:
        table["shortlist"] = rule.shortlist(rows, confidence=0.8).map(str)
    return table


def assert_as_written(table, name, **reading):
    expected = pd.read_csv((FOLDER / name).with_suffix(".csv"), **reading)
    pd.testing.assert_frame_equal(table, expected, check_dtype=False, rtol=1e-6, atol=1e-9)


def document(path):
    return json.loads(zipfile.ZipFile(path).read("model.json"))


@pytest.mark.parametrize("name", FILES)
def test_a_file_decides_as_on_the_day_it_was_saved(name):
    rule, saved = load_rule(FOLDER / name), document(FOLDER / name)
    assert_as_written(outcome(rule), name)
    assert (rule.id, rule.saved_at) == (saved["id"], saved["saved_at"])


def test_a_rule_still_knows_its_columns():
    rule, rows = rw.load(FOLDER / "mixture.rw"), pd.read_csv(FOLDER / "rows.csv", dtype=str)
    assert list(rule.explain(rows[:2])) == list(rule.columns)
    with pytest.raises(ValueError, match="lb"):
        rule.decide(rows.assign(weight="5 lb"))
    with pytest.warns(UserWarning, match="'plan'"):
        rule.decide(rows.assign(plan="gold"))


def test_a_study_is_where_it_was():
    study = rw.load(FOLDER / "folds.study")
    assert_as_written(study.decisions(), "folds-test", index_col=0)
    assert (study.calibration, study.selection) == ("sigmoid", (3, 9))
    assert study.threshold.met and study.threshold.constraint.max_reject_rate == 0.3
    options = study.dataset.options
    assert [options[key] for key in ("folds", "group", "sample_weight")] == [3, "customer", "stake"]
    assert len(study.dataset.source) == 200 and study.state.baseline.columns == ("x2",)
    assert study.train().threshold.met


def keys(value, path=""):
    if isinstance(value, list):
        return set().union({path}, *(keys(item, path) for item in value))
    if not isinstance(value, dict) or path.endswith(("versions", "requires")):
        return {path}
    return set().union({path}, *(keys(item, f"{path}/{key}") for key, item in value.items()))


@pytest.mark.parametrize("name", OURS)
def test_what_is_written_today_has_the_same_keys_or_another_version(name, tmp_path):
    rw.save(rw.load(FOLDER / name), tmp_path / name)
    then, now = document(FOLDER / name), document(tmp_path / name)
    assert now["version"] > 2 or keys(now) == keys(then)
