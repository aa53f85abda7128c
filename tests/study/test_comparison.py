import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

import rejectwidgets as rw

FRAME = rw.example("two_gaussians", n_rows=2000).set_axis([f"r{i}" for i in range(2000)])
TRUE = rw.true_posteriors("two_gaussians", FRAME)
FIGURES = ["theta", "cost", "coverage", "risk", "aurc", "auc"]


def trained(model, frame=FRAME, **options):
    return rw.Study(frame, "label", model=model, **options).train()


def figures(study):
    return [getattr(study.evaluate(), name) for name in FIGURES]


def test_by_default_it_compares_the_lectures_classifiers_and_ours():
    study = trained(LogisticRegression(), rw.example("moons", n_rows=300))
    before = study.classifier
    table = rw.compare(study)
    assert list(table.index) == ["This study", "RejectClassifier", *rw.lecture_classifiers()]
    assert list(table) == [*FIGURES, "difference", "low", "high"]
    assert table.iloc[1:].notna().all(axis=None)
    assert table.loc["SVM", "difference"] < 0
    assert study.classifier is before


@pytest.mark.parametrize(
    "options",
    [{}, {"stakes": {"positive": "amount"}, "priors": {"negative": 0.8, "positive": 0.2}}],
)
def test_each_model_fares_as_it_would_in_the_study(options):
    frame = FRAME.assign(amount=np.arange(2000) % 5)
    study, alone = (trained(m, frame, **options) for m in (LogisticRegression(), GaussianNB()))
    row = rw.compare(study, {"mine": GaussianNB()}).loc["mine"]
    assert row[FIGURES].tolist() == pytest.approx(figures(alone))
    assert row.difference == pytest.approx(alone.evaluate().cost - study.evaluate().cost)
    assert row.low < row.difference < row.high


def test_an_adopted_constraint_binds_every_model_or_says_why_not():
    study, alone = trained(LogisticRegression()), trained(GaussianNB())
    for each in (study, alone):
        each.adopt_threshold(max_risk=0.1)
    table = rw.compare(study, {"mine": GaussianNB(), "guess": DummyClassifier()})
    assert table.loc["mine", FIGURES].tolist() == pytest.approx(figures(alone))
    assert "does not keep the adopted constraint" in table.loc["guess", "note"]
    assert table.loc["guess", "low"] > 0


def test_a_study_of_scores_takes_fitted_models_and_probabilities():
    other = rw.example("two_gaussians", random_state=1)
    fitted = LogisticRegression().fit(other[["x1", "x2"]], other["label"])
    study = rw.Study.from_scores(FRAME["label"], TRUE, frame=FRAME[["x1", "x2"]])
    models = {"fitted": fitted, "swapped": TRUE.iloc[:, ::-1], "bare": TRUE["positive"].to_numpy()}
    table = rw.compare(study, models, baseline="bare", part="all")
    assert table.loc["fitted", "cost"] == pytest.approx(
        rw.evaluate(FRAME["label"], fitted.predict_proba(FRAME[["x1", "x2"]]), labels=TRUE).cost
    )
    assert table.loc[["This study", "swapped", "bare"], "difference"].tolist() == [0, 0, 0]
    assert table["low"].isna().tolist() == [False, False, False, True]
    with pytest.raises(ValueError, match="no train rows"):
        rw.compare(study)


def test_one_models_failure_loses_no_other():
    study = rw.Study(FRAME, "label")
    table = rw.compare(study, {"broken": LogisticRegression(C=-1), "fine": GaussianNB()})
    assert "'C' parameter" in table.loc["broken", "note"]
    assert table["cost"].isna().tolist() == [True, False]


@pytest.mark.parametrize(
    ("models", "options", "cause"),
    [
        (["Forest"], {}, "list of names from"),
        (GaussianNB(), {}, "{name: model}"),
        ({"This study": GaussianNB()}, {}, "another name"),
        (["LDA"], {"baseline": "QDA"}, "baseline is 'QDA'"),
        (["LDA"], {"part": "valid"}, "no part 'valid'"),
        ({"bare": TRUE.to_numpy()}, {}, "column names of a DataFrame"),
        ({"short": TRUE[:10]}, {}, "length or index"),
        ({"shuffled": TRUE[::-1]}, {}, "length or index"),
        ({"other": GaussianNB().fit(pd.DataFrame({"x1": [0, 1]}), [0, 1])}, {}, "same labels"),
    ],
)
def test_bad_input_names_the_cause(models, options, cause):
    with pytest.raises(ValueError, match=cause):
        rw.compare(rw.Study(FRAME, "label"), models, **options)


def test_a_rule_is_compared_as_it_decides():
    frame, rare = rw.example("two_gaussians"), {"negative": 0.9, "positive": 0.1}
    source = rw.Study(frame, "label", model=LogisticRegression(), priors=rare).train()
    source.theta = 0.07
    new = rw.example("unequal_priors", random_state=1)
    study = rw.Study(new, "label", model=LogisticRegression(), baseline=source.model).train()
    decided = source.model.decide(study.rows())
    paid = (decided["label"] != study.truth()).where(~decided["rejected"], 0.2).astype(float)
    table = rw.compare(study, {})
    assert table.loc["Rule in use", ["theta", "cost"]].tolist() == pytest.approx(
        [0.07, paid.mean()]
    )
    assert table.loc["This study", "difference"] == pytest.approx(
        study.evaluate().cost - paid.mean()
    )


def test_models_that_decide_alike_are_said_to():
    study = rw.Study(rw.example("moons"), "label", model=LogisticRegression()).train()
    assert "decides as 'This study'" in rw.compare(study, {"same": study.model}).loc["same", "note"]
