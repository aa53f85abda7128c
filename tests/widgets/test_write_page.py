import json
import re
from itertools import product

import numpy as np
import pytest
from matplotlib.path import Path
from sklearn.linear_model import LogisticRegression

import rejectwidgets as rw
from rejectwidgets.export.summary import verdict
from rejectwidgets.widgets.page import sliders, writing

ODD = "</script><b>$x"


@pytest.fixture(autouse=True)
def few_frames(monkeypatch):
    monkeypatch.setattr(sliders, "REVIEW_FACTORS", (0.5, 1, 2))
    monkeypatch.setattr(sliders, "ERROR_FACTORS", (1, 4))
    monkeypatch.setattr(sliders, "MOST_STEPS", 2)


def read(study, folder):
    """Return the page, what it says of the study, and each frame by its sliders' labels."""
    rw.write_page(study, folder / "page.html")
    page = (folder / "page.html").read_text("utf-8")
    about, parts = map(json.loads, re.findall(r'json" id="\w+">(.*?)</script>', page))
    places = product(*(slider["labels"] for slider in about["sliders"]))
    frames = ({key: parts[i] for key, i in frame.items()} for frame in about["frames"])
    return page, about, dict(zip(places, frames, strict=True))


def holds(path, spots):
    rings = (re.findall(r"-?\d+", ring) for ring in path.split("M")[1:])
    corners = (np.array(ring, int).reshape(-1, 2).cumsum(axis=0) for ring in rings)
    return sum(Path(ring).contains_points(spots) for ring in corners) % 2 == 1


def test_every_frame_is_the_rule_at_those_costs(tmp_path):
    frame = rw.example("two_gaussians", n_rows=300)
    study = rw.Study(frame, "label", model=LogisticRegression(), positive="positive").train()
    state = study.state
    _, about, frames = read(study, tmp_path)
    assert study.state is state and len(frames) == 6
    for (miss, review), shown in frames.items():
        costs = rw.Costs.from_matrix([[0, 1], [float(miss), 0]], reject=float(review))
        assert shown["answer"] == verdict(rw.evaluate(study.truth(), study.proba(), costs))
        every = rw.evaluate(study.truth("all"), study.proba("all"), costs).cases
        spots, outcomes = np.reshape(shown["spots"], (-1, 2)), np.array([*shown["outcomes"]])
        assert (outcomes == "2").sum() == every["rejected"].sum()
        assert (outcomes == "1").sum() == (every["wrong"] & ~every["rejected"]).sum()
        [band] = [path for _, kind, path in shown["regions"] if kind == 1]
        assert np.mean(holds(band, spots) == (outcomes == "2")) > 0.98
        (_, left), (_, right) = ends = shown["axes"]["ticks"][0][:2]
        places = [line[0] for lines in shown["bayes"] for line in lines]
        x = np.polyval(np.polyfit([at for at, _ in ends], [float(left), float(right)], 1), places)
        m, r = float(miss), float(review)  # the log-odds are 2x
        assert 2 * x == pytest.approx(np.log([1 / m, r / (m - r), (1 - r) / r]), abs=0.1)
    assert [slider["labels"][slider["start"]] for slider in about["sliders"]] == ["1", "0.2"]


def test_it_replays_the_run_and_opens_on_the_present_theta(tmp_path):
    model = rw.RejectClassifier(n_prototypes=1, max_epochs=8, random_state=0)
    study = rw.Study(rw.example("blobs", n_rows=200), "label", model=model).train()
    study.theta = 0.33
    _, _, frames = read(study, tmp_path)
    first, last = (
        frames[f"step {study.training.steps[0].number}", "1", "0.2"],
        frames["done", "1", "0.2"],
    )
    assert last["theta"] == "θ = 0.33" and last["answer"] == verdict(study.evaluate())
    assert first["theta"] == f"θ = {study.training.steps[0].classifier.theta_:.3g}"
    assert len(first["prototypes"]) == 3 and first["prototypes"] != last["prototypes"]


def test_it_holds_only_the_drawn_points_and_text_stays_text(tmp_path):
    frame = rw.example("moons", n_rows=6000).sort_values("label").rename(columns={"x1": ODD})
    frame["label"] = np.where(frame["label"] == frame["label"].iloc[0], ODD, "other")
    frame.index = frame["name"] = [f"patient-{i}" for i in range(6000)]
    study = rw.Study(frame, "label", model=LogisticRegression()).train()
    page, about, frames = read(study, tmp_path)
    assert "patient" not in page and "<b>" not in page and about["classes"][0][0] == ODD
    assert np.bincount(about["truth"]).tolist() == pytest.approx([500, 500], abs=20)
    assert {len(shown["spots"]) for shown in frames.values()} == {2000}


def test_a_large_page_keeps_fewer_positions(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    study = rw.Study.from_scores(rng.integers(5, size=900), rng.dirichlet([0.3] * 5, 900))
    page, _, frames = read(study, tmp_path)
    monkeypatch.setattr(writing, "MOST_BYTES", len(page) - 1000)
    smaller, _, fewer = read(study, tmp_path)
    assert len(smaller) < len(page) - 1000 and fewer["1", "0.2"] == frames["1", "0.2"]


@pytest.mark.parametrize(
    "costs", [rw.Costs(reject=None), rw.Costs(reject=0), rw.Costs(-1, -2, -5), rw.Costs(1, [1, 2])]
)
def test_any_costs_give_a_page(tmp_path, costs):
    study = rw.Study.from_scores([0, 1, 1, 0] * 9, [0.1, 0.9, 0.4, 0.3] * 9, costs=costs)
    _, about, frames = read(study, tmp_path)
    start = tuple(slider["labels"][slider["start"]] for slider in about["sliders"])
    assert frames[start]["answer"] == verdict(study.evaluate()) and frames[start]["regions"]


def test_a_confidence_with_a_reviewer_gives_a_page(tmp_path):
    rng = np.random.default_rng(0)
    score, luck, second = rng.random((3, 400))
    answers = np.where(score < 0.9, second < 0.9, None)  # so reviewing all has no known cost
    study = rw.Study.from_confidence(luck < score, score, reviewer=answers)
    _, _, frames = read(study, tmp_path)
    study.costs = rw.Costs(4, 0.1)
    assert frames["4", "0.1"]["answer"] == verdict(study.evaluate())


def test_an_untrained_study_writes_nothing(tmp_path):
    with pytest.raises(ValueError, match="not trained"):
        rw.write_page(rw.Study(rw.example("moons"), "label"), tmp_path / "page.html")
    assert not list(tmp_path.iterdir())
