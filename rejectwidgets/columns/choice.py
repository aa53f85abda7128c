"""Which columns a model learns from, where the user doesn't say."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd

from rejectwidgets.columns.category import MANY_VALUES
from rejectwidgets.columns.kinds import typed
from rejectwidgets.columns.number import Number
from rejectwidgets.columns.rarity import is_rare
from rejectwidgets.core.labels import plain
from rejectwidgets.data.pictures import holds_pictures
from rejectwidgets.notices import Notice

_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|key|index|no|nr|number|code|ref)\.?$|^id[\W_])|[a-z](Id|ID|Number)$"
)
_NUMBER_OF_SOMETHING = re.compile(r"(?i)(no|nr|number|index)\.?$")
# What pandas, R and polars call the row numbers that were saved with a table.
_SAVED_INDEX = re.compile(r"Unnamed: 0(\.\d+| \(\d+\))?|level_0|__index_level_0__|\.\.\.1|")
_FEWEST_TO_JUDGE = 20  # in fewer rows, any column can look like an id
_MOST_DRAWN_POINTS = 100  # in a table of two columns, so few are points on a plane
_EXPECTED_TIES = 7  # with so many expected, none occurs by chance once in a thousand times


def choose_columns(frame: pd.DataFrame) -> tuple[list[Hashable], list[Notice]]:
    """Return the columns to learn from, and a notice of each that is set aside.

    `frame` is the table without its target.
    """
    columns, notices = [], []
    is_plane = frame.shape[1] <= 2 and len(frame) <= _MOST_DRAWN_POINTS
    for position, (name, cells) in enumerate(typed(frame).items()):
        if reason := _reason_to_set_aside(cells.dropna(), position == 0, is_plane):
            cause = f"Column {plain(name)!r} is set aside: {reason}."
            remedy = "To use it, name it in {columns}."
            notices.append(Notice("set aside", cause, remedy, {"columns": None}, name))
        else:
            columns.append(name)
    return columns, notices


def _reason_to_set_aside(cells: pd.Series, is_first: bool, is_plane: bool) -> str:
    if holds_pictures(cells):
        return "it holds pictures, which are shown with their cases"
    if len(cells) < _FEWEST_TO_JUDGE:
        return "it is empty" if cells.empty else ""
    if Number.recognises(cells):
        is_id = _is_numeric_id(Number.measure(cells), cells.name, is_first, is_plane)
        return "it looks like an id or a row number" if is_id else ""
    if cells.dtype.kind in "mM":
        return ""
    if _is_id_or_text(counts := cells.astype("string").value_counts().to_numpy(int), cells.name):
        return f"with {len(counts):,} different values, it looks like an id or free text"
    return ""


def _is_id_or_text(counts: np.ndarray, name: object) -> bool:
    named_id = isinstance(name, str) and _ID_NAME.search(name) and name[-4:].lower() != "code"
    mostly_rare = counts[is_rare(counts, counts.sum())].sum() > counts.sum() / 2
    return bool(counts.mean() < 2 or (len(counts) > MANY_VALUES and (named_id or mostly_rare)))


def _is_numeric_id(numbers: np.ndarray, name: object, is_first: bool, is_plane: bool) -> bool:
    if (numbers != np.round(numbers)).any():
        return False
    if isinstance(name, str) and _SAVED_INDEX.fullmatch(name):
        return True  # whatever rows were dropped or joined before it was saved
    distinct, n_rows = len(pd.unique(numbers)), len(numbers)
    named_id = isinstance(name, str) and bool(_ID_NAME.search(name))
    if named_id and not _NUMBER_OF_SOMETHING.search(str(name)):
        return distinct > min(n_rows / 2, MANY_VALUES)
    # Measurements that lay so close together would tie, as birthdays do.
    width = 2 * np.ptp(np.quantile(numbers, [0.25, 0.75]))
    counts_rows = distinct == n_rows and n_rows**2 / 2 > _EXPECTED_TIES * width and not is_plane
    # An id repeats where a case was seen twice; one with no name shows by its place and length.
    unnamed = not isinstance(name, str) or name.startswith("Unnamed: ")
    long_and_unnamed = is_first and unnamed and np.median(numbers) >= 1e5
    return bool(counts_rows or (distinct > 0.8 * n_rows and (named_id or long_and_unnamed)))
