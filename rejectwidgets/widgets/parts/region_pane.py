"""One model's picture in the explorer."""

from typing import Any

import ipywidgets as w
import numpy as np

from rejectwidgets.study.rivals import TRAINING
from rejectwidgets.study.state import State
from rejectwidgets.study.study import Study
from rejectwidgets.widgets.parts.controls import button, row, show
from rejectwidgets.widgets.parts.region_plot import RegionPlot
from rejectwidgets.widgets.parts.text import number, shortened
from rejectwidgets.widgets.planes.regions import Regions, Window
from rejectwidgets.widgets.planes.rows import MOST_SELECTED, RIGHT, Sample, sample
from rejectwidgets.widgets.planes.scene import Scene
from rejectwidgets.widgets.planes.slices import Slice


class Pane:
    """Beside other panes, it has its model's name and cost above it, and a line of words below."""

    regions: Regions
    drawn: Sample

    def __init__(self, study: Study, name: str) -> None:
        self.name, self.scene, self.plot = name, Scene(study), RegionPlot()
        self.diamonds: list[dict[str, object]] = []
        self._painted: object = None
        self.absence = ""  # why it has no model
        self.words = w.HTML(layout={"flex": "1 1 100px"})
        self.take = button("Use this one", f"Make {name} the study's model")
        self._below = row(self.words, self.take).add_class("rw-chips")
        self.box = w.VBox([self.plot.box, self._below])

    @property
    def study(self) -> Study:
        return self.scene.study

    def turn_to(self, state: State | str, beside: Study) -> None:
        """Show another model on a study's points, or say why there is none."""
        self.absence = state if isinstance(state, str) else ""
        self.scene.source = Study.from_state(
            beside.state.with_fitted(None) if isinstance(state, str) else state
        )
        self.scene.source.selected_rows = beside.selected_rows
        self.scene.source.selected_case = beside.selected_case

    def within(self, window: Window) -> np.ndarray:
        return window.holds(self.regions.place(np.arange(len(self.regions.rows.positions))))

    def draw_regions(self, window: Window, alone: bool) -> None:
        study, plot = self.study, self.plot
        title = "" if alone else shortened(self.name, 20)
        if title and study.trained:
            title += f": costs {number(study.evaluate().cost)}"
        plot.entitle(title)
        show(self._below, not alone)
        is_moved = plot.frame(self.regions, window)
        rule = (study.classifier, study.policy) if study.trained else self._painted
        # While a model follows an edit, the regions stay until it has something new to show.
        follows = study.state.behind or self.absence == TRAINING
        waits = follows and rule == self._painted and not study.dataset.needs_points
        if is_moved or not waits:
            plot.paint(self.regions.picture(window) if study.trained else None)
            self._painted = rule

    def draw_points(self, zoomed: bool, flagged: bool, **marks: Any) -> None:
        """Draw the rows and the prototypes. `marks` are for `RegionPlot.mark`."""
        study, plot, regions, rows = self.study, self.plot, self.regions, self.regions.rows
        selected = rows.find(study.selected_rows)
        case = selected[rows.positions[selected] == study.selected_case]
        among = self.within(plot.window) if zoomed else None
        if flagged and study.trained:
            among = (rows.outcomes != RIGHT) & (True if among is None else among)
        self.drawn = sample(rows, among, selected if len(selected) <= MOST_SELECTED else case)
        at, classes = self.drawn.at, study.dataset.true_classes
        has_prototypes = isinstance(regions, Slice) and not marks["paint"]
        self.diamonds = plot.prototypes(regions, self.scene.mixture if has_prototypes else None)
        rings = np.isin(at, selected).astype(int)
        # After a zoom to a box, rings on every point would say nothing.
        if zoomed and len(at) > 1 and rings.all():
            rings = np.isin(at, case).astype(int)
        with plot.layer.hold_sync():
            plot.scatter(regions, at, rings + np.isin(at, case))
            plot.mark([(classes[k], spot) for k, spot in regions.names(at)], self.diamonds, **marks)
