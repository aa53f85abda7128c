"""The trainer: runs a study's training live, beside the notebook's other cells."""

import math

import ipywidgets as w
import pandas as pd

from rejectwidgets.core.costs import Costs
from rejectwidgets.study.state import State
from rejectwidgets.study.study import Study
from rejectwidgets.widgets.parts.controls import button, dropdown, row, show
from rejectwidgets.widgets.parts.progress_bar import progress_bar
from rejectwidgets.widgets.parts.settings import Settings
from rejectwidgets.widgets.parts.text import message
from rejectwidgets.widgets.parts.traces import Traces
from rejectwidgets.widgets.parts.undo import Undo
from rejectwidgets.widgets.parts.view import AFTER_REGIONS, View
from rejectwidgets.widgets.parts.warning_list import WarningList

# Steps in a frame, and the least seconds from one frame to the next. Comms have no
# backpressure, so even full speed paints only a few times a second.
SPEEDS = {"slow": (1, 0.5), "normal": (2, 0.25), "full": (math.inf, 0.3)}


class Trainer(View):
    """Train, Pause, Step and Reset, with live traces of the loss, the real cost and θ.

    Parameters
    ----------
    study : Study
    speed : {"slow", "normal", "full"}, default "normal"
        The pace of the run; it changes nothing that is learned.
    """

    watches = (*View.watches, "estimator")
    watches_training = ("state", "progress")
    _delay = AFTER_REGIONS

    def __init__(self, study: Study, *, speed: str = "normal") -> None:
        if speed not in SPEEDS:
            raise ValueError(f"There is no speed {speed!r}. Choose from {list(SPEEDS)}.")
        self._started = False  # whether this view set the run going
        self._train = button("Train", "Train, or go on with a paused run", button_style="primary")
        self._pause = button("Pause", "Stop where the run is")
        self._step = button("Step", "Take one step of training")
        self._reset = button("Reset", "Forget what was learned; the costs and settings stay")
        self._speed = dropdown(
            "Speed", "The pace of the run", 135, options=list(SPEEDS), value=speed
        )
        self._unfold = w.ToggleButton(
            description="Settings", tooltip="The model and its settings", layout={"width": "auto"}
        )
        self._bar, self._stage = w.HTML(), w.HTML()
        self._error, self._choice, self._outdated = w.HTML(), w.HTML(), w.HTML()
        self._untraced = w.HTML(message("This model is fitted in one step, so it has no traces."))
        self._traces, self._settings = Traces(), Settings(study)
        buttons = row(self._train, self._pause, self._step, self._reset, grid_gap="0")
        progress = w.VBox([self._stage, self._bar], layout={"flex": "1 1 240px"})
        super().__init__(
            study,
            row(buttons, self._speed, self._unfold, Undo(study), progress),
            self._settings.box,
            self._choice,
            self._traces.box,
            self._untraced,
            self._outdated,
            self._error,
            WarningList(study),
        )
        self.on(self._train, self._start_run)
        self.on(self._pause, self._pause_run)
        self.on(self._step, study.training.step)
        self.on(self._reset, study.reset)
        self.on(self._speed, lambda speed: setattr(study.training, "pace", SPEEDS[speed]))
        self._redraw_on(self._unfold)
        self._settings.connect(self)

    def missing(self) -> str:
        """Say why a study of scores, or of a fitted model, can't be trained."""
        if self.study.estimator is not None:
            return ""
        given = "scores" if self.study.classifier is None else "a fitted model, used as it is"
        return f"Nothing to train: this study was given {given}."

    def draw(self) -> None:
        """Show the run's state and the model's history."""
        study, training = self.study, self.study.training
        self._started &= training.running
        self._pause.disabled = not training.running
        self._train.disabled = self._step.disabled = training.running
        self._bar.value = progress_bar(training.progress.share, self._models_of_a_run())
        self._stage.value = message(self._stage_in_words())
        self._draw_traces()
        self._settings.draw()
        show(self._settings.box, self._unfold.value)
        choice = getattr(study.classifier, "choice_", "") if self._unfold.value else ""
        self._choice.value = message(choice)
        self._error.value = message(str(training.error) * (training.state == "failed"), "error")

    def close(self) -> None:
        """Pause a run that this view started, stop following the study, and free every comm."""
        if getattr(self, "_started", False):
            self.study.training.pause()
        super().close()

    def _models_of_a_run(self) -> list[str]:
        folds = [f"fold {k + 1}" for k in range(len(self.study.state.base.folds))]
        return [*folds, "all rows"] if folds else ["training"]

    def _draw_traces(self) -> None:
        study, model = self.study, self.study.training.progress.classifier
        model = study.classifier if model is None else model  # a fold's comes before the study's
        stepped = hasattr(study.estimator if model is None else model, "fit_steps")
        is_own = model is not None and model is study.classifier
        costs = study.state.trained.rule.costs if is_own else study.costs
        finished = (state for state in (study.state, *study.history.states) if state.finished)
        previous = next((state for state in finished if state.classifier is not model), None)
        if stepped:
            earlier = None if previous is None else _history(previous.classifier)
            self._traces.draw(_history(model), earlier, costs, study.state.base.shares())
        show(self._traces.box, stepped)
        show(self._untraced, not stepped)
        self._outdated.value = message(_outdated(study, costs, previous) * stepped)

    def _stage_in_words(self) -> str:
        state, training = self.study.state, self.study.training
        if training.state in ("running", "paused"):
            return f"{'Training' if training.running else 'Paused'}: {training.progress.stage}"
        if training.state != "finished" and training.progress.stage:
            return f"{training.progress.stage.capitalize()}."
        if state.fitted is not None and state.fitted.estimator is not state.estimator:
            return "The settings changed: press Train to use them."
        if state.moved:
            return "A prototype was moved: Train goes on from here."
        if state.finished:
            folds = f", and judged on {len(state.base.folds)} folds" * bool(state.base.folds)
            return f"Trained on {len(state.base.parts['train']):,} rows{folds}."
        return "Ready: press Train."

    def _start_run(self) -> None:
        self._started, self.study.training.pace = True, SPEEDS[self._speed.value]
        self.study.training.start()

    def _pause_run(self) -> None:
        self.study.training.pause()
        self._stage.value = message(self._stage_in_words())  # ahead of every view's redraw


def _history(model: object) -> pd.DataFrame | None:
    return getattr(model, "history_", None)


def _outdated(study: Study, traced: Costs, previous: State | None) -> str:
    """Say which traces were made with other costs than those on screen."""
    if traced != study.costs:
        return (
            "The costs changed: these traces and dashed lines are for the old ones until you Train."
        )
    if previous is None or _history(previous.classifier) is None:
        return ""
    if previous.trained.rule.costs != traced:
        return "The previous run, drawn faint, was made with other costs."
    return ""
