import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect
from sklearn.linear_model import LogisticRegression

import rejectwidgets as rw
from tests.browser.lab import button, enter, until
from tests.deployment.streams import cases, rule, table, work


def filled(path):
    """A deployment with an alarm, and a batch that waits."""
    deployment = rw.Deployment(path, rule=rule(), max_risk=0.1)
    work(deployment, 1000, 0, audit=0.3, flip=0.3)
    deployment.decide(table(60).rename(index="T{}".format), "today", audit=0.2)
    return deployment


def test_review_by_keyboard_and_by_mouse(notebook, tmp_path):
    deployment = filled(tmp_path / "desk.db")
    order, keys = deployment.queue().index, notebook.page.keyboard
    view = notebook.run(f"rw.Review(rw.Deployment({str(deployment.path)!r}))")

    def shows(position):
        expect(view).to_contain_text(f"Case {order[position]} of batch today")
        expect(view.locator(".rw-waiting")).to_have_count(0)

    expect(view.locator(".rw-Review")).to_have_attribute("data-lm-suppress-shortcuts", "true")
    expect(view).to_contain_text("The model says")
    enter(view, "Reviewer", "shift 12")  # typing answers nothing, and Enter frees the keys
    expect(view).not_to_contain_text("Type your name")
    for key, position in (("1", 1), ("s", 2), ("2", 3), ("u", 2)):
        keys.press(key)
        shows(position)
    expect(view).to_be_visible()  # JupyterLab didn't take the digits for its own commands
    view.get_by_role("button", name="good").dblclick()
    shows(3)
    with closing(sqlite3.connect(deployment.path)) as job:
        job.execute("BEGIN EXCLUSIVE")  # so the kernel can't reply to an impatient reviewer
        for key in "1222":
            keys.press(key)
    shows(4)
    keys.down("2")
    shows(5)
    keys.down("2")  # still held
    keys.up("2")
    keys.press("s")
    shows(6)
    answers = deployment.answers().query("reviewer == 'shift 12' and latest")["label"]
    assert answers.to_dict() == dict(zip(order[[0, 2, 3, 4]], ["bad", "good"] * 2, strict=True))
    view.get_by_label("Hide the model's label").check()
    expect(view).not_to_contain_text("The model says")
    view.get_by_text("of batch today").click()
    keys.press("n")
    expect(view).to_contain_text(f"Saved: case {order[6]} is none of these.")


def test_twelve_labels_take_two_digits(notebook, tmp_path):
    frame = table(600).assign(outcome=lambda rows: "queue " + (rows.index % 12 + 10).astype(str))
    model = rw.Study(frame, "outcome", model=LogisticRegression()).train().model
    deployment = rw.Deployment(tmp_path / "desk.db", rule=model)
    deployment.decide(frame.head(1))
    view = notebook.run(f"rw.Review(rw.Deployment({str(deployment.path)!r}), reviewer='day')")
    expect(view.locator(".rw-Review")).to_have_attribute("data-lm-suppress-shortcuts", "true")
    view.get_by_text("Shortlist").click()
    notebook.page.keyboard.type("1911")  # there is no 19
    expect(view).to_contain_text("Saved: case 0 is queue 20.")
    expect(view).to_contain_text("No case is waiting")


@pytest.mark.filterwarnings("ignore:Column")
def test_the_monitor_plans_retrains_adopts_and_takes_back(notebook, tmp_path):
    deployment = filled(tmp_path / "desk.db")
    first = deployment.rule.id
    table(500).to_excel(tmp_path / "first.xlsx", index=False)
    view = notebook.run(f"rw.Monitor(rw.Deployment({str(deployment.path)!r}))")
    expect(view.get_by_role("alert")).to_contain_text("The risk is above the bound of 10%")
    expect(view.locator(".bqplot .object_grp")).to_have_count(5)  # 2 estimates, 2 gaps, an alarm
    enter(view, "To notice a risk of (%)", "2o")
    expect(view).to_contain_text("not a number")
    enter(view, "To notice a risk of (%)", "17,5")
    expect(view).to_contain_text(
        f"{deployment.audits_needed(0.175)['audits_per_batch']:.0f} audits"
    )
    view.locator("input[type=file]").last.set_input_files(tmp_path / "first.xlsx")
    expect(view).to_contain_text("The 500 rows of first.xlsx will train too")
    button(view, "Retrain").click()
    button(view, "Adopt this rule").click()
    expect(view).to_contain_text("No alarm is active")
    assert deployment.rule.id != first
    button(view, "Take back the rule").dblclick()
    button(view, "Yes, take it back").click()
    until(lambda: deployment.rule.id == first, "the first rule")
    expect(view.get_by_role("alert")).to_contain_text("The risk is above")


def test_the_monitor_takes_outcomes(notebook, tmp_path):
    deployment = filled(tmp_path / "desk.db")
    cases(1000)[1].rename("outcome").to_csv(tmp_path / "late.csv")
    view = notebook.run(f"rw.Monitor(rw.Deployment({str(deployment.path)!r}))")
    view.locator("input[type=file]").first.set_input_files(tmp_path / "late.csv")
    expect(view).to_contain_text("Outcomes of late.csv: 1,000 new")
    expect(view).to_contain_text("error rate (95% interval)")
    expect(view).to_contain_text("No alarm is active")  # it was the reviewers who erred
