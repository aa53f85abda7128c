"""A small, seeded run of benchmarks/whole_loop.py."""

import pytest

from benchmarks.whole_loop import SETTINGS, Setting, run


@pytest.mark.parametrize("name", SETTINGS)
def test_a_guarantee_holds_from_one_retraining_to_the_next(name):
    rounds, covered = run(SETTINGS[name], seed=0, n_rounds=2)
    assert not rounds["broken"].any() and sum(covered) >= len(covered) - 1 > 0


def test_enough_audits_certify_a_bound_on_misses():
    rounds, _ = run(Setting(0.25, "max_miss_rate", 0.1, 40_000), seed=0, n_rounds=1)
    assert rounds["certified"].all() and not rounds["broken"].any()
