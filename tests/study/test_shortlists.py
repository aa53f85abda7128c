import numpy as np
import pandas as pd
import pytest

import rejectwidgets as rw


def cases(rng, n_rows, n_classes=8):
    """The truth is drawn from one set of probabilities; the model's are overconfident."""
    true = rng.dirichlet(np.full(n_classes, 0.25), n_rows)
    y = (rng.random((n_rows, 1)) > true.cumsum(axis=1)[:, :-1]).sum(axis=1)
    return y, pd.DataFrame(true**1.5 / (true**1.5).sum(axis=1, keepdims=True))


def held_among_rejected(rule, y, proba, confidence):
    rejected = rule.decide(proba)["rejected"].to_numpy()
    lists = rule.shortlist(proba[rejected], confidence=confidence)
    return np.mean([label in labels for label, labels in zip(y[rejected], lists, strict=True)])


@pytest.mark.parametrize("constraint", [{}, {"max_reject_rate": 0.2}])
def test_the_list_holds_the_truth_as_often_as_stated_among_the_rejected(constraint):
    rng, held = np.random.default_rng(0), []
    for _ in range(60):
        study = rw.Study.from_scores(*cases(rng, 1000))
        study.adopt_threshold(**constraint)
        held.append(held_among_rejected(study.model, *cases(rng, 1000), 0.9))
    assert 0.9 - 2 * np.std(held) / np.sqrt(len(held)) <= np.mean(held) <= 0.92


def test_lists_are_ranked_grow_with_the_confidence_and_are_saved(tmp_path):
    y, proba = cases(np.random.default_rng(0), 2000)
    rule = rw.Study.from_scores(y, proba).model
    short, long = (rule.shortlist(proba, confidence=level) for level in (0.7, 0.95))
    ranked = np.argsort(-proba.to_numpy(), axis=1).tolist()
    for few, more, order in zip(short, long, ranked, strict=True):
        assert few == more[: len(few)] and list(more) == order[: len(more)]
    rw.save(rule, tmp_path / "rule.rw")
    assert rw.load(tmp_path / "rule.rw").shortlist(proba, confidence=0.7).equals(short)


def test_a_case_that_is_torn_between_two_labels_lists_both():
    rule = rw.Study.from_scores(*cases(np.random.default_rng(0), 2000)).model
    torn = pd.DataFrame([[0.14, 0.14, *[0.12] * 6]])
    assert rule.shortlist(torn, confidence=0.6)[0][:2] == (0, 1)


def test_too_few_rejected_rows_list_every_label():
    y, proba = cases(np.random.default_rng(0), 16)
    assert set(rw.Study.from_scores(y, proba).model.shortlist(proba).map(len)) == {8}


def test_a_rule_with_another_theta_says_how_to_get_its_shortlists():
    y, proba = cases(np.random.default_rng(0), 400)
    rule = rw.Study.from_scores(y, proba).model
    moved = rule.with_threshold(rw.choose_threshold(y, proba, max_reject_rate=0.05))
    with pytest.raises(ValueError, match="Take it from a study"):
        moved.shortlist(proba)
