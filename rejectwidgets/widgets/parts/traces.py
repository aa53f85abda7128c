"""The Trainer's three live figures."""

import ipywidgets as w
import numpy as np
import pandas as pd

from rejectwidgets.core.mixture.run import HISTORY
from rejectwidgets.widgets.parts.chart import from_zero
from rejectwidgets.widgets.parts.controls import Plot, column, row, trace
from rejectwidgets.widgets.parts.text import legend
from rejectwidgets.widgets.parts.theme import BLUE, GREEN, GREY, ORANGE, PINK


class Traces:
    def __init__(self) -> None:
        self.plots = [Plot("step", y, height=112, ticks=4) for y in ("loss", "cost per case", "θ")]
        loss, cost, theta = self.plots
        self.lines = {
            "loss": loss.line(PINK),
            "train_cost": cost.line(BLUE, labels=["training"]),
            "held_out_cost": cost.line(ORANGE, labels=["held out"]),
            "theta": theta.line(GREEN, labels=["learned"]),
        }
        self.bayes = theta.line(GREY, line_style="dashed", stroke_width=1.5, labels=["Bayes θ*"])
        keys = [
            [("━", PINK, "training loss")],
            [("━", BLUE, "training"), ("━", ORANGE, "held out of training")],
            [("━", GREEN, "learned θ"), ("╍", GREY, "Bayes θ*")],
        ]
        boxes = [
            column(w.HTML(legend(key)).add_class("rw-trace-key"), plot.figure, basis=190)
            for key, plot in zip(keys, self.plots, strict=True)
        ]
        self.box = row(*boxes)

    def draw(self, history: pd.DataFrame | None, bayes_theta: float) -> None:
        history = pd.DataFrame(columns=list(HISTORY), dtype=float) if history is None else history
        # The axis grows in jumps, as redrawing it at every step would be slow and restless.
        end = 20 * 2 ** int(np.ceil(np.log2(max(len(history) - 1, 20) / 20)))
        for key, line in self.lines.items():
            trace(line, np.arange(len(history)), history[key])
        trace(self.bayes, [0, end], [bayes_theta] * 2)
        shown = [
            history["loss"],
            history[["train_cost", "held_out_cost"]],
            np.append(history["theta"], bayes_theta),
        ]
        for plot, values in zip(self.plots, shown, strict=True):
            plot.span((0, end), _round_range(np.asarray(values, dtype=float)))


def _round_range(values: np.ndarray) -> tuple[float, float]:
    """Return a range from zero that holds the values, and seldom changes as they do."""
    low, high = from_zero(values)
    step = 10 ** np.floor(np.log10(high - low)) / 2
    return np.floor(low / step) * step, np.ceil(high / step) * step
