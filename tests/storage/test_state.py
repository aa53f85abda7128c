import json

import numpy as np
import pytest
from sklearn.datasets import load_wine

import rejectwidgets as rw
from rejectwidgets.storage.state import classifier_from_state, classifier_state

X, Y = load_wine(return_X_y=True, as_frame=True)


@pytest.fixture(scope="module")
def blend():
    return rw.RejectClassifier(similarity="forest", outlier_rate=0.05, random_state=0).fit(X, Y)


def rebuilt(model, meta, arrays):
    meta = json.loads(json.dumps(meta, allow_nan=False))
    return classifier_from_state(meta, arrays, classes=model.classes_, costs=model.costs).estimator


def check_round_trip(model):
    again = rebuilt(model, *classifier_state(model))
    assert np.array_equal(again.predict_proba(X), model.predict_proba(X))
    assert again.decide(X * 1.2).equals(model.decide(X * 1.2))
    assert again.history_.equals(model.history_)
    assert again.selection_.to_dict() == model.selection_.to_dict()
    assert (again.choice_, again.get_params()) == (model.choice_, model.get_params())


def test_a_blend_with_an_outlier_detector_comes_back_the_same(blend):
    assert len(classifier_state(blend)[1]["weights"]) > 1 and blend.is_far(X * 1.2).any()
    check_round_trip(blend)


@pytest.mark.parametrize(
    "settings",
    [
        *({"covariance": shape} for shape in ("isotropic", "diagonal", "tied", "full")),
        {"costs": rw.Costs(reject=None)},
        {"objective": "paper", "max_epochs": np.int64(2)},
        {
            "n_prototypes": "auto",
            "prototypes_init": {k: [X[k == Y].iloc[0].tolist()] for k in range(3)},
        },
    ],
    ids=lambda settings: str(settings)[:30],
)
def test_each_kind_of_mixture_comes_back_the_same(settings):
    settings = {"n_prototypes": 2, "max_epochs": 2, "random_state": 0} | settings
    check_round_trip(rw.RejectClassifier(**settings).fit(X, Y))


def test_the_state_before_training_comes_back_the_same():
    check_round_trip(next(rw.RejectClassifier(random_state=0).fit_steps(X, Y)).model)


def test_any_missing_or_misshapen_array_is_refused(blend):
    meta, arrays = classifier_state(blend)
    for name, array in arrays.items():
        without = {key: value for key, value in arrays.items() if key != name}
        wider = np.ones((*array.shape, 2))
        for damaged in (without, arrays | {name: wider}, arrays | {name: array.astype(str)}):
            with pytest.raises(ValueError, match="damaged"):
                rebuilt(blend, meta, damaged)


@pytest.mark.parametrize(
    ("name", "factor"),
    [
        ("theta", np.nan),
        ("weights", -1),
        ("mixture0_means", np.nan),
        ("mixture0_counts", 2),
        ("mixture0_factor", 0),
        ("mixture0_spread", -1),
        ("mixture0_dof", -1),
        ("ensemble0_children", 0),
        ("ensemble0_features", 100),
        ("ensemble0_edges", -1),
    ],
)
def test_impossible_values_are_refused(blend, name, factor):
    meta, arrays = classifier_state(blend)
    with pytest.raises(ValueError, match=name):
        rebuilt(blend, meta, arrays | {name: arrays[name] * factor})


@pytest.mark.parametrize(
    "damage",
    [
        {"settings": {"alpha": "high"}},
        {"settings": {"unheard_of": 1}},
        {"settings": None},
        {"feature_names": ["one"]},
        {"selection": [1]},
    ],
    ids=str,
)
def test_damaged_meta_is_refused(blend, damage):
    meta, arrays = classifier_state(blend)
    with pytest.raises(ValueError, match="damaged"):
        rebuilt(blend, meta | damage, arrays)
