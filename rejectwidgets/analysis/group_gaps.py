"""Each group's figures with intervals, and which of them differ from the other rows' beyond chance.

A gap is tested by Newcombe's method, which combines the intervals of a group and of all other
rows. Bonferroni's correction makes the confidence hold for the whole table at once.
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rejectwidgets.analysis.decisions import Decisions
from rejectwidgets.analysis.groups import MIN_GROUP_SIZE
from rejectwidgets.core.sampling import effective_units

COLUMNS = ["rows", "value", "low", "high", "others", "beyond_chance", "small"]


@dataclass(frozen=True, eq=False)
class Figure:
    """The weighted mean of `values` over the rows that it is `among`."""

    decisions: Decisions
    name: str
    values: np.ndarray
    among: np.ndarray

    def mean(self, rows: np.ndarray) -> float:
        return self.decisions.mean(self.values, rows)

    def interval(self, rows: np.ndarray, confidence: float) -> tuple[float, float]:
        if self.name != "cost" or not self.decisions.weights[rows].any():
            return self.decisions.rate_interval(self.values, rows, confidence)
        own = self.decisions.take(rows)
        return own.cost_interval(own.paid_for_intervals, own.possible_costs, confidence)

    def is_small(self, rows: np.ndarray) -> bool:
        return round(effective_units(*self.decisions.design(rows))) < MIN_GROUP_SIZE

    def differs(self, rows: np.ndarray, others: np.ndarray, confidence: float) -> bool:
        """Tell whether the interval of the difference between two sets of rows leaves out 0."""
        if np.isnan(self.mean(rows) - self.mean(others)):
            return False
        lower, higher = sorted((rows, others), key=self.mean)
        up = self.interval(lower, confidence)[1] - self.mean(lower)
        down = self.mean(higher) - self.interval(higher, confidence)[0]
        return bool(self.mean(higher) - self.mean(lower) > np.hypot(up, down) + 1e-12)


def compare_groups(
    decisions: Decisions, groups: pd.DataFrame, positive: int, confidence: float
) -> pd.DataFrame:
    """Return the table that `Report.compare_groups` describes; `groups` has a column or two."""
    keys = [column for _, column in groups.items()]
    grouped = groups.groupby(keys, dropna=False, observed=True)
    codes, names = grouped.ngroup().to_numpy(), grouped.size().index.to_frame().to_numpy(object)
    figures = list(_figures(decisions, positive))
    n_tests = len(figures) * (len(names) if len(names) > 2 else 1)  # two groups have one gap
    index, table = [], []
    for code, name in enumerate(names):
        member = codes == code
        for figure in figures:
            rows, others = member & figure.among, ~member & figure.among
            index.append((*name, figure.name))
            table.append(
                (
                    int(rows.sum()),
                    figure.mean(rows),
                    *figure.interval(rows, confidence),
                    figure.mean(others),
                    figure.differs(rows, others, 1 - (1 - confidence) / n_tests),
                    figure.is_small(rows),
                )
            )
    return pd.DataFrame(table, _in_order(index, [*groups.columns, "figure"]), COLUMNS)


def _in_order(entries: list[tuple[Hashable, ...]], names: list[Hashable]) -> pd.MultiIndex:
    """Keep each level in the order of its appearance, so that `.loc` needs no sorting."""
    found = [pd.factorize(pd.Series(level, dtype=object)) for level in zip(*entries, strict=True)]
    codes, levels = zip(*found, strict=True)
    return pd.MultiIndex(levels, codes, names=names)


def _figures(decisions: Decisions, positive: int) -> Iterator[Figure]:
    accepted, label = ~decisions.rejected, decisions.cases.label
    every, is_positive = np.ones_like(accepted), decisions.truth == positive
    classes = decisions.predictions.known_classes
    figures = [
        *((f"given {name}", accepted & (label == k), every) for k, name in enumerate(classes)),
        ("review_rate", ~accepted, every),
        ("miss_rate", accepted & (label != positive), is_positive),
        ("false_alarm_rate", accepted & (label == positive), ~is_positive),
        ("risk", decisions.wrong, accepted),
        ("cost", decisions.paid, every),
    ]
    if decisions.predictions.of_confidence:  # nothing is labelled, so there is no false alarm
        figures = [each for each in figures[len(classes) :] if each[0] != "false_alarm_rate"]
    return (Figure(decisions, name, values, among) for name, values, among in figures)
