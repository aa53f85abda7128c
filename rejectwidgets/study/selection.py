"""The rows that the views highlight. They go by position, since index labels may repeat."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rejectwidgets.core.labels import listed, plain


@dataclass(frozen=True, eq=False, repr=False)
class Selection:
    """Some rows, and the one among them that the views describe. Immutable."""

    index: pd.Index  # of the whole table
    selected_rows: tuple[int, ...] = ()
    selected_case: int | None = None

    @cached_property
    def selection(self) -> tuple[Hashable, ...]:
        """The index labels of the rows, each once."""
        return tuple(map(plain, self.index[list(self.selected_rows)].unique()))

    def with_selection(self, labels: Iterable[Hashable] | None) -> "Selection":
        """Select every row that has one of the labels."""
        labels = [] if labels is None else list(labels)
        if unknown := [label for label in labels if label not in self.index]:
            raise ValueError(f"No rows are named {listed(unknown)}. Select by the table's index.")
        return self.with_selected_rows(self.index.get_indexer_for(labels) if labels else ())

    def with_selected_rows(self, positions: ArrayLike | None) -> "Selection":
        """Select rows. The case stays where it is among them, and is otherwise the first."""
        rows = self._checked(() if positions is None else positions)
        case = self.selected_case if self.selected_case in rows else next(iter(rows), None)
        return Selection(self.index, rows, case)

    def with_selected_case(self, position: int | None) -> "Selection":
        """Turn to a case. The other rows stay selected where it is one of them."""
        if position is None:
            return Selection(self.index)
        [case] = self._checked([position])
        rows = self.selected_rows if case in self.selected_rows else (case,)
        return Selection(self.index, rows, case)

    def _checked(self, positions: ArrayLike) -> tuple[int, ...]:
        rows, size = np.ravel(positions), len(self.index)
        if len(rows) and (rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= size):
            raise ValueError(
                f"Give positions as whole numbers from 0 to {size - 1}, not {listed(rows)}. To "
                "select by the table's index, set study.selection."
            )
        return tuple(dict.fromkeys(rows.tolist()))
