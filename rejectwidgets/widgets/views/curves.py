"""The curves of a study's decisions: risk–coverage, cost, calibration and ROC."""

import math
from collections.abc import Hashable

import ipywidgets as w
import numpy as np

from rejectwidgets.analysis.report import Report
from rejectwidgets.estimators.score_calibration import METHODS
from rejectwidgets.export.summary import verdict
from rejectwidgets.study.study import Study
from rejectwidgets.widgets.parts.chart import Chart, from_zero, place, strokes, trace, update
from rejectwidgets.widgets.parts.controls import Disclosure, column, dropdown, row, show
from rejectwidgets.widgets.parts.pickers import class_picker, part_picker
from rejectwidgets.widgets.parts.text import answer, message, number, percent, shortened, table
from rejectwidgets.widgets.parts.theme import BLUE, GREEN, ORANGE
from rejectwidgets.widgets.parts.theta_curves import (
    DOUBT_AXIS,
    RISK_AXES,
    cost_curve,
    finite_thetas,
    risk_curve,
)
from rejectwidgets.widgets.parts.theta_slider import ThetaSlider
from rejectwidgets.widgets.parts.view import View
from rejectwidgets.widgets.parts.warning_list import WarningList

UNCALIBRATED = "none"  # a dropdown whose value is None shows a blank


class Curves(View):
    """Risk against coverage, cost against θ, calibration and ROC, with the rates beside them.

    A control calibrates the probabilities. A rolling backtest also gets its cost by period.

    Parameters
    ----------
    study : Study
    positive : class, optional
        The class that is set against the rest. Left out: the study's.

    Examples
    --------
    >>> study = rw.Study(rw.example("blobs", n_rows=300), "label").train()
    >>> rw.Curves(study)
    Curves()
    """

    def __init__(self, study: Study, *, positive: Hashable = None) -> None:
        self._part, self._theta = part_picker(study), ThetaSlider(study)
        about = "The class to set against the rest"
        self._positive = class_picker(study, "Looking for", about, positive)

        self._risk = Chart(*RISK_AXES, height=185)
        self._risk_line = self._risk.line(BLUE, labels=["other values of θ"])
        self._risk_now = self._risk.points(ORANGE, labels=["this rule"])

        self._cost = Chart(DOUBT_AXIS, "cost per case", height=185)
        self._bayes = self._cost.guide(labels=["by the costs (θ*)"])
        self._cost_line = self._cost.line(BLUE)
        self._interval = self._cost.line(ORANGE)
        self._cost_now = self._cost.points(ORANGE)

        self._calibration = Chart("chance that the model gives", "share that came true", height=185)
        self._calibration.guide(x=[0, 1], y=[0, 1], labels=["calibrated"])
        self._bin_intervals = self._calibration.line(BLUE, stroke_width=1)
        self._bins = self._calibration.points(BLUE, size=30)

        methods = [UNCALIBRATED, *METHODS]
        tooltip = "Calibrate the probabilities, on rows that neither choose θ nor judge it"
        self._calibrate = dropdown("Calibrate", tooltip, 200, options=methods)

        self._periods = Chart("period", "cost per case", height=185)
        self._review_all = self._periods.guide(labels=["reviewing all"])
        self._period_intervals = self._periods.line(BLUE, stroke_width=1)
        self._period_costs = self._periods.points(BLUE, labels=["this rule, 95% interval"])
        self._period_names = w.HTML()
        self._backtest = row(column(row(self._periods.box), self._period_names))

        show(self._calibrate, not study.of_confidence)
        of_answers = "right answers reviewed", "wrong answers caught"
        axes = of_answers if study.of_confidence else ("share of false alarms", "share found")
        self._roc = Chart(*axes, height=185)
        self._roc_line = self._roc.line(BLUE)
        self._iso_cost = self._roc.guide(GREEN, labels=["equal cost"])
        self._cheapest = self._roc.points(GREEN, "diamond", 110)
        self._band = self._roc.points(ORANGE, size=45)
        for chart in (self._calibration, self._roc):
            chart.span((-0.03, 1.03), (-0.06, 1.08))

        self._charts = [self._risk, self._cost, self._calibration, self._roc]
        self._answer, self._figures, self._method = w.HTML(), w.HTML(), w.HTML()
        method = Disclosure("How these are counted", "Terms, and areas under curves", self._method)
        charts = [
            self._backtest,
            row(self._risk.box, self._cost.box),
            row(self._calibration.box, self._roc.box),
        ]
        super().__init__(
            study,
            WarningList(study),
            self._answer,
            row(*self._theta.controls, self._part, self._positive),
            row(
                column(*charts, basis=600, grow=4),
                column(self._figures, self._calibrate, method, basis=305),
            ),
        )
        self._theta.connect(self)
        self.on(self._calibrate, self._set_calibration)
        self._redraw_on(self._part, self._positive)

    def draw(self) -> None:
        """Draw the curves of the chosen rows, and mark the present θ on them."""
        study, part = self.study, self._part.value
        report = study.evaluate(part, positive=study.classes[self._positive.index])
        risk_curve(self._risk, self._risk_line, report.curve)
        place(self._risk_now, report.coverage, report.risk)
        show(self._cost.box, study.costs.reject is not None)
        if study.costs.reject is not None:
            self._draw_cost(report)
        self._draw_calibration(report)
        self._draw_roc(report)
        self._draw_periods()
        for chart in self._charts:
            chart.caption(part)
        doubt = report.curve["theta"]
        self._theta.draw(doubt[doubt < math.inf].max())
        self._answer.value, self._method.value = answer(verdict(report)), _method(report)
        self._figures.value = self._described(report, part)

    def _set_calibration(self, method: str) -> None:
        self.study.calibration = None if method == UNCALIBRATED else method

    def _draw_cost(self, report: Report) -> None:
        study = self.study
        bayes = math.nan if study.state.has_reviewer else study.costs.bayes_theta(study.classes)
        thetas, costs = finite_thetas(report.theta), report.cost_interval
        cost_curve(self._cost, self._cost_line, report.curve, thetas=[bayes, *thetas], costs=costs)
        self._cost.upright(self._bayes, bayes)
        strokes(self._interval, (thetas, thetas), costs)
        place(self._cost_now, thetas, np.full(len(thetas), report.cost))
        which = "each class's θ" if self.study.threshold.per_class else "this rule"
        self._cost_now.labels = [f"{which}, 95% interval"]

    def _draw_calibration(self, report: Report) -> None:
        many = len(self.study.classes) > 2
        bins = report.top_label_calibration if many else report.calibration
        about = "the top label" if many else f"class {shortened(report.positive, 12)}"
        if self.study.of_confidence:
            bins, about = Report(report.decisions, positive="right").calibration, "being right"
        self._calibrate.value = self.study.calibration or UNCALIBRATED
        place(self._bins, bins["predicted"], bins["observed"])
        strokes(self._bin_intervals, (bins["predicted"],) * 2, (bins["low"], bins["high"]))
        self._bins.labels = [f"{about}; 95% intervals"]

    def _draw_periods(self) -> None:
        show(self._backtest, self.study.dataset.is_backtest)
        if not self.study.dataset.is_backtest:
            return
        periods, chart = self.study.periods(), self._periods
        x = np.arange(1, len(periods) + 1)
        place(self._period_costs, x, periods["cost"])
        strokes(self._period_intervals, (x, x), (periods["low"], periods["high"]))
        place(self._review_all, x, periods["always_reject_cost"])
        update(chart.x_axis, tick_values=x)
        chart.span((0.5, len(x) + 0.5), from_zero(periods[["high", "always_reject_cost"]]))
        chart.caption()
        names = "; ".join(f"{k}: {name}" for k, name in zip(x, periods.index, strict=True))
        self._period_names.value = message(f"Each period is judged from those before it. {names}.")

    def _draw_roc(self, report: Report) -> None:
        roc = report.roc
        trace(self._roc_line, roc.false_alarm_rate, roc.sensitivity)
        self._roc_line.labels = [f"ROC curve, AUC {number(roc.auc)}"]
        if self.study.of_confidence:  # the one cut is the rule's
            place(self._band, *roc.band[1])
            self._band.labels = ["this rule"]
            return
        place(self._iso_cost, *roc.iso_cost_line.T)
        place(self._cheapest, *roc.cheapest_point)
        cut = np.clip(roc.cheapest_cut, 0, 1)
        self._cheapest.labels = [f"cheapest cut, at {percent(cut)}"]
        place(self._band, *roc.band.T)
        self._band.labels = ["reviewed between" if report.coverage < 1 else "this rule"]

    def _described(self, report: Report, part: str) -> str:
        low, high = map(number, report.cost_interval)
        totals = [
            ["cost per case", number(report.cost)],
            ["its 95% interval", f"{low} to {high}"],
            ["decided (coverage)", percent(report.coverage)],
            ["of those, wrong (risk)", percent(report.risk)],
        ]
        rates = [[rate, *map(percent, shares)] for rate, *shares in report.rates.itertuples()]
        one_sided = "These rows are all positive or all negative, so they have no ROC curve."
        heads = [f"{len(self.study.dataset.positions(part)):,} rows ({part})", ""]
        if self.study.of_confidence:
            return table(heads, [*totals, ["wrong answers missed", percent(report.miss_rate)]])
        return (
            table(heads, totals)
            + "<br>"
            + table(["", "of all", "of decided"], rates)
            + message(f"The positive class is {shortened(report.positive)}.")
            + message(one_sided if math.isnan(report.roc.auc) else "", "warning")
        )


def _method(report: Report) -> str:
    return message(
        "Of all cases, one that goes to a person is neither right nor wrong; of the decided, it is "
        "left out. The ROC curve and its cheapest cut send none. The area under the first curve is "
        f"AURC {number(report.aurc)}, and under risk × coverage AUGRC {number(report.augrc)}."
    )
