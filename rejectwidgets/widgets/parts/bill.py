"""The cost per case and where it comes from, as HTML."""

import numpy as np

from rejectwidgets.analysis.report import Report
from rejectwidgets.export.summary import costs_per_case
from rejectwidgets.widgets.parts.text import MOST_ROOMY, class_grid, message, number, table
from rejectwidgets.widgets.parts.theme import BLUE, GREY, ORANGE

MOST_CLASSES = 30  # beyond these a grid is no use on a screen


def confusion(report: Report) -> str:
    """Tabulate the cases by truth and decision, and then what each cell adds to the cost."""
    classes = report.confusion.index.tolist()
    if len(classes) > MOST_CLASSES:
        return message(f"There are over {MOST_CLASSES} classes, too many to show.")
    if report.decisions.predictions.of_confidence:
        fates = zip(classes, report.confusion.iloc[:, 0], report.rejected, strict=True)
        rows = [[f"{name} answers", f"{kept:,}", f"{sent:,}"] for name, kept, sent in fates]
        return table(["", "accepted", "reviewed"], rows)
    bill, dense = report.bill.to_numpy(), len(classes) > MOST_ROOMY
    shades = (110 * np.abs(bill) / (np.abs(bill).max() or 1)).astype(int)

    def grid(title: str, values: np.ndarray, spec: str) -> str:
        def cell(value: float, shade: int) -> str:
            if not value:
                return '<td class="rw-note">0</td>'
            words = number(value) if abs(value) >= 100 else format(value, spec)
            return f'<td style="background:{ORANGE}{shade:02x}">{words}</td>'

        cells = (map(cell, *line) for line in zip(values, shades, strict=True))
        return (
            f'{message(title)}<div class="rw-scroll rw-confusion{" rw-dense" * dense}" '
            f'tabindex="0">{class_grid(classes, cells)}</div>'
        )

    counts = np.column_stack([report.confusion, report.rejected])
    added = grid("What they add to the cost per case", bill, ".2g" if dense else ".3g")
    return grid("Number of cases", counts, "d") + added


def totals(report: Report, part: str) -> str:
    """Set the cost per case against deciding all and reviewing all, as bars."""
    costs = costs_per_case(report)
    longest = np.nanmax(np.abs([*costs.values()])) or 1

    def share(cost: float) -> float:
        return float(np.nan_to_num(abs(cost)) / longest)

    rows = "".join(
        f'<tr><th scope="row">{title}</th><td>{number(cost)}</td><td class="rw-bar">'
        f'<div style="width:{share(cost):.0%};background:{colour}"></div></td></tr>'
        for (title, cost), colour in zip(costs.items(), (BLUE, GREY, GREY), strict=False)
    )
    low, high = map(number, report.cost_interval)
    cases = f"{len(report.decisions.paid):,} {'' if part == 'all' else part} cases"
    return f'<table class="rw-totals">{rows}</table>' + message(
        f"Cost per case, on {cases}. 95% interval {low} to {high}."
    )
