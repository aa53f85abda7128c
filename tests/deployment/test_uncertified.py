"""A guarantee holds, or the cases that it covers go to review."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import rejectwidgets as rw
from rejectwidgets.cli import main
from tests.deployment import streams
from tests.widgets.page import words

BLIND = LogisticRegression(C=1e-12, l1_ratio=1, solver="liblinear")


def study_with(**constraints):
    study = rw.Study(streams.table(), "outcome", model=LogisticRegression()).train()
    study.adopt_threshold(**constraints)
    return study


def test_a_new_model_that_cannot_be_certified_decides_nothing_until_the_constraint_is_dropped():
    study = study_with(max_risk=0.08)
    study.estimator, study.costs = BLIND, rw.Costs(reject=0.6)  # where θ* accepts every case
    assert study.train().decisions("all")["rejected"].all()
    assert "go to review" in study.warnings[0] and "Raise the bound" in study.theta_source
    study.theta = None
    assert not study.decisions("all")["rejected"].any() and study.threshold.constraint is None


def test_a_bound_on_misses_covers_only_the_other_labels():
    study = study_with(max_miss_rate=0.05, positive="bad")
    rule = rw.Study(streams.table(), "outcome", model=study.model, stakes="size").model
    with pytest.warns(rw.EstimateWarning, match="not labelled 'bad' goes to review"):
        decided = rule.decide(streams.cases(500)[0])
    assert set(decided["label"][~decided["rejected"]]) == {"bad"}


def test_a_capacity_gives_way_to_a_guarantee():
    study = study_with(max_risk=0.08, max_reject_rate=0.6)
    study.costs = rw.Costs.from_matrix([[0, 1], [5, 0]], reject=0.2)
    assert not study.threshold.met and "more than the capacity" in study.warnings[0]
    assert study.theta == study.choose_threshold(max_risk=0.08).theta
    assert "sending at most" not in study.theta_source and not study.model.notices


def test_a_period_with_no_earlier_rows_to_certify_on_is_reviewed():
    table = streams.table().assign(day=np.arange(3000))
    study = rw.Study(table, "outcome", model=LogisticRegression(), time="day", folds=3).train()
    assert study.adopt_threshold(max_risk=0.1).fallback_folds == (0,)
    assert study.periods()["coverage"].iloc[0] == 0 < study.periods()["coverage"].iloc[-1]


def test_retraining_on_too_few_audits_is_told_everywhere(tmp_path, capsys):
    deployment = rw.Deployment(path := tmp_path / "desk.db", rule=streams.rule(max_risk=0.08))
    streams.work(deployment, 1000, 0, audit=0.02)
    rw.save(rule := deployment.study().train().model, saved := tmp_path / "next.rw")
    with pytest.warns(rw.EstimateWarning, match="not certified.*it takes"):
        deployment.adopt(rule)
    assert main(["deploy", str(path), str(saved)]) == 0
    assert capsys.readouterr().err.count("not certified") == 1
    assert deployment.decide(streams.cases(300, 5000)[0], batch=2)["rejected"].all()
    assert main(["status", str(path)]) == 3
    assert "ALARM: The guarantee (risk at most 8%" in capsys.readouterr().out
    assert "Alarm. The guarantee" in words(rw.Monitor(deployment))
    deployment.take_back()
    assert not deployment.alarms()["active"].any()
