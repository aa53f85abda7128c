import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import rejectwidgets as rw
from tests.data.saved_forms import loans
from tests.estimators.test_any_model import booster

FRAME = loans(200).assign(stake=np.linspace(0.5, 2, 200), branch=np.arange(200) % 25)
COSTS = rw.Costs.from_matrix([[0, 1], [5, 0]], [0.3, 0.4], labels=["good", "bad"])


def small(**settings):
    return rw.RejectClassifier(**{"n_prototypes": 1, "max_epochs": 3, "random_state": 1} | settings)


def loan_study(**options):
    return rw.Study(FRAME, "outcome", **{"model": small()} | options)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def assert_reproduced(study, **given):
    """Run the code, given only what its comments ask for, and return it."""
    code = rw.reproducing_code(study)
    if "# model.rw:" in code:
        rw.save(study.model, "model.rw")
    if "# workbench.study:" in code:
        rw.save(study, "workbench.study")
    names = ({"frame": FRAME} if "# frame:" in code else {}) | given
    assert code.endswith("\nrw.Workbench(study)\n")
    exec(code.removesuffix("rw.Workbench(study)\n"), names)  # the browser tests open it
    copy = names["study"]
    assert (copy.costs, copy.theta, copy.trained) == (study.costs, study.theta, study.trained)
    for part in ("train", "tuning", "test"):
        assert copy.rows(part).index.equals(study.rows(part).index)
    if study.trained:
        pd.testing.assert_frame_equal(copy.decisions(), study.decisions(), rtol=1e-9)
        assert copy.evaluate().cost == pytest.approx(study.evaluate().cost)
    return code


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"costs": COSTS, "random_state": 7, "columns": ["score", "case"]},
        {"costs": rw.Costs(reject=None)},
        {"costs": rw.Costs(reviewer_error=0.05), "group": "branch"},
        {"stakes": {"bad": "stake"}, "priors": {"good": 0.9, "bad": 0.1}, "time": "opened"},
        {"folds": 3, "sample_weight": "stake"},
        {"model": RandomForestClassifier(5, random_state=0)},
        {"model": booster("xgboost")},
        {"model": booster("lightgbm")},
        {"model": make_pipeline(StandardScaler(), LogisticRegression(C=np.inf))},
        {"model": rw.ChowClassifier(RandomForestClassifier(5, random_state=0), theta=0.1)},
        {"model": rw.lecture_classifiers(random_state=0)["QDA"]},
        {"model": rw.lecture_classifiers(random_state=0)["Least squares"]},
    ],
)
def test_a_study_is_reproduced_before_and_after_training_and_edits(options):
    study = loan_study(**options)
    assert_reproduced(study)
    assert "study.train()" in assert_reproduced(study.train())
    study.costs = rw.Costs(3, 0.7)
    assert_reproduced(study)
    study.theta = 0.123456789
    assert_reproduced(study)


def test_theta_put_back_to_the_bayes_value():
    study = loan_study(model=small(theta_init=0.4)).train()
    study.theta = 0.2
    assert_reproduced(study)


def test_an_adopted_threshold_is_adopted_again():
    study = loan_study().train()
    study.adopt_threshold(max_reject_rate=0.1)
    assert "adopt_threshold(max_reject_rate=0.1)" in assert_reproduced(study)
    study.costs = COSTS
    assert_reproduced(study)


def test_settings_that_were_changed_but_not_trained_do_not_change_the_model():
    study = loan_study().train()
    study.estimator = small(n_prototypes=2)
    assert_reproduced(study)


@pytest.mark.parametrize(
    "options", [{"sample_weight": "stake"}, {"group": "branch", "stakes": "stake"}]
)
def test_a_moved_prototype_needs_the_saved_model_and_keeps_the_parts(options):
    study = loan_study(**options).train()
    study.move_prototype(0, study.classifier.prototypes_[0] * 1.001)
    assert "rw.load" in assert_reproduced(study)
    assert "rw.load" in assert_reproduced(study.train())


def test_a_paused_or_unseeded_run_needs_the_saved_model():
    study = loan_study()
    study.training.step()
    study.training.step()
    assert "rw.load" in assert_reproduced(study)
    assert "rw.load" in assert_reproduced(loan_study(model=small(random_state=None)).train())


def test_another_model_of_the_same_file_name_is_not_taken_for_it():
    first, second = (loan_study(model=small(random_state=None), costs=c) for c in (None, COSTS))
    rw.save(first.train().model, "model.rw")
    with pytest.raises(AssertionError, match="holds another model"):
        exec(rw.reproducing_code(second.train()), {"frame": FRAME})


@pytest.mark.parametrize("options", [{"folds": 3}, {"group": "branch"}])
def test_what_a_model_file_cannot_repeat_needs_the_saved_study(options):
    study = loan_study(model=small(random_state=None), **options).train()
    study.adopt_threshold(max_reject_rate=0.1)
    assert "rw.load('workbench.study')" in assert_reproduced(study)


def test_a_reopened_study_takes_its_table_from_its_file():
    rw.save(loan_study().train(), "loans.study")
    study = rw.load("loans.study")
    study.costs = COSTS
    assert not assert_reproduced(study).startswith("#")


def test_a_model_that_came_fitted():
    X, y = FRAME[["age", "stake"]], FRAME["outcome"]
    assert "rw.load" in assert_reproduced(loan_study(model=small().fit(X, y), costs=COSTS))
    model = LogisticRegression().fit(X, y)
    study = loan_study(model=model, costs=COSTS, stakes="stake")
    assert "# model:" in assert_reproduced(study, model=model)


def test_a_given_rule_keeps_the_theta_that_was_chosen_on_other_rows():
    first = loan_study().train()
    first.adopt_threshold(max_reject_rate=0.1)
    study = loan_study(model=first.model)
    assert study.theta == first.theta != study.choose_threshold(max_reject_rate=0.1).theta
    assert_reproduced(study)


def test_a_model_that_cannot_be_written_is_asked_for():
    model = make_pipeline(FunctionTransformer(lambda X: X / 1e4), LogisticRegression())
    assert "# model:" in assert_reproduced(loan_study(model=model).train(), model=model)


def test_a_similarity_that_cannot_be_saved_is_asked_for():
    model = rw.RejectClassifier(similarity=lambda a, b: cdist(a, b), max_epochs=2)
    study = loan_study(model=model, columns=["age", "stake"]).train()
    assert "# model:" in assert_reproduced(study, model=study.model)


def test_a_study_of_scores():
    y, proba = FRAME["outcome"], np.random.default_rng(0).random(200)
    options = {"labels": ["good", "bad"], "frame": FRAME, "stakes": "stake", "costs": COSTS}
    study = rw.Study.from_scores(y, proba, **options)
    study.theta = 0.1
    assert_reproduced(study, y=y, proba=proba)


def test_names_stay_text():
    odd = "'); raise SystemExit # \"\n\\"
    frame = FRAME.rename(columns={"outcome": odd, "score": f"x{odd}"}).replace({"bad": odd})
    frame.to_parquet("it's here.parquet")
    costs = rw.Costs.from_matrix([[0, 1], [5, 0]], 0.4, labels=["good", odd])
    study = rw.Study("it's here.parquet", odd, costs=costs, columns=[f"x{odd}"], model=small())
    assert not assert_reproduced(study.train()).startswith("#")


def test_a_split_that_cannot_be_repeated_is_owned_up_to():
    assert "parts differ" in rw.reproducing_code(loan_study(random_state=None))
