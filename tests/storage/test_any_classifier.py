import json
import subprocess
import sys
import zipfile
from importlib.metadata import version

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

import rejectwidgets as rw
from rejectwidgets.estimators.lecture import offered_classifiers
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
    assert assert_comes_back(rule, path).threshold == rule.threshold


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
    with pytest.raises(ValueError, match=rf"pip install lightgbm==9.1.*θ = {rule.theta_}"):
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
