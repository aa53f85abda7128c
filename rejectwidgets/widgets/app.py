"""What `rejectwidgets app` shows."""

from collections.abc import Sequence

import ipywidgets as w

from rejectwidgets.widgets.views.workbench import Workbench


def page(path: str | None, *, trusted: Sequence[str] = ()) -> w.Widget:
    return Workbench(path)
