"""Two unit Gaussians with means at ±1, whose posteriors are known."""

import numpy as np
import pytest
from scipy.special import expit, logit

import rejectwidgets as rw

TRUE_MEANS = {0: [-1.0, 0.0], 1: [1.0, 0.0]}


def draw(n_rows, seed, positives=0.5):
    rng = np.random.default_rng(seed)
    y = (rng.random(n_rows) < positives).astype(int)
    return rng.normal(size=(n_rows, 2)) + np.outer(2 * y - 1, [1, 0]), y


def over_bayes(model, matrix=((0, 1), (1, 0)), reject=0.2, positives=0.5, theta=None):
    """Return the expected cost on new rows, over that of Bayes' rule."""
    X, _ = draw(50_000, 99, positives)
    positive = expit(2 * X[:, 0] + np.log(positives / (1 - positives)))
    label_costs = np.column_stack([1 - positive, positive]) @ np.array(matrix)
    decisions = model.decide(X)
    rejected = decisions["rejected"] if theta is None else decisions["doubt"] > theta
    cost = np.where(rejected, reject, label_costs[np.arange(len(X)), decisions["label"]])
    return cost.mean() / np.minimum(label_costs.min(axis=1), reject).mean()


@pytest.mark.parametrize("first", [0.02, 0.45])
def test_theta_finds_the_bayes_value(first):
    model = rw.RejectClassifier(theta_init=first, random_state=0).fit(*draw(20_000, 0))
    assert model.history_["theta"].iloc[0] == first
    assert model.theta_ == pytest.approx(0.2, abs=0.04)
    assert over_bayes(model) < 1.03
    np.testing.assert_allclose(model.prototypes_, [[-1, 0], [1, 0]], atol=0.15)


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_rare_positives_under_lopsided_costs(seed):
    matrix = [[0, 10], [500, 0]]
    model = rw.RejectClassifier(rw.Costs.from_matrix(matrix, reject=3), random_state=seed)
    assert over_bayes(model.fit(*draw(20_000, seed, 0.02)), matrix, 3, 0.02) < 1.03


@pytest.mark.parametrize("positives", [0.5, 0.02])
def test_a_very_cheap_review(positives):
    model = rw.RejectClassifier(rw.Costs(reject=0.02), random_state=0)
    assert (
        over_bayes(model.fit(*draw(20_000, 0, positives)), reject=0.02, positives=positives) < 1.03
    )


# The cheapest θ is 0.056 here. A wider step stops further short of it.
@pytest.mark.parametrize(("zeta", "expected"), [(0.05, 0.15), ("auto", 0.11)])
def test_theta_makes_up_for_an_overconfident_frozen_model(zeta, expected):
    model = rw.RejectClassifier(
        prototypes_init=TRUE_MEANS, learn_prototypes=False, sigma=0.7, zeta=zeta, random_state=0
    ).fit(*draw(20_000, 0))
    np.testing.assert_allclose(model.prototypes_, [[-1, 0], [1, 0]], atol=1e-12)
    log_odds = logit(model.predict_proba([[0.0, 0.0], [0.5, 3.0]])[:, 1])
    assert log_odds[1] - log_odds[0] == pytest.approx(2 * 0.5 / 0.7**2)
    assert model.theta_ == pytest.approx(expected, abs=0.02)
    assert over_bayes(model) < over_bayes(model, theta=0.2) - 0.03


def test_the_papers_objective_collapses():
    X, y = draw(20_000, 0)
    model = rw.RejectClassifier(objective="paper", random_state=0).fit(X, y)
    first, last = model.history_.iloc[0], model.history_.iloc[-1]
    assert last["loss"] < first["loss"] / 1000
    assert last["held_out_cost"] > 1.15 * first["held_out_cost"]
    assert abs(model.prototypes_[:, 0]).min() > abs(X[:, 0]).max()
    assert over_bayes(model) > 1.2
    assert last["held_out_cost"] == pytest.approx(0.1121 * over_bayes(model), rel=0.1)


@pytest.mark.parametrize("batch_size", [1, 32, None])
def test_online_mini_and_full_batches_bring_prototypes_and_theta_home(batch_size):
    model = rw.RejectClassifier(
        prototypes_init={0: [0.3, 1.0], 1: [-0.3, -1.0]},
        sigma=1.0,
        theta_init=0.4,
        batch_size=batch_size,
        learning_rate=0.02 if batch_size == 1 else 0.1,
        random_state=0,
    )
    first, *_, last = (step.model for step in model.fit_steps(*draw(3000, 0)))
    assert over_bayes(first) > 3
    assert over_bayes(last) < 1.05
    assert last.theta_ == pytest.approx(0.2, abs=0.04)
