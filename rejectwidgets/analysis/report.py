"""The figures of one decision rule on labelled rows."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rejectwidgets.analysis.decisions import Decisions
from rejectwidgets.analysis.inputs import read_column, read_positive, read_share
from rejectwidgets.core.curves import reliability, share
from rejectwidgets.core.intervals import mean_interval, share_interval
from rejectwidgets.core.labels import plain
from rejectwidgets.core.roc import Roc, area_under_roc, roc
from rejectwidgets.core.rule import outcome_costs


class Report:
    """What `evaluate` returns. Whatever needs a sort is computed when it is first read.

    Under `priors`, counts stay counts of rows, and every other figure is reweighted.

    Attributes
    ----------
    theta : float
        The threshold used.
    cost : float
        Per case, rejections included.
    coverage : float
        The share of cases accepted.
    risk : float
        The error rate among them; NaN where there are none.
    confusion : DataFrame of shape (K, K)
        Counts of the accepted cases: rows are the truth, columns the decision.
    rejected : Series
        Counts of the rejected cases, by true class.
    bill : DataFrame of shape (K, K + 1)
        What each cell adds to `cost`. The last column is the rejections.
    never_reject_cost, always_reject_cost : float
        Per case. The second is NaN where there is no reject option.
    positive : class
        The class that `roc`, `calibration` and the rates set against the rest.
    decisions : Decisions
        The arrays behind the figures.
    """

    def __init__(
        self, decisions: Decisions, *, positive: Any = None, confidence: float = 0.95
    ) -> None:
        self.decisions = decisions
        self._positive = read_positive(positive, decisions.classes)
        self._confidence = read_share(confidence, "confidence")
        self.theta = decisions.threshold.theta
        self.positive = plain(decisions.classes[self._positive])
        accepted, reviewed = decisions.outcomes

        n_rows, n_classes = decisions.posterior.shape
        action = np.where(decisions.rejected, n_classes, decisions.cases.label)
        cell, n_cells = decisions.truth * (n_classes + 1) + action, n_classes * (n_classes + 1)
        counts = np.bincount(cell, minlength=n_cells).reshape(n_classes, -1)
        bill = np.bincount(cell, decisions.weights * decisions.paid, n_cells).reshape(n_classes, -1)
        self._weight = np.bincount(cell, decisions.weights, n_cells).reshape(n_classes, -1)
        decided = self._weight[:, :-1]

        self.cost = float(bill.sum() / n_rows)
        self.coverage = float(decided.sum() / (decided.sum() + self._weight[:, -1].sum()))
        self.risk = float(share(decided[~np.eye(n_classes, dtype=bool)].sum(), decided.sum()))
        self.never_reject_cost = float(decisions.weights @ accepted / n_rows)
        self.always_reject_cost = float(
            np.nan if reviewed is None else decisions.weights @ reviewed / n_rows
        )

        truth = pd.Index(decisions.classes, name="truth", tupleize_cols=False)
        review = "reject"
        while review in truth:
            review = f"({review})"
        actions = pd.Index([*truth, review], name="decision", tupleize_cols=False)
        self.confusion = pd.DataFrame(counts[:, :-1], truth, truth.rename("decision"))
        self.rejected = pd.Series(counts[:, -1], truth, name="rejected")
        self.bill = pd.DataFrame(bill / n_rows, truth, actions)

    def __repr__(self) -> str:
        return (
            f"Report(cost={self.cost:.4g}, coverage={self.coverage:.4g}, risk={self.risk:.4g}, "
            f"theta={self.theta:.4g}, rows={len(self.decisions.paid)})"
        )

    @cached_property
    def cost_interval(self) -> tuple[float, float]:
        """An interval for the cost per case on new rows, at the `confidence` asked for."""
        decisions = self.decisions
        possible = decisions.possible_costs
        return mean_interval(
            decisions.paid,
            decisions.weights,
            possible,
            decisions.class_weights[:, None],
            self._confidence,
        )

    @cached_property
    def curve(self) -> pd.DataFrame:
        """``theta``, ``coverage``, ``risk`` and ``cost`` at each distinct doubt.

        The first row, at θ = −∞, rejects everything. Far rows enter last, in a row at θ = ∞.
        With no reject option, the cost is NaN.
        """
        sweep = self.decisions.sweep
        names = ("theta", "coverage", "risk", "cost")
        return pd.DataFrame({name: getattr(sweep, name) for name in names})

    @property
    def aurc(self) -> float:
        """The area under the risk–coverage curve; lower is better."""
        return self.decisions.sweep.aurc

    @property
    def augrc(self) -> float:
        """The area under risk × coverage against coverage; lower is better."""
        return self.decisions.sweep.augrc

    @cached_property
    def auc(self) -> float:
        """The area under the ROC curve, over all rows.

        With more than two classes, the mean of one against the rest, over those that have rows.
        """
        decisions = self.decisions
        classes = [1] if len(decisions.classes) == 2 else np.unique(decisions.truth).tolist()
        areas = [
            area_under_roc(decisions.posterior[:, k], decisions.truth == k, decisions.weights)
            for k in classes
        ]
        return float(np.mean(areas))

    @cached_property
    def roc(self) -> Roc:
        """The ROC curve of the positive class, with the cheapest cut and the reject band."""
        decisions, positive = self.decisions, self._positive
        others = decisions.cases.label_costs.copy()
        others[:, positive] = np.inf
        if_positive, if_negative = (
            outcome_costs(decisions.truth, label, decisions.table, decisions.predictions.stakes)[0]
            for label in (np.full(len(others), positive), others.argmin(axis=1))
        )
        return roc(
            decisions.posterior[:, positive],
            decisions.truth == positive,
            decisions.weights,
            cost_if_positive=if_positive,
            cost_if_negative=if_negative,
            called_positive=decisions.cases.label == positive,
            rejected=decisions.rejected,
        )

    @cached_property
    def calibration(self) -> pd.DataFrame:
        """``predicted`` and ``observed`` shares of the positive class, and ``rows``, in 10 bins.

        ``low`` and ``high`` bound the observed share, by Wilson's interval on those rows.
        """
        decisions, positive = self.decisions, self._positive
        bins = reliability(
            decisions.posterior[:, positive], decisions.truth == positive, decisions.weights
        )
        columns = (*bins, *share_interval(bins[1], bins[2], self._confidence))
        names = ("predicted", "observed", "rows", "low", "high")
        return pd.DataFrame(dict(zip(names, columns, strict=True)))

    @cached_property
    def rates(self) -> pd.DataFrame:
        """The rates of the positive class against the rest, counted in two ways.

        In ``of all cases`` a rejected case is neither right nor wrong, so each side's three
        rates sum to 1. ``of accepted cases`` leaves the rejected ones out.
        """
        positive = np.arange(len(self._weight)) == self._positive
        on, off = self._weight[positive].sum(axis=0), self._weight[~positive].sum(axis=0)
        hits, misses = on[:-1][positive].sum(), on[:-1][~positive].sum()
        alarms, passes = off[:-1][positive].sum(), off[:-1][~positive].sum()
        sides = np.array([[hits, misses, on[-1]], [passes, alarms, off[-1]]])
        of_accepted = share(sides, sides[:, :2].sum(axis=1, keepdims=True))
        of_accepted[:, 2] = np.nan
        return pd.DataFrame(
            {
                "of all cases": share(sides, sides.sum(axis=1, keepdims=True)).ravel(),
                "of accepted cases": of_accepted.ravel(),
            },
            [
                *("sensitivity", "miss rate", "positives rejected"),
                *("specificity", "false-alarm rate", "negatives rejected"),
            ],
        )

    @property
    def sensitivity(self) -> float:
        """The share of all positive cases that are accepted and called positive."""
        return self._rate("sensitivity")

    @property
    def miss_rate(self) -> float:
        """The share of all positive cases that are accepted and called something else."""
        return self._rate("miss rate")

    @property
    def specificity(self) -> float:
        """The share of all other cases that are accepted and not called positive."""
        return self._rate("specificity")

    @property
    def false_alarm_rate(self) -> float:
        """The share of all other cases that are accepted and called positive."""
        return self._rate("false-alarm rate")

    def _rate(self, name: str) -> float:
        return float(self.rates.loc[name, "of all cases"])

    @cached_property
    def cases(self) -> pd.DataFrame:
        """Each row on the caller's index, with what it really ``cost``.

        ``saving`` is what a review is expected to save: the expected cost of the label less that
        of rejecting. It is NaN where there is no reject option.
        """
        decisions, cases = self.decisions, self.decisions.cases
        review = np.nan if cases.reject_cost is None else cases.reject_cost
        columns = {
            "truth": decisions.classes[decisions.truth],
            "label": decisions.classes[cases.label],
            "rejected": decisions.rejected,
            "wrong": decisions.wrong,
            "confidence": decisions.confidence,
            "doubt": cases.doubt,
            "saving": cases.label_cost - review,
            "cost": decisions.paid,
        }
        return pd.DataFrame(columns, index=decisions.predictions.index)

    def by_group(self, groups: Any) -> pd.DataFrame:
        """Show on whom the rejections and the errors fall.

        Parameters
        ----------
        groups : array-like of shape (n,)
            Each row's group. Missing values form a group of their own.

        Returns
        -------
        DataFrame
            A row a group: counts of ``rows`` and ``rejected``, ``cost``, ``coverage`` and ``risk``.
        """
        decisions = self.decisions
        groups = read_column(groups, "groups", len(decisions.paid), decisions.predictions.index)
        accepted = decisions.weights * ~decisions.rejected
        columns = {
            "rows": 1,
            "rejected": decisions.rejected,
            "weight": decisions.weights,
            "cost": decisions.weights * decisions.paid,
            "accepted": accepted,
            "errors": accepted * decisions.wrong,
        }
        totals = pd.DataFrame(columns).groupby(groups, dropna=False, observed=True).sum()
        return totals[["rows", "rejected"]].assign(
            cost=totals["cost"] / totals["weight"],
            coverage=totals["accepted"] / totals["weight"],
            risk=totals["errors"] / totals["accepted"],
        )


def cost_difference(report: Report, baseline: Report) -> tuple[float, float]:
    """Return an interval for `report.cost` less `baseline.cost`, paired row by row."""
    decisions = report.decisions
    widest = np.ptp(decisions.possible_costs, axis=1, keepdims=True)
    return mean_interval(
        decisions.paid - baseline.decisions.paid,
        decisions.weights,
        widest * [-1, 1],
        decisions.class_weights[:, None],
        report._confidence,
    )
