"""Decisions from probabilities."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from rejectwidgets.analysis.inputs import check_sample_priors, read_scores, with_arguments
from rejectwidgets.analysis.policy import Policy, read_threshold
from rejectwidgets.core.costs import Costs, check_costs


def decide(
    proba: ArrayLike,
    costs: Costs | None = None,
    *,
    labels: Iterable[Hashable] | None = None,
    theta: float | Mapping[Any, float] | None = None,
    stakes: ArrayLike | Mapping[Any, ArrayLike] | None = None,
    priors: Mapping[Any, float] | None = None,
    sample_priors: Mapping[Any, float] | None = None,
    far: ArrayLike | None = None,
) -> pd.DataFrame:
    """Give each case its cheapest label, and say whether a person should see it.

    Parameters
    ----------
    proba : array-like or DataFrame of shape (n, K) or (n,)
        Class probabilities. A single column is the probability of ``labels[1]``. Rounded ones are
        taken within their rounding. NaN, logits and rows that don't sum to 1 are refused.
    costs : Costs, optional
        Left out: ``Costs()``.
    labels : sequence, optional
        The class of each column. Left out: a DataFrame's column names, else 0, 1, 2 …
    theta : float or {class: float}, optional
        Cases whose doubt exceeds it, or that of their label, are rejected. Left out: the Bayes
        value.
    stakes : array-like or {class: array-like}, optional
        Case by case, a factor on the error costs of all true classes, or of the named ones.
    priors, sample_priors : {class: share}, optional
        The class shares in use, and those of the sample that `proba` was learned on.
    far : array-like of bool, optional
        Cases to reject whatever their doubt, where the costs have a reject option.

    Returns
    -------
    DataFrame
        On the caller's index: ``label`` (also where rejected), ``rejected``, ``confidence`` (the
        label's probability), ``doubt`` (what a review would save, on the scale of θ; one minus
        the confidence under symmetric costs) and ``expected_cost`` (of the action taken).

    Examples
    --------
    >>> costs = rw.Costs.from_matrix([[0, 1], [5, 0]], reject=0.4, labels=["good", "bad"])
    >>> rw.decide([0.05, 0.3, 0.7], costs, labels=["good", "bad"])[["label", "rejected"]]
      label  rejected
    0  good     False
    1   bad      True
    2   bad     False
    """
    costs = check_costs(costs)
    predictions = with_arguments(
        read_scores(proba, labels, costs), stakes=stakes, sample_priors=sample_priors, far=far
    )
    check_sample_priors(priors, sample_priors)
    threshold = read_threshold(theta, predictions.classes)
    return Policy(costs, threshold, priors).apply(predictions).frame()
