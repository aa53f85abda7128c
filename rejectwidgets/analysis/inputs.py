"""Check the probabilities, labels, stakes and priors that users bring, and line them up."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from rejectwidgets.analysis.predictions import NO_ANSWER, Predictions
from rejectwidgets.core.costs import Costs
from rejectwidgets.core.labels import label_array, listed, plain, sort_labels
from rejectwidgets.data.names import loosely
from rejectwidgets.data.values import text_of
from rejectwidgets.notices import DataWarning, InputError, Notice, warn

# Wide enough for probabilities that were exported with four decimals.
SUM_TOLERANCE = 1e-3
# One step of bfloat16 at 1: the coarsest type that models compute probabilities in.
FLOAT_TOLERANCE = 2.0**-7

MOST_UNSEEN = 0.5  # of the rows

_VERDICTS = {"": NO_ANSWER} | dict.fromkeys(("1", "true", "yes", "right", "correct"), 1)
_VERDICTS |= dict.fromkeys(("0", "false", "no", "wrong", "incorrect"), 0)
_NAME_THE_COLUMNS = (
    "Name them, in their order, with labels= (labels=model.classes_ for a scikit-learn model)."
)


def read_scores(proba: Any, labels: Iterable[Hashable] | None, costs: Costs) -> Predictions:
    """Check `proba` and name its columns."""
    values = _probabilities(proba)
    columns = list(proba.columns) if isinstance(proba, pd.DataFrame) and proba.shape[1] > 1 else []
    named = labels is not None or bool(columns)
    names = list(labels) if labels is not None else columns or list(range(values.shape[1]))
    if not len(names) == len(set(names)) == values.shape[1]:
        cause = f"proba is for {values.shape[1]} classes, but its labels are {listed(names)}."
        remedy = "Give one distinct label for each column, or two for a single column."
        raise InputError(Notice("labels", cause, remedy))
    if columns != names and set(columns) == set(names):
        cause = f"labels={listed(names)} contradicts the columns of proba, {listed(columns)}."
        remedy = "Leave labels= out, or put the columns in that order."
        raise InputError(Notice("labels", cause, remedy))
    if not named and costs.labels is not None and set(costs.labels) != set(names):
        cause = (
            f"The costs are labelled {listed(costs.labels)}, but the columns of proba have no "
            "names."
        )
        raise InputError(Notice("labels", cause, _NAME_THE_COLUMNS))
    classes = sort_labels(names)
    if classes != names:
        values = values[:, [names.index(label) for label in classes]]
    one_column = np.ndim(proba) == 1 or np.shape(proba)[1] == 1
    return Predictions(
        proba=values,
        classes=label_array(classes),
        index=index_of(proba),
        named=named,
        positive=classes.index(names[1]) if one_column else -1,
    )


def with_arguments(scores: Predictions, **arguments: object) -> Predictions:
    """Check what else the caller knows of the rows, by the names that `Predictions` has for it."""
    readers: dict[str, Callable[[object, Predictions], Any]] = {
        "stakes": _read_stakes,
        "far": _read_far,
        "sample_priors": lambda shares, _: read_priors(shares, scores.classes, "sample_priors"),
        "groups": _read_groups,
        "weights": _read_weights,
    }
    checked: dict[str, Any] = {
        name: None if value is None else readers[name](value, scores)
        for name, value in arguments.items()
    }
    return replace(scores, **checked)


def read_labelled(
    y: object, proba: Any, labels: Iterable[Hashable] | None, costs: Costs, **arguments: object
) -> Predictions:
    """Check the arguments that `evaluate` and `choose_threshold` share."""
    scores = with_truth(with_arguments(read_scores(proba, labels, costs), **arguments), y)
    if not len(scores):
        raise InputError(Notice("no rows", "y and proba have no rows.", "Give at least one case."))
    index = index_of(y) if scores.index is None else scores.index
    # A report computes its curves later, so it shares no array with the caller.
    return replace(scores, proba=scores.proba.copy(), index=index)


def with_truth(scores: Predictions, y: object) -> Predictions:
    """Add each row's true class. Labels that the model doesn't know become classes of their own."""
    codes, found = _factorized(y, scores)
    known = set(scores.classes)
    unseen = np.array([label not in known for label in found], dtype=bool)
    # Where they are the rule and not the exception, the labels are spelled in two ways.
    if scores.named and unseen.any() and unseen[codes].mean() < MOST_UNSEEN:
        scores = scores.with_unseen([plain(label) for label in found[unseen]])
    return replace(scores, truth=_positions(found, scores)[codes])


def with_reviewer(scores: Predictions, reviewer: object) -> Predictions:
    """Add what a reviewer answered on each row."""
    if reviewer is None:
        return scores
    cells = read_column(reviewer, "reviewer", len(scores), scores.index)
    return replace(scores, reviewer=read_answers(cells, scores.classes))


def read_answers(cells: pd.Series, classes: np.ndarray) -> np.ndarray:
    """Return the position of each answer among the classes, or NO_ANSWER for a blank."""
    position = {label: k for k, label in enumerate(classes)}
    spellings = {text_of(label): k for label, k in position.items()} | {"": NO_ANSWER}
    codes, found = cells.factorize()
    known = [position.get(each, spellings.get(text_of(each).strip())) for each in found]
    if unknown := [each for each, k in zip(found, known, strict=True) if k is None]:
        cause = f"reviewer has the answers {listed(unknown)}; the classes are {listed(classes)}."
        raise InputError(Notice("reviewer", cause, "Correct them, or leave those cells blank."))
    return _some_answer(np.array([*known, NO_ANSWER])[codes])


def read_verdicts(cells: pd.Series, name: str) -> np.ndarray:
    """Read whether each answer was right, as 1 or 0, or NO_ANSWER for a blank."""
    codes, found = cells.factorize()
    known = [_VERDICTS.get(loosely(text_of(each))) for each in found]
    if unknown := [each for each, k in zip(found, known, strict=True) if k is None]:
        cause = f"{name} holds {listed(unknown, 5)}, which don't say whether an answer was right."
        remedy = "Give True or False, 1 or 0, or 'right' or 'wrong', as from answer == truth."
        raise InputError(Notice("verdicts", cause, remedy))
    return np.array([*known, NO_ANSWER])[codes]


def read_checked_answers(cells: pd.Series, truth: np.ndarray) -> np.ndarray:
    """Turn whether the reviewer was right into one of two classes: the true one, or the other."""
    right = _some_answer(read_verdicts(cells, "reviewer"))
    return np.where(right == NO_ANSWER, NO_ANSWER, np.where(right, truth, 1 - truth))


def _some_answer(answers: np.ndarray) -> np.ndarray:
    if (answers == NO_ANSWER).all():
        cause = "reviewer has no answer on any row."
        raise InputError(Notice("reviewer", cause, "Fill in some, or leave it out."))
    return answers


def _factorized(y: object, scores: Predictions) -> tuple[np.ndarray, pd.Index]:
    if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
        y = y.iloc[:, 0]
    if isinstance(y, np.ndarray) and y.dtype.kind == "U" and y.shape == (len(scores),):
        # pandas would copy every text, which takes longer than all the figures.
        common = np.unique(y[:1000])
        codes = np.searchsorted(common, y).clip(max=len(common) - 1)
        if np.array_equal(common[codes], y):
            return codes, pd.Index(common)
    labels = read_column(y, "y", len(scores.proba), scores.index)
    codes, found = labels.factorize()
    if missing := np.count_nonzero(codes < 0):
        cause = f"y has {missing} missing labels."
        raise InputError(Notice("labels", cause, "Leave those rows out."))
    return codes, found


def _positions(found: pd.Index, scores: Predictions) -> np.ndarray:
    position = {label: k for k, label in enumerate(scores.classes)}
    unknown = [label for label in found if label not in position]
    if unknown and not scores.named:
        cause = f"y has the labels {listed(found)}, but the columns of proba have no names."
        raise InputError(Notice("labels", cause, _NAME_THE_COLUMNS))
    if unknown:
        cause = (
            f"y has the unknown labels {listed(unknown)}: proba is for {listed(scores.classes)}."
        )
        raise InputError(Notice("labels", cause, "Correct y, or name the columns with labels=."))
    return np.array([position[label] for label in found], dtype=np.intp)


def unseen_notes(predictions: Predictions) -> tuple[str, ...]:
    """Say how many rows have a label that the model doesn't know, and what becomes of them."""
    if not predictions.unseen or predictions.truth is None:
        return ()
    count = np.count_nonzero(predictions.truth >= len(predictions.known_classes))
    note = (
        f"The model has never seen the labels {listed(predictions.unseen)}, in {count:,} of "
        f"{len(predictions):,} rows. Each such row counts as an error where it is accepted, and "
        "otherwise as a rejection."
    )
    return (note,) if count else ()


def warn_of_unseen(predictions: Predictions) -> None:
    """Give the note to the caller of a public function."""
    for note in unseen_notes(predictions):
        warn(DataWarning(Notice("unseen labels", note)))


def _read_stakes(stakes: object, scores: Predictions) -> np.ndarray:
    """Turn one column of stakes, or one for each of some true classes, into (n, K) factors."""
    classes = list(scores.classes)
    by_class = stakes if isinstance(stakes, Mapping) else dict.fromkeys(classes, stakes)
    factors = np.ones(scores.proba.shape)
    for label, column in by_class.items():
        if label not in classes:
            cause = f"stakes names {label!r}."
            raise InputError(Notice("stakes", cause, f"Use the classes {listed(classes)}."))
        factors[:, classes.index(label)] = _amounts(column, "stakes", "stake", scores)
    return factors


def _read_weights(weights: object, scores: Predictions) -> np.ndarray:
    """Return what each row counts for, as a share of the heaviest."""
    values = _amounts(weights, "sample_weight", "weight", scores)
    if not values.any():
        cause = "Every sample_weight is 0."
        raise InputError(Notice("weights", cause, "Give some rows a weight above 0."))
    return values / values.max()


def _amounts(column: object, name: str, noun: str, scores: Predictions) -> np.ndarray:
    cells = read_column(column, name, len(scores), scores.index)
    values = pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan)
    bad = np.flatnonzero(~(np.isfinite(values) & (values >= 0)))
    if len(bad):
        cause = (
            f"{len(bad)} {noun}s are missing, negative or not numbers, the first in row "
            f"{_row_name(column, bad[0])}."
        )
        raise InputError(Notice("amounts", cause, f"Give every case a finite {noun} of 0 or more."))
    return values


def _read_groups(groups: object, scores: Predictions) -> np.ndarray:
    """Number the groups from 0."""
    codes, _ = read_column(groups, "groups", len(scores), scores.index).factorize()
    if len(missing := np.flatnonzero(codes < 0)):
        cause = (
            f"{len(missing)} rows have no group, the first being row "
            f"{_row_name(groups, missing[0])}."
        )
        raise InputError(Notice("groups", cause, "Give each its group, or one of its own."))
    return codes


def read_priors(priors: Any, classes: np.ndarray, name: str = "priors") -> np.ndarray:
    """Turn {class: share} into shares in the order of `classes`."""
    if not hasattr(priors, "keys") or set(priors.keys()) != set(classes):
        cause = f"Give {name} as {{class: share}} for the classes {listed(classes)}."
        raise InputError(Notice("priors", cause))
    shares = np.array([priors[label] for label in classes], dtype=float)
    if not ((shares > 0).all() and abs(shares.sum() - 1) <= SUM_TOLERANCE):
        cause = f"{name} are {listed(shares)}."
        raise InputError(Notice("priors", cause, "Give positive shares that sum to 1."))
    return shares / shares.sum()


def check_sample_priors(priors: object, sample_priors: object) -> None:
    """Refuse sample priors that nothing would use."""
    if priors is None and sample_priors is not None:
        cause = "sample_priors alone corrects nothing: it is the class shares to correct from."
        remedy = "Give the shares in use as priors=, or leave it out."
        raise InputError(Notice("priors", cause, remedy))


def read_thetas(thetas: Any, classes: np.ndarray) -> dict[Hashable, float]:
    """Check a θ for each class."""
    if set(thetas.keys()) != set(classes) or any(thetas[label] is None for label in classes):
        cause = f"Give theta as a number, or as {{class: θ}} for all of {listed(classes)}."
        raise InputError(Notice("theta", cause))
    return {plain(label): read_theta(thetas[label]) for label in classes}


def read_theta(theta: object) -> float:
    if not isinstance(theta, int | float | np.number) or np.isnan(theta):
        cause = f"theta is {theta!r}."
        raise InputError(Notice("theta", cause, "Give a number, or None for the Bayes value."))
    return float(theta)


def _read_far(far: object, scores: Predictions) -> np.ndarray:
    """Return the mask of the cases that are rejected whatever their doubt."""
    marks = read_column(far, "far", len(scores.proba), scores.index)
    if not marks.isin([True, False]).all():
        cause = "far holds more than True and False."
        raise InputError(Notice("far", cause, "Give one of them for each row."))
    return marks.to_numpy(dtype=bool, copy=True)


def read_positive(positive: Hashable, classes: np.ndarray) -> int:
    """Return the position of the class that is set against the rest."""
    if positive is None:
        return len(classes) - 1
    if positive not in list(classes):
        cause = f"positive is {positive!r}."
        raise InputError(Notice("positive", cause, f"Give one of the classes {listed(classes)}."))
    return list(classes).index(positive)


def read_share(value: object, name: str, *, ends: bool = False) -> float:
    """Check a share, which may be exactly 0 or 1 only with `ends`."""
    if not isinstance(value, Real) or not (0 < float(value) < 1 or (ends and value in (0, 1))):
        span = "from 0 to 1" if ends else "above 0 and below 1"
        cause = f"{name} is {value!r}."
        raise InputError(Notice("share", cause, f"Give a share {span}, such as 0.05 for 5%."))
    return float(value)


def read_count(value: object, name: str, *, least: int = 0, example: int) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        remedy = f"Give a whole number from {least} up, such as {example}."
        raise InputError(Notice("count", f"{name} is {value!r}.", remedy))
    return int(value)


def read_column(
    column: object, name: str, n_rows: int, index: pd.Index | None, other: str = "proba"
) -> pd.Series:
    """Check that `column` has a value for each row of `other`, and number its rows from 0."""
    if not pd.api.types.is_list_like(column) or getattr(column, "ndim", 1) != 1:
        shape = f"has shape {column.shape}" if hasattr(column, "shape") else f"is {column!r}"
        cause = f"{name} {shape}."
        raise InputError(Notice("by row", cause, "Give a column, with one value for each row."))
    values = pd.Series(column)
    if len(values) != n_rows:
        cause = f"{name} has {len(values)} rows and {other} has {n_rows}."
        raise InputError(Notice("by row", cause, "Give both the same length."))
    if index is not None and isinstance(column, pd.Series) and not column.index.equals(index):
        cause = f"{name} and {other} have different indexes."
        remedy = "Align them with .loc, or pass .to_numpy() to match them by position."
        raise InputError(Notice("by row", cause, remedy))
    return values.reset_index(drop=True)


def index_of(rows: object) -> pd.Index | None:
    """Return the caller's index, if the rows have one."""
    return rows.index if isinstance(rows, pd.DataFrame | pd.Series) else None


def _row_name(rows: object, position: int) -> str:
    index = index_of(rows)
    return str(position if index is None else index[position])


def _probabilities(proba: Any) -> np.ndarray:
    try:
        values = np.asarray(proba, dtype=float)
    except (TypeError, ValueError):
        cause = "proba holds text or missing values."
        remedy = "Give only the columns of probabilities."
        raise InputError(Notice("proba", cause, remedy)) from None
    if values.ndim == 1:
        values = values[:, None]
    if values.ndim != 2 or values.shape[1] == 0:
        cause = f"proba has shape {values.shape}."
        raise InputError(Notice("proba", cause, "Give a row a case and a column a class."))
    low, high = values.min(initial=0.0), values.max(initial=1.0)
    if not np.isfinite([low, high]).all():
        row = _row_name(proba, int(np.isfinite(values).all(axis=1).argmin()))
        cause = f"proba is NaN or infinite in row {row}."
        raise InputError(Notice("proba", cause, "Score that case or leave it out."))
    if low < -FLOAT_TOLERANCE or high > 1 + FLOAT_TOLERANCE:
        cause = f"proba runs from {values.min():g} to {values.max():g}, outside 0 to 1."
        remedy = (
            "If these are logits, apply scipy.special.softmax (expit for one column); if "
            "percentages, divide by 100."
        )
        raise InputError(Notice("proba", cause, remedy))
    if low < 0 or high > 1:
        values = values.clip(0, 1)
    if values.shape[1] == 1:
        return np.hstack([1 - values, values])
    sums = values @ np.ones(values.shape[1])
    rough = np.flatnonzero(np.abs(sums - 1) > SUM_TOLERANCE)
    if not len(rough):
        return values
    off = rough[np.abs(sums[rough] - 1) > _rounding(values[rough]) + 1e-6]
    if len(off):
        cause = (
            f"{len(off)} rows of proba don't sum to 1: row {_row_name(proba, off[0])} sums to "
            f"{sums[off[0]]:g}."
        )
        remedy = "Give a column for every class, or divide each row by its sum."
        raise InputError(Notice("proba", cause, remedy))
    values = values.copy()
    values[rough] /= sums[rough, None]
    return values


def _rounding(values: np.ndarray) -> np.ndarray:
    """Return how far rounding can have moved each row's sum, by the decimals that the row has."""
    allowed = np.full(len(values), FLOAT_TOLERANCE)
    for decimals in (4, 3, 2):
        rounded = (np.abs(values - values.round(decimals)) < 1e-7).all(axis=1)
        allowed[rounded] = np.clip(values.shape[1] * 0.5 / 10**decimals, FLOAT_TOLERANCE, 0.5)
    return allowed
