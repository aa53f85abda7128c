"""Choose a table, its target and its columns; or a saved study or model."""

import warnings
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from os import fspath
from pathlib import Path
from typing import Any, Self

import ipywidgets as w
import pandas as pd

from rejectwidgets.columns.choice import choose_columns
from rejectwidgets.data.examples import EXAMPLES, example
from rejectwidgets.data.frames import in_pandas, is_path
from rejectwidgets.data.opening import Source
from rejectwidgets.data.reading.options import Notes
from rejectwidgets.data.target import check_target, likeliest_target
from rejectwidgets.deployment.database import SQLITE_HEADER, is_sqlite
from rejectwidgets.export.literals import Writer
from rejectwidgets.notices import message_of
from rejectwidgets.rule.decision_rule import DecisionRule
from rejectwidgets.storage.models import is_saved, load_study_or_rule
from rejectwidgets.study.study import Study
from rejectwidgets.widgets.parts.controls import (
    Disclosure,
    button,
    column,
    control,
    dropdown,
    row,
    show,
)
from rejectwidgets.widgets.parts.division import Division
from rejectwidgets.widgets.parts.own_scores import CONFIDENCE, LEARN, OwnScores, with_dataset
from rejectwidgets.widgets.parts.panel import Panel
from rejectwidgets.widgets.parts.particulars import Particulars
from rejectwidgets.widgets.parts.reading_options import ReadingOptions, as_control
from rejectwidgets.widgets.parts.saved_model import SavedModel
from rejectwidgets.widgets.parts.table_preview import class_counts, preview
from rejectwidgets.widgets.parts.text import message
from rejectwidgets.widgets.parts.transfer import UPLOADS, Upload, keep_upload

_NO_EXAMPLE = "choose…"
_BEGIN = "Choose an example, or give a path to a table or a saved study, or upload one."
_BEGIN_WITH = (
    "Press Upload, and choose an Excel or CSV file. It has a row for each past case, a column that "
    "says how the case turned out, and {}."
)
# The arguments of Study that name columns.
_NO_FEATURES = ("group", "time", "split", "sample_weight", "reviewer")
_File = tuple[str, bytes | None]  # a path, or an upload's name and bytes


@dataclass(frozen=True, eq=False)
class _Table:
    frame: pd.DataFrame
    title: str
    origin: Callable[[], str | None]  # gives Python source for the frame, once it is opened
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Choices:
    """What the user chose for a file, by name, so that it outlasts another reading of it."""

    target: Hashable
    added: set[Hashable]
    removed: set[Hashable]
    arguments: dict[str, Any]


def _refuse_deployment(name: str, _: Source) -> None:
    raise ValueError(f"{name} is a deployment. Open it in the app, or with rw.Deployment.")


@dataclass(frozen=True)
class Host:
    """What differs between a notebook and the app."""

    uploads: Path = UPLOADS
    take_deployment: Callable[[str, Source], None] = _refuse_deployment
    file: str | None = None  # the one file that may hold the `trusted` types
    trusted: Sequence[str] = ()


class Picker(Panel):
    """Choose an example, a path or an upload; see a preview; choose the target and the columns.

    The table may bring a model's scores, probabilities or confidence in place of columns to learn
    from. A saved study opens at once. A saved model can decide new files, or be studied on a table.

    Parameters
    ----------
    on_study : callable
        Called with the new `Study` when the user presses Open.
    target : column name, optional
        Offered first, in a table that has it.
    **options
        Further arguments of `Study`, such as ``costs``.

    Examples
    --------
    >>> studies = []
    >>> rw.Picker(studies.append)
    Picker()
    """

    def __init__(
        self, on_study: Callable[[Study], object], *, target: Hashable = None, **options: Any
    ) -> None:
        super().__init__()
        self._on_study, self._wanted_target, self._options = on_study, target, options
        self._host, self.title = Host(), "Your table"  # of what was opened last
        self._table: _Table | None = None
        self._usual: list[Hashable] = []  # the columns that a Study would choose by itself
        self._file: _File | None = None
        self._kept: _Choices | None = None
        self._present: tuple[Study, _Table] | None = None
        self._opened: tuple[Study, _Table] | None = None  # by the last press of Open
        examples = [_NO_EXAMPLE, *EXAMPLES]
        self._example = dropdown("Example", "A table to try", 200, options=examples)
        self._path = control(
            w.Text, "or path", "A table, or a saved study or model; press Enter", 330,
            placeholder="cases.csv", continuous_update=False,
        )  # fmt: skip
        read = button("Read", "Read the file at this path")
        self._upload = Upload("Upload", "Send a table, a saved study or a saved model")
        self._saved_model = SavedModel()
        self._reading = ReadingOptions()
        self._details = Disclosure(
            "How to read the file", "Its sheet, marks and more", self._reading.box
        )
        self._preview = w.HTML(message(_BEGIN, "empty"))
        self._target = dropdown("Target", "The column of true classes", 480)
        self._columns = control(
            w.SelectMultiple, "Learn from", "Ctrl-click adds or removes a column", 540, rows=8
        )
        self._about_target, self._about_columns, self._about_open = w.HTML(), w.HTML(), w.HTML()
        self._open = button("Open", "Study this table", button_style="primary")
        self._scores, self._particulars, self._division = OwnScores(), Particulars(), Division()
        choices = row(
            column(self._target, self._about_target, self._scores.kind),
            column(self._columns, self._about_columns, self._scores.box),
        )
        last = self._particulars.box, self._division.box, row(self._open, self._about_open)
        self._choices = w.VBox([choices, *last])
        sources = row(self._example, self._path, read, self._upload)
        saved = self._saved_model.box
        self.body.children = [sources, saved, self._details, self._preview, self._choices]
        if isinstance(options.get("model"), DecisionRule):
            self._saved_model.use(self._options.pop("model"), "This", lambda: None)
        show(self._details, False)
        show(self._choices, False)
        self.on(self._example, self._take_example)
        self.on(self._path, self._take_path)
        self.on(read, lambda: self._take_path(self._path.value))
        self._upload.connect(self, self._take_upload)
        for field in self._reading.controls.values():
            self.on(field, lambda _: self._read())
        self.on(self._target, lambda _: self._offer_columns())
        self.on(self._columns, lambda _: self._describe_columns())
        self.on(self._saved_model.to_study, lambda _: self._describe_columns())
        for choice in (self._division.by, self._particulars.reviewer):
            self.on(choice, lambda _: self._set_choices(self._present_choices()))
        self.on(self._scores.kind, lambda _: self._offer_columns())
        self.on(self._open, self._make_study)

    @classmethod
    def hosted(cls, on_study: Callable[[Study], object], host: Host) -> Self:
        """Make the app's picker."""
        picker = cls(on_study)
        picker._host = host
        return picker

    def begin_with(self, way: str) -> None:
        """Lead to one of the app's starts: ``"table"``, ``"scores"`` or ``"example"``."""
        self._scores.guesses_kind = way == "scores"
        rest = "your model's score" if way == "scores" else "what was known before that"
        self._preview.value = message(_BEGIN_WITH.format(rest), "empty")
        if way == "example":
            self._example.value = next(iter(EXAMPLES))

    def follow(self, study: Study) -> None:
        """Show a study's own table, and keep its settings while that and its target stay."""
        self._options, self._present, dataset = {}, None, study.dataset
        if self._opened == (study, self._table):  # the controls are as they made it
            self._present = self._opened
            self._describe_columns()
            return
        if self._table is None or self._table.frame is not dataset.source:
            self._wanted_target = study.target
            self._set_source()
            self._clear()
            if dataset.source is not None:
                self.take(dataset.source, dataset.origin)
            elif origin := dataset.definitions.get("frame"):  # its scores were chosen here
                added = [] if dataset.added_reviewer is None else [dataset.added_reviewer]
                self.take(dataset.frame.drop(columns=added), origin)
        if self._table is not None:
            self._present = study, self._table
            with self._quietly():
                self._scores.kind.value = (
                    self._scores.kind_of(study) if dataset.source is None else LEARN
                )
            self._set_target(study.target)
            self._select(dataset.columns)
            if dataset.source is None:
                self._scores.follow(study)

    def take(self, data: Any, origin: str | None = None) -> None:
        """Show a table, or what a path holds. `origin` is Python source for the table."""
        with self._reporting():
            if is_path(data):
                self._take_path(fspath(data))
            elif isinstance(frame := in_pandas(data), pd.DataFrame):
                self._show(_Table(frame, self.title, lambda: origin))
            else:
                raise TypeError(f"The data are a {type(data).__name__}. Give a table or a path.")

    def _take_example(self, chosen: str) -> None:
        if chosen != _NO_EXAMPLE:
            self._set_source(example=chosen)
            origin = partial(Writer().call, "rw.example", chosen)
            self._show(_Table(example(chosen), chosen, origin))

    def _take_path(self, typed: str) -> None:
        path = typed.strip().strip('"')  # Windows copies a path with quotation marks
        if not path:
            return
        if is_sqlite(Path(path).expanduser()):
            self._host.take_deployment(path, path)
        elif is_saved(path):
            self._take_saved(path, None)
        else:
            self._set_source(file=(path, None), path=typed)
            self._read()

    def _take_upload(self, name: str, content: bytes) -> None:
        if content.startswith(SQLITE_HEADER):  # first, as it has saved rules inside
            self._host.take_deployment(name, BytesIO(content))
        elif is_saved(BytesIO(content)):
            self._take_saved(name, content)
        else:
            self._set_source(file=(name, content))
            self._read()

    def _take_saved(self, name: str, upload: bytes | None) -> None:
        trusted = list(self._host.trusted) if upload is None and name == self._host.file else []
        saved = load_study_or_rule(name if upload is None else BytesIO(upload), trusted=trusted)
        origin = partial(
            self._origin, "rw.load", name, upload, {"trusted": trusted} if trusted else {}
        )
        if isinstance(saved, Study):
            self.title, code = name, origin()
            self._on_study(with_dataset(saved, origin=code and f"{code}.dataset.source"))
        else:
            self._saved_model.use(saved, name, origin)

    def _origin(
        self, function: str, path: str, upload: bytes | None, options: dict[str, Any]
    ) -> str | None:
        kept = path if upload is None else keep_upload(path, upload, self._host.uploads)
        return kept and Writer().call(function, kept, **options)

    def _set_source(
        self, example: str = _NO_EXAMPLE, path: str = "", file: _File | None = None
    ) -> None:
        with self._quietly():
            if file != self._file:
                self._reading.clear()
                self._table = self._kept = None
            self._example.value, self._path.value, self._file = example, path, file
        show(self._details, file is not None)

    def _read(self) -> None:
        if self._file is None:
            return
        (path, content), arguments, notes = self._file, self._reading.arguments(), Notes()
        if self._table is not None:
            self._kept = self._present_choices()
        self._clear()  # Open must never take the table before it
        self._preview.value = message(f"Reading {path}…")
        try:
            frame = self._reading.read(path if content is None else BytesIO(content), notes)
        except ValueError:
            self._details.toggle.value = True
            raise
        finally:
            self._preview.value = ""
        remarks = tuple(notice.text(as_control) for notice in notes.all)
        origin = partial(self._origin, "rw.read_table", path, content, arguments)
        self._show(_Table(frame, path, origin, remarks))
        if content is not None:
            self._preview.value += message(f"Open keeps a copy of it in {self._host.uploads}.")
        if self._kept is not None and self._kept.target in frame.columns:
            self._set_target(self._kept.target)
            self._set_choices(self._kept)

    def _clear(self) -> None:
        self._table, self._preview.value = None, ""
        show(self._choices, False)

    def _present_choices(self) -> _Choices:
        chosen, target = self._chosen()
        columns, usual = {chosen.frame.columns[j] for j in self._columns.value}, set(self._usual)
        return _Choices(target, columns - usual, usual - columns, self._arguments())

    def _arguments(self) -> dict[str, Any]:
        return self._division.arguments | self._particulars.arguments

    def _set_target(self, target: Hashable) -> None:
        with self._quietly():
            self._target.value = self._chosen()[0].frame.columns.tolist().index(target)
        self._offer_columns()

    def _set_choices(self, kept: _Choices) -> None:
        """A column that divides or reviews the rows is no feature; the other choices stay."""
        self._offer_columns(kept.arguments)
        self._select({*self._usual, *kept.added} - kept.removed)

    def _show(self, chosen: _Table) -> None:
        self._table, names = chosen, list(chosen.frame.columns)
        self._preview.value = preview(chosen.frame, chosen.title, chosen.notes)
        wanted = self._wanted_target
        target = wanted if wanted in names else likeliest_target(chosen.frame)
        with self._quietly():
            self._target.options = [(str(label), j) for j, label in enumerate(names)]
            self._target.value = names.index(target)
        show(self._choices, True)
        self._offer_columns()

    def _chosen(self) -> tuple[_Table, Hashable]:
        if self._table is None:
            raise ValueError("There is no table yet. Choose an example, a path or an upload.")
        return self._table, self._table.frame.columns.tolist()[self._target.value]

    def _offer_columns(self, kept: dict[str, Any] | None = None) -> None:
        chosen, target = self._chosen()
        frame, names = chosen.frame, chosen.frame.columns.tolist()
        if kept is None:
            with self._quietly():
                self._scores.offer(frame, target)
        options, of_confidence = self._study_options() | (kept or {}), self._is_of_confidence()
        taken = [name for key in _NO_FEATURES if isinstance(name := options.get(key), Hashable)]
        others = [label for label in names if label != target]
        usual, _ = choose_columns(frame[[n for n in others if n not in taken]])
        with self._quietly():
            self._columns.options = [(str(n), j) for j, n in enumerate(names) if n != target]
            self._division.offer(frame, target, options)
            self._particulars.offer(frame, target, options, has_classes=not of_confidence)
        self._select(options.get("columns") or usual)
        self._usual = usual
        if of_confidence:  # its target may be any answer
            self._about_target.value, self._open.disabled = "", False
            return
        try:
            has_target, notes = check_target(frame, target)
        except ValueError as error:
            self._about_target.value, self._open.disabled = message(str(error), "warning"), True
        else:
            counts = class_counts(frame[target][has_target])
            self._about_target.value = "".join(map(message, [counts, *notes]))
            self._open.disabled = False

    def _select(self, columns: Collection[Hashable]) -> None:
        names = self._chosen()[0].frame.columns.tolist()
        with self._quietly():
            self._columns.value = [j for _, j in self._columns.options if names[j] in columns]
        self._describe_columns()

    def _describe_columns(self) -> None:
        if self._table is None:
            return
        names = self._table.frame.columns.tolist()
        left = [str(names[j]) for _, j in self._columns.options if j not in self._columns.value]
        words = f"{len(self._columns.value):,} chosen; Ctrl-click adds or removes one."
        if left:
            words += f" Left out: {', '.join(left[:10])}{'…' if len(left) > 10 else '.'}"
        self._about_columns.value = message(words)
        is_saved_model = self._saved_model.chosen is not None
        learns = self._scores.kind.value == LEARN and not is_saved_model
        show(self._columns, learns)
        show(self._about_columns, learns)
        show(self._scores.kind, not is_saved_model)
        show(self._scores.box, not (learns or is_saved_model))
        self._about_open.value = message("Next: check the target, and press Open.")
        if is_saved_model:
            self._about_open.value = message("Open judges the saved model on this table.")
        elif self._present is not None:
            kept = "and settings" if self._present[0].estimator is not None else "and our own model"
            costs = f"the same costs {kept}" if self._keeps_settings() else "the default costs"
            words = f"Open replaces the present study with an untrained one, with {costs}."
            if not learns:
                costs = "same" if self._keeps_settings() else "default"
                words = f"Open replaces the present study with a new one, with the {costs} costs."
            self._about_open.value = message(words)

    def _keeps_settings(self) -> bool:
        chosen, target = self._chosen()
        if self._present is None:
            return False
        study, table = self._present
        is_alike = study.dataset.of_confidence == self._is_of_confidence()
        return table is chosen and study.target == target and is_alike

    def _is_of_confidence(self) -> bool:
        return self._scores.kind.value == CONFIDENCE and self._saved_model.chosen is None

    def _study_options(self) -> dict[str, Any]:
        if self._present is None or not self._keeps_settings():
            return self._options
        study = self._present[0]
        of_policy = ("stakes", "priors", "sample_priors", "positive")
        return {
            "costs": study.costs,
            "model": study.estimator,
            **{key: getattr(study.policy, key) for key in of_policy},
            **study.dataset.options,
            "baseline": study.state.baseline,
            "reviewer": self._scores.reviewer_of(study),
        } | ({"positive": None} if study.dataset.of_confidence else {})

    def _make_study(self) -> None:
        chosen, target = self._chosen()
        names = chosen.frame.columns.tolist()
        columns = [names[j] for j in sorted(self._columns.value)]
        options, rule = self._study_options() | self._arguments(), self._saved_model.chosen
        self._say("Opening…", "note")
        with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
            if rule is not None:
                kept = (*_NO_FEATURES, *self._arguments(), "random_state")
                options = {k: v for k, v in options.items() if k in kept or k in self._options}
                options.pop("model", None)
                study = Study(chosen.frame, target, model=rule, **options)
                code = self._saved_model.origin()
                study = with_dataset(study, definitions={"model": code} if code else {})
            elif self._scores.kind.value != LEARN:
                study = self._scores.study(chosen.frame, chosen.origin, options)
            elif columns:
                options["columns"] = None if columns == self._usual else columns
                study = Study(chosen.frame, target, **options)
            else:
                raise ValueError("No column is chosen to learn from. Choose at least one.")
        said = [*chosen.notes, *study.notes, *(each.message for each in caught)]
        notes = tuple(dict.fromkeys(message_of(note, as_control) for note in said))
        origin = None if study.dataset.source is None else chosen.origin()
        study = with_dataset(study, origin=origin, notes=notes)
        self._opened, self.title = (study, chosen), chosen.title
        self._on_study(study)
        self._say("")
