"""On whom the rejections fall: cost, coverage and risk by a grouping column."""

import ipywidgets as w
import numpy as np
import pandas as pd

from rejectwidgets.analysis.groups import as_groups
from rejectwidgets.analysis.report import Report
from rejectwidgets.core.labels import listed
from rejectwidgets.study.study import Study
from rejectwidgets.widgets.parts.chart import GUIDE, NamedRows, from_zero, place, strokes
from rejectwidgets.widgets.parts.controls import column, control, row
from rejectwidgets.widgets.parts.text import name, number, percent, shortened, table
from rejectwidgets.widgets.parts.theme import BLUE, GREY

MOST_BARS = 10
TRUTH = -1  # in the place of a column's position


class GroupTable:
    def __init__(self, study: Study, by: object) -> None:
        self._study, columns = study, list(study.dataset.frame.columns)
        if by is not None and by not in columns:
            raise ValueError(f"by={by!r} is not a column. Use one of {listed(columns)}.")
        options = [(str(title), i) for i, title in enumerate(columns) if title != study.target]
        self.picker = control(
            w.Dropdown,
            "Group by",
            "Many numbers or dates are cut at their quartiles",
            240,
            options=[("true class", TRUTH), *options],
            value=TRUTH if by in (None, study.target) else columns.index(by),
        )
        self._table, self._chart = w.HTML().add_class("rw-groups"), NamedRows("% rejected")
        self._bars = self._chart.line(BLUE, stroke_width=11)
        self._overall = self._chart.line(GREY, labels=["all groups"], **GUIDE)
        self.box = row(column(self.picker, self._table, basis=480, grow=0), self._chart.box)

    def draw(self, report: Report, part: str) -> None:
        study, chosen = self._study, self.picker.value
        groups = (
            study.truth(part) if chosen == TRUTH else as_groups(study.rows(part).iloc[:, chosen])
        )
        figures = report.by_group(groups)
        if chosen == TRUTH:  # a class with no row here keeps its line
            figures = figures.reindex(study.classes).fillna({"rows": 0, "rejected": 0})
        names = ["(missing)" if pd.isna(group) else group for group in figures.index]
        lines = [
            [name(group), f"{n:,.0f}", f"{rejected:,.0f}", number(cost), *map(percent, shares)]
            for group, (n, rejected, cost, *shares) in zip(names, figures.to_numpy(), strict=True)
        ]
        heads = [name(self.picker.label), f"{part} rows", "rejected", "cost", "coverage", "risk"]
        self._table.value = table(heads, lines)

        rejected = 100 * (1 - figures["coverage"].to_numpy())
        shown = np.sort(np.argsort(-rejected, kind="stable")[:MOST_BARS])
        chart, overall = self._chart, 100 * (1 - report.coverage)
        heights = chart.name_rows([names[i] for i in shown])
        strokes(self._bars, (0, rejected[shown]), (heights, heights))
        most = "" if len(shown) == len(names) else f", the {len(shown)} most rejected"
        self._bars.labels = [f"by {shortened(self.picker.label)}{most}"]
        place(self._overall, [overall] * 2, [chart.y.min, chart.y.max])
        chart.span(from_zero(rejected))
        chart.caption(part)
