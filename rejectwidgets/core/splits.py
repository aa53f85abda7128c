"""The one way to divide rows, into parts or into folds, by class, group and time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rejectwidgets.core.sampling import earlier_in_group


@dataclass(frozen=True, eq=False)
class Fold:
    """The positions of the rows to train on, and of those to predict."""

    train: np.ndarray
    held_out: np.ndarray


@dataclass(frozen=True, eq=False)
class Splitter:
    """Divides rows so that a group stays together, and no row is predicted from later ones.

    Without times the division is stratified, and a group of mixed classes counts for its rarest.
    Unlike scikit-learn's splitters, it takes a class of a single row.
    """

    truth: np.ndarray  # (n,): class indices
    groups: np.ndarray | None = None  # (n,): integer codes
    times: np.ndarray | None = None  # (n,): anything that NumPy can sort

    def take(self, rows: np.ndarray) -> Splitter:
        """Return the splitter of some of the rows."""
        columns = (self.groups, self.times)
        return Splitter(self.truth[rows], *(None if c is None else c[rows] for c in columns))

    def parts(self, cuts: Sequence[float] | np.ndarray, seed: int | None) -> np.ndarray:
        """Number each row's part; `cuts` are the shares of the rows at which a new one begins."""
        if self.times is not None:
            return np.searchsorted(cuts, self._share_earlier, side="right")
        order = self._shuffled_units(seed)
        stratum, size = self._strata[order], np.bincount(self._units)[order]
        ahead = np.empty(len(order))
        ahead[order] = earlier_in_group(size, stratum) / np.bincount(stratum, size)[stratum]
        return np.searchsorted(cuts, ahead[self._units], side="right")

    def folds(self, n_folds: int, seed: int | None, *, every_class: bool = True) -> list[Fold]:
        """Return up to `n_folds` folds. With times they are a rolling backtest, earliest first.

        With `every_class`, a train side that would lack a class gets that class's first row or
        group, which is then not held out. Where that leaves nothing to hold out, there is one
        fold with all rows on both sides.
        """
        if self.times is None:
            order = self._shuffled_units(seed)
            block = (np.argsort(order) % n_folds)[self._units]
            sides = [(block != k, block == k) for k in range(n_folds)]
        else:
            block = self.parts(np.arange(1, n_folds + 1) / (n_folds + 1), seed)
            sides = [(block < k, block == k) for k in range(1, n_folds + 1)]
        if every_class:
            sides = [self._with_every_class(*pair) for pair in sides]
        folds = [
            Fold(np.flatnonzero(train), np.flatnonzero(held_out))
            for train, held_out in sides
            if train.any() and held_out.any()
        ]
        everything = np.arange(len(self.truth))
        return [Fold(everything, everything)] if every_class and not folds else folds

    @cached_property
    def _units(self) -> np.ndarray:
        """Each row's group, numbered from 0; without groups, a row is its own."""
        if self.groups is None:
            return np.arange(len(self.truth))
        return np.unique(self.groups, return_inverse=True)[1]

    @cached_property
    def _strata(self) -> np.ndarray:
        """For each unit, the rank of its rarest class."""
        rarity = np.bincount(self.truth).argsort(kind="stable").argsort()
        strata = np.full(self._units.max() + 1, len(rarity))
        np.minimum.at(strata, self._units, rarity[self.truth])
        return strata

    def _shuffled_units(self, seed: int | None) -> np.ndarray:
        order = np.random.default_rng(seed).permutation(len(self._strata))
        return order[np.argsort(self._strata[order], kind="stable")]

    @cached_property
    def _share_earlier(self) -> np.ndarray:
        """The share of rows that are earlier than each; a group is as late as its last row."""
        assert self.times is not None
        latest = np.zeros(self._units.max() + 1, dtype=int)
        np.maximum.at(latest, self._units, np.unique(self.times, return_inverse=True)[1])
        rank = latest[self._units]
        return np.searchsorted(np.sort(rank), rank) / len(rank)

    def _with_every_class(
        self, train: np.ndarray, held_out: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        for absent in np.setdiff1d(self.truth, self.truth[train]):
            rows = np.flatnonzero(self.truth == absent)
            first = rows[0 if self.times is None else self._share_earlier[rows].argmin()]
            train = train | (self._units == self._units[first])
        return train, held_out & ~train
