"""Which cases are far from every prototype.

Training moves and stretches prototypes to tell the classes apart, not to cover the rows. So
distance is measured from prototypes as k-means places them, with their rows' own covariances.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from rejectwidgets.core.mixture.density import Mixture
from rejectwidgets.core.mixture.model import chunks
from rejectwidgets.core.mixture.problem import split
from rejectwidgets.core.mixture.recipes import AFFORDABLE, Recipe
from rejectwidgets.core.mixture.scaling import standard_scaling
from rejectwidgets.core.mixture.start import start

MOST_PROTOTYPES = 6  # for each class
ROWS_PER_FEATURE = 25  # for each prototype


@dataclass(frozen=True, eq=False)
class Fence:
    """A case is far when its squared distance from every prototype exceeds `limit`."""

    mixture: Mixture
    limit: float
    rate: float  # of false alarms

    def is_far(self, rows: np.ndarray) -> np.ndarray:
        return _remoteness(self.mixture, rows) > self.limit


def fence(rows: np.ndarray, truth: np.ndarray, rate: float, seed: int) -> Fence:
    """Set the limit that a share `rate` of cross-validated distances exceeds."""
    n_classes, n_features = truth.max() + 1, rows.shape[1]
    count = np.clip(len(rows) // (n_classes * n_features * ROWS_PER_FEATURE), 1, MOST_PROTOTYPES)
    recipe = Recipe(int(count), "full", "gaussian")
    if recipe.size(n_classes, n_features) > AFFORDABLE:
        recipe = replace(recipe, covariance="diagonal")

    def placed(part: np.ndarray) -> Mixture:
        scaling, rng = standard_scaling(rows[part]), np.random.default_rng(seed)
        return start(recipe, scaling, scaling.apply(rows[part]), truth[part], rng)

    folds = split(truth, seed)
    distances = np.concatenate([_remoteness(placed(at.train), rows[at.held_out]) for at in folds])
    rank = min(math.ceil((1 - rate) * (len(distances) + 1)), len(distances))
    return Fence(placed(np.arange(len(rows))), float(np.sort(distances)[rank - 1]), rate)


def _remoteness(mixture: Mixture, rows: np.ndarray) -> np.ndarray:
    nearest = np.empty(len(rows))
    for part in chunks(len(rows), mixture.width):
        distances, _ = mixture.shape.distances(mixture.means, mixture.scaling.apply(rows[part]))
        nearest[part] = distances.min(axis=0)
    return nearest
