"""The rows on a plane, and the sample of them that is drawn."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from rejectwidgets.analysis.decisions import Decisions

MOST_WHOLE, MOST_POINTS = 2000, 1000  # up to the first count all are drawn; beyond it, the second
MOST_SELECTED = 500  # a larger selection would distort the sample, and shows only within it

RIGHT, MISTAKE, REJECTION = range(3)


@dataclass(frozen=True, eq=False)
class Rows:
    """Some rows of a study. An argument named `at` holds indices into these."""

    positions: np.ndarray  # in the study's table
    truth: np.ndarray
    order: np.ndarray  # the indices, in the order that samples take them
    decisions: Decisions | None  # None before there is a model

    @property
    def decided(self) -> Decisions:
        assert self.decisions is not None
        return self.decisions

    @cached_property
    def outcomes(self) -> np.ndarray:
        if self.decisions is None:
            return np.full(len(self.truth), RIGHT, dtype=np.int8)
        wrong = self.decisions.cases.label != self.truth
        return np.where(self.decisions.rejected, np.int8(REJECTION), wrong)

    def find(self, positions: tuple[int, ...]) -> np.ndarray:
        """Return the indices of those positions that are among these rows."""
        return np.flatnonzero(np.isin(self.positions, positions))


@dataclass(frozen=True, eq=False)
class Sample:
    """The rows to draw, and how many they stand for."""

    at: np.ndarray
    available: int


def sample(rows: Rows, among: np.ndarray | None, wanted: np.ndarray) -> Sample:
    """Take some of the marked rows with no regard for their outcomes, and add the `wanted` ones."""
    order = rows.order if among is None else rows.order[among[rows.order]]
    wanted = wanted if among is None else wanted[among[wanted]]
    taken = order if len(order) <= MOST_WHOLE else order[:MOST_POINTS]
    return Sample(np.union1d(taken, wanted), len(order))


def stratified_order(truth: np.ndarray) -> np.ndarray:
    """Shuffle so that every beginning has the classes' proportions, and soon every class."""
    # A seed that no `random_state` equals: with the split's, the first rows would all train.
    shuffled = np.random.default_rng([0, 1]).permutation(len(truth))
    by_class = pd.Series(shuffled).groupby(truth[shuffled])
    ahead = (by_class.cumcount() / by_class.transform("size")).to_numpy()
    return shuffled[ahead.argsort(kind="stable")]
