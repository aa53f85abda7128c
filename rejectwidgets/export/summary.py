"""What a rule achieves, in a sentence: for the screen, the report and the page alike."""

import math

from rejectwidgets.analysis.report import Report
from rejectwidgets.analysis.wording import money, percent, written
from rejectwidgets.analysis.workload import Workload
from rejectwidgets.study.study import Study


def verdict(report: Report) -> str:
    """Say how much a rule decides, how well, and what that saves."""
    if report.coverage == 1:
        return f"Decides every case and gets {percent(report.risk)} of them wrong."
    decides = "Sends every case to a person"
    if report.coverage:
        decides = (
            f"Decides {percent(report.coverage)} of cases and gets {percent(report.risk)} of those "
            "wrong"
        )
    if math.isnan(report.cost):  # the reviewer's answers don't reach all that it rejects
        return f"{decides}."
    saving = report.never_reject_cost - report.cost
    if min(report.cost, report.never_reject_cost) >= 0 and report.never_reject_cost:
        amount = f"{abs(saving) / report.never_reject_cost:,.0%}"
    else:  # a share of a gain, or of nothing, says nothing
        amount = f"{written(abs(saving))} a case"
    if amount in ("0%", "0 a case"):
        return f"{decides}; costs as much as deciding all."
    return f"{decides}; {amount} {'cheaper' if saving > 0 else 'dearer'} than deciding all."


def costs_per_case(report: Report) -> dict[str, float]:
    """Set the rule's cost beside those of the two ways to do without it."""
    costs = {"this rule": report.cost, "deciding all": report.never_reject_cost}
    costs["reviewing all"] = report.always_reject_cost
    return {name: cost for name, cost in costs.items() if not math.isnan(cost)}


def monthly_verdict(report: Report, workload: Workload) -> str:
    """Say what a rule saves a month, and whom it takes; nothing without cases or reviews."""
    if not workload.cases or report.decisions.table.reject is None or math.isnan(report.cost):
        return ""
    month = workload.month(report.decisions)
    size, low, high = (
        money(amount, workload.currency) for amount in (abs(month.saving), month.low, month.high)
    )
    saves = f"Saves {size} a month (95% interval {low} to {high})."
    if month.saving < 0:
        saves = f"Loses {size} a month (95% interval of the saving: {low} to {high})."
    hours, people = written(month.hours), written(month.people, 2)
    return (
        f"{saves} Reviews take {hours} hour{'s' * (hours != '1')} a month: "
        f"{people} {'person' if people == '1' else 'people'}."
    )


def cutoff_words(study: Study) -> str:
    """Say which scores are accepted; empty unless one score alone decides."""
    if (cutoff := study.cutoff) is None:
        return ""
    name, again = study.dataset.columns[0], study.state.cutoff_at(study.threshold.ceiling)
    if math.isinf(cutoff):
        words = f"No {name} is high enough to accept" if cutoff > 0 else f"Accept any {name}"
    else:
        words = f"Accept where {name} ≥ {_number(cutoff)}"
    if again is not None and again > -math.inf:
        words += f", or < {_number(again)}, where review doesn't pay"
    return f"{words}."


def _number(value: float) -> str:
    return repr(value).removesuffix(".0")
