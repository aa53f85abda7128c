"""The ROC curve of one class against the rest, and where costs put a cut on it."""

from dataclasses import dataclass

import numpy as np
import scipy

from rejectwidgets.core.curves import Ranking, running_totals, share
from rejectwidgets.core.rule import DECIMALS


@dataclass(frozen=True, eq=False)
class Roc:
    """A ROC curve from (0, 0) to (1, 1). Rates are NaN where either side has no rows.

    Attributes
    ----------
    false_alarm_rate, sensitivity : ndarray
        The points of the curve.
    auc : float
        The area under it.
    cheapest_cut : float
        Calling a case positive above this probability costs least on these rows, with no
        rejections.
    cheapest_point : (float, float)
        Its place on the curve.
    iso_cost_slope : float
        The slope of the lines of equal cost.
    band : ndarray of shape (2, 2)
        The two points that bound the reject band: with the rejected cases called negative,
        then with them called positive.
    """

    false_alarm_rate: np.ndarray
    sensitivity: np.ndarray
    auc: float
    cheapest_cut: float
    cheapest_point: tuple[float, float]
    iso_cost_slope: float
    band: np.ndarray

    @property
    def iso_cost_line(self) -> np.ndarray:
        """The two ends, in the unit square, of the line of equal cost through the cheapest cut."""
        (x, y), slope = self.cheapest_point, self.iso_cost_slope
        if not slope > 0:
            return np.array([[0.0, y], [1.0, y]]) if slope == 0 else np.full((2, 2), np.nan)
        ends = np.clip([x - y / slope, x + (1 - y) / slope], 0, 1)
        return np.column_stack([ends, y + slope * (ends - x)])


def area_under_roc(score: np.ndarray, is_positive: np.ndarray, weights: np.ndarray) -> float:
    """Return the AUC alone; NaN where either side has no rows."""
    if all(
        side.any() and np.ptp(side) == 0 for side in (weights[is_positive], weights[~is_positive])
    ):
        # The weights cancel, and sorting values is much faster than sorting their positions.
        on, off = np.sort(score[is_positive]), np.sort(score[~is_positive])
        twice_beaten = sum(np.searchsorted(off, on, side).sum() for side in ("left", "right"))
        return float(twice_beaten / (2 * len(on) * len(off)))
    _, alarms, hits = running_totals(-score, weights * ~is_positive, weights * is_positive)
    return float(share(scipy.integrate.trapezoid(hits, alarms), hits[-1] * alarms[-1]))


def auc_influence(score: np.ndarray, is_positive: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return each row's part in the AUC's sampling error, from DeLong's placement values."""
    on, off = (share(side, side.sum()) for side in (weights * is_positive, weights * ~is_positive))
    ranking = Ranking(score)
    beaten, beating = ranking.below(off), 1 - ranking.below(on)
    auc = on @ beaten
    return on * (beaten - auc) + off * (beating - auc)


def roc(
    score: np.ndarray,
    is_positive: np.ndarray,
    weights: np.ndarray,
    *,
    extra: np.ndarray,
    called_positive: np.ndarray,
    rejected: np.ndarray,
) -> Roc:
    """Trace the curve, from the `extra` cost of calling each row positive and not negative."""
    sides = np.array([weights * ~is_positive, weights * is_positive])
    falling, alarms, hits, added = running_totals(-score, *sides, weights * extra)
    alarms, hits = share(alarms, alarms[-1]), share(hits, hits[-1])
    cheapest = int(np.round(added / (np.abs(added).max() or 1), DECIMALS).argmin())
    # Each cut lies half-way between two scores; the outer ones lie beyond every probability.
    cuts = np.concatenate([[np.inf], -(falling[1:-1] + falling[2:]) / 2, [-np.inf]])
    all_alarms_cost, all_hits_cost = sides @ extra
    ends = np.array([called_positive & ~rejected, called_positive | rejected])
    return Roc(
        false_alarm_rate=alarms,
        sensitivity=hits,
        auc=float(scipy.integrate.trapezoid(hits, alarms)),
        cheapest_cut=float(cuts[cheapest]),
        cheapest_point=(float(alarms[cheapest]), float(hits[cheapest])),
        iso_cost_slope=float(share(all_alarms_cost, -all_hits_cost)),
        band=share(ends @ sides.T, sides.sum(axis=1)),
    )
