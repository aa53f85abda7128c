"""The record of a training run, from which it can be replayed."""

from dataclasses import dataclass

from sklearn.base import BaseEstimator

MOST_STEPS = 100  # each holds a model


@dataclass(frozen=True, eq=False)
class RecordedStep:
    """The classifier as it was after one step, with its own `prototypes_` and `theta_`."""

    classifier: BaseEstimator
    stage: str

    @property
    def number(self) -> int:
        """Its row in the classifier's `history_`; 0 for a model that is fitted in one step."""
        return len(getattr(self.classifier, "history_", [None])) - 1


def recorded(steps: tuple[RecordedStep, ...], step: RecordedStep) -> tuple[RecordedStep, ...]:
    """Add a step, if it has a new model. A long run is thinned evenly, and keeps its ends."""
    if steps and step.number == steps[-1].number:
        return steps
    steps = (*steps, step)
    if len(steps) <= MOST_STEPS:
        return steps
    numbers = [one.number for one in steps]
    crowded = min(range(1, MOST_STEPS), key=lambda i: numbers[i + 1] - numbers[i - 1])
    return steps[:crowded] + steps[crowded + 1 :]
