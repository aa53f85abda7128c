"""Guarantees on answers to every rejected case and to a random share of the accepted ones."""

import re
from contextlib import suppress

import numpy as np
import pytest
from scipy.special import expit, logit
from scipy.stats import binom, norm

import rejectwidgets as rw
from rejectwidgets.core.curves import Ranking
from rejectwidgets.core.guarantee import Bets

MISSES = {"max_miss_rate": 0.1, "positive": 1}


def answers(rng, n_cases, prior, audit):
    y = (rng.random(n_cases) < prior).astype(int)
    p = expit(2 * rng.normal(2 * y - 1) + logit(prior))
    chance = np.where(np.minimum(p, 1 - p) > 0.05, 1, audit)
    seen = rng.random(n_cases) < chance
    return {"y": y[seen], "proba": p[seen], "sample_weight": 1 / chance[seen]}


def true_miss_rates(n_cases, prior, audit, runs):
    """Those of the runs that are certified."""
    rng, thetas = np.random.default_rng(0), []
    for _ in range(runs):
        with suppress(ValueError):
            thetas.append(
                rw.choose_threshold(**answers(rng, n_cases, prior, audit), **MISSES).theta
            )
    return norm.cdf((logit(np.array(thetas)) - logit(prior)) / 2 - 1)


def test_heavy_misses_that_were_not_drawn_give_no_false_guarantee():
    assert np.sum(true_miss_rates(8000, 0.02, 0.02, runs=100) > 0.1) <= 5


@pytest.mark.parametrize("n_cases", [8000, 40_000])
def test_enough_audits_certify_a_useful_theta(n_cases):
    missed = true_miss_rates(n_cases, 0.1, 0.25, runs=60)
    assert len(missed) >= 48 and np.sum(missed > 0.1) <= 3 and missed.mean() > 0.04


@pytest.mark.parametrize("light", [0.02, 0.5, 1])
def test_the_betting_test_keeps_its_level_by_exact_enumeration(light):
    """Every failure is heavy and every other row light, with a weighted rate at the bound."""
    n_rows, ranking = 400, Ranking(np.zeros(400))
    chance = 0.1 * light / (0.9 + 0.1 * light)
    level = 0.0
    for k in range(80):
        failed = np.arange(n_rows) < k
        bets = Bets(ranking, failed, np.where(failed, 1, light), None, of_all=False)
        level += binom.pmf(k, n_rows, chance) * (bets.p_values(0.1, 0.05)[-1] <= 0.05)
    assert level <= 0.05


@pytest.mark.parametrize("asked", [MISSES, {"max_risk": 0.1, "per_class": True}])
def test_the_heaviest_weight_is_that_of_all_rows(asked):
    rows = {"y": [1] * 200 + [0] * 3, "proba": [0.9] * 200 + [0.01] * 3}
    chosen = rw.choose_threshold(**rows, sample_weight=[1] * 200 + [2] * 3, **asked)
    assert "approximately" not in chosen.description
    with pytest.raises(ValueError, match=r"200 rows.*count as 4 of the heaviest weight"):
        rw.choose_threshold(**rows, sample_weight=[1] * 200 + [50] * 3, **asked)


def test_the_rows_that_a_refusal_asks_for_are_enough():
    def choose(n_heavy):
        weights = [50] * n_heavy + [1]
        rows = [1] * len(weights), [0.9] * len(weights)
        return rw.choose_threshold(*rows, sample_weight=weights, **MISSES)

    with pytest.raises(ValueError, match="it takes") as refusal:
        choose(5)
    needed = int(re.search(r"it takes (\d+)", str(refusal.value))[1])
    assert choose(needed).coverage == 1
    with pytest.raises(ValueError, match="it takes"):
        choose(needed - 1)


@pytest.mark.parametrize("asked", [MISSES, {"max_risk": 0.05}])
def test_equal_weights_change_nothing_and_weighted_copies_add_nothing(asked):
    rows = answers(np.random.default_rng(0), 8000, 0.3, 0.25)
    y, p = rows["y"], rows["proba"]
    equal = rw.choose_threshold(y, p, sample_weight=np.full(len(y), 7), **asked)
    assert equal.theta == rw.choose_threshold(y, p, **asked).theta
    each = np.repeat(np.arange(len(y)), 5)
    often = rw.choose_threshold(**{k: v[each] for k, v in rows.items()}, groups=each, **asked)
    assert often.coverage == pytest.approx(rw.choose_threshold(**rows, **asked).coverage, abs=1e-9)
