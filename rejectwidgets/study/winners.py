"""Which of several models is cheapest, as the cost of an error runs from small to large."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from rejectwidgets.core.costs import Costs

SPAN = 100  # the costs that are tried reach at least this factor to either side of the present one
N_TRIED, N_HALVINGS = 25, 5

Prices = Callable[[Costs], pd.Series]  # each model's cost per case, its fee included


@dataclass(frozen=True, eq=False)
class Winners:
    """`costs` has a row for each cost of an error that was tried, and a column a model."""

    costs: pd.DataFrame
    ranges: list[tuple[str, float, float]]  # a model, and the costs between which it is cheapest

    @classmethod
    def find(cls, prices: Prices, costs: Costs, fees: Iterable[float]) -> "Winners":
        """Try costs evenly on a log scale, and close in on each change by bisection."""
        right, present = _right_and_dearest(costs)
        gaps = np.diff(np.unique([0.0, *fees]))
        low = min((present - right) / SPAN, gaps.min(initial=math.inf))
        high = max((present - right) * SPAN, gaps.sum() * SPAN**1.5)
        tried: dict[float, pd.Series] = {}

        def winner(error: float) -> str:
            if error not in tried:
                tried[error] = prices(with_error_cost(costs, error))
            return str(tried[error].round(12).fillna(math.inf).idxmin())

        grid = np.union1d(right + np.geomspace(low, high, N_TRIED), [present]).tolist()
        changes = [(winner(grid[0]), grid[0])]
        for below, end in pairwise(grid):
            while (leader := changes[-1][0]) != winner(end):
                above = end
                for _ in range(N_HALVINGS):
                    middle = right + math.sqrt((below - right) * (above - right))
                    below, above = (middle, above) if winner(middle) == leader else (below, middle)
                lead, lag = (
                    abs(tried[e][leader] - tried[e][winner(above)]) for e in (below, above)
                )
                share = np.nan_to_num(lead / (lead + lag or 1), nan=0.5)
                changes.append((winner(above), float(below + share * (above - below))))
                below = above
        ends = [*(start for _, start in changes[1:]), grid[-1]]
        ranges = [(name, start, end) for (name, start), end in zip(changes, ends, strict=True)]
        return cls(pd.DataFrame(tried).T.sort_index(), ranges)

    def of(self, model: str) -> list[tuple[float, float]]:
        """Return a model's ranges, to three digits."""
        own = (ends for name, *ends in self.ranges if name == model)
        return [(float(f"{start:.3g}"), float(f"{end:.3g}")) for start, end in own]


def error_cost(costs: Costs) -> float:
    """Return the cost of an error; of a matrix, that of the dearest."""
    return _right_and_dearest(costs)[1]


def with_error_cost(costs: Costs, error: float) -> Costs:
    """Give the dearest error another cost, and keep the others in proportion."""
    if costs.matrix is None:
        return Costs(error, costs.reject, costs.correct or 0.0, reviewer_error=costs.reviewer_error)
    (right, present), matrix = _right_and_dearest(costs), np.array(costs.matrix)
    best = matrix.min(axis=1, keepdims=True)
    matrix = best + (matrix - best) * (error - right) / (present - right)
    return Costs.from_matrix(
        matrix, costs.reject, labels=costs.labels, reviewer_error=costs.reviewer_error
    )


def _right_and_dearest(costs: Costs) -> tuple[float, float]:
    """Return the least and the most that the class with the dearest error can cost."""
    matrix = np.array(costs.matrix or [[costs.correct, costs.error]], dtype=float)
    row = matrix[np.ptp(matrix, axis=1).argmax()]
    return float(row.min()), float(row.max())
