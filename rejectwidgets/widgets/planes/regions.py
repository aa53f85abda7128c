"""What every plane offers, and the picture of its decision regions."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import astuple, dataclass

import numpy as np

from rejectwidgets.analysis.decisions import Decisions
from rejectwidgets.widgets.planes.rows import Rows

WIDTH, HEIGHT = 480, 288  # of the picture, in pixels
CELL = 4  # pixels between the nodes at which the picture is first decided
MOST_VALUES = 200_000  # spots times classes that are decided at once, which bounds the memory

# A region is one integer: its label's position times N_KINDS, plus one of these.
ACCEPTED, REJECTED, FAR, EMPTY = range(N_KINDS := 4)

Ticks = dict[float, str]


@dataclass(frozen=True)
class Window:
    """A rectangle of a plane."""

    left: float
    bottom: float
    right: float
    top: float

    @classmethod
    def around(cls, spots: np.ndarray) -> "Window":
        if not len(spots):
            return cls(-4, -2.4, 4, 2.4)
        low, high = spots.min(axis=0), spots.max(axis=0)
        room = np.where(high > low, 0.06 * (high - low), 1.0)
        return cls(*(low - room).tolist(), *(high + room).tolist())

    @property
    def size(self) -> np.ndarray:
        return np.array([self.right - self.left, self.top - self.bottom])

    @property
    def sides(self) -> tuple[tuple[float, float], tuple[float, float]]:
        return (self.left, self.right), (self.bottom, self.top)

    def widened(self, factor: float) -> "Window":
        corners = self.spots(0.5 + factor * np.array([[-0.5], [0.5]]))
        return Window(*corners.ravel().tolist())

    def joined(self, other: "Window") -> "Window":
        both = np.array([astuple(self), astuple(other)])
        return Window(*both[:, :2].min(axis=0).tolist(), *both[:, 2:].max(axis=0).tolist())

    def shares(self, spots: np.ndarray) -> np.ndarray:
        """Map the window to the unit square."""
        return (spots - np.array([self.left, self.bottom])) / self.size

    def spots(self, shares: np.ndarray) -> np.ndarray:
        """Undo `shares`."""
        return np.array([self.left, self.bottom]) + shares * self.size

    def holds(self, spots: np.ndarray) -> np.ndarray:
        x, y = spots.T
        return (self.left <= x) & (x <= self.right) & (self.bottom <= y) & (y <= self.top)


class Regions(ABC):
    """One plane, for one state of a study."""

    rows: Rows
    axes: tuple[str, str] | None  # their names; None where the plane has no axes
    extent: Window  # holds every row
    note: str  # how to read the plane, in a sentence

    @abstractmethod
    def place(self, at: np.ndarray) -> np.ndarray:
        """Return the coordinates of some of `rows`."""

    @abstractmethod
    def region_of(self, spots: np.ndarray) -> np.ndarray:
        """Return the region that each spot lies in."""

    def decide_spot(self, spot: np.ndarray) -> Decisions | None:
        """Decide the case that a spot stands for, where it stands for one."""
        return None

    def ticks(self, window: Window) -> tuple[Ticks | None, Ticks | None]:
        """Label the axes whose coordinates are not the numbers to show."""
        return None, None

    def names(self, at: np.ndarray) -> list[tuple[int, np.ndarray]]:
        """Return the classes to name on the plane, each with the spot below its name."""
        return []

    def agreement(self, at: np.ndarray) -> float:
        """Return the share of some rows that lie on the region of their own decision."""
        label, kind = np.divmod(self._in_chunks(self.place(at)), N_KINDS)
        decisions = self.rows.decided
        accepted_alike = (kind == ACCEPTED) & (label == decisions.cases.label[at])
        rejected_alike = (kind == REJECTED) | (kind == FAR)
        return float(np.where(decisions.rejected[at], rejected_alike, accepted_alike).mean())

    def picture(self, window: Window) -> np.ndarray:
        """Return the region of each pixel, row by row from the top."""
        return rasterise(lambda shares: self._in_chunks(window.spots(shares)))

    def _in_chunks(self, spots: np.ndarray) -> np.ndarray:
        n_chunks = 1 + len(spots) * len(self.rows.decided.classes) // MOST_VALUES
        return np.concatenate([self.region_of(part) for part in np.array_split(spots, n_chunks)])


def regions_of(decisions: Decisions) -> np.ndarray:
    kind = np.where(decisions.rejected, REJECTED, ACCEPTED)
    if decisions.predictions.far is not None:
        kind[decisions.rejected & decisions.predictions.far] = FAR
    return decisions.cases.label * N_KINDS + kind


def rasterise(region_of: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Decide a lattice of the unit square, then each pixel of the cells whose corners differ."""

    def at(down: np.ndarray, along: np.ndarray) -> np.ndarray:
        return region_of(np.column_stack([along / WIDTH, 1 - down / HEIGHT]))

    down, along = np.mgrid[: HEIGHT + 1 : CELL, : WIDTH + 1 : CELL]
    nodes = at(down.ravel(), along.ravel()).reshape(down.shape).astype(np.int32)
    first = nodes[:-1, :-1]
    mixed = (first != nodes[1:, :-1]) | (first != nodes[:-1, 1:]) | (first != nodes[1:, 1:])
    picture = first.repeat(CELL, axis=0).repeat(CELL, axis=1)
    if mixed.any():
        in_cell = np.indices((CELL, CELL)).reshape(2, 1, -1)
        down, along = (CELL * np.array(mixed.nonzero())[:, :, None] + in_cell).reshape(2, -1)
        picture[down, along] = at(down + 0.5, along + 0.5)
    return picture


def spread(positions: np.ndarray) -> np.ndarray:
    """Scatter rows evenly from 0 to 1, where a coordinate has nothing to say."""
    return positions * (5**0.5 - 1) / 2 % 1
