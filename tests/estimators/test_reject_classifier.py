import pickle
from copy import copy

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_wine, make_blobs, make_moons
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_info, threadpool_limits

import rejectwidgets as rw

X, Y = make_moons(400, noise=0.25, random_state=0)
NEW_X, NEW_Y = make_moons(4000, noise=0.25, random_state=1)
WINE = load_wine(return_X_y=True)
ONE = {"n_prototypes": 1, "covariance": "tied", "component": "gaussian"}


def classifier(costs=None, **settings):
    return rw.RejectClassifier(costs, **{"random_state": 0} | settings)


def cost(model, X=NEW_X, y=NEW_Y):
    return -rw.cost_scorer(model, X, y)


@pytest.fixture(scope="module")
def moons():
    return classifier().fit(X, Y)


@pytest.fixture(scope="module")
def wine():
    return classifier().fit(*WINE)


@pytest.fixture(scope="module")
def cancer():
    train, test, y_train, y_test = train_test_split(
        *load_breast_cancer(return_X_y=True), random_state=0
    )
    return list(classifier().fit_steps(train, y_train)), (train, y_train), (test, y_test)


REPEATS = {"check_sample_weight_equivalence_on_dense_data": "Repeated rows fall in other folds."}


@parametrize_with_checks([rw.RejectClassifier()], expected_failed_checks=lambda _: REPEATS)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_a_search_over_a_pipeline_picks_the_cheaper_model():
    pipeline = make_pipeline(StandardScaler(), classifier(**ONE))
    grid = {"rejectclassifier__n_prototypes": [1, 4]}
    search = GridSearchCV(pipeline, grid, scoring=rw.cost_scorer, cv=2).fit(X, Y)
    assert search.best_params_ == {"rejectclassifier__n_prototypes": 4}
    assert -0.08 < search.best_score_ < 0


def test_steps_start_from_a_real_model_and_end_where_fit_does(cancer):
    steps, train, test = cancer
    first, last = steps[0].model, steps[-1].model
    progress = [step.progress for step in steps]
    assert 40 <= len(steps) <= 200
    assert progress == sorted(progress) and (progress[0], progress[-1]) == (0, 1)
    assert len(first.history_) == 1 and first.history_.equals(last.history_[:1])
    # The first candidate starts as a linear discriminant, and no step is made worse than that.
    assert cost(first, *test) < 0.06
    assert last.history_["held_out_cost"].max() < 0.06
    assert last.history_["loss"].iloc[-1] < last.history_["loss"].iloc[0]
    assert cost(last, *test) < 0.04
    fitted = classifier().fit(*train)
    assert np.array_equal(fitted.predict_proba(test[0]), last.predict_proba(test[0]))


def test_the_race_has_a_row_for_each_candidate_and_its_leader_is_the_winner():
    steps = list(classifier().fit_steps(X, Y))
    race = [step.model for step in steps if step.stage.startswith("trying")]
    last = steps[-1].model
    assert [len(model.history_) - 1 for model in race] == [*range(1, len(last.selection_) + 1)]
    for model in race:
        assert model.history_["train_cost"].iloc[-1] == pytest.approx(cost(model, X, Y))
    assert len(race[0].prototypes_) == 2 < len(race[-1].prototypes_) == len(last.prototypes_)
    assert cost(race[-1]) < 0.7 * cost(race[0])


def test_the_history_has_the_real_cost_of_each_step(cancer):
    steps, train, _ = cancer
    for step in (steps[-30], steps[-1]):
        row = step.model.history_.iloc[-1]
        assert row["train_cost"] == pytest.approx(cost(step.model, *train))
        assert row["theta"] == step.model.theta_


def test_later_steps_change_neither_a_snapshot_nor_the_estimator():
    model, seen = classifier(n_prototypes=2, covariance="full"), []
    for step in model.fit_steps(X, Y):
        seen.append(
            (step.model, pickle.dumps(step.model.predict_proba(X)), len(step.model.history_))
        )
    assert not hasattr(model, "classes_")
    for snapshot, proba, length in seen:
        assert (pickle.dumps(snapshot.predict_proba(X)), len(snapshot.history_)) == (proba, length)


def test_no_global_state_is_held_between_steps():
    with threadpool_limits(2):
        before = threadpool_info(), np.geterr()
        for _ in classifier(max_epochs=3, **ONE).fit_steps(X, Y):
            assert (threadpool_info(), np.geterr()) == before


def test_the_choice_is_reported(wine):
    table = wine.selection_
    assert len(table) >= 8 and table["candidate"].is_unique
    assert table["share"].sum() == pytest.approx(1)
    for candidate in table["candidate"][table["share"] > 0]:
        assert candidate in wine.choice_


def test_a_plane_gets_few_prototypes_that_matter(moons):
    assert 4 <= len(moons.prototypes_) <= 8
    assert cost(moons) < 0.055
    index, before = moons.prototype_weights().argmax(), moons.predict_proba(NEW_X)
    moved = moons.with_prototype(index, [5.0, 5.0])
    np.testing.assert_allclose(moved.prototypes_[index], [5, 5])
    assert (moved.predict(NEW_X) != moons.predict(NEW_X)).mean() > 0.02
    assert np.array_equal(moons.predict_proba(NEW_X), before)


def test_a_prototype_of_any_mixture_in_a_blend_can_be_moved(cancer):
    model = cancer[0][-1].model
    assert (model.selection_["share"] > 0).sum() > 1
    expected = model.prototypes_
    expected[-1] = expected[0]
    moved = model.with_prototype(len(expected) - 1, expected[0])
    np.testing.assert_allclose(moved.prototypes_, expected, atol=1e-6)
    assert model.prototype_weights().sum() == pytest.approx(1)
    assert model.ellipses(np.eye(30)[:, :2]).shape == (len(expected), 2, 2)


@pytest.mark.parametrize("component", ["gaussian", "student"])
@pytest.mark.parametrize("covariance", ["isotropic", "diagonal", "tied", "full"])
def test_given_settings_are_obeyed(covariance, component):
    settings = {"covariance": covariance, "component": component, "temperature": 2.0}
    model = classifier(n_prototypes=3, max_epochs=9, **settings).fit(X, Y)
    ellipses = model.ellipses(np.diag(1 / X.std(axis=0)))
    assert model.prototype_labels_.tolist() == [0, 0, 0, 1, 1, 1]
    assert len(model.history_) == 10
    assert np.allclose(ellipses, ellipses[0]) == (covariance in ("isotropic", "tied"))
    assert np.allclose(ellipses[:, 0, 1], 0) == (covariance in ("isotropic", "diagonal"))
    assert np.allclose(ellipses[:, 0, 0], ellipses[:, 1, 1]) == (covariance == "isotropic")
    # Far away, heavy tails leave both classes possible.
    assert (model.predict_proba([[300.0, 200.0]]).min() > 1e-6) == (component == "student")
    assert cost(model) < 0.09


def test_the_temperature_divides_the_log_odds():
    def log_odds(temperature):
        model = classifier(
            learn_prototypes=False, sigma=1.0, n_prototypes=1, temperature=temperature
        )
        return np.diff(np.log(model.fit(X, Y).predict_proba(X)))

    np.testing.assert_allclose(log_odds(4.0), log_odds(1.0) / 4)


@pytest.mark.parametrize("change", [{"alpha": 3.0}, {"zeta": 0.2}, {"neural_gas": True}], ids=str)
def test_a_training_setting_changes_the_run(change):
    plain = classifier(**ONE | {"n_prototypes": 4})
    changed = clone(plain).set_params(**change).fit(X, Y)
    assert abs(changed.prototypes_ - plain.fit(X, Y).prototypes_).max() > 1e-3
    assert cost(changed) < 0.07


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_workers_and_threads_change_nothing(wine, backend):
    with parallel_config(backend), threadpool_limits(2):
        model = classifier(n_jobs=2).fit(*WINE)
    assert np.array_equal(model.predict_proba(WINE[0]), wine.predict_proba(WINE[0]))
    assert model.selection_.equals(wine.selection_)


def test_verbose_shows_a_bar(capsys):
    classifier(**ONE).fit(X, Y)
    assert capsys.readouterr().err == ""
    classifier(verbose=True, **ONE).fit(X, Y)
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize(("factor", "shift"), [(1e-6, 0), (1e6, 0), (1, 1e9), (1e200, 0)])
def test_the_features_units_change_nothing(wine, factor, shift):
    rows = WINE[0] * factor + shift
    found = classifier().fit(rows, WINE[1]).predict_proba(rows)
    np.testing.assert_allclose(found, wine.predict_proba(WINE[0]), atol=1e-3)


def test_the_costs_unit_and_offset_change_nothing(moons):
    model = classifier(rw.Costs(error=1050, reject=250, correct=50)).fit(X, Y)
    np.testing.assert_allclose(model.predict_proba(X), moons.predict_proba(X), atol=1e-6)
    assert model.theta_ == pytest.approx(moons.theta_)


@pytest.mark.parametrize(
    ("reject", "share"), [(None, 0), (0.5, 0), (3.0, 0), (0.0, 1), (-1.0, 1)], ids=str
)
def test_theta_stays_at_the_bayes_value_where_there_is_no_trade_off(reject, share):
    costs = rw.Costs(reject=reject)
    model = classifier(costs, theta_init=0.3, **ONE).fit(X, Y)
    assert model.theta_ == costs.bayes_theta([0, 1])
    assert model.decide(X)["rejected"].mean() == share


@pytest.mark.parametrize(
    "labels",
    [("b", "a"), (-1, 1), (True, False), (0.5, 1.5), ("reject", 3), ((1, 2), (0, 5))],
    ids=str,
)
@pytest.mark.parametrize("container", [list, pd.Series])
def test_labels_come_back_as_given(labels, container):
    model = classifier(max_epochs=1, **ONE).fit(X, container([labels[k] for k in Y]))
    found = model.decide([[-1.0, 1.0], [2.0, -1.0]])["label"].tolist()
    assert found == list(labels) and list(map(type, found)) == list(map(type, labels))


def test_a_frame_keeps_its_index_and_must_keep_its_columns():
    frame = pd.DataFrame(X, columns=["a", "b"], index=np.arange(400)[::-1])
    model = classifier(**ONE).fit(frame, pd.Series(Y, frame.index, dtype="category"))
    assert model.decide(frame).index.equals(frame.index)
    with pytest.raises(ValueError, match="feature names"):
        model.decide(frame[["b", "a"]])
    assert not hasattr(model.fit(X, Y), "feature_names_in_")


@pytest.mark.parametrize("sizes", [(1, 1), (1, 2), (2, 2, 1), (40, 1), (40, 30, 2)], ids=str)
def test_classes_of_one_or_two_rows(sizes):
    rows, y = make_blobs(list(sizes), 3, cluster_std=0.3, random_state=0)
    proba = classifier(outlier_rate=0.1).fit(rows, y).predict_proba(rows)
    assert proba.shape == (len(y), len(sizes))
    np.testing.assert_allclose(proba.sum(axis=1), 1)
    assert (proba.argmax(axis=1) == y).mean() >= 0.6


@pytest.mark.parametrize("covariance", ["auto", "isotropic", "diagonal", "tied", "full"])
def test_constant_columns_duplicate_rows_and_more_features_than_rows(covariance):
    rows, y = make_blobs(130, 60, centers=2, cluster_std=5, random_state=0)
    rows = np.column_stack([rows, rows[:, 0], np.full(130, 7.0), y])
    model = classifier(covariance=covariance).fit(np.tile(rows[:15], (2, 1)), np.tile(y[:15], 2))
    assert cost(model, rows[15:], y[15:]) < 0.02


def test_features_that_say_nothing_give_the_priors():
    model = classifier().fit(np.ones((100, 3)), np.arange(100) < 30)
    np.testing.assert_allclose(model.predict_proba([[1.0, 5.0, -2.0]]), [[0.7, 0.3]], atol=0.01)


def test_on_pure_noise_it_costs_about_what_rejecting_everything_does():
    costs = []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        rows, y = rng.normal(size=(2060, 30)), rng.integers(2, size=2060)
        costs.append(cost(classifier(random_state=seed).fit(rows[:60], y[:60]), rows[60:], y[60:]))
    assert max(costs) < 0.205


def test_on_a_noisy_linear_table_it_keeps_up_with_logistic_regression():
    rng = np.random.default_rng(0)
    rows = np.column_stack([rng.normal(size=(8600, 6)), rng.random((8600, 30)) < 0.2])
    y = rows @ rng.normal(0, 0.5, 36) + rng.logistic(size=8600) > 1
    costs = rw.Costs.from_matrix([[0, 1], [5, 0]], reject=0.4)
    models = classifier(costs), rw.ChowClassifier(LogisticRegression(), costs)
    ours, peer = (cost(model.fit(rows[:600], y[:600]), rows[600:], y[600:]) for model in models)
    assert ours < 1.05 * peer


def test_the_default_avoids_what_would_not_fit_in_memory():
    rows, y = make_blobs(20, 20_000, centers=2, random_state=0)
    with pytest.raises(ValueError, match=r'GB of memory.*covariance="diagonal"'):
        next(classifier(covariance="full").fit_steps(rows, y))
    assert (classifier(max_epochs=2).fit(rows, y).predict(rows) == y).all()


@pytest.mark.parametrize("n_features", [2, 25])
def test_far_cases_are_rejected_at_the_stated_rate(n_features):
    rows, y = make_blobs(22_000, n_features, centers=3, random_state=0)
    plain = classifier(**ONE).fit(rows[:2000], y[:2000])
    model = classifier(outlier_rate=0.05, **ONE).fit(rows[:2000], y[:2000])
    far = rows[:5] + 100
    assert model.is_far(rows[2000:]).mean() == pytest.approx(0.05, abs=0.015)
    assert model.decide(far)["rejected"].all() and not plain.decide(far)["rejected"].any()
    assert not plain.is_far(far).any()
    assert np.array_equal(model.predict_proba(rows), plain.predict_proba(rows))


@pytest.mark.parametrize("before", [None, 0.05])
def test_an_outlier_rate_changed_after_the_fit_asks_for_another(before):
    model = classifier(outlier_rate=before, **ONE).fit(X, Y).set_params(outlier_rate=0.2)
    with pytest.raises(ValueError, match="Fit the model again"):
        model.decide(X)


def test_a_warm_start_mends_a_moved_prototype_and_leaves_the_original(moons):
    moved = moons.with_prototype(0, moons.prototypes_[moons.prototype_labels_ == 1].mean(axis=0))
    before = pickle.dumps(moved.predict_proba(X)), len(moved.history_)
    first, *_, last = copy(moved).set_params(warm_start=True).fit_steps(X, Y)
    assert np.array_equal(first.model.prototypes_, moved.prototypes_)
    assert cost(last.model) < 1.15 * cost(moons) < cost(moved)
    assert last.model.history_[: before[1]].equals(moved.history_)
    assert last.model.selection_.equals(moons.selection_)
    assert (pickle.dumps(moved.predict_proba(X)), len(moved.history_)) == before


@pytest.mark.parametrize("corner", [(-2, -1.5), (-2, 2), (3, 2), (3, -1.5)])
def test_moved_prototypes_come_back_from_any_corner_and_the_others_stay(moons, corner):
    home = moons.prototypes_
    first, second = np.argsort(-moons.prototype_weights())[:2]
    moved = moons.with_prototype(first, corner).with_prototype(second, corner[::-1])
    back = moved.set_params(warm_start=True).fit(X, Y)
    assert np.linalg.norm(back.prototypes_ - home, axis=1).max() < 0.3
    assert cost(back) < 1.1 * cost(moons)


def test_a_warm_start_finishes_a_run_that_was_cut_short(cancer):
    steps, train, test = cancer
    model = copy(steps[0].model).set_params(warm_start=True).fit(*train)
    assert cost(model, *test) < 0.05
    assert model.history_["loss"].iloc[-1] < model.history_["loss"].iloc[0]


def test_a_warm_start_on_the_same_rows_does_not_spoil_a_blend(cancer):
    steps, train, test = cancer
    model = copy(steps[-1].model).set_params(warm_start=True).fit(*train)
    assert cost(model, *test) < cost(steps[-1].model, *test) + 0.01


def test_a_warm_start_follows_new_costs_and_refuses_new_classes(moons):
    model = copy(moons).set_params(warm_start=True, costs=rw.Costs(reject=0.05))
    assert model.fit(X, Y).theta_ == pytest.approx(0.05, abs=0.015)
    with pytest.raises(ValueError, match="warm_start=False"):
        model.fit(X, Y + 1)


@pytest.mark.parametrize("objective", ["mended", "paper"])
@pytest.mark.parametrize("covariance", ["isotropic", "full"])
def test_a_diverging_run_names_the_remedy_and_loses_nothing(moons, covariance, objective):
    model = copy(moons).set_params(learning_rate=1e9, covariance=covariance, objective=objective)
    with pytest.raises(ValueError, match=r"diverged.*Lower learning_rate"):
        model.fit(X, Y)
    assert np.array_equal(model.predict_proba(X), moons.predict_proba(X))


@pytest.mark.parametrize(
    "settings",
    [{"sigma": 1e-7}, {"temperature": 1e-7}, {"prototypes_init": {0: [1e9, 0], 1: [0, 0]}}],
    ids=str,
)
def test_an_extreme_start_is_not_taken_for_divergence(settings):
    assert np.isfinite(classifier(max_epochs=3, **settings).fit(X, Y).predict_proba(X)).all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_prototypes": 0}, "n_prototypes is 0. Give a whole number above 0 or 'auto'"),
        ({"n_prototypes": 2.5}, "n_prototypes is 2.5"),
        ({"n_prototypes": True}, "n_prototypes is True"),
        ({"covariance": "diag"}, "covariance is 'diag'. Give .*'diagonal'"),
        ({"learning_rate": np.nan}, "learning_rate is nan"),
        ({"learning_rate": None}, "learning_rate is None"),
        ({"alpha": -1}, "alpha is -1"),
        ({"zeta": 0}, "zeta is 0"),
        ({"theta_init": "auto"}, "theta_init is 'auto'. Give a number or None"),
        ({"outlier_rate": 5}, "a share between 0 and 1"),
        ({"neural_gas": "yes"}, "True or False"),
        ({"n_jobs": 0}, "n_jobs is 0"),
        ({"prototypes_init": np.zeros((2, 2))}, "a dict from class to prototypes"),
        ({"sigma": 1, "covariance": "full"}, "Leave out one"),
        ({"prototypes_init": {}, "n_prototypes": 2}, "Leave out n_prototypes"),
    ],
    ids=str,
)
def test_a_bad_setting_is_refused_without_data(settings, message):
    with pytest.raises(ValueError, match=message):
        rw.RejectClassifier(**settings)._validate_params()


@pytest.mark.parametrize(
    ("settings", "rows", "y", "message"),
    [
        ({}, X, np.zeros(400), "only one class"),
        ({}, X, Y[:-1], "one label for each row"),
        ({}, X, [None, *Y[1:]], "missing label"),
        ({}, X, X[:, 0], "continuous"),
        ({}, pd.DataFrame({"size": X[:, 0], "town": "Ulm"}), Y, r"\['town'\].*Study"),
        ({}, pd.DataFrame({"day": pd.date_range("2020", periods=400)}), Y, r"\['day'\].*Study"),
        ({"costs": rw.Costs.from_matrix(1 - np.eye(3))}, X, Y, "for 3 classes"),
        ({"prototypes_init": {0: [0, 0]}}, X, Y, "for each class"),
        ({"prototypes_init": {0: [0, 0], 1: [1]}}, X, Y, "rows of 2 finite numbers"),
    ],
)
def test_bad_data_is_refused_with_the_remedy(settings, rows, y, message):
    with pytest.raises(ValueError, match=message):
        classifier(**settings).fit(rows, y)
