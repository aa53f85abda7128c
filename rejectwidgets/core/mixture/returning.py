"""Prototypes that were moved by hand go back to their rows.

Gradient descent can't take them there. A far prototype is responsible for no row, so it has no
gradient; and the loss sees only the borders, which the other prototypes can mend from anywhere.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from rejectwidgets.core.mixture.density import Densities, Mixture
from rejectwidgets.core.mixture.exemplars import MIN_ROWS, filled_up
from rejectwidgets.core.mixture.model import Blend
from rejectwidgets.core.mixture.problem import Problem
from rejectwidgets.core.mixture.scaling import Unscaled

MOST_ROWS, N_STARTS, EM_STEPS = 2000, 32, 10
RATE, ROUNDS = 0.35, 12  # a round takes a prototype this share of the way to the mean of its rows


def return_steps(problem: Problem, blend: Blend, moved: Sequence[int]) -> Iterator[Blend]:
    """Yield the model after each round. Nothing changes but the `moved` prototypes."""
    settled = blend
    for index in [*moved, *moved[:-1]]:  # the first chose while the others were still away
        settled = settled.with_prototype(index, _mean_of_its_rows(problem, settled, index))
    start, end = blend.prototypes(), settled.prototypes()
    for round_ in range(1, ROUNDS):
        left = (1 - RATE) ** round_
        for index in moved:
            blend = blend.with_prototype(index, end[index] + left * (start[index] - end[index]))
        yield blend
    yield settled


def _mean_of_its_rows(problem: Problem, blend: Blend, index: int) -> np.ndarray:
    """Find where a prototype makes its class's rows likeliest, by EM from the best of some rows."""
    for mixture in blend.mixtures:
        if index < len(mixture.means):
            break
        index -= len(mixture.means)
    label, rng = mixture.labels[index], np.random.default_rng(problem.seed)
    own = rng.permutation(np.flatnonzero(problem.labels.truth == label))[:MOST_ROWS]
    own = filled_up(own, problem.rows)
    X, weights = mixture.scaling.apply(problem.rows[own]), problem.labels.weights[own]
    place = max(X.T[:N_STARTS], key=lambda at: _with(mixture, index, at, X).log[label] @ weights)
    # Under a function of the user's, a mean of rows may make no sense.
    for _ in range(0 if isinstance(mixture.scaling, Unscaled) else EM_STEPS):
        found = _with(mixture, index, place, X)
        shares = weights * found.terms[index] / found.totals[label]
        shares[shares.argsort()[-MIN_ROWS:]] = shares.max()  # so that it never is one row
        place = X @ shares / shares.sum()
    return mixture.scaling.invert(place[None])[0]


def _with(mixture: Mixture, index: int, place: np.ndarray, X: np.ndarray) -> Densities:
    means = mixture.means.copy()
    means[index] = place
    return replace(mixture, means=means).densities(X)
