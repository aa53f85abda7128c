import pytest

from rejectwidgets.deployment.database import Database
from rejectwidgets.deployment.truth import known_truths
from tests.deployment.streams import cases, work


def known(deployment, first_batch=0):
    with Database(deployment.path).reading() as connection:
        return known_truths(connection, first_batch)


def test_only_a_batch_that_was_audited_and_answered_is_a_sample(deployment):
    assert known(deployment).empty
    decided, truth = work(deployment, 500, 0, audit=0.2)
    deployment.record(truth[~decided["rejected"] & ~decided["audit"]].head(3))  # complaints
    work(deployment, 500, 500)
    rows, truth = cases(500, 1000)
    deployment.decide(rows, audit=0.2)
    deployment.record(truth[deployment.queue(limit=70).index])
    batches = known(deployment).groupby("batch")
    assert batches["sampled"].all().to_dict() == {1: True, 2: False, 3: False}
    assert batches["weight"].sum()[1] == pytest.approx(500)
    assert known(deployment)["weight"].isna().sum() == 3
    assert set(known(deployment, 3)["batch"]) == {3}
