"""The likelihood-ratio test between two normal densities, in closed form.

Arrays hold the negative class first. Λ(x) = p(x | positive) / p(x | negative).
"""

import math
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np
from scipy.special import ndtr

from rejectwidgets.core.costs import CostTable
from rejectwidgets.core.rule import assess

NEGATIVE, POSITIVE, REJECT = range(3)


@dataclass(frozen=True, eq=False)
class Outcome:
    """What a test does: positive where Λ > `high`, negative where Λ ≤ `low`, else reject."""

    low: float
    high: float
    regions: list[tuple[float, float, int]]  # from, to and action, along the whole axis
    rates: np.ndarray  # (2, 3): the chance of each action, given each true class

    @property
    def cuts(self) -> list[float]:
        return [start for start, _, _ in self.regions[1:]]

    @property
    def roc_points(self) -> np.ndarray:
        """(false-alarm rate, sensitivity), with rejected cases called negative, then positive."""
        return np.array([self.rates[:, POSITIVE], 1 - self.rates[:, NEGATIVE]])


@dataclass(frozen=True)
class TwoNormals:
    """One measurement, normal in each of two classes."""

    means: tuple[float, ...]
    sigmas: tuple[float, ...]
    prior: float  # of the positive class

    def __post_init__(self) -> None:
        if np.shape(self.means) != (2,) or not np.isfinite(self.means).all():
            raise ValueError(f"means is {self.means!r}. Give two numbers: negative, positive.")
        if np.shape(self.sigmas) != (2,) or not all(0 < s < math.inf for s in self.sigmas):
            raise ValueError(f"sigmas is {self.sigmas!r}. Give two numbers above 0.")
        if not 0 < self.prior < 1:
            raise ValueError(f"prior is {self.prior!r}. Give a share above 0 and below 1.")

    @property
    def priors(self) -> np.ndarray:
        return np.array([1 - self.prior, self.prior])

    def densities(self, x: np.ndarray) -> np.ndarray:
        """Return p(x | class), of shape (2, len(x))."""
        sigmas = np.array(self.sigmas)[:, None]
        return np.exp(-(self._standardised(x) ** 2) / 2) / (sigmas * math.sqrt(2 * math.pi))

    def log_ratio(self, x: np.ndarray) -> np.ndarray:
        return np.polyval(self._quadratic(), x)

    def test(self, low: float, high: float) -> Outcome:
        """Divide the axis by two values of η, which are equal where nothing is rejected."""
        with np.errstate(divide="ignore"):
            log_low, log_high = np.log([low, high])
        edges = [-math.inf, *sorted({*self._roots(log_low), *self._roots(log_high)}), math.inf]
        regions: list[tuple[float, float, int]] = []
        rates = np.zeros((2, 3))
        for start, end in pairwise(edges):
            log_ratio = self.log_ratio(np.array(_inside(start, end)))
            action = POSITIVE if log_ratio > log_high else REJECT
            action = NEGATIVE if log_ratio <= log_low else action
            regions.append((start, end, action))
            rates[:, action] += np.diff(ndtr(self._standardised(np.array([start, end]))))[:, 0]
        return Outcome(low, high, regions, rates)

    def rules(self, table: CostTable) -> dict[str, Outcome]:
        """Return the naive, maximum-likelihood, Bayes and cost rules; the last also with review."""
        alarm, miss = table.matrix[[0, 1], [1, 0]] - np.diag(table.matrix)
        if min(alarm, miss) <= 0:
            raise ValueError(
                "A false alarm and a miss must each cost more than the right answer, or the test "
                "points the wrong way. Rows are the truth and columns the decision."
            )
        odds = (1 - self.prior) / self.prior
        etas = {
            "naive": 0.0 if odds < 1 else math.inf,  # it compares the priors, and ignores x
            "maximum likelihood": 1.0,
            "Bayes": odds,
            "cost": float(odds * alarm / miss),
        }
        outcomes = {name: self.test(eta, eta) for name, eta in etas.items()}
        if table.reject is not None:
            band = _reject_band(table)
            ends = [odds * p / (1 - p) if p < 1 else math.inf for p in band]
            outcomes["cost with reject"] = self.test(*ends) if band else outcomes["cost"]
        return outcomes

    def axis(self, cuts: list[float]) -> np.ndarray:
        """Return the x to draw at: close enough for a narrow density, with the cuts among them."""
        bells = np.array(self.means) + np.linspace(-4, 4, 81)[:, None] * self.sigmas
        low, high = bells.min(), bells.max()
        inside = [cut for cut in cuts if low < cut < high]
        return np.unique([*bells.ravel(), *np.linspace(low, high, 200), *inside])

    def rejected(self, outcome: Outcome) -> float:
        """Return the chance of a rejection."""
        return float(self.priors @ outcome.rates[:, REJECT])

    def error(self, outcome: Outcome) -> float:
        """Return the chance of a wrong label."""
        return float(self.priors @ outcome.rates[[0, 1], [POSITIVE, NEGATIVE]])

    def cost(self, outcome: Outcome, table: CostTable) -> float:
        """Return the expected cost of a case."""
        review = np.zeros(2) if table.reject is None else table.reject
        return float(self.priors @ (outcome.rates * np.c_[table.matrix, review]).sum(axis=1))

    def roc(self, n_points: int = 200) -> np.ndarray:
        """Return (false-alarm rate, sensitivity) as η falls, of shape (n, 2)."""
        x = np.array(self.means) + np.linspace(-4, 4, n_points // 2)[:, None] * self.sigmas
        etas = np.exp(np.unique(np.clip(self.log_ratio(x), -700, 700)))
        return np.array([self.test(e, e).roc_points[0] for e in [math.inf, *etas[::-1], 0.0]])

    def _standardised(self, x: np.ndarray) -> np.ndarray:
        return (x - np.array(self.means)[:, None]) / np.array(self.sigmas)[:, None]

    def _quadratic(self) -> tuple[float, float, float]:
        """Return a, b and c of ln Λ(x) = a x² + b x + c."""
        (m0, m1), (s0, s1) = self.means, self.sigmas
        constant = ((m0 / s0) ** 2 - (m1 / s1) ** 2) / 2 + math.log(s0 / s1)
        return (s0**-2 - s1**-2) / 2, m1 / s1**2 - m0 / s0**2, constant

    def _roots(self, log_eta: float) -> list[float]:
        """Return where ln Λ crosses a level: once for equal variances, else twice or never."""
        a, b, c = self._quadratic()
        c -= float(log_eta)
        if math.isinf(c) or b * b <= 4 * a * c:
            return []
        # This form of the roots stays accurate as the variances come together.
        q = -(b + math.copysign(math.sqrt(b * b - 4 * a * c), b)) / 2
        return [c / q, q / a] if a else [c / q]


def _inside(start: float, end: float) -> float:
    """Return a point of an interval that may be unbounded, off the centre where Λ may touch η."""
    if math.isinf(start):
        return math.pi if math.isinf(end) else end - 1 - abs(end)
    return start + 1 + abs(start) if math.isinf(end) else start + (end - start) / math.pi


def _reject_band(table: CostTable) -> tuple[float, ...]:
    """Return the least and greatest P(positive) at which the decision rule rejects, if any."""
    actions = np.c_[table.matrix, table.reject].T
    gaps = [first - second for first, second in combinations(actions, 2)]
    ties = [float(at_0 / (at_0 - at_1)) for at_0, at_1 in gaps if at_0 * at_1 < 0]
    edges = np.unique([0.0, *ties, 1.0])
    between = (edges[:-1] + edges[1:]) / 2
    rejected = assess(np.c_[1 - between, between], table).rejected(table.bayes_theta)
    if not rejected.any():
        return ()
    return float(edges[:-1][rejected][0]), float(edges[1:][rejected][-1])
