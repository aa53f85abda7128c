"""Another study of the same rows, as a rival: its model on this study's division and costs."""

from dataclasses import replace

import numpy as np

from rejectwidgets.analysis.threshold import Kind
from rejectwidgets.data.names import made_unique
from rejectwidgets.notices import InputError, Notice
from rejectwidgets.study import start
from rejectwidgets.study.confidence import calibrated_scores, with_rows_to_calibrate
from rejectwidgets.study.dataset import Dataset
from rejectwidgets.study.fitted import Fitted
from rejectwidgets.study.state import State


def rival_state(own: State, name: str, other: State) -> State:
    """Return the other study, with this one's parts, weights and stakes.

    It keeps its own reviewer, and takes this study's where it has none.
    """
    _check_comparable(own, name, other)
    dataset = _divided_as(own, other.base)
    learned_under = own.policy.priors and (other.policy.sample_priors or own.policy.sample_priors)
    policy = replace(own.policy, threshold=None, review_value=None, sample_priors=learned_under)
    if dataset.of_confidence:
        dataset = with_rows_to_calibrate(dataset, policy)
        fitted = calibrated_scores(dataset, policy)
    else:
        theirs = other.trained.calibrated(None)
        held_out = theirs.out_of_fold and dataset.attached(policy, theirs.out_of_fold, "tuning")
        rule = start.rule_of_fitted(dataset, theirs.rule, policy)
        fitted = Fitted(rule, dataset, out_of_fold=held_out, fold_thetas=theirs.fold_thetas)
    state = State(base=dataset, policy=policy, calibration=other.calibration).with_fitted(fitted)
    if other.threshold.constraint is not None:
        return state.with_standing_constraint(other.threshold.constraint)
    if other.costs != own.costs:
        return state
    if other.threshold.kind in (Kind.MANUAL, Kind.GIVEN):
        return state.with_theta(other.theta)
    if other.threshold.kind == Kind.CHOSEN:
        return state.with_constraint(other.threshold.asked)
    return state


def _check_comparable(own: State, name: str, other: State) -> None:
    ours, theirs = own.base, other.base
    if other.fitted is None:
        cause, remedy = "is not trained", "Call its train() first."
    elif not ours.frame.index.equals(theirs.frame.index):
        cause = (
            f"has other rows: {len(theirs.frame):,} against {len(ours.frame):,}, or another index"
        )
        remedy = "Make both studies of the same rows, in the same order."
    elif own.of_confidence != other.of_confidence:
        cause, remedy = "is of another kind", "Make both with from_confidence, or neither."
    elif not ours.of_confidence and not (
        np.array_equal(ours.true_classes, theirs.true_classes)
        and np.array_equal(ours.truth, theirs.truth)
    ):
        cause, remedy = "has other true classes", "Give both studies the same labels."
    elif theirs.trains and not _is_divided_alike(ours, theirs):
        cause = "was trained on rows that this study would judge it on"
        remedy = "Give both studies the same split= or folds=, and random_state."
    else:
        return
    raise InputError(Notice("rival study", f"The study {name!r} {cause}.", remedy))


def _is_divided_alike(ours: Dataset, theirs: Dataset) -> bool:
    if len(ours.folds) != len(theirs.folds):
        return False
    if not ours.folds:
        return bool(np.isin(theirs.parts["train"], ours.parts["train"]).all())
    pairs = zip(ours.folds, theirs.folds, strict=True)
    return all(np.array_equal(one.held_out, other.held_out) for one, other in pairs)


def _divided_as(own: State, theirs: Dataset) -> Dataset:
    ours, frame = own.base, theirs.frame.copy()
    parts = dict(ours.parts)
    if "calibration" in parts:
        parts["tuning"] = np.union1d(parts.pop("calibration"), parts["tuning"])
    for column in own.policy.stake_columns:
        frame[column] = ours.frame[column].array
    names = {"sample_weight": ours.sample_weight, "reviewer": theirs.reviewer}
    for key in ("sample_weight", "reviewer")[: 2 if theirs.reviewer is None else 1]:
        if (column := getattr(ours, key)) is not None:
            names[key] = made_unique([*frame.columns, key])[-1]
            frame[names[key]] = ours.frame[column].array
    return replace(
        theirs,
        frame=frame,
        partition=ours.partition,
        splitter=ours.splitter,
        parts=parts,
        folds=ours.folds,
        sample_weight=names["sample_weight"],
        reviewer=names["reviewer"],
    )
