"""The rejected cases and the costliest mistakes, page by page."""

from functools import partial
from typing import Any

import ipywidgets as w
import numpy as np
import pandas as pd

from rejectwidgets.analysis.report import Report
from rejectwidgets.core.labels import plain
from rejectwidgets.study.study import Study
from rejectwidgets.widgets.parts.controls import button, control, part_picker, row, show
from rejectwidgets.widgets.parts.group_table import GroupTable
from rejectwidgets.widgets.parts.text import message, name, number, table
from rejectwidgets.widgets.parts.view import View

PAGE = 10
MOST_COLUMNS = 40
LISTS = {"rejected cases": "rejected", "costliest mistakes": "mistakes", "selected": "selected"}
ORDERS = {
    "rejected": "rejected, by what a review is expected to save",
    "mistakes": "accepted and wrong, the costliest first",
    "selected": "selected, by what a review is expected to save",
}


class Cases(View):
    """The cases to review and the costliest mistakes, and on whom the rejections fall.

    A click on a row's name selects it in every view, and a selection made elsewhere shows here.

    Parameters
    ----------
    study : Study
    by : column name, optional
        The column to group by. Left out: the true class.
    """

    watches = (*View.watches, "selection")

    def __init__(self, study: Study, *, by: Any = None) -> None:
        self._part, self._groups = part_picker(study, "test"), GroupTable(study, by)
        self._list = control(w.Dropdown, "List", "The cases to list", 185, options=LISTS)
        self._back = button("Previous", "The page before")
        self._next = button("Next", "The page after")
        self._all = button("Select all", "Highlight every case of this list in the explorer")
        self._none = button("Select none", "Clear the selection")
        self._names = [w.Button(layout={"width": "auto"}) for _ in range(PAGE)]
        self._picks = w.VBox(self._names).add_class("rw-picks")
        self._table, self._count = w.HTML().add_class("rw-cases"), w.HTML()
        self._page, self._listed = 0, pd.Index([])
        self._selection_seen: tuple[Any, ...] = ()
        super().__init__(
            study,
            row(self._part, self._list, self._back, self._next, self._all, self._none),
            self._count,
            w.HBox([self._picks, self._table]),
            self._groups.box,
        )
        for picker in (self._part, self._list):
            self.on(picker, lambda _: self._turn(-self._page))
        self.on(self._groups.picker, lambda _: None)
        self.on(self._back, partial(self._turn, -1))
        self.on(self._next, partial(self._turn, 1))
        self.on(self._all, lambda: self._select(self._listed.unique()))
        self.on(self._none, partial(self._select, ()))
        for line, pick in enumerate(self._names):
            self.on(pick, partial(self._pick, line))

    def draw(self) -> None:
        """Show a page of the list, turning to a selection that was made elsewhere."""
        study = self.study
        chosen = np.zeros(len(study.dataset.frame), dtype=bool)
        chosen[study.dataset.positions_of(study.selection)] = True
        if study.selection != self._selection_seen and chosen.any():
            self._follow(chosen)
        self._selection_seen = study.selection
        part = self._part.value
        report = study.evaluate(part)
        cases = self._cases(report, chosen)
        self._listed = study.dataset.frame.index[cases.index]
        last_page = max(len(cases) - 1, 0) // PAGE
        self._page = min(max(self._page, 0), last_page)
        self._back.disabled, self._next.disabled = self._page == 0, self._page == last_page
        self._all.disabled, self._none.disabled = cases.empty, not chosen.any()
        self._draw_page(cases.iloc[self._page * PAGE :][:PAGE], chosen)
        self._count.value = message(self._counted(len(cases), int(chosen.sum())))
        self._groups.draw(report, part)

    def _cases(self, report: Report, chosen: np.ndarray) -> pd.DataFrame:
        """Return the present list in order, indexed by position: the user's labels may repeat."""
        cases = report.cases.set_axis(self.study.dataset.positions(self._part.value))
        if self._list.value == "mistakes":
            cases, order = cases[cases["wrong"] & ~cases["rejected"]], ["cost", "doubt"]
        else:
            listed = cases["rejected"] if self._list.value == "rejected" else chosen[cases.index]
            cases, order = cases[listed], ["doubt"]  # doubt ranks the cases as the saving does
        return cases.sort_values(order, ascending=False, kind="stable")

    def _follow(self, chosen: np.ndarray) -> None:
        """Turn to the first selected case, in this list if it is there."""
        study = self.study
        if not chosen[study.dataset.positions(self._part.value)].any():
            self._part.value = next(
                p for p in self._part.options if chosen[study.dataset.positions(p)].any()
            )
        found = chosen[self._cases(study.evaluate(self._part.value), chosen).index]
        self._page = int(found.argmax()) // PAGE if found.any() else 0
        if not found.any():
            self._list.value = "selected"

    def _draw_page(self, cases: pd.DataFrame, chosen: np.ndarray) -> None:
        study = self.study
        rows = study.dataset.frame.iloc[cases.index]
        rows = rows.loc[:, rows.columns != study.target].iloc[:, :MOST_COLUMNS]
        for line, pick in enumerate(self._names):
            show(pick, line < len(rows))
            if line < len(rows):
                pick.description = str(rows.index[line])
                pick.tooltip = f"Select row {pick.description} in every view, or unselect it"
                pick.button_style = "primary" if chosen[cases.index[line]] else ""
        lines = [
            [
                name(case.truth),
                name(case.label),
                "rejected" if case.rejected else "wrong" if case.wrong else "right",
                *map(number, (case.confidence, case.saving, case.cost)),
                *map(_cell, values),
            ]
            for case, values in zip(cases.itertuples(), rows.astype(object).to_numpy(), strict=True)
        ]
        heads = ["truth", "label", "outcome", "confidence", "review saves", "cost"]
        self._table.value = table([*heads, *map(name, rows.columns)], lines) if lines else ""

    def _counted(self, n_listed: int, n_chosen: int) -> str:
        study, part, kind = self.study, self._part.value, self._list.value
        rows = f"{len(study.dataset.positions(part)):,} {'' if part == 'all' else f'{part} '}rows"
        if not n_listed:
            remedy = {
                "rejected": "Lower θ or the reject cost to send cases to review.",
                "mistakes": "Try other rows.",
                "selected": "Click a row's name in another list, or a point in the explorer.",
            }
            return f"None of the {rows} is {ORDERS[kind].split(',')[0]}. {remedy[kind]}"
        first = self._page * PAGE
        words = f"{n_listed:,} of the {rows} are {ORDERS[kind]}. "
        words += f"Here are {first + 1:,} to {min(first + PAGE, n_listed):,}."
        if n_chosen > len(set(study.selection)):
            words += f" Rows share names in this table, so {n_chosen:,} are selected."
        return words

    def _turn(self, pages: int) -> None:
        self._page += pages

    def _pick(self, line: int) -> None:
        # A second click may arrive after the list has grown shorter.
        picked = tuple(self._listed[self._page * PAGE + line :][:1])
        self._select(() if picked == self.study.selection else picked)

    def _select(self, labels: Any) -> None:
        self._selection_seen = self.study.selection = tuple(map(plain, labels))


def _cell(value: Any) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    return f"{value:.7g}" if isinstance(value, float) else name(value)
