"""Copies of a row stay together and count once; rows that are alike by chance are left alone."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

import rejectwidgets as rw
from rejectwidgets.study.dataset import Dataset

ONCE = rw.example("two_gaussians", n_rows=300)
CASE = np.random.default_rng(0).permutation(np.repeat(np.arange(300), 5))
JOINED = ONCE.iloc[CASE].reset_index(drop=True)


def study_of(frame, **options):
    return rw.Study(frame, "label", **{"model": LogisticRegression()} | options)


def are_apart(*sides):
    return sum(len(set(CASE[rows])) for rows in sides) == len(set(CASE[np.concatenate(sides)]))


def test_a_model_that_remembers_its_rows_is_not_flattered():
    study = study_of(JOINED, model=KNeighborsClassifier(5)).train()
    new = rw.example("two_gaussians", n_rows=5000, random_state=1)
    real = (study.model.decide(new)["label"] != new["label"]).mean()
    low, high = study.evaluate().interval("risk")
    assert low < real < high and "1,200 of the 1,500 rows repeat another" in study.notes[-1]
    with pytest.raises(ValueError, match="No θ"):
        study.adopt_threshold(max_risk=0.1)


def test_the_intervals_are_those_of_the_rows_taken_once():
    study = study_of(JOINED).train()
    once = study.rows("test").drop_duplicates()
    alone = rw.evaluate(
        once["label"],
        study.classifier.predict_proba(study.fitted.inputs.loc[once.index]),
        labels=study.classes,
    )
    assert study.evaluate().cost_interval == pytest.approx(alone.cost_interval, abs=0.003)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"time": "key"},
        {"group": "key"},
        {"split": "part"},
        {"columns": ["x1", "x2"]},
        {"model": LogisticRegression().fit(ONCE[["x1", "x2"]], ONCE["label"])},
    ],
)
def test_copies_stay_on_one_side_whatever_ids_they_were_given(options):
    frame = JOINED.assign(key=range(1500))
    if "split" in options:
        frame["part"] = np.resize(["train", "tuning", "test"], 1500)
    study = study_of(frame, **options)
    study.calibration = "sigmoid"
    assert are_apart(*study.dataset.parts.values())


def test_outer_and_inner_folds_keep_them_together():
    assert all(are_apart(f.train, f.held_out) for f in study_of(JOINED, folds=5).dataset.folds)

    class Folding(LogisticRegression):
        def fit(self, X, y, groups=None):
            self.groups_ = groups
            return super().fit(X, y)

    study = study_of(JOINED, model=Folding()).train()
    given, train = study.classifier.groups_, study.dataset.parts["train"]
    assert np.array_equal(pd.factorize(given)[0], pd.factorize(CASE[train])[0])


def test_an_id_that_repeats_shows_copies_of_coarse_rows():
    study = study_of(JOINED.round().assign(case_id=CASE))
    assert "case_id" not in study.dataset.columns and are_apart(*study.dataset.parts.values())


def test_scores_are_copies_only_where_other_columns_say_so():
    proba = rw.true_posteriors("two_gaussians", JOINED)
    study = rw.Study.from_scores(JOINED["label"], proba, frame=JOINED[["x2"]])
    assert are_apart(*study.dataset.parts.values())
    rows = rw.example("two_gaussians", n_rows=3000)
    votes = rw.true_posteriors("two_gaussians", rows).round(3)
    assert rw.Study.from_scores(rows["label"], votes).notes == ()


@pytest.mark.parametrize("n_rows", [300, 10_000])
def test_rows_that_are_alike_by_chance_are_no_copies(n_rows):
    rng, rows = np.random.default_rng(0), rw.example("two_gaussians", n_rows=n_rows)
    codes = pd.DataFrame(rng.integers(8, size=(n_rows, 3)).astype(str)).add_prefix("c")
    together = (rng.normal(size=(n_rows, 1)) + 0.5 * rng.normal(size=(n_rows, 8))).round()
    tables = [rows.round(digits) for digits in (0, 1, 2)]
    tables += [codes, pd.get_dummies(codes), pd.DataFrame(together).add_prefix("x")]
    for table in tables:
        assert study_of(table.assign(label=rows["label"])).dataset.splitter.groups is None


@pytest.mark.parametrize("looked_for_copies", [True, False])
def test_a_saved_study_opens_as_it_was_divided(looked_for_copies, monkeypatch, tmp_path):
    with monkeypatch.context() as earlier_release:
        if not looked_for_copies:
            earlier_release.setattr(Dataset, "with_copies_together", lambda self: self)
        study = study_of(JOINED).train()
    study.calibration = "sigmoid"
    rw.save(study, tmp_path / "study.rw")
    opened = rw.load(tmp_path / "study.rw")
    pd.testing.assert_frame_equal(opened.decisions(), study.decisions())
    assert opened.evaluate().cost_interval == study.evaluate().cost_interval
