"""What a reviewer's real answers cost, also where only some rows have one."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rejectwidgets.analysis.predictions import NO_ANSWER, Predictions
from rejectwidgets.core.costs import CostTable
from rejectwidgets.core.curves import Ranking

STRATUM_ANSWERS = 20  # the answers of like doubt whose mean stands in for a missing one
FEWEST_ANSWERS = 5
REACH = 15  # an answer speaks for rows up to this many usual gaps between answers away


@dataclass(frozen=True, eq=False)
class Answers:
    """The reviewer's answers to n rows.

    A row without one takes the mean of answered rows of like doubt on which the model was as right
    or wrong. That is sound where rows were picked for review at random, by their doubt, or by
    whether the model erred. Where there are no such rows, its figures are NaN.
    """

    given: np.ndarray  # (n,): marks the rows that have an answer
    wrong: np.ndarray  # (n,): 1 or 0; for the others a share
    cost: np.ndarray  # (n,): beyond that of the right label, and without the fee
    stratum: np.ndarray  # (n,): which rows stand in for each other; −1 where none do
    stakes: np.ndarray  # (n,)

    @classmethod
    def of(
        cls,
        predictions: Predictions,
        table: CostTable,
        doubt: np.ndarray,
        model_wrong: np.ndarray,
        weights: np.ndarray,
    ) -> "Answers":
        truth, answer = predictions.truth, predictions.reviewer
        assert truth is not None and answer is not None
        given, wrong = answer != NO_ANSWER, (answer != truth).astype(float)
        regret = table.matrix[truth, answer] - table.matrix[truth, truth]
        stratum, stakes = np.full(len(truth), -1), np.ones(len(truth))
        if not given.all():
            for side in (0, 1):
                rows = np.flatnonzero((model_wrong == side) & (weights > 0))
                found = _strata(doubt[rows], given[rows])
                stratum[rows] = np.where(found < 0, -1, 2 * found + side)
            wrong, regret = (
                np.where(given, v, np.where(weights > 0, _means(v, weights * given, stratum), 0))
                for v in (wrong, regret)
            )
        if predictions.stakes is not None:
            stakes = predictions.stakes[np.arange(len(truth)), truth]
            errors = np.where(given, table.errors[truth, answer], regret)
            regret = regret + (stakes - 1) * errors
        return cls(given, wrong, regret, stratum, stakes)

    def leverage(self, rejected: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return how many rejected rows without an answer each answer stands in for."""
        answered, lacking = weights * self.given, weights * (rejected & ~self.given) * self.stakes
        share = _means(lacking, np.ones(len(weights)), self.stratum) / _means(
            answered, np.ones(len(weights)), self.stratum
        )
        return np.nan_to_num(share) * self.given

    def deviations(self, weights: np.ndarray) -> np.ndarray:
        """Return how far each answer's cost, at unit stakes, is from the mean of its stratum."""
        unit = self.cost / np.where(self.stakes, self.stakes, 1)
        return np.nan_to_num(unit - _means(np.nan_to_num(unit), weights * self.given, self.stratum))


def _means(values: np.ndarray, weights: np.ndarray, stratum: np.ndarray) -> np.ndarray:
    """Give each row the weighted mean of its stratum."""
    totals, sizes = (np.bincount(stratum + 1, v) for v in (weights * values, weights))
    sizes[0] = 0
    return (totals / np.where(sizes, sizes, np.nan))[stratum + 1]


def _strata(doubt: np.ndarray, given: np.ndarray) -> np.ndarray:
    """Group the answers by doubt, and give each other row the nearest one's group, if in reach."""
    if given.sum() < FEWEST_ANSWERS:
        return np.full(len(doubt), -1)
    rank = Ranking(doubt).below(np.ones(len(doubt)))
    answered = np.sort(rank[given])
    n_strata = max(len(answered) // STRATUM_ANSWERS, 1)
    own = answered.searchsorted(answered) * n_strata // len(answered)  # ties stay together
    grouped = pd.Series(answered).groupby(own)
    gap = (grouped.transform("max") - grouped.transform("min") + 1) / grouped.transform("size")
    nearest = ((answered[1:] + answered[:-1]) / 2).searchsorted(rank)
    in_reach = np.abs(rank - answered[nearest]) <= REACH * np.maximum(gap.to_numpy()[nearest], 1)
    return np.where(in_reach, own[nearest], -1)
