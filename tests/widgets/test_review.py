import asyncio
import re
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import ipywidgets as w
import numpy as np
import pandas as pd
import pytest
from ipywidgets.widgets.widget import _instances
from sklearn.linear_model import LogisticRegression

import rejectwidgets as rw
from rejectwidgets.widgets.parts.shortcuts import digit_keys
from tests.deployment.streams import cases, rule, rule_for_scores
from tests.widgets.page import find, markup, type_into, visible, words


@pytest.fixture
def deployment(tmp_path):
    deployment = rw.Deployment(tmp_path / "desk.db", rule=rule())
    deployment.decide(cases(20)[0].assign(note="<b>late</b> " * 30), "monday", audit=0.3)
    return deployment


def desk(deployment, reviewer="day"):
    return rw.Review(deployment, reviewer=reviewer)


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
    view = desk(deployment)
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
    one, other = desk(deployment), desk(rw.Deployment(deployment.path), "night")
    find(one, "Skip").click()
    find(other, "good").click()
    assert (one.case, other.case) == (order[2], order[0])
    find(one, "Undo").click()
    assert one.case == order[2] and "Someone else" in words(one)
    other.close()
    monkeypatch.setattr("rejectwidgets.deployment.review.CLAIM_SECONDS", -1)
    assert desk(deployment).case == order[0] == desk(deployment).case


def test_undo_leaves_a_later_correction_alone(deployment):
    view = desk(deployment)
    case = view.case
    find(view, "good").click()
    deployment.record({case: "bad"})
    find(view, "Undo").click()
    assert deployment.answers()["label"].tolist() == ["good", "bad"]


def test_an_answer_that_cannot_be_written_keeps_its_case_on_screen(deployment, monkeypatch):
    view = desk(deployment)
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
    view, forms = desk(deployment), {False: set(), True: set()}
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
    page = words(rw.Review(scored))  # a score would mark the audits, so it never shows
    assert "12345.67" in page and "0.4321" not in page


def test_keys():
    assert digit_keys(["bad", "good"]) == digit_keys([-1, 1]) == digit_keys([5, 10]) == ["1", "2"]
    assert digit_keys(range(10)) == list("0123456789")
    assert digit_keys("abcdefghijkl")[::11] == ["01", "12"]


def test_closing_frees_every_comm(deployment):
    before = set(_instances)
    desk(deployment).close()
    assert set(_instances) <= before


def test_none_of_these_is_an_answer(deployment):
    view = desk(deployment)
    case = view.case
    find(view, "None of these").click()
    assert deployment.answers()["label"].to_dict() == {case: "none of these"}
    assert f"case {case} is none of these" in words(view)


def test_nothing_is_saved_under_no_name(deployment):
    view = rw.Review(deployment, reviewer=" ")
    case = view.case
    type_into(view, "Note", "odd")
    find(view, "good").click()
    assert deployment.answers().empty and view.case == case and "Nothing was saved" in words(view)
    type_into(view, "Reviewer", " day ")
    find(view, "good").click()
    assert deployment.answers()[["reviewer", "note"]].to_numpy().tolist() == [["day", "odd"]]


def test_undo_names_what_it_undid(deployment):
    view, order = desk(deployment), deployment.queue().index
    for pressed in ("bad", "Skip", "Undo"):
        find(view, pressed).click()
    assert f"Undid the skip of case {order[1]}." in words(view)
    find(view, "Undo").click()
    assert f"Undid your answer bad to case {order[0]}." in words(view)
    assert "Saved" not in words(view)


@pytest.mark.parametrize("mine", ["good", "bad"])
def test_a_colleague_who_answered_meanwhile_is_named_and_undo_keeps_to_that_case(deployment, mine):
    view = desk(deployment)
    first = view.case
    find(view, "bad").click()
    case = view.case
    deployment.record({case: "good"}, reviewer="night")
    before = deployment.summary()
    find(view, mine).click()
    assert f"night answered “good” to case {case} meanwhile" in words(view)
    find(view, "Undo").click()
    standing = deployment.answers().query("latest")
    assert standing["label"].to_dict() == {first: "bad", case: "good"} and view.case == case
    assert deployment.reviewers()["answers"].to_dict() == {"day": 1, "night": 1}
    pd.testing.assert_frame_equal(rw.Deployment(deployment.path).summary(), before)


def test_an_earlier_answer_is_found_by_its_case_corrected_and_undone_step_by_step(deployment):
    view, order = desk(deployment), deployment.queue().index
    find(view, "None of these").click()
    type_into(view, "Find", "999")
    assert "No case has the id '999'" in words(view) and view.case == order[1]
    type_into(view, "Find", f" {order[0]} ")
    assert view.case == order[0] and "day answered “none of these” on 2" in words(view)
    find(view, "Keep the answer").click()
    assert view.case == order[1]
    type_into(view, "Find", str(order[0]))
    find(view, "bad").click()
    assert f"Corrected: case {order[0]} is bad, not none of these" in words(view)
    find(view, "Undo").click()
    assert deployment.answers()["label"].iloc[-1] == "none of these"
    find(view, "Undo").click()
    assert deployment.queue().index.equals(order)


def test_a_reviewer_pages_through_their_own_answers_on_a_new_page(deployment):
    deployment.record(dict.fromkeys(range(12), "good"), reviewer="day")
    deployment.record({11: "bad", 12: "bad"}, reviewer="night")
    view = desk(deployment)
    find(view, "Your answers").value = True
    listed = [b.description for b in visible(view) if (b.tooltip or "").startswith("Open case")]
    assert listed == [f"{case}: good" for case in range(10, 0, -1)]
    find(view, "Earlier").click()
    find(view, "0: good").click()
    find(view, "bad").click()
    assert deployment.answers().query("latest")["label"][0] == "bad"


def test_the_progress_is_a_count_of_the_queue_whoever_answers(deployment):
    view, rng = desk(deployment), np.random.default_rng(0)
    for step in range(16):
        deployment.record({rng.integers(20): rng.choice(["good", "bad"])})
        if step == 5:
            deployment.decide(cases(30, 100)[0], "tuesday")
        find(view, "Undo" if step % 3 == 2 else "bad").click()
        figures = deployment.summary().sum()
        total, waiting = int(figures["rejected"] + figures["audited"]), int(figures["waiting"])
        if "Nothing was undone" not in words(view):
            assert f"{total - waiting} of {total} answered; {waiting} waiting" in words(view)


def test_what_is_at_stake_comes_first_and_render_shows_the_case(tmp_path):
    deployment = rw.Deployment(tmp_path / "d.db", rule=rule(stakes="size"))
    deployment.decide(cases(20)[0].assign(clerk="c").iloc[:, ::-1])
    view = rw.Review(deployment, render=lambda row: w.HTML(f"Mine: {row.name}"))
    assert re.findall('<dt class="rw-note">(.*?)<', markup(view)) == ["size", "shop", "x", "clerk"]
    assert f"Mine: {view.case} All columns" in words(view)


def test_in_a_kernel_a_case_is_claimed_only_while_the_page_says_that_it_is_in_sight(deployment):
    order = deployment.queue().index

    def first_free():
        with closing(deployment.review()) as session:
            session.start()
            return session.case.id

    async def work():
        view = rw.Review(deployment)

        async def tell(**news):
            view._presence._handle_custom_msg(news, [])
            await asyncio.sleep(0)

        assert first_free() == order[0] and "model says" not in words(view)
        await tell(looking=True, anew=True, kept={"reviewer": "day", "blind": True})
        assert first_free() == order[1] and "model says" not in words(view)
        await tell(looking=False)
        assert first_free() == order[0]
        deployment.record({order[0]: "bad"})
        seen = re.search(r'data-shown="(\d+)"', view._heading.value)[1]
        await tell(looking=True, anew=True)
        assert view.case == order[1] and "Someone else" in words(view)
        view._keys._handle_custom_msg({"shown": seen}, [])  # a key for the case that has gone
        find(view, "good").click()
        assert len(deployment.answers()) == 1 and "nothing was saved" in words(view)
        find(view, "good").click()
        assert deployment.answers()["reviewer"][order[1]] == "day"

    asyncio.run(work())


def test_a_claim_runs_out_within_a_minute_unless_it_is_renewed(deployment, monkeypatch):
    clock = SimpleNamespace(time=lambda: now)
    monkeypatch.setattr("rejectwidgets.deployment.review.time", clock)
    now, mine, other = 0, deployment.review("day"), deployment.review("night")
    mine.start()
    for now in range(30, 300, 30):  # noqa: B007
        other.start()
        assert other.case.id != mine.case.id
        mine.look()
    now += 60
    other.start()
    mine.look()
    assert other.case.id == mine.case.id and "Someone else" in mine.notice
