"""Find the copies among a table's rows, as a bad join or a file sent twice leaves them."""

import numpy as np
import pandas as pd

from rejectwidgets.columns.choice import choose_columns
from rejectwidgets.columns.text import Text
from rejectwidgets.core.copies import originals
from rejectwidgets.data.pictures import holds_pictures


def find_originals(cells: pd.DataFrame, truth: np.ndarray) -> np.ndarray:
    """Return the position of the row that each is a copy of, or its own.

    Copies have the same class and the same cells, but for ids that were given out afterwards.
    """
    own = np.arange(len(cells))
    if cells.shape[1] <= 2 and all(_is_coarse(column) for _, column in cells.items()):
        return own  # a postcode that recurs is no copy, however many postcodes there are
    columns, tied = [truth], own
    kind = truth
    for place, (_, column) in enumerate(cells.items()):
        codes = _codes(column)
        if codes.max() >= len(codes) - 1 and _is_id(cells.iloc[:, [place]]):
            continue
        columns.append(codes)
        kind = pd.factorize(kind * (codes.max() + 1) + codes[tied])[0]
        repeats = np.bincount(kind)[kind] > 1
        if not repeats.any():  # most tables end here, after a column or two
            return own
        tied, kind = tied[repeats], kind[repeats]
    return originals(np.array(columns, np.int32).T)


def _is_coarse(column: pd.Series) -> bool:
    if column.dtype.kind == "f":
        return not (column.dropna() % 1).any()
    if column.dtype.kind in "mM" or holds_pictures(column):
        return False
    return not Text.recognises(column.astype(str))


def _codes(column: pd.Series) -> np.ndarray:
    try:
        return pd.factorize(column, use_na_sentinel=False)[0]
    except (TypeError, NotImplementedError):  # cells such as lists
        return pd.factorize(column.astype(object).map(repr))[0]


def _is_id(column: pd.DataFrame) -> bool:
    return not choose_columns(column)[0]
