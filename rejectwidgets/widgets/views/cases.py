"""The rejected cases and the costliest mistakes, page by page, each with its reasons."""

from functools import partial
from itertools import takewhile

import ipywidgets as w
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from traitlets import Bunch, observe

from rejectwidgets.analysis.reasons import rejection_kinds
from rejectwidgets.analysis.report import Report
from rejectwidgets.data.pictures import holds_pictures
from rejectwidgets.export.formats import plain_cell
from rejectwidgets.rule.scoring import shortlist_columns
from rejectwidgets.study.study import Study
from rejectwidgets.widgets.parts.case_card import LONG_TEXT, CaseCard, Render
from rejectwidgets.widgets.parts.case_grid import CaseGrid
from rejectwidgets.widgets.parts.controls import button, column, dropdown, row, show
from rejectwidgets.widgets.parts.pickers import part_picker
from rejectwidgets.widgets.parts.reason_card import ReasonCard
from rejectwidgets.widgets.parts.text import (
    heading,
    message,
    name,
    number,
    percent,
    shortened,
    table,
    text,
)
from rejectwidgets.widgets.parts.view import View
from rejectwidgets.widgets.views.groups import Groups
from rejectwidgets.widgets.views.reasons import Reasons

LINES, TILES = 10, 18  # cases on a page
MOST_COLUMNS = 40
NAME_LETTERS = 20
SUMMARIES = ("Groups", "Reasons")
LISTS = {"rejected cases": "rejected", "costliest mistakes": "mistakes", "selected": "selected"}
ORDERS = {
    "rejected": "rejected, by what a review is expected to save",
    "mistakes": "accepted and wrong, the costliest first",
    "selected": "selected, by what a review is expected to save",
}


class Cases(View):
    """The cases to review and the costliest mistakes, above the views `Groups` and `Reasons`.

    A click on a row's name shows the case with its reasons, and selects it in every view. A
    selection made elsewhere shows here. Cases with a column of pictures open as a grid of those.

    Parameters
    ----------
    study : Study
    by : column name or pair of them, optional
        As in `Groups`.
    render : callable, optional
        From a row, as a Series, to anything that IPython displays. It shows the case.

    Examples
    --------
    >>> study = rw.Study(rw.example("blobs", n_rows=300), "label").train()
    >>> rw.Cases(study)
    Cases()
    """

    watches = (*View.watches, "selected_rows", "selected_case")

    def __init__(self, study: Study, *, by: object = None, render: Render | None = None) -> None:
        self._part = part_picker(study)
        self._list = dropdown("List", "The cases to list", 185, options=LISTS)
        self._back = button("Previous", "The page before")
        self._next = button("Next", "The page after")
        self._all = button("Select all", "Highlight every case of this list in the explorer")
        self._none = button("Select none", "Clear the selection")
        self._names = [w.Button(layout={"width": "auto"}) for _ in range(LINES)]
        self._picks = w.VBox(self._names).add_class("rw-picks")
        self._table, self._count = w.HTML().add_class("rw-cases"), w.HTML()
        self._case, self._card, self._reasons = w.HTML(), CaseCard(render), ReasonCard()
        has_pictures = any(holds_pictures(cells) for _, cells in study.dataset.frame.items())
        self._form = dropdown("Show", "How to list the cases", 125, options=("table", "grid"))
        self._form.value = "grid" if has_pictures else "table"
        self._grid = CaseGrid(render, TILES if has_pictures or render else 0)
        self._lines = w.HBox([self._picks, self._table])
        show(self._form, bool(self._grid.picks))
        self._page, self._listed = 0, np.empty(0, dtype=int)  # positions: labels may repeat
        self._selection_seen: tuple[object, ...] = ((), None)
        self._summaries: list[View] = []
        pages = [self._summary(Groups(study, by=by)), *([] if study.of_confidence else [w.VBox()])]
        self._tabs = w.Tab(pages, titles=SUMMARIES[: len(pages)])
        super().__init__(
            study,
            row(self._part, self._list, self._form, self._back, self._next, self._all, self._none),
            self._count,
            self._lines,
            self._grid,
            self._case,
            row(self._card, column(self._reasons, basis=380)).add_class("rw-selected"),
            self._tabs,
        )
        for picker in (self._part, self._list, self._form):
            self.on(picker, lambda _: self._turn(-self._page))
        self._tabs.observe(lambda _: self._act(self._turn_tab, key="tab"), "selected_index")
        self.on(self._back, partial(self._turn, -1))
        self.on(self._next, partial(self._turn, 1))
        self.on(self._all, lambda: self._select(self._listed))
        self.on(self._none, partial(self._select, ()))
        for line, pick in (*enumerate(self._names), *enumerate(self._grid.picks)):
            self.on(pick, partial(self._pick, line))

    def draw(self) -> None:
        """Show a page of the list, turning to a selection that was made elsewhere."""
        study = self.study
        chosen = np.zeros(len(study.dataset.frame), dtype=bool)
        chosen[list(study.selected_rows)] = True
        if self._selection != self._selection_seen and chosen.any():
            self._follow(chosen)
        self._selection_seen = self._selection
        cases = self._cases(study.evaluate(self._part.value), chosen)
        self._listed = cases.index.to_numpy()
        last_page = max(len(cases) - 1, 0) // self._size
        self._page = min(max(self._page, 0), last_page)
        self._back.disabled, self._next.disabled = self._page == 0, self._page == last_page
        self._all.disabled, self._none.disabled = cases.empty, not chosen.any()
        self._draw_page(cases.iloc[self._page * self._size :][: self._size], chosen)
        self._count.value = message(self._counted(len(cases)))
        self._draw_case()

    @observe("shown")
    def _show_summary(self, change: Bunch | None = None) -> None:
        for index, view in enumerate(self._summaries):
            view.shown = self.shown and index == self._tabs.selected_index

    def _summary(self, view: Groups | Reasons) -> View:
        show(view.part_picker, False)
        w.dlink((self._part, "value"), (view.part_picker, "value"))
        self._summaries.append(view)
        return view

    def _turn_tab(self) -> None:
        if len(self._summaries) == 1:  # it runs the model, so only when it is asked for
            self._tabs.children[1].children = [self._summary(Reasons(self.study))]
        self._show_summary()

    @property
    def _selection(self) -> tuple[object, ...]:
        return self.study.selected_rows, self.study.selected_case

    @property
    def _size(self) -> int:
        return TILES if self._form.value == "grid" else LINES

    def _draw_case(self) -> None:
        study, case = self.study, self.study.selected_case
        self._card.show_case(study, case)
        if case is None:
            self._case.value = ""
            self._reasons.clear()
            return
        part = self._part_with([case])
        shortlist = "".join(self._shortlists([case], part))
        title = f"Row {plain_cell(study.dataset.frame.index[case])}"
        self._case.value = heading(title, shortlist and f"Shortlist: {shortlist}")
        self._reasons.show_case(study, case, part)

    def _shortlists(self, rows: ArrayLike, part: str) -> list[str]:
        """Return the queue's shortlist of each row; none where it would list one of two classes."""
        study = self.study
        if len(study.classes) == 2:
            return []
        at = pd.Index(study.dataset.positions(part)).get_indexer(rows)
        added = shortlist_columns(study.model, study.state.decisions(part).take(at))
        return list(added.get("shortlist", ()))

    def _cases(self, report: Report, chosen: np.ndarray) -> pd.DataFrame:
        """Return the present list in order, indexed by position: the user's labels may repeat."""
        decisions = report.decisions
        cases = report.cases.assign(kind=rejection_kinds(decisions), doubt=decisions.doubt)
        cases = cases.set_axis(self.study.dataset.positions(self._part.value))
        if self._list.value == "mistakes":
            cases, order = cases[cases["wrong"] & ~cases["rejected"]], ["cost", "doubt"]
        else:
            listed = cases["rejected"] if self._list.value == "rejected" else chosen[cases.index]
            cases, order = cases[listed], ["doubt"]  # as in the queue, with far rows first
        return cases.sort_values(order, ascending=False, kind="stable")

    def _part_with(self, rows: ArrayLike) -> str:
        """Return the part on show if it has all these rows, else one that has; held-out first."""
        parts = (self._part.value, "test", *self._part.options)
        return next(p for p in parts if np.isin(rows, self.study.dataset.positions(p)).all())

    def _follow(self, chosen: np.ndarray) -> None:
        """List a set of rows, or turn to a single one in this list if it is there."""
        study = self.study
        self._part.value = self._part_with(study.selected_rows)
        report = study.evaluate(self._part.value)
        if chosen.sum() > 1 or study.selected_case not in self._cases(report, chosen).index:
            self._list.value = "selected"
        self._page = self._cases(report, chosen).index.get_loc(study.selected_case) // self._size

    def _draw_page(self, cases: pd.DataFrame, chosen: np.ndarray) -> None:
        study, as_grid = self.study, self._form.value == "grid"
        titles = list(map(plain_cell, study.dataset.frame.index[cases.index]))
        short = _told_apart(titles, NAME_LETTERS)
        for line, pick in enumerate(self._grid.picks if as_grid else self._names):
            show(pick, line < len(cases))
            if line < len(cases):
                position, pick.description = cases.index[line], short[line]
                pick.tooltip = f"Select row {titles[line]} in every view, or unselect it"
                style = "primary" if position == study.selected_case else "info"
                pick.button_style = style if chosen[position] else ""
        show(self._grid, as_grid)
        show(self._lines, not as_grid)
        if as_grid:
            caption = _answer_caption if study.of_confidence else _caption
            self._grid.draw(
                study, cases.index, map(caption, cases.truth, cases.label, cases.confidence)
            )
        else:
            self._draw_table(cases)

    def _draw_table(self, cases: pd.DataFrame) -> None:
        rows = self.study.dataset.frame.iloc[cases.index]
        scores = self.study.dataset.columns if self.study.classifier is None else ()
        rows = rows.iloc[:, np.argsort(~rows.columns.isin(scores), kind="stable")]
        rows = rows.loc[:, rows.columns != self.study.target].iloc[:, :MOST_COLUMNS]
        if len(cases) and any(shortlists := self._shortlists(cases.index, self._part.value)):
            rows.insert(0, "shortlist", shortlists, allow_duplicates=True)
        columns = [_cells(cells) for _, cells in rows.items()]
        lines = [
            [
                name(case.truth),
                name(case.label),
                f"rejected: {case.kind}" if case.rejected else "wrong" if case.wrong else "right",
                *map(number, (case.confidence, case.saving, case.cost)),
                *cells,
            ]
            for case, *cells in zip(cases.itertuples(), *columns, strict=True)
        ]
        heads = ["truth", "label", "outcome", "confidence", "review saves", "cost"]
        if self.study.of_confidence:  # there is no label
            heads[:3], lines = ["was", "outcome"], [[line[0], *line[2:]] for line in lines]
        self._table.value = table([*heads, *map(name, rows.columns)], lines) if lines else ""

    def _counted(self, n_listed: int) -> str:
        study, part, kind = self.study, self._part.value, self._list.value
        rows = f"{len(study.dataset.positions(part)):,} {'' if part == 'all' else f'{part} '}rows"
        if not n_listed:
            remedy = {
                "rejected": "Lower θ or the reject cost to send cases to review.",
                "mistakes": "Try other rows.",
                "selected": "Click a row's name in another list, or a point in the explorer.",
            }
            return f"None of the {rows} is {ORDERS[kind].split(',')[0]}. {remedy[kind]}"
        first = self._page * self._size
        words = f"{n_listed:,} of the {rows} are {ORDERS[kind]}. "
        last = min(first + self._size, n_listed)
        return f"{words}Here are {first + 1:,} to {last:,}. Click a name for its reasons."

    def _turn(self, pages: int) -> None:
        self._page += pages

    def _pick(self, line: int) -> None:
        # A second click may arrive after the list has grown shorter.
        for position in self._listed[self._page * self._size + line :][:1].tolist():
            alone = self.study.selected_rows == (position,)
            self.study.selected_case = None if alone else position
            self._selection_seen = self._selection

    def _select(self, positions: ArrayLike) -> None:
        self.study.selected_rows = positions
        self._selection_seen = self._selection


def _caption(truth: object, label: object, confidence: float) -> str:
    said = f"model: {name(label)}, {percent(confidence)}"
    return f'<div>truth: {name(truth)}</div><div class="rw-note">{said}</div>'


def _answer_caption(truth: object, _: object, confidence: float) -> str:
    return f'<div>{name(truth)}</div><div class="rw-note">confidence {percent(confidence)}</div>'


def _told_apart(texts: list[str], most: int) -> list[str]:
    """Shorten long texts, such as ids, so that no two different ones come to look alike."""
    start = len(list(takewhile(lambda letters: len(set(letters)) == 1, zip(*texts, strict=False))))
    for cut in (texts, [f"…{whole[start:]}" for whole in texts]):
        short = [shortened(whole, most) for whole in cut]
        if len(set(short)) == len(set(texts)):
            return short
    return texts


def _cells(column: pd.Series) -> list[str]:
    whole = list(map(plain_cell, column))
    pairs = zip(whole, _told_apart(whole, LONG_TEXT), strict=True)
    return [f'<span title="{text(cell)}">{text(short)}</span>' for cell, short in pairs]
