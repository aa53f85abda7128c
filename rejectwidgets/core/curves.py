"""Figures at every threshold at once, from one sort."""

from dataclasses import dataclass

import numpy as np
import scipy


class Ranking:
    """Rows in the order of a key, from one sort.

    Rows of equal key enter together, so nothing depends on their order. `keys`, `rows` and every
    total start with one more entry, for no rows at all: key −∞ and total 0.
    """

    def __init__(self, keys: np.ndarray) -> None:
        self.order = np.argsort(keys)
        keys = keys[self.order]
        ends = np.flatnonzero(np.append(keys[1:] != keys[:-1], True))
        self.keys = np.append(-np.inf, keys[ends])  # the distinct ones
        self.rows = np.append(0, ends + 1)  # the number of rows up to each

    def totals(self, column: np.ndarray) -> np.ndarray:
        """Return the column's total over the rows up to each key."""
        return self.accumulate(column[self.order])

    def accumulate(self, ordered: np.ndarray) -> np.ndarray:
        """The same, for a column that is in `order` already."""
        totals = np.zeros(len(ordered) + 1, np.result_type(ordered, int))
        np.cumsum(ordered, out=totals[1:])
        return totals if len(totals) == len(self.rows) else totals[self.rows]

    def below(self, column: np.ndarray) -> np.ndarray:
        """For each row, total the column over the rows of lower key, and half its ties."""
        totals, result = self.totals(column), np.empty(len(column))
        result[self.order] = np.repeat((totals[:-1] + totals[1:]) / 2, np.diff(self.rows))
        return result


def running_totals(keys: np.ndarray, *columns: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return the distinct keys in order, and each column's total over the rows up to each key."""
    ranking = Ranking(keys)
    return ranking.keys, *map(ranking.totals, columns)


def share(part: np.ndarray | float, whole: np.ndarray | float) -> np.ndarray:
    """Divide, with NaN for a share of nothing."""
    return part / np.where(whole, whole, np.nan)


@dataclass(frozen=True, eq=False)
class Sweep:
    """What happens as θ passes each distinct doubt, from rejecting every case to none."""

    theta: np.ndarray
    accepted: np.ndarray  # the weight of the accepted rows
    errors: np.ndarray  # the weight of the wrong ones among them
    cost: np.ndarray  # per case; NaN where a review has no known cost

    @property
    def coverage(self) -> np.ndarray:
        return self.accepted / self.accepted[-1]

    @property
    def risk(self) -> np.ndarray:
        return share(self.errors, self.accepted)

    @property
    def aurc(self) -> float:
        """The area under risk against coverage, flat from the first point to zero coverage."""
        risk = self.risk
        first = np.argmax(self.accepted > 0)
        risk[:first] = risk[first]
        return float(scipy.integrate.trapezoid(risk, self.coverage))

    @property
    def augrc(self) -> float:
        """The area under risk × coverage against coverage."""
        return float(scipy.integrate.trapezoid(self.errors / self.accepted[-1], self.coverage))


def sweep(
    ranking: Ranking,
    wrong: np.ndarray,
    weights: np.ndarray,
    accepted_cost: np.ndarray,
    reviewed_cost: np.ndarray | None,
) -> Sweep:
    """Accept the rows in order of doubt. The cost is NaN while a row of unknown cost is left."""
    reviewed = np.full(len(wrong), np.nan) if reviewed_cost is None else reviewed_cost
    ordered = weights[ranking.order]
    accepted, errors = map(ranking.accumulate, (ordered, ordered * wrong[ranking.order]))
    unknown = np.isnan(reviewed) & (reviewed_cost is not None)
    if lacks_some := unknown.any():
        reviewed = np.where(unknown, 0, reviewed)
    extra = ranking.totals(weights * (accepted_cost - reviewed))
    cost = (weights @ reviewed + extra) / accepted[-1]
    if lacks_some:
        cost[ranking.totals(unknown) < unknown.sum()] = np.nan
    return Sweep(ranking.keys, accepted, errors, cost)
