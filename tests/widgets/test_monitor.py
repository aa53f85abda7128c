import bqplot as bq
import ipywidgets as w
import numpy as np
import pytest
from ipywidgets.widgets.widget import _instances

import rejectwidgets as rw
from tests.data.saved_forms import workbook
from tests.deployment.streams import cases, rule, table, work
from tests.widgets.page import find, markup, visible, words

pytestmark = pytest.mark.filterwarnings("ignore:Column")


@pytest.fixture
def deployment(tmp_path):
    deployment = rw.Deployment(tmp_path / "desk.db", rule=rule(), max_risk=0.1)
    for i in range(3):
        work(deployment, 500, 500 * i, audit=0.3, flip=0.4 * (i == 2))
    deployment.decide(cases(500, 1500)[0].assign(size=np.nan), "<i>today</i>", audit=0.3)
    return deployment


def marks(view, axis):
    figures = [part for part in visible(view) if isinstance(part, bq.Figure)]
    [figure] = [figure for figure in figures if figure.axes[1].label == axis]
    return {mark.labels[0]: mark for mark in figure.marks if mark.labels}


def test_it_draws_the_summary_and_shows_the_alarms(deployment):
    view, summary = rw.Monitor(deployment), deployment.summary()
    assert not view.status.value and "<i>today" not in markup(view)
    assert "Alarm. Batch 1000: The risk is above" in words(view)
    assert "Alarm. Batch <i>today</i>: Column 'size' has no value" in words(view)
    risk = marks(view, "risk (%)")
    assert risk["from answers, with 95% interval"].y == pytest.approx(
        100 * summary["risk"].iloc[:3]
    )
    assert risk["audits unanswered"].x.tolist() == [3] and risk["alarm"].x.tolist() == [2]
    assert marks(view, "cost per case")["the model expects"].y == pytest.approx(
        summary["expected_cost"]
    )
    assert marks(view, "review rate (%)")["rejected"].y == pytest.approx(
        100 * summary["reject_rate"]
    )
    assert marks(view, "column moved (%)")["size"].y[-1] == pytest.approx(100)
    find(view, "Batches a point").value = 7
    assert marks(view, "risk (%)")["alarm"].x.tolist() == [0] and not view.status.value


def test_the_audit_plan(deployment):
    view = rw.Monitor(deployment)
    find(view, "To notice a risk of (%)").value = 25
    plan = deployment.audits_needed(0.25)
    assert f"takes {plan['audits_per_batch']:.0f} audits a batch" in words(view)
    find(view, "To notice a risk of (%)").value = 5
    assert "not far enough above" in words(view)
    find(view, "within (batches)").value = 0.5
    assert "whole number" in words(view)


def test_retrain_adopt_and_take_back(deployment):
    view, first = rw.Monitor(deployment, table=table(), target="outcome"), deployment.rule.id
    assert find(view, "Take back the rule").disabled
    find(view, "Answers from batch").value = 500
    find(view, "Retrain").click()
    assert set(view.study.rows("all")["batch"]) == {"table", "500", "1000"}
    assert "a case and reviews" in words(view)
    view.study.theta = 0.1
    find(view, "Adopt this rule").click()
    assert deployment.rule.theta_ == 0.1 and "Alarm. Batch 1000" not in words(view)
    assert deployment.alarms().query("active")["kind"].tolist() == ["missing"]  # still blank
    second = deployment.rule.id
    deployment.adopt(rule(0.12))
    third = deployment.rule.id
    find(view, "Take back the rule").click()
    find(view, "Yes, take it back").click()
    assert "Nothing was changed" in words(view) and deployment.rule.id == third
    for earlier in (second, first):
        find(view, "Take back the rule").click()
        find(view, "Take back the rule").click()
        yes = find(view, "Yes, take it back")
        yes.click()
        yes.click()
        assert deployment.rule.id == earlier
    assert "Alarm. Batch 1000" in words(view)
    find(view, "Restore the rule").click()
    assert deployment.rule.id == second


def test_the_first_table_is_read_as_the_user_says_and_can_be_removed(deployment):
    view = rw.Monitor(deployment)
    cells = [list(table().columns), *table(50).to_numpy().tolist()]
    content = workbook(old=cells[:31], new=cells)
    find(view, "Add the first table…").value = ({"name": "first.xlsx", "content": content},)
    find(view, "Sheet").label = "new"
    assert "The 50 rows of first.xlsx will train too" in words(view)
    find(view, "Remove the table").click()
    find(view, "Retrain").click()
    assert "table" not in set(view.study.rows("all")["batch"])


def test_adopt_takes_the_study_that_the_workbench_shows(deployment):
    view = rw.Monitor(deployment)
    find(view, "Retrain").click()
    first = view.study
    next(part for part in visible(view) if isinstance(part, w.Tab)).selected_index = 0
    [columns] = [part for part in visible(view) if isinstance(part, w.SelectMultiple)]
    columns.value = columns.value[:1]
    find(view, "Open").click()
    assert view.study is not first and view.study.train()
    find(view, "Adopt this rule").click()
    assert deployment.rule.columns == ("x",)


def test_it_follows_a_deployment_from_nothing_and_closes(tmp_path):
    before = set(_instances)
    view = rw.Monitor(deployment := rw.Deployment(tmp_path / "d.db", rule=rule()))
    assert "No batch yet" in words(view)
    for n, expected in ((0, "audits a batch"), (200, "No accepted case has been audited")):
        deployment.decide(cases(n)[0], n)
        find(view, "Refresh").click()
        assert expected in words(view) and not view.status.value
    find(view, "Retrain").click()
    assert "no answers to learn from" in words(view)
    deployment.record(cases(200)[1][deployment.queue().index])
    for _ in range(2):
        find(view, "Retrain").click()
    assert words(view).count("are no fair sample") == 1
    view.close()
    assert set(_instances) <= before


def test_outcomes_are_sent_as_a_file_and_show_the_reviewers_errors(deployment):
    view, answers = rw.Monitor(deployment), deployment.answers()["label"].head(100)
    assert "error rate" not in words(view)

    def send(outcomes):
        content = outcomes.rename("outcome").to_csv().encode()
        find(view, "Send outcomes…").value = ({"name": "late.csv", "content": content},)

    send(answers.replace("bad", "bda"))
    assert "'bda'" in words(view) and not deployment.summary()["outcomes"].any()
    send(answers.mask(np.arange(100) < 20, "none of these"))
    assert "late.csv: 100 new" in words(view) and not view.status.value
    assert "20.0% (13.3% to 28.9%)" in words(view)
