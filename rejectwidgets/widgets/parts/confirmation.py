"""Ask before something is destroyed."""

from collections.abc import Callable

import ipywidgets as w

from rejectwidgets.widgets.parts.controls import button, row, show
from rejectwidgets.widgets.parts.panel import Panel
from rejectwidgets.widgets.parts.text import message


class Confirmation:
    """Put `box` below the button that asks, so that a double click can't answer too."""

    def __init__(self, panel: Panel) -> None:
        self._action: Callable[[], object] | None = None
        self._question = w.HTML(layout={"flex": "0 1 auto"})
        self._yes, no = button("Yes", "Go ahead", button_style="danger"), button("Cancel", "Cancel")
        self.box = row(self._question, self._yes, no, display="none")
        panel.on(self._yes, self._go_ahead)
        panel.on(no, self.cancel)

    def ask(self, question: str, yes: str, action: Callable[[], object]) -> None:
        self._question.value, self._yes.description = message(question, "warning"), yes
        self._action = action
        show(self.box, True)

    def cancel(self) -> None:
        self._action = None
        show(self.box, False)

    def _go_ahead(self) -> None:
        action = self._action
        self.cancel()
        if action is not None:
            action()
