"""Probabilities and labels as other programs hand them over."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.calibration import calibration_curve

import rejectwidgets as rw


def many_classes(n_classes, n_rows=500):
    rng = np.random.default_rng(0)
    proba = rng.dirichlet(np.full(n_classes, 0.3), n_rows)
    return (proba.cumsum(axis=1) < rng.random((n_rows, 1))).sum(axis=1), proba


def as_bfloat16(values):
    bits = values.astype(np.float32).view(np.uint32)
    return ((bits + 0x8000) & 0xFFFF0000).view(np.float32)


@pytest.mark.parametrize("n_classes", [2, 3, 25])
@pytest.mark.parametrize(
    "written",
    [lambda p: p.round(2), lambda p: p.round(2).astype("f4"), lambda p: p.round(3), as_bfloat16],
)
def test_rounded_probabilities_are_taken_within_their_rounding(written, n_classes):
    _, proba = many_classes(n_classes)
    given = written(proba)
    kept = given.copy()
    decisions = rw.decide(given)
    assert decisions["confidence"].to_numpy() == approx(proba.max(axis=1), abs=0.03)
    assert decisions["doubt"].to_numpy() == approx(1 - decisions["confidence"], abs=1e-3)
    assert np.array_equal(given, kept)


def test_a_hair_outside_the_range_is_taken_but_logits_and_missing_columns_are_not():
    assert rw.decide([1.00001, -0.00001])["confidence"].tolist() == [1, 1]
    for proba, cause in (([1.3, -2], "logits"), ([[0.5, 0.47]], "sum"), ([[0.51234, 0.47]], "sum")):
        with pytest.raises(ValueError, match=cause):
            rw.decide(proba)


def test_the_positive_class_is_the_one_whose_score_is_given():
    y, score = ["ok", "ok", "fraud", "fraud"], pd.Series([0.1, 0.1, 0.9, 0.1])
    for given in (score, score.to_frame(), list(score)):
        report = rw.evaluate(y, given, labels=["ok", "fraud"])
        assert (report.positive, report.sensitivity, report.specificity) == ("fraud", 0.5, 1)


def test_the_top_labels_calibration_agrees_with_scikit_learn():
    y, proba = many_classes(6, 3000)
    observed, predicted = calibration_curve(proba.argmax(axis=1) == y, proba.max(axis=1), n_bins=10)
    table = rw.evaluate(y, proba).top_label_calibration
    assert approx(np.array([observed, predicted])) == table[["observed", "predicted"]].to_numpy().T


def test_a_rare_text_label_late_in_an_array_is_read():
    y = np.array(["b"] * 2000 + ["a", "c"])
    report = rw.evaluate(y, np.tile([0, 1, 0], (2002, 1)), labels=list("abc"))
    assert report.confusion["b"].tolist() == [1, 2000, 1]


Y, P = ["no", "yes", "yes", "new", "new"], [0.1, 0.9, 0.6, 0.9, 0.5]


def test_an_unseen_label_is_an_error_or_a_rejection():
    with pytest.warns(UserWarning, match=r"never seen the labels \['new'\], in 2 of 5 rows"):
        report = rw.evaluate(Y, P, labels=["no", "yes"], stakes=[1, 1, 1, 1.5, 1])
    assert report.cases["cost"].tolist() == approx([0, 0, 0.2, 1.5, 0.2])
    assert (report.risk, report.positive) == (approx(1 / 3), "no")
    assert (report.confusion.loc["new", "yes"], report.rejected["new"]) == (1, 1)
    assert report.intervals.notna().all().all() and list(report.by_class.index) == ["no", "yes"]
    decided = rw.decide(P, labels=["no", "yes"], stakes=[1, 1, 1, 1.5, 1])
    assert report.cases[["label", "rejected", "doubt"]].equals(
        decided[["label", "rejected", "doubt"]]
    )
    with pytest.warns(UserWarning, match="never seen"):
        chosen = rw.choose_threshold(Y, P, labels=["no", "yes"], per_class=True)
    assert set(chosen.theta) == {"no", "yes"}


@pytest.mark.parametrize(
    ("y", "options", "cause"),
    [
        (Y, {"costs": rw.Costs.from_matrix([[0, 1], [5, 0]], 0.4)}, "costs that differ by class"),
        (Y, {"costs": rw.Costs(reject=[0.1, 0.2])}, "costs that differ by class"),
        (Y, {"priors": {"no": 0.5, "yes": 0.5}}, "no share"),
        (["no", "Yes", "Yes", "Yes", "no"], {}, "Correct y"),
    ],
)
def test_an_unseen_label_is_refused_where_it_has_no_price_or_is_the_rule(y, options, cause):
    with pytest.raises(ValueError, match=cause):
        rw.evaluate(y, P, labels=["no", "yes"], **options)
