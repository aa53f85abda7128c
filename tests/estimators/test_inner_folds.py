"""Groups, time and weights inside RejectClassifier.fit."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_predict

import rejectwidgets as rw

ONE = {"n_prototypes": 1, "covariance": "tied", "component": "gaussian", "random_state": 0}


def patients(n, visits, seed):
    """Each patient's rows are nearly alike, and one feature of eight says a little."""
    rng = np.random.default_rng(seed)
    y, rows = rng.integers(2, size=n), rng.normal(size=(n, 8))
    rows[:, 0] += 1.5 * y
    who = np.repeat(np.arange(n), visits)
    return rows[who] + 0.05 * rng.normal(size=(len(who), 8)), y[who], who


def test_a_patients_rows_stay_together_in_selection_and_in_the_outlier_limit():
    X, y, who = patients(300, 6, 0)
    new = patients(3000, 1, 1)[:2]
    model = rw.RejectClassifier(outlier_rate=0.05, random_state=0)
    model.fit(X, y, groups=[f"patient {k}" for k in who])
    assert model.is_far(new[0]).mean() == pytest.approx(0.05, abs=0.03)
    cost = -rw.cost_scorer(model, *new)
    assert cost < 0.19
    assert model.history_["held_out_cost"].iloc[-1] == pytest.approx(cost, abs=0.04)


def test_under_time_the_held_out_cost_is_that_of_later_rows():
    """The class is a slow random walk, so only a row's neighbours in time give it away."""
    rng = np.random.default_rng(0)
    y = np.repeat(rng.integers(2, size=60), 10)
    X = np.repeat(rng.normal(size=(60, 4)), 10, axis=0) + 0.05 * rng.normal(size=(600, 4))
    days, order = pd.date_range("2024", periods=600), rng.permutation(600)
    model = rw.RejectClassifier(random_state=0)
    blind = model.fit(X, y).history_["held_out_cost"].iloc[-1]
    forward = model.fit(X[order], y[order], time=days[order]).history_["held_out_cost"].iloc[-1]
    assert blind < 0.05 and forward > 0.15


def test_weights_give_the_posteriors_of_the_weighted_population():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=4000)
    X = rng.normal(size=(4000, 2)) + np.outer(2 * y - 1, [1, 0])
    # Tilting a normal density by exp(x / 2) moves its mean by 1/2.
    weights = np.where(y == 1, 3 * np.exp(X[:, 1] / 2 - 1 / 8), 1)
    model = rw.RejectClassifier(**ONE).fit(X, y, sample_weight=1e6 * weights)
    spots = np.array([[0, 0], [-1, 1], [0, -1.5]])
    expected = np.log(3) + 2 * spots[:, 0] + spots[:, 1] / 2 - 1 / 8
    np.testing.assert_allclose(
        np.diff(np.log(model.predict_proba(spots)))[:, 0], expected, atol=0.2
    )


def test_a_row_of_weight_zero_is_as_if_left_out():
    X, y, _ = patients(200, 1, 0)
    weights = np.arange(200) < 150
    weighted = rw.RejectClassifier(**ONE).fit(X, np.where(weights, y, 7), sample_weight=weights)
    without = rw.RejectClassifier(**ONE).fit(X[:150], y[:150])
    assert np.array_equal(weighted.predict_proba(X), without.predict_proba(X))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"groups": "patient"}, "one value for each row"),
        ({"groups": [None, *"abcdefghi"]}, "groups has missing values"),
        ({"time": range(9)}, "one value for each row"),
        ({"sample_weight": np.arange(10) - 1}, "finite weight of 0 or more"),
    ],
)
def test_what_comes_with_the_rows_is_checked(given, message):
    with pytest.raises(ValueError, match=message):
        rw.RejectClassifier().fit(*patients(10, 1, 0)[:2], **given)


def test_cross_val_predict_with_labelled_costs_names_a_remedy_that_works():
    X, y, _ = patients(100, 1, 0)
    y, matrix = np.array(["bad", "good"])[y], [[0, 5], [1, 0]]

    def predicted(**labels):
        model = rw.RejectClassifier(rw.Costs.from_matrix(matrix, reject=0.4, **labels), **ONE)
        return cross_val_predict(model, X, y, cv=2, method="predict_proba")

    with pytest.raises(ValueError, match=r"cross_val_predict.*without labels="):
        predicted(labels=["bad", "good"])
    assert predicted().shape == (100, 2)
