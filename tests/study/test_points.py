import asyncio
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

import rejectwidgets as rw
from rejectwidgets.study import points
from rejectwidgets.study.bayes import BayesRule

CLOUD = np.random.default_rng(0).normal(scale=0.3, size=(20, 2))


def blobs(**options):
    options = {"model": GaussianNB()} | options
    return rw.Study(rw.example("blobs", n_rows=90), "label", **options).train()


def paint(study, at, label):
    study.change(points.painted(study.state, CLOUD + at, label), "the stroke")


def test_the_model_that_follows_is_the_one_that_fit_gives_and_one_undo_takes_both_back():
    model = rw.RejectClassifier(n_prototypes=2, covariance="full", max_epochs=5, random_state=0)
    study = blobs(model=model)
    before, seen = study.state, []
    study.observe(lambda change: seen.append(change.new), "classifier")
    paint(study, [4, 4], "a")
    train = study.rows("train")
    fitted = model.fit(train[["x1", "x2"]], train["label"])
    np.testing.assert_allclose(study.classifier.prototypes_, fitted.prototypes_)
    assert len(seen) == 2  # a stand-in and the end, with no crude step between
    for part, rows in before.dataset.parts.items():
        assert set(rows) < set(study.dataset.parts[part])
    study.undo()
    assert study.state is before


def test_a_stroke_that_was_interrupted_is_followed_once_undo_returns_to_it():
    async def paint_twice(study):
        paint(study, [4, 4], "a")
        paint(study, [-4, 4], "b")
        study.undo()
        while study.training.running:
            await asyncio.sleep(0.01)

    asyncio.run(paint_twice(study := blobs()))
    assert study.state.finished and study.classifier.class_count_.sum() == len(study.rows("train"))
    assert len(study.rows("all")) == 110


def test_edits_leave_the_users_frame_and_file_alone_and_keep_the_other_columns(tmp_path):
    frame = rw.example("blobs", n_rows=90).assign(id=2**60 + np.arange(90))
    frame.to_csv(path := tmp_path / "points.csv", index=False)
    copy, content = frame.copy(), path.read_bytes()
    for data in (frame, path):
        study = rw.Study(data, "label", model=GaussianNB(), columns=["x1", "x2"]).train()
        study.selected_rows = [89]
        study.change(points.erased(study.state, np.arange(10)), "the erasing")
        paint(study, [4, 4], "d")
        assert study.rows("all")["id"][:80].astype("int64").tolist() == copy["id"][10:].tolist()
        assert study.classes.tolist() == [*"abcd"] and not study.selected_rows
        assert study.rows("all").index.is_unique
    assert frame.equals(copy) and path.read_bytes() == content


def test_from_nothing_a_model_comes_with_the_second_class():
    study = rw.Study.from_state(points.blank_state())
    study.estimator = GaussianNB()
    paint(study, [-1, 0], "a")
    with pytest.raises(ValueError, match="five points of each class"):
        study.train()
    paint(study, [1, 0], "b")
    assert study.model.decide([[-1, 0], [1, 0]])["label"].tolist() == ["a", "b"]
    assert [len(rows) for rows in study.dataset.parts.values()] == [24, 8, 8]
    study.change(points.erased(study.state, np.arange(40)), "the erasing")
    assert not study.trained and study.warnings == ()


@pytest.mark.parametrize("options", [{"folds": 3}, {"costs": rw.Costs.from_matrix(1 - np.eye(3))}])
def test_every_point_can_be_erased_and_painted_anew(options):
    study = blobs(**options)
    study.change(points.erased(study.state, np.arange(90)), "the erasing")
    for k, label in enumerate("abc"):
        paint(study, [3 * k, 0], label)
    assert study.evaluate().risk == 0 and len(study.dataset.folds) == options.get("folds", 0)


def test_what_an_edit_cannot_know_is_refused_with_a_remedy():
    with pytest.raises(ValueError, match=r"say nothing of \['d'\]"):
        paint(blobs(costs=rw.Costs.from_matrix(1 - np.eye(3))), [0, 0], "d")
    frame = rw.example("blobs", n_rows=90).assign(shop=np.arange(90) // 3)
    with pytest.raises(ValueError, match=r"needs \['shop'\]"):
        paint(rw.Study(frame, "label", group="shop"), [0, 0], "a")


def test_a_paste_goes_by_name_and_a_bad_row_adds_nothing():
    state = blobs().state
    table = pd.DataFrame({"label": ["a", 7], "x2": [1.0, 2.0], "x1": [3.0, 4.0]})
    added = points.pasted(state, table, "b").base.frame.tail(2)
    assert added.to_numpy().tolist() == [[3, 1, "a"], [4, 2, "7"]]
    with pytest.raises(ValueError, match=r"rows \[2\] are not"):
        points.pasted(state, table.assign(x1=[3, "four"]), "b")


def test_edited_points_are_saved_with_the_study_and_its_code_asks_for_that_file(tmp_path):
    paint(study := blobs(), [4, 4], "a")
    rw.save(study, tmp_path / "a.study")
    loaded = rw.load(tmp_path / "a.study")
    pd.testing.assert_frame_equal(loaded.decisions(), study.decisions())
    assert "rw.load('workbench.study')" in rw.reproducing_code(loaded).replace('"', "'")
    rw.save(rw.Study.from_state(points.blank_state()), tmp_path / "b.study")
    assert rw.load(tmp_path / "b.study").dataset.needs_points


@pytest.mark.filterwarnings("ignore:.*saved with other versions")
def test_drawn_points_of_format_3_still_open():
    study = rw.load(Path(__file__).parents[1] / "storage" / "format-3" / "drawn" / "points.study")
    assert study.dataset.edited and study.rows("all").iloc[-1].tolist() == [4, 1, "d"]


@pytest.mark.parametrize("reject", [0.2, 0.05, None])
def test_bayes_cost_and_lines_are_the_closed_forms(reject):
    frame, costs = rw.example("two_gaussians", n_rows=300), rw.Costs(reject=reject)
    study = rw.Study(frame, "label", columns=["x1"], model=LogisticRegression(), costs=costs)
    bayes, fee = BayesRule.of(study.train().state), reject or 0.5

    def cost(low, high):
        wrong = (norm.sf(high + 1) + norm.cdf(low - 1)) / 2
        return wrong + fee * np.diff(norm.cdf([low, high], [[-1], [1]])).mean()

    edge = np.log(1 / fee - 1) / 2
    assert bayes.cost(study.policy) == pytest.approx(cost(-edge, edge), rel=0.002)
    edges = (np.array([-2, 2]) * edge - study.classifier.intercept_) / study.classifier.coef_[0]
    assert bayes.cost_of(study.state) == pytest.approx(cost(*edges), rel=0.005)
    [border], band = bayes.lines(study.policy, (-4, 4.1), (-3, 3))
    assert np.abs(border[:, 0]).max() < 0.005
    assert [line[0, 0] for line in band] == pytest.approx(
        [-edge, edge] if reject else [], abs=0.005
    )


def test_bayes_cost_under_other_priors_and_costs_is_what_many_rows_give():
    costs, priors = rw.Costs.from_matrix([[0, 1], [4, 0]], 0.3), {"lower": 0.8, "upper": 0.2}
    study = rw.Study(rw.example("moons", n_rows=50), "label", costs=costs, priors=priors)
    rows = rw.example("moons", n_rows=100_000)
    report = rw.evaluate(rows["label"], rw.true_posteriors("moons", rows), costs, priors=priors)
    assert BayesRule.of(study.state).cost(study.policy) == pytest.approx(report.cost, rel=0.03)


def test_bayes_rule_is_claimed_only_for_an_examples_own_rows():
    frame = rw.example("two_gaussians", n_rows=400, random_state=3)
    for rows, known in (
        (frame.head(100), True),
        (rw.example("unequal_priors", random_state=None), True),
        (frame.assign(x1=2 * frame.x1), False),
        (frame[frame.x1 > -1], False),
    ):
        assert (BayesRule.of(rw.Study(rows, "label").state) is not None) == known
