"""What a study starts from: the user's model, stakes and priors, as one decision rule."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import check_is_fitted

from rejectwidgets.analysis.inputs import read_priors, read_stakes
from rejectwidgets.analysis.predictions import Predictions
from rejectwidgets.core.costs import Costs, check_costs
from rejectwidgets.core.labels import listed
from rejectwidgets.estimators.base import DecidesMixin, final_step
from rejectwidgets.estimators.chow_classifier import ChowClassifier
from rejectwidgets.estimators.decision_rule import DecisionRule
from rejectwidgets.study.sample import Sample

BAYES = "the Bayes value"
LEARNED = "the model's own"
BY_HAND = "set by hand"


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


def first_rule(sample: Sample, model: Any, costs: Costs) -> DecisionRule:
    """Make the rule of a fitted model or, for None, the one that training will complete."""
    if isinstance(model, DecisionRule):
        if costs == model.costs:
            return model
        theta = costs.bayes_theta(sample.classes)
        return replace(model, costs=costs, theta_=theta, theta_source=BAYES)
    columns = tuple(getattr(model, "feature_names_in_", sample.columns))
    if getattr(model, "n_features_in_", len(columns)) != len(columns):
        raise ValueError(
            f"The model was fitted on {model.n_features_in_} columns with no names, and the table "
            f"has {listed(columns)}. Name the model's, in its order, with columns=."
        )
    return DecisionRule(
        classes_=sample.classes,
        costs=costs,
        theta_=costs.bayes_theta(sample.classes),
        theta_source=BAYES,
        classifier=deepcopy(model),  # a later refit by the caller must not reach the study
        columns=columns,
    )


def with_conditions(
    rule: DecisionRule, sample: Sample, stakes: Any, priors: Any, sample_priors: Any
) -> DecisionRule:
    """Add stakes and priors to a rule, checking them against all rows now rather than later."""
    classes, given = sample.classes.tolist(), rule
    if stakes is not None:
        by_class = dict(stakes) if isinstance(stakes, Mapping) else dict.fromkeys(classes, stakes)
        if any(
            hasattr(name, "__len__") and not isinstance(name, str) for name in by_class.values()
        ):
            raise TypeError("A study's stakes name a column: give 'amount' or {'fraud': 'amount'}.")
        rule = replace(rule, stakes=by_class)
    if priors is not None:
        in_sample = sample_priors
        if in_sample is None:
            in_sample = rule.sample_priors or sample.shares()
        read_priors(priors, sample.classes)
        read_priors(in_sample, sample.classes, "sample_priors")
        rule = replace(rule, priors=dict(priors), sample_priors=dict(in_sample))
    stake_factors(rule, sample.frame)
    conditions = attrgetter("stakes", "priors", "sample_priors")
    if conditions(rule) != conditions(given) and given.theta_source != BAYES:
        source = f"{BAYES}; the model's θ was withdrawn, as the stakes or priors changed"
        rule = replace(rule, theta_=rule.costs.bayes_theta(classes), theta_source=source)
    return rule


def own_theta(rule: DecisionRule) -> tuple[float, str]:
    """Return the classifier's θ where it was made for these conditions, else the Bayes value."""
    last, _ = final_step(rule.classifier)
    plain = rule.priors is None and rule.stakes is None
    asked_for = isinstance(last, ChowClassifier) and last.theta is not None
    if (plain or asked_for) and isinstance(last, DecidesMixin) and costs_of(last) == rule.costs:
        return float(last.theta_), LEARNED
    return rule.costs.bayes_theta(rule.classes_), BAYES


def stake_factors(rule: DecisionRule, rows: pd.DataFrame) -> np.ndarray | None:
    """Return the (n, K) factors that the rule's stakes put on the error costs of raw rows."""
    blank = Predictions(proba=np.empty((len(rows), len(rule.classes_))), classes=rule.classes_)
    return read_stakes(rule._stakes(rows), blank)
