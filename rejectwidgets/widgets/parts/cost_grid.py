"""The editable K × (K + 1) grid of costs."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
import traitlets

from rejectwidgets.widgets.parts.cost_cells import cell_names, pasted, read_cells
from rejectwidgets.widgets.parts.number_field import number_text
from rejectwidgets.widgets.parts.panel import Panel
from rejectwidgets.widgets.parts.scripted import Scripted, asset
from rejectwidgets.widgets.parts.text import MOST_ROOMY, class_grid, text

Use = Callable[[np.ndarray, np.ndarray | None], None]  # takes the matrix and the reject costs


class CostGrid(Scripted):
    """Rows are the truth; columns are the decision, and the last is rejection.

    The page sends all cells at once, on Enter, on a paste and when the grid is left. Where `use`
    refuses them it keeps them as typed, since the next edit may make the matrix whole.
    """

    _esm = asset("cost_grid.js")
    markup = traitlets.Unicode().tag(sync=True)
    cells: Any = traitlets.List().tag(sync=True)  # the costs in use

    def __init__(self, panel: Panel, classes: Sequence[Hashable], use: Use) -> None:
        self._classes, self._use = [str(label) for label in classes], use
        super().__init__(markup=_markup(self._classes))
        self.on_msg(lambda _, sent, __: panel._act(lambda: self._take(sent)))  # noqa: SLF001

    def draw(self, matrix: np.ndarray, fees: np.ndarray | None) -> None:
        self.cells = _texts(matrix, fees)

    def _take(self, sent: dict[str, Any]) -> None:
        cells = sent["cells"]
        try:
            if "pasted" in sent:
                cells = pasted(cells, sent["pasted"], sent["at"], self._classes)
            costs = read_cells(cells, self._classes)
            self._use(*costs)
            self.cells = cells = _texts(*costs)
        finally:
            self.send({"sent": sent["cells"], "cells": cells})


def _texts(matrix: np.ndarray, fees: np.ndarray | None) -> list[list[str]]:
    values = matrix if fees is None else np.column_stack([matrix, fees])
    return [list(map(number_text, line)) for line in values]


def _markup(classes: list[str]) -> str:
    field = '<td><input title="{0}" aria-label="{0}"></td>'
    cells = ([field.format(text(cell)) for cell in line] for line in cell_names(classes))
    return (
        f'<div class="rw-scroll rw-grid{" rw-dense" * (len(classes) > MOST_ROOMY)}">'
        f'{class_grid(classes, cells)}</div><div class="rw-note rw-pending" role="status"></div>'
    )
