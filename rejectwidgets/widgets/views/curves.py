"""The curves of a study's decisions: risk–coverage, cost, calibration and ROC."""

import math

import ipywidgets as w
import numpy as np

from rejectwidgets.analysis.report import Report
from rejectwidgets.study.study import Study
from rejectwidgets.widgets.parts.chart import (
    GUIDE,
    Chart,
    class_picker,
    cost_curve,
    place,
    risk_curve,
    strokes,
)
from rejectwidgets.widgets.parts.controls import column, part_picker, row, show, trace
from rejectwidgets.widgets.parts.text import message, number, percent, shortened, table
from rejectwidgets.widgets.parts.theme import BLUE, GREEN, GREY, ORANGE
from rejectwidgets.widgets.parts.theta_slider import ThetaSlider
from rejectwidgets.widgets.parts.view import View


class Curves(View):
    """Risk against coverage, cost against θ, calibration and ROC, with the rates beside them.

    Parameters
    ----------
    study : Study
    positive : class, optional
        The class that is set against the rest. Left out: the last in sorted order.
    """

    def __init__(self, study: Study, *, positive: object = None) -> None:
        self._part, self._theta = part_picker(study, "test"), ThetaSlider(study)
        self._positive = class_picker(
            study, "Positive", "The class to set against the rest", positive
        )

        self._risk = Chart("coverage", "risk", height=185)
        self._risk_line = self._risk.line(BLUE)
        self._risk_now = self._risk.points(ORANGE, labels=["present θ"])

        self._cost = Chart("θ", "cost per case", height=185)
        self._bayes = self._cost.line(GREY, labels=["Bayes θ*"], **GUIDE)
        self._cost_line = self._cost.line(BLUE)
        self._interval = self._cost.line(ORANGE)
        self._cost_now = self._cost.points(ORANGE, labels=["present θ, 95% interval"])

        self._calibration = Chart("probability", "observed share", height=185)
        self._calibration.line(GREY, x=[0, 1], y=[0, 1], labels=["calibrated"], **GUIDE)
        self._bin_intervals = self._calibration.line(BLUE, stroke_width=1)
        self._bins = self._calibration.points(BLUE, size=30)

        self._roc = Chart("false-alarm rate", "sensitivity", height=185)
        self._roc_line = self._roc.line(BLUE)
        self._iso_cost = self._roc.line(GREEN, labels=["equal cost"], **GUIDE)
        self._cheapest = self._roc.points(GREEN, "diamond", 110)
        self._band = self._roc.points(ORANGE, size=45)
        for chart in (self._calibration, self._roc):
            chart.span((-0.03, 1.03), (-0.06, 1.08))

        self._charts = [self._risk, self._cost, self._calibration, self._roc]
        self._figures = w.HTML()
        charts = [
            row(first.box, second.box) for first, second in (self._charts[:2], self._charts[2:])
        ]
        super().__init__(
            study,
            row(self._part, self._positive, *self._theta.controls),
            row(column(*charts, basis=600, grow=4), column(self._figures, basis=265)),
        )
        self._theta.connect(self)
        for picker in (self._part, self._positive):
            self.on(picker, lambda _: None)

    def draw(self) -> None:
        """Draw the curves of the chosen rows, and mark the present θ on them."""
        study, part = self.study, self._part.value
        report = study.evaluate(part, positive=study.classes[self._positive.index])
        risk_curve(self._risk, self._risk_line, report.curve)
        self._risk_line.labels = [f"AURC {number(report.aurc)}, AUGRC {number(report.augrc)}"]
        place(self._risk_now, report.coverage, report.risk)
        show(self._cost.box, study.costs.reject is not None)
        if study.costs.reject is not None:
            self._draw_cost(report)
        self._draw_calibration(report)
        self._draw_roc(report)
        for chart in self._charts:
            chart.caption(part)
        doubt = report.curve["theta"]
        self._theta.draw(doubt[doubt < math.inf].max())
        self._figures.value = self._described(report, part)

    def _draw_cost(self, report: Report) -> None:
        bayes = self.study.costs.bayes_theta(self.study.classes)
        thetas, costs = (bayes, report.theta), report.cost_interval
        cost_curve(self._cost, self._cost_line, report.curve, thetas=thetas, costs=costs)
        place(self._bayes, [bayes] * 2, [self._cost.y.min, self._cost.y.max])
        place(self._interval, [report.theta] * 2, report.cost_interval)
        place(self._cost_now, report.theta, report.cost)

    def _draw_calibration(self, report: Report) -> None:
        bins = report.calibration
        place(self._bins, bins["predicted"], bins["observed"])
        strokes(self._bin_intervals, (bins["predicted"],) * 2, (bins["low"], bins["high"]))
        self._bins.labels = [f"class {shortened(report.positive, 12)}; 95% intervals"]

    def _draw_roc(self, report: Report) -> None:
        roc = report.roc
        trace(self._roc_line, roc.false_alarm_rate, roc.sensitivity)
        self._roc_line.labels = [f"AUC {number(roc.auc)}"]
        place(self._iso_cost, *roc.iso_cost_line.T)
        place(self._cheapest, *roc.cheapest_point)
        cut = np.clip(roc.cheapest_cut, 0, 1)
        self._cheapest.labels = [f"cheapest cut, P = {number(cut)}"]
        place(self._band, *roc.band.T)
        self._band.labels = ["reject band" if report.coverage < 1 else "present rule"]

    def _described(self, report: Report, part: str) -> str:
        low, high = map(number, report.cost_interval)
        totals = [
            ["cost per case", number(report.cost)],
            ["its 95% interval", f"{low} to {high}"],
            ["coverage", percent(report.coverage)],
            ["risk", percent(report.risk)],
        ]
        rates = [[rate, *map(percent, shares)] for rate, *shares in report.rates.itertuples()]
        counted = (
            f"The positive class is {shortened(report.positive)}. Of all cases, a rejected one is "
            "neither right nor wrong; of the accepted, it is left out. The ROC curve and its "
            "cheapest cut reject nothing."
        )
        one_sided = "These rows are all positive or all negative, so they have no ROC curve."
        return (
            table([f"{len(self.study._sample.positions(part)):,} rows ({part})", ""], totals)
            + "<br>"
            + table(["", "of all", "of accepted"], rates)
            + message(counted)
            + message(one_sided if math.isnan(report.roc.auc) else "", "warning")
        )
