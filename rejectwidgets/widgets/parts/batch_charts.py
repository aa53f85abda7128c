"""A deployment's figures, plotted by batch."""

import ipywidgets as w
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rejectwidgets.widgets.parts.chart import Chart, from_zero, label_ticks, place, strokes, update
from rejectwidgets.widgets.parts.controls import row
from rejectwidgets.widgets.parts.text import shortened
from rejectwidgets.widgets.parts.theme import BLUE, GREEN, GREY, ORANGE, PINK, RED, SKY

_MOVED_COLOURS = (BLUE, ORANGE, GREEN, PINK)
_MOST_TICKS = 4


class BatchChart(Chart):
    """Has the batches along its axis, and marks the alarms and each change of rule."""

    def __init__(self, y_label: str) -> None:
        super().__init__("batch", y_label, height=180, basis=400)
        self.figure.fig_margin = {**self.figure.fig_margin, "right": 34}
        self._changes = self.line(GREY, labels=["new rule"], line_style="dotted")
        self._alarms = self.points(RED, "triangle-up", 90, labels=["alarm"])

    def frame(self, summary: pd.DataFrame, alarms: np.ndarray, *values: ArrayLike) -> None:
        """Fit the axes to the values, and mark the rows at which alarms fired."""
        low, high = from_zero(*values)
        self.span((-0.6, len(summary) - 0.4), (low - 0.07 * (high - low), 1.08 * high))
        ticks = np.arange(0, len(summary), -(-len(summary) // _MOST_TICKS))
        label_ticks(self.x_axis, {int(i): shortened(summary.index[i], 12) for i in ticks})
        rules = summary["rule"].to_numpy()
        changes = np.flatnonzero(rules[1:] != rules[:-1]) + 0.5
        strokes(self._changes, (changes, changes), (low, 1.08 * high))
        place(self._alarms, alarms, np.full(len(alarms), high))
        self.caption()


class EstimateChart(BatchChart):
    """What the model expects of a figure, and what the answers show."""

    def __init__(self, y_label: str, figure: str, factor: float) -> None:
        super().__init__(y_label)
        self._figure, self._factor = figure, factor
        self._interval = self.line(BLUE, stroke_width=1.2, opacities=[0.6])
        self._expected = self.line(
            ORANGE, labels=["the model expects"], marker="circle", marker_size=8
        )
        self._estimate = self.points(BLUE, size=24, labels=["from answers, with 95% interval"])
        self._unanswered = self.points(PINK, "cross", 40, labels=["audits unanswered"])
        self._bound = self.guide(RED, labels=["bound"])

    def draw(self, summary: pd.DataFrame, alarms: np.ndarray, bound: pd.Series | None) -> None:
        names = [name.format(self._figure) for name in ("expected_{}", "{}", "{}_low", "{}_high")]
        expected, estimate, low, high = self._factor * summary[names].to_numpy().T
        x = np.arange(len(summary))
        update(self._expected, x=x, y=expected)
        place(self._estimate, x, estimate)
        strokes(self._interval, (x, x), (low, high))
        open_rows = x[summary["unanswered_audits"] > 0]
        place(self._unanswered, open_rows, 0 * open_rows)
        level = np.full(len(x), np.nan) if bound is None else self._factor * bound.to_numpy()
        place(self._bound, np.c_[x - 0.5, x + 0.5].ravel(), level.repeat(2))
        # The first few answers to a batch would squash all the others.
        settled = summary["unanswered_audits"].to_numpy() <= summary["audited"].to_numpy() / 2
        settled |= np.isnan(high[settled]).all()
        self.frame(summary, alarms, expected, low[settled], high[settled], level)


class BatchCharts:
    """The review rate, the moved columns, the cost and the risk."""

    def __init__(self) -> None:
        self._rate, self._moved = BatchChart("review rate (%)"), BatchChart("column moved (%)")
        self._cost = EstimateChart("cost per case", "cost", 1)
        self._risk = EstimateChart("risk (%)", "risk", 100)
        dots = {"marker": "circle", "marker_size": 8}
        self._rates = [
            self._rate.line(colour, labels=[words], **dots)
            for colour, words in ((BLUE, "rejected"), (SKY, "with audits"), (PINK, "doubtful"))
        ]
        self._columns = [self._moved.line(colour, **dots) for colour in _MOVED_COLOURS]
        self.box = w.VBox(
            [row(self._risk.box, self._cost.box), row(self._rate.box, self._moved.box)]
        )

    def draw(self, summary: pd.DataFrame, drift: pd.DataFrame, alarms: pd.DataFrame) -> None:
        """`drift` has a row for every batch; one of `summary` may pool several."""
        x = np.arange(len(summary))
        row_of = pd.Series(x.repeat(summary["batches"]), drift.index)

        def fired(*kinds: str) -> np.ndarray:
            return row_of.loc[alarms["batch"][alarms["kind"].isin(kinds)]].unique()

        self._risk.draw(summary, fired("risk", "miss rate"), summary["max_risk"])
        self._cost.draw(summary, fired(), None)

        for line, more in zip(self._rates, (0, summary["audited"], summary["forced"]), strict=True):
            place(line, x, 100 * (summary["rejected"] + more) / summary["cases"])
            if line is not self._rates[0] and not np.any(more):
                place(line)
        self._rate.frame(summary, fired("reject rate"), *(line.y for line in self._rates))

        moved = 100 * drift.iloc[:, : len(self._columns)].groupby(row_of.to_numpy()).mean()
        for line in self._columns[moved.shape[1] :]:
            place(line)
        for line, (name, distance) in zip(self._columns, moved.items(), strict=False):
            line.labels = [shortened(name)]
            place(line, x, distance)
        self._moved.frame(summary, fired("missing", "unseen", "range"), moved, 10)
