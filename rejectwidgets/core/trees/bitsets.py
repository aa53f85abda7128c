"""Send many rows down small trees at once, as sets with one bit a row.

A node's rows are its parent's, and-ed with the rows that pass the parent's test. That is work for
every node, not only for those on a row's path, but each operation serves 64 rows.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from rejectwidgets.core.trees.binning import N_BINS

if TYPE_CHECKING:
    from rejectwidgets.core.trees.ensemble import Trees

GROUP_NODES = 2000  # in the trees that go together, within the processor's cache
TESTS_AT_ONCE = 64


class BitsetTrees:
    """The same trees, arranged for sets of rows."""

    def __init__(self, trees: Trees) -> None:
        keys = trees.features.astype(np.intp) * N_BINS + trees.thresholds
        distinct, tests = np.unique(keys, return_inverse=True)
        self._features, thresholds = np.divmod(distinct, N_BINS)
        self._thresholds = thresholds.astype(np.uint8)[:, None]
        n_groups = min(len(trees.roots), len(keys) // GROUP_NODES + 1)
        self._groups = [_Group(trees, r, tests) for r in np.array_split(trees.roots, n_groups)]
        self._n_outputs = trees.values.shape[1]

    def total(self, bins: np.ndarray) -> np.ndarray:
        """As `Trees.total`."""
        columns = np.ascontiguousarray(np.pad(bins, [(0, -len(bins) % 64), (0, 0)]).T)
        passed = np.empty((len(self._features), columns.shape[1] // 8), np.uint8)
        for start in range(0, len(passed), TESTS_AT_ONCE):
            part = slice(start, start + TESTS_AT_ONCE)
            passed[part] = np.packbits(columns[self._features[part]] > self._thresholds[part], 1)
        total = np.zeros((columns.shape[1], self._n_outputs))
        # Shared by the groups: fresh memory for each would cost more than their work.
        room = np.empty((max(g.n_sets for g in self._groups), len(total) // 64), np.uint64)
        for group in self._groups:
            group.add_to(total, passed.view(np.uint64), room)
        return total[: len(bins)]


class _Group:
    """Some trees, level by level.

    A node's code is the place, among its tree's distinct values, of its leftmost leaf. A step to
    the right flips some bits of a row's code, and a step to the left none.
    """

    def __init__(self, trees: Trees, roots: np.ndarray, tests: np.ndarray) -> None:
        self._levels: list[tuple[np.ndarray, np.ndarray]] = []
        nodes, owners = [roots], [np.arange(len(roots))]
        while len(inner := np.flatnonzero(trees.children[nodes[-1], 0] != nodes[-1])):
            self._levels.append((inner, tests[nodes[-1][inner]]))
            nodes.append(trees.children[nodes[-1][inner]].T.ravel())
            owners.append(np.tile(owners[-1][inner], 2))
        node, owner = np.concatenate(nodes), np.concatenate(owners)
        leftmost = node
        for _ in self._levels:
            leftmost = trees.children[leftmost, 0]
        code, self._values = np.zeros(len(trees.children), np.intp), []
        for tree, root in enumerate(roots):
            own = owner == tree
            used, code[node[own]] = np.unique(trees.leaves[leftmost[own]], return_inverse=True)
            self._values.append((code[root], trees.values[used].astype(float)))
        is_inner = leftmost != node
        sizes = [len(inner) for inner, _ in self._levels]
        sides = [np.repeat([False, True], size) for size in sizes]
        goes_right = np.concatenate([np.zeros(len(roots), bool), *sides])
        flips = np.bitwise_xor(*code[trees.children[node[is_inner]]].T)
        n_bits = int(code.max()).bit_length()
        split, bit = np.nonzero(flips[:, None] >> np.arange(n_bits) & 1)
        plane = owner[is_inner][split] * n_bits + bit  # one for each bit of each tree
        order = plane.argsort()
        planes, self._starts = np.unique(plane[order], return_index=True)
        self._flipping = np.flatnonzero(goes_right)[split[order]]
        self._dtype, self.n_sets = np.min_scalar_type(code.max()), len(node) + len(split)
        self._planes = [(p // n_bits, self._dtype.type(1 << p % n_bits)) for p in planes.tolist()]

    def add_to(self, total: np.ndarray, passed: np.ndarray, room: np.ndarray) -> None:
        """Add the values of each row's leaves, given the set of rows that pass each test."""
        codes = np.zeros((len(self._values), len(total)), self._dtype)
        if self._planes:
            sets, spare = np.split(room[: self.n_sets], [-len(self._flipping)])
            self._descend(passed, sets)
            sets.take(self._flipping, axis=0, out=spare, mode="clip")
            flipped = np.bitwise_xor.reduceat(spare, self._starts)
            bits = np.unpackbits(flipped.view(np.uint8), axis=1)
            for (tree, weight), plane in zip(self._planes, bits, strict=True):
                codes[tree] |= plane * weight
        for code, (root_code, values) in zip(codes, self._values, strict=True):
            total += values.take(code ^ self._dtype.type(root_code), axis=0)

    def _descend(self, passed: np.ndarray, sets: np.ndarray) -> None:
        """Fill in the set of rows that reach each node. Unless it clips, `take` makes a copy."""
        start, end = 0, len(self._values)
        sets[:end] = ~np.uint64(0)
        for inner, tests in self._levels:
            above, n = sets[start:end], len(inner)
            left, right = sets[end : end + n], sets[end + n : end + 2 * n]
            above.take(inner, axis=0, out=left, mode="clip")
            passed.take(tests, axis=0, out=right, mode="clip")
            right &= left
            left ^= right
            start, end = end, end + 2 * n
