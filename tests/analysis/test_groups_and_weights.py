"""Figures, intervals and guarantees on rows that belong together, or that carry weights."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit, logit
from scipy.stats import binomtest, norm
from sklearn.metrics import roc_auc_score

import rejectwidgets as rw
from rejectwidgets.analysis.report import cost_difference
from rejectwidgets.core.curves import Ranking
from rejectwidgets.core.guarantee import rate_counts, risk_counts
from rejectwidgets.core.roc import auc_influence

SIZES = np.arange(1, 21)


def mean_margin(sizes, related):
    return np.where(sizes > 15, 0.6, 1.25) if related else np.ones(len(sizes))


def patients(rng, n_groups, related=False, alike=0.7):
    """Groups of 1 to 20 rows, of one class each. If `related`, the large ones are harder."""
    sizes = rng.choice(SIZES, n_groups)
    groups = np.repeat(np.arange(n_groups), sizes)
    shared = mean_margin(sizes, related) + np.sqrt(alike) * rng.normal(size=n_groups)
    margin = shared[groups] + np.sqrt(1 - alike) * rng.normal(size=len(groups))
    y = rng.integers(2, size=n_groups)[groups]
    return y, expit(2 * margin * (2 * y - 1)), groups


def true_shares(theta, related=False):
    """Of all cases, those that are accepted, and those that are accepted and wrong."""
    edge = logit(1 - np.clip(np.atleast_1d(theta), 0, 0.5))[:, None] / 2
    mean, cases = mean_margin(SIZES, related), SIZES / SIZES.sum()
    wrong = norm.sf(edge + mean) @ cases
    return norm.sf(edge - mean) @ cases + wrong, wrong


def theta_or_zero(y, p, **options):
    try:
        return rw.choose_threshold(y, p, **options).theta
    except ValueError:
        return 0.0


@pytest.mark.parametrize("related", [False, True])
def test_the_risk_guarantee_holds_for_the_cases_of_new_groups(related):
    rng, thetas = np.random.default_rng(0), []
    for _ in range(400):
        y, p, groups = patients(rng, 400, related)
        one = np.unique(groups, return_index=True)[1]
        grouped = theta_or_zero(y, p, max_risk=0.08, groups=groups)
        thetas.append([grouped, theta_or_zero(y[one], p[one], max_risk=0.08)])
    (coverage, wrong), (one_coverage, one_wrong) = (
        true_shares(column, related) for column in np.transpose(thetas)
    )
    assert np.mean(wrong > 0.08 * coverage) <= 0.05
    if related:  # one row a group gives large groups too little say, and so is no guarantee
        assert np.mean(one_wrong > 0.08 * one_coverage) > 0.1 and coverage.mean() > 0.3
    else:
        assert coverage.mean() >= one_coverage.mean()


def test_the_miss_rate_guarantee_holds_for_the_cases_of_new_groups():
    rng, options = np.random.default_rng(0), {"max_miss_rate": 0.08, "positive": 1}
    samples = (patients(rng, 400) for _ in range(400))
    missed = true_shares([theta_or_zero(y, p, groups=g, **options) for y, p, g in samples])[1]
    assert np.mean(missed > 0.08) <= 0.05 and missed.mean() > 0.045


def test_the_risk_guarantee_holds_where_rows_were_sampled_with_unequal_chances():
    rng, thetas = np.random.default_rng(0), []
    for _ in range(400):
        y = rng.integers(2, size=6000)
        p = expit(2 * rng.normal(2 * y - 1))
        chance = np.where((p > 0.5) == y, 0.25, 1)  # errors are collected, and the rest sampled
        kept = rng.random(6000) < chance
        thetas.append(
            theta_or_zero(y[kept], p[kept], max_risk=0.08, sample_weight=1 / chance[kept])
        )
    coverage, wrong = true_shares(thetas)
    assert np.mean(wrong > 0.08 * coverage) <= 0.05 and coverage.mean() > 0.55


@pytest.mark.parametrize(("related", "alike"), [(False, 0.9), (True, 0.7), (False, 0.2)])
def test_intervals_hold_the_truth_for_new_groups_and_are_not_wide(related, alike):
    rng = np.random.default_rng(0)
    ((coverage,), (wrong,)), (all_wrong,) = true_shares(0.2, related), true_shares(1, related)[1]
    mean, cases = mean_margin(SIZES, related), SIZES / SIZES.sum()
    truths = {"cost": wrong + 0.2 * (1 - coverage), "coverage": coverage, "risk": wrong / coverage}
    truths |= {
        "miss_rate": wrong,
        "auc": cases @ norm.cdf(np.add.outer(mean, mean) / 2**0.5) @ cases,
    }
    true = np.array([*truths.values(), truths["cost"] - all_wrong])
    intervals, values = [], []
    for _ in range(300):
        y, p, groups = patients(rng, 150, related, alike)
        report, never = (rw.evaluate(y, p, groups=groups, theta=theta) for theta in (0.2, 1))
        intervals.append([*map(report.interval, truths), cost_difference(report, never)])
        values.append([*(getattr(report, name) for name in truths), report.cost - never.cost])
    low, high = np.moveaxis(intervals, 2, 0)
    assert ((low <= true) & (true <= high)).mean(axis=0).min() >= 0.93
    assert ((high - low).mean(axis=0) < 1.5 * 2 * 1.96 * np.std(values, axis=0)).all()


def test_copies_of_a_row_add_nothing():
    y, p, _ = patients(np.random.default_rng(0), 60, alike=0)
    copies = {"y": np.repeat(y, 7), "proba": np.repeat(p, 7), "groups": np.repeat(range(len(y)), 7)}
    assert (
        rw.choose_threshold(**copies, max_risk=0.1).theta
        == rw.choose_threshold(y, p, max_risk=0.1).theta
    )
    once, often = rw.evaluate(y, p), rw.evaluate(**copies)
    assert often.intervals.to_numpy() == approx(once.intervals.to_numpy(), abs=1e-3)
    bounds = ["low", "high"]
    assert often.calibration[bounds].to_numpy() == approx(once.calibration[bounds].to_numpy())


def test_the_running_counts_are_those_of_each_threshold_alone():
    rng = np.random.default_rng(0)
    doubt, groups = rng.integers(8, size=200), rng.integers(30, size=200)
    wrong, weights = rng.random(200) < 0.3, rng.uniform(1, 3, 200)
    ranking = Ranking(doubt.astype(float))
    risk, rate = (count(ranking, wrong, weights, groups) for count in (risk_counts, rate_counts))
    for counts, is_risk in ((risk, True), (rate, False)):
        expected = []
        for theta in range(8):
            tried = weights * ((doubt <= theta) | (not is_risk))
            t, f = np.bincount(groups, tried), np.bincount(groups, tried * wrong * (doubt <= theta))
            share, size = f.sum() / t.sum(), t @ t / t.sum()
            spread = ((f - share * t) ** 2).sum() + 2 * size**2
            trials = t.sum() * (f.sum() * (1 - share) + 2 * size) / spread
            expected.append((share, min(trials, tried.sum() ** 2 / (tried @ tried))))
        shares, trials = np.transpose(expected)
        assert counts.failures[1:] / counts.trials[1:] == approx(shares)
        discount = counts.trials[1:] / trials
        assert discount == approx(discount[0]) and 0.7 < discount[0] < 1


def test_weights_give_the_figures_of_repeated_rows_whatever_their_unit():
    rng = np.random.default_rng(0)
    y, p, _ = patients(rng, 50)
    times, priors = rng.integers(4, size=len(y)), {0: 0.8, 1: 0.2}
    for options in ({}, {"priors": priors}):
        repeated = rw.evaluate(np.repeat(y, times), np.repeat(p, times), **options)
        report, scaled = (rw.evaluate(y, p, sample_weight=times * k, **options) for k in (1, 1e-9))
        assert report.intervals["value"].tolist() == approx(repeated.intervals["value"].tolist())
        assert (report.aurc, report.never_reject_cost) == approx(
            (repeated.aurc, repeated.never_reject_cost)
        )
        assert report.calibration["observed"].tolist() == approx(
            repeated.calibration["observed"].tolist()
        )
        assert scaled.intervals.to_numpy() == approx(report.intervals.to_numpy())
    assert rw.evaluate(y, p, sample_weight=times).auc == approx(
        roc_auc_score(y, p, sample_weight=times)
    )
    cheapest = rw.choose_threshold(np.repeat(y, times), np.repeat(p, times))
    assert rw.choose_threshold(y, p, sample_weight=times).cost == approx(cheapest.cost)


def test_every_rate_has_an_interval_near_wilsons():
    y, p, _ = patients(np.random.default_rng(0), 100, alike=0)
    report = rw.evaluate(y, p, positive=1, confidence=0.9)
    (passes, alarms), (misses, hits) = report.confusion.to_numpy()
    counts = {
        "coverage": (passes + alarms + misses + hits, len(y)),
        "risk": (alarms + misses, passes + alarms + misses + hits),
        "sensitivity": (hits, y.sum()),
        "false_alarm_rate": (alarms, (1 - y).sum()),
        "negatives_rejected": (report.rejected[0], (1 - y).sum()),
        "miss_rate_of_accepted": (misses, misses + hits),
        "specificity_of_accepted": (passes, passes + alarms),
    }
    for name, (k, n) in counts.items():
        wilson = binomtest(int(k), int(n)).proportion_ci(0.9, "wilson")
        assert report.intervals.loc[name].tolist() == approx([k / n, *wilson], abs=5e-4)
    assert np.isnan(rw.evaluate(y, p, theta=-1).intervals.loc["risk"]).all()
    with pytest.raises(ValueError, match=r"Choose from \['cost'"):
        report.interval("recall")


def test_the_aucs_variance_is_delongs_and_a_perfect_ranking_is_not_sure():
    rng = np.random.default_rng(0)
    positive = rng.random(80) < 0.3
    score = rng.normal(positive).round(1)
    wins = (np.sign(np.subtract.outer(score[positive], score[~positive])) + 1) / 2
    variance = wins.mean(axis=1).var() / len(wins) + wins.mean(axis=0).var() / len(wins.T)
    assert (auc_influence(score, positive, np.ones(80)) ** 2).sum() == approx(variance)
    low, high = rw.evaluate([0] * 50 + [1] * 10, np.linspace(0, 1, 60)).interval("auc")
    assert 0.6 < low < 0.9 and high == 1
    assert np.isnan(rw.evaluate([1, 1], [0.2, 0.9]).interval("auc")).all()


def test_a_few_large_stakes_widen_the_interval_and_are_warned_of():
    rng, costs = np.random.default_rng(0), rw.Costs(reject=4)

    def report(n_rows, sigma):
        y = rng.integers(2, size=n_rows)
        overconfident = expit(6 * rng.normal(2 * y - 1)).round(1)
        return rw.evaluate(y, overconfident, costs, stakes=rng.lognormal(3, sigma, n_rows))

    true, reports = report(1_000_000, 2).cost, [report(500, 2) for _ in range(200)]
    assert np.mean([low <= true <= high for low, high in (r.cost_interval for r in reports)]) > 0.93
    assert np.mean(["stakes" in "".join(r.caveats) for r in reports]) > 0.9
    assert not any(report(500, 0.7).caveats for _ in range(20))


def test_few_groups_and_top_heavy_weights_are_warned_of():
    y, p, groups = patients(np.random.default_rng(0), 100)
    assert rw.evaluate(y, p, groups=groups, sample_weight=1 + groups % 3).caveats == ()
    [caveat] = rw.evaluate(y, p, groups=groups % 8).caveats
    assert "only 8 groups" in caveat
    [caveat] = rw.evaluate(y, p, sample_weight=np.where(groups, 1, 1000)).caveats
    assert "A few weights" in caveat
    low, high = rw.evaluate(y, p, groups=["all"] * len(y)).cost_interval
    assert low < 0.01 and high > 0.9


def test_a_refusal_counts_groups():
    rows = {"y": [1] * 1000, "proba": [0.99] * 1000, "groups": np.arange(1000) // 25}
    with pytest.raises(
        ValueError, match=r"on 40 groups: even with no errors it takes 59 accepted groups"
    ):
        rw.choose_threshold(**rows, max_risk=0.05)
    with pytest.raises(ValueError, match=r"on 40 groups of that class"):
        rw.choose_threshold(**rows, max_miss_rate=0.05, positive=1)
    with pytest.raises(ValueError, match=r"on 0 groups of that class"):
        rw.choose_threshold(**rows, max_miss_rate=0.05, positive=0)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"groups": ["a", None]}, "no group, the first being row 1"),
        ({"groups": "patient"}, "Give a column"),
        ({"groups": pd.Series([1, 2, 3])}, "3 rows"),
        ({"sample_weight": [1, -1]}, "negative"),
        ({"sample_weight": [0, 0]}, "Every sample_weight is 0"),
        ({"sample_priors": {"nonsense": 7}}, "for the classes .0, 1"),
        ({"sample_priors": {0: 0.5, 1: 0.5}}, "priors="),
    ],
)
@pytest.mark.parametrize("function", [rw.evaluate, rw.choose_threshold])
def test_bad_input_names_the_cause(function, options, cause):
    with pytest.raises(ValueError, match=cause):
        function([0, 1], [0.1, 0.9], **options)
