"""A decision rule, but for its classifier, as a document and back. The keys are the format."""

from dataclasses import asdict
from typing import Any

import numpy as np

from rejectwidgets.analysis.inputs import read_priors
from rejectwidgets.analysis.policy import Policy, read_threshold
from rejectwidgets.analysis.predictions import OUTCOMES
from rejectwidgets.analysis.review_value import ReviewValue
from rejectwidgets.analysis.shortlist import ShortlistCalibration
from rejectwidgets.analysis.threshold import Threshold
from rejectwidgets.columns.table import Columns
from rejectwidgets.core.labels import label_array
from rejectwidgets.core.score_curves import ScoreCurve
from rejectwidgets.estimators.score_calibration import ScoreCalibration
from rejectwidgets.rule.decision_rule import DecisionRule
from rejectwidgets.rule.model import Classifier, Confidence, Model, Scores
from rejectwidgets.rule.sketch import RowSketch
from rejectwidgets.storage.archive import Document
from rejectwidgets.storage.columns import read_columns, write_columns
from rejectwidgets.storage.tables import read_table, write_table
from rejectwidgets.storage.values import (
    read_costs,
    read_value,
    write_costs,
    write_names,
    write_pairs,
    write_value,
)

_BY_CLASS = ("priors", "sample_priors", "stakes")


def write_policy(policy: Policy) -> Document:
    by_class = {
        key: getattr(policy, key) and write_pairs(getattr(policy, key)) for key in _BY_CLASS
    }
    threshold = policy.threshold and policy.threshold.to_document()
    return {
        "costs": write_costs(policy.costs),
        "threshold": threshold,
        "positive": policy.positive,
        **by_class,
        **({"review_value": asdict(policy.review_value)} if policy.review_value else {}),
    }


def read_policy(saved: Document) -> Policy:
    threshold = saved["threshold"] and Threshold.from_document(saved["threshold"])
    by_class = {key: saved[key] and dict(saved[key]) for key in _BY_CLASS}
    costs, value = read_costs(saved["costs"]), saved.get("review_value")
    value = value and ReviewValue(**{key: _floats(steps) for key, steps in value.items()})
    return Policy(costs, threshold, positive=saved["positive"], review_value=value, **by_class)


def _floats(saved: list[Any]) -> tuple[float, ...]:
    return tuple(map(float, read_value(saved)))


def write_rule(rule: DecisionRule) -> Document:
    model, background = rule.model, rule.background
    return {
        "schema": write_columns(rule.schema),
        "model": {
            "classes": write_names(model.classes),
            "columns": write_names(model.columns),
            "calibration": model.calibration and asdict(model.calibration),
            "scores": {"labels": write_names(model.labels), "logits": model.logits}
            if isinstance(model, Scores)
            else None,
            **({"confidence": _write_curves(model)} if isinstance(model, Confidence) else {}),
        },
        "policy": write_policy(rule.policy),
        "background": None if background is None else write_table(background),
        "group": write_value(rule.group),
        "time": write_value(rule.time),
        "train_rows": rule.train_rows and asdict(rule.train_rows),
        "shortlist_calibration": rule.shortlist_calibration and asdict(rule.shortlist_calibration),
        "tuning_counts": rule.tuning_counts and dict(rule.tuning_counts),
    }


def read_rule(saved: Document, classifier: Any) -> DecisionRule:
    schema, model = read_columns(saved["schema"]), _read_model(saved["model"], classifier)
    background, shortlists = saved["background"], saved["shortlist_calibration"]
    if background is not None:
        background = schema.only(model.columns).read(read_table(background))
    rule = DecisionRule(
        schema=schema,
        model=model,
        policy=read_policy(saved["policy"]),
        background=background,
        group=read_value(saved["group"]),
        time=read_value(saved["time"]),
        train_rows=saved["train_rows"] and RowSketch(**saved["train_rows"]),
        shortlist_calibration=shortlists and ShortlistCalibration.from_document(shortlists),
        tuning_counts=saved["tuning_counts"],
    )
    _check_parts_fit(rule)
    return rule


def _read_model(saved: Document, classifier: Any) -> Model:
    shared: Document = {
        "classes": label_array(saved["classes"]),
        "columns": tuple(saved["columns"]),
        "calibration": saved["calibration"] and ScoreCalibration(**saved["calibration"]),
    }
    if "confidence" in saved:
        return _read_confidence(saved["confidence"], shared)
    if (scores := saved["scores"]) is None:
        model: Model = Classifier(classifier=classifier, **shared)
    else:
        model = Scores(labels=tuple(scores["labels"]), logits=bool(scores["logits"]), **shared)
    if set(scores["labels"] if scores else getattr(classifier, "classes_", ())) != set(
        model.classes
    ):
        raise ValueError("its parts are for different classes")
    return model


def _write_curves(model: Confidence) -> list[Document]:
    pairs = zip(model.curves, model.limits, strict=True)
    return [curve._asdict() | {"limits": write_value(list(limits))} for curve, limits in pairs]


def _read_confidence(saved: list[Document], shared: Document) -> Confidence:
    curves = tuple(ScoreCurve(_floats(c["scores"]), _floats(c["log_odds"])) for c in saved)
    limits = tuple((low, high) for low, high in (_floats(c["limits"]) for c in saved))
    are_whole = all(np.isfinite(c).all() and (np.diff(c.scores) > 0).all() for c in curves)
    if not (are_whole and len(curves) == len(shared["columns"])):
        raise ValueError("its calibration doesn't fit its scores")
    if tuple(shared["classes"]) != OUTCOMES:
        raise ValueError("its parts are for different classes")
    return Confidence(curves=curves, limits=limits, **shared)


def for_probabilities(saved: Document) -> Document:
    """Turn a classifier's rule into the one that decides alike on a column for each class."""
    classes, stakes = saved["model"]["classes"], read_policy(saved["policy"]).stake_columns
    model = {"columns": classes, "scores": {"labels": classes, "logits": False}}
    schema = write_columns(Columns(()).only([*classes, *stakes]))
    inputs = {"schema": schema, "background": None, "train_rows": None}
    return saved | inputs | {"model": saved["model"] | model}


def _check_parts_fit(rule: DecisionRule) -> None:
    policy, features = rule.policy, rule.predictor.columns
    rule.costs.table(rule.classes_)
    read_threshold(rule.theta_, rule.classes_)
    if policy.priors is not None:
        read_priors(policy.priors, rule.classes_)
        read_priors(policy.sample_priors, rule.classes_, "sample_priors")
    width = len(features.titles if features.encodes else features.names)
    classifier = getattr(rule.model, "classifier", None)
    is_as_wide = getattr(classifier, "n_features_in_", 0) in (0, width)  # CatBoost forgets
    if not (is_as_wide and set(rule.schema.names) == {*rule.columns, *policy.stake_columns}):
        raise ValueError("its parts are for different columns")
