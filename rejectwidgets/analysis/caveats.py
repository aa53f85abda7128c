"""When an interval or a guarantee can't be taken at its word."""

import numpy as np

from rejectwidgets.analysis.decisions import Decisions
from rejectwidgets.analysis.threshold import Constraint
from rejectwidgets.core.sampling import effective_count, unit_totals
from rejectwidgets.notices import Notice

FEWEST_GROUPS = 20
# Stakes or weights are top-heavy where they are worth under this share of their rows. Past
# ENOUGH_ROWS effective rows the normal approximation holds all the same.
TOP_HEAVY, ENOUGH_ROWS = 0.25, 200


def interval_caveats(decisions: Decisions) -> tuple[str, ...]:
    """Say why the intervals may be too narrow, each time with a remedy."""
    predictions, caveats = decisions.predictions, []
    if unpriced := decisions.unpriced():
        caveats.append(f"The cost is unknown. {unpriced}")
    if predictions.groups is not None:
        sizes = unit_totals(decisions.weights, predictions.groups)
        count, worth = int(np.count_nonzero(sizes)), round(effective_count(sizes))
        if worth < FEWEST_GROUPS:
            unequal = f", worth {worth} of equal size" if worth < count else ""
            cause = (
                f"The rows come from only {count:,} group{'' if count == 1 else 's'}{unequal}, so "
                "the intervals can miss how much groups differ."
            )
            remedy = "Bring more groups, or have a study judge on all of them with {folds}."
            caveats.append(str(Notice("few groups", cause, remedy, {"folds": None})))
    if predictions.weights is not None and (worth := _top_heavy(predictions.weights)):
        caveats.append(
            f"A few weights decide the figures: the {len(predictions):,} rows are worth {worth:,} "
            "of equal weight, and the intervals may be too narrow. Bring more rows like the "
            "heaviest, or cap the weights."
        )
    if decisions.own_stakes is not None:
        at_stake = decisions.own_stakes[~decisions.rejected]
        if worth := _top_heavy(at_stake):
            caveats.append(
                f"A few stakes decide the cost: the {len(at_stake):,} accepted rows are worth "
                f"{worth:,} of equal stakes, and its interval may be too narrow. Bring more rows, "
                "or send the largest stakes to review whatever their doubt."
            )
    return tuple(caveats)


def guarantee_caveats(decisions: Decisions, constraint: Constraint) -> tuple[str, ...]:
    """Say why a guarantee is only approximate."""
    predictions, caveats = decisions.predictions, []
    if constraint.max_risk is not None and decisions.priors is not None:
        caveats.append("the rows are reweighted to the priors")
    if constraint.is_guarantee and predictions.groups is not None:
        sizes = np.bincount(predictions.groups)
        if effective_count(sizes) < np.count_nonzero(sizes) / 2:
            caveats.append("a few large groups hold many of the rows")
    return tuple(caveats)


def _top_heavy(sizes: np.ndarray) -> int:
    """Return the effective number of rows where a few sizes outweigh the rest, else 0."""
    worth = effective_count(sizes)
    return round(worth) if worth < min(TOP_HEAVY * np.count_nonzero(sizes), ENOUGH_ROWS) else 0
