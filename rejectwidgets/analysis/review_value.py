"""What a review is worth at each doubt, as a reviewer's answers on the tuning rows show it."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, repr=False)
class ReviewValue:
    """Steps of doubt, each up to and including its edge; the last has no end.

    `costs` is what the reviewer's answer is expected to add to the fee, and `savings` what a
    review saves after both.
    """

    edges: tuple[float, ...]
    costs: tuple[float, ...]
    savings: tuple[float, ...]

    def __post_init__(self) -> None:
        if not len(self.edges) + 1 == len(self.costs) == len(self.savings):
            raise ValueError("the steps of the reviewer's costs don't fit each other")

    def cost(self, doubt: np.ndarray) -> np.ndarray:
        return np.array(self.costs)[np.searchsorted(self.edges, doubt)]

    def saving(self, doubt: np.ndarray) -> np.ndarray:
        return np.array(self.savings)[np.searchsorted(self.edges, doubt)]
