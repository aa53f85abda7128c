"""What a reviewer is worth, in words: for the report and the screen alike."""

import math

from rejectwidgets.analysis.report import Report
from rejectwidgets.analysis.wording import written


def cascade_verdict(report: Report) -> str:
    """Say what share is passed on, and what that saves against either alone."""
    table = report.cascade
    passed_on = f"{1 - report.coverage:.0%}" if report.coverage < 0.99 else "under 1%"
    model, reviewer = table.loc["model alone"], table.loc["reviewer alone"]
    if report.coverage == 1:
        return f"No case is passed on, at a cost of {written(report.cost)} a case."
    savings = [
        f"{_amount(alone['saving'], alone['cost'])} than the {name} alone"
        for name, alone in (("model", model), ("reviewer", reviewer))
        if not math.isnan(alone["saving"])
    ]
    costs = f", and costs {' and '.join(savings)}" if savings else ""
    return f"Passes on {passed_on} of the cases{costs}."


def review_is_no_help(report: Report) -> str:
    """Say that review doesn't help, or isn't shown to; empty where it does."""
    saving, low = report.cascade.loc["model alone", ["saving", "low"]]
    if not saving <= 0 and not low <= 0:
        return ""
    if saving > 0:
        return "Review is not shown to help: what it saves on these rows may be chance."
    bins = report.errors_by_doubt
    if (bins["saving"] > 0).any() and (bins["saving"].clip(lower=0) @ bins["rows"]) > (
        0.05 * abs(report.never_reject_cost) * bins["rows"].sum()
    ):
        return "Review doesn't help at this θ, though it pays at some levels of doubt."
    return "Review doesn't help: the reviewer does not do better than the model by the fee."


def _amount(saving: float, cost: float) -> str:
    size = f"{abs(saving) / cost:.0%}" if cost > 0 else written(abs(saving))
    return f"{size} {'less' if saving >= 0 else 'more'}"
