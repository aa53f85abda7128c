"""Use a view as a person would, with no browser: find controls by their words, and read."""

import re
from html import unescape

import ipywidgets as w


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


def markup(view):
    return " ".join(part.value for part in visible(view) if isinstance(part, w.HTML))


def words(view):
    return " ".join(unescape(re.sub("<[^>]*>", " ", markup(view))).split())
