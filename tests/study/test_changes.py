"""A constraint stands, observers see each change whole, and a change can be taken back."""

import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression

import rejectwidgets as rw
from tests.widgets.page import find

FRAME = rw.example("two_gaussians", n_rows=3000)


@pytest.fixture
def study():
    return rw.Study(FRAME, "label", model=LogisticRegression()).train()


def mixture():
    model = rw.RejectClassifier(n_prototypes=1, max_epochs=5, random_state=0)
    return rw.Study(FRAME, "label", model=model).train()


def test_a_constraint_outlives_the_train_button_the_call_and_reset():
    study = mixture()
    theta = study.adopt_threshold(max_risk=0.08).theta
    find(rw.Trainer(study, speed="full"), "Train").click()
    assert study.theta == theta == study.train().theta
    study.reset()
    assert not study.threshold.met and "not trained" in study.warnings[0]
    assert study.train().theta == theta and study.warnings == ()


def test_an_unmet_constraint_is_warned_of_until_it_returns(study):
    theta = study.adopt_threshold(max_risk=0.08).theta
    for error in (1, 2):
        study.costs = rw.Costs(error=error, reject=None)
        assert "risk at most 8%" in study.warnings[0] and not study.threshold.met
    study.costs = rw.Costs()
    assert study.theta == theta and study.threshold.met and study.warnings == ()


@pytest.mark.parametrize("name", ["theta", "theta_source", "costs"])
def test_an_observer_never_sees_half_a_change(study, name):
    seen = []
    study.adopt_threshold(max_reject_rate=0.1)
    study.observe(lambda _: seen.append((study.costs, study.theta, study.theta_source)), name)
    study.costs = rw.Costs(reject=None)
    study.theta = 0.3
    study.undo()
    study.undo()
    whole = {
        (
            rw.Costs(reject=None),
            float("inf"),
            "The cheapest on 600 rows, sending at most 10% to review",
        ),
        (rw.Costs(reject=None), 0.3, "set by hand"),
        (study.costs, study.theta, study.theta_source),
    }
    assert seen and all(state in list(whole) for state in seen)


def test_a_class_named_withdrawn_brings_no_warning():
    frame = FRAME.replace({"label": {"positive": "withdrawn"}})
    study = rw.Study(frame, "label", model=LogisticRegression()).train()
    study.adopt_threshold(max_miss_rate=0.1, positive="withdrawn")
    assert study.threshold.met and study.warnings == ()


@pytest.mark.parametrize(
    "slip",
    [
        lambda study: setattr(study, "costs", rw.Costs.from_matrix([[0, 1], [4, 0]], 0.2)),
        lambda study: setattr(study, "theta", 0.45),
        lambda study: study.move_prototype(0, [3.0, 3.0]),
        lambda study: study.reset(),
        lambda study: study.training.step(),
    ],
)
def test_one_undo_takes_back_a_slip(slip):
    study = mixture()
    study.adopt_threshold(max_reject_rate=0.1)
    before = study.decisions(), study.threshold
    slip(study)
    assert study.threshold != before[1]
    study.undo()
    pd.testing.assert_frame_equal(study.decisions(), before[0])
    assert study.threshold == before[1] and study.training.state == "idle"


def test_the_moves_of_one_drag_are_one_step(study):
    study.theta = 0.25
    with study.history.amending():
        study.theta = 0.3
    study.undo()
    assert study.theta == 0.2


def test_a_new_change_ends_what_could_be_redone(study):
    study.theta = 0.25
    study.undo()
    study.redo()
    assert study.theta == 0.25
    study.undo()
    study.theta = 0.3
    with pytest.raises(ValueError, match="nothing to redo"):
        study.redo()


def test_new_settings_are_what_trains_after_a_drag():
    study = mixture()
    study.estimator = LinearDiscriminantAnalysis()
    study.move_prototype(0, [0.0, 0.0])
    assert isinstance(study.train().classifier, LinearDiscriminantAnalysis)


def test_training_reports_its_folds_and_its_end():
    model = rw.RejectClassifier(n_prototypes=1, max_epochs=2)
    study, stages, ends = rw.Study(FRAME.head(200), "label", model=model, folds=2), [], []
    study.training.observe(lambda change: stages.append(change.new), "progress")
    study.training.observe(lambda change: ends.append((change.new, study.trained)), "state")
    study.training.pace = 1, 0
    study.training.start()
    named = [progress.stage.partition(":")[0] for progress in stages]
    assert list(dict.fromkeys(named)) == ["starting", "fold 1 of 2", "fold 2 of 2", "all rows"]
    shares = [progress.share for progress in stages]
    assert shares == sorted(shares) and shares[-1] == 1
    assert [trained for state, trained in ends if state == "finished"] == [True]
