"""A study's training: start, pause and step it beside the notebook's other cells."""

import asyncio
import math
import time
from collections.abc import Callable

import traitlets

from rejectwidgets.study.fitted import Fitted
from rejectwidgets.study.run import Progress, Run
from rejectwidgets.study.state import State
from rejectwidgets.study.steps import RecordedStep

HEAD_START = 0.1  # seconds


class Training(traitlets.HasTraits):
    """What `Study.training` holds. Watch it with ``training.observe(callback, "state")``.

    Attributes
    ----------
    state : {"idle", "running", "paused", "finished", "failed"}
    progress : Progress
        With ``stage``, ``share`` and the ``classifier`` that is being trained.
    steps : tuple
        The record of the run that made the present model: up to 100 steps, each with its
        ``classifier`` and ``stage``. ``study.state.at_step(i)`` is the study as it was then.
    error : Exception or None
        Why the last run failed.
    pace : (steps, seconds)
        Assignable: the most steps between two updates of the study, and the least time.
    """

    state = traitlets.Unicode("idle", read_only=True)
    progress = traitlets.Instance(Progress, (), read_only=True)

    def __init__(self, begin: Callable[[], Run], publish: Callable[[Fitted, bool], None]) -> None:
        super().__init__()
        self.error: Exception | None = None
        self.steps: tuple[RecordedStep, ...] = ()
        self.pace: tuple[float, float] = math.inf, 0.3
        self._begin, self._publish = begin, publish
        self._run: Run | None = None
        self._task: asyncio.Task[None] | None = None

    @property
    def running(self) -> bool:
        """Whether a run is going on now."""
        return self.state == "running"

    def start(self) -> None:
        """Train, or go on with a paused run. In a notebook it returns at once."""
        self._launch(once=False)

    def step(self) -> None:
        """Take one step, and pause."""
        self._launch(once=True)

    def pause(self) -> None:
        """Stop where the run is."""
        if self.running:
            self._enter("paused")

    def finish(self) -> None:
        """Train to the end, going on with an unfinished run if there is one. Blocks."""
        self.pause()
        try:
            run = self._present_run()
            run.advance()
            self._show(run)
        except BaseException:  # an interrupt ends the run too
            self.abandon()
            raise

    def abandon(self) -> None:
        """Stop and forget the run; the study keeps the model that it has."""
        self._run = None
        self._enter("idle", Progress())

    def restart(self, cause: str) -> None:
        """Have an unfinished run begin again, since what it trains for has changed."""
        if self._run is not None:
            self._run = None
            then = "the run starts again" if self.running else "Train starts a new run"
            progress = Progress(f"{cause}: {then}")
            self._enter("running" if self.running else "idle", progress)

    def follow(self, state: State) -> None:
        """Take the record from the study's new state, and between runs the progress too."""
        self.steps = () if state.fitted is None else state.fitted.steps
        if self.state == "idle" and self.progress.share != state.finished:
            self.set_trait("progress", Progress(share=float(state.finished)))

    def _enter(self, state: str, progress: Progress | None = None) -> None:
        if state != "running" and self._task is not None:
            task, self._task = self._task, None
            task.cancel()
        with self.hold_trait_notifications():
            self.set_trait("progress", progress or self.progress)
            self.set_trait("state", state)

    def _present_run(self) -> Run:
        if self._run is None:
            self._run, self.error = self._begin(), None
            self._enter("running" if self.running else "paused", self._run.latest[1])
        return self._run

    def _show(self, run: Run) -> None:
        fitted, progress = run.latest
        if fitted is not None:
            self._publish(fitted, run.finished)
        if run is self._run:  # an observer may have changed the costs
            self._run = None if run.finished else run
            self._enter("finished" if run.finished else self.state, progress)

    def _launch(self, once: bool) -> None:
        if self.running:
            return
        self._enter("running")
        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:  # a script has no loop, and waits
            asyncio.run(self._drive(once))
        else:
            self._task = loop.create_task(self._drive(once))

    async def _report_start(self, run: Run) -> None:
        """Report the first step alone, so that its trace is painted before any view has a model."""
        await asyncio.to_thread(run.advance, 1)
        if run is self._run:
            progress = run.latest[1]
            self._enter(self.state, progress)
            await asyncio.sleep(0 if progress.share else HEAD_START)

    async def _drive(self, once: bool) -> None:
        while self.running:
            began = time.monotonic()
            try:
                run = self._present_run()
                is_new = run.latest[1].classifier is None
                if is_new and not (once or run.pace):
                    await self._report_start(run)
                    continue
                steps, seconds = (1, 0.0) if once or is_new else run.pace or self.pace
                # In a thread, so that a pause takes effect however long one step takes.
                await asyncio.to_thread(_advance, run, steps, seconds)
                if run is not self._run:  # the costs or the settings changed meanwhile
                    continue
                drawing = time.monotonic()
                self._show(run)
            except Exception as error:
                self._run, self.error = None, error
                self._enter("failed", Progress("stopped by an error"))
                return
            if once:
                self.pause()
            await asyncio.sleep(0)  # the views draw now
            now = time.monotonic()
            await asyncio.sleep(max(began + seconds - now, (now - drawing) / 2))


def _advance(run: Run, steps: float, seconds: float) -> None:
    run.advance(steps, seconds)
    fitted, _ = run.latest
    if fitted is not None:
        fitted.predictions("test")  # here, off the loop, for the views to find
