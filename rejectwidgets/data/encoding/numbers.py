"""Numbers and dates: the median for a gap, and a column that says where the gaps were."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rejectwidgets.core.labels import plain
from rejectwidgets.data.values import measured


@dataclass(frozen=True)
class Number:
    name: Any
    kind: str  # "number" or "date"
    fill: float = 0.0  # what stands in for a missing value
    has_gaps: bool = False  # in the train rows

    @classmethod
    def fit(cls, column: pd.Series, kind: str) -> Number:
        values = measured(column, kind)
        known = values[~np.isnan(values)]
        fill = float(np.median(known)) if len(known) else 0.0
        return cls(plain(column.name), kind, fill, 0 < len(known) < len(values))

    def titles(self, name: str) -> list[str]:
        title = f"{name} (days since 1970)" if self.kind == "date" else name
        return [title, f"{name} (missing)"] if self.has_gaps else [title]

    def transform(self, column: pd.Series, keep_nan: bool = False) -> np.ndarray:
        values = measured(column, self.kind)
        is_missing = np.isnan(values)
        # A model that met no NaN in training has learned nothing about one.
        if not (keep_nan and self.has_gaps):
            values = np.where(is_missing, self.fill, values)
        return np.column_stack([values, is_missing]) if self.has_gaps else values[:, None]

    def inverse_transform(self, block: np.ndarray) -> Any:
        values = np.where(block[:, 1] > 0.5, np.nan, block[:, 0]) if self.has_gaps else block[:, 0]
        if self.kind == "number":
            return values
        return (values * 86400).round().astype("datetime64[s]")
