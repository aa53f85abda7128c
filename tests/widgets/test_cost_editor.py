import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import rejectwidgets as rw
from tests.widgets.page import find, markup, words


def trained(frame, **options):
    return rw.Study(frame, "label", model=LogisticRegression(), **options).train()


@pytest.fixture
def study():
    return trained(rw.example("two_gaussians"))


def test_an_edit_sets_theta_and_the_bill_without_retraining(study):
    editor, classifier = rw.CostEditor(study), study.classifier
    find(editor, "error").value = 4
    assert (study.costs, study.theta) == (rw.Costs(error=4), 0.05)
    assert study.classifier is classifier
    decisions = study.decisions()
    paid = np.where(decisions["rejected"], 0.2, 4 * (decisions["label"] != study.truth()))
    assert f"this rule {paid.mean():.3g} " in words(editor)
    assert "always rejecting 0.2 " in words(editor)


def test_the_grid_follows_the_classes_whatever_the_order_of_the_costs(study):
    labels = ["positive", "negative"]
    study.costs = rw.Costs.from_matrix([[0, 5], [1, 0]], reject=[0.4, 0.3], labels=labels)
    editor = rw.CostEditor(study)
    miss = find(editor, "The cost of deciding negative when the truth is positive")
    assert miss.value == 5
    assert find(editor, "The cost of rejecting when the truth is positive").value == 0.4
    miss.value = 7
    table = study.costs.table(labels)
    assert table.matrix.tolist() == [[0, 7], [1, 0]] and table.reject.tolist() == [0.4, 0.3]


@pytest.mark.parametrize(
    ("value", "cause"), [(float("nan"), "NaN or infinite"), (0, "must cost more")]
)
def test_a_bad_cost_is_explained_and_the_last_good_one_stays(study, value, cause):
    editor = rw.CostEditor(study)
    find(editor, "error").value = value
    assert cause in editor.status.value
    assert study.costs == rw.Costs() and find(editor, "error").value == 1
    find(editor, "error").value = 2
    assert editor.status.value == ""


@pytest.mark.parametrize(("reject", "why"), [(0.5, "never pays"), (0, "always pays")])
def test_it_explains_costs_under_which_the_choice_is_idle(study, reject, why):
    editor = rw.CostEditor(study)
    assert why not in words(editor)
    find(editor, "reject").value = reject
    assert why in words(editor)
    assert study.evaluate().coverage == (reject > 0)


def test_the_reject_option_can_be_taken_away_and_given_back(study):
    study.costs = rw.Costs(reject=0.3)
    editor = rw.CostEditor(study)
    find(editor, "may reject").value = False
    assert study.evaluate().coverage == 1
    find(editor, "may reject").value = True
    assert study.costs == rw.Costs(reject=0.3)


def test_two_editors_stay_in_step(study):
    first, second = rw.CostEditor(study), rw.CostEditor(study)
    find(first, "reject").value = 0.1
    assert find(second, "reject").value == 0.1


def test_labels_stay_text():
    frame = rw.example("two_gaussians").replace({"negative": "<img src=x>", "positive": "reject"})
    editor = rw.CostEditor(trained(frame))
    find(editor, "Costs").value = "matrix"
    assert "<img" not in markup(editor) and "<img src=x>" in words(editor)
