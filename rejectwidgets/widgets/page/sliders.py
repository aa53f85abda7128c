"""The page's sliders. Each position is a change of the study's state."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np

from rejectwidgets.analysis.wording import written
from rejectwidgets.core.costs import Costs
from rejectwidgets.study.sensitivity import with_factor
from rejectwidgets.study.state import State

REVIEW_FACTORS = (0.125, 0.25, 0.4, 0.5, 0.75, 1, 1.25, 1.5, 2, 2.5, 4)
ERROR_FACTORS = (0.25, 0.5, 1, 2, 4)
MOST_STEPS = 9  # besides the present model


@dataclass(frozen=True, eq=False)
class Position:
    label: str
    change: Callable[[State], State] | None  # None where the study is now


@dataclass(frozen=True)
class Slider:
    name: str
    positions: tuple[Position, ...]
    plays: bool = False

    @property
    def start(self) -> int:
        return [position.change for position in self.positions].index(None)

    def thinned(self) -> "Slider":
        """Keep every other position, and with them the study's own."""
        return replace(self, positions=self.positions[self.start % 2 :: 2])


def sliders_of(state: State) -> list[Slider]:
    """Return the run's slider and the costs', in the order in which their changes apply."""
    costs, sliders = state.costs, [_run(state), _errors(state)]
    if costs.reject is not None and np.any(costs.reject):
        review = partial(with_factor, name="reject", at=())
        sliders.append(_of_cost("A review costs", costs.reject, REVIEW_FACTORS, review))
    return [slider for slider in sliders if len(slider.positions) > 1]


def _run(state: State) -> Slider:
    steps = state.trained.steps
    last = 0 if state.dataset.folds else len(steps) - 1  # the folds' figures have no steps
    # Most is learned early, so the steps are closest there.
    chosen = np.unique((np.linspace(0, 1, MOST_STEPS + 1) ** 1.7 * max(last, 0)).round())[:-1]
    at_step = lru_cache(1)(lambda now, i: now.at_step(i).with_costs(now.costs))
    earlier = [Position(f"step {steps[i].number}", partial(at_step, i=i)) for i in map(int, chosen)]
    now = Position("done" if state.finished else "now", None)
    return Slider("Training", (*earlier, now), plays=True)


def _errors(state: State) -> Slider:
    """Of two classes, vary a miss alone, since that moves the border between them."""
    classes, table = state.base.classes.tolist(), state.costs.table(state.base.classes)
    wrong = ~np.eye(len(classes), dtype=bool)
    name, cells = "A wrong answer costs", wrong
    if len(classes) == 2 and not (state.dataset.of_confidence or state.base.unseen):
        positive = state.decisions("test").positive
        name, cells = f"Missing “{positive}” costs", wrong & [[k == positive] for k in classes]

    def scaled(costs: Costs, factor: float) -> Costs:
        if costs.matrix is None and cells is wrong:
            return with_factor(costs, factor, "error", ())
        labels = list(costs.labels or classes)
        order = np.ix_(*[[classes.index(label) for label in labels]] * 2)
        matrix = np.where(cells, factor * table.matrix, table.matrix)[order]
        rate = costs.reviewer_error
        return Costs.from_matrix(matrix, costs.reject, labels=labels, reviewer_error=rate)

    values = table.matrix[cells]
    return _of_cost(name, values, ERROR_FACTORS if values.any() else (1,), scaled)


def _of_cost(
    name: str,
    values: np.ndarray | tuple[float, ...] | float,
    factors: tuple[float, ...],
    scaled: Callable[[Costs, float], Costs],
) -> Slider:
    def change(state: State, factor: float) -> State:
        return state.with_costs(scaled(state.costs, factor))

    def label(factor: float) -> str:
        ends = (written(factor * end(values)) for end in (np.min, np.max))
        return " to ".join(dict.fromkeys(ends))

    positions = (Position(label(f), None if f == 1 else partial(change, factor=f)) for f in factors)
    return Slider(name, tuple(positions))
