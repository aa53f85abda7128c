import numpy as np
import pytest

import rejectwidgets as rw

NAMES = list(rw.lecture_classifiers())
LINEAR = ["Least squares", "LDA", "Logistic regression"]


def cost_of(name, example):
    model = rw.ChowClassifier(rw.lecture_classifiers(0)[name])
    train, test = rw.example(example), rw.example(example, n_rows=20_000, random_state=1)
    model.fit(train[["x1", "x2"]], train["label"])
    return -rw.cost_scorer(model, test[["x1", "x2"]], test["label"])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", NAMES)
def test_each_comes_near_the_bayes_cost_of_two_gaussians(name):
    assert cost_of(name, "two_gaussians") < 1.15 * 0.1121


@pytest.mark.parametrize("name", sorted(set(NAMES) - {*LINEAR, "QDA"}))
def test_the_flexible_ones_beat_a_line_on_the_moons(name):
    assert cost_of(name, "moons") < 0.7 * cost_of("LDA", "moons")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", NAMES)
def test_each_takes_a_small_table_with_a_constant_column_and_a_class_of_one_row(name):
    X = np.c_[np.random.default_rng(0).normal(size=(43, 3)), np.ones(43)]
    y = ["a"] * 20 + ["b"] * 20 + ["c"] * 2 + ["d"]
    proba = rw.ChowClassifier(rw.lecture_classifiers(0)[name]).fit(X, y).predict_proba(X)
    assert proba.shape == (43, 4)
    assert proba.sum(axis=1) == pytest.approx(1)
