"""One fit's rows, their held-out parts, and the learners that start on them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rejectwidgets.core.mixture.calibration import fit_weights
from rejectwidgets.core.mixture.density import Mixture
from rejectwidgets.core.mixture.recipes import Recipe
from rejectwidgets.core.mixture.scaling import Scaling, rank_scaling, standard_scaling
from rejectwidgets.core.mixture.shapes import Axes
from rejectwidgets.core.mixture.start import own_prototypes, start
from rejectwidgets.core.mixture.training import Cases, Learner, Plan

N_FOLDS = 5
ENOUGH_HELD_OUT = 600  # rows: further folds are used until about this many have been held out
MOST_HELD_OUT = 10_000
MOST_HELD_OUT_NUMBERS = 300_000  # rows times classes
START_ROWS = 20_000  # of one class; more add nothing to a start

Candidate = Recipe | Mixture  # a mixture stands for itself, to be trained on


@dataclass(frozen=True, eq=False)
class Fold:
    train: np.ndarray
    held_out: np.ndarray


def split(truth: np.ndarray, seed: int) -> list[Fold]:
    """Hold out each of five stratified parts in turn. A class's only row is never held out."""
    everything = np.arange(len(truth))
    order = np.random.default_rng(seed).permutation(everything)
    order = order[np.bincount(truth)[truth[order]] > 1]
    if not len(order):
        return [Fold(everything, everything)]
    order = order[np.argsort(truth[order], kind="stable")]
    most = min(MOST_HELD_OUT, MOST_HELD_OUT_NUMBERS // (truth.max() + 1))
    stride = max(N_FOLDS, len(order) // most)
    parts = [order[first::stride] for first in range(min(N_FOLDS, len(order)))]
    return [Fold(np.delete(everything, part), part) for part in parts]


def centred(log: np.ndarray) -> np.ndarray:
    """Take from log-densities (K, n) what all classes share, which no posterior depends on."""
    return log - log.max(axis=0)


@dataclass(frozen=True, eq=False)
class Problem:
    """All that a run depends on."""

    rows: np.ndarray  # (n, d), in the caller's units
    truth: np.ndarray  # (n,)
    plan: Plan
    seed: int
    theta: float  # where it starts
    weights: np.ndarray | None = None  # of the mixtures, where they are not to be learned
    sigma: float | None = None
    given: list[np.ndarray] | None = None  # each class's first prototypes

    @cached_property
    def log_priors(self) -> np.ndarray:
        return np.log(np.bincount(self.truth) / len(self.truth))

    @cached_property
    def folds(self) -> list[Fold]:
        n_folds = 1 if self.plan.is_papers else round(N_FOLDS * ENOUGH_HELD_OUT / len(self.truth))
        return split(self.truth, self.seed)[: max(1, n_folds)]

    @property
    def final_rows(self) -> np.ndarray:
        """The rows that the chosen mixtures train on.

        No two collapses are alike, so the paper's objective repeats its trial, on the same rows:
        the held-out cost is then that of the model itself.
        """
        return self.folds[0].train if self.plan.is_papers else np.arange(len(self.truth))

    @cached_property
    def held_out_truth(self) -> np.ndarray:
        return np.concatenate([self.truth[fold.held_out] for fold in self.folds])

    @cached_property
    def _standard(self) -> tuple[Scaling, Cases]:
        return self._scaled(standard_scaling(self.rows, self.sigma))

    @cached_property
    def _ranked(self) -> tuple[Scaling, Cases]:
        return self._scaled(rank_scaling(self.rows))

    def _scaled(self, scaling: Scaling) -> tuple[Scaling, Cases]:
        # Single precision is twice as fast, but would round what the user gave, and the
        # paper's raw densities would underflow in it.
        exact = self.given is not None or self.sigma is not None or self.plan.is_papers
        X = scaling.apply(self.rows).astype(float if exact else np.float32, copy=False)
        return scaling, Cases(X, self.truth, self.log_priors)

    def learner(self, candidate: Candidate, rows: np.ndarray) -> Learner:
        """Start a candidate on some rows."""
        rng = np.random.default_rng(self.seed)
        if isinstance(candidate, Recipe):
            mixture, cases = self._fresh(candidate, rows, rng)
        else:
            mixture, cases = self._resumed(candidate)
        mixture = mixture.astype(cases.X.dtype)
        if "sharpness" not in self.plan.parts and self.weights is not None:
            return Learner(self.plan, mixture, self.weights[0], self.theta, cases, rows, rng)
        some = rng.permutation(rows)[:512]
        logs = centred(cases.log_densities(mixture, some))[None]
        (sharpness,), _ = fit_weights(logs, self.log_priors, self.truth[some], np.zeros(1), 8)
        sharpness = np.clip(sharpness, 1e-3, 1)
        if cases.own is None and mixture.counts.max() > 1:
            sharpness /= 2  # these rows placed the prototypes, so they overstate how sure to be
        return Learner(self.plan, mixture, sharpness, self.theta, cases, rows, rng)

    def _fresh(
        self, recipe: Recipe, rows: np.ndarray, rng: np.random.Generator
    ) -> tuple[Mixture, Cases]:
        scaling, cases = self._ranked if recipe.ranked else self._standard
        if len(rows) > START_ROWS:
            rows = rng.permutation(rows)
            by_class = (rows[self.truth[rows] == label] for label in range(len(self.log_priors)))
            rows = np.concatenate([part[:START_ROWS] for part in by_class])
        X, truth = cases.X[:, rows], self.truth[rows]
        mixture = start(recipe, scaling, X, truth, rng, self.given)
        if self.sigma is not None:
            mixture = replace(mixture, shape=Axes(np.ones((1, 1))))
        if recipe.exemplars:
            own = np.full(len(self.truth), -1)
            own[rows] = own_prototypes(mixture, X, truth)
            cases = replace(cases, own=own)
        return mixture, cases

    def _resumed(self, mixture: Mixture) -> tuple[Mixture, Cases]:
        _, cases = self._scaled(mixture.scaling)
        own = own_prototypes(mixture, cases.X, self.truth)
        are_exemplars = self.given is None and len(np.unique(own)) - 1 > len(mixture.means) / 2
        return mixture, replace(cases, own=own) if are_exemplars else cases
