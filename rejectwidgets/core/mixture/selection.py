"""Choosing the mixtures: each candidate is trained, and judged on held-out rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from rejectwidgets.core.mixture.calibration import fit_weights
from rejectwidgets.core.mixture.candidates import MixtureSpec, is_drawable
from rejectwidgets.core.mixture.density import Mixture
from rejectwidgets.core.mixture.ensembles import EnsembleSpec
from rejectwidgets.core.mixture.problem import Candidate, Problem, centred
from rejectwidgets.core.mixture.training import Learner, Plan
from rejectwidgets.core.splits import Fold
from rejectwidgets.core.trees.ensemble import Ensemble

PATIENCE = 6  # rounds
TOLERANCE = 0.004  # the share by which the loss must fall for a round to count as better
PAUSE_WORK = 100_000_000  # about a third of a second
MAX_MIXTURES = 5
SIZE_PENALTY = 5e-6  # as a share of the loss, for each prototype
DRAWN_PENALTY = 3.5  # in log-likelihood, for a unit of complexity in a model that people look at


@dataclass(frozen=True, eq=False)
class Trial:
    """What a candidate did on the held-out rows, up to its best round."""

    candidate: Candidate | EnsembleSpec
    n_prototypes: int
    logs: dict[int, np.ndarray]  # the class log-densities (K, n) after some of the rounds
    loss: float
    weight: float
    ensemble: Ensemble | None = None  # unlike a mixture, it is not trained again
    mixture: Mixture | None = None  # the first fold's

    @property
    def rounds(self) -> int:
        return max(self.logs)

    @property
    def final_logs(self) -> np.ndarray:
        return self.logs[self.rounds]

    def logs_at(self, round_: int) -> np.ndarray:
        """Return the log-densities of the last check up to a round, or else of the first."""
        return self.logs[max((at for at in self.logs if at <= round_), default=min(self.logs))]


def trial_steps(problem: Problem, candidate: Candidate | EnsembleSpec) -> Iterator[Trial | float]:
    """Try a candidate. The last item is the trial.

    Each one before it is a chance to pause: the least log-loss so far, or infinity.
    """
    if not isinstance(candidate, EnsembleSpec):
        yield from _mixture_steps(problem, candidate)
        return
    ensemble, logs, rounds = yield from candidate.grow(problem)
    logs = centred(logs).astype(np.float32)
    (weight,), loss = fit_weights(logs[None], problem.held_out, np.zeros(1), 20)
    yield Trial(candidate, 0, {rounds: logs}, loss, float(weight), ensemble)


def _mixture_steps(problem: Problem, candidate: Candidate) -> Iterator[Trial | float]:
    """Train on each fold in step, until the held-out log-loss stops falling."""
    plan, labels = problem.plan, problem.held_out
    learners = [problem.learner(candidate, fold.train) for fold in problem.folds]
    learned = problem.weights is None or len(problem.weights) > 1
    weight, logs, pauses = np.array([learners[0].inverse_temperature]), {}, 0
    size = len(learners[0].mixture.means)
    best = Trial(candidate, size, {0: np.empty(0)}, np.inf, 0.0)
    for round_ in range(plan.rounds + 1):
        if _is_checked(round_, plan):
            logs[round_] = _held_out_logs(problem.folds, learners)
            learners[0].work += len(labels.truth) * learners[0].mixture.width
            steps = (3 if round_ else 10) if learned else 0
            weight, loss = fit_weights(logs[round_][None], labels, weight, steps)
            # The paper's objective runs its whole course, so that what it does can be seen.
            if loss < (1 - TOLERANCE) * best.loss or plan.is_papers:
                mixture = learners[0].mixture.astype(float)
                best = Trial(candidate, size, dict(logs), loss, float(weight[0]), mixture=mixture)
        if round_ == min(plan.rounds, best.rounds + PATIENCE):
            break
        for learner in learners:
            learner.advance()
            if (due := sum(one.work for one in learners) // PAUSE_WORK) > pauses:
                pauses = due
                yield best.loss
    yield best


def extension_steps(problem: Problem, trial: Trial, n_done: int) -> Iterator[Trial | None]:
    """Repeat a mixture's trial on the folds after the first `n_done`, for as many rounds."""
    assert not isinstance(trial.candidate, EnsembleSpec)
    parts = {round_: [logs] for round_, logs in trial.logs.items()}
    for fold in problem.folds[n_done:]:
        learner = problem.learner(trial.candidate, fold.train)
        for round_, found in parts.items():
            while learner.round < round_:
                learner.advance()
            found.append(_held_out_logs([fold], [learner]))
            if learner.work > PAUSE_WORK:
                learner.work = 0
                yield None
    logs = {round_: np.hstack(found) for round_, found in parts.items()}
    weight, loss = fit_weights(logs[trial.rounds][None], problem.held_out, np.zeros(1), 20)
    yield replace(trial, logs=logs, loss=loss, weight=float(weight[0]))


def _is_checked(round_: int, plan: Plan) -> bool:
    """Later rounds change less, so they are checked less often."""
    return plan.is_papers or round_ == plan.rounds or round_ % (3 if round_ < 12 else PATIENCE) == 0


def _held_out_logs(folds: list[Fold], learners: list[Learner]) -> np.ndarray:
    pairs = zip(learners, folds, strict=True)
    logs = [one.cases.log_densities(one.mixture, fold.held_out) for one, fold in pairs]
    return centred(np.hstack(logs))


def forward_selection(
    problem: Problem, trials: list[Trial], *, blend: bool
) -> Iterator[tuple[list[int], np.ndarray]]:
    """Take the best trial, then add others while each lowers the log-loss by over its penalty.

    Each item is the trials taken so far, with their weights.
    """
    labels, losses = problem.held_out, np.array([trial.loss for trial in trials])
    drawable = is_drawable(problem.rows.shape[1])
    complexity = [
        t.candidate.complexity if isinstance(t.candidate, MixtureSpec) else 0 for t in trials
    ]
    best = trials[losses.argmin()]
    size = labels.effective_size(best.weight * best.final_logs + labels.log_priors[:, None])
    penalties = np.array(complexity) * (DRAWN_PENALTY if drawable else losses.min() / 2) / size
    # Thousands of prototypes are slow to score with, so they must gain more than a trifle.
    penalties += losses.min() * SIZE_PENALTY * np.array([trial.n_prototypes for trial in trials])
    logs = np.array([trial.final_logs for trial in trials])
    chosen = [int(np.argmin(losses + penalties))]
    weights, loss = np.array([trials[chosen[0]].weight]), losses[chosen[0]]
    yield chosen, weights
    while blend and not drawable and len(chosen) < min(MAX_MIXTURES, len(trials)):
        fits = {
            other: fit_weights(logs[[*chosen, other]], labels, np.append(weights, 0), 2)
            for other in range(len(trials))
            if other not in chosen
        }
        added = min(fits, key=lambda other: fits[other][1] + penalties[other])
        if fits[added][1] + penalties[added] >= loss:
            return
        chosen = [*chosen, added]
        weights, loss = fit_weights(logs[chosen], labels, fits[added][0], 10)
        kept = weights * [1 / trials[index].weight for index in chosen] > 0.01
        yield np.array(chosen)[kept].tolist(), weights[kept]
