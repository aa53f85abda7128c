"""What a model says of some rows, with all else that is known of them."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rejectwidgets.core.labels import label_array

OUTCOMES = ("right", "wrong")  # the classes, where a confidence score judges answers
RIGHT, WRONG = 0, 1
NO_ANSWER = -1

_OF_TRUTH = ("truth", "reviewer", "groups", "weights", "folds")
_BY_ROW = ("proba", "index", "far", "unknown", "stakes", *_OF_TRUTH)
_BLANK = {"far": np.array([False]), "unknown": np.array([""], object)}  # where a part has none


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Predictions:
    """The probabilities of n rows and K classes. Checked once, and never changed."""

    proba: np.ndarray  # (n, K): as they were learned, before any change of priors
    classes: np.ndarray  # (K,): sorted
    index: pd.Index | None = None  # the caller's
    named: bool = True  # False where the classes are only the numbers of unnamed columns
    far: np.ndarray | None = None  # (n,): marks rows unlike the training rows, which no θ accepts
    # (n,): names each row's cells that the model doesn't know, in words; empty where it has none.
    unknown: np.ndarray | None = None
    stakes: np.ndarray | None = None  # (n, K): the factor on a row's error costs, by true class
    sample_priors: np.ndarray | None = None  # (K,): the shares that `proba` was learned under
    truth: np.ndarray | None = None  # (n,): each row's true class, numbered from 0
    reviewer: np.ndarray | None = None  # (n,): likewise what a reviewer answered, or NO_ANSWER
    groups: np.ndarray | None = None  # (n,): likewise its group
    weights: np.ndarray | None = None  # (n,)
    folds: np.ndarray | None = None  # (n,): its cross-validation fold, from 0
    inflation: float = 1.0  # the factor on a figure's variance, where folds' models predicted
    positive: int = -1  # the position of the positive class, where nothing else settles it
    class_counts: np.ndarray | None = None  # of the whole table that these rows are a part of
    # True labels that the model doesn't know. They end `classes`, with a probability of 0.
    unseen: tuple[Hashable, ...] = ()
    # Whether the classes are OUTCOMES. An answer can then only be taken as right, or rejected.
    of_confidence: bool = False

    def __len__(self) -> int:
        return len(self.proba)

    def __repr__(self) -> str:
        return f"Predictions({len(self):,} rows, {len(self.classes)} classes)"

    @property
    def known_classes(self) -> np.ndarray:
        """The classes that the model knows."""
        return self.classes[: len(self.classes) - len(self.unseen)]

    def take(self, rows: np.ndarray) -> "Predictions":
        """Return some of the rows, by position or by a mask."""
        columns = {name: getattr(self, name) for name in _BY_ROW}
        return replace(self, **{k: v[rows] for k, v in columns.items() if v is not None})

    def sent_to_review(self, rows: np.ndarray, cause: str) -> "Predictions":
        """Mark some rows as far, and name the cause of those that have none."""
        far = rows if self.far is None else rows | self.far
        causes = np.full(len(self), "", object) if self.unknown is None else self.unknown
        return replace(self, far=far, unknown=np.where(rows & (causes == ""), cause, causes))

    def with_unseen(self, labels: Sequence[Hashable]) -> "Predictions":
        """Add classes that the model doesn't know. No label's position changes."""
        if not labels:
            return self
        added = ((0, 0), (0, len(labels)))
        stakes = self.stakes
        if stakes is not None:  # stakes that are given for every class hold for these too
            for_all = np.array_equal(stakes.min(axis=1), stakes.max(axis=1))
            stakes = (
                np.pad(stakes, added, "edge")
                if for_all
                else np.pad(stakes, added, constant_values=1)
            )
        return replace(
            self,
            proba=np.pad(self.proba, added),
            classes=label_array([*self.classes.tolist(), *labels]),
            stakes=stakes,
            positive=self.positive % len(self.classes),
            unseen=(*self.unseen, *labels),
        )

    def without_unseen(self) -> "Predictions":
        """Leave out the classes that the model doesn't know, and their rows."""
        if not self.unseen or self.truth is None:
            return self
        known = len(self.known_classes)
        kept = self.take(self.truth < known)
        stakes = None if kept.stakes is None else kept.stakes[:, :known]
        return replace(
            kept, proba=kept.proba[:, :known], classes=self.known_classes, stakes=stakes, unseen=()
        )

    def frame(self) -> pd.DataFrame:
        """Return a copy of `proba`, with a column for each class."""
        columns = pd.Index(self.classes, tupleize_cols=False)
        return pd.DataFrame(self.proba, self.index, columns, copy=True)


def concatenate(parts: Sequence[Predictions]) -> Predictions:
    """Put the rows of several predictions one after another."""
    first, *rest = parts
    joined: dict[str, Any] = {}
    for name in _BY_ROW:
        columns = [getattr(part, name) for part in parts]
        if name != "index" and any(column is not None for column in columns):
            pairs = zip(parts, columns, strict=True)
            filled = [_BLANK[name].repeat(len(p)) if c is None else c for p, c in pairs]
            joined[name] = np.concatenate(filled)
    index = None if first.index is None else first.index.append([part.index for part in rest])
    return replace(first, index=index, **joined)
