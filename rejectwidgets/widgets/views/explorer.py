"""The decision-region explorer."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any

import ipywidgets as w
import numpy as np

from rejectwidgets.study.study import Study, check_study
from rejectwidgets.widgets.parts import region_notes as notes
from rejectwidgets.widgets.parts.case_card import CaseCard, Render
from rejectwidgets.widgets.parts.controls import Disclosure, button, checkbox, row, show
from rejectwidgets.widgets.parts.pickers import part_picker
from rejectwidgets.widgets.parts.plane_picker import PlanePicker, Wanted
from rejectwidgets.widgets.parts.reason_card import ReasonCard
from rejectwidgets.widgets.parts.region_plot import RegionPlot
from rejectwidgets.widgets.parts.text import legend, message
from rejectwidgets.widgets.parts.theta_slider import ThetaSlider
from rejectwidgets.widgets.parts.undo import Undo
from rejectwidgets.widgets.parts.view import AFTER_REGIONS, View
from rejectwidgets.widgets.planes.regions import Regions, Window
from rejectwidgets.widgets.planes.rows import MOST_SELECTED, RIGHT, Sample, sample
from rejectwidgets.widgets.planes.scene import Scene
from rejectwidgets.widgets.planes.slices import Slice

LEAST_WINDOW = 0.002  # of the whole plane, along each axis


class RegionExplorer(View):
    """Class regions, the reject band and the rows, on a plane of probabilities or of features.

    Point at a case for its name, and click it for its reasons. Drag a box to select cases or to
    zoom. Where there are two features, drag a prototype to move it.

    Parameters
    ----------
    study : Study
    plane : {"probabilities", "lda", "pca"} or a pair of feature names, optional
        Left out: the features where two of them settle every decision, else the probabilities.
    render : callable, optional
        Shows the selected case, as in `Cases`.
    """

    watches = (*View.watches, "selected_rows", "selected_case", "shown_step")
    watches_training = ("state",)

    def __init__(self, study: Study, *, plane: Wanted = None, render: Render | None = None) -> None:
        self._seen = CaseCard(render)
        self._scene = Scene(check_study(study))
        self._planes = PlanePicker(self._scene, plane)
        self._regions: Regions
        self._plane_seen: object = None
        self._case_seen: int | None = None
        self._zooms: list[Window] = []
        self._spot: np.ndarray | None = None
        self._brush: np.ndarray | None = None  # two corners
        self._brushed: tuple[int, ...] = ()
        self._dragging = False
        self._gesture: float | None = None
        self._plot, self._theta, self._reasons = RegionPlot(), ThetaSlider(study), ReasonCard()
        # Under cross-validation the test rows are all rows, each out of its fold.
        self._part = part_picker(study, "test" if study.dataset.folds else "all")
        self._zoom_in = button("Zoom in", "Enlarge the box, or else what is around the selection")
        self._zoom_out = button("Zoom out", "Go back to the view before")
        self._flagged = checkbox("only mistakes and cases for a person", "Hide the right answers")
        self._key, self._caption, self._probe, self._details = (w.HTML() for _ in range(4))
        self._key.layout.flex = "1 1 300px"
        self._first_state, self._undo = study.state, Undo(study)
        close = button("Close", "Put this case away")
        self._card = w.VBox([self._probe, self._seen, self._reasons, close]).add_class("rw-card")
        pickers = *self._planes.controls, self._part, self._flagged
        self._more = Disclosure(
            "More about the picture",
            "Other views, the rows that are drawn, and θ as a number",
            row(*pickers, *self._theta.exact),
            self._details,
        )
        super().__init__(
            study,
            row(*self._theta.rough),
            w.VBox([self._plot.box, self._card]).add_class("rw-stage"),
            row(self._key, self._zoom_in, self._zoom_out, self._undo),
            self._caption,
            self._more,
        )
        self._theta.connect(self)
        self._redraw_on(*pickers, self._more.toggle)
        self.on(close, partial(self._pick, None))
        self.on(self._zoom_in, self._enlarge)
        self.on(self._zoom_out, lambda: self._zooms and self._zooms.pop())
        self._plot.layer.on_msg(lambda _, event, __: self._receive(**event))

    def missing(self) -> str:
        """An untrained study still shows its rows, where it has numbers to place them by."""
        return "" if self.study.trained or self._scene.space.names else super().missing()

    def draw(self) -> None:
        """Paint the regions first, as they are what the eye waits for."""
        study, plot = self.study.shown, self._plot
        self._follow_selection()
        regions = self._regions = self._present_regions()
        plot.frame(regions, self._zooms[-1] if self._zooms else regions.extent)
        plot.paint(regions.picture(plot.window) if study.trained else None)
        drawn = self._draw_points(regions)
        more = self._draw_marks(regions, drawn)
        words = notes.caption(study, regions, drawn, self._flagged.value)
        if len(study.selected_rows) > 1:
            words = f"{len(study.selected_rows):,} cases are selected."
        self._caption.value = message(words)
        if self._more.is_open:
            words = notes.details(study, regions, self._part.value, drawn)
            self._details.value = message(f"{words} {more}")
        self._theta.draw(regions.rows.decided.cases.doubt.max() if study.trained else -np.inf)
        in_view = float(max(plot.window.size / regions.extent.size))
        self._zoom_in.disabled = in_view < 2 * LEAST_WINDOW
        has_aim = any(aim is not None for aim in (self._brush, self._spot, study.selected_case))
        show(self._zoom_in, has_aim or bool(self._zooms) or self._more.is_open)
        show(self._zoom_out, bool(self._zooms))
        show(
            self._undo, self.study.state is not self._first_state or bool(self.study.history.undone)
        )
        self._draw_probe(regions)

    @property
    def _is_changing(self) -> bool:
        replaying = self.study.shown_step is not None
        return self._dragging or replaying or self.study.training.state in ("running", "paused")

    def _follow_selection(self) -> None:
        """Turn to rows that hold a case selected elsewhere, and forget what was picked here."""
        study, case = self.study, self.study.selected_case
        if case is not None:
            self._spot = None
            if case != self._case_seen and case not in study.dataset.positions(self._part.value):
                self._part.value = "all"
        if study.selected_rows != self._brushed:
            self._brush = None
        self._case_seen = case

    def _present_regions(self) -> Regions:
        choice, scene = self._planes.choice(), self._scene
        stands_in = choice == "probabilities" and not self.study.trained
        if self._plane_seen != (plane := (choice, stands_in, scene.space)):
            self._plane_seen, self._zooms, self._spot, self._brush = plane, [], None, None
        zoom = self._zooms[-1] if self._zooms else None
        return scene.regions(choice, self._part.value, zoom, self._is_changing)

    def _draw_points(self, regions: Regions) -> Sample:
        study, rows = self.study, regions.rows
        selected = rows.find(study.selected_rows)
        case = selected[rows.positions[selected] == study.selected_case]
        among = self._within(self._plot.window) if self._zooms else None
        if self._flagged.value and study.trained:
            among = (rows.outcomes != RIGHT) & (True if among is None else among)
        drawn = sample(rows, among, selected if len(selected) <= MOST_SELECTED else case)
        rings = np.isin(drawn.at, selected).astype(int) + np.isin(drawn.at, case)
        self._plot.scatter(regions, drawn.at, rings)
        return drawn

    def _draw_marks(self, regions: Regions, drawn: Sample) -> str:
        """Draw the prototypes, the names and the key; return what the details say of them."""
        study, plot, space = self.study, self._plot, self._scene.space
        mixture = self._scene.mixture if isinstance(regions, Slice) else None
        diamonds = plot.prototypes(regions, mixture)
        movable = len(space.names) == 2 and not (study.dataset.folds and study.dataset.trains)
        movable &= study.shown_step is None
        classes = study.dataset.true_classes
        names = [(classes[k], spot) for k, spot in regions.names(drawn.at)]
        plot.mark(names, diamonds, movable, self._spot, self._brush)
        plot.figure.still_key = notes.key_entries(regions, classes, diamonds)
        self._key.value = legend(plot.figure.still_key)
        words = ""
        if mixture is not None and len(diamonds) < len(mixture.prototypes_):
            words = f"{len(diamonds)} of {len(mixture.prototypes_):,} prototypes are drawn. "
        also = ", or a prototype to move it" if movable and diamonds else ""
        return f"{words}Drag a box to select or to zoom{also}."

    def _draw_probe(self, regions: Regions) -> None:
        study, rows, case = self.study, regions.rows, self.study.selected_case
        found = rows.find(() if case is None else (case,))
        if len(found):
            title = notes.case_name(study, rows, found[0])
            self._probe.value = notes.probe(title, rows.decisions, found[0])
        elif study.trained and self._spot is not None:
            self._probe.value = notes.spot_probe(regions, self._spot)
        else:
            self._probe.value = ""
        # The card lies over the picture, so that it is in view, on the side away from its case.
        spots = regions.place(found) if self._spot is None else self._spot[None]
        is_right = (self._plot.window.shares(spots)[:, 0] > 0.46).any()
        (self._card.add_class if is_right else self._card.remove_class)("rw-left")
        show(self._card, bool(self._probe.value))
        # The reasons run the model, so they wait until all else is on screen.
        self._soon(partial(self._drawing, self._draw_reasons), "reasons", 3 * AFTER_REGIONS)

    def _draw_reasons(self) -> None:
        study, case, part = self.study.shown, self.study.selected_case, self._part.value
        self._seen.show_case(study, case)
        settled = study.trained and not (self._dragging or study.training.running)
        if settled and case is not None and case in study.dataset.positions(part):
            self._reasons.show_case(study, case, part)
        else:
            self._reasons.clear()

    def _within(self, window: Window) -> np.ndarray:
        return window.holds(self._regions.place(np.arange(len(self._regions.rows.positions))))

    def _receive(self, type: str, **event: Any) -> None:
        if type == "hover":  # it changes nothing, so nothing is drawn again
            self._soon(partial(self._drawing, partial(self._name_case, **event)), type)
            return
        actions: dict[str, Callable[..., None]] = {
            "pick": self._pick,
            "spot": self._pick_spot,
            "brush": self._pick_box,
            "move": self._move,
        }
        self._act(partial(actions[type], **event), key=type)

    def _name_case(self, position: int) -> None:
        rows = self._regions.rows
        for i in rows.find((position,)):
            self._plot.layer.send({"position": position, "words": notes.hint(self.study, rows, i)})

    def _pick(self, position: int | None) -> None:
        self._spot, self.study.selected_case = None, position
        if position is None:
            self._brush = None

    def _pick_spot(self, at: list[float]) -> None:
        self._pick(None)
        self._spot = self._plot.window.spots(np.array(at))

    def _pick_box(self, corners: list[list[float]]) -> None:
        """Select every row in the box, drawn or not, the most doubtful first."""
        rows, brush = self._regions.rows, self._plot.window.spots(np.array(corners))
        at = np.flatnonzero(self._within(Window(*brush.min(axis=0), *brush.max(axis=0))))
        if rows.decisions is not None:
            at = at[np.argsort(-rows.decisions.doubt[at], kind="stable")]
        self._pick(None)
        self._brush, self._brushed = brush, tuple(rows.positions[at].tolist())
        self.study.selected_rows = self._brushed

    def _enlarge(self) -> None:
        regions, window, case = self._regions, self._plot.window, self.study.selected_case
        if self._brush is not None:
            centre, size = self._brush.mean(axis=0), np.ptp(self._brush, axis=0)
        else:
            spots = regions.place(regions.rows.find(() if case is None else (case,)))
            spots = spots if self._spot is None else self._spot[None]
            shares = window.shares(spots[0]) if len(spots) else np.full(2, 0.5)
            centre, size = window.spots(np.clip(shares, 0.25, 0.75)), window.size / 2
        half = np.maximum(size, LEAST_WINDOW * regions.extent.size) / 2
        self._zooms.append(Window(*(centre - half).tolist(), *(centre + half).tolist()))
        self._brush = None

    def _move(self, index: int, at: list[float], gesture: float, done: bool) -> None:
        """Move a prototype. The moves of one gesture are one step for Undo."""
        continues, self._gesture, self._dragging = gesture == self._gesture, gesture, not done
        if isinstance(self._regions, Slice):
            position = self._regions.plane.lift(self._plot.window.spots(np.array(at)))
            with self.study.history.amending() if continues else nullcontext():
                self.study.move_prototype(index, position)
