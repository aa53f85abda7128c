import re

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import rejectwidgets as rw
from rejectwidgets.widgets.parts.reason_card import ReasonCard
from tests.widgets.page import words


def patients():
    """Well patients weigh about 50 or 110 kg, and ill ones 80."""
    rng = np.random.default_rng(0)
    centre = rng.choice([50, 80, 110], 900)
    ward = np.where((centre == 80) ^ (rng.random(900) < 0.2), "<i>west", "east")
    weight, y = centre + rng.normal(0, 3, 900), np.where(centre == 80, "ill", "well")
    return pd.DataFrame({"weight": weight, "ward": ward, "y": y})


@pytest.mark.parametrize(("weight", "nearest"), [(55, 50), (104, 110)])
def test_the_nearest_prototypes_are_in_the_users_units(weight, nearest):
    starts = {"ill": [[80, 1]], "well": [[50, 0], [110, 0]]}
    model = rw.RejectClassifier(prototypes_init=starts, covariance="tied", max_epochs=2)
    frame, card = patients(), ReasonCard()
    frame.loc[0] = weight, "east", "well"
    card.show_case(rw.Study(frame, "y", model=model).train(), 0)
    assert "nearest well nearest ill" in words(card)
    found = re.search(rf"weight {weight} \S+ (\S+) (\S+)", words(card)).groups()
    assert list(map(float, found)) == pytest.approx([nearest, 80], abs=3)
    assert re.search(r"ward east \S+ east <i>west", words(card)) and "<i>west" not in card.value


def test_another_model_has_bars_alone_and_says_where_they_are_not_the_folds():
    study = rw.Study(patients(), "y", model=LogisticRegression(), folds=2).train()
    card = ReasonCard()
    card.show_case(study, 5, "test")
    assert f"({study.decisions()['confidence'][5]:.0%})" in words(card)
    assert "<rect" in card.value and "nearest" not in words(card) and "final model" in words(card)
