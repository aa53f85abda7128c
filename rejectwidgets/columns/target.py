"""What an encoding may know of the classes, and the folds that keep a row from its own."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rejectwidgets.core.splits import Fold, Splitter

N_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Target:
    """The classes of the train rows, all of which occur."""

    splitter: Splitter
    weights: np.ndarray  # with mean 1
    names: tuple[str, ...]  # of the classes

    @classmethod
    def of(cls, splitter: Splitter, classes: np.ndarray, weights: np.ndarray | None) -> Target:
        seen, truth = np.unique(splitter.truth, return_inverse=True)
        weights = np.ones(len(truth)) if weights is None else weights / weights.mean()
        names = tuple(map(str, classes[seen]))
        return cls(Splitter(truth, splitter.groups, splitter.times), weights, names)

    @property
    def truth(self) -> np.ndarray:
        return self.splitter.truth

    @property
    def outputs(self) -> tuple[str, ...]:
        """The classes that get a score. Of two, the second says all."""
        return self.names[1:] if len(self.names) == 2 else self.names

    @cached_property
    def shares(self) -> np.ndarray:
        return np.bincount(self.truth, self.weights) / len(self.truth)

    @cached_property
    def folds(self) -> list[Fold]:
        """Those for cross-fitting. A row that none holds out is encoded as an unseen value is."""
        folds = self.splitter.folds(N_FOLDS, seed=0, every_class=False)
        return [fold for fold in folds if np.ptp(self.truth[fold.train]) > 0]
