"""What a study's rule would save with each number of reviewers."""

import math
from contextlib import suppress
from dataclasses import asdict, fields, replace

import numpy as np
import pandas as pd

from rejectwidgets.analysis.threshold import Constraint
from rejectwidgets.analysis.workload import Month
from rejectwidgets.study.state import State

MOST_TEAMS = 20  # sizes that are tried, besides none


def with_reviewers(state: State, reviewers: float | None) -> State:
    """Adopt the capacity of so many people, or with None give it up. A guarantee stands."""
    asked = state.threshold.constraint or Constraint()
    if reviewers is None:
        return state.with_standing_constraint(replace(asked, max_reject_rate=None))
    capacity = state.workload.capacity(reviewers)
    return state.with_constraint(replace(asked, max_reject_rate=capacity))


def by_reviewers(state: State, part: str) -> pd.DataFrame:
    """Return a `Month` for each size of team whose capacity can be adopted.

    Each θ is chosen on the tuning rows and judged on `part`. The sizes reach past the largest
    team that pays.
    """
    workload, months = state.workload, {}
    free = with_reviewers(state, None).decisions(part)
    everyone = workload.people(1.0)
    reach = min(max(1.5 * workload.month(free).people, 0.1 * everyone), everyone)
    for reviewers in _round_sizes(reach):
        with suppress(ValueError):  # too few for the far rows, or for a guarantee
            decisions = with_reviewers(state, reviewers).decisions(part)
            months[reviewers] = asdict(workload.month(decisions))
    return pd.DataFrame.from_dict(months, orient="index", columns=[f.name for f in fields(Month)])


def _round_sizes(reach: float) -> list[float]:
    """Count in whole people, unless a few of them could see all that matters."""
    least_step = max(reach / MOST_TEAMS, 1.0 if reach >= 4 else 0.0)
    steps = 10.0 ** math.floor(math.log10(least_step)) * np.array([1, 2, 5, 10])
    step = float(steps[steps >= least_step][0])
    return [float(f"{k * step:.6g}") for k in range(math.ceil(reach / step) + 1)]
