"""The record of a run, and the step of it that the views show."""

from pathlib import Path

import numpy as np
import pytest

import rejectwidgets as rw
from rejectwidgets.study.steps import MOST_STEPS

FRAME = rw.example("two_gaussians", n_rows=300)


def trained(**settings):
    model = rw.RejectClassifier(n_prototypes=1, covariance="tied", random_state=0, **settings)
    return rw.Study(FRAME, "label", model=model).train()


@pytest.fixture
def study():
    return trained(theta_init=0.4)


def test_each_step_has_the_model_and_theta_of_its_row_of_the_history(study):
    history, steps = study.classifier.history_, study.training.steps
    study.costs = rw.Costs(reject=0.1)
    assert [step.number for step in steps] == list(history.index)
    for i in (0, 1, 5, len(steps) - 1):
        then = rw.Study.from_state(study.state.at_step(i))
        assert then.theta == history["theta"][i]
        assert then.evaluate("train").cost == pytest.approx(history["train_cost"][i])
    assert steps[-1].classifier is study.classifier


def test_showing_a_step_changes_nothing_and_any_change_ends_it(study):
    state, last = study.state, study.history.last
    study.shown_step = 3
    assert study.state is state and study.history.last == last
    with pytest.raises(ValueError, match="no step 1000"):
        study.shown_step = 1000
    assert study.shown_step == 3
    study.theta = 0.3
    assert study.shown_step is None


def test_the_record_and_the_progress_go_with_the_model(study):
    steps = study.training.steps
    study.reset()
    assert (study.training.steps, study.training.progress.share) == ((), 0)
    study.undo()
    for one in (study, rw.Study.from_state(study.state)):
        assert (one.training.steps, one.training.progress.share) == (steps, 1)


def test_a_long_run_is_thinned_evenly():
    study = trained(objective="paper", max_epochs=300)
    numbers = [step.number for step in study.training.steps]
    assert (len(numbers), numbers[0], numbers[-1]) == (MOST_STEPS, 0, 300)
    assert np.diff(numbers).max() <= 6


def test_a_prototype_comes_back_after_the_study_was_saved(study, tmp_path):
    home = study.classifier.prototypes_
    study.move_prototype(0, [-2, 3])
    rw.save(study, tmp_path / "moved.study")
    fixture = Path(__file__).parent.parent / "storage" / "moved.study"
    for path in (tmp_path / "moved.study", fixture):
        np.testing.assert_allclose(rw.load(path).train().classifier.prototypes_, home, atol=0.2)


def test_a_run_can_be_saved_while_a_candidate_is_on_trial(tmp_path, monkeypatch):
    monkeypatch.setattr("rejectwidgets.core.mixture.selection.PAUSE_WORK", 1_000_000)
    study = rw.Study(FRAME, "label")
    for _ in range(2):
        study.training.step()
    assert (
        study.classifier.selection_["temperature"].isna().all() and len(study.training.steps) == 1
    )
    rw.save(study, tmp_path / "paused.study")
    assert rw.load(tmp_path / "paused.study").decisions().equals(study.decisions())
