"""The arrays that hold some trees."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Nodes:
    """Binary trees on binned features. A leaf is both of its own children."""

    roots: np.ndarray  # (T,)
    features: np.ndarray  # (N,)
    thresholds: np.ndarray  # (N,): a greater bin goes to the second child
    children: np.ndarray  # (N, 2)
    leaves: np.ndarray  # (N,): a leaf's row of `values`
    values: np.ndarray  # (V, outputs)
