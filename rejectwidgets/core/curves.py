"""Figures at every threshold at once, from one sort."""

from dataclasses import dataclass

import numpy as np


def running_totals(keys: np.ndarray, *columns: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return the distinct keys in order, and each column's total over the rows up to each key.

    Every result starts with one more entry, for no rows at all: key −∞ and total 0. Rows of
    equal key enter together, so nothing depends on their order.
    """
    order = np.argsort(keys)
    keys = keys[order]
    ends = np.flatnonzero(np.append(keys[1:] != keys[:-1], True))
    totals = (np.append(0, np.cumsum(column[order])[ends]) for column in columns)
    return np.append(-np.inf, keys[ends]), *totals


def share(part: np.ndarray | float, whole: np.ndarray | float) -> np.ndarray:
    """Divide, with NaN for a share of nothing."""
    return part / np.where(whole, whole, np.nan)


@dataclass(frozen=True, eq=False)
class Sweep:
    """What happens as θ passes each distinct doubt, from rejecting every case to none."""

    theta: np.ndarray
    accepted: np.ndarray  # the weight of the accepted rows
    errors: np.ndarray  # the weight of the wrong ones among them
    cost: np.ndarray  # per case; NaN where there is no reject option

    @property
    def coverage(self) -> np.ndarray:
        return self.accepted / self.accepted[-1]

    @property
    def risk(self) -> np.ndarray:
        return share(self.errors, self.accepted)

    @property
    def aurc(self) -> float:
        """The area under risk against coverage, flat from the first point to zero coverage."""
        risk = self.risk
        risk[0] = risk[1]
        return float(np.trapezoid(risk, self.coverage))

    @property
    def augrc(self) -> float:
        """The area under risk × coverage against coverage."""
        return float(np.trapezoid(self.errors / self.accepted[-1], self.coverage))


def sweep(
    doubt: np.ndarray,
    wrong: np.ndarray,
    weights: np.ndarray,
    accepted_cost: np.ndarray,
    reviewed_cost: np.ndarray | None,
) -> Sweep:
    """Accept the rows in order of doubt."""
    reviewed = np.full(len(doubt), np.nan) if reviewed_cost is None else reviewed_cost
    theta, accepted, errors, extra = running_totals(
        doubt, weights, weights * wrong, weights * (accepted_cost - reviewed)
    )
    return Sweep(theta, accepted, errors, (weights @ reviewed + extra) / accepted[-1])


def reliability(
    probability: np.ndarray, happened: np.ndarray, weights: np.ndarray, n_bins: int = 10
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the mean probability, the observed share and the rows of each occupied bin."""
    bins = np.clip((probability * n_bins).astype(int), 0, n_bins - 1)
    rows = np.bincount(bins)
    weight, predicted, observed = (
        np.bincount(bins, weights * values)[rows > 0] for values in (1, probability, happened)
    )
    return predicted / weight, observed / weight, rows[rows > 0]
