import dataclasses
import pickle

import numpy as np
import pandas as pd
import pytest

from rejectwidgets import Costs


def test_the_defaults():
    assert Costs() == Costs(error=1.0, reject=0.2, correct=0.0)


def test_costs_are_immutable_values():
    costs = Costs.from_matrix([[0, 1], [5, 0]], reject=[0.4, 0.5], labels=["good", "bad"])
    with pytest.raises(dataclasses.FrozenInstanceError):
        costs.reject = 1
    with pytest.raises(ValueError, match="read-only"):
        costs.table(["bad", "good"]).matrix[0, 0] = 1
    assert pickle.loads(pickle.dumps(costs)) == eval(repr(costs)) == costs
    assert len({costs, eval(repr(costs))}) == 1


def test_a_later_change_to_the_callers_matrix_changes_nothing():
    matrix = np.array([[0.0, 1], [5, 0]])
    costs = Costs.from_matrix(matrix)
    matrix[1, 0] = 99
    assert costs.table([0, 1]).matrix[1, 0] == 5


@pytest.mark.parametrize("n_classes", [2, 3, 26])
def test_symmetric_costs_give_chows_threshold(n_classes):
    table = Costs(error=10, reject=4, correct=2).table(range(n_classes))
    assert table.scale == 8
    assert table.bayes_theta == 0.25


def test_without_a_reject_option_the_bayes_value_is_infinite():
    assert Costs(reject=None).bayes_theta([0, 1]) == np.inf
    assert Costs.from_matrix([[0, 1], [5, 0]]).bayes_theta([0, 1]) == np.inf


def test_the_scale_of_two_classes_is_the_harmonic_mean_of_the_errors():
    assert Costs.from_matrix([[0, 10], [500, 0]]).table([0, 1]).scale == pytest.approx(1e4 / 510)


def test_the_scale_is_the_greatest_regret_on_a_grid_of_posteriors():
    matrix = np.array([[1, 4, 2], [3, 0, 7], [9, 2, -1]])
    a, b = np.mgrid[0:601, 0:601].reshape(2, -1)
    grid = np.c_[a, b, 600 - a - b][a + b <= 600] / 600
    regret = (grid @ matrix).min(axis=1) - grid @ matrix.min(axis=1)
    scale = Costs.from_matrix(matrix).table(range(3)).scale
    assert scale == pytest.approx(1.5 * regret.max(), rel=3e-3)


def test_labelled_costs_are_matched_by_label_and_others_to_the_sorted_classes():
    labelled = Costs.from_matrix([[0, 1], [5, 0]], [0.3, 0.4], labels=["good", "bad"])
    assert labelled.table(["bad", "good"]).matrix.tolist() == [[0, 5], [1, 0]]
    assert labelled.table(["bad", "good"]).reject.tolist() == [0.4, 0.3]
    bare = Costs.from_matrix([[0, 1], [5, 0]], [0.3, 0.4])
    assert bare.table(["good", "bad"]).matrix.tolist() == [[0, 5], [1, 0]]
    assert bare.table(["good", "bad"]).reject.tolist() == [0.4, 0.3]


def test_a_frame_and_a_mapping_bring_their_own_labels():
    frame = pd.DataFrame([[1, 0], [0, 5]], index=["good", "bad"], columns=["bad", "good"])
    assert Costs.from_matrix(frame, {"bad": 0.4, "good": 0.3}) == Costs.from_matrix(
        [[0, 1], [5, 0]], [0.3, 0.4], labels=["good", "bad"]
    )


def test_a_reviewer_who_errs_costs_the_fee_and_the_errors():
    costs = Costs.from_matrix([[0, 2, 4], [10, 0, 20], [1, 1, 0]], 0.5, reviewer_error=0.1)
    assert costs.table(range(3)).reject == pytest.approx([0.8, 2.0, 0.6])


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Costs(error=np.nan), "NaN or infinite value in error"),
        (lambda: Costs(reject=np.inf), "reject=None"),
        (lambda: Costs(error="dear"), "as numbers"),
        (lambda: Costs(error=0), "must cost more than a correct"),
        (lambda: Costs([[0, 1], [1, 0]]), "from_matrix"),
        (lambda: Costs(reviewer_error=5), "from 0 to 1"),
        (lambda: Costs(reject={"a": 1, "b": 2}), "labels="),
        (lambda: Costs(reject=[1, 2]).table("abc"), "for 2 classes, but there are 3"),
        (lambda: Costs().table(["a"]), "only one class"),
        (lambda: Costs.from_matrix([[0, 1, 0.2], [1, 0, 0.2]]), r"shape \(2, 3\).*reject="),
        (lambda: Costs.from_matrix([[0, 1], [1]]), "rows of equal length"),
        (lambda: Costs.from_matrix([[0, np.inf], [1, 0]]), "infinite value in the cost matrix"),
        (lambda: Costs.from_matrix([[0, 1], [1, 0]], [1, 2, 3]), "one for each true class"),
        (lambda: Costs.from_matrix([[0, 1], [1, 0]], labels="aa"), "distinct label"),
        (lambda: Costs.from_matrix([[0, 0], [1, 0]], labels="ab"), "'b' is never worse"),
        (lambda: Costs.from_matrix([[0, 1], [1, 0]], labels="ab").table("ac"), "same labels"),
    ],
)
def test_bad_costs_name_the_cause(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()
