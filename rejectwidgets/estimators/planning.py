"""From RejectClassifier's settings to a run of the core."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from rejectwidgets.core.costs import check_costs
from rejectwidgets.core.mixture.objectives import Mended, Objective, Paper
from rejectwidgets.core.mixture.problem import Problem
from rejectwidgets.core.mixture.recipes import Recipe, candidates
from rejectwidgets.core.mixture.run import Snapshot, resume, run
from rejectwidgets.core.mixture.training import BATCH_SIZE, Plan, schedule
from rejectwidgets.estimators.checks import read_prototypes
from rejectwidgets.estimators.workers import workers

if TYPE_CHECKING:
    from rejectwidgets.estimators.reject_classifier import RejectClassifier


def start_run(
    model: RejectClassifier, rows: np.ndarray, truth: np.ndarray, seed: int, *, warm: bool
) -> Iterator[Snapshot]:
    """Check what can be checked now, and return the steps of a fit."""
    objective, weights = _objective(model), _fixed_weights(model, warm)
    batch_size = _given(model.batch_size, BATCH_SIZE)
    plan = Plan(
        objective,
        float(model.learning_rate),
        batch_size,
        *schedule(len(rows), batch_size, _given(model.max_epochs)),
        bool(model.neural_gas),
        _learned_parts(model, objective, weights),
    )
    theta, bayes = model.theta_ if warm else model.theta_init, objective.table.bayes_theta
    if theta is None or np.isinf(theta) or np.isinf(bayes):
        theta = bayes
    given = read_prototypes(model.prototypes_init, model.classes_, rows.shape[1])
    problem = Problem(rows, truth, plan, seed, float(theta), weights, model.sigma, given)
    if warm:
        return resume(problem, model._blend, workers(model.n_jobs))
    blend = model.n_prototypes == "auto" and weights is None and given is None
    return run(problem, _recipes(model, problem), workers(model.n_jobs), blend=blend)


def _given(setting: Any, otherwise: Any = None) -> Any:
    return otherwise if setting == "auto" else setting


def _is_papers_model(model: RejectClassifier) -> bool:
    """Say whether "auto" means isotropic Gaussians at temperature 1."""
    return model.objective == "paper" or model.sigma is not None


def _objective(model: RejectClassifier) -> Objective:
    table = check_costs(model.costs).table(model.classes_)
    # A step that is wide beside θ* makes rejecting everything look cheapest.
    zeta = _given(model.zeta, np.clip(table.bayes_theta / 8, 1e-4, 0.05))
    return (Paper if model.objective == "paper" else Mended)(table, float(model.alpha), float(zeta))


def _fixed_weights(model: RejectClassifier, warm: bool) -> np.ndarray | None:
    temperature = _given(model.temperature, 1.0 if _is_papers_model(model) else None)
    if temperature is not None:
        shares = model._blend.weights if warm else np.ones(1)
        return shares / shares.sum() / temperature
    # A finished model has seen the rows that are now held out: they would make it too sure.
    return model._blend.weights if warm and model._finished else None


def _learned_parts(
    model: RejectClassifier, objective: Objective, weights: np.ndarray | None
) -> tuple[str, ...]:
    paper = isinstance(objective, Paper)
    learned = {
        "means": model.learn_prototypes,
        "weights": model.learn_prototypes and not paper,
        "shape": model.sigma is None and not paper,
        "sharpness": (weights is None or len(weights) > 1) and not paper,
        "theta": paper and objective.has_trade_off,
    }
    return tuple(part for part, is_learned in learned.items() if is_learned)


def _recipes(model: RejectClassifier, problem: Problem) -> list[Recipe]:
    plain, given = _is_papers_model(model), problem.given
    size = _given(model.n_prototypes, 1 if model.objective == "paper" else None)
    recipes = candidates(
        np.bincount(problem.truth),
        problem.rows.shape[1],
        size if given is None else max(map(len, given)),
        _given(model.covariance, "isotropic" if plain else None),
        _given(model.component, "gaussian" if plain else None),
    )
    if given is None:
        return recipes
    return list(dict.fromkeys(replace(recipe, ranked=False) for recipe in recipes))
