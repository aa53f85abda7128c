import json
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.stats import binom

import rejectwidgets as rw
from rejectwidgets.analysis.threshold import Threshold

CLASSES = ["billing", "fraud", "legal", "login"]
SHARES, OVERCONFIDENCE = [0.45, 0.15, 0.003, 0.397], np.array([1, 2.5, 1, 1])


def tickets(rng, n_rows, overconfidence=OVERCONFIDENCE):
    """Doubt is uniform up to 0.4, and a label is wrong `overconfidence` times as often as that."""
    label, doubt = rng.choice(4, n_rows, p=SHARES), rng.uniform(0, 0.4, n_rows)
    wrong = rng.random(n_rows) < doubt * overconfidence[label]
    proba = np.where(np.arange(4) == label[:, None], 1 - doubt[:, None], doubt[:, None] / 3)
    y = (label + wrong * rng.integers(1, 4, n_rows)) % 4
    return np.array(CLASSES)[y], pd.DataFrame(proba, columns=CLASSES)


def reach(theta):
    return np.clip(list(theta.values()) if isinstance(theta, dict) else [theta] * 4, 0, 0.4)


def true_cost(theta, overconfidence):
    edge = reach(theta)
    return SHARES @ (overconfidence * edge**2 / 2 + 0.2 * (0.4 - edge)) / 0.4


def test_the_bound_holds_for_all_classes_at_once_where_the_common_one_fails_one():
    rng, own, common = np.random.default_rng(0), [], []
    for _ in range(400):
        rows = tickets(rng, 6000)
        own.append(reach(rw.choose_threshold(*rows, max_risk=0.15, per_class=True).theta))
        common.append(reach(rw.choose_threshold(*rows, max_risk=0.15).theta))
    broken = [np.mean((OVERCONFIDENCE * edges / 2 > 0.15).any(axis=1)) for edges in (own, common)]
    assert broken[0] <= 0.05 and broken[1] > 0.9
    assert np.mean(own, axis=0) @ SHARES / 0.4 > 0.5


def test_a_class_with_too_few_rows_goes_to_review_whole_and_the_result_says_so():
    y, proba = tickets(np.random.default_rng(0), 6000, np.array([1, 50, 1, 1]))
    chosen = rw.choose_threshold(y, proba, max_risk=0.15, per_class=True)
    assert (
        chosen.too_few == ("legal",) and chosen.theta["fraud"] == chosen.theta["legal"] == -np.inf
    )
    assert "['legal'] goes to review (too few rows)" in chosen.description
    assert "['fraud'] goes to review (no θ" in chosen.description
    decisions = rw.decide(proba, theta=chosen.theta)
    assert decisions["rejected"].equals(decisions["doubt"] > decisions["label"].map(chosen.theta))
    report = rw.evaluate(y, proba, theta=chosen.theta)
    assert (report.cost, report.coverage, report.risk) == approx(
        (chosen.cost, chosen.coverage, chosen.risk)
    )
    accepted = report.cases.query("not rejected").groupby("label")["wrong"].mean()
    assert report.by_class["risk"].dropna().to_dict() == approx(accepted.to_dict())
    assert (
        Threshold.from_document(json.loads(json.dumps(chosen.to_document(), allow_nan=False)))
        == chosen
    )


@pytest.mark.parametrize(("overconfidence", "most"), [(OVERCONFIDENCE, 0.98), (np.ones(4), 1.01)])
def test_the_cheapest_gain_where_a_class_differs_and_lose_little_where_none_does(
    overconfidence, most
):
    rng, costs = np.random.default_rng(0), []
    for _ in range(100):
        rows = tickets(rng, 2000, overconfidence)
        own, common = (rw.choose_threshold(*rows, per_class=each).theta for each in (True, False))
        costs.append([true_cost(theta, overconfidence) for theta in (own, common)])
    own, common = np.mean(costs, axis=0)
    assert own < most * common


def test_a_rare_class_stays_near_the_common_theta():
    rng, shrunk, alone = np.random.default_rng(0), [], []
    for _ in range(100):
        y, proba = tickets(rng, 2000)
        rare = (proba.idxmax(axis=1) == "legal").to_numpy()  # about six rows
        common = rw.choose_threshold(y, proba).theta
        shrunk.append(rw.choose_threshold(y, proba, per_class=True).theta["legal"] - common)
        if rare.any():
            alone.append(rw.choose_threshold(y[rare], proba[rare]).theta - common)
    assert np.abs(shrunk).mean() < np.abs(alone).mean() / 4


def test_a_class_whose_doubts_are_all_tiny_but_wrong_is_still_rejected():
    y, p = [0] * 1000 + [0, 1] * 200, [0.05] * 1000 + [0.999] * 400
    chosen = rw.choose_threshold(y, p, per_class=True)
    assert rw.decide([0.05, 0.999], theta=chosen.theta)["rejected"].tolist() == [False, True]


@pytest.mark.parametrize("capacity", [0, 0.1, 0.3])
def test_a_capacity_is_for_the_whole_queue(capacity):
    y, proba = tickets(np.random.default_rng(0), 3000)
    chosen = rw.choose_threshold(y, proba, max_reject_rate=capacity, per_class=True)
    assert 1 - rw.evaluate(y, proba, theta=chosen.theta).coverage == approx(capacity, abs=1e-9)
    assert chosen.theta["fraud"] < chosen.theta["login"]


def test_a_miss_rate_binds_the_other_labels_and_combines_with_the_risk():
    y, proba = tickets(np.random.default_rng(0), 6000)
    wish = {"max_miss_rate": 0.05, "positive": "fraud", "per_class": True}
    alone, both = (rw.choose_threshold(y, proba, max_risk=risk, **wish) for risk in (None, 0.18))
    assert alone.theta["fraud"] == np.inf and both.theta["login"] <= alone.theta["login"] < 0.4
    report = rw.evaluate(y, proba, theta=both.theta, positive="fraud")
    assert report.miss_rate < 0.05 and report.by_class["risk"].max() < 0.18


def test_copies_of_a_row_add_nothing():
    y, proba = tickets(np.random.default_rng(0), 2000)
    rows = np.repeat(np.arange(2000), 5)
    once = rw.choose_threshold(y, proba, max_risk=0.15, per_class=True)
    often = rw.choose_threshold(
        y[rows], proba.iloc[rows], max_risk=0.15, per_class=True, groups=rows
    )
    assert often.theta == once.theta


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"max_risk": 0.001}, "for any one class"),
        ({"max_risk": 0.15, "max_reject_rate": 0.05}, "more than the capacity"),
        ({"costs": rw.Costs(reject=None)}, "no reject option"),
        ({"per_class": "yes"}, "True or False"),
    ],
)
def test_a_refusal_names_the_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        rw.choose_threshold(
            *tickets(np.random.default_rng(0), 3000), **{"per_class": True} | options
        )


def test_given_thetas_must_name_every_class():
    with pytest.raises(ValueError, match=r"for all of \[0, 1"):
        rw.decide([0.3], theta={0: 0.1})


def ten_classes(n_each, wrong_ranks):
    """Each label is given to as many rows, and is wrong at these ranks of doubt."""
    label, rank = np.divmod(np.arange(10 * n_each), n_each)
    doubt = 0.4 * (rank[:, None] + 1) / n_each
    proba = np.where(np.arange(10) == label[:, None], 1 - doubt, doubt / 9)
    return (label + np.isin(rank, wrong_ranks)) % 10, proba


def test_a_few_doubtful_errors_do_not_have_a_class_refused_whole():
    rows = ten_classes(78, [75, 76, 77])
    for bound in np.arange(0.07, 0.2, 0.005):
        assert (1 - bound) ** 75 < 0.05 / 10  # the exact test of the 75 surest, after Bonferroni
        assert rw.choose_threshold(*rows, max_risk=bound, per_class=True).coverage >= 75 / 78 - 1e-9


def test_a_confident_error_does_not_either_where_all_rows_pass():
    assert rw.choose_threshold(*ten_classes(150, [0]), max_risk=0.1, per_class=True).coverage == 1


@pytest.mark.parametrize("n_each", [60, 150])
def test_small_classes_whose_risk_is_just_too_high_are_seldom_certified(n_each):
    rng, (label, proba), certified = np.random.default_rng(0), ten_classes(n_each, []), 0
    for _ in range(200):
        y = (label + (rng.random(len(label)) < 0.101)) % 10
        with suppress(ValueError):
            certified += bool(rw.choose_threshold(y, proba, max_risk=0.1, per_class=True))
    assert binom.sf(certified - 1, 200, 0.05) > 0.05


def test_a_class_with_the_rows_but_too_many_errors_is_refused_for_its_errors():
    with pytest.raises(ValueError, match=r"takes 51 accepted rows or more.*lowest risk.*is 19\."):
        rw.choose_threshold(*ten_classes(84, range(0, 80, 5)), max_risk=0.1, per_class=True)
