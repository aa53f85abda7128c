"""The part of a RejectClassifier that scores rows. It needs no scikit-learn."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rejectwidgets.core.mixture.model import Blend
from rejectwidgets.core.mixture.outliers import OutlierDetector
from rejectwidgets.estimators.base import DecidesMixin
from rejectwidgets.notices import InputError, Notice


class Learned(DecidesMixin):
    """What a fit leaves, and the scores that follow from it."""

    _blend: Blend
    _detector: OutlierDetector | None
    _finished: bool
    _moved: tuple[int, ...] = ()  # the prototypes that were moved by hand since the last fit
    outlier_rate: float | None
    n_features_in_: int
    feature_names_in_: np.ndarray
    history_: pd.DataFrame
    selection_: pd.DataFrame
    choice_: str

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Return the class probabilities of each row, in the order of `classes_`.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n, n_features)

        Returns
        -------
        ndarray of shape (n, K)
        """
        rows = self._rows(X)
        return self._blend.proba(rows)

    def is_far(self, X: ArrayLike) -> np.ndarray:
        """Mark the rows that are far from every prototype; without `outlier_rate`, none is.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n, n_features)

        Returns
        -------
        ndarray of bool, of shape (n,)
        """
        rows = self._rows(X)
        if self.outlier_rate is None:
            return np.zeros(len(rows), dtype=bool)
        if self._detector is None or self._detector.rate != self.outlier_rate:
            cause = "outlier_rate was changed after the fit."
            raise InputError(Notice("setting", cause, "Fit the model again."))
        return self._detector.is_far(rows)

    def _rows(self, X: ArrayLike) -> np.ndarray:
        """Finite numbers under the fitted names, as a rule gives them, need no further check."""
        names = X.columns.tolist() if isinstance(X, pd.DataFrame) else []
        if type(X) in (pd.DataFrame, np.ndarray) and hasattr(self, "_blend"):
            rows = X.to_numpy() if isinstance(X, pd.DataFrame) else np.asarray(X)
            fits = rows.dtype == float and rows.shape[1:] == (self.n_features_in_,) and len(rows)
            is_named = names == list(getattr(self, "feature_names_in_", ()))
            if fits and is_named and np.isfinite(rows.min()) and np.isfinite(rows.max()):
                return rows
        return self._checked_rows(X)

    def _checked_rows(self, X: ArrayLike) -> np.ndarray:
        """Convert any other rows, or refuse them, as scikit-learn does."""
        raise NotImplementedError
