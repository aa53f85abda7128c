import warnings

import pytest

import rejectwidgets as rw

ROWS = rw.example("two_gaussians", n_rows=2000)
PROBA = rw.true_posteriors("two_gaussians", ROWS)


@pytest.fixture(scope="module")
def rule():
    study = rw.Study.from_scores(ROWS["label"], PROBA)
    return study.model.with_threshold(study.choose_threshold(max_risk=0.1))


def test_a_capacity_keeps_the_cases_nearest_the_boundary_and_says_what_it_costs(rule):
    forced = rule.decide(PROBA)["rejected"].sum() - 50
    with pytest.warns(UserWarning, match=rf"{forced} doubtful.*at most 10%.*doesn't cover"):
        decisions = rule.decide(PROBA, capacity=50)
    assert set(decisions.index[decisions["rejected"]]) == set(ROWS["x1"].abs().nsmallest(50).index)
    accepted = decisions[~decisions["rejected"]]
    assert accepted["expected_cost"].to_numpy() == pytest.approx(1 - accepted["confidence"])
    assert decisions.attrs["forced"] == forced and len(decisions.attrs["notes"]) == 1


def test_a_capacity_that_suffices_changes_nothing(rule):
    with warnings.catch_warnings(action="error"):
        decisions = rule.decide(PROBA, capacity=len(PROBA))
    assert decisions.equals(rule.decide(PROBA)) and decisions.attrs["forced"] == 0


@pytest.mark.parametrize("capacity", [0.1, -1, True, "50"])
def test_a_capacity_is_a_count(rule, capacity):
    with pytest.raises(ValueError, match="number of cases"):
        rule.decide(PROBA, capacity=capacity)
