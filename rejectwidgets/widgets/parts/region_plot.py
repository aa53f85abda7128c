"""The explorer's figure: regions, rows and prototypes on a plane."""

from io import BytesIO
from typing import Any

import bqplot as bq
import ipywidgets as w
import numpy as np
from PIL import Image, ImageColor

from rejectwidgets.study.regions import HEIGHT, WIDTH, Regions
from rejectwidgets.widgets.parts.controls import Plot, update
from rejectwidgets.widgets.parts.text import shortened
from rejectwidgets.widgets.parts.theme import GREY, PALETTE, class_colour

MOST_PROTOTYPES = 40
MOST_UNNAMED_CLASSES = 7  # beyond these, colour alone is hard to go by

# The picture's palette: the classes' colours, then these three.
_BAND, _HATCH, _CLEAR = range(len(PALETTE), len(PALETTE) + 3)
_COLOURS = [channel for c in (*PALETTE, GREY, GREY, GREY) for channel in ImageColor.getrgb(c)]
_OPACITIES = bytes([60] * len(PALETTE) + [60, 130, 0])
_DOWN, _ALONG = np.divmod(np.arange(WIDTH * HEIGHT), WIDTH)
_STRIPES = np.where((_DOWN + _ALONG) % 6 == 0, _HATCH, _BAND)
_DOTS = np.where((_DOWN % 4 == 0) & (_ALONG % 4 == 0), _HATCH, _CLEAR)
_CIRCLE = np.exp(1j * np.linspace(0, 2 * np.pi, 33)).view(float).reshape(-1, 2).T


class RegionPlot(Plot):
    def __init__(self) -> None:
        super().__init__("", "", height=285, ticks=7)
        self.figure.add_class("rw-regions")
        # A new value in the same Image widget is never painted, so two take turns.
        blank = _png(np.full(WIDTH * HEIGHT, _CLEAR))
        self.pictures = [w.Image(value=blank), w.Image(value=blank)]
        self.regions = self.add(bq.Image, image=self.pictures[0])
        self.ellipses = self.add(bq.Lines, stroke_width=1.2)
        # Every row's dot is drawn once. Only the fewer boxes and crosses over them are redrawn.
        self.dots = self.add(bq.Scatter, default_size=14, stroke_width=0)
        self.rejected = self.add(bq.Scatter, marker="square", default_size=42, fill=False)
        self.rejected.stroke_width = 1
        turned = {**self.scales, "rotation": bq.LinearScale(min=0, max=180)}
        self.wrong = self.add(bq.Scatter, scales=turned, marker="cross", default_size=60)
        self.wrong.stroke, self.wrong.stroke_width = "black", 0.6
        ring = {"fill": False, "colors": [GREY], "stroke_width": 3.5}
        self.selected = self.add(bq.Scatter, default_size=220, **ring)
        self.prototypes = self.add(
            bq.Scatter, marker="diamond", default_size=130, stroke="black", drag_size=1.5
        )
        self.names = self.add(bq.Label, align="middle", default_size=12, y_offset=-14)
        self.shown_prototypes = np.empty(0, dtype=int)
        self.rows: dict[bq.Scatter, np.ndarray] = {}  # the table positions of each mark's points

    def frame(self, regions: Regions) -> None:
        """Lay out the axes of a new plane."""
        across, up = zip(regions.low, regions.high, strict=True)
        self.span(across, up)
        self.x_axis.label = shortened(regions.plane.axes[0], 48)
        self.y_axis.label = shortened(regions.plane.axes[1], 36)
        update(self.regions, x=across, y=up)
        self._mark(self.dots, regions, np.ones(len(regions.truth), dtype=bool))
        if len(regions.study.classes) > MOST_UNNAMED_CLASSES:
            self.figure.layout.height = "380px"
            self._name_classes(regions)

    def _name_classes(self, regions: Regions) -> None:
        """Write each class's name at its middle, unless that would cover an earlier name."""
        names: list[str] = []
        middles = np.empty((0, 2))
        for k in np.unique(regions.truth):
            name = shortened(regions.study.classes[k], 10)
            middle = np.median(regions.points[regions.truth == k], axis=0)
            room = np.array([0.016 * len(name), 0.04]) * (regions.high - regions.low)
            if (np.abs(middles - middle) > room).any(axis=1).all():
                names.append(name)
                middles = np.vstack([middles, middle])
        with self.names.hold_sync():
            self.names.text = names
            update(self.names, **_coordinates(middles))

    def paint(self, label: np.ndarray | None, rejected: Any = False, far: Any = None) -> None:
        """Show the decision at each pixel, or nothing."""
        if label is None:
            pixels = np.full(WIDTH * HEIGHT, _CLEAR)
        else:
            pixels = np.where(rejected, _STRIPES, label % len(PALETTE))
            pixels = pixels if far is None else np.where(far & rejected, _DOTS, pixels)
        png = _png(pixels)
        if png != bytes(self.regions.image.value):
            self.pictures.reverse()
            self.pictures[0].value = png
            self.regions.image = self.pictures[0]

    def mark_rows(self, regions: Regions, label: np.ndarray, rejected: np.ndarray) -> None:
        self._mark(self.wrong, regions, (label != regions.truth) & ~rejected)
        self._mark(self.rejected, regions, rejected)

    def _mark(self, mark: bq.Scatter, regions: Regions, chosen: np.ndarray) -> None:
        self.rows[mark] = regions.positions[chosen]
        turn = {"rotation": np.full(chosen.sum(), 45)} if mark is self.wrong else {}
        with mark.hold_sync():
            mark.colors = [class_colour(k) for k in regions.truth[chosen]] or [GREY]
            update(mark, **_coordinates(regions.points[chosen]), **turn)

    def mark_selection(self, spots: np.ndarray) -> None:
        update(self.selected, **_coordinates(spots))

    def mark_prototypes(self, regions: Regions, model: Any, dragging: bool) -> None:
        """Show a mixture's weightiest prototypes, each with its ellipse of one deviation."""
        self.prototypes.visible = self.ellipses.visible = model is not None
        if model is None:
            self.shown_prototypes = np.empty(0, dtype=int)
            return
        weightiest = np.argsort(-model.prototype_weights(), kind="stable")[:MOST_PROTOTYPES]
        shown = self.shown_prototypes = np.sort(weightiest)
        classes = regions.study.classes.tolist()
        colours = [class_colour(classes.index(label)) for label in model.prototype_labels_[shown]]
        centres = regions.plane.project(model.prototypes_[shown])
        variances, turns = np.linalg.eigh(model.ellipses(regions.plane.basis)[shown])
        radii = np.sqrt(np.maximum(variances, 0))
        outlines = centres[:, :, None] + turns @ (radii[:, :, None] * _CIRCLE)
        with self.ellipses.hold_sync():
            self.ellipses.colors = colours
            self.ellipses.opacities = [0.9 if len(shown) <= 10 else 0.35] * len(shown)
            update(self.ellipses, x=outlines[:, 0], y=outlines[:, 1])
        if not dragging:
            # One that has run off the plane stays at its edge, where it can be dragged back.
            inset = 0.02 * (regions.high - regions.low)
            centres = np.clip(centres, regions.low + inset, regions.high - inset)
            with self.prototypes.hold_sync():
                self.prototypes.colors = colours
                self.prototypes.default_size = 130 if len(shown) <= 10 else 60
                update(self.prototypes, **_coordinates(centres))


def _coordinates(spots: np.ndarray) -> dict[str, np.ndarray]:
    across, up = spots.reshape(-1, 2).T
    return {"x": across, "y": up}


def _png(pixels: np.ndarray) -> bytes:
    picture = Image.fromarray(pixels.astype(np.uint8).reshape(HEIGHT, WIDTH))
    picture.putpalette(_COLOURS)
    file = BytesIO()
    picture.save(file, format="png", transparency=_OPACITIES, compress_level=3)
    return file.getvalue()
