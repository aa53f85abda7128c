"""Figures, the keys that name their marks, and how a mark gets its points."""

from collections.abc import Hashable, Sequence
from itertools import cycle
from string import ascii_uppercase

import bqplot as bq
import ipywidgets as w
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rejectwidgets.widgets.parts.controls import column, show
from rejectwidgets.widgets.parts.text import shortened, text
from rejectwidgets.widgets.parts.theme import GREY

MOST_TRACE_POINTS = 1000
_FILLS = cycle(ascii_uppercase)
SYMBOLS = {
    "solid": "━", "dashed": "╍", "dotted": "┈",
    "circle": "●", "square": "■", "diamond": "◆", "triangle-up": "▲", "cross": "✚",
}  # fmt: skip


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


class Chart(Plot):
    """A mark's label serves both the key and the still picture."""

    def __init__(
        self, x_label: str, y_label: str, *, height: int, basis: int = 290, keyed: bool = True
    ) -> None:
        super().__init__(x_label, y_label, height=height, ticks=6)
        self._x_label = x_label
        self._key = w.HTML().add_class("rw-chart-key")
        show(self._key, keyed)
        self.box = column(self.figure, self._key, basis=basis)

    def points(
        self, colour: str, marker: str = "circle", size: int = 70, **options: object
    ) -> bq.Scatter:
        return self.add(bq.Scatter, colors=[colour], marker=marker, default_size=size, **options)

    def guide(self, colour: str = GREY, **options: object) -> bq.Lines:
        """Add a dashed line to compare the data with."""
        return self.line(colour, line_style="dashed", stroke_width=1.2, **options)

    def upright(self, line: bq.Lines, x: ArrayLike) -> None:
        """Draw a line from the bottom to the top, at one or several places."""
        strokes(line, (x, x), (self.y.min, self.y.max))

    def area(self, colour: str, **options: object) -> bq.Lines:
        """Add a shaded polygon."""
        shade = {"fill": "inside", "fill_colors": [colour], "fill_opacities": [0.4]}
        return self.line(colour, stroke_width=0, **shade, **options)

    def caption(self, part: str | None = None) -> None:
        """Name the rows on the axis, and write the key of the marks that have something to show."""
        if part is not None:
            self.x_axis.label = f"{self._x_label} ({part} rows)"
        marks = [mark for mark in self.figure.marks if mark.labels and np.size(mark.x)]
        self._key.value = "".join(f'<span class="rw-key">{key_of(m)}</span>' for m in marks)


class NamedRows(Chart):
    """A chart with a named row for each of a few things, the first at the top."""

    def __init__(self, x_label: str, *, basis: int = 290, name_letters: int = 19) -> None:
        super().__init__(x_label, "", height=100, basis=basis)
        self._letters, self.reference = name_letters, self.guide()

    def draw_ranges(
        self, line: bq.Lines, low: pd.Series, high: pd.Series, reference: float = np.nan
    ) -> np.ndarray:
        """Draw a stroke in a row for each entry, and mark a value. Return the rows' heights."""
        heights = self.name_rows(list(low.index))
        strokes(line, (low, high), (heights, heights))
        self.upright(self.reference, reference)
        self.span(from_zero(low, high, reference))
        return heights

    def name_rows(self, names: list[Hashable]) -> np.ndarray:
        """Return the height of each row."""
        heights = -np.arange(len(names), dtype=float) + 0.0
        self.figure.layout.height = f"{48 + 19 * max(len(names), 2)}px"
        with self.y.hold_sync():
            self.y.min, self.y.max, self.y.allow_padding = 0.4 - len(names), 0.6, False
        labels = [shortened(name, self._letters) for name in names]
        left = 20 + 6 * max(map(len, labels), default=0)
        self.figure.fig_margin = {**self.figure.fig_margin, "left": left}
        label_ticks(self.y_axis, {-i: label for i, label in enumerate(labels)})
        return heights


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


def strokes(line: bq.Lines, x: Sequence[ArrayLike], y: Sequence[ArrayLike]) -> None:
    """Draw straight strokes as one line with gaps; `x` and `y` are their starts and their ends."""
    ends = np.column_stack(np.broadcast_arrays(*x, *y)).astype(float)
    x0, x1, y0, y1 = ends[np.isfinite(ends).all(axis=1)].T  # bqplot takes a gap in y alone
    update(line, x=np.c_[x0, x1, x1].ravel(), y=np.c_[y0, y1, y1 * np.nan].ravel())


def key_of(mark: bq.Mark, html: str = "") -> str:
    """Write a mark's symbol before its label, or before other words."""
    shape = mark.marker if isinstance(mark, bq.Scatter) else mark.line_style
    symbol = "▇" if mark.fill == "inside" else SYMBOLS[shape]
    return f'<span style="color:{mark.colors[0]}">{symbol}</span> {html or text(mark.labels[0])}'


def place(mark: bq.Mark, x: ArrayLike = (), y: ArrayLike = ()) -> None:
    """Put a mark's points where they are finite; with none given, clear it."""
    x, y = np.atleast_1d(x).astype(float), np.atleast_1d(y).astype(float)
    finite = np.isfinite(x) & np.isfinite(y)
    update(mark, x=x[finite], y=y[finite])


def from_zero(*values: ArrayLike) -> tuple[float, float]:
    """Return a range that holds zero and the values, with room for a marker."""
    every = np.concatenate([np.ravel(value) for value in values]).astype(float)
    every = every[np.isfinite(every)]
    low, high = 1.1 * every.min(initial=0), 1.1 * every.max(initial=0)
    return (low, high) if high > low else (0, 1)
