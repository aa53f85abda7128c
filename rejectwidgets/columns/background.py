"""A few typical rows that stand for a table, and are nobody's.

Explanations are measured against them, and they supply the cells that a model doesn't know.
"""

import numpy as np
import pandas as pd
import scipy
from pandas.api.extensions import ExtensionArray

from rejectwidgets.columns.column import Cell, Column
from rejectwidgets.columns.number import Number
from rejectwidgets.columns.rarity import FEW_ROWS, is_rare
from rejectwidgets.columns.table import Columns

N_TYPICAL = 24
MOST_CANDIDATES = 2000
MOST_CATEGORIES = 8  # of a column, whose shares are matched
CLASS_WEIGHT = 6  # so that each class gets its share of the rows, and has its own neighbours


def typical_rows(columns: Columns, rows: pd.DataFrame, truth: np.ndarray) -> pd.DataFrame | None:
    """Make rows with the spread of each column of rows that were read, and much of their relations.

    A column's values are the middles of its quantile bins. They are dealt to the new rows in the
    order that small neighbourhoods of real rows have in that column (rank matching, after Iman
    and Conover). None where a column is of no known kind.
    """
    if not columns.are_typed:
        return None
    size = int(np.clip(len(rows) // FEW_ROWS, 2, N_TYPICAL))
    some = np.random.default_rng(0).permutation(len(rows))[:MOST_CANDIDATES]
    features = np.hstack([_features(rows.iloc[some]), CLASS_WEIGHT * _one_hot(truth[some])])
    distances = scipy.spatial.distance.cdist(features[_herded(features, size)], features).round(9)
    neighbours = some[distances.argsort(axis=1, kind="stable")[:, :FEW_ROWS]]
    dealt = []
    for column, cells in columns.paired(rows):
        keys = column.keys(cells)
        near = np.sort(keys[neighbours], axis=1)  # gaps come last, here as in the bins
        ranks = near[:, near.shape[1] // 2].argsort(kind="stable").argsort()
        known = keys[column.check(cells) < Cell.LATER]
        dealt.append(column.from_keys(_middles(column, known, len(ranks), columns.encodes)[ranks]))
    return columns.read(columns.frame(dealt))


def independent_rows(columns: Columns) -> pd.DataFrame | None:
    """Make such rows from the columns' profiles alone; None where one has no profile."""
    rng, dealt = np.random.default_rng(0), []
    for column in columns:
        if not len(keys := column.typical_keys()):
            return None
        places = (np.arange(N_TYPICAL) + 0.5) * len(keys) // N_TYPICAL
        dealt.append(column.from_keys(rng.permutation(keys[places.astype(int)])))
    return columns.read(columns.frame(dealt))


def _middles(column: Column, keys: np.ndarray, n_bins: int, encodes: bool) -> np.ndarray:
    """Return the median of each quantile bin or, where that is a rare number, the bin's mean."""
    keys = np.sort(keys) if len(keys) else np.array([np.nan])
    bins = np.array_split(np.resize(keys, max(len(keys), n_bins)), n_bins)
    middles = np.array([part[len(part) // 2] for part in bins])
    are_whole = not np.nan_to_num(keys % 1).any()
    if isinstance(column, Number) and (encodes or not are_whole):  # to others they may be codes
        counts = keys.searchsorted(middles, "right") - keys.searchsorted(middles)
        for k in np.flatnonzero(is_rare(counts, len(keys)) & ~np.isnan(middles)):
            middles[k] = bins[k][~np.isnan(bins[k])].mean().round(0 if are_whole else 15)
    return middles


def representative_rows(rows: pd.DataFrame, size: int) -> pd.DataFrame:
    """Pick real rows that stand for the others."""
    rows = rows.sample(min(len(rows), MOST_CANDIDATES), random_state=0)
    return rows.iloc[_herded(_features(rows), size)]


def _herded(features: np.ndarray, size: int) -> list[int]:
    """Pick rows whose means and category shares are close to the table's, by kernel herding.

    So few random rows would be off by a fifth of a standard deviation in each column.
    """
    features = features - features.mean(axis=0)
    total, lengths = np.zeros(features.shape[1]), np.square(features).sum(axis=1)
    chosen: list[int] = []
    for _ in range(min(len(features), size)):
        error = (lengths + 2 * features @ total).round(9)
        error[chosen] = np.inf
        chosen.append(int(error.argmin()))
        total += features[chosen[-1]]
    return chosen


def _features(rows: pd.DataFrame) -> np.ndarray:
    blocks = []
    for _, cells in rows.items():
        if cells.dtype.kind in "biufmM":
            # Ranks, scaled to unit variance, so that one huge value doesn't decide the choice.
            ranks = cells.rank(pct=True).to_numpy(float, na_value=0.5)
            blocks += [np.sqrt(12) * ranks, 2 * cells.isna().to_numpy()]
        else:
            codes, _ = pd.factorize(cells.astype(str), use_na_sentinel=False)
            blocks.append(2 * _one_hot(codes, MOST_CATEGORIES))
    return np.column_stack(blocks)


def _one_hot(codes: np.ndarray, most: int | None = None) -> np.ndarray:
    return codes[:, None] == np.argsort(-np.bincount(codes), kind="stable")[:most]


def pooled(rows: pd.DataFrame, background: pd.DataFrame) -> list[ExtensionArray]:
    """Put a background below some rows, column by column, for `hybrids` to take cells from."""
    pairs = zip(rows.items(), background.items(), strict=True)
    return [_joined(own, typical) for (_, own), (_, typical) in pairs]


def _joined(own: pd.Series, typical: pd.Series) -> ExtensionArray:
    if own.dtype.kind in "biuf" or typical.dtype.kind == "m":
        return np.concatenate([Number.measure(own), Number.measure(typical)])
    if isinstance(own.dtype, pd.CategoricalDtype):
        values = own.dtype.categories.append(typical.dtype.categories).astype(object)
        merged, distinct = values.factorize()
        first, second = np.split(merged, [len(own.dtype.categories)])
        codes = [np.append(first, -1)[own.array.codes], np.append(second, -1)[typical.array.codes]]
        return pd.Categorical.from_codes(np.concatenate(codes), distinct)
    if own.dtype.kind == "M":  # the two may differ in their time zone
        own, typical = (pd.to_datetime(cells, utc=True) for cells in (own, typical))
    return pd.concat([own, typical], ignore_index=True).array


def hybrids(columns: Columns, pool: list[ExtensionArray], sources: np.ndarray) -> pd.DataFrame:
    """Make rows whose every cell comes from the row of the pool that `sources` names."""
    return columns.frame(cells.take(rows) for cells, rows in zip(pool, sources.T, strict=True))
