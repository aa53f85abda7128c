"""A reviewer's own answers, a page at a time, each a button that opens its case."""

from datetime import datetime
from functools import partial

import ipywidgets as w

from rejectwidgets.deployment.review import ReviewSession
from rejectwidgets.widgets.parts.controls import Disclosure, button, row, show
from rejectwidgets.widgets.parts.panel import Panel
from rejectwidgets.widgets.parts.text import message, shortened

PAGE = 10


class OwnAnswers(Disclosure):
    """It reads them only while it is open."""

    def __init__(self, panel: Panel, session: ReviewSession) -> None:
        self._session, self._page = session, 0
        self._ids: list[str] = []
        self._picks = [button("", "") for _ in range(PAGE)]
        self._later = button("Later", "Your later answers")
        self._earlier = button("Earlier", "Your earlier answers")
        self._none = w.HTML(message("No answer has been given under this name."))
        content = row(*self._picks, self._later, self._earlier, self._none)
        super().__init__("Your answers", "The latest first. Click one to correct it", content)
        panel.on(self.toggle, lambda _: self._turn(-self._page))
        panel.on(self._later, partial(self._turn, -1))
        panel.on(self._earlier, partial(self._turn, 1))
        for place, pick in enumerate(self._picks):
            panel.on(pick, partial(self._open, place))

    def draw(self) -> None:
        if not self.is_open:
            return
        found = self._session.history(PAGE + 1, self._page * PAGE)
        self._ids = [case for case, _ in found]
        for pick, (case, answer) in zip(self._picks, found, strict=False):
            pick.description = f"{shortened(case)}: {shortened(answer.label)}"
            pick.tooltip = f"Open case {case}, which you answered on {moment(answer.recorded)}"
        for place, pick in enumerate(self._picks):
            show(pick, place < len(found))
        show(self._later, self._page > 0)
        show(self._earlier, len(found) > PAGE)
        show(self._none, not (found or self._page))

    def _turn(self, pages: int) -> None:
        self._page = max(self._page + pages, 0)

    def _open(self, place: int) -> None:
        for case in self._ids[place:][:1]:
            self._session.find(case)


def moment(recorded: str) -> str:
    """Write a stored time by this computer's clock."""
    return f"{datetime.fromisoformat(recorded).astimezone():%Y-%m-%d at %H:%M}"
