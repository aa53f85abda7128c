import io

import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier

import rejectwidgets as rw
from rejectwidgets.widgets.parts.transfer import Download
from tests.data.saved_forms import FORMS, loans
from tests.widgets.page import find, markup, visible, words

FRAME = loans(200).replace({"bad": "=1+1"}).rename(columns={"outcome": "<b>y</b>"})


@pytest.fixture
def study():
    model = rw.RejectClassifier(n_prototypes=1, max_epochs=3, random_state=0)
    return rw.Study(FRAME, "<b>y</b>", model=model, costs=rw.Costs(reject=0.05)).train()


def links(view):
    offered = (part for part in visible(view) if isinstance(part, Download) and part.name)
    return {link.name: io.BytesIO(link.content) for link in offered}


def download(view, what, name):
    find(view, f"Prepare the {what}").click()
    return links(view)[name]


def test_the_queue_of_the_chosen_rows(study):
    view = rw.Exports(study)
    queue = rw.review_queue(study)
    assert f"{len(queue)} of the {len(study.rows())} test rows" in words(view)
    sheet = pd.read_excel(download(view, "queue", "review-queue-test.xlsx"))
    assert sheet["index"].tolist() == queue.index.tolist()
    assert set(sheet["<b>y</b>"]) == {"good", "=1+1"}
    find(view, "Rows").value, find(view, "as").value = "all", "csv"
    assert not links(view)
    table = pd.read_csv(download(view, "queue", "review-queue-all.csv"))
    assert table["case"].tolist() == rw.review_queue(study, "all")["case"].tolist()
    assert set(table["decision_label"]) == {"good", "'=1+1"}
    assert "apostrophe" in words(view)


def test_links_and_code_follow_the_study(study):
    view = rw.Exports(study)
    assert b"test rows" in download(view, "report", "report.html").read()
    find(view, "Prepare the model").click()
    assert set(links(view)) == {"report.html", "model.rw"}
    study.theta = 0.31
    assert not links(view)
    assert "study.theta = 0.31" in words(view)
    model = rw.load(download(view, "model", "model.rw"))
    pd.testing.assert_frame_equal(model.decide(study.rows()), study.decisions())


def test_names_stay_text_in_the_code(study):
    view = rw.Exports(study)
    assert "'<b>y</b>'" in words(view)
    assert "<b>y" not in markup(view)


def test_another_librarys_model_is_saved_whole():
    study = rw.Study(FRAME, "<b>y</b>", model=RandomForestClassifier(5, random_state=0))
    view = rw.Exports(study)
    assert "Train" in words(view)
    study.train()
    rule = rw.load(download(view, "model", "model.rw"))
    pd.testing.assert_frame_equal(rule.decide(study.rows()), study.decisions())


def test_a_model_that_keeps_train_rows_says_so_while_its_link_stands(study):
    view = rw.Exports(study)
    download(view, "model", "model.rw")
    assert "holds train rows" not in words(view)
    study.estimator = KNeighborsClassifier()
    study.train()
    download(view, "model", "model.rw")
    find(view, "Prepare the queue").click()
    assert "holds train rows, which KNeighborsClassifier needs" in words(view)
    study.theta = 0.31
    assert "holds train rows" not in words(view)


def test_the_study_is_saved_trained_or_not(study):
    view = rw.Exports(study)
    assert rw.load(download(view, "study", "workbench.study")).decisions().equals(study.decisions())
    study.estimator = rw.RejectClassifier(n_prototypes=2)
    assert not links(view)
    study.reset()
    copy = rw.load(download(view, "study", "workbench.study"))
    assert (copy.trained, copy.estimator.n_prototypes) == (False, 2)


def decide(view, name, content):
    find(view, "Decide a file").value = ({"name": name, "content": content},)


def test_a_new_file_is_decided_as_the_rule_does_until_the_rule_changes(study):
    view, week = rw.Exports(study), FRAME.drop(columns="<b>y</b>").iloc[::2, ::-1]
    decide(view, "week.csv", week.to_csv(index=False, sep=";", decimal=",").encode())
    for theta in (study.theta, 0.4):
        if theta != study.theta:
            study.theta = theta
            assert not links(view) and "The rule has changed" in words(view)
            find(view, "Decide it again").click()
        decided = pd.read_csv(links(view)["week-decided.csv"], sep=";", decimal=",")
        expected = study.decisions("all")["rejected"].iloc[::2]
        assert decided["decision_rejected"].tolist() == expected.tolist()
        assert f"100 rows, {expected.sum()} of them for review" in words(view)


def test_a_new_file_with_a_fault_says_so_and_the_next_is_decided(study):
    view = rw.Exports(study)
    decide(view, "blank.csv", FRAME.assign(age=None).to_csv(index=False).encode())
    assert "'age' has no value in 200" in words(view)
    decide(view, "short.csv", FRAME.drop(columns="age").to_csv(index=False).encode())
    assert "'age'" in words(view) and not links(view)
    decide(view, "loans.xlsx", FORMS["xlsx"])
    assert len(pd.read_excel(links(view)["loans-decided.xlsx"])) == 40


def test_a_model_that_is_picked_but_not_trained_changes_no_file(study):
    view = rw.Exports(study)
    decide(view, "week.csv", FRAME.to_csv(index=False).encode())
    study.estimator = rw.lecture_classifiers(0)["LDA"]
    assert "trained model (prototype mixture)" in words(view) and "picked LDA" in words(view)
    assert "The rule has changed" not in words(view) and "week-decided.csv" in links(view)
    study.train()
    assert "trained model (LDA)" in words(view) and "The rule has changed" in words(view)


def test_the_page_is_a_download(tmp_path):
    study = rw.Study.from_scores([0, 1] * 9, [0.2, 0.6] * 9, costs=rw.Costs(reject=None))
    rw.write_page(study, tmp_path / "page.html")
    page = download(rw.Exports(study), "page", "page.html")
    assert page.read() == (tmp_path / "page.html").read_bytes()
