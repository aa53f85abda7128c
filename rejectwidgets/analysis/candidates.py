"""The thresholds on offer, and which of them keep each promise."""

import numpy as np

from rejectwidgets.analysis.decisions import Decisions
from rejectwidgets.analysis.threshold import percent
from rejectwidgets.core.curves import running_totals
from rejectwidgets.core.guarantee import certify_rate, certify_risk, rows_needed, rows_needed_at
from rejectwidgets.core.labels import plain
from rejectwidgets.core.rule import DECIMALS


class TooFewRowsError(ValueError):
    """A guarantee that more rows might give."""


class Candidates:
    """One threshold for each set of rows that some θ accepts, in order of growing coverage.

    Each constraint returns a mask over them, or raises where it would be empty.
    """

    def __init__(self, decisions: Decisions) -> None:
        self.decisions, sweep = decisions, decisions.sweep
        if decisions.table.reject is None:
            self._kept = slice(-1, None)
            self.theta = np.array([np.inf])
            self.cost = np.array([np.average(decisions.outcomes[0], weights=decisions.weights)])
        else:
            self._kept = slice(-1 if sweep.theta[-1] == np.inf else None)  # far rows stay out
            self.theta, self.cost = sweep.theta[self._kept], sweep.cost[self._kept]
        self.coverage, self.risk = sweep.coverage[self._kept], sweep.risk[self._kept]

    def within_capacity(self, max_reject_rate: float) -> np.ndarray:
        allowed = np.round(1 - self.coverage - max_reject_rate, DECIMALS) <= 0
        if not allowed.any():
            raise ValueError(
                f"{1 - self.coverage[-1]:.1%} of the cases are far from the training data and are "
                f"rejected at every θ, more than the capacity of {percent(max_reject_rate)}. "
                "Raise the capacity, or lower the model's outlier_rate."
            )
        return allowed

    def within_risk(self, max_risk: float, delta: float) -> np.ndarray:
        # Reweighted rows are no binomial sample. Counting each as its share of the heaviest row
        # gives the counts expected of a sample that was thinned to the priors in use.
        sweep, heaviest = self.decisions.sweep, self.decisions.weights.max()
        accepted = np.floor(sweep.accepted[self._kept] / heaviest + 1e-6).astype(int)
        errors = np.ceil(sweep.errors[self._kept] / heaviest - 1e-6).astype(int)
        allowed = certify_risk(errors, accepted, max_risk, delta)
        if allowed.any():
            return allowed
        needed = rows_needed(max_risk, delta)
        cannot = f"No θ guarantees a risk of at most {percent(max_risk)}"
        if accepted[-1] < needed:
            worth = "" if heaviest == 1 else " (counted after reweighting to the priors)"
            raise TooFewRowsError(
                f"{cannot} on {accepted[-1]:,} rows{worth}: even with no errors it takes "
                f"{needed:,} accepted rows. Bring more rows, raise the bound or lower confidence."
            )
        enough = accepted >= needed
        risk = errors[enough] / accepted[enough]
        if risk.min() >= max_risk:
            fixed = (
                "" if self.decisions.table.reject is not None else " (there is no reject option)"
            )
            raise TooFewRowsError(
                f"{cannot}: it takes {needed:,} accepted rows or more, and the lowest risk seen on "
                f"so many is {risk.min():.2%}{fixed}. Raise the bound, improve the model or bring "
                "more rows."
            )
        # Judge by the threshold that came closest to passing, at the share of δ that one start has.
        closest = np.argmax((max_risk - risk) * np.sqrt(accepted[enough]))
        seen = accepted[enough][closest]
        growth = max(rows_needed_at(risk[closest], max_risk, delta / 4) / seen, 1.2)
        in_all = round(growth * len(self.decisions.truth))
        raise TooFewRowsError(
            f"{cannot}: the risk seen is {risk[closest]:.2%} on {seen:,} accepted rows, too few to "
            f"be sure of it. At that rate it takes about {in_all:,} rows in all. "
            "Bring more rows, raise the bound or lower confidence."
        )

    def within_miss_rate(self, max_miss_rate: float, positive: int, delta: float) -> np.ndarray:
        decisions = self.decisions
        is_positive = decisions.truth == positive
        n_positive = int(is_positive.sum())
        misses = running_totals(decisions.doubt, is_positive & decisions.wrong)[1][self._kept]
        allowed = certify_rate(misses, n_positive, max_miss_rate, delta) & (self.coverage > 0)
        if allowed.any():
            return allowed
        name, needed = repr(plain(decisions.classes[positive])), rows_needed(max_miss_rate, delta)
        cannot = f"No θ guarantees a miss rate of at most {percent(max_miss_rate)} for {name}"
        if n_positive < needed:
            raise TooFewRowsError(
                f"{cannot} on {n_positive:,} rows of that class: even with no misses it takes "
                f"{needed:,}. Bring more rows, raise the bound or lower confidence."
            )
        raise ValueError(
            f"{cannot}: every θ that accepts any case misses too many. Raise the bound or the "
            "cost of a miss, or improve the model."
        )

    def cheapest(self, allowed: np.ndarray) -> int:
        """Return the cheapest allowed candidate; among equals, the nearest to the Bayes value."""
        cost = np.where(allowed, self.cost, np.inf)
        equal = np.flatnonzero(cost <= cost.min() + 1e-10 * self.decisions.table.scale)
        return int(equal[np.abs(equal - self.bayes).argmin()])

    @property
    def bayes(self) -> int:
        """The candidate that accepts the same rows as the Bayes value."""
        return int(np.searchsorted(self.theta, self.decisions.table.bayes_theta, side="right")) - 1

    def typical_theta(self, position: int) -> float:
        """Of all θ that accept a candidate's rows, return the Bayes value, else a central one."""
        if position == self.bayes:
            return self.decisions.table.bayes_theta
        if position == 0:
            return float(self.theta[1] - 1e-6)
        low = float(self.theta[position])
        if position == len(self.theta) - 1:
            return low
        high = float(self.theta[position + 1])
        middle = round((low + high) / 2, DECIMALS)
        return middle if middle < high else low
