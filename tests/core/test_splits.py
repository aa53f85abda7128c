import numpy as np
import pytest

from rejectwidgets.core.splits import Splitter


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_folds_hold_out_each_row_once_and_keep_the_class_shares(rng):
    truth = rng.choice(3, 503, p=[0.7, 0.25, 0.05])
    folds = Splitter(truth).folds(5, 0)
    assert sorted(np.concatenate([fold.held_out for fold in folds])) == list(range(503))
    for fold in folds:
        assert sorted([*fold.train, *fold.held_out]) == list(range(503))
        assert np.abs(np.bincount(truth[fold.held_out]) - np.bincount(truth) / 5).max() < 1


def test_a_group_is_never_on_both_sides(rng):
    truth, groups = rng.integers(2, size=400), rng.integers(60, size=400) * 7
    splitter = Splitter(truth, groups)
    folds = splitter.folds(5, 0) + splitter.take(np.arange(100)).folds(3, 1)
    assert len(folds) == 8
    for fold in folds:
        assert not set(groups[fold.train]) & set(groups[fold.held_out])


def test_folds_in_time_look_forward_only(rng):
    truth, times = rng.integers(2, size=600), rng.integers(50, size=600)
    folds = Splitter(truth, times=times).folds(5, 0)
    assert len(folds) == 5
    for fold in folds:
        assert set(fold.train) == set(np.flatnonzero(times < times[fold.held_out].min()))


@pytest.mark.parametrize("times", [None, np.arange(21)])
def test_a_class_of_one_row_is_always_trained_on(times):
    truth = np.array([0, 1] * 10 + [2])
    for fold in Splitter(truth, times=times).folds(4, 0):
        assert 20 in fold.train and 20 not in fold.held_out
    outer = Splitter(truth, times=times).folds(4, 0, every_class=False)
    assert sum(20 in fold.held_out for fold in outer) == 1
