"""The decision-region explorer."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import lru_cache, partial
from typing import Any

import ipywidgets as w
import numpy as np

from rejectwidgets.data.examples import FEATURES
from rejectwidgets.study.bayes import BayesRule
from rejectwidgets.study.points import blank_state
from rejectwidgets.study.study import Study, check_study
from rejectwidgets.widgets.parts import region_notes as notes
from rejectwidgets.widgets.parts.case_card import CaseCard, Render
from rejectwidgets.widgets.parts.controls import Disclosure, button, checkbox, row, show
from rejectwidgets.widgets.parts.paint_tools import PaintTools
from rejectwidgets.widgets.parts.pickers import part_picker
from rejectwidgets.widgets.parts.plane_picker import PlanePicker, Wanted
from rejectwidgets.widgets.parts.reason_card import ReasonCard
from rejectwidgets.widgets.parts.region_pane import Pane
from rejectwidgets.widgets.parts.side_by_side import Models, SideBySide
from rejectwidgets.widgets.parts.text import legend, message
from rejectwidgets.widgets.parts.theta_slider import ThetaSlider
from rejectwidgets.widgets.parts.undo import Undo
from rejectwidgets.widgets.parts.view import AFTER_REGIONS, View
from rejectwidgets.widgets.planes.regions import Regions, Window
from rejectwidgets.widgets.planes.slices import Slice

LEAST_WINDOW = 0.002  # of the whole plane, along each axis


class RegionExplorer(View):
    """A model's answers as regions, with the cases on them and the band that goes to a person.

    Click a case for its reasons, and drag a box to select or to zoom. With two features, drag a
    prototype, or draw points: the model follows, and ``study.rows("all")`` is then the new table.
    On a drawn `example`, lines mark Bayes' rule.

    Parameters
    ----------
    study : Study, optional
        Left out: a study of no points, ready to draw in. It is the view's ``study``.
    plane : {"probabilities", "lda", "pca"} or a pair of feature names, optional
        Left out: the features where two of them settle every decision, else the probabilities.
        Those are laid out as the later class's chance against the first principal component for two
        classes, as a triangle for three, and as a lane for each label for more, or with stakes. The
        others are slices, which interpolate a grid of the model's log-probabilities. Beside LDA or
        PCA, every other direction is where a linear regression expects it; beside two features, the
        others are at their medians.
    models : {name: model} or list of names, optional
        Shown beside the study's own, on the same points and costs. They are given as to `compare`.
    render : callable, optional
        Shows the selected case, as in `Cases`.

    Examples
    --------
    >>> study = rw.Study(rw.example("moons", n_rows=200), "label")
    >>> rw.RegionExplorer(study, models=["LDA", "QDA"])
    RegionExplorer()
    """

    watches = (*View.watches, "selected_rows", "selected_case", "shown_step")
    watches_training = ("state",)

    def __init__(
        self,
        study: Study | None = None,
        *,
        plane: Wanted = None,
        models: Models = None,
        render: Render | None = None,
    ) -> None:
        study = Study.from_state(blank_state()) if study is None else check_study(study)
        self._seen, self._own = CaseCard(render), Pane(study, "")
        self._scene, self._plot, self._panes = self._own.scene, self._own.plot, [self._own]
        self._planes = PlanePicker(self._scene, plane)
        self._paint, self._beside = PaintTools(study), SideBySide(study, models)
        self._bayes_rule = lru_cache(1)(lambda _: BayesRule.of(study.state))
        self._probed = self._own  # the pane that was last clicked
        self._plane_seen: object = None
        self._case_seen: int | None = None
        self._zooms: list[Window] = []
        self._spot: np.ndarray | None = None
        self._brush: np.ndarray | None = None  # two corners
        self._brushed: tuple[int, ...] = ()
        self._boxed: tuple[int, ...] = ()  # the case that a box chose, which nobody asked to see
        self._dragging = False
        self._gesture: float | None = None
        self._theta, self._reasons = ThetaSlider(study), ReasonCard()
        # Under cross-validation the test rows are all rows, each out of its fold.
        self._part = part_picker(study, "test" if study.dataset.folds else "all")
        self._zoom_in = button("Zoom in", "Enlarge the box, or else what is around the selection")
        self._zoom_out = button("Zoom out", "Go back to the view before")
        self._flagged = checkbox("only mistakes and cases for a person", "Hide the right answers")
        self._key, self._caption, self._probe, self._details = (w.HTML() for _ in range(4))
        self._key.layout.flex = "1 1 300px"
        self._undo = Undo(study)
        close = button("Close", "Put this case away")
        self._card = w.VBox([self._probe, self._seen, self._reasons, close]).add_class("rw-card")
        self._grid = w.Box([self._own.box]).add_class("rw-panes")
        self._places = row(*self._planes.controls)
        modes = row(self._paint.toggle, self._beside.toggle, grid_gap="0").add_class("rw-modes")
        show(self._own.take, False)
        self._more = Disclosure(
            "More about the picture",
            "Other views, the rows that are drawn, and θ as a number",
            row(self._places, self._part, self._flagged, *self._theta.exact),
            self._details,
        )
        self._beside.connect(self, self._listen)
        super().__init__(
            study,
            row(*self._theta.rough, modes),
            self._paint.box,
            self._beside.box,
            w.VBox([self._grid, self._card]).add_class("rw-stage"),
            row(self._key, self._zoom_in, self._zoom_out, self._undo),
            self._caption,
            self._more,
        )
        self._theta.connect(self)
        self._paint.connect(self)
        self._redraw_on(*self._planes.controls, self._part, self._flagged, self._more.toggle)
        self.on(close, partial(self._pick, None))
        self.on(self._zoom_in, self._enlarge)
        self.on(self._zoom_out, lambda: self._zooms.pop() if self._zooms else self._paint.widen())
        self._listen(self._own)
        self._on_close.append(self._beside.stop)

    def missing(self) -> str:
        """An untrained study still shows its rows, where it has numbers to place them by."""
        return "" if self.study.trained or self._scene.space.names else super().missing()

    def draw(self) -> None:
        """Paint the regions first, as they are what the eye waits for."""
        study, own, painting = self.study, self._own, self._paint.is_on
        self._follow_selection()
        whole = self._place_rows()
        window = self._zooms[-1] if self._zooms else whole
        for pane in self._panes:
            is_linked = pane.regions.axes == own.regions.axes
            pane.draw_regions(window if is_linked else pane.regions.extent, len(self._panes) == 1)
        self._paint.draw()
        self._draw_points(window)
        self._theta.draw(own.regions.rows.decided.cases.doubt.max() if study.trained else -np.inf)
        self._zoom_in.disabled = float(max(window.size / whole.size)) < 2 * LEAST_WINDOW
        has_aim = any(aim is not None for aim in (self._brush, self._spot, study.selected_case))
        show(self._zoom_in, has_aim or bool(self._zooms) or self._more.is_open or painting)
        show(self._zoom_out, bool(self._zooms) or painting)
        self._undo.show_once_changed()
        show(self._places, not painting)
        self._draw_probe()
        # These run the models, so they wait until all else is on screen.
        self._soon(partial(self._drawing, self._draw_words), "words", 3 * AFTER_REGIONS)

    @property
    def _regions(self) -> Regions:
        return self._own.regions

    @property
    def _bayes(self) -> BayesRule | None:
        return self._bayes_rule(self.study.state.base)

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
            self._brush, self._boxed = None, ()
        self._case_seen = case

    def _place_rows(self, every_row: bool = False) -> Window:
        """Settle the panes and their planes, and return a window that holds every row in each."""
        study, scene, choice = self.study, self._scene, self._planes.choice()
        canvas = None
        if self._paint.is_on:
            canvas, choice = self._paint.canvas(), scene.choice_of(study.dataset.columns)
            if choice == "probabilities":
                self._paint.toggle.value = False
                raise ValueError(
                    "This model reads the columns as text. To draw, make them numbers."
                )
        stands_in = choice == "probabilities" and not study.trained
        if self._plane_seen != (plane := (choice, stands_in, scene.space.names)):
            self._plane_seen, self._zooms, self._spot, self._brush = plane, [], None, None
        # A large table's undrawn rows are decided only where something is made of them.
        every_row |= bool(self._zooms or self._flagged.value or canvas)
        zoom = self._zooms[-1] if self._zooms else canvas
        about = self._part.value, zoom, self._is_changing, every_row
        own = self._own.regions = scene.regions(choice, *about)
        others, whole = self._beside.panes(self._refresh), own.extent
        for pane in others:
            pane.turn_to(self._beside.rivals.state_with(pane.name), study)
            same = choice  # another model may read the columns in other places
            if isinstance(choice, tuple):
                same = pane.scene.choice_of(scene.space.names[j] for j in choice if j is not None)
            pane.regions = pane.scene.regions(same, *about)
            whole = whole.joined(pane.regions.extent) if pane.regions.axes == own.axes else whole
        if others:
            self._own.name = self._beside.name_of(study.fitted and study.fitted.estimator)
        self._panes = [self._own, *others]
        self._grid.children = [pane.box for pane in self._panes]
        (self._grid.add_class if others else self._grid.remove_class)("rw-several")
        return canvas or whole

    def _draw_points(self, window: Window) -> None:
        study, own, dataset = self.study, self._own, self.study.dataset
        marks: dict[str, Any] = {"spot": self._spot, "brush": self._brush}
        if self._bayes is not None and own.regions.axes == tuple(FEATURES):
            marks["bayes"] = self._bayes.lines(own.study.policy, *window.sides)
        movable = len(self._scene.space.names) == 2 and not dataset.trains_folds
        movable &= study.shown_step is None
        for pane in self._panes:
            marks |= {"movable": movable and pane is own, "paint": self._paint.brush}
            pane.draw_points(bool(self._zooms), self._flagged.value, **marks)
        diamonds = [diamond for pane in self._panes for diamond in pane.diamonds]
        far = any(pane.plot.shows_far for pane in self._panes)
        key = notes.key_entries(own.regions, dataset.true_classes, diamonds, "bayes" in marks, far)
        self._plot.figure.still_key, self._key.value = key, legend(key)

    def _draw_probe(self) -> None:
        """Show the selected case or spot, as the model of the pane that was clicked sees it."""
        pane = self._probed = self._probed if self._probed in self._panes else self._own
        study, regions, rows = pane.study, pane.regions, pane.regions.rows
        found = rows.find(() if study.selected_case is None else (study.selected_case,))
        words = ""
        if len(found):
            words = notes.probe(notes.case_name(study, rows, found[0]), rows.decisions, found[0])
        elif study.trained and self._spot is not None:
            words = notes.spot_probe(regions, self._spot)
        self._probe.value = words and words + message(f"By {pane.name}." * (pane is not self._own))
        # The card lies over the picture, so that it is in view, on the side away from its case.
        spots = regions.place(found) if self._spot is None else self._spot[None]
        is_right = any(pane.plot.window.shares(spots)[:, 0] > 0.46)
        is_right = is_right if len(self._panes) == 1 else pane is not self._own
        (self._card.add_class if is_right else self._card.remove_class)("rw-left")
        show(self._card, bool(words) and self._boxed != (study.selected_case,))

    def _draw_words(self) -> None:
        if self._stale:  # another redraw is on its way
            return
        study, own, part = self.study, self._own, self._part.value
        settled = not (self._dragging or study.training.running)
        bayes, usual = self._bayes if settled else None, ""
        if len(study.selected_rows) > 1:
            usual = f"{len(study.selected_rows):,} cases are selected."
        elif len(self._panes) > 1:
            usual = f"Above each picture is its cost a case on the {len(study.rows()):,} test rows"
            usual += "; below it, its cost in the long run." if self._bayes else "."
        elif self._beside.toggle.value:
            usual = "Press a model's name to set it beside this one."
        elif self._paint.is_on:
            usual = notes.while_drawing(own.regions.rows)
        elif bayes is not None and study.trained:
            usual = notes.against_bayes(bayes, own.study)
        words = notes.caption(study, own.regions, own.drawn, self._flagged.value, usual)
        self._caption.value = message(words)
        for pane in self._panes if len(self._panes) > 1 else ():
            words = "" if study.dataset.needs_points else pane.absence
            if bayes is not None and pane.study.trained:
                words = f"Best rule + {notes.excess(bayes, pane.study)}"
            pane.words.value = message(words)
            show(pane.take, pane is not own and self._beside.rivals.can_hand_over(pane.name))
        if self._more.is_open:
            words = notes.details(own.study, own.regions, part, own.drawn)
            self._details.value = message(f"{words} {notes.hints(own.scene.mixture, own.diamonds)}")
        case, probed = study.selected_case, self._probed.study
        self._seen.show_case(study, case)
        if (
            settled
            and probed.trained
            and case is not None
            and case in study.dataset.positions(part)
        ):
            self._reasons.show_case(probed, case, part)
        else:
            self._reasons.clear()

    def _listen(self, pane: Pane) -> None:
        pane.plot.layer.on_msg(lambda _, event, __: self._receive(pane, **event))

    def _receive(self, pane: Pane, type: str, **event: Any) -> None:
        if type == "hover":  # it changes nothing, so nothing is drawn again
            self._soon(partial(self._drawing, partial(self._name_case, pane, **event)), type)
        elif type == "stroke":  # unlike the moves of a drag, each one counts
            self._act(self._paint.stroke(pane.plot.window, **event))
        elif type == "undo":
            self._act(self.study.undo)
        else:
            actions: dict[str, Callable[..., None]] = {
                "pick": self._pick,
                "spot": self._pick_spot,
                "brush": self._pick_box,
                "move": self._move,
            }
            self._probed = pane
            self._act(partial(actions[type], **event), key=type)

    def _name_case(self, pane: Pane, position: int) -> None:
        rows = pane.regions.rows
        for i in rows.find((position,)):
            pane.plot.layer.send({"position": position, "words": notes.hint(pane.study, rows, i)})

    def _pick(self, position: int | None) -> None:
        self._spot, self._boxed, self.study.selected_case = None, (), position
        if position is None:
            self._brush = None

    def _pick_spot(self, at: list[float]) -> None:
        self._pick(None)
        self._spot = self._probed.plot.window.spots(np.array(at))

    def _pick_box(self, corners: list[list[float]]) -> None:
        """Select every row in the box, drawn or not, the most doubtful first."""
        self._place_rows(every_row=True)
        pane = self._probed
        rows, brush = pane.regions.rows, pane.plot.window.spots(np.array(corners))
        at = np.flatnonzero(pane.within(Window(*brush.min(axis=0), *brush.max(axis=0))))
        if rows.decisions is not None:
            at = at[np.argsort(-rows.decisions.doubt[at], kind="stable")]
        self._pick(None)
        self._brush, self._brushed = brush, tuple(rows.positions[at].tolist())
        self._boxed = self._brushed[:1] if len(at) > 1 else ()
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
