"""The app's screens, with no browser. A new Page on the same folder is a reload."""

import errno
import re
from io import BytesIO

import ipywidgets as w
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import rejectwidgets as rw
from rejectwidgets.data import atomic
from rejectwidgets.widgets.app.page import Page
from rejectwidgets.widgets.parts.transfer import Download
from tests.deployment.streams import cases, rule, table
from tests.widgets.page import find, markup, visible, words

PYTHON = re.compile(r"\w=|--\w|\w\.\w+\(|pandas|rw\.")


@pytest.fixture
def visit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pages = []

    def visit(query="", **options):
        for page in pages:
            settled(page)
        pages.append(Page(str(tmp_path / "work"), query, **options))
        return pages[-1]

    yield visit
    for page in pages:
        page.close()


def settled(page):
    for saver in list(page._savers.values()):
        saver.wait()
    return page


def press(page, *buttons):
    for label in buttons:
        find(page, label).click()
        assert not PYTHON.search(words(settled(page))), words(page)


def send(page, label, name, frame):
    content = frame if isinstance(frame, bytes) else frame.to_csv().encode()
    find(page, label).value = ({"name": name, "content": content},)


def tabs_of(page):
    return next(part for part in visible(page) if isinstance(part, w.Tab))


def turn_to(page, title):
    tabs = tabs_of(page)
    tabs.selected_index = tabs.titles.index(title)


def downloaded(page):
    link = [part for part in visible(page) if isinstance(part, Download) and part.name][-1]
    return BytesIO(link.content)


def start_a_study(page):
    press(page, "Learn from my table")
    send(page, "Upload", "loans.csv", table(1000))
    first = find(page, "Open")
    first.click()
    first.click()  # a double click makes one study
    page._study.estimator = LogisticRegression()
    return page._study


def test_the_preview_says_how_many_doubtful_cases_the_capacity_has_no_room_for(visit, tmp_path):
    start_a_study(page := visit()).train()
    press(page, "Put this rule to use")
    send(page, "Send new cases…", "week.csv", cases(600)[0])
    assert "no room" not in words(page)
    find(page, "Most cases to review").value = "30"
    [promised] = re.findall(r"no room for (\d+)", words(page))
    press(page, "Decide and record")
    [deployment] = map(rw.Deployment, tmp_path.glob("work/*/deployment.db"))
    assert deployment.summary()["forced"].tolist() == [int(promised)]


def test_the_whole_loop(visit, tmp_path):
    study = start_a_study(page := visit())
    assert find(page, "Put this rule to use").disabled and "press Train" in words(page)
    study.train()
    press(page, "Put this rule to use")
    [deployment] = map(rw.Deployment, tmp_path.glob("work/*/deployment.db"))
    rows, truth = cases(600)
    send(page, "Send new cases…", "week.csv", rows)
    assert deployment.summary().empty and find(page, "Case ids").value == "ticket"
    find(page, "Most cases to review").value, find(page, "Audit share (%)").value = "9o", "20"
    press(page, "Decide and record")
    assert "not a number" in words(page) and deployment.summary().empty
    find(page, "Most cases to review").value = "400"
    press(page, "Decide and record")
    decided = pd.read_csv(downloaded(page), index_col="ticket")
    assert decided["decision_rejected"].equals(study.model.decide(rows)["rejected"])
    assert set(deployment.queue().index) == set(
        decided.query("decision_rejected | decision_audit").index
    )

    page = visit()
    press(page, "Prepare the decisions")
    assert (
        pd.read_excel(downloaded(page))["decision_audit"].sum()
        == decided["decision_audit"].sum()
        > 0
    )
    send(page, "Send new cases…", "week.csv", more := cases(600, 600)[0].reset_index(drop=True))
    assert find(page, "Batch name").value == "week (2)"
    assert find(page, "Most cases to review").value == "400"
    find(page, "Case ids").label = "none: number the rows"
    press(page, "Decide and record")
    filled_in = pd.read_csv(downloaded(page)).assign(outcome=cases(600, 600)[1].to_numpy())
    assert len(filled_in) == len(more)
    turn_to(page, "Monitor")
    for outcomes in (truth.rename("outcome"), filled_in):
        send(page, "Send outcomes…", "late.csv", outcomes)
        assert "600 new" in words(page)
    first = deployment.rule.id
    press(page, "Retrain")
    press(page := visit(), "Adopt this rule")
    assert deployment.rule.id != first and "decides from the next batch on" in words(page)
    press(page, "Take back the rule", "Yes, take it back")
    assert deployment.rule.id == first


def in_use(visit, tmp_path):
    start_a_study(page := visit()).train()
    press(page, "Put this rule to use")
    [deployment] = map(rw.Deployment, tmp_path.glob("work/*/deployment.db"))
    return page, deployment


def test_a_study_that_is_in_use_replaces_its_rule_or_starts_another_as_asked(visit, tmp_path):
    _, deployment = in_use(visit, tmp_path)
    deployment.decide(cases(100)[0])
    [study] = tmp_path.glob("work/study-*")

    def put_to_use(review_cost, *answers):
        page = visit(f"open={study.name}")
        page._study.costs = rw.Costs(reject=review_cost)
        press(page, "Put this rule to use", *answers)
        return deployment.rule.costs.reject, len(list(tmp_path.glob("work/deployment-*")))

    assert put_to_use(0.2) == put_to_use(0.1, "Cancel") == (0.2, 1)
    assert put_to_use(0.1, "Yes, replace it") == (0.1, 1)
    assert deployment.summary()["cases"].tolist() == [100]
    assert put_to_use(0.3, "Start another") == (0.1, 2)


def test_the_preview_warns_of_a_strange_week_and_is_of_the_rule_that_records(visit, tmp_path):
    page, deployment = in_use(visit, tmp_path)
    rows = cases(600)[0]
    send(page, "Send new cases…", "scaled.csv", rows.assign(x=rows["x"] / 100))
    assert "is usual. The cases have changed. Check the file before" in words(page)
    send(page, "Send new cases…", "week.csv", rows)
    assert "Check the file" not in words(page)
    deployment.adopt(other := rule(costs=rw.Costs(reject=0.05)))
    press(page, "Decide and record")
    n_rejected = other.decide(rows)["rejected"].sum()
    assert deployment.summary().empty and f"{n_rejected} of them for review" in words(page)
    press(page, "Decide and record")
    assert deployment.summary()["rejected"].tolist() == [n_rejected]


def test_the_queue_goes_out_as_a_workbook_and_its_answers_into_the_decisions(visit, tmp_path):
    page, deployment = in_use(visit, tmp_path)
    rows, truth = cases(200)
    decided = deployment.decide(rows, "week", audit=0.2)
    turn_to(page, "Review")
    find(page, "In a spreadsheet").value = True
    press(page, "Prepare the queue")
    sheet = pd.read_excel(downloaded(page), index_col="ticket")
    assert sheet.index.equals(deployment.queue().index) and "decision_label" in sheet
    find(page, "Hide the model's label").value = True
    press(page, "Prepare the queue")
    assert "decision_label" not in pd.read_excel(downloaded(page))

    answers = truth[sheet.index[:5]]
    send(page, "Send answers…", "filled.csv", sheet.assign(answer=answers))
    assert "type your name" in words(page) and deployment.answers().empty
    find(page, "Reviewer").value = "day shift"
    send(page, "Send answers…", "filled.csv", sheet.assign(answer=answers))
    assert "5 new" in words(page) and f"5 of {len(sheet)} answered" in words(page)

    turn_to(page, "Monitor")
    press(page, "Retrain")
    assert "too few" in words(page) and "Data tab" not in words(page)
    turn_to(page, "New cases")
    press(page, "Prepare the decisions")
    final = pd.read_excel(downloaded(page), index_col="ticket")
    expected = answers.combine_first(decided["label"][~decided["rejected"]])
    assert final["decision_final"].dropna().to_dict() == expected.to_dict()
    assert final["decision_reviewer"].dropna().to_dict() == dict.fromkeys(
        answers.index, "day shift"
    )


@pytest.mark.parametrize("column", ["score", "confidence"])
def test_their_own_scores_through_every_tab_a_reload_and_retraining(visit, column):
    def scored(first):
        rows, truth = cases(500, first)
        if column == "score":
            return rows.assign(score=expit(2 * rows["x"])), truth
        right = (rows["x"] > 0) == (truth == "bad")
        return rows.assign(confidence=rows["x"].abs()), right.map({True: "right", False: "wrong"})

    (past, truth), (week, outcomes) = scored(0), scored(500)
    press(page := visit(), "Use my model's scores")
    send(page, "Upload", "log.csv", past.assign(outcome=truth))
    press(page, "Open")
    decisions, page = page._study.decisions(), visit()
    assert page._study.decisions().equals(decisions)
    for title in tabs_of(page).titles[:-1]:  # Export shows code, on purpose
        turn_to(page, title)
        assert not PYTHON.search(words(page)) and "rw-error" not in markup(page), words(page)
    press(page, "Put this rule to use")
    week.loc[500, column] = None
    send(page, "Send new cases…", "week.csv", week)
    press(page, "Decide and record")
    assert pd.read_csv(downloaded(page))["decision_rejected"][0]
    turn_to(page, "Monitor")
    send(page, "Send outcomes…", "late.csv", outcomes.rename("outcome"))
    press(page, "Retrain", "Adopt this rule")
    assert not find(page, "Take back the rule").disabled


def test_an_upload_goes_with_the_last_study_of_it(visit, tmp_path):
    start_a_study(page := visit())
    turn_to(page, "Data")
    press(page, "Open", "My work")
    for title in ("loans.csv (2)", "loans.csv"):
        assert len(list(tmp_path.glob("work/uploads/*/loans.csv"))) == 1
        press(page, title, "Cancel", title, "Yes, delete")
    assert str(tmp_path / "work") in words(page)
    assert {path.name for path in tmp_path.rglob("*") if path.is_file()} == {"key", "place.txt"}


def test_a_half_trained_model_is_not_put_to_use_after_a_reload(visit):
    study = start_a_study(visit())
    study.estimator = rw.RejectClassifier(n_prototypes=1, max_epochs=5)
    while not study.trained:
        study.training.step()
    page = visit()
    assert "half trained" in words(page) and find(page, "Put this rule to use").disabled


def test_a_failure_to_save_is_said_and_leaving_asks_first(visit, monkeypatch):
    study = start_a_study(page := visit())
    settled(page)

    def fsync(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as full:
        full.setattr(atomic.os, "fsync", fsync)
        study.costs = rw.Costs(reject=0.1)
        assert "Your last change is not saved" in words(settled(page))
        find(page, "My work").click()
        find(page, "Cancel").click()
    press(page, "Try again")
    assert "not saved" not in words(page) and visit()._study.costs.reject == 0.1


def test_the_commands_file_leads_back_to_its_study_until_it_changes(visit, tmp_path):
    table(300).to_csv(file := str(tmp_path / "loans.csv"))
    press(page := visit("file=1", file=file), "Open")
    page._study.costs = rw.Costs(reject=0.1)
    assert visit("file=1", file=file)._study.costs.reject == 0.1
    table(310).to_csv(file)
    assert "310 rows" in words(visit("file=1", file=file))


def test_a_deployment_is_uploaded_as_a_copy_or_used_where_it_is(visit, tmp_path):
    deployment = rw.Deployment(tmp_path / "desk.db", rule())
    deployment.decide(cases(100)[0])
    press(page := visit(), "Learn from my table")
    send(page, "Upload", "cut.db", deployment.path.read_bytes()[:5000])
    assert "damaged" in words(page) and not list(tmp_path.glob("work/deployment*"))
    send(page, "Upload", "sent.db", deployment.path.read_bytes())
    assert "review the cases that wait" in words(page)
    page = visit("file=1", file=str(deployment.path))
    turn_to(page, "Monitor")
    (session := deployment.review()).start()
    assert session.case.id == deployment.queue().index[0]  # the page has claimed none
    press(page, "My work", "desk.db", "Yes, delete")
    assert deployment.path.exists()


def test_damaged_or_deleted_work_leads_to_the_first_page(visit, tmp_path):
    start_a_study(page := visit())
    settled(page)
    next(tmp_path.glob("work/*/dataset-*")).write_bytes(b"PK")
    page = visit()
    assert "damaged" in words(page) and find(page, "Try an example")
    assert "has been deleted" in words(visit("open=../.."))
