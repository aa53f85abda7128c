"""The one training loop: try the candidates, choose, then train the chosen on all rows."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rejectwidgets.core.mixture.calibration import (
    Labels,
    blended,
    fit_theta,
    fit_weights,
    shrinkage,
)
from rejectwidgets.core.mixture.candidates import MixtureSpec
from rejectwidgets.core.mixture.model import Blend
from rejectwidgets.core.mixture.objectives import softmax
from rejectwidgets.core.mixture.problem import Candidate, Problem
from rejectwidgets.core.mixture.selection import Trial, forward_selection, trial_steps
from rejectwidgets.core.mixture.training import ROUNDS, Learner
from rejectwidgets.core.rule import assess, incurred

HISTORY = ("loss", "theta", "train_cost", "held_out_cost")
TRACED_ROWS = 500  # the training rows that the history's loss and cost are from
INITIAL_WEIGHT_SHARE = 0.1  # a learned temperature starts at ten times the mixture's own
DAMPING = 0.2  # the share of a Newton step that the weights take in one round
SELECTION_SHARE = 0.6  # of the progress bar


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The state of a run after a step."""

    blend: Blend
    theta: float
    history: tuple[tuple[float, ...], ...]
    stage: str
    progress: float
    trials: tuple[Trial, ...] = ()
    chosen: tuple[int, ...] = ()  # the trial of each of the blend's mixtures


@dataclass(frozen=True)
class Workers:
    """Runs the trials of up to `count` candidates at once."""

    count: int
    try_all: Callable[[Problem, Sequence[Candidate]], list[Trial]]


def run(
    problem: Problem, specs: Sequence[MixtureSpec], workers: Workers | None, *, blend: bool
) -> Iterator[Snapshot]:
    """Train from nothing. With `blend`, the model may have several of the specs in it."""
    first = problem.learner(specs[0], problem.folds[0].train)
    hot = np.array([INITIAL_WEIGHT_SHARE * first.inverse_temperature])
    state = _first_snapshot(problem, [first], hot if problem.weights is None else problem.weights)
    yield state
    state = yield from _try(problem, specs, workers, state)
    for choice in forward_selection(problem, list(state.trials), blend=blend):
        yield replace(state, stage=f"choosing mixture {len(choice[0])}")
    chosen, weights = choice
    weights = INITIAL_WEIGHT_SHARE * weights if problem.weights is None else problem.weights
    yield from _train(problem, replace(state, chosen=tuple(chosen)), weights)


def resume(problem: Problem, earlier: Blend, workers: Workers | None) -> Iterator[Snapshot]:
    """Train on from a model. Held-out rows decide only for how long."""
    learners = [problem.learner(mixture, problem.folds[0].train) for mixture in earlier.mixtures]
    state = replace(_first_snapshot(problem, learners, earlier.weights), blend=earlier)
    yield state
    state = yield from _try(problem, earlier.mixtures, workers, state)
    weights = earlier.weights if problem.weights is None else problem.weights
    yield from _train(problem, replace(state, chosen=tuple(range(len(learners)))), weights)


def _first_snapshot(problem: Problem, learners: list[Learner], weights: np.ndarray) -> Snapshot:
    traced, held_out = _traced(problem), problem.folds[0].held_out
    logits = [
        blended(
            weights, np.array([_logs(one, rows) for one in learners]), problem.labels.log_priors
        )
        for rows in (traced, held_out)
    ]
    labels = problem.labels.take(traced), problem.labels.take(held_out)
    row = _history_row(problem, problem.theta, logits[0], labels[0], logits[1], labels[1])
    return Snapshot(_blend(problem, learners, weights), problem.theta, (row,), "starting", 0.0)


def _try(
    problem: Problem, candidates: Sequence[Candidate], workers: Workers | None, state: Snapshot
) -> Generator[Snapshot, None, Snapshot]:
    total, at_once = len(candidates), workers.count if workers else 1
    for first in range(0, total, at_once):
        wave = candidates[first : first + at_once]
        name = wave[-1] if isinstance(wave[-1], MixtureSpec) else "the present prototypes"
        state = replace(state, stage=f"trying {name} ({first + len(wave)} of {total})")
        progress = SELECTION_SHARE * (first + len(wave)) / total
        for trial in workers.try_all(problem, wave) if workers else trial_steps(problem, wave[0]):
            if trial is not None:
                state = replace(state, trials=(*state.trials, trial), progress=progress)
            yield state
    return state


def _train(problem: Problem, state: Snapshot, weights: np.ndarray) -> Iterator[Snapshot]:
    """Train the chosen mixtures on all rows, each for as long as its trial gained by it.

    No row is held out now, so the weights and θ learn from the trials' record of the same round.
    """
    plan, labels, theta = problem.plan, problem.held_out, state.theta
    trials, traced = [state.trials[index] for index in state.chosen], _traced(problem)
    learners = [problem.learner(trial.candidate, problem.final_rows) for trial in trials]
    traced_logs = np.array([_logs(learner, traced) for learner in learners])
    longest = max(trial.rounds for trial in trials)
    n_rounds = max(longest, min(plan.rounds, ROUNDS))
    for round_ in range(1, n_rounds + 1):
        for index, (learner, trial) in enumerate(zip(learners, trials, strict=True)):
            if round_ <= trial.rounds:
                learner.theta = theta
                learner.advance()
                traced_logs[index] = _logs(learner, traced)
        logs, last = np.array([trial.logs_at(round_) for trial in trials]), round_ == n_rounds
        if problem.weights is None:
            aim, _ = fit_weights(logs, labels, weights, 20 if last else 1)
            aim *= shrinkage(blended(aim, logs, labels.log_priors), labels)
            weights = aim if last else weights + DAMPING * (aim - weights)
        held_out = blended(weights, logs, problem.labels.log_priors)
        if "theta" in plan.parts:
            theta = learners[0].theta
        else:
            theta = fit_theta(plan.objective, held_out, labels, theta, 60 if last else 1)
        logits = blended(weights, traced_logs, problem.labels.log_priors)
        row = _history_row(problem, theta, logits, problem.labels.take(traced), held_out, labels)
        epoch = (round_ - 1) // plan.rounds_per_epoch + 1
        state = replace(
            state,
            blend=_blend(problem, learners, weights),
            theta=theta,
            history=(*state.history, row),
            stage=f"epoch {epoch}" if round_ <= longest else "tuning on held-out rows",
            progress=1 - (1 - SELECTION_SHARE) * (1 - round_ / n_rounds),
        )
        yield state


def _traced(problem: Problem) -> np.ndarray:
    return np.random.default_rng(problem.seed).permutation(problem.final_rows)[:TRACED_ROWS]


def _logs(learner: Learner, rows: np.ndarray) -> np.ndarray:
    return replace(learner.cases, leave_out=None).log_densities(learner.mixture, rows)


def _blend(problem: Problem, learners: list[Learner], weights: np.ndarray) -> Blend:
    return Blend(
        tuple(one.mixture.astype(float) for one in learners), weights, problem.labels.log_priors
    )


def _history_row(
    problem: Problem,
    theta: float,
    logits: np.ndarray,
    labels: Labels,
    held_out_logits: np.ndarray,
    held_out: Labels,
) -> tuple[float, ...]:
    objective = problem.plan.objective

    def cost(logits: np.ndarray, labels: Labels) -> float:
        found = assess(softmax(logits.astype(float)).T, objective.table)
        costs = incurred(labels.truth, found.label, found.rejected(theta), objective.table)
        return float(labels.mean(costs))

    loss = float(objective(logits, labels.truth, theta, labels.weights).value)
    return loss, theta, cost(logits, labels), cost(held_out_logits, held_out)
