"""The queue as a file for people to fill in, and their answers read back from it."""

from collections.abc import Hashable
from pathlib import Path
from typing import BinaryIO

import pandas as pd

from rejectwidgets.core.labels import listed
from rejectwidgets.data.atomic import replacing
from rejectwidgets.data.names import loosely
from rejectwidgets.data.opening import Source
from rejectwidgets.data.reading.options import Notes, Options
from rejectwidgets.data.writing import DECISION_PREFIX, write_sheet
from rejectwidgets.deployment.cases import ANSWER, id_texts
from rejectwidgets.deployment.intake import frame_of_cells
from rejectwidgets.deployment.notes import NOTE, OUR_NOTE
from rejectwidgets.notices import FileWarning, InputError, Notice, warn

OUTCOME = "outcome"


def write_queue(queue: pd.DataFrame, path: Path, separator: str) -> None:
    kind = path.suffix.lower()
    if kind not in (".xlsx", ".csv"):
        cause = f"The queue's file is {path.name!r}."
        raise InputError(Notice("format", cause, "End its name in .xlsx or .csv."))
    if path.exists():
        remedy = "Record and remove it, or give another name."
        raise FileExistsError(f"{path.name!r} exists, and may hold answers. {remedy}")
    with replacing(path) as file:
        write_rows(queue, file, kind[1:], separator)


def write_rows(queue: pd.DataFrame, file: BinaryIO, kind: str, separator: str = ",") -> None:
    if queue.index.dtype.kind in "mM":  # as a date, an id would come back in another form
        queue = queue.set_axis(pd.Index(id_texts(queue.index), name=queue.index.name))
    if changed := write_sheet(queue.reset_index(), file, kind, separator=separator):
        warn(FileWarning(changed))


def read_sheet(source: Source, options: Options, notes: Notes) -> pd.DataFrame:
    """Read cells as they were written: the id 007 is no number, and the label NA is no gap."""
    from rejectwidgets.data.reading.source import open_table  # its parsers are slow to load

    with open_table(source, options, notes) as table:
        return frame_of_cells(table.whole())


def outcome_column(table: pd.DataFrame, id_names: list[str]) -> Hashable:
    """Find the column named "outcome", or else the only one beside the ids."""
    others = [name for name in table.columns if loosely(name) not in map(loosely, id_names)]
    if OUTCOME in map(loosely, others):
        return OUTCOME
    if len(others) == 1:
        return others[0]
    cause = f"The table has no column {OUTCOME!r}, only {listed(table.columns)}."
    remedy = "Give the true labels that name, or keep only them and the cases' ids."
    raise InputError(Notice("no column", cause, remedy))


def notes_in(table: pd.DataFrame, id_names: list[str]) -> pd.Series:
    """Take the reviewers' notes out of a table, which need not have any."""
    ours = {NOTE, OUR_NOTE} - set(map(loosely, id_names))
    found = [name for name in table.columns if loosely(name) in ours]  # the cases' own come later
    return answers_in(table, id_names, found[0]) if found else pd.Series([], dtype=object)


def answers_in(table: pd.DataFrame, id_names: list[str], column: Hashable = ANSWER) -> pd.Series:
    """Take the labels out of a table, whose ids are a column or still its index."""
    by_name = {loosely(name): cells for name, cells in reversed(list(table.items()))}
    if (labels := by_name.get(loosely(column))) is None:
        cause = f"The table has no column {column!r}, only {listed(table.columns)}."
        raise InputError(Notice("no column", cause, "Put the true labels in one of that name."))
    if table.index.name in id_names:
        return labels
    for name in map(loosely, [*id_names, f"{DECISION_PREFIX}case"]):  # as a decided file has them
        if name in by_name:
            return labels.set_axis(by_name[name])
    wanted = listed(id_names or ["case"])
    cause = f"The table has no column of case ids named {wanted}, only {listed(table.columns)}."
    raise InputError(Notice("no column", cause, "Put the cases' ids in a column of that name."))
