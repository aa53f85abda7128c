"""What a study starts from: the user's model, and a policy of costs, stakes and priors."""

from collections.abc import Hashable, Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
from pandas.api.types import is_list_like
from sklearn.base import BaseEstimator, clone
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import check_is_fitted

from rejectwidgets.analysis.inputs import check_sample_priors, read_positive, read_priors
from rejectwidgets.analysis.policy import Policy
from rejectwidgets.analysis.predictions import Predictions
from rejectwidgets.analysis.threshold import Kind, Threshold, fallback_threshold
from rejectwidgets.columns.background import typical_rows
from rejectwidgets.columns.kinds import kind_of, typed
from rejectwidgets.columns.table import Columns
from rejectwidgets.columns.words import Words
from rejectwidgets.core.costs import Costs, check_costs
from rejectwidgets.core.labels import listed, plain
from rejectwidgets.data.names import select_columns
from rejectwidgets.data.pictures import holds_pictures
from rejectwidgets.estimators.chow_classifier import ChowClassifier
from rejectwidgets.estimators.frames import fitted_columns
from rejectwidgets.estimators.nesting import final_step, nested, takes_text
from rejectwidgets.rule.decision_rule import DecisionRule
from rejectwidgets.rule.model import Classifier, Model
from rejectwidgets.study.dataset import Dataset


def check_estimator(model: BaseEstimator) -> None:
    if isinstance(model, type) or not (hasattr(model, "fit") and hasattr(model, "get_params")):
        raise TypeError(
            f"The model is {model!r}. Give a scikit-learn classifier, such as RejectClassifier(); "
            "for any other model, give its probabilities to Study.from_scores."
        )


def is_fitted(model: BaseEstimator) -> bool:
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


def costs_of(model: BaseEstimator) -> Costs:
    """Return a model's own costs, or the default ones."""
    if hasattr(last := final_step(model)[0], "costs"):
        return check_costs(last.costs)
    inner = (costs for costs in cost_settings(last).values() if costs is not None)
    return check_costs(next(inner, None))


def cost_settings(estimator: BaseEstimator) -> dict[str, Any]:
    """Return every setting of costs in an estimator, such as those inside a search."""
    settings = estimator.get_params(deep=True).items()
    return {key: value for key, value in settings if key.split("__")[-1] == "costs"}


def frozen_as_fitted(model: BaseEstimator) -> BaseEstimator:
    """A ChowClassifier has nothing to learn of a frozen model that it needn't calibrate."""
    frozen = isinstance(model, ChowClassifier) and isinstance(model.estimator, FrozenEstimator)
    if not frozen or model.calibration or not hasattr(model.estimator, "predict_proba"):
        return model
    return clone(model).fit(None, np.repeat(model.estimator.classes_, 3))


def with_columns_for(
    model: BaseEstimator, dataset: Dataset, columns: Any, *, fitted: bool
) -> Dataset:
    """Settle the columns. Without the user's choice, none that the model asks for is set aside."""
    if columns is not None:
        return dataset.with_columns(columns)
    others = [name for name, cells in dataset.frame.items() if not holds_pictures(cells)]
    usable = [name for name in dataset.candidates if name in others] or dataset.candidates
    if fitted:
        return dataset.with_columns(usable)
    if takes_text(model):
        frame = typed(dataset.frame[list(usable)])
        return dataset.with_columns(n for n, c in frame.items() if issubclass(kind_of(c), Words))
    named = [
        name
        for part in nested(model)
        if isinstance(part, ColumnTransformer)
        for _, _, names in part.transformers
        for name in (names if is_list_like(names) else [names])
        if isinstance(name, str)
    ]
    return dataset.with_columns(None, named)


def first_policy(
    dataset: Dataset,
    policy: Policy,
    stakes: Any,
    priors: Any,
    sample_priors: Any,
    positive: Hashable = None,
) -> Policy:
    """Add stakes and priors to a policy, checking them against all rows now rather than later."""
    if positive is not None:
        policy = replace(
            policy, positive=plain(dataset.classes[read_positive(positive, dataset.classes)])
        )
    classes, before = dataset.classes, policy
    if stakes is not None:
        is_by_class = isinstance(stakes, Mapping)
        by_class = dict(stakes) if is_by_class else dict.fromkeys(classes.tolist(), stakes)
        if any(hasattr(n, "__len__") and not isinstance(n, str) for n in by_class.values()):
            raise TypeError("A study's stakes name a column: give 'amount' or {'fraud': 'amount'}.")
        policy = replace(policy, stakes=by_class)
    check_sample_priors(priors, sample_priors)
    if priors is not None:
        learned = sample_priors
        if learned is None:
            learned = policy.sample_priors or dataset.shares()
        read_priors(priors, classes)
        read_priors(learned, classes, "sample_priors")
        policy = replace(policy, priors=dict(priors), sample_priors=dict(learned))
    blank = Predictions(proba=np.empty((len(dataset.frame), len(classes))), classes=classes)
    dataset.attached(policy, blank, "all")
    threshold, bayes = policy.threshold_for(classes), policy.costs.bayes_theta(classes)
    if policy == before:  # the folds of the study that it came from are not these
        return replace(policy, threshold=replace(threshold, fold_thetas=(), fallback_folds=()))
    was_chosen = threshold.theta != bayes or threshold.constraint is not None
    unmet = "It was chosen for other stakes or priors. Choose θ again." if was_chosen else ""
    asked, threshold = threshold.constraint, Threshold(bayes, Kind.BAYES)
    if asked is not None and asked.is_guarantee:
        threshold = fallback_threshold(asked, threshold, policy.costs, classes)
    return replace(policy, threshold=replace(threshold, unmet=unmet), review_value=None)


def rule_of_fitted(dataset: Dataset, fitted: BaseEstimator, policy: Policy) -> DecisionRule:
    """Make the rule of a fitted classifier, or give a rule what it lacks to be studied.

    Where its own train rows are not known, the study's rows stand in for them.
    """
    rows = dataset.positions("all")
    if not isinstance(fitted, DecisionRule):
        names = tuple(fitted_columns(fitted, dataset.frame.columns) or dataset.columns)
        if getattr(fitted, "n_features_in_", len(names)) != len(names):
            raise ValueError(
                f"The model was fitted on {fitted.n_features_in_} columns with no names, and the "
                f"table has {listed(names)}. Name the model's, in its order, with columns=."
            )
        # A copy, as a later refit by the caller must not reach the study.
        model = Classifier(classes=dataset.classes, columns=names, classifier=deepcopy(fitted))
        return new_rule(dataset, rows, model, policy)
    rule = fitted.with_threshold(policy.threshold_for(dataset.classes))
    is_bare = not (rule.schema.encodes or any(column.profile for column in rule.schema))
    columns = None if is_bare and rule.classifier is not None else rule.schema
    studied = new_rule(dataset, rows, rule.model, policy, columns)
    background = studied.background if rule.background is None else rule.background
    return replace(rule, schema=studied.schema, policy=policy, background=background)


def new_rule(
    dataset: Dataset, rows: np.ndarray, model: Model, policy: Policy, columns: Columns | None = None
) -> DecisionRule:
    """Make a rule from some rows. Left out, `columns` are fitted for a model of raw cells."""
    train, is_new = dataset.frame.iloc[rows], columns is None or dataset.trains
    if columns is None:
        columns = Columns.fit(select_columns(train, model.columns).infer_objects())
    others = [name for name in policy.stake_columns if name not in columns.names]
    stakes = Columns.fit(typed(select_columns(dataset.frame, others)).iloc[rows])
    schema = replace(columns, columns=columns.columns + stakes.columns)
    schema = schema.only([*model.columns, *policy.stake_columns])
    if is_new:
        schema = schema.weighted(train, dataset.about(rows)["sample_weight"])
    features, background = schema.only(model.columns), None
    if isinstance(model, Classifier):
        background = typical_rows(features, features.read(train), dataset.truth[rows])
    return DecisionRule(
        schema=schema,
        model=model,
        policy=policy,
        background=background,
        group=dataset.partition.group,
        time=dataset.partition.time,
    )
