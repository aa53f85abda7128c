"""What `rejectwidgets app` shows."""

from collections.abc import Sequence
from pathlib import Path

import ipywidgets as w

from rejectwidgets.deployment.database import is_sqlite
from rejectwidgets.deployment.deployment import Deployment
from rejectwidgets.storage.models import is_saved, load_study_or_rule
from rejectwidgets.study.study import Study
from rejectwidgets.widgets.views.monitor import Monitor
from rejectwidgets.widgets.views.review import Review
from rejectwidgets.widgets.views.workbench import Workbench


def page(path: str | None, *, trusted: Sequence[str] = ()) -> w.Widget:
    if path is not None and is_sqlite(Path(path)):
        return _desk(Deployment(path, trusted=trusted))
    if path is None or not is_saved(path):
        return Workbench(path)
    saved = load_study_or_rule(path, trusted=trusted)
    return Workbench(saved) if isinstance(saved, Study) else Workbench(model=saved)


def _desk(deployment: Deployment) -> w.Tab:
    monitor = Monitor(deployment)
    tabs = w.Tab([Review(deployment), monitor], titles=["Review", "Monitor"])
    tabs.observe(lambda change: monitor.refresh() if change.new else None, "selected_index")
    return tabs
