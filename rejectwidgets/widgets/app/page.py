"""One visit to the app: which screen it is on, and the saving of its studies."""

import shutil
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path, PurePath
from urllib.parse import parse_qsl, urlencode

import ipywidgets as w

from rejectwidgets.data.atomic import replacing
from rejectwidgets.data.opening import Source, opened
from rejectwidgets.deployment.database import is_sqlite
from rejectwidgets.deployment.deployment import Deployment
from rejectwidgets.notices import message_of
from rejectwidgets.storage.autosave import Autosave, StudyFiles
from rejectwidgets.storage.models import id_of
from rejectwidgets.storage.workspace import Card, Entry, Workspace
from rejectwidgets.study.study import Study
from rejectwidgets.widgets.app.deployment_screen import DeploymentScreen
from rejectwidgets.widgets.app.first_screen import STARTS, FirstScreen
from rejectwidgets.widgets.app.study_screen import Bench, PutToUse
from rejectwidgets.widgets.parts.confirmation import Confirmation
from rejectwidgets.widgets.parts.connection import Connection
from rejectwidgets.widgets.parts.controls import button, row, show
from rejectwidgets.widgets.parts.panel import Panel, close_all
from rejectwidgets.widgets.parts.reading_options import as_control
from rejectwidgets.widgets.parts.text import message, text
from rejectwidgets.widgets.views.picker import Host, Picker
from rejectwidgets.widgets.views.retraining import Adoption

_DATABASE = "deployment.db"


class Page(Panel):
    """Opens where the query of its address says; with none, where the app was last."""

    def __init__(
        self, folder: str, query: str = "", *, file: str | None = None, trusted: Sequence[str] = ()
    ) -> None:
        super().__init__()
        self._workspace, self._file, self._trusted = Workspace(Path(folder)), file, trusted
        self._savers: dict[Study, Autosave] = {}  # of the studies that the screen can go back to
        self._study: Study | None = None
        self._bench: Bench | None = None
        self._place: dict[str, str] = {}
        self._connection, self._asking = Connection(), Confirmation(self)
        self._home = button("My work", "The first page, with all your studies and rules in use")
        self._title, self._saved = w.HTML(layout={"flex": "1 1 auto"}), w.HTML()
        self._trouble, self._again = w.HTML(), button("Try again", "Save the study now")
        self._next = w.VBox()
        top = row(self._home, self._title, self._saved).add_class("rw-top")
        trouble = [row(self._trouble, self._again), self._asking.box, self.status]
        self.children = [self._style, self._connection, top, *trouble, self._next, self.body]
        self.on(self._home, partial(self._leave_for, self._show_first))
        self.on(self._again, self._save_all)
        self._on_close.append(self._clear)
        asked = {key: value for key, value in parse_qsl(query) if key not in ("token", "theme")}
        with self._reporting():
            try:
                self._arrive(asked or dict(parse_qsl(self._workspace.place)))
            finally:
                if not self.body.children:
                    self._show_first()

    def _repr_mimebundle_(self, **options: object) -> dict[str, object]:
        self._offer_figures()
        return w.VBox._repr_mimebundle_(self, **options)  # it needs no still picture

    def _arrive(self, place: dict[str, str]) -> None:
        if "open" in place:
            if (entry := self._workspace.find(place["open"])) is None:
                raise FileNotFoundError("What was open here has been deleted.")
            self._resume(entry, place.get("tab", ""))
        elif "file" in place and self._file is not None:
            self._open_file(self._file)
        elif place.get("start") in STARTS:
            self._start(place["start"])

    def _open_file(self, file: str) -> None:
        """Go on with the study that was made from this very file, if there is one."""
        if is_sqlite(Path(file)):
            self._take_deployment(file, file)
        elif made := [e for e in self._workspace.entries() if e.card.file == _stamp(file)]:
            self._resume(made[0])
        else:
            self._show_bench({"file": "1"}).picker.take(file)

    def _show_first(self) -> None:
        self._show(FirstScreen(self._workspace, self._start, self._resume), {"start": "here"}, "")

    def _start(self, way: str) -> None:
        bench = self._show_bench({"start": way})
        bench.picker.begin_with(way)

    def _resume(self, entry: Entry, tab: str = "") -> None:
        if entry.card.kind == "deployment":
            screen = DeploymentScreen(
                self._deployment(entry), entry, tab, partial(self._retrain, entry)
            )
            self._show(screen, {"open": entry.key}, entry.card.title)
            self._follow_tabs(screen.tabs)
        else:
            files = StudyFiles(entry.folder)
            self._show_study(files.read(self._trusted), entry, files, tab)

    def _show_study(
        self, study: Study, entry: Entry, files: StudyFiles | None = None, tab: str = ""
    ) -> None:
        bench = self._show_bench({"open": entry.key, "tab": tab})
        self._savers[study] = Autosave(study, self._workspace, entry, self._told, files)
        bench.take(study)

    def _show_bench(self, place: dict[str, str]) -> Bench:
        def take_deployment(name: str, source: Source) -> None:
            self._leave_for(partial(self._take_deployment, name, source))

        host = Host(self._workspace.uploads, take_deployment, self._file, self._trusted)
        bench = Bench(partial(Picker.hosted, host=host), self._follow_study)
        self._show(bench, place, "A new study")
        self._bench = bench
        return bench

    def _follow_study(self, study: Study, tabs: w.Tab) -> None:
        """The Workbench shows a study: a new one, or one that Undo went back to."""
        if study not in self._savers:
            entry = self._workspace.new(self._card_of(study))
            self._savers[study] = Autosave(study, self._workspace, entry, self._told)
        is_first, self._study = self._study is None, study
        if self._bench is not None:
            self._bench.picker.title = self._savers[study].entry.card.title
        old, made_for = self._next.children, self._savers[study].entry.card.made_for
        if (target := self._workspace.find(made_for)) is None:
            self._next.children = [PutToUse(study, self._put_to_use)]
        else:
            self._next.children = [Adoption(study, partial(self._adopt, target))]
        close_all(old)
        if is_first and self._place.get("tab") in tabs.titles:
            tabs.selected_index = tabs.titles.index(self._place["tab"])
        self._draw_saving()
        self._follow_tabs(tabs)

    def _card_of(self, study: Study) -> Card:
        assert self._bench is not None
        dataset, title = study.dataset, PurePath(self._bench.picker.title).name
        code = " ".join([dataset.origin or "", *dataset.definitions.values()])
        card = Card("study", title, _about(study), self._workspace.uploads_named_in(code))
        if self._file is not None and repr(self._file) in (dataset.origin or ""):
            card.file = _stamp(self._file)
        if self._study is not None and study.state.baseline is not None:  # it still retrains
            earlier = self._savers[self._study].entry.card
            if study.state.baseline is self._study.state.baseline:
                card.title, card.made_for = earlier.title, earlier.made_for
        return card

    def _put_to_use(self, study: Study) -> None:
        """A study that is in use already goes on in that deployment, which has the history."""
        entry = self._savers[study].entry

        def start() -> None:
            about = f"Started with rule {id_of(study.model)}."
            card = Card("deployment", entry.card.title, about, made_from=entry.key)
            make = partial(Deployment, rule=study.model, trusted=self._trusted)
            self._leave_for(lambda: self._resume(self._new_deployment(card, make)))

        def choose() -> None:
            earlier = [e for e in self._workspace.entries() if e.card.made_from == entry.key]
            same = [e for e in earlier if self._deployment(e).rule.id == id_of(study.model)]
            if same:
                self._leave_for(partial(self._resume, same[0]))
            elif earlier:
                question = (
                    f"“{earlier[0].card.title}” has another rule in use. Replace that, and keep "
                    "its cases and answers?"
                )
                replace = partial(self._adopt, earlier[0], study)
                self._asking.ask(question, "Yes, replace it", replace, "Start another", start)
            else:
                start()

        self._act(choose)

    def _take_deployment(self, name: str, source: Source) -> None:
        """Use a file where it is, and copy an upload."""

        def copy(path: Path) -> None:
            with opened(source) as upload, replacing(path) as file:
                shutil.copyfileobj(upload, file)
            _ = Deployment(path).rule  # an upload is trusted with nothing

        card = Card("deployment", PurePath(name).name, "Uploaded.")
        if not isinstance(source, str):
            self._resume(self._new_deployment(card, copy))
            return
        card.file = str(Path(source).expanduser().resolve())
        card.about = f"In {card.file}."
        known = (entry for entry in self._workspace.entries() if entry.card.file == card.file)
        self._resume(next(known, None) or self._new_deployment(card, lambda _: None))

    def _new_deployment(self, card: Card, make: Callable[[Path], object]) -> Entry:
        entry = self._workspace.new(card)
        try:
            entry.folder.mkdir()
            make(entry.folder / _DATABASE)
            entry.write()
        except BaseException:
            shutil.rmtree(entry.folder, ignore_errors=True)
            raise
        return entry

    def _deployment(self, entry: Entry) -> Deployment:
        path = Path(entry.card.file or entry.folder / _DATABASE)
        if not path.exists():
            raise FileNotFoundError(f"The file {path} is gone. Put it back, or delete this entry.")
        return Deployment(path, trusted=self._trusted)

    def _retrain(self, target: Entry, study: Study, warnings: str) -> None:
        card = Card("study", f"{target.card.title}, retrained", _about(study), made_for=target.key)
        self._show_study(study, self._workspace.new(card))
        self.status.value = warnings
        show(self.status, True)

    def _adopt(self, target: Entry, study: Study) -> None:
        def adopt() -> None:
            self._deployment(target).adopt(study.model)
            self._resume(target, "Monitor")
            self._say("The new rule decides from the next batch on.", "step")

        self._act(partial(self._leave_for, adopt))

    def _save_all(self) -> None:
        for saver in self._savers.values():
            saver.save()
            saver.wait()

    def _leave_for(self, go: Callable[[], None]) -> None:
        for study in self._savers:
            study.training.pause()
        self._save_all()
        if any(saver.error for saver in self._savers.values()):
            self._asking.ask("Leave this study, and lose what is not saved?", "Yes, leave", go)
        else:
            go()

    def _clear(self) -> None:
        for saver in self._savers.values():
            saver.close()
        self._savers, self._study, self._bench = {}, None, None

    def _show(self, screen: Panel, place: dict[str, str], title: str) -> None:
        self._clear()
        old = [*self._next.children, *self.body.children]
        self._next.children, self.body.children = [], [screen]
        close_all(old)
        self._asking.cancel()
        self._say("")
        show(self._home, bool(title))
        self._entitle(title)
        self._move_to(place)
        self._draw_saving()

    def _entitle(self, title: str) -> None:
        self._title.value = f"<b>{text(title or 'rejectwidgets')}</b>"
        self._connection.title = f"{title} · rejectwidgets" if title else "rejectwidgets"

    def _follow_tabs(self, tabs: w.Tab) -> None:
        def turned(_: object = None) -> None:
            self._move_to(self._place | {"tab": tabs.titles[tabs.selected_index or 0]})

        tabs.observe(turned, "selected_index")
        turned()

    def _move_to(self, place: dict[str, str]) -> None:
        if place != self._place:
            self._place = place
            self._connection.place = self._workspace.place = urlencode(place)

    def _told(self) -> None:
        self._soon(self._draw_saving, "saving")

    def _draw_saving(self) -> None:
        savers, trouble = list(self._savers.values()), ""
        error = next((saver.error for saver in savers if saver.error), None)
        saving = any(saver.saving for saver in savers)
        if self._study is not None and (saver := self._savers.get(self._study)):
            self._entitle(saver.entry.card.title)
            self._move_to({"open": saver.entry.key, "tab": self._place.get("tab", "")})
            if saver.original:
                words = (
                    f"Another tab has changed or deleted “{saver.original}”. So that neither "
                    f"loses work, this tab goes on in “{saver.entry.card.title}”."
                )
                trouble = message(words, "warning")
        if error is not None:
            words = f"Your last change is not saved. {message_of(error, as_control)}"
            if isinstance(error, OSError):
                words += " Make room on the disk and press Try again, or download it under Export."
            trouble = message(words, "error")
        state = "Not saved" if error else "Saving…" if saving else "Saved"
        where = text(self._workspace.folder)
        self._saved.value = f'<span class="rw-note" title="{where}">{state}</span>' * bool(savers)
        self._trouble.value = trouble
        show(self._again, error is not None)
        self._connection.pending, self._connection.unsaved = saving or bool(error), bool(error)


def _about(study: Study) -> str:
    target = "" if study.target is None else f", about “{study.target}”"
    return f"{len(study.dataset.frame):,} rows{target}."


def _stamp(file: str) -> str:
    """Tell a file from another, and from itself after a change."""
    return f"{file} {Path(file).stat().st_mtime_ns if Path(file).exists() else ''}"
