"""A map from probabilities to calibrated ones: scikit-learn fits it, and plain numbers hold it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import scipy

from rejectwidgets.analysis.predictions import Predictions
from rejectwidgets.core.labels import listed
from rejectwidgets.notices import InputError, Notice

METHODS = ("temperature", "sigmoid", "isotonic")
_LEAST_PROBABILITY = 1e-12  # keeps the logarithm of an exact 0 finite


@dataclass(frozen=True)
class ScoreCalibration:
    """`parameters` are the inverse temperature or, class by class, Platt's a and b or the knots.

    With two classes only the second has any.
    """

    method: str
    parameters: list[Any]

    @classmethod
    def fit(cls, method: str, predictions: Predictions) -> "ScoreCalibration":
        from rejectwidgets.estimators.fitting import calibrators  # `apply` needs no scikit-learn

        truth, classes = predictions.truth, predictions.classes
        assert truth is not None
        if len(absent := np.setdiff1d(np.arange(len(classes)), truth)):
            cause = (
                f"The {len(truth):,} rows to calibrate on hold no case of "
                f"{listed(classes[absent])}."
            )
            remedy = "Bring more rows, or use them all with {folds}."
            raise InputError(Notice("calibration", cause, remedy, {"folds": None}))
        logits = _logits(method, predictions.proba)
        if logits.shape[1] == 2:  # of two classes, scikit-learn takes the logits (-d, d) as d
            logits = np.diff(logits) / 2
        maps = calibrators(method, logits, truth, predictions.weights)
        if method == "temperature":
            return cls(method, [float(maps[0].beta_)])
        if method == "sigmoid":
            return cls(method, [[float(m.a_), float(m.b_)] for m in maps])
        return cls(method, [[m.X_thresholds_.tolist(), m.y_thresholds_.tolist()] for m in maps])

    def apply(self, proba: np.ndarray) -> np.ndarray:
        logits = _logits(self.method, proba)
        if self.method == "temperature":
            return scipy.special.softmax(self.parameters[0] * logits, axis=1)
        columns = [
            scipy.special.expit(-(a * column + b))
            if self.method == "sigmoid"
            else np.interp(column, a, b)
            for column, (a, b) in zip(logits.T, self.parameters, strict=True)
        ]
        if len(columns) == 1:
            return np.column_stack([1 - columns[0], columns[0]])
        calibrated = np.column_stack(columns) + _LEAST_PROBABILITY
        return calibrated / calibrated.sum(axis=1, keepdims=True)


def check_method(method: str | None) -> str | None:
    if method is not None and method not in METHODS:
        cause = f"calibration is {method!r}."
        raise InputError(Notice("calibration", cause, f"Choose from {listed([None, *METHODS])}."))
    return method


def from_logits(logits: Any) -> Any:
    """Turn logits into probabilities, keeping a table's index and names. One column is log-odds."""
    try:
        values = np.asarray(logits, dtype=float)
    except (TypeError, ValueError):
        cause = "The logits hold text or missing values."
        raise InputError(Notice("logits", cause, "Give only numbers.")) from None
    proba = (
        scipy.special.softmax(values, axis=1)
        if values.ndim == 2 and values.shape[1] > 1
        else scipy.special.expit(values)
    )
    if isinstance(logits, pd.DataFrame):
        return pd.DataFrame(proba, logits.index, logits.columns)
    return pd.Series(proba, logits.index) if isinstance(logits, pd.Series) else proba


def _logits(method: str, proba: np.ndarray) -> np.ndarray:
    """Return log-probabilities for a temperature, else each class's log-odds against the rest."""
    log = np.log(np.maximum(proba, _LEAST_PROBABILITY))
    if method == "temperature":
        return log
    if proba.shape[1] == 2:
        return log[:, 1:] - log[:, :1]
    return log - np.log(np.maximum(1 - proba, _LEAST_PROBABILITY))
