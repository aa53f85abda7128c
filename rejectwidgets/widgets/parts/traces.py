"""The Trainer's three live figures."""

from collections.abc import Hashable, Mapping

import numpy as np
import pandas as pd

from rejectwidgets.core.costs import Costs
from rejectwidgets.core.mixture.run import HISTORY
from rejectwidgets.widgets.parts.chart import Chart, from_zero, place, trace
from rejectwidgets.widgets.parts.controls import row
from rejectwidgets.widgets.parts.text import number
from rejectwidgets.widgets.parts.theme import BLUE, GREEN, ORANGE, PINK

FAINT = "66"  # the opacity that is added to a colour
# A guide or an earlier run may stretch an axis this many times, and no more: the trace comes first.
MOST_STRETCH = 4


class Traces:
    def __init__(self) -> None:
        self.charts = [
            Chart("step", y, height=165, basis=220) for y in ("loss", "cost per case", "θ")
        ]
        loss, cost, theta = self.charts
        self.lines = {
            "loss": loss.line(PINK, labels=["training"]),
            "train_cost": cost.line(BLUE, labels=["train"]),
            "held_out_cost": cost.line(ORANGE, labels=["held out"]),
            "theta": theta.line(GREEN, labels=["learned"]),
        }
        self.reject_all, self.bayes = cost.guide(), theta.guide()
        self.previous = {
            "loss": loss.line(PINK + FAINT, labels=["previous run (faint)"]),
            "held_out_cost": cost.line(ORANGE + FAINT),
            "theta": theta.line(GREEN + FAINT),
        }
        for chart in self.charts:
            chart.x_axis.label_location = "end"  # the key stands beside it
        self.box = row(*(chart.box for chart in self.charts)).add_class("rw-traces")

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
        # The axis grows in jumps, as redrawing it at every step would be slow and restless.
        longest = max([20, *(len(run) - 1 for run in (history, previous) if run is not None)])
        end = 20 * 2 ** int(np.ceil(np.log2(longest / 20)))
        table = costs.table(shares)
        reject_all = np.nan if table.reject is None else table.reject @ list(shares.values())
        guides = (
            (self.reject_all, "reject all", reject_all),
            (self.bayes, "Bayes θ*", table.bayes_theta),
        )
        for line, words, level in guides:
            place(line, [0, end], [level] * 2)
            line.labels = [f"{words} {number(level)}"]
        for chart in self.charts:
            own = [mark.y for mark in chart.figure.marks if mark in self.lines.values()]
            chart.span((0, end), _range(own, [mark.y for mark in chart.figure.marks]))
            chart.caption()


def _range(own: list[np.ndarray], every: list[np.ndarray]) -> tuple[float, float]:
    """Return a range from zero that holds the values, and seldom changes as they do."""
    reach = MOST_STRETCH * np.nanmax(np.abs(np.concatenate(own)), initial=0) or np.inf
    low, high = np.clip(from_zero(*every), -reach, reach)
    step = 10 ** np.floor(np.log10(high - low)) / 2
    return np.floor(low / step) * step, np.ceil(high / step) * step
