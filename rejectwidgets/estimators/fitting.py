"""Fit any classifier of scikit-learn's kind, on any labels, with groups, times and weights."""

from copy import deepcopy
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn import config_context, get_config
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import StackingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.svm import LinearSVC
from sklearn.utils import Tags, get_tags
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import has_fit_parameter

from rejectwidgets.core.splits import Splitter
from rejectwidgets.estimators.base import DecidesMixin
from rejectwidgets.estimators.checks import per_row, read_labels
from rejectwidgets.estimators.frames import as_fitted, for_fitting
from rejectwidgets.estimators.nesting import innermost, library_of, nested, wrapped
from rejectwidgets.notices import EstimateWarning, Notice, warn

N_FOLDS = 5
Folds = list[tuple[np.ndarray, np.ndarray]]
ByRow = dict[str, np.ndarray]  # those of groups, time and sample_weight that were given


def fit_classifier(
    estimator: BaseEstimator,
    X: Any,
    y: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    time: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    **fit_params: Any,
) -> BaseEstimator:
    """Return a fitted copy of a classifier. Give it new rows through `frames.as_fitted`.

    Groups, times and weights go to whatever takes them at the end of a pipeline or a search, and
    the folds of a search or a calibration respect the groups and times. A classifier that refuses
    the labels comes back inside an `Adapter`.
    """
    classes, truth = read_labels(y)
    by_row = _by_row(len(truth), groups=groups, time=time, sample_weight=sample_weight)
    model = unfitted_copy(estimator)
    X = as_fitted(model, X) if _is_frozen(model) else for_fitting(model, X)
    if _refuses(model, classes):
        return Adapter(model, code_labels=True).fit(X, classes[truth], **by_row, **fit_params)
    return _fit(model, X, classes[truth], by_row, fit_params)


def unfitted_copy(estimator: BaseEstimator) -> BaseEstimator:
    """scikit-learn's `clone`, but for CatBoost, which fails it if a setting is a list or a dict."""
    if library_of(estimator) == "catboost":
        return type(estimator)(**estimator.get_params())
    has_catboost = any(library_of(part) == "catboost" for part in nested(estimator))
    copy = deepcopy(estimator) if has_catboost else clone(estimator)
    for part in () if _is_frozen(copy) else nested(copy):
        if isinstance(part, StackingClassifier) and part.final_estimator is None:
            part.final_estimator = LogisticRegression()  # its default; else it hides predict_proba
    return copy


def folds_of(splitter: Splitter, n_folds: int) -> Folds:
    """Return the splitter's folds as scikit-learn's ``cv`` takes them.

    Without times they hold out every row, as `cross_val_predict` demands: the only row or group of
    a class, which every fit must see, is then on both sides of the first fold.
    """
    folds = [(fold.train, fold.held_out) for fold in splitter.folds(n_folds, seed=0)]
    if splitter.times is None:
        held_out = np.concatenate([rows for _, rows in folds])
        never = np.setdiff1d(np.arange(len(splitter.truth)), held_out)
        folds[0] = folds[0][0], np.union1d(folds[0][1], never)
    return folds


class Adapter(ClassifierMixin, BaseEstimator):
    """Makes a classifier take groups, times and weights by those names, and any labels."""

    def __init__(self, estimator: BaseEstimator, *, code_labels: bool = False) -> None:
        self.estimator = estimator
        self.code_labels = code_labels

    def fit(
        self,
        X: Any,
        y: np.ndarray,
        *,
        groups: ArrayLike | None = None,
        time: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        **fit_params: Any,
    ) -> Self:
        classes, truth = read_labels(y)
        by_row = _by_row(len(truth), groups=groups, time=time, sample_weight=sample_weight)
        if self.code_labels and "eval_set" in fit_params:
            code = pd.Index(classes, tupleize_cols=False).get_indexer
            fit_params["eval_set"] = [(rows, code(y)) for rows, y in fit_params["eval_set"]]
        labels = truth if self.code_labels else y
        self.estimator_ = _fit(unfitted_copy(self.estimator), X, labels, by_row, fit_params)
        self.classes_ = classes
        return self

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        return self.estimator_.predict_proba(as_fitted(self.estimator_, X))

    @available_if(lambda self: hasattr(self.estimator, "decision_function"))
    def decision_function(self, X: Any) -> np.ndarray:
        return self.estimator_.decision_function(as_fitted(self.estimator_, X))

    def predict(self, X: Any) -> np.ndarray:
        predicted = np.ravel(self.estimator_.predict(as_fitted(self.estimator_, X)))
        return self.classes_[predicted] if self.code_labels else predicted

    @property
    def n_features_in_(self) -> int:
        return self.estimator_.n_features_in_

    @property
    def feature_names_in_(self) -> np.ndarray:
        return self.estimator_.feature_names_in_

    def __sklearn_clone__(self) -> Self:
        return type(self)(unfitted_copy(self.estimator), code_labels=self.code_labels)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if hasattr(self.estimator, "__sklearn_tags__"):
            tags.input_tags = get_tags(self.estimator).input_tags
        return tags


def calibrators(
    method: str, scores: np.ndarray, truth: np.ndarray, weights: np.ndarray | None
) -> list[BaseEstimator]:
    """Return scikit-learn's maps from these scores to probabilities."""
    everything = np.arange(len(truth))
    model = CalibratedClassifierCV(_Identity(), method=method, cv=[(everything, everything)])
    return model.fit(scores, truth, sample_weight=weights).calibrated_classifiers_[0].calibrators


class _Identity(ClassifierMixin, BaseEstimator):
    """Presents scores to scikit-learn as the classifier that made them."""

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: object = None) -> Self:
        self.classes_ = np.unique(y)
        return self

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        return X[:, 0] if X.shape[1] == 1 else X

    predict = decision_function


def _by_row(n_rows: int, **columns: ArrayLike | None) -> ByRow:
    present = {name: values for name, values in columns.items() if values is not None}
    return {name: per_row(values, name, n_rows).to_numpy() for name, values in present.items()}


def _is_frozen(model: BaseEstimator) -> bool:
    return model is not None and (isinstance(model, FrozenEstimator) or _is_frozen(wrapped(model)))


def _refuses(model: BaseEstimator, classes: np.ndarray) -> bool:
    """Labels are coded only where they must be, since settings such as class_weight name them."""
    parts, labels = list(nested(model)), classes.tolist()
    if _is_frozen(model) or any(isinstance(part, DecidesMixin) for part in parts):
        return False
    if any(library_of(part) == "xgboost" for part in parts):
        return labels != list(range(len(labels))) or classes.dtype.kind == "b"
    all_text = all(isinstance(label, str) for label in labels)
    return not (all_text or (classes.dtype.kind in "biuf" and not (classes % 1).any()))


def _fit(
    model: BaseEstimator, X: Any, y: np.ndarray, by_row: ByRow, fit_params: dict[str, Any]
) -> BaseEstimator:
    own_cvs = [(part, part.cv) for part in nested(model) if "cv" in vars(part)]
    if requested := _requested(model, [*by_row, *fit_params]):
        _arguments(model, y, {name: by_row[name] for name in by_row.keys() - {"sample_weight"}})
        model.fit(X, y, **{name: by_row[name] for name in requested & {*by_row}}, **fit_params)
    else:
        with config_context(enable_metadata_routing=False):
            model.fit(X, y, **_arguments(model, y, by_row), **fit_params)
    if hasattr(model, "best_estimator_") and _has_inner_folds(model.best_estimator_, by_row):
        # A search keeps the groups to itself, so only this last fit can give them to its choice.
        best = unfitted_copy(model.best_estimator_)
        model.best_estimator_ = _fit(best, X, y, by_row, fit_params)
    for part, cv in own_cvs:  # these rows' folds would be wrong for the next fit
        part.cv = cv
    return model


def _requested(model: BaseEstimator, names: list[str]) -> set[str]:
    """Return what a model asks for by scikit-learn's metadata routing, where that is on."""
    if not get_config()["enable_metadata_routing"] or isinstance(model, CalibratedClassifierCV):
        return set()
    return get_routing_for_object(model).consumes("fit", names)


def _has_inner_folds(model: BaseEstimator, by_row: ByRow) -> bool:
    last = model[-1] if isinstance(model, Pipeline) else model
    return bool(by_row.keys() & {"groups", "time"}) and (
        hasattr(last, "cv") or has_fit_parameter(last, "groups")
    )


def _arguments(model: BaseEstimator, y: np.ndarray, by_row: ByRow) -> dict[str, np.ndarray]:
    """Give a model's folds the groups and times, and return what its `fit` should be given."""
    if isinstance(model, Pipeline):
        step, last = model.steps[-1]
        return {f"{step}__{key}": value for key, value in _arguments(last, y, by_row).items()}
    if isinstance(model, FrozenEstimator):
        return {}
    weights = {name: by_row[name] for name in by_row.keys() & {"sample_weight"}}
    if isinstance(model, CalibratedClassifierCV):
        frozen = isinstance(model.estimator, FrozenEstimator)
        return weights if frozen else _calibration_arguments(model, y, by_row)
    if hasattr(model, "cv") and by_row.keys() & {"groups", "time"}:
        stacks = hasattr(model, "final_estimator")  # which can't leave the earliest rows out
        if not (stacks and "time" in by_row):
            model.set_params(cv=folds_of(_splitter(y, by_row), _n_folds(model.cv)))
    if hasattr(model, "refit") and hasattr(model, "estimator"):
        return _arguments(model.estimator, y, weights)
    if weights and not (has_fit_parameter(model, "sample_weight") or _passes_weights_on(model)):
        cause = f"{type(model).__name__} takes no sample_weight, so all rows weigh the same to it."
        warn(EstimateWarning(Notice("weights ignored", cause)))
    takes = {name for name in by_row if has_fit_parameter(model, name)}
    return {name: by_row[name] for name in takes} | (weights if _passes_weights_on(model) else {})


def _passes_weights_on(model: BaseEstimator) -> bool:
    members = [member for _, member in getattr(model, "estimators", ())]
    return bool(members) and all(has_fit_parameter(m, "sample_weight") for m in members)


def _calibration_arguments(
    calibrator: CalibratedClassifierCV, y: np.ndarray, by_row: ByRow
) -> ByRow:
    inner = calibrator.estimator
    if by_row.keys() & {"groups", "time"}:
        splitter = _splitter(y, by_row)
        folds = folds_of(splitter, _n_folds(calibrator.cv))
        if splitter.times is None:
            calibrator.set_params(cv=folds)
        else:
            calibrator.set_params(cv=[_latest_with_every_class(folds, y)], ensemble=True)
    if by_row or library_of(innermost(inner)) == "catboost":
        calibrator.set_params(estimator=Adapter(LinearSVC() if inner is None else inner))
    return by_row


def _latest_with_every_class(folds: Folds, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cut the rows in time once, as late as leaves every class to calibrate on."""
    later = np.array([], dtype=int)
    for train, held_out in reversed(folds):
        later = np.setdiff1d(np.union1d(later, held_out), train)
        if len(pd.unique(y[later])) == len(pd.unique(y)):
            break
    return train, later


def _splitter(y: np.ndarray, by_row: ByRow) -> Splitter:
    groups = pd.factorize(by_row["groups"])[0] if "groups" in by_row else None
    return Splitter(read_labels(y)[1], groups, by_row.get("time"))


def _n_folds(cv: object) -> int:
    return cv if isinstance(cv, int) else getattr(cv, "n_splits", N_FOLDS)
