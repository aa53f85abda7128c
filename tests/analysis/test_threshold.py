import re

import numpy as np
import pytest
from scipy.special import expit, logit
from scipy.stats import binom, norm

import rejectwidgets as rw
from rejectwidgets.core.guarantee import Counts, certify_rate


def two_gaussians(rng, n_rows, prior=0.5):
    y = (rng.random(n_rows) < prior).astype(int)
    return y, expit(2 * rng.normal(2 * y - 1) + logit(prior))


def true_coverage_and_risk(theta):
    edge = logit(1 - np.minimum(theta, 0.5)) / 2  # cases with |x| beyond it are accepted
    right, wrong = norm.sf(edge - 1), norm.sf(edge + 1)
    return right + wrong, wrong / (right + wrong)


def test_the_risk_guarantee_holds_and_keeps_most_of_an_oracles_coverage():
    rng = np.random.default_rng(0)
    thetas = [
        rw.choose_threshold(*two_gaussians(rng, 2000), max_risk=0.08).theta for _ in range(2000)
    ]
    coverage, risk = true_coverage_and_risk(np.array(thetas))
    assert np.mean(risk > 0.08) <= 0.05
    assert coverage.mean() >= 0.63


def test_a_risk_just_above_the_bound_at_every_theta_is_seldom_certified():
    rng, certified = np.random.default_rng(0), 0
    for _ in range(1000):
        try:
            rw.choose_threshold(
                1 * (rng.random(1000) > 0.101), rng.uniform(0.5, 1, 1000), max_risk=0.1
            )
            certified += 1
        except ValueError as error:
            assert "No θ guarantees" in str(error)
    assert certified <= 50


def test_confident_errors_do_not_hide_a_wider_threshold_that_holds():
    y = np.r_[np.zeros(30, int), np.ones(1970, int)]
    assert rw.choose_threshold(y, np.linspace(1, 0.6, 2000), max_risk=0.05).coverage == 1


def test_the_miss_rate_guarantee_holds_for_a_rare_class():
    rng, options = np.random.default_rng(0), {"max_miss_rate": 0.1, "positive": 1}
    samples = (two_gaussians(rng, 5000, prior=0.02) for _ in range(1000))
    thetas = np.array([rw.choose_threshold(*sample, **options).theta for sample in samples])
    missed = norm.cdf((logit(thetas) - logit(0.02)) / 2 - 1)
    assert np.mean(missed > 0.1) <= 0.05
    assert missed.mean() > 0.04  # it doesn't get there by rejecting everything


def test_the_shortcuts_agree_with_the_exact_binomial_test():
    failures = np.arange(300)
    exact = binom.cdf(failures, 2000, 0.08) <= 0.05
    trials = np.full(300, 2000)
    assert (certify_rate(Counts(failures, trials, trials), 0.08, 0.05) == exact).all()


def test_the_rows_that_it_would_take_are_exactly_enough():
    with pytest.raises(ValueError, match="on 148 rows: even with no errors it takes 149"):
        rw.choose_threshold([1] * 148, [0.9] * 148, max_risk=0.02)
    assert rw.choose_threshold([1] * 149, [0.9] * 149, max_risk=0.02).coverage == 1
    with pytest.raises(ValueError, match=r"on 10 rows of that class.* takes 59"):
        rw.choose_threshold([1] * 10 + [0] * 99, [0.9] * 109, max_miss_rate=0.05, positive=1)


def test_the_estimate_of_rows_at_the_risk_seen_is_enough():
    def choose(n_rows):
        return rw.choose_threshold(1 * (np.arange(n_rows) % 25 > 0), [0.9] * n_rows, max_risk=0.05)

    with pytest.raises(ValueError, match="too few to be sure") as refusal:
        choose(200)
    needed = int(re.search(r"about ([\d,]+) rows", str(refusal.value))[1].replace(",", ""))
    assert choose(needed).coverage == 1
    assert needed < 5000


def test_the_cheapest_theta_corrects_overconfidence():
    y, p = two_gaussians(np.random.default_rng(0), 100_000)
    theta = rw.choose_threshold(y, expit(2 * logit(p))).theta
    assert theta == pytest.approx(expit(2 * logit(0.2)), abs=0.01)


def test_a_capacity_counts_ties():
    y, p = [0, 0, 0, 0, *[1] * 6], [0.55, 0.6, 0.6, 0.6, *[0.99] * 6]
    assert rw.choose_threshold(y, p, max_reject_rate=0.3).coverage == 0.9
    assert rw.choose_threshold(y, p, max_reject_rate=0.4).coverage == 0.6


def test_far_rows_use_up_capacity():
    y, p, far = [1] * 4, [0.99] * 4, [True, False, False, False]
    assert rw.choose_threshold(y, p, far=far, max_reject_rate=0.25).coverage == 0.75
    with pytest.raises(ValueError, match="far from the training data"):
        rw.choose_threshold(y, p, far=far, max_reject_rate=0.2)


def test_constraints_hold_together_or_say_which_clash():
    y, p = two_gaussians(np.random.default_rng(0), 4000)
    choice = rw.choose_threshold(y, p, max_risk=0.08, max_miss_rate=0.04, positive=1)
    report = rw.evaluate(y, p, theta=choice.theta)
    assert report.risk == pytest.approx(choice.risk)
    assert report.risk < 0.08
    assert 0.02 < report.miss_rate < 0.04
    assert choice.description == "Risk at most 8% and at most 4% of 1 missed, with 95% confidence"
    with pytest.raises(ValueError, match="more than the capacity of 10%"):
        rw.choose_threshold(y, p, max_risk=0.08, max_reject_rate=0.1)


def test_a_guarantee_under_priors_is_for_the_population_in_use():
    y, p = two_gaussians(np.random.default_rng(0), 20_000)
    choice = rw.choose_threshold(y, p, max_risk=0.03, priors={0: 0.9, 1: 0.1})
    in_use = two_gaussians(np.random.default_rng(1), 400_000, prior=0.1)
    assert 0.02 < rw.evaluate(*in_use, theta=choice.theta).risk <= 0.03
    assert "approximately" in choice.description


def test_without_a_reject_option_there_is_one_answer():
    y, p = two_gaussians(np.random.default_rng(0), 2000)
    assert rw.choose_threshold(y, p, rw.Costs(reject=None), max_risk=0.3).theta == np.inf
    with pytest.raises(ValueError, match="no reject option"):
        rw.choose_threshold(y, p, rw.Costs(reject=None), max_risk=0.05)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"max_risk": 5}, "0.05 for 5%"),
        ({"max_risk": 0}, "above 0"),
        ({"max_reject_rate": -0.1}, "from 0 to 1"),
        ({"max_miss_rate": 0.1, "positive": 7}, "positive is 7"),
        ({"max_risk": 0.1, "confidence": 1}, "confidence is 1"),
    ],
)
def test_bad_constraints_name_the_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        rw.choose_threshold([0, 1], [0.1, 0.9], **options)


def test_a_share_just_over_the_capacity_is_not_rounded_onto_it():
    y, p, over = np.ones(10_000, int), np.full(10_000, 0.99), np.arange(10_000) < 1001
    with pytest.raises(ValueError, match=r"10\.01% of the cases are far.*capacity of 10%"):
        rw.choose_threshold(y, p, far=over, max_reject_rate=0.1)
    with pytest.raises(ValueError, match=r"10\.01% of the cases must.*capacity of 10%"):
        rw.choose_threshold(y - over, p - 0.3 * over, max_risk=0.01, max_reject_rate=0.1)
