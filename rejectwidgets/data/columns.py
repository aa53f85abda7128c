"""Which columns a model can learn from, and finding them again in new rows."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from rejectwidgets.core.labels import listed, plain
from rejectwidgets.data.values import is_missing, kind_of, to_numbers

_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|key|index|no|nr|number|code|ref)\.?$|^id[\W_])|[a-z](Id|ID|Number)$"
)
_NUMBER_OF_SOMETHING = re.compile(r"(?i)(no|nr|number|index)\.?$")
# What pandas, R and polars call the row numbers that were saved with a table.
_SAVED_INDEX = re.compile(r"Unnamed: 0(\.\d+| \(\d+\))?|level_0|__index_level_0__|\.\.\.1|")
_FEWEST_TO_JUDGE = 20  # in fewer rows, any column can look like an id
_MANY_VALUES = 50
_FEW_REPEATS = 5  # rows for each value


def choose_columns(frame: pd.DataFrame) -> tuple[list[Any], list[str]]:
    """Return the columns to learn from, and a note on each that is set aside.

    `frame` is the table without its target.
    """
    columns, notes = [], []
    for position, (name, column) in enumerate(frame.items()):
        reason = _reason_to_set_aside(column, is_first=position == 0)
        if reason is None:
            columns.append(name)
        else:
            notes.append(
                f"Column {plain(name)!r} is set aside: {reason}. To use it, name it in columns=."
            )
    return columns, notes


def _reason_to_set_aside(column: pd.Series, is_first: bool) -> str | None:
    kind = kind_of(column)
    values = column.dropna() if kind == "category" else column[~is_missing(column)]
    if values.empty:
        return "it is empty"
    if len(values) < _FEWEST_TO_JUDGE:
        return None
    if kind == "number" and _is_numeric_id(to_numbers(values), column.name, is_first):
        return "it looks like an id or a row number"
    if kind == "category":
        counts = values.astype("string").value_counts()
        if _is_id_or_text(counts, column.name):
            return f"with {len(counts):,} different values, it looks like an id or free text"
    return None


def _is_id_or_text(counts: pd.Series, name: Any) -> bool:
    """`counts` are those of the values, the commonest first."""
    named_id = isinstance(name, str) and _ID_NAME.search(name) and name[-4:].lower() != "code"
    all_rare = counts.iloc[:_MANY_VALUES].sum() < counts.sum() / 10
    return bool(counts.mean() < 2 or (all_rare and (named_id or counts.mean() < _FEW_REPEATS)))


def _is_numeric_id(numbers: np.ndarray, name: Any, is_first: bool) -> bool:
    if (numbers != np.round(numbers)).any():
        return False
    if isinstance(name, str) and _SAVED_INDEX.fullmatch(name):
        return True  # whatever rows were dropped or joined before it was saved
    named_id = isinstance(name, str) and bool(_ID_NAME.search(name))
    unnamed = not isinstance(name, str) or name.startswith("Unnamed: ")
    if not (named_id or is_first):
        return False
    distinct = len(pd.unique(numbers))
    counts_rows = distinct == len(numbers) == np.ptp(numbers) + 1
    mostly_distinct = distinct > 0.8 * len(numbers)
    if named_id and not _NUMBER_OF_SOMETHING.search(name):
        return distinct > min(len(numbers) / 2, _MANY_VALUES)
    # An id repeats where a case was seen twice; one with no name shows by its place and length.
    long_and_unnamed = unnamed and np.median(numbers) >= 1e5
    return bool(counts_rows or (mostly_distinct and (named_id or long_and_unnamed)))


def select_columns(rows: Any, names: Sequence[Any]) -> pd.DataFrame:
    """Return the named columns of new rows, in that order. A bare array goes by position."""
    if not isinstance(rows, pd.DataFrame):
        array = rows if isinstance(rows, np.ndarray) else np.array(rows, dtype=object)
        if array.ndim != 2 or array.shape[1] != len(names):
            raise ValueError(
                f"The rows have shape {array.shape}. Give a DataFrame, or an array with the "
                f"{len(names)} columns {listed(names)} in that order."
            )
        return pd.DataFrame(array, columns=pd.Index(names, tupleize_cols=False))
    found = rows.columns.tolist()
    if found == list(names):
        return rows
    exact: dict[Any, list[int]] = {}
    loose: dict[str, list[int]] = {}
    for position, name in enumerate(found):
        exact.setdefault(name, []).append(position)
        loose.setdefault(loosely(name), []).append(position)
    for name in set(names) & set(exact):  # a column that has its own use stands in for no other
        loose.pop(loosely(name), None)
    places = {name: exact.get(name) or loose.get(loosely(name), []) for name in names}
    if missing := [name for name, place in places.items() if not place]:
        raise ValueError(
            f"The rows lack the columns {listed(missing)}, which the model needs; they have "
            f"{listed(found)}. Add or rename those columns."
        )
    if repeated := [name for name, place in places.items() if len(place) > 1]:
        raise ValueError(f"The rows have the columns {listed(repeated)} twice. Keep one of each.")
    chosen = rows.iloc[:, [place[0] for place in places.values()]]
    return chosen.set_axis(pd.Index(names, tupleize_cols=False), axis=1)


def loosely(name: Any) -> str:
    """Return text without what typing and saving change: case, spaces, the form of letters."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).split()).casefold()


def made_unique(names: Iterable[str]) -> list[str]:
    """Number the repeats of a name."""
    taken: dict[str, None] = {}
    for name in names:
        candidate, copy = name, 1
        while candidate in taken:
            copy += 1
            candidate = f"{name} ({copy})"
        taken[candidate] = None
    return list(taken)
