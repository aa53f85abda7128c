"""Labelled rows, checked and assessed: where every evaluation starts."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rejectwidgets.analysis.inputs import (
    index_of,
    read_far,
    read_priors,
    read_scores,
    read_stakes,
    read_truth,
)
from rejectwidgets.core.costs import Costs, CostTable, check_costs
from rejectwidgets.core.curves import Sweep, sweep
from rejectwidgets.core.labels import listed
from rejectwidgets.core.rule import Assessment, assess, outcome_costs, shift_priors


@dataclass(frozen=True, eq=False)
class Sample:
    """n rows with their truth, before θ is applied. It shares no array with the caller."""

    classes: np.ndarray
    index: pd.Index | None
    truth: np.ndarray  # (n,): indices into classes
    posterior: np.ndarray  # (n, K): under the priors in use
    table: CostTable
    cases: Assessment
    stakes: np.ndarray | None
    far: np.ndarray | None
    class_weights: np.ndarray  # (K,): what a row of each class counts for

    @cached_property
    def weights(self) -> np.ndarray:
        """What each row counts for; their mean is 1."""
        return self.class_weights[self.truth]

    @cached_property
    def wrong(self) -> np.ndarray:
        return self.cases.label != self.truth

    @cached_property
    def outcomes(self) -> tuple[np.ndarray, np.ndarray | None]:
        """What each row really costs if it is accepted, and if it is rejected."""
        return outcome_costs(self.truth, self.cases.label, self.table, self.stakes)

    @property
    def possible_costs(self) -> np.ndarray:
        """What each action would cost a case of each class, at that class's mean stake."""
        classes = np.arange(len(self.classes))
        typical = None
        if self.stakes is not None:
            own = self.stakes[np.arange(len(self.truth)), self.truth]
            rows = np.bincount(self.truth, minlength=len(classes))
            typical = np.diag(np.bincount(self.truth, own, len(classes)) / np.maximum(rows, 1))
        labels, reviewed = outcome_costs(classes, classes[:, None], self.table, typical)
        return labels.T if reviewed is None else np.column_stack([labels.T, reviewed])

    @cached_property
    def doubt(self) -> np.ndarray:
        """Each row's doubt; infinite for far rows, which no θ accepts."""
        if self.far is None or self.table.reject is None:
            return self.cases.doubt
        return np.where(self.far, np.inf, self.cases.doubt)

    @cached_property
    def sweep(self) -> Sweep:
        return sweep(self.doubt, self.wrong, self.weights, *self.outcomes)


def read_sample(
    y: Any,
    proba: Any,
    costs: Costs | None,
    labels: Iterable[Any] | None,
    stakes: Any,
    priors: Mapping[Any, float] | None,
    sample_priors: Mapping[Any, float] | None,
    far: Any,
) -> Sample:
    """Check the arguments that `evaluate` and `choose_threshold` share."""
    costs = check_costs(costs)
    scores = read_scores(proba, labels, costs)
    classes, truth = scores.classes, read_truth(y, scores)
    if not len(truth):
        raise ValueError("y and proba have no rows. Give at least one case.")
    table = costs.table(classes)
    if priors is None:
        posterior, class_weights = scores.proba.copy(), np.ones(len(classes))
    else:
        in_use = read_priors(priors, classes)
        seen = np.bincount(truth, minlength=len(classes)) / len(truth)
        posterior = shift_priors(scores.proba, in_use / _learned_on(sample_priors, seen, classes))
        class_weights = _class_weights(in_use, seen, classes)
    factors = read_stakes(stakes, scores)
    cases = assess(posterior, table, factors)
    index = index_of(y) if scores.index is None else scores.index
    far = read_far(far, scores)
    return Sample(classes, index, truth, posterior, table, cases, factors, far, class_weights)


def _learned_on(sample_priors: Any, seen: np.ndarray, classes: np.ndarray) -> np.ndarray:
    if sample_priors is not None:
        return read_priors(sample_priors, classes, "sample_priors")
    if not seen.all():
        raise ValueError(
            f"y has no rows of {listed(classes[seen == 0])}, so its class shares can't stand for "
            "those that proba was learned on. Give them as sample_priors=."
        )
    return seen


def _class_weights(in_use: np.ndarray, seen: np.ndarray, classes: np.ndarray) -> np.ndarray:
    present = seen > 0
    if not present.all():
        warnings.warn(
            f"y has no rows of {listed(classes[~present])}, so the figures leave out "
            f"{in_use[~present].sum():.1%} of the cases in use. Add rows of every class.",
            stacklevel=4,
        )
    return np.divide(in_use / in_use[present].sum(), seen, out=np.ones(len(seen)), where=present)
