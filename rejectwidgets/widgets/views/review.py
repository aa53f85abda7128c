"""The review desk: one case at a time."""

import atexit
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import partial

import ipywidgets as w

from rejectwidgets.analysis.shortlist import shortlist_text
from rejectwidgets.deployment.answers import NONE_OF_THESE
from rejectwidgets.deployment.deployment import Deployment, check_deployment
from rejectwidgets.deployment.review import Case
from rejectwidgets.widgets.parts.case_card import CaseCard
from rejectwidgets.widgets.parts.controls import button, checkbox, column, control, row, show
from rejectwidgets.widgets.parts.panel import Panel, close_all
from rejectwidgets.widgets.parts.reason_card import bars_alone
from rejectwidgets.widgets.parts.shortcuts import Shortcuts, digit_keys
from rejectwidgets.widgets.parts.text import message, shortened, text


class Review(Panel):
    """Show a deployment's waiting cases one at a time, the most valuable first, and take answers.

    An answer is on disk before the next case shows. No other reviewer is given the case on
    screen, and nothing says whether it is an audit.

    Parameters
    ----------
    deployment : Deployment
    reviewer : str, optional
        Kept beside each answer.
    blind : bool, default False
        Start with the model's label, shortlist and reasons hidden.

    Attributes
    ----------
    deployment : Deployment
    """

    def __init__(
        self, deployment: Deployment, *, reviewer: str | None = None, blind: bool = False
    ) -> None:
        self.deployment = check_deployment(deployment)
        super().__init__()
        self._session = deployment.review()
        self._reviewer = control(
            w.Text, "Reviewer", "Kept beside each answer", 220, value=reviewer or ""
        )
        tooltip = "And its shortlist and reasons, so that they don't lead you"
        self._blind = checkbox("Hide the model's label", tooltip, 190, bool(blind))
        self._none = button("None of these", "The case is of no class that is listed")
        self._skip = button("Skip", "Leave this case to others")
        self._back = button("Undo", "Take back your last answer or skip")
        self._more = button("Look for more", "Take new and skipped cases")
        self._progress, self._heading, self._last = w.HTML(), w.HTML(), w.HTML()
        self._cells, self._advice = CaseCard(None, whole=True), w.HTML()
        self._labels, self._keys = row(), Shortcuts()
        self._classes: list[Hashable] = []
        self.body.children = [
            row(self._reviewer, self._blind, self._progress),
            self._heading,
            self._labels,
            row(self._none, self._skip, self._back, self._more, self._last),
            self.status,
            row(column(self._cells, basis=300), column(self._advice, basis=380)),
        ]
        self.children = [self._style, self.body, self._keys]
        self._redraw_on(self._blind)
        self._on_press(self._none, partial(self._session.answer, NONE_OF_THESE))
        self._on_press(self._skip, self._session.skip)
        self._on_press(self._back, self._session.undo)
        self._on_press(self._more, self._session.start)
        atexit.register(self._leave)  # as when the app's page is closed
        self._on_close.append(self._leave)
        self._set_classes(deployment.rule.classes_.tolist())
        self._act(self._session.start)

    @property
    def case(self) -> Hashable:
        """The id of the case on screen, or None."""
        return None if self._session.case is None else self._session.case.id

    def _on_press(self, pressed: w.Button, step: Callable[[], None]) -> None:
        def signed() -> None:
            self._session.reviewer = self._reviewer.value.strip() or None
            step()

        self.on(pressed, signed)

    def _leave(self) -> None:
        atexit.unregister(self._leave)
        with suppress(OSError, ValueError):  # the claim runs out by itself
            self._session.close()

    def _after_action(self) -> None:
        self._drawing(self._draw)
        self._keys.turn += 1

    def _set_classes(self, classes: list[Hashable]) -> None:
        if classes == self._classes:
            return
        self._classes, old, keys = classes, self._labels.children, digit_keys(classes)
        self._labels.children = [
            button(shortened(label, 40), f"Answer {label} (key {key})")
            for label, key in zip(classes, keys, strict=True)
        ]
        close_all(old)
        for label, pressed in zip(classes, self._labels.children, strict=True):
            self._on_press(pressed, partial(self._session.answer, label))
        others = {"n": self._none, "s": self._skip, "u": self._back, "m": self._more}
        self._keys.bind(dict(zip(keys, self._labels.children, strict=True)) | others)

    def _draw(self) -> None:
        session, case = self._session, self._session.case
        self._advice.value = ""
        self._cells.clear()
        if case is not None:
            self._set_classes(case.rule.classes_.tolist())
        for pressed in (*self._labels.children, self._none, self._skip):
            pressed.disabled = case is None
        self._back.disabled = not session.steps
        show(self._more, case is None)
        answered = sum(step.answer is not None for step in session.steps)
        self._progress.value = f"{session.n_waiting:,} waiting; {answered:,} answered here"
        self._last.value = message(session.notice, "warning") or message(self._last_step())
        if case is None:
            self._heading.value = message(self._why_empty(), "empty")
            return
        self._heading.value = (
            f'<div class="rw-heading" role="status">Case {text(case.id)} '
            f'<span class="rw-note">of batch {text(case.batch)}</span></div>'
        )
        hidden = case.rule.columns if self._blind.value and case.rule.classifier is None else ()
        units = {each.name: each.unit for each in case.rule.schema}
        shown = [name for name in case.row if name not in hidden]
        self._cells.show_row(case.row, case, columns=shown, units=units)
        self._advice.value = "" if self._blind.value else _advice(case)

    def _last_step(self) -> str:
        if not self._session.steps:
            return "Click anywhere here, and the keys on the buttons work."
        step = self._session.steps[-1]
        if step.answer is None:
            return f"Skipped case {step.case.id}."
        return f"Saved: case {step.case.id} is {step.label}."

    def _why_empty(self) -> str:
        if not self._session.n_waiting:
            return "No case is waiting."
        return "The cases that still wait are those that you skipped, or are with other reviewers."


def _advice(case: Case) -> str:
    """Give no probability, nor why the case is here: either would mark the audits."""
    advice = f"<div>The model says <b>{text(case.label)}</b>.</div>"
    if case.shortlist:
        advice += f"<div>Shortlist: {text(shortlist_text(case.shortlist))}</div>"
    return advice + bars_alone(case.rule, case.row)
