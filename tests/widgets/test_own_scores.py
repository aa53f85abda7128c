"""Scores that are picked in the Data tab give the study that Python would."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import rejectwidgets as rw
from tests.deployment.streams import cases
from tests.widgets.page import find, words

ROWS, TRUTH = cases(1200)
RANDOM = np.random.default_rng(0).random((2, len(ROWS)))
P_BAD = expit(2 * ROWS["x"]).round(4)
LOG = ROWS.assign(
    first_read=TRUTH.where(RANDOM[0] > 0.1, "good").where(RANDOM[1] > 0.05), outcome=TRUTH
).reset_index(drop=True)
ANSWERED = LOG.assign(
    said=np.where(P_BAD > 0.5, "bad", "good"), confidence=np.abs(2 * LOG["x"]).round(4)
)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def picked(frame, **choices):
    """Return the picker and its study, having checked that the exported code makes the same."""
    picker = rw.Picker((opened := []).append)
    picker.begin_with("scores")
    content = frame.to_csv(index=False).encode()
    find(picker, "Upload").value = ({"name": "log.csv", "content": content},)
    for control, label in choices.items():
        find(picker, control).label = label
    find(picker, "Open").click()
    assert opened, words(picker)
    names = {}
    exec(rw.reproducing_code(opened[0]).replace("rw.Workbench(study)", ""), names)
    pd.testing.assert_frame_equal(names["study"].decisions(), opened[0].decisions())
    assert names["study"].evaluate().cost == opened[0].evaluate().cost
    return picker, opened[0]


def shown_again(study):
    picker = rw.Picker(print)
    picker.follow(study)
    return picker


@pytest.mark.parametrize("label", ["bad", "good"])
def test_a_probability_with_a_reviewer_stakes_and_the_class_that_matters(label):
    frame = LOG.assign(score=(P_BAD if label == "bad" else 1 - P_BAD).to_numpy().round(4))
    choices = {"Reviewer's answers": "first_read", "Amount at stake": "size"}
    _, study = picked(frame, **choices, **{"Class that matters": "good"})
    options = {"reviewer": "first_read", "stakes": "size", "positive": "good", "frame": frame}
    labels = sorted(["bad", "good"], key=label.__eq__)
    expected = rw.Study.from_scores(frame["outcome"], frame["score"], labels=labels, **options)
    assert study.evaluate().cost == pytest.approx(expected.evaluate().cost)
    assert study.policy.positive == "good"
    picker = shown_again(study)
    assert find(picker, "Higher means").label == label
    assert {name: find(picker, name).label for name in choices} == choices


def test_a_score_on_any_scale_is_calibrated_with_no_training_asked_for():
    _, study = picked(LOG.assign(credit_score=(600 - 50 * LOG["x"]).round()))
    assert study.proba("all")["bad"].to_numpy() == pytest.approx(P_BAD.to_numpy(), abs=0.06)


def test_a_column_for_each_class_is_found_by_its_name_and_blanks_are_counted():
    p = P_BAD.to_numpy()
    frame = LOG.assign(p_good=1 - p, p_bad=np.where(LOG.index < 7, np.nan, p))
    _, study = picked(frame)
    assert study.proba("all")["bad"].to_numpy() == pytest.approx(p[7:])
    assert "7 rows have a blank" in study.notes[0]
    assert find(shown_again(study), "The probability of bad").label == "p_bad"


def test_a_confidence_beside_the_models_answer_and_the_reviewers():
    _, study = picked(ANSWERED, **{"Reviewer's answers": "first_read"})
    truth, read = ANSWERED["outcome"], ANSWERED["first_read"]
    expected = rw.Study.from_confidence(
        ANSWERED["said"] == truth,
        ANSWERED["confidence"],
        reviewer=(read == truth).where(read.notna()),
    )
    assert study.evaluate().cost == pytest.approx(expected.evaluate().cost)
    picker = shown_again(study)
    assert find(picker, "Right where").label == "outcome equals said"
    assert find(picker, "Reviewer's answers").label == "first_read"


def test_a_confidence_beside_a_verdict():
    right = ANSWERED["said"] == ANSWERED["outcome"]
    frame = ANSWERED[["confidence"]].assign(verdict=np.where(right, "stimmt", "falsch"))
    _, study = picked(frame)
    assert (study.truth("all") == "right").equals(right)


def test_a_table_without_scores_says_so():
    picker = rw.Workbench(LOG[["shop", "outcome"]])
    find(picker, "Use").label = "my model's score for one class"
    find(picker, "Open").click()
    assert "No column of this table holds numbers" in words(picker) and picker.study is None
