"""The states that a study can go back to."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from rejectwidgets.study.state import State

MOST_STEPS = 20  # each may hold a model and its predictions


class History:
    """What `Study.history` holds."""

    def __init__(self) -> None:
        self._steps: deque[tuple[str, State]] = deque(maxlen=MOST_STEPS)
        self._amending = False

    @property
    def last(self) -> str:
        """What `Study.undo` would take back, in words; empty where there is nothing."""
        return self._steps[-1][0] if self._steps else ""

    @contextmanager
    def amending(self) -> Iterator[None]:
        """Count the changes inside as part of the one before, as the moves of one drag."""
        was, self._amending = self._amending, True
        try:
            yield
        finally:
            self._amending = was

    def push(self, what: str, before: State) -> None:
        if not (self._amending and what == self.last):
            self._steps.append((what, before))

    def pop(self) -> State:
        if not self._steps:
            raise ValueError("There is nothing to undo: the study has not been changed.")
        return self._steps.pop()[1]
