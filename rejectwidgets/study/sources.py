"""Make a dataset of a table, of labels and probabilities, or of a log of confidence."""

from collections.abc import Hashable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rejectwidgets.analysis.inputs import (
    MOST_UNSEEN,
    index_of,
    read_column,
    read_verdicts,
    with_truth,
)
from rejectwidgets.analysis.predictions import NO_ANSWER, OUTCOMES, RIGHT, WRONG, Predictions
from rejectwidgets.columns.score import Score
from rejectwidgets.columns.table import Columns
from rejectwidgets.core.labels import label_array, listed, sort_labels
from rejectwidgets.data.frames import as_frame, in_pandas, is_path
from rejectwidgets.data.names import made_unique
from rejectwidgets.data.target import check_target
from rejectwidgets.notices import InputError, Notice
from rejectwidgets.study.dataset import Dataset
from rejectwidgets.study.partition import Partition


def dataset_of_table(
    data: object,
    target: Hashable,
    known_classes: np.ndarray | None,
    partition: Partition,
    sample_weight: Hashable,
    reviewer: object = None,
) -> Dataset:
    """Take the rows of a table; `known_classes` are those of a fitted model, if there is one."""
    frame = as_frame(data)
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(
            f"The data are a {type(data).__name__}. Give a file's path, or a pandas, polars or "
            "Arrow table; for arrays, pandas.DataFrame(X).assign(label=y) with target='label'."
        )
    source, read_notes = (data, frame.attrs["notes"]) if is_path(data) else (frame, [])
    width = frame.shape[1]
    if isinstance(target, int) and target not in frame.columns and -width <= target < width:
        target = frame.columns[target]
    frame, answers = _with_answers(frame, reviewer)
    has_target, notes = check_target(frame, target)
    frame, unlabelled = frame.loc[has_target].copy(), frame.loc[~has_target].copy()
    classes = label_array(
        sort_labels(frame[target].unique() if known_classes is None else known_classes)
    )
    unknown = frame[target][~frame[target].isin(classes)]
    if len(unknown) >= MOST_UNSEEN * len(frame):
        raise ValueError(
            f"The target has the unknown labels {listed(unknown.unique())}: the model knows "
            f"{listed(classes)}. Correct the labels, or give an unfitted model."
        )
    blank = Predictions(proba=np.empty((len(frame), 0)), classes=classes)
    labelled = with_truth(blank, frame[target])
    return Dataset.divided(
        frame,
        labelled,
        partition,
        trains=known_classes is None,
        target=target,
        notes=(*read_notes, *notes),
        unlabelled=unlabelled,
        sample_weight=sample_weight,
        **answers,
        source=source,
    )


def dataset_of_scores(
    y: ArrayLike,
    proba: Any,
    scores: Predictions,
    labels: tuple[Hashable, ...],
    extra: pd.DataFrame | None,
    partition: Partition,
    sample_weight: Hashable,
    reviewer: object,
) -> Dataset:
    """Take labels and checked probabilities, with further columns about the same cases."""
    labelled, extra, n_rows = with_truth(scores, y), in_pandas(extra), len(scores)
    values = np.array(proba, dtype=float).reshape(n_rows, -1)
    if isinstance(proba, pd.DataFrame):
        names = list(proba.columns)
    elif getattr(proba, "name", None) is not None:
        names = [proba.name]
    else:
        names = list(labels[-values.shape[1] :])
    frame = pd.DataFrame(values, _first_index(n_rows, proba, y, extra), names)
    frame, answers = _with_answers(_beside(extra, frame, "proba", "probabilities"), reviewer)
    return Dataset.divided(
        frame,
        labelled,
        partition,
        trains=False,
        target=getattr(y, "name", None),
        columns=tuple(names),
        sample_weight=sample_weight,
        **answers,
    ).with_copies_together()


def dataset_of_confidence(
    correct: Any,
    confidence: Any,
    extra: pd.DataFrame | None,
    partition: Partition,
    sample_weight: Hashable,
    reviewer: object,
) -> Dataset:
    """Take whether each answer was right and its scores, as values or as columns of `extra`."""
    extra = None if extra is None else as_frame(extra)
    correct, confidence = _looked_up(correct, extra), in_pandas(_looked_up(confidence, extra))
    scores = _score_table(confidence)
    scores.index = _first_index(len(scores), confidence, correct, extra)
    cells = read_column(correct, "correct", len(scores), index_of(confidence), "confidence")
    right = read_verdicts(cells, "correct")
    if n_missing := np.count_nonzero(right == NO_ANSWER):
        cause = f"correct is blank in {n_missing:,} of the {len(right):,} rows."
        remedy = "Leave those rows out. If the judged ones are no random sample, weigh them."
        raise InputError(Notice("verdicts", cause, remedy))
    if extra is not None:  # its own columns of scores are replaced by what was read of them
        extra = extra.drop(columns=[n for n in scores if _holds(extra, n, scores[n])])
        if scores.shape[1] == 1 and scores.columns[0] in extra.columns:
            # As from -log["entropy"]: the rule must not read that column as it stands.
            scores.columns = made_unique([*extra.columns, "confidence"])[-1:]
    frame, answers = _with_answers(_beside(extra, scores, "confidence", "scores"), reviewer)
    truth, classes = np.where(right, RIGHT, WRONG), label_array(OUTCOMES)
    return Dataset.divided(
        frame,
        Predictions(
            proba=np.empty((len(frame), 0)), classes=classes, truth=truth, of_confidence=True
        ),
        partition,
        trains=False,
        target=getattr(correct, "name", None),
        columns=tuple(scores.columns),
        sample_weight=sample_weight,
        **answers,
    ).with_copies_together()


def _holds(frame: pd.DataFrame, name: Hashable, scores: pd.Series) -> bool:
    with suppress(KeyError, ValueError):
        return np.array_equal(_score_table(frame[name]).iloc[:, 0], scores, equal_nan=True)
    return False


def _looked_up(given: Any, frame: pd.DataFrame | None) -> Any:
    """Take the column, or the list of columns, that an argument names."""
    names = [given] if isinstance(given, str) else given
    if frame is None or not isinstance(names, list) or not names:
        return given
    if all(isinstance(name, str) and name in frame.columns for name in names):
        return frame[given]
    if isinstance(given, str):
        cause = f"frame has no column {given!r}."
        raise InputError(Notice("lacking", cause, f"Use one of {listed(frame.columns, 20)}."))
    return given


def _score_table(confidence: Any) -> pd.DataFrame:
    """Read scores as a rule will, into named columns of floats."""
    if np.ndim(confidence) not in (1, 2) or not np.size(confidence):
        cause = f"confidence has shape {np.shape(confidence)}."
        remedy = "Give a score for each answer, or a DataFrame of several."
        raise InputError(Notice("scores", cause, remedy))
    table = confidence if isinstance(confidence, pd.DataFrame | pd.Series) else np.array(confidence)
    table = pd.DataFrame(table)
    if list(table.columns) == list(range(table.shape[1])):
        table = table.set_axis(made_unique(["confidence"] * table.shape[1]), axis=1)
    columns = Columns(tuple(Score(name=name) for name in table.columns))
    scores = columns.frame(map(Score.measure, (c for _, c in columns.read(table).items())))
    for name in scores.columns[scores.isna().all()]:
        cause = f"The score {name!r} is blank in every row."
        raise InputError(Notice("scores", cause, "Check that it was exported.", column=name))
    return scores.copy()


def _first_index(n_rows: int, *given: object) -> pd.Index:
    indexes = (index for index in map(index_of, given) if index is not None)
    return next((index for index in indexes if len(index) == n_rows), pd.RangeIndex(n_rows))


def _beside(
    extra: pd.DataFrame | None, own: pd.DataFrame, argument: str, noun: str
) -> pd.DataFrame:
    """Put the caller's further columns before the scores."""
    if extra is None:
        return own
    if not extra.index.equals(own.index):
        raise ValueError(f"frame and {argument} differ in length or index. Align them with .loc.")
    shared = [name for name in own.columns if name in extra.columns]
    if not np.array_equal(extra.reindex(columns=shared), own.reindex(columns=shared)):
        raise ValueError(
            f"frame has the columns {listed(shared)}, named as the {noun} are. Rename them, say "
            "with frame.add_prefix('x')."
        )
    whole = pd.concat([extra.drop(columns=shared), own], axis=1)
    whole.attrs = extra.attrs  # such as its file's dialect and units
    return whole


def _with_answers(frame: pd.DataFrame, reviewer: Any) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Return the rows, and how a dataset names the reviewer's column; given values become one."""
    if not pd.api.types.is_list_like(reviewer):
        return frame, {"reviewer": reviewer}
    cells = read_column(reviewer, "reviewer", len(frame), frame.index, "the table")
    cells = cells.set_axis(frame.index)
    if cells.name in frame.columns and frame[cells.name].equals(cells):
        return frame, {"reviewer": cells.name}
    name = made_unique([*frame.columns, "reviewer"])[-1]
    return frame.assign(**{name: cells.array}), {"reviewer": name, "added_reviewer": name}
