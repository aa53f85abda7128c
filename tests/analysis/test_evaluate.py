import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, norm
from sklearn import metrics
from sklearn.calibration import calibration_curve

import rejectwidgets as rw
from rejectwidgets.analysis.report import cost_difference

# Of each class: accepted and right, accepted and wrong, rejected.
Y = ["ill"] * 5 + ["well"] * 5
P_ILL = [0.9, 0.95, 0.1, 0.5, 0.6, 0.1, 0.05, 0.15, 0.85, 0.4]
LABELS = ["well", "ill"]


def drawn(name, n_rows, seed=0):
    rows = rw.example(name, n_rows=n_rows, random_state=seed)
    return rows["label"], rw.true_posteriors(name, rows)


def test_a_small_report_by_hand():
    report = rw.evaluate(Y, P_ILL, labels=LABELS, positive="ill")
    assert (report.cost, report.coverage, report.risk) == pytest.approx((0.26, 0.7, 2 / 7))
    assert report.confusion.loc[["ill", "well"], ["ill", "well"]].values.tolist() == [
        [2, 1],
        [1, 3],
    ]
    assert report.rejected.to_dict() == {"ill": 2, "well": 1}
    assert report.bill.loc["ill"].tolist() == pytest.approx([0, 0.1, 0.04])
    assert (report.never_reject_cost, report.always_reject_cost) == pytest.approx((0.2, 0.2))


def test_rates_count_rejections_both_ways():
    report = rw.evaluate(Y, P_ILL, labels=LABELS, positive="ill")
    assert (report.sensitivity, report.miss_rate) == (0.4, 0.2)
    assert (report.specificity, report.false_alarm_rate) == (0.6, 0.2)
    accepted = report.rates["of accepted cases"].dropna()
    assert accepted.tolist() == pytest.approx([2 / 3, 1 / 3, 3 / 4, 1 / 4])
    assert report.roc.band == pytest.approx(np.array([[0.2, 0.4], [0.4, 0.8]]))


def test_the_bayes_rule_of_two_gaussians_has_its_known_figures():
    report = rw.evaluate(*drawn("two_gaussians", 200_000))
    assert report.cost == pytest.approx(0.1121, abs=0.002)
    assert report.coverage == pytest.approx(0.666, abs=0.004)
    assert report.auc == pytest.approx(norm.cdf(2**0.5), abs=0.002)


@pytest.mark.filterwarnings("error")
def test_where_all_are_rejected_risk_is_nan_without_a_warning():
    report = rw.evaluate([0, 1], [0.3, 0.8], rw.Costs(reject=0))
    assert (report.cost, report.coverage) == (0, 0)
    assert np.isnan(report.risk)
    assert report.rates["of accepted cases"].isna().all()
    assert report.by_group(["a", "b"]).risk.isna().all()


def test_the_roc_curve_with_tied_scores():
    report = rw.evaluate([0, 0, 1, 1, 0], [0.2, 0.4, 0.8, 1, 1])
    assert report.auc == report.roc.auc == pytest.approx(0.75)
    points = np.c_[report.roc.false_alarm_rate, report.roc.sensitivity]
    assert points[[0, -1]].tolist() == [[0, 0], [1, 1]]


def test_the_cheapest_cut_and_its_iso_cost_line():
    costs = rw.Costs.from_matrix([[0, 10], [20, 0]])
    roc = rw.evaluate([0, 1, 1, 1, 0, 0], [0.65, 0.8, 0.45, 0.3, 0.25, 0.1], costs).roc
    assert 0.25 < roc.cheapest_cut < 0.3
    assert roc.cheapest_point == pytest.approx((1 / 3, 1))
    assert roc.iso_cost_slope == pytest.approx(0.5)
    assert roc.iso_cost_line == pytest.approx(np.array([[0, 5 / 6], [1 / 3, 1]]))


@pytest.mark.parametrize("seed", range(3))
def test_rows_of_one_confidence_enter_the_curve_together(seed):
    y = np.random.default_rng(seed).permutation([0] * 20 + [1] * 80)
    report = rw.evaluate(y, np.full(100, 0.9))
    assert (report.aurc, report.augrc) == pytest.approx((0.2, 0.1))


def test_a_perfect_ranking_has_the_known_areas():
    report = rw.evaluate([1] * 8000 + [0] * 2000, np.linspace(1, 0.6, 10_000))
    assert report.aurc == pytest.approx(0.2 + 0.8 * np.log(0.8), abs=1e-5)
    assert report.augrc == pytest.approx(0.02)


def test_curves_of_three_classes_agree_with_scikit_learn():
    y, proba = drawn("blobs", 600)
    report = rw.evaluate(y, proba, rw.Costs(reject=None), positive="b")
    assert report.auc == pytest.approx(metrics.roc_auc_score(y, proba, multi_class="ovr"))
    assert (report.confusion == metrics.confusion_matrix(y, proba.idxmax(axis=1))).all(axis=None)
    alarms, hits, _ = metrics.roc_curve(y == "b", proba["b"], drop_intermediate=False)
    assert report.roc.false_alarm_rate == pytest.approx(alarms)
    assert report.roc.sensitivity == pytest.approx(hits)
    observed, predicted = calibration_curve(y == "b", proba["b"], n_bins=10)
    assert report.calibration.observed.to_numpy() == pytest.approx(observed)
    assert report.calibration.predicted.to_numpy() == pytest.approx(predicted)
    last = report.calibration.iloc[-1]
    wilson = binomtest(round(last.observed * last.rows), int(last.rows)).proportion_ci(
        method="wilson"
    )
    assert (last.low, last.high) == pytest.approx(wilson)


@pytest.mark.filterwarnings("error")
def test_a_class_without_rows_keeps_its_row_and_column():
    report = rw.evaluate(["a", "b"], [[0.9, 0.1, 0], [0.1, 0.9, 0]], labels="abc", positive="c")
    assert list(report.confusion) == list(report.confusion.index) == ["a", "b", "c"]
    assert report.rejected.tolist() == [0, 0, 0]
    assert report.auc == 1
    assert np.isnan([report.roc.auc, report.sensitivity]).all()


def test_a_class_named_reject_is_not_the_rejections():
    report = rw.evaluate(["reject", "keep"], [0.9, 0.5], labels=["keep", "reject"])
    assert report.confusion.loc["reject", "reject"] == 1
    assert report.rejected.to_dict() == {"keep": 1, "reject": 0}
    assert report.bill.columns.is_unique


def test_priors_weigh_rows_as_repeating_them_would():
    y, p = np.array([0, 0, 0, 1, 1, 1]), np.array([0.1, 0.5, 0.95, 0.97, 0.8, 0.3])
    weighted = rw.evaluate(y, p, priors={0: 0.75, 1: 0.25})
    repeats = np.where(y, 1, 3)
    repeated = rw.evaluate(y.repeat(repeats), (p / (p + 3 * (1 - p))).repeat(repeats))
    for name in ("cost", "coverage", "risk", "aurc", "augrc", "auc"):
        assert getattr(weighted, name) == pytest.approx(getattr(repeated, name))


def test_priors_for_a_class_without_rows_are_warned_of():
    even = {0: 0.5, 1: 0.5}
    with pytest.warns(UserWarning, match="leave out 10.0%"):
        rw.evaluate([0, 0], [0.1, 0.2], priors={0: 0.9, 1: 0.1}, sample_priors=even)


def test_cases_and_groups_are_on_the_callers_index():
    y = pd.Series(Y, index=list("abcdefghij"))
    report = rw.evaluate(y, P_ILL, labels=LABELS)
    assert report.cases.loc["d", ["rejected", "saving", "cost"]].tolist() == [True, 0.3, 0.2]
    groups = report.by_group(pd.Series(["x"] * 5 + [None] * 5, y.index))
    expected = [[5, 2, 0.28, 0.6, 1 / 3], [5, 1, 0.24, 0.8, 0.25]]
    assert groups.to_numpy() == pytest.approx(np.array(expected))


def test_a_later_change_to_the_callers_array_changes_no_figure():
    proba = np.array([[0.9, 0.1], [0.2, 0.8]])
    report = rw.evaluate([0, 1], proba)
    proba[:] = proba[::-1].copy()
    assert report.auc == 1


def test_the_interval_of_an_error_rate_is_agresti_and_coulls():
    report = rw.evaluate([0] * 7 + [1] * 93, [0.9] * 100, rw.Costs(reject=None))
    z = norm.ppf(0.975)
    centre = (7 + z**2 / 2) / (100 + z**2)
    margin = z * np.sqrt(centre * (1 - centre) / (100 + z**2))
    assert report.cost_interval == pytest.approx((centre - margin, centre + margin))


def simulated(rng, n_rows, prior):
    y = (rng.random(n_rows) < prior).astype(int)
    return y, 1 / (1 + (1 - prior) / prior * np.exp(-2 * rng.normal(2 * y - 1)))


@pytest.mark.parametrize(
    ("prior", "costs"), [(0.5, rw.Costs()), (0.02, rw.Costs.from_matrix([[0, 10], [500, 0]], 3))]
)
def test_intervals_hold_the_true_cost_and_difference_even_where_dear_errors_are_rare(prior, costs):
    def both(n_rows):
        y, p = simulated(rng, n_rows, prior)
        return rw.evaluate(y, p, costs), rw.evaluate(y, p, costs, theta=0.3)

    rng = np.random.default_rng(0)
    bayes, other = (report.cost for report in both(1_000_000))
    held = []
    for first, second in (both(300) for _ in range(400)):
        (low, high), (least, most) = first.cost_interval, cost_difference(second, first)
        held.append([low <= bayes <= high, least <= other - bayes <= most])
    assert (np.mean(held, axis=0) >= 0.93).all()


def test_pairing_narrows_the_interval_of_a_difference():
    y, proba = drawn("two_gaussians", 5000)
    first, second = rw.evaluate(y, proba), rw.evaluate(y, proba, theta=0.21)
    assert np.ptp(cost_difference(second, first)) < np.ptp(first.cost_interval) / 3


@pytest.mark.parametrize(
    ("y", "proba", "options", "cause"),
    [
        ([0, 1, 1], [0.2, 0.8], {}, "y has 3 rows and proba has 2"),
        (["a", "b"], [0.2, 0.8], {}, "labels="),
        ([-1, 1], [0.2, 0.8], {}, "labels="),
        (["a", "c"], [0.2, 0.8], {"labels": "ab"}, r"unknown labels \['c'\]"),
        ([0, None], [0.2, 0.8], {}, "missing labels"),
        (pd.Series([0, 1]), pd.Series([0.2, 0.8], [1, 0]), {}, "different indexes"),
        (np.eye(2), [0.2, 0.8], {}, "Give a column"),
        ([], [], {}, "no rows"),
        ([0, 1], [0.2, 0.8], {"positive": 2}, "one of the classes"),
        ([0, 1], [0.2, 0.8], {"confidence": 95}, "above 0 and below 1"),
    ],
)
def test_bad_input_names_the_cause(y, proba, options, cause):
    with pytest.raises(ValueError, match=cause):
        rw.evaluate(y, proba, **options)
