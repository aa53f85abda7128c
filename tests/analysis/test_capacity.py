import warnings
from itertools import combinations

import numpy as np
import pytest

import rejectwidgets as rw
from rejectwidgets.analysis.capacity import limited

ROWS = rw.example("two_gaussians", n_rows=2000)
PROBA = rw.true_posteriors("two_gaussians", ROWS)


@pytest.fixture(scope="module")
def rule():
    study = rw.Study.from_scores(ROWS["label"], PROBA)
    return study.model.with_threshold(study.choose_threshold(max_risk=0.1))


def test_a_capacity_keeps_the_cases_nearest_the_boundary_and_says_what_it_costs(rule):
    forced = rule.decide(PROBA)["rejected"].sum() - 50
    with pytest.warns(rw.EstimateWarning, match=rf"{forced} doubtful.*at most 10%.*doesn't cover"):
        decisions = rule.decide(PROBA, capacity=50)
    assert set(decisions.index[decisions["rejected"]]) == set(ROWS["x1"].abs().nsmallest(50).index)
    accepted = decisions[~decisions["rejected"]]
    assert accepted["expected_cost"].to_numpy() == pytest.approx(1 - accepted["confidence"])
    assert decisions.attrs["forced"] == forced


def test_the_capacity_goes_to_the_set_that_saves_most():
    rng = np.random.default_rng(0)
    costs = rw.Costs.from_matrix([[0, 1], [5, 0]], reject=[0.3, 0.6], reviewer_error=0.02)
    for capacity in range(8):
        report = rw.evaluate(np.arange(9) % 2, rng.random(9), costs, stakes=rng.uniform(1, 3, 9))
        cases, rejected = report.decisions.cases, report.decisions.rejected
        saving, size = cases.label_cost - cases.reject_cost, min(capacity, rejected.sum())
        assert report.cases["saving"].to_numpy() == pytest.approx(saving)
        best = max(saving[list(s)].sum() for s in combinations(np.flatnonzero(rejected), size))
        kept = limited(report.decisions, capacity).rejected
        assert kept.sum() == size and not (kept & ~rejected).any()
        assert saving[kept].sum() == pytest.approx(best)


def test_far_cases_get_the_capacity_first_and_are_never_let_through_in_silence():
    far = [False, True, True, True]
    decisions = rw.evaluate([0, 1, 0, 1], [0.5, 0.99, 0.01, 0.9], far=far).decisions
    with warnings.catch_warnings(action="error"):
        assert limited(decisions, 3).rejected.tolist() == far
    with pytest.warns(rw.DataWarning, match="2 unfamiliar cases were accepted"):
        assert limited(decisions, 1).rejected.tolist() == [False, True, False, False]


def test_a_capacity_that_suffices_changes_nothing(rule):
    with warnings.catch_warnings(action="error"):
        decisions = rule.decide(PROBA, capacity=len(PROBA))
    assert decisions.equals(rule.decide(PROBA)) and decisions.attrs["forced"] == 0


@pytest.mark.parametrize("capacity", [0.1, -1, True, "50"])
def test_a_capacity_is_a_count(rule, capacity):
    with pytest.raises(ValueError, match="number of cases"):
        rule.decide(PROBA, capacity=capacity)
