"""The candidates of a run, as a list that sorts itself while they are tried."""

import numpy as np
import pandas as pd

from rejectwidgets.widgets.parts.text import number, text, titled
from rejectwidgets.widgets.parts.theme import GREEN, GREY

_TITLE = titled(
    "Loss of each model tried",
    "The log-loss on rows that it didn't learn from. Less is better. A tick marks the chosen.",
)


def race(selection: pd.DataFrame | None) -> str:
    """List the one on trial first, then the chosen, then the rest from the best down."""
    lines = ""
    if selection is not None and len(selection):
        table = _named(selection).assign(done=selection["temperature"].notna())
        table = table.sort_values(["done", "share", "log_loss"], ascending=[True, False, True])
        worst = table["log_loss"][np.isfinite(table["log_loss"])].max()
        lines = "".join(_line(entry, worst) for _, entry in table.iterrows())
    frame = 'class="rw-race rw-scroll" tabindex="0" role="group" aria-label="Models tried"'
    return f"{_TITLE}<div {frame}>{lines}</div>"


def verdict(selection: pd.DataFrame | None) -> str:
    """Say which candidate won, and why."""
    if selection is None or len(selection) < 2:
        return ""
    table = _named(selection)
    chosen = table[table["share"] > 0].sort_values("share", ascending=False)["in_words"].tolist()
    best = table["in_words"][table["log_loss"].idxmin()]
    if not chosen:
        return "Each model is judged on unseen rows. The picture shows the best clusters so far."
    if len(chosen) > 1:
        return (
            f"The winner is a blend of {len(chosen)}, led by {chosen[0]}. A model's share grows "
            "with how little it errs on unseen rows, and with what it adds to the others."
        )
    if table["share"].idxmax() == table["log_loss"].idxmin():
        return f"The winner is {chosen[0]}: it errs least on unseen rows."
    return (
        f"The winner is {chosen[0]}. With {best} the loss on unseen rows is lower, but by too "
        "little to be worth a more complex model."
    )


def _named(selection: pd.DataFrame) -> pd.DataFrame:
    return selection.assign(in_words=selection.get("in_words", selection["candidate"]))


def _line(entry: pd.Series, worst: float) -> str:
    loss, share, known = entry["log_loss"], entry["share"], np.isfinite(entry["log_loss"])
    length = loss / worst if known and worst else 0
    bar = f"linear-gradient(90deg,{GREEN if share else GREY}44 {length:.0%},#0000 0)"
    mark = "✓ " + f"{share:.0%}: " * int(share < 1) if share else "" if entry["done"] else "trying "
    return (
        f'<div title="{text(entry["candidate"])}" style="background:{bar}">'
        f"<span>{mark}{text(entry['in_words'])}</span>{number(loss) if known else '…'}</div>"
    )
