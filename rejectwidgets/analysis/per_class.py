"""A θ for each decided class."""

import numpy as np

from rejectwidgets.analysis.candidates import Candidates, TooFewRowsError, both_unmet
from rejectwidgets.analysis.decisions import Decisions
from rejectwidgets.analysis.threshold import Constraint
from rejectwidgets.analysis.wording import percent_as_given
from rejectwidgets.core.curves import Ranking
from rejectwidgets.core.labels import plain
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
    for k, own in _by_label(decisions).items():
        rows = own.decisions
        size = round(effective_units(*rows.design()), 6)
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
    by_size = sorted(by_label, key=lambda k: by_label[k].worth, reverse=True)
    tested = by_size.copy()
    while tested and not by_label[tested[-1]].has_rows_for(max_risk, delta / len(tested)):
        tested.pop()
    thetas, too_few = np.full(n_classes, -np.inf), ~np.isin(np.arange(n_classes), tested)
    each, any_certified = delta / max(len(tested), 1), False
    for k in tested:
        own = by_label[k]
        certified = own.certified(max_risk, each)
        thetas[k] = own.theta[certified & (own.theta <= widest[k])].max(initial=-np.inf)
        any_certified |= bool(certified.any())
    if np.isneginf(thetas).all():
        if any_certified:
            raise both_unmet(constraint)
        raise TooFewRowsError(
            f"No θ guarantees a risk of at most {percent_as_given(max_risk)} for any one class, "
            f"not even for the commonest label ({plain(decisions.classes[by_size[0]])!r})"
            f"{by_label[by_size[0]].why_not(max_risk, each)} One θ for all "
            "classes takes fewer rows."
        )
    return thetas, too_few


def _raised(decisions: Decisions, thetas: np.ndarray, capacity: float) -> np.ndarray:
    """Raise every θ by the least common step that brings the reviews within the capacity."""
    ranking = Ranking(np.round(decisions.doubt - thetas[decisions.cases.label], DECIMALS))
    coverage = ranking.totals(decisions.weights) / decisions.weights.sum()
    step = ranking.keys[np.argmax(np.round(1 - coverage - capacity, DECIMALS) <= 0)]
    return np.round(thetas + step + 10.0**-DECIMALS, DECIMALS) if step > 0 else thetas


def _by_label(decisions: Decisions) -> dict[int, Candidates]:
    decided = np.flatnonzero(np.bincount(decisions.cases.label, decisions.weights > 0))
    return {k: Candidates(decisions, k) for k in decided.tolist()}
