"""The Undo and Redo buttons of a study."""

from collections.abc import Callable

from rejectwidgets.study.study import Study
from rejectwidgets.widgets.parts.controls import button, row, show
from rejectwidgets.widgets.parts.view import AFTER_REGIONS, View

Step = tuple[str, Callable[[], None]]  # its name, and how to take it


class Undo(View):
    """Inside a Workbench only the Workbench's own buttons show, beside the tabs.

    `back` and `forward` are the steps beyond the two ends of the study's own history.
    """

    watches = (*View.watches, "estimator", "calibration")
    watches_training = ("state",)
    _needs_model = False
    _delay = 2 * AFTER_REGIONS

    def __init__(self, study: Study, back: Step | None = None, forward: Step | None = None) -> None:
        self._beyond, self._first_state = (back, forward), study.state
        self._buttons = button("Undo", "Undo"), button("Redo", "Redo")
        super().__init__(study, row(*self._buttons, grid_gap="0"))
        self.on(self._buttons[0], lambda: self._take(0))
        self.on(self._buttons[1], lambda: self._take(1))

    def show_once_changed(self) -> None:
        """Keep the buttons out of sight until the study has changed since they were made."""
        show(self, self.study.state is not self._first_state or bool(self.study.history.undone))

    def draw(self) -> None:
        for press, step in zip(self._buttons, self._steps(), strict=True):
            verb = press.description
            press.disabled = step is None
            press.tooltip = f"{verb} {step[0]}" if step else f"Nothing to {verb.lower()}"

    def _steps(self) -> tuple[Step | None, Step | None]:
        study, history = self.study, self.study.history
        back = (history.last, study.undo) if history.last else self._beyond[0]
        return back, (history.undone, study.redo) if history.undone else self._beyond[1]

    def _take(self, direction: int) -> None:
        if step := self._steps()[direction]:  # a second click can outrun the redraw
            step[1]()
