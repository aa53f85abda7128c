"""Ask before something is destroyed."""

from collections.abc import Callable
from functools import partial

import ipywidgets as w

from rejectwidgets.widgets.parts.controls import button, row, show
from rejectwidgets.widgets.parts.panel import Panel
from rejectwidgets.widgets.parts.text import message

Action = Callable[[], object]


class Confirmation:
    """Put `box` below the button that asks, so that a double click can't answer too."""

    def __init__(self, panel: Panel) -> None:
        self._actions: dict[w.Button, Action | None] = {}
        self._question = w.HTML(layout={"flex": "0 1 auto"})
        self._yes, no = button("Yes", "Go ahead", button_style="danger"), button("Cancel", "Cancel")
        self._other = button("", "Do this instead")
        self.box = row(self._question, self._yes, self._other, no, display="none")
        for answer in (self._yes, self._other, no):
            panel.on(answer, partial(self._answer, answer))

    def ask(
        self,
        question: str,
        yes: str,
        action: Action,
        other: str = "",
        instead: Action | None = None,
    ) -> None:
        self._question.value = message(question, "warning")
        self._yes.description, self._other.description = yes, other
        self._actions = {self._yes: action, self._other: instead}
        show(self._other, instead is not None)
        show(self.box, True)

    def cancel(self) -> None:
        self._actions = {}
        show(self.box, False)

    def _answer(self, pressed: w.Button) -> None:
        action = self._actions.get(pressed)
        self.cancel()
        if action is not None:
            action()
