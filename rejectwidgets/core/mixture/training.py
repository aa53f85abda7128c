"""Gradient descent on one mixture, a round at a time."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rejectwidgets.core.mixture.density import Gradients, Mixture
from rejectwidgets.core.mixture.model import chunks
from rejectwidgets.core.mixture.objectives import Objective

PRECISION = np.float32  # of training; fitted models are kept and evaluated in double precision


@dataclass(frozen=True, eq=False)
class Plan:
    """How to train. A round is an epoch or, on a large table, a part of one."""

    objective: Objective
    log_priors: np.ndarray
    learning_rate: float
    batch_size: int | None
    rounds: int
    rounds_per_epoch: int
    neural_gas: bool
    temperature: float | None  # None: learned
    parts: tuple[str, ...]  # which of "means", "shape" and "weights" are learned


class Adam:
    """Adam's steps, with one step size for each named array."""

    def __init__(self) -> None:
        self._mean: dict[str, np.ndarray] = {}
        self._square: dict[str, np.ndarray] = {}
        self._count = 0

    def steps(self, gradients: Gradients, rates: dict[str, float]) -> Gradients:
        self._count += 1
        correction = math.sqrt(1 - 0.99**self._count) / (1 - 0.9**self._count)
        steps = {}
        for name, rate in rates.items():
            gradient = gradients[name]
            square = gradient * gradient
            mean = self._mean[name] = 0.9 * self._mean.get(name, 0) + 0.1 * gradient
            square = self._square[name] = 0.99 * self._square.get(name, 0) + 0.01 * square
            steps[name] = -rate * correction * mean / (np.sqrt(square) + 1e-7)
        return steps


class Learner:
    """Trains a mixture on scaled cases (d, n). `mixture` is replaced, never changed."""

    def __init__(
        self,
        plan: Plan,
        mixture: Mixture,
        X: np.ndarray,
        truth: np.ndarray,
        weight: float,
        rng: np.random.Generator,
        rate: float = 1.0,
        shape_rate: float = 1.0,
    ) -> None:
        self.mixture, self.weight, self.round = mixture.astype(PRECISION), float(weight), 0
        self._plan, self._X, self._truth, self._rng = plan, X, truth, rng
        self._adam, self._batches = Adam(), self._shuffled()
        factor = mixture.shape.factor
        shape = shape_rate * (1 / math.sqrt(len(X)) if factor.ndim == 3 else 1.0)
        rates = {"means": 1.0, "shape": shape, "weights": 1.0}
        self._rates = {name: rate * rates[name] for name in plan.parts}
        if plan.temperature is None:
            self._rates["sharpness"] = 0.5

    def _shuffled(self) -> Iterator[np.ndarray]:
        while True:
            yield from np.array_split(self._rng.permutation(len(self._truth)), self._n_batches)

    @property
    def _n_batches(self) -> int:
        return math.ceil(len(self._truth) / (self._plan.batch_size or len(self._truth)))

    def advance(self, theta: float) -> None:
        """Train for one round."""
        plan = self._plan
        done = self.round / plan.rounds
        rate = plan.learning_rate * (1 - done)
        cooperation = max(0.0, 1 - 2 * done) ** 2 if plan.neural_gas else 0.0
        rates = {name: rate * factor for name, factor in self._rates.items()}
        for _ in range(math.ceil(self._n_batches / plan.rounds_per_epoch)):
            gradients = self.gradients(next(self._batches), theta, cooperation)
            steps = self._adam.steps(gradients, rates)
            self.mixture = self.mixture.moved(steps)
            self.weight *= float(np.exp(steps.get("sharpness", 0.0)))
        self.round += 1

    def gradients(self, batch: np.ndarray, theta: float, cooperation: float = 0.0) -> Gradients:
        """Return the gradients of the mean loss of some rows."""
        total: Gradients = {}
        log_priors = self._plan.log_priors[:, None].astype(self._X.dtype)
        for part in chunks(len(batch), self.mixture.width // 16 + 1):
            rows = batch[part]
            at = self.mixture.densities(self._X[:, rows])
            loss = self._plan.objective(self.weight * at.log + log_priors, self._truth[rows], theta)
            by_log = loss.by_logits.astype(at.log.dtype) * (self.weight * len(rows) / len(batch))
            gradients = self.mixture.gradients(at, by_log, cooperation)
            gradients["sharpness"] = (by_log * at.log).sum()
            total = {name: total.get(name, 0) + value for name, value in gradients.items()}
        return total
