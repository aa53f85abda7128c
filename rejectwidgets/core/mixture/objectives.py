"""The two objectives, each with its gradients with respect to the logits and θ.

Costs count from each class's best cost and are divided by the table's scale, so that neither
their unit nor an added constant changes a run.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from rejectwidgets.core.costs import CostTable
from rejectwidgets.core.mixture.density import LOG_FLOOR
from rejectwidgets.core.regimes import rejecting_always_pays, rejecting_never_pays

MAX_LOG_DENSITY = 300.0  # hundreds of constant features would overflow a raw density
COST_WEIGHT = 2.0  # λ: the smooth cost's weight beside the log-loss

PerCase = tuple[np.ndarray, np.ndarray, np.ndarray]  # the fields of `Loss`, for each case


@dataclass(frozen=True, eq=False)
class Loss:
    """A mean over n cases, and its gradients."""

    value: float
    grad_logits: np.ndarray  # (K, n)
    grad_theta: float


def log_softmax(logits: np.ndarray) -> np.ndarray:
    """Normalise each column in log space."""
    shifted = logits - logits.max(axis=0)
    return shifted - np.log(np.exp(np.maximum(shifted, LOG_FLOOR)).sum(axis=0))


def softmax(logits: np.ndarray) -> np.ndarray:
    """Normalise each column."""
    terms = np.exp(np.maximum(logits - logits.max(axis=0), LOG_FLOOR))
    return terms / terms.sum(axis=0)


def _centred(weights: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the weighted mean of each column, and its gradient in the weights' logits."""
    mean = (weights * values).sum(axis=0)
    return mean, weights * (values - mean)


@dataclass(frozen=True, eq=False)
class Objective:
    """What both objectives share: scaled costs, α, and a sigmoid of width ζ for rejecting."""

    table: CostTable
    alpha: float
    zeta: float

    @cached_property
    def has_trade_off(self) -> bool:
        """Whether θ has anything to learn: rejecting must pay for some cases, and not for all."""
        if not 0 < self.table.bayes_theta < np.inf:
            return False
        return not (rejecting_never_pays(self.table) or rejecting_always_pays(self.table))

    @cached_property
    def regret(self) -> np.ndarray:
        return (self.table.matrix - self.table.best[:, None]) / self.table.scale

    @cached_property
    def review(self) -> np.ndarray:
        if self.table.reject is None:
            return np.zeros(len(self.regret))
        return (self.table.reject - self.table.best) / self.table.scale

    def rejection(self, doubt: np.ndarray, theta: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the soft rejection of each case, and its slope in doubt."""
        if self.table.reject is None:
            return np.zeros_like(doubt), np.zeros_like(doubt)
        rejected = scipy.special.expit((doubt - theta) / self.zeta)
        return rejected, rejected * (1 - rejected) / self.zeta

    def soft_doubt(self, proba: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the α-softmax weights of the labels, doubt, and doubt's gradient in `proba`."""
        regret, review = self.regret.astype(proba.dtype), self.review.astype(proba.dtype)
        label_costs = regret.T @ proba
        decision = softmax(-self.alpha * label_costs)
        cheapest, grad_logits = _centred(decision, label_costs)
        offset = 0.0 if self.table.reject is None else self.table.bayes_theta
        grad_proba = regret @ (decision - self.alpha * grad_logits) - review[:, None]
        return decision, offset + cheapest - review @ proba, grad_proba

    def review_terms(self, logits: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each case's soft doubt, and what rejecting it would add to its cost."""
        decision, doubt, _ = self.soft_doubt(softmax(logits))
        return doubt, self.review[truth] - (decision * self.regret.T[:, truth]).sum(axis=0)

    def __call__(
        self, logits: np.ndarray, truth: np.ndarray, theta: float, weights: np.ndarray | float = 1.0
    ) -> Loss:
        values, grad_logits, grad_theta = self.per_case(logits, truth, theta)
        shares = weights / len(truth)
        return Loss((shares * values).sum(), shares * grad_logits, (shares * grad_theta).sum())

    def per_case(self, logits: np.ndarray, truth: np.ndarray, theta: float) -> PerCase:
        raise NotImplementedError


class Mended(Objective):
    """Log-loss plus λ times the smooth cost of the decisions that the posteriors lead to."""

    def per_case(self, logits: np.ndarray, truth: np.ndarray, theta: float) -> PerCase:
        cases, regret = np.arange(len(truth)), self.regret.astype(logits.dtype)
        log_proba = log_softmax(logits)
        proba = np.exp(np.maximum(log_proba, LOG_FLOOR))
        decision, doubt, doubt_grad = self.soft_doubt(proba)
        rejected, slope = self.rejection(doubt, theta)
        error, error_grad = _centred(decision, regret.T.take(truth, axis=1))
        extra = self.review.astype(logits.dtype)[truth] - error  # what rejecting adds
        grad_doubt = slope * extra
        grad_proba = grad_doubt * doubt_grad
        grad_proba -= self.alpha * (1 - rejected) * (regret @ error_grad)
        grad_logits = proba + COST_WEIGHT * _centred(proba, grad_proba)[1]
        grad_logits[truth, cases] -= 1
        value = COST_WEIGHT * (error + rejected * extra) - log_proba[truth, cases]
        return value, grad_logits, -COST_WEIGHT * grad_doubt


class Paper(Objective):
    """Fischer and Villmann's cost, whose E and R are joint densities. It is kept for study.

    Under a cost matrix, the density of each other class is priced at the cost of deciding it.
    """

    def per_case(self, logits: np.ndarray, truth: np.ndarray, theta: float) -> PerCase:
        joint, proba = np.exp(np.minimum(logits, MAX_LOG_DENSITY)), softmax(logits)
        _, doubt, doubt_grad = self.soft_doubt(proba)
        rejected, slope = self.rejection(doubt, theta)
        errors, reviews = joint * self.regret.T[:, truth], joint * self.review[truth]
        terms = (1 - rejected) * errors + rejected * reviews
        grad_doubt = slope * (reviews - errors).sum(axis=0)
        grad_logits = terms + grad_doubt * _centred(proba, doubt_grad)[1]
        return terms.sum(axis=0), grad_logits, -grad_doubt
