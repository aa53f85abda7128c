"""Decisions for one batch, within the number of cases that people can see."""

import warnings
from dataclasses import replace
from numbers import Integral
from typing import Any

import pandas as pd

from rejectwidgets.analysis.decisions import Decisions
from rejectwidgets.analysis.threshold import Threshold
from rejectwidgets.core.capacity import within_capacity


def read_capacity(capacity: Any) -> int | None:
    if capacity is None:
        return None
    if isinstance(capacity, bool) or not isinstance(capacity, Integral) or int(capacity) < 0:
        raise ValueError(
            f"capacity is {capacity!r}. Give the number of cases that people can see, such as 50."
        )
    return int(capacity)


def limited(decisions: Decisions, capacity: int) -> Decisions:
    """Reject only the cases whose review saves most. Far cases, which no θ accepts, come first."""
    kept = within_capacity(decisions.rejected, decisions.doubt, capacity)
    return replace(decisions, rejected=kept)


def forced_note(n_forced: int, threshold: Threshold) -> str:
    """Say what a lack of capacity did; nothing where it sufficed."""
    if not n_forced:
        return ""
    cases = "1 doubtful case was" if n_forced == 1 else f"{n_forced:,} doubtful cases were"
    asked = threshold.constraint
    lost = "No guarantee on risk covers this batch."
    if asked is not None and asked.is_guarantee and threshold.met:
        lost = f"The guarantee ({asked.bounds}) doesn't cover this batch."
    return f"{cases} accepted for lack of capacity. {lost}"


def with_forced(frame: pd.DataFrame, n_forced: int, threshold: Threshold) -> pd.DataFrame:
    """Put the count of forced cases and its note in a table's attrs, and warn of them."""
    note = forced_note(n_forced, threshold)
    frame.attrs.update(
        forced=n_forced, notes=[*frame.attrs.get("notes", ()), *filter(None, [note])]
    )
    if note:
        warnings.warn(note, stacklevel=3)
    return frame
