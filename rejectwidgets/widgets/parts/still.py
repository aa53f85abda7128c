"""A still picture of a view's figures, for where no kernel runs."""

import base64
from collections.abc import Iterator
from io import BytesIO
from typing import Any

import bqplot as bq
import ipywidgets as w
import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from PIL import Image

from rejectwidgets.widgets.parts.text import shortened

_MARKERS = {"circle": "o", "cross": "P", "square": "s", "diamond": "D", "triangle-up": "^"}
_LINES = {"solid": "-", "dashed": "--", "dotted": ":", "dash_dotted": "-."}
_MOST_COLUMNS = 3


def still(view: w.Widget) -> str | None:
    """Return the view's visible figures as one PNG in base 64, or None where it has none."""
    figures = list(_figures(view))
    if not figures:
        return None
    columns = 2 if len(figures) == 4 else min(len(figures), _MOST_COLUMNS)
    rows = -(-len(figures) // columns)
    size = (6.4, 3.8) if len(figures) == 1 else (9.6 if columns == 3 else 8.4, 2.9 * rows)
    drawn, small = BytesIO(), BytesIO()
    with rc_context({"text.parse_math": False, "font.size": 9}):  # a user's $ stays a $
        page = Figure(figsize=size, layout="constrained")
        for i, figure in enumerate(figures):
            _draw_figure(figure, page.add_subplot(rows, columns, i + 1))
        page.savefig(drawn, format="png", dpi=90)
    palette = Image.open(drawn).convert("RGB").quantize(128, Image.Quantize.FASTOCTREE)
    palette.save(small, format="png")
    return base64.b64encode(small.getvalue()).decode()


def _figures(widget: w.Widget) -> Iterator[bq.Figure]:
    if widget.layout.display == "none":
        return
    if isinstance(widget, bq.Figure) and any(map(_shows_data, widget.marks)):
        yield widget
    children = getattr(widget, "children", ())
    if hasattr(widget, "selected_index"):
        children = [] if widget.selected_index is None else [children[widget.selected_index]]
    for child in children:
        yield from _figures(child)


def _shows_data(mark: bq.Mark) -> bool:
    is_guide = isinstance(mark, bq.Lines) and mark.line_style != "solid"
    return bool(np.size(getattr(mark, "x", ()))) and not is_guide


def _draw_figure(figure: bq.Figure, axes: Axes) -> None:
    for order, mark in enumerate(figure.marks):
        if mark.visible and np.size(getattr(mark, "x", ())):
            _draw_mark(mark, axes, order)
    if draw_layer := getattr(figure, "still_layer", None):  # what lies over the marks
        draw_layer(axes)
    if not any(axis.visible for axis in figure.axes):
        axes.set_axis_off()
    for axis in figure.axes:
        side = "x" if axis.orientation == "horizontal" else "y"
        limits = getattr(axis.scale, "min", None), getattr(axis.scale, "max", None)
        axes.set(**{f"{side}label": axis.label, f"{side}lim": limits})
        if axis.tick_labels:
            getattr(axes, f"set_{side}ticks")([*axis.tick_labels], [*axis.tick_labels.values()])
    axes.set_title(figure.title)
    handles, labels = axes.get_legend_handles_labels()
    look: dict[str, Any] = {
        "frameon": False,
        "fontsize": 8,
        "columnspacing": 0.8,
        "handlelength": 1.5,
    }
    if key := getattr(figure, "still_key", ()):  # (symbol, colour, name), where marks can't say it
        words = [f"{symbol} {shortened(name, 14)}" for symbol, _, name in key]
        look |= {"labelcolor": [colour for _, colour, _ in key], "handlelength": 0, "ncols": 8}
        axes.figure.legend(
            [Patch(visible=False)] * len(key), words, loc="outside lower right", **look
        )
    elif len(handles) > 6:  # a wide legend would squeeze its figure
        axes.figure.legend(handles, labels, loc="outside lower center", ncols=6, **look)
    elif handles:
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, **look)


def _draw_mark(mark: bq.Mark, axes: Axes, order: int) -> None:
    style: dict[str, Any] = {"zorder": order, "label": mark.labels[0] if mark.labels else None}
    if isinstance(mark, bq.Image):
        picture = Image.open(BytesIO(mark.image.value)).convert("RGBA")
        axes.imshow(picture, extent=(*mark.x, *mark.y), aspect="auto", zorder=order)
    elif isinstance(mark, bq.Lines):
        _draw_lines(mark, axes, style)
    elif isinstance(mark, bq.Scatter):
        colours = np.resize(mark.colors, len(mark.x))
        shape = _MARKERS.get(mark.marker, "o")
        fill: dict[str, Any] = {"c": colours, "edgecolors": mark.stroke or "none"}
        paint = fill if mark.fill else {"facecolors": "none", "edgecolors": colours}
        paint["linewidths"] = mark.stroke_width * 0.7
        axes.scatter(mark.x, mark.y, s=mark.default_size * 0.6, marker=shape, **paint, **style)
    elif isinstance(mark, bq.Label):
        for x, y, words in zip(mark.x, mark.y, mark.text, strict=False):
            axes.annotate(words, (x, y), ha="center", va="center", zorder=order)
    elif isinstance(mark, bq.Bars):
        axes.bar(mark.x, mark.y, color=mark.colors[0], **style)


def _draw_lines(mark: bq.Lines, axes: Axes, style: dict[str, Any]) -> None:
    xs, ys = np.broadcast_arrays(np.atleast_2d(mark.x), np.atleast_2d(mark.y))
    for i, (x, y) in enumerate(zip(xs, ys, strict=True)):
        colour = mark.colors[i % len(mark.colors)]
        if mark.fill != "none":
            shade = {"color": (mark.fill_colors or [colour])[0], "alpha": 0.3, "linewidth": 0}
            (axes.fill if mark.fill == "inside" else axes.fill_between)(x, y, **shade, **style)
            style = {**style, "label": None}  # the legend shows the shade
        line = {"linestyle": _LINES[mark.line_style], "linewidth": mark.stroke_width * 0.75}
        line |= {"solid_capstyle": "butt", "markersize": 3}
        axes.plot(x, y, color=colour, marker=_MARKERS.get(mark.marker), **line, **style)
