"""Gradient descent on one mixture, a round at a time."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from rejectwidgets.core.mixture.calibration import Labels
from rejectwidgets.core.mixture.density import Gradients, Mixture
from rejectwidgets.core.mixture.exemplars import LeaveOneOut
from rejectwidgets.core.mixture.model import chunks
from rejectwidgets.core.mixture.objectives import Objective, Paper
from rejectwidgets.notices import InputError, Notice

BATCH_SIZE = 256
ROUNDS = 39  # of a run whose length is left to us
COOLDOWN = 1 / 3  # of a run that stops early
DIVERGED = 1e6  # times its size at the start
MAX_UPDATES = 32  # in a round, so that none takes long
UPDATE_WORK = 100_000  # what an update costs beyond its arithmetic, in the unit of `Learner.work`


@dataclass(frozen=True, eq=False)
class Plan:
    """How to train. A round is an epoch or, on a large table, a part of one."""

    objective: Objective
    learning_rate: float
    batch_size: int | None  # None: all rows
    rounds: int
    rounds_per_epoch: int
    neural_gas: bool
    # What is learned: "means", "weights", "shape", "inverse_temperature", "theta".
    parts: tuple[str, ...]

    @property
    def is_papers(self) -> bool:
        return isinstance(self.objective, Paper)


def schedule(n_rows: int, batch_size: int | None, max_epochs: int | None) -> tuple[int, int]:
    """Return the number of rounds, and how many of them make an epoch."""
    batch_size = batch_size or n_rows
    round_rows = np.clip(max(768, n_rows / 9), batch_size, MAX_UPDATES * batch_size)
    per_epoch = max(1, round(n_rows / round_rows))
    return (ROUNDS if max_epochs is None else max_epochs * per_epoch), per_epoch


@dataclass(frozen=True, eq=False)
class Cases:
    """Scaled cases with their classes."""

    X: np.ndarray  # (d, n)
    labels: Labels
    leave_out: LeaveOneOut | None = None  # where the prototypes are exemplars

    def log_densities(self, mixture: Mixture, rows: np.ndarray) -> np.ndarray:
        """Return the class log-densities (K, n) of some cases."""
        parts = (rows[part] for part in chunks(len(rows), mixture.width // 2))
        return np.hstack([mixture.densities(*self.pick(part)).log for part in parts])

    def pick(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        hidden = None if self.leave_out is None else self.leave_out.hidden(rows)
        return self.X.take(rows, axis=1), hidden


@dataclass
class Adam:
    """Adam's steps for named arrays."""

    memory: float = 0.99  # of the gradients' squares
    floor: float = 1e-7  # a smaller gradient is rounding noise
    by_prototype: bool = True  # one step size for each, so a step keeps its gradient's direction
    _count: int = 0
    _mean: Gradients = field(default_factory=dict)
    _square: Gradients = field(default_factory=dict)

    def steps(self, gradients: Gradients, rates: dict[str, float]) -> Gradients:
        self._count += 1
        correction = math.sqrt(1 - self.memory**self._count) / (1 - 0.9**self._count)
        steps = {}
        for name, rate in rates.items():
            gradient = gradients[name]
            square = gradient * gradient
            if self.by_prototype and square.ndim > 1:
                within = tuple(range(1, square.ndim))
                square = square.sum(axis=within, keepdims=True) / square[0].size
            square = self.memory * self._square.get(name, 0) + (1 - self.memory) * square
            mean = 0.9 * self._mean.get(name, 0) + 0.1 * gradient
            self._mean[name], self._square[name] = mean, square
            steps[name] = mean * (-rate * correction / (np.sqrt(square) + self.floor))
        return steps


@dataclass(eq=False)
class Learner:
    """Trains a mixture on some `rows` of the cases. `mixture` is replaced, never changed.

    The logits are the log priors plus `inverse_temperature` times the class log-densities.
    """

    plan: Plan
    mixture: Mixture
    inverse_temperature: float
    theta: float
    cases: Cases
    rows: np.ndarray
    rng: np.random.Generator
    round: int = 0
    work: int = 0  # about how many numbers have been computed

    def __post_init__(self) -> None:
        plan, cases = self.plan, self.cases
        self._adam = Adam()
        if plan.is_papers:  # raw densities are tiny, and fall by orders of magnitude in a run
            self._adam = Adam(memory=0.9, floor=1e-150, by_prototype=False)
        self._limits = DIVERGED * np.maximum(self._sizes(), 1)
        self._n_batches = math.ceil(len(self.rows) / (plan.batch_size or len(self.rows)))
        self._batches = self._shuffled()
        rotation_rate = 1 / math.sqrt(len(cases.X)) if self.mixture.shape.factor.ndim == 3 else 1.0
        rates = {
            "means": 1.0,
            "weights": 1.0,
            "shape": rotation_rate,
            "inverse_temperature": 0.5,
            "theta": 0.05,
        }
        if cases.leave_out is not None:  # exemplars stay put, and take few but long steps
            rates = {"shape": 3 * rotation_rate, "inverse_temperature": 1.5}
        self._rates = {name: rate for name, rate in rates.items() if name in plan.parts}

    def _shuffled(self) -> Iterator[np.ndarray]:
        while True:
            yield from np.array_split(self.rng.permutation(self.rows), self._n_batches)

    def advance(self, last_round: int | None = None) -> None:
        """Train for one round. The learning rate falls to zero over the planned rounds.

        Where the run is known to stop sooner, the rate also cools down before that `last_round`,
        so that the model doesn't keep the noise of its last steps.
        """
        plan, done = self.plan, self.round / self.plan.rounds
        before, after = (
            math.ceil(rounds * self._n_batches / plan.rounds_per_epoch)
            for rounds in (self.round, self.round + 1)
        )
        n_updates, cooperation = (self.round + 1) % 2, 0.0
        if self.cases.leave_out is None:
            n_updates = after - before
            cooperation = max(0.0, 1 - 3 * done) ** 2 if plan.neural_gas else 0.0
        with np.errstate(all="ignore"):  # `_update` says what went wrong
            for update in range(n_updates if self._rates else 0):
                scale = plan.learning_rate * (1 - done)
                if last_round and last_round < plan.rounds:
                    left = 1 - (self.round + update / n_updates) / last_round
                    scale *= min(1.0, left / COOLDOWN)
                rates = {name: scale * rate for name, rate in self._rates.items()}
                self._update(next(self._batches), rates, cooperation)
        self.round += 1

    def _update(self, batch: np.ndarray, rates: dict[str, float], cooperation: float) -> None:
        steps = self._adam.steps(self.gradients(batch, cooperation), rates)
        self.mixture = self.mixture.moved(steps)
        self.inverse_temperature *= float(np.exp(steps.get("inverse_temperature", 0.0)))
        self.theta += float(steps.get("theta", 0.0))
        self.work += UPDATE_WORK + 3 * (len(batch) + len(self.cases.X)) * self.mixture.width
        if not (self._sizes() < self._limits).all():
            cause = "Training diverged: the prototypes or their widths ran out of range."
            remedy = f"Lower {{learning_rate}}, say to {self.plan.learning_rate / 10:g}."
            raise InputError(Notice("diverged", cause, remedy, {"learning_rate": None}))

    def _sizes(self) -> np.ndarray:
        """Return what grows without bound in a run that diverges."""
        means, shape = self.mixture.means, self.mixture.shape
        width = np.exp(-shape.log_det(means.shape[1]).min() / means.shape[1])
        return np.array(
            [np.abs(means).max(), np.abs(shape.factor).max(), width, self.inverse_temperature]
        )

    def gradients(self, batch: np.ndarray, cooperation: float = 0.0) -> Gradients:
        """Return the gradients of a batch's mean loss; the inverse temperature's is in its log."""
        total: Gradients = {}
        labels, dtype = self.cases.labels, self.cases.X.dtype
        log_priors = labels.log_priors[:, None].astype(dtype)
        for part in chunks(len(batch), self.mixture.width // 16):
            rows = batch[part]
            at, share = self.mixture.densities(*self.cases.pick(rows)), len(rows) / len(batch)
            logits = self.inverse_temperature * at.log + log_priors
            weights = labels.weights[rows].astype(dtype)
            loss = self.plan.objective(logits, labels.truth[rows], self.theta, weights)
            grad_log = loss.grad_logits * (self.inverse_temperature * share)
            gradients = self.mixture.backpropagate(at, grad_log, cooperation)
            gradients["inverse_temperature"] = (grad_log * at.log).sum()
            gradients["theta"] = np.asarray(loss.grad_theta * share)
            total = {name: total.get(name, 0) + new for name, new in gradients.items()}
        return total
