"""Users keep these files. Never write the fixtures again: add a folder for a new format.

Each CSV file holds what its model made of `rows.csv` on the day that it was saved.
"""

import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rejectwidgets as rw
from rejectwidgets.storage import load_rule

HERE = Path(__file__).parent
FILES = sorted([*HERE.glob("format-[23]/*.rw"), *HERE.glob("format-[23]/*.study")])
TWO, THREE = HERE / "format-2", HERE / "format-3"

pytestmark = pytest.mark.filterwarnings("ignore:.*saved with other versions", "ignore:Column")


def name_of(path):
    return f"{path.parent.name}/{path.name}"


def assert_as_written(table, path, **reading):
    expected = pd.read_csv(path.with_suffix(".csv"), **reading)
    pd.testing.assert_frame_equal(table, expected, check_dtype=False, rtol=1e-6, atol=1e-9)


def document(path):
    return json.loads(zipfile.ZipFile(path).read("model.json"))


@pytest.mark.parametrize("path", FILES, ids=name_of)
def test_a_file_decides_as_on_the_day_it_was_saved_and_so_does_a_new_copy(path, tmp_path):
    rw.save(load_rule(path), tmp_path / "anew.rw")
    rows, saved = path.with_name("rows.csv"), document(path)
    for rule in (load_rule(path), load_rule(tmp_path / "anew.rw")):
        table = rule.decide(rows)
        if rule.shortlist_calibration is not None:
            table["shortlist"] = rule.shortlist(rows, confidence=0.8).map(str)
        assert_as_written(table, path)
        assert (rule.id, rule.saved_at) == (saved["id"], saved["saved_at"])


@pytest.mark.parametrize("folder", [TWO, THREE], ids=name_of)
def test_a_rule_still_knows_its_columns(folder):
    rule, rows = rw.load(folder / "mixture.rw"), pd.read_csv(folder / "rows.csv", dtype=str)
    assert list(rule.explain(rows[:2])) == list(rule.columns)
    with pytest.raises(ValueError, match="lb"):
        rule.decide(rows.assign(weight="5 lb"))
    with pytest.warns(UserWarning, match="'plan'"):
        rule.decide(rows.assign(plan="gold"))


@pytest.mark.parametrize("name", ["mixture.rw", "blend.rw", "pipeline.rw", "lightgbm.rw"])
def test_a_rule_of_format_2_sends_what_it_does_not_know_to_review(name):
    rule, rows = rw.load(TWO / name), pd.read_csv(TWO / "rows.csv")
    blank = rule.reasons(rows[:3].assign(**dict.fromkeys(rule.columns)).assign(stake=1.0))
    assert (blank["kind"] == "unknown").all()
    far = rule.predict_proba(rows.assign(x1=1e6))
    np.testing.assert_array_equal(far, rule.predict_proba(rows.assign(x1=-1e6)))


@pytest.mark.parametrize("folder", [TWO, THREE], ids=name_of)
def test_a_study_is_where_it_was(folder):
    study = rw.load(folder / "folds.study")
    assert_as_written(study.decisions(), folder / "folds-test", index_col=0)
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


@pytest.mark.parametrize("path", [path for path in FILES if path.parent == THREE], ids=name_of)
def test_what_is_written_today_has_the_same_keys_or_another_version(path, tmp_path):
    rw.save(rw.load(path), tmp_path / path.name)
    then, now = document(path), document(tmp_path / path.name)
    assert now["version"] > 3 or keys(now) == keys(then)


def test_a_rule_of_format_2_that_was_saved_without_its_classifier_decides_alike():
    whole, rows = rw.load(TWO / "blend.rw"), pd.read_csv(TWO / "rows.csv")
    proba = pd.DataFrame(whole.predict_proba(rows), columns=whole.classes_)
    alone = rw.load(TWO / "without-classifier.zip")
    pd.testing.assert_frame_equal(alone.decide(proba.join(rows["stake"])), whole.decide(rows))
