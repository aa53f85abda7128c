"""The doubt that some costs allow, and so whether rejecting can pay under them."""

from functools import lru_cache

import numpy as np
import scipy

from rejectwidgets.core.costs import CostTable
from rejectwidgets.core.rule import DECIMALS, assess


def doubt_range(table: CostTable) -> tuple[float, float]:
    """Return the least and the greatest doubt at any posterior, at unit stakes."""
    n_classes = len(table.matrix)
    # Doubt is concave in the posterior, so it is least where one class is certain.
    least = assess(np.eye(n_classes), table).doubt.min()
    baseline = table.best if table.reject is None else table.reject
    saving = (table.matrix - baseline[:, None]) / table.scale
    payoffs = np.round(saving - saving.min() + 1, 14)  # positive, and alike for any one fee
    most_doubtful = _minimax(payoffs.tobytes(), n_classes)
    return float(least), float(assess(most_doubtful[None], table).doubt[0])


@lru_cache(maxsize=8)
def _minimax(payoffs: bytes, n: int) -> np.ndarray:
    """Return the row player's mixed strategy in a zero-sum game."""
    matrix = np.frombuffer(payoffs).reshape(n, n)
    game = scipy.optimize.linprog(np.ones(n), A_ub=-matrix.T, b_ub=-np.ones(n))
    return game.x / game.x.sum()


def rejecting_never_pays(table: CostTable) -> bool:
    return doubt_range(table)[1] <= round(table.bayes_theta, DECIMALS)


def rejecting_always_pays(table: CostTable) -> bool:
    """Whether a review costs no more than the best label, whatever the true class."""
    return table.reject is not None and bool((table.reject <= table.best).all())
