"""The figures of one decision rule on labelled rows."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rejectwidgets.analysis.cascade import answers_of, errors_by_doubt
from rejectwidgets.analysis.caveats import interval_caveats
from rejectwidgets.analysis.decisions import Decisions
from rejectwidgets.analysis.group_gaps import compare_groups
from rejectwidgets.analysis.groups import read_groups
from rejectwidgets.analysis.inputs import read_column, read_positive, read_share
from rejectwidgets.analysis.threshold import theta_by_class, theta_text
from rejectwidgets.core.curves import share
from rejectwidgets.core.intervals import auc_interval, effective_rows, share_interval
from rejectwidgets.core.labels import listed, plain
from rejectwidgets.core.roc import Roc, area_under_roc, auc_influence, roc
from rejectwidgets.core.rule import outcome_costs

# Each rate of the positive class: whether it is about the positive cases, and what became of them.
_RATES = {
    "sensitivity": (True, "called positive"),
    "miss_rate": (True, "called negative"),
    "positives_rejected": (True, "rejected"),
    "specificity": (False, "called negative"),
    "false_alarm_rate": (False, "called positive"),
    "negatives_rejected": (False, "rejected"),
}
_OF_ACCEPTED = [f"{name}_of_accepted" for name, (_, end) in _RATES.items() if end != "rejected"]
FIGURES = ("cost", "coverage", "risk", *_RATES, *_OF_ACCEPTED, "auc")


class Report:
    """What `evaluate` returns. Whatever needs a sort is computed when it is first read.

    Under `priors` or `sample_weight`, counts stay counts of rows, and other figures are weighted.

    Attributes
    ----------
    theta : float or {class: float}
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
        Per case. The second is NaN with no reject option, or where a reviewer's answers on only
        some rows can't tell it.
    positive : class
        The class that `roc`, `calibration` and the rates set against the rest.
    decisions : Decisions
        The arrays behind the figures.
    """

    def __init__(
        self,
        decisions: Decisions,
        rejected_in_use: np.ndarray | None = None,
        *,
        positive: Hashable = None,
        confidence: float = 0.95,
    ) -> None:
        self.decisions = decisions
        # Each fold is judged at its own θ, and another goes into use. A rate's interval spans both.
        self._rejected_in_use = rejected_in_use
        positive = decisions.positive if positive is None else positive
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
            f"theta={theta_text(self.theta, '.4g')}, rows={len(self.decisions.paid)})"
        )

    @cached_property
    def cost_interval(self) -> tuple[float, float]:
        """An interval for the cost per case on new rows, at the `confidence` asked for."""
        decisions = self.decisions
        paid = decisions.paid_for_intervals
        return decisions.cost_interval(paid, decisions.possible_costs, self._confidence)

    @cached_property
    def intervals(self) -> pd.DataFrame:
        """Each figure's ``value``, and its interval on new rows from ``low`` to ``high``.

        The rows are ``cost``, ``coverage``, ``risk``, the rates and ``auc``. Each interval stands
        alone, at the `confidence` asked for.
        """
        rows = [(self._value(name), *self.interval(name)) for name in FIGURES]
        return pd.DataFrame(rows, pd.Index(FIGURES, name="figure"), ["value", "low", "high"])

    def interval(self, figure: str) -> tuple[float, float]:
        """Compute one row of `intervals` alone, such as ``"risk"``; NaN where the figure is."""
        if figure not in FIGURES:
            raise ValueError(f"There is no figure {figure!r}. Choose from {listed(FIGURES, 20)}.")
        if figure == "cost":
            return self.cost_interval
        if figure == "auc":
            return self._auc_interval()
        low, high = self._rate_interval(figure, self.decisions.rejected)
        if self._rejected_in_use is None or np.isnan(low):
            return low, high
        other_low, other_high = self._rate_interval(figure, self._rejected_in_use)
        return float(np.fmin(low, other_low)), float(np.fmax(high, other_high))

    def _rate_interval(self, rate: str, rejected: np.ndarray) -> tuple[float, float]:
        return self.decisions.rate_interval(*self._rows_of(rate, rejected), self._confidence)

    @property
    def caveats(self) -> tuple[str, ...]:
        """Why the intervals may be too narrow, each with its remedy. Empty where they hold."""
        return interval_caveats(self.decisions)

    def _rows_of(self, rate: str, rejected: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Mark the rows that a rate counts, and those that it is a share of."""
        decisions, accepted = self.decisions, ~rejected
        if rate == "coverage":
            return accepted, np.ones_like(accepted)
        if rate == "risk":
            return decisions.wrong, accepted
        side, end = _RATES[rate.removesuffix("_of_accepted")]
        among = (decisions.truth == self._positive) == side
        called = (decisions.cases.label == self._positive) == (end == "called positive")
        marked = ~accepted if end == "rejected" else accepted & called
        return marked, among & accepted if rate in _OF_ACCEPTED else among

    def _value(self, figure: str) -> float:
        if figure in ("cost", "coverage", "risk", "auc"):
            return getattr(self, figure)
        return self.decisions.mean(*self._rows_of(figure, self.decisions.rejected))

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
        return float(np.mean(self._against_the_rest(area_under_roc) or np.nan))

    @property
    def _classes_with_rows(self) -> np.ndarray:
        known = len(self.decisions.predictions.known_classes)
        return np.flatnonzero(self._weight[:known].sum(axis=1))

    def _against_the_rest(self, measure: Callable[..., Any]) -> list[Any]:
        decisions = self.decisions
        return [
            measure(decisions.posterior[:, k], decisions.truth == k, decisions.weights)
            for k in ([1] if len(decisions.classes) == 2 else self._classes_with_rows)
        ]

    def _auc_interval(self) -> tuple[float, float]:
        if np.isnan(self.auc):
            return np.nan, np.nan
        decisions = self.decisions
        influence = np.mean(self._against_the_rest(auc_influence), axis=0)
        sides = [decisions.weights * (decisions.truth == k) for k in self._classes_with_rows]
        groups, inflation = decisions.predictions.groups, decisions.predictions.inflation
        return auc_interval(self.auc, influence, sides, self._confidence, groups, inflation)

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
            extra=if_positive - if_negative,
            called_positive=decisions.cases.label == positive,
            rejected=decisions.rejected,
        )

    @cached_property
    def calibration(self) -> pd.DataFrame:
        """``predicted`` and ``observed`` shares of the positive class, and ``rows``, in 10 bins.

        ``low`` and ``high`` bound the observed share, by Wilson's interval on those rows.
        """
        decisions, positive = self.decisions, self._positive
        return self._reliability(decisions.posterior[:, positive], decisions.truth == positive)

    @cached_property
    def top_label_calibration(self) -> pd.DataFrame:
        """As `calibration`, of the most probable class of each row: the one for many classes."""
        posterior = self.decisions.posterior
        return self._reliability(
            posterior.max(axis=1), posterior.argmax(axis=1) == self.decisions.truth
        )

    def _reliability(self, probability: np.ndarray, happened: np.ndarray) -> pd.DataFrame:
        bins, table = np.clip((10 * probability).astype(int), 0, 9), []
        for number in np.flatnonzero(np.bincount(bins, self.decisions.weights)):
            rows = np.flatnonzero(bins == number)
            weights, groups = self.decisions.design(rows)
            shares = (np.average(v[rows], weights=weights) for v in (probability, happened))
            table.append((*shares, len(rows), effective_rows(happened[rows], weights, groups)))
        predicted, observed, counts, worth = map(np.array, zip(*table, strict=True))
        worth = worth / self.decisions.predictions.inflation
        low, high = share_interval(observed, worth, self._confidence)
        return pd.DataFrame(
            {"predicted": predicted, "observed": observed, "rows": counts, "low": low, "high": high}
        )

    @cached_property
    def rates(self) -> pd.DataFrame:
        """The rates of the positive class against the rest, counted in two ways.

        In ``of all cases`` a rejected case is neither right nor wrong, so each side's three
        rates sum to 1. ``of accepted cases`` leaves the rejected ones out.
        """
        accepted = [f"{name}_of_accepted" for name in _RATES]
        columns = {
            "of all cases": [self._value(name) for name in _RATES],
            "of accepted cases": [self._value(n) if n in FIGURES else np.nan for n in accepted],
        }
        names = [name.replace("false_", "false-").replace("_", " ") for name in _RATES]
        return pd.DataFrame(columns, names)

    @property
    def sensitivity(self) -> float:
        """The share of all positive cases that are accepted and called positive."""
        return self._value("sensitivity")

    @property
    def miss_rate(self) -> float:
        """The share of all positive cases that are accepted and called something else."""
        return self._value("miss_rate")

    @property
    def specificity(self) -> float:
        """The share of all other cases that are accepted and not called positive."""
        return self._value("specificity")

    @property
    def false_alarm_rate(self) -> float:
        """The share of all other cases that are accepted and called positive."""
        return self._value("false_alarm_rate")

    @cached_property
    def cases(self) -> pd.DataFrame:
        """Each row on the caller's index, with what it really ``cost``.

        ``saving`` is what a review is expected to save: the expected cost of the label less that
        of rejecting. It is NaN where there is no reject option, and for far rows.
        """
        decisions, cases = self.decisions, self.decisions.cases
        columns = {
            "truth": decisions.classes[decisions.truth],
            "label": decisions.classes[cases.label],
            "rejected": decisions.rejected,
            "wrong": decisions.wrong,
            "confidence": decisions.confidence,
            "doubt": cases.doubt,
            "saving": decisions.saving,
            "cost": decisions.paid,
        }
        return pd.DataFrame(columns, index=decisions.predictions.index)

    @cached_property
    def by_class(self) -> pd.DataFrame:
        """For each decided class: ``theta``, ``rows``, ``coverage`` and ``risk``.

        ``low`` and ``high`` are the interval of that risk.
        """
        decisions, classes = self.decisions, self.decisions.predictions.known_classes
        accepted, table = ~decisions.rejected, []
        for k, theta in enumerate(theta_by_class(self.theta, classes)):
            decided = decisions.cases.label == k
            errors = (decisions.wrong, decided & accepted)
            coverage, risk = decisions.mean(accepted, decided), decisions.mean(*errors)
            interval = decisions.rate_interval(*errors, self._confidence)
            table.append((theta, decided.sum(), coverage, risk, *interval))
        index = pd.Index(classes, name="decision", tupleize_cols=False)
        return pd.DataFrame(table, index, ["theta", "rows", "coverage", "risk", "low", "high"])

    @cached_property
    def errors_by_doubt(self) -> pd.DataFrame:
        """The error rates of the ``model`` and of its ``reviewer``, in bins of ``doubt``.

        ``low`` and ``high`` bound the reviewer's, and ``saving`` is what a review saves there,
        after its fee.
        """
        return errors_by_doubt(self.decisions, self._confidence)

    @cached_property
    def cascade(self) -> pd.DataFrame:
        """Model and reviewer ``together``, beside the ``model alone`` and the ``reviewer alone``.

        Each has the share ``passed_on``, the share that ends ``wrong``, and its ``cost``.
        ``saving`` is what the two together save against it, from ``low`` to ``high``.
        """
        decisions, answers, table = self.decisions, answers_of(self.decisions), {}
        everyone = np.ones_like(decisions.rejected)
        ways = {
            "together": decisions.rejected,
            "model alone": ~everyone,
            "reviewer alone": everyone,
        }
        for name, rejected in ways.items():
            other = Report(replace(decisions, rejected=rejected), confidence=self._confidence)
            wrong = decisions.mean(np.where(rejected, answers.wrong, decisions.wrong), everyone)
            saving = other.cost - self.cost, *cost_difference(other, self)
            if name == "together":
                saving = np.nan, np.nan, np.nan
            table[name] = (1 - other.coverage, wrong, other.cost, *saving)
        columns = ["passed_on", "wrong", "cost", "saving", "low", "high"]
        return pd.DataFrame.from_dict(table, orient="index", columns=columns)

    def by_group(self, groups: ArrayLike) -> pd.DataFrame:
        """Show on whom the rejections and the errors fall, given each row's group.

        A row a group: counts of ``rows`` and ``rejected``, ``cost``, ``coverage`` and ``risk``.
        Missing values form a group of their own.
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

    def compare_groups(self, groups: ArrayLike) -> pd.DataFrame:
        """Give each group's figures with intervals, and mark the gaps that are beyond chance.

        Parameters
        ----------
        groups : array-like of shape (n,), or DataFrame
            Each row's group; a table's columns are crossed. Many numbers or dates are cut at
            their quartiles, many rare texts are pooled, and missing values form a group.

        Returns
        -------
        DataFrame
            A row for each group and figure. The figures are ``given <label>``, the share that gets
            that label with no review, then ``review_rate``, ``miss_rate``, ``false_alarm_rate``,
            ``risk`` and ``cost``. Each has the ``rows`` that it is from, its ``value`` with an
            interval from ``low`` to ``high``, and its value among all the ``others``.
            ``beyond_chance`` marks a gap between the two, at a `confidence` that holds for the
            whole table. ``small`` marks a figure from fewer than 30 independent rows.
        """
        groups = read_groups(groups, self.decisions.predictions)
        return compare_groups(self.decisions, groups, self._positive, self._confidence)


def cost_difference(report: Report, baseline: Report) -> tuple[float, float]:
    """Return an interval for `report.cost` less `baseline.cost`, paired row by row."""
    widest = np.ptp(report.decisions.possible_costs, axis=1, keepdims=True)
    extra = report.decisions.paid_for_intervals - baseline.decisions.paid_for_intervals
    return report.decisions.cost_interval(extra, widest * [-1, 1], report._confidence)
