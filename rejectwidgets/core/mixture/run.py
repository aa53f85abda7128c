"""The one training loop: try the candidates, choose, then train the chosen on all rows."""

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rejectwidgets.core.mixture.blending import ENOUGH_TO_BLEND, member_shares, shortlist
from rejectwidgets.core.mixture.calibration import (
    Labels,
    blended,
    fit_theta,
    fit_weights,
    shrinkage,
)
from rejectwidgets.core.mixture.candidates import MixtureSpec
from rejectwidgets.core.mixture.density import Mixture
from rejectwidgets.core.mixture.ensembles import EnsembleSpec
from rejectwidgets.core.mixture.model import Blend
from rejectwidgets.core.mixture.objectives import softmax
from rejectwidgets.core.mixture.problem import Candidate, Problem
from rejectwidgets.core.mixture.returning import return_steps
from rejectwidgets.core.mixture.selection import (
    Trial,
    extension_steps,
    forward_selection,
    trial_steps,
)
from rejectwidgets.core.mixture.training import ROUNDS, Learner
from rejectwidgets.core.rule import assess, incurred
from rejectwidgets.core.trees.ensemble import Ensemble

HISTORY = ("loss", "theta", "train_cost", "held_out_cost")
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
    chosen: tuple[int, ...] = ()  # the trial of each of the blend's members
    shares: tuple[float, ...] = ()  # of those, where they were settled before the last training
    racing: tuple[Candidate | EnsembleSpec, float] | None = None  # on trial, and its log-loss


@dataclass(frozen=True)
class Workers:
    """Runs the trials of up to `count` candidates at once."""

    count: int
    try_all: Callable[[Problem, Sequence[Candidate | EnsembleSpec]], list[Trial]]


def run(
    problem: Problem,
    specs: Sequence[MixtureSpec],
    ensembles: Sequence[EnsembleSpec],
    workers: Workers | None,
    *,
    blend: bool,
) -> Iterator[Snapshot]:
    """Train from nothing. With `blend`, the model may have several of the specs in it."""
    first = problem.learner(specs[0], problem.folds[0].train)
    start = _blend(problem, [first], (), np.array([first.inverse_temperature]))
    state = Snapshot(start, problem.theta, (_row_of(problem, start),), "starting", 0.0)
    yield state
    race = len(specs) + len(ensembles) > 1
    state = yield from _try(problem, specs, workers, state, 0.5 if ensembles else 1, race)
    if ensembles:
        wide = replace(problem, enough_held_out=ENOUGH_TO_BLEND)
        state = yield from _try(wide, ensembles, workers, state, 0.9, race)
        state, weights = yield from _choose_with_trees(problem, wide, state, len(specs), blend)
        problem = wide
    else:
        for choice in forward_selection(problem, list(state.trials), blend=blend):
            yield replace(state, stage=f"choosing mixture {len(choice[0])}")
        state, weights = replace(state, chosen=tuple(choice[0])), choice[1]
    yield from _train(problem, state, weights if problem.weights is None else problem.weights)


def resume(
    problem: Problem,
    earlier: Blend,
    moved: Sequence[int],
    ensembles: Sequence[EnsembleSpec],
    workers: Workers | None,
) -> Iterator[Snapshot]:
    """Train on from a model. Held-out rows decide only for how long, and trees grow afresh."""
    if ensembles:
        problem = replace(problem, enough_held_out=ENOUGH_TO_BLEND)
    state = Snapshot(earlier, problem.theta, (_row_of(problem, earlier),), "starting", 0.0)
    yield state
    if moved and "means" in problem.plan.parts and not problem.plan.is_papers:
        for blend in return_steps(problem, earlier, moved):
            history = (*state.history, _row_of(problem, blend))
            state = replace(state, blend=blend, history=history, stage="returning to the rows")
            yield state
    state = yield from _try(problem, [*state.blend.mixtures, *ensembles], workers, state, 1, False)
    weights = earlier.weights if problem.weights is None else problem.weights
    yield from _train(problem, replace(state, chosen=tuple(range(len(weights)))), weights)


def _choose_with_trees(
    problem: Problem, wide: Problem, state: Snapshot, n_mixtures: int, blend: bool
) -> Generator[Snapshot, None, tuple[Snapshot, np.ndarray]]:
    """Judge a few mixtures on all the folds that the ensembles had, and share out the blend."""
    trials = list(state.trials)
    mixtures = shortlist(trials[:n_mixtures], trials[n_mixtures:], problem.held_out, blend=blend)
    for index in mixtures:
        state = replace(state, stage=f"checking {in_words(trials[index].candidate)}")
        for trial in extension_steps(wide, trials[index], len(problem.folds)):
            trials[index] = trial or trials[index]
            yield state
    members = np.array([*mixtures, *range(n_mixtures, len(trials))])
    shares = member_shares([trials[index] for index in members], wide.held_out)
    # The mixtures stay ahead of the ensembles, and the one with the largest share is first.
    order = [at for at in np.lexsort((-shares, members >= n_mixtures)) if shares[at]]
    chosen, shares = members[order].tolist(), shares[order]
    state = replace(state, trials=tuple(trials), chosen=tuple(chosen), shares=tuple(shares))
    return state, shares * [trials[index].weight for index in chosen]


def in_words(candidate: Candidate | EnsembleSpec) -> str:
    """Name a candidate by how it looks, for people who don't know the terms."""
    return "the present prototypes" if isinstance(candidate, Mixture) else candidate.in_words


def _row_of(problem: Problem, blend: Blend) -> tuple[float, ...]:
    rows = problem.folds[0].held_out
    traced, held_out = (blend.logits(problem.rows[at]) for at in (problem.traced, rows))
    return _history_row(problem, problem.theta, traced, held_out, problem.labels.take(rows))


def _with_leader(problem: Problem, state: Snapshot) -> Snapshot:
    """Take as the model the mixture that would win if the race ended now, and trace it."""
    blend, row = state.blend, state.history[-1]
    if state.trials[-1].mixture:  # trees alone are no model: they have no prototypes
        (best,), weights = next(forward_selection(problem, list(state.trials), blend=False))
        leader, labels = state.trials[best], problem.held_out
        if leader.mixture and leader.mixture is not blend.mixtures[0]:
            blend = Blend((leader.mixture,), weights, problem.labels.log_priors)
            held_out = blended(weights, leader.final_logs[None], labels.log_priors)
            traced = blend.logits(problem.rows[problem.traced])
            row = _history_row(problem, state.theta, traced, held_out, labels)
    return replace(state, blend=blend, history=(*state.history, row))


def _try(
    problem: Problem,
    candidates: Sequence[Candidate | EnsembleSpec],
    workers: Workers | None,
    state: Snapshot,
    until: float,
    race: bool,
) -> Generator[Snapshot, None, Snapshot]:
    """Add the candidates' trials. They bring the selection to the share `until` of its work."""
    total, at_once, start = len(candidates), workers.count if workers else 1, state.progress
    for first in range(0, total, at_once):
        wave = candidates[first : first + at_once]
        name = in_words(wave[-1])
        state = replace(state, stage=f"trying {name} ({first + len(wave)} of {total})")
        progress = start + (SELECTION_SHARE * until - start) * (first + len(wave)) / total
        for trial in workers.try_all(problem, wave) if workers else trial_steps(problem, wave[0]):
            if not isinstance(trial, Trial):
                yield replace(state, racing=(wave[0], trial))
                continue
            state = replace(state, trials=(*state.trials, trial), progress=progress)
            state = _with_leader(problem, state) if race else state
            yield state
    return state


def _train(problem: Problem, state: Snapshot, weights: np.ndarray) -> Iterator[Snapshot]:
    """Train the chosen mixtures on all rows, each for as long as its trial gained by it.

    No row is held out now, so the weights and θ learn from the trials' record of the same round.
    """
    plan, labels, theta = problem.plan, problem.held_out, state.theta
    trials = [state.trials[index] for index in state.chosen]
    ensembles = [trial.ensemble for trial in trials if trial.ensemble]
    mixtures = [trial.candidate for trial in trials if isinstance(trial.candidate, Candidate)]
    learners = [problem.learner(mixture, problem.final_rows) for mixture in mixtures]
    trees = (ensemble.log_likelihoods(problem.rows[problem.traced]) for ensemble in ensembles)
    traced_logs = np.array([*(_traced_logs(problem, learner) for learner in learners), *trees])
    longest = max(trial.rounds for trial in trials[: len(learners)])
    n_rounds, unshrunk = max(longest, min(plan.rounds, ROUNDS)), weights
    for round_ in range(1, n_rounds + 1):
        for index, (learner, trial) in enumerate(zip(learners, trials, strict=False)):
            if round_ <= trial.rounds:
                learner.theta = theta
                learner.advance(trial.rounds)
                traced_logs[index] = _traced_logs(problem, learner)
        logs, last = np.array([trial.logs_at(round_) for trial in trials]), round_ == n_rounds
        if problem.weights is None:
            steps = 20 if last or round_ == 1 else 1
            unshrunk = _best_weights(logs, labels, unshrunk, steps, bool(state.shares))
            weights = unshrunk * shrinkage(blended(unshrunk, logs, labels.log_priors), labels)
        held_out = blended(weights, logs, problem.labels.log_priors)
        if "theta" in plan.parts:
            theta = learners[0].theta
        else:
            theta = fit_theta(plan.objective, held_out, labels, theta, 60 if last else 1)
        logits = blended(weights, traced_logs, problem.labels.log_priors)
        row = _history_row(problem, theta, logits, held_out, labels)
        epoch = (round_ - 1) // plan.rounds_per_epoch + 1
        state = replace(
            state,
            blend=_blend(problem, learners, ensembles, weights),
            theta=theta,
            history=(*state.history, row),
            stage=f"epoch {epoch}" if round_ <= longest else "tuning on held-out rows",
            progress=1 - (1 - SELECTION_SHARE) * (1 - round_ / n_rounds),
        )
        yield state


def _best_weights(
    logs: np.ndarray, labels: Labels, weights: np.ndarray, steps: int, keep_shares: bool
) -> np.ndarray:
    if not keep_shares:
        return fit_weights(logs, labels, weights, steps)[0]
    pooled = blended(weights, logs, np.zeros_like(labels.log_priors))
    return weights * fit_weights(pooled[None], labels, np.ones(1), steps)[0]


def _traced_logs(problem: Problem, learner: Learner) -> np.ndarray:
    return replace(learner.cases, leave_out=None).log_densities(learner.mixture, problem.traced)


def _blend(
    problem: Problem, learners: list[Learner], ensembles: Sequence[Ensemble], weights: np.ndarray
) -> Blend:
    mixtures = tuple(one.mixture.astype(float) for one in learners)
    return Blend(mixtures, weights, problem.labels.log_priors, tuple(ensembles))


def _history_row(
    problem: Problem, theta: float, traced: np.ndarray, held_out: np.ndarray, labels: Labels
) -> tuple[float, ...]:
    objective, train = problem.plan.objective, problem.labels.take(problem.traced)

    def cost(logits: np.ndarray, labels: Labels) -> float:
        found = assess(softmax(logits.astype(float)).T, objective.table)
        costs = incurred(labels.truth, found.label, found.rejected(theta), objective.table)
        return float(labels.mean(costs))

    loss = float(objective(traced, train.truth, theta, train.weights).value)
    return loss, theta, cost(traced, train), cost(held_out, labels)
