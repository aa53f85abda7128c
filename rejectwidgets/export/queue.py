"""The cases that a person should see."""

import pandas as pd

from rejectwidgets.data.columns import made_unique
from rejectwidgets.data.writing import DECISION_PREFIX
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
    rows = check_study(study).rows(part)
    cases = study.evaluate(part).cases.reset_index(drop=True)  # the caller's index may repeat
    cases = cases[cases["rejected"]].sort_values("saving", ascending=False, kind="stable")
    added = cases[["label", "confidence", "doubt", "saving"]].add_prefix(DECISION_PREFIX)
    queue = rows.iloc[cases.index].copy()
    names = made_unique([*queue.columns, *added.columns])[queue.shape[1] :]
    for name, (_, column) in zip(names, added.items(), strict=True):
        queue[name] = column.array
    return queue


def with_row_names(queue: pd.DataFrame) -> pd.DataFrame:
    """Turn the index into the first columns, as a file has no index."""
    wanted = ["row" if name is None else name for name in queue.index.names]
    names = made_unique([*queue.columns, *wanted])[queue.shape[1] :]
    return queue.reset_index(names=names)
