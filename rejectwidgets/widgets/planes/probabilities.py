"""Planes of the model's own probabilities, on which the regions are exact."""

from abc import abstractmethod
from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from rejectwidgets.analysis.decisions import Decisions
from rejectwidgets.analysis.policy import Policy
from rejectwidgets.analysis.predictions import Predictions
from rejectwidgets.analysis.threshold import theta_by_class
from rejectwidgets.core.rule import DECIMALS
from rejectwidgets.widgets.planes.regions import (
    ACCEPTED,
    EMPTY,
    FAR,
    N_KINDS,
    REJECTED,
    Regions,
    Ticks,
    Window,
    regions_of,
    spread,
)
from rejectwidgets.widgets.planes.rows import Rows
from rejectwidgets.widgets.planes.space import Space

LEAST_PROBABILITY = 1e-15  # stands for 0 on an axis of log-odds
LOG_ODDS_REACHES = (5, 12, 35)  # the axis takes the first that holds the rows, so it seldom moves
ROUND_CHANCES = np.array([1e-6, 0.01, 0.2, 0.5, 0.8, 0.99, 1 - 1e-6])
LINEAR_DOUBT = 0.1  # the axis of doubt is linear up to about here, and then logarithmic
CORNERS = np.array([[0, 0], [1, 0], [0.5, 1]])
FAR_STRIP = 0.08  # of the plane's width
MOST_NAMED_LANES = 30


def probability_plane(policy: Policy, rows: Rows, space: Space) -> Regions:
    """Pick the layout. Under stakes a case's probabilities no longer settle its decision."""
    predictions = rows.decided.predictions
    n_classes = len(predictions.known_classes)
    if n_classes > 3 or predictions.stakes is not None:
        return Lanes(policy, rows)
    return LogOdds(policy, rows, space) if n_classes == 2 else Triangle(policy, rows)


class _ProbabilityPlane(Regions):
    """Far rows are rejected whatever their probabilities, so they get a strip on the right."""

    def __init__(self, policy: Policy, rows: Rows, inner: Window) -> None:
        self.rows, decisions = rows, rows.decided
        self._policy = replace(policy, priors=None)  # the coordinates are posteriors already
        self._classes = decisions.predictions.known_classes
        self._far = None if decisions.table.reject is None else decisions.predictions.far
        self._edge, self._strip = np.inf, FAR_STRIP * inner.size[0]
        self.extent = inner
        if self._far is not None:
            self._edge, self.extent = inner.right, replace(inner, right=inner.right + self._strip)

    @abstractmethod
    def _place(self, at: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def _region_of(self, spots: np.ndarray) -> np.ndarray: ...

    def place(self, at: np.ndarray) -> np.ndarray:
        spots = self._place(at)
        if self._far is not None:
            far = self._far[at]
            across = 0.2 + 0.6 * spread(self.rows.positions[at[far]] ** 2)
            spots[far, 0] = self._edge + self._strip * across
        return spots

    def region_of(self, spots: np.ndarray) -> np.ndarray:
        return np.where(spots[:, 0] > self._edge, FAR, self._region_of(spots))

    def _decide(self, posterior: np.ndarray) -> Decisions:
        kind = self.rows.decided.predictions.of_confidence
        spots = Predictions(proba=posterior, classes=self._classes, of_confidence=kind)
        return self._policy.apply(spots)


class LogOdds(_ProbabilityPlane):
    """Two classes. The axis is asinh of the log-odds, which leaves room for the doubtful cases."""

    def __init__(self, policy: Policy, rows: Rows, space: Space) -> None:
        posterior, classes = rows.decided.posterior, rows.decided.classes
        most = -np.log(max(posterior[:, :2].min(), LEAST_PROBABILITY))
        reach = 1.04 * np.arcsinh(next(reach for reach in LOG_ODDS_REACHES if reach >= most))
        self._up, up = space.main_direction
        room = 0.05 * np.ptp(self._up)
        window = Window(-reach, self._up.min() - room, reach, self._up.max() + room)
        super().__init__(policy, rows, window)
        self.axes, self.note = (f"chance of {classes[1]}", up), ""

    def _place(self, at: np.ndarray) -> np.ndarray:
        logs = np.log(np.maximum(self.rows.decided.posterior[at], LEAST_PROBABILITY))
        across = np.arcsinh(logs[:, 1] - logs[:, 0])
        return np.column_stack([across, self._up[self.rows.positions[at]]])

    def _region_of(self, spots: np.ndarray) -> np.ndarray:
        return regions_of(self._decide(expit(np.sinh(spots[:, :1]) * [-1, 1])))

    def decide_spot(self, spot: np.ndarray) -> Decisions | None:
        return None if spot[0] > self._edge else self._decide(expit(np.sinh([spot[:1]]) * [-1, 1]))

    def ticks(self, window: Window) -> tuple[Ticks | None, Ticks | None]:
        """Name chances, as few people read log-odds."""
        low, high = window.left, min(window.right, self._edge)
        even = expit(np.sinh(np.linspace(low, high, 7)[1:-1]))
        for chances in (ROUND_CHANCES, *(even.round(digits) for digits in range(2, 7))):
            spots = zip(np.arcsinh(logit(chances)), chances, strict=True)
            ticks = {x: f"{100 * chance:g}%" for x, chance in spots if low <= x <= high}
            if len(ticks) >= 4:
                break
        return ticks, None


class Triangle(_ProbabilityPlane):
    """Three classes, in barycentric coordinates."""

    RIM = 0.025  # painted beyond the sides, on which many points lie

    def __init__(self, policy: Policy, rows: Rows) -> None:
        super().__init__(policy, rows, Window(-0.06, -0.15, 1.06, 1.14))
        self.axes, self.note = None, "The nearer a corner, the likelier its class."

    def _place(self, at: np.ndarray) -> np.ndarray:
        return self.rows.decided.posterior[at, :3] @ CORNERS

    def _region_of(self, spots: np.ndarray) -> np.ndarray:
        x, y = spots.T
        inside = (y >= -self.RIM) & (np.abs(x - 0.5) + y / 2 <= 0.5 + self.RIM)
        found = np.full(len(spots), EMPTY)
        found[inside] = regions_of(self._decide(self._posterior(spots[inside])))
        return found

    def decide_spot(self, spot: np.ndarray) -> Decisions | None:
        inside = self._region_of(spot[None])[0] != EMPTY
        return self._decide(self._posterior(spot[None])) if inside else None

    def names(self, at: np.ndarray) -> list[tuple[int, np.ndarray]]:
        return list(enumerate(np.array([[0.08, -0.15], [0.92, -0.15], [0.5, 1.03]])))

    @staticmethod
    def _posterior(spots: np.ndarray) -> np.ndarray:
        x, y = spots.T
        weights = np.maximum([1 - x - y / 2, x - y / 2, y], 0)
        return (weights / weights.sum(axis=0)).T


class Lanes(_ProbabilityPlane):
    """A lane for each label, the first at the top, with the doubt along it."""

    def __init__(self, policy: Policy, rows: Rows) -> None:
        decisions = rows.decided
        self.n_lanes, doubt = len(decisions.predictions.known_classes), decisions.cases.doubt
        self.n_lanes = 1 if decisions.predictions.of_confidence else self.n_lanes
        # Ends on a coarse scale, so that a small change of costs leaves the axis alone.
        ends = np.arcsinh(np.array([min(doubt.min(), 0), max(doubt.max(), 1)]) / LINEAR_DOUBT)
        left, right = np.floor(2 * ends[0]) / 2 - 0.08, np.ceil(2 * ends[1]) / 2
        super().__init__(policy, rows, Window(left, 0.5 - self.n_lanes, right, 0.5))
        thetas = theta_by_class(decisions.threshold.theta, self._classes)
        self._thetas = np.array([round(float(theta), DECIMALS) for theta in thetas])
        self.axes = "doubt", "the model's answer"
        self.note = "A case lies in the lane of its cheapest label."

    def _place(self, at: np.ndarray) -> np.ndarray:
        cases = self.rows.decided.cases
        up = 0.6 * (spread(self.rows.positions[at]) - 0.5) - cases.label[at]
        return np.column_stack([np.arcsinh(cases.doubt[at] / LINEAR_DOUBT), up])

    def _region_of(self, spots: np.ndarray) -> np.ndarray:
        lane = np.clip(np.rint(-spots[:, 1]), 0, self.n_lanes - 1).astype(int)
        doubt = np.round(LINEAR_DOUBT * np.sinh(spots[:, 0]), DECIMALS)
        rejected = (doubt > self._thetas[lane]) & (self.rows.decided.table.reject is not None)
        rejected &= doubt <= self.rows.decided.threshold.ceiling
        kind = np.where(rejected, REJECTED, ACCEPTED)
        return lane * N_KINDS + np.where(np.abs(spots[:, 1] + lane) > 0.45, EMPTY, kind)

    def ticks(self, window: Window) -> tuple[Ticks | None, Ticks | None]:
        lanes = [k for k in range(self.n_lanes) if window.bottom <= -k <= window.top]
        named = lanes[:: 1 + max(len(lanes) - 1, 0) // MOST_NAMED_LANES]
        across = _asinh_ticks(window.left, min(window.right, self._edge), LINEAR_DOUBT)
        return across, {-k: str(self._classes[k]) for k in named}


def _asinh_ticks(low: float, high: float, unit: float) -> Ticks:
    """Label an axis of asinh(value / unit) with the roundest values that give a few ticks."""
    ticks: Ticks = {}
    sizes = np.outer(10.0 ** np.arange(np.floor(np.log10(unit)), 16), [1, 3]).ravel()
    even = unit * np.sinh(np.linspace(low, high, 7)[1:-1])
    rounded = ([float(f"{value:.{digits}g}") for value in even] for digits in (1, 2, 3, 4))
    for values in (np.r_[-sizes[::-1], 0, sizes], *rounded):
        spots = np.arcsinh(np.divide(values, unit))
        ticks = {x: f"{v:g}" for x, v in zip(spots, values, strict=True) if low <= x <= high}
        if len(ticks) >= 4:
            break
    return dict(list(ticks.items())[:: 1 + len(ticks) // 12])
