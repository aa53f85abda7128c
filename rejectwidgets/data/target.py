"""Check that a table's target column holds classes."""

from contextlib import suppress
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from rejectwidgets.core.labels import listed, plain
from rejectwidgets.data.limits import MAX_CLASSES, check_width
from rejectwidgets.data.names import loosely
from rejectwidgets.data.values import text_of
from rejectwidgets.notices import InputError, Notice

_FEW_CLASSES = 10  # so few values are classes, whatever they look like
_MANY_CLASSES = 30
_TARGET_NAMES = ("class", "diagnosis", "label", "outcome", "species", "target", "y")


def check_target(frame: pd.DataFrame, target: Any) -> tuple[np.ndarray, list[str]]:
    """Mark the rows that have a target, with notes for the user; refuse what can't be learned."""
    _check_names(frame, target)
    column, name = frame[target], repr(plain(target))
    blank = [value for value in column.dropna().unique() if text_of(value) == ""]
    has_target = (column.notna() & ~column.isin(blank)).to_numpy(bool)
    labels = [plain(label) for label in column[has_target].unique()]
    if len(labels) < 2:
        held = f"only one class, {labels[0]!r}" if labels else "no values"
        raise ValueError(
            f"The target {name} has {held}. Give rows of two or more classes, or another target."
        )
    _refuse_continuous(labels, int(has_target.sum()), name)
    _refuse_lookalikes(labels, name)
    if has_target.all():
        return has_target, []
    without = frame.index[~has_target]
    rows = "1 row has" if len(without) == 1 else f"{len(without):,} rows have"
    return has_target, [f"Set aside: {rows} no value for the target {name}: {listed(without, 5)}."]


def likeliest_target(frame: pd.DataFrame) -> Any:
    """Suggest a target: a column of classes that is named like one, or stands last or first."""
    names = frame.columns.tolist()
    for name in [*(n for n in names if loosely(n) in _TARGET_NAMES), names[-1], names[0]]:
        with suppress(ValueError):
            check_target(frame, name)
            return name
    return names[-1]


def _check_names(frame: pd.DataFrame, target: Any) -> None:
    check_width(frame.shape[1])
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()].unique()
        raise ValueError(f"The column names {listed(repeated)} repeat. Give each its own name.")
    if target not in list(frame.columns):
        by_text = {str(name).casefold(): name for name in frame.columns}
        near = [by_text[text] for text in get_close_matches(str(target).casefold(), by_text, n=1)]
        hint = f"Did you mean {near[0]!r}? " if near else ""
        raise ValueError(
            f"There is no column {target!r} to be the target. {hint}Choose from "
            f"{listed(frame.columns, 20)}."
        )


def _refuse_continuous(labels: list[Any], n_rows: int, name: str) -> None:
    numeric = all(isinstance(label, int | float) for label in labels)
    fractional = numeric and not all(float(label).is_integer() for label in labels)
    mostly_distinct = len(labels) > max(_FEW_CLASSES, n_rows / 2)
    sparse = len(labels) > max(_MANY_CLASSES, n_rows / 5)
    if numeric and (mostly_distinct or sparse or (fractional and len(labels) > _FEW_CLASSES)):
        cause = (
            f"The target {name} looks continuous: it has {len(labels):,} different numbers, from "
            f"{min(labels):g} to {max(labels):g}."
        )
        remedy = "Choose a column of classes, or cut this one into classes. {code} does that."
        code = {"code": "pandas.cut(..., labels=[...])"}
        raise InputError(Notice("continuous target", cause, remedy, code))
    if mostly_distinct or len(labels) > MAX_CLASSES:
        limit = "too few rows for each" if mostly_distinct else f"the limit is {MAX_CLASSES}"
        raise ValueError(
            f"The target {name} has {len(labels):,} classes in {n_rows:,} rows: {limit}. Choose "
            "a column of classes, or merge the rare ones."
        )


def _refuse_lookalikes(labels: list[Any], name: str) -> None:
    spellings: dict[str, list[Any]] = {}
    for label in labels:
        # "a" and "A" are two classes to whoever classifies letters.
        is_letter = len(text_of(label)) == 1 and len(labels) > _FEW_CLASSES
        spelling = text_of(label) if is_letter else loosely(text_of(label)).rstrip(".")
        spellings.setdefault(spelling, []).append(label)
    for alike in spellings.values():
        if len(alike) > 1:
            cause = (
                f"The target {name} has the labels {listed(alike)}, which differ only in case, "
                "spaces or the like."
            )
            remedy = "If they are one class, spell them alike. {code} does so. If not, rename one."
            code = f"frame.replace({{{name}: {{{alike[1]!r}: {alike[0]!r}}}}})"
            raise InputError(Notice("alike labels", cause, remedy, {"code": code}))
