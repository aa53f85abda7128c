"""The model's errors beside its reviewer's."""

import math

import ipywidgets as w
import numpy as np

from rejectwidgets.analysis.report import Report
from rejectwidgets.export.reviewer_words import cascade_verdict, review_is_no_help
from rejectwidgets.study.study import Study
from rejectwidgets.widgets.parts.chart import Chart, from_zero, place, strokes, update
from rejectwidgets.widgets.parts.controls import row
from rejectwidgets.widgets.parts.pickers import part_picker
from rejectwidgets.widgets.parts.text import answer, message, number, percent, table
from rejectwidgets.widgets.parts.theme import BLUE, GREEN, GREY, ORANGE
from rejectwidgets.widgets.parts.view import View


class ReviewerErrors(View):
    """How often the model and its reviewer err at each doubt, and what passing cases on saves.

    Parameters
    ----------
    study : Study
        One that was given a `reviewer`: a person, or a larger model.

    Examples
    --------
    >>> grade = [1, 2, 3, 4, 5] * 40
    >>> right = [each > 2 for each in grade]
    >>> rw.ReviewerErrors(rw.Study.from_confidence(right, grade, reviewer=[True] * 200))
    ReviewerErrors()
    """

    def __init__(self, study: Study) -> None:
        self._part = part_picker(study)
        self._answer, self._table = w.HTML(), w.HTML()
        self._errors = errors = Chart("the model's doubt", "share wrong", height=240, basis=340)
        self._model = errors.line(BLUE, labels=["model"], marker="circle", marker_size=30)
        self._reviewer = errors.line(ORANGE, labels=["reviewer"], marker="square", marker_size=30)
        self._intervals = errors.line(ORANGE, stroke_width=1)
        self._saving = Chart("the model's doubt", "a review saves", height=240, basis=340)
        self._gain = self._saving.line(
            GREEN, labels=["after its fee"], marker="circle", marker_size=30
        )
        self._zero = self._saving.guide(labels=["break-even"])
        self._thetas = {
            chart: chart.line(GREY, line_style="dotted", labels=["passed on above this (θ)"])
            for chart in (errors, self._saving)
        }
        super().__init__(
            study,
            self._answer,
            row(errors.box, self._saving.box),
            w.HTML(message("A review pays where the reviewer errs less by more than the fee.")),
            row(self._table, self._part),
        )
        self._redraw_on(self._part)

    def missing(self) -> str:
        """Say why there is no reviewer to show."""
        if self.study.dataset.reviewer is None:
            return "This study has no reviewer's answers. Make it with reviewer=."
        if self.study.costs.reject is None:
            return "Nothing is passed on, as the costs have no review. Give it a fee."
        return super().missing()

    def draw(self) -> None:
        """Show the chosen rows at the present costs and θ."""
        report = self.study.evaluate(self._part.value)
        self._answer.value = answer(cascade_verdict(report))
        self._answer.value += message(review_is_no_help(report), "warning")
        self._draw_charts(report)
        lines = [
            [
                name,
                *map(percent, (each["passed_on"], each["wrong"])),
                number(each["cost"]),
                _saving(*each[["saving", "low", "high"]]),
            ]
            for name, each in report.cascade.iterrows()
        ]
        heads = ["", "passed on", "end wrong", "cost a case", "together saves (95% interval)"]
        self._table.value = table(heads, lines)

    def _draw_charts(self, report: Report) -> None:
        bins, threshold = report.errors_by_doubt, self.study.threshold
        doubt = bins["doubt"]
        for line, name in ((self._model, "model"), (self._reviewer, "reviewer")):
            place(line, doubt, bins[name])
        place(self._gain, doubt, bins["saving"])
        strokes(self._intervals, (doubt, doubt), (bins["low"], bins["high"]))
        thetas = [] if isinstance(threshold.theta, dict) else [threshold.theta, threshold.ceiling]
        across = from_zero(doubt, thetas)
        self._errors.span(across, (0, min(from_zero(bins[["model", "high"]])[1], 1.03)))
        self._errors.y_axis.tick_format = "~%"
        self._saving.span(across, from_zero(bins["saving"]))
        update(self._zero, x=across, y=(0, 0))
        for chart, line in self._thetas.items():
            chart.upright(line, np.array(thetas))
            chart.caption(self._part.value)


def _saving(saving: float, low: float, high: float) -> str:
    return "–" if math.isnan(saving) else f"{number(saving)} ({number(low)} to {number(high)})"
