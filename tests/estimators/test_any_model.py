import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import StackingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier

import rejectwidgets as rw

LIBRARIES = ["lightgbm", "xgboost", "catboost"]
AWKWARD = {"dose": "dose [mg], a day", "band": 'band "<100": {x}', "clinic": "the clinic"}


def booster(library, **settings):
    if library == "lightgbm":
        return LGBMClassifier(n_estimators=15, learning_rate=0.3, n_jobs=1, verbose=-1, **settings)
    if library == "xgboost":
        return XGBClassifier(n_estimators=10, max_depth=3, n_jobs=1, **settings)
    quiet = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}
    return pytest.importorskip("catboost").CatBoostClassifier(iterations=20, **quiet, **settings)


def patients(n_rows=400, seed=0):
    """Each of the three columns is needed to tell the class."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "dose": rng.normal(size=n_rows),
            "band": rng.choice(["<100", "100, or [more]", "unknown"], n_rows),
            "clinic": rng.choice([7, 3, 11], n_rows),
        }
    )
    return X, (X.dose + 2 * (X.band == "<100") + 2 * (X.clinic == 7) > 1.3).to_numpy(int)


def fitted_on_categories(library, X, y):
    settings = {"xgboost": {"enable_categorical": True}, "catboost": {"cat_features": [1, 2]}}
    typed = X.astype(dict.fromkeys(X.columns[1:], "category"))
    return booster(library, **settings.get(library, {})).fit(typed, y), typed


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("labels", [["well", "ill"], [5, -1], [True, False], [0.5, 1.5], [1, "b"]])
@pytest.mark.parametrize("calibration", [None, "sigmoid"])
def test_a_booster_takes_any_labels_names_and_text(library, labels, calibration):
    (X, y), (new, truth) = patients(), patients(seed=1)
    labels = np.array(labels, dtype=object)
    model = rw.ChowClassifier(booster(library), calibration=calibration)
    model.fit(X.rename(columns=AWKWARD), pd.Series(labels[y]))
    assert list(model.feature_names_in_) == list(AWKWARD.values())
    reordered = new.rename(columns=AWKWARD).iloc[:, ::-1].assign(extra="x")
    assert (model.decide(reordered).label == labels[truth]).mean() > 0.9


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_fitted_booster_reads_plain_text_as_its_categories(library):
    X, y = patients()
    X = X.rename(columns={"clinic": "the clinic"})
    fitted, typed = fitted_on_categories(library, X, y)
    model = rw.ChowClassifier(FrozenEstimator(fitted)).fit(X, y)
    some = (X.band != "100, or [more]") & (X["the clinic"] != 3)  # so that the codes would differ
    plain = X[some].astype({"the clinic": float}).iloc[:, ::-1]
    assert (model.predict_proba(plain) == fitted.predict_proba(typed[some])).all()
    assert len(model.decide(plain.assign(band=["new", None] * 2 + ["<100"] * (len(plain) - 4))))
    with pytest.raises(ValueError, match=r"lack the columns \['dose'\]"):
        model.decide(plain.drop(columns="dose"))


def test_names_that_lightgbm_would_confuse_stay_apart():
    X, y = patients()
    X = X.rename(columns={"dose": "a b", "clinic": "a_b"})
    model = rw.ChowClassifier(booster("lightgbm")).fit(X, y)
    assert model.score(X.iloc[:, ::-1], y) > 0.95


def test_scikit_learns_models_get_their_columns_by_name_and_keep_their_class_weights():
    X, y = patients()
    X, y = X[["dose", "clinic"]], pd.Series(y + 4, dtype=object)
    plain = LogisticRegression(class_weight={4: 1, 5: 9})
    model = rw.ChowClassifier(plain).fit(X, y)
    expected = plain.fit(X, y.astype(int)).predict_proba(X)
    assert (model.predict_proba(X.iloc[:, ::-1]) == expected).all()


@pytest.mark.parametrize("calibration", [None, "sigmoid"])
def test_a_frozen_model_still_rejects_far_cases(calibration):
    frame = rw.example("two_gaussians", n_rows=200, random_state=0)
    X, y = frame[["x1", "x2"]], frame.label
    ours = rw.RejectClassifier(n_prototypes=1, max_epochs=1, outlier_rate=0.01, random_state=0)
    frozen = FrozenEstimator(make_pipeline(StandardScaler(), ours).fit(X, y))
    model = rw.ChowClassifier(frozen, calibration=calibration).fit(X, y)
    decided = model.decide(pd.DataFrame({"x2": [0, 0], "x1": [2, 60]}))
    assert decided.rejected.tolist() == [False, True]


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("calibration", [None, "sigmoid"])
def test_weights_reach_a_pipelines_last_step_and_its_calibration(routing, calibration):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(2000, 2)), np.arange(2000) % 2
    # With weight, class 1 is 80% of the rows and x0 tells it; without, it is x1 that does.
    heavy = rng.random(2000) < 0.05
    X[:, 0] += 2 * (y - 0.5) * heavy
    X[:, 1] += 2 * (y - 0.5) * ~heavy
    weights = np.where(heavy, 1.0, 1e-4) * (1 + 3 * y)
    pipeline = make_pipeline(StandardScaler(), LogisticRegression())
    model = rw.ChowClassifier(pipeline, calibration=calibration)
    with config_context(enable_metadata_routing=routing):
        everything = [(np.arange(2000), np.arange(2000))]
        options = {"params": {"sample_weight": weights}, "return_estimator": True}
        (model,) = cross_validate(model, X, y, cv=everything, **options)["estimator"]
    middle, along_x0, along_x1 = model.predict_proba([[0, 0], [-2, 0], [0, -2]])[:, 1]
    assert middle == pytest.approx(0.8, abs=0.1)
    assert along_x0 < 0.3 and along_x1 > 0.6


def test_a_model_that_takes_no_weights_says_so():
    with pytest.warns(UserWarning, match="KNeighborsClassifier takes no sample_weight"):
        rw.ChowClassifier(KNeighborsClassifier()).fit(
            np.eye(6), [0, 1] * 3, sample_weight=np.ones(6)
        )


def repeated_noise(seed):
    rng = np.random.default_rng(seed)
    patient = np.arange(900) // 6
    X = rng.normal(size=(150, 4))[patient] + rng.normal(0, 0.01, (900, 4))
    return X, rng.integers(2, size=150)[patient], patient


@pytest.mark.parametrize(
    "model",
    [
        rw.ChowClassifier(KNeighborsClassifier(3), calibration="sigmoid"),
        rw.ChowClassifier(
            make_pipeline(StandardScaler(), CalibratedClassifierCV(booster("xgboost")))
        ),
        rw.ChowClassifier(
            GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 300]}, scoring="neg_log_loss")
        ),
    ],
    ids=["calibration", "calibrator", "search"],
)
def test_folds_that_keep_groups_together_find_that_noise_is_noise(model):
    X, y, patient = repeated_noise(0)
    order = np.random.default_rng(0).permutation(len(y))
    X, y, patient, (new, truth, _) = X[order], y[order], patient[order], repeated_noise(1)
    assert log_loss(truth, model.fit(X, y).predict_proba(new)) > 1
    assert log_loss(truth, model.fit(X, y, groups=patient).predict_proba(new)) < 0.75


class KnowsNoFuture(ClassifierMixin, BaseEstimator):
    def __init__(self, unused=0):
        self.unused = unused

    def fit(self, X, y, time=None):
        self.classes_, self.latest_ = np.unique(y), X.max()
        return self

    def predict(self, X):
        return self.predict_proba(X).argmax(axis=1)

    def predict_proba(self, X):
        assert X.min() > self.latest_
        return np.full((len(X), 2), 0.5)


@pytest.mark.parametrize("searches", [False, True])
def test_under_time_no_row_is_predicted_from_later_ones(searches):
    time = np.random.default_rng(0).permutation(120)
    inner = KnowsNoFuture()
    if searches:
        inner = GridSearchCV(inner, {"unused": [0, 1]}, scoring="neg_log_loss", error_score="raise")
    model = rw.ChowClassifier(inner, calibration="sigmoid")
    with pytest.raises(AssertionError):
        model.fit(time[:, None], time % 2)
    model.fit(time[:, None], time % 2, time=time)
    assert model.predict_proba(np.array([[500]])) == pytest.approx(0.5, abs=0.05)


def test_values_for_the_rows_are_checked():
    model = rw.ChowClassifier(LogisticRegression())
    with pytest.raises(ValueError, match="one value for each of the 4 rows"):
        model.fit(np.eye(4), [0, 1, 0, 1], groups=[1, 2])
    with pytest.raises(ValueError, match="time has missing values"):
        model.fit(np.eye(4), [0, 1, 0, 1], time=[1, 2, np.nan, 4])


def three_classes():
    X, y = patients(200)
    return X[["dose", "clinic"]], y + (X.dose > 0).to_numpy()


@pytest.mark.parametrize("wrap", [lambda m: m, lambda m: make_pipeline(StandardScaler(), m)])
def test_an_unfitted_stack_gives_its_own_probabilities(wrap):
    (X, y), stack = three_classes(), StackingClassifier([("near", KNeighborsClassifier())], cv=2)
    model, study = (
        rw.ChowClassifier(wrap(stack)).fit(X, y),
        rw.Study(X.assign(y=y), "y", model=wrap(stack)),
    )
    assert type(study.train().classifier) is type(wrap(stack))
    assert stack.final_estimator is None
    np.testing.assert_allclose(model.predict_proba(X), wrap(stack).fit(X, y).predict_proba(X))


def test_one_vs_all_probabilities_are_scaled_to_sum_to_one():
    (X, y), estimator = three_classes(), booster("lightgbm", objective="multiclassova")
    model = rw.ChowClassifier(estimator).fit(X, y)
    own = estimator.fit(X, y).predict_proba(X)
    assert np.abs(own.sum(axis=1) - 1).max() > 0.05
    np.testing.assert_allclose(model.predict_proba(X), own / own.sum(axis=1)[:, None], atol=1e-3)
    assert (model.decide(X)["label"] == estimator.predict(X)).all()
