"""What every view shares: following a Study, a status line, and closing cleanly."""

import asyncio
import logging
import threading
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import ipywidgets as w

from rejectwidgets.study.study import Study, check_study
from rejectwidgets.widgets.still import still
from rejectwidgets.widgets.text import message
from rejectwidgets.widgets.theme import STYLE

log = logging.getLogger("rejectwidgets")

# The browser paints only between bursts of messages. So that it paints the regions first, whatever
# stands beside them is sent this many seconds later.
AFTER_REGIONS = 0.05


class Panel(w.VBox):
    """A widget whose actions run on the kernel's loop and report errors on a status line."""

    def __init__(self) -> None:
        self._undo: list[Callable[[], Any]] = []
        self._tasks: set[asyncio.Task[None]] = set()
        self._pending: dict[Any, Callable[[], Any]] = {}
        self._quiet = self._closed = False
        self._thread = threading.get_ident()
        self._loop: asyncio.AbstractEventLoop | None = None
        with suppress(RuntimeError):  # a script has no loop, and does everything at once
            self._loop = asyncio.get_running_loop()
        self.body = w.VBox()
        self.status = w.HTML(layout={"display": "none"})
        self._style = w.HTML(STYLE, layout={"display": "none"})
        super().__init__([self._style, self.body, self.status])
        self.add_class("rw")
        self.add_class(f"rw-{type(self).__name__}")

    def on(self, control: w.Widget, action: Callable[..., Any]) -> None:
        """Call ``action()`` on a button's click, or ``action(value)`` on a control's change.

        An error goes to the status line, and the view is drawn again from the last good state.

        Parameters
        ----------
        control : ipywidgets.Widget
        action : callable
        """
        if isinstance(control, w.Button):
            control.on_click(lambda _: self._act(action))
            return

        def changed(change: Any) -> None:
            if not (self._quiet and threading.get_ident() == self._thread):
                self._act(lambda: action(change.new), key=control)

        control.observe(changed, "value")

    def close(self) -> None:
        """Stop all work, stop following the study, and free every comm."""
        if getattr(self, "_closed", True):
            return
        self._closed = True
        for task in list(self._tasks):
            task.cancel()
        for undo in self._undo:
            undo()
        self._undo.clear()
        close_all([value for key, value in vars(self).items() if key != "_pending"])
        super().close()

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        bundle = super()._repr_mimebundle_(**options)
        with self._reporting():
            if picture := still(self):  # for readers with no kernel, as on GitHub
                bundle["image/png"] = picture
        return bundle

    def _say(self, words: str, kind: str = "error") -> None:
        self.status.value = message(words, kind)
        self.status.layout.display = None if words else "none"

    def _act(self, action: Callable[[], Any], key: Any = None) -> None:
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

    def _after_action(self) -> None:
        """Put the controls back in step with the state."""

    def _soon(self, work: Callable[[], Any], key: Any, delay: float = 0.0) -> None:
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

    def _start(self, work: Coroutine[Any, Any, None]) -> "asyncio.Task[None] | None":
        """Run a coroutine beside the notebook's cells, until it ends or the view is closed."""

        async def reported() -> None:
            with self._reporting():
                await work

        if self._loop is None:
            asyncio.run(reported())
            return None
        task = self._loop.create_task(reported())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda _: work.close())  # in case it was cancelled before it began
        return task

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """An exception in a callback or a task shows nowhere, so put it on the status line."""
        try:
            yield
        except Exception as error:
            log.debug("Shown on a status line", exc_info=True)
            expected = isinstance(error, ValueError | TypeError | OSError)
            self._say(str(error) if expected else f"{type(error).__name__}: {error}")

    @contextmanager
    def _quietly(self) -> Iterator[None]:
        """Set controls without their actions taking it for the user's doing."""
        was, self._quiet = self._quiet, True
        try:
            yield
        finally:
            self._quiet = was


class View(Panel):
    """The base of every widget that shows a `Study`, and of your own.

    A subclass makes its widgets, passes them to this constructor, and sets them in `draw`.

    Parameters
    ----------
    study : Study
    *children : ipywidgets.Widget
        Shown one above the other.

    Attributes
    ----------
    study : Study
    watches : tuple of str
        The attributes of the study whose change calls `draw`.
    """

    watches: tuple[str, ...] = ("costs", "theta", "theta_source", "classifier")
    _delay = 0.0  # seconds from a change to the redraw

    def __init__(self, study: Study, *children: w.Widget) -> None:
        self.study = check_study(study)
        super().__init__()
        self._shown, self._stale = True, False
        self._advice = w.HTML()
        self.body.children = children
        self.children = [self._style, self._advice, self.body, self.status]
        study.observe(self._refresh, list(self.watches))
        self._undo.append(lambda: study.unobserve(self._refresh, list(self.watches)))
        self._redraw()

    def draw(self) -> None:
        """Set the widgets from the study's present state. Their actions don't fire meanwhile."""

    def missing(self) -> str:
        """Say why there is nothing to draw, and what to do about it.

        Returns
        -------
        str
            Shown in place of the view; empty where the view can be drawn.
        """
        return (
            "" if self.study.trained else "Nothing to show yet: press Train, or call study.train()."
        )

    def _set_shown(self, shown: bool) -> None:
        """A view in a hidden tab computes nothing, and catches up when it is shown."""
        self._shown = shown
        if shown and self._stale:
            self._refresh()

    def _refresh(self, change: Any = None) -> None:
        self._stale = True
        if self._shown:
            self._soon(self._redraw, "draw", self._delay)

    def _after_action(self) -> None:
        self._refresh()

    def _redraw(self) -> None:
        self._stale = False
        self._drawing(self._draw_or_advise)

    def _drawing(self, draw: Callable[[], None]) -> None:
        with self._reporting(), self._quietly():
            draw()

    def _draw_or_advise(self) -> None:
        advice = self.missing()
        self._advice.value = message(advice, "empty")
        self._advice.layout.display = None if advice else "none"
        self.body.layout.display = "none" if advice else None
        if not advice:
            self.draw()


def close_all(value: Any) -> None:
    """Close the widgets in a value, with their children, marks, scales, layouts and styles."""
    if isinstance(value, Panel):
        value.close()
    elif isinstance(value, w.Widget):
        if value.comm is not None:
            parts = [getattr(value, key) for key in value.keys]
            value.close()
            close_all(parts)
    elif type(value).__module__.startswith(__package__):  # a figure or control group of ours
        close_all(list(getattr(value, "__dict__", {}).values()))
    elif isinstance(value, dict):
        close_all(list(value.values()))
    elif isinstance(value, list | tuple):
        for item in value:
            close_all(item)
