import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import rejectwidgets as rw
from tests.widgets.page import words


def table():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(800, 3)), columns=["noise", "signal", "more noise"])
    y = np.digitize(4 * frame["signal"] + rng.logistic(size=800), [-2, 2])
    return frame.assign(amount=rng.choice([0.1, 100], 800), y=np.array(["low", "mid", "top"])[y])


def trained(**options):
    columns = ["noise", "signal", "more noise"]
    return rw.Study(table(), "y", model=LogisticRegression(), columns=columns, **options).train()


def shares(view):
    return dict(zip(view._chart.y_axis.tick_labels.values(), view._bars.x[1::3], strict=True))


@pytest.mark.parametrize("folds", [None, 2])
def test_the_column_that_decides_drives_the_rejections(folds):
    study = trained(folds=folds)
    view = rw.Reasons(study)
    assert shares(view)["signal"] > 90 and sum(shares(view).values()) == pytest.approx(100)
    assert f"torn between two labels {study.decisions().rejected.sum()} 100.0%" in words(view)
    assert "low and mid" in words(view) and "low and top" not in words(view)
    assert ("final model" in words(view)) == bool(folds)


def test_stakes_can_drive_them_too():
    assert shares(rw.Reasons(trained(stakes="amount")))["amount"] > 70


def test_it_says_why_there_are_no_bars():
    study = trained()
    view = rw.Reasons(study)
    for study.theta, cause in ((1, "rejects none"), (0, "rejects all")):
        assert cause in words(view)
    scores = rw.Reasons(rw.Study.from_scores([0, 1] * 4, [0.4] * 8))
    assert "reads only scores" in words(scores) and "torn between two labels 4" in words(scores)
