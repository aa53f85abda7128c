"""One training run of any classifier, advanced a few steps at a time."""

import math
import threading
import time
from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, TargetEncoder

from rejectwidgets.analysis.inputs import with_arguments
from rejectwidgets.analysis.predictions import Predictions, concatenate
from rejectwidgets.core.costs import Costs
from rejectwidgets.data.columns import select_columns
from rejectwidgets.data.sketch import RowSketch
from rejectwidgets.estimators.chow_classifier import ChowClassifier
from rejectwidgets.estimators.decision_rule import DecisionRule, stake_columns
from rejectwidgets.estimators.explanation import with_background
from rejectwidgets.estimators.fitting import fit_classifier, unfitted_copy
from rejectwidgets.estimators.frames import fitted_columns, names_categories
from rejectwidgets.estimators.nesting import takes_nan, takes_text
from rejectwidgets.estimators.rule_rows import with_schema
from rejectwidgets.study.dataset import Dataset
from rejectwidgets.study.fitted import Fitted
from rejectwidgets.study.start import cost_settings
from rejectwidgets.study.thresholds import own_threshold

# A model with one of these in it does its own encoding, and gets the rows as they are.
_READS_RAW_ROWS = (ColumnTransformer, FrozenEstimator, OneHotEncoder, OrdinalEncoder, TargetEncoder)


@dataclass(frozen=True, eq=False)
class Progress:
    """How far a run has come.

    Attributes
    ----------
    stage : str
    share : float
        Of the whole run, from 0 to 1.
    classifier : classifier or None
        The one that is being trained: a fold's, and then the study's.
    """

    stage: str = ""
    share: float = 0.0
    classifier: Any = None


Step = tuple[Fitted | None, Progress]  # there is no model to show until the folds are done


class Run:
    """Trains a copy of `estimator` on each fold, then on the train rows, from any thread.

    `rule` brings the costs, stakes and priors. A `warm` classifier is trained on instead.
    """

    def __init__(
        self, estimator: Any, dataset: Dataset, rule: DecisionRule, warm: Any = None
    ) -> None:
        dataset.check_trainable()
        self._estimator, self._dataset, self._rule, self._warm = estimator, dataset, rule, warm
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
        for fitted, progress in self._fit(self._rule, dataset.parts["train"], n_folds):
            yield replace(fitted, out_of_fold=out_of_fold, fold_thetas=fold_thetas), progress

    def _cross_validate(self) -> Generator[Step, None, tuple[Predictions, tuple[float, ...]]]:
        dataset, held_out, thetas = self._dataset, [], []
        for k, fold in enumerate(dataset.folds):
            seen = np.unique(dataset.truth[fold.train])
            for fitted, progress in self._fit(self._rule_for(seen, k), fold.train, k):  # noqa: B007
                yield None, progress
            rows = dataset.frame.iloc[fold.held_out]
            found = fitted.rule.predictions(rows, fitted.inputs.iloc[fold.held_out])
            proba = np.zeros((len(rows), len(dataset.classes)))
            proba[:, seen] = found.proba
            held_out.append(replace(found, proba=proba, classes=dataset.classes, stakes=None))
            thetas.append(own_threshold(replace(self._rule, classifier=fitted.rule.classifier)))
        order = np.concatenate([fold.held_out for fold in dataset.folds]).argsort()
        out_of_fold = with_arguments(
            concatenate(held_out).take(order),
            stakes=stake_columns(self._rule, dataset.frame.iloc[dataset.parts["tuning"]]),
            sample_priors=self._rule.sample_priors,
        )
        return out_of_fold, tuple(cast(float, threshold.theta) for threshold in thetas)

    def _rule_for(self, seen: np.ndarray, k: int) -> DecisionRule:
        """A fold that lacks a class has no costs or shares for the rest, so it takes defaults."""
        classes = self._dataset.classes
        if len(seen) < 2:
            raise ValueError(
                f"The train rows of fold {k + 1} are all of one class, so there is nothing to "
                "learn. Ask for fewer folds, or bring more rows of the other classes."
            )
        if len(seen) == len(classes):
            return self._rule
        return DecisionRule(classes_=classes[seen], costs=Costs(), theta_=0.0)

    def _fit(
        self, rule: DecisionRule, rows: np.ndarray, k: int
    ) -> Iterator[tuple[Fitted, Progress]]:
        """Train the `k`-th model of the run, and its encoding, on some rows."""
        dataset, n_folds = self._dataset, len(self._dataset.folds)
        model = _prepared(self._estimator, rule.costs) if self._warm is None else self._warm
        raw = any(isinstance(part, _READS_RAW_ROWS) for part in model.get_params().values())
        raw = raw or names_categories(model) or takes_text(model)
        inner = getattr(model, "estimator", None)  # a frozen one has its own columns
        columns = tuple(fitted_columns(inner, dataset.frame.columns) or dataset.columns)
        train = select_columns(dataset.frame.iloc[rows], columns)
        encoder, X = None, None
        if not raw:
            encoder, X = dataset.encoding(rows, columns, keep_nan=takes_nan(model))
        rule = replace(rule, encoder=encoder, columns=columns, train_rows=RowSketch.of(train))
        rule = with_schema(rule, dataset.frame.iloc[rows], dataset.about(rows)["sample_weight"])
        rule = with_background(rule, dataset.frame.iloc[rows])
        unfitted = Fitted(rule, dataset, self._estimator)
        X = unfitted.inputs.iloc[rows] if X is None else X
        y = dataset.classes[dataset.truth[rows]]
        which = f"fold {k + 1} of {n_folds}: " if k < n_folds else "all rows: " if n_folds else ""
        for step in _fit_steps(model, X, y, dataset.about(rows)):
            progress = replace(
                step, stage=which + step.stage, share=(k + step.share) / (n_folds + 1)
            )
            yield unfitted.with_classifier(step.classifier), progress


def _fit_steps(model: Any, X: Any, y: np.ndarray, about: dict[str, Any]) -> Iterator[Progress]:
    about = {name: values for name, values in about.items() if values is not None}
    if not hasattr(model, "fit_steps"):
        yield Progress("fitted", 1.0, fit_classifier(model, X, y, **about))
        return
    for step in model.fit_steps(X, y, **about):
        yield Progress(step.stage, step.progress, step.model)


def _prepared(estimator: Any, costs: Costs) -> Any:
    """Copy an estimator, give it the study's costs, and see that it has probabilities."""
    estimator = unfitted_copy(estimator)
    estimator.set_params(**dict.fromkeys(cost_settings(estimator), costs))
    return estimator if hasattr(estimator, "predict_proba") else ChowClassifier(estimator, costs)
