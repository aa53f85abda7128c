"""A decision rule, but for its classifier, as a document and back."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any, NamedTuple

from rejectwidgets.analysis.inputs import read_priors
from rejectwidgets.analysis.policy import given_threshold
from rejectwidgets.analysis.shortlist import ShortlistCalibration
from rejectwidgets.analysis.threshold import Threshold
from rejectwidgets.core.labels import label_array
from rejectwidgets.data.background import background_document, read_background
from rejectwidgets.data.schema import Schema
from rejectwidgets.data.sketch import RowSketch
from rejectwidgets.estimators.decision_rule import DecisionRule
from rejectwidgets.estimators.score_calibration import ScoreCalibration
from rejectwidgets.storage.archive import Document
from rejectwidgets.storage.encoders import read_encoder, write_encoder
from rejectwidgets.storage.values import read_costs, write_costs, write_names, write_pairs


class Field(NamedTuple):
    """How a field of `DecisionRule` is kept. `write` gives JSON's values, and arrays among them."""

    write: Callable[[Any], Any]
    read: Callable[[Any], Any]
    about_inputs: bool = False  # then the rule for the classifier's probabilities goes without


# These keys are the file format: never rename one. One that is null or absent keeps its default.
FIELDS = {
    "costs": Field(write_costs, read_costs),
    "threshold": Field(Threshold.to_document, Threshold.from_document),
    "stakes": Field(write_pairs, dict),
    "priors": Field(write_pairs, dict),
    "sample_priors": Field(write_pairs, dict),
    "calibration": Field(asdict, lambda saved: ScoreCalibration(**saved)),
    "shortlist_calibration": Field(asdict, ShortlistCalibration.from_document),
    "tuning_counts": Field(dict, dict),
    "columns": Field(write_names, tuple, about_inputs=True),
    "score_labels": Field(write_names, tuple, about_inputs=True),
    "logits": Field(bool, bool, about_inputs=True),
    "encoder": Field(write_encoder, read_encoder, about_inputs=True),
    "schema": Field(Schema.to_document, Schema.from_document, about_inputs=True),
    "background": Field(background_document, read_background, about_inputs=True),
    "train_rows": Field(asdict, lambda saved: RowSketch(**saved), about_inputs=True),
}


def write_rule(rule: DecisionRule) -> Document:
    values = {name: getattr(rule, name) for name in FIELDS}
    fields = {name: None if v is None else FIELDS[name].write(v) for name, v in values.items()}
    return {"classes": write_names(rule.classes_), **fields}


def read_rule(saved: Document, classifier: Any) -> DecisionRule:
    rule = read_incomplete_rule(saved, classifier)
    _check_parts_fit(rule)
    return rule


def read_incomplete_rule(saved: Document, classifier: Any) -> DecisionRule:
    """Read a rule that may still wait for its classifier, as a study's does before training."""
    fields = {
        name: field.read(saved[name])
        for name, field in FIELDS.items()
        if saved.get(name) is not None
    }
    return DecisionRule(
        classes_=label_array(saved["classes"]),
        costs=fields.pop("costs"),
        theta_=fields["threshold"].theta,
        classifier=classifier,
        **fields,
    )


def for_probabilities(saved: Document) -> Document:
    """Turn a classifier's rule into the one that decides alike on a column for each class."""
    kept = {name: saved.get(name) for name, field in FIELDS.items() if not field.about_inputs}
    return kept | dict.fromkeys(("classes", "columns", "score_labels"), saved["classes"])


def _check_parts_fit(rule: DecisionRule) -> None:
    rule.costs.table(rule.classes_)
    given_threshold(rule.theta_, rule.classes_)
    if rule.priors is not None:
        read_priors(rule.priors, rule.classes_)
        read_priors(rule.sample_priors, rule.classes_, "sample_priors")
    scored = rule.score_labels if rule.classifier is None else rule.classifier.classes_
    if scored is None or set(scored) != set(rule.classes_):
        raise ValueError("its parts are for different classes")
    if rule.background is not None and rule.background.shape[1] != len(rule.columns):
        raise ValueError("its background is of other columns")
    width = len(rule.columns if rule.encoder is None else rule.encoder.names)
    if getattr(rule.classifier, "n_features_in_", width) not in (0, width):  # CatBoost forgets
        raise ValueError("its parts are for different columns")
