"""A fitted default RejectClassifier holds no row that it was trained on."""

from copy import copy

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits, make_blobs

import rejectwidgets as rw
from rejectwidgets.core.mixture import problem
from rejectwidgets.core.mixture.exemplars import likely_sources, neighbour_sets
from rejectwidgets.core.mixture.scaling import rank_scaling
from rejectwidgets.core.splits import Splitter
from rejectwidgets.core.trees.binning import Binning

X, Y = (part[:450] for part in load_digits(return_X_y=True))


def arrays(value):
    if isinstance(value, np.ndarray):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from arrays(item)
    elif hasattr(value, "__dict__"):
        yield from arrays(vars(value))


def rows_held(model, rows):
    """Count the rows that are in any array, as given or as any of the mixtures scales them."""
    forms = [rows, *(mixture.scaling.apply(rows).T for mixture in model._blend.mixtures)]
    width, held = rows.shape[1], np.zeros(len(rows), dtype=bool)
    for array in [model.prototypes_, *arrays(model)]:
        for axis in np.flatnonzero(np.equal(array.shape, width)):
            vectors = np.moveaxis(array, axis, -1).reshape(-1, width)
            for form in forms:
                held |= (cdist(form, vectors, "chebyshev") < 1e-3).any(axis=1)
    return held.sum()


def exemplars_of(model):
    assert "neighbouring rows" in model.choice_
    return max(model._blend.mixtures, key=lambda mixture: len(mixture.means))


@pytest.fixture(scope="module")
def digits():
    return rw.RejectClassifier(random_state=0).fit(X, Y)


def test_no_array_of_the_default_holds_a_row(digits):
    assert len(exemplars_of(digits).means) > 100
    assert rows_held(digits, X) == 0


def test_the_search_finds_the_rows_that_a_function_keeps():
    model = rw.RejectClassifier(similarity=cdist, max_epochs=1, random_state=0).fit(X, Y)
    assert rows_held(model, X) == len(X)


def test_a_warm_start_knows_the_means_and_leaves_them_in_place(digits):
    order = np.random.default_rng(0).permutation(len(X))[:430]
    again = copy(digits).set_params(warm_start=True, max_epochs=3).fit(X[order], Y[order])
    np.testing.assert_array_equal(exemplars_of(again).means, exemplars_of(digits).means)


def test_rows_that_are_prototypes_are_known_as_such_and_other_prototypes_are_not():
    splitter = Splitter(Y)
    for settings, n_sources in (({"similarity": cdist}, len(X)), ({"n_prototypes": 4}, 0)):
        model = rw.RejectClassifier(max_epochs=1, random_state=0, **settings).fit(X, Y)
        (mixture,) = model._blend.mixtures
        found = likely_sources(mixture, mixture.scaling.apply(X).T, splitter)
        assert (0 if found is None else found.size) == n_sources


@pytest.mark.parametrize("similarity", ["auto", "cosine", "manhattan"])
def test_outliers_tiny_classes_and_copies_are_not_prototypes(similarity, monkeypatch):
    """Any candidate may be chosen before it has moved, so look at every start."""
    rows, y = make_blobs([70, 70, 4, 2, 1], 6, random_state=0)
    rows[:4] *= [[9], [-9], [30], [-30]]
    rows, y = (np.concatenate([part, *[part[[0, 9, -1]]] * 5]) for part in (rows, y))
    starts, make = [], problem.initial_mixture

    def remembered(*args):
        starts.append(make(*args))
        return starts[-1]

    monkeypatch.setattr(problem, "initial_mixture", remembered)
    model = rw.RejectClassifier(similarity=similarity, outlier_rate=0.1, max_epochs=1)
    model.set_params(random_state=0).fit(rows, y)
    for mixture in [model._detector.mixture, *(mixture for mixture, _ in starts)]:
        assert cdist(mixture.means, mixture.scaling.apply(rows).T).min() > 1e-3


@pytest.mark.parametrize("n_rows", [3, 30, 31, 32])
@pytest.mark.parametrize("visits", [1, 4])
def test_neighbours_have_three_owners_and_no_row_is_used_twice_or_left_alone(n_rows, visits):
    rng, owners = np.random.default_rng(0), np.repeat(np.arange(n_rows), visits)
    rows = rng.normal(size=(n_rows, 2))[owners] + 0.01 * rng.normal(size=(len(owners), 2))
    sets = neighbour_sets(rows, owners)
    assert all(len(set(three)) == 3 for three in owners[sets])
    assert len(np.unique(sets)) == sets.size
    assert 3 <= len(rows) - sets.size < 3 + 3 * visits


def test_a_mean_that_is_one_of_its_rows_is_left_out():
    rows = np.array([[1.0], [2], [3], [20], [21], [23], [40], [41], [44]])
    assert rows[neighbour_sets(rows, np.arange(9))].ravel().tolist() == [44, 41, 40]


@pytest.mark.parametrize("n_rows", [7, 60, 1000])
def test_no_knot_or_edge_is_a_rare_value_or_the_midpoint_of_two(n_rows):
    salaries = np.sort(np.random.default_rng(0).lognormal(10, 1, (n_rows, 1)), axis=0)
    scaling = rank_scaling(salaries)
    stored = np.hstack(
        [scaling.knots * scaling.spread + scaling.centre, Binning.fit(salaries).edges]
    )
    telling = np.vstack([salaries, (salaries[1:] + salaries[:-1]) / 2])
    assert abs(stored / telling - 1).min() > 1e-8
