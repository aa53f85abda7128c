"""The cases that a person should see."""

import math
from io import BytesIO
from pathlib import Path

import pandas as pd

from rejectwidgets.data.frames import as_frame
from rejectwidgets.data.names import made_unique
from rejectwidgets.data.reading.forms import as_written
from rejectwidgets.data.reading.origin import Origin
from rejectwidgets.data.writing import (
    DECISION_PREFIX,
    separator_for,
    write_sheet,
)
from rejectwidgets.notices import Notice, RejectWidgetsWarning, warn
from rejectwidgets.rule.explanation import reason_table, why_unexplained
from rejectwidgets.rule.scoring import shortlist_columns
from rejectwidgets.study.partition import PARTS
from rejectwidgets.study.study import Study, check_study

# The rows that are explained unasked. The work grows with the square of a table's width, so one of
# more columns gets fewer.
MOST_EXPLAINED, WIDEST_IN_FULL = 10_000, 20


def review_queue(
    study: Study, part: object = "test", *, reasons: bool | None = None, confidence: float = 0.9
) -> pd.DataFrame:
    """Return the rejected rows, first those whose review is expected to save most.

    Rows that are unlike the train rows come before all, and their saving is blank.

    Parameters
    ----------
    study : Study
    part : {"train", "tuning", "test", "all"}, table or path, default "test"
        The study's own rows, or new ones for `Study.model` to decide.
    reasons : bool, optional
        Whether to explain the rows, which runs the model on some hundreds of variants of each.
        Left out: the first 10,000, or fewer beyond 20 columns, with a warning if that is not all.
    confidence : float, default 0.9
        Of the shortlists.

    Returns
    -------
    DataFrame
        On the caller's index: every column of the table, then these, each after ``decision_``:
        ``label``, ``confidence``, ``doubt``, ``saving``, the columns of `DecisionRule.reasons`,
        and ``shortlist``, as text.

    Examples
    --------
    >>> study = rw.Study(rw.example("blobs", n_rows=300), "label").train()
    >>> queue = rw.review_queue(study, "test")
    >>> len(queue) == study.decisions("test")["rejected"].sum().item()
    True
    """
    queue, notice = _queue(check_study(study), part, reasons, confidence)
    if notice:
        warn(RejectWidgetsWarning(notice))
    return queue


def _queue(
    study: Study, part: object, reasons: bool | None = None, confidence: float = 0.9
) -> tuple[pd.DataFrame, Notice | None]:
    rule = study.model
    if isinstance(part, str) and not _names_a_file(part):
        rows, read = study.rows(part), study.state.trained.rows.iloc[study.dataset.positions(part)]
        predictions = study.predictions(part)
    else:
        rows, read = pd.DataFrame(as_frame(part)), rule.read(part)
        predictions = rule.decisions(read).predictions
    order = study.policy.apply(predictions).queue  # by position: the caller's index may repeat
    decisions = study.policy.apply(predictions.take(order))
    added = decisions.frame()[["label", "confidence", "doubt"]].assign(saving=decisions.saving)
    columns = list(added.items())
    most = len(order)
    if reasons is None and not why_unexplained(rule.predictor):
        most = math.ceil(MOST_EXPLAINED * min(WIDEST_IN_FULL / len(rule.columns), 1) ** 2)
    if reasons is None or reasons:
        columns += reason_table(rule.predictor, read.iloc[order], decisions, most).items()
    columns += shortlist_columns(rule, decisions, confidence).items()
    queue = rows.iloc[order].copy()
    names = made_unique([*queue.columns, *(DECISION_PREFIX + name for name, _ in columns)])
    for name, (_, column) in zip(names[queue.shape[1] :], columns, strict=True):
        queue[name] = column.array
    if most >= len(order):
        return queue, None
    cause = f"To save time, only the first {most:,} of the {len(order):,} cases have top reasons."
    code = {"code": "review_queue(study, reasons=True)"}
    return queue, Notice("reasons cut", cause, "For all, call {code}.", code)


def _names_a_file(part: str) -> bool:
    """A bare word that names no file is a part, perhaps mistyped."""
    return part not in (*PARTS, "all") and (not part.isalpha() or Path(part).exists())


def queue_file(study: Study, part: str, kind: str) -> tuple[bytes, str]:
    """Return the queue as "xlsx", or as "csv" in the table's own dialect, and a note on it."""
    table, file = study.dataset.frame, BytesIO()
    origin = Origin.of(table)
    queue, notice = _queue(study, part)
    note = notice.cause if notice else ""
    if origin.numbers_rows_of(table):
        queue.index = origin.row_numbers(queue.index)
    queue = _with_index_as_columns(queue)
    if kind != "xlsx":
        queue = as_written(queue, origin.forms_for(table))
    separator = separator_for(".csv", origin.separator)
    changed = write_sheet(queue, file, kind, separator=separator, decimal=origin.decimal or ".")
    return file.getvalue(), f"{note} {changed or ''}".strip()


def _with_index_as_columns(queue: pd.DataFrame) -> pd.DataFrame:
    wanted = ["index" if name is None else name for name in queue.index.names]
    names = made_unique([*queue.columns, *wanted])[queue.shape[1] :]
    return queue.reset_index(names=names)
