"""The doubt that some costs allow, and so whether rejecting can pay under them."""

from functools import lru_cache

import numpy as np
import scipy

from rejectwidgets.core.costs import CostTable
from rejectwidgets.core.rule import DECIMALS, assess


@lru_cache(maxsize=8)
def doubt_range(table: CostTable) -> tuple[float, float]:
    """Return the least and the greatest doubt at any posterior, at unit stakes."""
    n_classes = len(table.matrix)
    # Doubt is concave in the posterior, so it is least where one class is certain.
    least = assess(np.eye(n_classes), table).doubt.min()
    baseline = table.best if table.reject is None else table.reject
    saving = (table.matrix - baseline[:, None]) / table.scale
    # The value of a zero-sum game, whose payoffs are shifted to be positive.
    game = scipy.optimize.linprog(
        np.ones(n_classes), A_ub=-(saving - saving.min() + 1).T, b_ub=-np.ones(n_classes)
    )
    most_doubtful = game.x / game.x.sum()
    return float(least), float(assess(most_doubtful[None], table).doubt[0])


def rejecting_never_pays(table: CostTable) -> bool:
    return doubt_range(table)[1] <= round(table.bayes_theta, DECIMALS)


def rejecting_always_pays(table: CostTable) -> bool:
    """Whether a review costs no more than the best label, whatever the true class."""
    return table.reject is not None and bool((table.reject <= table.best).all())
