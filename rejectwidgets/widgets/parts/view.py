"""The base of the widgets that follow a Study."""

from functools import partial

import ipywidgets as w
from traitlets import Bool, Bunch, observe

from rejectwidgets.study.study import Study, check_study
from rejectwidgets.widgets.parts.controls import show
from rejectwidgets.widgets.parts.panel import Panel
from rejectwidgets.widgets.parts.text import message

# The browser paints only between bursts of messages. So that it paints the regions first, whatever
# stands beside them is sent this many seconds later.
AFTER_REGIONS = 0.05
_OF_THE_RULE = ("costs", "theta", "theta_source", "threshold", "classifier", "fitted", "dataset")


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
    watches_training : tuple of str
        The same for ``study.training``: ``"state"`` and ``"progress"``. By default, none.

    Examples
    --------
    >>> import ipywidgets
    >>> class Theta(rw.View):
    ...     def __init__(self, study):
    ...         self.label = ipywidgets.Label()
    ...         super().__init__(study, self.label)
    ...
    ...     def draw(self):
    ...         self.label.value = f"θ = {self.study.theta}"
    >>> study = rw.Study(rw.example("blobs", n_rows=300), "label").train()
    >>> view = Theta(study)
    >>> study.theta = 0.3
    >>> view.label.value
    'θ = 0.3'
    """

    watches: tuple[str, ...] = _OF_THE_RULE
    watches_training: tuple[str, ...] = ()
    _delay = 0.0  # seconds from a change to the redraw
    _needs_model = True
    shown = Bool(True)  # a view in a hidden tab computes nothing, and catches up when it is shown

    def __init__(self, study: Study, *children: w.Widget) -> None:
        self.study = check_study(study)
        super().__init__()
        self._stale = False
        self._advice = w.HTML()
        self.body.children = children
        self.children = [self._style, self._advice, self.body, self.status]
        for owner, names in ((study, self.watches), (study.training, self.watches_training)):
            owner.observe(self._refresh, list(names))
            self._on_close.append(partial(owner.unobserve, self._refresh, list(names)))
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
        if self._needs_model and not self.study.trained:
            return "Nothing to show yet: press Train."
        return ""

    @observe("shown")
    def _catch_up(self, change: Bunch) -> None:
        if self._stale:
            self._refresh()

    def _refresh(self, change: Bunch | None = None) -> None:
        self._stale = True
        if self.shown:
            self._soon(self._redraw, "draw", self._delay)

    def _after_action(self) -> None:
        self._refresh()

    def _redraw(self) -> None:
        self._stale = False
        self._drawing(self._draw_or_advise)

    def _draw_or_advise(self) -> None:
        advice = self.missing()
        self._advice.value = message(advice, "empty")
        show(self._advice, bool(advice))
        show(self.body, not advice)
        if not advice:
            self.draw()
