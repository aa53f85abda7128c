"""A study's state as a document, and back. Its model is beside it, as the file's rule."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from rejectwidgets.analysis.predictions import Predictions
from rejectwidgets.analysis.workload import read_workload
from rejectwidgets.core.labels import label_array
from rejectwidgets.core.splits import Fold
from rejectwidgets.estimators.score_calibration import check_method
from rejectwidgets.rule.decision_rule import DecisionRule
from rejectwidgets.storage.archive import Document, as_damage
from rejectwidgets.storage.classifiers import read_classifier, write_classifier
from rejectwidgets.storage.rules import read_policy, read_rule, write_policy, write_rule
from rejectwidgets.storage.tables import read_table, write_table
from rejectwidgets.storage.values import write_names, write_value
from rejectwidgets.study.dataset import Dataset, strata_of
from rejectwidgets.study.fitted import Fitted
from rejectwidgets.study.partition import Partition
from rejectwidgets.study.state import State
from rejectwidgets.study.study import Study

# Writes a large part, given its role and its usual writer. Autosave keeps those in files apart.
Writing = Callable[[str, Any, Callable[[Any], Document]], Document]


def write_study(study: Study, large: Writing = lambda _, part, write: write(part)) -> Document:
    state, fitted, baseline = study.state, study.fitted, study.state.baseline
    models = [state.classifier]  # the file holds the first already

    def place(model: object) -> int | None:
        """List each model once, so that what was one object is one object again."""
        if model is not None and not any(model is known for known in models):
            models.append(model)
        return None if model is None else [model is known for known in models].index(True)

    def with_classifier(rule: DecisionRule) -> Document:
        return large("baseline", rule, write_rule) | {"classifier": place(rule.classifier)}

    return {
        "dataset": large("dataset", state.base, _write_dataset),
        "policy": write_policy(state.policy),
        "estimator": place(state.estimator),
        "calibration": state.calibration,
        "fitted": fitted
        and large("fitted", fitted.calibrated(None), _write_fitted)
        | {"estimator": place(fitted.estimator)},
        "finished": state.finished,
        "moved": state.moved,
        **({"workload": asdict(state.workload)} if state.workload.arguments() else {}),
        "baseline": baseline and with_classifier(baseline),
        "selected_rows": study.selected_rows,
        "selected_case": study.selected_case,
        "models": [large(f"model{n}", one, write_classifier) for n, one in enumerate(models[1:])],
    }


def read_study(
    document: Document,
    classifier: BaseEstimator | None,
    trusted: Collection[str],
    origin: str | None,
    definitions: Mapping[str, str] | None = None,
) -> Study:
    """`origin` and `definitions` are those of `Dataset`, which no saved file holds."""
    with as_damage():
        saved = document["study"]
        others = list(saved["models"])
    models = {None: None, 0: classifier}
    models |= {n: read_classifier(model, trusted) for n, model in enumerate(others, 1)}
    with as_damage():
        dataset, fitted = _read_dataset(saved["dataset"], origin), None
        dataset = replace(dataset, definitions=definitions) if definitions else dataset
        if saved["fitted"] is not None:
            fitted = _read_fitted(saved["fitted"], classifier, dataset)
            fitted = replace(fitted, estimator=models[saved["fitted"]["estimator"]])
        baseline = saved["baseline"]
        state = State(
            base=dataset,
            policy=read_policy(saved["policy"]),
            estimator=models[saved["estimator"]],
            calibration=check_method(saved["calibration"]),
            fitted=fitted and fitted.calibrated(saved["calibration"]),
            finished=bool(saved["finished"]),
            moved=bool(saved["moved"]),
            workload=read_workload(saved.get("workload")),
            baseline=baseline and read_rule(baseline, models[baseline["classifier"]]),
        )
        study = Study.from_state(state)
        study.selected_rows, study.selected_case = saved["selected_rows"], saved["selected_case"]
    return study


def _write_dataset(dataset: Dataset) -> Document:
    names = {"target": dataset.target, "sample_weight": dataset.sample_weight}
    if dataset.reviewer is not None:
        names |= {"reviewer": dataset.reviewer, "added_reviewer": dataset.added_reviewer}
    return {
        **({"of_confidence": True} if dataset.of_confidence else {}),
        **({"edited": True} if dataset.edited else {}),
        "rows": write_table(dataset.frame),
        "unlabelled": write_table(dataset.unlabelled),
        "of_scores": dataset.source is None,
        **{key: name if name is None else write_names([name])[0] for key, name in names.items()},
        "classes": write_names(dataset.classes),
        "unseen": write_names(dataset.unseen),
        "truth": dataset.truth,
        "columns": write_names(dataset.columns),
        "notes": dataset.notes,
        "has_copies": dataset.has_copies,
        "partition": asdict(dataset.partition),
        "parts": dataset.parts,
        "folds": list(map(asdict, dataset.folds)),
    }


def _read_dataset(saved: Document, origin: str | None) -> Dataset:
    frame, unlabelled = read_table(saved["rows"]), read_table(saved["unlabelled"])
    partition, truth = Partition(**saved["partition"]), saved["truth"]
    of_confidence = bool(saved.get("of_confidence"))
    whole = pd.concat([frame, unlabelled]) if len(unlabelled) else frame
    return Dataset(
        frame=frame,
        target=saved["target"],
        classes=label_array(saved["classes"]),
        unseen=tuple(saved["unseen"]),
        truth=truth,
        columns=tuple(saved["columns"]),
        notes=tuple(saved["notes"]),
        has_copies=bool(saved["has_copies"]),
        partition=partition,
        splitter=partition.splitter(frame, strata_of(truth, of_confidence)),
        parts=saved["parts"],
        folds=[Fold(**fold) for fold in saved["folds"]],
        unlabelled=unlabelled,
        sample_weight=saved["sample_weight"],
        reviewer=saved.get("reviewer"),
        added_reviewer=saved.get("added_reviewer"),
        of_confidence=of_confidence,
        source=None if saved["of_scores"] else whole,
        origin=origin,
        edited=bool(saved.get("edited")),
    ).as_it_was_divided()


def _write_fitted(fitted: Fitted) -> Document:
    """Write it uncalibrated: calibration is quick, and is fitted again on reading."""
    out_of_fold = None
    if (rows := fitted.out_of_fold) is not None:
        out_of_fold = {"proba": rows.proba, "far": rows.far, "unknown": write_value(rows.unknown)}
    return {
        "rule": write_rule(fitted.rule),
        "out_of_fold": out_of_fold,
        "fold_thetas": [repr(float(theta)) for theta in fitted.fold_thetas],
    }


def _read_fitted(saved: Document, classifier: BaseEstimator | None, dataset: Dataset) -> Fitted:
    rule, out_of_fold = read_rule(saved["rule"], classifier), None
    if (held_out := saved["out_of_fold"]) is not None:
        predictions = Predictions(
            classes=dataset.classes,
            of_confidence=rule.of_confidence,
            index=dataset.frame.index[dataset.parts["tuning"]],
            **held_out | {"unknown": held_out["unknown"] and np.array(held_out["unknown"], object)},
        )
        out_of_fold = dataset.attached(rule.policy, predictions, "tuning")
    thetas = tuple(map(float, saved["fold_thetas"]))
    return Fitted(rule, dataset, out_of_fold=out_of_fold, fold_thetas=thetas)
