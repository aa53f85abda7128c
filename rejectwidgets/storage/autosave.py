"""Save each change of a study in the app's folder, beside the screen's thread.

The document is that of a saved study. Its table and its models are files of their own, which are
written once; the small head names them, and replacing it is what makes a change.
"""

import secrets
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import Any

from filelock import FileLock
from traitlets import All, Bunch

from rejectwidgets.data.atomic import replacing
from rejectwidgets.notices import FileError, Notice
from rejectwidgets.storage import archive, old
from rejectwidgets.storage.archive import Document, as_damage
from rejectwidgets.storage.classifiers import read_classifier, write_classifier
from rejectwidgets.storage.studies import Writing, read_study, write_study
from rejectwidgets.storage.workspace import Entry, Workspace
from rejectwidgets.study.state import State
from rejectwidgets.study.study import Study

_HEAD, _LOCK, _PART = "head.zip", "lock", "$part"


class OvertakenError(Exception):
    """Another tab has changed or deleted the study since this one read or wrote it."""


class StudyFiles:
    """One tab's view of a study's folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._head: bytes | None = None  # as this tab last saw it
        self._parts: dict[str, tuple[object, str]] = {}  # by role: what it holds, and its file

    def read(self, trusted: Collection[str]) -> Study:
        with FileLock(self._folder / _LOCK):  # after a reload, the old page may still be writing
            if (content := self._head_on_disk()) is None:
                cause = "The app was stopped before this study had first been saved."
                raise FileError(Notice("unsaved", cause, "Delete it, and open its table again."))
            head = archive.unpack(BytesIO(content))
            with as_damage():
                names = head["parts"]
                document = _joined(head, {role: self._unpack(n) for role, n in names.items()})
        document = old.upgraded(document, BytesIO(content))
        classifier = document["classifier"] and read_classifier(document["classifier"], trusted)
        study = read_study(document, classifier, trusted, head["origin"], head["definitions"])

        def recognise(role: str, value: object, _: object) -> Document:
            self._parts[role] = value, names[role]
            return {}

        self._head = content
        _document(study, recognise)
        return study

    def write(self, state: State) -> None:
        parts: dict[str, tuple[object, str]] = {}

        def shelve(role: str, value: object, write: Callable[[Any], Document]) -> Document:
            held, name = self._parts.get(role, (None, ""))
            if held is not value:
                name = f"{role}-{secrets.token_hex(4)}.zip"
                with replacing(self._folder / name) as file:
                    file.write(archive.pack(write(value)))
            parts[role] = value, name
            return {_PART: role}

        if self._head is not None and not self._folder.exists():
            raise OvertakenError
        with FileLock(self._folder / _LOCK):
            if self._head_on_disk() != self._head:
                raise OvertakenError
            try:
                document = _document(Study.from_state(state), shelve)
                head = archive.pack(document | {"parts": {k: n for k, (_, n) in parts.items()}})
                with replacing(self._folder / _HEAD) as file:
                    file.write(head)
                self._head, self._parts = head, parts
            finally:
                self._sweep()

    def _sweep(self) -> None:
        """Remove what the head doesn't name, such as the drafts of a process that was killed."""
        kept = {_HEAD, *(name for _, name in self._parts.values())}
        for path in self._folder.glob("*.zip*"):
            if path.name not in kept:
                with suppress(OSError):  # it is open elsewhere, and goes next time
                    path.unlink()

    def _head_on_disk(self) -> bytes | None:
        path = self._folder / _HEAD
        return path.read_bytes() if path.exists() else None

    def _unpack(self, name: str) -> Document:
        if not (self._folder / name).is_file():
            raise archive.damaged(f"it lacks {name}")
        with (self._folder / name).open("rb") as file:
            document = archive.unpack(file)
        return {key: value for key, value in document.items() if key not in ("format", "version")}


class Autosave:
    """Follows a study. Of changes that pile up while one is written, only the latest is.

    `told` is called, on any thread, when `saving`, `error` or `entry` may have changed. Where
    another tab was first, this one goes on in a copy, and `original` is the title that it left.
    Without `files`, the study is new.
    """

    def __init__(
        self,
        study: Study,
        workspace: Workspace,
        entry: Entry,
        told: Callable[[], None],
        files: StudyFiles | None = None,
    ) -> None:
        self.entry, self.original = entry, ""
        self.error: Exception | None = None
        self._study, self._workspace, self._told = study, workspace, told
        self._files, self._is_listed = files or StudyFiles(entry.folder), files is not None
        self._seen = self._wanted = study.state
        self._saved = study.state if files else None
        self._thread = ThreadPoolExecutor(1)  # Python waits for it before it exits
        study.observe(self._changed, All)
        study.training.observe(self._run_changed, "state")
        self.save()

    @property
    def saving(self) -> bool:
        return self._wanted is not self._saved and self.error is None

    def save(self) -> None:
        self._wanted = self._study.state
        if self._wanted is not self._saved or self.error:
            self._thread.submit(self._write)
            self._told()

    def wait(self) -> None:
        self._thread.submit(lambda: None).result()

    def close(self) -> None:
        self._study.unobserve(self._changed, All)
        self._study.training.unobserve(self._run_changed, "state")
        self._thread.shutdown()

    def _changed(self, _: Bunch) -> None:
        before, self._seen = self._seen, self._study.state
        has_learned = self._seen.fitted is not before.fitted and self._seen.base is before.base
        is_step = has_learned and self._study.training.running
        if self._seen is not before and not is_step:  # a run is saved when it ends or pauses
            self.save()

    def _run_changed(self, _: Bunch) -> None:
        if not self._study.training.running:
            self.save()

    def _write(self) -> None:
        state = self._wanted
        try:
            if state is not self._saved:
                self._store(state)
            self._saved, self.error = state, None
        except Exception as error:
            self.error = error
        self._told()

    def _store(self, state: State) -> None:
        if not self._is_listed:
            self.entry.write()
            self._is_listed = True
        try:
            self._files.write(state)
        except OvertakenError:
            card, self.original = self.entry.card, self.entry.card.title
            self.entry = self._workspace.new(replace(card, title=f"{card.title}, a copy"))
            self._files, self._is_listed = StudyFiles(self.entry.folder), False
            self._store(state)


def _document(study: Study, writing: Writing) -> Document:
    classifier = study.classifier
    if classifier is not None:
        classifier = writing("classifier", classifier, write_classifier)
    return {
        "holds": "study",
        "study": write_study(study, writing),
        "classifier": classifier,
        "origin": study.dataset.origin,
        "definitions": study.dataset.definitions,
    }


def _joined(value: Any, parts: dict[str, Document]) -> Any:
    if isinstance(value, list):
        return [_joined(item, parts) for item in value]
    if not isinstance(value, dict):
        return value
    rest = {key: _joined(item, parts) for key, item in value.items() if key != _PART}
    return parts[value[_PART]] | rest if _PART in value else rest
