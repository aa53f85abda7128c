import numpy as np
import pytest
from scipy.stats import binom, fisher_exact

from rejectwidgets.core.alarms import (
    HORIZON,
    ODDS_RATIOS,
    audits_to_notice,
    first_risk_alarm,
    rise_p_value,
    sample_interval,
    total_variation,
    upper_limit,
)


def alarm(errors, audits, order=None, bound=0.08):
    order = range(len(errors)) if order is None else order
    return first_risk_alarm([(b, audits, errors[b]) for b in order], len(errors), bound, 0.05)


def test_the_alarm_fires_where_the_mixture_of_binomial_likelihoods_reaches_twenty():
    rng, odds = np.random.default_rng(0), ODDS_RATIOS * 0.08 / 0.92
    fired = []
    for errors in rng.binomial(50, 0.13, (20, 8)):
        ratios = binom.pmf(errors[:, None], 50, odds / (1 + odds))
        ratios /= binom.pmf(errors[:, None], 50, 0.08)
        prior = -np.diff(HORIZON / (HORIZON + np.arange(9)))
        evidence = [
            sum(prior[k] * ratios[k : t + 1].prod(axis=0).mean() for k in range(8))
            for t in range(8)
        ]
        expected = next((t for t in range(8) if evidence[t] >= 20), None)
        assert (alarm(errors, 50) or [None])[0] == expected
        fired.append(expected is not None)
    assert any(fired) and not all(fired)


@pytest.mark.parametrize("late", [False, True])
def test_false_alarms_at_the_bound_are_rare_in_whatever_order_answers_come(late):
    rng = np.random.default_rng(1)
    runs = rng.binomial(100, 0.08, (300, 50))
    fired = [alarm(errors, 100, rng.permutation(50) if late else None) for errors in runs]
    assert np.mean([found is not None for found in fired]) <= 0.05


def test_false_alarms_are_rare_under_a_bound_that_is_itself_estimated():
    rng = np.random.default_rng(5)
    bounds = [upper_limit(errors, 200, 0.025) for errors in rng.binomial(200, 0.08, 200)]
    runs = ([(b, 100, e) for b, e in enumerate(rng.binomial(100, 0.08, 50))] for _ in bounds)
    fired = [first_risk_alarm(run, 50, b, 0.025) for run, b in zip(runs, bounds, strict=True)]
    assert np.mean([found is not None for found in fired]) <= 0.05


@pytest.mark.parametrize("start", [0, 25, 100])
def test_a_rise_from_7_to_16_percent_is_found_within_a_median_of_four_batches(start):
    rng = np.random.default_rng(2)
    risks = np.where(np.arange(start + 15) < start, 0.07, 0.16)
    found = np.array([alarm(rng.binomial(100, risks), 100) for _ in range(60)])
    assert np.median(found[:, 0] - start + 1) <= 4
    assert np.median(found[:, 1]) == start


@pytest.mark.parametrize("risk", [0.11, 0.16, 0.4])
def test_the_audits_said_to_be_needed_are_enough_and_half_of_them_are_not(risk):
    rng, needed = np.random.default_rng(3), audits_to_notice(risk, 0.08, 0.05, 0.8)

    def power(audits):
        return np.mean([alarm([e], audits) is not None for e in rng.binomial(audits, risk, 500)])

    assert power(needed) > 0.76 and power(needed // 2) < 0.6


def test_a_rise_too_slight_to_notice_has_no_figure():
    assert audits_to_notice(0.081, 0.08, 0.05, 0.8) is None


@pytest.mark.parametrize("counts", [(9, 40, 20, 300), (0, 10, 0, 50), (10, 10, 0, 50)])
def test_the_p_value_is_fishers(counts):
    k, n, k0, n0 = counts
    expected = fisher_exact([[k, n - k], [k0, n0 - k0]], alternative="greater").pvalue
    assert rise_p_value(*counts) == pytest.approx(expected)


def test_total_variation_is_free_of_the_noise_of_many_bins():
    large = 10**8 * np.array([[3, 1, 0], [20, 20, 40]])
    assert total_variation(*large) == pytest.approx(0.5, abs=1e-3)
    assert total_variation(np.array([9, 0]), np.array([0, 500])) == 1
    assert np.isnan(total_variation(np.zeros(2), np.ones(2)))
    rng = np.random.default_rng(4)
    unchanged = [rng.multinomial([200, 2000], np.full(50, 0.02)) for _ in range(50)]
    assert np.mean([total_variation(*pair) for pair in unchanged]) < 0.02  # and 0.2 with the noise


@pytest.mark.parametrize("risk", [0.01, 0.08, 0.3])
@pytest.mark.parametrize("audits", [10, 100])
def test_the_interval_holds_the_risk(risk, audits):
    errors = np.arange(audits + 1)
    _, low, high = sample_interval(*map(np.array, (audits, errors, errors, 0, 0, 1)))
    assert binom.pmf(errors, audits, risk) @ ((low <= risk) & (risk <= high)) > 0.935


def test_the_interval_is_agresti_and_coulls_and_widens_for_unknown_values():
    def interval(known, errors, unknown):
        return sample_interval(*map(np.array, (known, errors, errors, unknown, 0, 1)))

    share = (7 + 1.96**2 / 2) / (100 + 1.96**2)
    margin = 1.96 * np.sqrt(share * (1 - share) / (100 + 1.96**2))
    assert interval(100, 7, 0) == pytest.approx([0.07, share - margin, share + margin], abs=1e-5)
    assert interval(90, 7, 10)[1:] == pytest.approx(
        [interval(100, 7, 0)[1], interval(100, 17, 0)[2]]
    )
