"""A Workbench under its next step."""

from collections.abc import Callable

import ipywidgets as w

from rejectwidgets.study.study import Study
from rejectwidgets.widgets.parts.controls import button, row
from rejectwidgets.widgets.parts.text import message
from rejectwidgets.widgets.parts.view import AFTER_REGIONS, View
from rejectwidgets.widgets.views.picker import Picker
from rejectwidgets.widgets.views.workbench import Workbench


class Bench(Workbench):
    """Starts on the app's own picker, and calls `shown` with each study and the tabs on it."""

    def __init__(
        self,
        make_picker: Callable[[Callable[[Study], None]], Picker],
        shown: Callable[[Study, w.Tab], None],
    ) -> None:
        self._make_picker, self._tell_shown = make_picker, shown
        super().__init__()
        self.add_class("rw-Workbench")

    @property
    def picker(self) -> Picker:
        assert self._picker is not None
        return self._picker

    def take(self, study: Study) -> None:
        self._open(study)

    def _new_picker(self, **options: object) -> Picker:
        return self._make_picker(self._take_picked)

    def _take_picked(self, study: Study) -> None:
        if self.study is None or "Data" in self._views:  # not the second of a double click
            self._open(study)

    def _show(self, study: Study) -> None:
        super()._show(study)
        self._tell_shown(study, self._tabs)


class PutToUse(View):
    """Says what to do next with a study, beside the button that ends it."""

    watches_training = ("state",)
    _needs_model = False
    _delay = 2 * AFTER_REGIONS

    def __init__(self, study: Study, deploy: Callable[[Study], None]) -> None:
        self._step = w.HTML(layout={"flex": "1 1 300px"})
        self._use = button("Put this rule to use", "Decide new cases by it, and review the rest")
        super().__init__(study, row(self._step, self._use).add_class("rw-next"))
        self.on(self._use, lambda: deploy(study))

    def draw(self) -> None:
        study = self.study
        state, running = study.state, study.training.running
        is_whole = study.trained and (state.finished or state.moved or not study.dataset.trains)
        is_ready = is_whole and not running
        self._use.disabled, self._use.button_style = not is_ready, "primary" * is_ready
        step = "Next: check the costs, and put the rule to use. Threshold can limit the reviews."
        if running:
            step = "The model is learning. Wait for it to finish."
        elif study.trained and not is_whole:
            step = "The model is only half trained. Next: press Train."
        elif not study.trained:
            step = "Next: say what a mistake and a review cost you, and press Train."
        self._step.value = message(step, "step")
