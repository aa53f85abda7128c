"""Fischer and Villmann's classifier, behind scikit-learn's interface."""

from __future__ import annotations

import math
from collections.abc import Iterator
from copy import copy
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from rejectwidgets.core.costs import Costs, check_costs
from rejectwidgets.core.mixture.objectives import Mended
from rejectwidgets.core.mixture.run import HISTORY, run
from rejectwidgets.core.mixture.scaling import standard_scaling
from rejectwidgets.core.mixture.selection import Problem, split
from rejectwidgets.core.mixture.start import Recipe
from rejectwidgets.core.mixture.training import Plan
from rejectwidgets.estimators.base import DecidesMixin


class Step(NamedTuple):
    """One step of training."""

    model: RejectClassifier
    stage: str
    progress: float


class RejectClassifier(DecidesMixin, ClassifierMixin, BaseEstimator):
    """A mixture of labelled prototypes that learns when to reject."""

    def __init__(
        self,
        costs: Costs | None = None,
        *,
        n_prototypes: int | str = "auto",
        covariance: str = "auto",
        component: str = "auto",
        temperature: float | str = "auto",
        objective: str = "mended",
        theta_init: float | None = None,
        learning_rate: float = 0.03,
        alpha: float = 20.0,
        zeta: float | str = "auto",
        batch_size: int | str | None = "auto",
        max_epochs: int | str = "auto",
        neural_gas: bool = False,
        outlier_rate: float | None = None,
        warm_start: bool = False,
        n_jobs: int | None = None,
        verbose: bool = False,
        random_state: Any = None,
    ) -> None:
        self.costs = costs
        self.n_prototypes = n_prototypes
        self.covariance = covariance
        self.component = component
        self.temperature = temperature
        self.objective = objective
        self.theta_init = theta_init
        self.learning_rate = learning_rate
        self.alpha = alpha
        self.zeta = zeta
        self.batch_size = batch_size
        self.max_epochs = max_epochs
        self.neural_gas = neural_gas
        self.outlier_rate = outlier_rate
        self.warm_start = warm_start
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    def _validate_params(self) -> None:
        check_costs(self.costs)

    def fit(self, X: Any, y: Any) -> Self:
        """Train to the end."""
        *_, last = self.fit_steps(X, y)
        vars(self).update(vars(last.model))
        return self

    def fit_steps(self, X: Any, y: Any) -> Iterator[Step]:
        """Train a step at a time."""
        base = copy(self)
        rows, y = validate_data(base, X, y, dtype=float)
        base.classes_, truth = np.unique(y, return_inverse=True)
        table = check_costs(self.costs).table(base.classes_)
        seed = check_random_state(self.random_state).randint(2**31)
        objective = Mended(table, self.alpha, float(np.clip(table.bayes_theta / 8, 1e-3, 0.05)))
        log_priors = np.log(np.bincount(truth) / len(truth))
        parts = ("means", "shape", "weights")
        per_epoch = math.ceil(len(rows) / 4096)
        plan = Plan(
            objective, log_priors, self.learning_rate, 256, 30, per_epoch, False, None, parts
        )
        folds = split(truth, np.random.default_rng(seed))
        problem = Problem(rows, truth, plan, folds, {False: standard_scaling(rows)}, seed)
        sizes = (1, 3) if isinstance(self.n_prototypes, str) else (self.n_prototypes,)
        shape = "tied" if self.covariance == "auto" else self.covariance
        recipes = [Recipe(size, shape, "gaussian") for size in sizes]
        theta = table.bayes_theta if self.theta_init is None else self.theta_init
        for state in run(problem, recipes, theta):
            model = copy(base)
            model._blend, model.theta_ = state.blend, state.theta
            model.history_ = pd.DataFrame(state.history, columns=list(HISTORY))
            model.selection_ = pd.DataFrame({"candidate": list(map(str, recipes))})
            model.choice_ = f"{len(state.blend.labels())} {shape} prototypes."
            model._far_limit = np.quantile(
                state.blend.remoteness(rows[:2000]), 1 - (self.outlier_rate or 0)
            )
            yield Step(model, state.stage, state.progress)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the class probabilities of each row, in the order of `classes_`."""
        check_is_fitted(self)
        return self._blend.proba(validate_data(self, X, dtype=float, reset=False))

    def is_far(self, X: Any) -> np.ndarray:
        """Mark the rows that are far from every prototype."""
        rows = validate_data(self, X, dtype=float, reset=False)
        return self._blend.remoteness(rows) > self._far_limit

    @property
    def prototypes_(self) -> np.ndarray:
        """The prototypes, in the caller's units."""
        return self._blend.prototypes()

    @property
    def prototype_labels_(self) -> np.ndarray:
        """The class of each prototype."""
        return self.classes_[self._blend.labels()]

    def _ellipses(self, basis: np.ndarray) -> np.ndarray:
        return self._blend.ellipses(basis)

    def _prototype_weights(self) -> np.ndarray:
        return self._blend.shares()

    def _with_prototype(self, index: int, position: np.ndarray) -> Self:
        moved = copy(self)
        moved._blend = self._blend.with_prototype(index, np.asarray(position, dtype=float))
        return moved
