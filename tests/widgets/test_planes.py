import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression

import rejectwidgets as rw
from rejectwidgets.widgets.planes.regions import HEIGHT, N_KINDS, REJECTED, WIDTH
from rejectwidgets.widgets.planes.rows import MOST_POINTS, sample, stratified_order
from rejectwidgets.widgets.planes.scene import Scene

NONE = np.empty(0, dtype=int)


@pytest.fixture(scope="module")
def study():
    model = LinearDiscriminantAnalysis()
    return rw.Study(rw.example("breast_cancer"), "diagnosis", model=model).train()


def plane_of(study, choice="probabilities"):
    return Scene(study).regions(choice, "all", None, quick=False)


@pytest.fixture(params=["lda", "pca", (3, 7)])
def regions(request, study):
    return plane_of(study, request.param)


def centres(window):
    down, along = np.indices((HEIGHT, WIDTH)).reshape(2, -1)
    return window.spots(np.column_stack([(along + 0.5) / WIDTH, 1 - (down + 0.5) / HEIGHT]))


def scores(n_classes, n_rows=600, seed=0, **options):
    rng = np.random.default_rng(seed)
    proba = rng.dirichlet(np.full(n_classes, 0.6 / n_classes), n_rows)
    proba[:n_classes] = np.eye(n_classes)  # certainty has infinite log-odds
    y = (proba.cumsum(axis=1) > rng.random((n_rows, 1))).argmax(axis=1)
    return rw.Study.from_scores(y, proba, **options)


def test_a_lifted_spot_projects_to_itself(regions):
    plane = regions.plane
    np.testing.assert_allclose(plane.project(plane.lift(plane.points)), plane.points, atol=1e-6)


def test_a_slice_is_painted_as_the_model_decides_each_pixels_centre(study, regions):
    label, kind = np.divmod(regions.picture(regions.extent).ravel()[::7], N_KINDS)
    rows = regions.plane.lift(centres(regions.extent)[::7])
    proba = study.classifier.predict_proba(pd.DataFrame(rows, columns=study.fitted.inputs.columns))
    assert (label == proba.argmax(axis=1)).all()
    assert ((kind == REJECTED) == (proba.max(axis=1) < 0.8)).all()


def test_the_lda_direction_is_scikit_learns(study):
    logits = study.classifier.decision_function(study.fitted.inputs)
    assert np.corrcoef(logits, plane_of(study, "lda").plane.points[:, 0])[0, 1] > 0.98


@pytest.mark.parametrize("n_classes", [2, 3, 5, 26])
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("twist", ["", "priors", "stakes", "per class", "no reject"])
def test_every_case_lies_on_its_own_decision_under_any_costs(n_classes, seed, twist):
    rng = np.random.default_rng(seed)
    matrix = rng.uniform(1, 4, (n_classes, n_classes)) * (1 - np.eye(n_classes))
    fees = None if twist == "no reject" else rng.uniform(0.1, 0.5, n_classes)
    options = {
        "priors": {"priors": dict(enumerate(rng.dirichlet(np.full(n_classes, 9))))},
        "stakes": {"stakes": "amount", "frame": pd.DataFrame({"amount": rng.lognormal(size=600)})},
    }
    study = scores(n_classes, costs=rw.Costs.from_matrix(matrix, fees), **options.get(twist, {}))
    if twist == "per class":
        thetas = dict(enumerate([-np.inf, *rng.uniform(0, 0.4, n_classes - 1)]))
        study.theta = thetas
    regions, decisions = plane_of(study), study.decisions("all")
    spots = regions.place(np.arange(600))
    label, kind = np.divmod(regions.region_of(spots), N_KINDS)
    assert regions.extent.holds(spots).all()
    assert label.tolist() == decisions["label"].tolist()
    assert (kind == REJECTED).tolist() == decisions["rejected"].tolist()


@pytest.mark.parametrize("n_classes", [2, 3, 26, 150])
def test_the_picture_is_what_deciding_every_pixel_gives(n_classes):
    regions = plane_of(scores(n_classes, costs=rw.Costs(reject=0.3)))
    every = regions.region_of(centres(regions.extent))
    assert (regions.picture(regions.extent).ravel() == every).mean() > 0.9999


def test_the_band_of_log_odds_is_where_the_closed_form_puts_it():
    regions = plane_of(scores(2, costs=rw.Costs.from_matrix([[0, 1], [5, 0]], 0.2)))
    in_band = regions.picture(regions.extent)[0] % N_KINDS == REJECTED
    band = np.sinh(centres(regions.extent)[:WIDTH, 0][in_band])
    assert (band.min(), band.max()) == pytest.approx(np.log([0.04 / 0.96, 4]), rel=0.02)
    ticks, _ = regions.ticks(regions.extent)
    chances = np.array([float(label[:-1]) / 100 for label in ticks.values()])
    assert np.log(chances / (1 - chances)) == pytest.approx(np.sinh([*ticks]))


def test_far_rows_lie_on_a_strip_of_their_own():
    model = rw.RejectClassifier(n_prototypes=1, outlier_rate=0.1, random_state=0)
    study = rw.Study(rw.example("blobs", n_rows=300), "label", model=model).train()
    regions, far = plane_of(study), study.predictions("all").far
    across = regions.place(np.arange(300))[:, 0]
    assert across[far].min() > across[~far].max()
    assert regions.agreement(np.arange(300)) == 1


def test_a_sample_keeps_the_shares_and_the_rarest_class():
    truth = np.repeat([0, 1, 2], [90_000, 9_999, 1])
    counts = np.bincount(truth[stratified_order(truth)[:1000]])
    assert counts[2] == 1 and counts[0] == pytest.approx(900, abs=2)


@pytest.mark.parametrize("seed", [0, 1])
def test_a_sample_is_independent_of_the_split(seed):
    study = rw.Study(rw.example("blobs", n_rows=9000), "label", random_state=seed)
    drawn = sample(plane_of(study).rows, None, NONE).at
    assert np.isin(drawn, study.dataset.parts["train"]).mean() == pytest.approx(0.6, abs=0.04)


def test_wanted_rows_join_the_sample():
    rows = plane_of(scores(2, n_rows=2500)).rows
    drawn = sample(rows, None, NONE).at
    left_out = np.setdiff1d(np.arange(2500), drawn)[:3]
    assert len(drawn) == MOST_POINTS and set(sample(rows, None, left_out).at) == {*drawn, *left_out}


def test_a_plane_of_both_features_shows_the_rule_far_from_the_rows_too():
    study = rw.Study(rw.example("two_gaussians"), "label", model=LogisticRegression()).train()
    regions, spots = Scene(study).regions((0, 1), "test", None, False), [[3, 0], [30, 0], [3, 30]]
    found = [regions.decide_spot(np.array(spot, float)).rejected[0] for spot in spots]
    assert found == [False, True, False]
