import numpy as np
import pandas as pd
import pytest

import rejectwidgets as rw
from rejectwidgets.core.mixture.scaling import rank_scaling
from rejectwidgets.core.trees.binning import FEW_ROWS, Binning
from tests.data.saved_forms import loans


@pytest.fixture(scope="module")
def rules(tmp_path_factory):
    model = rw.RejectClassifier(n_prototypes=1, max_epochs=2, random_state=0)
    rule = rw.Study(loans(200), "outcome", model=model).train().model
    rw.save(rule, path := tmp_path_factory.mktemp("rule") / "model.rw")
    return rule, rw.load(path)


@pytest.mark.filterwarnings("ignore::rejectwidgets.DataWarning")
def test_a_loaded_rule_decides_single_rows_as_its_original_does_them_together(rules):
    rows = loans(120)
    alone = pd.concat(rules[1].decide(rows.iloc[[at]]) for at in range(20))
    pd.testing.assert_frame_equal(alone, rules[0].decide(rows)[:20])


def test_a_loaded_rule_hands_out_a_whole_estimator(rules):
    original, loaded = (rule.classifier for rule in rules)
    assert type(loaded) is rw.RejectClassifier and loaded is rules[1].classifier
    assert loaded.get_params() == original.get_params()
    np.testing.assert_array_equal(loaded.prototypes_, original.prototypes_)


def test_bins_and_ranks_of_a_row_do_not_depend_on_its_company():
    rng = np.random.default_rng(0)
    gaps = rng.random(300) < 0.2
    rows = np.column_stack([rng.normal(size=300) * ~gaps, gaps, rng.integers(5, size=300)])
    binning, scaling = Binning.fit(rows), rank_scaling(rows)
    assert (binning.gap_bins >= 0).any()
    np.testing.assert_array_equal(binning.apply(rows[:FEW_ROWS]), binning.apply(rows)[:FEW_ROWS])
    expected = list(map(np.interp, scaling.standardise(rows), scaling.knots, scaling.scores))
    np.testing.assert_array_equal(scaling.apply(rows), expected)
