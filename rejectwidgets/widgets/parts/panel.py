"""What every widget of ours shares: the kernel's loop, a status line, and closing cleanly."""

import asyncio
import logging
import os
import threading
import warnings
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import anywidget
import bqplot as bq
import ipywidgets as w
from traitlets import Bunch

from rejectwidgets.data.atomic import replacing
from rejectwidgets.notices import message_of
from rejectwidgets.widgets.parts.controls import show
from rejectwidgets.widgets.parts.figure_menu import FigureMenu
from rejectwidgets.widgets.parts.number_field import NumberField
from rejectwidgets.widgets.parts.reading_options import as_control
from rejectwidgets.widgets.parts.scripted import asset
from rejectwidgets.widgets.parts.still import figure_file, in_sight, is_drawn, still
from rejectwidgets.widgets.parts.text import message, warning_messages
from rejectwidgets.widgets.parts.theme import STYLE

log = logging.getLogger("rejectwidgets")


class _Accessibility(anywidget.AnyWidget):
    _esm = asset("accessibility.js")


class Panel(w.VBox):
    """A widget whose actions run on the kernel's loop and report errors on a status line."""

    children: Sequence[w.Widget]

    def __init__(self) -> None:
        self._on_close: list[Callable[[], object]] = []
        self._pending: dict[Hashable, Callable[[], object]] = {}
        self._quiet = self._closed = False
        self._thread = threading.get_ident()
        self._loop: asyncio.AbstractEventLoop | None = None
        with suppress(RuntimeError):  # a script has no loop, and does everything at once
            self._loop = asyncio.get_running_loop()
        self.body = w.VBox()
        self.status = w.HTML(layout={"display": "none"})
        self._style = w.Box([w.HTML(STYLE), _Accessibility()], layout={"display": "none"})
        super().__init__([self._style, self.body, self.status])
        self.add_class("rw")
        self.add_class(f"rw-{type(self).__name__}")

    def on(self, control: w.Widget, action: Callable[..., object]) -> None:
        """Call ``action()`` on a button's click, or ``action(value)`` on a control's change.

        An error goes to the status line, and the view is drawn again from the last good state.
        """
        if isinstance(control, w.Button):
            control.on_click(lambda _: self._act(action))
            return

        if isinstance(control, NumberField):
            control.on_refused = lambda error: self._act(lambda: self._say(str(error)))

        def changed(change: Bunch) -> None:
            if not (self._quiet and threading.get_ident() == self._thread):
                self._act(lambda: action(change.new), key=control)

        control.observe(changed, "value")

    def savefig(self, path: str | os.PathLike[str]) -> None:
        """Write the figures in sight to a file for print. It needs no browser.

        Parameters
        ----------
        path : str or path
            Its suffix gives the kind: ``.svg``, ``.pdf``, or ``.png`` at 300 dots an inch.

        Examples
        --------
        >>> study = rw.Study.from_scores([0, 1, 1, 0] * 50, [0.1, 0.9, 0.4, 0.3] * 50)
        >>> rw.Curves(study).savefig("curves.pdf")  # doctest: +SKIP
        """
        content = figure_file(self._figures_in_sight(), os.fspath(path))
        with replacing(path) as file:
            file.write(content)

    def close(self) -> None:
        """Stop all work, stop following the study, and free every comm."""
        if getattr(self, "_closed", True):
            return
        self._closed = True
        for release in self._on_close:
            release()
        self._on_close.clear()
        close_all([value for key, value in vars(self).items() if key != "_pending"])
        super().close()

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        self._offer_figures()  # here, so that of nested views only the outermost has the button
        bundle = super()._repr_mimebundle_(**options)
        with self._reporting():
            if figures := self._figures_in_sight():  # for readers with no kernel, as on GitHub
                bundle["image/png"] = still(figures)
        return bundle

    def _offer_figures(self) -> None:
        if not any(isinstance(child, FigureMenu) for child in self.children):
            self.children = [*self.children, FigureMenu(self._figures_in_sight, self._act)]

    def _figures_in_sight(self) -> list[bq.Figure]:
        for part in in_sight(self):  # a redraw waits on the loop, and so for the end of this cell
            if isinstance(part, Panel) and (redraw := part._pending.pop("draw", None)):  # noqa: SLF001
                redraw()
        return list(filter(is_drawn, in_sight(self)))

    def _say(self, words: str, kind: str = "error") -> None:
        self.status.value = message(words, kind)
        show(self.status, bool(words))

    def _act(self, action: Callable[[], object], key: Hashable = None) -> None:
        """Do what the user asked. JupyterLab may ask from another thread than the loop's."""

        def act() -> None:
            self._say("")
            with self._reporting():
                action()
            self._after_action()

        if self._loop is None or threading.get_ident() == self._thread:
            act()
        else:
            self._soon(act, object() if key is None else key)

    def _redraw_on(self, *controls: w.Widget) -> None:
        """Connect controls that are only read while drawing, which follows every action."""
        for control in controls:
            self.on(control, lambda *_: None)

    def _after_action(self) -> None:
        """Put the controls back in step with the state."""

    def _soon(self, work: Callable[[], object], key: Hashable, delay: float = 0.0) -> None:
        """Queue work on the loop. Of calls with one key that pile up, only the latest is done."""
        if self._loop is None or self._loop.is_closed():
            work()
            return

        def do_latest() -> None:
            latest = self._pending.pop(key, None)
            if latest is not None and not self._closed:
                latest()

        self._pending[key] = work
        if delay:
            self._loop.call_soon_threadsafe(self._loop.call_later, delay, do_latest)
        else:
            self._loop.call_soon_threadsafe(do_latest)

    def _drawing(self, draw: Callable[[], None]) -> None:
        with self._reporting(), self._quietly():
            draw()

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """An exception in a callback or a task shows nowhere, so put it on the status line."""
        try:
            yield
        except Exception as error:
            log.debug("Shown on a status line", exc_info=True)
            expected = isinstance(error, ValueError | TypeError | OSError)
            words = message_of(error, as_control)
            self._say(words if expected else f"{type(error).__name__}: {words}")

    @contextmanager
    def _quietly(self) -> Iterator[None]:
        """Set controls without their actions taking it for the user's doing."""
        was, self._quiet = self._quiet, True
        try:
            yield
        finally:
            self._quiet = was


@contextmanager
def showing_warnings(place: w.HTML) -> Iterator[None]:
    """Put the warnings of some work on the page: those of a callback would show nowhere."""
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
        yield
    place.value = warning_messages(each.message for each in caught)


def close_all(value: object) -> None:
    """Close the widgets in a value, with their children, marks, scales, layouts and styles."""
    if isinstance(value, Panel):
        value.close()
    elif isinstance(value, w.Widget):
        if value.comm is not None:
            parts = [getattr(value, key) for key in value.keys]
            value.close()
            close_all(parts)
    elif type(value).__module__.startswith("rejectwidgets.widgets"):  # a figure or controls of ours
        close_all(list(getattr(value, "__dict__", {}).values()))
    elif isinstance(value, dict):
        close_all(list(value.values()))
    elif isinstance(value, list | tuple):
        for item in value:
            close_all(item)
