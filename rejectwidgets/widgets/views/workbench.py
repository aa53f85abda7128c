"""All the views of one study, in one widget."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

import ipywidgets as w

from rejectwidgets.study.study import Study
from rejectwidgets.widgets.parts.case_card import Render, check_render
from rejectwidgets.widgets.parts.controls import column, row, show
from rejectwidgets.widgets.parts.panel import Panel, close_all
from rejectwidgets.widgets.parts.text import message
from rejectwidgets.widgets.parts.undo import Undo
from rejectwidgets.widgets.parts.view import View
from rejectwidgets.widgets.parts.warning_list import WarningList
from rejectwidgets.widgets.views.cases import Cases
from rejectwidgets.widgets.views.comparison import Comparison
from rejectwidgets.widgets.views.cost_editor import CostEditor, least_width
from rejectwidgets.widgets.views.curves import Curves
from rejectwidgets.widgets.views.explorer import RegionExplorer
from rejectwidgets.widgets.views.picker import Picker
from rejectwidgets.widgets.views.reviewer_errors import ReviewerErrors
from rejectwidgets.widgets.views.score_cutoff import ScoreCutoff
from rejectwidgets.widgets.views.threshold_chooser import ThresholdChooser
from rejectwidgets.widgets.views.trainer import Trainer


def _exports(study: Study) -> Panel:
    from rejectwidgets.widgets.views.exports import Exports  # which loads Matplotlib

    return Exports(study)


# The tabs after Data and Model. Each view is made when its tab is first opened.
TABS: dict[str, Callable[[Study], Panel]] = {
    "Reviewer": ReviewerErrors,
    "Comparison": Comparison,
    "Curves": Curves,
    "Threshold": ThresholdChooser,
    "Cases": Cases,
    "Export": _exports,
}
MOST_STUDIES = 5  # that Undo can go back through; each holds a table


def _suits(tab: str, study: Study) -> bool:
    if tab == "Comparison":
        return not study.of_confidence or study.state.baseline is not None
    return tab != "Reviewer" or study.dataset.reviewer is not None


class Workbench(Panel):
    """The views of one study, in tabs that follow the work: data, model, threshold, cases, export.

    Parameters
    ----------
    data : Study, DataFrame or path, optional
        A path is a table's, or a saved study's or model's. Left out: it opens on a picker of data.
    target : column name, optional
        The column of true classes, where `data` is a table. Left out: the picker asks for it.
    render : callable, optional
        From a row, as a Series, to anything that IPython displays. It shows a case.
    **options
        Further arguments of `Study`, such as ``costs`` and ``model``.

    Attributes
    ----------
    study : Study or None

    Examples
    --------
    >>> rw.Workbench(rw.example("breast_cancer"), target="diagnosis")
    Workbench()
    """

    def __init__(
        self,
        data: object = None,
        target: Hashable = None,
        *,
        render: Render | None = None,
        **options: Any,
    ) -> None:
        self._render = check_render(render)
        if isinstance(data, Study) and (target is not None or options):
            raise TypeError("This Study has its target and options. Give Workbench(study) alone.")
        if not (data is None or target is None):
            data = Study(data, target, **options)
        super().__init__()
        self.study: Study | None = None
        self._studies: list[Study] = []  # in the order that they were opened
        self._views: dict[str, list[Panel]] = {}
        self._picker: Picker | None = None  # it outlives each study, in the Data tab
        if isinstance(data, Study):
            self._open(data)
            return
        self._picker = self._new_picker(target=target, **options)
        self.body.children = [self._picker]
        if data is not None:
            self._picker.take(data)

    def _new_picker(self, **options: Any) -> Picker:
        return Picker(self._open, **options)

    def _open(self, study: Study) -> None:
        """Show a new study. Undo goes back to the one before."""
        earlier = [] if self.study is None else self._studies[: self._studies.index(self.study) + 1]
        self._studies = [*earlier, study][-MOST_STUDIES:]
        self._show(study)

    def _show(self, study: Study) -> None:
        old = [child for child in self.body.children if child is not self._picker]
        if self.study is not None:
            self._tabs.children[0].children = []  # the picker stays open
        self.study = study
        *above, explorer = (
            [ScoreCutoff(study)]
            if study.of_confidence
            else [Trainer(study, folded=True), RegionExplorer(study, render=self._render)]
        )
        editor = CostEditor(study)
        self._views = {"Model": [*above, explorer, editor]}
        self._warnings, self._above, self._beside = WarningList(study), w.VBox(), w.VBox()
        self._beside.children = [self._warnings]
        side = column(self._beside, editor, basis=least_width(study))
        beside = row(column(explorer, basis=430, grow=3), side)
        pages = {"Data": w.VBox(), "Model": w.VBox([*above, beside])}
        pages |= {title: w.VBox() for title in TABS if _suits(title, study)}
        self._tabs: w.Tab = w.Tab(list(pages.values()), titles=list(pages), selected_index=1)
        self._tabs.observe(lambda _: self._act(self._turn_tab, key="tab"), "selected_index")
        self._notes = w.HTML("".join(map(message, study.notes)))
        self.body.children = [self._above, self._undo_buttons(study), self._tabs, self._notes]
        close_all(old)

    def _undo_buttons(self, study: Study) -> Undo:
        steps = {
            i - self._studies.index(study): ("Open in the Data tab", partial(self._show, other))
            for i, other in enumerate(self._studies)
        }
        return Undo(study, back=steps.get(-1), forward=steps.get(1))

    def _data_tab(self, study: Study) -> Picker:
        self._picker = self._picker or self._new_picker()
        self._picker.follow(study)
        return self._picker

    def _turn_tab(self) -> None:
        index = self._tabs.selected_index
        if index is None or self.study is None:
            return
        title = self._tabs.titles[index]
        # Above the picture, a warning that came during a drag would move it under the pointer.
        self._above.children = [] if title == "Model" else [self._warnings]
        self._beside.children = [self._warnings] if title == "Model" else []
        show(self._notes, title != "Data")  # which may be previewing another table
        if title not in self._views:
            makers = TABS | {"Cases": partial(Cases, render=self._render)}
            self._views[title] = [makers.get(title, self._data_tab)(self.study)]
            self._tabs.children[index].children = self._views[title]
        for tab, views in self._views.items():
            for view in views:
                if isinstance(view, View):
                    view.shown = tab == title
