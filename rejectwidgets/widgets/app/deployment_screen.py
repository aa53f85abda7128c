"""A rule in use: send cases, review them, and watch."""

from collections.abc import Callable

import ipywidgets as w

from rejectwidgets.deployment.deployment import Deployment
from rejectwidgets.storage.workspace import Entry
from rejectwidgets.widgets.app.new_batch import NewBatch
from rejectwidgets.widgets.parts.controls import button, row, show
from rejectwidgets.widgets.parts.panel import Panel
from rejectwidgets.widgets.parts.text import message
from rejectwidgets.widgets.views.monitor import Monitor
from rejectwidgets.widgets.views.retraining import OpenStudy
from rejectwidgets.widgets.views.review import Review

NEW_CASES, REVIEW, MONITOR = TITLES = ("New cases", "Review", "Monitor")


class DeploymentScreen(Panel):
    """A tab's view is made when it is first opened, so the desk claims no case before that."""

    def __init__(self, deployment: Deployment, entry: Entry, tab: str, retrain: OpenStudy) -> None:
        super().__init__()
        self._deployment, self._entry, self._retrain = deployment, entry, retrain
        self._step, self._go = w.HTML(layout={"flex": "1 1 300px"}), button("", "The next step")
        self._next = NEW_CASES
        first = TITLES.index(tab) if tab in TITLES else 0
        self.tabs = w.Tab([w.VBox() for _ in TITLES], titles=TITLES, selected_index=first)
        self.body.children = [row(self._step, self._go).add_class("rw-next"), self.tabs]
        self.tabs.observe(lambda _: self._act(self._turn, key="tab"), "selected_index")
        self.on(self._go, lambda: setattr(self.tabs, "selected_index", TITLES.index(self._next)))
        self._act(self._turn)

    def _turn(self) -> None:
        index = self.tabs.selected_index or 0
        page = self.tabs.children[index]
        if not page.children:
            page.children = [self._view(TITLES[index])]
        elif isinstance(view := page.children[0], Monitor | NewBatch):
            view.refresh()

    def _view(self, title: str) -> Panel:
        if title == NEW_CASES:
            return NewBatch(self._deployment, self._entry.card.settings, self._keep)
        if title == REVIEW:
            return Review(self._deployment)
        return _Monitor(self._deployment, self._retrain, self._after_action)

    def _keep(self, settings: dict[str, str]) -> None:
        self._after_action()
        if settings != self._entry.card.settings:
            self._entry.card.settings = settings
            self._entry.write()

    def _after_action(self) -> None:
        self._drawing(self._draw)

    def _draw(self) -> None:
        here = TITLES[self.tabs.selected_index or 0]
        self._next, step = self._next_step(here)
        self._step.value, self._go.description = message(step, "step"), f"Go to {self._next}"
        show(self._go, self._next != here)

    def _next_step(self, here: str) -> tuple[str, str]:
        if here == NEW_CASES and any(view.is_previewing for view in self.tabs.children[0].children):
            return NEW_CASES, "Next: check the fields, and press Decide and record."
        summary = self._deployment.summary()
        if summary.empty:
            return NEW_CASES, "The rule is in use. Next: send it a file of new cases."
        if here == REVIEW:
            return MONITOR, "Answer these cases. Then see how the rule is doing."
        active = self._deployment.alarms().query("active")
        if active["batch"].isna().any():  # about the rule itself, so no file is at fault
            return MONITOR, "An alarm is active. Next: take the rule back, or review and Retrain."
        if len(active):
            return MONITOR, "An alarm is active. Next: read it, and mend the file or press Retrain."
        if n_waiting := summary["waiting"].sum():
            return REVIEW, f"Next: review the cases that wait for a person ({n_waiting:,})."
        return NEW_CASES, "No case waits. Next: send the next file, or outcomes under Monitor."


class _Monitor(Monitor):
    """Hands the study of Retrain to the app, which saves it like any other."""

    def __init__(
        self, deployment: Deployment, retrain: OpenStudy, drawn: Callable[[], None]
    ) -> None:
        self._drawn = drawn
        super().__init__(deployment)
        self.add_class("rw-Monitor")
        self._retraining.open_study = retrain

    def refresh(self) -> None:
        super().refresh()
        self._drawn()
