"""Chow's rule around any scikit-learn classifier."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted

from rejectwidgets.analysis.inputs import read_theta
from rejectwidgets.core.costs import Costs, check_costs
from rejectwidgets.core.labels import listed
from rejectwidgets.core.splits import Splitter
from rejectwidgets.estimators.base import DecidesMixin, probabilities
from rejectwidgets.estimators.checks import read_labels
from rejectwidgets.estimators.fitting import (
    N_FOLDS,
    fit_classifier,
    folds_of,
    unfitted_copy,
)
from rejectwidgets.estimators.frames import as_fitted, fitted_columns
from rejectwidgets.estimators.score_calibration import check_method
from rejectwidgets.notices import InputError, Notice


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

    Examples
    --------
    >>> from sklearn.svm import SVC
    >>> rows = rw.example("two_gaussians", n_rows=300)
    >>> X, y = rows[["x1", "x2"]], rows["label"]
    >>> model = rw.ChowClassifier(SVC(), rw.Costs(reject=0.1)).fit(X, y)
    >>> model.theta_
    0.1
    >>> decisions = model.decide(X)
    """

    # Under metadata routing it takes these unasked, as scikit-learn's group splitters do.
    __metadata_request__fit: ClassVar = {"groups": True, "time": True, "sample_weight": True}
    __metadata_request__score: ClassVar = {"sample_weight": True}

    def __init__(
        self,
        estimator: BaseEstimator,
        costs: Costs | None = None,
        *,
        calibration: str | None = None,
        theta: float | None = None,
    ) -> None:
        self.estimator = estimator
        self.costs = costs
        self.calibration = calibration
        self.theta = theta

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        *,
        groups: ArrayLike | None = None,
        time: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        **fit_params: Any,
    ) -> Self:
        """Fit a clone of the estimator, and calibrate it where that is asked or needed.

        Parameters
        ----------
        X : whatever the estimator takes
        y : array-like of shape (n,)
            Labels of any type.
        groups : array-like of shape (n,), optional
            Rows of one group stay together in the folds of a calibration or a search.
        time : array-like of shape (n,), optional
            Those folds then look forward only: the latest rows calibrate a fit on the earlier.
        sample_weight : array-like of shape (n,), optional
            For the estimator, or a pipeline's last step, and for the calibration.
        **fit_params
            Passed on to the estimator.
        """
        check_method(self.calibration)
        model = unfitted_copy(self.estimator)
        if not (hasattr(model, "predict_proba") or hasattr(model, "decision_function")):
            raise TypeError(
                f"{type(model).__name__} has neither predict_proba nor decision_function, so it "
                "can't say how sure it is. Give a classifier that has one of them."
            )
        found, truth = read_labels(y)
        classes = found
        calibrate = self.calibration is not None or not hasattr(model, "predict_proba")
        frozen = isinstance(model, FrozenEstimator)
        if frozen:
            check_is_fitted(model.estimator)
            classes = model.classes_
            if set(found) - set(classes) or (calibrate and len(found) < len(classes)):
                cause = (
                    f"y has the classes {listed(found)}, but the frozen estimator has "
                    f"{listed(classes)}."
                )
                remedy = "Use its labels and, to calibrate, rows of every class."
                raise InputError(Notice("labels", cause, remedy))
        # Before the fit, so that costs that don't match the classes waste no time.
        bayes = check_costs(self.costs).bayes_theta(classes)
        theta = bayes if self.theta is None else read_theta(self.theta)
        if calibrate:
            # A sigmoid for each of many classes leaves every case in doubt.
            method = self.calibration or ("sigmoid" if len(classes) == 2 else "temperature")
            folds = folds_of(Splitter(truth), N_FOLDS)
            model = CalibratedClassifierCV(model, method=method, cv=folds, ensemble=False)
        if calibrate or not frozen:
            about_rows = {"groups": groups, "time": time, "sample_weight": sample_weight}
            model = fit_classifier(model, X, found[truth], **about_rows, **fit_params)
        if isinstance(model, CalibratedClassifierCV) and calibrate:
            model.cv = N_FOLDS  # the positions of the rows have no use in a saved model
        self.estimator_, self.classes_, self.theta_ = model, np.asarray(model.classes_), theta
        self._columns = fitted_columns(model, getattr(X, "columns", ()))
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the class probabilities of each row, in the order of `classes_`.

        A table's columns are matched by name.
        """
        check_is_fitted(self)
        return probabilities(self.estimator_, as_fitted(self.estimator_, X))

    @property
    def n_features_in_(self) -> int:
        """The number of features that the estimator was fitted on."""
        return self.estimator_.n_features_in_

    @property
    def feature_names_in_(self) -> np.ndarray:
        """Their names, where it was fitted on a DataFrame."""
        if self._columns is None:
            raise AttributeError("The estimator was fitted on columns with no names.")
        return np.array(self._columns, dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if hasattr(self.estimator, "__sklearn_tags__"):
            tags.input_tags = get_tags(self.estimator).input_tags
        return tags
