"""The Trainer's live figures: the race of the candidates, and three traces."""

from collections.abc import Hashable, Mapping

import ipywidgets as w
import numpy as np
import pandas as pd

from rejectwidgets.core.costs import Costs
from rejectwidgets.core.mixture.run import HISTORY
from rejectwidgets.widgets.parts.chart import Chart, from_zero, place, trace
from rejectwidgets.widgets.parts.controls import column, row
from rejectwidgets.widgets.parts.text import number, titled
from rejectwidgets.widgets.parts.theme import BLUE, GREEN, GREY, ORANGE, PINK

FAINT = "66"  # the opacity that is added to a colour
# A guide or an earlier run may stretch an axis this many times, and no more: the trace comes first.
MOST_STRETCH = 4
_TITLES = {  # by the label of the axis
    "loss": titled(
        "Loss at each step",
        "What training lowers: a smooth stand-in for the cost, on the rows that it learns from",
    ),
    "cost": titled(
        "Cost per case",
        "What mistakes and reviews cost at each step. Unseen rows are held out from the train rows",
    ),
    "θ": titled(
        "Doubt limit (θ)",
        "Above it, a case goes to a person. With exact probabilities the Bayes value θ* is best",
    ),
}


class Traces:
    def __init__(self) -> None:
        self.charts = [Chart("step", y, height=108, basis=175) for y in _TITLES]
        loss, cost, theta = self.charts
        self.lines = {
            "loss": loss.line(PINK, labels=["seen"]),
            "train_cost": cost.line(BLUE, labels=["seen"]),
            "held_out_cost": cost.line(ORANGE, labels=["unseen"]),
            "theta": theta.line(GREEN, labels=["learned"]),
        }
        self.reject_all, self.bayes = cost.guide(), theta.guide()
        self.previous = {
            "loss": loss.line(PINK + FAINT, labels=["previous run"]),
            "held_out_cost": cost.line(ORANGE + FAINT),
            "theta": theta.line(GREEN + FAINT),
        }
        self.race_end = loss.line(GREY, line_style="dotted", labels=["race ends"])
        self.cursors = [chart.guide(BLUE) for chart in self.charts]
        for chart, title in zip(self.charts, _TITLES.values(), strict=True):
            chart.figure.fig_margin = {"top": 6, "bottom": 20, "left": 40, "right": 12}
            chart.box.children = (w.HTML(title), *chart.box.children)
        self.race = w.HTML()
        boxes = column(self.race, basis=210), *(chart.box for chart in self.charts)
        self.box = row(*boxes).add_class("rw-traces")

    def draw(
        self,
        history: pd.DataFrame | None,
        previous: pd.DataFrame | None,
        costs: Costs,
        shares: Mapping[Hashable, float],
    ) -> None:
        """`costs` are those that `history` was made with, and `shares` the train rows' classes."""
        for lines, run in ((self.lines, history), (self.previous, previous)):
            run = pd.DataFrame(columns=list(HISTORY), dtype=float) if run is None else run
            for key, line in lines.items():
                trace(line, np.arange(len(run)), run[key])
                line.marker = "circle" if len(run) == 1 else None  # a line of one point is unseen
        # The axis grows in jumps, as redrawing it at every step would be slow and restless.
        longest = max([20, *(len(run) - 1 for run in (history, previous) if run is not None)])
        jump = 20 if longest <= 200 else 200
        end = jump * -(-longest // jump)
        table = costs.table(shares)
        reject_all = np.nan if table.reject is None else table.reject @ list(shares.values())
        guides = (
            (self.reject_all, "review all", reject_all),
            (self.bayes, "Bayes θ*", table.bayes_theta),
        )
        for line, words, level in guides:
            place(line, [0, end], [level] * 2)
            line.labels = [f"{words} {number(level)}"]
        for chart in self.charts:
            own = [mark.y for mark in chart.figure.marks if mark in self.lines.values()]
            levels = [m.y for m in chart.figure.marks if m not in (self.race_end, *self.cursors)]
            chart.span((0, end), _range(own, levels))

    def mark(self, race_end: float, shown: float) -> None:
        """Mark the step at which the winner was chosen, and the one replayed. NaN marks none."""
        self.charts[0].upright(self.race_end, race_end)
        for chart, cursor in zip(self.charts, self.cursors, strict=True):
            chart.upright(cursor, shown)
            chart.caption()


def _range(own: list[np.ndarray], every: list[np.ndarray]) -> tuple[float, float]:
    """Return a range from zero that holds the values, and seldom changes as they do."""
    reach = MOST_STRETCH * np.nanmax(np.abs(np.concatenate(own)), initial=0) or np.inf
    low, high = np.clip(from_zero(*every), -reach, reach)
    step = 10 ** np.floor(np.log10(high - low)) / 2
    return np.floor(low / step) * step, np.ceil(high / step) * step
