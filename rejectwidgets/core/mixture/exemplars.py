"""Exemplars: many prototypes that stay put, each the mean of a few neighbouring rows of a class.

No row is in two means, so that none can be solved back. Only under a function of the user's, for
which a mean may make no sense, is each exemplar one row.
"""

from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import ArrayLike

from rejectwidgets.core.mixture.density import Mixture
from rejectwidgets.core.splits import Splitter

MIN_ROWS = 3  # different rows behind a prototype: from a mean of two, each could tell the other


@dataclass(frozen=True, eq=False)
class LeaveOneOut:
    """Hides from a case the exemplars that were made from it, from its group or from later rows."""

    sources: np.ndarray  # (M, rows of each)
    splitter: Splitter
    class_slices: list[slice]

    def hidden(self, rows: np.ndarray) -> np.ndarray:
        """Return a mask (M, n). A class that would have no prototype left keeps them all."""
        groups, times = self.splitter.groups, self.splitter.times
        ours, theirs = (at if groups is None else groups[at] for at in (self.sources.T, rows))
        hidden = (ours.astype(np.int32, "C")[:, :, None] == theirs.astype(np.int32)).any(axis=0)
        if times is not None:
            hidden |= times[self.sources].max(axis=1, keepdims=True) > times[rows]
        for prototypes in self.class_slices:
            hidden[prototypes, hidden[prototypes].all(axis=0)] = False
        return hidden


def first_copies(rows: np.ndarray) -> np.ndarray:
    """Return, for each row, the index of the first row that equals it."""
    first: dict[bytes, int] = {}
    keys = np.ascontiguousarray(rows).view(f"V{rows.itemsize * rows.shape[1]}").ravel().tolist()
    return np.fromiter(map(first.setdefault, keys, range(len(keys))), int)


def neighbour_sets(rows: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """Divide rows into sets (m, MIN_ROWS) of neighbours with different owners (microaggregation).

    Outlying rows choose first, or they would be left with each other. The last set is left out:
    a single row left over would follow from the others and the mean of all. So is a set whose mean
    is one of its rows, as that of 1, 2 and 3 is.
    """
    sets, taken = [], np.zeros(len(rows), dtype=bool)
    for seed in np.argsort(-_distances([rows.mean(axis=0)], rows)[0], kind="stable"):
        if not taken[seed]:
            found = _nearest(np.where(taken, np.inf, _distances([rows[seed]], rows)[0]), owners)
            if len(found) < MIN_ROWS:
                break
            taken[found] = True
            sets.append(found)
    kept = np.array(sets[:-1], dtype=int).reshape(-1, MIN_ROWS)
    offsets = rows[kept] - rows[kept].mean(axis=1, keepdims=True)
    return kept[(np.abs(offsets) > 1e-5).any(axis=2).all(axis=1)]


def filled_up(own: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return a class's rows, joined by the nearest others if fewer than MIN_ROWS of them differ."""
    for some in (own[: 10 * MIN_ROWS], own):  # the first few nearly always settle it
        if len(different := some[np.unique(first_copies(rows[some]))]) >= MIN_ROWS:
            return own
    return np.union1d(
        own,
        _nearest(_distances(rows[different], rows).min(axis=0), first_copies(rows)),
    )


def likely_sources(mixture: Mixture, rows: np.ndarray, splitter: Splitter) -> np.ndarray | None:
    """Return the scaled rows nearest each prototype, if the prototypes are exemplars of them.

    A fitted model doesn't record its sources. But many exemplars are exactly their nearest row or
    the mean of their nearest few, as no trained prototype is. A tiny class's one mean may be.
    """
    owners, found = first_copies(rows) if splitter.groups is None else splitter.groups, []
    for label, prototypes in enumerate(mixture.class_slices):
        own = np.flatnonzero(splitter.truth == label)
        cases = rows[own].astype(float)
        for mean in mixture.means[prototypes]:
            found.append(
                np.resize(
                    own[_nearest(_distances([mean], cases)[0], owners[own])],
                    MIN_ROWS,
                )
            )
    for sources in (np.array(found)[:, :1], np.array(found)):
        exact = np.isclose(rows[sources].mean(axis=1), mixture.means, atol=1e-6).all(axis=1)
        if exact.sum() > len(mixture.counts):
            return sources
    return None


def _distances(points: ArrayLike, rows: np.ndarray) -> np.ndarray:
    return scipy.spatial.distance.cdist(points, rows)


def _nearest(distances: np.ndarray, owners: np.ndarray) -> list[int]:
    """Return up to MIN_ROWS rows at the least finite distances, no two with the same owner."""
    found: list[int] = []
    while len(found) < MIN_ROWS and distances[at := int(distances.argmin())] < np.inf:
        found.append(at)
        distances = np.where(owners == owners[at], np.inf, distances)
    return found
