"""The states that a study can go back to, and forward to again."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from rejectwidgets.study.state import State

MOST_STEPS = 20  # each may hold a model and its predictions


class History:
    """What `Study.history` holds."""

    def __init__(self) -> None:
        self._steps: deque[tuple[str, State]] = deque(maxlen=MOST_STEPS)
        self._undone: list[tuple[str, State]] = []
        self._amending = False

    @property
    def last(self) -> str:
        """What `Study.undo` would take back, in words; empty where there is nothing."""
        return self._steps[-1][0] if self._steps else ""

    @property
    def undone(self) -> str:
        """The same for `Study.redo`."""
        return self._undone[-1][0] if self._undone else ""

    @property
    def states(self) -> list[State]:
        """The earlier states, the latest first."""
        return [state for _, state in reversed(self._steps)]

    @contextmanager
    def amending(self) -> Iterator[None]:
        """Count the changes inside as part of the one before, as the moves of one drag."""
        was, self._amending = self._amending, True
        try:
            yield
        finally:
            self._amending = was

    def push(self, what: str, before: State) -> None:
        self._undone.clear()
        if not (self._amending and what == self.last):
            self._steps.append((what, before))

    def back(self, present: State) -> State:
        if not self._steps:
            raise ValueError("There is nothing to undo: the study has not been changed.")
        what, before = self._steps.pop()
        self._undone.append((what, present))
        return before

    def forward(self, present: State) -> State:
        if not self._undone:
            raise ValueError("There is nothing to redo: the last change was not an undo.")
        what, after = self._undone.pop()
        self._steps.append((what, present))
        return after
