"""The slider that goes back through a run."""

import ipywidgets as w

from rejectwidgets.study.steps import RecordedStep
from rejectwidgets.study.study import Study
from rejectwidgets.widgets.parts.controls import control, show, slide


class Replay:
    """Its right end is the present model."""

    def __init__(self, study: Study) -> None:
        self._study = study
        tooltip = "Look back at an earlier step of the training; the model stays as it is"
        self.slider = control(w.IntSlider, "Replay", tooltip, 210, readout=False)

    @property
    def step(self) -> RecordedStep | None:
        index = self._study.shown_step
        return None if index is None else self._study.training.steps[index]

    def go_to(self, index: int) -> None:
        self._study.shown_step = index if index < self._end else None

    def draw(self) -> None:
        study = self._study
        usable = len(study.training.steps) > 1 and not study.training.running
        show(self.slider, usable)
        if usable:
            end, shown = self._end, study.shown_step
            slide(self.slider, 0, end, end if shown is None else shown)

    @property
    def _end(self) -> int:
        """After a drag, the present model lies one beyond the last step."""
        return len(self._study.training.steps) - 1 + self._study.state.moved
