"""All the views of one study, in one widget."""

from collections.abc import Callable
from typing import Any

import ipywidgets as w

from rejectwidgets.study.study import Study
from rejectwidgets.widgets.parts.controls import column, row
from rejectwidgets.widgets.parts.panel import Panel, close_all
from rejectwidgets.widgets.parts.text import MOST_ROOMY, message, shortened
from rejectwidgets.widgets.parts.view import View
from rejectwidgets.widgets.parts.warning_list import WarningList
from rejectwidgets.widgets.views.cases import Cases
from rejectwidgets.widgets.views.comparison import Comparison
from rejectwidgets.widgets.views.cost_editor import CostEditor
from rejectwidgets.widgets.views.curves import Curves
from rejectwidgets.widgets.views.explorer import RegionExplorer
from rejectwidgets.widgets.views.exports import Exports
from rejectwidgets.widgets.views.likelihood_ratio import LikelihoodRatio
from rejectwidgets.widgets.views.picker import Picker
from rejectwidgets.widgets.views.threshold_chooser import ThresholdChooser
from rejectwidgets.widgets.views.trainer import Trainer

# The tabs after the first. Each view is made when its tab is first opened.
TABS: dict[str, Callable[[Study], Panel]] = {
    "Curves": Curves,
    "Threshold": ThresholdChooser,
    "Cases": Cases,
    "Comparison": Comparison,
    "Likelihood ratio": lambda _: LikelihoodRatio(),
    "Export": Exports,
}


class Workbench(Panel):
    """The trainer, the explorer and the cost editor together, with the other views in tabs.

    Parameters
    ----------
    data : Study, DataFrame or path, optional
        Left out: the Workbench opens on a picker of data.
    target : column name, optional
        The column of true classes, where `data` is a table. Left out: the picker asks for it.
    **options
        Further arguments of `Study`, such as ``costs`` and ``model``.

    Attributes
    ----------
    study : Study or None
    """

    def __init__(self, data: Any = None, target: Any = None, **options: Any) -> None:
        if isinstance(data, Study) and (target is not None or options):
            raise TypeError("This Study has its target and options. Give Workbench(study) alone.")
        if not (data is None or target is None):
            data = Study(data, target, **options)
        super().__init__()
        self._warnings = w.VBox()
        self.children = [self._style, self._warnings, self.body, self.status]
        self.study: Study | None = None
        self._views: dict[int, list[Panel]] = {}
        self._picker: Picker | None = None  # it outlives each study, in the Data tab
        if isinstance(data, Study):
            self._open(data)
            return
        self._picker = Picker(self._open, target=target, **options)
        self.body.children = [self._picker]
        if data is not None:
            self._picker._take_data(data)

    def _open(self, study: Study) -> None:
        """Show a study, in place of any before it."""
        old = [child for child in self.body.children if child is not self._picker]
        old += self._warnings.children
        if self.study is not None:
            self._tabs.children[-1].children = []
        self.study = study
        trainer, explorer, editor = Trainer(study), RegionExplorer(study), CostEditor(study)
        self._views = {0: [trainer, explorer, editor]}
        longest = max(len(shortened(label, 20)) for label in study.classes)
        room = 410 if len(study.classes) <= MOST_ROOMY else 490 + 6 * longest
        main = w.VBox(
            [trainer, row(column(explorer, basis=470, grow=3), column(editor, basis=room))]
        )
        titles = ["Overview", *TABS, "Data"]
        self._tabs: w.Tab = w.Tab([main, *(w.VBox() for _ in titles[1:])], titles=titles)
        self._tabs.observe(lambda _: self._act(self._turn_tab, key="tab"), "selected_index")
        notes = w.HTML("".join(map(message, study.notes)))
        self.body.children = [self._tabs, notes]
        self._warnings.children = [WarningList(study)]
        close_all(old)
        if self._picker is not None:
            self._picker._follow(study)

    def _data_tab(self, study: Study) -> Picker:
        if self._picker is None:
            self._picker = Picker(self._open)
            self._picker._start_from(study)
        return self._picker

    def _turn_tab(self) -> None:
        index = self._tabs.selected_index
        if index not in self._views and index is not None and self.study is not None:
            self._views[index] = [TABS.get(self._tabs.titles[index], self._data_tab)(self.study)]
            self._tabs.children[index].children = self._views[index]
        for tab, views in self._views.items():
            for view in views:
                if isinstance(view, View):
                    view._set_shown(tab == index)
