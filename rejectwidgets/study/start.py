"""What a study starts from: the user's model, stakes and priors, as one decision rule."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from operator import attrgetter
from typing import Any

import numpy as np
from pandas.api.types import is_list_like
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import check_is_fitted

from rejectwidgets.analysis.inputs import check_sample_priors, read_priors, read_stakes
from rejectwidgets.analysis.predictions import Predictions
from rejectwidgets.analysis.threshold import Kind, Threshold
from rejectwidgets.core.costs import Costs, check_costs
from rejectwidgets.core.labels import listed
from rejectwidgets.data.values import kind_of
from rejectwidgets.estimators.chow_classifier import ChowClassifier
from rejectwidgets.estimators.decision_rule import DecisionRule, stake_columns
from rejectwidgets.estimators.explanation import with_background
from rejectwidgets.estimators.frames import fitted_columns
from rejectwidgets.estimators.nesting import final_step, nested, takes_text
from rejectwidgets.estimators.rule_rows import with_schema
from rejectwidgets.study.dataset import Dataset


def check_estimator(model: Any) -> None:
    if isinstance(model, type) or not (hasattr(model, "fit") and hasattr(model, "get_params")):
        raise TypeError(
            f"The model is {model!r}. Give a scikit-learn classifier, such as RejectClassifier(); "
            "for any other model, give its probabilities to Study.from_scores."
        )


def is_fitted(model: Any) -> bool:
    if isinstance(model, DecisionRule):
        return True
    check_estimator(model)
    try:
        check_is_fitted(model)
    except NotFittedError:
        return False
    if not (hasattr(model, "predict_proba") and hasattr(model, "classes_")):
        raise ValueError(
            f"This fitted {type(model).__name__} gives no class probabilities. Calibrate it on "
            "other rows, with ChowClassifier(FrozenEstimator(model)).fit(X, y), or give it "
            "unfitted."
        )
    return True


def costs_of(model: Any) -> Costs:
    """Return a model's own costs, or the default ones."""
    if hasattr(last := final_step(model)[0], "costs"):
        return check_costs(last.costs)
    given = (costs for costs in cost_settings(last).values() if costs is not None)
    return check_costs(next(given, None))


def cost_settings(estimator: Any) -> dict[str, Any]:
    """Return every setting of costs in an estimator, such as those inside a search."""
    settings = estimator.get_params(deep=True).items()
    return {key: value for key, value in settings if key.split("__")[-1] == "costs"}


def frozen_as_fitted(model: Any) -> Any:
    """A ChowClassifier has nothing to learn of a frozen model that it needn't calibrate."""
    frozen = isinstance(model, ChowClassifier) and isinstance(model.estimator, FrozenEstimator)
    if not frozen or model.calibration or not hasattr(model.estimator, "predict_proba"):
        return model
    return clone(model).fit(None, np.repeat(model.estimator.classes_, 3))


def with_columns_for(model: Any, dataset: Dataset, columns: Any, *, fitted: bool) -> Dataset:
    """Settle the columns. Without the user's choice, none that the model asks for is set aside."""
    if columns is not None or fitted:
        return dataset.with_columns(dataset.candidates if columns is None else columns)
    if takes_text(model):
        kinds = {name: kind_of(dataset.frame[name]) for name in dataset.candidates}
        return dataset.with_columns(name for name, kind in kinds.items() if kind == "category")
    named = [
        name
        for part in nested(model)
        if isinstance(part, ColumnTransformer)
        for _, _, names in part.transformers
        for name in (names if is_list_like(names) else [names])
        if isinstance(name, str)
    ]
    return dataset.with_columns(None, named)


def first_rule(dataset: Dataset, model: Any, costs: Costs) -> DecisionRule:
    """Make the rule of a fitted model or, for None, the one that training will complete."""
    if isinstance(model, DecisionRule):  # the folds of the study that it came from are not these
        return model.with_threshold(replace(model.threshold, fold_thetas=(), fallback_folds=()))
    columns = tuple(fitted_columns(model, dataset.frame.columns) or dataset.columns)
    if getattr(model, "n_features_in_", len(columns)) != len(columns):
        raise ValueError(
            f"The model was fitted on {model.n_features_in_} columns with no names, and the table "
            f"has {listed(columns)}. Name the model's, in its order, with columns=."
        )
    return DecisionRule(
        classes_=dataset.classes,
        costs=costs,
        theta_=costs.bayes_theta(dataset.classes),
        classifier=deepcopy(model),  # a later refit by the caller must not reach the study
        columns=columns,
    )


def with_conditions(
    rule: DecisionRule, dataset: Dataset, stakes: Any, priors: Any, sample_priors: Any
) -> DecisionRule:
    """Add stakes and priors to a rule, checking them against all rows now rather than later."""
    classes, given = dataset.classes.tolist(), rule
    if stakes is not None:
        by_class = dict(stakes) if isinstance(stakes, Mapping) else dict.fromkeys(classes, stakes)
        if any(
            hasattr(name, "__len__") and not isinstance(name, str) for name in by_class.values()
        ):
            raise TypeError("A study's stakes name a column: give 'amount' or {'fraud': 'amount'}.")
        rule = replace(rule, stakes=by_class)
    check_sample_priors(priors, sample_priors)
    if priors is not None:
        learned = sample_priors
        if learned is None:
            learned = rule.sample_priors or dataset.shares()
        read_priors(priors, dataset.classes)
        read_priors(learned, dataset.classes, "sample_priors")
        rule = replace(rule, priors=dict(priors), sample_priors=dict(learned))
    if rule.classifier is not None and rule.schema is None and rule.encoder is None:
        rule = with_schema(rule, dataset.frame, dataset.weights)  # its own train rows are not known
    if rule.classifier is not None and rule.background is None:
        rule = with_background(rule, dataset.frame)
    blank = Predictions(proba=np.empty((len(dataset.frame), len(classes))), classes=rule.classes_)
    read_stakes(stake_columns(rule, dataset.frame), blank)
    conditions, bayes = (
        attrgetter("stakes", "priors", "sample_priors"),
        rule.costs.bayes_theta(classes),
    )
    if conditions(rule) == conditions(given):
        return rule
    was_chosen = rule.theta_ != bayes or rule.threshold.constraint is not None
    unmet = "It was chosen for other stakes or priors. Choose θ again." if was_chosen else ""
    return rule.with_threshold(Threshold(bayes, Kind.BAYES, unmet=unmet))
