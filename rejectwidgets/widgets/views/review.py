"""The review desk: one case at a time."""

import atexit
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import partial

import ipywidgets as w

from rejectwidgets.analysis.shortlist import shortlist_text
from rejectwidgets.deployment.answers import NONE_OF_THESE, Receipt
from rejectwidgets.deployment.deployment import Deployment, check_deployment
from rejectwidgets.deployment.queue import visible_columns
from rejectwidgets.deployment.review import Case
from rejectwidgets.widgets.parts.case_card import CaseCard, Render
from rejectwidgets.widgets.parts.controls import button, checkbox, column, control, row, show
from rejectwidgets.widgets.parts.own_answers import OwnAnswers, moment
from rejectwidgets.widgets.parts.panel import Panel, close_all
from rejectwidgets.widgets.parts.presence import Presence
from rejectwidgets.widgets.parts.progress_bar import progress_bar
from rejectwidgets.widgets.parts.queue_sheet import QueueSheet
from rejectwidgets.widgets.parts.reason_card import bars_alone
from rejectwidgets.widgets.parts.shortcuts import Shortcuts, digit_keys
from rejectwidgets.widgets.parts.text import heading, message, shortened, text

ASK_FOR_NAME = "Type your name beside Reviewer, and press Enter. It is kept beside your answers."


class Review(Panel):
    """Show a deployment's waiting cases one at a time, the most valuable first, and take answers.

    An answer is on disk before the next case shows. No other reviewer is given the case while it
    is in sight, and nothing says whether it is an audit.

    Parameters
    ----------
    deployment : Deployment
    reviewer : str, optional
        Kept beside each answer and note. Left out: the page asks once, and the browser keeps it.
    blind : bool, default False
        Start with the model's label, shortlist and reasons hidden.
    render : callable, optional
        Shows the case, as in `Cases`.

    Attributes
    ----------
    deployment : Deployment

    Examples
    --------
    >>> study = rw.Study(rw.example("blobs", n_rows=300), "label").train()
    >>> deployment = rw.Deployment("triage.db", rule=study.model)
    >>> decided = deployment.decide(rw.example("blobs", n_rows=100, random_state=1), audit=0.1)
    >>> rw.Review(deployment, reviewer="day shift")
    Review()
    """

    def __init__(
        self,
        deployment: Deployment,
        *,
        reviewer: str | None = None,
        blind: bool = False,
        render: Render | None = None,
    ) -> None:
        self.deployment, self._card = check_deployment(deployment), CaseCard(render, whole=True)
        super().__init__()
        self._session = session = deployment.review()
        # In a kernel, the page says when it is in sight. A script has no page to wait for.
        self._is_seen = session.is_looking = self._loop is None
        self._reviewer = _field("Reviewer", "Kept beside each answer", 210, "your name")
        self._reviewer.value = reviewer or ""
        self._find = _field(
            "Find", "Open a case by its id, to see or correct its answer", 190, "a case's id"
        )
        self._note = _field("Note", "Goes with the case, also into exports", None, "Enter saves it")
        tooltip = "And its shortlist and reasons, so that they don't lead you"
        self._blind = checkbox("Hide the model's label", tooltip, 170, bool(blind))
        self._none = button("None of these", "The case is of no class that is listed")
        self._skip = button("Skip", "Leave this case as it is, and go on")
        self._back = button("Undo", "Take back your last answer or skip")
        self._more = button("Look for more", "Take new and skipped cases")
        self._progress = w.HTML(layout={"flex": "1 1 220px"})
        self._ask, self._heading = w.HTML(), w.HTML()
        self._notes, self._last, self._advice = w.HTML(), w.HTML(), w.HTML()
        self._labels = row().add_class("rw-labels")
        self._keys, self._presence = Shortcuts(), Presence()
        self._question = w.HTML(
            heading("Is the model's answer right or wrong?"), layout={"display": "none"}
        )
        self._history = OwnAnswers(self, session)
        sheet = QueueSheet(self, deployment, self._blind, self._record_sheet)
        self._classes: list[Hashable] = []
        self._advised: int | None = None
        others = row(self._none, self._skip, self._back, self._more)
        answering = self._question, self._labels, others, self.status, self._last, self._note
        self.body.children = [
            row(self._progress, self._find, self._reviewer, self._blind),
            row(self._history, sheet, align_items="flex-start"),
            row(
                column(self._ask, self._heading, self._card, basis=340, grow=3),
                column(*answering, self._notes, self._advice, basis=340),
            ),
        ]
        self.children = [self._style, self.body, self._keys, self._presence]
        self.on(self._reviewer, lambda _: self._keep_settings())
        self.on(self._blind, lambda _: self._keep_settings())
        self.on(self._find, self._find_case)
        self.on(self._note, lambda _: self._save_note())
        self._on_press(self._none, partial(session.answer, NONE_OF_THESE))
        self._on_press(self._skip, session.skip)
        self._on_press(self._back, session.undo)
        self.on(self._more, session.start)
        self._presence.on_msg(lambda _, news, __: self._soon(partial(self._hear, **news), object()))
        atexit.register(self._leave)  # as when the app's page is closed
        self._on_close.append(self._leave)
        self._set_classes(deployment.rule.classes_.tolist())
        self._act(session.start)

    @property
    def case(self) -> Hashable:
        """The id of the case on screen, or None."""
        return None if self._session.case is None else self._session.case.id

    def _on_press(self, pressed: w.Button, step: Callable[[], None]) -> None:
        def signed() -> None:
            case = self._session.case
            if self._keys.was_too_late(str(case.number) if case else ""):
                raise ValueError("Another case came up as you pressed, so nothing was saved.")
            self._check_name()
            self._save_note()
            step()

        self.on(pressed, signed)

    def _check_name(self) -> None:
        self._session.reviewer = self._reviewer.value.strip()
        if not self._session.reviewer:
            raise ValueError("Nothing was saved: type your name beside Reviewer first.")

    def _save_note(self) -> None:
        if self._note.value.strip():
            self._check_name()
            self._session.write_note(self._note.value)
            with self._quietly():
                self._note.value = ""

    def _record_sheet(self, answers: object) -> Receipt:
        self._check_name()
        receipt = self.deployment.record(answers, reviewer=self._session.reviewer)
        self._session.start()
        return receipt

    def _find_case(self, typed: str) -> None:
        if typed.strip():
            self._session.find(typed.strip())
            with self._quietly():
                self._find.value = ""

    def _keep_settings(self) -> None:
        self._presence.kept = {"reviewer": self._reviewer.value.strip(), "blind": self._blind.value}

    def _hear(self, looking: bool, anew: bool = False, kept: dict | None = None) -> None:
        """Follow the page's word on whether someone is looking. This is no action of theirs."""
        session, is_first = self._session, looking and not self._is_seen
        with self._reporting(), self._quietly():
            if is_first and kept and self._reviewer.value in ("", kept["reviewer"]):
                self._reviewer.value = kept["reviewer"]
                self._blind.value |= kept["blind"]
            self._is_seen |= looking
            if not looking:
                session.look_away()
            elif is_first:
                session.is_looking = True
                session.start()
            else:
                session.look(anew=anew)
        self._drawing(self._draw)

    def _leave(self) -> None:
        atexit.unregister(self._leave)
        with suppress(OSError, ValueError):  # the claim runs out by itself
            self._session.close()

    def _after_action(self) -> None:
        self._drawing(self._draw)
        self._drawing(self._history.draw)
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
        others |= {"c": self._note, "f": self._find}
        self._keys.bind(dict(zip(keys, self._labels.children, strict=True)) | others)

    def _draw(self) -> None:
        session, case = self._session, self._session.case
        session.reviewer = self._reviewer.value.strip()
        self._ask.value = message(
            "" if session.reviewer or not self._is_seen else ASK_FOR_NAME, "empty"
        )
        answered, total = session.progress.answered, session.progress.total
        self._progress.value = (
            f"{answered:,} of {total:,} answered; {total - answered:,} waiting"
            + progress_bar(answered / (total or 1), ["The queue"])
        )
        hint = "Click anywhere here, and the keys on the buttons work."
        self._last.value = message(session.notice, "warning") + message(session.done or hint)
        self._back.disabled = not session.steps
        show(self._more, case is None)
        for pressed in (*self._labels.children, self._none, self._skip, self._note):
            pressed.disabled = case is None
        # Until the page has told of its settings, the model's label might show against them.
        self._draw_case(case, self._blind.value or not self._is_seen)

    def _draw_case(self, case: Case | None, blind: bool) -> None:
        if case is None or blind or case.number != self._advised:
            self._advice.value, self._advised = "", None
        if case is None:
            self._heading.value, self._notes.value = message(self._why_empty(), "empty"), ""
            self._card.clear()
            return
        self._set_classes(case.rule.classes_.tolist())
        judges = case.rule.of_confidence  # the case holds the model's answer, and there is no label
        show(self._question, judges)
        show(self._none, not judges)
        show(self._blind, not judges)
        self._skip.description = "Skip" if case.answer is None else "Keep the answer"
        units = {each.name: each.unit for each in case.rule.schema}
        folder = self.deployment.path.parent
        try:
            self._card.show_row(
                case.row, case.number, columns=_columns(case), units=units, folder=folder
            )
        finally:  # a press counts for the heading's case, so the heading waits for the card
            self._heading.value, self._notes.value = _heading(case), _notes(case)
        if not (blind or judges) and self._advised is None:
            self._advice.value, self._advised = _advice(case), case.number

    def _why_empty(self) -> str:
        if self._session.progress.answered == self._session.progress.total:
            return "No case is waiting."
        return "The cases that still wait are those that you skipped, or are with other reviewers."


def _field(words: str, tooltip: str, width: int | None, placeholder: str) -> w.Text:
    return control(w.Text, words, tooltip, width, placeholder=placeholder, continuous_update=False)


def _heading(case: Case) -> str:
    title = (
        f'<div class="rw-answer" role="status" data-shown="{case.number}">Case {text(case.id)} '
        f'<span class="rw-note">of batch {text(case.batch)}</span></div>'
    )
    if (answer := case.answer) is None:
        return title
    given = (
        f"{answer.reviewer or 'Someone'} answered “{answer.label}” on {moment(answer.recorded)}."
    )
    return title + message(f"{given} Another answer corrects that.", "empty")


def _notes(case: Case) -> str:
    return "".join(
        f'<div class="rw-note">Note by {text(note.reviewer or "someone")}, {moment(note.recorded)}'
        f'</div><div class="rw-text" dir="auto">{text(note.text)}</div>'
        for note in case.notes
    )


def _columns(case: Case) -> list[Hashable]:
    """List what is at stake, what the model reads, and the rest."""
    rule, stakes = case.rule, case.rule.policy.stake_columns
    names = visible_columns(case.row, rule)
    return sorted(names, key=lambda name: (name not in stakes, name not in rule.columns))


def _advice(case: Case) -> str:
    """Give no probability, nor why the case is here: either would mark the audits."""
    advice = f"<div>The model says <b>{text(case.label)}</b>.</div>"
    if case.shortlist:
        advice += f"<div>Shortlist: {text(shortlist_text(case.shortlist))}</div>"
    return advice + bars_alone(case.rule, case.row)
