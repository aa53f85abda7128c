import base64
import io
import re

import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier

import rejectwidgets as rw
from rejectwidgets.widgets.views import exports
from tests.data.saved_forms import loans
from tests.widgets.page import find, markup, words

FRAME = loans(200).replace({"bad": "=1+1"}).rename(columns={"outcome": "<b>y</b>"})


@pytest.fixture
def study():
    model = rw.RejectClassifier(n_prototypes=1, max_epochs=3, random_state=0)
    return rw.Study(FRAME, "<b>y</b>", model=model, costs=rw.Costs(reject=0.05)).train()


def links(view):
    found = re.findall(r'download="(.*?)" href="data:.*?,(.*?)"', markup(view))
    return {name: io.BytesIO(base64.b64decode(content)) for name, content in found}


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


def test_another_librarys_model_gives_its_rule_alone():
    study = rw.Study(FRAME, "<b>y</b>", model=RandomForestClassifier(5, random_state=0))
    view = rw.Exports(study)
    assert "Train" in words(view)
    study.train()
    assert "RandomForestClassifier is not stored" in words(view)
    rule = rw.load(download(view, "model", "rule.rw"))
    pd.testing.assert_frame_equal(rule.decide(study.proba()), study.decisions())


def test_a_large_file_goes_to_the_folder_and_replaces_nothing(study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(exports, "MOST_LINK_BYTES", 100)
    (tmp_path / "model.rw").write_text("mine")
    view = rw.Exports(study)
    find(view, "Prepare the model").click()
    assert "model-2.rw" in words(view)
    assert rw.load("model-2.rw").theta_ == study.theta
    assert (tmp_path / "model.rw").read_text() == "mine"
