"""Risk and cost at every θ, as two views draw them."""

import bqplot as bq
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rejectwidgets.analysis.threshold import Theta
from rejectwidgets.widgets.parts.chart import Chart, from_zero, trace, update

DOUBT_AXIS, RISK_AXES = "doubt allowed, θ", ("share decided", "share wrong (risk)")


def finite_thetas(theta: Theta) -> np.ndarray:
    """Return what an axis can show of one θ, or of one for each class."""
    values = np.array([*theta.values()] if isinstance(theta, dict) else [theta], dtype=float)
    return values[np.isfinite(values)]


def risk_curve(chart: Chart, line: bq.Lines, curve: pd.DataFrame) -> None:
    """Draw risk against coverage, flat from its first point to zero coverage as in the AURC."""
    trace(line, curve["coverage"], curve["risk"].bfill())
    _, top = from_zero(line.y)
    chart.span((0, 1.02), (-0.06 * top, top))  # room for a marker at no risk


def cost_curve(
    chart: Chart, line: bq.Lines, curve: pd.DataFrame, thetas: list[float], costs: ArrayLike = ()
) -> None:
    """Draw the steps of cost against θ, over the doubt that occurs and the marked values."""
    curve = curve[curve["theta"] < np.inf]  # no θ accepts far rows
    seen = np.array([0, *curve["theta"].iloc[[-1, min(1, len(curve) - 1)]], *thetas])
    seen = seen[np.isfinite(seen)]
    margin = 0.02 * (np.ptp(seen) or 1)
    low, high = seen.min() - margin, seen.max() + margin
    # Sampled along θ and not along the rows, most of which have next to no doubt.
    theta = np.linspace(low, high, 600)
    update(line, x=theta, y=curve["cost"].iloc[curve["theta"].searchsorted(theta, "right") - 1])
    chart.span((low, high), from_zero(line.y, costs))
