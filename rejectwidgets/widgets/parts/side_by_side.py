"""Other models beside the explorer's own, on the same points, costs and window."""

import asyncio
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, partial

import ipywidgets as w
from sklearn.base import BaseEstimator

from rejectwidgets.estimators.lecture import lecture_classifiers, objective_classifiers
from rejectwidgets.study.rivals import IN_USE, OWN, Rivals, named_models
from rejectwidgets.study.study import Study
from rejectwidgets.widgets.parts.controls import row, show, toggle
from rejectwidgets.widgets.parts.panel import Panel
from rejectwidgets.widgets.parts.region_pane import Pane
from rejectwidgets.widgets.parts.text import shortened

Models = Mapping[str, object] | Iterable[str] | None


class SideBySide:
    """Offers the models, and trains the chosen ones: again after each edit of the points."""

    def __init__(self, study: Study, models: Models) -> None:
        self._study, self._models = study, {} if models is None else named_models(study, models)
        self._models.pop(IN_USE, None)
        self._ticks: dict[str, w.ToggleButton] = {}
        self._panes: dict[str, Pane] = {}
        self._named: tuple[object, str] = None, OWN
        self._task: asyncio.Task[None] | None = None
        tooltip = "See other models on the same points and costs"
        self.toggle = toggle("Side by side", tooltip, bool(self._models))
        show(self.toggle, bool(self._models) or study.estimator is not None)
        self.box = row(grid_gap="0").add_class("rw-chips")
        for name in self._models:  # at once, so that a still picture has them too
            if name in self.rivals.waiting:
                self.rivals.train(name)

    @cached_property
    def rivals(self) -> Rivals:
        return Rivals(self._study, self._usual | self._models)

    @cached_property
    def _usual(self) -> dict[str, BaseEstimator]:
        if self._study.estimator is None:
            return {}
        seed = self._study.dataset.partition.random_state
        return {**lecture_classifiers(seed), **objective_classifiers(seed)}

    def name_of(self, estimator: object) -> str:
        """Name the study's own model as its button does, where it has one."""
        if self._named[0] is not estimator:
            alike = (name for name, model in self._usual.items() if repr(model) == repr(estimator))
            self._named = estimator, next(alike, OWN)
        return self._named[1]

    def connect(self, panel: Panel, listen: Callable[[Pane], None]) -> None:
        self._panel, self._listen = panel, listen
        panel.on(self.toggle, lambda _: None)

    def panes(self, then: Callable[[], None]) -> list[Pane]:
        """Return the chosen models' panes. Call `then` whenever a waiting one has been trained."""
        show(self.box, self.toggle.value)
        if not self.toggle.value:
            return []
        if not self._ticks:
            self._offer()
        if self._waiting() and self._task is None:
            try:
                self._task = asyncio.get_running_loop().create_task(self._train(then))
            except RuntimeError:  # a script has no loop, and waits
                for name in self._waiting():
                    self.rivals.train(name)
        for name in self._chosen():
            if name not in self._panes:
                pane = self._panes[name] = Pane(self._study, name)
                self._panel.on(pane.take, partial(self.rivals.hand_over, name))
                self._listen(pane)
        return [self._panes[name] for name in self._chosen()]

    def stop(self) -> None:
        if self._task is not None:
            self._task.cancel()

    def _offer(self) -> None:
        for name in dict.fromkeys([*self._models, *self.rivals.offered]):
            if name != IN_USE:  # it has costs of its own
                self._ticks[name] = toggle(shortened(name), f"Show {name}", name in self._models)
                self._panel.on(self._ticks[name], lambda _: None)
        self.box.children = [*self._ticks.values()]

    def _chosen(self) -> list[str]:
        return [name for name, tick in self._ticks.items() if tick.value and self.toggle.value]

    def _waiting(self) -> list[str]:
        waiting = [] if self._study.dataset.needs_points else self.rivals.waiting
        return [name for name in self._chosen() if name in waiting]

    async def _train(self, then: Callable[[], None]) -> None:
        while waiting := self._waiting():
            steps, rows = self.rivals.steps(waiting[0]), self._study.state.base
            # In a thread, so that the kernel answers however long one fit takes.
            while waiting[0] in self._chosen() and rows is self._study.state.base:
                if await asyncio.to_thread(next, steps, None) is None:
                    break
            then()
        self._task = None
