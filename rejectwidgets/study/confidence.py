"""Calibrate confidence scores on rows that don't judge them, and check that they say something."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import ndtr

from rejectwidgets.analysis.policy import Policy
from rejectwidgets.analysis.predictions import RIGHT, concatenate
from rejectwidgets.columns.score import Score
from rejectwidgets.columns.table import Columns
from rejectwidgets.core.roc import area_under_roc
from rejectwidgets.core.score_curves import fit_curves, outer_limits
from rejectwidgets.data.names import select_columns
from rejectwidgets.data.reading.origin import Origin
from rejectwidgets.notices import InputError, Notice
from rejectwidgets.rule.model import Confidence
from rejectwidgets.study.dataset import Dataset
from rejectwidgets.study.fitted import Fitted, keeps_order
from rejectwidgets.study.start import new_rule

LEAST_ROWS = 10  # to calibrate on
MOST_CHECKED = 20_000
# A score says something where chance would give so high an AUC less often than the first, and runs
# the wrong way where it would give so low a one less often than the second.
TELLING, REVERSED = 0.01, 0.001


def with_rows_to_calibrate(dataset: Dataset, policy: Policy) -> Dataset:
    """Set rows apart, unless the tuning rows can calibrate too."""
    if dataset.trains:  # as a split column marks them
        train, tuning, test = dataset.parts.values()
        parts = {"train": train[:0], "calibration": train, "tuning": tuning, "test": test}
        return replace(dataset, parts=parts)
    return dataset if keeps_order(dataset.columns, policy) else dataset.with_calibration_part


def calibrated_scores(dataset: Dataset, policy: Policy) -> Fitted:
    """Fit the model of a study of confidence; under cross-validation, one for each fold too."""
    frame, parts = select_columns(dataset.frame, dataset.columns), dataset.parts
    columns = Columns(
        tuple(Score.fit(cells, Origin.of(frame), False) for _, cells in frame.items())
    )
    model = _model(dataset, parts.get("calibration", parts["tuning"]))
    fitted = Fitted(new_rule(dataset, dataset.positions("all"), model, policy, columns), dataset)
    if not dataset.folds:
        return fitted
    # A backtest's first period is never judged, and has no earlier rows.
    first = np.setdiff1d(parts["tuning"], parts["test"])
    sides = [(fold.train, fold.held_out) for fold in dataset.folds]
    sides += [(first, first)] if len(first) else []
    held_out = [
        fitted.with_model(curves=_model(dataset, train).curves).predict(rows)
        for train, rows in sides
    ]
    order = np.concatenate([rows for _, rows in sides]).argsort()
    return replace(fitted, out_of_fold=concatenate(held_out).take(order))


def _model(dataset: Dataset, rows: np.ndarray) -> Confidence:
    scores = select_columns(dataset.frame, dataset.columns).to_numpy(float)
    rows = rows[~np.isnan(scores[rows]).any(axis=1)]
    if len(rows) < LEAST_ROWS:
        cause = f"Only {len(rows)} rows to calibrate on have a score, and it takes {LEAST_ROWS}."
        remedy = "Bring more rows with scores, or use them all with {folds}."
        raise InputError(Notice("calibration", cause, remedy, {"folds": None}))
    own, right = scores[rows], dataset.truth[rows] == RIGHT
    weights = np.ones(len(rows)) if dataset.weights is None else dataset.weights[rows]
    rises = [scores.shape[1] == 1 or _ranking(column, right)[0] >= 0.5 for column in own.T]
    return Confidence(
        classes=dataset.classes,
        columns=dataset.columns,
        curves=fit_curves(own, right, weights, np.array(rises)),
        limits=tuple(map(_limits, scores.T)),
    )


def _limits(scores: np.ndarray) -> tuple[float, float]:
    """Little room is left above: a score on another scale would pass for a very sure one."""
    low, high = outer_limits(scores)
    if len(finite := scores[np.isfinite(scores)]):
        high = min(high, float(finite.max() + (finite.max() - np.median(finite))))
    return min(low, float(np.nanmin(scores))), max(high, float(np.nanmax(scores)))


def _ranking(scores: np.ndarray, right: np.ndarray) -> tuple[float, float]:
    """Return the AUC, and the chance of one so high for a score that says nothing."""
    rows = np.flatnonzero(~np.isnan(scores))
    if len(rows) > MOST_CHECKED:
        rows = np.random.default_rng(0).choice(rows, MOST_CHECKED, replace=False)
    scores, right = scores[rows], right[rows]
    pairs = int(right.sum()) * int((~right).sum())
    spread = pd.Series(scores).rank().std() if pairs else 0.0  # ties narrow it
    if not spread:
        return 0.5, 0.5
    auc = area_under_roc(scores, right, np.ones(len(rows)))
    return auc, float(ndtr((0.5 - auc) * np.sqrt(pairs * len(rows)) / spread))


def score_notices(dataset: Dataset) -> Iterator[Notice]:
    """Name each score that runs the wrong way or says nothing."""
    right, is_alone = dataset.truth == RIGHT, len(dataset.columns) == 1
    if right.all() or not right.any():
        cause = f"Every answer is {'right' if right.all() else 'wrong'}, so no score can be judged."
        yield Notice("one outcome", cause, "Check correct, or bring more answers.")
        return
    for name in dataset.columns:
        scores = dataset.frame[name].to_numpy(float)
        auc, chance = _ranking(scores, right)
        if chance > 1 - REVERSED:
            cause = (
                f"The score {name!r} runs the wrong way: it is lower for right answers than for "
                f"wrong ones (AUC {auc:.2f})."
            )
            remedy = (
                "If it is an uncertainty, such as an entropy, give its negative as a new column."
            )
            remedy += " Otherwise check that correct marks the right answers."
            remedy = remedy if is_alone else "It is used as an uncertainty."
            yield Notice("reversed score", cause, remedy, column=name)
        elif chance > TELLING:
            why = f"on these {len(right):,} rows it does no better than chance (AUC {auc:.2f})"
            if np.nanmin(scores) == np.nanmax(scores):
                why = "it is constant"
            cause = f"The score {name!r} says nothing about which answers are right: {why}."
            remedy = "Check that it belongs to these rows, bring more rows, or try another score."
            yield Notice("useless score", cause, remedy, column=name)
