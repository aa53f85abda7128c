"""A study's θ: the model's own, or one chosen on the tuning rows and judged on others."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import cast

import numpy as np

from rejectwidgets.analysis.candidates import TooFewRowsError
from rejectwidgets.analysis.choose import choose
from rejectwidgets.analysis.decisions import Decisions
from rejectwidgets.analysis.policy import Policy
from rejectwidgets.analysis.report import Report
from rejectwidgets.analysis.review_fit import review_ceiling
from rejectwidgets.analysis.threshold import (
    Constraint,
    Kind,
    Theta,
    Threshold,
    bayes_threshold,
    fallback_threshold,
)
from rejectwidgets.estimators.base import DecidesMixin
from rejectwidgets.estimators.chow_classifier import ChowClassifier
from rejectwidgets.estimators.nesting import final_step
from rejectwidgets.notices import Notice
from rejectwidgets.rule.model import Model
from rejectwidgets.study.dataset import Dataset
from rejectwidgets.study.fitted import Fitted
from rejectwidgets.study.start import costs_of


def own_threshold(model: Model, policy: Policy, classes: np.ndarray) -> Threshold:
    """Return the classifier's θ where it was made for this policy, else the Bayes value."""
    last, _ = final_step(getattr(model, "classifier", None))
    plain = policy.priors is None and policy.stakes is None and model.calibration is None
    asked_for = isinstance(last, ChowClassifier) and last.theta is not None
    if (plain or asked_for) and isinstance(last, DecidesMixin) and costs_of(last) == policy.costs:
        return Threshold(last.theta_, Kind.LEARNED)
    return bayes_threshold(policy.costs, classes)


def chosen_on(tuning: Decisions, constraint: Constraint, fitted: Fitted) -> Threshold:
    """Choose θ on the tuning rows, and say what cross-validation does to a guarantee."""
    dataset = fitted.dataset
    try:
        threshold = _choose(tuning, constraint, _ceiling(tuning, constraint))
    except TooFewRowsError as error:
        if not _folds_may_help(tuning, constraint, dataset):
            raise
        n_rows = len(dataset.frame)
        remedy = f"With {{folds}}, all {n_rows:,} rows would take part, which may be enough."
        raise TooFewRowsError(Notice("too few rows", str(error), remedy, {"folds": 5})) from None
    if fitted.tunes_out_of_fold and constraint.is_guarantee:
        caveat = "it was certified out of fold, and the model then refitted on all rows"
        return replace(threshold, caveats=(*threshold.caveats, caveat))
    return threshold


def _ceiling(tuning: Decisions, constraint: Constraint) -> float:
    is_cheapest = not (constraint.has_limit or constraint.per_class)
    has_reviewer = tuning.answers is not None and tuning.table.reject is not None
    return review_ceiling(tuning) if is_cheapest and has_reviewer else math.inf


def _choose(tuning: Decisions, constraint: Constraint, ceiling: float) -> Threshold:
    """Choose θ for the rows up to a ceiling on doubt; the figures are of all rows."""
    if ceiling == math.inf:
        return choose(tuning, constraint)
    tuning.check_priced(tuning.doubt > ceiling)
    threshold = choose(tuning.take(tuning.doubt <= ceiling), constraint)
    rejected = tuning.cases.rejected(cast(float, threshold.theta), tuning.predictions.far, ceiling)
    report = Report(replace(tuning, rejected=rejected))
    figures = {name: getattr(report, name) for name in ("cost", "coverage", "risk")}
    return replace(threshold, ceiling=ceiling, rows=len(rejected), **figures)


def _folds_may_help(tuning: Decisions, constraint: Constraint, dataset: Dataset) -> bool:
    """Whether the constraint would be met if all rows took part, and fared as the tuning rows."""
    if dataset.folds or dataset.partition.split is not None:
        return False
    n_rows = len(tuning.truth)
    repeat, rows = np.divmod(np.arange(len(dataset.frame)), n_rows)
    more = tuning.take(rows)
    # `take` turns priors into weights, which would be tested as sampling weights are.
    predictions = tuning.predictions.take(rows)
    if (groups := predictions.groups) is not None:
        predictions = replace(predictions, groups=groups + repeat * (groups.max() + 1))
    try:
        choose(replace(more, predictions=predictions, priors=tuning.priors), constraint)
    except ValueError:
        return False
    return True


def _on_the_folds_scales(
    thetas: dict[int, Theta], tuning: Decisions, test: Decisions, dataset: Dataset
) -> dict[int, Theta]:
    """Return the θ that accepts the same scores under each fold's own calibration."""
    doubt = tuning.doubt[np.isin(dataset.parts["tuning"], dataset.parts["test"])]
    return {
        k: float(
            test.doubt[(test.predictions.folds == k) & (doubt <= theta)].max(initial=-math.inf)
        )
        if theta != math.inf
        else theta
        for k, theta in thetas.items()
    }


def cross_fitted(
    threshold: Threshold, policy: Policy, tuning: Decisions, fitted: Fitted
) -> Threshold:
    """Add a θ for each fold, chosen without its rows; where none can be, the fallback."""
    dataset, constraint, thetas = fitted.dataset, threshold.asked, {}
    for k, fold in enumerate(dataset.folds):
        others = np.isin(dataset.parts["tuning"], fold.train)
        if others.any():  # a backtest's first period has no earlier predictions
            with suppress(ValueError):
                decisions = policy.apply(tuning.predictions.take(others))
                thetas[k] = _choose(decisions, constraint, threshold.ceiling).theta
    if fitted.out_of_fold is not None and not fitted.tunes_out_of_fold:
        thetas = _on_the_folds_scales(
            thetas, tuning, policy.apply(fitted.predictions("test")), dataset
        )
    costs, classes = policy.costs, dataset.classes
    fallback = fallback_threshold(constraint, bayes_threshold(costs, classes), costs, classes)
    every = range(len(dataset.folds))
    return replace(
        threshold,
        fold_thetas=tuple(thetas.get(k, fallback.theta) for k in every),
        fallback_folds=tuple(k for k in every if k not in thetas),
    )
