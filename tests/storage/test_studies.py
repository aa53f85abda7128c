from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import rejectwidgets as rw
from rejectwidgets.storage import load_rule
from rejectwidgets.study.dataset import Dataset
from rejectwidgets.study.fitted import Fitted
from rejectwidgets.study.state import State
from tests.data.saved_forms import loans
from tests.estimators.test_any_model import booster
from tests.storage.test_any_classifier import Tattler
from tests.storage.test_models import COSTS, again, rewrite, small

pytestmark = pytest.mark.filterwarnings("ignore:Column 'score' has no value")

FRAME = loans(300).assign(stake=np.linspace(0.5, 2, 300), branch=np.arange(300) % 60)
FRAME.index = pd.Index([f"n{i}" for i in range(300)], name="number")
FRAME.loc[["n3", "n7"], "outcome"] = None
KNOWN = FRAME.dropna(subset="outcome")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "loans.study"


def loan_study(**options):
    return rw.Study(FRAME, "outcome", **{"model": small()} | options)


def assert_alike(copy, study):
    for name in ("costs", "threshold", "calibration", "selection", "notes", "warnings", "target"):
        assert getattr(copy, name) == getattr(study, name), name
    assert (repr(copy.estimator), copy.trained) == (repr(study.estimator), study.trained)
    assert copy.selected_case == study.selected_case
    assert copy.dataset.options == study.dataset.options
    for part, rows in study.dataset.parts.items():
        pd.testing.assert_frame_equal(copy.rows(part), study.rows(part))
        if study.trained and len(rows):
            pd.testing.assert_frame_equal(copy.decisions(part), study.decisions(part))
    if study.trained:
        pd.testing.assert_frame_equal(copy.evaluate().intervals, study.evaluate().intervals)
        pd.testing.assert_frame_equal(*(s.model.decide(study.rows()) for s in (copy, study)))


@pytest.mark.parametrize(
    "options",
    [
        {"costs": COSTS, "random_state": None, "columns": ["score", "age"]},
        {"folds": 3, "group": "branch", "sample_weight": "stake"},
        {"folds": 3, "time": "opened", "stakes": {"bad": "stake"}},
        {"priors": {"good": 0.9, "bad": 0.1}, "model": booster("xgboost")},
        {"model": LogisticRegression().fit(KNOWN[["age", "stake"]], KNOWN["outcome"])},
    ],
)
def test_a_study_is_where_it_was_and_goes_on_alike(options, path):
    study = loan_study(**options)
    copy = again(study, path)
    assert_alike(copy, study)
    if not study.trained:
        assert_alike(copy.train(), study.train())
    study.calibration, study.selection = "sigmoid", ["n20", "n5"]
    study.selected_case = study.selected_rows[-1]
    study.adopt_threshold(max_reject_rate=0.1)
    copy = again(study, path)
    assert_alike(copy, study)
    for each in (copy, study):
        each.costs, each.calibration = rw.Costs(3, 0.5), None
    assert_alike(copy, study)
    assert copy.threshold.met


@pytest.mark.parametrize("folds", [None, 4])
def test_a_study_of_scores(folds, path):
    y, logit = KNOWN["outcome"], (KNOWN["outcome"] == "bad") + np.sin(np.arange(len(KNOWN)))
    options = {"labels": ["good", "bad"], "frame": KNOWN[["branch"]], "group": "branch"}
    study = rw.Study.from_scores(
        y, logit.rename("z"), logits=True, calibration="isotonic", folds=folds, **options
    )
    study.adopt_threshold(per_class=True)
    assert_alike(again(study, path), study)


def test_a_constraint_that_cannot_be_met_is_still_wanted(path):
    study = loan_study().train()
    study.adopt_threshold(max_reject_rate=0.1)
    study.reset()
    copy = again(study, path)
    assert not copy.threshold.met
    assert copy.train().threshold.constraint.max_reject_rate == 0.1 and copy.threshold.met


def test_training_goes_on_from_a_moved_prototype_unless_the_settings_changed(path):
    study = loan_study().train()
    study.move_prototype(0, study.classifier.prototypes_[0] * 1.01)
    assert again(study, path).train().classifier.warm_start
    study.estimator = small(covariance="diagonal")
    copy = again(study, path)
    assert_alike(copy.train(), study.train())
    assert not copy.classifier.warm_start


def test_the_baseline_and_the_rows_with_no_class_are_kept(path):
    baseline = loan_study(model=LogisticRegression(max_iter=5000), columns=["age"]).train().model
    copy = again(loan_study(baseline=baseline), path)
    pd.testing.assert_frame_equal(copy.state.baseline.decide(FRAME), baseline.decide(FRAME))
    pd.testing.assert_frame_equal(copy.dataset.source.loc[FRAME.index], FRAME)


def test_a_studys_file_serves_as_its_rule(path, tmp_path):
    study = loan_study()
    rw.save(study, path)
    with pytest.raises(ValueError, match="not trained yet"):
        load_rule(path)
    rw.save(study.train(), path)
    rule = load_rule(path)
    pd.testing.assert_frame_equal(rule.decide(study.rows()), study.decisions())
    assert rule.id == again(study.model, tmp_path / "model.rw").id
    assert rw.load(path, classifier=False).threshold == study.threshold


def test_an_untrained_model_needs_trust_too(path):
    with pytest.warns(UserWarning, match="trusted="):
        rw.save(loan_study(model=Tattler()), path)
    with pytest.raises(ValueError, match=r"^The file's Tattler holds types"):
        rw.load(path)
    name = f"{Tattler.__module__}.Tattler"
    assert type(rw.load(path, trusted=[name]).estimator) is Tattler


@pytest.mark.parametrize("key", ["dataset", "models", "policy"])
def test_an_edited_study_is_refused(key, path):
    rw.save(loan_study(), path)
    rewrite(path, lambda document, _: document["study"].update({key: None}))
    with pytest.raises(ValueError, match="damaged"):
        rw.load(path)


def test_no_field_of_a_study_is_left_out_of_the_format(path):
    """Some keys are written only where they have a value, so it takes three studies."""
    loans, score, found = loan_study().train(), np.linspace(0, 1, 400), []
    loans.workload = {"cases": 1000}
    right = np.random.default_rng(0).random(400) < score
    answers = rw.Study.from_confidence(right, score, reviewer=np.arange(400) % 10 > 0)
    drawn = rw.load(Path(__file__).parent / "format-3/drawn/points.study")
    for study in (loans, answers, drawn):
        rw.save(study, path)
        rewrite(path, lambda document, _: found.append(document["study"]))

    def unsaved(kind, part=None):
        written = set().union(*(saved[part] or {} if part else saved for saved in found))
        return {field.name for field in fields(kind) if field.init} - written

    assert unsaved(State) == {"base", "behind"}  # no run is under way in a file
    assert unsaved(Dataset, "dataset") == {"frame", "splitter", "source", "origin", "definitions"}
    assert unsaved(Fitted, "fitted") == {"dataset", "prepared", "before_calibration", "steps"}
