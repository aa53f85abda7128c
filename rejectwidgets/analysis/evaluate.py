"""What a decision rule costs on labelled rows."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from numpy.typing import ArrayLike

from rejectwidgets.analysis.inputs import (
    check_sample_priors,
    read_labelled,
    warn_of_unseen,
    with_reviewer,
)
from rejectwidgets.analysis.policy import Policy, read_threshold
from rejectwidgets.analysis.report import Report
from rejectwidgets.core.costs import Costs, check_costs


def evaluate(
    y: ArrayLike,
    proba: ArrayLike,
    costs: Costs | None = None,
    *,
    labels: Iterable[Hashable] | None = None,
    theta: float | Mapping[Any, float] | None = None,
    stakes: ArrayLike | Mapping[Any, ArrayLike] | None = None,
    priors: Mapping[Any, float] | None = None,
    sample_priors: Mapping[Any, float] | None = None,
    far: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    reviewer: ArrayLike | None = None,
    positive: Hashable = None,
    confidence: float = 0.95,
) -> Report:
    """Decide as `decide` does, and compare the decisions with the truth.

    Parameters
    ----------
    y : array-like of shape (n,)
        The true classes. A label that `proba` has no column for counts as an error or a rejection,
        with a warning, where the costs are the same for every class and there are no priors.
    proba, costs, labels, theta, stakes, far
        As in `decide`.
    priors : {class: share}, optional
        The class shares in use. The probabilities are shifted to them and the rows reweighted.
    sample_priors : {class: share}, optional
        The class shares that `proba` was learned on. Left out: those of `y`.
    groups : array-like of shape (n,), optional
        Names the rows that belong together, such as a patient's. The intervals then take the
        group as the unit that is drawn independently; the figures stay per case.
    sample_weight : array-like of shape (n,), optional
        What each row counts for, such as one over its chance of being sampled. Only their ratios
        matter: a row is one observation, whatever its weight.
    reviewer : array-like of shape (n,), optional
        What a person or a larger model answered; blank where nobody did. A rejection then costs
        the fee, plus what that answer costs beyond the right one, in place of ``reviewer_error``.
        The decisions stay those of `theta`: `choose_threshold` finds the θ that suits the answers.
    positive : class, optional
        The class that the ROC curve, the calibration curve and the rates set against the rest.
        Left out: the costliest to miss, else the rarest.
    confidence : float, default 0.95
        Of the intervals.

    Returns
    -------
    Report
        - ``cost``, ``never_reject_cost``, ``always_reject_cost``: per case, rejections included.
        - ``coverage``, ``risk``: the share accepted, and the error rate among those.
        - ``confusion``, ``rejected``, ``bill``: counts by truth and decision, and what each cell
          adds to the cost.
        - ``curve``, ``aurc``, ``augrc``: coverage, risk and cost at every θ, and the two areas.
        - ``roc``, ``auc``, ``calibration``: for `positive` against the rest; ``auc`` averages over
          the classes.
        - ``sensitivity``, ``specificity``, ``miss_rate``, ``false_alarm_rate``: of all cases, so
          a rejected one is neither right nor wrong. ``rates`` has them of the accepted ones too.
        - ``intervals``, ``cost_interval``, ``caveats``: for the cost, every rate and AUC; and why
          they may be too narrow.
        - ``cases``, ``by_class``, ``by_group(column)``, ``compare_groups(column)``: each row's
          outcome; the figures by decided class and by group; and the gaps between groups.
        - ``cascade``, ``errors_by_doubt``: with a reviewer, the saving against either alone, and
          both error rates.

    Examples
    --------
    >>> rw.evaluate([0, 0, 1, 1], [0.1, 0.4, 0.9, 0.1])
    Report(cost=0.3, coverage=0.75, risk=0.3333, theta=0.2, rows=4)
    """
    costs = check_costs(costs)
    about_rows = {"stakes": stakes, "far": far, "groups": groups, "weights": sample_weight}
    predictions = read_labelled(y, proba, labels, costs, sample_priors=sample_priors, **about_rows)
    predictions = with_reviewer(predictions, reviewer)
    check_sample_priors(priors, sample_priors)
    threshold = read_threshold(theta, predictions.known_classes)
    decisions = Policy(costs, threshold, priors).apply(predictions)
    decisions.check_priced()
    warn_of_unseen(predictions)
    return Report(decisions, positive=positive, confidence=confidence)
