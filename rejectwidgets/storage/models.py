"""Save a model or a study, and load it again."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rejectwidgets.analysis.policy import Policy
from rejectwidgets.analysis.threshold import Kind, Threshold
from rejectwidgets.columns.column import Column
from rejectwidgets.columns.number import Number
from rejectwidgets.columns.table import Columns
from rejectwidgets.core.costs import check_costs
from rejectwidgets.data.atomic import replacing
from rejectwidgets.data.opening import Source, opened
from rejectwidgets.estimators.base import DecidesMixin
from rejectwidgets.estimators.frames import fitted_columns
from rejectwidgets.estimators.learned import Learned
from rejectwidgets.estimators.nesting import final_step
from rejectwidgets.estimators.stored import as_estimator
from rejectwidgets.notices import FileError, Notice
from rejectwidgets.rule.decision_rule import DecisionRule
from rejectwidgets.rule.model import Classifier
from rejectwidgets.storage import archive, old, rules
from rejectwidgets.storage.archive import ID_LENGTH, Document, as_damage
from rejectwidgets.storage.classifiers import (
    NotRebuiltError,
    installed_versions,
    read_for_rule,
    without_addresses,
    write_classifier,
)
from rejectwidgets.storage.kept_rows import warn_of_kept_rows

if TYPE_CHECKING:  # these are slow to load, and reading a rule needs neither
    from sklearn.base import BaseEstimator

    from rejectwidgets.study.study import Study

_LIBRARIES = ("numpy", "pandas", "rejectwidgets", "scikit-learn", "scipy")


def save(model: object, path: str | os.PathLike[str], *, classifier: bool = True) -> None:
    """Write a model or a study to one file, whole or not at all. No pickle is used.

    Parameters
    ----------
    model : DecisionRule, Study, RejectClassifier or ChowClassifier
        ``study.model``, with its classifier of any library, preprocessing, costs, stakes, priors
        and θ; or a fitted classifier of ours, which may end a pipeline. A study's file also
        holds its whole table, parts, settings and constraint.
    path : str or path
        By custom it ends in ``.rw`` or ``.study``. A file that is already there is replaced.
    classifier : bool, default True
        False saves the rule alone, θ included, for columns of the classifier's probabilities.

    Raises
    ------
    TypeError
        If a part of the classifier, such as a lambda, can't be stored.

    Warns
    -----
    FileWarning
        If a rule's classifier keeps train rows, or will need ``trusted`` to load.

    Examples
    --------
    >>> study = rw.Study(rw.example("blobs", n_rows=300), "label").train()
    >>> rw.save(study.model, "triage.rw")
    >>> rw.save(study, "blobs.study")
    """
    if isinstance(model, str | os.PathLike):
        raise TypeError("The path comes second: call save(model, path).")
    content = to_bytes(model, classifier=classifier)
    with replacing(path) as file:
        file.write(content)


def load(path: Source, *, trusted: Iterable[str] = (), classifier: bool = True) -> Any:
    """Read what `save` wrote.

    Parameters
    ----------
    path : str, path or binary file
    trusted : list of str, optional
        Types that may be rebuilt beyond those of scikit-learn, LightGBM, XGBoost and CatBoost.
        The error lists those that a file needs. They can run any code.
    classifier : bool, default True
        False leaves the classifier unread, and gives the rule for columns of its probabilities.
        So the costs and θ can be read where its library is missing.

    Returns
    -------
    DecisionRule, Study or classifier
        Whichever was saved. It gives the same decisions.

    Raises
    ------
    FileError
        If the file is damaged, foreign or of a newer format, or its classifier can't be rebuilt.

    Examples
    --------
    >>> study = rw.Study(rw.example("blobs", n_rows=300), "label").train()
    >>> rw.save(study.model, "triage.rw")
    >>> rw.load("triage.rw").decide(study.rows()).equals(study.decisions())
    True
    """
    document = _unpacked(path)
    if not classifier:
        return _read_rule(document, None)
    if document.get("holds") == "classifier":
        return as_estimator(_read_classifier(document, _names(trusted)))
    return _study_or_rule(document, path, _names(trusted))


def load_rule(path: Source, *, trusted: Iterable[str] = ()) -> DecisionRule:
    """Read any saved file as the rule that decides as it does, with the file's id and date."""
    document = _unpacked(path)
    return _read_rule(document, _read_classifier(document, _names(trusted)))


def load_study_or_rule(path: Source, *, trusted: Iterable[str] = ()) -> Study | DecisionRule:
    """Read a saved study as a study, and any other saved file as its rule."""
    return _study_or_rule(_unpacked(path), path, _names(trusted))


def is_saved(path: Source) -> bool:
    """Tell a file that `save` wrote, even one that was cut short, from a table."""
    if isinstance(path, str | os.PathLike) and not Path(path).expanduser().is_file():
        return False
    with opened(path) as file:
        return archive.is_ours(file)


def to_bytes(model: object, *, classifier: bool = True) -> bytes:
    """Return the file that `save` writes."""
    from rejectwidgets.storage.studies import write_study
    from rejectwidgets.study.study import Study

    if not isinstance(model, Study):
        document = _document(model, classifier)
        if classifier:
            warn_of_kept_rows(model)
        return archive.pack(document)
    if not classifier:
        return archive.pack(_document(model.model, classifier))
    study = {"holds": "study", "study": write_study(model)}
    if model.trained:  # the file then serves as its rule too, under that rule's id
        return archive.pack(_document(model.model) | study)
    untrained = {"rule": None, "classifier": None, **study}
    return archive.pack(_stamped(untrained))


def id_of(rule: DecisionRule) -> str:
    """Return the id that a rule's file would have."""
    return _document(rule)["id"]


def _document(model: object, classifier: bool = True) -> Document:
    rule = model if isinstance(model, DecisionRule) else _rule_of(model)
    saved_rule, fitted = rules.write_rule(rule), rule.classifier if classifier else None
    unchanged = fitted is rule.classifier
    document = {
        "holds": "classifier" if fitted is model else "rule",
        "rule": saved_rule if unchanged else rules.for_probabilities(saved_rule),
        "classifier": None if fitted is None else write_classifier(fitted),
    }
    return _stamped(document, rule.id, rule.saved_at) if unchanged else _stamped(document)


def _stamped(document: Document, id: str | None = None, saved_at: str | None = None) -> Document:
    return {
        "id": id or _hash_of(document),
        "saved_at": saved_at or f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
        "versions": installed_versions(_LIBRARIES),
        **document,
    }


def _hash_of(document: Document) -> str:
    """A hash of the content, so that the same rule saved twice has one id."""
    steady = document | {"classifier": without_addresses(document["classifier"])}
    return hashlib.sha256(archive.pack(steady)).hexdigest()[:ID_LENGTH]


def _names(trusted: Iterable[str]) -> list[str]:
    return [trusted] if isinstance(trusted, str) else list(trusted)


def _study_or_rule(document: Document, path: Source, trusted: list[str]) -> Study | DecisionRule:
    classifier, origin = _read_classifier(document, trusted), None
    if document.get("holds") != "study":
        return _read_rule(document, classifier)
    if isinstance(path, str | os.PathLike):
        options = f", trusted={trusted!r}" if trusted else ""
        origin = f"rw.load({os.fspath(path)!r}{options}).dataset.source"
    from rejectwidgets.storage.studies import read_study

    return read_study(document, as_estimator(classifier), trusted, origin)


def _unpacked(path: Source) -> Document:
    with opened(path) as file:
        return old.upgraded(archive.unpack(file), file)


def _rule_of(model: BaseEstimator) -> DecisionRule:
    """Return the rule that decides as a fitted classifier of ours does."""
    from sklearn.utils.validation import check_is_fitted

    last, _ = final_step(model)
    if not isinstance(last, DecidesMixin):
        wrap = "Wrap it in ChowClassifier" if hasattr(model, "fit") else "Give a fitted classifier"
        raise TypeError(
            f"A {type(last).__name__} has no costs or θ to save. {wrap}, or study.model."
        )
    check_is_fitted(last, msg="The classifier has learned nothing yet. Fit it first.")
    numbered = tuple(range(getattr(model, "n_features_in_", 1)))
    names = fitted_columns(model, ()) or numbered
    kind = Number if isinstance(model, Learned) else Column
    return DecisionRule(
        schema=Columns(tuple(kind(name=name) for name in names), positional=names == numbered),
        model=Classifier(classes=last.classes_, columns=names, classifier=model),
        policy=Policy(check_costs(last.costs), Threshold(last.theta_, Kind.LEARNED)),
    )


def _read_classifier(document: Document, trusted: list[str]) -> Any:
    with as_damage():
        saved = document["classifier"]
    try:
        return saved and read_for_rule(saved, trusted)
    except NotRebuiltError as error:
        rule = _read_rule(document, None)
        cause = f"{error.notice.cause} Its rule has {rule.costs!r} and θ = {rule.theta_}."
        remedy = f"{error.notice.remedy} {{code}} reads the rule alone."
        arguments = {**error.notice.arguments, "code": "rw.load(path, classifier=False)"}
        raise NotRebuiltError(
            replace(error.notice, cause=cause, remedy=remedy, arguments=arguments)
        ) from error.__cause__


def _read_rule(document: Document, classifier: BaseEstimator | None) -> DecisionRule:
    """Without its classifier, a file's rule is for that classifier's probabilities."""
    if document.get("holds") == "study" and document.get("rule") is None:
        cause = "The file holds a study that is not trained yet, so it has no rule."
        raise FileError(Notice("untrained", cause, "Open it, train it and save it again."))
    with as_damage():
        saved, whole = document["rule"], classifier is not None or document["classifier"] is None
        if saved is None:
            raise ValueError("it holds neither a rule nor a study")
        rule = rules.read_rule(saved if whole else rules.for_probabilities(saved), classifier)
        if whole:
            object.__setattr__(rule, "id", document["id"])
            object.__setattr__(rule, "saved_at", document["saved_at"])
    return rule
