"""The one decision rule: take the cheapest label, and reject when doubt exceeds θ.

`stakes`, where given, has shape (n, K): the factor on the error costs of each case, were its
true class k.
"""

from dataclasses import dataclass

import numpy as np

from rejectwidgets.core.costs import CostTable

# Comparisons ignore rounding noise, so that the costs' unit changes no decision.
DECIMALS = 12


@dataclass(frozen=True, eq=False)
class Assessment:
    """All that the rule knows of n cases before θ is applied."""

    label: np.ndarray  # (n,): the index of the cheapest label
    doubt: np.ndarray  # (n,): rounded to DECIMALS
    label_costs: np.ndarray  # (n, K): the expected cost of each label
    reject_cost: np.ndarray | None  # (n,): the expected cost of rejecting

    @property
    def label_cost(self) -> np.ndarray:
        """The expected cost of the cheapest label."""
        return self.label_costs[np.arange(len(self.label)), self.label]

    def take(self, rows: np.ndarray) -> "Assessment":
        """Return some of the cases, by position or by a mask."""
        review = None if self.reject_cost is None else self.reject_cost[rows]
        return Assessment(self.label[rows], self.doubt[rows], self.label_costs[rows], review)

    def rejected(
        self, theta: float | np.ndarray, far: np.ndarray | None = None, ceiling: float = np.inf
    ) -> np.ndarray:
        """Mark the cases that go to review: the doubtful ones, and any that are `far`.

        `theta` is one number, or one for each label. A tie is accepted, and so is doubt above
        `ceiling`.
        """
        if self.reject_cost is None:
            return np.zeros(len(self.doubt), dtype=bool)
        limits = np.array([round(float(each), DECIMALS) for each in np.atleast_1d(theta)])
        doubtful = self.doubt > (limits[self.label] if np.ndim(theta) else limits[0])
        if ceiling < np.inf:
            doubtful &= self.doubt <= ceiling
        return doubtful if far is None else doubtful | far


def assess(
    proba: np.ndarray, table: CostTable, stakes: np.ndarray | None = None, only: int | None = None
) -> Assessment:
    """Find the cheapest label, or take the `only` one, and the doubt for (n, K) posteriors."""
    proba = np.ascontiguousarray(proba, dtype=float)  # BLAS rounds by the memory layout
    excess = None if stakes is None else proba * (stakes - 1)
    # Working above each class's best cost keeps a large common constant out of the sums.
    regret = proba @ (table.matrix - table.best[:, None])
    if excess is not None:
        regret += excess @ table.errors
    if only is None:
        label = np.round(regret / table.scale, DECIMALS).argmin(axis=1)
    else:
        label = np.full(len(proba), only)
    least = regret[np.arange(len(label)), label]
    floor = proba @ table.best
    regret += floor[:, None]
    if table.reject is None:
        return Assessment(label, np.round(least / table.scale, DECIMALS), regret, None)
    review = proba @ (table.reject - table.best)
    if excess is not None:
        review += excess @ table.review_errors
    doubt = table.bayes_theta + (least - review) / table.scale
    return Assessment(label, np.round(doubt, DECIMALS) + 0.0, regret, review + floor)


def outcome_costs(
    truth: np.ndarray, label: np.ndarray, table: CostTable, stakes: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray | None]:
    """Return what each case really costs if it is accepted, and if it is rejected."""
    accepted = table.matrix[truth, label]
    reviewed = None if table.reject is None else table.reject[truth]
    if stakes is not None:
        excess = stakes[np.arange(len(truth)), truth] - 1
        accepted = accepted + excess * table.errors[truth, label]
        if reviewed is not None:
            reviewed = reviewed + excess * table.review_errors[truth]
    return accepted, reviewed


def incurred(
    truth: np.ndarray, label: np.ndarray, rejected: np.ndarray, table: CostTable
) -> np.ndarray:
    """Return what each case really costs, from the indices of its class and its label."""
    accepted, reviewed = outcome_costs(truth, label, table)
    return accepted if reviewed is None else np.where(rejected, reviewed, accepted)


def shift_priors(proba: np.ndarray, ratio: np.ndarray) -> np.ndarray:
    """Correct posteriors for class priors that are `ratio` times those they were made under."""
    weighted = proba * ratio
    return weighted / weighted.sum(axis=1, keepdims=True)
