"""The rows on a plane, and the sample of them that is drawn."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from rejectwidgets.analysis.decisions import Decisions

MOST_POINTS = 1000
LEAST_RIGHT = 500  # right cases are drawn, even where the others leave no room for so many
# Mistakes and rejections are all drawn up to the first count. Beyond it they are sampled, down to
# the second: their larger symbols would hide the regions.
MOST_FLAGGED, SAMPLED_FLAGGED = 1000, 400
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
    """The rows to draw, and how many of each outcome were taken of how many."""

    at: np.ndarray
    taken: list[int]
    available: list[int]


def sample(rows: Rows, in_view: np.ndarray | None, wanted: np.ndarray) -> Sample:
    """Take mistakes and rejections before the rest, and add the `wanted` rows."""
    order = rows.order if in_view is None else rows.order[in_view[rows.order]]
    outcomes = rows.outcomes[order]
    strata = [order[outcomes == outcome] for outcome in (RIGHT, MISTAKE, REJECTION)]
    right, mistakes, rejections = available = [len(stratum) for stratum in strata]
    room = MOST_FLAGGED if mistakes + rejections <= MOST_FLAGGED else SAMPLED_FLAGGED
    mistakes = min(mistakes, max(room // 2, room - rejections))
    rejections = min(rejections, room - mistakes)
    right = min(right, max(LEAST_RIGHT, MOST_POINTS - mistakes - rejections))
    taken = [right, mistakes, rejections]
    wanted = wanted if in_view is None else wanted[in_view[wanted]]
    parts = [stratum[:count] for stratum, count in zip(strata, taken, strict=True)]
    return Sample(np.unique(np.concatenate([*parts, wanted])), taken, available)


def stratified_order(truth: np.ndarray) -> np.ndarray:
    """Shuffle so that every beginning has the classes' proportions, and soon every class."""
    # A seed that no `random_state` equals: with the split's, the first rows would all train.
    shuffled = np.random.default_rng([0, 1]).permutation(len(truth))
    by_class = pd.Series(shuffled).groupby(truth[shuffled])
    ahead = (by_class.cumcount() / by_class.transform("size")).to_numpy()
    return shuffled[ahead.argsort(kind="stable")]
