"""LightGBM, XGBoost and CatBoost, from a study to the command."""

import pandas as pd
import pytest
from sklearn import config_context

import rejectwidgets as rw
from rejectwidgets.cli import main
from rejectwidgets.estimators.lecture import offered_classifiers
from tests.estimators.test_any_model import (
    AWKWARD,
    LIBRARIES,
    booster,
    fitted_on_categories,
    patients,
)

(X, TRUTH), (NEW, NEW_TRUTH) = patients(), patients(seed=1)
LABELS = pd.Series(["well", "ill"]).to_numpy()
TABLE = X.astype({"band": "category"}).rename(columns=AWKWARD).assign(state=LABELS[TRUTH])


def by_the_command(rule, rows, folder):
    rw.save(rule, folder / "model.rw")
    rows.iloc[:, ::-1].to_csv(folder / "week.csv", index=False)
    model, table, out = (str(folder / name) for name in ("model.rw", "week.csv", "out.csv"))
    assert main(["decide", model, table, "-o", out]) == 0
    return pd.read_csv(out)


@pytest.mark.parametrize("library", LIBRARIES)
def test_an_unfitted_one_is_trained_compared_saved_and_run(library, tmp_path):
    study = rw.Study(TABLE, "state", model=booster(library)).train()
    figures = rw.compare(study, {"again": booster(library)})
    assert figures["cost"].tolist() == pytest.approx([study.evaluate().cost] * 2)
    study.adopt_threshold(max_reject_rate=0.05)
    rows = NEW.rename(columns=AWKWARD)
    decided = by_the_command(study.model, rows, tmp_path)
    assert (decided["decision_label"] == LABELS[NEW_TRUTH]).mean() > 0.9
    assert decided["decision_rejected"].tolist() == study.model.decide(rows)["rejected"].tolist()


@pytest.mark.parametrize("library", LIBRARIES)
def test_one_fitted_on_categories_decides_a_plain_file_as_it_would_itself(library, tmp_path):
    fitted, typed = fitted_on_categories(library, X, TRUTH)
    rule = rw.Study(NEW.assign(state=NEW_TRUTH), "state", model=fitted).model
    decided = by_the_command(rule, X, tmp_path)
    own = fitted.predict_proba(typed).max(axis=1)
    assert decided["decision_confidence"].tolist() == pytest.approx(own.tolist(), abs=1e-6)


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("model", [booster("xgboost"), offered_classifiers(0)["QDA"]])
def test_scikit_learns_pandas_output_changes_nothing(model):
    usual = rw.Study(TABLE, "state", model=model).train().decisions()
    with config_context(transform_output="pandas"):
        decisions = rw.Study(TABLE, "state", model=model).train().decisions()
    pd.testing.assert_frame_equal(decisions, usual)
