"""The trainer: runs a study's training live, beside the notebook's other cells."""

import asyncio
import math
import time
from typing import Any

import ipywidgets as w

from rejectwidgets.study.run import Progress, Run
from rejectwidgets.study.study import Study
from rejectwidgets.widgets.parts.controls import button, column, control, row, show
from rejectwidgets.widgets.parts.settings import Settings
from rejectwidgets.widgets.parts.text import message, number
from rejectwidgets.widgets.parts.traces import Traces
from rejectwidgets.widgets.parts.view import AFTER_REGIONS, View

# Steps in a frame, and the least seconds from one frame to the next. Nothing slows a kernel
# that sends faster than the browser draws, so even full speed paints only a few times a second.
SPEEDS = {"slow": (1, 0.5), "normal": (2, 0.25), "full": (math.inf, 0.3)}


class Trainer(View):
    """Train, Pause, Step and Reset, with live traces of the loss, the real cost and θ.

    Parameters
    ----------
    study : Study
    speed : {"slow", "normal", "full"}, default "normal"
        The pace of the run; it changes nothing that is learned.
    """

    watches = (*View.watches, "estimator", "_progress", "_running")
    _delay = AFTER_REGIONS

    def __init__(self, study: Study, *, speed: str = "normal") -> None:
        if speed not in SPEEDS:
            raise ValueError(f"There is no speed {speed!r}. Choose from {list(SPEEDS)}.")
        self._task: asyncio.Task[None] | None = None
        self._train = button("Train", "Train, or go on with a paused run", button_style="primary")
        self._pause = button("Pause", "Stop where the run is")
        self._step = button("Step", "Take one step of training")
        self._reset = button("Reset", "Forget what was learned; the costs and settings stay")
        self._speed = control(
            w.Dropdown, "Speed", "The pace of the run", 135, options=list(SPEEDS), value=speed
        )
        self._unfold = w.ToggleButton(
            description="Settings", tooltip="The model and its settings", layout={"width": "auto"}
        )
        self._bar = w.FloatProgress(
            max=1, tooltip="How far the run has come", layout={"width": "auto", "height": "10px"}
        )
        self._stage, self._warning, self._choice = w.HTML(), w.HTML(), w.HTML()
        self._untraced = w.HTML(message("This model is fitted in one step, so it has no traces."))
        self._traces, self._settings = Traces(), Settings(study)
        buttons = row(self._train, self._pause, self._step, self._reset, grid_gap="0")
        controls = [buttons, row(self._speed, self._unfold), self._bar, self._stage]
        traces = column(self._traces.box, self._untraced, basis=600)
        super().__init__(
            study,
            row(column(*controls, basis=250, grow=0), traces),
            self._settings.box,
            self._choice,
            self._warning,
        )
        self.on(self._train, self._go)
        self.on(self._pause, self._pause_run)
        self.on(self._step, lambda: self._go(once=True))
        self.on(self._reset, study.reset)
        self.on(self._unfold, lambda _: None)
        self._settings.connect(self)
        study.observe(self._on_running, "_running")
        self._undo.append(lambda: study.unobserve(self._on_running, "_running"))

    def missing(self) -> str:
        """Say why a study of scores, or of a fitted model, can't be trained."""
        if self.study.estimator is not None:
            return ""
        given = "scores" if self.study.classifier is None else "a fitted model, used as it is"
        return f"Nothing to train: this study was given {given}."

    def draw(self) -> None:
        """Show the run's state and the model's history."""
        study, progress = self.study, self.study._progress
        self._pause.disabled = not study._running
        self._train.disabled = self._step.disabled = study._running
        self._bar.value = progress.share
        self._stage.value = message(self._stage_in_words())
        history = getattr(study.classifier, "history_", None)
        stepped = hasattr(study.classifier if study.trained else study.estimator, "fit_steps")
        self._traces.draw(history if stepped else None, study.costs.bayes_theta(study.classes))
        show(self._traces.box, stepped)
        show(self._untraced, not stepped)
        self._settings.draw()
        show(self._settings.box, self._unfold.value)
        choice = getattr(study.classifier, "choice_", "") if self._unfold.value else ""
        self._choice.value = message(choice)
        self._warning.value = message(self._too_dear(), "warning")

    def close(self) -> None:
        """Stop training, stop following the study, and free every comm."""
        if getattr(self, "_task", None) is not None:
            self._stop()
        super().close()

    def _stage_in_words(self) -> str:
        study, progress = self.study, self.study._progress
        if study._running:
            return f"Training: {progress.stage if study._run else 'starting'}"
        if study._run is not None:
            return f"Paused: {progress.stage}"
        if progress.finished:
            return f"Trained on {len(study._sample.parts['train']):,} rows."
        return f"{progress.stage.capitalize()}." if progress.stage else "Ready: press Train."

    def _too_dear(self) -> str:
        if not self.study.trained:
            return ""
        report = self.study.evaluate("test")
        if not report.cost > report.always_reject_cost + 1e-9 * abs(report.always_reject_cost):
            return ""
        remedy = "Train on, or change the settings."
        if getattr(self.study.classifier, "objective", None) == "paper":
            remedy = "The paper's objective collapses: choose the mended one under Settings."
        return (
            f"On the test rows this model costs {number(report.cost)} a case, more than rejecting "
            f"everything ({number(report.always_reject_cost)}). {remedy}"
        )

    def _go(self, once: bool = False) -> None:
        if not self.study._running:
            self.study._running = True
            self._task = self._start(self._drive(once))

    def _pause_run(self) -> None:
        self._stop()
        self._stage.value = message(self._stage_in_words())  # ahead of every view's redraw

    def _stop(self) -> None:
        self.study._running = False

    def _on_running(self, change: Any) -> None:
        """Whoever stops the run, be it another Trainer or a cell, ends the task."""
        if not change.new and self._task is not None:
            task, self._task = self._task, None
            task.cancel()

    async def _drive(self, once: bool) -> None:
        study = self.study
        while study._running:
            began = time.monotonic()
            steps, seconds = (1, 0.0) if once else SPEEDS[self._speed.value]
            try:
                run = study._present_run()
                if run.latest[1].stage == "":
                    study._progress = Progress("starting")
                # In a thread, so that Pause answers however long one step takes.
                await asyncio.to_thread(_advance, run, steps, seconds)
            except Exception:
                study._run, study._progress = None, Progress("stopped by an error")
                self._stop()
                raise
            if run is not study._run:  # the costs or the settings changed meanwhile
                continue
            painting = time.monotonic()
            study._show(run)
            if once:
                self._stop()
            await asyncio.sleep(0)  # the regions are drawn now
            now = time.monotonic()
            await asyncio.sleep(max(began + seconds - now, (now - painting) / 2))


def _advance(run: Run, steps: float, seconds: float) -> None:
    run.advance(steps, seconds)
    scored, _ = run.latest
    if scored is not None:
        scored.part("test")  # scored here, off the loop, for the views to find
