"""A θ for each decided class."""

import numpy as np

from rejectwidgets.analysis.candidates import Candidates, TooFewRowsError
from rejectwidgets.analysis.decisions import Decisions
from rejectwidgets.analysis.threshold import Constraint, percent
from rejectwidgets.core.curves import Ranking
from rejectwidgets.core.guarantee import rows_needed
from rejectwidgets.core.rule import DECIMALS
from rejectwidgets.core.sampling import effective_units

# With this many rows, a class's own costs count as much as what the common θ implies.
PRIOR_ROWS = 100


def cheapest_thetas(decisions: Decisions, common: float, capacity: float | None) -> np.ndarray:
    """Return each class's cheapest θ, shrunk toward the common one.

    The cost curves are blended, and not their minima: a θ half-way between two can accept the
    same rows as either. Accepting a row is expected to add scale · (doubt − common θ), a curve
    that is least at the common θ.
    """
    thetas = np.full(len(decisions.classes), common)
    for k, rows in _by_label(decisions).items():
        own, size = Candidates(rows), _size(rows)
        excess = np.where(np.isfinite(rows.doubt), rows.doubt - common, 0)
        expected = rows.table.scale * rows.ranking.totals(rows.weights * excess) / len(excess)
        cost = (size * own.cost + PRIOR_ROWS * expected[: len(own.cost)]) / (size + PRIOR_ROWS)
        thetas[k] = own.nearest_theta(own.cheapest(cost, common), common)
    return thetas if capacity is None else _raised(decisions, thetas, capacity)


def certified_thetas(
    decisions: Decisions, constraint: Constraint, positive: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return each class's widest θ at which all bounds hold at once, and mark those short of rows.

    A class that can't be certified gets −∞. δ is shared equally among the classes that have the
    rows to pass, which their predictions alone settle.
    """
    n_classes, max_risk, delta = len(decisions.classes), constraint.max_risk, constraint.delta
    widest = np.full(n_classes, np.inf)
    if constraint.max_miss_rate is not None:  # a lower θ for any class can only miss fewer
        common = Candidates(decisions)
        allowed = common.within_miss_rate(constraint.max_miss_rate, positive, delta)
        widest[:] = common.theta[allowed][-1]
        widest[positive] = np.inf  # to decide the positive class is never to miss it
    if max_risk is None:
        return widest, np.zeros(n_classes, dtype=bool)

    by_label = _by_label(decisions)
    sizes = {k: _size(rows) for k, rows in by_label.items()}
    tested = sorted(by_label, key=sizes.__getitem__, reverse=True)
    while tested and sizes[tested[-1]] < rows_needed(max_risk, delta / len(tested)):
        tested.pop()
    thetas, too_few = np.full(n_classes, -np.inf), ~np.isin(np.arange(n_classes), tested)
    for k in tested:
        own = Candidates(by_label[k])
        allowed = own.certified(max_risk, delta / len(tested)) & (own.theta <= widest[k])
        thetas[k] = own.theta[allowed].max(initial=-np.inf)
    if np.isneginf(thetas).all():
        raise TooFewRowsError(
            f"No θ guarantees a risk of at most {percent(max_risk)} for any one class: even with "
            f"no errors it takes {rows_needed(max_risk, delta / max(len(tested), 1)):,} accepted "
            f"{decisions.unit_name} of it, and the commonest has {max(sizes.values()):,.0f} in "
            "all. Bring more rows, raise the bound, or leave per_class out."
        )
    return thetas, too_few


def _raised(decisions: Decisions, thetas: np.ndarray, capacity: float) -> np.ndarray:
    """Raise every θ by the least common step that brings the reviews within the capacity."""
    ranking = Ranking(np.round(decisions.doubt - thetas[decisions.cases.label], DECIMALS))
    coverage = ranking.totals(decisions.weights) / decisions.weights.sum()
    step = ranking.keys[np.argmax(np.round(1 - coverage - capacity, DECIMALS) <= 0)]
    return np.round(thetas + step + 10.0**-DECIMALS, DECIMALS) if step > 0 else thetas


def _by_label(decisions: Decisions) -> dict[int, Decisions]:
    labels, counted = decisions.cases.label, decisions.weights > 0
    decided = np.flatnonzero(np.bincount(labels, counted))
    return {int(k): decisions.take(np.flatnonzero(counted & (labels == k))) for k in decided}


def _size(decisions: Decisions) -> float:
    return round(effective_units(*decisions.design()), 6)
