"""A table's first rows and its classes, as the picker shows them."""

from collections.abc import Iterable

import pandas as pd

from rejectwidgets.data.values import text_of
from rejectwidgets.export.formats import plain_cell
from rejectwidgets.widgets.parts.text import message, name, table, warning_messages

_PREVIEW_ROWS, _PREVIEW_COLUMNS, _SHOWN_CLASSES = 5, 40, 12


def preview(frame: pd.DataFrame, title: str, notes: Iterable[str]) -> str:
    (n_rows, n_columns), head = frame.shape, frame.iloc[:_PREVIEW_ROWS, :_PREVIEW_COLUMNS]
    shown = f"the first {len(head)} rows"
    if n_columns > _PREVIEW_COLUMNS:
        shown += f" of the first {_PREVIEW_COLUMNS} columns"
    rows = [[name(index), *map(_cell, cells)] for index, *cells in head.itertuples(name=None)]
    return (
        message(f"{title}: {n_rows:,} rows and {n_columns:,} columns. Here are {shown}.")
        + table(["", *map(name, head.columns)], rows)
        + warning_messages(notes)
    )


def _cell(value: object) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return '<span class="rw-note">missing</span>'
    return name(plain_cell(value))


def class_counts(labels: pd.Series) -> str:
    counts = labels.value_counts()
    counts = counts[counts > 0]
    shown = ", ".join(
        f"{text_of(label)} ({n:,})" for label, n in counts.head(_SHOWN_CLASSES).items()
    )
    return f"{len(counts)} classes: {shown}{'…' if len(counts) > _SHOWN_CLASSES else '.'}"
