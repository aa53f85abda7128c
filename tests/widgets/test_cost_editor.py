import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import rejectwidgets as rw
from tests.widgets.page import (
    costs_by_class,
    costs_shown,
    enter_costs,
    find,
    markup,
    type_into,
    visible,
    words,
)


def trained(frame, **options):
    return rw.Study(frame, "label", model=LogisticRegression(), **options).train()


@pytest.fixture
def study():
    return trained(rw.example("two_gaussians"))


def test_an_edit_sets_theta_and_the_bill_without_retraining(study):
    editor, classifier = rw.CostEditor(study), study.classifier
    find(editor, "wrong answer").value = 4
    assert (study.costs, study.theta) == (rw.Costs(error=4), 0.05)
    assert study.classifier is classifier
    decisions = study.decisions()
    paid = np.where(decisions["rejected"], 0.2, 4 * (decisions["label"] != study.truth()))
    assert f"this rule {paid.mean():.3g} " in words(editor)
    assert "reviewing all 0.2 " in words(editor)


def test_the_grid_follows_the_classes_whatever_the_order_of_the_costs(study):
    labels = ["positive", "negative"]
    study.costs = rw.Costs.from_matrix([[0, 5], [1, 0]], reject=[0.4, 0.3], labels=labels)
    editor = rw.CostEditor(study)
    assert costs_shown(editor) == [["0", "1", "0.3"], ["5", "0", "0.4"]]
    enter_costs(editor, [[0, 1, 0.3], [7, 0, 0.4]])
    table = study.costs.table(labels)
    assert table.matrix.tolist() == [[0, 7], [1, 0]] and table.reject.tolist() == [0.4, 0.3]


@pytest.mark.parametrize(
    ("value", "cause"), [(float("nan"), "NaN or infinite"), (0, "must cost more")]
)
def test_a_bad_cost_is_explained_and_the_last_good_one_stays(study, value, cause):
    editor = rw.CostEditor(study)
    find(editor, "wrong answer").value = value
    assert cause in editor.status.value
    assert study.costs == rw.Costs() and find(editor, "wrong answer").value == 1
    find(editor, "wrong answer").value = 2
    assert editor.status.value == ""


@pytest.mark.parametrize(("reject", "why"), [(0.5, "never pays"), (0, "always pays")])
def test_it_explains_costs_under_which_the_choice_is_idle(study, reject, why):
    editor = rw.CostEditor(study)
    assert why not in words(editor)
    find(editor, "review").value = reject
    assert why in words(editor)
    assert study.evaluate().coverage == (reject > 0)


def test_the_reject_option_can_be_taken_away_and_given_back(study):
    study.costs = rw.Costs(reject=0.3)
    editor = rw.CostEditor(study)
    find(editor, "More costs").value = True
    find(editor, "allow reviews").value = False
    assert study.evaluate().coverage == 1
    find(editor, "allow reviews").value = True
    assert study.costs == rw.Costs(reject=0.3)


def test_two_editors_stay_in_step(study):
    first, second = rw.CostEditor(study), rw.CostEditor(study)
    find(first, "review").value = 0.1
    assert find(second, "review").value == 0.1


def test_labels_stay_text():
    label = '"><img src=x>'
    editor = rw.CostEditor(trained(rw.example("two_gaussians").replace({"negative": label})))
    costs_by_class(editor)
    find(editor, "Where the cost comes from").value = True
    find(editor, "What if the costs are off?").value = True
    assert "<img" not in markup(editor) + editor._grid.markup and label in words(editor)


@pytest.mark.parametrize(
    ("typed", "cost"),
    [("0,5", 0.5), (" 0,125 ", 0.125), ("1.250", 1.25), ("€1.250,50", 1250.5), ("1e3", 1000)],
)
def test_a_cost_is_read_as_people_write_it(study, typed, cost):
    type_into(rw.CostEditor(study), "wrong answer", typed)
    assert study.costs.error == cost


@pytest.mark.parametrize(
    ("field", "typed", "said"),
    [
        ("wrong answer", "", "“wrong answer” is empty"),
        ("review", "abc", "“review” is “abc”, which is not a number"),
        ("wrong answer", "inf", "not a number"),
        ("wrong answer", "5 k", "not a number"),
        ("wrong answer", "1,250", "Type 1250 or 1.25"),
        ("reviewer errs %", "150", "“reviewer errs %” is 150. Type a number from 0 to 100"),
    ],
)
def test_a_slip_is_refused_in_the_words_on_screen(study, field, typed, said):
    editor = rw.CostEditor(study)
    find(editor, "More costs").value = True
    type_into(editor, field, typed)
    assert said in words(editor) and study.costs == rw.Costs()


def as_matrix(study):
    editor = rw.CostEditor(study)
    costs_by_class(editor)
    return editor


def test_a_bad_cell_is_named_and_no_other_is_applied(study):
    editor = as_matrix(study)
    enter_costs(editor, [[0, 3, 0.2], ["", 0, 0.2]])
    assert "deciding negative when the truth is positive is empty" in words(editor)
    assert study.costs == rw.Costs()


@pytest.mark.parametrize(("example", "taken"), [("two_gaussians", False), ("blobs", True)])
def test_a_costly_right_answer_is_pointed_out(example, taken):
    study = trained(rw.example(example))
    editor = as_matrix(study)
    (_, *rest), *others = costs_shown(editor)
    enter_costs(editor, [[9, *rest], *others])
    assert f"truth is {study.classes[0]}, the right label costs 9" in words(editor)
    assert (study.costs != rw.Costs()) == taken


@pytest.mark.parametrize(
    ("clipboard", "at"),
    [
        ("0\t2\t0,5\r\n10\t0\t0,7\r\n", (0, 0)),
        ("$0.00\t$2.00\t$0.50\n$10.00\t$0.00\t$0.70", (0, 0)),
        ("\tpositive\tnegative\treview\npositive\t0\t10\t.7\nnegative\t2\t0\t.5\n", (1, 1)),
        ('"truth\n↓"\tnegative\tpositive\t\nnegative\t0\t2\t.5\npositive\t10\t0\t.7', (0, 0)),
        ("positive\tnegative\treject\n2\t0\t.5\n0\t10\t.7", (0, 0)),
    ],
)
def test_a_matrix_is_pasted_from_a_spreadsheet_in_one_step(study, clipboard, at):
    editor = as_matrix(study)
    enter_costs(editor, costs_shown(editor), pasted=clipboard, at=at)
    assert (study.costs.matrix, study.costs.reject) == (((0, 2), (10, 0)), (0.5, 0.7))
    find(editor, "Undo").click()
    assert study.costs == rw.Costs()


def test_a_column_is_pasted_where_the_cursor_is(study):
    editor = as_matrix(study)
    enter_costs(editor, costs_shown(editor), pasted="0.1\n0.3\n", at=(0, 2))
    assert study.costs == rw.Costs(reject=[0.1, 0.3])


@pytest.mark.parametrize("clipboard", ["0\t3\n1\t0", "\t1\t0\n1\t0\t1\n0\t3\t0"])
def test_classes_that_are_numbers_are_not_taken_for_costs(clipboard):
    study = rw.Study.from_scores([0, 1] * 5, [0.2, 0.7] * 5)
    editor = as_matrix(study)
    enter_costs(editor, costs_shown(editor), pasted=clipboard, at=(0, 0))
    assert study.costs.matrix == ((0, 3), (1, 0))


@pytest.mark.parametrize(
    ("clipboard", "at", "said"),
    [
        ("0\t2\n10\t0", (1, 0), "2 × 2 cells doesn't fit"),
        ("\tno\tyes\nno\t0\t2\nyes\t10\t0", (0, 0), "named ['no', 'yes']"),
        ("0\t2\n10", (0, 0), "deciding positive when the truth is positive is empty"),
        ("0\t2\t1\n10\t0\t1\n3\t3\t1", (0, 0), "3 × 3 cells doesn't fit"),
        ("negative\tpositive\n0\t2\t1\n10\t0\t3", (0, 0), "no name above it"),
    ],
)
def test_a_paste_that_does_not_fit_changes_nothing(study, clipboard, at, said):
    editor = as_matrix(study)
    enter_costs(editor, costs_shown(editor), pasted=clipboard, at=at)
    assert said in words(editor) and study.costs == rw.Costs()


def test_it_leads_with_the_answer_and_four_controls(study):
    editor, report = rw.CostEditor(study), study.evaluate()
    assert words(editor).startswith(f"Decides {report.coverage:.1%} of cases")
    assert len([part for part in visible(editor) if hasattr(part, "disabled")]) == 2 + 4


def test_the_counts_and_their_costs_have_a_cell_each(study):
    editor, report = rw.CostEditor(study), study.evaluate()
    find(editor, "Where the cost comes from").value = True
    (right, wrong), reviews = report.confusion.iloc[0], report.rejected.iloc[0]
    assert f"negative {right} {wrong} {reviews} " in words(editor)
    assert f"negative 0 {wrong / 199:.3g} {0.2 * reviews / 199:.3g} " in words(editor)


def test_the_cells_in_use_change_nothing_and_clear_an_error(study):
    study.costs = rw.Costs(reject=[0.2, 0.2])
    study.theta = 0.3
    editor, state = as_matrix(study), study.state
    enter_costs(editor, [[0, "x", 0.2], [1, 0, 0.2]])
    enter_costs(editor, costs_shown(editor))
    assert study.state is state and not editor.status.value


def test_a_month_of_cases_gives_money_and_people(study):
    editor, report = rw.CostEditor(study), study.evaluate()
    find(editor, "Money and people").value = True
    find(editor, "currency").value = "<b>"
    type_into(editor, "cases a month", "16,800")  # ten people could review them all
    saving = float(f"{16_800 * (report.never_reject_cost - report.cost):.3g}")
    assert words(editor).startswith(f"Saves <b>{saving:,.0f} a month")
    assert f"{10 * (1 - report.coverage):.2g} people" in words(editor)
    assert "<b>" not in markup(editor)
    find(editor, "reviewers").value = 1
    assert study.threshold == study.choose_threshold(max_reject_rate=0.1)
    find(editor, "No limit").click()
    assert study.theta_source == "the Bayes value"


@pytest.mark.parametrize("reject", [0.2, 0, 5, None])
def test_everything_unfolds_at_any_cost_of_a_review(reject):
    study = trained(rw.example("blobs", n_rows=200), costs=rw.Costs(reject=reject))
    study.workload = {"cases": 300}
    editor = rw.CostEditor(study)
    find(editor, "What if the costs are off?").value = True
    assert "lost if it is double" in words(editor) and not editor.status.value
