import io
import json
import os
import pickle
import zipfile
from dataclasses import fields, replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import rejectwidgets as rw
from rejectwidgets.analysis.review_value import ReviewValue
from rejectwidgets.analysis.threshold import Threshold
from rejectwidgets.storage import archive, rules
from tests.data.saved_forms import loans

FRAME = loans(200)
X, Y = FRAME[["amount", "age"]], FRAME["outcome"]
COSTS = rw.Costs.from_matrix(
    [[0, 1], [5, 0]], reject=[0.3, 0.4], labels=["good", "bad"], reviewer_error=0.02
)


def small(**settings):
    return rw.RejectClassifier(n_prototypes=1, max_epochs=3, random_state=0, **settings)


@pytest.fixture(scope="module")
def study():
    frame = FRAME.assign(stake=FRAME["amount"] / 4000)
    conditions = {"stakes": {"bad": "stake"}, "priors": {"good": 0.8, "bad": 0.2}}
    study = rw.Study(frame, "outcome", costs=COSTS, model=small(outlier_rate=0.05), **conditions)
    study.train().theta = 0.3
    return study


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.rw"


@pytest.fixture
def saved(study, path):
    rw.save(study.model, path)
    return path


def again(model, path):
    rw.save(model, path)
    return rw.load(path)


def rewrite(path, change):
    """Let `change` edit the document and the other members of a saved file."""
    with zipfile.ZipFile(path) as old:
        members = {name: old.read(name) for name in old.namelist()}
    document = json.loads(members["model.json"])
    change(document, members)
    with zipfile.ZipFile(path, "w") as new:
        for name, content in (members | {"model.json": json.dumps(document)}).items():
            new.writestr(name, content)


def test_a_studys_model_comes_back_with_everything(study, saved):
    model, rows = rw.load(saved), study.rows("all")
    pd.testing.assert_frame_equal(model.decide(rows), study.model.decide(rows), check_exact=True)
    assert 0 < model.decide(rows)["rejected"].mean() < 1
    assert (model.costs, model.theta_, model.theta_source) == (COSTS, 0.3, study.theta_source)


@pytest.mark.parametrize("labels", [("a", "=1+1"), (-1, 1), (False, True), (1.0, 2.0), ("1", "2")])
def test_a_classifier_comes_back_with_labels_of_their_own_type(labels, path):
    model = small(costs=rw.Costs(2, 0.9)).fit(X, np.where(Y == "good", *labels))
    loaded = again(model, path)
    assert loaded.get_params() == model.get_params()
    assert repr(loaded.classes_.tolist()) == repr(model.classes_.tolist())
    pd.testing.assert_frame_equal(loaded.decide(X), model.decide(X), check_exact=True)
    pd.testing.assert_frame_equal(loaded.history_, model.history_)


@pytest.mark.parametrize("columns", [["z", "a"], "a"])
def test_a_rule_for_scores_applies_to_probabilities(columns, path):
    proba = pd.DataFrame({"z": [0.1, 0.5] * 5, "a": [0.9, 0.5] * 5})
    study = rw.Study.from_scores(["a", "z"] * 5, proba[columns], labels=["z", "a"])
    decisions = again(study.model, path).decide(proba[["a", "z"]][:2])
    assert (decisions["label"][0], decisions["rejected"].tolist()) == ("a", [False, True])


@pytest.mark.parametrize("theta", [np.inf, -np.inf])
def test_an_infinite_theta_is_still_strict_json(study, path, theta):
    assert again(study.model.with_threshold(Threshold(theta)), path).theta_ == theta
    json.loads(zipfile.ZipFile(path).read("model.json"), parse_constant=pytest.fail)


def test_the_file_holds_json_and_arrays_of_numbers_alone(saved):
    with np.load(saved, allow_pickle=False) as members:
        others = set(members) - {"model.json", "members/0.arrow"}  # that is the background
        assert all(members[name].dtype.kind in "if" for name in others)
        assert b"sklearn" not in members["model.json"]


def test_saving_what_was_loaded_gives_the_same_bytes(saved):
    before = saved.read_bytes()
    again(rw.load(saved), saved)
    assert saved.read_bytes() == before


def test_every_field_of_a_rule_is_in_the_format(study):
    saved = rules.write_rule(study.model)
    assert {field.name for field in fields(rw.DecisionRule) if field.init} == set(saved)
    policy = replace(study.policy, review_value=ReviewValue((0.2,), (0.0, 0.1), (-0.1, 0.3)))
    assert {field.name for field in fields(policy)} == set(rules.write_policy(policy))


def test_a_file_has_an_id_and_a_date_which_a_changed_rule_loses(study, path):
    before = datetime.now(UTC).replace(microsecond=0)
    first = again(study.model, path)
    assert before <= datetime.fromisoformat(first.saved_at) <= datetime.now(UTC)
    assert again(replace(study.model), path).id == first.id
    changed = first.with_threshold(Threshold(0.1))
    assert (study.model.id, changed.id, changed.saved_at) == (None, None, None)
    assert again(changed, path).id not in (None, first.id)


def test_what_is_not_stored_says_what_to_do(study, path):
    with pytest.raises(TypeError, match="Wrap it in ChowClassifier"):
        rw.save(LogisticRegression().fit(X, Y), path)
    with pytest.raises(TypeError, match=r"study\.model"):
        rw.save(X, path)
    with pytest.raises(TypeError, match="path comes second"):
        rw.save(path, study.model)
    with pytest.raises(ValueError, match="Fit it first"):
        rw.save(small(), path)
    with pytest.raises(ValueError, match="astype"):
        rw.save(replace(study.model, model=replace(study.model.model, columns=(("a", "b"),))), path)
    assert not path.exists()


def test_a_save_that_fails_leaves_the_old_model(study, saved, monkeypatch):
    def full(_):
        raise OSError("No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        rw.save(study.model.with_threshold(Threshold(0.9)), saved)
    assert list(saved.parent.iterdir()) == [saved]
    assert rw.load(saved).theta_ == 0.3


def test_a_file_cut_anywhere_is_refused(saved):
    whole = saved.read_bytes()
    for length in range(2, len(whole), 97):
        with pytest.raises(ValueError, match="damaged"):
            rw.load(io.BytesIO(whole[:length]))


def test_a_changed_byte_is_refused_or_changes_nothing(study, saved):
    whole, rows, refused = saved.read_bytes(), study.rows()[:5], 0
    expected = study.model.decide(rows)
    for place in np.random.default_rng(0).choice(len(whole), 200, replace=False):
        changed = bytearray(whole)
        changed[place] ^= 0x55
        try:
            model = rw.load(io.BytesIO(changed))
        except ValueError:
            refused += 1
        else:
            pd.testing.assert_frame_equal(model.decide(rows), expected)
    assert refused > 100


def test_a_saved_file_given_as_a_table_is_named(saved):
    with pytest.raises(ValueError, match="saved model or study, not a table"):
        rw.Study(saved, "outcome")


def test_a_foreign_file_is_refused(path):
    arrays = io.BytesIO()
    np.savez(arrays, x=[1])
    for content in (b"", b"a,b\n1,2\n", pickle.dumps(small()), arrays.getvalue()):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="not a rejectwidgets model"):
            rw.load(path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d, _: d.update(version=4), "format 4.*Upgrade"),
        (lambda d, _: d.update(format="other"), "not a rejectwidgets model"),
        (lambda d, _: d["rule"]["policy"].pop("costs"), "lacks 'costs'"),
        (lambda d, _: d["rule"]["policy"]["threshold"].update(theta="nan"), "damaged"),
        (lambda d, _: d["rule"]["schema"]["columns"].pop(1), "different columns"),
        (lambda d, _: d.update(classifier=None), "different classes"),
        (lambda d, _: d.update(classifier=None, rule=None), "neither"),
        (lambda d, _: d["classifier"]["arrays"].pop("theta"), "damaged.*theta"),
        (lambda _, members: members.pop("members/1.npy"), "damaged.*members/1"),
    ],
)
def test_a_newer_or_edited_file_is_refused(saved, change, message):
    rewrite(saved, change)
    with pytest.raises(ValueError, match=message):
        rw.load(saved)


def test_a_member_that_is_named_many_times_is_refused(saved):
    rewrite(saved, lambda d, _: d.update(more=[{"$member": "members/1.npy"}] * 22))
    with pytest.raises(ValueError, match=r"names members/1\.npy more than once"):
        rw.load(saved)


def test_a_pickled_array_is_never_opened(saved, tmp_path):
    class Touches:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    array = io.BytesIO()
    np.save(array, np.array([Touches()]))
    rewrite(saved, lambda _, members: members.update({"members/1.npy": array.getvalue()}))
    with pytest.raises(ValueError, match="damaged"):
        rw.load(saved)
    assert not (tmp_path / "ran").exists()


def test_a_file_past_the_limit_is_not_unpacked(saved, monkeypatch):
    monkeypatch.setattr(archive, "MAX_MODEL_BYTES", 1000)
    with pytest.raises(ValueError, match="the limit is"):
        rw.load(saved)
