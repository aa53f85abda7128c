"""Choosing θ on labelled rows: the cheapest, within a capacity, or with a guarantee."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from rejectwidgets.analysis.candidates import Candidates, both_unmet
from rejectwidgets.analysis.caveats import guarantee_caveats
from rejectwidgets.analysis.decisions import Decisions
from rejectwidgets.analysis.inputs import (
    check_sample_priors,
    read_labelled,
    read_positive,
    warn_of_unseen,
    with_reviewer,
)
from rejectwidgets.analysis.per_class import certified_thetas, cheapest_thetas
from rejectwidgets.analysis.policy import Policy
from rejectwidgets.analysis.threshold import Constraint, Kind, Threshold
from rejectwidgets.analysis.wording import percent_above, percent_as_given
from rejectwidgets.core.costs import Costs, check_costs
from rejectwidgets.core.curves import share
from rejectwidgets.core.labels import plain
from rejectwidgets.core.rule import DECIMALS


def choose_threshold(
    y: ArrayLike,
    proba: ArrayLike,
    costs: Costs | None = None,
    *,
    labels: Iterable[Hashable] | None = None,
    max_reject_rate: float | None = None,
    max_risk: float | None = None,
    max_miss_rate: float | None = None,
    positive: Hashable = None,
    confidence: float = 0.95,
    per_class: bool = False,
    stakes: ArrayLike | Mapping[Any, ArrayLike] | None = None,
    priors: Mapping[Any, float] | None = None,
    sample_priors: Mapping[Any, float] | None = None,
    far: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    reviewer: ArrayLike | None = None,
) -> Threshold:
    """Choose θ on labelled rows that the model never saw.

    With a guarantee (`max_risk`, `max_miss_rate`), it is the widest coverage that keeps every
    constraint given; otherwise the cheapest that does. A guarantee is for new cases drawn
    independently as these were, and for the very model and costs that it was computed with.

    Parameters
    ----------
    y, proba, costs, labels, stakes, priors, sample_priors, far, groups, sample_weight, reviewer
        As in `evaluate`. With `groups`, a guarantee is for the cases of new groups. Under weights
        it allows for unseen errors of the heaviest weight, which costs it rows. `priors` make the
        bound on risk approximate.
    max_reject_rate : float, optional
        The capacity: at most this share of these rows is rejected, ties and far rows included.
    max_risk : float, optional
        A bound on the error rate among accepted cases.
    max_miss_rate : float, optional
        A bound on the share of all cases of `positive` that are accepted with another label.
    positive : class, optional
        Left out: the costliest to miss, else the rarest.
    confidence : float, default 0.95
        The chance, over the drawing of these rows, that the bounds hold together.
    per_class : bool, default False
        Whether each decided class gets a θ of its own. `max_risk` then holds among the accepted
        cases of every class at once, and a class with too few rows goes to review whole. With no
        guarantee, each θ is the cheapest, shrunk toward the common one where rows are few.

    Returns
    -------
    Threshold
        With ``theta`` and ``description``, and the ``cost``, ``coverage`` and ``risk`` here.
        Under `per_class`, ``theta`` is ``{class: θ}``, which `decide` and `evaluate` take.

    Raises
    ------
    ValueError
        Where no θ meets all that is asked. It says why, and how many rows it would take.

    Examples
    --------
    >>> rows = rw.example("two_gaussians", n_rows=4000)
    >>> proba = rw.true_posteriors("two_gaussians", rows)
    >>> choice = rw.choose_threshold(rows["label"], proba, max_risk=0.08)
    >>> choice.risk < 0.08
    True
    """
    costs = check_costs(costs)
    about_rows = {"stakes": stakes, "far": far, "groups": groups, "weights": sample_weight}
    predictions = read_labelled(y, proba, labels, costs, sample_priors=sample_priors, **about_rows)
    predictions = with_reviewer(predictions, reviewer)
    check_sample_priors(priors, sample_priors)
    constraint = Constraint(
        max_reject_rate=max_reject_rate,
        max_risk=max_risk,
        max_miss_rate=max_miss_rate,
        positive=positive,
        confidence=confidence,
        per_class=per_class,
    )
    decisions = Policy(costs, priors=priors).apply(predictions)
    warn_of_unseen(predictions)
    return choose(decisions, constraint)


def choose(decisions: Decisions, constraint: Constraint) -> Threshold:
    """Choose θ on labelled decisions, whatever θ they were made with."""
    if constraint.per_class and decisions.predictions.of_confidence:
        raise ValueError("A confidence score has one θ for all answers. Leave per_class out.")
    if constraint.max_miss_rate is not None and constraint.positive is None:
        constraint = replace(constraint, positive=decisions.positive)
    chosen = (_for_each_class if constraint.per_class else _common)(decisions, constraint)
    return replace(
        chosen,
        kind=Kind.CHOSEN,
        constraint=constraint if constraint.has_limit else None,
        caveats=guarantee_caveats(decisions, constraint),
        rows=len(decisions.truth),
    )


def _common(decisions: Decisions, constraint: Constraint) -> Threshold:
    candidates, bayes = Candidates(decisions), decisions.table.bayes_theta
    allowed = _allowed(candidates, constraint)
    if constraint.is_guarantee:
        chosen = int(np.flatnonzero(allowed)[-1])
        theta = float(candidates.theta[chosen])  # the very value that was tested
    else:
        allowed &= candidates.priced()
        chosen = candidates.cheapest(np.where(allowed, candidates.cost, np.inf), bayes)
        theta = candidates.typical_theta(chosen)
    return Threshold(
        theta,
        cost=float(candidates.cost[chosen]),
        coverage=float(candidates.coverage[chosen]),
        risk=float(candidates.risk[chosen]),
    )


def _for_each_class(decisions: Decisions, constraint: Constraint) -> Threshold:
    accepted_cost, reviewed_cost = decisions.outcomes
    if reviewed_cost is None:
        raise ValueError(
            "With no reject option, no θ rejects anything. Give the costs a reject cost, or leave "
            "per_class out."
        )
    capacity, classes = constraint.max_reject_rate, decisions.predictions.known_classes
    positive = read_positive(constraint.positive, decisions.classes)
    if constraint.is_guarantee:
        thetas, too_few = certified_thetas(decisions, constraint, positive)
    else:
        decisions.check_priced(np.ones_like(decisions.rejected))
        common = cast(float, _common(decisions, constraint).theta)
        thetas, too_few = cheapest_thetas(decisions, common, capacity), np.zeros(len(classes), bool)
    rejected = decisions.cases.rejected(thetas, decisions.predictions.far)
    weights = decisions.weights
    accepted = weights * ~rejected
    coverage = float(accepted.sum() / weights.sum())
    if capacity is not None and round(1 - coverage - capacity, DECIMALS) > 0:
        raise _over_capacity(constraint, 1 - coverage, capacity)
    return Threshold(
        dict(zip(map(plain, classes), thetas.tolist(), strict=False)),
        cost=float(np.average(np.where(rejected, reviewed_cost, accepted_cost), weights=weights)),
        coverage=coverage,
        risk=float(share(accepted @ decisions.wrong, accepted.sum())),
        too_few=tuple(map(plain, classes[too_few[: len(classes)]])),
    )


def _over_capacity(constraint: Constraint, rejected: float, capacity: float) -> ValueError:
    return ValueError(
        f"To guarantee {constraint.bounds}, {percent_above(rejected, capacity)} of the cases must "
        f"go to review, more than the capacity of {percent_as_given(capacity)}. "
        "Relax one of the two."
    )


def _allowed(candidates: Candidates, constraint: Constraint) -> np.ndarray:
    """Mark the candidates that keep all that is asked, or raise where none does."""
    max_risk, max_miss_rate = constraint.max_risk, constraint.max_miss_rate
    positive = read_positive(constraint.positive, candidates.decisions.classes)
    allowed = np.ones(len(candidates.theta), dtype=bool)
    if max_risk is not None:
        allowed &= candidates.within_risk(max_risk, constraint.delta)
    if max_miss_rate is not None:
        allowed &= candidates.within_miss_rate(max_miss_rate, positive, constraint.delta)
    if not allowed.any():
        raise both_unmet(constraint)
    if (capacity := constraint.max_reject_rate) is not None:
        least_rejected = 1 - candidates.coverage[allowed].max()
        allowed &= candidates.within_capacity(capacity)
        if not allowed.any():
            raise _over_capacity(constraint, least_rejected, capacity)
    return allowed
