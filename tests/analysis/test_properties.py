"""The rule and the threshold search, held to brute force on small problems full of ties."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import rejectwidgets as rw

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=80)
FIGURES = ("cost", "coverage", "risk", "aurc", "augrc", "auc")


class Problem(NamedTuple):
    y: np.ndarray
    proba: np.ndarray
    matrix: np.ndarray
    fees: np.ndarray
    stakes: np.ndarray
    reviewer_error: float

    def costs(self, unit=1, offset=0):
        matrix, fees = self.matrix * unit + offset, self.fees * unit + offset
        return rw.Costs.from_matrix(matrix, fees, reviewer_error=self.reviewer_error)

    def price(self, row, truth, action):
        """What one action costs, straight from the definitions; the last action is a review."""
        labels = range(len(self.matrix))
        if action in labels:
            return self.matrix[truth, action] * (1 if action == truth else self.stakes[row])
        wrong = np.mean([self.price(row, truth, label) for label in labels if label != truth])
        return self.fees[truth] + self.reviewer_error * (wrong - self.matrix[truth, truth])

    def report(self, **options):
        return rw.evaluate(self.y, self.proba, self.costs(), stakes=self.stakes, **options)


@st.composite
def problems(draw):
    n_rows, n_classes = draw(st.integers(1, 12)), draw(st.integers(2, 4))

    def whole(shape, low, high):
        return draw(arrays(int, shape, elements=st.integers(low, high), fill=st.nothing()))

    votes = whole((n_rows, n_classes), 0, 6)
    votes[votes.sum(axis=1) == 0] = 1
    matrix = whole((n_classes, n_classes), 2, 20)
    np.fill_diagonal(matrix, whole(n_classes, -2, 1))
    return Problem(
        y=whole(n_rows, 0, n_classes - 1),
        proba=votes / votes.sum(axis=1, keepdims=True),
        matrix=matrix,
        fees=whole(n_classes, 0, 6),
        stakes=whole(n_rows, 0, 5) if draw(st.booleans()) else np.ones(n_rows),
        reviewer_error=draw(st.sampled_from([0, 0.1])),
    )


def figures(report):
    return [getattr(report, name) for name in FIGURES]


@seeded
@given(problems())
def test_no_action_is_cheaper_than_the_one_taken_at_the_bayes_value(problem):
    decided = rw.decide(problem.proba, problem.costs(), stakes=problem.stakes)
    review = len(problem.matrix)
    for row, case in decided.iterrows():
        expected = [
            sum(p * problem.price(row, truth, action) for truth, p in enumerate(problem.proba[row]))
            for action in range(review + 1)
        ]
        taken = expected[review if case.rejected else case.label]
        assert taken == pytest.approx(min(expected)) == case.expected_cost


@seeded
@given(problems(), st.floats(-0.5, 1.5))
def test_the_report_counts_what_decide_does(problem, theta):
    decided = rw.decide(problem.proba, problem.costs(), stakes=problem.stakes, theta=theta)
    actions = decided.label.where(~decided.rejected, len(problem.matrix))
    paid = [problem.price(row, problem.y[row], action) for row, action in actions.items()]
    report = problem.report(theta=theta)
    assert report.cost == pytest.approx(np.mean(paid))
    assert report.coverage == pytest.approx(1 - decided.rejected.mean())
    wrong = (decided.label != problem.y)[~decided.rejected]
    assert report.risk == pytest.approx(wrong.mean(), nan_ok=True)


@seeded
@given(problems(), st.data())
def test_row_order_changes_nothing(problem, data):
    order = data.draw(st.permutations(range(len(problem.y))))
    columns = {name: getattr(problem, name)[order] for name in ("y", "proba", "stakes")}
    both = problem, problem._replace(**columns)
    before, after = (figures(p.report()) for p in both)
    assert after == pytest.approx(before, nan_ok=True, abs=1e-9)
    first, second = (rw.choose_threshold(p.y, p.proba, p.costs(), stakes=p.stakes) for p in both)
    assert first.theta == second.theta


@seeded
@given(problems(), st.data())
def test_class_order_changes_nothing(problem, data):
    classes = range(len(problem.matrix))
    columns, rows = (data.draw(st.permutations(classes)) for _ in range(2))
    matrix, fees = problem.matrix[np.ix_(rows, rows)], problem.fees[rows]
    costs = rw.Costs.from_matrix(matrix, fees, labels=rows, reviewer_error=problem.reviewer_error)
    reordered = rw.decide(problem.proba[:, columns], costs, labels=columns)
    pd.testing.assert_frame_equal(reordered, rw.decide(problem.proba, problem.costs()), rtol=1e-9)


@seeded
@given(problems(), st.sampled_from([1e-6, 0.1, 3, 1e7]), st.sampled_from([0, -7, 100]))
def test_the_unit_and_the_origin_of_the_costs_change_nothing(problem, unit, offset):
    plain = rw.decide(problem.proba, problem.costs())
    other = rw.decide(problem.proba, problem.costs(unit, offset * unit))
    assert other[["label", "rejected"]].equals(plain[["label", "rejected"]])
    assert other.doubt.to_numpy() == pytest.approx(plain.doubt.to_numpy(), abs=1e-9)


@seeded
@given(problems(), st.floats(-2, 2), st.floats(0, 2))
def test_coverage_never_falls_as_theta_grows(problem, theta, step):
    low, high = (problem.report(theta=t).cases.rejected for t in (theta, theta + step))
    assert (high <= low).all()


@seeded
@given(problems())
def test_each_point_of_the_curve_is_the_report_at_that_theta(problem):
    for point in problem.report().curve.itertuples():
        report = problem.report(theta=point.theta)
        assert (point.cost, point.coverage, point.risk) == pytest.approx(
            (report.cost, report.coverage, report.risk), nan_ok=True, abs=1e-9
        )


@seeded
@given(problems(), st.sampled_from([None, 0, 0.25, 0.5, 1]))
def test_no_theta_within_the_capacity_is_cheaper_than_the_chosen_one(problem, capacity):
    choice = rw.choose_threshold(
        problem.y, problem.proba, problem.costs(), stakes=problem.stakes, max_reject_rate=capacity
    )
    most = len(problem.y) * (1 if capacity is None else capacity)
    chosen = problem.report(theta=choice.theta)
    rivals = [problem.report(theta=theta) for theta in [-np.inf, *set(chosen.cases.doubt)]]
    assert chosen.rejected.sum() <= most
    least = min(rival.cost for rival in rivals if rival.rejected.sum() <= most)
    assert chosen.cost == pytest.approx(least, abs=1e-9) == choice.cost
