"""The answers of a study of confidence, in the order of their scores."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rejectwidgets.core.curves import Ranking
from rejectwidgets.study.state import State

MOST_BINS, BIN_ROWS = 12, 40


@dataclass(frozen=True, eq=False)
class ScoreRanks:
    """A place is the share of the answers that score lower, so that any scale can be drawn."""

    name: str  # of the score
    scores: np.ndarray  # the distinct ones, rising
    places: np.ndarray  # the middle of each one's answers
    chances: np.ndarray  # of being right, as calibrated
    bins: pd.DataFrame  # `place`, and the share that is `right`, from `low` to `high`
    reviewed: tuple[float, float]  # the places of the rejected ones; NaN where stakes mix them

    @classmethod
    def of(cls, state: State, part: str) -> "ScoreRanks":
        """Several scores are ranked by their combined confidence. Missing ones are left out."""
        decisions, inputs = state.decisions(part), state.trained.inputs
        name, score = "combined confidence", decisions.confidence
        if inputs.shape[1] == 1:
            name = str(inputs.columns[0])
            score = inputs.iloc[state.dataset.positions(part), 0].to_numpy(float)
        if decisions.predictions.far is not None:
            scored = ~decisions.predictions.far
            decisions, score = decisions.take(scored), score[scored]
        ranking, weights = Ranking(score), decisions.weights
        ends = ranking.totals(weights) / weights.sum()
        place = ranking.below(weights) / weights.sum()
        chances = np.diff(ranking.totals(weights * decisions.confidence)) / weights.sum()
        number = (place * np.clip(len(score) // BIN_ROWS, 1, MOST_BINS)).astype(int)
        right = ~decisions.wrong
        bins = [
            (
                decisions.mean(place, at),
                decisions.mean(right, at),
                *decisions.rate_interval(right, at, 0.95),
            )
            for at in (number == k for k in np.unique(number))
        ]
        reviewed = np.nan, np.nan
        if decisions.rejected.any() and not state.policy.stakes:
            at = np.flatnonzero(np.diff(ranking.totals(decisions.rejected)))
            reviewed = float(ends[at[0]]), float(ends[at[-1] + 1])
        table = pd.DataFrame(bins, columns=["place", "right", "low", "high"])
        middles = (ends[1:] + ends[:-1]) / 2
        return cls(name, ranking.keys[1:], middles, chances / np.diff(ends), table, reviewed)

    def landmarks(self, most: int) -> dict[float, float]:
        """Return the scores at some evenly spread places, by their place."""
        wanted = (np.arange(most) + 0.5) / most
        at = np.unique(np.abs(self.places - wanted[:, None]).argmin(axis=1))
        return dict(zip(self.places[at].tolist(), self.scores[at].tolist(), strict=True))
