"""Send many rows down small trees at once, as sets with one bit a row.

A node's rows are its parent's, and-ed with the rows that pass the parent's test. That is work for
every node, not only for those on a row's path, but each operation serves 64 rows.
"""

from __future__ import annotations

import numpy as np

from rejectwidgets.core.trees.binning import N_BINS
from rejectwidgets.core.trees.nodes import Nodes

GROUP_NODES = 4000  # in the trees that go together, within the processor's cache
BYTE = 8  # the bits of a bin, and of the code that trees with few values share


class BitsetTrees:
    """The same trees, arranged for sets of rows."""

    def __init__(self, trees: Nodes) -> None:
        is_inner = trees.children[:, 0] != np.arange(len(trees.children))
        splits = is_inner & (trees.thresholds < N_BINS - 1)  # the others send every row left
        self._comparator = _Comparator(trees.features, trees.thresholds)
        tests, leftmost = self._comparator.tests, _leftward(trees, is_inner)
        children = _leftward(trees, is_inner & ~splits)[trees.children]
        n_groups = min(len(trees.roots), 2 * splits.sum() // GROUP_NODES + 1)
        self._groups = [
            _Group(roots, children, tests, trees.leaves[leftmost], trees.values)
            for roots in np.array_split(trees.roots, n_groups)
        ]
        self._n_outputs = trees.values.shape[1]

    def total(self, bins: np.ndarray) -> np.ndarray:
        """As `Trees.total`."""
        columns = np.pad(np.ascontiguousarray(bins.T), [(0, 0), (0, -len(bins) % 64)])
        total = np.zeros((columns.shape[1], self._n_outputs))
        # Shared by all steps: fresh memory for each would cost more than its work.
        n_tests = self._comparator.n_tests
        n_sets = n_tests + max(2 * n_tests, *(group.n_sets for group in self._groups))
        passed, room = np.split(np.empty((n_sets, len(total) // 64), np.uint64), [n_tests])
        self._comparator.compare(columns, passed, room)
        for group in self._groups:
            group.add_to(total, passed, room)
        return total[: len(bins)]


def _leftward(trees: Nodes, moves: np.ndarray) -> np.ndarray:
    """Return where each node leads, by steps to the left from those that are marked."""
    node = np.where(moves, trees.children[:, 0], np.arange(len(moves)))
    while moves[node].any():
        node = node[node]
    return node


class _Comparator:
    """Compares bins with thresholds a bit at a time, from the lowest up (bit slicing).

    Thresholds of a feature that end in the same bits share that much of the work.
    """

    def __init__(self, features: np.ndarray, thresholds: np.ndarray) -> None:
        self._steps = []
        tests = np.zeros(len(features), np.intp)
        for bit in range(BYTE):
            shape = (2, features.max() + 1, tests.max() + 1)
            keys = np.ravel_multi_index((thresholds >> bit & 1, features, tests), shape)
            distinct, tests = np.unique(keys, return_inverse=True)
            is_set, feature, below = np.unravel_index(distinct, shape)
            self._steps.append((np.count_nonzero(is_set == 0), feature, below))
        self.tests, self.n_tests = tests, len(distinct)  # each node's place among the distinct ones

    def compare(self, columns: np.ndarray, passed: np.ndarray, room: np.ndarray) -> None:
        """Fill in the set of rows that pass each distinct test, given their bins (u, n)."""
        passed[0] = 0
        for bit, (n_clear, features, below) in enumerate(self._steps):
            n, planes = len(features), np.packbits(columns & 1 << bit, axis=1)
            has_bit = planes.view(np.uint64).take(features, 0, room[:n], "clip")
            greater = passed.take(below, 0, room[n : 2 * n], "clip")
            np.bitwise_or(has_bit[:n_clear], greater[:n_clear], out=passed[:n_clear])
            np.bitwise_and(has_bit[n_clear:], greater[n_clear:], out=passed[n_clear:n])


class _Group:
    """Some trees, level by level.

    A node's code is the place, among its tree's values, of its leftmost leaf. A step to the right
    flips some bits of a row's code, and a step to the left none.
    """

    def __init__(
        self,
        roots: np.ndarray,
        children: np.ndarray,
        tests: np.ndarray,
        leftmost: np.ndarray,
        values: np.ndarray,
    ) -> None:
        self._n_roots, self._levels = len(roots), []
        nodes, owners = [roots], [np.arange(len(roots))]
        siblings = [np.arange(len(roots))]  # the place of each node's left sibling, or its own
        while len(inner := np.flatnonzero(children[nodes[-1], 0] != nodes[-1])):
            left = children[nodes[-1][inner], 0]
            ends = children[left, 0] == left  # such a leaf flips nothing, and needs no set
            inner = inner[ends.argsort(kind="stable")]
            self._levels.append((inner, tests[nodes[-1][inner]], np.count_nonzero(~ends)))
            siblings.append(sum(map(len, nodes)) + np.tile(np.arange(len(inner)), 2))
            nodes.append(children[nodes[-1][inner]].T.ravel())
            owners.append(np.tile(owners[-1][inner], 2))
        owner = np.concatenate(owners)
        codes, tables, self._tables = _shared_codes(leftmost[np.concatenate(nodes)], owner, values)
        flips = codes ^ codes[np.concatenate(siblings)]
        self._weights = (1 << np.arange(int(codes.max()).bit_length())).astype(
            np.min_scalar_type(codes.max())
        )
        flipping, bit = np.nonzero(flips[:, None] & self._weights)
        planes = tables[owner[flipping]] * len(self._weights) + bit  # one for each bit of each code
        self._batches = _padded_batches(planes, flipping, len(owner))
        self._n_nodes = len(owner)
        self.n_sets = len(owner) + 1 + max((sets.size for _, sets in self._batches), default=0)

    def add_to(self, total: np.ndarray, passed: np.ndarray, room: np.ndarray) -> None:
        """Add the values of each row's leaves, given the set of rows that pass each test."""
        sets, spare = room[: self._n_nodes + 1], room[self._n_nodes + 1 :]
        self._descend(passed, sets)
        shape = len(self._tables), len(self._weights)
        flipped = np.zeros((shape[0] * shape[1], room.shape[1]), np.uint64)
        for planes, places in self._batches:
            chosen = spare[: places.size].reshape(*places.shape, -1)
            flipped[planes] = np.bitwise_xor.reduce(sets.take(places, 0, chosen, "clip"), axis=1)
        bits = np.unpackbits(flipped.view(np.uint8)).reshape(*shape, len(total))
        codes = np.einsum("cbn,b->cn", bits, self._weights)
        for code, table in zip(codes, self._tables, strict=True):
            total += table.take(code, axis=0)

    def _descend(self, passed: np.ndarray, sets: np.ndarray) -> None:
        """Fill in the set of rows that reach each node. Unless it clips, `take` makes a copy."""
        start, end = 0, self._n_roots
        sets[:end], sets[-1] = ~np.uint64(0), 0
        for inner, tests, n_needed in self._levels:
            above, n = sets[start:end], len(inner)
            left, right = sets[end : end + n], sets[end + n : end + 2 * n]
            above.take(inner, axis=0, out=left, mode="clip")
            passed.take(tests, axis=0, out=right, mode="clip")
            right &= left
            left[:n_needed] ^= right[:n_needed]
            start, end = end, end + 2 * n


def _shared_codes(
    leaves: np.ndarray, owner: np.ndarray, values: np.ndarray
) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
    """Put the codes of trees side by side while they fit a byte, so that one lookup serves all.

    Return each node's code, which is 0 at a root; each tree's table; and the tables of values.
    """
    codes, table_of, tables = np.empty_like(leaves), [], list[np.ndarray]()
    for tree in range(owner.max() + 1):
        own = leaves[owner == tree]
        code = own - own.min()
        places = own.min() + (np.arange(1 << int(code.max()).bit_length()) ^ code[0])
        table = values.take(places, axis=0, mode="clip").astype(float)
        if not tables or len(tables[-1]) * len(table) > 1 << BYTE:
            tables.append(np.zeros((1, values.shape[1])))
        codes[owner == tree] = (code ^ code[0]) * len(tables[-1])
        tables[-1] = (table[:, None] + tables[-1]).reshape(-1, values.shape[1])
        table_of.append(len(tables) - 1)
    return codes, np.array(table_of), tables


def _padded_batches(
    keys: np.ndarray, items: np.ndarray, padding: int
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Gather each key's items in a row, and rows of like length in a rectangle, with their keys.

    NumPy reduces a rectangle six times as fast as `reduceat` does uneven runs.
    """
    order = keys.argsort()
    distinct, starts, counts = np.unique(keys[order], return_index=True, return_counts=True)
    sizes, batches = np.ceil(np.log2(counts)), []
    for size in np.unique(sizes):
        alike = sizes == size
        steps = np.arange(counts[alike].max())
        rows = items[order].take(starts[alike, None] + steps, mode="clip")
        batches.append((distinct[alike], np.where(steps < counts[alike, None], rows, padding)))
    return batches
