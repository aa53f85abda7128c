"""Choosing the mixtures: each candidate is trained and judged on held-out rows."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np

from rejectwidgets.core.mixture.calibration import fit_weights
from rejectwidgets.core.mixture.model import log_densities
from rejectwidgets.core.mixture.scaling import Scaling
from rejectwidgets.core.mixture.start import Recipe, start
from rejectwidgets.core.mixture.training import PRECISION, Learner, Plan

PATIENCE = 4


@dataclass(frozen=True, eq=False)
class Problem:
    """The rows and the plan, with the parts that are held out in turn."""

    rows: np.ndarray
    truth: np.ndarray
    plan: Plan
    folds: list[np.ndarray]
    scalings: dict[bool, Scaling]
    seed: int

    @property
    def held_out(self) -> np.ndarray:
        return np.concatenate(self.folds)

    def scaled(self, recipe: Recipe) -> np.ndarray:
        return self.scalings[recipe.ranked].apply(self.rows).astype(PRECISION)

    def learner(self, recipe: Recipe, X: np.ndarray, without: np.ndarray) -> Learner:
        rng = np.random.default_rng(self.seed)
        X, truth = np.delete(X, without, axis=1), np.delete(self.truth, without)
        mixture = start(recipe, self.scalings[recipe.ranked], X, truth, rng)
        if self.plan.temperature is None:
            some = rng.permutation(len(truth))[:1000]
            logs = centred(log_densities(mixture, X[:, some]))[None]
            weight = min(
                1.0, fit_weights(logs, self.plan.log_priors, truth[some], np.zeros(1))[0][0]
            )
            weight = max(weight, 1e-3)
        else:
            weight = 1 / self.plan.temperature
        return Learner(self.plan, mixture, X, truth, weight, rng, recipe.rate, recipe.shape_rate)


def centred(log: np.ndarray) -> np.ndarray:
    return log - log.max(axis=0)


def split(truth: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """Return stratified fifths to hold out in turn: fewer of them as the rows grow."""
    order = rng.permutation(len(truth))
    order = order[np.bincount(truth)[truth[order]] > 1]
    order = order[np.argsort(truth[order], kind="stable")]
    n_folds = int(np.clip(round(3000 / len(truth)), 1, 5))
    return [order[fold::5] for fold in range(n_folds)]


@dataclass(frozen=True, eq=False)
class Trial:
    """A candidate's held-out log-densities (K, n) after each round, up to its best."""

    recipe: Recipe
    logs: list[np.ndarray]
    loss: float
    weight: float


def try_recipe(problem: Problem, recipe: Recipe) -> Generator[None, None, Trial]:
    """Train on each fold in step, until the held-out log-loss stops falling."""
    plan, X = problem.plan, problem.scaled(recipe)
    learners = [problem.learner(recipe, X, fold) for fold in problem.folds]
    truth = problem.truth[problem.held_out]
    logs, losses, weights = [], [], [np.zeros(1)]
    while True:
        parts = [
            log_densities(each.mixture, X[:, fold])
            for each, fold in zip(learners, problem.folds, strict=True)
        ]
        logs.append(centred(np.hstack(parts)))
        weight, loss = fit_weights(logs[-1][None], plan.log_priors, truth, weights[-1])
        losses.append(loss)
        weights.append(weight)
        best = int(np.argmin(losses))
        if len(logs) > min(plan.rounds, best + PATIENCE):
            return Trial(recipe, logs[: best + 1], losses[best], float(weights[best + 1][0]))
        for learner in learners:
            learner.advance(plan.objective.table.bayes_theta)
        yield
