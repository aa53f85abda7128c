"""Interventional Shapley values of any function of a row, against some background rows.

A coalition's value is the function of a hybrid: the row's cells in the coalition's columns, and a
background row's in the rest. Few columns get every coalition. More get sampled permutations, each
with its reverse, which is exact where columns interact no more than in pairs. Either way the parts
sum to the row's value less the background's mean.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import scipy

MOST_EXACT_COLUMNS = 6
BATCH_CELLS = 4_000_000

# From the position of each hybrid's row, and the (hybrids, columns) positions that its cells come
# from, to the hybrids' values. Positions count the rows, and then the background.
Value = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class Design:
    """The E hybrids that each row gets. All rows get the same, so none depends on its batch."""

    background: np.ndarray  # (E,): the background row
    ranks: np.ndarray  # (orders, d): a column is in the coalition where its rank is below `size`
    order: np.ndarray  # (E,): into `ranks`
    size: np.ndarray  # (E,)
    weights: "scipy.sparse.csr_array"  # (E, d): what each value adds to each column's part


def shapley_values(value: Value, n_rows: int, n_background: int, n_columns: int) -> np.ndarray:
    """Return each column's part in each row's value, of shape (n_rows, n_columns)."""
    if n_columns <= MOST_EXACT_COLUMNS:
        design = _every_coalition(n_background, n_columns)
    else:
        design = _sampled_permutations(n_background, n_columns, np.random.default_rng(0))
    parts = np.zeros((n_rows, n_columns))
    for rows, hybrids in _batches(n_rows, len(design.size), n_columns):
        own = design.ranks[design.order[hybrids]] < design.size[hybrids, None]
        sources = np.where(own, rows[:, None, None], n_rows + design.background[hybrids, None])
        values = value(rows.repeat(len(own)), sources.reshape(-1, n_columns))
        parts[rows] += values.reshape(len(rows), -1) @ design.weights[hybrids]
    return parts


def _batches(n_rows: int, n_hybrids: int, n_columns: int) -> Iterator[tuple[np.ndarray, slice]]:
    most = max(BATCH_CELLS // max(n_columns, 80), 1)  # a narrow row may be encoded as a wide one
    step = max(most // n_hybrids, 1)
    for start in range(0, n_rows, step):
        for first in range(0, n_hybrids, most):
            yield np.arange(start, min(start + step, n_rows)), slice(first, first + most)


def _every_coalition(n_background: int, d: int) -> Design:
    members = (np.arange(2**d)[:, None] >> np.arange(d)) & 1
    others = members.sum(axis=1, keepdims=True) - members
    weights = (2 * members - 1) / (d * scipy.special.comb(d - 1, others) * n_background)
    background, order = np.divmod(np.arange(n_background * 2**d), 2**d)
    return Design(
        background, 1 - members, order, np.ones_like(order), scipy.sparse.csr_array(weights[order])
    )


def _sampled_permutations(n_background: int, d: int, rng: np.random.Generator) -> Design:
    forward = rng.permuted(np.tile(np.arange(d), (n_background, 1)), axis=1)
    ranks = np.vstack([forward, d - 1 - forward])
    order, size = np.divmod(np.arange(len(ranks) * (d + 1)), d + 1)
    # A column's part is the step from the coalition just before it to the one that it joins.
    before = (np.arange(len(ranks))[:, None] * (d + 1) + ranks).ravel()
    columns = np.tile(np.arange(d), len(ranks))
    steps = np.repeat([-1, 1], len(before)) / len(ranks)
    weights = scipy.sparse.csr_array((steps, (np.r_[before, before + 1], np.r_[columns, columns])))
    return Design(order % n_background, ranks, order, size, weights)
