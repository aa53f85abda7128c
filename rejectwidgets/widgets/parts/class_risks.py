"""The risk among the accepted cases of each decided class, as a table and a plot."""

import math

import ipywidgets as w

from rejectwidgets.analysis.report import Report
from rejectwidgets.analysis.threshold import Threshold
from rejectwidgets.widgets.parts.chart import NamedRows, place
from rejectwidgets.widgets.parts.controls import show
from rejectwidgets.widgets.parts.text import message, name, number, percent, table
from rejectwidgets.widgets.parts.theme import BLUE

MOST_CLASSES = 30  # that are shown; with more, those of the highest risk


class ClassRisks:
    def __init__(self) -> None:
        self.table, self.chart = w.HTML(), NamedRows("share wrong, by answer", name_letters=12)
        self._intervals = self.chart.line(BLUE, stroke_width=1)
        self._risks = self.chart.points(BLUE, size=40, labels=["risk, with its 95% interval"])

    def draw(self, test: Report, threshold: Threshold) -> None:
        every, chart = test.by_class, self.chart
        shown = every.nlargest(MOST_CLASSES, "low") if len(every) > MOST_CLASSES else every
        constraint = threshold.constraint if threshold.met else None
        bound = math.nan if constraint is None else constraint.max_risk or math.nan
        heights = chart.draw_ranges(self._intervals, shown["low"], shown["high"], bound)
        place(self._risks, shown["risk"], heights)
        bounded = "each" if threshold.per_class else "all together"
        chart.reference.labels = [f"bound on {bounded}"]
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
            ["answer", "doubt (θ)", "test rows", "decided", "wrong"], lines
        ) + message(left_out if len(shown) < len(every) else "")
