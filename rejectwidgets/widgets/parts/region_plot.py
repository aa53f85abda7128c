"""The explorer's figure: regions, rows and prototypes on a plane."""

from collections.abc import Hashable, Sequence
from functools import partial
from io import BytesIO

import bqplot as bq
import ipywidgets as w
import numpy as np
from PIL import Image, ImageColor

from rejectwidgets.estimators.reject_classifier import RejectClassifier
from rejectwidgets.widgets.parts.chart import Plot, label_ticks, update
from rejectwidgets.widgets.parts.point_layer import POINT, PointLayer
from rejectwidgets.widgets.parts.still import draw_regions
from rejectwidgets.widgets.parts.text import shortened
from rejectwidgets.widgets.parts.theme import GREY, PALETTE, class_colour
from rejectwidgets.widgets.planes.probabilities import MOST_NAMED_LANES, Lanes
from rejectwidgets.widgets.planes.regions import EMPTY, FAR, HEIGHT, N_KINDS, WIDTH, Regions, Window
from rejectwidgets.widgets.planes.slices import Slice

MOST_PROTOTYPES = 40
LANE_HEIGHT = 14  # in pixels

# The picture's palette: the classes' colours, then these three.
_BAND, _HATCH, _CLEAR = range(len(PALETTE), len(PALETTE) + 3)
_COLOURS = [channel for c in (*PALETTE, GREY, GREY, GREY) for channel in ImageColor.getrgb(c)]
_OPACITIES = bytes([60] * len(PALETTE) + [60, 130, 0])
_DOWN, _ALONG = np.indices((HEIGHT, WIDTH))
_STRIPES = (_DOWN + _ALONG) % 7 == 0
_DOTS = (_DOWN % 4 == 0) & (_ALONG % 4 == 0)
_CIRCLE = np.exp(1j * np.linspace(0, 2 * np.pi, 33)).view(float).reshape(-1, 2).T


class RegionPlot(Plot):
    def __init__(self) -> None:
        super().__init__("", "", ticks=7)
        # A new value in the same Image widget is never painted, so two take turns.
        blank = _png(np.full((HEIGHT, WIDTH), EMPTY))
        self.pictures = [w.Image(value=blank), w.Image(value=blank)]
        self.regions = self.add(bq.Image, image=self.pictures[0], pixelated=False)
        self.ellipses = self.add(bq.Lines, stroke_width=1.2)
        self.layer = PointLayer()
        self.figure.layout.height, self.figure.still_layer = "100%", self.layer.draw_still
        self.box = w.Box([self.figure, self.layer]).add_class("rw-regions")
        self.window, self.shows_far = Window(0, 0, 1, 1), False
        self._framed: object = None
        self.mark([], [])

    def frame(self, regions: Regions, window: Window) -> bool:
        """Lay out the axes, and tell whether they have changed."""
        if self._framed == (now := (regions.axes, window)):
            return False
        self._framed, self.window = now, window
        across, up = window.sides
        ticks, names = regions.ticks(window), regions.axes or ("", "")
        with self.x_axis.hold_sync(), self.y_axis.hold_sync():
            self.span(across, up)
            for axis, name in zip(self.figure.axes, names, strict=True):
                axis.label, axis.visible = shortened(name, 40), regions.axes is not None
                axis.tick_labels = None
        for axis, labels in zip(self.figure.axes, ticks, strict=True):
            if labels is not None:
                label_ticks(axis, {x: shortened(label, 18) for x, label in labels.items()})
        update(self.regions, x=across, y=up)
        lanes = min(regions.n_lanes, MOST_NAMED_LANES) if isinstance(regions, Lanes) else 0
        longest = max(map(len, (self.y_axis.tick_labels or {}).values()), default=0)
        left, bottom = (14, 8) if regions.axes is None else (max(56, 30 + 6 * longest), 36)
        self.y_axis.label_offset = f"{left - 14}px"
        self.figure.fig_margin = {**self.figure.fig_margin, "left": left, "bottom": bottom}
        self.box.layout.min_height = f"{44 + LANE_HEIGHT * lanes}px"
        return True

    def entitle(self, title: str) -> None:
        self.figure.title = title
        self.figure.fig_margin = {**self.figure.fig_margin, "top": 26 if title else 8}

    def paint(self, picture: np.ndarray | None) -> None:
        """Show the region of each pixel, or nothing."""
        self.regions.still_layer = partial(draw_regions, picture)
        self.shows_far = picture is not None and (picture[::4, ::4] % N_KINDS == FAR).any()
        png = _png(np.full((HEIGHT, WIDTH), EMPTY) if picture is None else picture)
        if png != bytes(self.regions.image.value):
            self.pictures.reverse()
            self.pictures[0].value = png
            self.regions.image = self.pictures[0]

    def scatter(self, regions: Regions, at: np.ndarray, rings: np.ndarray) -> None:
        rows, points = regions.rows, np.empty(len(at), POINT)
        points["x"], points["y"] = self.window.shares(regions.place(at)).T
        points["position"], points["colour"] = rows.positions[at], rows.truth[at] % len(PALETTE)
        points["outcome"], points["ring"] = rows.outcomes[at], rings
        self.layer.points = points.tobytes()

    def mark(
        self,
        names: list[tuple[Hashable, np.ndarray]],
        diamonds: list[dict[str, object]],
        *,
        movable: bool = False,
        spot: np.ndarray | None = None,
        brush: np.ndarray | None = None,
        bayes: Sequence[Sequence[np.ndarray]] = ((), ()),
        paint: dict[str, object] | None = None,
    ) -> None:
        """Show class names, prototypes, a clicked spot, a selected box, and Bayes' rule's lines."""
        margin, shares = self.figure.fig_margin, self.window.shares
        self.layer.marks = {
            "margin": [margin[side] for side in ("top", "right", "bottom", "left")],
            "names": _apart([(shortened(name, 14), shares(spot)) for name, spot in names]),
            "diamonds": diamonds,
            "movable": movable,
            "spot": None if spot is None else shares(spot).tolist(),
            "brush": None if brush is None else shares(brush).tolist(),
            "bayes": [[shares(line).round(4).tolist() for line in lines] for lines in bayes],
            "paint": paint,
        }

    def prototypes(
        self, regions: Regions, model: RejectClassifier | None
    ) -> list[dict[str, object]]:
        """Draw the ellipses of a mixture's weightiest prototypes, and return their diamonds."""
        self.ellipses.visible = model is not None and isinstance(regions, Slice)
        if model is None or not isinstance(regions, Slice):
            return []
        shown = np.sort(np.argsort(-model.prototype_weights(), kind="stable")[:MOST_PROTOTYPES])
        labels = model.prototype_labels_[shown]
        colours = [class_colour(model.classes_.tolist().index(label)) for label in labels]
        centres = regions.plane.project(model.prototypes_[shown])
        variances, turns = np.linalg.eigh(model.ellipses(regions.plane.basis)[shown])
        radii = np.sqrt(np.maximum(variances, 0))
        outlines = centres[:, :, None] + turns @ (radii[:, :, None] * _CIRCLE)
        with self.ellipses.hold_sync():
            self.ellipses.colors = colours
            self.ellipses.opacities = [0.9 if len(shown) <= 10 else 0.35] * len(shown)
            update(self.ellipses, x=outlines[:, 0], y=outlines[:, 1])
        # One that has run off the plane stays at its edge, where it can be dragged back.
        shares = regions.extent.shares(centres)
        clamped = (np.abs(shares - 0.5) > 0.5 + 1e-6).any(axis=1)
        shares[clamped] = np.clip(shares[clamped], 0.02, 0.98)
        in_view = self.window.shares(regions.extent.spots(shares))
        return [
            {
                "index": int(shown[i]),
                "at": in_view[i].tolist(),
                "colour": colours[i],
                "clamped": bool(clamped[i]),
                "name": f"A prototype of {labels[i]}{', beyond the edge' if clamped[i] else ''}",
            }
            for i in np.flatnonzero((np.abs(in_view - 0.5) < 0.501).all(axis=1))
        ]


def _apart(names: list[tuple[str, np.ndarray]]) -> list[tuple[float, float, str]]:
    """Leave out each name that would cover an earlier one."""
    kept: list[tuple[float, float, str]] = []
    for name, (x, y) in names:
        if all(abs(x - u) > 0.016 * len(name) or abs(y - v) > 0.05 for u, v, _ in kept):
            kept.append((float(x), float(y), name))
    return kept


def _png(regions: np.ndarray) -> bytes:
    label, kind = np.divmod(np.arange(regions.max() + 1), N_KINDS)
    pixels = np.choose(kind, [label % len(PALETTE), _BAND, _HATCH, _CLEAR]).astype(np.uint8)
    pixels = pixels.take(regions)
    pixels[(pixels == _HATCH) & ~_DOTS] = _CLEAR
    pixels[(pixels == _BAND) & _STRIPES] = _HATCH
    picture = Image.fromarray(pixels)
    picture.putpalette(_COLOURS)
    file = BytesIO()
    picture.save(file, format="png", transparency=_OPACITIES, bits=8, compress_level=1)
    return file.getvalue()
