import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import manhattan_distances

import rejectwidgets as rw

SIMILARITIES = ["auto", "mahalanobis", "cosine", "manhattan", "forest", manhattan_distances]


def directions(n, seed):
    """Three classes that differ in direction, at lengths that say nothing."""
    rng = np.random.default_rng(seed)
    y = rng.integers(3, size=n)
    return (np.eye(3, 6)[y] + 0.25 * rng.normal(size=(n, 6))) * rng.lognormal(0, 0.3, (n, 1)), y


def sharp_cuts(n, seed):
    """The class turns on cuts in three of twenty columns."""
    X = np.random.default_rng(seed).normal(size=(n, 20))
    return X, (X[:, 0] > 0.3) & (X[:, 1] < 0.5) | (X[:, 2] > 1.2)


def cost(model, rows):
    return -rw.cost_scorer(model, *rows)


X, Y = directions(240, 0)
NEW = directions(1000, 1)


@pytest.fixture(scope="module", params=SIMILARITIES, ids=lambda s: getattr(s, "__name__", s))
def model(request):
    return rw.RejectClassifier(similarity=request.param, random_state=0).fit(X, Y)


def test_every_similarity_learns_prototypes_and_theta(model):
    assert cost(model, NEW) < 0.02
    assert set(model.prototype_labels_) == {0, 1, 2}
    assert model.prototype_weights().sum() == pytest.approx(1)
    assert model.ellipses(np.eye(6, 2)).shape == (len(model.prototypes_), 2, 2)
    assert model.history_["loss"].iloc[-1] < model.history_["loss"].iloc[0]
    assert model.history_["theta"].nunique() > 10
    assert (model.prototype_labels_[model.nearest_prototypes(X)] == [0, 1, 2]).all()


@pytest.mark.filterwarnings("ignore::rejectwidgets.notices.FileWarning")
def test_every_similarity_is_saved_and_trains_on(model, tmp_path):
    rw.save(model, tmp_path / "m.rw")
    trusted = ["sklearn.metrics.pairwise.manhattan_distances"] * callable(model.similarity)
    again = rw.load(tmp_path / "m.rw", trusted=trusted)
    again = getattr(again, "classifier", again)
    np.testing.assert_array_equal(again.predict_proba(NEW[0]), model.predict_proba(NEW[0]))
    assert again.similarity == model.similarity
    assert cost(again.set_params(warm_start=True).fit(X, Y), NEW) < 0.02


def test_the_cosine_ignores_each_rows_length():
    lengths = 10.0 ** np.random.default_rng(0).integers(-200, 200, (len(X), 1))
    plain, stretched = (
        rw.RejectClassifier(similarity="cosine", n_prototypes=2, random_state=0).fit(rows, Y)
        for rows in (X, X * lengths)
    )
    np.testing.assert_allclose(
        stretched.predict_proba(X), plain.predict_proba(X * lengths), atol=1e-4
    )
    assert np.isfinite(plain.predict_proba(np.zeros((1, 6)))).all()


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_a_function_gets_the_callers_rows_and_has_them_as_prototypes(unit):
    model = rw.RejectClassifier(similarity=cdist, random_state=0).fit(X * unit, Y)
    assert cdist(model.prototypes_, X * unit).min(axis=1).max() == 0
    assert cost(model, (NEW[0] * unit, NEW[1])) < 0.02
    distances = cdist(NEW[0] * unit, model.prototypes_)
    nearest = np.where(model.prototype_labels_ == 1, distances, np.inf).argmin(axis=1)
    np.testing.assert_array_equal(model.nearest_prototypes(NEW[0] * unit)[:, 1], nearest)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"similarity": "euclid"}, "'cosine'"),
        ({"similarity": lambda a, b: cdist(b, a)}, "one dissimilarity for each pair"),
        ({"similarity": lambda a, b: a @ b.T}, "negative"),
        ({"similarity": "cosine", "covariance": "full"}, "covariance can only be"),
        ({"similarity": "forest", "objective": "paper"}, "objective can only be"),
    ],
)
def test_a_similarity_that_cannot_be_used_is_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        rw.RejectClassifier(**settings).fit(X, Y)


def test_trees_join_the_default_where_they_earn_their_place():
    rows, new = sharp_cuts(600, 0), sharp_cuts(3000, 1)
    default, mixtures, forest = (
        rw.RejectClassifier(similarity=name, random_state=0).fit(*rows)
        for name in ("auto", "mahalanobis", "forest")
    )
    assert max(cost(default, new), cost(forest, new)) < 0.4 * cost(mixtures, new)
    assert "boosted trees (" in default.choice_ and "prototype" in default.choice_
    shares = forest.selection_.set_index("candidate")["share"]
    assert shares["a forest's similarity"] >= 0.5 and "boosted trees" not in shares


@pytest.mark.parametrize(
    ("settings", "n_features"),
    [
        ({"n_prototypes": 2}, 3),
        ({"covariance": "tied"}, 3),
        ({"objective": "paper"}, 3),
        ({"similarity": "mahalanobis"}, 3),
        ({}, 2),
    ],
)
def test_a_fixed_mixture_or_two_features_leave_the_trees_out(settings, n_features):
    rows, y = sharp_cuts(100, 0)
    model = rw.RejectClassifier(max_epochs=2, **settings).fit(rows[:, :n_features], y)
    assert model.selection_["candidate"].str.contains("prototype").all()
