"""What a policy made of some predictions and, where the truth is known, what came of it."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from rejectwidgets.analysis.predictions import Predictions
from rejectwidgets.analysis.review_value import ReviewValue
from rejectwidgets.analysis.reviewer import Answers
from rejectwidgets.analysis.threshold import Threshold
from rejectwidgets.core.costs import CostTable
from rejectwidgets.core.curves import Ranking, Sweep, share, sweep
from rejectwidgets.core.intervals import mean_interval, rate_interval
from rejectwidgets.core.labels import listed, plain
from rejectwidgets.core.rule import DECIMALS, Assessment, outcome_costs
from rejectwidgets.core.sampling import effective_units, size_biased_mean
from rejectwidgets.notices import EstimateWarning, InputError, Notice, warn

Interval = tuple[float, float]


@dataclass(frozen=True, eq=False, repr=False)
class Decisions:
    """What `Policy.apply` returns, for n rows and K classes."""

    predictions: Predictions
    table: CostTable
    threshold: Threshold
    priors: np.ndarray | None  # (K,): the class shares in use
    posterior: np.ndarray  # (n, K): under those priors
    cases: Assessment
    rejected: np.ndarray  # (n,)
    named_positive: Hashable = None
    review_value: ReviewValue | None = None

    @property
    def classes(self) -> np.ndarray:
        return self.predictions.classes

    @cached_property
    def positive(self) -> Hashable:
        """The class that a miss is about: as named, else the costliest to miss, else the rarest."""
        predictions, asked = self.predictions, self.threshold.constraint
        for named in (self.named_positive, asked and asked.positive):
            if named is not None:
                return named
        known, shares = np.arange(len(predictions.known_classes)), self.priors
        if shares is None:
            shares = predictions.class_counts
        if shares is None:
            shares = np.bincount(self.truth, predictions.weights, len(known))
        to_miss = np.round(self.table.errors.sum(axis=1) / self.table.scale, DECIMALS)[known]
        is_default = known == predictions.positive % len(self.classes)
        order = np.lexsort((~is_default, shares[known], shares[known] == 0, -to_miss))
        return plain(self.classes[order[0]])

    @property
    def confidence(self) -> np.ndarray:
        """The probability of each row's label."""
        return self.posterior[np.arange(len(self.posterior)), self.cases.label]

    @cached_property
    def doubt(self) -> np.ndarray:
        """Each row's doubt; infinite for far rows, which no θ accepts."""
        if self.predictions.far is None or self.table.reject is None:
            return self.cases.doubt
        return np.where(self.predictions.far, np.inf, self.cases.doubt)

    @cached_property
    def priority(self) -> np.ndarray:
        """What orders every queue and fills every capacity: the saving, with far rows first."""
        if self.table.reject is None:
            return np.full(len(self.rejected), np.nan)
        return (self.doubt - self.table.bayes_theta) * self.table.scale

    @property
    def saving(self) -> np.ndarray:
        """What each review is expected to save: the cost of the label less that of rejecting.

        NaN with no reject option, and for far rows, whose probabilities can't be trusted.
        """
        value = self.review_value
        saving = self.priority if value is None else value.saving(self.doubt)
        return np.where(np.isfinite(self.priority), saving, np.nan)

    @property
    def queue(self) -> np.ndarray:
        """The positions of the rejected rows, by falling priority; of equals, the earlier first."""
        rows = np.flatnonzero(self.rejected)
        return rows[np.argsort(-self.priority[rows], kind="stable")]

    def frame(self) -> pd.DataFrame:
        """Return the table that `rejectwidgets.decide` describes."""
        cases = self.cases
        expected = cases.label_cost
        if cases.reject_cost is not None:
            expected = np.where(self.rejected, cases.reject_cost, expected)
        columns = {
            "label": self.classes[cases.label],
            "rejected": self.rejected,
            "confidence": self.confidence,
            "doubt": cases.doubt,
            "expected_cost": expected,
        }
        return pd.DataFrame(columns, index=self.predictions.index)

    @property
    def truth(self) -> np.ndarray:
        """Each row's true class. What follows needs it."""
        if self.predictions.truth is None or not len(self.predictions):
            raise ValueError("There are no rows with a true class. Give at least one case.")
        return self.predictions.truth

    @cached_property
    def class_weights(self) -> np.ndarray:
        """What a row of each class counts for, under the priors in use."""
        if self.priors is None:
            return np.ones(len(self.classes))
        seen = np.bincount(self.truth, self.predictions.weights, len(self.classes))
        present = seen > 0
        if not present.all():
            cause = (
                f"y has no rows of {listed(self.classes[~present])}, so the figures leave out "
                f"{self.priors[~present].sum():.1%} of the cases in use."
            )
            warn(EstimateWarning(Notice("absent class", cause, "Add rows of every class.")))
        in_use = self.priors / self.priors[present].sum()
        return np.divide(in_use, seen / seen.sum(), out=np.ones(len(seen)), where=present)

    @cached_property
    def weights(self) -> np.ndarray:
        """What each row counts for; their mean is 1."""
        weights, own = self.class_weights[self.truth], self.predictions.weights
        return weights if own is None else weights * own / own.mean()

    def design(
        self, rows: np.ndarray | slice = slice(None)
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """Return the weights and the groups of some rows: how they were sampled."""
        groups = self.predictions.groups
        return self.weights[rows], None if groups is None else groups[rows]

    @property
    def effective_counts(self) -> dict[str, int]:
        """Count rejections and errors as in an unweighted, ungrouped sample that tells as much."""
        counts = dict.fromkeys(("rows", "rejected", "accepted", "errors"), 0)
        if not len(self.rejected):
            return counts
        for total, part, weights, marked in (
            ("rows", "rejected", self.weights, self.rejected),
            ("accepted", "errors", self.weights * ~self.rejected, self.wrong),
        ):
            if size := round(effective_units(weights, self.predictions.groups)):
                counts |= {total: size, part: round(size * np.average(marked, weights=weights))}
        return counts

    @property
    def unit_name(self) -> str:
        """What is drawn independently, in the plural."""
        return "rows" if self.predictions.groups is None else "groups"

    def take(self, rows: np.ndarray) -> "Decisions":
        """Return some of the rows, by position or by a mask. They keep their relative weights."""
        return replace(
            self,
            predictions=replace(self.predictions.take(rows), weights=self.weights[rows]),
            priors=None,
            posterior=self.posterior[rows],
            cases=self.cases.take(rows),
            rejected=self.rejected[rows],
        )

    @cached_property
    def wrong(self) -> np.ndarray:
        return self.cases.label != self.truth

    @cached_property
    def outcomes(self) -> tuple[np.ndarray, np.ndarray | None]:
        """What each row really costs if it is accepted, and if it is rejected."""
        table, stakes = self.table, self.predictions.stakes
        accepted, reviewed = outcome_costs(self.truth, self.cases.label, table, stakes)
        if reviewed is not None and self.answers is not None:
            reviewed = table.fees[self.truth] + self.answers.cost
        return accepted, reviewed

    @cached_property
    def answers(self) -> Answers | None:
        """What the reviewer really answered, where that is given."""
        if self.predictions.reviewer is None:
            return None
        return Answers.of(self.predictions, self.table, self.doubt, self.wrong, self.weights)

    def unpriced(self, rejected: np.ndarray | None = None) -> Notice | None:
        """Say why the reviewer's answers can't price the rejected rows; None where they can."""
        rejected, answers = self.rejected if rejected is None else rejected, self.answers
        if answers is None or not (rejected & ~answers.given).any():
            return None
        given, lacking = answers.given, rejected & np.isnan(answers.cost)
        remedy = "Get answers on a random sample of those rows too."
        if given.any() and not np.any(given & (self.predictions.reviewer == self.cases.label)):
            why = "every answer given differs from the model's, so they seem to be corrections only"
            lacking, remedy = rejected & ~given, "Fill in the answers that agreed with the model."
        elif not lacking.any():
            return None
        elif given.any() and np.ptp(self.wrong[given] * 1) == 0:
            side = "wrong" if self.wrong[given][0] else "right"
            why = f"there are answers only where the model was {side}"
        else:
            doubt = self.cases.doubt[lacking]
            why = f"too few rows of like doubt ({doubt.min():.3g} to {doubt.max():.3g}) have one"
            remedy += " Or take a θ that rejects only rows like the answered ones."
        cause = (
            f"The reviewer has no answer on {lacking.sum():,} of the rows to pass on, and the "
            f"other answers can't stand in: {why}."
        )
        return Notice("missing answers", cause, remedy)

    def check_priced(self, rejected: np.ndarray | None = None) -> None:
        if notice := self.unpriced(rejected):
            raise InputError(notice)

    @cached_property
    def paid(self) -> np.ndarray:
        """What each row really costs."""
        accepted, reviewed = self.outcomes
        return accepted if reviewed is None else np.where(self.rejected, reviewed, accepted)

    @property
    def own_stakes(self) -> np.ndarray | None:
        """Each row's stake, for its true class."""
        stakes = self.predictions.stakes
        return None if stakes is None else stakes[np.arange(len(stakes)), self.truth]

    @property
    def possible_costs(self) -> np.ndarray:
        """What each action could cost a case of each class, in a row for each class.

        A class's stake is the size-biased mean of its accepted rows', and at least its mean: the
        errors that a sample lacks matter most where the stakes are high.
        """
        classes, own = np.arange(len(self.classes)), self.own_stakes
        typical = None
        if own is not None:
            accepted = own * ~self.rejected
            rows, total, exposed, squares = (
                np.bincount(self.truth, column, len(classes))
                for column in (None, own, accepted, accepted**2)
            )
            large = squares / np.where(exposed, exposed, 1)
            typical = np.diag(np.maximum(total / np.maximum(rows, 1), large))
        labels, reviewed = outcome_costs(classes, classes[:, None], self.table, typical)
        if reviewed is None:
            return labels.T
        if self.answers is None:
            return np.column_stack([labels.T, reviewed])
        regret = labels.T - np.diag(self.table.matrix)[:, None]
        return np.column_stack([labels.T, self.table.fees[:, None] + regret])

    def mean(self, values: np.ndarray, among: np.ndarray) -> float:
        """Return the weighted mean over the marked rows; NaN where there are none."""
        weights = self.weights * among
        return float(share((weights * values).sum(), weights.sum()))

    def rate_interval(self, marked: np.ndarray, among: np.ndarray, confidence: float) -> Interval:
        weights, groups = self.design(among)
        inflation = self.predictions.inflation
        return rate_interval(marked[among].astype(float), weights, confidence, groups, inflation)

    @cached_property
    def _leverage(self) -> np.ndarray | None:
        if self.answers is None or self.answers.given[self.rejected].all():
            return None
        return self.answers.leverage(self.rejected, self.weights)

    @property
    def paid_for_intervals(self) -> np.ndarray:
        """Values with the mean of `paid`, and the variance that missing answers give it."""
        if self.answers is None or self._leverage is None:
            return self.paid
        return self.paid + self._leverage * self.answers.deviations(self.weights)

    def cost_interval(self, paid: np.ndarray, possible: np.ndarray, confidence: float) -> Interval:
        """Return an interval for the mean of `paid`, given what is `possible` for each class."""
        weights, groups = self.design()
        own = self.predictions.weights
        heavy_row = 1.0 if own is None else size_biased_mean(own) / own.mean()
        if self._leverage is not None:
            heavy_row *= 1 + size_biased_mean(self._leverage)
        heavy, inflation = heavy_row * self.class_weights[:, None], self.predictions.inflation
        return mean_interval(paid, weights, possible, heavy, confidence, groups, inflation)

    @cached_property
    def ranking(self) -> Ranking:
        return Ranking(self.doubt)

    @cached_property
    def sweep(self) -> Sweep:
        return sweep(self.ranking, self.wrong, self.weights, *self.outcomes)
