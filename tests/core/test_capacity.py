from itertools import product

import numpy as np
import pytest

from rejectwidgets.core.capacity import disguised, draw_audits, share_capacity


def test_rejections_and_audits_fit_the_capacity_and_waste_none_of_it():
    rng = np.random.default_rng(0)
    for n, share, audit, capacity in product(
        [0, 1, 7, 100], [0, 0.3, 1], [0, 0.02, 0.5, 1], [0, 1, 5, 40, 200]
    ):
        doubtful = round(share * n)
        rejected, chance = share_capacity(n, doubtful, audit, capacity)
        audits = draw_audits(np.arange(n) >= rejected, chance, rng).sum()
        assert rejected <= doubtful and rejected + audits <= capacity
        if doubtful + audit * (n - doubtful) <= capacity:
            assert (rejected, chance) == (doubtful, audit) or rejected == n
        else:
            assert rejected + chance * (n - rejected) > capacity - 1
            assert rejected >= min(doubtful, capacity / 2)


def test_each_accepted_case_has_the_stated_chance_even_in_a_small_batch():
    rng, accepted = np.random.default_rng(0), np.arange(12) % 4 > 0
    shares = np.mean([draw_audits(accepted, 0.05, rng) for _ in range(10_000)], axis=0)
    assert shares == pytest.approx(0.05 * accepted, abs=0.008)
    assert not shares[~accepted].any()


def test_an_audits_place_in_the_queue_says_nothing_of_its_doubt():
    rng = np.random.default_rng(0)
    doubt = rng.random(5000)
    rejected = doubt > 0.7
    mixed = disguised(doubt, rejected, ~rejected, rng)
    assert np.array_equal(mixed[rejected], doubt[rejected])
    assert abs(np.corrcoef(mixed[~rejected], doubt[~rejected])[0, 1]) < 0.05
    assert mixed[~rejected].mean() == pytest.approx(0.85, abs=0.01)
