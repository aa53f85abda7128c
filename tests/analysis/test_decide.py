import numpy as np
import pandas as pd
import pytest

import rejectwidgets as rw

CREDIT = {"matrix": [[0, 1], [5, 0]], "labels": ["good", "bad"]}


def test_the_cheapest_label_need_not_be_the_most_probable():
    costs = rw.Costs.from_matrix([[0, 1, 1], [1, 0, 1], [10, 10, 0]])
    row = rw.decide([[0.5, 0.3, 0.2]], costs).iloc[0]
    assert (row.label, row.rejected, row.confidence) == (2, False, 0.2)
    assert row.expected_cost == pytest.approx(0.8)


def test_labels_out_of_sorted_order_keep_their_costs():
    costs = rw.Costs.from_matrix(**CREDIT)
    decided = rw.decide([1 / 6 - 1e-6, 1 / 6 + 1e-6], costs, labels=["good", "bad"])
    assert decided.label.tolist() == ["good", "bad"]
    assert not decided.rejected.any()


def test_the_reject_band_of_lopsided_costs():
    bad = [0.0799, 0.08, 0.0801, 0.5999, 0.6, 0.6001]
    decided = rw.decide(bad, rw.Costs.from_matrix(**CREDIT, reject=0.4), labels=["good", "bad"])
    assert decided.rejected.tolist() == [False, False, True, True, False, False]
    assert decided.label.tolist() == ["good"] * 3 + ["bad"] * 3
    assert decided.expected_cost.tolist() == pytest.approx([0.3995, 0.4, 0.4, 0.4, 0.4, 0.3999])


@pytest.mark.parametrize(
    "labels", [[-1, 1], ["a", "b"], ["keep", "reject"], [False, True], [0.5, 1.5], [1, "one"]]
)
def test_labels_come_back_unchanged_and_none_stands_for_a_rejection(labels):
    decided = rw.decide([0.05, 0.95, 0.6], labels=labels)
    expected = [labels[0], labels[1], labels[1]]
    assert [(type(v), v) for v in decided.label.tolist()] == [(type(v), v) for v in expected]
    assert decided.rejected.tolist() == [False, False, True]


@pytest.mark.parametrize("reject", [0.5, 0.7])
def test_a_review_as_dear_as_a_guess_rejects_nothing(reject):
    assert not rw.decide(np.linspace(0, 1, 101), rw.Costs(reject=reject)).rejected.any()


def test_a_free_review_takes_every_case_with_any_doubt():
    decided = rw.decide([0, 1e-9, 0.5, 1], rw.Costs(reject=0))
    assert decided.rejected.tolist() == [False, True, True, False]


def test_without_a_reject_option_no_theta_rejects():
    decided = rw.decide([0.5, 0.9], rw.Costs(reject=None), theta=-1, far=[True, False])
    assert not decided.rejected.any()
    assert decided.doubt.tolist() == [0.5, 0.1]


def test_symmetric_doubt_is_one_less_the_greatest_posterior():
    proba = np.random.default_rng(0).dirichlet(np.ones(5), 50)
    assert rw.decide(proba, rw.Costs(7, 3, 1)).doubt.to_numpy() == pytest.approx(1 - proba.max(1))


@pytest.mark.parametrize("costs", [rw.Costs(1, 0.3), rw.Costs(10, 3), rw.Costs(1001, 1000.3, 1000)])
def test_a_tie_with_theta_is_accepted_in_any_unit(costs):
    assert not rw.decide([0.7, 0.3], costs).rejected.any()


def test_tied_labels_go_to_the_first_in_sorted_order():
    assert rw.decide([[0.5, 0.5]], labels=["z", "a"]).label[0] == "a"


def test_a_frame_brings_its_labels_and_index():
    proba = pd.DataFrame({"dog": [0.9, 0.3], "cat": [0.1, 0.7]}, index=["x", "x"])
    decided = rw.decide(proba, theta=0.35)
    assert list(decided) == ["label", "rejected", "confidence", "doubt", "expected_cost"]
    assert decided.index.equals(proba.index)
    assert decided.label.tolist() == ["dog", "cat"]
    assert not decided.rejected.any()


@pytest.mark.parametrize("column", [[0.9], [[0.9]], pd.Series([0.9]), pd.DataFrame({"p": [0.9]})])
def test_a_single_column_is_the_probability_of_the_second_label(column):
    assert rw.decide(column, labels=["yes", "no"]).label.tolist() == ["no"]


def test_no_rows_give_no_decisions():
    assert rw.decide(np.empty((0, 3))).shape == (0, 5)


def test_stakes_scale_only_the_errors_of_the_named_class():
    costs = rw.Costs.from_matrix([[0, 10], [1, 0]], reject=3, labels=["fine", "fraud"])
    options = {"labels": ["fine", "fraud"], "stakes": {"fraud": [10, 50, 1000]}}
    decided = rw.decide([0.1] * 3, costs, **options)
    assert decided.label.tolist() == ["fine", "fine", "fraud"]
    assert decided.rejected.tolist() == [False, True, True]
    scale, bayes_theta = 20 / 11, 3 * 11 / 20  # those of the unscaled matrix
    assert decided.doubt.tolist() == pytest.approx(bayes_theta + (np.array([1, 5, 9]) - 3) / scale)


def test_a_reviewer_who_errs_gets_fewer_cases():
    decided = rw.decide([0.25, 0.35], rw.Costs(reject=0.2, reviewer_error=0.1))
    assert decided.rejected.tolist() == [False, True]
    assert decided.expected_cost.tolist() == pytest.approx([0.25, 0.3])


def test_priors_give_the_posteriors_of_the_population_in_use():
    rows = rw.example("two_gaussians", n_rows=200)
    shifted = rw.decide(
        rw.true_posteriors("two_gaussians", rows),
        priors={"positive": 0.1, "negative": 0.9},
        sample_priors={"negative": 0.5, "positive": 0.5},
    )
    pd.testing.assert_frame_equal(shifted, rw.decide(rw.true_posteriors("unequal_priors", rows)))


def test_far_cases_are_rejected_however_sure():
    assert rw.decide([1.0, 1.0], far=[True, False]).rejected.tolist() == [True, False]


@pytest.mark.parametrize(
    ("proba", "options", "cause"),
    [
        ([[0.3, 0.7]], {"costs": rw.Costs.from_matrix(**CREDIT)}, "labels="),
        ([[0.5, 0.5], [0.5, 0.3]], {}, "don't sum to 1: row 1 sums to 0.8"),
        (pd.Series([0.5, np.nan], ["a", "b"]), {}, "NaN or infinite in row b"),
        (pd.Series([0.5, None], dtype="Float64"), {}, "NaN|missing"),
        ([[-2.0, 3.0]], {}, "logits"),
        ([12, 80], {}, "percentages"),
        ([["a", "b"]], {}, "text"),
        (np.full((2, 2, 2), 0.5), {}, "shape"),
        ([[0.5, 0.5]], {"labels": "abc"}, "one distinct label for each column"),
        (pd.DataFrame({"a": [0.1], "b": [0.9]}), {"labels": "ba"}, "contradicts"),
        ([0.5], {"theta": np.nan}, "theta is nan"),
        ([0.5], {"stakes": [-1]}, "negative"),
        ([0.5], {"stakes": {"fraud": [1]}}, "stakes names 'fraud'"),
        ([0.5], {"stakes": [1, 2]}, "same length"),
        ([0.5], {"priors": {0: 0.9, 1: 0.1}}, "sample_priors"),
        ([0.5], {"priors": {0: 9, 1: 1}, "sample_priors": {0: 0.5, 1: 0.5}}, "sum to 1"),
        ([0.5], {"far": ["yes"]}, "True and False"),
    ],
)
def test_bad_input_names_the_cause(proba, options, cause):
    with pytest.raises(ValueError, match=cause):
        rw.decide(proba, **options)


def test_a_bare_matrix_is_not_taken_for_costs():
    with pytest.raises(TypeError, match="from_matrix"):
        rw.decide([0.5], [[0, 1], [1, 0]])
