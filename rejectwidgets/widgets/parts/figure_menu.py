"""The button for `savefig`, at the foot of whichever view is displayed."""

from collections.abc import Callable
from functools import partial

import bqplot as bq

from rejectwidgets.widgets.parts.scripted import Scripted, asset
from rejectwidgets.widgets.parts.still import figure_file, name_of


class FigureMenu(Scripted):
    """Offers the `figures` in sight, together or one alone. `act` runs work on the loop."""

    _esm = asset("figure_menu.js")

    def __init__(
        self, figures: Callable[[], list[bq.Figure]], act: Callable[[Callable[[], None]], None]
    ) -> None:
        super().__init__()
        self.on_msg(lambda _, asked, __: act(partial(self._answer, figures, **asked)))

    def _answer(
        self, figures: Callable[[], list[bq.Figure]], view: float, kind: str = "", which: str = ""
    ) -> None:
        chosen = [one for i, one in enumerate(figures()) if which in ("", str(i))]
        if kind:
            name = f"figure.{kind.lower()}"
            self.send({"view": view, "name": name}, [figure_file(chosen, name)])
        else:
            self.send({"view": view, "names": list(map(name_of, chosen))})
