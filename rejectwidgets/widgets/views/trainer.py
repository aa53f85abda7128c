"""The trainer: runs a study's training live, beside the notebook's other cells."""

import math

import ipywidgets as w
import pandas as pd
from traitlets import Bunch

from rejectwidgets.core.costs import Costs
from rejectwidgets.estimators.nesting import nested
from rejectwidgets.study.state import State
from rejectwidgets.study.study import Study
from rejectwidgets.widgets.parts.controls import Disclosure, button, dropdown, row, show
from rejectwidgets.widgets.parts.progress_bar import progress_bar
from rejectwidgets.widgets.parts.race import race, verdict
from rejectwidgets.widgets.parts.replay import Replay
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
    """Train and replay a model, with the race of its candidates and traces of loss, cost and θ.

    With folds, the traces are those of the model in training, and Replay goes through the final
    one's.

    Parameters
    ----------
    study : Study
    speed : {"slow", "normal", "full"}, default "normal"
        The pace of the run; it changes nothing that is learned.
    folded : bool, default False
        Whether the race and the traces stay out of sight until a run starts.

    Examples
    --------
    >>> study = rw.Study(rw.example("moons"), "label")
    >>> trainer = rw.Trainer(study, speed="slow")
    """

    watches = (*View.watches, "estimator", "shown_step")
    watches_training = ("state", "progress")

    def __init__(self, study: Study, *, speed: str = "normal", folded: bool = False) -> None:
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
        self._bar, self._stage = w.HTML(), w.HTML().add_class("rw-stage-words")
        self._error, self._choice, self._note = w.HTML(), w.HTML(), w.HTML()
        self._traces, self._settings = Traces(), Settings(study)
        self._settings.box.children += (self._speed,)
        self._replay = Replay(study)
        about = "The models that were tried, and the cost and θ at each step"
        self._learning = Disclosure("How it learns", about, self._traces.box, self._note)
        self._learning.toggle.value = not folded
        self._options = Disclosure(
            "Settings", "The model and its settings", self._settings.box, self._choice
        )
        # Both toggles stand in the first row, and what they unfold has the whole width.
        toggles, unfolded = zip(self._options.children, self._learning.children, strict=True)
        buttons = row(self._train, self._pause, self._step, self._reset, grid_gap="0")
        progress = w.VBox([self._stage, self._bar], layout={"flex": "1 1 200px", "width": "0"})
        super().__init__(
            study,
            row(buttons, progress, self._replay.slider, *toggles[::-1], Undo(study)),
            *unfolded,
            self._error,
            WarningList(study),
        )
        self.on(self._train, self._start_run)
        self.on(self._pause, self._pause_run)
        self.on(self._step, self._take_step)
        self.on(self._reset, study.reset)
        self.on(self._speed, lambda speed: setattr(study.training, "pace", SPEEDS[speed]))
        self.on(self._replay.slider, self._replay.go_to)
        self._redraw_on(*toggles)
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
        if self._learning.is_open or not study.trained:  # empty, they are ready for the first step
            self._draw_learning()
        self._step.disabled = study.dataset.needs_points
        self._train.disabled = training.running or self._step.disabled
        show(self._pause, training.running)
        show(self._step, not training.running)
        self._bar.value = progress_bar(training.progress.share, self._models_of_a_run())
        self._stage.value = message(self._stage_in_words())
        self._replay.draw()
        self._settings.draw()
        choice = getattr(study.classifier, "choice_", "") if self._options.is_open else ""
        self._choice.value = message(choice)
        self._error.value = message(str(training.error) * (training.state == "failed"), "error")

    def close(self) -> None:
        """Pause a run that this view started, stop following the study, and free every comm."""
        if getattr(self, "_started", False):
            self.study.training.pause()
        super().close()

    def _refresh(self, change: Bunch | None = None) -> None:
        # During a run the eye waits for the traces; at other times, for the regions.
        self._delay = 0.0 if self.study.training.running else AFTER_REGIONS
        super()._refresh(change)

    def _models_of_a_run(self) -> list[str]:
        folds = [f"fold {k + 1}" for k in range(len(self.study.state.base.folds))]
        return [*folds, "all rows"] if folds else ["training"]

    def _draw_learning(self) -> None:
        study, model = self.study, self.study.training.progress.classifier
        model = study.classifier if model is None else model  # a fold's comes before the study's
        stepped = hasattr(study.estimator if model is None else model, "fit_steps")
        is_own = model is not None and model is study.classifier
        costs = study.state.trained.rule.costs if is_own else study.costs
        finished = (state for state in (study.state, *study.history.states) if state.finished)
        history, step = _history(model), self._replay.step
        previous = next((one for one in finished if _history(one.classifier) is not history), None)
        show(self._traces.box, stepped)
        if not stepped:
            words = "This model is fitted in one step, so it has no traces."
            if any(hasattr(part, "fit_steps") for part in nested(study.estimator)):
                words += " To see them, give the study the classifier alone."
            self._note.value = message(words)
            return
        earlier = None if previous is None else _history(previous.classifier)
        self._traces.draw(history, earlier, costs, study.state.base.shares())
        steps = study.training.steps if is_own else ()
        raced = [one.number for one in steps if "trying" in one.stage]
        race_end = raced[-1] if raced and raced[-1] < steps[-1].number else math.nan
        self._traces.mark(race_end, step.number if step else math.nan)
        selection = getattr(step.classifier if step else model, "selection_", None)
        self._traces.race.value = race(selection)
        self._note.value = message(_outdated(study, costs, previous) or verdict(selection))

    def _stage_in_words(self) -> str:
        state, training = self.study.state, self.study.training
        if step := self._replay.step:
            return f"Step {step.number} of {training.steps[-1].number}: {step.stage}"
        if state.base.needs_points:
            return "There are too few points to train on."
        if training.state == "paused" and training.progress.stage.endswith("starting"):
            return "Paused: a new run has begun. Undo takes it back."
        if training.state in ("running", "paused"):
            return f"{'Training' if training.running else 'Paused'}: {training.progress.stage}"
        if training.state != "finished" and training.progress.stage:
            return f"{training.progress.stage[0].upper()}{training.progress.stage[1:]}."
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
        self._unfold_traces()
        self.study.training.start()

    def _take_step(self) -> None:
        self._unfold_traces()
        self.study.training.step()

    def _unfold_traces(self) -> None:
        if self.study.training.state != "paused" and hasattr(self.study.estimator, "fit_steps"):
            self._learning.toggle.value = True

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
