"""A model and its reviewer: who errs at which doubt, and what they save together."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from rejectwidgets.analysis.decisions import Decisions
from rejectwidgets.analysis.reviewer import Answers
from rejectwidgets.notices import InputError, Notice

MOST_BINS, BIN_ROWS = 10, 60


def answers_of(decisions: Decisions) -> Answers:
    if decisions.answers is None or decisions.table.reject is None:
        cause = "It takes a reviewer's answers and a reject option to compare model and reviewer."
        raise InputError(Notice("reviewer", cause, "Give {reviewer}.", {"reviewer": None}))
    return decisions.answers


def errors_by_doubt(decisions: Decisions, confidence: float) -> pd.DataFrame:
    """Return the table of `Report.errors_by_doubt`."""
    answers, (accepted, reviewed) = answers_of(decisions), decisions.outcomes
    table = []
    for among in _bins(decisions):
        asked, doubt = among & answers.given, decisions.doubt[among]
        weights = decisions.weights[among]
        wrong = np.average(answers.wrong[among], weights=weights)
        low, high = decisions.rate_interval(answers.wrong, asked, confidence)
        table.append(
            {
                "doubt": np.average(doubt, weights=weights),
                "rows": len(doubt),
                "model": decisions.mean(decisions.wrong, among),
                "reviewer": wrong,
                "low": np.minimum(low, wrong),
                "high": np.maximum(high, wrong),
                "saving": np.average((accepted - reviewed)[among], weights=weights),
            }
        )
    return pd.DataFrame(
        table, columns=["doubt", "rows", "model", "reviewer", "low", "high", "saving"]
    )


def _bins(decisions: Decisions) -> Iterator[np.ndarray]:
    """Mark bins that share the rows and the doubt about equally, as few rows hold most doubt."""
    usable = np.isfinite(decisions.doubt) & (decisions.weights > 0)
    if not len(doubt := np.sort(decisions.doubt[usable])):
        return
    excess = doubt - doubt[0]
    mass = np.cumsum(1 / len(doubt) + 2 * excess / (excess.sum() or 1))
    n_bins = int(np.clip(len(doubt) // BIN_ROWS, 1, MOST_BINS))
    edges = doubt[mass.searchsorted(mass[-1] * np.arange(1, n_bins) / n_bins)]
    bins = edges.searchsorted(decisions.doubt)
    for number in np.unique(bins[usable]):
        yield usable & (bins == number)
