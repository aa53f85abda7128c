"""What a study gives to take away: decisions, the model, the study itself, a report and code."""

from collections.abc import Callable
from functools import partial

import ipywidgets as w

from rejectwidgets.export.code import MODEL_FILE, STUDY_FILE, reproducing_code
from rejectwidgets.export.queue import queue_file
from rejectwidgets.export.report import report_page
from rejectwidgets.storage.models import to_bytes
from rejectwidgets.study.state import State
from rejectwidgets.study.study import Study
from rejectwidgets.widgets.page.writing import page_file
from rejectwidgets.widgets.parts.controls import button, column, dropdown, row, show
from rejectwidgets.widgets.parts.new_cases import NewCases
from rejectwidgets.widgets.parts.panel import showing_warnings
from rejectwidgets.widgets.parts.pickers import GroupPicker, part_picker
from rejectwidgets.widgets.parts.settings import OWN, model_name
from rejectwidgets.widgets.parts.text import answer, heading, message, text
from rejectwidgets.widgets.parts.transfer import Download
from rejectwidgets.widgets.parts.view import View

File = tuple[str, bytes]  # its name and content


class Exports(View):
    """Decide a new file; download the queue, model, page, report or study; copy the code.

    A link is withdrawn as soon as the study changes, so a download is never out of date.

    Parameters
    ----------
    study : Study

    Examples
    --------
    >>> study = rw.Study(rw.example("blobs", n_rows=300), "label").train()
    >>> rw.Exports(study)
    Exports()
    """

    watches = (*View.watches, "estimator", "calibration", "workload")
    watches_training = ("state",)
    _needs_model = False  # a study can be saved before it is trained

    def __init__(self, study: Study) -> None:
        self._part = part_picker(study)
        self._kind = dropdown("as", "The kind of file", 90, options=["xlsx", "csv"])
        self._by = GroupPicker(study, None, "automatic")
        makers: dict[str, Callable[[], File]] = {
            "queue": self._queue,
            "model": self._model,
            "report": self._report,
            "page": lambda: ("page.html", page_file(study.state)),
            "study": lambda: (STUDY_FILE, to_bytes(study)),
        }
        self._links = {key: Download() for key in makers}
        self._make = {
            key: button(f"Prepare the {key}", "Make a link to download it") for key in makers
        }
        self._about_queue, self._code, self._new_cases = w.HTML(), w.HTML(), NewCases()
        self._answer, self._model_warnings = w.HTML(), w.HTML()
        self._deciding: object = None  # what the rule for new cases was made of
        self._linked: State | None = None  # the state that the links were made for
        self._untrained = w.HTML(message("Press Train for the model and its decisions.", "empty"))
        to_use = column(
            w.HTML(heading("New cases", "Send a table, and get it back with the decisions.")),
            self._new_cases,
            self._about_queue,
            self._controls("queue", self._part, self._kind),
            w.HTML(heading("Saved model", _about_model(study))),
            self._controls("model"),
            self._model_warnings,
            basis=420,
        )
        to_show = w.VBox(
            [
                w.HTML(heading("Interactive page", _ABOUT_PAGE)),
                self._controls("page"),
                w.HTML(heading("Report", _ABOUT_REPORT)),
                self._controls("report", *self._by.controls),
            ]
        )
        self._of_model = self._answer, to_use, to_show
        of_study = w.HTML(heading("Saved study", _ABOUT_STUDY)), self._controls("study")
        files = row(to_use, column(to_show, *of_study, basis=420))
        super().__init__(study, self._untrained, self._answer, files, self._code)
        for key, maker in makers.items():
            self.on(self._make[key], partial(self._offer, key, maker))
        for choice in (self._part, self._kind):
            self.on(choice, lambda _: self._links["queue"].withdraw())
        for choice in self._by.controls:
            self.on(choice, lambda _: self._links["report"].withdraw())

    def draw(self) -> None:
        """Say what each file would hold now, and withdraw the links to older ones."""
        study, part = self.study, self._part.value
        self._withdraw_stale_links()
        show(self._untrained, not study.trained)
        for box in self._of_model:
            show(box, study.trained)
        if study.trained:
            self._answer.value = _which_model(study)
            if self._deciding != (study.fitted, study.policy):
                self._deciding = study.fitted, study.policy
                self._new_cases.use(study.model)
            rejected = study.decisions(part)["rejected"]
            rows = "rows in all" if part == "all" else f"{part} rows"
            self._about_queue.value = heading(
                "Review queue",
                f"For a person to see: {rejected.sum():,} of the {len(rejected):,} {rows}, in the "
                "order of what a review saves.",
            )
        self._code.value = (
            heading("Code", "Python that repeats this work. Click to select it, then copy.")
            + f'<pre class="rw-code" tabindex="0">{text(reproducing_code(study))}</pre>'
        )

    def _controls(self, key: str, *choices: w.Widget) -> w.Widget:
        return row(self._make[key], *choices, self._links[key])

    def _withdraw_stale_links(self) -> None:
        if self.study.state is not self._linked:
            self._linked, self._model_warnings.value = self.study.state, ""
            for link in self._links.values():
                link.withdraw()

    def _offer(self, key: str, make: Callable[[], File]) -> None:
        self._withdraw_stale_links()
        self._links[key].withdraw()
        self._make[key].disabled = True
        try:
            self._links[key].offer(*make())
        finally:
            self._make[key].disabled = False

    def _model(self) -> File:
        with showing_warnings(self._model_warnings):
            return MODEL_FILE, to_bytes(self.study.model)

    def _report(self) -> File:
        names = self._by.columns
        by = [*names, tuple(names)] if len(names) == 2 else names or None
        return "report.html", report_page(self.study, by).encode()

    def _queue(self) -> File:
        part, kind = self._part.value, self._kind.value
        content, note = queue_file(self.study, part, kind)
        self._say(note, "warning")
        return f"review-queue-{part}.{kind}", content


_ABOUT_PAGE = (
    "The picture, with sliders for the costs. It works offline, and takes a moment to make."
)
_ABOUT_REPORT = "For those who sign off: the costs, the test figures with intervals, and groups."
_ABOUT_STUDY = (
    "The whole table and all your work on it. Upload it in the Data tab to go on from here."
)


def _about_model(study: Study) -> str:
    holds = "All that it takes to decide new rows."
    if study.dataset.source is None:
        holds = "All that it takes to decide new scores."
    return f"{holds} Upload it in the Data tab to use it again."


def _which_model(study: Study) -> str:
    """Name the model that the files hold, which need not be the one that is picked."""
    fitted, seed = study.state.trained, study.dataset.partition.random_state
    if fitted.estimator is None or study.estimator is None:
        return answer("Take away this rule, its decisions, or a page about it.")
    trained, picked = (model_name(model, seed) for model in (fitted.estimator, study.estimator))
    named = type(fitted.estimator).__name__ if trained == OWN else trained
    lead = answer(f"Take away the trained model ({named}), its decisions, or a page about it.")
    if repr(fitted.estimator) == repr(study.estimator):
        return lead
    change = "changed its settings" if trained == picked else f"picked {picked}"
    return lead + message(f"You have {change} since. Press Train to export that.", "warning")
