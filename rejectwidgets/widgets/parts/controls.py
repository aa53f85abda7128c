"""The controls and boxes that views are built from, in one style."""

import ipywidgets as w


def row(*children: w.Widget, **layout: str) -> w.HBox:
    """Put widgets side by side; they wrap on a narrow screen."""
    return w.HBox(children, layout=layout).add_class("rw-row")


def column(*children: w.Widget, basis: int = 320, grow: float = 1) -> w.VBox:
    """Stack widgets in a share of a `row`, which wraps where it would get under `basis` pixels."""
    layout = {"flex": f"{grow} 1 {basis}px", "min_width": "0", "align_self": "flex-start"}
    return w.VBox(children, layout=layout)


def button(words: str, tooltip: str, **options: object) -> w.Button:
    return w.Button(description=words, tooltip=tooltip, layout={"width": "auto"}, **options)


def toggle(words: str, tooltip: str, value: bool = False) -> w.ToggleButton:
    return w.ToggleButton(value, description=words, tooltip=tooltip, layout={"width": "auto"})


def control(
    kind: type[w.Widget], words: str, tooltip: str, width: int | None, **options: object
) -> w.Widget:
    """Make a labelled control whose label is never clipped."""
    return kind(
        description=words,
        tooltip=tooltip,
        style={"description_width": "initial"},
        layout={"width": f"{width}px" if width else "auto", "max_width": "100%"},
        **options,
    )


def dropdown(words: str, tooltip: str, width: int, **options: object) -> w.Dropdown:
    return control(w.Dropdown, words, tooltip, width, **options)


def checkbox(words: str, tooltip: str, width: int | None = None, value: bool = False) -> w.Checkbox:
    return control(w.Checkbox, words, tooltip, width, value=value, indent=False)


def slide(slider: w.IntSlider, least: int, most: int, value: int) -> None:
    """Widen, move, then narrow, a message each: the page sends back a value that it had to clip."""
    slider.min, slider.max = min(least, slider.min), max(most, slider.max)
    slider.value = value
    slider.min, slider.max = least, most


def show(widget: w.DOMWidget, visible: bool) -> None:
    widget.layout.display = None if visible else "none"


class Disclosure(w.VBox):
    """A line that unfolds more. Unlike an Accordion's, the keyboard reaches it."""

    def __init__(self, words: str, tooltip: str, *children: w.Widget) -> None:
        self.toggle = toggle(words, tooltip)
        content = w.VBox(children, layout={"display": "none"})
        super().__init__([self.toggle.add_class("rw-disclosure"), content])
        self.toggle.observe(lambda change: show(content, change.new), "value")

    @property
    def is_open(self) -> bool:
        return bool(self.toggle.value)
