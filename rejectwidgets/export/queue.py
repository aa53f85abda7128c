"""The cases that a person should see."""

from io import BytesIO

import pandas as pd

from rejectwidgets.data.columns import made_unique
from rejectwidgets.data.reading.origin import Origin
from rejectwidgets.data.writing import DECISION_PREFIX, CsvWriter, separator_for, write_workbook
from rejectwidgets.study.study import Study, check_study


def review_queue(study: Study, part: str = "test") -> pd.DataFrame:
    """Return the rejected rows, first those whose review is expected to save most.

    Parameters
    ----------
    study : Study
    part : {"train", "tuning", "test", "all"}, default "test"

    Returns
    -------
    DataFrame
        On the caller's index: every column of the table, then ``decision_label``,
        ``decision_confidence``, ``decision_doubt`` and ``decision_saving``.
    """
    if not isinstance(part, str):
        raise TypeError(
            "A queue is of a study's own rows: give a part, such as 'test'. For new rows, call "
            "study.model.decide(rows) and keep those that are rejected."
        )
    rows = check_study(study).rows(part)
    cases = study.evaluate(part).cases.reset_index(drop=True)  # the caller's index may repeat
    cases = cases[cases["rejected"]].sort_values("saving", ascending=False, kind="stable")
    added = cases[["label", "confidence", "doubt", "saving"]].add_prefix(DECISION_PREFIX)
    queue = rows.iloc[cases.index].copy()
    names = made_unique([*queue.columns, *added.columns])[queue.shape[1] :]
    for name, (_, column) in zip(names, added.items(), strict=True):
        queue[name] = column.array
    return queue


def queue_file(study: Study, part: str, kind: str) -> tuple[bytes, str]:
    """Return the queue as "xlsx", or as "csv" in the table's own dialect, and a note on it."""
    table, file = study.dataset.frame, BytesIO()
    origin = Origin.of(table)
    queue = review_queue(study, part)
    if origin.numbers_rows_of(table):
        queue.index = origin.row_numbers(queue.index)
    queue = _with_index_as_columns(queue)
    if kind == "xlsx":
        write_workbook(queue, file)
        return file.getvalue(), ""
    separator = separator_for(".csv", origin.separator)
    writer = CsvWriter(
        file, separator=separator, decimal=origin.decimal or ".", byte_order_mark=True
    )
    writer.write(queue)
    return file.getvalue(), writer.note


def _with_index_as_columns(queue: pd.DataFrame) -> pd.DataFrame:
    wanted = ["index" if name is None else name for name in queue.index.names]
    names = made_unique([*queue.columns, *wanted])[queue.shape[1] :]
    return queue.reset_index(names=names)
