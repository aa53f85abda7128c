import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import rejectwidgets as rw
from rejectwidgets.data.examples import EXAMPLES


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_is_repeatable_and_ends_in_its_classes(name):
    frame = rw.example(name)
    assert frame.equals(rw.example(name))
    assert 2 <= frame.iloc[:, -1].nunique() <= 10


@pytest.mark.parametrize("name", ["two_gaussians", "unequal_priors", "blobs"])
def test_the_true_posteriors_are_what_lda_learns_from_many_rows(name):
    frame = rw.example(name, n_rows=100_000)
    points = frame[["x1", "x2"]]
    learned = LinearDiscriminantAnalysis().fit(points, frame["label"]).predict_proba(points[:200])
    assert rw.true_posteriors(name, frame[:200]).to_numpy() == pytest.approx(learned, abs=0.02)


def test_the_moons_true_posteriors_come_true():
    frame = rw.example("moons", n_rows=60_000)
    upper = rw.true_posteriors("moons", frame)["upper"]
    missed = ((frame["label"] == "upper") - upper).groupby(upper.round(1)).mean()
    assert missed.abs().max() < 0.04


def test_unknown_names_list_the_choices():
    with pytest.raises(ValueError, match="two_gaussians"):
        rw.example("iris")
    with pytest.raises(ValueError, match=r"not known.*blobs"):
        rw.true_posteriors("digits", rw.example("digits"))
