import itertools

import numpy as np
import pytest
from scipy.stats import norm

import rejectwidgets as rw
from tests.widgets.page import costs_shown, enter_costs, find, words


def area(mark):
    return abs(np.trapezoid(mark.y, mark.x))


def test_the_shaded_areas_are_the_closed_forms():
    view = rw.LikelihoodRatio()
    wrong, rejected = norm.sf(1 + np.log(2)), np.ptp(norm.cdf(np.log([0.5, 2]) + 1))
    assert [area(view._alarm_area), area(view._miss_area)] == pytest.approx([wrong] * 2, abs=2e-4)
    assert [*map(area, view._reject_areas)] == pytest.approx([rejected] * 2, abs=2e-4)
    assert f"false alarm {wrong:.1%}" in words(view)
    assert view._point.x == pytest.approx([wrong, wrong + rejected])


def test_unequal_variances_shade_both_tails():
    view = rw.LikelihoodRatio(means=(0, 0), rule="Bayes")
    find(view, "positive σ").value = 2
    cut = np.sqrt(8 / 3 * np.log(2))
    assert f"-{cut:.3g}, {cut:.3g}" in words(view)
    assert area(view._alarm_area) == pytest.approx(2 * norm.sf(cut), abs=2e-4)


def test_the_prior_and_the_costs_move_eta_and_a_bad_cost_is_refused():
    view = rw.LikelihoodRatio(costs=rw.Costs(reject=None))
    find(view, "P(positive)").value = 0.2
    enter_costs(view, [[0, 1], [8, 0]])
    assert "Bayes 4 0.693" in words(view)
    assert "cost 0.5 -0.347" in words(view)
    enter_costs(view, [[0, 1], [-1, 0]])
    assert "never worse" in view.status.value
    assert costs_shown(view) == [["0", "1"], ["8", "0"]]


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_every_rule_is_drawn_at_the_ends_of_the_sliders():
    view = rw.LikelihoodRatio(means=(4, 0), sigmas=(0.2, 1))
    sliders = [find(view, words) for words in ("positive mean", "positive σ", "P(positive)")]
    rules = itertools.cycle(find(view, "Rule").options)
    for ends in itertools.product(("min", "max"), repeat=3):
        for slider, end in zip(sliders, ends, strict=True):
            slider.value = getattr(slider, end)
            assert not view.status.value
        find(view, "Rule").value = next(rules)
        assert not view.status.value


def test_a_rule_that_the_costs_do_not_allow_is_refused():
    with pytest.raises(ValueError, match="With these costs, choose from"):
        rw.LikelihoodRatio(costs=rw.Costs(reject=None), rule="cost with reject")
