"""Choosing θ on labelled rows: the cheapest, within a capacity, or with a guarantee."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from rejectwidgets.analysis.candidates import Candidates
from rejectwidgets.analysis.decisions import Decisions
from rejectwidgets.analysis.inputs import read_labelled, read_positive
from rejectwidgets.analysis.policy import Policy
from rejectwidgets.analysis.threshold import Constraint, Kind, Threshold, percent
from rejectwidgets.core.costs import Costs, check_costs


def choose_threshold(
    y: Any,
    proba: Any,
    costs: Costs | None = None,
    *,
    labels: Iterable[Any] | None = None,
    max_reject_rate: float | None = None,
    max_risk: float | None = None,
    max_miss_rate: float | None = None,
    positive: Any = None,
    confidence: float = 0.95,
    stakes: Any = None,
    priors: Mapping[Any, float] | None = None,
    sample_priors: Mapping[Any, float] | None = None,
    far: Any = None,
) -> Threshold:
    """Choose θ on labelled rows that the model never saw.

    With a guarantee (`max_risk`, `max_miss_rate`), it is the widest coverage that keeps every
    constraint given; otherwise the cheapest that does. A guarantee is for new cases drawn
    independently as these were, and for the very model and costs that it was computed with.

    Parameters
    ----------
    y, proba, costs, labels, stakes, priors, sample_priors, far
        As in `evaluate`. Reweighting to `priors` makes the bound on risk approximate, and costs
        it rows; the bound on the miss rate stays exact.
    max_reject_rate : float, optional
        The capacity: at most this share of these rows is rejected, ties and far rows included.
    max_risk : float, optional
        A bound on the error rate among accepted cases.
    max_miss_rate : float, optional
        A bound on the share of all cases of `positive` that are accepted with another label.
    positive : class, optional
        Needed with `max_miss_rate`.
    confidence : float, default 0.95
        The chance, over the drawing of these rows, that the bounds hold together.

    Returns
    -------
    Threshold
        With ``theta`` and ``description``, and the ``cost``, ``coverage`` and ``risk`` here.

    Raises
    ------
    ValueError
        Where no θ meets all that is asked. It says why, and how many rows it would take.
    """
    costs = check_costs(costs)
    predictions = read_labelled(
        y, proba, labels, costs, stakes=stakes, sample_priors=sample_priors, far=far
    )
    constraint = Constraint(
        max_reject_rate=max_reject_rate,
        max_risk=max_risk,
        max_miss_rate=max_miss_rate,
        positive=positive,
        confidence=confidence,
    )
    return choose(Policy(costs, priors=priors).apply(predictions), constraint)


def choose(decisions: Decisions, constraint: Constraint) -> Threshold:
    """Choose θ on labelled decisions, whatever θ they were made with."""
    candidates = Candidates(decisions)
    allowed = _allowed(candidates, constraint)
    if constraint.is_guarantee:
        chosen = int(np.flatnonzero(allowed)[-1])
        theta = float(candidates.theta[chosen])  # the very value that was tested
    else:
        chosen = candidates.cheapest(allowed)
        theta = candidates.typical_theta(chosen)
    reweighted = constraint.max_risk is not None and decisions.priors is not None
    return Threshold(
        theta,
        Kind.CHOSEN,
        constraint if constraint.has_limit else None,
        caveats=("the rows are reweighted to the priors",) if reweighted else (),
        rows=len(decisions.truth),
        cost=float(candidates.cost[chosen]),
        coverage=float(candidates.coverage[chosen]),
        risk=float(candidates.risk[chosen]),
    )


def _allowed(candidates: Candidates, constraint: Constraint) -> np.ndarray:
    """Mark the candidates that keep all that is asked, or raise where none does."""
    max_risk, max_miss_rate = constraint.max_risk, constraint.max_miss_rate
    positive = read_positive(constraint.positive, candidates.decisions.classes)
    delta = (1 - constraint.confidence) / (1 if max_risk is None or max_miss_rate is None else 2)
    allowed = np.ones(len(candidates.theta), dtype=bool)
    if max_risk is not None:
        allowed &= candidates.within_risk(max_risk, delta)
    if max_miss_rate is not None:
        allowed &= candidates.within_miss_rate(max_miss_rate, positive, delta)
    if not allowed.any():
        raise ValueError(
            f"No θ guarantees both {constraint.bounds}, though each alone is met. Relax one."
        )
    if (capacity := constraint.max_reject_rate) is not None:
        least_rejected = 1 - candidates.coverage[allowed].max()
        allowed &= candidates.within_capacity(capacity)
        if not allowed.any():
            raise ValueError(
                f"To guarantee {constraint.bounds}, {least_rejected:.1%} of the cases must go to "
                f"review, more than the capacity of {percent(capacity)}. Relax one of the two."
            )
    return allowed
