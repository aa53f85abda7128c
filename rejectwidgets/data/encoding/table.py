"""The encoding of a whole table: which transformer each column gets."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rejectwidgets.data.columns import made_unique, select_columns
from rejectwidgets.data.encoding.categories import Category, category_counts
from rejectwidgets.data.encoding.numbers import Number
from rejectwidgets.data.encoding.target import Target
from rejectwidgets.data.encoding.text import Text, is_free_text
from rejectwidgets.data.values import kind_of

MAX_ONE_HOT = 16  # for one raw column
ONE_HOT_BUDGET = 200  # for all of them

Feature = Number | Category | Text


@dataclass(frozen=True)
class TableEncoder:
    """Turns raw rows into floats, the same way next week as on the day that it was fitted.

    Numbers keep their units, and dates become days. Where the train rows had gaps, one more column
    marks them, and the value is the median or, with `keep_nan`, NaN. A few categories are one-hot
    encoded. Many categories, and free text, become scores for the classes.
    """

    features: tuple[Feature, ...]
    keep_nan: bool = False

    @classmethod
    def fit_transform(
        cls, frame: pd.DataFrame, target: Target, *, keep_nan: bool = False
    ) -> tuple[TableEncoder, pd.DataFrame]:
        """Learn the encoding, and return it with the train rows as a model should learn from them.

        Their scores are cross-fitted, so that no row's depends on its own class or its group's.
        """
        if frame.shape[1] == 0:
            raise ValueError("There is no column to learn from. Name at least one in columns=.")
        columns = [column for _, column in frame.items()]
        kinds = list(map(kind_of, columns))
        counts = {j: category_counts(columns[j]) for j, k in enumerate(kinds) if k == "category"}
        max_one_hot = _max_one_hot(counts.values())
        features: list[Feature] = []
        blocks = []
        for j, column in enumerate(columns):
            feature: Feature
            if j not in counts:
                feature = Number.fit(column, kinds[j])
                block = feature.transform(column, keep_nan)
            elif is_free_text(counts[j]):
                feature, block = Text.fit(column, target)
            elif len((feature := Category.fit(column, counts[j], max_one_hot)).others) > 1:
                feature, block = feature.with_scores(column, target)
            else:
                block = feature.transform(column)
            features.append(feature)
            blocks.append(block)
        encoder = cls(tuple(features), keep_nan)
        return encoder, encoder._frame(blocks, frame.index)

    @property
    def columns(self) -> list[Any]:
        """The raw columns that new rows must have."""
        return [feature.name for feature in self.features]

    @cached_property
    def names(self) -> list[str]:
        """The names of the encoded columns."""
        return made_unique(title for feature in self.features for title in _titles(feature))

    @property
    def sources(self) -> list[Any]:
        """The raw column of each encoded one."""
        return [feature.name for feature in self.features for _ in _titles(feature)]

    def transform(self, rows: Any) -> pd.DataFrame:
        """Encode raw rows, on the caller's index."""
        frame = select_columns(rows, self.columns)
        are_floats = self._keeps_numbers and (frame.dtypes == np.float64).all()
        if are_floats and np.isfinite(values := frame.to_numpy()).all():
            return self._frame([values], frame.index)  # at once, for wide tables
        pairs = zip(self.features, frame.items(), strict=True)
        blocks = (feature.transform(column, self.keep_nan) for feature, (_, column) in pairs)
        return self._frame(blocks, frame.index)

    @cached_property
    def _keeps_numbers(self) -> bool:
        return all(
            isinstance(f, Number) and f.kind == "number" and not f.has_gaps for f in self.features
        )

    def inverse_transform(self, encoded: Any) -> pd.DataFrame:
        """Return the raw rows nearest to encoded ones, such as prototypes.

        Free text and rare categories can't be told from their scores, and are missing.
        """
        ends = np.cumsum([len(_titles(feature)) for feature in self.features])
        blocks = np.split(np.asarray(encoded, dtype=float), ends[:-1], axis=1)
        columns = (f.inverse_transform(b) for f, b in zip(self.features, blocks, strict=True))
        frame = pd.DataFrame(dict(enumerate(columns)), index=getattr(encoded, "index", None))
        return frame.set_axis(pd.Index(self.columns, tupleize_cols=False), axis=1)

    def _frame(self, blocks: Iterable[np.ndarray], index: pd.Index) -> pd.DataFrame:
        encoded, start = np.empty((len(index), len(self.names)), order="F"), 0
        for block in blocks:
            encoded[:, start : start + block.shape[1]] = block
            start += block.shape[1]
        return pd.DataFrame(encoded, index=index, columns=self.names, copy=False)


def _titles(feature: Feature) -> list[str]:
    name = feature.name
    return feature.titles(name if isinstance(name, str) else f"column {name}")


def _max_one_hot(counts: Iterable[pd.Series]) -> int:
    """Return the most categories that a column may have one-hot encoded, within the budget."""
    shares = [column.to_numpy() / column.sum() for column in counts if len(column) > 2]
    for most in range(MAX_ONE_HOT, 2, -1):
        widths = (len(one) if len(one) <= most else (one * most > 1).sum() for one in shares)
        if sum(widths) <= ONE_HOT_BUDGET:
            return most
    return 2
