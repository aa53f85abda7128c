import pytest
from sklearn.linear_model import LogisticRegression

import rejectwidgets as rw
from tests.widgets.page import find, words


@pytest.fixture
def study():
    return rw.Study(
        rw.example("two_gaussians", n_rows=5000), "label", model=LogisticRegression()
    ).train()


def adopt_button(view, name):
    return find(view, f"Use the θ of this row ({name}) for the study and its model")


@pytest.mark.parametrize(
    ("name", "constraints"),
    [
        ("cheapest", {}),
        ("capacity", {"max_reject_rate": 0.15}),
        ("risk bound", {"max_risk": 0.08, "confidence": 0.9}),
        ("miss bound", {"max_miss_rate": 0.04, "positive": "negative", "confidence": 0.9}),
    ],
)
def test_each_answer_is_marked_and_adopted(study, name, constraints):
    view = rw.ThresholdChooser(study, max_reject_rate=0.15, max_miss_rate=0.04, positive="negative")
    find(view, "at most % wrong").value, find(view, "confidence %").value = 8, 90
    choice = rw.choose_threshold(study.truth("tuning"), study.proba("tuning"), **constraints)
    marks = view._answers[name]
    assert (*marks.on_cost.x, *marks.on_cost.y) == (choice.theta, choice.cost)
    assert (*marks.on_risk.x, *marks.on_risk.y) == (choice.coverage, choice.risk)
    adopt_button(view, name).click()
    assert study.theta == study.model.theta_ == choice.theta
    assert choice.description in words(view)
    assert find(view, "In use") is adopt_button(view, name)
    adopt_button(view, "Bayes").click()
    assert study.theta == 0.2


def test_bayes_replaces_a_capacity_that_has_the_same_theta():
    study = rw.Study.from_scores([0, 1] * 10, [0.01, 0.99] * 10)
    view = rw.ThresholdChooser(study)
    adopt_button(view, "capacity").click()
    assert study.theta == 0.2
    adopt_button(view, "Bayes").click()
    assert study.theta_source == "the Bayes value"


def test_a_guarantee_is_worked_out_again_or_visibly_unmet(study):
    view = rw.ThresholdChooser(study, max_risk=0.08)
    adopt_button(view, "risk bound").click()
    first = study.theta
    study.costs = rw.Costs.from_matrix([[0, 1], [2, 0]], 0.2)
    assert study.theta != first
    assert find(view, "In use") is adopt_button(view, "risk bound")
    study.estimator = LogisticRegression(C=1e-12, l1_ratio=1, solver="liblinear")
    study.train()
    assert "(risk at most 8%, with 95% confidence) is not met" in words(view)
    assert find(view, "Not met") is adopt_button(view, "risk bound")


def test_a_capacity_and_a_guarantee_combine_and_a_new_view_shows_them(study):
    view = rw.ThresholdChooser(study, max_reject_rate=0.4, max_risk=0.09)
    adopt_button(view, "capacity").click()
    adopt_button(view, "risk bound").click()
    assert study.threshold == study.choose_threshold(max_reject_rate=0.4, max_risk=0.09)
    new = rw.ThresholdChooser(study)
    assert (find(new, "at most % reviewed").value, find(new, "at most % wrong").value) == (40, 9)
    in_use = [name for name, row in new._answers.items() if row.adopt.description == "In use"]
    assert in_use == ["capacity", "risk bound"]
    find(new, "Give up the risk bound, and keep the rest of the constraint").click()
    assert study.threshold == study.choose_threshold(max_reject_rate=0.4)


def test_a_question_without_an_answer_says_why_and_leaves_the_others(study):
    view = rw.ThresholdChooser(study, max_risk=0.001)
    find(view, "at most % reviewed").value = 250
    assert "it takes 2,995 accepted rows" in words(view)
    assert "between 0 and 100" in words(view)
    assert [a.adopt.disabled for a in view._answers.values()] == [False, False, True, True, False]


def test_moving_theta_chooses_nothing_again(study, monkeypatch):
    view = rw.ThresholdChooser(study)
    monkeypatch.setattr(rw.Study, "choose_threshold", None)
    study.theta = 0.33
    assert "above this doubt: θ = 0.33" in words(view)
    assert not view.status.value


def test_it_says_why_there_is_nothing_to_choose(study):
    study.costs = rw.Costs(reject=None)
    assert "no reject option" in words(rw.ThresholdChooser(study))
    frame = rw.example("moons", n_rows=100).assign(part=["train", "test"] * 50)
    assert "no tuning rows" in words(rw.ThresholdChooser(rw.Study(frame, "label", split="part")))


@pytest.mark.parametrize(("split", "caveat"), [("group", "independent"), ("time", "later cases")])
def test_groups_and_time_bring_a_caveat(split, caveat):
    frame = rw.example("moons", n_rows=100).assign(visit=range(100))
    study = rw.Study(frame, "label", model=LogisticRegression(), **{split: "visit"}).train()
    assert caveat in words(rw.ThresholdChooser(study))


def buttons(view):
    """Return, for the three limits, what the first button says and whether Drop shows."""
    limits = list(view._answers.values())[2:]
    return [(row.adopt.description, row.drop.layout.visibility is None) for row in limits]


def test_a_limit_shows_as_in_use_whatever_the_fields_ask_for(study):
    study.adopt_threshold(max_reject_rate=0.6, max_risk=0.12)
    view, adopted = rw.ThresholdChooser(study), study.threshold
    find(view, "a θ for each class").value = True
    find(view, "at most % wrong").value = 11
    assert buttons(view) == [("In use", True), ("In use", True), ("Adopt", False)]
    adopt_button(view, "risk bound").click()
    assert study.threshold is adopted
    find(view, "Change from 12%").click()
    assert study.threshold == study.choose_threshold(
        max_reject_rate=0.6, max_risk=0.11, per_class=True
    )


def test_an_unmet_constraint_is_explained_once_and_can_be_dropped_after_retyping(study):
    study.adopt_threshold(max_risk=0.08)
    study.estimator = LogisticRegression(C=1e-12, l1_ratio=1, solver="liblinear")
    view = rw.ThresholdChooser(study.train())
    assert words(view).count("No θ guarantees a risk") == 1
    find(view, "at most % wrong").value = 7
    assert buttons(view)[1] == ("Not met", True)
