"""Chow's rule around any scikit-learn classifier."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Tags, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d

from rejectwidgets.analysis.inputs import read_theta
from rejectwidgets.core.costs import Costs, check_costs
from rejectwidgets.core.labels import listed
from rejectwidgets.estimators.base import DecidesMixin

CALIBRATIONS = (None, "sigmoid", "isotonic", "temperature")
N_FOLDS = 5


class ChowClassifier(DecidesMixin, ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Give any scikit-learn classifier costs and a reject option.

    Parameters
    ----------
    estimator : classifier or pipeline
        It is cloned and fitted. One in a ``FrozenEstimator`` is used as it is.
    costs : Costs, optional
        Left out: ``Costs()``.
    calibration : {"sigmoid", "isotonic", "temperature"}, optional
        How scikit-learn calibrates the probabilities: on five folds or, for a frozen estimator,
        on the rows given to `fit`, which it should not have seen. Left out: none where the
        estimator has ``predict_proba``; else ``"sigmoid"`` for two classes, and ``"temperature"``
        for more.
    theta : float, optional
        The threshold, say from `choose_threshold`. Left out: the Bayes value.

    Attributes
    ----------
    estimator_ : classifier
        The fitted estimator, inside its calibration if it has one.
    classes_ : ndarray of shape (K,)
    theta_ : float
    n_features_in_, feature_names_in_
        Those of the estimator, where it has them.
    """

    def __init__(
        self,
        estimator: Any,
        costs: Costs | None = None,
        *,
        calibration: str | None = None,
        theta: float | None = None,
    ) -> None:
        self.estimator = estimator
        self.costs = costs
        self.calibration = calibration
        self.theta = theta

    def fit(self, X: Any, y: Any, **fit_params: Any) -> Self:
        """Fit a clone of the estimator, and calibrate it where that is asked or needed.

        Parameters
        ----------
        X : whatever the estimator takes
        y : array-like of shape (n,)
        **fit_params
            Passed on to the estimator, such as ``sample_weight``.

        Returns
        -------
        self
        """
        self._check_settings()
        y = y.to_numpy() if isinstance(y, pd.Series) else y  # or nullable labels become floats
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        check_classification_targets(y)
        model, found = clone(self.estimator), np.unique(y)
        calibrate = self.calibration is not None or not hasattr(model, "predict_proba")
        classes = found
        if isinstance(model, FrozenEstimator):
            check_is_fitted(model.estimator)
            classes = model.classes_
            if set(found) - set(classes) or (calibrate and len(found) < len(classes)):
                raise ValueError(
                    f"y has the classes {listed(found)}, but the frozen estimator has "
                    f"{listed(classes)}. Use its labels and, to calibrate, rows of every class."
                )
        # Before the fit, so that costs that don't match the classes waste no time.
        theta = read_theta(self.theta, check_costs(self.costs).bayes_theta(classes))
        if calibrate:
            # A sigmoid for each of many classes leaves every case in doubt.
            method = self.calibration or ("sigmoid" if len(classes) == 2 else "temperature")
            model = CalibratedClassifierCV(model, method=method, cv=_Folds(), ensemble=False)
        self.estimator_ = model.fit(X, y, **fit_params)
        self.classes_, self.theta_ = np.asarray(model.classes_), theta
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the class probabilities of each row, in the order of `classes_`.

        Parameters
        ----------
        X : whatever the estimator takes

        Returns
        -------
        ndarray of shape (n, K)
        """
        check_is_fitted(self)
        return np.asarray(self.estimator_.predict_proba(X))

    @property
    def n_features_in_(self) -> int:
        """The number of features that the estimator was fitted on."""
        return self.estimator_.n_features_in_

    @property
    def feature_names_in_(self) -> np.ndarray:
        """Their names, where it was fitted on a DataFrame."""
        return self.estimator_.feature_names_in_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if hasattr(self.estimator, "__sklearn_tags__"):
            tags.input_tags = get_tags(self.estimator).input_tags
        return tags

    def _check_settings(self) -> None:
        if self.calibration not in CALIBRATIONS:
            raise ValueError(
                f"calibration is {self.calibration!r}. Choose from {listed(CALIBRATIONS)}."
            )
        if not any(hasattr(self.estimator, m) for m in ("predict_proba", "decision_function")):
            raise TypeError(
                f"{type(self.estimator).__name__} has neither predict_proba nor decision_function, "
                "so it can't say how sure it is. Give a classifier that has one of them."
            )


class _Folds:
    """Stratified folds that, unlike scikit-learn's, take classes of any size.

    Every fit must see every class, so a class's only row is trained on even in its own fold.
    """

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return N_FOLDS

    def split(self, X: Any, y: Any, groups: Any = None) -> list[tuple[np.ndarray, np.ndarray]]:
        _, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
        fold = np.argsort(np.argsort(codes, kind="stable")) % N_FOLDS
        alone = counts[codes] == 1
        return [
            (np.flatnonzero((fold != k) | alone), np.flatnonzero(fold == k))
            for k in np.unique(fold)
        ]
