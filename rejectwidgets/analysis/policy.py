"""A policy turns predictions into decisions."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rejectwidgets.analysis.decisions import Decisions
from rejectwidgets.analysis.inputs import read_priors, read_theta, read_thetas, with_arguments
from rejectwidgets.analysis.predictions import RIGHT, Predictions
from rejectwidgets.analysis.review_value import ReviewValue
from rejectwidgets.analysis.threshold import Theta, Threshold, bayes_threshold, theta_by_class
from rejectwidgets.core.costs import Costs, differ_by_class
from rejectwidgets.core.labels import listed
from rejectwidgets.core.rule import Assessment, assess, shift_priors
from rejectwidgets.data.names import select_columns
from rejectwidgets.notices import InputError, Notice


@dataclass(frozen=True)
class Policy:
    """Costs, θ, priors and stakes: all that decides, besides the model."""

    costs: Costs
    threshold: Threshold | None = None  # None stands for the Bayes value
    priors: Mapping[Any, float] | None = None  # each class's share in use
    sample_priors: Mapping[Any, float] | None = None  # the shares that the model learned under
    stakes: Mapping[Any, Hashable] | None = None  # a column's name for some true classes
    positive: Hashable = None  # the class that a miss is about, where the user named one
    review_value: ReviewValue | None = None  # from a reviewer's answers, at these costs

    @property
    def stake_columns(self) -> list[Hashable]:
        return list(dict.fromkeys((self.stakes or {}).values()))

    def threshold_for(self, classes: np.ndarray) -> Threshold:
        return self.threshold or bayes_threshold(self.costs, classes)

    def attached(self, predictions: Predictions, rows: pd.DataFrame) -> Predictions:
        """Add what `apply` needs to the predictions of some rows: their stakes, and the shares."""
        pairs = (self.stakes or {}).items()
        stakes = {label: select_columns(rows, [name]).iloc[:, 0] for label, name in pairs}
        return with_arguments(predictions, stakes=stakes or None, sample_priors=self.sample_priors)

    def apply(self, predictions: Predictions) -> Decisions:
        """Give each row its cheapest label, and mark those that a person should see."""
        self.check_unseen(predictions.unseen, predictions.known_classes)
        table = self.costs.table(predictions.classes)
        threshold = self.threshold_for(predictions.classes)
        posterior, priors = predictions.proba, None
        if self.priors is not None:
            priors = read_priors(self.priors, predictions.classes)
            posterior = shift_priors(posterior, priors / _learned_under(predictions))
        only = RIGHT if predictions.of_confidence else None
        cases, value = assess(posterior, table, predictions.stakes, only), self.review_value
        if value is not None and table.reject is not None:
            cases = replace(cases, reject_cost=posterior @ table.fees + value.cost(cases.doubt))
        rejected = _rejected(cases, threshold, predictions)
        return Decisions(
            predictions, table, threshold, priors, posterior, cases, rejected, self.positive, value
        )

    def check_unseen(self, unseen: tuple[Hashable, ...], known: np.ndarray) -> None:
        """Refuse true labels that the model doesn't know, unless the policy can price them."""
        if not unseen:
            return
        cause = f"There are the unknown labels {listed(unseen)}: the model knows {listed(known)}"
        if differ_by_class(self.costs):
            cause += ", and costs that differ by class don't say what the others cost."
            remedy = "Correct them, or leave those rows out. Or use {code}."
            raise InputError(
                Notice("unseen", cause, remedy, {"code": "Costs(error=..., reject=...)"})
            )
        if self.priors is not None:
            raise ValueError(
                f"{cause}, and the priors give the others no share. Correct them, or leave out "
                "those rows or the priors."
            )


def read_threshold(theta: object, classes: np.ndarray | None = None) -> Threshold | None:
    """Check a caller's θ: a number or, where `classes` are given, one for each of them."""
    if classes is not None and hasattr(theta, "keys"):
        return Threshold(read_thetas(theta, classes))
    return None if theta is None else Threshold(read_theta(theta))


def _rejected(cases: Assessment, threshold: Threshold, predictions: Predictions) -> np.ndarray:
    def at(theta: Theta) -> np.ndarray:
        limit = theta_by_class(theta, predictions.classes) if isinstance(theta, dict) else theta
        return cases.rejected(limit, predictions.far, threshold.ceiling)

    if predictions.folds is None or not threshold.fold_thetas:
        return at(threshold.theta)
    by_fold = np.stack([at(theta) for theta in threshold.fold_thetas])
    return by_fold[predictions.folds, np.arange(len(predictions))]


def _learned_under(predictions: Predictions) -> np.ndarray:
    """Return the class shares that the probabilities stand for: as stated, else the truth's."""
    classes, truth = predictions.classes, predictions.truth
    if predictions.sample_priors is not None:
        return predictions.sample_priors
    if truth is None:
        raise ValueError(
            f"Give sample_priors as {{class: share}} for the classes {listed(classes)}."
        )
    seen = np.bincount(truth, predictions.weights, len(classes))
    if not seen.all():
        raise ValueError(
            f"y has no rows of {listed(classes[seen == 0])}, so its class shares can't stand for "
            "those that proba was learned on. Give them as sample_priors=."
        )
    return seen / seen.sum()
