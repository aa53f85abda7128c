"""Which thresholds a finite sample certifies, by exact binomial tests.

Thresholds come in order of growing coverage, with the counts of trials and failures at each.
"""

import math

import numpy as np
from scipy.special import bdtr

# Each place where testing starts afresh has this many times the rows of the one before.
START_SPACING = math.sqrt(2)


def rows_needed(bound: float, delta: float) -> int:
    """Return the fewest trials that certify a rate of `bound`, were none of them a failure."""
    return math.ceil(math.log(delta) / math.log1p(-bound))


def rows_needed_at(rate: float, bound: float, delta: float) -> int:
    """Return roughly how many trials certify `bound`, were `rate` of them failures."""
    trials = float(rows_needed(bound, delta))
    while trials < 1e9 and bdtr(math.ceil(rate * trials), int(trials), bound) > delta:
        trials *= 1.05
    return int(trials)


def certify_rate(failures: np.ndarray, trials: int, bound: float, delta: float) -> np.ndarray:
    """Certify a rate that can only grow with θ: one sequence of tests needs no correction."""
    return _p_values(failures, np.full(len(failures), trials), bound, delta) <= delta


def certify_risk(
    errors: np.ndarray, accepted: np.ndarray, bound: float, delta: float
) -> np.ndarray:
    """Certify the risk, which can rise and fall with θ, by the fallback procedure.

    δ is shared among a few starting points. From each, testing moves on to wider coverage until
    a test fails, and a run that reaches the next start adds its share to that one's.
    """
    starts = np.searchsorted(accepted, _starting_rows(accepted[-1], bound, delta))
    share = delta / len(starts)
    p_values = _p_values(errors, accepted, bound, share)
    certified = np.zeros(len(errors), dtype=bool)
    level = 0.0
    for start, stop in zip(starts, [*starts[1:], len(errors)], strict=True):
        level += share
        certified[start:stop] = np.logical_and.accumulate(p_values[start:stop] <= level)
        if not certified[start:stop].all():
            level = 0.0
    return certified


def _starting_rows(n_rows: int, bound: float, delta: float) -> np.ndarray:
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
    p_values[close] = bdtr(failures[close], trials[close], bound)
    return p_values
