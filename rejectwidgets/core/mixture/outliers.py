"""Which cases are far from every prototype.

Training moves and stretches prototypes to tell the classes apart, not to cover the rows. So
distance is measured from prototypes as k-means places them, with their rows' own covariances.
"""

from dataclasses import dataclass, replace

import numpy as np

from rejectwidgets.core.mixture.candidates import MAX_PARAMETERS, MixtureSpec
from rejectwidgets.core.mixture.density import Mixture
from rejectwidgets.core.mixture.initialisation import initial_mixture
from rejectwidgets.core.mixture.model import chunks
from rejectwidgets.core.mixture.problem import inner_folds, labels_of
from rejectwidgets.core.mixture.scaling import standard_scaling
from rejectwidgets.core.splits import Splitter

MAX_PROTOTYPES = 6  # for each class
ROWS_PER_FEATURE = 25  # for each prototype


@dataclass(frozen=True, eq=False)
class OutlierDetector:
    """A case is far when its squared distance from every prototype exceeds `limit`."""

    mixture: Mixture
    limit: float
    rate: float  # of false alarms

    def is_far(self, rows: np.ndarray) -> np.ndarray:
        return _nearest_distance(self.mixture, rows) > self.limit


def fit_detector(
    rows: np.ndarray, splitter: Splitter, weights: np.ndarray | None, rate: float, seed: int
) -> OutlierDetector:
    """Set the limit that a share `rate` of cross-validated distances exceeds."""
    labels = labels_of(splitter, weights)
    n_classes, n_features = len(labels.log_priors), rows.shape[1]
    count = np.clip(len(rows) // (n_classes * n_features * ROWS_PER_FEATURE), 1, MAX_PROTOTYPES)
    spec = MixtureSpec(int(count), "full", "gaussian")
    if spec.size(n_classes, n_features) > MAX_PARAMETERS:
        spec = replace(spec, covariance="diagonal")

    def placed(part: np.ndarray) -> Mixture:
        scaling, rng = standard_scaling(rows[part]), np.random.default_rng(seed)
        return initial_mixture(spec, scaling, scaling.apply(rows[part]), labels.take(part), rng)[0]

    folds = inner_folds(splitter, seed)
    distances = np.hstack([_nearest_distance(placed(at.train), rows[at.held_out]) for at in folds])
    held_out = labels.take(np.concatenate([fold.held_out for fold in folds]))
    # The conformal quantile: a new case counts as one more row.
    level = min(1.0, (1 - rate) * (1 + 1 / len(distances)))
    order = np.argsort(distances)
    below = np.cumsum(held_out.weights[order])
    limit = distances[order[np.searchsorted(below, level * below[-1])]]
    return OutlierDetector(placed(np.arange(len(rows))), float(limit), rate)


def _nearest_distance(mixture: Mixture, rows: np.ndarray) -> np.ndarray:
    parts = (mixture.scaling.apply(rows[part]) for part in chunks(len(rows), mixture.width))
    return np.concatenate([mixture.shape.distances(mixture.means, X)[0].min(axis=0) for X in parts])
