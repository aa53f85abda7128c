"""The explorer's brush, its models side by side, and Bayes' rule."""

from io import BytesIO

import ipywidgets as w
import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.naive_bayes import GaussianNB

import rejectwidgets as rw
from tests.widgets.page import find, visible, words
from tests.widgets.test_explorer import at, pixels, points, send

CLOUD = np.random.default_rng(0).normal(scale=0.2, size=(20, 2))


@pytest.fixture
def study():
    return rw.Study(rw.example("two_gaussians", n_rows=200), "label", model=GaussianNB()).train()


def use(explorer, tool, *spots):
    [tools] = [part for part in visible(explorer) if isinstance(part, w.ToggleButtons)]
    tools.label = tool
    send(
        explorer, "stroke", id=1, spots=np.reshape(at(explorer, *spots), (-1, 2)), reach=[0.1, 0.1]
    )
    assert explorer.status.value == ""


def test_from_nothing_to_three_classes_and_a_file():
    explorer = rw.RegionExplorer()
    study, window = explorer.study, explorer._plot.window
    study.estimator = GaussianNB()
    assert "Paint at least five" in words(explorer) and explorer.status.value == ""
    for tool, centre in (("a", [-2, 0]), ("b", [2, 0]), ("New class", [0, 2])):
        use(explorer, tool, *CLOUD + centre)
    assert study.model.decide([[-2, 0], [2, 0], [0, 2]])["label"].tolist() == [*"abc"]
    assert "Of 60 points" in words(explorer) and explorer._plot.window == window
    find(explorer, "Paste or save points").value = True
    saved = rw.read_table(BytesIO(explorer._paint._file.content))
    assert saved.to_numpy().tolist() == study.rows("all").to_numpy().tolist()


def test_the_eraser_takes_the_undrawn_rows_too_and_undo_restores_the_picture():
    frame = rw.example("two_gaussians", n_rows=3000)
    explorer = rw.RegionExplorer(rw.Study(frame, "label", model=GaussianNB()).train())
    find(explorer, "Draw points").value = True
    before, reach = pixels(explorer), 0.1 * explorer._plot.window.size
    use(explorer, "Eraser", [0.5, 0])
    spared = np.hypot(*((frame[["x1", "x2"]] - [0.5, 0]) / reach).T.to_numpy()) > 1
    assert explorer.study.rows("all").equals(frame[spared])
    assert (pixels(explorer) != before).any() and "Bayes" not in words(explorer)
    find(explorer, "Undo").click()
    assert (pixels(explorer) == before).all() and "Bayes" in words(explorer)


@pytest.mark.parametrize("form", ["{}\t{}\t{}", "{},{},{}", "{} {} {}"])
@pytest.mark.parametrize("head", [[], [("height", "weight", "kind")]])
def test_pasted_rows_start_a_table(form, head):
    explorer = rw.RegionExplorer()
    explorer.study.estimator = GaussianNB()
    rows = [(150.5 + i, 50.25 + i % 7, "<b>tall" if i > 9 else "short") for i in range(20)]
    find(explorer, "Paste or save points").value = True
    find(explorer, "Paste here").value = "\n".join(form.format(*row) for row in head + rows)
    find(explorer, "Add these rows").click()
    table = explorer.study.rows("all")
    assert explorer.status.value == "" and explorer.study.trained
    assert table.to_numpy().tolist() == [*map(list, rows)] and len(points(explorer)) == 20
    assert explorer._plot.x_axis.label == ("height" if head else "x1")


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame.set_axis([0, 1, 2], axis=1),
        lambda frame: frame.assign(x1=(9 * frame.x1).astype(int), x2=frame.x2.where(frame.x2 < 1)),
        lambda frame: frame.astype({"x1": str, "label": "category"}).rename(index=str),
    ],
)
def test_a_point_lands_where_it_was_painted_in_any_table_of_two_numbers(change):
    frame = change(rw.example("two_gaussians", n_rows=60))
    explorer = rw.RegionExplorer(rw.Study(frame, frame.columns[2], model=GaussianNB()).train())
    find(explorer, "Draw points").value = True
    use(explorer, "positive", [1, 0.5])
    assert explorer.study.rows("all").iloc[-1].tolist() == [1, 0.5, "positive"]
    assert points(explorer).iloc[-1, :2].tolist() == pytest.approx(at(explorer, [1, 0.5]))


def test_drawing_is_offered_for_two_numbers_alone_and_says_why_a_model_cannot_follow(study):
    wide = rw.RegionExplorer(rw.Study(rw.example("breast_cancer"), "diagnosis"))
    assert wide._paint.toggle not in visible(wide)
    given = rw.RegionExplorer(rw.Study(study.rows("all"), "label", model=study.model))
    find(given, "Draw points").value = True
    assert "came fitted" in words(given) and not find(given, "Draw points").value


@pytest.mark.parametrize("plane", [None, "probabilities"])
def test_models_side_by_side_share_the_window_and_cost_what_compare_says(study, plane):
    explorer = rw.RegionExplorer(study, plane=plane, models=["LDA"])
    find(explorer, "Basis functions").value = True
    study.costs = rw.Costs(reject=0.1)
    send(explorer, "brush", corners=[[0.4, 0.4], [0.6, 0.6]])
    find(explorer, "Zoom in").click()
    costs = rw.compare(study, ["LDA", "Basis functions"])["cost"]
    titles = [pane.plot.figure.title for pane in explorer._panes]
    assert [float(title.split()[-1]) for title in titles] == pytest.approx(costs, abs=5e-4)
    assert {pane.plot.window for pane in explorer._panes} == {explorer._zooms[0]}
    explorer._panes[1].take.click()
    assert study.evaluate().cost == costs["LDA"] and explorer.status.value == ""


def test_every_model_follows_an_edit_and_one_that_fails_says_so(study):
    broken = DummyClassifier(strategy="constant")
    explorer = rw.RegionExplorer(study, models={"same": GaussianNB(), "broken": broken})
    comparison = rw.Comparison(study, ["LDA"]).train()
    find(explorer, "Draw points").value = True
    use(explorer, "negative", *CLOUD + 2)
    own, same, _ = explorer._panes
    assert same.plot.regions.image.value == own.plot.regions.image.value
    assert "It failed" in words(explorer) and "Press Compare to train 1" in words(comparison)
    find(explorer, "Erase all").click()
    assert explorer.status.value == "" and "Paint at least" in words(explorer)
    assert same.plot.regions.image.value == own.plot.regions.image.value
    trainer = rw.Trainer(study)
    assert "too few points" in words(trainer) and find(trainer, "Train").disabled


def test_every_tab_of_a_workbench_follows_new_classes_and_no_points(study):
    bench = rw.Workbench(study)
    tabs, [explorer] = bench._tabs, [v for v in visible(bench) if isinstance(v, rw.RegionExplorer)]

    def tour():
        for index in (*range(len(tabs.children)), 1):
            tabs.selected_index = index
            assert not "".join(v.status.value for v in visible(bench) if isinstance(v, rw.View))

    tour()
    find(explorer, "Draw points").value = True
    use(explorer, "New class", *CLOUD + 2)
    tour()
    tabs.selected_index = tabs.titles.index("Curves")
    assert len(find(bench, "Looking for").options) == 3
    tabs.selected_index = 1
    study.estimator = rw.RejectClassifier()  # whose traces the Trainer draws
    find(explorer, "Erase all").click()
    tour()
    use(explorer, "negative", *CLOUD)
    tour()


def test_an_example_shows_bayes_rule_and_the_gap_to_it(study):
    explorer = rw.RegionExplorer(study)
    assert "The best possible rule costs 0.112 a case on average; this model, 0.0" in words(
        explorer
    )
    study.theta, new = 0.5, rw.example("two_gaussians", n_rows=200_000, random_state=1)
    gap = (study.model.predict(new) != new["label"]).mean() - 0.1121
    assert float(words(explorer).split("this model, ")[1].split()[0]) == pytest.approx(
        gap, abs=0.003
    )
    _, band = explorer._plot.layer.marks["bayes"]
    edges = [explorer._plot.window.spots(np.array(line))[0, 0] for line in band]
    assert edges == pytest.approx([-np.log(2), np.log(2)], abs=0.01)
