"""A reviewer's real answers, checked against counting and brute force."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import rejectwidgets as rw
from rejectwidgets.notices import InputError

COSTS = rw.Costs(error=1, reject=0.1)


def cases(n=4000, seed=0):
    """The reviewer errs most where the model is doubtful."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=n)
    p = expit(2.5 * x)
    y, doubt = (rng.random(n) < p).astype(int), np.minimum(p, 1 - p)
    answer = np.where(rng.random(n) < 0.02 + 0.5 * doubt, 1 - y, y)
    return pd.DataFrame({"x": x, "p": p, "y": y, "doubt": doubt, "answer": answer})


def real_cost(rows, rejected, fee=0.1):
    return np.where(rejected, fee + (rows.answer != rows.y), (rows.p > 0.5) != rows.y).mean()


def test_a_rejection_costs_the_fee_and_the_answer_in_every_figure():
    rows = cases()
    costs = rw.Costs(error=1, reject=0.1, reviewer_error=0.3)  # the answers take its place
    report = rw.evaluate(rows.y, rows.p, costs, theta=0.2, reviewer=rows.answer)
    assert report.cost == pytest.approx(real_cost(rows, rows.doubt > 0.2))
    assert report.always_reject_cost == pytest.approx(real_cost(rows, True))
    for point in report.curve.iloc[::400].itertuples():
        assert point.cost == pytest.approx(real_cost(rows, rows.doubt.round(12) > point.theta))
    low, high = report.cost_interval
    assert high - low == pytest.approx(3.92 * report.cases["cost"].sem(), rel=0.02)


def test_a_matrix_and_stakes_price_the_answer():
    rows, matrix = cases(), np.array([[0, 2], [7, 0]])
    stakes = np.random.default_rng(1).uniform(0, 3, len(rows))
    costs = rw.Costs.from_matrix(matrix, [0.3, 0.5])
    found = rw.evaluate(rows.y, rows.p, costs, stakes=stakes, reviewer=rows.answer).cases
    acted_on = np.where(found.rejected, rows.answer, found.label)
    fees = found.rejected * np.where(rows.y, 0.5, 0.3)
    assert np.allclose(found.cost, fees + stakes * matrix[rows.y, acted_on])


def test_a_reviewer_who_never_errs_changes_nothing():
    rows, costs = cases(), rw.Costs(error=5, reject=2, correct=1)
    plain, perfect = (rw.evaluate(rows.y, rows.p, costs, reviewer=r) for r in (None, rows.y))
    assert perfect.cost == pytest.approx(plain.cost)


def test_theta_is_the_cheapest_with_the_answers():
    rows = cases(600)
    chosen = rw.choose_threshold(rows.y, rows.p, COSTS, reviewer=rows.answer)
    best = min(real_cost(rows, rows.doubt > theta) for theta in [-1, *rows.doubt])
    rejected = rw.decide(rows.p, COSTS, theta=chosen.theta).rejected
    assert chosen.cost == pytest.approx(best) == pytest.approx(real_cost(rows, rejected))


def test_answers_on_the_rejected_rows_alone_price_that_theta_and_no_lower_one():
    rows = cases()
    some = rows.answer.where(rows.doubt > 0.3)
    report = rw.evaluate(rows.y, rows.p, COSTS, theta=0.3, reviewer=some)
    whole = rw.evaluate(rows.y, rows.p, COSTS, theta=0.3, reviewer=rows.answer)
    assert (report.cost, report.cost_interval) == (whole.cost, whole.cost_interval)
    assert np.isnan(report.always_reject_cost)
    assert rw.choose_threshold(rows.y, rows.p, COSTS, reviewer=some).theta > 0.299
    with pytest.raises(InputError, match="too few rows of like doubt"):
        rw.evaluate(rows.y, rows.p, COSTS, theta=0.1, reviewer=some)


def test_a_random_share_of_answers_gives_an_interval_that_covers():
    everyone = cases(400_000, seed=999)
    truth, covered = real_cost(everyone, everyone.doubt > 0.1), []
    for seed in range(100):
        rows = cases(1500, seed)
        asked = np.random.default_rng(seed + 1000).random(len(rows)) < 0.1 + 0.4 * rows.doubt
        report = rw.evaluate(rows.y, rows.p, COSTS, reviewer=rows.answer.where(asked))
        covered.append(report.cost_interval[0] < truth < report.cost_interval[1])
    assert np.mean(covered) >= 0.92


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ("(p > 0.5) != y", "only where the model was wrong"),
        ("(p > 0.5) != answer", "corrections only"),
        ("doubt < 0.2", "too few rows of like doubt"),
        ("doubt < 0", "no answer on any row"),
    ],
)
def test_answers_that_cannot_stand_for_the_rest_are_refused(asked, cause):
    rows = cases()
    some = rows.answer.where(rows.eval(asked))
    for function in (rw.evaluate, rw.choose_threshold, rw.Study.from_scores):
        with pytest.raises(InputError, match=cause):
            function(rows.y, rows.p, costs=COSTS, reviewer=some)


def test_an_answer_that_is_no_class_is_refused():
    with pytest.raises(InputError, match=r"\['maybe'\]"):
        rw.evaluate([0, 1], [0.4, 0.6], reviewer=["maybe", 1])


@pytest.mark.parametrize("folds", [None, 3])
def test_a_study_learns_nothing_from_the_answers_but_theta(folds):
    rows = cases()[["x", "y", "answer"]]
    model = LogisticRegression()
    study = rw.Study(rows, "y", costs=COSTS, model=model, reviewer="answer", folds=folds).train()
    assert study.model.columns == ("x",) and 0.17 < study.theta < 0.35  # 0.24 at best
    found = study.evaluate().cases
    acted_on = study.rows()["answer"].where(found.rejected, found.label)
    assert np.allclose(found.cost, 0.1 * found.rejected + (acted_on != found.truth))
    assert study.model.decide(rows).equals(study.decisions("all"))
    queue = rw.review_queue(study, rows, reasons=False)["decision_saving"]
    assert queue.is_monotonic_decreasing and queue.min() >= 0

    study.costs = rw.Costs(error=1, reject=0.3)
    assert study.evaluate().coverage > 0.95
    study.theta = 0.1
    study.theta = None
    assert study.evaluate().coverage > 0.95


def test_a_cascade_says_what_it_saves_against_either_alone():
    rows = cases()
    report = rw.evaluate(rows.y, rows.p, COSTS, theta=0.25, reviewer=rows.answer)
    table, passed_on = report.cascade, rows.doubt > 0.25
    costs = [real_cost(rows, rejected) for rejected in (passed_on, False, True)]
    assert np.allclose(table["cost"], costs)
    assert np.allclose(table["passed_on"], [passed_on.mean(), 0, 1])
    assert np.allclose(table["wrong"], table["cost"] - 0.1 * table["passed_on"])
    assert np.allclose(table["saving"][1:], np.subtract(costs[1:], costs[0]))
    bins = report.errors_by_doubt
    assert bins["rows"].sum() == len(rows)
    assert np.allclose(bins["reviewer"], 0.02 + 0.5 * bins["doubt"], atol=0.06)
    assert np.allclose(bins["saving"], bins["model"] - bins["reviewer"] - 0.1)


@pytest.mark.filterwarnings("ignore:Column")
def test_the_hardest_cases_stay_where_the_reviewer_is_lost_too():
    rng = np.random.default_rng(0)
    chance = rng.random(6000)
    right = rng.random(6000) < chance
    larger = rng.random(6000) < np.where(chance < 0.3, chance, 0.97)
    study = rw.Study.from_confidence(right, chance, costs=rw.Costs(1, 0.2), reviewer=larger)
    decided = study.model.decide([0.1, 0.25, 0.4, 0.6, 0.95, np.nan])
    assert decided["rejected"].tolist() == [False, False, True, True, False, True]
    assert decided["expected_cost"][2] == pytest.approx(0.23, abs=0.05)
    study.adopt_threshold(max_risk=0.2)
    assert study.model.decide([0.1])["rejected"].all()
