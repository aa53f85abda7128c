"""Make a dataset of a table, or of labels and scores."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rejectwidgets.analysis.inputs import MOST_UNSEEN, index_of, with_truth
from rejectwidgets.analysis.predictions import Predictions
from rejectwidgets.core.labels import label_array, listed, sort_labels
from rejectwidgets.data.frames import as_frame, in_pandas, is_path
from rejectwidgets.data.target import check_target
from rejectwidgets.study.dataset import Dataset
from rejectwidgets.study.partition import Partition


def dataset_of_table(
    data: object,
    target: Hashable,
    known_classes: np.ndarray | None,
    partition: Partition,
    sample_weight: Hashable,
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
) -> Dataset:
    """Take labels and checked probabilities, with further columns about the same cases."""
    labelled, extra, n_rows = with_truth(scores, y), in_pandas(extra), len(scores)
    indexes = [index for index in map(index_of, (proba, y, extra)) if index is not None]
    index = indexes[0] if indexes else pd.RangeIndex(n_rows)
    if extra is not None and not (len(extra) == n_rows and extra.index.equals(index)):
        raise ValueError("frame and proba differ in length or index. Align them with .loc.")
    values = np.array(proba, dtype=float).reshape(n_rows, -1)
    if isinstance(proba, pd.DataFrame):
        names = list(proba.columns)
    elif getattr(proba, "name", None) is not None:
        names = [proba.name]
    else:
        names = list(labels[-values.shape[1] :])
    frame = pd.DataFrame(values, index=index, columns=names)
    if extra is not None:
        shared = [name for name in names if name in extra.columns]
        if not np.array_equal(extra.reindex(columns=shared), frame.reindex(columns=shared)):
            raise ValueError(
                f"frame has the columns {listed(shared)}, named as the probabilities are. Rename "
                "them, say with frame.add_prefix('x')."
            )
        frame = pd.concat([extra.drop(columns=shared), frame], axis=1)
    return Dataset.divided(
        frame,
        labelled,
        partition,
        trains=False,
        target=getattr(y, "name", None),
        columns=tuple(names),
        sample_weight=sample_weight,
    ).with_copies_together()
