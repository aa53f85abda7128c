"""The risk among the accepted cases of each decided class, as a table and a plot."""

import math

import ipywidgets as w

from rejectwidgets.analysis.report import Report
from rejectwidgets.analysis.threshold import Threshold
from rejectwidgets.widgets.parts.chart import GUIDE, NamedRows, from_zero, place, strokes
from rejectwidgets.widgets.parts.controls import show
from rejectwidgets.widgets.parts.text import message, name, number, percent, table
from rejectwidgets.widgets.parts.theme import BLUE, GREY

MOST_CLASSES = 30  # that are shown; with more, those of the highest risk


class ClassRisks:
    def __init__(self) -> None:
        self.table, self.chart = w.HTML(), NamedRows("risk by decided class", name_letters=12)
        self._bound = self.chart.line(GREY, **GUIDE)
        self._intervals = self.chart.line(BLUE, stroke_width=1)
        self._risks = self.chart.points(BLUE, size=40, labels=["risk, 95% interval"])

    def draw(self, test: Report, threshold: Threshold) -> None:
        every, chart = test.by_class, self.chart
        shown = every.nlargest(MOST_CLASSES, "low") if len(every) > MOST_CLASSES else every
        heights = chart.name_rows(list(shown.index))
        place(self._risks, shown["risk"], heights)
        strokes(self._intervals, (shown["low"], shown["high"]), (heights, heights))
        constraint = threshold.constraint if threshold.met else None
        bound = math.nan if constraint is None else constraint.max_risk or math.nan
        place(self._bound, [bound] * 2, [chart.y.min, chart.y.max])
        self._bound.labels = ["bound on each" if threshold.per_class else "bound on all together"]
        chart.span(from_zero(shown["high"], bound))
        chart.caption("test")
        show(self.table, threshold.per_class)
        lines = [
            [
                name(label),
                "all to review" if figures["theta"] == -math.inf else number(figures["theta"]),
                f"{figures['rows']:,.0f}",
                *map(percent, figures[["coverage", "risk"]]),
            ]
            for label, figures in shown.iterrows()
        ]
        left_out = f"The {len(shown)} of {len(every)} classes whose risk is most surely high."
        self.table.value = table(
            ["decided class", "θ", "test rows", "coverage", "risk"], lines
        ) + message(left_out if len(shown) < len(every) else "")
