"""What `rejectwidgets app` shows."""

from collections.abc import Sequence

import ipywidgets as w

from rejectwidgets.storage.models import is_saved, load_study_or_rule
from rejectwidgets.study.study import Study
from rejectwidgets.widgets.views.workbench import Workbench


def page(path: str | None, *, trusted: Sequence[str] = ()) -> w.Widget:
    if path is None or not is_saved(path):
        return Workbench(path)
    saved = load_study_or_rule(path, trusted=trusted)
    return Workbench(saved) if isinstance(saved, Study) else Workbench(model=saved)
