"""Small pieces of HTML. Whatever a user wrote goes through `text`, and so stays text."""

import math
from collections.abc import Iterable, Sequence
from html import escape

from rejectwidgets.analysis.threshold import Theta, theta_text
from rejectwidgets.analysis.wording import percent as percent
from rejectwidgets.analysis.wording import written
from rejectwidgets.notices import Notice, message_of
from rejectwidgets.widgets.parts.reading_options import as_control

MOST_ROOMY = 4  # classes; with more, tables and grids are set tight


def text(value: object) -> str:
    return escape(str(value))


def name(value: object) -> str:
    """Show a label that may be long: cut short, and whole under the pointer."""
    return f'<span class="rw-name" title="{text(value)}">{text(shortened(value, 20))}</span>'


def shortened(value: object, most: int = 24) -> str:
    """Cut the middle out of a long name: names that begin alike tend to differ at the end."""
    whole, end = str(value), most // 3
    return whole if len(whole) <= most else f"{whole[: most - end - 1]}…{whole[-end:]}"


def class_grid(classes: Sequence[object], cells: Iterable[Iterable[str]]) -> str:
    """Lay out td elements by truth and decision, with rejection last. Wide heads stand upright."""
    heads = [*map(name, classes), "<i>review</i>"]
    if max(len(str(label)) for label in classes) > (10 if len(classes) <= MOST_ROOMY else 3):
        heads = [f'<span class="rw-upright">{head}</span>' for head in heads]
    top = "".join(f'<th scope="col">{head}</th>' for head in heads)
    lines = "".join(
        f'<tr><th scope="row">{name(truth)}</th>{"".join(line)}</tr>'
        for truth, line in zip(classes, cells, strict=True)
    )
    return (
        f'<table><tr><td></td><th colspan="{len(heads)}" class="rw-axis">decision →</th></tr>'
        f"<tr><th>truth ↓</th>{top}</tr>{lines}</table>"
    )


def number(value: float) -> str:
    """Write a figure with three significant digits, or a sign for infinity."""
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    return written(value)


def theta_number(theta: Theta) -> str:
    """Write θ; of a θ for each class, the range."""
    return theta_text(theta) if isinstance(theta, dict) else number(theta)


def message(said: str | Notice | Warning, kind: str = "note") -> str:
    """Show plain text as a ``note``, ``warning``, ``error`` or ``empty`` view's advice."""
    words = message_of(said, as_control)
    role = "alert" if kind == "error" else "status"
    return f'<div class="rw-{kind}" role="{role}">{text(words)}</div>' if words else ""


def warning_messages(warnings: Iterable[str | Notice | Warning]) -> str:
    return "".join(message(warning, "warning") for warning in warnings)


def answer(words: str) -> str:
    """Set the plain sentence that a screen leads with."""
    return f'<div class="rw-answer" role="status">{text(words)}</div>' if words else ""


def heading(title: str, about: str = "") -> str:
    """Begin a section with a title and a note, both plain text."""
    return f'<div class="rw-heading">{text(title)}</div>{message(about)}'


def titled(title: str, tooltip: str) -> str:
    """Name a small figure, and explain it under the pointer."""
    return f'<div class="rw-titled" title="{text(tooltip)}">{text(title)}</div>'


def legend(entries: Iterable[tuple[str, str, object]]) -> str:
    """Write a key of (symbol, colour, name), to stand beside a figure and not over its data."""
    return "".join(
        f'<span class="rw-key"><span style="color:{colour}">{symbol}</span> {name(label)}</span>'
        for symbol, colour, label in entries
    )


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Lay out cells that are already HTML; each row's first cell heads it."""
    head = "".join(f'<th scope="col">{cell}</th>' if cell else "<td></td>" for cell in header)
    body = "".join(
        f'<tr><th scope="row">{first}</th>{"".join(f"<td>{cell}</td>" for cell in rest)}</tr>'
        for first, *rest in rows
    )
    return f'<div class="rw-scroll" tabindex="0"><table><tr>{head}</tr>{body}</table></div>'
