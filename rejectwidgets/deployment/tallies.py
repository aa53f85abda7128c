"""What a chunk's cases cost by what is known of them, summed over those that are alike.

The figures and the alarms read only these sums, so they don't grow with the outcomes.
"""

import json
import sqlite3
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from rejectwidgets.core.rule import outcome_costs
from rejectwidgets.rule.decision_rule import DecisionRule

UNKNOWN, NO_CLASS = -1, -2  # the codes of labels, beside the classes' positions
STAKE = "stake_"  # and a class's position, among the stored decisions
GROUP = "group"  # likewise: a hash of the case's group, or 0

# Each `_at` is the number of a recording. These layouts are part of the schema.
ENTRY = np.dtype(
    [("review", "<i2"), ("outcome", "<i2"), ("review_at", "<i4"), ("outcome_at", "<i4")]
)
_KEYS = [("rejected", "?"), ("audit", "?"), ("label", "<i2"), (GROUP, "<u8"), *ENTRY.descr]
TALLY = np.dtype([*_KEYS, ("n", "<i4"), ("cost", "<f8"), ("squares", "<f8"), ("expected", "<f8")])


class Noise(NamedTuple):
    """Reviewers' declared errors, and how to take them out of a mean over their answers."""

    slip: Any  # the chance of each one wrong label
    n_classes: Any

    @classmethod
    def of(cls, reviewer_error: float, n_classes: int) -> "Noise":
        slip = reviewer_error / (n_classes - 1)
        # Answers that are no better than guesses can't be corrected.
        return cls(slip if slip * n_classes < 0.99 else 0.0, n_classes)

    @classmethod
    def of_row(cls, rule: sqlite3.Row) -> "Noise":
        return cls.of(rule["reviewer_error"], len(json.loads(rule["classes"])))

    def unbiased(self, value: Any, total: Any) -> Any:
        """`value` goes with the answer, and `total` is its sum over all classes."""
        return (value - self.slip * total) / (1 - self.slip * self.n_classes)

    def error(self, is_wrong: Any) -> Any:
        return self.unbiased(is_wrong, self.n_classes - 1)

    def blurred(self, risk: Any) -> Any:
        """Return the share of answers that differ from labels of this risk."""
        return risk * (1 - self.slip * self.n_classes) + self.slip * (self.n_classes - 1)

    def ends(self, least: Any, most: Any) -> tuple[Any, Any]:
        """Return the range of the unbiased values, for values of this range."""
        others = self.n_classes - 1
        return self.unbiased(least, least + others * most), self.unbiased(
            most, most + others * least
        )


def truth_of(entries: Any) -> np.ndarray:
    """Return each outcome or, until there is one, the review."""
    return np.where(entries["outcome"] != UNKNOWN, entries["outcome"], entries["review"])


def tally(rule: DecisionRule, decisions: pa.Table, entries: np.ndarray) -> np.ndarray:
    columns = {name: decisions[name].to_numpy() for name in decisions.column_names}
    known = truth_of(entries) != UNKNOWN
    keys = {name: columns[name] for name in ("rejected", "audit", "label")}
    keys |= {name: entries[name] for name in ENTRY.names or ()}
    if GROUP in columns:
        keys[GROUP] = columns[GROUP] * known
    cost = np.where(known, _costs(rule, columns, entries), 0) if known.any() else 0.0 * known

    varying = [key for key in keys.values() if (key != key[0]).any()]
    order = np.lexsort(varying or [known])
    is_first = np.arange(len(order)) == 0
    for key in varying:
        is_first[1:] |= key[order[1:]] != key[order[:-1]]
    starts = np.flatnonzero(is_first)
    tallies = np.zeros(len(starts), TALLY)
    for name, key in keys.items():
        tallies[name] = key[order[starts]]
    tallies["n"] = np.diff(starts, append=len(order))
    for name, values in (
        ("cost", cost),
        ("squares", cost**2),
        ("expected", columns["expected_cost"]),
    ):
        tallies[name] = np.add.reduceat(values[order], starts)
    return tallies


def _costs(rule: DecisionRule, columns: dict[str, np.ndarray], entries: np.ndarray) -> np.ndarray:
    """Price each case. "None of these" is the dearest class that it could have been."""
    n_classes, table = len(rule.classes_), rule.costs.table(rule.classes_)
    stakes = None
    if rule.policy.stakes:
        stakes = np.column_stack([columns[f"{STAKE}{k}"] for k in range(n_classes)])
    truth, review, each = truth_of(entries), entries["review"], np.arange(len(entries))
    has_outcome, rejected = entries["outcome"] != UNKNOWN, columns["rejected"]
    is_checked = rejected & has_outcome & (review != UNKNOWN)
    # The label that was acted on. A reviewer's wrong "none of these" is the dearest wrong label.
    dearest = np.where(np.eye(n_classes), -np.inf, table.matrix).argmax(axis=1)
    answered = np.where(review == NO_CLASS, dearest[truth.clip(0)], review)
    label = np.where(is_checked, answered, columns["label"])
    by_truth = [
        outcome_costs(np.full(len(each), k), label, table, stakes) for k in range(n_classes)
    ]

    def at_truth(costs: np.ndarray) -> np.ndarray:
        return np.where(truth == NO_CLASS, costs.max(axis=0), costs[truth.clip(0), each])

    if_labelled = np.array([costs for costs, _ in by_truth])
    cost = at_truth(if_labelled)
    noise = Noise.of(table.reviewer_error, n_classes)
    cost = np.where(has_outcome, cost, noise.unbiased(cost, if_labelled.sum(axis=0)))
    if table.reject is None:
        return cost
    # Where an outcome shows whether the reviewer erred, that replaces the declared errors.
    right, fees = np.diag(table.matrix), table.fees
    harm = at_truth(if_labelled - right[:, None]) * (review != truth)
    checked = np.where(truth == NO_CLASS, fees.max(), fees[truth.clip(0)]) + harm
    unchecked = at_truth(np.array([costs for _, costs in by_truth]))
    if (value := rule.policy.review_value) is not None:  # as the study's reviewer fared
        unchecked = checked - harm + value.cost(columns["doubt"])
    return np.where(is_checked, checked, np.where(rejected, unchecked, cost))
