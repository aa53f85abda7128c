import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import rejectwidgets as rw
from rejectwidgets.analysis.threshold import Threshold
from tests.deployment.streams import cases, rule, rule_for_scores, table, work


def test_answers_are_weighted_to_stand_for_their_batches(deployment):
    decided = [work(deployment, 1000, 1000 * i, audit=a)[0] for i, a in enumerate((0.1, 0.5))]
    rows = deployment.study().rows("all")
    for batch in decided:
        weights = rows["weight"].reindex(batch.index)
        assert weights.notna().equals(batch["rejected"] | batch["audit"])
        assert (weights[batch["rejected"]] == 1).all()
        assert weights.sum() == pytest.approx(1000)
    assert deployment.study(since=1000).rows("all").index.min() >= 1000


def test_the_loop_mends_a_drift_and_can_be_taken_back(deployment):
    def drifted(n, first):
        rows, truth = cases(n, first)
        return rows.assign(x=rows["x"] + 1.5), truth

    rows, truth = drifted(4000, 0)
    deployment.decide(rows, "a", audit=0.3)
    deployment.record(truth[deployment.queue().index])
    first, study = deployment.rule.id, deployment.study().train()
    assert rw.compare(study, []).loc["This study", "high"] < 0  # against the rule in use
    deployment.adopt(study.model)
    rows, truth = drifted(4000, 4000)
    deployment.decide(rows, "b")
    deployment.record(truth)
    summary = deployment.summary()
    assert summary["cost"]["b"] == pytest.approx(0.112, abs=0.01)  # the Bayes cost
    assert summary["cost"]["a"] > 0.2 and summary["rule"].nunique() == 2
    assert set(deployment.study().rows("test")["batch"]) == {"b"}
    deployment.take_back()
    assert rw.Deployment(deployment.path).rule.id == first
    assert deployment.summary().equals(summary)
    assert deployment.rules()["in_use"].tolist() == [True, False]
    with pytest.raises(ValueError, match="no earlier rule"):
        deployment.take_back()


def test_the_first_table_only_trains_and_the_guarantee_is_asked_again(tmp_path):
    deployment = rw.Deployment(tmp_path / "d.db", rule=rule(0.12))
    work(deployment, 4000, 0, audit=0.5)
    study = deployment.study(table(), "outcome").train()
    assert (study.rows("train")["batch"] == "table").sum() == 3000
    assert study.threshold.met and study.threshold.constraint.max_risk == 0.12
    assert study.model.columns == rule().columns
    with pytest.raises(ValueError, match="Name the table's column"):
        deployment.study(table())


def test_a_rule_from_weighted_answers_finds_unchanged_cases_unchanged(deployment):
    def with_gaps(n, first):  # only in cases so clear that few of them are ever answered
        rows, truth = cases(n, first)
        return rows.assign(size=rows["size"].mask(rows["x"].abs() > 1.5)), truth

    rows, truth = with_gaps(6000, 0)
    with pytest.warns(UserWarning, match="'size' has no value"):
        deployment.decide(rows, "a", audit=0.1)
    deployment.record(truth[deployment.queue().index])
    deployment.adopt(deployment.study().train().model)
    deployment.decide(with_gaps(2000, 6000)[0], "b")
    assert not deployment.alarms()["active"].any()
    assert deployment.drift().loc["b"].max() < 0.05


def test_it_says_what_the_answers_cannot_stand_for(deployment):
    with pytest.raises(ValueError, match="no answers"):
        deployment.study()
    work(deployment, 500, 0)
    with pytest.warns(UserWarning, match="no fair sample"):
        deployment.study()


def test_the_new_rule_reads_files_as_the_old_one_did(tmp_path):
    def saved(rows, name):
        size = (rows["size"].astype(str) + " kg").where(rows.index % 9 > 0, "-999 kg")
        rows.assign(size=size).to_csv(tmp_path / name)
        return tmp_path / name

    frame = rw.read_table(saved(table(), "first.csv"), missing=["-999"])
    model = rw.Study(frame, "outcome", model=LogisticRegression()).train().model
    deployment, (rows, truth) = rw.Deployment(tmp_path / "d.db", rule=model), cases(600)
    deployment.decide(saved(rows, "next.csv"), id_column="ticket")
    deployment.record(truth)
    old, new = (r.schema.columns for r in (model, deployment.study().train().model))
    assert [(f.name, f.kind, f.unit, f.marks) for f in new] == [
        (f.name, f.kind, f.unit, f.marks) for f in old
    ]
    assert old[1].unit == "kg"


@pytest.mark.parametrize("fitted", [False, True])
def test_the_default_model_and_a_fitted_booster_are_trained_again(tmp_path, fitted):
    frame, model = table(400).astype({"shop": "category"}), None
    if fitted:
        model = LGBMClassifier(n_estimators=20, verbose=-1).fit(frame.iloc[:, :3], frame["outcome"])
    study = rw.Study(frame, "outcome", model=model)
    deployment = rw.Deployment(tmp_path / "d.db", rule=(study if fitted else study.train()).model)
    work(deployment, 600, 0, audit=0.5)
    again = deployment.study().train()
    assert type(again.classifier) is type(study.classifier)
    deployment.adopt(again.model)
    decided, truth = work(deployment, 600, 600)
    assert np.mean(decided["label"] == truth) > 0.75


def test_a_rule_for_scores_gets_a_study_of_its_scores(tmp_path):
    deployment, (rows, truth) = rw.Deployment(tmp_path / "d.db", rule_for_scores()), cases(2000)
    deployment.decide(rows.assign(p=expit(8 * rows["x"])))  # overconfident
    deployment.record(truth)
    study = deployment.study()
    study.adopt_threshold()
    assert rw.compare(study, []).loc["This study", "difference"] < 0


def test_the_top_of_a_queue_certifies_nothing(tmp_path):
    deployment, (rows, truth) = rw.Deployment(tmp_path / "d.db", rule=rule(0.12)), cases(8000)
    deployment.decide(rows, audit=0.5)
    deployment.record(truth[deployment.queue().index[:1500]])
    with pytest.warns(rw.EstimateWarning, match="no fair sample"):
        study = deployment.study().train()
    assert study.threshold.lacks_guarantee and "random sample" in study.threshold.unmet
    with pytest.raises(ValueError, match="can't certify"), pytest.warns(rw.EstimateWarning):
        deployment.study(folds=3)


@pytest.mark.parametrize("argument", ["group", "time"])
def test_the_next_study_keeps_groups_together_and_tests_on_the_latest(tmp_path, argument):
    def with_column(rows):
        day = pd.Timestamp("2026-01-01") + pd.to_timedelta(rows.index // 20, "D")
        return rows.assign(by=rows.index // 5 % 500 if argument == "group" else day)

    first = with_column(table())
    study = rw.Study(
        first, "outcome", model=LogisticRegression(), positive="good", **{argument: "by"}
    )
    deployment = rw.Deployment(tmp_path / "d.db", rule=study.train().model)
    rows, truth = cases(2000, 3000)
    with_column(rows).to_csv(tmp_path / "week.csv")
    deployment.decide(tmp_path / "week.csv", id_column="ticket", audit=0.5)
    deployment.record(truth[deployment.queue().index])
    with warnings.catch_warnings(action="ignore"):  # of the first table's rows in held-out groups
        again = deployment.study(first, "outcome").train()
    train, test = again.rows("train")["by"], again.rows("test")["by"]
    assert train.max() < test.min() if argument == "time" else not set(train) & set(test)
    assert (getattr(again.model, argument), again.evaluate().positive) == ("by", "good")

    deployment.decide(cases(100, 9000)[0], audit=1)
    deployment.record(cases(100, 9000)[1])
    with pytest.raises(rw.InputError, match=f"{argument}=None"):
        deployment.study()
    assert getattr(deployment.study(**{argument: None}).train().model, argument) is None


def test_it_starts_at_the_change_that_an_alarm_found(deployment):
    for k in range(6):
        work(deployment, 1000, 1000 * k, flip=0.4 * (k >= 4), audit=0.3)
    assert set(deployment.study().rows("all")["batch"]) == {"4000", "5000"}
    assert deployment.study(since=0).rows("all")["batch"].nunique() == 6


def test_rules_are_restored_in_the_reverse_order_of_their_taking_back(tmp_path):
    deployment, ids = rw.Deployment(tmp_path / "desk.db", rule()), {}
    for step in (0.1, "take_back", 0.2, 0.3, "take_back", "take_back"):
        if step == "take_back":
            deployment.take_back()
        else:
            deployment.adopt(
                replace(rule(), policy=replace(rule().policy, threshold=Threshold(step)))
            )
            ids[step] = deployment.rule.id
    for theta in (0.2, 0.3):
        deployment.restore()
        assert deployment.rule.id == ids[theta]
    with pytest.raises(ValueError, match="No rule has been taken back"):
        deployment.restore()
