"""One training run of any classifier, advanced a few steps at a time."""

import math
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, TargetEncoder

from rejectwidgets.core.labels import listed
from rejectwidgets.estimators.chow_classifier import ChowClassifier
from rejectwidgets.estimators.decision_rule import DecisionRule
from rejectwidgets.study.sample import Sample
from rejectwidgets.study.scored import Scored
from rejectwidgets.study.start import cost_settings

# A model with one of these in it does its own encoding, and gets the rows as they are.
_READS_RAW_ROWS = (ColumnTransformer, FrozenEstimator, OneHotEncoder, OrdinalEncoder, TargetEncoder)


@dataclass(frozen=True)
class Progress:
    """How far a run has come."""

    stage: str = ""
    share: float = 0.0
    finished: bool = False


class Run:
    """Trains a copy of `estimator` on the train rows. It may be advanced from any thread."""

    def __init__(
        self, estimator: Any, sample: Sample, template: DecisionRule, *, warm: bool = False
    ) -> None:
        sample.check_trainable()
        self._estimator = estimator if warm else _prepared(estimator, template)
        self._sample, self._template = sample, template
        self._steps = self._train()
        self._lock = threading.Lock()
        self._error: BaseException | None = None
        self.latest: tuple[Scored | None, Progress] = None, Progress()

    def advance(self, steps: float = math.inf, seconds: float = math.inf) -> None:
        """Take at least one step, and stop at whichever limit comes first."""
        with self._lock:
            if self._error is not None:  # it was raised to a caller that had stopped listening
                raise self._error
            deadline, taken = time.monotonic() + seconds, 0
            try:
                for latest in self._steps:
                    self.latest, taken = latest, taken + 1
                    if taken >= steps or time.monotonic() >= deadline:
                        return
            except BaseException as error:
                self._error = error
                raise
            self.latest = self.latest[0], Progress("trained", 1.0, finished=True)

    def _train(self) -> Iterator[tuple[Scored, Progress]]:
        sample, estimator = self._sample, self._estimator
        parts = estimator.get_params(deep=True).values()
        raw = any(isinstance(part, _READS_RAW_ROWS) for part in parts)
        inner = getattr(estimator, "estimator", None)  # a frozen one has its own columns
        columns = tuple(getattr(inner, "feature_names_in_", sample.columns))
        rule = replace(self._template, encoder=None if raw else sample.encoder, columns=columns)
        unfitted, train = Scored(rule, sample), sample.parts["train"]
        X, y = unfitted.inputs.iloc[train], sample.classes[sample.truth[train]]
        if not hasattr(estimator, "fit_steps"):
            _check_labels(sample.classes.tolist())
            yield unfitted.with_classifier(estimator.fit(X, y)), Progress("fitted", 1.0)
            return
        for step in estimator.fit_steps(X, y):
            yield unfitted.with_classifier(step.model), Progress(step.stage, step.progress)


def _prepared(estimator: Any, template: DecisionRule) -> Any:
    """Clone an estimator, give it the study's costs, and see that it has probabilities."""
    estimator = clone(estimator)
    estimator.set_params(**dict.fromkeys(cost_settings(estimator), template.costs))
    if not hasattr(estimator, "predict_proba"):
        return ChowClassifier(estimator, template.costs)
    return estimator


def _check_labels(classes: list[Any]) -> None:
    all_text = all(isinstance(label, str) for label in classes)
    if not (
        all_text or all(isinstance(label, int | float) and label % 1 == 0 for label in classes)
    ):
        raise ValueError(
            f"scikit-learn's models take classes that are all text or all whole numbers, not "
            f"{listed(classes)}. Convert the target with .astype(str)."
        )
