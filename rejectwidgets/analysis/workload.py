"""A month of work: what a rule saves in it, and how many people that takes."""

import math
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np

from rejectwidgets.analysis.decisions import Decisions
from rejectwidgets.core.rule import DECIMALS


@dataclass(frozen=True)
class Month:
    """What a rule saves in an average month against deciding every case, and what that takes."""

    saving: float
    low: float  # the ends of the saving's 95% interval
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

    def month(self, decisions: Decisions) -> Month:
        """Scale labelled decisions to a month. The interval pairs the two costs of each row."""
        unaided = replace(decisions, rejected=np.zeros_like(decisions.rejected))
        saved = unaided.paid - decisions.paid
        # A case saves nothing, or the cost of some label less that of a review.
        labels, reviews = np.hsplit(unaided.possible_costs, [len(decisions.classes)])
        possible = (labels[:, :, None] - reviews[:, None, :]).reshape(len(labels), -1)
        spread = unaided.paid - decisions.paid_for_intervals
        low, high = decisions.cost_interval(spread, np.pad(possible, ((0, 0), (0, 1))), 0.95)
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
