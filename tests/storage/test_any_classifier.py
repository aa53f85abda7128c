import io
import json
import subprocess
import sys
import zipfile
from contextlib import nullcontext
from importlib.metadata import version

import numpy as np
import pandas as pd
import pytest
import skops.io
from scipy.spatial.distance import cdist
from scipy.stats import loguniform
from sklearn.calibration import CalibratedClassifierCV
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA, KernelPCA
from sklearn.ensemble import BaggingClassifier, StackingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.impute import KNNImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.model_selection import (
    GridSearchCV,
    RandomizedSearchCV,
    ShuffleSplit,
    TunedThresholdClassifierCV,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC
from xgboost import XGBRFClassifier

import rejectwidgets as rw
from rejectwidgets.estimators.lecture import offered_classifiers
from rejectwidgets.notices import FileError, FileWarning
from rejectwidgets.storage.trust import TRUSTED
from tests.estimators.test_any_model import LIBRARIES, booster, fitted_on_categories, patients
from tests.storage.test_models import again, rewrite, small

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

X, TRUTH = patients(200)
Y = np.array(["well", "ill"])[TRUTH]
TABLE, NUMBERS = X.assign(state=Y), X[["dose", "clinic"]]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.rw"


def rule_of(model):
    study = rw.Study(TABLE, "state", model=model).train()
    study.adopt_threshold(max_reject_rate=0.1)
    return study.model


def assert_comes_back(model, path, rows=X):
    loaded = again(model, path)
    pd.testing.assert_frame_equal(loaded.decide(rows), model.decide(rows), check_exact=True)
    assert getattr(loaded, "id", None) == getattr(again(model, path), "id", None)
    return loaded


@pytest.mark.parametrize("name", list(offered_classifiers()))
def test_every_model_of_the_picker_comes_back(name, path):
    rule = rule_of(offered_classifiers(0)[name])
    with saying_that_rows_are_kept() if name in ("SVM", "Kernel discriminant") else nullcontext():
        assert assert_comes_back(rule, path).threshold == rule.threshold


def saying_that_rows_are_kept():
    return pytest.warns(FileWarning, match="holds train rows")


def before_a_regression(step):
    return make_pipeline(step, LogisticRegression())


@pytest.mark.parametrize(
    "estimator",
    [
        KNeighborsClassifier(),
        KNeighborsClassifier(algorithm="ball_tree", p=1),
        GaussianProcessClassifier(),
        SVC(kernel="linear"),
        BaggingClassifier(KNeighborsClassifier(p=3), 2),
        GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [3]}),
        CalibratedClassifierCV(SVC(), cv=2),
        StackingClassifier([("near", KNeighborsClassifier())]),
        make_pipeline(OneHotEncoder(handle_unknown="ignore"), SVC()),
        before_a_regression(KernelPCA(2)),
        before_a_regression(make_column_transformer((KNNImputer(), ["dose"]))),
    ],
    ids=str,
)
def test_a_model_that_keeps_rows_says_so_and_loads_unasked(estimator, path):
    model = rw.ChowClassifier(estimator).fit(NUMBERS, Y)
    with saying_that_rows_are_kept():
        assert_comes_back(model, path, NUMBERS)
    rw.save(model, path, classifier=False)


@pytest.mark.parametrize(
    "estimator",
    [
        TunedThresholdClassifierCV(LogisticRegression(), cv=2),
        GridSearchCV(LogisticRegression(), {"C": [1]}, scoring="f1_macro", cv=ShuffleSplit(2)),
        XGBRFClassifier(n_estimators=2, n_jobs=1),
        NearestCentroid(),
        GaussianNB(),
        LinearSVC(),
        MLPClassifier((5, 2), tol=1),
        before_a_regression(PCA()),
        before_a_regression(KMeans(4)),
    ],
    ids=lambda estimator: str(estimator)[:40],
)
def test_a_model_that_keeps_none_says_nothing_and_loads_unasked(estimator, path):
    assert_comes_back(rw.ChowClassifier(estimator).fit(NUMBERS, Y), path, NUMBERS)


def test_a_similarity_function_keeps_rows(path):
    with pytest.warns(FileWarning, match="trusted="), saying_that_rows_are_kept():
        rw.save(make_pipeline(StandardScaler(), small(similarity=cdist)).fit(NUMBERS, Y), path)


def test_every_scorer_of_classes_is_trusted():
    scorers = [get_scorer(name) for name in get_scorer_names()]
    unknown = set(skops.io.get_untrusted_types(data=skops.io.dumps(scorers))) - TRUSTED
    assert all(name.startswith("sklearn.metrics.cluster.") for name in unknown)


def test_a_distribution_is_not_trusted_as_it_compiles_its_state(path):
    search = RandomizedSearchCV(LogisticRegression(), {"C": loguniform(1, 9)}, n_iter=1)
    with pytest.warns(FileWarning) as caught:
        rw.save(rw.ChowClassifier(search).fit(NUMBERS, Y), path)
    with pytest.raises(FileError) as refused:
        rw.load(path)
    assert (
        refused.value.notice.arguments["trusted"]
        == caught[0].message.notice.arguments["trusted"]
        != []
    )


@pytest.mark.parametrize(("n_times", "compression"), [(22, 0), (1, zipfile.ZIP_DEFLATED)])
def test_a_skops_member_that_would_swell_is_refused(n_times, compression, path):
    swollen = io.BytesIO()
    with zipfile.ZipFile(swollen, "w", compression) as inner:
        inner.writestr("big.bin", bytes(100_000))
        nodes = [{"file": "big.bin", "__id__": n + 1} for n in range(n_times)]
        inner.writestr("schema.json", json.dumps(nodes))
    rw.save(rw.ChowClassifier(LogisticRegression()).fit(NUMBERS, Y), path)
    rewrite(path, lambda d, m: m.update({d["classifier"]["skops"]["$member"]: swollen.getvalue()}))
    with pytest.raises(FileError, match="would unpack to more"):
        rw.load(path)


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_booster_comes_back_with_its_categories(library, path):
    assert_comes_back(rw.ChowClassifier(booster(library)).fit(X, Y), path, X.iloc[::7, ::-1])
    fitted, typed = fitted_on_categories(library, X, TRUTH)
    loaded = again(rw.ChowClassifier(FrozenEstimator(fitted)).fit(X, TRUTH), path)
    rows = X.band == "unknown"
    assert (loaded.predict_proba(X[rows]) == fitted.predict_proba(typed[rows])).all()
    requires = json.loads(zipfile.ZipFile(path).read("model.json"))["classifier"]["requires"]
    assert [at for name, at in requires.items() if library in name] == [
        sys.modules[library].__version__
    ]


def test_a_pipeline_over_raw_text_comes_back(path):
    encode = make_column_transformer((TfidfVectorizer(), "band"), (OneHotEncoder(), ["clinic"]))
    search = GridSearchCV(LogisticRegression(), {"C": [1, 9]}, scoring="neg_log_loss")
    assert_comes_back(rule_of(make_pipeline(encode, search)), path)


def test_our_classifier_inside_another_is_still_kept_as_arrays(path):
    pipeline = make_pipeline(StandardScaler(), small(outlier_rate=0.2))
    model = rw.ChowClassifier(pipeline, calibration="sigmoid", theta=np.inf).fit(NUMBERS, Y)
    assert assert_comes_back(model, path, NUMBERS).decide(NUMBERS).rejected.any()
    document = json.loads(zipfile.ZipFile(path).read("model.json"))
    assert [ours["kind"] for ours in document["classifier"]["placeholders"]] == ["RejectClassifier"]


def test_our_own_model_loads_without_skops(path):
    rw.save(rule_of(small()), path)
    code = (
        "import sys, rejectwidgets as rw; rw.load(sys.argv[1]); assert 'skops' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, path], check=True)


class Tattler(LogisticRegression):
    rebuilt = 0

    def __setstate__(self, state):
        Tattler.rebuilt += 1
        super().__setstate__(state)


def test_an_unknown_type_is_rebuilt_only_once_it_is_trusted(path):
    model, name = rw.ChowClassifier(Tattler()).fit(NUMBERS, Y), f"{__name__}.Tattler"
    with pytest.warns(UserWarning, match=f"only with trusted=.'{name}'"):
        rw.save(model, path)
    Tattler.rebuilt = 0
    with pytest.raises(ValueError, match=f"trusted=.'{name}'"):
        rw.load(path, trusted=["some.other.Type"])
    assert Tattler.rebuilt == 0
    assert rw.load(path, trusted=[name]).decide(NUMBERS).equals(model.decide(NUMBERS))


def test_without_the_library_the_error_says_what_to_install_and_the_rule_is_read(path, monkeypatch):
    rule = rule_of(rw.ChowClassifier(booster("lightgbm")))
    rw.save(rule, path)
    rewrite(path, lambda d, _: d["classifier"]["requires"].update(lightgbm="9.1"))
    with pytest.warns(UserWarning, match="other versions.*pip install lightgbm==9.1$"):
        rw.load(path)
    monkeypatch.setitem(sys.modules, "lightgbm.sklearn", None)
    with pytest.raises(ValueError, match=rf"θ = {rule.theta_}.*pip install lightgbm==9.1"):
        rw.load(path)
    alone = rw.load(path, classifier=False)
    assert (alone.costs, alone.threshold) == (rule.costs, rule.threshold)
    versions = json.loads(zipfile.ZipFile(path).read("model.json"))["versions"]
    assert versions["scikit-learn"] == version("scikit-learn")


def test_what_skops_cannot_store_leaves_a_rule_that_keeps_theta(path):
    rule = rule_of(make_pipeline(FunctionTransformer(lambda x: x / 2), LogisticRegression()))
    with pytest.raises(TypeError, match="classifier=False"):
        rw.save(rule, path)
    assert not path.exists()
    rw.save(rule, path, classifier=False)
    proba = pd.DataFrame(rule.predict_proba(X), columns=rule.classes_)
    pd.testing.assert_frame_equal(rw.load(path).decide(proba), rule.decide(X))
    assert rule.theta_ != rule.costs.bayes_theta(rule.classes_)
