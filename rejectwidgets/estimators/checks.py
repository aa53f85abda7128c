"""What RejectClassifier accepts: its settings, its rows and its labels."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rejectwidgets.core.costs import check_costs
from rejectwidgets.core.labels import label_array, listed, plain, sort_labels
from rejectwidgets.core.splits import Splitter
from rejectwidgets.notices import InputError, Notice

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

_FEW_CLASSES = 10  # so few fractional numbers are classes, not a quantity

Rule = tuple[Callable[[Any], bool], str]
Words = tuple[str | None, ...]


def _is_number(value: object) -> bool:
    return (
        isinstance(value, Real) and not isinstance(value, bool) and bool(np.isfinite(float(value)))
    )


def _is_whole(value: object) -> bool:
    return _is_number(value) and isinstance(value, Integral)


_NUMBER: Rule = _is_number, "a number"
_POSITIVE: Rule = lambda value: _is_number(value) and value > 0, "a number above 0"
_COUNT: Rule = lambda value: _is_whole(value) and value > 0, "a whole number above 0"
_RATE: Rule = lambda value: _is_number(value) and 0 < value < 1, "a share between 0 and 1"
_SWITCH: Rule = lambda value: value in (0, 1), "True or False"
_JOBS: Rule = lambda value: _is_whole(value) and value != 0, "a whole number other than 0"
_LEVEL: Rule = lambda value: isinstance(value, Integral | np.bool_), "True or False"
_BY_CLASS: Rule = lambda value: isinstance(value, Mapping), "a dict from class to prototypes"
_FUNCTION: Rule = callable, "a function of two arrays of rows"

# What each setting may be: a rule that it meets, or one of some words.
_ALLOWED: dict[str, tuple[Rule | None, Words]] = {
    "similarity": (_FUNCTION, ("auto", "mahalanobis", "cosine", "manhattan", "forest")),
    "n_prototypes": (_COUNT, ("auto",)),
    "covariance": (None, ("auto", "isotropic", "diagonal", "tied", "full")),
    "component": (None, ("auto", "gaussian", "student")),
    "temperature": (_POSITIVE, ("auto",)),
    "objective": (None, ("mended", "paper")),
    "theta_init": (_NUMBER, (None,)),
    "learning_rate": (_POSITIVE, ()),
    "alpha": (_POSITIVE, ()),
    "zeta": (_POSITIVE, ("auto",)),
    "batch_size": (_COUNT, ("auto", None)),
    "max_epochs": (_COUNT, ("auto",)),
    "neural_gas": (_SWITCH, ()),
    "outlier_rate": (_RATE, (None,)),
    "prototypes_init": (_BY_CLASS, (None,)),
    "learn_prototypes": (_SWITCH, ()),
    "sigma": (_POSITIVE, (None,)),
    "warm_start": (_SWITCH, ()),
    "n_jobs": (_JOBS, (None,)),
    "verbose": (_LEVEL, ()),
}
_ONE_WIDTH: dict[str, Words] = {"covariance": ("auto", "isotropic"), "sigma": (None,)}
_ALLOWED_WITH: dict[str, dict[str, Words]] = {
    "cosine": _ONE_WIDTH,
    "manhattan": {"covariance": ("auto", "isotropic", "diagonal")},
    "forest": {"objective": ("mended",), "temperature": ("auto",), "sigma": (None,)},
    "function": _ONE_WIDTH | {"objective": ("mended",), "prototypes_init": (None,)},
}

SETTINGS = {*_ALLOWED, "costs", "random_state"}


class ClashError(InputError):
    """A setting that the similarity rules out. The notice's one argument has what it allows."""


def check_settings(settings: Mapping[str, Any]) -> None:
    """Refuse a setting that can't be obeyed, saying what to give instead."""
    check_costs(settings["costs"])
    for name, (rule, words) in _ALLOWED.items():
        value = settings[name]
        is_word = isinstance(value, str | None)
        if not (value in words if is_word else rule is not None and rule[0](value)):
            options = ([rule[1]] if rule else []) + list(map(repr, words))
            cause = f"{name} is {plain(value)!r}."
            raise InputError(Notice("setting", cause, f"Give {' or '.join(options)}."))
    if settings["sigma"] is not None and settings["covariance"] not in ("auto", "isotropic"):
        cause = (
            "sigma is the one width of isotropic components, but covariance is "
            f"{settings['covariance']!r}."
        )
        raise InputError(Notice("setting", cause, "Leave out one of the two."))
    if settings["prototypes_init"] is not None and settings["n_prototypes"] != "auto":
        cause = "prototypes_init sets the number of prototypes."
        raise InputError(Notice("setting", cause, "Leave out n_prototypes."))
    _check_similarity(settings)


def _check_similarity(settings: Mapping[str, Any]) -> None:
    is_named = isinstance(settings["similarity"], str)
    similarity = settings["similarity"] if is_named else "function"
    for name, allowed in _ALLOWED_WITH.get(similarity, {}).items():
        if settings[name] not in allowed:
            which = f"similarity={similarity!r}" if is_named else "a similarity function"
            cause = f"With {which}, {name} can only be {' or '.join(map(repr, allowed))}."
            raise ClashError(Notice("clash", cause, "Change either.", {name: allowed}))


def read_prototypes(
    by_class: Mapping[Hashable, ArrayLike] | None, classes: np.ndarray, n_features: int
) -> list[np.ndarray] | None:
    """Return the starting prototypes of each class as an array (count, d)."""
    if by_class is None:
        return None
    if set(by_class) != set(classes):
        cause = f"prototypes_init names {listed(by_class)}, but the classes are {listed(classes)}."
        raise InputError(Notice("setting", cause, "Give prototypes for each class."))
    arrays = [np.array(by_class[label], dtype=float, ndmin=2) for label in classes]
    for label, array in zip(classes, arrays, strict=True):
        if array.shape[1:] != (n_features,) or not array.size or not np.isfinite(array).all():
            cause = f"prototypes_init for {plain(label)!r} has the shape {array.shape}."
            remedy = f"Give one or more rows of {n_features} finite numbers."
            raise InputError(Notice("setting", cause, remedy))
    return arrays


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """The checked arguments of a fit."""

    rows: np.ndarray
    classes: np.ndarray
    splitter: Splitter
    weights: np.ndarray | None  # all positive


def read_training_set(
    rows: np.ndarray,
    y: Any,
    groups: ArrayLike | None,
    time: ArrayLike | None,
    sample_weight: ArrayLike | None,
) -> TrainingSet:
    """Check what comes with the rows. A row of weight 0 is as if it had not been given."""
    classes, truth = read_labels(y, len(rows))
    splitter = Splitter(truth, _codes(groups, "groups", len(rows)), _codes(time, "time", len(rows)))
    if sample_weight is None:
        return TrainingSet(rows, classes, splitter, None)
    weights = per_row(sample_weight, "sample_weight", len(rows)).to_numpy(float)
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
        cause = "sample_weight has a negative or infinite value, or every weight is zero."
        raise InputError(Notice("weights", cause, "Give each row a finite weight of 0 or more."))
    kept = np.flatnonzero(weights)
    present, truth = np.unique(truth[kept], return_inverse=True)
    splitter = replace(splitter.take(kept), truth=truth)
    return TrainingSet(rows[kept], classes[present], splitter, weights[kept] / weights.max())


def per_row(values: ArrayLike, name: str, n_rows: int) -> pd.Series:
    array = values if isinstance(values, pd.Series | pd.Index) else np.asarray(values)
    if array.shape != (n_rows,):
        cause = f"{name} has the shape {array.shape}, not one value for each of the {n_rows} rows."
        remedy = "Give one value for each row, not a column's name."
        raise InputError(Notice("by row", cause, remedy))
    if pd.isna(values if isinstance(values, list) else array).any():
        cause = f"{name} has missing values."
        raise InputError(Notice("by row", cause, "Fill them in, or leave those rows out."))
    return pd.Series(array)


def _codes(values: ArrayLike | None, name: str, n_rows: int) -> np.ndarray | None:
    """Number the distinct values in their order."""
    return None if values is None else pd.factorize(per_row(values, name, n_rows), sort=True)[0]


def read_rows(model: BaseEstimator, X: Any, *, reset: bool) -> np.ndarray:
    """Return rows of numbers, and record or check the model's features."""
    from sklearn.utils.validation import validate_data  # a stored classifier needs only the rest

    if isinstance(X, pd.DataFrame):
        suspects = X.loc[:, [dtype.kind not in "biufc" for dtype in X.dtypes]].infer_objects()
        others = [name for name, dtype in suspects.dtypes.items() if dtype.kind not in "biufc"]
        if others:
            cause = f"The columns {listed(others)} don't hold numbers."
            remedy = "Encode them, or give the table to rejectwidgets.Study, which does."
            raise InputError(Notice("not numbers", cause, remedy))
    return validate_data(model, X, reset=reset)


def read_labels(y: Any, n_rows: int | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted classes, and the index of each row's class."""
    from sklearn.utils.validation import column_or_1d

    if y is None:
        cause = "RejectClassifier requires y to be passed, but the target y is None."
        raise InputError(Notice("labels", cause))
    if isinstance(y, list) and not any(isinstance(label, list | np.ndarray) for label in y):
        y = label_array(y)  # NumPy would turn labels of mixed types into text
    y = column_or_1d(y.to_numpy() if isinstance(y, pd.Series) else y, warn=True)
    if n_rows not in (None, len(y)):
        cause = f"X has {n_rows} rows and y has {len(y)}."
        raise InputError(Notice("labels", cause, "Give one label for each row."))
    if pd.isna(y).any() or (y.dtype.kind == "f" and np.isinf(y).any()):
        cause = "Input y contains NaN, infinity or a missing label."
        raise InputError(Notice("labels", cause, "Leave those rows out."))
    if y.dtype == object:
        codes, found = pd.factorize(y)
        order = {label: place for place, label in enumerate(sort_labels(found))}
        return label_array(order), np.array([order[label] for label in found])[codes]
    classes, truth = np.unique(y, return_inverse=True)
    if y.dtype.kind == "f" and (classes % 1).any() and len(classes) > min(_FEW_CLASSES, len(y) / 2):
        cause = f"Unknown label type: y looks continuous, with {len(classes):,} different numbers."
        remedy = "Give classes, or cut it into classes with pandas.cut."
        raise InputError(Notice("labels", cause, remedy))
    return classes, truth
