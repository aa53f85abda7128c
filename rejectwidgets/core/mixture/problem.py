"""One fit's rows, their held-out parts, and the learners that start on them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rejectwidgets.core.mixture.calibration import Labels, fit_weights
from rejectwidgets.core.mixture.candidates import MixtureSpec
from rejectwidgets.core.mixture.density import Mixture
from rejectwidgets.core.mixture.exemplars import LeaveOneOut, likely_sources
from rejectwidgets.core.mixture.initialisation import initial_mixture
from rejectwidgets.core.mixture.scaling import Scaling, Unscaled, rank_scaling
from rejectwidgets.core.mixture.similarities import Similarity, scaling_for
from rejectwidgets.core.mixture.training import Cases, Learner, Plan
from rejectwidgets.core.splits import Fold, Splitter
from rejectwidgets.core.trees.binning import Binning

N_FOLDS = 5
ENOUGH_HELD_OUT = 600  # rows or groups: further folds are used until about this many are held out
MAX_HELD_OUT = 10_000
MAX_HELD_OUT_NUMBERS = 300_000  # rows times classes
TRACED_ROWS = 500
START_ROWS = 20_000  # of one class; more add nothing to a start

Candidate = MixtureSpec | Mixture  # a mixture stands for itself, to be trained on


def inner_folds(splitter: Splitter, seed: int) -> list[Fold]:
    """Return five folds, the latest first, none of which holds out more rows than is useful."""
    most = min(MAX_HELD_OUT, MAX_HELD_OUT_NUMBERS // (splitter.truth.max() + 1))
    n_folds = int(np.clip(len(splitter.truth) // most, N_FOLDS, 2 * N_FOLDS))
    rng = np.random.default_rng(seed)
    return [
        Fold(fold.train, np.sort(rng.permutation(fold.held_out)[:most]))
        for fold in splitter.folds(n_folds, seed)[::-1][:N_FOLDS]
    ]


def labels_of(splitter: Splitter, weights: np.ndarray | None) -> Labels:
    """Return the rows' classes with their positive weights, and the priors that those give."""
    truth = splitter.truth
    weights = np.ones(len(truth)) if weights is None else weights / weights.mean()
    return Labels(truth, np.log(np.bincount(truth, weights) / len(truth)), weights, splitter.groups)


def centred(log: np.ndarray) -> np.ndarray:
    """Take from log-densities (K, n) what all classes share, which no posterior depends on."""
    return log - log.max(axis=0)


@dataclass(frozen=True, eq=False)
class Problem:
    """All that a run depends on."""

    rows: np.ndarray  # (n, d), in the caller's units
    labels: Labels
    splitter: Splitter
    plan: Plan
    seed: int
    theta: float  # where it starts
    weights: np.ndarray | None = None  # of the mixtures, where they are not to be learned
    sigma: float | None = None
    given: list[np.ndarray] | None = None  # each class's first prototypes
    similarity: Similarity = "mahalanobis"
    enough_held_out: int = ENOUGH_HELD_OUT

    @cached_property
    def folds(self) -> list[Fold]:
        groups = self.splitter.groups
        n_units = len(self.rows) if groups is None else len(np.unique(groups))
        n_folds = 1 if self.plan.is_papers else round(N_FOLDS * self.enough_held_out / n_units)
        return inner_folds(self.splitter, self.seed)[: max(1, n_folds)]

    @property
    def final_rows(self) -> np.ndarray:
        """The rows that the chosen mixtures train on.

        No two collapses are alike, so the paper's objective repeats its trial, on the same rows:
        the held-out cost is then that of the model itself.
        """
        return self.folds[0].train if self.plan.is_papers else np.arange(len(self.rows))

    @cached_property
    def traced(self) -> np.ndarray:
        """The training rows that the history's loss and cost are from."""
        return np.random.default_rng(self.seed).permutation(self.final_rows)[:TRACED_ROWS]

    @cached_property
    def held_out(self) -> Labels:
        return self.labels.take(np.concatenate([fold.held_out for fold in self.folds]))

    @cached_property
    def binned(self) -> tuple[Binning, np.ndarray]:
        """The rows as trees read them."""
        binning = Binning.fit(self.rows)
        return binning, np.ascontiguousarray(binning.apply(self.rows))

    @cached_property
    def _standard(self) -> tuple[Scaling, Cases]:
        return self._scaled(scaling_for(self.similarity, self.rows, self.sigma))

    @cached_property
    def _ranked(self) -> tuple[Scaling, Cases]:
        return self._scaled(rank_scaling(self.rows))

    def _scaled(self, scaling: Scaling) -> tuple[Scaling, Cases]:
        # Single precision is twice as fast, but would round what the user gave, and the
        # paper's raw densities would underflow in it.
        exact = self.given is not None or self.sigma is not None or self.plan.is_papers
        exact = exact or isinstance(scaling, Unscaled)
        X = scaling.apply(self.rows).astype(float if exact else np.float32, copy=False)
        return scaling, Cases(X, self.labels)

    def learner(self, candidate: Candidate, rows: np.ndarray) -> Learner:
        """Start a candidate on some rows."""
        rng = np.random.default_rng(self.seed)
        if isinstance(candidate, MixtureSpec):
            mixture, cases, sources = self._fresh(candidate, rows, rng)
        else:
            mixture, (_, cases) = candidate, self._scaled(candidate.scaling)
            sources = None if self.given else likely_sources(mixture, cases.X.T, self.splitter)
        if sources is not None:
            leave_out = LeaveOneOut(sources, self.splitter, mixture.class_slices)
            cases = replace(cases, leave_out=leave_out)
        mixture = mixture.astype(cases.X.dtype)
        if "inverse_temperature" not in self.plan.parts and self.weights is not None:
            return Learner(self.plan, mixture, float(self.weights[0]), self.theta, cases, rows, rng)
        some = rng.permutation(rows)[:512]
        logs = centred(cases.log_densities(mixture, some))[None]
        (fitted,), _ = fit_weights(logs, self.labels.take(some), np.zeros(1), 8)
        inverse_temperature = float(np.clip(fitted, 1e-3, 1))
        if sources is None and mixture.counts.max() > 1:
            # These rows placed the prototypes, so they overstate how sure to be.
            inverse_temperature /= 2
        return Learner(self.plan, mixture, inverse_temperature, self.theta, cases, rows, rng)

    def _fresh(
        self, spec: MixtureSpec, rows: np.ndarray, rng: np.random.Generator
    ) -> tuple[Mixture, Cases, np.ndarray | None]:
        scaling, cases = self._ranked if spec.ranked else self._standard
        if len(rows) > START_ROWS:
            rows, truth = rng.permutation(rows), self.labels.truth
            rows = np.concatenate([rows[truth[rows] == k][:START_ROWS] for k in np.unique(truth)])
        X, labels = cases.X[:, rows], self.labels.take(rows)
        mixture, sources = initial_mixture(spec, scaling, X, labels, rng, self.given)
        if self.sigma is not None:
            mixture = mixture.with_factor(np.ones((1, 1)))
        return mixture, cases, None if sources is None else rows[sources]
