"""Choose a table, its target and its columns; or a saved study or model."""

from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, replace
from functools import partial
from io import BytesIO
from os import fspath
from typing import Any

import ipywidgets as w
import pandas as pd

from rejectwidgets.columns.choice import choose_columns
from rejectwidgets.data.examples import EXAMPLES, example
from rejectwidgets.data.frames import in_pandas, is_path
from rejectwidgets.data.reading.options import Notes
from rejectwidgets.data.target import check_target, likeliest_target
from rejectwidgets.export.literals import Writer
from rejectwidgets.rule.decision_rule import DecisionRule
from rejectwidgets.storage.models import is_saved, load_study_or_rule
from rejectwidgets.study.study import Study
from rejectwidgets.widgets.parts.controls import button, column, control, dropdown, row, show
from rejectwidgets.widgets.parts.division import Division
from rejectwidgets.widgets.parts.panel import Panel
from rejectwidgets.widgets.parts.reading_options import ReadingOptions, as_control
from rejectwidgets.widgets.parts.saved_model import SavedModel
from rejectwidgets.widgets.parts.table_preview import class_counts, preview
from rejectwidgets.widgets.parts.text import message
from rejectwidgets.widgets.parts.transfer import UPLOADS, Upload, keep_upload

_NO_EXAMPLE = "choose…"
_BEGIN = "Choose an example, or give a path to a table or a saved study, or upload one."
_DIVIDING = ("group", "time", "split", "sample_weight")  # name columns that are no features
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
    division: dict[str, Any]


class Picker(Panel):
    """Choose an example, a path or an upload; see a preview; choose the target and the columns.

    A saved study opens at once. A saved model can decide new files, or be studied on a table.

    Parameters
    ----------
    on_study : callable
        Called with the new `Study` when the user presses Open.
    target : column name, optional
        Offered first, in a table that has it.
    **options
        Further arguments of `Study`, such as ``costs``.
    """

    def __init__(
        self, on_study: Callable[[Study], object], *, target: Hashable = None, **options: Any
    ) -> None:
        super().__init__()
        self._on_study, self._wanted_target, self._options = on_study, target, options
        self._table: _Table | None = None
        self._usual: list[Hashable] = []  # the columns that a Study would choose by itself
        self._file: _File | None = None
        self._kept: _Choices | None = None
        self._present: tuple[Study, _Table] | None = None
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
        self._details = w.Accordion([self._reading.box], titles=["How to read the file"])
        self._preview = w.HTML(message(_BEGIN, "empty"))
        self._target = dropdown("Target", "The column of true classes", 480)
        self._columns = control(
            w.SelectMultiple, "Learn from", "Ctrl-click adds or removes a column", 540, rows=8
        )
        self._about_target, self._about_columns, self._about_open = w.HTML(), w.HTML(), w.HTML()
        self._open = button("Open", "Study this table", button_style="primary")
        choices = row(
            column(self._target, self._about_target), column(self._columns, self._about_columns)
        )
        self._division = Division()
        self._choices = w.VBox([choices, self._division.box, row(self._open, self._about_open)])
        sources = row(self._example, self._path, read, self._upload)
        saved = self._saved_model.box
        self.body.children = [sources, saved, self._details, self._preview, self._choices]
        if isinstance(options.get("model"), DecisionRule):
            self._saved_model.use(self._options.pop("model"), "This")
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
        self.on(self._division.by, lambda _: self._set_division(self._present_choices()))
        self.on(self._open, self._make_study)

    def _follow(self, study: Study) -> None:
        """Show a study's own table, and keep its settings while that and its target stay."""
        self._options, self._present, dataset = {}, None, study.dataset
        is_shown = self._table is not None and self._table.frame is dataset.source
        if not is_shown:
            self._wanted_target = study.target
            self._set_source()
            self._clear()
            if dataset.source is not None:
                self._take_data(dataset.source, dataset.origin)
        if self._table is not None:
            self._present = study, self._table
            self._set_target(study.target)
            self._select(dataset.columns)

    def _take_data(self, data: Any, origin: str | None = None) -> None:
        with self._reporting():
            if is_path(data):
                self._take_path(fspath(data))
            elif isinstance(frame := in_pandas(data), pd.DataFrame):
                self._show(_Table(frame, "Your table", lambda: origin))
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
        if is_saved(path):
            self._take_saved(path, path)
        else:
            self._set_source(file=(path, None), path=typed)
            self._read()

    def _take_upload(self, name: str, content: bytes) -> None:
        if is_saved(BytesIO(content)):
            self._take_saved(name, keep_upload(name, content) or BytesIO(content))
        else:
            self._set_source(file=(name, content))
            self._read()

    def _take_saved(self, name: str, source: str | BytesIO) -> None:
        saved = load_study_or_rule(source)
        if isinstance(saved, Study):
            self._on_study(saved)
        else:
            self._saved_model.use(saved, name)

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
            self._details.selected_index = 0
            raise
        finally:
            self._preview.value = ""
        remarks = tuple(notice.text(as_control) for notice in notes.all)
        self._show(_Table(frame, path, partial(_origin, path, content, arguments), remarks))
        if content is not None:
            self._preview.value += message(f"Open keeps a copy in {UPLOADS}, for exported code.")
        if self._kept is not None and self._kept.target in frame.columns:
            self._set_target(self._kept.target)
            self._set_division(self._kept)

    def _clear(self) -> None:
        self._table, self._preview.value = None, ""
        show(self._choices, False)

    def _present_choices(self) -> _Choices:
        chosen, target = self._chosen()
        columns, usual = {chosen.frame.columns[j] for j in self._columns.value}, set(self._usual)
        return _Choices(target, columns - usual, usual - columns, self._division.arguments)

    def _set_target(self, target: Hashable) -> None:
        with self._quietly():
            self._target.value = self._chosen()[0].frame.columns.tolist().index(target)
        self._offer_columns()

    def _set_division(self, kept: _Choices) -> None:
        """A column that divides the rows is no feature; the other choices stay."""
        self._offer_columns(kept.division)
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

    def _offer_columns(self, division: dict[str, Any] | None = None) -> None:
        chosen, target = self._chosen()
        frame, names = chosen.frame, chosen.frame.columns.tolist()
        options = self._study_options() | (division or {})
        splitting = [options.get(key) for key in _DIVIDING]
        others = [label for label in names if label != target]
        usual, _ = choose_columns(frame[[n for n in others if n not in splitting]])
        with self._quietly():
            self._columns.options = [(str(n), j) for j, n in enumerate(names) if n != target]
            self._division.offer(frame, target, options)
        self._select(options.get("columns") or usual)
        self._usual = usual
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
        show(self._columns, not is_saved_model)
        self._about_open.value = ""
        if is_saved_model:
            self._about_columns.value = ""
            self._about_open.value = message("Open judges the saved model on this table.")
        elif self._present is not None:
            kept = "and settings" if self._present[0].estimator is not None else "and our own model"
            costs = f"the same costs {kept}" if self._keeps_settings() else "the default costs"
            words = f"Open replaces the present study with an untrained one, with {costs}."
            self._about_open.value = message(words)

    def _keeps_settings(self) -> bool:
        chosen, target = self._chosen()
        if self._present is None:
            return False
        study, table = self._present
        return table is chosen and study.target == target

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
        }

    def _make_study(self) -> None:
        chosen, target = self._chosen()
        names = chosen.frame.columns.tolist()
        columns = [names[j] for j in sorted(self._columns.value)]
        options = self._study_options() | self._division.arguments
        if (rule := self._saved_model.chosen) is not None:
            kept = {k: v for k, v in options.items() if k in (*_DIVIDING, "folds", "random_state")}
            options = self._options | kept | {"model": rule}
        elif columns:
            options["columns"] = None if columns == self._usual else columns
        else:
            raise ValueError("No column is chosen to learn from. Choose at least one.")
        state = Study(chosen.frame, target, **options).state
        notes = (*chosen.notes, *state.base.notes)
        dataset = replace(state.base, origin=chosen.origin(), notes=notes)
        self._on_study(Study.from_state(replace(state, base=dataset)))


def _origin(path: str, upload: bytes | None, options: dict[str, Any]) -> str | None:
    kept = path if upload is None else keep_upload(path, upload)
    return kept and Writer().call("rw.read_table", kept, **options)
