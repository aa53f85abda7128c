"""What RejectClassifier accepts: its settings, its rows and its labels."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import column_or_1d, validate_data

from rejectwidgets.core.costs import check_costs
from rejectwidgets.core.labels import label_array, listed, plain, sort_labels
from rejectwidgets.core.splits import Splitter

_FEW_CLASSES = 10  # so few fractional numbers are classes, not a quantity

Rule = tuple[Callable[[Any], bool], str]


def _is_number(value: Any) -> bool:
    return (
        isinstance(value, Real) and not isinstance(value, bool) and bool(np.isfinite(float(value)))
    )


def _is_whole(value: Any) -> bool:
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
_ALLOWED: dict[str, tuple[Rule | None, tuple[str | None, ...]]] = {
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
_ONE_WIDTH: dict[str, tuple[Any, ...]] = {"covariance": ("auto", "isotropic"), "sigma": (None,)}
_ALLOWED_WITH: dict[str, dict[str, tuple[Any, ...]]] = {
    "cosine": _ONE_WIDTH,
    "manhattan": {"covariance": ("auto", "isotropic", "diagonal")},
    "forest": {"objective": ("mended",), "temperature": ("auto",), "sigma": (None,)},
    "function": _ONE_WIDTH | {"objective": ("mended",), "prototypes_init": (None,)},
}


class ClashError(ValueError):
    """A setting that the similarity rules out."""

    def __init__(self, similarity: str, setting: str, allowed: tuple[Any, ...]) -> None:
        super().__init__(similarity, setting, allowed)
        self.similarity, self.setting, self.allowed = similarity, setting, allowed

    def __str__(self) -> str:
        allowed = " or ".join(map(repr, self.allowed))
        return f"With {self.similarity}, {self.setting} can only be {allowed}. Change either."


def check_settings(settings: Mapping[str, Any]) -> None:
    """Refuse a setting that can't be obeyed, saying what to give instead."""
    check_costs(settings["costs"])
    for name, (rule, words) in _ALLOWED.items():
        value = settings[name]
        is_word = isinstance(value, str | None)
        if not (value in words if is_word else rule is not None and rule[0](value)):
            options = ([rule[1]] if rule else []) + list(map(repr, words))
            raise ValueError(f"{name} is {plain(value)!r}. Give {' or '.join(options)}.")
    if settings["sigma"] is not None and settings["covariance"] not in ("auto", "isotropic"):
        raise ValueError(
            f"sigma is the one width of isotropic components, but covariance is "
            f"{settings['covariance']!r}. Leave out one of the two."
        )
    if settings["prototypes_init"] is not None and settings["n_prototypes"] != "auto":
        raise ValueError("prototypes_init sets the number of prototypes. Leave out n_prototypes.")
    _check_similarity(settings)


def _check_similarity(settings: Mapping[str, Any]) -> None:
    is_named = isinstance(settings["similarity"], str)
    similarity = settings["similarity"] if is_named else "function"
    for name, allowed in _ALLOWED_WITH.get(similarity, {}).items():
        if settings[name] not in allowed:
            which = f"similarity={similarity!r}" if is_named else "a similarity function"
            raise ClashError(which, name, allowed)


def read_prototypes(
    given: Mapping[Any, Any] | None, classes: np.ndarray, n_features: int
) -> list[np.ndarray] | None:
    """Return the given prototypes of each class as an array (count, d)."""
    if given is None:
        return None
    if set(given) != set(classes):
        raise ValueError(
            f"prototypes_init names {listed(given)}, but the classes are {listed(classes)}. Give "
            "prototypes for each class."
        )
    arrays = [np.array(given[label], dtype=float, ndmin=2) for label in classes]
    for label, array in zip(classes, arrays, strict=True):
        if array.shape[1:] != (n_features,) or not array.size or not np.isfinite(array).all():
            raise ValueError(
                f"prototypes_init for {plain(label)!r} has the shape {array.shape}. Give one or "
                f"more rows of {n_features} finite numbers."
            )
    return arrays


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """The checked arguments of a fit."""

    rows: np.ndarray
    classes: np.ndarray
    splitter: Splitter
    weights: np.ndarray | None  # all positive


def read_training_set(
    rows: np.ndarray, y: Any, groups: Any, time: Any, sample_weight: Any
) -> TrainingSet:
    """Check what comes with the rows. A row of weight 0 is as if it had not been given."""
    classes, truth = read_labels(y, len(rows))
    splitter = Splitter(truth, _codes(groups, "groups", len(rows)), _codes(time, "time", len(rows)))
    if sample_weight is None:
        return TrainingSet(rows, classes, splitter, None)
    weights = _per_row(sample_weight, "sample_weight", len(rows)).to_numpy(float)
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
        raise ValueError(
            "sample_weight has a negative or infinite value, or every weight is zero. Give each "
            "row a finite weight of 0 or more."
        )
    kept = np.flatnonzero(weights)
    present, truth = np.unique(truth[kept], return_inverse=True)
    splitter = replace(splitter.take(kept), truth=truth)
    return TrainingSet(rows[kept], classes[present], splitter, weights[kept] / weights.max())


def _per_row(values: Any, name: str, n_rows: int) -> pd.Series:
    array = values if isinstance(values, pd.Series | pd.Index) else np.asarray(values)
    if array.shape != (n_rows,):
        raise ValueError(
            f"X has {n_rows} rows, and {name} has the shape {array.shape}. Give one value for "
            "each row, not a column's name."
        )
    if pd.isna(values if isinstance(values, list) else array).any():
        raise ValueError(f"{name} has missing values. Fill them in, or leave those rows out.")
    return pd.Series(array)


def _codes(values: Any, name: str, n_rows: int) -> np.ndarray | None:
    """Number the distinct values in their order."""
    return None if values is None else pd.factorize(_per_row(values, name, n_rows), sort=True)[0]


def read_rows(model: Any, X: Any, *, reset: bool) -> np.ndarray:
    """Return rows of numbers, and record or check the model's features."""
    if isinstance(X, pd.DataFrame):
        suspects = X.loc[:, [dtype.kind not in "biufc" for dtype in X.dtypes]].infer_objects()
        others = [name for name, dtype in suspects.dtypes.items() if dtype.kind not in "biufc"]
        if others:
            raise ValueError(
                f"The columns {listed(others)} don't hold numbers. Encode them, or give the table "
                "to rejectwidgets.Study, which does."
            )
    return validate_data(model, X, reset=reset)


def read_labels(y: Any, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted classes, and the index of each row's class."""
    if y is None:
        raise ValueError("RejectClassifier requires y to be passed, but the target y is None.")
    if isinstance(y, list) and not any(isinstance(label, list | np.ndarray) for label in y):
        y = label_array(y)  # NumPy would turn labels of mixed types into text
    y = column_or_1d(y.to_numpy() if isinstance(y, pd.Series) else y, warn=True)
    if len(y) != n_rows:
        raise ValueError(f"X has {n_rows} rows and y has {len(y)}. Give one label for each row.")
    if pd.isna(y).any() or (y.dtype.kind == "f" and np.isinf(y).any()):
        raise ValueError("Input y contains NaN, infinity or a missing label. Leave those rows out.")
    if y.dtype == object:
        codes, found = pd.factorize(y)
        order = {label: place for place, label in enumerate(sort_labels(found))}
        return label_array(order), np.array([order[label] for label in found])[codes]
    classes, truth = np.unique(y, return_inverse=True)
    if y.dtype.kind == "f" and (classes % 1).any() and len(classes) > min(_FEW_CLASSES, n_rows / 2):
        raise ValueError(
            f"Unknown label type: y looks continuous, with {len(classes):,} different numbers. "
            "Give classes, or cut it into classes with pandas.cut."
        )
    return classes, truth
