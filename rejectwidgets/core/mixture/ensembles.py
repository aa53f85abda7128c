"""The tree ensembles that may join a blend. Each is the mean of the ones that its folds grew."""

import math
from collections.abc import Callable, Generator
from dataclasses import dataclass, replace

import numpy as np

from rejectwidgets.core.mixture.objectives import log_softmax
from rejectwidgets.core.mixture.problem import N_FOLDS, Problem
from rejectwidgets.core.trees.boosting import Booster
from rejectwidgets.core.trees.ensemble import Ensemble, Trees, log_likelihoods

MIN_TRAIN_SHARE = 0.75  # a fold's model that saw fewer of the rows is judged, but not kept
MAX_ROUNDS, CHECK_EVERY, PATIENCE = 400, 5, 20
TOLERANCE = 0.001  # the share by which the loss must fall for a check to count as better
FOREST_TREES = 120
MAX_TREE_ROWS = 8000  # in one tree's bootstrap sample
PAUSE_ROWS = 300_000  # rows times trees, in about a third of a second

# A generator that pauses now and then with its least log-loss so far, if it has one, and returns
# the ensemble, its held-out log-likelihoods and its number of rounds.
Growth = Generator[float, None, tuple[Ensemble, np.ndarray, int]]


@dataclass(frozen=True)
class BoostingSpec:
    in_words = "boosted trees"

    def __str__(self) -> str:
        return "boosted trees"

    def grow(self, problem: Problem) -> Growth:
        """Add trees until the held-out log-loss stops falling."""
        (binning, bins), labels, held_out = problem.binned, problem.labels, problem.held_out
        trains, kept = _training_sets(problem)
        weights = np.zeros((len(trains), len(bins)), dtype=np.float32)
        for row, train in zip(weights, trains, strict=True):
            row[train] = labels.weights[train]
        rng = np.random.default_rng(problem.seed)
        booster = Booster(bins, labels.truth, labels.log_priors, weights, rng)
        best_loss, best_round, best_logs = np.inf, 0, np.empty(0)
        pause_every = max(1, min(50, PAUSE_ROWS // weights.size))
        for round_ in range(1, MAX_ROUNDS + 1):
            booster.advance()
            if round_ % CHECK_EVERY == 0:
                scores = [booster.scores[i, fold.held_out] for i, fold in enumerate(problem.folds)]
                logs = log_likelihoods("boosting", np.vstack(scores))
                log_proba = log_softmax(logs + labels.log_priors[:, None])
                loss = -float(held_out.mean(held_out.at_truth(log_proba)))
                # Half a case of slack ends the slow descent toward zero on separable rows.
                if loss < (1 - TOLERANCE) * best_loss - 0.1 / logs.shape[1]:
                    best_loss, best_round, best_logs = loss, round_, logs
                elif round_ >= best_round + PATIENCE:
                    break
            if round_ % pause_every == 0:
                yield best_loss
        trees = booster.trees(best_round, kept)
        return Ensemble.of("boosting", binning, trees), best_logs, best_round


@dataclass(frozen=True)
class ForestSpec:
    # From bins, classes, each row's weight and the tree's number, to a tree of class shares.
    grow_tree: Callable[[np.ndarray, np.ndarray, np.ndarray, int, int], Trees]
    in_words = "a random forest"

    def __str__(self) -> str:
        return "a forest's similarity"

    def grow(self, problem: Problem) -> Growth:
        """Grow each tree on a bootstrap sample of one fold's training rows."""
        (binning, bins), labels = problem.binned, problem.labels
        trains, kept = _training_sets(problem)
        rng, n_classes = np.random.default_rng(problem.seed), len(labels.log_priors)
        n_trees, forests, work = math.ceil(FOREST_TREES / len(trains)), [], 0
        for train in trains:
            trees = []
            for _ in range(n_trees):
                drawn = rng.choice(train, min(len(train), MAX_TREE_ROWS))
                rows, counts = np.unique(drawn, return_counts=True)
                sample = bins[rows], labels.truth[rows], counts * labels.weights[rows]
                trees.append(self.grow_tree(*sample, n_classes, int(rng.integers(2**31))))
                if (work := work + len(drawn)) > PAUSE_ROWS / 3:
                    work = 0
                    yield np.inf
            forests.append(Trees.joined(trees))
        scale = np.exp(-labels.log_priors) / n_trees  # from summed shares to likelihood ratios
        votes = [one.total(bins[fold.held_out]) for one, fold in zip(forests, problem.folds)]  # noqa: B905
        forest = Trees.joined([forests[index] for index in kept])
        forest = replace(forest, values=(forest.values * scale / len(kept)).astype(np.float32))
        logs = log_likelihoods("forest", np.vstack(votes) * scale)
        return Ensemble.of("forest", binning, forest), logs, n_trees


EnsembleSpec = BoostingSpec | ForestSpec


def _training_sets(problem: Problem) -> tuple[list[np.ndarray], list[int]]:
    """Return each fold's training rows, and which of their models make the final one.

    Too few folds would leave rows unused, so all rows are then one more set.
    """
    trains, n_rows = [fold.train for fold in problem.folds], len(problem.rows)
    kept = [index for index, train in enumerate(trains) if len(train) >= MIN_TRAIN_SHARE * n_rows]
    if len(kept) >= N_FOLDS - 1:
        return trains, kept
    return [*trains, np.arange(n_rows)], [*kept, len(trains)]
