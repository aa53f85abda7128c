"""Categories: one-hot columns for the common ones, and a target encoding where there are many."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import compress
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rejectwidgets.columns.column import Cell, learns_gaps
from rejectwidgets.columns.matching import Matcher, digests, digests_of, is_digest, is_mark
from rejectwidgets.columns.profile import Profile
from rejectwidgets.columns.rarity import FEW_ROWS, is_rare
from rejectwidgets.columns.target import Target
from rejectwidgets.columns.target_encoding import target_scores
from rejectwidgets.columns.words import ORDERED, STAND_IN, Words, dtype_of, factorized
from rejectwidgets.core.labels import listed, plain
from rejectwidgets.data.reading.origin import Origin
from rejectwidgets.data.values import text_of

MANY_VALUES = 50  # a column with more may name customers or shops
COMMON_SHARE = 0.01  # so of such a column, a value that fills less is kept only as a digest
FEWEST_OF_MANY = 3  # and one in fewer rows not at all
MAX_ONE_HOT = 16  # for one raw column
ONE_HOT_BUDGET = 200  # for all of them


@dataclass(frozen=True, eq=False, kw_only=True)
class Category(Words):
    """A rare value is not kept, and so is unseen. One of many uncommon values is kept as a digest.

    With no `values`, the column is not checked. The encoding goes by the values' text, which is
    empty for a gap.
    """

    values: tuple[Hashable, ...] = ()
    one_hot: tuple[str, ...] = ()  # those with a column of their own
    others: tuple[str, ...] = ()
    scores: np.ndarray | None = None  # for each of both
    score_names: tuple[str, ...] = ()
    kind = "category"
    faults = ("missing", "unseen")

    @classmethod
    def recognises(cls, cells: pd.Series) -> bool:
        return True

    @classmethod
    def fit(cls, cells: pd.Series, origin: Origin, encodes: bool) -> Self:
        codes, values = factorized(cells)
        n_missing, *each = np.bincount(codes + 1, minlength=len(values) + 1).tolist()
        counts = np.array(each, dtype=int)
        n_blank = n_missing + int(counts[[is_mark(value) for value in values]].sum())
        has_many = np.count_nonzero(counts) > MANY_VALUES
        if encodes:
            kept = counts >= FEWEST_OF_MANY if has_many else ~is_rare(counts, len(cells))
        else:  # the model holds them itself, unless they are ids; a booster goes by their order
            are_ids = len(values) > max(MANY_VALUES, (len(cells) - n_blank) / 2)
            kept = np.full(len(values), isinstance(cells.dtype, pd.CategoricalDtype) or not are_ids)
        names = [plain(value) for value in compress(values, kept)]
        if encodes and has_many:
            are_common = counts[kept] >= max(COMMON_SHARE * len(cells), FEW_ROWS)
            names = [
                n if c else d for n, d, c in zip(names, digests(names), are_common, strict=True)
            ]
        profile = Profile(
            n_rows=len(cells),
            missing=n_blank,
            unseen=int(counts[~kept | (counts == 1)].sum()),
            counts=(*counts[kept].tolist(), int(counts[~kept].sum()), n_missing),
        )
        return cls(
            name=plain(cells.name),
            dtype=dtype_of(cells),
            marks=tuple(mark for mark in origin.missing if mark not in values),
            has_gaps=learns_gaps(n_missing, len(cells), encodes),
            profile=profile,
            values=tuple(names),
        )

    @cached_property
    def _matcher(self) -> Matcher:
        had_missing = self.profile.counts[-1] > 0 if self.profile else self.has_gaps
        return Matcher(self.name, [v for v in self.values if not is_digest(v)], had_missing)

    def _match(self, value: object, unit: str) -> object:
        return self._matcher.match(value, unit)

    def _spread(self, values: list[object], codes: np.ndarray) -> ArrayLike:
        merged, distinct = pd.factorize(np.fromiter(values, object, len(values)))
        make = _dtype_of if len(distinct) <= MAX_ONE_HOT else _dtype_of.__wrapped__
        return pd.Categorical.from_codes(merged[codes], dtype=make(*distinct), validate=False)

    def _places(self, cells: pd.Series) -> np.ndarray:
        """Return each row's place among the values, and then unseen, and then missing."""
        (codes, distinct), size = factorized(cells), len(self.values)
        places = [self._place.get(value, size) for value in distinct]
        for k in np.flatnonzero(np.equal(places, size)) if self._has_digests else ():
            exact, loose = digests_of(text_of(distinct[k]))
            places[k] = self._place.get(exact, self._place.get(loose, size))
        return np.array([*places, size + 1])[codes]

    @cached_property
    def _has_digests(self) -> bool:
        return any(map(is_digest, self.values))

    @cached_property
    def _place(self) -> dict[Hashable, int]:
        return {value: place for place, value in enumerate(self.values)}

    def restore(self, cells: pd.Series) -> pd.Series:
        is_categorical = self.dtype in ("category", ORDERED)
        if not (is_categorical or self.dtype.startswith(("period", "interval"))):
            return super().restore(cells)
        if not is_categorical:  # a value that is not kept was read as text
            return cells.astype(object).astype(self.dtype)
        dtype = pd.CategoricalDtype(list(self.values), ordered=self.dtype == ORDERED)
        places = self._places(cells)
        codes = np.where(places < len(self.values), places, -1)
        return pd.Series(pd.Categorical.from_codes(codes, dtype=dtype), cells.index)

    @cached_property
    def _cells(self) -> np.ndarray:
        """The `Cell` of each place."""
        counts = self.profile.counts[:-2] if self.profile else [1] * len(self.values)
        unseen = Cell.UNSEEN if self.values else Cell.IGNORED
        used = [Cell.KNOWN if count else Cell.UNSEEN for count in counts]
        return np.array([*used, unseen, self._blank()], np.int8)

    def check(self, cells: pd.Series) -> np.ndarray:
        return self._cells[self._places(cells)]

    def histogram(self, cells: pd.Series) -> np.ndarray:
        return np.bincount(self._places(cells), minlength=len(self.values) + 2)

    def count(self, cells: pd.Series) -> tuple[int, int, int]:
        counts = self.histogram(cells)
        return int(counts[self._blanks].sum()), int(counts[self._cells == Cell.UNSEEN].sum()), 0

    @cached_property
    def _blanks(self) -> np.ndarray:
        return np.array([*map(is_mark, self.values), False, True])

    def extent(self) -> str:
        known = zip(self.values, self._cells, strict=False)
        values = [value for value, cell in known if cell == Cell.KNOWN]
        return f"{len(values):,} values" if self._has_digests else listed(values, 5)

    def keys(self, cells: pd.Series) -> np.ndarray:
        places = self._places(cells)
        return np.where(places > len(self.values), np.nan, places)

    def typical_keys(self) -> np.ndarray:
        counts = np.array(self.profile.counts[:-2] if self.profile else [], dtype=int)
        if self.profile and not counts.any():
            return np.array([len(self.values)], dtype=float)
        return np.repeat(np.arange(len(counts), dtype=float), counts)

    def from_keys(self, keys: np.ndarray) -> ArrayLike:
        values = np.fromiter([*self.values, STAND_IN, None], object)
        return values[np.nan_to_num(keys, nan=-1).astype(int)]

    @cached_property
    def text_counts(self) -> pd.Series:
        """The train rows of each value that is kept, in the order of their texts."""
        assert self.profile is not None
        *counts, _, n_missing = self.profile.counts
        texts = [*map(text_of, self.values), ""]
        totals = pd.Series([*counts, n_missing * self.has_gaps], texts).groupby(level=0).sum()
        return totals[totals > 0]

    def with_encoding(
        self, cells: pd.Series, target: Target, max_one_hot: int, keep_nan: bool
    ) -> tuple[Self, np.ndarray]:
        """Give a column to every category or, if they are too many, to those of a large share."""
        counts = self.text_counts
        has_column = (counts * max_one_hot > len(cells)) | (len(counts) <= max_one_hot)
        if len(counts) == 2:  # the rarer one's column says all
            has_column = counts.index != counts.idxmax()
        one_hot, others = tuple(counts.index[has_column]), tuple(counts.index[~has_column])
        column = replace(self, one_hot=one_hot, others=others)
        if len(others) < 2:
            return column, column.encode(cells, keep_nan)
        slots = column._slots[column._places(cells)]
        scores, names, cross_fitted = target_scores(slots, len(counts), target)
        block = np.hstack([column.encode(cells, keep_nan), cross_fitted])
        return replace(column, scores=scores, score_names=names), block

    @cached_property
    def _slots(self) -> np.ndarray:
        """For each place, its position in `one_hot` and then `others`, or −1."""
        slots = {text: slot for slot, text in enumerate((*self.one_hot, *self.others))}
        return np.array([*(slots.get(text_of(v), -1) for v in self.values), -1, slots.get("", -1)])

    def titles(self, name: str) -> list[str]:
        one_hot = [f"{name} = {text or '(missing)'}" for text in self.one_hot]
        return [*one_hot, *(f"{name} (score {score})" for score in self.score_names)]

    def encode(self, cells: pd.Series, keep_nan: bool) -> np.ndarray:
        slots = self._slots[self._places(cells)]
        one_hot = (np.arange(len(self.one_hot))[:, None] == slots).T  # as the table lies
        if self.scores is None:
            return one_hot
        return np.hstack([one_hot, self.scores[slots] * (slots >= 0)[:, None]])


@lru_cache(maxsize=4096, typed=True)
def _dtype_of(*values: Hashable) -> pd.CategoricalDtype:
    """Rows that come one at a time repeat their values, and pandas is slow to make a dtype."""
    return pd.CategoricalDtype(pd.Index(np.fromiter(values, object, len(values)), object))


def most_one_hot(columns: Iterable[Category]) -> int:
    """Return the most categories that a column may have one-hot encoded, within the budget."""
    counts = [column.text_counts.to_numpy() for column in columns]
    shares = [one / one.sum() for one in counts if len(one) > 2]
    for most in range(MAX_ONE_HOT, 2, -1):
        widths = (len(one) if len(one) <= most else (one * most > 1).sum() for one in shares)
        if sum(widths) <= ONE_HOT_BUDGET:
            return most
    return 2
