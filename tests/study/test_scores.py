"""Logits, and calibration on rows of its own."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression

import rejectwidgets as rw


def overconfident(n_classes, n_rows=3000):
    rng = np.random.default_rng(0)
    logits = rng.normal(scale=1.5, size=(n_rows, n_classes))
    y = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    return y, 3 * logits, softmax(logits, axis=1)


def test_logits_decide_as_their_probabilities_do():
    y, logits, _ = overconfident(3)
    for scores, proba in ((logits, softmax(logits, axis=1)), (logits[:, 0], expit(logits[:, 0]))):
        study = rw.Study.from_scores(y % (2 if scores.ndim == 1 else 3), scores, logits=True)
        pd.testing.assert_frame_equal(study.decisions("all"), rw.decide(proba))
        pd.testing.assert_frame_equal(study.model.decide(scores), rw.decide(proba))


@pytest.mark.parametrize("method", ["temperature", "sigmoid", "isotonic"])
def test_calibration_is_scikit_learns_on_rows_of_its_own(method, tmp_path):
    y, logits, _ = overconfident(2)
    model = LogisticRegression(fit_intercept=False).fit(logits, y)
    model.coef_ = np.array([[-1.0, 1.0]])  # its scores are the log-odds
    if method == "temperature":  # scikit-learn takes one column d as the logits (-d, d)
        model.coef_ /= 2
    study = rw.Study.from_scores(y, logits, logits=True, calibration=method)
    own, tuning, test = (study.rows(part).index for part in ("calibration", "tuning", "test"))
    assert sorted([*own, *tuning, *test]) == list(range(3000))
    assert test.equals(rw.Study.from_scores(y, logits, logits=True).rows("test").index)
    peer = CalibratedClassifierCV(FrozenEstimator(model), method=method).fit(logits[own], y[own])
    np.testing.assert_allclose(study.proba(), peer.predict_proba(logits[test]), atol=1e-4)
    rw.save(study.model, tmp_path / "m.rw")
    pd.testing.assert_frame_equal(
        rw.load(tmp_path / "m.rw").decide(study.rows()), study.decisions()
    )


@pytest.mark.parametrize("folds", [None, 4])
def test_a_temperature_recovers_the_true_probabilities_and_can_be_taken_off(folds):
    y, logits, exact = overconfident(5)
    study = rw.Study.from_scores(y, logits, logits=True, folds=folds, calibration="temperature")
    assert np.abs(study.proba() - exact[study.rows().index]).to_numpy().mean() < 0.01
    study.calibration = None
    np.testing.assert_allclose(study.proba("all"), softmax(logits, axis=1))


def test_a_fold_is_calibrated_without_its_own_labels():
    y, logits, _ = overconfident(2, 600)
    frame = pd.DataFrame({"day": range(600)})
    options = {"logits": True, "frame": frame, "time": "day", "folds": 2, "calibration": "isotonic"}
    flipped = np.where(frame["day"] < 400, y, 1 - y)
    first, second = (rw.Study.from_scores(labels, logits, **options) for labels in (y, flipped))
    pd.testing.assert_frame_equal(first.proba(), second.proba())


def test_a_bad_method_changes_nothing():
    study = rw.Study.from_scores([0, 1] * 5, [0.2, 0.7] * 5)
    with pytest.raises(ValueError, match="isotonic"):
        study.calibration = "platt"
    assert study.calibration is None
