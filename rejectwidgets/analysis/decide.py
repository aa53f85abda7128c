"""Decisions from probabilities."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from rejectwidgets.analysis.inputs import (
    read_far,
    read_priors,
    read_scores,
    read_stakes,
    read_theta,
)
from rejectwidgets.core.costs import Costs, check_costs
from rejectwidgets.core.rule import assess, shift_priors


def decide(
    proba: Any,
    costs: Costs | None = None,
    *,
    labels: Iterable[Any] | None = None,
    theta: float | None = None,
    stakes: Any = None,
    priors: Mapping[Any, float] | None = None,
    sample_priors: Mapping[Any, float] | None = None,
    far: Any = None,
) -> pd.DataFrame:
    """Give each case its cheapest label, and say whether a person should see it.

    Parameters
    ----------
    proba : array-like or DataFrame of shape (n, K) or (n,)
        Class probabilities. A single column is the probability of ``labels[1]``.
    costs : Costs, optional
        Left out: ``Costs()``.
    labels : sequence, optional
        The class of each column. Left out: a DataFrame's column names, else 0, 1, 2 …
    theta : float, optional
        Cases whose doubt exceeds it are rejected. Left out: the Bayes value.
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
        label's probability), ``doubt`` and ``expected_cost`` (of the action taken).
    """
    costs = check_costs(costs)
    scores = read_scores(proba, labels, costs)
    table = costs.table(scores.classes)
    posterior = scores.proba
    if priors is not None:
        in_sample = read_priors(sample_priors, scores.classes, "sample_priors")
        posterior = shift_priors(posterior, read_priors(priors, scores.classes) / in_sample)
    cases = assess(posterior, table, read_stakes(stakes, scores))
    rejected = cases.rejected(read_theta(theta, table.bayes_theta), read_far(far, scores))
    expected = cases.label_cost
    if cases.reject_cost is not None:
        expected = np.where(rejected, cases.reject_cost, expected)
    columns = {
        "label": scores.classes[cases.label],
        "rejected": rejected,
        "confidence": posterior[np.arange(len(posterior)), cases.label],
        "doubt": cases.doubt,
        "expected_cost": expected,
    }
    return pd.DataFrame(columns, index=scores.index)
