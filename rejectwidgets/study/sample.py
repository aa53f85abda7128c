"""A study's rows: their true classes, their parts, and the columns that a model may read."""

from collections.abc import Iterable
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from rejectwidgets.analysis.inputs import index_of, read_truth
from rejectwidgets.analysis.predictions import Predictions
from rejectwidgets.core.labels import label_array, listed, sort_labels
from rejectwidgets.data.columns import choose_columns
from rejectwidgets.data.encoding import TableEncoder
from rejectwidgets.data.reading import read_table
from rejectwidgets.data.target import check_target
from rejectwidgets.study.splits import PARTS, split_rows


class Sample:
    """The rows of a study, which never change."""

    def __init__(
        self,
        frame: pd.DataFrame,
        target: Any,
        classes: np.ndarray,
        truth: np.ndarray,
        notes: list[str],
        *,
        fitted: bool,
        splitting: dict[str, Any],
    ) -> None:
        self.frame, self.target, self.classes, self.truth = frame, target, classes, truth
        self.notes, self.splitting = notes, splitting
        self.parts = split_rows(frame, truth, fitted=fitted, **splitting)
        self.columns: tuple[Any, ...] = ()

    def positions(self, part: str) -> np.ndarray:
        if part == "all":
            return np.arange(len(self.frame))
        if part not in PARTS:
            raise ValueError(f"There is no part {part!r}. Use one of {listed([*PARTS, 'all'])}.")
        return self.parts[part]

    def positions_of(self, labels: tuple[Any, ...]) -> np.ndarray:
        """Find rows by the user's index."""
        return self.frame.index.get_indexer_for(list(labels)) if labels else np.empty(0, dtype=int)

    def shares(self) -> dict[Any, float]:
        """Return the class shares among the train rows or, where there are none, among all."""
        train = self.parts["train"]
        counts = np.bincount(self.truth[train] if len(train) else self.truth)
        return dict(zip(self.classes.tolist(), (counts / counts.sum()).tolist(), strict=False))

    @property
    def candidates(self) -> tuple[Any, ...]:
        """The columns other than the target and the one that splits the rows."""
        taken = [self.target, *(self.splitting[key] for key in ("group", "time", "split"))]
        return tuple(name for name in self.frame.columns if name not in taken)

    def choose_columns(self, columns: Iterable[Any] | None) -> None:
        """Settle the columns to learn from: the user's, or those that look like features."""
        if columns is None:
            columns, notes = choose_columns(self.frame[list(self.candidates)])
            self.notes += notes
        columns = (columns,) if isinstance(columns, str) else tuple(columns)
        if self.target in columns or not columns:
            raise ValueError(
                f"The columns to learn from are {listed(columns)}. With columns=, name at least "
                f"one, and not the target {self.target!r}."
            )
        if unknown := [name for name in columns if name not in self.frame.columns]:
            raise ValueError(
                f"columns= names {listed(unknown)}, which the table lacks. Choose from "
                f"{listed(self.frame.columns, 20)}."
            )
        self.columns = tuple(dict.fromkeys(columns))

    def check_trainable(self) -> None:
        train = self.parts["train"]
        if not len(train):
            raise ValueError(
                "This study has no train rows, as it was given scores or a fitted model. To "
                "train, make a Study of a table with an unfitted model."
            )
        unseen = np.setdiff1d(np.arange(len(self.classes)), self.truth[train])
        if len(unseen):
            raise ValueError(
                f"The train rows hold no case of {listed(self.classes[unseen])}, so no model can "
                "learn it. Split the rows another way, or leave that class out."
            )

    @cached_property
    def encoder(self) -> TableEncoder:
        return TableEncoder.fit(self.frame.iloc[self.parts["train"]][list(self.columns)])

    @cached_property
    def encoded(self) -> pd.DataFrame:
        return self.encoder.transform(self.frame)


def sample_of_table(
    data: Any, target: Any, known_classes: Any, splitting: dict[str, Any]
) -> Sample:
    """Take the rows of a table; `known_classes` are those of a fitted model, if there is one."""
    frame, read_notes = _read(data) if isinstance(data, str | PathLike) else (data, [])
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(
            f"The data are a {type(data).__name__}. Give a DataFrame or a file's path; for arrays, "
            "pandas.DataFrame(X).assign(label=y) with target='label'."
        )
    width = frame.shape[1]
    if isinstance(target, int) and target not in frame.columns and -width <= target < width:
        target = frame.columns[target]
    has_target, notes = check_target(frame, target)
    frame = frame.loc[has_target].copy()
    codes, found = pd.factorize(frame[target])
    classes = sort_labels(found if known_classes is None else known_classes)
    unknown = [label for label in found if label not in classes]
    if unknown:
        raise ValueError(
            f"The target has the unknown labels {listed(unknown)}: the model knows "
            f"{listed(classes)}. Correct the labels, or give an unfitted model."
        )
    truth = np.array([classes.index(label) for label in found])[codes]
    fitted = known_classes is not None
    return Sample(
        frame,
        target,
        label_array(classes),
        truth,
        read_notes + notes,
        fitted=fitted,
        splitting=splitting,
    )


def _read(path: Any) -> tuple[pd.DataFrame, list[str]]:
    try:
        frame = read_table(path)
    except ValueError as error:
        if "=" not in str(error):
            raise
        raise ValueError(f"{error} Do so in read_table, and pass on its result.") from None
    return frame, frame.attrs["notes"]


def sample_of_scores(
    y: Any,
    proba: Any,
    scores: Predictions,
    labels: tuple[Any, ...],
    extra: pd.DataFrame | None,
    splitting: dict[str, Any],
) -> Sample:
    """Take labels and checked probabilities, with further columns about the same cases."""
    truth = read_truth(y, scores)
    indexes = [index for index in map(index_of, (proba, y, extra)) if index is not None]
    index = indexes[0] if indexes else pd.RangeIndex(len(truth))
    if extra is not None and not (len(extra) == len(truth) and extra.index.equals(index)):
        raise ValueError("frame and proba differ in length or index. Align them with .loc.")
    values = np.array(proba, dtype=float).reshape(len(truth), -1)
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
    target = getattr(y, "name", None)
    sample = Sample(frame, target, scores.classes, truth, [], fitted=True, splitting=splitting)
    sample.columns = tuple(names)
    return sample
