"""Which equal rows are copies of one case, and which are alike by chance.

Rows come as integer codes, a column for each of their columns. Chance repeats a row whose cells
are common, or that has neighbours which differ from it in one cell.
"""

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.special import pdtrc

# A row that chance would give more twins than this is not taken for a copy.
MOST_TWINS = 0.25
# The other rows must repeat this many times as often as chance has it, and significantly so.
LEAST_EXCESS, SIGNIFICANCE = 3.0, 0.001


def originals(codes: np.ndarray) -> np.ndarray:
    """Return, for each row, the position of the first row that it is a copy of, or its own."""
    # A row's hash is a sum, so that one column can be taken out of it again.
    factors = np.random.default_rng(0).integers(2**63, size=(codes.shape[1],)).astype(np.uint64)
    hashes = np.zeros(len(codes), np.uint64)
    for column, factor in zip(codes.T, factors, strict=True):
        hashes += column.astype(np.uint64) * factor
    distinct, first, kind, counts = np.unique(
        hashes, return_index=True, return_inverse=True, return_counts=True
    )
    twins = _twins_by_chance(codes[first], distinct, factors)
    rare = twins < MOST_TWINS
    copied, expected = rare & (counts > 1), twins[rare].sum()
    n_copied, own = int(copied.sum()), np.arange(len(codes))
    if n_copied <= LEAST_EXCESS * expected or pdtrc(n_copied - 1, expected) > SIGNIFICANCE:
        return own
    if n_copied > rare.sum() / 2:  # the whole table was copied, and so were its common rows
        copied |= counts <= LEAST_EXCESS * np.median(counts[copied])
    return np.where(copied[kind], first[kind], own)


def _twins_by_chance(rows: np.ndarray, hashes: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """Return how many equal rows chance would give each of the distinct rows.

    One estimate takes the columns as independent. That is too low where they go together, so the
    others go by the rows that are equal in all columns but one.
    """
    n_rows = len(rows)
    independent, by_neighbours = np.full(n_rows, float(n_rows)), np.zeros(n_rows)
    for column, factor in zip(rows.T, factors, strict=True):
        alike = np.bincount(column)[column]
        # A column's usual cell tells nothing: the zeros of indicator columns follow from the one.
        independent *= np.where(alike > n_rows / 2, 1, alike / n_rows)
        rest = hashes - column.astype(np.uint64) * factor
        _, kind, counts = np.unique(rest, return_inverse=True, return_counts=True)
        odds = (alike - 1) / np.maximum(n_rows - alike, 1)  # that another row has this cell
        by_neighbours = np.maximum(by_neighbours, (counts[kind] - 1) * odds)
    return np.maximum(independent, by_neighbours)


def joined(*groupings: np.ndarray) -> np.ndarray:
    """Number the groups that result where rows belong together if any grouping says so."""
    n_rows = len(groupings[0])
    firsts = []
    for groups in groupings:
        _, first, kind = np.unique(groups, return_index=True, return_inverse=True)
        firsts.append(first[kind])
    ends = np.tile(np.arange(n_rows), len(firsts)), np.concatenate(firsts)
    links = coo_matrix((np.ones(len(ends[0])), ends), shape=(n_rows, n_rows))
    return connected_components(links, directed=False)[1].astype(int)
