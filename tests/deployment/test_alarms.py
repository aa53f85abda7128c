from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression

import rejectwidgets as rw
from rejectwidgets.analysis.threshold import Constraint
from rejectwidgets.deployment.alarms import column_alarms, rate_alarms
from tests.deployment.streams import cases, rule, rule_for_scores, table, work

pytestmark = pytest.mark.filterwarnings("ignore:Column")


def test_a_rise_in_risk_fires_and_stays_until_the_rule_changes(deployment):
    for i in range(8):
        work(deployment, 600, 1000 * i, audit=0.25, flip=0.3 * (i in (4, 5)))
        assert len(deployment.alarms()) == (i >= 4)
    [alarm] = deployment.alarms().itertuples()
    assert (alarm.batch, alarm.kind, alarm.active) == (4000, "risk", True)
    assert alarm.since == 4000
    assert "bound of 10%" in alarm.message and "since batch 4000" in alarm.message
    deployment.adopt(rule(0.08))
    assert not deployment.alarms()["active"].any()
    deployment.take_back()
    assert deployment.alarms()["active"].all()


def test_an_alarm_from_errors_that_were_answered_first_ends_with_the_other_answers(deployment):
    rows, truth = cases(1000)
    decided = deployment.decide(rows, audit=0.3)
    deployment.record(truth[decided["label"] != truth])
    assert deployment.alarms()["kind"].tolist() == ["risk"]
    deployment.record(truth)
    assert deployment.alarms().empty


def test_a_rule_with_no_guarantee_is_held_to_its_tuning_rows(tmp_path):
    tuning = rw.Study(table(), "outcome", model=LogisticRegression()).train().evaluate("tuning")
    accepted = round(600 * tuning.coverage)
    limit = binomtest(round(accepted * tuning.risk), accepted).proportion_ci().high
    deployment = rw.Deployment(tmp_path / "d.db", rule=rule())
    work(deployment, 1000, 0, audit=0.4, flip=0.2)
    assert deployment.summary()["max_risk"].item() == deployment.max_risk == pytest.approx(limit)
    assert "the most that the rule's tuning rows allow" in deployment.alarms()["message"].item()


def test_a_rule_that_knows_of_no_rows_is_held_to_its_first_audits(tmp_path):
    deployment = rw.Deployment(tmp_path / "d.db", rule=replace(rule(), tuning_counts=None))
    assert "states no bound" in deployment.warnings[0] and deployment.max_risk is None
    with pytest.raises(ValueError, match="no bound"):
        deployment.audits_needed(0.5)
    work(deployment, 1000, 0, audit=0.4)
    assert deployment.alarms().empty and not deployment.warnings
    work(deployment, 1000, 1000, audit=0.4, flip=0.2)
    assert "first audits" in deployment.alarms()["message"].item()


def test_a_guarantee_for_each_class_is_watched_in_each(tmp_path):
    study = rw.Study(table(6000), "outcome", model=rule())
    study.adopt_threshold(max_risk=0.1, per_class=True)
    deployment, rows = rw.Deployment(tmp_path / "d.db", rule=study.model), cases(2000)[0]
    answers = deployment.decide(rows, audit=1)["label"]
    answers[answers.index[answers == "bad"][::6]] = "good"  # 17% of one class, and 8% of all
    deployment.record(answers)
    assert "decided as 'bad'" in deployment.alarms()["message"].item()


@pytest.mark.parametrize(
    ("change", "kind", "column"),
    [
        ({"size": np.nan}, "missing", "size"),
        ({"shop": "N"}, "unseen", "shop"),
        ({"size": lambda rows: rows["size"] * 100}, "range", "size"),
        ({"x": lambda rows: rows["x"] / 2}, "reject rate", None),
        ({"x": lambda rows: rows["x"] * 2}, "reject rate", None),
    ],
)
def test_alarms_that_need_no_labels(deployment, change, kind, column):
    deployment.decide(cases(500)[0], "fine")
    deployment.decide(cases(500, 500)[0].assign(**change), "broken")
    alarms = deployment.alarms()
    assert set(alarms["batch"]) == {"broken"} and alarms["active"].all()
    assert alarms.set_index("kind")["column"].fillna("")[kind] == (column or "")
    assert deployment.drift().columns[0] == next(iter(change))
    deployment.decide(cases(500, 1000)[0], "mended")
    assert not deployment.alarms()["active"].any()


def test_the_first_batch_is_held_to_the_reject_rate_of_the_tuning_rows(deployment):
    deployment.decide(cases(500)[0].assign(x=lambda rows: rows["x"] / 3))
    assert deployment.alarms()["kind"].tolist() == ["reject rate"]


@pytest.mark.parametrize(("n_train", "size"), [(300, 5000), (20_000, 100)])
def test_on_unchanged_counts_they_fire_together_in_at_most_5_percent_of_runs(n_train, size):
    rng, faulty = np.random.default_rng(0), [0.002, 0.01, 0.05, 0.3, 0.9]

    def fires():
        tuning = {"tuning_rejected": rng.binomial(n_train // 3, 0.2), "tuning_rows": n_train // 3}
        usual = rng.binomial(n_train, faulty)
        batches = [
            {"number": number, "cases": size, "rejected": rejected, "forced": 0}
            for number, rejected in enumerate(rng.binomial(size, 0.2, 50))
        ]
        alarms = list(rate_alarms(tuning | {"max_reject_rate": 0.2}, batches, set()))
        for batch in batches:
            counts = zip(rng.binomial(size, faulty), usual, strict=True)
            alarms += column_alarms(batch, [("x", "missing", *pair, n_train) for pair in counts])
        return bool(alarms)

    assert np.mean([fires() for _ in range(60)]) <= 0.05


def test_the_audits_needed_and_their_cost(deployment):
    decided = deployment.decide(cases(1000)[0])
    plan = deployment.audits_needed(0.2, batches=2)
    assert plan["cost"] == pytest.approx(0.2 * plan["audits"])
    assert plan["audit"] * (~decided["rejected"]).sum() == pytest.approx(plan["audits"] / 2)
    assert deployment.audits_needed(0.15)["audits"] > 2 * plan["audits"]
    with pytest.raises(ValueError, match="not far enough above the bound of 10%"):
        deployment.audits_needed(0.09)


def test_an_alarm_tells_of_all_the_audits_since_the_rise(deployment):
    work(deployment, 300, 0, audit=0.3)
    parts = [work(deployment, 300, first, audit=0.3, flip=0.5) for first in (1000, 2000, 3000)]
    wrong = pd.concat((d["label"] != truth)[d["audit"]] for d, truth in parts)
    [alarm] = deployment.alarms().itertuples()
    assert alarm.batch == 1000 and f"{wrong.sum()} of {len(wrong)} audits" in alarm.message


def test_a_blank_column_keeps_its_alarm_under_a_rule_that_was_trained_on_it(deployment):
    def decide(first, **change):
        deployment.decide(cases(300, first)[0].assign(**change), first)
        return deployment.alarms().query("active")[["column", "since"]].to_numpy().tolist()

    decide(0, size=np.nan)
    assert not decide(300)
    decide(600, size=np.nan)
    frame = table(600).assign(size=lambda rows: rows["size"].where(rows.index < 5))
    study = rw.Study(frame, "outcome", model=LogisticRegression(), columns=rule().columns)
    deployment.adopt(study.train().model)
    assert deployment.alarms()["active"].sum() == 1
    assert decide(900, size=np.nan) == decide(1200, size=np.nan) == [["size", 600]]
    assert ["size", 600] not in decide(1500)


@pytest.mark.parametrize(("risk", "fires"), [(0.1, False), (0.4, True)])
def test_a_group_of_alike_cases_counts_as_one(tmp_path, risk, fires):
    rng, ids = np.random.default_rng(0), np.arange(2000)
    rows = pd.DataFrame({"p": 0.01, "patient": (ids + 5) // 10})  # some span two batches
    model, fired = replace(rule_for_scores(), group="patient"), []
    deployment = rw.Deployment(tmp_path / "d.db", model, max_risk=0.1)
    for batch, part in rows.groupby(ids // 200):
        deployment.decide(part, batch, audit=1)
    for _ in range(10):
        wrong = (rng.random(201) < risk)[rows["patient"]]
        deployment.record_outcomes(pd.Series(np.where(wrong, "bad", "good")))
        fired.append("risk" in set(deployment.alarms()["kind"]))
    assert fired == 10 * [fires]
    deployment.decide(rows.head(1).drop(columns="patient").set_axis([-1]))
    assert "lack the column 'patient'" in deployment.warnings[-1]


@pytest.mark.filterwarnings("ignore:The guarantee is not certified")
@pytest.mark.parametrize("by_outcomes", [False, True])
def test_a_guarantee_on_the_miss_rate_is_watched(tmp_path, by_outcomes):
    asked = Constraint(max_miss_rate=0.1, positive="bad")
    model = rule_for_scores()
    model = replace(
        model,
        policy=replace(model.policy, threshold=replace(model.threshold, constraint=asked)),
    )
    deployment, rng = (
        rw.Deployment(tmp_path / "d.db", model, max_risk=0.5),
        np.random.default_rng(0),
    )
    for batch, miss_rate in enumerate([0.1] * 4 + [0.4] * 2):
        bad = pd.Series(rng.random(2000) < 0.1, np.arange(2000) + 2000 * batch)
        caught = bad & (rng.random(2000) > miss_rate)  # by review, which every one of them gets
        decided = deployment.decide(
            0.01 + 0.49 * caught.to_frame("p"), batch, audit=0.3 * (not by_outcomes)
        )
        truth = bad.map({True: "bad", False: "good"})
        assert "miss rate" not in set(deployment.alarms()["kind"]) or batch == 5
        if by_outcomes:
            deployment.record_outcomes(truth)
        else:
            deployment.record(truth[decided["rejected"] | decided["audit"]])
    [alarm] = deployment.alarms().query("kind == 'miss rate'").itertuples()
    assert alarm.active and alarm.since == 4 and "cases of 'bad' were accepted" in alarm.message
