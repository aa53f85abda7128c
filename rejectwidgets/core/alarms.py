"""Tests that stay valid when a rule in use is looked at after every batch.

The risk is tested by a mixture of likelihood ratios, over a few higher risks and over the batch at
which the rise began. While the risk is within its bound, that is a supermartingale in the order in
which answers arrive, so by Ville's inequality it ever reaches 1/α with a chance of at most α.
"""

import math
from collections.abc import Iterable

import numpy as np
import scipy

ODDS_RATIOS = np.array([1.25, 1.5, 2, 3, 5, 10])  # of the higher risks to the bound
HORIZON = 50  # batches; half of the mixture's weight is on a rise that begins within them


def first_risk_alarm(
    answers: Iterable[tuple[int, float, float]], n_batches: int, bound: float, alpha: float
) -> tuple[int, int] | None:
    """Return the batches at which the alarm fires and the rise most likely began, if it fires.

    `answers` are (batch, audits, errors), in the order in which they arrived. They may be
    fractions: by convexity, dependent cases keep the test valid if their weights sum to at most 1.
    """
    audits, errors = np.zeros(n_batches), np.zeros(n_batches)
    log_prior = _log_prior(np.arange(n_batches))
    latest = 0
    for batch, n_audits, n_errors in answers:
        audits[batch] += n_audits
        errors[batch] += n_errors
        latest = max(latest, batch)
        if not n_errors:  # right answers only lower the evidence
            continue
        since = [np.cumsum(counts[::-1])[::-1] for counts in (audits, errors)]
        by_start = log_prior + _log_likelihood_ratio(since[0], since[1], bound)
        if scipy.special.logsumexp(by_start) >= -math.log(alpha):
            return latest, int(by_start.argmax())
    return None


def first_excess_alarm(
    batch: np.ndarray, excess: np.ndarray, weight: np.ndarray, bound: float, alpha: float
) -> tuple[int, int] | None:
    """Do the same, batch by batch, for values of at least -1 whose mean should be at most 0.

    Each is bet on, with the stakes that give the likelihood ratios where it is error / bound - 1.
    """
    stakes = 1 - 1 / (1 + bound * (ODDS_RATIOS - 1))
    gains = np.zeros((batch.max(initial=0) + 1, len(stakes)))
    np.add.at(gains, batch, weight[:, None] * np.log1p(np.outer(excess, stakes)))
    after = gains.cumsum(axis=0)
    starts = _log_prior(np.arange(len(gains)))[:, None] - (after - gains)
    evidence = scipy.special.logsumexp(after + np.logaddexp.accumulate(starts), axis=1) - math.log(
        len(stakes)
    )
    if not (crossed := evidence >= -math.log(alpha)).any():
        return None
    fired = int(crossed.argmax())
    return fired, int(scipy.special.logsumexp(after[fired] + starts[: fired + 1], axis=1).argmax())


def audits_to_notice(
    risk: float, bound: float, alpha: float, power: float, start: int = 0
) -> int | None:
    """Return how many audits notice a rise to `risk` at batch `start`, with a chance of `power`.

    Only the true start is counted as evidence, so the figure errs on the safe side. None: the
    rise is too slight for the mixture.
    """
    audits = np.unique(np.geomspace(1, 1e7, 1000).round())
    errors = scipy.stats.binom.ppf(1 - power, audits, risk)
    evidence = _log_prior(np.array(start)) + _log_likelihood_ratio(audits, errors, bound)
    enough = audits[evidence >= -math.log(alpha)]
    return int(enough[0]) if len(enough) else None


def rise_p_value(count: int, n_cases: int, reference_count: int, n_reference: int) -> float:
    """Test that a batch's share is no higher than a reference sample's: Fisher's exact test."""
    total = min(count + reference_count, n_cases + n_reference)
    # Each hypergeometric term from the one before: SciPy's take longer to load than a small file.
    counts = np.arange(max(total - n_reference, 0), min(total, n_cases) + 1.0)
    k = counts[:-1]
    ratios = (total - k) * (n_cases - k) / ((k + 1) * (n_reference - total + k + 1))
    logs = np.append(0, np.log(ratios).cumsum())
    terms = np.exp(logs - logs.max())
    return float(terms[counts >= count].sum() / terms.sum())


def upper_limit(count: int, n_cases: int, alpha: float) -> float:
    """Return Clopper and Pearson's upper confidence limit for a share."""
    return (
        float(scipy.special.betaincinv(count + 1, n_cases - count, 1 - alpha))
        if count < n_cases
        else 1.0
    )


def sample_interval(
    n_known: np.ndarray,
    total: np.ndarray,
    squares: np.ndarray,
    n_unknown: np.ndarray,
    least: np.ndarray,
    most: np.ndarray,
) -> np.ndarray:
    """Return the means of samples and their 95% intervals, from sums of values and of squares.

    The interval is Agresti and Coull's, with z²/2 pseudo-observations at the least and the most
    that a value can be. The hard cases may be the ones that are left unanswered, so the low end
    takes the unknown values at their least, and the high end at their most (Manski's bounds).
    """
    z, least, most = scipy.special.ndtri(0.975), least.astype(float), most.astype(float)
    size, limits = n_known + n_unknown + z**2, []
    for side, end in ((-1, least), (1, most)):
        mean = (total + n_unknown * end + z**2 * (least + most) / 2) / size
        mean_square = (squares + n_unknown * end**2 + z**2 * (least**2 + most**2) / 2) / size
        margin = z * np.sqrt(np.maximum(mean_square - mean**2, 0) / size)
        limits.append(np.clip(mean + side * margin, least, most))
    return np.array([total / n_known, *limits])


def total_variation(counts: np.ndarray, reference: np.ndarray) -> float:
    """Return the share of a batch that would have to change its bin to match the reference.

    What sampling alone would give is taken off, or columns of many bins would always lead.
    """
    n, m = counts.sum(), reference.sum()
    if not (n and m):
        return math.nan
    pooled = (counts + reference) / (n + m)
    by_chance = np.sqrt(2 / np.pi * pooled * (1 - pooled) * (1 / n + 1 / m))
    by_chance = np.minimum(by_chance, 2 * pooled)  # the normal law overstates it in rare bins
    distance, noise = np.abs(counts / n - reference / m).sum() / 2, by_chance.sum() / 2
    return float(max(distance - noise, 0) / (1 - noise)) if noise < 0.99 else math.nan


def _log_prior(start: np.ndarray) -> np.ndarray:
    """Weigh each start. The weights sum to 1 over an endless run."""
    return np.log(HORIZON / ((start + HORIZON) * (start + HORIZON + 1.0)))


def _log_likelihood_ratio(audits: np.ndarray, errors: np.ndarray, bound: float) -> np.ndarray:
    """Average over the higher risks."""
    each = np.outer(errors, np.log(ODDS_RATIOS))
    each -= np.outer(audits, np.log1p(bound * (ODDS_RATIOS - 1)))
    return np.logaddexp.reduce(each, axis=1) - math.log(len(ODDS_RATIOS))
