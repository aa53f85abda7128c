"""The one training loop."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rejectwidgets.core.mixture.calibration import blended, fit_theta, fit_weights
from rejectwidgets.core.mixture.model import Blend
from rejectwidgets.core.mixture.objectives import softmax
from rejectwidgets.core.mixture.selection import Problem, Trial, try_recipe
from rejectwidgets.core.mixture.start import Recipe
from rejectwidgets.core.rule import assess, incurred

HISTORY = ("loss", "theta", "train_cost", "held_out_cost")


@dataclass(frozen=True, eq=False)
class Snapshot:
    blend: Blend
    theta: float
    history: np.ndarray
    stage: str
    progress: float


def run(problem: Problem, recipes: list[Recipe], theta: float) -> Iterator[Snapshot]:
    plan, table = problem.plan, problem.plan.objective.table
    trials: list[Trial] = []
    for recipe in recipes:
        steps = try_recipe(problem, recipe)
        try:
            while True:
                next(steps)
        except StopIteration as stop:
            trials.append(stop.value)
    best = min(trials, key=lambda trial: trial.loss)
    learner = problem.learner(best.recipe, problem.scaled(best.recipe), np.empty(0, int))
    held, weights, history = problem.truth[problem.held_out], np.array([best.weight / 10]), []

    def cost(logits: np.ndarray, truth: np.ndarray) -> float:
        found = assess(softmax(logits).T, table)
        return incurred(truth, found.label, found.rejected(theta), table).mean()

    for step in range(41):
        if 0 < step < len(best.logs):
            learner.advance(theta)
        logs = best.logs[learner.round][None]
        if step:
            weights = weights + 0.15 * (
                fit_weights(logs, plan.log_priors, held, weights)[0] - weights
            )
            theta = fit_theta(
                plan.objective, blended(weights, logs, plan.log_priors), held, theta, 2
            )
        blend = Blend((learner.mixture.astype(float),), weights, plan.log_priors)
        logits, truth = blend.logits(problem.rows[:2000]), problem.truth[:2000]
        loss = plan.objective(logits, truth, theta).value
        history.append(
            (loss, theta, cost(logits, truth), cost(blended(weights, logs, plan.log_priors), held))
        )
        yield Snapshot(blend, theta, np.array(history), f"epoch {step}", step / 40)
