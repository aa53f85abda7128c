"""A model is anything that maps rows to predictions: a classifier, or scores that rows bring."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import scipy

from rejectwidgets.analysis.inputs import read_scores
from rejectwidgets.analysis.predictions import Predictions
from rejectwidgets.core.costs import Costs
from rejectwidgets.core.labels import plain
from rejectwidgets.core.score_curves import ScoreCurve
from rejectwidgets.data.values import place_of
from rejectwidgets.estimators.base import far_rows, probabilities
from rejectwidgets.estimators.frames import as_fitted, reads_tables
from rejectwidgets.estimators.nesting import takes_nan
from rejectwidgets.estimators.score_calibration import ScoreCalibration, from_logits
from rejectwidgets.notices import InputError, Notice


@dataclass(frozen=True, eq=False, kw_only=True)
class Model(ABC):
    """What every model has.

    Attributes
    ----------
    classes : ndarray
        The labels, sorted.
    columns : tuple
        The raw columns that it reads.
    calibration : ScoreCalibration or None
        Applied to its probabilities.
    """

    classes: np.ndarray
    columns: tuple[Hashable, ...]
    calibration: ScoreCalibration | None = None
    of_confidence: ClassVar[bool] = False  # as in `Predictions`

    def predict(self, inputs: pd.DataFrame) -> Predictions:
        """Return the probabilities of some rows, on their index."""
        if not len(inputs):
            proba = np.empty((0, len(self.classes)))
            empty = Predictions(proba=proba, classes=self.classes, index=inputs.index)
            return replace(empty, of_confidence=self.of_confidence)
        scores = self._predict(inputs)
        proba = self.calibration.apply(scores.proba) if self.calibration else scores.proba
        return replace(scores, proba=proba, index=inputs.index)

    @abstractmethod
    def _predict(self, inputs: pd.DataFrame) -> Predictions: ...


@dataclass(frozen=True, eq=False, kw_only=True)
class Classifier(Model):
    """A fitted classifier of any library."""

    classifier: Any

    def as_fitted(self, inputs: pd.DataFrame) -> Any:
        named = reads_tables(self.classifier)
        return as_fitted(self.classifier, inputs) if named else inputs.to_numpy()

    def _predict(self, inputs: pd.DataFrame) -> Predictions:
        X = self.as_fitted(inputs)
        try:
            proba = probabilities(self.classifier, X)
        except ValueError as error:
            if takes_nan(self.classifier) or not len(gaps := np.argwhere(inputs.isna())):
                raise
            name, place = plain(inputs.columns[gaps[0, 1]]), place_of(inputs.index, gaps[0, 0])
            cause = f"Column {name!r} has no value {place}, and this model can't do without one."
            raise InputError(Notice("missing", cause, "Fill the cell.", column=name)) from error
        scores = read_scores(proba, self.classifier.classes_, Costs())
        return replace(scores, far=far_rows(self.classifier, X))


@dataclass(frozen=True, eq=False, kw_only=True)
class Scores(Model):
    """Probabilities or logits that the rows bring with them, for the `labels` in this order."""

    labels: tuple[Hashable, ...]
    logits: bool = False

    def _predict(self, inputs: pd.DataFrame) -> Predictions:
        return read_scores(from_logits(inputs) if self.logits else inputs, self.labels, Costs())


@dataclass(frozen=True, eq=False, kw_only=True)
class Confidence(Model):
    """Scores on any scale, calibrated to the chance that an answer is right.

    A row goes to review where a score is missing or outside its `limits`.
    """

    curves: tuple[ScoreCurve, ...]
    limits: tuple[tuple[float, float], ...]
    of_confidence = True

    def without_limits(self) -> "Confidence":
        return replace(self, limits=((-np.inf, np.inf),) * len(self.limits))

    def _predict(self, inputs: pd.DataFrame) -> Predictions:
        scores, log_odds = inputs.to_numpy(float, na_value=np.nan).T, np.zeros(len(inputs))
        faults = {}
        for name, column, curve, (low, high) in zip(
            self.columns, scores, self.curves, self.limits, strict=True
        ):
            blank = np.isnan(column)
            log_odds += np.where(blank, np.median(curve.log_odds), curve.at(column))
            faults[f"{name!r} is blank"] = blank
            faults[f"{name!r} is far out of range"] = (column < low) | (column > high)
        right = scipy.special.expit(log_odds)
        proba = np.column_stack([right, 1 - right])
        predictions = Predictions(proba=proba, classes=self.classes, of_confidence=True)
        for cause, rows in faults.items():
            predictions = predictions.sent_to_review(rows, cause) if rows.any() else predictions
        return predictions
