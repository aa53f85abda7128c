"""From RejectClassifier's settings to a run of the core."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from types import SimpleNamespace as Settings
from typing import Any

import numpy as np

from rejectwidgets.core.costs import check_costs
from rejectwidgets.core.mixture.candidates import MixtureSpec, beside_trees, candidates, is_drawable
from rejectwidgets.core.mixture.ensembles import BoostingSpec, EnsembleSpec, ForestSpec
from rejectwidgets.core.mixture.model import Blend
from rejectwidgets.core.mixture.objectives import Mended, Objective, Paper
from rejectwidgets.core.mixture.problem import Problem, labels_of
from rejectwidgets.core.mixture.run import Snapshot, resume, run
from rejectwidgets.core.mixture.similarities import Similarity
from rejectwidgets.core.mixture.training import BATCH_SIZE, Plan, schedule
from rejectwidgets.estimators.checks import TrainingSet, read_prototypes
from rejectwidgets.estimators.forest import grow_tree
from rejectwidgets.estimators.workers import workers

_ENSEMBLES: dict[str, EnsembleSpec] = {"forest": ForestSpec(grow_tree), "boosting": BoostingSpec()}


@dataclass(frozen=True, eq=False)
class WarmStart:
    """The fitted model that a run goes on from."""

    blend: Blend
    theta: float
    finished: bool
    moved: tuple[int, ...]  # the prototypes that were moved by hand


def start_run(
    settings: Settings, data: TrainingSet, seed: int, warm: WarmStart | None
) -> Iterator[Snapshot]:
    """Check what can be checked now, and return the steps of a fit."""
    objective, weights = _objective(settings, data.classes), _fixed_weights(settings, warm)
    rows, labels = data.rows, labels_of(data.splitter, data.weights)
    batch_size = _unless_auto(settings.batch_size, BATCH_SIZE)
    plan = Plan(
        objective,
        float(settings.learning_rate),
        batch_size,
        *schedule(len(rows), batch_size, _unless_auto(settings.max_epochs)),
        bool(settings.neural_gas),
        _learned_parts(settings, objective, weights),
    )
    theta, bayes = warm.theta if warm else settings.theta_init, objective.table.bayes_theta
    if theta is None or np.isinf(theta) or np.isinf(bayes):
        theta = bayes
    start = read_prototypes(settings.prototypes_init, data.classes, rows.shape[1])
    problem = Problem(
        rows, labels, data.splitter, plan, seed, float(theta), weights, settings.sigma, start
    )
    if warm:
        ensembles = [_ENSEMBLES[ensemble.kind] for ensemble in warm.blend.ensembles]
        return resume(problem, warm.blend, warm.moved, ensembles, workers(settings.n_jobs))
    problem = replace(problem, similarity=_distance(settings))
    blend = settings.n_prototypes == "auto" and weights is None and start is None
    specs, ensembles = _specs(settings, problem), _ensembles(settings, problem)
    if ensembles and blend:
        specs = beside_trees(specs, rows) or specs
    return run(problem, specs, ensembles, workers(settings.n_jobs), blend=blend)


def _distance(settings: Settings) -> Similarity:
    """Return the similarity of the mixtures."""
    return "mahalanobis" if settings.similarity in ("auto", "forest") else settings.similarity


def _ensembles(settings: Settings, problem: Problem) -> list[EnsembleSpec]:
    """Trees join only a model of which the user has fixed no part, and that isn't drawn whole."""
    if len(problem.labels.log_priors) < 2:
        return []
    if settings.similarity == "forest":
        return [_ENSEMBLES["forest"]]
    chosen = settings.similarity, settings.n_prototypes, settings.covariance, settings.component
    is_free = all(setting == "auto" for setting in chosen) and settings.learn_prototypes
    is_free = is_free and problem.weights is None and problem.given is None
    return list(_ENSEMBLES.values()) if is_free and not is_drawable(problem.rows.shape[1]) else []


def _unless_auto(setting: Any, otherwise: Any = None) -> Any:
    return otherwise if setting == "auto" else setting


def _is_papers_model(settings: Settings) -> bool:
    """Say whether "auto" means isotropic Gaussians at temperature 1."""
    return settings.objective == "paper" or settings.sigma is not None


def _objective(settings: Settings, classes: np.ndarray) -> Objective:
    table = check_costs(settings.costs).table(classes)
    # A step that is wide beside θ* makes rejecting everything look cheapest.
    zeta = _unless_auto(settings.zeta, np.clip(table.bayes_theta / 8, 1e-4, 0.05))
    return (Paper if settings.objective == "paper" else Mended)(
        table, float(settings.alpha), float(zeta)
    )


def _fixed_weights(settings: Settings, warm: WarmStart | None) -> np.ndarray | None:
    temperature = _unless_auto(settings.temperature, 1.0 if _is_papers_model(settings) else None)
    if temperature is not None:
        shares = warm.blend.weights if warm else np.ones(1)
        return shares / shares.sum() / temperature
    # A finished model has seen the rows that are now held out: they would make it too sure.
    return warm.blend.weights if warm and warm.finished else None


def _learned_parts(
    settings: Settings, objective: Objective, weights: np.ndarray | None
) -> tuple[str, ...]:
    paper = isinstance(objective, Paper)
    learned = {
        "means": settings.learn_prototypes,
        "weights": settings.learn_prototypes and not paper,
        "shape": settings.sigma is None and not paper,
        "inverse_temperature": (weights is None or len(weights) > 1) and not paper,
        "theta": paper and objective.has_trade_off,
    }
    return tuple(part for part, is_learned in learned.items() if is_learned)


def _specs(settings: Settings, problem: Problem) -> list[MixtureSpec]:
    plain, start = _is_papers_model(settings), problem.given
    size = _unless_auto(settings.n_prototypes, 1 if settings.objective == "paper" else None)
    specs = candidates(
        np.bincount(problem.labels.truth),
        problem.rows.shape[1],
        size if start is None else max(map(len, start)),
        _unless_auto(settings.covariance, "isotropic" if plain else None),
        _unless_auto(settings.component, "gaussian" if plain else None),
        problem.similarity,
    )
    if start is None:
        return specs
    return list(dict.fromkeys(replace(spec, ranked=False) for spec in specs))
