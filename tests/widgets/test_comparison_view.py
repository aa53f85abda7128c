import asyncio
import threading

import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

import rejectwidgets as rw
from tests.widgets.page import find, markup, words


@pytest.fixture
def study():
    return rw.Study(rw.example("moons", n_rows=2000), "label", model=LogisticRegression()).train()


def test_it_shows_what_compare_returns_at_the_present_costs(study):
    view = rw.Comparison(study, ["LDA", "QDA", "SVM"])
    find(view, "QDA").value = False
    assert "train 2 models" in words(view)
    find(view, "Compare").click()
    study.costs = rw.Costs(10, 1)
    find(view, "Against").value = "SVM"
    table = rw.compare(study, ["LDA", "SVM"], baseline="SVM")
    assert view._differences.x.tolist() == table["difference"].tolist()
    lda = table.loc["LDA"]
    assert f"<b>+{lda.difference:.3g} (+{lda.low:.3g} to +{lda.high:.3g})</b>" in markup(view)
    assert [len(lines[0].x) > 0 for lines in view._lines.values()] == [True, True, False, True]
    assert find(view, "Compare").disabled


def test_one_press_hands_the_winner_to_the_study_with_no_second_fit(study):
    fits = []

    class Counted(KNeighborsClassifier):
        def fit(self, X, y):
            fits.append(self)
            return super().fit(X, y)

    before = study.classifier
    view = rw.Comparison(study, {"Bayes": GaussianNB(), "kNN": Counted(25)}).train()
    shown = view._rivals.results(["kNN"], "test")["kNN"].report.cost
    assert "Cheapest on these rows: kNN" in words(view)
    find(view, "Use in the study").click()
    assert fits == [study.classifier] and study.evaluate().cost == shown
    assert study.estimator.n_neighbors == 25 and find(view, "Use in the study").disabled
    find(view, "Undo").click()
    assert study.classifier is before
    find(view, "Model").value = "Bayes"
    find(view, "Use in the study").click()
    assert isinstance(study.classifier, GaussianNB)


def test_a_failure_is_shown_beside_the_results(study):
    view = rw.Comparison(study, {"<i>odd": LogisticRegression(C=-1), "fine": GaussianNB()}).train()
    assert "<i>odd: It failed" in words(view)
    assert list(find(view, "Against").options) == ["This study", "fine"]


def test_the_studys_own_model_joins_once_it_is_trained(study):
    study.reset()
    view = rw.Comparison(study, ["LDA"]).train()
    assert "This study" not in words(view)
    study.train()
    assert "This study" in words(view)


def test_a_study_of_scores_is_told_what_it_can_compare():
    study = rw.Study.from_scores([0, 1] * 5, [0.1, 0.7] * 5)
    assert "no train rows" in words(rw.Comparison(study))
    assert "sharper" in words(rw.Comparison(study, {"sharper": [0.1, 0.9] * 5}))


@pytest.mark.parametrize("end", [lambda view: find(view, "Stop").click(), rw.Comparison.close])
def test_training_leaves_the_loop_free_and_ends_when_told(study, end):
    began, release, fits = threading.Event(), threading.Event(), []

    class Slow(GaussianNB):
        def fit(self, X, y):
            fits.append(self)
            began.set()
            release.wait(30)
            return super().fit(X, y)

    async def session():
        view = rw.Comparison(study, {"first": Slow(), "second": Slow()})
        find(view, "Compare").click()
        assert await asyncio.to_thread(began.wait, 30)
        assert "Training first: 1 of 2" in words(view)
        end(view)
        release.set()
        await asyncio.sleep(0.2)
        assert len(asyncio.all_tasks()) == 1

    asyncio.run(session())
    assert len(fits) == 1


@pytest.mark.parametrize("folds", [None, 3])
def test_the_tuning_rows_are_advised_only_where_they_are_not_the_test_rows(folds):
    rows = rw.example("two_gaussians", n_rows=200)
    study = rw.Study(rows, "label", model=LogisticRegression(), folds=folds).train()
    page = words(rw.Comparison(study, ["LDA"]).train())
    assert ("Pick on the tuning rows" in page) == (folds is None)
    assert ("the same rows pick a model and judge it" in page) == (folds is not None)
