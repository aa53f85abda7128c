"""A miss is about one class everywhere: as named, else the costliest to miss, else the rarest."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import rejectwidgets as rw
from tests.widgets.page import words

RNG = np.random.default_rng(0)
BAD = RNG.random(2000) < 0.3
FRAME = pd.DataFrame({"x": RNG.normal(3 * BAD), "y": np.where(BAD, "bad", "good")})
DEAR_GOOD = rw.Costs.from_matrix([[0, 1], [5, 0]], reject=0.3, labels=["bad", "good"])


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "bad"),
        ({"priors": {"bad": 0.9, "good": 0.1}}, "good"),
        ({"costs": DEAR_GOOD}, "good"),
        ({"costs": DEAR_GOOD, "positive": "bad"}, "bad"),
    ],
)
def test_every_figure_view_and_guarantee_means_the_same_class(options, expected, tmp_path):
    study = rw.Study(FRAME, "y", model=LogisticRegression(), **options).train()
    decided, truth = study.decisions(), study.truth()
    missed = (~decided["rejected"] & (decided["label"] != expected))[truth == expected]
    assert study.evaluate().positive == expected
    assert study.evaluate().miss_rate == pytest.approx(missed.mean())
    assert f"The positive class is {expected}" in words(rw.Curves(study))
    assert study.choose_threshold(max_miss_rate=0.2).constraint.positive == expected
    rw.save(study.model, tmp_path / "rule.rw")
    assert rw.Study(FRAME, "y", model=rw.load(tmp_path / "rule.rw")).evaluate().positive == expected


def test_the_functions_go_by_the_same_rule_and_a_typo_is_refused():
    good = 1 / (1 + np.exp(3 * FRAME["x"] - 4.5))
    assert rw.evaluate(FRAME["y"], good, labels=["bad", "good"]).positive == "bad"
    with pytest.raises(rw.InputError, match=r"positive is 'bda'.*'bad', 'good'"):
        rw.Study(FRAME, "y", positive="bda")
