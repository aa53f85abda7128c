import numpy as np
import pandas as pd
import pytest

import rejectwidgets as rw
from tests.deployment.streams import cases, rule

OTHER = {"good": "bad", "bad": "good"}


def slipped(truth, share, seed=1):
    return truth.mask(np.random.default_rng(seed).random(len(truth)) < share, truth.map(OTHER))


@pytest.mark.parametrize("declared", [0, 0.1])
def test_the_cost_counts_the_reviewers_errors_and_no_review_is_corrected(tmp_path, declared):
    costs = rw.Costs.from_matrix([[0.1, 5], [1, 0]], reject=[0.3, 0.4], reviewer_error=declared)
    deployment = rw.Deployment(tmp_path / "d.db", rule(costs=costs, stakes="size"))
    rows, truth = cases(1000)
    decided, reviews = deployment.decide(rows, audit=0.1), slipped(truth, 0.3)
    asked = deployment.queue().index
    deployment.record(reviews[asked[::2]], reviewer="day")
    deployment.record(reviews[asked[1::2]])
    answers = deployment.answers()
    assert deployment.record_outcomes(truth.iloc[:400].to_dict()).new == 400
    assert deployment.record_outcomes(truth).unchanged == 400
    assert deployment.answers().equals(answers)

    is_bad, rejected = truth == "bad", decided["rejected"]
    wrong = reviews.where(rejected, decided["label"]) != truth
    right = np.where(is_bad, 0.1, 0)
    cost = np.where(rejected, np.where(is_bad, 0.3, 0.4), right)
    cost += wrong * (np.where(is_bad, 5, 1) * rows["size"] - right)
    figures = deployment.summary().iloc[0]
    assert figures["cost"] == pytest.approx(cost.mean()) and figures["outcomes"] == 1000
    assert figures["risk"] == pytest.approx(wrong[~rejected].mean())
    day = deployment.reviewers().loc["day"]
    assert day["error_rate"] == pytest.approx((reviews != truth)[asked[::2]].mean())
    assert day["error_rate_low"] < 0.3 < day["error_rate_high"]
    assert deployment.reviewers()["checked"].sum() == len(asked)


@pytest.mark.parametrize("missing", ["one", "the declined"])
def test_the_outcomes_that_came_are_used_and_the_rest_bounded(deployment, missing):
    rows, truth = cases(3000, flip=0.4)
    decided = deployment.decide(rows)
    accepted = decided[~decided["rejected"]]
    lost = accepted.index[:1] if missing == "one" else decided.index[decided["label"] == "bad"]
    deployment.record_outcomes(truth.drop(lost))
    figures, wrong = deployment.summary().iloc[0], accepted["label"] != truth[accepted.index]
    unknown = accepted.index.isin(lost)
    assert figures["risk_low"] == pytest.approx((wrong & ~unknown).mean(), abs=0.03)
    assert figures["risk_high"] == pytest.approx((wrong | unknown).mean(), abs=0.03)
    assert missing != "one" or figures["risk"] == pytest.approx(wrong[~unknown].mean())
    assert deployment.alarms()["kind"].tolist() == ["risk"]
    assert f"no outcome or answer: {unknown.sum():,} of" in deployment.warnings[0]


@pytest.mark.parametrize("way", ["record", "record_outcomes"])
def test_complaints_about_batches_of_one_case_are_no_sample(deployment, way):
    for case in range(40):
        deployment.decide(cases(1, case)[0].assign(x=3.0), case)
    getattr(deployment, way)(dict.fromkeys(range(0, 40, 8), "good"))
    figures = deployment.summary(pool=40).iloc[0]
    assert np.isnan(figures["risk"]) and figures["risk_low"] < 0.1
    assert "risk" not in set(deployment.alarms()["kind"])


def test_a_declared_reviewer_error_is_not_laid_on_the_rule(tmp_path):
    model = rule(costs=rw.Costs(error=1, reject=0.1, reviewer_error=0.1))
    deployment, (rows, truth) = rw.Deployment(tmp_path / "d.db", model, max_risk=0.08), cases(9000)
    decided = deployment.decide(rows, audit=0.5)
    deployment.record(slipped(truth, 0.1)[decided["rejected"] | decided["audit"]])
    wrong, figures = decided["label"] != truth, deployment.summary().iloc[0]
    assert figures["risk_low"] < wrong[~decided["rejected"]].mean() < figures["risk_high"] < 0.1
    cost = np.where(decided["rejected"], 0.2, wrong).mean()
    assert figures["cost_low"] < cost < figures["cost_high"] < cost + 0.025
    assert deployment.alarms().empty


def test_many_outcomes_in_any_order_and_over_many_chunks(deployment, monkeypatch, tmp_path):
    monkeypatch.setattr("rejectwidgets.deployment.cases.CHUNK_CELLS", 1)
    monkeypatch.setattr("rejectwidgets.deployment.cases.MOST_LOOKED_UP", 10)
    rows, truth = (part.rename(index="T{}".format) for part in cases(700))
    decided = pd.concat(deployment.decide(part) for part in (rows[:250], rows[250:]))
    truth.sample(frac=1, random_state=0).rename("paid").to_csv(tmp_path / "late.csv")
    assert deployment.record_outcomes(tmp_path / "late.csv").new == 700
    risk = (decided["label"] != truth)[~decided["rejected"]].mean()
    assert deployment.summary(pool=2)["risk"].item() == pytest.approx(risk)
    assert deployment.record_outcomes(truth.tail(3).map(OTHER)).corrected == 3
    assert len(deployment.queue()) == decided["rejected"].sum()


@pytest.mark.parametrize(
    ("outcomes", "words"),
    [
        ({1: "good", 150: "godo"}, "case 150 is 'godo'"),
        ({1: "good", 2: ["bad"]}, "none of the classes"),
        ({1: "good", 999: "bad"}, "No case has the id .*999"),
        (pd.DataFrame({"ticket": [1], "a": ["good"], "b": [0]}), "no column 'outcome'"),
        (["good"], "Series or a dict"),
    ],
)
def test_one_bad_outcome_records_none(deployment, outcomes, words):
    for first in (0, 100):
        deployment.decide(cases(100, first)[0])
    before = deployment.path.read_bytes()
    with pytest.raises((ValueError, TypeError), match=words):
        deployment.record_outcomes(outcomes)
    assert deployment.path.read_bytes() == before
