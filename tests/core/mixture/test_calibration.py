import numpy as np
import pytest
from scipy.special import softmax

from rejectwidgets import Costs
from rejectwidgets.core.mixture.calibration import Labels, fit_theta, fit_weights
from rejectwidgets.core.mixture.objectives import Mended
from rejectwidgets.core.mixture.problem import inner_folds
from rejectwidgets.core.splits import Splitter

LOG_PRIORS = np.log([0.6, 0.3, 0.1])


def labelled(truth, log_priors=LOG_PRIORS):
    return Labels(truth, log_priors, np.ones(len(truth)))


def drawn(logits, rng):
    return (rng.random(logits.shape[1]) > softmax(logits, axis=0).cumsum(axis=0)).sum(axis=0)


def test_weights_recover_those_that_drew_the_labels_and_stay_positive():
    rng = np.random.default_rng(0)
    logs = rng.normal(size=(3, 3, 30_000))
    truth = drawn(LOG_PRIORS[:, None] + 1.5 * logs[0] + 0.4 * logs[1] - 0.1 * logs[2], rng)
    weights, _ = fit_weights(logs, labelled(truth), np.zeros(3), 20)
    np.testing.assert_allclose(weights, [1.5, 0.4, 0], atol=0.05)
    assert weights.min() > 0


def test_separable_rows_give_a_confidence_that_their_number_supports():
    truth = np.arange(30) % 3
    (weight,), _ = fit_weights(
        np.eye(3)[None, :, truth], labelled(truth, np.zeros(3)), np.zeros(1), 50
    )
    assert 0.98 < softmax([weight, 0, 0])[0] < 0.995


@pytest.mark.parametrize("first", [0.02, 0.45])
def test_theta_finds_the_least_penalised_smooth_cost(first):
    rng = np.random.default_rng(1)
    logits = 1.5 * rng.normal(size=(3, 5000))
    truth, objective = drawn(logits / 2, rng), Mended(Costs().table(range(3)), 20.0, 0.025)
    grid = np.linspace(0.01, 0.4, 391)
    smooth = np.array([objective(logits, truth, theta).value for theta in grid]) / 2 * 5000
    best = grid[np.argmin(smooth + 30 * (grid / 0.2 - 1) ** 2)]
    assert best < 0.15
    assert fit_theta(objective, logits, labelled(truth), first, 100) == pytest.approx(
        best, abs=0.002
    )


def test_a_weight_counts_as_repeats_and_a_group_of_copies_as_one_row():
    rng = np.random.default_rng(2)
    logs, repeats = rng.normal(size=(2, 3, 4000)), rng.integers(1, 5, 4000)
    truth = drawn(logs[0] * (repeats - 1) + logs[1], rng)
    rows = np.repeat(np.arange(4000), repeats)
    weighted = Labels(truth, LOG_PRIORS, repeats / repeats.mean())
    expected, _ = fit_weights(logs[..., rows], labelled(truth[rows]), np.zeros(2), 20)
    np.testing.assert_allclose(fit_weights(logs, weighted, np.zeros(2), 20)[0], expected, 2e-3)
    rows = np.repeat(np.arange(4000), 6)
    copies = Labels(truth[rows], LOG_PRIORS, np.ones(len(rows)), rows)
    assert copies.effective_size(logs[0][:, rows]) == pytest.approx(4000)


def test_folds_are_stratified_and_train_on_every_class():
    truth = np.repeat([0, 1, 2, 3], [100, 50, 2, 1])
    folds = inner_folds(Splitter(truth), 0)
    assert sorted(np.concatenate([fold.held_out for fold in folds])) == list(range(152))
    for fold in folds:
        assert set(truth[fold.train]) == {0, 1, 2, 3}
        assert not set(fold.train) & set(fold.held_out)
        assert np.bincount(truth[fold.held_out])[:2].tolist() == [20, 10]
