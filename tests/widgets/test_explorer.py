import re
import tracemalloc
from io import BytesIO

import ipywidgets as w
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.compose import make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

import rejectwidgets as rw
from rejectwidgets.widgets.parts.theme import PALETTE
from rejectwidgets.widgets.planes.rows import MISTAKE, MOST_POINTS, REJECTION
from tests.widgets.page import find, markup, visible, words


def mixture(**options):
    return rw.RejectClassifier(n_prototypes=1, random_state=0, **options)


@pytest.fixture
def study():
    return rw.Study(rw.example("two_gaussians"), "label", model=mixture()).train()


@pytest.fixture(scope="module")
def digits():
    frame = rw.example("digits")
    return rw.Study(frame, frame.columns[-1], model=LinearDiscriminantAnalysis()).train()


def unfolded(study, **options):
    explorer = rw.RegionExplorer(study, **options)
    find(explorer, "More about the picture").value = True
    return explorer


def pixels(explorer):
    return np.array(Image.open(BytesIO(explorer._plot.regions.image.value)))


def points(explorer):
    return pd.DataFrame(explorer._plot.layer.drawn).astype({"position": int}).set_index("position")


def send(explorer, type, **event):
    explorer._plot.layer._handle_custom_msg({"type": type, **event}, [])


def at(explorer, *spots):
    return explorer._plot.window.shares(np.squeeze(spots)).tolist()


def share_on_own_region(explorer):
    """Read the picture under each point, as the eye would."""
    picture, drawn, study = pixels(explorer), points(explorer), explorer.study
    height, width = picture.shape
    under = picture[((1 - drawn.y) * height).astype(int), (drawn.x * width).astype(int)]
    decisions = study.decisions("all").iloc[drawn.index]
    colours = study.classes.searchsorted(decisions["label"]) % len(PALETTE)
    on_band = np.isin(under, [len(PALETTE), len(PALETTE) + 1])
    return np.where(decisions["rejected"], on_band, under == colours).mean()


@pytest.mark.parametrize("theta", [0.2, 0.1])
def test_the_band_is_where_the_closed_form_puts_it(theta):
    frame = rw.example("two_gaussians", n_rows=20_000)
    study = rw.Study(frame, "label", model=LogisticRegression()).train()
    explorer = unfolded(study)
    find(explorer, "θ").value = theta
    middle_row = pixels(explorer)[144]
    band = np.linspace(*explorer._plot.regions.x, len(middle_row))[middle_row >= len(PALETTE)]
    edge = np.log((1 - theta) / theta) / 2
    assert (band.min(), band.max()) == pytest.approx((-edge, edge), abs=0.06)
    assert "1,000 of all 20,000 rows" in words(explorer)


def test_the_first_screen_has_few_controls_and_one_sentence(study):
    explorer = rw.RegionExplorer(study)
    kinds = w.Button, w.ToggleButton, w.IntSlider, w.Dropdown, w.Text, w.Checkbox
    assert len([part for part in visible(explorer) if isinstance(part, kinds)]) <= 4
    assert len(re.findall(r"\.( |$)", words(explorer))) == 1


def test_the_points_are_in_true_proportions_and_the_mistakes_can_be_had_alone():
    study = rw.Study(rw.example("two_gaussians", n_rows=9000), "label", model=GaussianNB()).train()
    explorer, report = unfolded(study), study.evaluate("all")
    shares = points(explorer).outcome.value_counts(normalize=True)
    assert shares[MISTAKE] == pytest.approx(report.risk * report.coverage, abs=0.015)
    assert shares[REJECTION] == pytest.approx(1 - report.coverage, abs=0.04)
    study.theta = 0.5
    find(explorer, "only mistakes and cases for a person").value = True
    wrong = study.decisions("all")["label"] != study.truth("all")
    assert points(explorer).index.tolist() == np.flatnonzero(wrong).tolist()


def test_points_are_marked_by_outcome(study):
    explorer = unfolded(study)
    find(explorer, "Rows").value = "test"
    decisions, drawn = study.decisions(), points(explorer)
    rejected, wrong = decisions["rejected"], decisions["label"] != study.truth()
    spots = explorer._plot.window.spots(drawn[["x", "y"]].to_numpy())
    np.testing.assert_allclose(spots, study.rows()[["x1", "x2"]], atol=1e-6)
    assert (drawn.outcome == REJECTION).tolist() == rejected.tolist()
    assert (drawn.outcome == MISTAKE).tolist() == (wrong & ~rejected).tolist()


@pytest.mark.parametrize("plane", [None, "lda", "pca"])
def test_the_caption_gives_the_share_that_the_picture_shows(digits, plane):
    explorer = unfolded(digits, plane=plane)
    share = share_on_own_region(explorer)
    stated = int(re.search(r"(\d+)% lie on the region", words(explorer))[1])
    assert stated / 100 == pytest.approx(share, abs=0.015)
    assert (share > 0.99) == (plane is None) == ("misleads" not in words(explorer))


@pytest.mark.parametrize("n_classes", [2, 3, 26])
def test_scores_get_a_plane_whose_borders_follow_the_costs_and_each_class(n_classes):
    rng = np.random.default_rng(0)
    proba = rng.dirichlet(np.full(n_classes, 0.5 / n_classes), 1500)
    y = (proba.cumsum(axis=1) > rng.random((1500, 1))).argmax(axis=1)
    study = rw.Study.from_scores(y, proba)
    explorer, pictures = rw.RegionExplorer(study), set()
    for change in (
        lambda: None,
        lambda: setattr(study, "costs", rw.Costs(reject=0.35)),
        lambda: study.adopt_threshold(per_class=True),
    ):
        change()
        pictures.add(pixels(explorer).tobytes())
        assert explorer.status.value == "" and share_on_own_region(explorer) > 0.99
    assert len(pictures) == 3


def test_a_model_of_text_alone_gets_a_plane():
    frame = pd.DataFrame({"note": ["good film", "bad film", "film", "film"] * 30, "y": [0, 1] * 60})
    words_of = make_column_transformer((CountVectorizer(), "note"))
    model = make_pipeline(words_of, LogisticRegression()).fit(frame[["note"]], frame["y"])
    explorer = unfolded(rw.Study(frame, "y", model=model))
    assert len(points(explorer)) == 120 and share_on_own_region(explorer) == 1


def test_the_features_are_the_default_only_where_they_settle_the_decisions():
    frame = rw.example("blobs", n_rows=200).assign(x3=np.arange(200) % 7 + 1.0)

    def default(**options):
        study = rw.Study(frame, "label", model=GaussianNB(), **options).train()
        return find(unfolded(study), "Place by").value

    assert default(columns=["x1", "x2"]) == default(columns=["x1", "x3"], stakes="x3") == "features"
    assert default() == default(columns=["x1", "x2"], stakes="x3") == "probabilities"


def test_rows_show_before_training_and_the_probabilities_after():
    study = rw.Study(rw.example("breast_cancer"), "diagnosis", model=GaussianNB())
    explorer = unfolded(study)
    assert (
        explorer._plot.x_axis.label == "what best tells the classes apart"
        and len(points(explorer)) == 569
    )
    find(explorer, "Zoom in").click()
    study.train()
    assert explorer._plot.x_axis.label == "chance of malignant" and len(points(explorer)) == 569
    study.reset()
    assert (
        explorer._plot.x_axis.label == "what best tells the classes apart"
        and explorer.status.value == ""
    )


def test_cross_validation_shows_the_held_out_decisions_and_fixed_prototypes():
    study = rw.Study(rw.example("moons", n_rows=200), "label", model=mixture(), folds=3).train()
    explorer = unfolded(study)
    assert (points(explorer).outcome == REJECTION).tolist() == study.decisions().rejected.tolist()
    assert find(explorer, "Rows").value == "test" and not explorer._plot.layer.marks["movable"]


def test_an_unfinished_model_runs_on_a_sample_alone():
    study = rw.Study(rw.example("blobs", n_rows=5000), "label", model=mixture())
    explorer = unfolded(study)
    while not study.trained:
        study.training.step()
    assert "1,000 of all 5,000 rows" in words(explorer)
    study.selected_case = int(np.setdiff1d(np.arange(5000), points(explorer).index)[0])
    assert points(explorer).ring[study.selected_case] == 2
    study.train()
    assert "taken at random" in words(explorer) and explorer.status.value == ""


def test_a_click_shows_the_posteriors_and_expected_costs(study):
    study.costs = rw.Costs(error=10, reject=1)
    explorer = unfolded(study)
    send(explorer, "spot", at=at(explorer, [0.3, 1.0]))
    [[p, q]] = study.model.predict_proba([[0.3, 1.0]])
    expected = f"negative {p:.3f} {10 * q:.3g} positive {q:.3f} {10 * p:.3g} ask a person 1 ✓"
    assert expected in words(explorer)


@pytest.mark.parametrize("plane", [None, "probabilities"])
def test_costs_and_theta_never_run_the_model_for_the_picture(study, plane, monkeypatch):
    explorer = unfolded(study, plane=plane)
    send(explorer, "spot", at=[0.5, 0.5])
    before, calls = words(explorer), []
    monkeypatch.setattr(study.classifier, "predict_proba", calls.append)
    study.costs, study.theta = rw.Costs(error=10, reject=1), 0.3
    assert not calls and words(explorer) != before


def test_a_case_selected_elsewhere_is_ringed_and_explained(study):
    explorer = unfolded(study)
    find(explorer, "Rows").value = "test"
    study.selected_case = case = int(study.dataset.parts["train"][0])
    assert points(explorer).query("ring > 0").index.tolist() == [case]
    assert f"Row {case} (truly" in words(explorer) and "log-odds" in words(explorer)
    find(explorer, "Rows").value = "test"
    assert "Row " not in words(explorer) and explorer.status.value == ""


def test_a_box_selects_the_undrawn_rows_too_and_zoom_shows_them():
    frame = rw.example("two_gaussians", n_rows=20_000)
    study = rw.Study(frame, "label", model=GaussianNB()).train()
    explorer = unfolded(study)
    whole, before = pixels(explorer), points(explorer)
    send(explorer, "brush", corners=at(explorer, [1.5, 0.5], [0.5, 0]))
    inside = set(np.flatnonzero(frame.x1.between(0.5, 1.5) & frame.x2.between(0, 0.5)))
    assert set(study.selected_rows) == inside and not inside < set(before.index)
    assert study.selected_case == study.decisions("all")["doubt"][list(inside)].idxmax()
    find(explorer, "Zoom in").click()
    assert set(points(explorer).index) == inside and share_on_own_region(explorer) > 0.99
    assert f"Drawn: {len(inside):,} of" in words(explorer)
    send(explorer, "pick", position=None)
    find(explorer, "Zoom out").click()
    assert (pixels(explorer) == whole).all() and points(explorer).equals(before)
    assert len(before) == MOST_POINTS and explorer._zoom_out not in visible(explorer)


@pytest.mark.parametrize("plane", [None, "lda"])
def test_zoom_has_an_end_and_survives_an_empty_view(digits, plane):
    explorer = unfolded(digits, plane=plane)
    send(explorer, "spot", at=[0.99, 0.99])
    for _ in range(8):
        find(explorer, "Zoom in").click()
        assert explorer.status.value == ""
    assert find(explorer, "Zoom in").disabled and points(explorer).empty


def test_a_dragged_prototype_moves_the_regions_and_training_goes_on_from_there(study):
    explorer = unfolded(study)
    before, earlier_model = pixels(explorer), study.classifier
    send(explorer, "move", index=0, at=at(explorer, [-2.5, 2.0]), gesture=1, done=True)
    np.testing.assert_allclose(study.classifier.prototypes_[0], [-2.5, 2.0], atol=1e-5)
    assert (pixels(explorer) != before).mean() > 0.05
    assert earlier_model.prototypes_[0, 0] > -2
    dragged_cost = study.evaluate("all").cost
    assert study.train().evaluate("all").cost < dragged_cost


def test_far_regions_are_drawn_where_the_option_is_on():
    study = rw.Study(rw.example("blobs"), "label", model=mixture(outlier_rate=0.05)).train()
    explorer = unfolded(study)
    assert pixels(explorer)[[0, 0, -1, -1], [0, -1, 0, -1]].min() >= len(PALETTE)
    send(explorer, "spot", at=[0.01, 0.01])
    assert "far from the data" in words(explorer) and "Unlike the training rows" in words(explorer)


def test_many_features_get_slices_and_a_caption():
    study = rw.Study(rw.example("breast_cancer"), "diagnosis", model=mixture()).train()
    explorer = unfolded(study, plane="lda")
    assert explorer._plot.x_axis.label == "what best tells the classes apart"
    assert "(28) held at their mean" in words(explorer)
    assert not explorer._plot.layer.marks["movable"]
    find(explorer, "Place by").value = "features"
    find(explorer, "up").index = 4
    assert explorer._plot.y_axis.label == "mean smoothness"
    assert "held at their medians" in words(explorer)
    find(explorer, "across").index = 4
    assert "Both axes show the same feature" in words(explorer)


def test_the_features_open_on_those_that_tell_the_classes_apart():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 2)), columns=["a", "b"])
    frame = noise.join(rw.example("blobs", n_rows=300)).assign(a=0.0)
    explorer = unfolded(rw.Study(frame, "label", columns=["a", "b", "x1", "x2"]))
    find(explorer, "Place by").value = "features"
    assert {axis.label for axis in explorer._plot.figure.axes} == {"x1", "x2"}


@pytest.mark.parametrize("plane", ["probabilities", None])
def test_memory_grows_little_with_the_classes(plane):
    def peak(n_classes):
        rng, y = np.random.default_rng(0), np.arange(1500) % n_classes
        frame = pd.DataFrame(rng.normal(0, 20, (n_classes, 2))[y] + rng.normal(size=(1500, 2)))
        frame = frame.set_axis(["a", "b"], axis=1).assign(y=y)
        study = rw.Study(frame, "y", model=LinearDiscriminantAnalysis()).train()
        tracemalloc.start()
        explorer = unfolded(study, plane=plane)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert explorer.status.value == ""
        return most

    assert (peak(150) - peak(50)) / 100 < 500_000


def test_an_unknown_plane_raises(study):
    with pytest.raises(ValueError, match="'lda', 'pca' or two of"):
        rw.RegionExplorer(study, plane=("x1", "x3"))


@pytest.mark.parametrize(
    "columns",
    [["x1"], ["x1", "constant"], ["x1", "x2", "constant"], ["colour"], ["x1", "colour", "gaps"]],
)
def test_awkward_columns_are_drawn_on_every_plane(columns):
    frame = rw.example("blobs", n_rows=200).assign(constant=1.0, colour=["<b>red", "blue"] * 100)
    frame["gaps"] = pd.Series([1.0, 2.0, None, 4.0] * 50)
    study = rw.Study(frame, "label", columns=columns, model=mixture()).train()
    explorer = unfolded(study)
    for plane in find(explorer, "Place by").options.values():
        find(explorer, "Place by").value = plane
        assert explorer.status.value == "" and "<b>red" not in markup(explorer)
        assert len(points(explorer)) == 200 and points(explorer).notna().all(axis=None)


@pytest.mark.parametrize("similarity", ["cosine", "manhattan", "forest"])
def test_every_similarity_is_drawn(similarity):
    model = rw.RejectClassifier(similarity=similarity, random_state=0)
    explorer = unfolded(rw.Study(rw.example("moons", n_rows=150), "label", model=model).train())
    assert explorer.status.value == "" and len(points(explorer)) == 150
