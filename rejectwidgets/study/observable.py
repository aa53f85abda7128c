"""Shows an immutable state as traits, so that observers see each change whole."""

from dataclasses import replace
from typing import Any, Self

import traitlets

from rejectwidgets.study.fitted import Fitted
from rejectwidgets.study.history import History
from rejectwidgets.study.run import Run
from rejectwidgets.study.selection import Selection
from rejectwidgets.study.state import State
from rejectwidgets.study.training import Training


class _OfState(traitlets.Any):
    """Reads the state's attribute of the same name; assigning calls the state's ``with_<name>``."""

    def __init__(self, change: str = "") -> None:
        super().__init__(read_only=not change)
        self._change = change

    def get(self, owner: Any, cls: type | None = None) -> Any:
        return getattr(owner.state, str(self.name))

    def set(self, owner: Any, value: object) -> None:
        if self._change:
            owner.change(getattr(owner.state, f"with_{self.name}")(value), self._change)


class _OfSelection(traitlets.Any):
    """The same for the selection, which is no part of the state: `undo` leaves it alone."""

    def get(self, owner: Any, cls: type | None = None) -> Any:
        return getattr(owner._selected, str(self.name))

    def set(self, owner: Any, value: object) -> None:
        before = owner._selected
        owner._selected = getattr(before, f"with_{self.name}")(value)
        owner._announce(_OfSelection, before, owner._selected)


class ObservableState(traitlets.HasTraits):
    """The base of `Study`: a state, the history of its changes, and the training that feeds it."""

    costs = _OfState("the change of costs")
    theta = _OfState("the change of θ")
    estimator = _OfState("the change of settings")
    calibration = _OfState("the change of calibration")
    workload = _OfState("the change of workload")
    threshold = _OfState()
    theta_source = _OfState()
    classifier = _OfState()
    fitted = _OfState()
    dataset = _OfState()
    selection = _OfSelection()
    selected_rows = _OfSelection()
    selected_case = _OfSelection()
    shown_step = traitlets.CInt(None, allow_none=True)

    def __init__(self, state: State) -> None:
        if state.fitted is not None:
            state.fitted.predictions("test")  # a model that can't read the rows says so now
        self._state = state
        self._selected = Selection(state.dataset.frame.index)
        self._replayed: tuple[State, int, Self] | None = None
        self.history = History()
        self.training = Training(self._begin, self._publish)
        self.training.follow(state)
        super().__init__()

    @classmethod
    def from_state(cls, state: State) -> Self:
        """Make a study that starts from a state, such as another study's."""
        study = cls.__new__(cls)
        ObservableState.__init__(study, state)
        return study

    @property
    def state(self) -> State:
        """All that the study knows now, immutable. Each ``with_…`` method gives the next state."""
        return self._state

    @property
    def shown(self) -> Self:
        """The study to draw: this one or, while `shown_step` is set, a copy as it was then."""
        state, step = self._state, self.shown_step
        if step is None:
            return self
        if self._replayed is None or self._replayed[:2] != (state, step):
            self._replayed = state, step, self.from_state(state.at_step(step))
        then = self._replayed[2]
        then._selected = self._selected
        return then

    @traitlets.validate("shown_step")
    def _check_step(self, proposal: traitlets.Bunch) -> int | None:
        step, n_steps = proposal.value, len(self.training.steps)
        if step is not None and not 0 <= step < n_steps:
            remedy = f"Give 0 to {n_steps - 1}, or None" if n_steps else "Train first"
            raise ValueError(f"The record of the last run has no step {step}. {remedy}.")
        return step

    def change(self, state: State, what: str) -> None:
        """Go to another state, in a step that `undo` can take back. `what` names it in words."""
        if state is not self._state:
            self.history.push(what, self._state)
            self._interrupt_for(state)
            self._enter(state)
            self._follow_edit()

    def undo(self) -> None:
        """Take back the last change of costs, θ, settings or model; that ends a run."""
        self._return_to(self.history.back(self._state))

    def redo(self) -> None:
        """Make the change again that `undo` last took back."""
        self._return_to(self.history.forward(self._state))

    def _return_to(self, state: State) -> None:
        self.training.abandon()
        self._enter(state)
        self._follow_edit()

    def _follow_edit(self) -> None:
        if self._state.behind:
            self.training.start()

    def _interrupt_for(self, state: State) -> None:
        if state.classifier is not self.classifier or state.base is not self._state.base:
            self.training.abandon()
        elif state.costs != self.costs:
            self.training.restart("the costs changed")
        elif state.estimator is not self.estimator:
            self.training.restart("the settings changed")

    def _begin(self) -> Run:
        run = self._state.new_run()
        # Now, though it may have no model to show for a while: Undo is to stop this run.
        if not self._state.behind:  # which is one step with its edit
            self.history.push("the training run", self._state)
        return run

    def _publish(self, fitted: Fitted, finished: bool) -> None:
        state = self._state.with_fitted(fitted, finished=finished)
        self._enter(replace(state, behind=True) if self._state.behind and not finished else state)

    def _enter(self, state: State) -> None:
        before, self._state, selected = self._state, state, self._selected
        if state.base.frame is not before.base.frame:  # the selection goes by position
            self._selected = Selection(state.base.frame.index)
            self._announce(_OfSelection, selected, self._selected)
        self.shown_step = None
        self.training.follow(state)
        self._announce(_OfState, before, state)

    def _announce(self, kind: type, before: State | Selection, after: State | Selection) -> None:
        for name, trait in self.traits().items():
            if isinstance(trait, kind):
                old, new = getattr(before, name), getattr(after, name)
                if old is not new and old != new:
                    change = {"name": name, "old": old, "new": new, "owner": self}
                    self.notify_change(traitlets.Bunch(change, type="change"))
