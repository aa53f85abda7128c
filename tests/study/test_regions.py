import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import rejectwidgets as rw
from rejectwidgets.study.plane import Space
from rejectwidgets.study.regions import HEIGHT, MOST_POINTS, WIDTH, Regions, stratified


@pytest.fixture(scope="module")
def study():
    model = LinearDiscriminantAnalysis()
    return rw.Study(rw.example("breast_cancer"), "diagnosis", model=model).train()


@pytest.fixture(scope="module")
def space(study):
    return Space(study.fitted.inputs, study.dataset.truth, study.dataset.parts["train"])


@pytest.fixture(params=["lda", "pca", "features"])
def regions(request, study, space):
    plane = space.features(3, 7) if request.param == "features" else getattr(space, request.param)()
    return Regions(study, space, plane, "all")


def test_a_lifted_spot_projects_to_itself(regions):
    plane = regions.plane
    np.testing.assert_allclose(plane.project(plane.lift(regions.points)), regions.points, atol=1e-6)


def test_points_carry_the_full_models_decisions(study, regions):
    cases, rejected = regions.of_points().decide(study)
    decisions = study.decisions("all")
    assert rejected.tolist() == decisions["rejected"].tolist()
    assert study.classes[cases.label].tolist() == decisions["label"].tolist()


def test_pixels_agree_with_the_model_asked_at_their_centres(study, regions):
    down, along = np.divmod(np.arange(0, WIDTH * HEIGHT, 7), WIDTH)
    shares = np.column_stack([(along + 0.5) / WIDTH, 1 - (down + 0.5) / HEIGHT])
    spots = regions.low + shares * (regions.high - regions.low)
    exact = study.model.predict_proba(regions.plane.lift(spots))
    np.testing.assert_allclose(regions.of_pixels(quick=False).proba[::7], exact, atol=1e-4)


def test_the_lda_direction_is_scikit_learns(study, space):
    scores = study.classifier.decision_function(space.inputs)
    across = space.lda().project(space.inputs.to_numpy())[:, 0]
    assert np.corrcoef(scores, across)[0, 1] > 0.98


def test_a_sample_of_points_keeps_the_shares_and_the_rarest_class():
    truth = np.repeat([0, 1, 2], [90_000, 9_999, 1])
    counts = np.bincount(truth[stratified(np.arange(len(truth)), truth)])
    assert counts.sum() == MOST_POINTS and counts[2] == 1
    assert counts[0] == pytest.approx(0.9 * MOST_POINTS, abs=2)
