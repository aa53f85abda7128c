"""Choosing θ on labelled rows: the cheapest, within a capacity, or with a guarantee."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from rejectwidgets.analysis.constraints import Candidates, percent
from rejectwidgets.analysis.inputs import read_positive, read_share
from rejectwidgets.analysis.sample import read_sample
from rejectwidgets.core.costs import Costs
from rejectwidgets.core.labels import plain


@dataclass(frozen=True, repr=False)
class Threshold:
    """What `choose_threshold` returns.

    Attributes
    ----------
    theta : float
    description : str
        What it promises, in one line.
    cost, coverage, risk : float
        On the rows that it was chosen on, which flatter it: report on others.
    """

    theta: float
    description: str
    cost: float
    coverage: float
    risk: float

    def __repr__(self) -> str:
        return f"Threshold(theta={self.theta:.4g}, description={self.description!r})"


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
    sample = read_sample(y, proba, costs, labels, stakes, priors, sample_priors, far)
    confidence = read_share(confidence, "confidence")
    target = read_positive(positive, sample.classes)
    candidates = Candidates(sample)
    allowed = np.ones(len(candidates.theta), dtype=bool)

    bounds = []
    delta = (1 - confidence) / (1 if max_risk is None or max_miss_rate is None else 2)
    if max_risk is not None:
        allowed &= candidates.within_risk(read_share(max_risk, "max_risk"), delta)
        bounds.append(f"risk at most {percent(max_risk)}")
    if max_miss_rate is not None:
        if positive is None:
            raise ValueError("max_miss_rate is about one class. Name it with positive=.")
        max_miss_rate = read_share(max_miss_rate, "max_miss_rate")
        allowed &= candidates.within_miss_rate(max_miss_rate, target, delta)
        name = plain(sample.classes[target])
        bounds.append(f"at most {percent(max_miss_rate)} of {name!r} missed")
    promise = " and ".join(bounds) + f", with {percent(confidence)} confidence"
    if not allowed.any():
        raise ValueError(f"No θ guarantees both {promise}, though each alone is met. Relax one.")

    capacity = ""
    if max_reject_rate is not None:
        max_reject_rate = read_share(max_reject_rate, "max_reject_rate", ends=True)
        least_rejected = 1 - candidates.coverage[allowed].max()
        allowed &= candidates.within_capacity(max_reject_rate)
        if not allowed.any():
            raise ValueError(
                f"To guarantee {promise}, {least_rejected:.1%} of the cases must go to review, "
                f"more than the capacity of {percent(max_reject_rate)}. Relax one of the two."
            )
        capacity = f", sending at most {percent(max_reject_rate)} to review"

    if bounds:
        chosen = int(np.flatnonzero(allowed)[-1])
        theta = float(candidates.theta[chosen])  # the very value that was tested
        description = promise[0].upper() + promise[1:] + capacity
        if max_risk is not None and priors is not None:
            description += " (approximately: the rows are reweighted to the priors)"
    else:
        chosen = candidates.cheapest(allowed)
        theta = candidates.typical_theta(chosen)
        description = f"The cheapest on {len(sample.truth):,} rows{capacity}"
    figures = (candidates.cost, candidates.coverage, candidates.risk)
    return Threshold(theta, description, *(float(values[chosen]) for values in figures))
