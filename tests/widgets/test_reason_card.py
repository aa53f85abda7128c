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


def test_the_card_shows_where_a_typical_row_starts_and_where_the_case_ends():
    frame, card = patients(), ReasonCard()
    frame.loc[0] = 55, "<i>west", "well"
    study = rw.Study(frame, "y", model=LogisticRegression()).train()
    card.show_case(study, 0)
    start, end = map(float, re.search(r"starts at (\S+), .* ends at (\S+)\.", words(card)).groups())
    p, parts = study.model.predict_proba(frame[:1])[0, 1], study.model.explain(frame[:1])
    assert end == pytest.approx(np.log(p / (1 - p)), rel=0.05)
    assert end - start == pytest.approx(np.sign(p - 0.5) * parts.sum(axis=1)[0], rel=0.1)
    assert "ward <i>west" in words(card) and "<i>west" not in card.value


def test_the_bars_run_toward_the_later_class_whatever_was_decided():
    frame = rw.example("two_gaussians", n_rows=200)
    study, card = rw.Study(frame, "label", model=LogisticRegression()).train(), ReasonCard()
    for case, sign in ((frame.x1.idxmin(), "−"), (frame.x1.idxmax(), "+")):
        card.show_case(study, case)
        assert re.search(f"◂ negative · positive ▸ x1 \\S+ [{sign}]", words(card))


def test_the_card_says_where_the_bars_are_not_the_folds():
    study = rw.Study(patients(), "y", model=LogisticRegression(), folds=2).train()
    card = ReasonCard()
    card.show_case(study, 5, "test")
    assert f"({study.decisions()['confidence'][5]:.0%})" in words(card)
    assert "<rect" in card.value and "final model" in words(card)
