"""Raw rows to numbers: imputation and one-hot encoding, kept as plain learned values."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder

from rejectwidgets.core.labels import plain
from rejectwidgets.data.columns import loosely, made_unique, select_columns
from rejectwidgets.data.limits import MAX_CATEGORIES
from rejectwidgets.data.values import MISSING_MARKS, kind_of, measured, text_of

_MISSING = ""  # the category of an empty cell


@dataclass(frozen=True)
class Feature:
    """What was learned about one raw column."""

    name: Any
    kind: str  # "number", "date" or "category"
    fill: float = 0.0  # what stands in for a missing number or date
    categories: tuple[str, ...] = ()

    @property
    def titles(self) -> list[str]:
        """The names of the encoded columns."""
        name = self.name if isinstance(self.name, str) else f"column {self.name}"
        if self.kind == "category":
            return [f"{name} = {category or '(missing)'}" for category in self.categories]
        return [f"{name} (days since 1970)" if self.kind == "date" else name]


@dataclass(frozen=True)
class TableEncoder:
    """Turns raw rows into floats, the same way next week as on the day that it was fitted.

    Numbers keep their units, and dates become days; a missing one becomes the median. Each
    category has a column of its own, and an unseen one is zero in all of them.
    """

    features: tuple[Feature, ...]

    @classmethod
    def fit(cls, frame: pd.DataFrame) -> TableEncoder:
        """Learn the encoding from the train rows."""
        if frame.shape[1] == 0:
            raise ValueError("There is no column to learn from. Name at least one in columns=.")
        return cls(tuple(_learn(column) for _, column in frame.items()))

    @property
    def columns(self) -> list[Any]:
        """The raw columns that new rows must have."""
        return [feature.name for feature in self.features]

    @cached_property
    def names(self) -> list[str]:
        """The names of the encoded columns."""
        return made_unique(title for feature in self.features for title in feature.titles)

    def transform(self, rows: Any) -> pd.DataFrame:
        """Encode raw rows, on the caller's index."""
        frame = select_columns(rows, self.columns)
        encoded = np.empty((len(frame), len(self.names)), order="F")
        start = 0
        for feature, (_, column) in zip(self.features, frame.items(), strict=True):
            encode = _one_hot if feature.kind == "category" else _imputed
            block = encode(column, feature)
            encoded[:, start : start + block.shape[1]] = block
            start += block.shape[1]
        return pd.DataFrame(encoded, index=frame.index, columns=self.names, copy=False)


def _learn(column: pd.Series) -> Feature:
    name, kind = plain(column.name), kind_of(column)
    if kind == "category":
        codes, texts = _distinct_texts(column)
        counts = pd.Series(np.bincount(codes, minlength=len(texts)), texts).groupby(level=0).sum()
        commonest = counts[counts > 0].nlargest(MAX_CATEGORIES)
        return Feature(name, kind, categories=tuple(sorted(commonest.index)))
    values = measured(column, kind)
    if np.isnan(values).all():
        return Feature(name, kind)
    imputer = SimpleImputer(strategy="median").fit(values[:, None])
    return Feature(name, kind, fill=float(imputer.statistics_[0]))


def _imputed(column: pd.Series, feature: Feature) -> np.ndarray:
    values = measured(column, feature.kind)[:, None]
    if not np.isnan(values).any():
        return values
    imputer = SimpleImputer(strategy="constant", fill_value=feature.fill, keep_empty_features=True)
    return imputer.fit_transform(values)


def _one_hot(column: pd.Series, feature: Feature) -> np.ndarray:
    codes, texts = _distinct_texts(column)
    known = np.array(feature.categories, dtype=object)
    encoder = OneHotEncoder(categories=[known], handle_unknown="ignore", sparse_output=False)
    matched = np.array(_as_known(texts, feature.categories), dtype=object)
    return encoder.fit_transform(matched[:, None])[codes]


def _distinct_texts(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Return each row's place in a list of the column's distinct values, as text."""
    try:
        codes, values = pd.factorize(column)
    except TypeError:
        raise ValueError(
            f"Column {plain(column.name)!r} holds lists or other collections. Give one value a "
            "cell, or leave it out of columns=."
        ) from None
    return codes + 1, [_MISSING, *map(text_of, values)]


def _as_known(texts: list[str], categories: tuple[str, ...]) -> list[str]:
    """Match values that another reader has changed: "007" to 7, "TRUE" to True, "NA" to NaN."""
    by_key = {_key(category): category for category in reversed(categories)}
    return [text if text in categories else by_key.get(_key(text), text) for text in texts]


def _key(text: str) -> str | float:
    text = loosely(text)
    if text in MISSING_MARKS:
        return _MISSING
    try:
        return float(text)
    except ValueError:
        return text
