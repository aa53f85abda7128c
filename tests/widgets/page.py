"""Use a view as a person would, with no browser: find controls by their words, and read."""

import re
from html import unescape

import ipywidgets as w

from rejectwidgets.widgets.parts.cost_grid import CostGrid


def visible(widget):
    if widget.layout.display != "none":
        yield widget
        children = getattr(widget, "children", ())
        if isinstance(widget, w.Tab):
            children = [children[widget.selected_index]]
        for child in children:
            yield from visible(child)


def find(view, words):
    """Return the one visible control with this label or tooltip."""
    [control] = [c for c in visible(view) if words in (getattr(c, "description", None), c.tooltip)]
    return control


def costs_by_class(view):
    find(view, "More costs").value = True
    find(view, "costs differ by class").value = True


def costs_shown(view):
    """Return the texts in the one visible cost grid."""
    return _grid(view).cells


def enter_costs(view, cells, **paste):
    """Send the grid's cells as the page does on Enter, or with `pasted` and `at` on a paste."""
    cells = [[str(cell) for cell in line] for line in cells]
    _grid(view)._handle_custom_msg({"cells": cells, **paste}, [])


def type_into(view, words, typed):
    find(view, words).set_state({"value": typed})


def _grid(view):
    [grid] = [part for part in visible(view) if isinstance(part, CostGrid)]
    return grid


def markup(view):
    return " ".join(part.value for part in visible(view) if isinstance(part, w.HTML))


def words(view):
    return " ".join(unescape(re.sub("<[^>]*>", " ", markup(view))).split())
