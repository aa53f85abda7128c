"""What the child processes of test_processes.py do."""

import os
import signal
import sqlite3

import rejectwidgets as rw
from tests.deployment.streams import cases


def review(path, name, count, barrier):
    session = rw.Deployment(path).review(name)
    session.start()
    for _ in range(count):
        barrier.wait(120)  # both hold a case now, and answer at once
        session.answer("good")
    session.close()


def decide_nightly(path, n_batches, barrier):
    deployment = rw.Deployment(path)
    for i in range(1, n_batches + 1):
        barrier.wait(120)
        deployment.decide(cases(200, 1000 * i)[0], f"night {i}", audit=0.1)


def die_at_commit(path, action):
    """Answer one case, then do `action`, and be killed when all is written but not committed."""
    deployment = rw.Deployment(path)
    session = deployment.review("before the end")
    session.start()
    session.answer("bad")
    connect = sqlite3.connect

    def doomed(*arguments, **options):
        def watch(statement):
            if statement == "COMMIT" and connection.total_changes:
                os.kill(os.getpid(), signal.SIGKILL)

        connection = connect(*arguments, **options)
        connection.execute("PRAGMA cache_size = 1")  # so the changed pages reach the file early
        connection.set_trace_callback(watch)
        return connection

    sqlite3.connect = doomed
    if action == "decide":
        deployment.decide(cases(20_000, 10_000)[0], "large", audit=0.1)
    else:
        deployment.record(cases(5000)[1].drop(session.steps[0].case.id))
