"""How far each cost may be off before a study's rule stops being a good one."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
import pandas as pd

from rejectwidgets.core.costs import Costs
from rejectwidgets.core.rule import DECIMALS
from rejectwidgets.study.state import State

TOLERANCE = 0.05  # of the best rule's cost
STEPS, REACH = 8, 16  # factors tried for each doubling, and the largest of them
MOST_COSTS = 16  # that are tried; of more, those that add most to the cost per case


@dataclass(frozen=True)
class Item:
    """One number among the costs."""

    name: str
    value: float
    times: Callable[[float], Costs]  # all the costs, with this one multiplied by a factor
    weight: float = math.inf  # what it adds to the cost per case, to rank a matrix's cells by


def sensitivity(state: State, part: str) -> pd.DataFrame:
    """Vary each cost alone, and set the present decisions against those made for the true cost.

    A row a cost. From ``low`` to ``high`` the rule is within the tolerance; an end is infinite
    where the search ran out, and both are NaN where the rule is beyond it at ``value`` itself.
    ``half`` and ``double`` are what it loses a case, and their ``_share`` that over the best cost.
    """
    items = cost_items(state, part)
    kept = np.sort(np.argsort([-item.weight for item in items], kind="stable")[:MOST_COSTS])
    rows = [_row(state, part, items[i]) for i in kept]
    table = pd.DataFrame(rows, [items[i].name for i in kept])
    table.attrs["left_out"] = len(items) - len(kept)
    return table


def cost_items(state: State, part: str) -> list[Item]:
    """List the costs as they were stated, but for those of zero, which no factor moves."""
    costs, decisions = state.costs, state.decisions(part)
    labels = list(costs.labels or state.base.classes.tolist())

    def times(name: str, *at: int) -> Callable[[float], Costs]:
        return partial(with_factor, costs, name=name, at=at)

    if costs.error is not None and costs.correct is not None:
        items = [
            Item("wrong answer", costs.error, times("error")),
            Item("right answer", costs.correct, times("correct")),
        ]
    else:
        items, position = [], {label: k for k, label in enumerate(decisions.classes.tolist())}
        paid = np.zeros((len(labels), len(labels)))
        accepted = decisions.weights * decisions.paid * ~decisions.rejected
        np.add.at(paid, (decisions.truth, decisions.cases.label), accepted)
        for (i, j), value in np.ndenumerate(np.array(costs.matrix)):
            name = f"{labels[i]}, right" if i == j else f"{labels[i]} taken for {labels[j]}"
            weight = abs(paid[position[labels[i]], position[labels[j]]])
            items.append(Item(name, value, times("matrix", i, j), weight))
    if isinstance(costs.reject, tuple):
        for i, fee in enumerate(costs.reject):
            items.append(Item(f"review of {labels[i]}", fee, times("reject", i)))
    elif costs.reject is not None:
        items.append(Item("review", costs.reject, times("reject")))
    return [item for item in items if item.value]


def with_factor(costs: Costs, factor: float, name: str, at: tuple[int, ...]) -> Costs:
    """Multiply one of the stated costs, or one cell `at` of it."""
    values = np.array(getattr(costs, name), dtype=float)
    values[at] *= factor
    stated = {key: value for key, value in vars(costs).items() if value is not None}
    make: Callable[..., Costs] = Costs if costs.matrix is None else Costs.from_matrix
    return make(**{"reject": None} | stated | {name: values.tolist()})


def _row(state: State, part: str, item: Item) -> dict[str, float]:
    now = state.decisions(part)

    @cache
    def loss(step: int) -> tuple[float, float]:
        """Return the loss a case, and as a share; NaN where such costs would be refused."""
        try:
            costs = item.times(2 ** (step / STEPS))
            best = _made_for(state, costs).decisions(part)
        except ValueError:
            return math.nan, math.nan
        kept = replace(best, cases=now.cases, rejected=now.rejected)
        least, paid = (float(np.average(d.paid, weights=d.weights)) for d in (best, kept))
        lost = max(round(paid - least, DECIMALS), 0.0)  # by chance, the present rule may be better
        return lost, lost / abs(least) if least else math.inf if lost else 0.0

    def end(direction: int) -> float:
        for step in range(round(STEPS * math.log2(REACH))):
            if not loss(direction * (step + 1))[1] <= TOLERANCE:
                return item.value * 2 ** (direction * step / STEPS)
        return math.copysign(math.inf, direction * item.value)

    low, high = sorted([end(-1), end(1)]) if loss(0)[1] <= TOLERANCE else (math.nan, math.nan)
    row = {"value": item.value, "low": low, "high": high}
    for name, step in (("half", -STEPS), ("double", STEPS)):
        row[name], row[f"{name}_share"] = loss(step)
    return row


def _made_for(state: State, costs: Costs) -> State:
    """Return what typing these costs gives: the Bayes θ, or the adopted constraint's."""
    if costs == state.costs and state.threshold.constraint is None:
        return state.with_theta(None)
    return state.with_costs(costs)
