import asyncio
import re

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.linear_model import LogisticRegression

import rejectwidgets as rw
from tests.widgets.page import find, markup, visible, words


def small_study(**settings):
    model = rw.RejectClassifier(**{"n_prototypes": 1, "random_state": 0, **settings})
    return rw.Study(rw.example("two_gaussians", n_rows=300), "label", model=model)


def controls(view):
    return [part.description for part in visible(view) if hasattr(part, "disabled")]


def on_a_loop(test):
    """Run a test as a kernel would, with an event loop for the Trainer's task."""
    return lambda: asyncio.run(asyncio.wait_for(test(), 120))


async def until(condition):
    while not condition():
        await asyncio.sleep(0.01)


def test_train_gives_the_model_of_the_blocking_call_and_traces_its_history():
    study = small_study()
    trainer = rw.Trainer(study, speed="full")
    find(trainer, "Train").click()
    pd.testing.assert_frame_equal(study.decisions(), small_study().train().decisions())
    for key in ("loss", "theta", "train_cost", "held_out_cost"):
        np.testing.assert_allclose(trainer._traces.lines[key].y, study.classifier.history_[key])
    assert trainer._traces.bayes.y.tolist() == [0.2, 0.2]


@on_a_loop
async def test_pausing_and_stepping_change_nothing_that_is_learned():
    study = small_study()
    trainer = rw.Trainer(study)
    find(trainer, "Train").click()
    await until(lambda: "Pause" in controls(trainer) and study.trained)
    find(trainer, "Pause").click()
    paused = study.classifier
    await asyncio.sleep(0.4)
    assert study.classifier is paused and "Paused" in words(trainer)
    find(trainer, "Step").click()
    await until(lambda: not study.training.running)
    assert study.classifier is not paused
    pd.testing.assert_frame_equal(study.train().decisions(), small_study().train().decisions())


@on_a_loop
async def test_new_costs_during_training_are_the_ones_trained_for():
    study = small_study()
    trainer = rw.Trainer(study)
    find(trainer, "Train").click()
    await until(lambda: study.trained)
    study.costs = rw.Costs(reject=0.1)
    find(trainer, "Settings").value = True
    find(trainer, "Speed").value = "full"
    await until(lambda: not study.training.running)
    fresh = small_study()
    fresh.costs = study.costs
    pd.testing.assert_frame_equal(study.decisions(), fresh.train().decisions())


@on_a_loop
async def test_closing_ends_the_task():
    study, tasks = small_study(), asyncio.all_tasks()
    trainer = rw.Trainer(study, speed="slow")
    find(trainer, "Train").click()
    await until(lambda: study.trained)
    trainer.close()
    await asyncio.sleep(0.05)
    assert asyncio.all_tasks() == tasks and not study.training.running


def test_settings_reach_the_model_and_bad_ones_do_not():
    study = small_study()
    trainer = rw.Trainer(study)
    find(trainer, "Settings").value = True
    find(trainer, "Prototypes").value = "3"
    for bad in ("0", "many", "2,5"):
        find(trainer, "Prototypes").value = bad
        assert f"“Prototypes” can't be “{bad}”" in words(trainer)
        assert find(trainer, "Prototypes").value == "3"
    find(trainer, "Learning rate").value = "0,02"
    assert study.estimator.learning_rate == 0.02
    assert len(study.train().classifier.prototypes_) == 6


def test_the_similarity_is_a_setting_and_the_users_function_stays_one():
    study = small_study()
    study.estimator = rw.RejectClassifier(similarity=cdist, max_epochs=2)
    trainer = rw.Trainer(study)
    find(trainer, "Settings").value = True
    similarity = find(trainer, "Similarity")
    assert similarity.label == "your function" and study.estimator.similarity is cdist
    similarity.label = "cosine"
    find(trainer, "Shape").value = "full"
    assert "“Shape” can only be auto or isotropic" in words(trainer)
    assert "under the cosine" in study.train().classifier.choice_
    similarity.label = "your function"
    assert study.estimator.similarity is cdist


@pytest.mark.parametrize("name", list(rw.lecture_classifiers()))
def test_every_model_in_the_picker_trains(name):
    study = small_study()
    trainer = rw.Trainer(study, speed="full")
    find(trainer, "Settings").value = True
    find(trainer, "Model").value = name
    find(trainer, "Train").click()
    assert trainer.status.value == "" and study.evaluate().auc > 0.8
    assert not isinstance(study.classifier, rw.RejectClassifier)


def test_it_warns_of_a_model_dearer_than_rejecting_everything():
    study = small_study().train()
    trainer = rw.Trainer(study)
    assert "rejecting everything" not in words(trainer)
    study.costs = rw.Costs(reject=0.05)
    study.theta = 0.5
    assert "more than rejecting everything (0.05)" in words(trainer)


def test_a_failed_run_is_reported_and_the_last_model_stays():
    study = small_study().train()
    trainer, before = rw.Trainer(study), study.classifier
    study.estimator = LogisticRegression(tol=-1)
    find(trainer, "Train").click()
    assert "'tol' parameter" in words(trainer)
    assert study.classifier is before and not find(trainer, "Train").disabled


def test_the_line_of_rejecting_everything_weighs_the_classes():
    costs = rw.Costs(reject=[0.1, 0.3], reviewer_error=0.05)
    study = rw.Study(rw.example("unequal_priors", n_rows=300), "label", costs=costs)
    expected = study.truth("train").map({"negative": 0.15, "positive": 0.35}).mean()
    assert rw.Trainer(study)._traces.reject_all.y == pytest.approx([expected] * 2)


def test_the_previous_run_stays_as_a_faint_trace():
    study = small_study().train()
    trainer, first = rw.Trainer(study), study.classifier.history_["theta"].tolist()
    faint = trainer._traces.previous["theta"]
    assert not len(faint.y)
    study.estimator = rw.RejectClassifier(n_prototypes=1, theta_init=0.4, random_state=0)
    study.reset()
    assert faint.y.tolist() == first
    study.train()
    assert faint.y.tolist() == first != trainer._traces.lines["theta"].y.tolist()


def test_new_costs_leave_the_old_traces_their_own_lines_and_say_so():
    study = small_study().train()
    trainer = rw.Trainer(study)
    assert "costs" not in words(trainer)
    study.costs = rw.Costs(reject=0.1)
    assert "for the old ones" in words(trainer) and trainer._traces.bayes.y[0] == 0.2
    study.train()
    assert "for the old ones" not in words(trainer) and trainer._traces.bayes.y[0] == 0.1
    assert "previous run, drawn faint, was made with other costs" in words(trainer)


def test_each_fold_has_its_share_of_the_bar():
    study = rw.Study(rw.example("blobs", n_rows=90), "label", model=LogisticRegression(), folds=3)
    trainer = rw.Trainer(study)
    for _ in range(2):
        find(trainer, "Step").click()
    assert "fold 2 of 3" in words(trainer)
    shares = ["fold 1: 100%", "fold 2: 100%", "fold 3: 0%", "all rows: 0%"]
    assert re.findall('title="([^"]*)"', trainer._bar.value) == shares


def test_the_race_lists_every_candidate_and_says_why_the_winner_won():
    study = rw.Study(rw.example("two_gaussians", n_rows=200), "label")
    trainer = rw.Trainer(study)
    for _ in range(4):
        find(trainer, "Step").click()
    assert markup(trainer).count("a class</span>") == 3 and "winner is" not in words(trainer)
    assert len(trainer._traces.lines["held_out_cost"].y) == 4
    table = study.train().classifier.selection_
    winner, best = table.loc[table["share"].idxmax()], table["log_loss"].min()
    assert markup(trainer).count("a class</span>") == len(table)
    assert f"✓ {winner['in_words']} {winner['log_loss']:.3g}" in words(trainer)
    why = "it errs least" if winner["log_loss"] == best else "too little to be worth"
    assert f"The winner is {winner['in_words']}" in words(trainer) and why in words(trainer)


def test_the_slider_replays_regions_prototypes_and_theta_and_changes_no_model():
    start = {"negative": [0, 2], "positive": [1, -1]}
    study = small_study(n_prototypes="auto", prototypes_init=start, theta_init=0.4)
    trainer, explorer = rw.Trainer(study.train()), rw.RegionExplorer(study)
    state, slider = study.state, find(trainer, "Replay")

    def picture(view):
        plot = view._plot
        return view._regions.picture(plot.window).tobytes(), plot.layer.marks["diamonds"]

    present = picture(explorer)
    slider.value = 0
    then = rw.RegionExplorer(rw.Study.from_state(state.at_step(0)))
    assert picture(explorer)[1] == picture(then)[1] != present[1]
    assert picture(explorer)[0] != present[0] and not explorer._plot.layer.marks["movable"]
    assert "Step 0 of" in words(trainer) and explorer._theta._field.value == 0.4
    slider.value = slider.max
    assert picture(explorer)[1] == present[1] and study.shown_step is None
    assert study.state is state


def test_the_status_says_what_is_so():
    study = small_study().train()
    trainer = rw.Trainer(study)
    study.costs = rw.Costs(reject=0.1)
    study.undo()
    assert 'aria-valuenow="100"' in markup(trainer) and "Trained on" in words(trainer)
    find(trainer, "Step").click()
    assert "a new run has begun" in words(trainer)
    study.costs = rw.Costs(reject=0.1)
    assert "The costs changed: Train starts a new run." in words(trainer)


def test_scores_leave_nothing_to_train():
    trainer = rw.Trainer(rw.Study.from_scores([0, 1] * 5, [0.2, 0.7] * 5))
    assert words(trainer) == "Nothing to train: this study was given scores."
