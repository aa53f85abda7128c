"""The comparison of groups as an HTML table, for the report and the screen alike."""

from collections.abc import Callable, Sequence
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from rejectwidgets.analysis.groups import MIN_GROUP_SIZE
from rejectwidgets.analysis.report import Report
from rejectwidgets.analysis.wording import percent, written
from rejectwidgets.export.formats import whole_text

TITLES = {
    "review_rate": "review rate",
    "miss_rate": "miss rate",
    "false_alarm_rate": "false-alarm rate",
    "risk": "risk",
    "cost": "cost",
}
MOST_LABELS_FIRST = 3  # more would push the other figures out of sight


def figure_names(figures: pd.DataFrame) -> list[str]:
    """Return the figures in the order to show them."""
    labels = [name for name in figures.index.unique(-1) if name not in TITLES]
    rates = [name for name in TITLES if name in figures.index.unique(-1)]
    return [*labels, *rates] if len(labels) <= MOST_LABELS_FIRST else [*rates, *labels]


def of_figure(figures: pd.DataFrame, figure: str) -> pd.DataFrame:
    """Return one figure of each group, under the group's name as text."""
    lines = figures[figures.index.get_level_values(-1) == figure]
    return lines.set_axis([", ".join(map(whole_text, entry[:-1])) for entry in lines.index])


def groups_table(
    figures: pd.DataFrame, *, numbered: bool = False, names: Sequence[str] = ()
) -> str:
    """Lay out a line for each group, with each figure, or each of `names`, above its interval."""
    names, everyone = names or figure_names(figures), of_figure(figures, "review_rate")
    corner = ", ".join(str(name) for name in figures.index.names[:-1])
    heads = [corner, "rows", *(TITLES.get(name, name) for name in names)]
    columns = [
        [_cell(line, written if name == "cost" else percent) for line in lines.itertuples()]
        for name, lines in ((name, of_figure(figures, name)) for name in names)
    ]
    body = ["".join(f'<th scope="col">{escape(head)}</th>' for head in heads)]
    for i, (group, *cells) in enumerate(zip(everyone.itertuples(), *columns, strict=True)):
        title = f"{i + 1}. {group.Index}" if numbered else group.Index
        size = f"<td>{group.rows:,}{'<br><small>small</small>' if group.small else ''}</td>"
        body.append(f'<th scope="row">{escape(title)}</th>{size}{"".join(cells)}')
    return f"<table>{''.join(f'<tr>{line}</tr>' for line in body)}</table>"


def groups_key(report: Report, confidence: float = 0.95) -> str:
    """Say how to read the table."""
    units = "rows" if report.decisions.predictions.groups is None else "independent units"
    terms = (
        "“Given” is the share that gets a label with no review. A miss is a true "
        f"{report.positive!r} that is given another label, and a false alarm the reverse."
    )
    if report.decisions.predictions.of_confidence:
        terms = "A miss is a wrong answer that is accepted."
    return (
        f"{terms} Under "
        f"each figure is its {confidence:.0%} interval. ▲ and ▼ mark a gap to all other rows that "
        f"is beyond chance, at that confidence for the whole table; an unmarked gap may still be "
        f"real. † is a figure from a small group, of fewer than {MIN_GROUP_SIZE} {units}."
    )


def _cell(line: Any, write: Callable[[float], str]) -> str:
    if np.isnan(line.value):
        return "<td>–</td>"
    figure = write(line.value) + ("†" if line.small else "")
    interval = f"<br><small>{write(line.low).removesuffix('%')} to {write(line.high)}</small>"
    if not line.beyond_chance:
        return f"<td>{figure}{interval}</td>"
    mark = "▲" if line.value > line.others else "▼"
    look = f'style="background:#D55E0022" title="All other rows: {write(line.others)}"'
    return f"<td {look}><b>{mark} {figure}</b>{interval}</td>"
