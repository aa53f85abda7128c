"""The editable K × (K + 1) grid of costs."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import ipywidgets as w
import numpy as np

from rejectwidgets.widgets.parts.panel import Panel
from rejectwidgets.widgets.parts.text import MOST_ROOMY, column_names, name


class CostGrid:
    """Rows are the truth; columns are the decision, and the last is rejection."""

    def __init__(
        self, panel: Panel, classes: Sequence[Any], edit: Callable[[int, int, float], None]
    ) -> None:
        size = len(classes)
        width = 72 if size <= MOST_ROOMY else 38
        # Shared by all cells: 26 classes would otherwise open two thousand comms.
        look = {
            "layout": w.Layout(width="auto", margin="0"),
            "style": w.widgets.widget_description.DescriptionStyle(),
        }
        decisions = [f"deciding {label}" for label in classes] + ["rejecting"]
        self.cells = [
            [
                w.FloatText(tooltip=f"The cost of {action} when the truth is {truth}", **look)
                for action in decisions
            ]
            for truth in classes
        ]
        children = [w.HTML(head) for head in ("<b>truth</b> ↓", *column_names(classes))]
        for i, (truth, cells) in enumerate(zip(classes, self.cells, strict=True)):
            children += [w.HTML(name(truth)).add_class("rw-row-name"), *cells]
            for j, cell in enumerate(cells):
                panel.on(cell, partial(edit, i, j))
        heading = w.HTML("<b>decision</b> →", layout={"grid_area": "1 / 2 / 2 / -1"})
        columns = f"max-content repeat({size + 1}, {width}px)"
        self.box = w.GridBox(
            [w.HTML(), heading, *children],
            layout={"grid_template_columns": columns, "grid_gap": "2px", "align_items": "flex-end"},
        )
        self.box.add_class("rw-scroll").add_class("rw-grid")

    def draw(self, matrix: np.ndarray, fees: np.ndarray | None) -> None:
        for i, cells in enumerate(self.cells):
            for cell, cost in zip(cells, matrix[i], strict=False):
                cell.value = cost
            cells[-1].disabled = fees is None
            if fees is not None:
                cells[-1].value = fees[i]
