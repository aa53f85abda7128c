"""The cells of a cost grid as text: reading them, and pasting from a spreadsheet into them."""

import csv
from collections.abc import Sequence
from io import StringIO

import numpy as np

from rejectwidgets.core.labels import listed
from rejectwidgets.widgets.parts.number_field import typed_number

Cells = list[list[str]]  # a row for each true class; a column for each decision, then rejection


def cell_names(classes: Sequence[str]) -> Cells:
    actions = [f"deciding {label}" for label in classes] + ["rejecting"]
    return [
        [f"The cost of {action} when the truth is {truth}" for action in actions]
        for truth in classes
    ]


def read_cells(cells: Cells, classes: Sequence[str]) -> tuple[np.ndarray, np.ndarray | None]:
    """Return the matrix, and the reject costs where the cells have a column for them."""
    values = np.array(
        [
            [typed_number(typed, where) for typed, where in zip(line, names, strict=False)]
            for line, names in zip(cells, cell_names(classes), strict=True)
        ]
    )
    size = len(classes)
    return values[:, :size], values[:, size] if values.shape[1] > size else None


def pasted(cells: Cells, clipboard: str, at: Sequence[int], classes: Sequence[str]) -> Cells:
    """Return the cells with a block pasted in: by its names if it has any, else from `at` on."""
    lines = csv.reader(StringIO(clipboard.strip("\r\n"), newline=""), delimiter="\t")
    block = [[cell.strip() for cell in line] or [""] for line in lines]
    rows, columns, block = _places(block, at, list(classes))
    if max(rows) >= len(cells) or max(columns) >= len(cells[0]):
        remedy = "Paste it at the first cell, or with the classes' names above it"
        if len(cells[0]) == len(classes):
            remedy += "; a column of reject costs needs a reject option"
        raise ValueError(
            f"The pasted block of {len(rows)} × {len(columns)} cells doesn't fit there, in a grid "
            f"of {len(cells)} × {len(cells[0])}. {remedy}."
        )
    cells = [list(line) for line in cells]
    for i, line in zip(rows, block, strict=True):
        for j, typed in zip(columns, line + [""] * len(columns), strict=False):
            cells[i][j] = typed
    return cells


def _places(
    block: Cells, at: Sequence[int], classes: list[str]
) -> tuple[Sequence[int], Sequence[int], Cells]:
    """Return the grid's row for each of the block's, the same for columns, and the bare block."""
    size, width = len(classes), max(map(len, block))
    # The classes may be numbers, so a header is also told by the block's height.
    is_named = set(classes) <= set(block[0]) or not any(map(str.isdigit, "".join(block[0])))
    if len(block) != size + 1 or width < size or not is_named:
        return range(at[0], at[0] + len(block)), range(at[1], at[1] + width), block
    heads, *block = block
    if len(heads) < width:
        raise ValueError("A pasted column has no name above it. Name every column, or none.")
    rows: Sequence[int] = range(size)
    if heads[0] not in classes:  # the corner, above the rows' names
        rows = _positions([line[0] for line in block], classes, "rows")
        heads, block = heads[1:], [line[1:] for line in block]
    return rows, [*_positions(heads[:size], classes, "columns"), *range(size, len(heads))], block


def _positions(names: list[str], classes: list[str], what: str) -> list[int]:
    if sorted(names) != sorted(classes):
        raise ValueError(
            f"The pasted {what} are named {listed(names)}, but the classes are {listed(classes)}. "
            "Use those names, or paste the numbers alone."
        )
    return [classes.index(name) for name in names]
