"""A view's figures drawn by Matplotlib: for print, and for where no kernel runs."""

from __future__ import annotations

import base64
from collections.abc import Iterator
from io import BytesIO
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

import bqplot as bq
import ipywidgets as w
import numpy as np
from PIL import Image

from rejectwidgets.widgets.parts.text import shortened
from rejectwidgets.widgets.parts.theme import GREY, class_colour
from rejectwidgets.widgets.planes.regions import FAR, REJECTED

if TYPE_CHECKING:  # Matplotlib is slow to load, so it waits until there is something to draw
    from matplotlib.axes import Axes

_MARKERS = {"circle": "o", "cross": "P", "square": "s", "diamond": "D", "triangle-up": "^"}
_LINES = {"solid": "-", "dashed": "--", "dotted": ":", "dash_dotted": "-."}
_HATCHES = {REJECTED: "////", FAR: "..."}
_MOST_COLUMNS = 3
_STYLE = {
    "text.parse_math": False,  # a user's $ stays a $
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "hatch.linewidth": 0.5,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "svg.fonttype": "none",  # text stays text
    "svg.hashsalt": "rejectwidgets",
}
# With no date in it, the same figure is the same file.
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": None}


def still(figures: list[bq.Figure]) -> str:
    """Return figures as one small PNG in base 64, for where no kernel runs."""
    picture, small = Image.open(BytesIO(_drawn(figures, "png", dpi=90))), BytesIO()
    picture.convert("RGB").quantize(128, Image.Quantize.FASTOCTREE).save(small, format="png")
    return base64.b64encode(small.getvalue()).decode()


def figure_file(figures: list[bq.Figure], name: str) -> bytes:
    """Return figures as a file for print, of the kind that its name ends in."""
    kind = PurePath(name).suffix[1:].lower()
    if kind not in _UNDATED:
        raise ValueError(f"{name!r} names no kind of figure. End it in .svg, .pdf or .png.")
    if not figures:
        raise ValueError(
            "There is no figure in sight. Train the model, unfold a figure, or save another view."
        )
    return _drawn(figures, kind, dpi=300)


def name_of(figure: bq.Figure) -> str:
    labels = [axis.label for axis in reversed(figure.axes) if axis.label and axis.visible]
    return figure.title or " against ".join(labels) or "regions"


def in_sight(widget: w.Widget) -> Iterator[w.Widget]:
    """Yield a widget and all that shows inside it, each before its children are read."""
    if widget.layout.display == "none":
        return
    yield widget
    children = getattr(widget, "children", ())
    if hasattr(widget, "selected_index"):
        children = [] if widget.selected_index is None else [children[widget.selected_index]]
    for child in children:
        yield from in_sight(child)


def is_drawn(widget: w.Widget) -> bool:
    """Tell a figure that shows something."""
    return isinstance(widget, bq.Figure) and any(map(_shows_data, widget.marks))


def draw_regions(picture: np.ndarray | None, axes: Axes) -> None:
    """Draw a plane's regions as shapes, in place of their pixels."""
    from matplotlib.colors import to_rgba
    from matplotlib.patches import PathPatch

    from rejectwidgets.widgets.planes.outlines import outlines

    for label, kind, path in [] if picture is None else outlines(picture):
        fill = "none" if kind == FAR else to_rgba(GREY if kind else class_colour(label), 0.23)
        look = {"facecolor": fill, "edgecolor": "#aaaaaa", "hatch": _HATCHES.get(kind)}
        axes.add_artist(PathPatch(path, transform=axes.transAxes, lw=0, zorder=0, **look))


def _drawn(figures: list[bq.Figure], kind: str, dpi: int) -> bytes:
    from matplotlib import style as styles
    from matplotlib.figure import Figure

    columns = 2 if len(figures) == 4 else min(len(figures), _MOST_COLUMNS)
    rows = -(-len(figures) // columns)
    size = (6.4, 3.8) if len(figures) == 1 else (9.6 if columns == 3 else 8.4, 2.9 * rows)
    file = BytesIO()
    with styles.context(["default", _STYLE]):  # whatever the notebook's own plots look like
        page = Figure(figsize=size, layout="constrained")
        for i, figure in enumerate(figures):
            _draw_figure(figure, page.add_subplot(rows, columns, i + 1))
        page.savefig(file, format=kind, dpi=dpi, metadata=_UNDATED[kind])
    return file.getvalue()


def _shows_data(mark: bq.Mark) -> bool:
    is_guide = isinstance(mark, bq.Lines) and mark.line_style != "solid"
    return bool(np.size(getattr(mark, "x", ()))) and not is_guide


def _draw_figure(figure: bq.Figure, axes: Axes) -> None:
    from matplotlib.patches import Patch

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
        elif axis.tick_values is not None and len(axis.tick_values):
            ticks = [f"{tick:,.10g}".replace("-", "−") for tick in axis.tick_values]
            getattr(axes, f"set_{side}ticks")(axis.tick_values, ticks)
    axes.set_title(figure.title)
    handles, labels = axes.get_legend_handles_labels()
    look: dict[str, Any] = {
        "frameon": False,
        "fontsize": 8,
        "columnspacing": 0.8,
        "handlelength": 1.5,
    }
    if key := getattr(figure, "still_key", ()):  # (symbol, colour, name), where marks can't say it
        words = [f"{symbol} {shortened(name)}" for symbol, _, name in key]
        per_line = 8 if sum(map(len, words[-8:])) < 90 else 5
        look |= {
            "labelcolor": [colour for _, colour, _ in key],
            "handlelength": 0,
            "ncols": per_line,
        }
        axes.figure.legend(
            [Patch(visible=False)] * len(key), words, loc="outside lower right", **look
        )
    elif len(handles) > 6:  # a wide legend would squeeze its figure
        axes.figure.legend(handles, labels, loc="outside lower center", ncols=6, **look)
    elif handles:
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, **look)


def _draw_mark(mark: bq.Mark, axes: Axes, order: int) -> None:
    style: dict[str, Any] = {"zorder": order, "label": mark.labels[0] if mark.labels else None}
    if draw_layer := getattr(mark, "still_layer", None):
        draw_layer(axes)
    elif isinstance(mark, bq.Image):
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
