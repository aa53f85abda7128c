"""The three ways to start, and the work so far."""

from collections.abc import Callable
from functools import partial

import ipywidgets as w

from rejectwidgets.storage.workspace import Entry, Workspace
from rejectwidgets.widgets.parts.confirmation import Confirmation
from rejectwidgets.widgets.parts.controls import button, column, row
from rejectwidgets.widgets.parts.panel import Panel, close_all
from rejectwidgets.widgets.parts.text import heading, message, text

STARTS = {
    "table": ("Learn from my table", "You have past cases, and know how each one turned out."),
    "scores": ("Use my model's scores", "Your table also has a model's score or confidence."),
    "example": ("Try an example", "See how it works on a table of medical diagnoses."),
}
MOST_LISTED = 12  # at first
_QUESTION = "Which cases can a model decide, and which should a person see?"


class FirstScreen(Panel):
    """Calls `start` with a key of `STARTS`, or `resume` with an entry."""

    def __init__(
        self, workspace: Workspace, start: Callable[[str], None], resume: Callable[[Entry], None]
    ) -> None:
        super().__init__()
        self._workspace, self._resume, self._n_listed = workspace, resume, MOST_LISTED
        starts = []
        for key, (words, about) in STARTS.items():
            press = button(words, about, button_style="primary")
            self.on(press, partial(start, key))
            starts.append(column(press, w.HTML(text(about)), basis=220).add_class("rw-start"))
        self._list = w.VBox()
        kept = f"Every change is saved as you make it, in {workspace.folder}. Only you can read it."
        self.body.children = [
            w.HTML(f"<h1>{_QUESTION}</h1>"),
            row(*starts),
            w.HTML(heading("Your work", kept)),
            self.status,
            self._list,
        ]
        self.children = [self._style, self.body]
        self._draw()

    def _draw(self) -> None:
        entries, old = self._workspace.entries(), self._list.children
        lines = [self._line(entry) for entry in entries[: self._n_listed]]
        if len(entries) > self._n_listed:
            lines.append(row(more := button(f"Show all {len(entries):,}", "List the older ones")))
            self.on(more, partial(self._list_all, len(entries)))
        self._list.children = lines or [w.HTML(message("Nothing yet. Choose a start above."))]
        close_all(old)

    def _list_all(self, n_entries: int) -> None:
        self._n_listed = n_entries
        self._draw()

    def _line(self, entry: Entry) -> w.Widget:
        card, asking = entry.card, Confirmation(self)
        kind = "Study" if card.kind == "study" else "Rule in use"
        facts = f"{kind}. {card.about} Last used {entry.last_used:%d %b %Y, %H:%M}."
        about = w.HTML(f"<b>{text(card.title)}</b>{message(facts)}", layout={"flex": "1 1 200px"})
        resume, delete = button("Continue", f"Open {card.title}"), button("Delete…", card.title)
        question = f"Delete {card.title} for good, with its uploaded table?"
        if card.kind == "deployment":
            question = f"Delete {card.title} for good, with all its decisions and answers?"
            if card.file:
                question = f"Take {card.title} off this list? The file {card.file} stays."
        self.on(resume, partial(self._open, entry))
        self.on(delete, partial(asking.ask, question, "Yes, delete", partial(self._delete, entry)))
        return w.VBox([row(resume, about, delete), asking.box]).add_class("rw-entry")

    def _open(self, entry: Entry) -> None:
        self._say(f"Opening {entry.card.title}…", "note")
        self._resume(entry)

    def _delete(self, entry: Entry) -> None:
        try:
            self._workspace.delete(entry)
        finally:
            self._draw()
        self._say(f"{entry.card.title} is deleted.", "note")
