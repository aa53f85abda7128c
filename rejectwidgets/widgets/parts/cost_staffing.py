"""The cost editor's fields for a month of work, and its plot of the saving by reviewers."""

from dataclasses import replace
from functools import partial

import ipywidgets as w

from rejectwidgets.analysis.threshold import Constraint
from rejectwidgets.analysis.wording import written
from rejectwidgets.study.staffing import by_reviewers, with_reviewers
from rejectwidgets.study.study import Study
from rejectwidgets.widgets.parts.chart import Chart, from_zero, place, strokes
from rejectwidgets.widgets.parts.controls import Disclosure, button, control, row, show
from rejectwidgets.widgets.parts.number_field import NumberField
from rejectwidgets.widgets.parts.panel import Panel
from rejectwidgets.widgets.parts.text import message, shortened
from rejectwidgets.widgets.parts.theme import BLUE, ORANGE


class Staffing:
    def __init__(self, study: Study) -> None:
        self._study = study
        self._plotted: object = None  # what the plot was worked out for
        self._fields = {
            "cases": control(NumberField, "cases a month", "How many come in", 185, whole=True),
            "currency": control(
                w.Text, "currency", "That of the costs above", 150, continuous_update=False
            ),
            "minutes": control(NumberField, "minutes a review", "How long one takes", 185),
            "hours": control(NumberField, "hours a person", "Spent on reviews in a month", 150),
        }
        self._chart = chart = Chart("reviewers", "saving a month", height=190)
        self._intervals, self._line = chart.line(BLUE, stroke_width=1), chart.line(BLUE)
        self._now = chart.points(ORANGE, "diamond", 190, labels=["this rule"])
        self._teams = chart.points(BLUE, size=80, labels=["saving, with its 95% interval"])
        self._team = control(NumberField, "reviewers", "Send no more than so many can see", 150)
        self._free = button("No limit", "Send as many cases to a person as pays")
        self._plot = w.VBox([row(chart.box), row(self._team, self._free)])
        self._note = w.HTML()
        about = "The saving a month, and the people needed"
        fields = row(*self._fields.values())
        self.box = Disclosure("Money and people", about, fields, self._plot, self._note)
        self.box.toggle.value = bool(study.workload.cases)

    def connect(self, panel: Panel) -> None:
        for name, field in self._fields.items():
            panel.on(field, partial(self._edit, name))
        panel.on(self._team, self._adopt)
        panel.on(self._free, lambda: self._adopt(None))
        self._teams.on_element_click(
            lambda _, event: panel._act(lambda: self._adopt(event["data"]["x"]))  # noqa: SLF001
        )

    def draw(self, part: str) -> None:
        study, workload = self._study, self._study.workload
        for name, field in self._fields.items():
            field.value = getattr(workload, name)
        obstacle = self._obstacle()
        show(self._plot, not obstacle)
        if obstacle or not self.box.is_open:
            self._note.value = message(obstacle)
            return
        asked = study.threshold.constraint or Constraint()
        plotted = study.fitted, study.costs, replace(asked, max_reject_rate=None), workload, part
        if plotted != self._plotted:
            self._months, self._plotted = by_reviewers(study.state, part), plotted
        months, now = self._months, workload.month(study.state.decisions(part))
        for mark in (self._line, self._teams):
            place(mark, months.index, months["saving"])
        strokes(self._intervals, (months.index,) * 2, (months["low"], months["high"]))
        place(self._now, now.people, now.saving)
        _, most = from_zero(months.index, now.people)
        self._chart.span((-0.03 * most, most), from_zero(months[["low", "high"]], now.saving))
        unit = workload.currency and f" ({shortened(workload.currency, 8)})"
        self._chart.y_axis.label = f"saving a month{unit}"
        self._chart.caption()
        limit = asked.max_reject_rate
        team = now.people if limit is None else workload.people(limit)
        self._team.value, self._free.disabled = float(f"{team:.3g}"), limit is None
        words = "Click a point to send no more cases than so many people can see."
        if limit is not None:
            words = f"Reviews are limited to what a team of {written(team)} can see."
        self._note.value = message(f"Against deciding all. {words}")

    def _obstacle(self) -> str:
        study = self._study
        if not study.workload.cases:
            return "Type the cases a month to see the saving, and the people needed."
        if not study.trained or study.training.running:
            return "The saving by reviewers shows once the model is trained."
        if study.costs.reject is None:
            return "No case may go to a person, so there is nobody to plan for."
        if not len(study.dataset.parts["tuning"]):
            return "There are no tuning rows to choose a capacity on."
        return ""

    def _edit(self, name: str, value: float | str) -> None:
        self._study.workload = vars(self._study.workload) | {name: value}

    def _adopt(self, reviewers: float | None) -> None:
        self._study.change(with_reviewers(self._study.state, reviewers), "the change of reviewers")
