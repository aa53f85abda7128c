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


def test_outcomes_are_the_truth_and_a_sample_only_if_nearly_all_came(deployment):
    for first, n_known in ((0, 499), (500, 400)):
        rows, truth = cases(500, first)
        rejected = deployment.decide(rows)["rejected"]
        deployment.record(truth[rejected].map({"good": "bad", "bad": "good"}))
        deployment.record_outcomes(truth[rejected.sort_values(ascending=False).index[:n_known]])
    deployment.record_outcomes({0: "none of these"})
    found = known(deployment).set_index("case_number")
    assert found["truth"][1] is None and found["weight"].notna().all()
    assert found["truth"].loc[501:].tolist() == truth[found.loc[501:].index - 1].tolist()
    assert found.groupby("batch")["sampled"].all().tolist() == [True, False]


def test_a_complaint_about_a_batch_of_one_case_is_no_sample(deployment):
    for case in range(12):
        deployment.decide(cases(1, case)[0].assign(x=3.0))
    deployment.record({4: "good"})
    assert known(deployment)["weight"].isna().all() and not known(deployment)["sampled"].any()
