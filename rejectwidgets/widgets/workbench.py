"""All the views of one study, in one widget."""

from collections.abc import Callable
from typing import Any

import ipywidgets as w

from rejectwidgets.study.study import Study
from rejectwidgets.widgets.cost_editor import CostEditor
from rejectwidgets.widgets.explorer import RegionExplorer
from rejectwidgets.widgets.parts import column, row
from rejectwidgets.widgets.text import message
from rejectwidgets.widgets.trainer import Trainer
from rejectwidgets.widgets.view import Panel, View, close_all

# The tabs after the first. Each view is made when its tab is first opened.
TABS: dict[str, Callable[[Study], Panel]] = {}


class Workbench(Panel):
    """The trainer, the explorer and the cost editor together, with the other views in tabs.

    Parameters
    ----------
    data : Study, DataFrame or path, optional
        Left out: the Workbench opens on a picker of data.
    target : column name, optional
        The column of true classes, where `data` is a table.
    **options
        Further arguments of `Study`, such as ``costs`` and ``model``.

    Attributes
    ----------
    study : Study or None
    """

    def __init__(self, data: Any = None, target: Any = None, **options: Any) -> None:
        if isinstance(data, Study) and (target is not None or options):
            raise TypeError("This Study has its target and options. Give Workbench(study) alone.")
        study = data if isinstance(data, Study) else Study(data, target, **options)
        super().__init__()
        self.study: Study | None = None
        self._views: dict[int, list[Panel]] = {}
        self._open(study)

    def _open(self, study: Study) -> None:
        """Show a study, in place of any before it."""
        old = self.body.children
        self.study = study
        trainer, explorer, editor = Trainer(study), RegionExplorer(study), CostEditor(study)
        self._views = {0: [trainer, explorer, editor]}
        main = w.VBox(
            [trainer, row(column(explorer, basis=470, grow=3), column(editor, basis=410))]
        )
        self._tabs = w.Tab([main, *(w.VBox() for _ in TABS)], titles=["Overview", *TABS])
        self._tabs.observe(lambda _: self._act(self._turn_tab, key="tab"), "selected_index")
        self.body.children = [self._tabs, w.HTML("".join(map(message, study.notes)))]
        close_all(old)

    def _turn_tab(self) -> None:
        index = self._tabs.selected_index
        if index not in self._views and index is not None and self.study is not None:
            self._views[index] = [TABS[self._tabs.titles[index]](self.study)]
            self._tabs.children[index].children = self._views[index]
        for tab, views in self._views.items():
            for view in views:
                if isinstance(view, View):
                    view._set_shown(tab == index)
