"""The decision-region explorer."""

import time
from contextlib import nullcontext
from typing import Any

import ipywidgets as w
import numpy as np
import pandas as pd

from rejectwidgets.core.labels import listed
from rejectwidgets.estimators.reject_classifier import RejectClassifier
from rejectwidgets.study.plane import Plane, Space
from rejectwidgets.study.regions import MOST_POINTS, Regions
from rejectwidgets.study.study import Study, check_study
from rejectwidgets.widgets.parts.controls import control, part_picker, row, show
from rejectwidgets.widgets.parts.region_notes import caption, key_entries, probe
from rejectwidgets.widgets.parts.region_plot import RegionPlot
from rejectwidgets.widgets.parts.text import (
    legend,
    message,
)
from rejectwidgets.widgets.parts.theta_slider import ThetaSlider
from rejectwidgets.widgets.parts.view import AFTER_REGIONS, View

SECONDS_BETWEEN_ROWS = 1.0  # during training; a scatter redraws far slower than an image


class RegionExplorer(View):
    """Class regions, the reject band, the rows and the prototypes, on a plane of the features.

    Click a spot or a row for its posteriors and the expected cost of each action. Where there
    are two features, drag a prototype to move it.

    Parameters
    ----------
    study : Study
    plane : {"lda", "pca"} or a pair of feature names, optional
        Left out: the LDA plane, or the features themselves where there are at most two.
    """

    watches = (*View.watches, "selection")
    watches_training = ("state",)

    def __init__(self, study: Study, *, plane: Any = None) -> None:
        self._first_plane = _checked_plane(check_study(study), plane)
        self._space: Space | None = None
        self._regions: Regions | None = None
        self._spot: np.ndarray | None = None
        self._dragging, self._rows_drawn_at = False, 0.0
        self._greatest_doubt = 0.0
        self._plot = RegionPlot()
        planes = {"LDA": "lda", "PCA": "pca", "features": "features"}
        self._kind = control(w.Dropdown, "Plane", "The plane to draw on", 130, options=planes)
        self._across = control(w.Dropdown, "x", "The feature across", 150)
        self._up = control(w.Dropdown, "y", "The feature upward", 150)
        self._part = part_picker(study, "all")
        self._theta = ThetaSlider(study)
        self._key, self._caption, self._probe = w.HTML(), w.HTML(), w.HTML()
        super().__init__(
            study,
            row(self._kind, self._across, self._up, self._part, *self._theta.controls),
            self._plot.figure,
            self._key,
            self._probe,
            self._caption,
        )
        self._theta.connect(self)
        for picker in (self._kind, self._across, self._up, self._part):
            self.on(picker, self._change_plane)
        self._listen_to_marks()

    def missing(self) -> str:
        """Say why a study has no regions; an untrained one still shows its rows."""
        if self.study.state.conditions.score_labels is not None:
            return "A study of scores has no features, and so no regions to draw."
        if not self._present_space().names:
            return "The model reads no numeric column, so there is no plane to draw it on."
        return ""

    def draw(self) -> None:
        """Paint the regions first, as they are what the eye waits for."""
        study, regions, first = self.study, self._present_regions(), not self._key.value
        if study.trained:
            pixels = regions.of_pixels(quick=study.training.running or self._dragging)
            cases, rejected = pixels.decide(study)
            self._plot.paint(cases.label, rejected, pixels.far)
        else:
            self._plot.paint(None)
        if first:
            self._draw_marks()
        else:
            self._soon(lambda: self._drawing(self._draw_marks), "marks", AFTER_REGIONS)

    def _draw_marks(self) -> None:
        study, plot, regions = self.study, self._plot, self._present_regions()
        if study.trained:
            self._draw_rows(regions)
        else:
            plot.mark_rows(regions, regions.truth, np.zeros(len(regions.truth), dtype=bool))
            self._theta.draw()
        mixture = study.classifier if isinstance(study.classifier, RejectClassifier) else None
        mixture = mixture if len(regions.space.names) == regions.space.inputs.shape[1] else None
        plot.prototypes.enable_move = len(regions.space.names) == 2
        plot.mark_prototypes(regions, mixture, self._dragging)
        selected = study.dataset.positions_of(study.selection)[:MOST_POINTS]
        spots = regions.place(selected) if len(selected) or self._spot is None else self._spot
        plot.mark_selection(np.clip(spots, regions.low, regions.high))
        self._probe.value = probe(regions, selected, self._spot) if study.trained else ""
        plot.figure.still_key = key_entries(study, mixture)
        self._key.value = legend(plot.figure.still_key)
        self._caption.value = message(caption(regions, self._part.value, plot, mixture))

    def _draw_rows(self, regions: Regions) -> None:
        busy = self.study.training.running or self._dragging
        if not busy or time.monotonic() > self._rows_drawn_at + SECONDS_BETWEEN_ROWS:
            cases, rejected = regions.of_points().decide(self.study)
            self._plot.mark_rows(regions, cases.label, rejected)
            self._rows_drawn_at = time.monotonic()
            self._greatest_doubt = cases.doubt.max()
        self._theta.draw(self._greatest_doubt)

    def _present_space(self) -> Space:
        dataset, inputs = self.study.dataset, _inputs(self.study)
        if self._space is None or not self._space.inputs.columns.equals(inputs.columns):
            reference = dataset.positions("train" if dataset.trains else "all")
            self._space, self._regions = Space(inputs, dataset.truth, reference), None
            self._offer(self._space.names)
        return self._space

    def _offer(self, names: list[Any]) -> None:
        """Fill the pickers for a new set of features."""
        wanted, self._first_plane = self._first_plane, None
        self._across.options = self._up.options = [(str(n), i) for i, n in enumerate(names)]
        if names:
            self._across.index, self._up.index = 0, min(1, len(names) - 1)
        if isinstance(wanted, tuple):
            self._kind.value = "features"
            self._across.index, self._up.index = map(names.index, wanted)
        else:
            self._kind.value = "features" if len(names) <= 2 else wanted or "lda"

    def _present_regions(self) -> Regions:
        space = self._present_space()
        if self._regions is None:
            show(self._kind, len(space.names) > 2)
            for picker in (self._across, self._up):
                show(picker, len(space.names) > 2 and self._kind.value == "features")
            self._regions = Regions(self.study, space, self._plane(space), self._part.value)
            self._plot.frame(self._regions)
            self._spot, self._rows_drawn_at = None, 0.0
        return self._regions

    def _plane(self, space: Space) -> Plane:
        if self._kind.value == "features":
            return space.features(self._across.value, self._up.value if space.names[1:] else None)
        return space.lda() if self._kind.value == "lda" else space.pca()

    def _change_plane(self, _: Any) -> None:
        self._regions = None

    def _listen_to_marks(self) -> None:
        plot = self._plot

        def forward(action: Any) -> Any:
            return lambda mark, event: self._act(lambda: action(mark, event), key=action)

        plot.regions.on_element_click(forward(self._click_spot))
        for mark in (plot.dots, plot.wrong, plot.rejected):
            mark.on_element_click(forward(self._click_row))
        plot.prototypes.on_drag(forward(self._drag))
        plot.prototypes.on_drag_end(forward(self._drag))

    def _click_spot(self, _: Any, event: dict[str, Any]) -> None:
        self._spot = np.array([[event["data"]["click_x"], event["data"]["click_y"]]])
        self.study.selection = ()

    def _click_row(self, mark: Any, event: dict[str, Any]) -> None:
        position = self._plot.rows[mark][event["data"]["index"]]
        self._spot, self.study.selection = None, (self.study.dataset.frame.index[position],)

    def _drag(self, _: Any, event: dict[str, Any]) -> None:
        regions = self._present_regions()
        continues, self._dragging = self._dragging, event["event"] == "drag"
        spot = np.clip([event["point"]["x"], event["point"]["y"]], regions.low, regions.high)
        index = int(self._plot.shown_prototypes[event["index"]])
        with self.study.history.amending() if continues else nullcontext():
            self.study.move_prototype(index, regions.plane.lift(spot))


def _inputs(study: Study) -> pd.DataFrame:
    return study.dataset.encoded if study.fitted is None else study.fitted.inputs


def _checked_plane(study: Study, plane: Any) -> Any:
    if plane is None or (isinstance(plane, str) and plane in ("lda", "pca")):
        return plane
    names = list(_inputs(study).select_dtypes("number").columns)
    if isinstance(plane, str) or not len(plane) == len(set(plane) & set(names)) == 2:
        raise ValueError(f"plane={plane!r}: give 'lda', 'pca' or two of {listed(names)}.")
    return tuple(plane)
