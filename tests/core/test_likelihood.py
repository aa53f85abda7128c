import numpy as np
import pytest
from scipy.stats import norm

import rejectwidgets as rw
from rejectwidgets.core.likelihood import NEGATIVE, POSITIVE, REJECT, TwoNormals

EVEN = TwoNormals((-1, 1), (1, 1), 0.5)
CHOW = rw.Costs().table([0, 1])


def test_the_two_gaussians_problem_has_its_known_answer():
    outcome = EVEN.rules(CHOW)["cost with reject"]
    assert outcome.cuts == pytest.approx([-np.log(2), np.log(2)])
    assert (outcome.low, outcome.high) == pytest.approx((0.25, 4))
    assert outcome.rates[0, POSITIVE] == pytest.approx(norm.sf(1 + np.log(2)))
    assert outcome.rates[:, REJECT] == pytest.approx(0.334, abs=1e-3)
    assert EVEN.cost(outcome, CHOW) == pytest.approx(0.1121, abs=1e-4)


def test_each_rule_has_the_eta_of_the_lecture():
    table = rw.Costs.from_matrix([[1, 3], [11, -1]]).table([0, 1])
    rules = TwoNormals((-1, 1), (1, 1), 0.2).rules(table)
    etas = {name: outcome.high for name, outcome in rules.items()}
    assert etas == pytest.approx(
        {"naive": np.inf, "maximum likelihood": 1, "Bayes": 4, "cost": 4 * 2 / 12}
    )
    assert rules["Bayes"].cuts == pytest.approx([np.log(4) / 2])


@pytest.mark.parametrize(("prior", "action"), [(0.3, NEGATIVE), (0.7, POSITIVE)])
def test_the_naive_rule_ignores_the_measurement(prior, action):
    problem = TwoNormals((-1, 1), (1, 2), prior)
    outcome = problem.rules(CHOW)["naive"]
    assert outcome.regions == [(-np.inf, np.inf, action)]
    assert problem.error(outcome) == pytest.approx(0.3)


def test_unequal_variances_give_two_cuts():
    outcome = TwoNormals((0, 0), (1, 2), 0.5).test(1, 1)
    cut = np.sqrt(8 / 3 * np.log(2))
    assert outcome.cuts == pytest.approx([-cut, cut])
    assert [action for *_, action in outcome.regions] == [POSITIVE, NEGATIVE, POSITIVE]


def test_equal_densities_give_no_cut():
    rules = TwoNormals((0, 0), (1, 1), 0.5).rules(CHOW)
    assert rules["Bayes"].regions == [(-np.inf, np.inf, NEGATIVE)]
    assert rules["cost with reject"].regions == [(-np.inf, np.inf, REJECT)]


@pytest.mark.parametrize("seed", range(20))
def test_the_closed_forms_match_the_decision_rule_summed_over_a_grid(seed):
    rng = np.random.default_rng(seed)
    means, sigmas, prior = rng.uniform(-2, 2, 2), rng.uniform(0.5, 2, 2), rng.uniform(0.1, 0.9)
    matrix = np.where(np.eye(2), rng.uniform(-0.3, 0.3, 2), rng.uniform(1, 5, 2))
    costs = rw.Costs.from_matrix(matrix, rng.uniform(-0.2, 1.5, 2))
    x, step = np.linspace(-12, 12, 60_001, retstep=True)
    densities = norm.pdf(x, means[:, None], sigmas[:, None])
    joint = densities.T * [1 - prior, prior]
    decided = rw.decide(joint / joint.sum(axis=1, keepdims=True), costs)
    actions = decided.label.where(~decided.rejected, REJECT).to_numpy()

    problem, table = TwoNormals(tuple(means), tuple(sigmas), prior), costs.table([0, 1])
    outcome = problem.rules(table)["cost with reject"]
    assert problem.densities(x[::500]) == pytest.approx(densities[:, ::500])
    assert outcome.rates == pytest.approx(densities @ np.eye(3)[actions] * step, abs=1e-3)
    expected = decided.expected_cost @ joint.sum(axis=1) * step
    assert problem.cost(outcome, table) == pytest.approx(expected, abs=1e-4)


def test_the_roc_curve_is_the_binormal_one():
    alarms, hits = EVEN.roc().T
    assert hits == pytest.approx(norm.sf(norm.isf(alarms) - 2))
    assert (alarms[0], alarms[-1]) == (0, 1)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: TwoNormals((0, np.nan), (1, 1), 0.5), "means"),
        (lambda: TwoNormals((0, 1), (0, 1), 0.5), "sigmas"),
        (lambda: TwoNormals((0, 1), (1, 1), 1), "prior"),
        (lambda: EVEN.rules(rw.Costs.from_matrix([[1, 0], [0, 1]]).table([0, 1])), "wrong way"),
    ],
)
def test_bad_input_names_the_cause(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()
