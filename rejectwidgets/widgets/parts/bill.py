"""The confusion counts, what each cell adds to the bill, and the totals, as HTML."""

import math

import numpy as np

from rejectwidgets.analysis.report import Report
from rejectwidgets.widgets.parts.text import MOST_ROOMY, class_grid, number, percent
from rejectwidgets.widgets.parts.theme import BLUE, GREY, ORANGE

MOST_CLASSES = 30  # beyond these a grid is no use on a screen


def confusion(report: Report) -> str:
    classes = report.confusion.index.tolist()
    if len(classes) > MOST_CLASSES:
        return ""
    counts = np.column_stack([report.confusion, report.rejected])
    bill = report.bill.to_numpy()
    shades = np.abs(bill) / (np.abs(bill).max() or 1)

    dense = len(classes) > MOST_ROOMY
    digits = 2 if dense else 3

    def cell(i: int, j: int) -> str:
        added = f'<span class="rw-note">{bill[i, j]:+.{digits}g}</span>' if bill[i, j] else ""
        shade = f"{ORANGE}{int(shades[i, j] * 110):02x}"
        count = f"{counts[i, j]:,.0f}" if counts[i, j] else '<span class="rw-note">0</span>'
        return f'<td style="background:{shade}">{count} {added}</td>'

    cells = ([cell(i, j) for j in range(len(classes) + 1)] for i in range(len(classes)))
    grid = class_grid(classes, cells, ' <span class="rw-note">cases, and what they add</span>')
    return f'<div class="rw-scroll rw-confusion{" rw-dense" * dense}" tabindex="0">{grid}</div>'


def totals(report: Report) -> str:
    """Set the bill against never and always rejecting, as bars."""
    bills = [
        ("this rule", report.cost, BLUE),
        ("never rejecting", report.never_reject_cost, GREY),
        ("always rejecting", report.always_reject_cost, GREY),
    ]
    bills = [bill for bill in bills if not math.isnan(bill[1])]
    longest = max(abs(cost) for _, cost, _ in bills) or 1
    rows = "".join(
        f'<tr><th scope="row">{title}</th><td>{number(cost)}</td><td class="rw-bar">'
        f'<div style="width:{abs(cost) / longest:.0%};background:{colour}"></div></td></tr>'
        for title, cost, colour in bills
    )
    low, high = report.cost_interval
    return (
        f'<table class="rw-totals">{rows}</table><div class="rw-note">95% interval '
        f"{number(low)} to {number(high)}. It decides {percent(report.coverage)} of cases, and "
        f"errs on {percent(report.risk)} of those.</div>"
    )
