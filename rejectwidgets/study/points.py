"""Edits of a study's points, where it has two features. Each gives a state with a new table."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace
from string import ascii_lowercase

import numpy as np
import pandas as pd

from rejectwidgets.analysis.policy import Policy
from rejectwidgets.columns.kinds import typed
from rejectwidgets.core.costs import Costs, differ_by_class
from rejectwidgets.core.labels import label_array, listed, sort_labels
from rejectwidgets.core.sampling import earlier_in_group
from rejectwidgets.core.splits import Splitter
from rejectwidgets.data.examples import FEATURES
from rejectwidgets.data.target import check_target
from rejectwidgets.data.values import text_of
from rejectwidgets.estimators.reject_classifier import RejectClassifier
from rejectwidgets.study.dataset import Dataset
from rejectwidgets.study.partition import PARTS, Partition
from rejectwidgets.study.state import State

# The parts that a class's new points take in turn. The other points keep theirs, so that the model
# changes for the edit alone.
TURNS = np.array([0, 0, 2, 0, 1])


def blank_state() -> State:
    """Return a state of no points, with two classes to paint."""
    none = np.empty(0, dtype=int)
    frame = pd.DataFrame(columns=FEATURES, dtype=float).assign(label=pd.Series(dtype=object))
    dataset = Dataset(
        frame=frame,
        target="label",
        classes=label_array("ab"),
        truth=none,
        columns=tuple(FEATURES),
        partition=Partition(),
        splitter=Splitter(none),
        parts=dict.fromkeys(PARTS, none),
        folds=[],
        source=frame,
        edited=True,
    )
    return State(base=dataset, policy=Policy(Costs()), estimator=RejectClassifier(random_state=0))


def has_points(state: State) -> bool:
    """Tell whether the rows are points in a plane: the model reads two columns of numbers."""
    dataset = state.base
    if state.scores is not None or len(dataset.columns) != 2:
        return False
    return all(dtype.kind in "iuf" for dtype in typed(dataset.frame[list(dataset.columns)]).dtypes)


def spots_of(dataset: Dataset) -> np.ndarray:
    """Return each row's two numbers. A gap stands at its column's median, where it is drawn."""
    numbers = typed(dataset.frame[list(dataset.columns)]).astype(float)
    numbers = numbers.where(np.isfinite(numbers))
    return numbers.fillna(numbers.iloc[dataset.parts["train"]].median()).fillna(0).to_numpy()


def check_editable(state: State) -> None:
    dataset = state.base
    if state.estimator is None:
        raise ValueError("This model came fitted, so it can't follow new points. Give it unfitted.")
    needed = [*dataset.partition.columns, dataset.sample_weight, dataset.reviewer]
    if needed := [name for name in (*needed, *state.policy.stake_columns) if name is not None]:
        raise ValueError(
            f"This study needs {listed(needed)} of each row, which a drawn point can't give. To "
            "draw, make a study of the two columns and the label alone."
        )


def next_class(state: State) -> Hashable:
    """Name a further class that sorts last, so that no colour changes; None where none can come."""
    labels, dataset = state.base.classes.tolist(), state.base
    if _names_classes(state.policy) or len(np.unique(dataset.truth)) < len(labels):
        return None
    if dataset.classes.dtype.kind in "if":
        return labels[-1] + 1
    if not all(isinstance(label, str) for label in labels):
        return None
    taken = {label.lower() for label in labels}
    free = (letter for letter in ascii_lowercase if letter > labels[-1] and letter not in taken)
    return next(free, f"{labels[-1]} 2")


def painted(state: State, spots: np.ndarray, labels: Hashable | list[Hashable]) -> State:
    """Add points, of one class or of one each."""
    dataset, frame = state.base, state.base.frame
    if frame.index.dtype.kind in "iu":
        first = np.r_[-1, frame.index, dataset.unlabelled.index].astype(int).max() + 1
        index = pd.Index(np.arange(first, first + len(spots)), name=frame.index.name)
    else:
        index = pd.Index([f"drawn {len(frame) + i}" for i in range(len(spots))])
    new = pd.DataFrame(spots, index, list(dataset.columns))
    new[dataset.target] = labels
    if not len(frame):
        return _with_rows(state, new, np.empty(0, dtype=int))
    # The other columns get gaps, which would round their whole numbers.
    whole = {n: "Int64" for n, kind in frame.dtypes.items() if kind.kind == "i" and n not in new}
    old = frame.astype(whole)
    for name, numbers in typed(frame[list(dataset.columns)]).items():
        old[name] = numbers
    return _with_rows(state, pd.concat([old, new]), _parts_of(dataset))


def erased(state: State, positions: np.ndarray) -> State:
    kept = np.delete(np.arange(len(state.base.frame)), positions)
    return _with_rows(state, state.base.frame.iloc[kept], _parts_of(state.base)[kept])


def pasted(state: State, table: pd.DataFrame, label: Hashable) -> State:
    """Add a table of two numbers and a class; without the third column they are of class `label`.

    Its columns go by name where they have the study's names, and else by their order.
    """
    dataset = state.base
    names = [*dataset.columns, dataset.target][: table.shape[1]]
    if table.shape[1] not in (2, 3):
        raise ValueError(
            f"A pasted row needs two numbers and a class, and these have {table.shape[1]} cells."
        )
    table = table[names] if set(table.columns) == set(names) else table
    spots = table.iloc[:, :2].apply(pd.to_numeric, errors="coerce").to_numpy(float, na_value=np.nan)
    broken = ~np.isfinite(spots).all(axis=1) | table.isna().any(axis=1).to_numpy()
    broken |= any(dtype.kind in "mM" for dtype in table.dtypes)
    if broken.any():
        raise ValueError(
            f"The pasted rows {listed(np.flatnonzero(broken) + 1)} are not two numbers and then a "
            "class, so nothing was added. Correct them, or leave them out."
        )
    if not len(dataset.frame) and all(isinstance(name, str) for name in table.columns):
        across, up, target = [*table.columns, dataset.target][:3]
        state = replace(state, base=replace(dataset, columns=(across, up), target=target))
    if table.shape[1] == 2:
        return painted(state, spots, label)
    known = {text_of(one): one for one in dataset.classes.tolist()}
    as_text = len(dataset.frame) and dataset.classes.dtype == object
    labels = [known.get(text_of(x), text_of(x) if as_text else x) for x in table.iloc[:, 2]]
    return painted(state, spots, labels)


def _names_classes(policy: Policy) -> bool:
    return differ_by_class(policy.costs) or policy.priors is not None or policy.positive is not None


def _parts_of(dataset: Dataset) -> np.ndarray:
    part = np.zeros(len(dataset.frame), dtype=int)
    for i, name in enumerate(PARTS):
        part[dataset.parts[name]] = i
    return part


def _classes_for(state: State, labels: pd.Series) -> np.ndarray:
    """Keep the classes that have points. A study has two at least, and all that its costs name."""
    present, before = label_array(labels.unique()).tolist(), state.base.classes.tolist()
    if _names_classes(state.policy):
        if others := [label for label in present if label not in before]:
            raise ValueError(
                f"The costs, priors or positive class are for {listed(before)}, and say nothing "
                f"of {listed(others)}. Use those classes, or the same costs for every class."
            )
        return state.base.classes
    return label_array(sort_labels(list(dict.fromkeys(present + before))[: max(2, len(present))]))


def _with_rows(state: State, frame: pd.DataFrame, part: np.ndarray) -> State:
    """`part` is that of the first rows; the rest are new."""
    check_editable(state)
    old = state.base
    if frame[old.target].nunique() > 1:
        check_target(frame, old.target)
    classes = _classes_for(state, frame[old.target])
    truth = pd.Index(classes, dtype=object).get_indexer(frame[old.target].astype(object))
    turn = earlier_in_group(np.ones(len(truth)), truth).astype(int)[len(part) :]
    part = np.append(part, TURNS[turn % len(TURNS)])
    dataset = replace(
        old,
        frame=frame,
        classes=classes,
        truth=truth,
        has_copies=False,
        splitter=Splitter(truth),
        parts={name: np.flatnonzero(part == i) for i, name in enumerate(PARTS)},
        folds=[],
        source=pd.concat([frame, old.unlabelled]) if len(old.unlabelled) else frame,
        origin=None,
        edited=True,
    )
    with suppress(ValueError):  # there are too few points to divide
        if dataset.needs_points:
            parts, folds = old.partition.divide(frame, dataset.splitter, trains=True)
            dataset = replace(dataset, parts=parts, folds=folds)
        dataset = replace(dataset.with_copies_together(), notes=old.notes)
    return state.with_dataset(dataset)
