"""What the child processes of test_processes.py do."""

import os
import signal
import sqlite3
import threading
from contextlib import suppress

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


def doom(last_words):
    """Be killed at the first statement that begins so, once something has been written."""
    connect = sqlite3.connect

    def doomed(*arguments, **options):
        def watch(statement):
            if statement.startswith(last_words) and connection.total_changes:
                os.kill(os.getpid(), signal.SIGKILL)

        connection = connect(*arguments, **options)
        connection.execute("PRAGMA cache_size = 1")  # so the changed pages reach the file early
        connection.set_trace_callback(watch)
        return connection

    sqlite3.connect = doomed


def die_upgrading(path, last_words):
    doom(last_words)
    rw.Deployment(path)


def interrupt_a_wait(path):
    """Press Ctrl+C while the lock is held, by a connection that never lets go."""
    deployment, holder = rw.Deployment(path), sqlite3.connect(path)
    holder.execute("BEGIN EXCLUSIVE")
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.alarm(100)  # which kills a process that is deaf, well before its wait is over
    for wait in (deployment.summary, deployment.take_back):
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        with suppress(KeyboardInterrupt):
            wait()


def die_at_commit(path, action):
    """Answer one case, then do `action`, and be killed when all is written but not committed."""
    deployment = rw.Deployment(path)
    session = deployment.review("before the end")
    session.start()
    session.answer("bad")
    doom("COMMIT")
    if action == "decide":
        deployment.decide(cases(20_000, 10_000)[0], "large", audit=0.1)
    else:
        deployment.record(cases(5000)[1].drop(session.steps[0].id))
