"""Categories: one-hot columns for the common ones, and a target encoding where there are many."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rejectwidgets.core.labels import plain
from rejectwidgets.data.columns import loosely
from rejectwidgets.data.encoding.target import Target
from rejectwidgets.data.values import MISSING_MARKS, text_of

MISSING = ""  # the category of an empty cell
MAX_SCORES = 8  # of one column; more classes are projected on principal components
MIN_SMOOTHING, MAX_SMOOTHING = 1.0, 100.0  # in rows


@dataclass(frozen=True, eq=False)
class Category:
    """An unseen value is zero in every column."""

    name: Any
    categories: tuple[str, ...]  # those with a one-hot column
    others: tuple[str, ...] = ()
    # For each of both, how far its rows' class shares are from those of all rows.
    scores: np.ndarray | None = None
    score_names: tuple[str, ...] = ()
    kind = "category"

    @classmethod
    def fit(cls, column: pd.Series, counts: pd.Series, max_one_hot: int) -> Category:
        """Give a column to every category or, if they are too many, to those of a large share."""
        has_column = (counts * max_one_hot > counts.sum()) | (len(counts) <= max_one_hot)
        if len(counts) == 2:  # the rarer one's column says all
            has_column = counts.index != counts.idxmax()
        common, others = tuple(counts.index[has_column]), tuple(counts.index[~has_column])
        return cls(plain(column.name), common, others)

    def with_scores(self, column: pd.Series, target: Target) -> tuple[Category, np.ndarray]:
        """Add a target encoding. With it come the rows, each scored by the other folds' rows."""
        places, size = self._places(column), len(self.categories) + len(self.others)

        def totals(rows: Any) -> np.ndarray:
            cells = places[rows] * len(target.names) + target.truth[rows]
            sums = np.bincount(cells, target.weights[rows], size * len(target.names))
            return sums.reshape(size, -1)

        whole = totals(slice(None))
        smoothing = _smoothing(whole, target.shares)

        def departures(sums: np.ndarray) -> np.ndarray:
            counts = sums.sum(axis=1, keepdims=True)
            return (sums - counts * sums.sum(axis=0) / counts.sum()) / (counts + smoothing)

        axes, names = _axes(departures(whole), target)
        cross_fitted = np.zeros((len(places), len(names)))
        for fold in target.folds:
            scores = departures(totals(fold.train)) @ axes
            cross_fitted[fold.held_out] = scores[places[fold.held_out]]
        feature = replace(self, scores=departures(whole) @ axes, score_names=names)
        return feature, np.hstack([self._one_hot(places), cross_fitted])

    def titles(self, name: str) -> list[str]:
        one_hot = [f"{name} = {category or '(missing)'}" for category in self.categories]
        return [*one_hot, *(f"{name} (score {score})" for score in self.score_names)]

    def transform(self, column: pd.Series, keep_nan: bool = False) -> np.ndarray:
        places = self._places(column)
        if self.scores is None:
            return self._one_hot(places)
        return np.hstack([self._one_hot(places), self.scores[places] * (places >= 0)[:, None]])

    def inverse_transform(self, block: np.ndarray) -> Any:
        """Return the likeliest category. A score doesn't tell which of the others it is."""
        one_hot = block[:, : len(self.categories)]
        others = 1 - one_hot.sum(axis=1) if self.others else np.full(len(block), -np.inf)
        other = self.others[0] if len(self.others) == 1 else MISSING
        values = np.array([text or None for text in (*self.categories, other)], dtype=object)
        return values[np.column_stack([one_hot, others]).argmax(axis=1)]

    def _one_hot(self, places: np.ndarray) -> np.ndarray:
        return (np.arange(len(self.categories))[:, None] == places).T  # as the table lies

    def _places(self, column: pd.Series) -> np.ndarray:
        """Return each row's place among the categories and then the others, or −1."""
        codes, texts = distinct_texts(column)
        exact = self._by_text
        places = [exact[t] if t in exact else self._by_key.get(_key(t), -1) for t in texts]
        return np.array(places)[codes]

    @cached_property
    def _by_text(self) -> dict[str, int]:
        return {text: place for place, text in enumerate((*self.categories, *self.others))}

    @cached_property
    def _by_key(self) -> dict[str | float, int]:
        """For values that another reader has changed: "007" to 7, "TRUE" to True, "NA" to NaN."""
        return {_key(text): place for text, place in reversed(self._by_text.items())}


def distinct_texts(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Return each row's place in a list of the column's distinct values, as text."""
    try:
        codes, values = pd.factorize(column)
    except TypeError:
        raise ValueError(
            f"Column {plain(column.name)!r} holds lists or other collections. Give one value a "
            "cell, or leave it out of columns=."
        ) from None
    return codes + 1, [MISSING, *map(text_of, values)]


def category_counts(column: pd.Series) -> pd.Series:
    """Count the rows of each value, in the values' order as text."""
    codes, texts = distinct_texts(column)
    counts = pd.Series(np.bincount(codes, minlength=len(texts)), texts).groupby(level=0).sum()
    return counts[counts > 0]


def _key(text: str) -> str | float:
    text = loosely(text)
    if text in MISSING_MARKS:
        return MISSING
    try:
        return float(text)
    except ValueError:
        return text


def _smoothing(sums: np.ndarray, shares: np.ndarray) -> float:
    """Return the empirical Bayes strength of the prior, by the method of moments.

    Pearson's χ² of the table (categories, classes) exceeds its degrees of freedom by as much as
    the categories' true shares differ.
    """
    counts = sums.sum(axis=1, keepdims=True)
    chi_square = ((sums - counts * shares) ** 2 / (counts * shares)).sum() / max(len(shares) - 1, 1)
    excess, pairs = chi_square - (len(sums) - 1), counts.sum() - len(sums)
    strength = pairs / excess - 1 if excess > 0 and pairs > 0 else MAX_SMOOTHING
    return float(np.clip(strength, MIN_SMOOTHING, MAX_SMOOTHING))


def _axes(departures: np.ndarray, target: Target) -> tuple[np.ndarray, tuple[str, ...]]:
    """Return the map (classes, scores) from departures to scores, and the scores' names."""
    outputs: Sequence[str] = target.outputs
    if len(outputs) <= MAX_SCORES:
        return np.eye(len(target.names))[:, -len(outputs) :], tuple(f"for {o}" for o in outputs)
    axes = np.linalg.eigh(departures.T @ departures).eigenvectors[:, : -MAX_SCORES - 1 : -1]
    return axes, tuple(str(number + 1) for number in range(MAX_SCORES))
