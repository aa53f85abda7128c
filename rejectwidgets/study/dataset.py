"""A study's rows: their true classes, their parts, and the columns that a model may read."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd

from rejectwidgets.analysis.inputs import read_answers, read_checked_answers, unseen_notes
from rejectwidgets.analysis.policy import Policy
from rejectwidgets.analysis.predictions import Predictions
from rejectwidgets.columns.choice import choose_columns
from rejectwidgets.columns.kinds import typed
from rejectwidgets.columns.table import Columns
from rejectwidgets.columns.target import Target
from rejectwidgets.core.copies import joined
from rejectwidgets.core.labels import label_array, listed
from rejectwidgets.core.splits import Fold, Splitter
from rejectwidgets.data.names import select_columns
from rejectwidgets.data.pictures import keep_folder
from rejectwidgets.notices import InputError, Notice
from rejectwidgets.study.copies import find_originals
from rejectwidgets.study.partition import Partition, Parts, full_column

TOO_FEW_POINTS = "Paint at least five points of each class, and the model will follow."


def strata_of(truth: np.ndarray, of_confidence: bool) -> np.ndarray:
    """Logs of several models on the same questions are divided alike, whichever was right."""
    return np.zeros_like(truth) if of_confidence else truth


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Dataset:
    """The rows of a study, which never change."""

    frame: pd.DataFrame
    target: Hashable
    classes: np.ndarray  # the model's labels, sorted
    unseen: tuple[Hashable, ...] = ()  # true labels that a fitted model doesn't know
    truth: np.ndarray  # each row's class, as a position in `true_classes`
    columns: tuple[Hashable, ...] = ()  # those that a model reads, or that hold the scores
    notes: tuple[str, ...] = ()
    has_copies: bool = False  # whether the splitter's groups join copies of rows
    partition: Partition
    splitter: Splitter
    parts: Parts
    folds: list[Fold]  # empty without cross-validation
    unlabelled: pd.DataFrame = field(default_factory=pd.DataFrame)  # set aside, for want of a class
    sample_weight: Hashable = None  # the name of a column
    reviewer: Hashable = None  # likewise
    added_reviewer: Hashable = None  # the same name, where the answers came apart from the table
    of_confidence: bool = False  # as in `Predictions`
    source: Any = None  # the table or path as it was given; None for scores
    origin: str | None = None  # Python source that gives that table, if it is known
    edited: bool = False  # whether points were painted, erased or pasted
    definitions: Mapping[str, str] = field(default_factory=dict)  # source for scores or a model

    @classmethod
    def divided(
        cls,
        frame: pd.DataFrame,
        labelled: Predictions,
        partition: Partition,
        *,
        trains: bool,
        notes: tuple[str, ...] = (),
        **rest: Any,
    ) -> "Dataset":
        """Make a dataset, with train rows only where a model `trains`."""
        keep_folder(frame, rest.get("source"))
        truth = cast(np.ndarray, labelled.truth)
        splitter = partition.splitter(frame, strata_of(truth, labelled.of_confidence))
        parts, folds = partition.divide(frame, splitter, trains=trains)
        dataset = cls(
            frame=frame,
            classes=label_array(labelled.known_classes.tolist()),
            unseen=labelled.unseen,
            truth=truth,
            of_confidence=labelled.of_confidence,
            notes=(*notes, *unseen_notes(labelled)),
            partition=partition,
            splitter=splitter,
            parts=parts,
            folds=folds,
            **rest,
        )
        _ = dataset.weights, dataset.answers  # bad ones are refused now
        return dataset

    def with_folds(self, n_folds: int) -> "Dataset":
        """Return the same rows under cross-validation."""
        partition = replace(self.partition, folds=n_folds)
        parts, folds = partition.divide(self.frame, self.splitter, trains=self.trains)
        return replace(self, partition=partition, parts=parts, folds=folds)

    def with_columns(
        self, columns: Iterable[Hashable] | None, needed: Sequence[Hashable] = ()
    ) -> "Dataset":
        """Settle the columns to learn from: the user's, or those that look like features.

        The `needed` ones count as features, whatever they look like.
        """
        notes: list[Notice] = []
        if columns is None:
            judged = [name for name in self.candidates if name not in needed]
            chosen, notes = choose_columns(self.frame[judged])
            columns = [name for name in self.candidates if name in chosen or name in needed]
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
        return replace(
            self, columns=tuple(dict.fromkeys(columns)), notes=(*self.notes, *map(str, notes))
        ).with_copies_together()

    def with_copies_together(self) -> "Dataset":
        """Divide the rows anew, with the copies of a row as one group; the same if none are."""
        splitter, before = self._splitter_of_copies(), self.splitter.groups
        if splitter is self.splitter:
            return self
        groups = cast(np.ndarray, splitter.groups)
        first = np.unique(groups, return_index=True)[1]
        if before is None:
            found = f"{len(groups) - len(first):,} of the {len(groups):,} rows repeat another"
        else:
            found = f"they join the {len(np.unique(before)):,} groups into {len(first):,}"
        note = (
            f"Copies of rows: {found}, beyond what chance explains. A row and its copies stay on "
            "one side of every split, and count as one group in intervals and guarantees."
        )
        if self.partition.split is None:
            parts, folds = self.partition.divide(self.frame, splitter, trains=self.trains)
        else:
            parts, folds = self._in_parts_of(first[groups]), self.folds
            note += " They are in the part that the split column gives the first of them."
        noted = replace(self, has_copies=True, notes=(*self.notes, note))
        return replace(noted, splitter=splitter, parts=parts, folds=folds)

    def as_it_was_divided(self) -> "Dataset":
        """Give a loaded dataset the groups of copies that its parts were made with."""
        return replace(self, splitter=self._splitter_of_copies()) if self.has_copies else self

    def _splitter_of_copies(self) -> Splitter:
        """Copies are equal in the columns that a model reads, or in all that it could read."""
        frame, before = self.frame, self.splitter.groups
        others = [name for name in self.candidates if name not in self.columns]
        if self.of_confidence:  # equal scores alone are no sign of a copy
            tables = [select_columns(frame, [*self.columns, *others])] if others else []
        elif self.source is None:  # a case's scores go together, so they tell as one column does
            scores = select_columns(frame, self.columns).max(axis=1).to_numpy()
            table = select_columns(frame, others).copy()
            table.insert(0, self.columns[0], scores)
            tables = [table]
        else:
            tables = [select_columns(frame, self.columns)]
            tables += [select_columns(frame, [*self.columns, *others])] if others else []
        own = np.arange(len(frame))
        found = [find_originals(table, self.truth) for table in tables]
        if all(np.array_equal(first, own) for first in found):
            return self.splitter
        groups = joined(*found, own if before is None else before)
        if before is not None and groups.max() + 1 == len(np.unique(before)):
            return self.splitter
        return replace(self.splitter, groups=groups)

    def _in_parts_of(self, leaders: np.ndarray) -> Parts:
        """Move each row to the part of another."""
        parts = {name: np.flatnonzero(np.isin(leaders, rows)) for name, rows in self.parts.items()}
        if not len(parts["test"]):
            cause = "Every test row is a copy of a row in another part."
            remedy = "Drop the copies before you mark the parts, or leave {split} out."
            raise InputError(Notice("copies", cause, remedy, {"split": None}))
        return parts

    @cached_property
    def with_calibration_part(self) -> "Dataset":
        """The same rows, with half of the tuning rows set apart to calibrate on."""
        if self.folds:  # each fold is calibrated on the others
            return self
        train, tuning, test = self.parts.values()
        if len(tuning) < 2:
            cause, remedy = "There are no tuning rows to calibrate on.", "Use all with {folds}."
            raise InputError(Notice("no tuning rows", cause, remedy, {"folds": None}))
        half = self.splitter.take(tuning).parts([0.5], self.partition.random_state or 0)
        halves = {"calibration": tuning[half == 0], "tuning": tuning[half == 1]}
        return replace(self, parts={"train": train, **halves, "test": test})

    @property
    def true_classes(self) -> np.ndarray:
        """The model's labels, and then the unseen ones."""
        return label_array([*self.classes.tolist(), *self.unseen])

    @property
    def trains(self) -> bool:
        """Whether there are train rows."""
        return len(self.parts["train"]) > 0

    @property
    def trains_folds(self) -> bool:
        """Whether each fold has a model of its own, so that no figure is the final model's."""
        return bool(self.folds) and self.trains

    @property
    def needs_points(self) -> bool:
        """Whether edits have left too few points to train a model and to judge it."""
        if not self.edited:
            return False
        learned = np.unique(self.truth[self.parts["train"]])
        divided = all(map(len, self.parts.values())) and bool(
            self.folds or not self.partition.folds
        )
        return not (divided and len(learned) == len(self.classes))

    @property
    def is_backtest(self) -> bool:
        """Whether the folds are periods of time."""
        return bool(self.folds) and self.partition.time is not None

    @property
    def options(self) -> dict[str, Any]:
        """The arguments of `Study` that divide and weigh these rows."""
        return asdict(self.partition) | {"sample_weight": self.sample_weight}

    @property
    def candidates(self) -> tuple[Hashable, ...]:
        """The columns other than the target and those that divide, weigh or review the rows."""
        taken = [self.target, self.sample_weight, self.reviewer, *self.partition.columns]
        return tuple(name for name in self.frame.columns if name not in taken)

    @cached_property
    def weights(self) -> np.ndarray | None:
        """What each row counts for."""
        if self.sample_weight is None:
            return None
        column = full_column(self.frame, self.sample_weight, "sample_weight")
        weights = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
        if bad := int((~(np.isfinite(weights) & (weights > 0))).sum()):
            raise ValueError(
                f"The sample_weight column {self.sample_weight!r} is no number above 0 in {bad:,} "
                "rows. Correct them, or leave those rows out."
            )
        return weights

    @cached_property
    def answers(self) -> np.ndarray | None:
        """The reviewer's answer on each row, as `Predictions` holds it."""
        if self.reviewer is None:
            return None
        if self.reviewer not in self.frame.columns or self.reviewer == self.target:
            cause = f"reviewer={self.reviewer!r} is not a column of answers."
            remedy = f"Use one of {listed(self.candidates, 20)}, or give a value for each row."
            raise InputError(Notice("reviewer", cause, remedy))
        if self.of_confidence:
            return read_checked_answers(self.frame[self.reviewer], self.truth)
        return read_answers(self.frame[self.reviewer], self.true_classes)

    @cached_property
    def encoded(self) -> pd.DataFrame:
        """All rows as numbers, for drawing them before there is a model."""
        columns, _ = self.encoding(self.parts["train"], self.columns)
        return columns.inputs(columns.read(self.frame))

    def encoding(
        self, rows: np.ndarray, names: Sequence[Hashable], *, keep_nan: bool = False
    ) -> tuple[Columns, pd.DataFrame]:
        """Fit columns on some rows alone, and return them with those rows, cross-fitted."""
        target = Target.of(
            self.splitter.take(rows), self.classes, self.about(rows)["sample_weight"]
        )
        # Typed by all rows, as a file is: the kinds are then the same in every fold.
        train = typed(select_columns(self.frame, names)).iloc[rows]
        columns = Columns.fit(train, encodes=True)
        return columns.with_encoding(columns.read(train), target, keep_nan=keep_nan)

    def attached(self, policy: Policy, predictions: Predictions, part: str) -> Predictions:
        """Add a policy's stakes and shares to the predictions of a part."""
        stakes = typed(select_columns(self.frame, policy.stake_columns))
        return policy.attached(predictions, stakes.iloc[self.positions(part)])

    def positions(self, part: str) -> np.ndarray:
        """Return where a part's rows are in `frame`."""
        if part == "all":
            return np.arange(len(self.frame))
        if part not in self.parts:
            raise ValueError(
                f"There is no part {part!r}. Use one of {listed([*self.parts, 'all'])}."
            )
        return self.parts[part]

    def about(self, rows: np.ndarray) -> dict[str, np.ndarray | None]:
        """Return the groups, times and weights of some rows, by the names that `fit` has."""
        known = (self.splitter.groups, self.splitter.times, self.weights)
        names = ("groups", "time", "sample_weight")
        return {n: None if v is None else v[rows] for n, v in zip(names, known, strict=True)}

    def shares(self) -> dict[Any, float]:
        """Return the class shares among the train rows or, where there are none, among all."""
        rows = self.positions("train" if self.trains else "all")
        weights = self.about(rows)["sample_weight"]
        counts = np.bincount(self.truth[rows], weights, len(self.classes))[: len(self.classes)]
        return dict(
            zip(self.classes.tolist(), (counts / (counts.sum() or 1)).tolist(), strict=False)
        )

    def check_trainable(self) -> None:
        if self.needs_points:
            raise ValueError(TOO_FEW_POINTS)
        if not self.trains:
            raise ValueError(
                "This study has no train rows, as it was given scores or a fitted model. To "
                "train, make a study of a table with an unfitted model."
            )
        unseen = np.setdiff1d(np.arange(len(self.classes)), self.truth[self.parts["train"]])
        if len(unseen):
            cause = (
                f"The train rows hold no case of {listed(self.classes[unseen])}, so no model can "
                "learn it."
            )
            remedy = "Split the rows another way, cross-validate with {folds}, or leave it out."
            raise InputError(Notice("no train rows", cause, remedy, {"folds": None}))
