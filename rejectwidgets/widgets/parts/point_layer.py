"""The explorer's points and prototypes, in a layer over its figure.

A bqplot Scatter takes several times as long to redraw as the regions under it, and its brush
shuts out clicks and drags. Here one gesture needs no mode, and the keyboard works too.
"""

from typing import TYPE_CHECKING, Any

import numpy as np
import traitlets

from rejectwidgets.widgets.parts.scripted import Scripted, asset
from rejectwidgets.widgets.parts.theme import GREY, PALETTE
from rejectwidgets.widgets.planes.rows import MISTAKE, REJECTION

if TYPE_CHECKING:
    from matplotlib.axes import Axes

HELP = (
    "The drawn cases. Left and right arrows go through them; up and down through the "
    "mistakes and rejections. Enter selects one, Shift with an arrow a range, and Escape none. "
    "While you draw, the arrows move the brush, Enter uses it, and Shift with an arrow drags it."
)
# x and y are shares of the plot area. A ring is 1 on a selected row, and 2 on the selected case.
POINT = np.dtype(
    [("x", "<f4"), ("y", "<f4"), ("position", "<u4")]
    + [(name, "u1") for name in ("colour", "outcome", "ring")]
)


class PointLayer(Scripted):
    """Sends the messages ``hover``, ``pick``, ``spot``, ``brush``, ``move`` and ``stroke``."""

    _esm = asset("point_layer.js")
    css = traitlets.Unicode(asset("point_layer.css")).tag(sync=True)
    help = traitlets.Unicode(HELP).tag(sync=True)
    palette = traitlets.Tuple(PALETTE).tag(sync=True)
    points = traitlets.Bytes().tag(sync=True)  # an array of POINT
    marks = traitlets.Dict().tag(sync=True)  # see RegionPlot.mark

    @property
    def drawn(self) -> np.ndarray:
        return np.frombuffer(self.points, POINT)

    def draw_still(self, axes: "Axes") -> None:
        """Draw the same on Matplotlib's axes."""
        points = self.drawn
        on_top: dict[str, Any] = {"transform": axes.transAxes, "zorder": 10}

        def scatter(chosen: np.ndarray, hollow: bool = False, **look: Any) -> None:
            colours = np.array(PALETTE)[points["colour"][chosen]]
            paint = {"facecolors": "none" if hollow else colours, "edgecolors": colours}
            axes.scatter(points["x"][chosen], points["y"][chosen], **on_top | paint | look)

        scatter(points["outcome"] != MISTAKE, s=6, linewidths=0)
        scatter(points["outcome"] == REJECTION, hollow=True, s=16, marker="s", linewidths=0.4)
        scatter(points["outcome"] == MISTAKE, s=16, marker="X", edgecolors="k", linewidths=0.2)
        scatter(points["ring"] > 0, hollow=True, s=130, edgecolors=GREY, linewidths=2)
        for lines, style in zip(self.marks["bayes"], ("-", "--"), strict=True):
            for line in lines:
                axes.plot(*np.transpose(line), f"k{style}", linewidth=0.9, **on_top)
        for diamond in self.marks["diamonds"]:
            (x, y), fill = diamond["at"], "white" if diamond["clamped"] else diamond["colour"]
            axes.scatter(x, y, s=70, marker="d", c=fill, edgecolors="k", **on_top)
        for x, y, name in self.marks["names"]:
            axes.text(x, y + 0.06, name, ha="center", va="center", **on_top)
