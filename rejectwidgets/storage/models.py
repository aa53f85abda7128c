"""Save what a model has learned, and load it again."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np
from sklearn.utils.validation import check_is_fitted

from rejectwidgets.core.labels import label_array
from rejectwidgets.data.atomic import replacing
from rejectwidgets.data.opening import opened
from rejectwidgets.estimators.decision_rule import DecisionRule
from rejectwidgets.estimators.reject_classifier import RejectClassifier
from rejectwidgets.estimators.state import classifier_from_state, classifier_state
from rejectwidgets.storage import archive, documents


def save(model: RejectClassifier | DecisionRule, path: str | os.PathLike[str]) -> None:
    """Write a model to one file of JSON and arrays, whole or not at all.

    Parameters
    ----------
    model : RejectClassifier or DecisionRule
        A fitted classifier, or ``study.model`` with its preprocessing, costs, stakes, priors and θ.
    path : str or path
        By custom it ends in ``.rw``. A file that is already there is replaced.

    Raises
    ------
    TypeError
        If the model is, or holds, another library's estimator.
    """
    content = to_bytes(model)
    with replacing(path) as file:
        file.write(content)


def load(path: str | os.PathLike[str] | BinaryIO) -> Any:
    """Read a model that `save` wrote. No code in the file is ever run.

    Parameters
    ----------
    path : str, path or binary file

    Returns
    -------
    RejectClassifier or DecisionRule
        Whichever was saved. It gives the same decisions.

    Raises
    ------
    ValueError
        If the file is damaged, is no saved model, or is of a newer format.
    """
    with opened(path) as file:
        document, arrays = archive.unpack(file)
    with _as_damage():
        saved_classifier, saved_rule = document["classifier"], document["rule"]
    classifier = None if saved_classifier is None else _classifier(saved_classifier, arrays)
    if saved_rule is not None:
        with _as_damage():
            return documents.read_rule(saved_rule, classifier)
    if classifier is None:
        raise archive.damaged("it holds neither a classifier nor a rule")
    return classifier


def can_save(rule: DecisionRule) -> bool:
    """Tell whether a rule holds no estimator of another library's."""
    return rule.classifier is None or type(rule.classifier) is RejectClassifier


def to_bytes(model: Any) -> bytes:
    """Return the file that `save` writes."""
    rule = model if isinstance(model, DecisionRule) else None
    classifier = model if rule is None else rule.classifier
    if not (type(model) is RejectClassifier if rule is None else can_save(rule)):
        raise _not_ours(classifier)
    document: dict[str, Any] = {"classifier": None, "rule": rule and documents.write_rule(rule)}
    arrays: dict[str, np.ndarray] = {}
    if classifier is not None:
        check_is_fitted(classifier, msg="The classifier has learned nothing yet. Fit it first.")
        state, arrays = classifier_state(classifier)
        document["classifier"] = {
            "classes": documents.write_names(classifier.classes_),
            "costs": classifier.costs and documents.write_costs(classifier.costs),
            "state": state,
        }
    return archive.pack(document, arrays)


def _classifier(saved: dict[str, Any], arrays: dict[str, np.ndarray]) -> RejectClassifier:
    with _as_damage():
        costs = saved["costs"] and documents.read_costs(saved["costs"])
        state, classes = saved["state"], label_array(saved["classes"])
    return classifier_from_state(state, arrays, classes=classes, costs=costs)


@contextmanager
def _as_damage() -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise archive.damaged(f"it lacks {error}") from None
    except (AttributeError, IndexError, TypeError, ValueError) as error:
        raise archive.damaged(str(error).rstrip(".")) from None


def _not_ours(model: Any) -> TypeError:
    kind = type(model).__name__
    if not hasattr(model, "fit"):
        return TypeError(f"A {kind} can't be saved. Give study.model, or a RejectClassifier.")
    return TypeError(
        f"This {kind} can't be saved: other people's estimators are not stored, as loading them "
        "would run code. Keep the whole model with joblib.dump, or save the rule for its "
        "probabilities, which is Study.from_scores(y, proba, ...).model."
    )
