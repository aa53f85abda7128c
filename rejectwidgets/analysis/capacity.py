"""How many cases people can see: in one batch, and in a month of work."""

import math
from dataclasses import dataclass, replace
from numbers import Integral, Real

import numpy as np
import pandas as pd

from rejectwidgets.analysis.decisions import Decisions
from rejectwidgets.analysis.threshold import Threshold
from rejectwidgets.core.rule import DECIMALS
from rejectwidgets.notices import DataWarning, EstimateWarning, Notice, warn


@dataclass(frozen=True)
class Month:
    """What a rule saves in an average month against deciding every case, and what that takes."""

    saving: float
    low: float  # the ends of the saving's interval
    high: float
    hours: float
    people: float


@dataclass(frozen=True, kw_only=True)
class Workload:
    """What `Study.workload` holds. It turns figures a case into money and people."""

    cases: float = 0.0  # a month; none until they are given
    minutes: float = 5.0  # that a review takes
    currency: str = ""  # of the costs
    hours: float = 140.0  # that one person reviews a month

    def __post_init__(self) -> None:
        meanings = {"cases": "a month", "minutes": "a review", "hours": "a person works a month"}
        for name, meaning in meanings.items():
            value = getattr(self, name)
            is_number = isinstance(value, Real) and math.isfinite(value)
            if not is_number or float(value) < 0 or (value == 0 and name != "cases"):
                raise ValueError(f"The {name} {meaning} are {value!r}. Give a number above 0.")
            object.__setattr__(self, name, float(value))
        if not isinstance(self.currency, str):
            raise TypeError(f"The currency is {self.currency!r}. Give a text, such as '€'.")
        object.__setattr__(self, "currency", self.currency.strip())

    def arguments(self) -> dict[str, float | str]:
        """Return the settings that differ from the defaults."""
        defaults = vars(Workload())
        return {name: value for name, value in vars(self).items() if value != defaults[name]}

    def people(self, review_rate: float) -> float:
        """Return how many people it takes to review a share of the cases."""
        return review_rate * self.cases * self.minutes / 60 / self.hours

    def capacity(self, people: float) -> float:
        """Return the share of the cases that so many people can review."""
        if not people >= 0:
            raise ValueError(f"There can't be {people:g} reviewers. Give 0 or more.")
        return min(round(people / self.people(1.0), DECIMALS), 1.0)

    def month(self, decisions: Decisions, confidence: float = 0.95) -> Month:
        """Scale labelled decisions to a month. The interval pairs the two costs of each row."""
        unaided = replace(decisions, rejected=np.zeros_like(decisions.rejected))
        saved = unaided.paid - decisions.paid
        # A case saves nothing, or the cost of some label less that of a review.
        labels, reviews = np.hsplit(unaided.possible_costs, [len(decisions.classes)])
        possible = (labels[:, :, None] - reviews[:, None, :]).reshape(len(labels), -1)
        spread = unaided.paid - decisions.paid_for_intervals
        low, high = decisions.cost_interval(spread, np.pad(possible, ((0, 0), (0, 1))), confidence)
        saving = round(float(np.average(saved, weights=decisions.weights)), DECIMALS)
        people = self.people(float(np.average(decisions.rejected, weights=decisions.weights)))
        n = self.cases
        return Month(n * saving, n * low, n * high, people * self.hours, people)


def read_workload(workload: object) -> Workload:
    """Take a workload, some of its settings by name, or None for no cases."""
    if workload is None or isinstance(workload, Workload):
        return workload or Workload()
    if not isinstance(workload, dict) or not set(workload) <= set(vars(Workload())):
        raise TypeError(
            f"workload is {workload!r}. Give a dict with any of {list(vars(Workload()))}, such as "
            "{'cases': 20_000, 'minutes': 4, 'currency': '€'}."
        )
    return Workload(**workload)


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
