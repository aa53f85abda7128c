"""A study's warnings, above whatever shows its figures."""

import ipywidgets as w

from rejectwidgets.study.study import Study
from rejectwidgets.widgets.parts.text import warning_messages
from rejectwidgets.widgets.parts.view import AFTER_REGIONS, View


class WarningList(View):
    """Inside a Workbench only the Workbench's own list shows, above all the tabs."""

    watches_training = ("state",)
    _needs_model = False
    _delay = 4 * AFTER_REGIONS  # after the figures that it warns of

    def __init__(self, study: Study) -> None:
        self._list = w.HTML()
        super().__init__(study, self._list)

    def draw(self) -> None:
        if not self.study.training.running:  # a half-trained model's faults come and go
            listed = warning_messages(self.study.warnings)
            self._list.value = listed and f'<div role="status">{listed}</div>'
