"""A study of any confidence score, checked against counting on the raw score."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import rejectwidgets as rw
from rejectwidgets.cli import main
from rejectwidgets.notices import DataWarning, EstimateWarning, InputError

COSTS = rw.Costs(error=1, reject=0.25)


def log_of(n=3000, seed=0):
    """`chance` is the true chance of being right, which is below a half in many rows."""
    rng = np.random.default_rng(seed)
    one, other = rng.normal(size=(2, n))
    chance = expit(0.8 + 1.6 * one + other)
    return pd.DataFrame(
        {
            "correct": rng.random(n) < chance,
            "chance": chance,
            "logprob": np.where(one < -2, -np.inf, -np.exp(-3 * one - 3)),
            "margin": 40 * other,
            "grade": np.digitize(one, [-1.2, -0.4, 0.3, 1]) + 1,
            "topic": rng.choice(["law", "maths"], n),
            "amount": rng.uniform(0.2, 3, n),
        },
        index=pd.RangeIndex(100, 100 + n),
    )


def study_of(log, score="logprob", **options):
    return rw.Study.from_confidence(log["correct"], log[score], frame=log, costs=COSTS, **options)


@pytest.mark.parametrize("score", ["logprob", "grade", "chance", ["logprob", "margin"]])
@pytest.mark.parametrize("options", [{}, {"folds": 4}, {"stakes": "amount"}])
def test_the_figures_are_those_of_accepting_or_rejecting_each_answer(score, options):
    study = study_of(log_of(), score, **options)
    rows, report = study.rows(), study.evaluate()
    rejected, wrong = study.decisions()["rejected"], ~rows["correct"]
    stakes = rows["amount"] if "stakes" in options else 1
    assert report.risk == pytest.approx(wrong[~rejected].mean())
    assert report.cost == pytest.approx(np.where(rejected, 0.25, wrong * stakes).mean())
    assert report.never_reject_cost == pytest.approx((wrong * stakes).mean())
    assert report.miss_rate == pytest.approx((~rejected)[wrong].mean())
    assert report.cost < 0.21 * np.mean(stakes) and study.warnings == ()


def test_the_confidence_is_the_chance_of_being_right():
    fresh, study = log_of(seed=1), study_of(log_of(12_000), ["logprob", "margin"])
    assert (study.model.decide(fresh)["confidence"] - fresh["chance"]).abs().mean() < 0.02


def test_an_answer_that_is_surely_wrong_is_rejected_and_never_taken_for_a_class():
    with pytest.warns(DataWarning):
        decided = study_of(log_of()).model.decide([-np.inf, -30, -1e-6, np.nan, 85])
    assert decided["rejected"].tolist() == [True, True, False, True, True]
    assert study_of(log_of()).model.decide(-2.0)["rejected"].item()
    assert decided["confidence"][0] <= decided["confidence"][1] < 0.2


def test_the_rows_that_judge_a_score_do_not_calibrate_it():
    log = log_of().assign(part=["tuning", "test"] * 1500)
    noise = np.random.default_rng(1).random(len(log)) < 0.5
    other = log.assign(correct=log["correct"].where(log["part"] == "tuning", noise))
    for score in ("logprob", ["logprob", "margin"]):
        one, two = (study_of(each, score, split="part").model.decide(log) for each in (log, other))
        pd.testing.assert_frame_equal(one, two)


def test_a_guarantee_depends_on_the_order_of_the_scores_alone():
    log, accepted = log_of(), []
    for scale in (np.log, lambda p: 1e6 * p**3 - 7):
        study = rw.Study.from_confidence(log["correct"], scale(log["chance"]))
        study.adopt_threshold(max_risk=0.1)
        accepted.append(study.decisions("tuning")["rejected"].tolist())
        chance = log["chance"][~study.decisions("all")["rejected"]]
        assert len(chance) > 0.35 * len(log) and chance.mean() > 0.9
    assert accepted[0] == accepted[1]


def test_a_missing_score_is_rejected_at_any_theta():
    log = log_of()
    log.loc[log.index[::10], "margin"] = np.nan
    study = study_of(log, ["logprob", "margin"])
    study.theta = 1.0
    assert study.decisions("all")["rejected"].equals(log["margin"].isna())


def test_a_score_that_runs_the_wrong_way_or_says_nothing_is_named():
    log = log_of().assign(entropy=lambda log: -log["logprob"], constant=1.0)
    log["noise"] = np.random.default_rng(2).random(len(log))
    with pytest.raises(InputError, match=r"'entropy' runs the wrong way.*negative"):
        study_of(log, "entropy")
    for name in ("noise", "constant"):
        with pytest.warns(EstimateWarning, match=f"'{name}' says nothing"):
            study = study_of(log, name)
        assert study.evaluate().coverage < 0.05
    with pytest.warns(EstimateWarning, match="used as an uncertainty"):
        study = study_of(log, ["entropy", "margin"])
    expected = study_of(log, ["logprob", "margin"]).evaluate().cost
    assert study.evaluate().cost == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize(
    ("correct", "confidence", "message"),
    [
        ([0.5, 1] * 20, range(40), "don't say whether an answer was right"),
        ([None, True] * 20, range(40), "blank in 20 of the 40"),
        ([True, False] * 20, range(39), "40 rows and confidence has 39"),
        ([True, False] * 20, ["high", "low"] * 20, "high"),
        ([True, False] * 20, [None] * 40, "blank in every row"),
        ([True, False] * 20, 0.9, "a score for each answer"),
        ([True, False] * 3, [2, 1] * 3, "it takes 10"),
    ],
)
@pytest.mark.filterwarnings("ignore:The score")
def test_bad_input_gets_its_cause(correct, confidence, message):
    with pytest.raises(ValueError, match=message):
        rw.Study.from_confidence(correct, confidence)


def test_a_score_made_from_a_column_is_not_taken_for_that_column():
    log = log_of().assign(entropy=lambda log: 1 - log["chance"])
    rule = rw.Study.from_confidence(log["correct"], -log["entropy"], frame=log).model
    with pytest.raises(InputError, match="lack the columns"):
        rule.decide(log)
    assert study_of(log).model.decide(log["chance"])["rejected"].mean() > 0.9  # another scale


def test_what_makes_no_sense_is_refused():
    study = study_of(log_of())
    with pytest.raises(ValueError, match="per_class"):
        study.adopt_threshold(per_class=True)
    with pytest.raises(ValueError, match="cost matrix"):
        study.costs = rw.Costs.from_matrix([[0, 1], [5, 0]], 0.2)
    with pytest.raises(ValueError, match="calibrated already"):
        study.calibration = "isotonic"


@pytest.mark.parametrize("score", ["logprob", "grade", "margin"])
@pytest.mark.parametrize("constraint", [{}, {"max_risk": 0.2}, {"max_reject_rate": 0.3}])
def test_the_cutoff_decides_as_the_study_does(score, constraint):
    log = log_of()
    study = study_of(log, score)
    if constraint:
        study.adopt_threshold(**constraint)
    for cutoff in (study.cutoff, study.model.cutoff):
        assert (log[score] < cutoff).equals(study.decisions("all")["rejected"])
    assert score != "grade" or study.cutoff in (2, 3, 4, 5)
    assert study_of(log, [score, "chance"]).cutoff is None


def test_under_folds_all_rows_certify_and_a_grade_is_accepted_whole():
    log = log_of()
    study = study_of(log, "grade", folds=5)
    chosen = study.adopt_threshold(max_risk=0.19)
    assert chosen.rows == len(log) and not chosen.caveats
    assert study.decisions("test")["rejected"].equals(log["grade"] < study.cutoff)
    assert log["chance"][log["grade"] >= study.cutoff].mean() > 0.81


def test_the_code_makes_the_same_study():
    log = log_of(600)
    given = {"correct": log["correct"], "confidence": log["logprob"], "frame": log}
    given["reviewer"] = np.random.default_rng(3).random(len(log)) < 0.9
    study = rw.Study.from_confidence(**given, stakes="amount", group="margin")
    study.adopt_threshold(max_reject_rate=0.3)
    exec(rw.reproducing_code(study).replace("rw.Workbench(study)", ""), given)
    pd.testing.assert_frame_equal(given["study"].evaluate().cases, study.evaluate().cases)


@pytest.mark.filterwarnings("ignore:The rule in use allows")
def test_a_deployment_decides_alike_and_takes_right_or_wrong(tmp_path):
    log, new = log_of(), log_of(6000, seed=1)
    larger = np.random.default_rng(3).random(len(log)) < 0.6 + 0.4 * log["chance"]
    study = study_of(log, reviewer=larger)
    deployment = rw.Deployment(tmp_path / "a.db", study.model)
    decided = deployment.decide(new[["logprob", "topic"]], audit=0.3)
    assert decided["rejected"].tolist() == (new["logprob"] < study.model.cutoff).tolist()
    asked = new[(decided["rejected"] | decided["audit"]).to_numpy()]
    deployment.record(asked["correct"].map({True: "right", False: "wrong"}))
    real = np.where(decided["rejected"], 0.25 + 0.4 * (1 - new["chance"]), ~new["correct"]).mean()
    assert deployment.summary()["cost"].iloc[-1] == pytest.approx(real, rel=0.1)
    again = deployment.study()
    assert again.of_confidence and again.model.model.curves != study.model.model.curves
    assert list(rw.compare(again, {}).index) == ["This study", "Rule in use"]


@pytest.mark.parametrize(("score", "folds"), [("logprob", 3), (["logprob", "grade"], None)])
def test_a_saved_study_and_its_rule_decide_alike(score, folds, tmp_path):
    log = log_of(1000)
    log["larger"] = np.random.default_rng(3).random(len(log)) < 0.9
    study = study_of(log, score, folds=folds, reviewer="larger")
    rw.save(study, tmp_path / "a.study")
    rw.save(study.model, tmp_path / "a.rw")
    again = rw.load(tmp_path / "a.study")
    pd.testing.assert_frame_equal(again.evaluate().cases, study.evaluate().cases)
    log.to_csv(tmp_path / "log.csv", index=False)
    decided = rw.load(tmp_path / "a.rw").decide(tmp_path / "log.csv").set_axis(log.index)
    pd.testing.assert_frame_equal(decided, study.decisions("all"))


def test_the_command_reads_a_log_with_infinite_and_blank_scores(tmp_path):
    rw.save(study_of(log_of()).model, tmp_path / "rule.rw")
    (tmp_path / "new.csv").write_text("id,logprob\na,-inf\nb,-1e-05\nc,\nd,-Infinity\n")
    files = [str(tmp_path / name) for name in ("rule.rw", "new.csv", "out.csv")]
    assert main(["decide", *files[:2], "-o", files[2], "--reasons"]) == 0
    decided = pd.read_csv(files[2])
    assert decided["decision_rejected"].tolist() == [True, False, True, True]
    assert decided["decision_why"][2] == "The score 'logprob' is blank."


def test_the_permanent_fixture_decides_as_on_the_day_it_was_saved():
    study = rw.load(Path(__file__).parent.parent / "storage" / "confidence.study")
    assert study.dataset.reviewer == "reviewer" and study.threshold.ceiling < 1
    decided = study.model.decide([0.1, 0.5, 0.9])
    assert decided["rejected"].tolist() == [False, True, False]
    assert decided["expected_cost"].round(4).tolist() == [0.8811, 0.25, 0.0702]
