"""A figure under a key that names its marks, and the curves that several views draw."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import bqplot as bq
import ipywidgets as w
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rejectwidgets.analysis.inputs import read_positive
from rejectwidgets.analysis.threshold import Theta
from rejectwidgets.study.study import Study, check_study
from rejectwidgets.widgets.parts.controls import (
    Plot,
    column,
    control,
    label_ticks,
    show,
    trace,
    update,
)
from rejectwidgets.widgets.parts.text import shortened, text

GUIDE: dict[str, Any] = {"line_style": "dashed", "stroke_width": 1.2}

SYMBOLS = {
    "solid": "━", "dashed": "╍", "dotted": "┈",
    "circle": "●", "square": "■", "diamond": "◆", "triangle-up": "▲", "cross": "✚",
}  # fmt: skip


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
        self._letters = name_letters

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


def strokes(line: bq.Lines, x: Sequence[ArrayLike], y: Sequence[ArrayLike]) -> None:
    """Draw straight strokes as one line with gaps; `x` and `y` are their starts and their ends."""
    ends = np.column_stack(np.broadcast_arrays(*x, *y)).astype(float)
    x0, x1, y0, y1 = ends[np.isfinite(ends).all(axis=1)].T  # bqplot takes a gap in y alone
    update(line, x=np.c_[x0, x1, x1].ravel(), y=np.c_[y0, y1, y1 * np.nan].ravel())


def class_picker(study: Study, words: str, tooltip: str, first: Hashable) -> w.Dropdown:
    """Make a control whose value is the position of a class; it starts on the positive one."""
    classes = check_study(study).classes
    if first is None and study.trained:
        first = classes[study.predictions().positive]
    options = [(str(label), k) for k, label in enumerate(classes)]
    return control(
        w.Dropdown, words, tooltip, 170, options=options, value=read_positive(first, classes)
    )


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


def finite_thetas(theta: Theta) -> np.ndarray:
    """Return what an axis can show of one θ, or of one for each class."""
    values = np.array([*theta.values()] if isinstance(theta, dict) else [theta], dtype=float)
    return values[np.isfinite(values)]


def risk_curve(chart: Chart, line: bq.Lines, curve: pd.DataFrame) -> None:
    """Draw risk against coverage, flat from its first point to zero coverage as in the AURC."""
    trace(line, curve["coverage"], curve["risk"].bfill())
    _, top = from_zero(line.y)
    chart.span((0, 1.02), (-0.06 * top, top))  # room for a marker at no risk


def cost_curve(
    chart: Chart,
    line: bq.Lines,
    curve: pd.DataFrame,
    *,
    thetas: Iterable[float],
    costs: ArrayLike = (),
) -> None:
    """Draw the steps of cost against θ, over the doubt that occurs and the marked values."""
    curve = curve[curve["theta"] < np.inf]  # no θ accepts far rows
    seen = np.array([0, *curve["theta"].iloc[[-1, min(1, len(curve) - 1)]], *thetas])
    seen = seen[np.isfinite(seen)]
    margin = 0.02 * (np.ptp(seen) or 1)
    low, high = seen.min() - margin, seen.max() + margin
    # Sampled along θ and not along the rows, most of which have next to no doubt.
    theta = np.linspace(low, high, 600)
    update(line, x=theta, y=curve["cost"].iloc[curve["theta"].searchsorted(theta, "right") - 1])
    chart.span((low, high), from_zero(line.y, costs))
