"""A progress bar with a segment for each of a run's parts, such as its folds."""

from collections.abc import Sequence

from rejectwidgets.widgets.parts.text import text
from rejectwidgets.widgets.parts.theme import BLUE, GREY


def progress_bar(share: float, parts: Sequence[str]) -> str:
    done = [min(max(share * len(parts) - k, 0), 1) for k in range(len(parts))]
    segments = "".join(
        f'<div title="{text(part)}: {filled:.0%}" '
        f'style="background:linear-gradient(90deg,{BLUE} {filled:.0%},{GREY}44 0)"></div>'
        for part, filled in zip(parts, done, strict=True)
    )
    return (
        '<div class="rw-progress" role="progressbar" aria-label="Progress" '
        f'aria-valuenow="{100 * share:.0f}">{segments}</div>'
    )
