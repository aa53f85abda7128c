"""Real processes on one file: at once, and killed."""

import multiprocessing
import os
import shutil
import signal
import sqlite3
from contextlib import closing

import pytest

import rejectwidgets as rw
from tests.deployment import processes
from tests.deployment.streams import cases
from tests.deployment.test_schema_1 import FOLDER

pytestmark = pytest.mark.skipif(os.name != "posix", reason="It forks, and sends SIGKILL.")


@pytest.fixture(scope="module")
def context():
    """Each child is forked from one clean process, which has imported the package once."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["skops.io", "tests.deployment.processes"])
    return context


def exit_codes(context, *calls):
    children = [context.Process(target=call, args=arguments) for call, *arguments in calls]
    for child in children:
        child.start()
    for child in children:
        child.join()
    return [child.exitcode for child in children]


def test_two_reviewers_and_two_runs_of_a_nightly_job_at_once(deployment, context):
    deployment.decide(cases(200)[0], "first")
    path, barrier = deployment.path, context.Barrier(4)
    reviewers = [(processes.review, path, name, 8, barrier) for name in ("one", "other")]
    jobs = 2 * [(processes.decide_nightly, path, 8, barrier)]
    assert exit_codes(context, *reviewers, *jobs) == [0, 0, 0, 0]
    answers, summary = deployment.answers(), deployment.summary()
    assert answers.index.is_unique
    assert answers["reviewer"].value_counts().to_dict() == {"one": 8, "other": 8}
    assert summary["cases"].tolist() == 9 * [200]
    assert len(deployment.queue()) == summary[["rejected", "audited"]].sum().sum() - 16


@pytest.mark.parametrize("action", ["decide", "record"])
def test_a_process_killed_mid_write_loses_no_answer_and_leaves_no_half(deployment, context, action):
    deployment.decide(cases(5000)[0], "first")
    path, waiting = deployment.path, deployment.queue().index
    size = path.stat().st_size
    assert exit_codes(context, (processes.die_at_commit, path, action)) == [-signal.SIGKILL]
    assert path.stat().st_size > size + 100_000  # the file itself was half written

    deployment = rw.Deployment(path)
    assert deployment.answers()["label"].to_dict() == {waiting[0]: "bad"}
    assert deployment.summary()["answered"].to_dict() == {"first": 1}
    assert deployment.queue().index.equals(waiting[1:])
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert not deployment.decide(cases(20_000, 10_000)[0], "large", audit=0.1).attrs["repeat"]


@pytest.mark.parametrize("last_words", ["INSERT INTO batches", "DROP TABLE old_rules", "COMMIT"])
def test_an_upgrade_that_is_killed_leaves_schema_1_whole(tmp_path, context, last_words):
    path, original = shutil.copy(FOLDER / "desk.db", tmp_path), (FOLDER / "desk.db").read_bytes()
    assert exit_codes(context, (processes.die_upgrading, path, last_words)) == [-signal.SIGKILL]
    assert (tmp_path / "desk.db").read_bytes() != original
    with closing(sqlite3.connect(path)) as killed, closing(sqlite3.connect(":memory:")) as before:
        before.deserialize(original)
        assert list(killed.iterdump()) == list(before.iterdump())
    assert exit_codes(context, *2 * [(rw.Deployment, path)]) == [0, 0]
    assert rw.Deployment(path).summary()["answered"].tolist() == [63, 0]


def test_ctrl_c_stops_a_wait_for_the_lock(deployment, context):
    assert exit_codes(context, (processes.interrupt_a_wait, deployment.path)) == [0]
