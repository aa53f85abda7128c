"""Finding columns by their names in new rows."""

import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from rejectwidgets.core.labels import listed
from rejectwidgets.notices import InputError, Notice


def select_columns(rows: Any, names: Sequence[Hashable]) -> pd.DataFrame:
    """Return the named columns of new rows, in that order. A bare array goes by position."""
    if not isinstance(rows, pd.DataFrame):
        array = rows if isinstance(rows, np.ndarray) else np.array(rows, dtype=object)
        if array.ndim != 2 or array.shape[1] != len(names):
            raise ValueError(
                f"The rows have shape {array.shape}. Give a DataFrame, or an array with the "
                f"{len(names)} columns {listed(names)} in that order."
            )
        return pd.DataFrame(array, columns=pd.Index(names, tupleize_cols=False))
    if (found := rows.columns.tolist()) == list(names):
        return rows
    chosen = rows.iloc[:, places_of(names, found)]
    return chosen.set_axis(pd.Index(names, tupleize_cols=False), axis=1)


def places_of(names: Sequence[Hashable], found: Sequence[Hashable]) -> list[int]:
    """Return where each name is among those that a table has."""
    exact: dict[Hashable, list[int]] = {}
    loose: dict[str, list[int]] = {}
    for position, name in enumerate(found):
        exact.setdefault(name, []).append(position)
        loose.setdefault(loosely(name), []).append(position)
    for name in set(names) & set(exact):  # a column that has its own use stands in for no other
        loose.pop(loosely(name), None)
    places = {name: exact.get(name) or loose.get(loosely(name), []) for name in names}
    if missing := [name for name, place in places.items() if not place]:
        cause = (
            f"The rows lack the columns {listed(missing)}, which the model needs; they have "
            f"{listed(found)}."
        )
        raise InputError(Notice("lacking", cause, "Add or rename those columns."))
    if repeated := [name for name, place in places.items() if len(place) > 1]:
        cause = f"The rows have the columns {listed(repeated)} twice."
        raise InputError(Notice("repeated", cause, "Keep one of each."))
    return [place[0] for place in places.values()]


def loosely(name: object) -> str:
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
