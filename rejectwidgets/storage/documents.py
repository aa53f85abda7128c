"""Costs and decision rules as JSON, and back. These keys are the file format: never rename one."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from rejectwidgets.analysis.inputs import read_priors, read_theta
from rejectwidgets.core.costs import Costs
from rejectwidgets.core.labels import label_array, plain
from rejectwidgets.data.encoding import Feature, TableEncoder
from rejectwidgets.estimators.decision_rule import DecisionRule

Document = dict[str, Any]
_BY_CLASS = ("stakes", "priors", "sample_priors")


def write_names(names: Iterable[Any]) -> list[Any]:
    """Check that labels or column names come back from JSON as they are."""
    names = list(map(plain, names))
    for name in names:
        if not (isinstance(name, str | int) or (isinstance(name, float) and math.isfinite(name))):
            raise ValueError(
                f"The label or column name {name!r} can't be saved: a file holds text, numbers "
                "and truth values. Convert them with .astype(str), and train again."
            )
    return names


def write_costs(costs: Costs) -> Document:
    shared = {"reject": costs.reject, "reviewer_error": costs.reviewer_error}
    if costs.matrix is None:
        return {"error": costs.error, "correct": costs.correct, **shared}
    return {"matrix": costs.matrix, "labels": costs.labels and write_names(costs.labels), **shared}


def read_costs(saved: Document) -> Costs:
    return Costs.from_matrix(**saved) if "matrix" in saved else Costs(**saved)


def write_rule(rule: DecisionRule) -> Document:
    theta = float(rule.theta_)
    return {
        "classes": write_names(rule.classes_),
        "costs": write_costs(rule.costs),
        "theta": theta if math.isfinite(theta) else str(theta),  # JSON has no infinity
        "theta_source": rule.theta_source,
        "columns": write_names(rule.columns),
        "features": rule.encoder and list(map(_write_feature, rule.encoder.features)),
        "score_labels": rule.score_labels and write_names(rule.score_labels),
        **{key: _write_pairs(getattr(rule, key)) for key in _BY_CLASS},
    }


def read_rule(saved: Document, classifier: Any) -> DecisionRule:
    features, score_labels = saved["features"], saved["score_labels"]
    by_class: dict[str, Any] = {key: saved[key] and dict(saved[key]) for key in _BY_CLASS}
    rule = DecisionRule(
        classes_=label_array(saved["classes"]),
        costs=read_costs(saved["costs"]),
        theta_=read_theta(float(saved["theta"]), math.nan),
        theta_source=str(saved["theta_source"]),
        classifier=classifier,
        encoder=features and TableEncoder(tuple(map(_read_feature, features))),
        columns=tuple(saved["columns"]),
        score_labels=score_labels and tuple(score_labels),
        **by_class,
    )
    _check_parts_fit(rule)
    return rule


def _check_parts_fit(rule: DecisionRule) -> None:
    rule.costs.table(rule.classes_)
    if rule.priors is not None:
        read_priors(rule.priors, rule.classes_)
        read_priors(rule.sample_priors, rule.classes_, "sample_priors")
    scored = rule.score_labels if rule.classifier is None else rule.classifier.classes_
    if scored is None or set(scored) != set(rule.classes_):
        raise ValueError("its parts are for different classes")
    width = len(rule.columns if rule.encoder is None else rule.encoder.names)
    if rule.classifier is not None and rule.classifier.n_features_in_ != width:
        raise ValueError("its parts are for different columns")


def _write_pairs(by_class: Mapping[Any, Any] | None) -> list[list[Any]] | None:
    """A JSON object's keys are text, and a class need not be."""
    return None if by_class is None else [write_names(pair) for pair in by_class.items()]


def _write_feature(feature: Feature) -> Document:
    named = {"name": write_names([feature.name])[0], "kind": feature.kind}
    if feature.kind == "category":
        return {**named, "categories": feature.categories}
    return {**named, "fill": feature.fill}


def _read_feature(saved: Document) -> Feature:
    name, kind = saved["name"], saved["kind"]
    if kind == "category":
        return Feature(name, kind, categories=tuple(map(str, saved["categories"])))
    if kind not in ("number", "date"):
        raise ValueError(f"column {name!r} is of the unknown kind {kind!r}")
    return Feature(name, kind, fill=float(saved["fill"]))
