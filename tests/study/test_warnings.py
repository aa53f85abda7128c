import re
from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import rejectwidgets as rw
from tests.widgets.page import words


def trained(frame, **options):
    return rw.Study(frame, "label", model=LogisticRegression(), **options).train()


def warns(study, words):
    return any(words in warning for warning in study.warnings)


@pytest.fixture
def frame():
    return rw.example("two_gaussians", n_rows=3000)


@pytest.mark.parametrize("options", [{}, {"time": "day"}, {"group": "day"}, {"folds": 3}])
@pytest.mark.parametrize("n_rows", [300, 3000])
def test_a_healthy_study_has_none(options, n_rows):
    for seed in range(3):
        frame = rw.example("two_gaussians", n_rows=n_rows, random_state=seed)
        frame["day"] = np.random.default_rng(seed).integers(n_rows, size=n_rows)
        assert trained(frame, columns=["x1", "x2"], **options).warnings == ()


def test_drift_refutes_a_guarantee_on_screen_and_in_the_report(tmp_path):
    rng = np.random.default_rng(0)
    y = rng.random(6000) < np.repeat([0.05, 0.12, 0.32], [3600, 1200, 1200])
    frame = pd.DataFrame({"x": rng.normal(0.5 * y), "label": y, "day": range(6000)})
    study = trained(frame, time="day")
    study.adopt_threshold(max_risk=0.15)
    assert study.evaluate().risk > 0.25
    rw.write_report(study, tmp_path / "report.html")
    for page in ((tmp_path / "report.html").read_text(), words(rw.Workbench(study))):
        assert "refute the guarantee" in page and "class shares move: True is 5" in page


def test_overconfident_scores_are_warned_of_until_they_are_calibrated(frame):
    logits = 4 * np.log(rw.true_posteriors("two_gaussians", frame))
    study = rw.Study.from_scores(frame["label"], logits, logits=True)
    assert warns(study, "miscalibrated")
    study.calibration = "temperature"
    assert study.warnings == ()


def test_a_rule_that_costs_more_than_reviewing_everything(frame):
    study = trained(frame, costs=rw.Costs(reject=0.05))
    assert study.warnings == ()
    study.theta = 0.5
    assert warns(study, "more than rejecting everything")


def test_a_saved_rule_knows_its_own_train_rows(frame, tmp_path):
    rw.save(trained(frame).model, tmp_path / "m.rw")
    frame.to_csv(tmp_path / "rows.csv", index=False)
    rule = rw.load(tmp_path / "m.rw")
    assert warns(rw.Study(tmp_path / "rows.csv", "label", model=rule), "was trained on")
    assert rw.Study(rw.example("two_gaussians", random_state=1), "label", model=rule).warnings == ()


def test_new_rows_that_repeat_old_ones_by_nature_are_not_train_rows(frame):
    coarse, new = frame.round(), rw.example("two_gaussians", random_state=1).round()
    assert not warns(rw.Study(new, "label", model=trained(coarse).model), "was trained on")


def test_labels_for_doubtful_rows_alone(frame):
    rule, new = trained(frame).model, rw.example("two_gaussians", n_rows=2000, random_state=1)
    rejected = rule.decide(new)["rejected"]
    for rows in (new.assign(label=new["label"].where(rejected)), new[rejected]):
        assert warns(rw.Study(rows, "label", model=rule), "no random sample")
    at_random = new.assign(label=new["label"].where(new.index % 3 == 0))
    assert rw.Study(at_random, "label", model=rule).warnings == ()


@pytest.mark.parametrize(
    "leak",
    [
        lambda y, rng: y + rng.random(len(y)) / 2,
        lambda y, rng: np.where(y, rng.choice(["a", "c"], len(y)), rng.choice(["b", "d"], len(y))),
        lambda y, rng: np.where(y, rng.normal(size=len(y)), np.nan),
    ],
)
def test_a_column_that_gives_the_answer_away(frame, leak):
    frame["refund"] = leak(frame["label"].eq("positive").to_numpy(), np.random.default_rng(0))
    (warning,) = rw.Study(frame, "label").warnings
    assert "'refund' alone" in warning and "columns=" in warning


def test_rows_sorted_by_class_make_no_column_a_leak(frame):
    assert rw.Study(frame.sort_values("label").assign(same=1, few="a"), "label").warnings == ()


@pytest.mark.parametrize("share", [0.5, 0.1])
@pytest.mark.parametrize("kind", ["flag", "text", "amount"])
def test_a_column_that_matches_nearly_all_labels(share, kind):
    rng = np.random.default_rng(0)
    y = rng.random(3000) < share

    def study(mismatches):
        flag = y ^ (rng.random(3000) < mismatches)
        forms = {"flag": flag, "text": np.where(flag, "a", "b"), "amount": flag * rng.random(3000)}
        frame = pd.DataFrame({"x": rng.normal(y), "refund": forms[kind], "label": y})
        return rw.Study(frame, "label")

    (warning,) = study(0.03).warnings
    assert re.search("'refund' alone gives the class of 9[67]%", warning)
    assert study(0.1).warnings == ()


def test_a_column_that_matches_only_by_naming_the_common_class_is_no_leak():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.random((3000, 2)) < [0.01, 0.02], columns=["flag", "label"])
    assert rw.Study(frame, "label").warnings == ()


@pytest.mark.parametrize(("bound", "helps"), [(0.03, True), (0.005, False)])
def test_folds_are_advised_only_where_they_help(bound, helps):
    frame = pd.DataFrame({"x": np.linspace(-1, 1, 300)}).eval("label = x > 0")
    with pytest.raises(ValueError, match="No θ") as refusal:
        trained(frame).choose_threshold(max_risk=bound)
    assert ("folds=" in str(refusal.value)) == helps
    with nullcontext() if helps else pytest.raises(ValueError, match="No θ"):
        trained(frame, folds=5).choose_threshold(max_risk=bound)


def test_folds_are_not_advised_for_a_model_that_errs_too_often():
    y = np.arange(2000) % 3 > 0
    with pytest.raises(ValueError, match="lowest risk seen") as refusal:
        rw.Study.from_scores(y, np.full(2000, 0.9)).choose_threshold(max_risk=0.1)
    assert "folds=" not in str(refusal.value)
