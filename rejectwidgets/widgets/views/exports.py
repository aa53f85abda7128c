"""Downloads of the review queue, the model and the report, and the code to copy."""

import base64
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

import ipywidgets as w

from rejectwidgets.data.atomic import replacing
from rejectwidgets.export.code import MODEL_FILE, reproducing_code
from rejectwidgets.export.queue import queue_file
from rejectwidgets.export.report import report_page
from rejectwidgets.storage.models import can_save, to_bytes
from rejectwidgets.study.study import Study
from rejectwidgets.widgets.parts.controls import button, control, part_picker, row
from rejectwidgets.widgets.parts.text import message, text
from rejectwidgets.widgets.parts.view import View

MOST_LINK_BYTES = 5 * 1024**2  # a link carries its file through the kernel's socket

File = tuple[str, bytes]  # its name and content


class Exports(View):
    """Downloads of the review queue, the saved model and a report, and code for this state.

    A link is withdrawn as soon as the study changes, so a download is never out of date.

    Parameters
    ----------
    study : Study
    """

    watches_training = ("state",)

    def __init__(self, study: Study) -> None:
        self._part = part_picker(study, "test")
        self._kind = control(w.Dropdown, "as", "The kind of file", 90, options=["xlsx", "csv"])
        makers = {"queue": self._queue, "model": self._model, "report": self._report}
        self._links = {key: w.HTML() for key in makers}
        self._about = {key: w.HTML() for key in makers}
        make = {key: button(f"Prepare the {key}", "Make a link to download it") for key in makers}
        self._code = w.HTML()
        self._linked: object = None  # the state that the links were made for
        super().__init__(
            study,
            self._about["queue"],
            row(make["queue"], self._part, self._kind, self._links["queue"]),
            self._about["model"],
            row(make["model"], self._links["model"]),
            self._about["report"],
            row(make["report"], self._links["report"]),
            self._code,
        )
        for key, maker in makers.items():
            self.on(make[key], partial(self._offer, key, maker))
        for choice in (self._part, self._kind):
            self.on(choice, lambda _: setattr(self._links["queue"], "value", ""))

    def draw(self) -> None:
        """Say what each file would hold now, and withdraw the links to older ones."""
        study, part = self.study, self._part.value
        self._withdraw_stale_links()
        rejected = study.decisions(part)["rejected"]
        rows = "rows in all" if part == "all" else f"{part} rows"
        self._about["queue"].value = _heading(
            "Review queue",
            f"For a person to see: {rejected.sum():,} of the {len(rejected):,} {rows}, in the "
            "order of what a review saves.",
        )
        self._about["model"].value = _heading("Saved model", self._about_model())
        self._about["report"].value = _heading(
            "Report",
            "One HTML page: the costs, θ, the test rows' figures with intervals, and plots.",
        )
        self._code.value = (
            _heading("Code", "It reproduces the present state. Click to select it, then copy.")
            + f'<pre class="rw-code">{text(reproducing_code(study))}</pre>'
        )

    def _about_model(self) -> str:
        use = f"Use it with rw.load, or: rejectwidgets decide {MODEL_FILE} TABLE -o OUT"
        classifier = self.study.classifier
        if classifier is None:
            return f"The costs and θ, for columns of probabilities. {use}"
        if can_save(self.study.model):
            return f"With its preprocessing, costs and θ, for raw rows. {use}"
        return (
            f"This {type(classifier).__name__} is not stored: keep study.model with joblib. "
            "The download is its rule alone, for a column of probabilities per class."
        )

    def _withdraw_stale_links(self) -> None:
        study = self.study
        state = study.state
        if state != self._linked:
            self._linked = state
            for link in self._links.values():
                link.value = ""

    def _offer(self, key: str, make: Callable[[], File]) -> None:
        self._withdraw_stale_links()
        self._links[key].value = message("Working…")
        link = ""
        try:
            name, content = make()
            fits = len(content) <= MOST_LINK_BYTES
            link = _link(name, content) if fits else _written_to_disk(name, content)
        finally:
            self._links[key].value = link

    def _queue(self) -> File:
        part, kind = self._part.value, self._kind.value
        content, note = queue_file(self.study, part, kind)
        self._say(note, "warning")
        return f"review-queue-{part}.{kind}", content

    def _model(self) -> File:
        rule = self.study.model
        if can_save(rule):
            return MODEL_FILE, to_bytes(rule)
        classes = tuple(rule.classes_.tolist())
        rule = replace(rule, classifier=None, encoder=None, columns=classes, score_labels=classes)
        return "rule.rw", to_bytes(rule)

    def _report(self) -> File:
        return "report.html", report_page(self.study).encode()


def _heading(title: str, about: str) -> str:
    return f'<div class="rw-heading">{title}</div>{message(about)}'


def _link(name: str, content: bytes) -> str:
    address = f"data:application/octet-stream;base64,{base64.b64encode(content).decode()}"
    size = f"{max(1, round(len(content) / 1000)):,} kB"
    return f'<a class="rw-link" download="{name}" href="{address}">Download {name}</a> ({size})'


def _written_to_disk(name: str, content: bytes) -> str:
    wanted = Path.cwd() / name
    paths = (wanted.with_stem(f"{wanted.stem}-{n}") if n > 1 else wanted for n in count(1))
    path = next(path for path in paths if not path.exists())
    with replacing(path) as file:
        file.write(content)
    return message(f"It is too large for a link, so it was written to {path}.", "warning")
