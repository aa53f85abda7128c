"""The thresholds on offer, and which of them keep each promise."""

from functools import cached_property

import numpy as np

from rejectwidgets.analysis.decisions import Decisions
from rejectwidgets.analysis.threshold import percent
from rejectwidgets.core.guarantee import (
    Counts,
    certify_rate,
    certify_risk,
    rate_counts,
    risk_counts,
    rows_needed,
    rows_needed_at,
)
from rejectwidgets.core.labels import plain
from rejectwidgets.core.rule import DECIMALS
from rejectwidgets.core.sampling import unit_totals
from rejectwidgets.notices import InputError, Notice


class TooFewRowsError(InputError):
    """A guarantee that more rows might give."""

    def __init__(self, notice: Notice | str) -> None:
        super().__init__(Notice("too few rows", notice) if isinstance(notice, str) else notice)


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
                "Raise the capacity, mend their cells, or lower the model's outlier_rate."
            )
        return allowed

    @cached_property
    def _errors(self) -> Counts:
        decisions = self.decisions
        return risk_counts(decisions.ranking, decisions.wrong, *decisions.design()).take(self._kept)

    def certified(self, max_risk: float, delta: float) -> np.ndarray:
        """Mark the candidates whose risk is within the bound; there may be none."""
        return certify_risk(self._errors, max_risk, delta)

    def within_risk(self, max_risk: float, delta: float) -> np.ndarray:
        allowed = self.certified(max_risk, delta)
        if allowed.any():
            return allowed
        errors, accepted, units = self._errors
        needed, unit = rows_needed(max_risk, delta), self.decisions.unit_name
        cannot = f"No θ guarantees a risk of at most {percent(max_risk)}"
        if accepted.max() < needed:
            raise TooFewRowsError(
                f"{cannot} on {self._worth(units[-1], self.decisions.weights)}: even with no "
                f"errors it takes {needed:,} accepted {unit}. Bring more {unit}, raise the bound "
                "or lower confidence."
            )
        enough = np.flatnonzero(accepted >= needed)
        risk = errors[enough] / accepted[enough]
        if risk.min() >= max_risk:
            fixed = " (there is no reject option)" if self.decisions.table.reject is None else ""
            raise TooFewRowsError(
                f"{cannot}: it takes {needed:,} accepted {unit} or more, and the lowest risk seen "
                f"on so many is {risk.min():.2%}{fixed}. Raise the bound, improve the model or "
                f"bring more {unit}."
            )
        # Judge by the threshold that came closest to passing, at the share of δ that one start has.
        closest = np.argmax((max_risk - risk) * np.sqrt(accepted[enough]))
        trials = accepted[enough[closest]]
        seen = self.decisions.ranking.rows[self._kept][enough[closest]]
        growth = max(rows_needed_at(risk[closest], max_risk, delta / 4) / trials, 1.2)
        in_all = round(growth * self._count(self.decisions.weights))
        raise TooFewRowsError(
            f"{cannot}: the risk seen is {risk[closest]:.2%} on {seen:,} accepted rows, too few to "
            f"be sure of it. At that rate it takes about {in_all:,} {unit} in all. "
            f"Bring more {unit}, raise the bound or lower confidence."
        )

    def within_miss_rate(self, max_miss_rate: float, positive: int, delta: float) -> np.ndarray:
        decisions = self.decisions
        weights, groups = decisions.design()
        weights = weights * (decisions.truth == positive)
        misses = rate_counts(decisions.ranking, decisions.wrong, weights, groups).take(self._kept)
        allowed = certify_rate(misses, max_miss_rate, delta) & (self.coverage > 0)
        if allowed.any():
            return allowed
        name, needed = repr(plain(decisions.classes[positive])), rows_needed(max_miss_rate, delta)
        cannot = f"No θ guarantees a miss rate of at most {percent(max_miss_rate)} for {name}"
        if misses.units[0] < needed:
            raise TooFewRowsError(
                f"{cannot} on {self._worth(misses.units[0], weights)} of that class: even with no "
                f"misses it takes {needed:,}. Bring more {decisions.unit_name}, raise the bound or "
                "lower confidence."
            )
        raise ValueError(
            f"{cannot}: every θ that accepts any case misses too many. Raise the bound or the "
            "cost of a miss, or improve the model."
        )

    def _count(self, weights: np.ndarray) -> int:
        return int(np.count_nonzero(unit_totals(weights, self.decisions.predictions.groups)))

    def _worth(self, effective: float, weights: np.ndarray) -> str:
        count, worth = self._count(weights), int(effective + 1e-6)
        less = f" (which count as {worth:,})" if worth < count else ""
        return f"{count:,} {self.decisions.unit_name}{less}"

    def cheapest(self, cost: np.ndarray, preferred: float) -> int:
        """Return the candidate of least cost; among equals, the nearest to a preferred θ."""
        equal = np.flatnonzero(cost <= cost.min() + 1e-10 * self.decisions.table.scale)
        return int(equal[np.abs(equal - self._position(preferred)).argmin()])

    def nearest_theta(self, position: int, preferred: float) -> float:
        """Of all θ that accept a candidate's rows, return the nearest to a preferred one."""
        low, high = np.append(self.theta, np.inf)[position : position + 2]
        return float(max(low, preferred if preferred < high else high - 1e-9))

    def typical_theta(self, position: int) -> float:
        """Of all θ that accept a candidate's rows, return the Bayes value, else a central one."""
        if position == self._position(bayes := self.decisions.table.bayes_theta):
            return bayes
        if position == 0:
            return float(self.theta[1] - 1e-6)
        low = float(self.theta[position])
        if position == len(self.theta) - 1:
            return low
        high = float(self.theta[position + 1])
        middle = round((low + high) / 2, DECIMALS)
        return middle if middle < high else low

    def _position(self, theta: float) -> int:
        """Return the candidate that accepts the same rows as `theta`."""
        return int(np.searchsorted(self.theta, theta, side="right")) - 1
