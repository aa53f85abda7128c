"""Which thresholds a finite sample certifies.

Thresholds come in order of growing coverage, with the counts of trials and failures at each. For
independent rows of equal weight the counts are the rows' own, and the binomial tests are exact.
For groups they are those of a binomial sample with the same rate and variance, as in Korn and
Graubard's interval for surveys. Sampling weights take a betting test: a sample whose rare, heavy
failures were not drawn has a small variance, and would look both good and large.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy

from rejectwidgets.core.curves import Ranking
from rejectwidgets.core.sampling import (
    earlier_in_group,
    effective_count,
    size_biased_mean,
    unit_totals,
)

# Each place where testing starts afresh has this many times the rows of the one before.
START_SPACING = math.sqrt(2)
# The variance is shrunk toward that of units which fail as wholes, as if this many more had done
# so. With no failures, a sample is then worth its units and not its rows.
PRIOR_UNITS = 2.0
# Student's t² is about z² · (1 + this / degrees of freedom), in the far tail.
STUDENT_TERM = 6.0
# The shares of its capital that each bettor would lose on a failure of the heaviest weight. Large
# ones win on small samples, and small ones where the rate is just below the bound.
BETS = np.array([0.99, 0.8, 0.5, 0.25, 0.12, 0.06, 0.02])
# Errors gather among the doubtful rows, so an early start gets this part of δ beside one other
# start, and less beside more.
EARLY_SHARE = 0.75
# One failure passes at level δ on about as many rows as none does at δ over this.
ONE_FAILURE = 6.0


class Counts(NamedTuple):
    """The evidence at each threshold."""

    failures: np.ndarray
    trials: np.ndarray
    units: np.ndarray  # about what `trials` would be with no failures; it never falls

    def take(self, kept: slice) -> "Counts":
        return Counts(*(column[kept] for column in self))

    def needed(self, bound: float, delta: float, rate: float = 0.0) -> int:
        """Return the fewest trials that certify `bound`; roughly, if `rate` of them fail."""

        def passes(trials: int) -> bool:
            failures = math.ceil(rate * trials)
            return (
                failures < trials
                and scipy.special.betainc(trials - failures, failures + 1, 1 - bound) <= delta
            )

        fewest = rows_needed(bound, delta)
        return _grown(fewest, passes) if rate else fewest

    def p_values(self, bound: float, least: float) -> np.ndarray:
        """Return the chance of so few failures at a true rate of `bound`, or 0 if below `least`.

        The exact tail is slow, so Chernoff's bound settles the clear passes, and a count that is
        not below its expectation fails outright.
        """
        failures, trials = self.failures, self.trials
        expected = trials * bound
        short = failures < expected
        clear = short & ((expected - failures) ** 2 >= -2 * expected * math.log(least))
        p_values = np.where(clear, 0.0, 1.0)
        close = short & ~clear
        p_values[close] = scipy.special.betainc(
            trials[close] - failures[close], failures[close] + 1, 1 - bound
        )
        return p_values


@dataclass(frozen=True, eq=False)
class Bets:
    """The evidence of rows with sampling weights, counted in rows of the heaviest weight.

    Each row multiplies a bettor's capital by 1 + bet · size · (bound − failed) / (1 − bound). If
    the true rate is the bound or more, the capital's expectation is at most 1, so by Markov's
    inequality one over the bettors' mean capital is a p-value.
    """

    ranking: Ranking
    failed: np.ndarray  # (n,)
    sizes: np.ndarray  # (n,): each row's weight, as a share of the heaviest that it could have had
    groups: np.ndarray | None
    of_all: bool  # whether the rows that have not entered are trials too, which didn't fail
    kept: slice = field(default_factory=lambda: slice(None))

    def take(self, kept: slice) -> "Bets":
        return replace(self, kept=kept)

    @cached_property
    def trials(self) -> np.ndarray:
        return self._totals(self.sizes, self.sizes) / self._effect(self.sizes, self.sizes)

    @property
    def failures(self) -> np.ndarray:
        lost, tried = (self._totals(self.sizes, other) for other in (0 * self.sizes, self.sizes))
        return self.trials * lost / np.where(tried, tried, 1)

    @property
    def units(self) -> np.ndarray:
        return np.maximum.accumulate(self.trials)

    def needed(self, bound: float, delta: float, rate: float = 0.0) -> int:
        """Return how many trials of the heaviest weight certify `bound`, if `rate` of them fail."""
        growth = rate * np.log1p(-BETS) + (1 - rate) * np.log1p(BETS * bound / (1 - bound))
        return _grown(
            rows_needed(bound, delta), lambda trials: _capital(trials * growth).mean() >= 1 / delta
        )

    def p_values(self, bound: float, least: float) -> np.ndarray:
        loss, gain = -self.sizes, self.sizes * bound / (1 - bound)
        effect = self._effect(loss, gain)
        capital = sum(
            _capital(self._totals(np.log1p(bet * loss), np.log1p(bet * gain)) / effect)
            for bet in BETS
        )
        return 1 / np.maximum(capital / len(BETS), 1)

    def _steps(self, if_failed: np.ndarray, if_not: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's value before it enters, and what its entering adds."""
        before = if_not * self.of_all
        return before, np.where(self.failed, if_failed, if_not) - before

    def _totals(self, if_failed: np.ndarray, if_not: np.ndarray) -> np.ndarray:
        """Sum a value over the trials at each threshold."""
        before, step = self._steps(if_failed, if_not)
        return (before.sum() + self.ranking.totals(step))[self.kept]

    def _effect(self, if_failed: np.ndarray, if_not: np.ndarray) -> np.ndarray | float:
        """Return the design effect of a value's total: how many rows it takes to count as one."""
        if self.groups is None:
            return 1.0
        before, step = self._steps(if_failed, if_not)
        order, start = self.ranking.order, unit_totals(before, self.groups)
        step, groups = step[order], self.groups[order]
        so_far = start[groups] + earlier_in_group(step, groups)
        together = (start @ start + self.ranking.accumulate(step * (2 * so_far + step)))[self.kept]
        alone = self._totals(if_failed**2, if_not**2)
        return np.maximum(together / np.where(alone > 0, alone, np.inf), 1)


Evidence = Counts | Bets


def _capital(logarithm: np.ndarray) -> np.ndarray:
    return np.exp(logarithm.clip(-100, 100))


def _grown(trials: int, passes: Callable[[int], bool]) -> int:
    while trials < 1e9 and not passes(trials):
        trials += 1 + trials // 50
    return trials


def risk_counts(
    ranking: Ranking, wrong: np.ndarray, weights: np.ndarray, groups: np.ndarray | None
) -> Counts:
    """Count the errors among the accepted rows, as they enter in the order of `ranking`."""
    if groups is None and np.ptp(weights) == 0:
        return Counts(ranking.totals(wrong), ranking.rows, ranking.rows)
    tried = weights[ranking.order]
    failed = tried * wrong[ranking.order]
    total, lost, ff, squares = map(ranking.accumulate, (tried, failed, failed**2, tried**2))
    # Σf², Σft and Σt² are sums over the units, of their failed and their tried weight so far.
    ft, tt = ff, squares
    if groups is not None:  # each row also pairs with the earlier ones of its group
        f, t = (earlier_in_group(column, groups[ranking.order]) for column in (failed, tried))
        ff = ff + ranking.accumulate(2 * f * failed)
        ft = ft + ranking.accumulate(f * tried + t * failed)
        tt = tt + ranking.accumulate(2 * t * tried)
    sizes = unit_totals(weights, groups)
    counts = _effective(total, lost, ff, ft, tt, squares)
    return _discounted(Counts(*counts, total / size_biased_mean(sizes)), sizes)


def rate_counts(
    ranking: Ranking, failed: np.ndarray, weights: np.ndarray, groups: np.ndarray | None
) -> Counts:
    """Count the failures that have entered, among all the rows that have weight."""
    sizes = unit_totals(weights, groups)
    units = np.full(len(ranking.keys), effective_count(sizes))
    if groups is None and len(np.unique(weights[weights > 0])) <= 1:
        return Counts(ranking.totals(failed & (weights > 0)), units.round(), units.round())
    lost = (weights * failed)[ranking.order]
    ff = ft = lost**2
    if groups is not None:
        ordered = groups[ranking.order]
        ff, ft = ff + 2 * earlier_in_group(lost, ordered) * lost, lost * sizes[ordered]
    sums = map(ranking.accumulate, (lost, ff, ft))
    counts = _effective(weights.sum(), *sums, sizes @ sizes, weights @ weights)
    return _discounted(Counts(*counts, units), sizes)


def _effective(total: np.ndarray, *sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the failures and trials of the binomial sample that is worth as much."""
    failed, ff, ft, tt, squares = sums
    with np.errstate(invalid="ignore", divide="ignore"):  # where no row has entered
        rate, size = failed / total, tt / total
        prior = PRIOR_UNITS * size
        variance = ff - 2 * rate * ft + rate**2 * tt + prior * size
        trials = np.minimum(total * (failed * (1 - rate) + prior) / variance, total**2 / squares)
    return np.where(total > 0, rate * trials, 0), np.where(total > 0, trials, 0)


def _discounted(counts: Counts, sizes: np.ndarray) -> Counts:
    """Allow for a variance that rests on few large units: Satterthwaite's degrees of freedom."""
    if not sizes.any():
        return counts
    lost_freedom = 1 / effective_count(sizes**2) - 1 / np.count_nonzero(sizes)
    return Counts(*(column / (1 + STUDENT_TERM * lost_freedom) for column in counts))


def rows_needed(bound: float, delta: float) -> int:
    """Return the fewest trials that certify a rate of `bound`, were none of them a failure."""
    return math.ceil(math.log(delta) / math.log1p(-bound))


def certify_rate(evidence: Evidence, bound: float, delta: float) -> np.ndarray:
    """Certify a rate that can only grow with θ: one sequence of tests needs no correction."""
    return np.logical_and.accumulate(evidence.p_values(bound, delta) <= delta)


def certify_risk(
    evidence: Evidence, bound: float, delta: float, *, early: bool = False
) -> np.ndarray:
    """Certify the risk, which can rise and fall with θ, by the fallback procedure.

    δ is shared among a few starting points. From each, testing moves on to wider coverage until
    a test fails, and a run that reaches the next start adds its share to that one's. With `early`,
    one start is at the fewest rows that could pass: a small sample has no other below its last
    row, so its few doubtful errors would have all of it refused.
    """
    rows, shares = (_early_starts if early else _starts)(evidence, bound, delta)
    starts = np.searchsorted(evidence.units, rows)
    p_values = evidence.p_values(bound, shares.min())
    certified = np.zeros(len(p_values), dtype=bool)
    level = 0.0
    for start, stop, share in zip(starts, [*starts[1:], len(p_values)], shares, strict=True):
        level += share
        certified[start:stop] = np.logical_and.accumulate(p_values[start:stop] <= level)
        if not certified[start:stop].all():
            level = 0.0
    return certified


def _starts(evidence: Evidence, bound: float, delta: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows at each start, and its share of δ.

    They step down from all the rows, for as long as a start without errors would pass its test.
    """
    n_rows, n_starts = evidence.units[-1], 1
    while n_rows / START_SPACING**n_starts >= evidence.needed(bound, delta / (n_starts + 1)):
        n_starts += 1
    return n_rows / START_SPACING ** np.arange(n_starts)[::-1], np.full(n_starts, delta / n_starts)


def _early_starts(evidence: Evidence, bound: float, delta: float) -> tuple[np.ndarray, np.ndarray]:
    """The same, with a start at the fewest rows; it is the only one where no error could pass."""
    n_rows = evidence.units[-1]
    if n_rows < evidence.needed(bound, delta * (1 - EARLY_SHARE) / ONE_FAILURE):
        return np.array([min(evidence.needed(bound, delta), n_rows)]), np.array([delta])
    rows, shares = _starts(evidence, bound, delta)
    early = EARLY_SHARE / len(rows)
    rows = np.append(min(evidence.needed(bound, delta * early), rows[0]), rows)
    return rows, np.append(delta * early, shares * (1 - early))
