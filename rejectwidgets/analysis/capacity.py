"""A limit on how many cases of one batch people can see."""

from dataclasses import replace
from numbers import Integral

import numpy as np
import pandas as pd

from rejectwidgets.analysis.decisions import Decisions
from rejectwidgets.analysis.threshold import Threshold
from rejectwidgets.notices import DataWarning, EstimateWarning, Notice, warn


def read_capacity(capacity: object) -> int | None:
    if capacity is None:
        return None
    if isinstance(capacity, bool) or not isinstance(capacity, Integral) or int(capacity) < 0:
        raise ValueError(
            f"capacity is {capacity!r}. Give the number of cases that people can see, such as 50."
        )
    return int(capacity)


def limited(decisions: Decisions, capacity: int) -> Decisions:
    """Reject only the head of the queue, and warn where that lets far cases through."""
    rejected, forced = decisions.rejected.copy(), decisions.queue[capacity:]
    rejected[forced] = False
    if n_far := int(np.isinf(decisions.priority[forced]).sum()):
        cause = f"{_were(n_far, 'unfamiliar')} accepted for lack of capacity, on a mere guess."
        remedy = "Mend the cells that are unlike the train rows, or raise {capacity}."
        warn(DataWarning(Notice("forced far", cause, remedy, {"capacity": None})))
    return replace(decisions, rejected=rejected)


def with_forced(frame: pd.DataFrame, n_forced: int, threshold: Threshold) -> pd.DataFrame:
    """Put the count of forced cases in a table's attrs, and warn of them."""
    frame.attrs["forced"] = n_forced
    if n_forced:
        asked, lost = threshold.constraint, "No guarantee on risk covers this batch."
        if asked is not None and asked.is_guarantee and threshold.met:
            lost = f"The guarantee ({asked.bounds}) doesn't cover this batch."
        cause = f"{_were(n_forced, 'doubtful')} accepted for lack of capacity. {lost}"
        warn(EstimateWarning(Notice("forced", cause)))
    return frame


def _were(n_cases: int, kind: str) -> str:
    return f"1 {kind} case was" if n_cases == 1 else f"{n_cases:,} {kind} cases were"
