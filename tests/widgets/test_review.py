import re
import sqlite3
from contextlib import closing

import pandas as pd
import pytest
from ipywidgets.widgets.widget import _instances
from sklearn.linear_model import LogisticRegression

import rejectwidgets as rw
from rejectwidgets.widgets.parts.shortcuts import digit_keys
from tests.deployment.streams import cases, rule, rule_for_scores
from tests.widgets.page import find, markup, words


@pytest.fixture
def deployment(tmp_path):
    deployment = rw.Deployment(tmp_path / "desk.db", rule=rule())
    deployment.decide(cases(20)[0].assign(note="<b>late</b> " * 30), "monday", audit=0.3)
    return deployment


def test_answer_skip_and_undo(deployment):
    order, view = deployment.queue().index.tolist(), rw.Review(deployment, reviewer="day")
    assert view.case == order[0] and find(view, "Undo").disabled
    assert markup(view).count("&lt;b&gt;late&lt;/b&gt;") == 30
    find(view, "bad").click()
    assert rw.Deployment(deployment.path).answers()["label"].to_dict() == {order[0]: "bad"}
    find(view, "Skip").click()
    assert view.case == order[2]
    for case in order[1::-1]:
        find(view, "Undo").click()
        assert view.case == case
    assert deployment.queue().index.tolist() == order
    find(view, "good").click()
    history = deployment.answers()
    assert history["label"].fillna("undone").tolist() == ["bad", "undone", "good"]
    assert set(history["reviewer"]) == {"day"}


def test_skipped_and_new_cases_come_on_request(deployment):
    view = rw.Review(deployment)
    skipped = view.case
    find(view, "Skip").click()
    while view.case is not None:
        find(view, "good").click()
    assert "you skipped" in words(view) and find(view, "good").disabled
    find(view, "Look for more").click()
    assert view.case == skipped
    find(view, "good").click()
    assert "No case is waiting" in words(view)


def test_two_reviewers_never_hold_one_case_and_one_who_leaves_frees_it(deployment, monkeypatch):
    order = deployment.queue().index.tolist()
    one, other = rw.Review(deployment), rw.Review(rw.Deployment(deployment.path))
    find(one, "Skip").click()
    find(other, "good").click()
    assert (one.case, other.case) == (order[2], order[0])
    find(one, "Undo").click()
    assert one.case == order[2] and "Someone else" in words(one)
    other.close()
    monkeypatch.setattr("rejectwidgets.deployment.review.CLAIM_SECONDS", -1)
    assert rw.Review(deployment).case == order[0] == rw.Review(deployment).case


def test_undo_leaves_a_later_correction_alone(deployment):
    view = rw.Review(deployment)
    case = view.case
    find(view, "good").click()
    deployment.record({case: "bad"})
    find(view, "Undo").click()
    assert deployment.answers()["label"].tolist() == ["good", "bad"]


def test_an_answer_that_cannot_be_written_keeps_its_case_on_screen(deployment, monkeypatch):
    view = rw.Review(deployment)
    case = view.case
    monkeypatch.setattr("rejectwidgets.deployment.database.WAIT_SECONDS", 0)
    with closing(sqlite3.connect(deployment.path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        find(view, "good").click()
    assert view.case == case and "locked" in words(view) and "Saved" not in words(view)
    find(view, "good").click()
    assert deployment.answers().index.tolist() == [case]


def test_audits_look_like_the_others(tmp_path):
    frame = rw.example("blobs", n_rows=2000)
    model = rw.Study(frame, "label", model=LogisticRegression()).train().model
    deployment = rw.Deployment(tmp_path / "d.db", rule=model)
    decided = deployment.decide(rw.example("blobs", n_rows=25, random_state=1), audit=0.3)
    view, forms = rw.Review(deployment), {False: set(), True: set()}
    while view.case is not None:
        page = words(view).split("Case ")[1]
        assert re.search(r"Shortlist: \w", page)
        forms[decided["audit"][view.case]] |= set(re.findall("[A-Za-z%]{2,}|%", page))
        find(view, "a").click()
    first_only = {"Click", "anywhere", "here", "and", "the", "keys", "on", "buttons", "work"}
    assert forms[True] - first_only == forms[False] - first_only != set()


def test_blind_hides_all_that_the_model_says(deployment, tmp_path):
    view = rw.Review(deployment, blind=True)
    assert "model says" not in words(view) and "<svg" not in markup(view)
    find(view, "Hide the model's label").value = False
    assert "model says" in words(view) and "<svg" in markup(view)
    scored = rw.Deployment(tmp_path / "scores.db", rule=rule_for_scores())
    scored.decide(pd.DataFrame({"p": [0.4321], "amount": 12345.67}))
    page = words(rw.Review(scored, blind=True))
    assert "12345.67" in page and "0.4321" not in page


def test_keys():
    assert digit_keys(["bad", "good"]) == digit_keys([-1, 1]) == digit_keys([5, 10]) == ["1", "2"]
    assert digit_keys(range(10)) == list("0123456789")
    assert digit_keys("abcdefghijkl")[::11] == ["01", "12"]


def test_closing_frees_every_comm(deployment):
    before = set(_instances)
    rw.Review(deployment).close()
    assert set(_instances) <= before


def test_none_of_these_is_an_answer(deployment):
    view = rw.Review(deployment)
    case = view.case
    find(view, "None of these").click()
    assert deployment.answers()["label"].to_dict() == {case: "none of these"}
    assert f"case {case} is none of these" in words(view)
