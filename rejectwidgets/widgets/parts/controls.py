"""The controls, boxes and figures that views are built from, in one style."""

from itertools import cycle
from string import ascii_uppercase

import bqplot as bq
import ipywidgets as w
import numpy as np
from numpy.typing import ArrayLike

from rejectwidgets.study.study import Study, check_study

MOST_TRACE_POINTS = 1000
_FILLS = cycle(ascii_uppercase)


def row(*children: w.Widget, **layout: str) -> w.HBox:
    """Put widgets side by side; they wrap on a narrow screen."""
    box = w.HBox(children, layout=layout)
    box.add_class("rw-row")
    return box


def column(*children: w.Widget, basis: int = 320, grow: float = 1) -> w.VBox:
    """Stack widgets in a share of a `row`, which wraps where it would get under `basis` pixels."""
    layout = {"flex": f"{grow} 1 {basis}px", "min_width": "0", "align_self": "flex-start"}
    return w.VBox(children, layout=layout)


def button(words: str, tooltip: str, **options: object) -> w.Button:
    return w.Button(description=words, tooltip=tooltip, layout={"width": "auto"}, **options)


def control(
    kind: type[w.Widget], words: str, tooltip: str, width: int, **options: object
) -> w.Widget:
    """Make a labelled control whose label is never clipped."""
    return kind(
        description=words,
        tooltip=tooltip,
        style={"description_width": "initial"},
        layout={"width": f"{width}px", "max_width": "100%"},
        **options,
    )


def part_picker(study: Study, first: str) -> w.Dropdown:
    """Make the control that says, and chooses, which rows a view's figures are from."""
    parts = [part for part, rows in check_study(study).dataset.parts.items() if len(rows)]
    return control(
        w.Dropdown, "Rows", "The rows to show", 115, options=[*parts, "all"], value=first
    )


def show(widget: w.DOMWidget, visible: bool) -> None:
    widget.layout.display = None if visible else "none"


class Plot:
    """A bqplot figure with two labelled linear axes, to which marks are added."""

    def __init__(self, x_label: str, y_label: str, *, height: int = 260, ticks: int = 5) -> None:
        self.x, self.y = bq.LinearScale(), bq.LinearScale()
        self.scales = {"x": self.x, "y": self.y}
        self.x_axis = bq.Axis(scale=self.x, label=x_label, label_offset="30px")
        self.y_axis = bq.Axis(scale=self.y, label=y_label, label_offset="42px", side="left")
        for axis in (self.x_axis, self.y_axis):
            axis.tick_format = "~g"  # bqplot's own guess throws in a hidden figure
        self._ticks = ticks
        self.figure = bq.Figure(
            axes=[self.x_axis, self.y_axis],
            fig_margin={"top": 8, "bottom": 36, "left": 56, "right": 14},
            padding_y=0,
            display_toolbar=False,
            layout={"height": f"{height}px", "width": "auto", "min_width": "0"},
        )

    def add(self, kind: type[bq.Mark], **options: object) -> bq.Mark:
        mark = kind(**{"scales": self.scales, **options})
        self.figure.marks = [*self.figure.marks, mark]
        return mark

    def line(self, colour: str, **options: object) -> bq.Lines:
        return self.add(bq.Lines, colors=[colour], **{"stroke_width": 2, **options})

    def span(
        self, x: tuple[float, float] | None = None, y: tuple[float, float] | None = None
    ) -> None:
        """Fix an axis's range, with a few round ticks; bqplot's own crowd a small figure."""
        for limits, axis in ((x, self.x_axis), (y, self.y_axis)):
            if limits is None:
                continue
            low, high = map(float, limits)
            if not high > low:
                low, high = low - 0.5, low + 0.5
            with axis.scale.hold_sync():
                axis.scale.min, axis.scale.max, axis.scale.allow_padding = low, high, False
            ticks = round_ticks(low, high, self._ticks)
            with axis.hold_sync():
                axis.tick_format = "~s" if np.abs(ticks).max() >= 10_000 else "~g"
                update(axis, tick_values=ticks)


def label_ticks(axis: bq.Axis, labels: dict[float, str]) -> None:
    """Put ticks at some positions, with words of their own."""
    # The page looks a label up by its number as text, so both sides must write it alike.
    rounded = {round(float(spot), 4) + 0.0: label for spot, label in labels.items()}
    with axis.hold_sync():
        axis.tick_labels = {int(x) if x.is_integer() else x: label for x, label in rounded.items()}
        # bqplot reads the labels only when the format changes. A fill with no width shows nothing.
        axis.tick_format = f"{next(_FILLS)}>~g"
    update(axis, tick_values=list(rounded))  # last: new ticks are drawn with the labels known then


def round_ticks(low: float, high: float, most: int) -> np.ndarray:
    """Return about `most` multiples of 1, 2 or 5 times a power of ten."""
    least_step = (high - low) / most
    steps = 10.0 ** np.floor(np.log10(least_step)) * np.array([1, 2, 5, 10])
    step = steps[steps >= least_step * (1 - 1e-9)][0]
    return np.arange(np.ceil(low / step - 1e-9), np.floor(high / step + 1e-9) + 1) * step + 0.0


def update(mark: w.Widget, **arrays: ArrayLike) -> None:
    """Send arrays in one message, and only those that changed: every redraw costs the browser."""
    changed = {}
    for key, values in arrays.items():
        values = np.asarray(values, dtype=float)
        values = np.where(np.isfinite(values), values, np.nan)  # one inf freezes a figure
        old = getattr(mark, key)
        if old is None or not np.array_equal(old, values, equal_nan=True):
            changed[key] = values
    with mark.hold_sync():
        for key, values in changed.items():
            setattr(mark, key, values)


def trace(mark: bq.Mark, x: ArrayLike, y: ArrayLike) -> None:
    """Set a line's points, thinned to what a browser draws quickly; the ends stay."""
    x, y = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    keep = np.linspace(0, len(x) - 1, min(len(x), MOST_TRACE_POINTS)).astype(int)
    update(mark, x=x[keep], y=y[keep])
