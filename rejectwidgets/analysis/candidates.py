"""The thresholds on offer, and which of them keep each promise."""

import math
from functools import cached_property

import numpy as np
import scipy

from rejectwidgets.analysis.decisions import Decisions
from rejectwidgets.analysis.threshold import Constraint
from rejectwidgets.analysis.wording import percent_above, percent_as_given
from rejectwidgets.core.guarantee import (
    Bets,
    Evidence,
    certify_rate,
    certify_risk,
    rate_counts,
    risk_counts,
)
from rejectwidgets.core.labels import plain
from rejectwidgets.core.rule import DECIMALS
from rejectwidgets.core.sampling import effective_units, size_biased_mean, unit_totals
from rejectwidgets.notices import InputError, Notice


class TooFewRowsError(InputError):
    """A guarantee that more rows might give."""

    def __init__(self, notice: Notice | str) -> None:
        super().__init__(Notice("too few rows", notice) if isinstance(notice, str) else notice)


def both_unmet(constraint: Constraint) -> ValueError:
    return ValueError(
        f"No θ guarantees both {constraint.bounds}, though each alone is met. Relax one."
    )


def heaviest_weights(decisions: Decisions) -> np.ndarray | None:
    """Return the most that a row of each class could weigh; None without sampling weights.

    An error that was not drawn could have been any of the rows, whatever their class or doubt.
    """
    own = decisions.predictions.weights
    if own is None or np.ptp(own[own > 0]) == 0:
        return None
    return decisions.class_weights * own.max() / own.mean()


class Candidates:
    """One threshold for each set of rows that some θ accepts, in order of growing coverage.

    Each constraint returns a mask over them, or raises where it would be empty. For the rows of
    one `label`, the heaviest weight is still that of all the rows.
    """

    def __init__(self, decisions: Decisions, label: int | None = None) -> None:
        self._heaviest = heaviest_weights(decisions)
        self._of_one_label = label is not None
        if label is not None:
            rows = np.flatnonzero((decisions.cases.label == label) & (decisions.weights > 0))
            if self._heaviest is not None:  # the weights of the rows taken have mean 1
                self._heaviest = self._heaviest / decisions.weights[rows].mean()
            decisions = decisions.take(rows)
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
                f"{percent_above(1 - self.coverage[-1], max_reject_rate)} of the cases are far "
                "from the training data and are rejected at every θ, more than the capacity of "
                f"{percent_as_given(max_reject_rate)}. Raise the capacity, or mend their cells."
            )
        return allowed

    def priced(self) -> np.ndarray:
        """Mark the candidates whose cost the reviewer's answers tell, or raise if too few are."""
        decisions, answers = self.decisions, self.decisions.answers
        priced = ~np.isnan(self.cost)
        if answers is None or answers.given.all() or decisions.table.reject is None:
            return priced
        # A θ can be chosen only if the answers reach from the most doubtful row down.
        least = np.median(decisions.doubt[answers.given]) if answers.given.any() else -np.inf
        decisions.check_priced(decisions.doubt >= least)
        if not priced.all():  # the answers end at an earlier θ, and so must the choice
            priced[:-1] &= self.theta[1:] >= decisions.doubt[answers.given].min()
        return priced

    @cached_property
    def _errors(self) -> Evidence:
        ranking, wrong = self.decisions.ranking, self.decisions.wrong
        weights, groups = self.decisions.design()
        if self._heaviest is None:
            return risk_counts(ranking, wrong, weights, groups).take(self._kept)
        sizes = weights / self._heaviest.max()
        return Bets(ranking, wrong, sizes, groups, of_all=False).take(self._kept)

    def has_rows_for(self, max_risk: float, delta: float) -> bool:
        """Whether the bound would be certified, were no row wrong."""
        return self.worth >= self._errors.needed(max_risk, delta)

    @cached_property
    def worth(self) -> float:
        """What the rows that can be accepted count as. It doesn't depend on which are wrong."""
        weights, groups = self.decisions.design()
        if self.decisions.table.reject is not None:
            weights = weights * np.isfinite(self.decisions.doubt)
        worth = effective_units(weights, groups)
        if self._heaviest is not None:
            worth *= size_biased_mean(weights) / self._heaviest.max()
        return round(worth, 6)

    def certified(self, max_risk: float, delta: float) -> np.ndarray:
        """Mark the candidates whose risk is within the bound; there may be none."""
        return certify_risk(self._errors, max_risk, delta, early=self._of_one_label)

    def within_risk(self, max_risk: float, delta: float) -> np.ndarray:
        allowed = self.certified(max_risk, delta)
        if not allowed.any():
            cannot = f"No θ guarantees a risk of at most {percent_as_given(max_risk)}"
            raise TooFewRowsError(cannot + self.why_not(max_risk, delta))
        return allowed

    def why_not(self, max_risk: float, delta: float) -> str:
        """Say why no candidate is certified, and what would help, as the rest of a sentence."""
        errors, accepted = self._errors.failures, self._errors.trials
        needed, unit = self._errors.needed(max_risk, delta), self.decisions.unit_name
        weights = self.decisions.weights
        if round(accepted.max(), 6) < needed:
            return (
                f" on {self._counted(accepted.max(), weights)}: even with no errors it takes "
                f"{needed:,} accepted {unit}. Bring more {unit}, raise the bound or lower "
                "confidence."
            )
        enough = np.flatnonzero(accepted.round(6) >= needed)
        risk = errors[enough] / accepted[enough]
        if risk.min() >= max_risk:
            fixed = " (there is no reject option)" if self.decisions.table.reject is None else ""
            heavy = "" if self._heaviest is None else " of the heaviest weight"
            return (
                f": it takes {needed:,} accepted {unit}{heavy} or more, and the lowest risk seen "
                f"on so many is {risk.min():.2%}{fixed}. Raise the bound, improve the model or "
                f"bring more {unit}."
            )
        # Judge by the threshold that came closest to passing, at the share of δ that one start has.
        below = np.flatnonzero(errors < max_risk * accepted)
        risk, trials = errors[below] / accepted[below], accepted[below]
        closest = np.argmax(
            trials
            * (
                scipy.special.rel_entr(risk, max_risk)
                + scipy.special.rel_entr(1 - risk, 1 - max_risk)
            )
        )
        seen = self.decisions.ranking.rows[self._kept][below[closest]]
        enough_at_that = self._errors.needed(max_risk, delta / 4, risk[closest])
        growth = max(enough_at_that / trials[closest], 1.2)
        count = self._count(weights)
        return (
            f": the risk seen is {risk[closest]:.2%} on {seen:,} accepted rows, too few to be sure "
            f"of it when many θ are tried. At that rate it takes about "
            f"{math.ceil(growth * count):,} {unit} in all, where there are {count:,}. Bring more "
            f"{unit}, raise the bound or lower confidence."
        )

    def within_miss_rate(self, max_miss_rate: float, positive: int, delta: float) -> np.ndarray:
        decisions = self.decisions
        weights, groups = decisions.design()
        weights = weights * (decisions.truth == positive)
        misses: Evidence
        if self._heaviest is None:
            misses = rate_counts(decisions.ranking, decisions.wrong, weights, groups)
        else:
            sizes = weights / (self._heaviest[positive] or 1)
            misses = Bets(decisions.ranking, decisions.wrong, sizes, groups, of_all=True)
        misses = misses.take(self._kept)
        allowed = certify_rate(misses, max_miss_rate, delta) & (self.coverage > 0)
        if allowed.any():
            return allowed
        name, needed = repr(plain(decisions.classes[positive])), misses.needed(max_miss_rate, delta)
        cannot = (
            f"No θ guarantees a miss rate of at most {percent_as_given(max_miss_rate)} for {name}"
        )
        if misses.units[0] < needed:
            raise TooFewRowsError(
                f"{cannot} on {self._counted(misses.units[0], weights, ' of that class')}: even "
                f"with no misses it takes {needed:,}. Bring more {decisions.unit_name}, raise the "
                "bound or lower confidence."
            )
        raise ValueError(
            f"{cannot}: every θ that accepts any case misses too many. Raise the bound or the "
            "cost of a miss, or improve the model."
        )

    def _count(self, weights: np.ndarray) -> int:
        return int(np.count_nonzero(unit_totals(weights, self.decisions.predictions.groups)))

    def _counted(self, effective: float, weights: np.ndarray, which: str = "") -> str:
        count, worth = self._count(weights), int(effective + 1e-6)
        why = "" if self._heaviest is None else " of the heaviest weight, as an unseen error may be"
        less = f" (which count as {worth:,}{why})" if worth < count else ""
        return f"{count:,} {self.decisions.unit_name}{which}{less}"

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
