"""What a decision rule costs on labelled rows."""

from collections.abc import Iterable, Mapping
from typing import Any

from rejectwidgets.analysis.inputs import read_labelled
from rejectwidgets.analysis.policy import Policy, given_threshold
from rejectwidgets.analysis.report import Report
from rejectwidgets.core.costs import Costs, check_costs


def evaluate(
    y: Any,
    proba: Any,
    costs: Costs | None = None,
    *,
    labels: Iterable[Any] | None = None,
    theta: float | None = None,
    stakes: Any = None,
    priors: Mapping[Any, float] | None = None,
    sample_priors: Mapping[Any, float] | None = None,
    far: Any = None,
    positive: Any = None,
    confidence: float = 0.95,
) -> Report:
    """Decide as `decide` does, and compare the decisions with the truth.

    Parameters
    ----------
    y : array-like of shape (n,)
        The true classes.
    proba, costs, labels, theta, stakes, far
        As in `decide`.
    priors : {class: share}, optional
        The class shares in use. The probabilities are shifted to them and the rows reweighted.
    sample_priors : {class: share}, optional
        The class shares that `proba` was learned on. Left out: those of `y`.
    positive : class, optional
        The class that the ROC curve, the calibration curve and the rates set against the rest.
        Left out: the last in sorted order.
    confidence : float, default 0.95
        Of ``cost_interval``.

    Returns
    -------
    Report
        With ``cost`` (per case), ``cost_interval``, ``coverage``, ``risk``, ``confusion``,
        ``rejected``, ``bill``, ``never_reject_cost``, ``always_reject_cost``, ``aurc``, ``augrc``
        and ``auc``; the curves ``curve``, ``roc`` and ``calibration``; ``sensitivity``,
        ``specificity``, ``false_alarm_rate``, ``miss_rate`` and ``rates``; ``cases`` and
        ``by_group``.

    Examples
    --------
    >>> evaluate([0, 0, 1, 1], [0.1, 0.4, 0.9, 0.1])
    Report(cost=0.3, coverage=0.75, risk=0.3333, theta=0.2, rows=4)
    """
    costs = check_costs(costs)
    predictions = read_labelled(
        y, proba, labels, costs, stakes=stakes, sample_priors=sample_priors, far=far
    )
    decisions = Policy(costs, given_threshold(theta), priors).apply(predictions)
    return Report(decisions, positive=positive, confidence=confidence)
