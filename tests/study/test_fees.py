"""Other studies as rivals, each at its price."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

import rejectwidgets as rw
from tests.widgets.page import words


def logs(costs, n=2000, **options):
    rng, studies = np.random.default_rng(0), []
    hardness = rng.normal(size=n)
    for skill in (0.5, 2.5):
        score = skill - hardness + rng.normal(size=n)
        right = rng.random(n) < expit(score)
        studies.append(rw.Study.from_confidence(right, score, costs=costs, **options))
    return studies


@pytest.mark.parametrize("folds", [None, 3])
def test_a_fee_is_added_to_every_case_of_a_model_with_its_own_threshold(folds):
    small, large = logs(rw.Costs(1, 0.3), folds=folds)
    large.adopt_threshold(max_risk=0.08)
    table = rw.compare(small, {"large": large}, fees={"large": 0.04, "This study": 0.01})
    own, other = small.evaluate().cases["cost"] + 0.01, large.evaluate().cases["cost"] + 0.04
    assert np.allclose(table["cost"], [own.mean(), other.mean()])
    gap, row = other - own, table.loc["large"]
    assert row["difference"] == pytest.approx(gap.mean())
    assert row["low"] == pytest.approx(gap.mean() - 1.96 * gap.sem(), abs=0.002)


def test_with_no_review_the_winner_changes_where_the_errors_saved_pay_the_fee():
    small, large = logs(rw.Costs(1, None))
    even = 0.004 / (small.evaluate().risk - large.evaluate().risk)
    ranges = rw.compare(small, {"large": large}, fees={"large": 0.004})["cheapest_at"]
    [(_, end)], [(start, _)] = ranges
    assert start == end == pytest.approx(even, rel=0.005)
    page = words(rw.Comparison(small, {"large": large}, fees={"large": 0.004}))
    assert f"This study wins below {even:.3g}" in page and "with its fee: large" in page


def test_each_range_names_the_model_that_is_cheapest_there():
    small, large = logs(rw.Costs(1, 0.3))
    ranges = rw.compare(small, {"large": large}, fees={"large": 0.05})["cheapest_at"]
    assert len(ranges["This study"]) >= 2  # also where errors are so dear that all is reviewed
    for name, own in ranges.items():
        for ends in own:
            small.costs = large.costs = rw.Costs(np.sqrt(np.prod(ends)), 0.3)
            is_large = large.evaluate().cost + 0.05 < small.evaluate().cost
            assert is_large == (name == "large")


def test_a_rival_is_judged_on_this_studys_rows_and_never_on_its_train_rows():
    small, _ = logs(rw.Costs(1, 0.3))
    table = rw.compare(small, {"same": logs(rw.Costs(5, 1), random_state=7)[0]})
    assert table["difference"].tolist() == [0, 0]

    rows = rw.example("two_gaussians", n_rows=400)
    study = rw.Study(rows, "label", model=LogisticRegression()).train()
    other = rw.Study(rows, "label", model=GaussianNB()).train()
    other.calibration = "sigmoid"
    assert rw.compare(study, {"Bayes": other})["cost"]["Bayes"] == other.evaluate().cost
    for options in ({"part": "tuning"}, {"folds": 3}):
        assert rw.compare(study, {"Bayes": other}, **options)["high"].notna()["Bayes"]
    other = rw.Study(rows, "label", model=GaussianNB(), random_state=1).train()
    with pytest.raises(ValueError, match="trained on rows that this study would judge"):
        rw.compare(study, {"Bayes": other})
    with pytest.raises(ValueError, match="other rows"):
        rw.compare(study, {"logs": small})


def test_a_rival_without_a_reviewer_passes_on_to_this_studys():
    person = pd.Series(np.random.default_rng(1).random(2000) < 0.9)
    (small, reviewed), (_, large) = logs(rw.Costs(), reviewer=person), logs(rw.Costs())
    assert rw.compare(small, {"large": large})["cost"]["large"] == reviewed.evaluate().cost


@pytest.mark.parametrize("fees", [{"lrage": 1}, {"large": -1}, {"large": "1"}, 0.1])
def test_bad_fees_are_refused(fees):
    small, large = logs(rw.Costs(), 200)
    with pytest.raises(ValueError, match="fee"):
        rw.compare(small, {"large": large}, fees=fees)
