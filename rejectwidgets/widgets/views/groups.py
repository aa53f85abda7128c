"""Who bears the decisions: each group's rates and cost, as a table and a plot."""

from collections.abc import Hashable

import ipywidgets as w
import numpy as np
import pandas as pd

from rejectwidgets.analysis.report import Report
from rejectwidgets.core.labels import listed
from rejectwidgets.export.group_table import (
    TITLES,
    figure_names,
    groups_key,
    groups_table,
    of_figure,
)
from rejectwidgets.study.grouping import first_grouping
from rejectwidgets.study.study import Study, check_study
from rejectwidgets.widgets.parts.chart import NamedRows, place
from rejectwidgets.widgets.parts.controls import Disclosure, column, dropdown, row
from rejectwidgets.widgets.parts.pickers import GroupPicker, class_picker, part_picker
from rejectwidgets.widgets.parts.text import message, warning_messages
from rejectwidgets.widgets.parts.theme import BLUE, GREY, RED
from rejectwidgets.widgets.parts.view import View

MOST_PLOTTED = 12
MOST_ABREAST = 8  # figures in one table


class Groups(View):
    """Each group's share of each label, review rate, error rates and cost, with intervals.

    Gaps beyond chance and small groups are marked. It only reports: θ is the same for every group.

    Parameters
    ----------
    study : Study
    by : column name or pair of them, optional
        Any column of the table, feature or not; two are crossed. Left out: one of few values,
        else of numbers, else the true class.
    positive : class, optional
        The one that misses and false alarms are counted for. Left out: the study's.

    Examples
    --------
    >>> study = rw.Study(rw.example("blobs", n_rows=300), "label").train()
    >>> rw.Groups(study, by="x1")
    Groups()
    """

    def __init__(self, study: Study, *, by: object = None, positive: Hashable = None) -> None:
        by = first_grouping(check_study(study).dataset) if by is None else by
        self.part_picker, self._by = part_picker(study), GroupPicker(study, by, "true class")
        about = "The class that misses and false alarms are counted for"
        self._positive = class_picker(study, "Positive", about, positive)
        self._figure = dropdown("Plot", "The figure to plot", 200)
        self._table, self._notes = w.HTML().add_class("rw-groups"), w.HTML()
        self._key = w.HTML()
        self._shares = w.HTML().add_class("rw-groups")
        self._chart = chart = NamedRows("", name_letters=30)
        chart.reference.labels = ["all rows"]
        self._intervals = chart.line(GREY, labels=["95% interval"])
        self._within = chart.points(BLUE, labels=["a group"])
        self._small = chart.points(GREY, "square", 45, labels=["a small group"])
        self._beyond = chart.points(RED, "diamond", labels=["gap beyond chance"])
        pickers = (self.part_picker, *self._by.controls, self._positive)
        figures = column(self._table, self._notes)
        figures.layout.flex = "1 1 auto"  # where the table needs the room, the plot goes below
        plot = column(self._figure, row(chart.box), basis=300)
        key = Disclosure("What the marks mean", "The table's terms and marks", self._key)
        super().__init__(study, row(*pickers, key), row(figures, plot), self._shares)
        self._redraw_on(*pickers, self._figure)

    def draw(self) -> None:
        """Compare the groups of the chosen rows."""
        study, part = self.study, self.part_picker.value
        groups = study.rows(part)[self._by.columns]
        if self._by.is_unset:
            groups.insert(0, "true class", study.truth(part).array, allow_duplicates=True)
        report = study.evaluate(part, positive=study.classes[self._positive.value])
        figures = report.compare_groups(groups)
        if self._by.is_unset:  # that classes get different labels is what a model is for
            figures["beyond_chance"] &= figures.index.get_level_values(-1).isin(TITLES)
        self._table.value, *shares = _tables(figures)
        self._shares.value = "<br>".join(shares)
        self._key.value = message(groups_key(report))
        self._notes.value = message(self._absent_classes(report)) + warning_messages(report.caveats)
        if not self._figure.options:
            self._figure.options = [(TITLES.get(n, n), n) for n in figure_names(figures)]
            self._figure.value = "review_rate"
        self._plot(of_figure(figures, self._figure.value), report)

    def _absent_classes(self, report: Report) -> str:
        counts = report.confusion.sum(axis=1) + report.rejected
        absent = counts.index[counts == 0]
        return f"No row here is of {listed(absent)}." if len(absent) else ""

    def _plot(self, lines: pd.DataFrame, report: Report) -> None:
        figure, chart = self._figure.value, self._chart
        first = np.lexsort((-lines["rows"], ~lines["beyond_chance"]))[:MOST_PLOTTED]
        shown, scale = lines.iloc[np.sort(first)], 1 if figure == "cost" else 100
        everyone = of_figure(report.compare_groups(np.zeros(len(report.cases))), figure)
        value, low, high = (scale * shown[key] for key in ("value", "low", "high"))
        heights = chart.draw_ranges(self._intervals, low, high, scale * everyone["value"].item())
        beyond, small = shown[["beyond_chance", "small"]].to_numpy().T
        marks = (self._within, ~(beyond | small)), (self._small, small & ~beyond)
        for mark, which in (*marks, (self._beyond, beyond)):
            place(mark, value[which], heights[which])
        chart.caption()
        some = f", {len(shown)} of {len(lines)} groups" if len(shown) < len(lines) else ""
        unit = "" if figure == "cost" else " in %"
        chart.x_axis.label = f"{self._figure.label}{unit} ({self.part_picker.value} rows{some})"


def _tables(figures: pd.DataFrame) -> list[str]:
    """Where the figures don't fit side by side, the labels' shares go below the rates."""
    names = figure_names(figures)
    starts = range(len(TITLES), len(names), MOST_ABREAST) if len(names) > MOST_ABREAST else ()
    tables = (
        groups_table(figures, names=part.tolist()) for part in np.split(np.array(names), starts)
    )
    return [f'<div class="rw-scroll" tabindex="0">{table}</div>' for table in tables]
