"""Which thresholds a finite sample certifies, by binomial tests.

Thresholds come in order of growing coverage, with the counts of trials and failures at each. For
independent rows of equal weight the counts are the rows' own, and the tests are exact. Otherwise
they are those of a binomial sample with the same rate and variance, as in Korn and Graubard's
interval for surveys.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr, betainc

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


class Counts(NamedTuple):
    """The evidence at each threshold."""

    failures: np.ndarray
    trials: np.ndarray
    units: np.ndarray  # about what `trials` would be with no failures; it never falls

    def take(self, kept: slice) -> "Counts":
        return Counts(*(column[kept] for column in self))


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


def rows_needed_at(rate: float, bound: float, delta: float) -> int:
    """Return roughly how many trials certify `bound`, were `rate` of them failures."""
    trials = float(rows_needed(bound, delta))
    while trials < 1e9 and bdtr(math.ceil(rate * trials), int(trials), bound) > delta:
        trials *= 1.05
    return int(trials)


def certify_rate(counts: Counts, bound: float, delta: float) -> np.ndarray:
    """Certify a rate that can only grow with θ: one sequence of tests needs no correction."""
    p_values = _p_values(counts.failures, counts.trials, bound, delta)
    return np.logical_and.accumulate(p_values <= delta)


def certify_risk(counts: Counts, bound: float, delta: float) -> np.ndarray:
    """Certify the risk, which can rise and fall with θ, by the fallback procedure.

    δ is shared among a few starting points. From each, testing moves on to wider coverage until
    a test fails, and a run that reaches the next start adds its share to that one's.
    """
    starts = np.searchsorted(counts.units, _starting_rows(counts.units[-1], bound, delta))
    each = delta / len(starts)
    p_values = _p_values(counts.failures, counts.trials, bound, each)
    certified = np.zeros(len(p_values), dtype=bool)
    level = 0.0
    for start, stop in zip(starts, [*starts[1:], len(p_values)], strict=True):
        level += each
        certified[start:stop] = np.logical_and.accumulate(p_values[start:stop] <= level)
        if not certified[start:stop].all():
            level = 0.0
    return certified


def _starting_rows(n_rows: float, bound: float, delta: float) -> np.ndarray:
    """Step down from all the rows, for as long as a start without errors would pass its test."""
    n_starts = 1
    while n_rows / START_SPACING**n_starts >= rows_needed(bound, delta / (n_starts + 1)):
        n_starts += 1
    return n_rows / START_SPACING ** np.arange(n_starts)[::-1]


def _p_values(failures: np.ndarray, trials: np.ndarray, bound: float, least: float) -> np.ndarray:
    """Return the chance of so few failures at a true rate of `bound`, or 0 if surely below `least`.

    The exact tail is slow, so Chernoff's bound settles the clear passes, and a count that is not
    below its expectation fails outright.
    """
    expected = trials * bound
    short = failures < expected
    clear = short & ((expected - failures) ** 2 >= -2 * expected * math.log(least))
    p_values = np.where(clear, 0.0, 1.0)
    close = short & ~clear
    p_values[close] = betainc(trials[close] - failures[close], failures[close] + 1, 1 - bound)
    return p_values
