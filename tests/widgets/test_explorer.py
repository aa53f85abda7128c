from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.linear_model import LogisticRegression

import rejectwidgets as rw
from rejectwidgets.widgets.parts.theme import PALETTE
from tests.widgets.page import find, markup, words


@pytest.fixture
def study():
    model = rw.RejectClassifier(n_prototypes=1, random_state=0)
    return rw.Study(rw.example("two_gaussians"), "label", model=model).train()


def pixels(explorer):
    return np.array(Image.open(BytesIO(explorer._plot.regions.image.value)))


def send(mark, **event):
    mark._handle_custom_msg(event, [])


@pytest.mark.parametrize("theta", [0.2, 0.1])
def test_the_band_is_where_the_closed_form_puts_it(theta):
    frame = rw.example("two_gaussians", n_rows=20_000)
    study = rw.Study(frame, "label", model=LogisticRegression()).train()
    explorer = rw.RegionExplorer(study)
    find(explorer, "θ").value = theta
    middle_row = pixels(explorer)[120]
    band = np.linspace(*explorer._plot.regions.x, len(middle_row))[middle_row >= len(PALETTE)]
    edge = np.log((1 - theta) / theta) / 2
    assert (band.min(), band.max()) == pytest.approx((-edge, edge), abs=0.06)
    assert "a stratified 1,000 of all 20,000 rows" in words(explorer)


def test_points_are_marked_by_outcome(study):
    explorer = rw.RegionExplorer(study)
    find(explorer, "Rows").value = "test"
    decisions, plot = study.decisions(), explorer._plot
    rejected, right = decisions["rejected"], decisions["label"] == study.truth()
    marks = {plot.dots: slice(None), plot.rejected: rejected, plot.wrong: ~right & ~rejected}
    for mark, rows in marks.items():
        np.testing.assert_allclose(mark.x, study.rows()["x1"][rows])
    assert len({mark.marker for mark in marks}) == 3


def test_a_click_shows_the_posteriors_and_expected_costs(study):
    study.costs = rw.Costs(error=10, reject=1)
    explorer = rw.RegionExplorer(study)
    send(explorer._plot.regions, event="element_click", data={"click_x": 0.3, "click_y": 1.0})
    [[p, q]] = study.model.predict_proba([[0.3, 1.0]])
    expected = f"posterior {p:.3f} {q:.3f} expected cost {10 * q:.3g} {10 * p:.3g} 1 ✓"
    assert expected in words(explorer)


@pytest.mark.parametrize("selection", [(), (3,)])
def test_costs_and_theta_never_run_the_model_for_a_clicked_spot_or_row(
    study, selection, monkeypatch
):
    explorer = rw.RegionExplorer(study)
    send(explorer._plot.regions, event="element_click", data={"click_x": 0.3, "click_y": 1.0})
    study.selection, before, calls = selection, words(explorer), []
    monkeypatch.setattr(study.classifier, "predict_proba", calls.append)
    study.costs, study.theta = rw.Costs(error=10, reject=1), 0.3
    assert not calls and words(explorer) != before


def test_a_dragged_prototype_moves_the_regions_and_training_goes_on_from_there(study):
    explorer = rw.RegionExplorer(study)
    before, earlier_model = pixels(explorer), study.classifier
    send(explorer._plot.prototypes, event="drag_end", index=0, point={"x": -2.5, "y": 2.0})
    np.testing.assert_allclose(study.classifier.prototypes_[0], [-2.5, 2.0], atol=1e-5)
    assert (pixels(explorer) != before).mean() > 0.05
    assert earlier_model.prototypes_[0, 0] > -2
    dragged_cost = study.evaluate("all").cost
    assert study.train().evaluate("all").cost < dragged_cost


def test_far_regions_are_drawn_where_the_option_is_on():
    model = rw.RejectClassifier(n_prototypes=1, outlier_rate=0.05, random_state=0)
    explorer = rw.RegionExplorer(rw.Study(rw.example("blobs"), "label", model=model).train())
    assert pixels(explorer)[[0, 0, -1, -1], [0, -1, 0, -1]].min() >= len(PALETTE)
    assert "far from the data" in words(explorer)


def test_many_features_get_a_plane_and_a_caption():
    study = rw.Study(rw.example("breast_cancer"), "diagnosis").train()
    explorer = rw.RegionExplorer(study)
    assert explorer._plot.x_axis.label == "LDA direction"
    assert "(28) held at their mean" in words(explorer)
    assert not explorer._plot.prototypes.enable_move
    find(explorer, "Plane").value = "features"
    find(explorer, "y").index = 4
    assert explorer._plot.y_axis.label == "mean smoothness"
    assert "held at their medians" in words(explorer)


def test_an_unknown_plane_raises(study):
    with pytest.raises(ValueError, match="'lda', 'pca' or two of"):
        rw.RegionExplorer(study, plane=("x1", "x3"))


@pytest.mark.parametrize(
    "columns",
    [["x1"], ["x1", "constant"], ["x1", "x2", "constant"], ["colour"], ["x1", "colour", "gaps"]],
)
def test_awkward_columns_are_drawn(columns):
    frame = rw.example("blobs", n_rows=200).assign(constant=1.0, colour=["<b>red", "blue"] * 100)
    frame["gaps"] = pd.Series([1.0, 2.0, None, 4.0] * 50)
    explorer = rw.RegionExplorer(rw.Study(frame, "label", columns=columns).train())
    assert explorer.status.value == "" and "<b>red" not in markup(explorer)
    assert len(explorer._plot.dots.x) == 200


def test_scores_have_no_regions():
    explorer = rw.RegionExplorer(rw.Study.from_scores([0, 1] * 5, [0.2, 0.7] * 5))
    assert "no features" in words(explorer)
