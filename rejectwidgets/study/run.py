"""One training run of any classifier, advanced a few steps at a time."""

import math
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, TargetEncoder

from rejectwidgets.analysis.policy import Policy
from rejectwidgets.analysis.predictions import Predictions, concatenate
from rejectwidgets.core.costs import Costs
from rejectwidgets.data.names import select_columns
from rejectwidgets.estimators.chow_classifier import ChowClassifier
from rejectwidgets.estimators.fitting import fit_classifier, unfitted_copy
from rejectwidgets.estimators.frames import fitted_columns, names_categories
from rejectwidgets.estimators.nesting import takes_nan, takes_text
from rejectwidgets.rule.model import Classifier
from rejectwidgets.rule.sketch import RowSketch
from rejectwidgets.study.dataset import Dataset
from rejectwidgets.study.fitted import Fitted
from rejectwidgets.study.start import cost_settings, new_rule
from rejectwidgets.study.steps import RecordedStep, recorded
from rejectwidgets.study.thresholds import own_threshold

# A model with one of these in it does its own encoding, and gets the rows as they are.
_READS_RAW_ROWS = (ColumnTransformer, FrozenEstimator, OneHotEncoder, OrdinalEncoder, TargetEncoder)


@dataclass(frozen=True, eq=False)
class Progress:
    """How far a run has come."""

    stage: str = ""
    share: float = 0.0  # of the whole run, from 0 to 1
    classifier: BaseEstimator | None = None  # in training: a fold's, and then the study's


Step = tuple[Fitted | None, Progress]  # there is no model to show until the folds are done


class Run:
    """Trains a copy of `estimator` on each fold, then on the train rows, from any thread.

    A `warm` classifier is trained on instead.
    """

    pace: tuple[float, float] | None = None  # its own, in the place of `Training.pace`

    def __init__(
        self,
        estimator: BaseEstimator,
        dataset: Dataset,
        policy: Policy,
        warm: BaseEstimator | None = None,
    ) -> None:
        dataset.check_trainable()
        self._estimator, self._dataset, self._policy, self._warm = estimator, dataset, policy, warm
        self._steps = self._train()
        self._lock = threading.Lock()
        self._error: BaseException | None = None
        self.latest: Step = None, Progress("starting")
        self.finished = False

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
            self.finished = True

    def _train(self) -> Iterator[Step]:
        dataset, n_folds = self._dataset, len(self._dataset.folds)
        out_of_fold, fold_thetas = (yield from self._cross_validate()) if n_folds else (None, ())
        steps: tuple[RecordedStep, ...] = ()
        for fitted, progress in self._fit(dataset.parts["train"], n_folds):
            steps = recorded(steps, RecordedStep(progress.classifier, progress.stage))
            fitted = replace(fitted, out_of_fold=out_of_fold, fold_thetas=fold_thetas, steps=steps)
            yield fitted, progress

    def _cross_validate(self) -> Generator[Step, None, tuple[Predictions, tuple[float, ...]]]:
        dataset, held_out, thetas = self._dataset, [], []
        for k, fold in enumerate(dataset.folds):
            for fitted, progress in self._fit(fold.train, k):  # noqa: B007
                yield None, progress
            found = fitted.predict(fold.held_out)
            proba = np.zeros((len(found), len(dataset.classes)))
            proba[:, np.unique(dataset.truth[fold.train])] = found.proba
            held_out.append(replace(found, proba=proba, classes=dataset.classes, stakes=None))
            thetas.append(own_threshold(fitted.rule.model, self._policy, dataset.classes).theta)
        order = np.concatenate([fold.held_out for fold in dataset.folds]).argsort()
        out_of_fold = dataset.attached(self._policy, concatenate(held_out).take(order), "tuning")
        return out_of_fold, cast(tuple[float, ...], tuple(thetas))

    def _fit(self, rows: np.ndarray, k: int) -> Iterator[tuple[Fitted, Progress]]:
        """Train the `k`-th model of the run, and its encoding, on some rows."""
        dataset, n_folds, policy = self._dataset, len(self._dataset.folds), self._policy
        classes = dataset.classes[np.unique(dataset.truth[rows])]
        if len(classes) < 2:
            raise ValueError(
                f"The train rows of fold {k + 1} are all of one class, so there is nothing to "
                "learn. Ask for fewer folds, or bring more rows of the other classes."
            )
        if len(classes) < len(dataset.classes):  # it has no costs or shares for the rest
            policy = Policy(Costs())
        model = _prepared(self._estimator, policy.costs) if self._warm is None else self._warm
        raw = any(isinstance(part, _READS_RAW_ROWS) for part in model.get_params().values())
        raw = raw or names_categories(model) or takes_text(model)
        inner = getattr(model, "estimator", None)  # a frozen one has its own columns
        names = tuple(fitted_columns(inner, dataset.frame.columns) or dataset.columns)
        columns, X = None, None
        if not raw:
            columns, X = dataset.encoding(rows, names, keep_nan=takes_nan(model))
        untrained = Classifier(classes=classes, columns=names, classifier=model)
        sketch = RowSketch.of(select_columns(dataset.frame.iloc[rows], names))
        rule = replace(new_rule(dataset, rows, untrained, policy, columns), train_rows=sketch)
        unfitted = Fitted(rule, dataset, self._estimator)
        X = unfitted.inputs.iloc[rows] if X is None else X
        y = dataset.classes[dataset.truth[rows]]
        which = f"fold {k + 1} of {n_folds}: " if k < n_folds else "all rows: " if n_folds else ""
        for step in _fit_steps(model, X, y, dataset.about(rows)):
            progress = replace(
                step, stage=which + step.stage, share=(k + step.share) / (n_folds + 1)
            )
            yield unfitted.with_model(classifier=step.classifier), progress


class RunAfterEdit(Run):
    """A new run's first steps are cruder than the model on show, so they are not shown.

    That model trains on for a moment instead, and stands in until the run ends.
    """

    pace = math.inf, 0.2
    EPOCHS = 3  # of the stand-in

    def __init__(
        self, estimator: BaseEstimator, dataset: Dataset, policy: Policy, shown: Fitted | None
    ) -> None:
        super().__init__(estimator, dataset, policy)
        self._shown = shown if shown and shown.estimator is estimator else None

    def _train(self) -> Iterator[Step]:
        model: Any = self._shown and self._shown.rule.classifier
        if not hasattr(model, "fit_steps"):
            yield from super()._train()
            return
        settings = {"warm_start": True, "max_epochs": self.EPOCHS, "costs": self._policy.costs}
        brief = Run(
            self._estimator, self._dataset, self._policy, copy(model).set_params(**settings)
        )
        with suppress(ValueError):  # as where the edit has changed how the columns are encoded
            brief.advance()
        stand_in = brief.latest[0] and replace(brief.latest[0], steps=())
        for step in super()._train():
            yield stand_in, step[1]
        yield step


def _fit_steps(
    model: BaseEstimator, X: Any, y: np.ndarray, about: dict[str, Any]
) -> Iterator[Progress]:
    about = {name: values for name, values in about.items() if values is not None}
    if not hasattr(model, "fit_steps"):
        yield Progress("fitted", 1.0, fit_classifier(model, X, y, **about))
        return
    for step in model.fit_steps(X, y, **about):
        yield Progress(step.stage, step.progress, step.model)


def _prepared(estimator: BaseEstimator, costs: Costs) -> BaseEstimator:
    """Copy an estimator, give it the study's costs, and see that it has probabilities."""
    estimator = unfitted_copy(estimator)
    estimator.set_params(**dict.fromkeys(cost_settings(estimator), costs))
    return estimator if hasattr(estimator, "predict_proba") else ChowClassifier(estimator, costs)
