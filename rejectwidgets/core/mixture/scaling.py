"""From the caller's units to the ones that a mixture works in, and back."""

from dataclasses import dataclass, replace

import numpy as np

LIMIT = 1e6  # standard deviations; clipping here keeps squares finite in single precision
N_KNOTS, KNOT_ROWS = 33, 3
LINEAR_SHARE = 0.05  # keeps the rank transform invertible, in gaps and beyond the data


@dataclass(frozen=True, eq=False)
class Scaling:
    """Standardises each feature, then, given knots, replaces it by its rank."""

    centre: np.ndarray  # (d,)
    spread: np.ndarray  # (d,): zero for a constant feature, which is ignored
    knots: np.ndarray  # (d, Q): standardised quantiles; Q = 0 for no rank transform
    scores: np.ndarray  # (d, Q): what the knots map to

    @property
    def ranked(self) -> bool:
        return self.knots.size > 0

    def apply(self, rows: np.ndarray) -> np.ndarray:
        """Scale rows (n, d), and return them as columns (d, n)."""
        return self._interpolate(self.standardise(rows), self.knots, self.scores)

    def standardise(self, rows: np.ndarray) -> np.ndarray:
        """As `apply`, without the rank transform."""
        X = np.subtract(rows.T, self.centre[:, None], order="C")
        X *= 1 / np.where(self.spread > 0, self.spread, np.inf)[:, None]
        # Looking is faster than clipping.
        return X if max(-X.min(), X.max()) < LIMIT else np.clip(X, -LIMIT, LIMIT, out=X)

    def invert(self, points: np.ndarray) -> np.ndarray:
        """Return scaled points (M, d) in the caller's units."""
        standard = self._interpolate(points.T.astype(float), self.scores, self.knots)
        return standard.T * self.spread + self.centre

    def _interpolate(self, X: np.ndarray, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        if self.ranked:
            ends, is_high, is_indicator = _two_values(X)
            for j, values in enumerate(X):
                if is_indicator[j] and len(values) > 2:  # a third of the time, for many rows
                    np.interp(ends[j], source[j], target[j]).take(is_high[j], 0, values, "clip")
                else:
                    values[:] = np.interp(values, source[j], target[j])
        return X

    def units(self, points: np.ndarray) -> np.ndarray:
        """Return the length, in the caller's units, of a unit step at each scaled point."""
        reach = 0.25  # wide enough to even out the kinks between knots
        if not self.ranked:
            return np.broadcast_to(self.spread, points.shape)
        low, high = self.scores[:, 1], self.scores[:, -2]
        inside = np.clip(points, low + reach, high - reach)
        return (self.invert(inside + reach) - self.invert(inside - reach)) / (2 * reach)


class Spherical(Scaling):
    """Gives each row the length √d, and so keeps only its direction."""

    def apply(self, rows: np.ndarray) -> np.ndarray:
        # Squares of the raw values could overflow or vanish.
        peaks = np.abs(rows).max(axis=1).astype(float)
        X = np.divide(rows.T, np.where(peaks > 0, peaks, 1), order="C")
        return X / np.sqrt(np.where(peaks > 0, (X * X).mean(axis=0), 1))

    def invert(self, points: np.ndarray) -> np.ndarray:
        return self.apply(points).T * self.spread


class Unscaled(Scaling):
    """Leaves the rows as they are, for a function of the user's."""

    def apply(self, rows: np.ndarray) -> np.ndarray:
        return np.array(rows.T, dtype=float, order="C")


def _two_values(X: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each feature's ends, where it is at the upper one, and whether it has only those."""
    ends = np.column_stack([X.min(axis=1), X.max(axis=1)])
    is_high = ends[:, 1:] == X
    return ends, is_high, (is_high | (ends[:, :1] == X)).all(axis=1)


def standard_scaling(rows: np.ndarray, unit: float | None = None) -> Scaling:
    """Centre each feature, and divide it by its standard deviation or by a given unit."""
    low, high = rows.min(axis=0), rows.max(axis=0)
    # Squares of the raw values could overflow or vanish.
    width = np.where(high > low, high - low, 1.0)
    shares = (rows - low) / width
    spread = shares.std(axis=0) * width if unit is None else np.full(len(low), float(unit))
    spread[spread < np.finfo(float).tiny] = 0  # its reciprocal would overflow
    no_knots = np.empty((len(low), 0))
    return Scaling(low + shares.mean(axis=0) * width, spread, no_knots, no_knots)


def rank_scaling(rows: np.ndarray) -> Scaling:
    """Map each feature to its rank: this evens out skew and long tails.

    The variance is about 1, and less for a feature that is nearly always the same.
    """
    standard = standard_scaling(rows)
    ordered = np.sort(standard.standardise(rows), axis=1)
    # Each knot is the mean of its own few rows, so that none is one row's value, as the largest is.
    n_knots = np.clip(len(rows) // KNOT_ROWS, 2, N_KNOTS)
    starts = np.linspace(0, len(rows) - KNOT_ROWS, n_knots).astype(int)
    windows = ordered.take(starts[:, None] + np.arange(KNOT_ROWS), axis=1, mode="clip")
    windows = np.pad(windows, ((0, 0), (1, 1), (0, 0)), constant_values=(-LIMIT, LIMIT))
    knots = windows.mean(axis=2)
    scores = LINEAR_SHARE * knots
    for values, at, score in zip(ordered, windows, scores, strict=True):
        ranks = (values.searchsorted(at, "left") + values.searchsorted(at, "right")) / 2
        score += (ranks.mean(axis=1) / len(rows) - 0.5) * np.sqrt(12)
    return replace(standard, knots=knots, scores=scores)
