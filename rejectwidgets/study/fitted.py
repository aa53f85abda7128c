"""A fitted model on a study's rows, with a cache of its predictions."""

from collections.abc import Sized
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from rejectwidgets.analysis.policy import Policy
from rejectwidgets.analysis.predictions import Predictions
from rejectwidgets.core.intervals import fold_inflation
from rejectwidgets.estimators.score_calibration import ScoreCalibration
from rejectwidgets.rule.decision_rule import DecisionRule
from rejectwidgets.study.dataset import Dataset
from rejectwidgets.study.steps import RecordedStep


def keeps_order(scores: Sized, policy: Policy) -> bool:
    """Tell whether calibrating some confidence scores changes the order of no two cases.

    The thresholds on offer are then the raw score's, so the rows that calibrate can certify one.
    """
    return len(scores) == 1 and not policy.stakes


@dataclass(frozen=True, eq=False, repr=False)
class Fitted:
    """The model runs once on each part, so costs and θ are cheap to move."""

    rule: DecisionRule  # with the policy that it was made under; the state has the one in force
    dataset: Dataset
    estimator: BaseEstimator | None = None  # what it was trained from; None where it came fitted
    prepared: "Fitted | None" = None  # one with the same columns, whose `rows` and `inputs` serve
    # Under cross-validation: the tuning rows' predictions, and the θ that each fold learned.
    out_of_fold: Predictions | None = None
    fold_thetas: tuple[float, ...] = ()
    before_calibration: "Fitted | None" = None
    steps: tuple[RecordedStep, ...] = ()  # of the run that made it; they are not saved
    _parts: dict[str, Predictions] = field(default_factory=dict, init=False)

    @cached_property
    def rows(self) -> pd.DataFrame:
        """All rows, as the rule reads them."""
        return self.prepared.rows if self.prepared else self.rule.schema.read(self.dataset.frame)

    @cached_property
    def inputs(self) -> pd.DataFrame:
        """All rows, as the model reads them."""
        return self.prepared.inputs if self.prepared else self.rule.predictor.inputs(self.rows)

    @property
    def tunes_out_of_fold(self) -> bool:
        """Whether θ is chosen on the folds' predictions, and not on the final model's."""
        rule = self.rule
        is_raw = rule.of_confidence and keeps_order(rule.columns, rule.policy)
        return self.out_of_fold is not None and not is_raw

    def predictions(self, part: str) -> Predictions:
        """Return a part's predictions, with its truth, groups, weights and folds."""
        if part not in self._parts:
            self._parts[part] = self._predict_part(part)
        return self._parts[part]

    def with_model(self, **changes: Any) -> "Fitted":
        """Change the model's classifier or its calibration."""
        rule = replace(self.rule, model=replace(self.rule.model, **changes))
        return replace(self, rule=rule, prepared=self.prepared or self)

    def calibrated(self, method: str | None) -> "Fitted":
        """Calibrate the model on rows that neither train it, choose θ nor judge it."""
        original = self.before_calibration or self
        if method is None:
            return original
        dataset = original.dataset.with_calibration_part
        plain = replace(original.with_model(calibration=None), dataset=dataset)
        folded = bool(plain.dataset.folds)
        rows = plain.predictions("tuning" if folded else "calibration").without_unseen()
        return replace(
            plain.with_model(calibration=ScoreCalibration.fit(method, rows)),
            out_of_fold=plain._cross_calibrated(method) if folded else None,
            before_calibration=original,
        )

    def _predict_part(self, part: str) -> Predictions:
        dataset = self.dataset
        rows = dataset.positions(part)
        if dataset.folds and part == "test":
            number = np.empty(len(dataset.frame), dtype=int)
            for k, fold in enumerate(dataset.folds):
                number[fold.held_out] = k
            tuning = dataset.parts["tuning"]
            tested = self.of_rows(tuning, self.out_of_fold).take(np.isin(tuning, rows))
            return replace(tested, folds=number[rows])
        is_held_out = part == "tuning" and self.tunes_out_of_fold
        return self.of_rows(rows, self.out_of_fold if is_held_out else None)

    def of_rows(self, rows: np.ndarray, held_out: Predictions | None = None) -> Predictions:
        """Predict rows, unless that was done while they were `held_out`, and add their truth."""
        dataset, about = self.dataset, self.dataset.about(rows)
        by_folds = held_out is not None and dataset.trains_folds and not dataset.is_backtest
        return replace(
            self.predict(rows).with_unseen(dataset.unseen) if held_out is None else held_out,
            truth=dataset.truth[rows],
            reviewer=None if dataset.answers is None else dataset.answers[rows],
            class_counts=np.bincount(dataset.truth, dataset.weights, len(dataset.true_classes)),
            groups=about["groups"],
            weights=about["sample_weight"],
            inflation=fold_inflation(len(dataset.folds)) if by_folds else 1.0,
        )

    def predict(self, rows: np.ndarray) -> Predictions:
        read = self.rows.iloc[rows]
        predictions = self.rule.predictor.predict(read, self.inputs.iloc[rows])
        return self.rule.policy.attached(predictions, read)

    def _cross_calibrated(self, method: str) -> Predictions:
        tuning, rows = self.predictions("tuning"), self.dataset.parts["tuning"]
        proba, known = tuning.proba.copy(), len(tuning.known_classes)
        for fold in self.dataset.folds:
            others, own = np.isin(rows, fold.train), np.isin(rows, fold.held_out)
            if others.any():  # a backtest's first period has no earlier predictions
                calibration = ScoreCalibration.fit(method, tuning.take(others).without_unseen())
                proba[own, :known] = calibration.apply(proba[own, :known])
        return replace(tuning, proba=proba)
