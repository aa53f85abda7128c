"""Find the category of the train rows that a new value stands for, whatever read it."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from datetime import date
from decimal import Decimal
from functools import cached_property, lru_cache
from hashlib import blake2b
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from rejectwidgets.core.labels import listed, plain
from rejectwidgets.data.names import loosely
from rejectwidgets.data.reading import dates, numbers
from rejectwidgets.data.reading.cells import tidy
from rejectwidgets.data.values import MISSING_MARKS, TRUTH, text_of

_DIGEST = re.compile("#[0-9a-f]{16}")


def is_mark(value: object) -> bool:
    """Tell whether a value is text that usually stands for a missing one."""
    return isinstance(value, str) and value.strip().lower() in MISSING_MARKS


@lru_cache(maxsize=2**16)
def digests_of(text: str) -> tuple[str, str]:
    """Return the digest of a value's text, and of what other readers leave of it: 7 of "007"."""
    loose = loosely(text)
    exact, loose = f"={text}", f"~{loose.lstrip('0') if loose.isdigit() else loose}"
    first, second = (f"#{blake2b(t.encode(), digest_size=8).hexdigest()}" for t in (exact, loose))
    return first, second


def digests(values: Sequence[Hashable]) -> list[str]:
    """Return a digest for each value: the loose one, unless another value shares that."""
    pairs = [digests_of(text_of(value)) for value in values]
    shared = Counter(loose for _, loose in pairs)
    return [exact if shared[loose] > 1 else loose for exact, loose in pairs]


def is_digest(value: object) -> bool:
    return isinstance(value, str) and bool(_DIGEST.fullmatch(value))


class Matcher:
    """A reader types a column by the cells of one file: "10 mg" comes as 10 from a file with no
    "placebo", "007" as 7, and "None" as missing. This undoes that.
    """

    def __init__(self, name: Hashable, values: Sequence[Hashable], had_missing: bool) -> None:
        self._name, self._values = name, values
        self._exact = {(type(value), value): value for value in values}
        marks = [str(value) for value in values if is_mark(value)]
        self.absent = None if had_missing or not marks else min(marks)

    def match(self, value: Any, unit: str = "") -> Any:
        """Return the category; None for a missing value; for an unseen one, its text.

        `unit` is the one that a reader took off a number.
        """
        value = plain(value)
        if isinstance(value, str | int | float) and (type(value), value) in self._exact:
            return value
        if isinstance(value, str):
            return self._match_text(tidy(value))
        if isinstance(value, date):
            found = self._by_meaning.get(pd.to_datetime(value, utc=True).tz_localize(None))
        elif isinstance(value, int | float | Decimal):
            found = self._by_meaning.get((_rounded(float(value)), unit))
        else:
            return self._match_text(text_of(value))
        if found and len(found) > 1:
            raise ValueError(
                f"Column {self._name!r} holds {value!r}, which may stand for any of "
                f"{listed(found)}. Give the column as text, or the file's path."
            )
        return found[0] if found else f"{text_of(value)} {unit}".strip()

    def _match_text(self, text: str) -> Any:
        for key in (text, loosely(text)):
            if key in self._by_text:
                return self._by_text[key]
        if is_mark(text):
            return self.absent
        if not self._by_meaning:
            return text
        keys: list[Any] = _quantities(text)
        if text[0].isalnum() and self._has_dates:
            keys += _moments([text])[0]
        found = {value for key in keys for value in self._by_meaning.get(key, ())}
        return found.pop() if len(found) == 1 else text

    @cached_property
    def _by_text(self) -> dict[str, Any]:
        texts = {tidy(text_of(value)): value for value in reversed(self._values)}
        found = {loosely(text): value for text, value in texts.items()} | texts
        return found | {"": self.absent}

    @cached_property
    def _by_meaning(self) -> dict[Any, list[Any]]:
        """The categories by each number and moment that a reader might make of them."""
        texts = [tidy(text_of(value)) for value in self._values]
        found = defaultdict(list)
        for value, text, moments in zip(self._values, texts, _moments(texts), strict=True):
            quantities = _quantities(text)
            for key in {*moments, *quantities, *((number, "") for number, _ in quantities)}:
                found[key].append(value)
        return dict(found)

    @cached_property
    def _has_dates(self) -> bool:
        return any(isinstance(key, pd.Timestamp) for key in self._by_meaning)


def _quantities(text: str) -> list[tuple[float, str]]:
    """Return the number and the unit that text gives, under each decimal mark that fits."""
    if text.lower() in TRUTH:
        return [(float(TRUTH[text.lower()]), "")]
    text = numbers.with_plain_signs(text)
    unit = numbers.unit_of(text)
    return [
        (_rounded(numbers.parse_one(text, mark, unit)), unit)
        for mark in ".,"
        if re.fullmatch(numbers.pattern(mark, unit), text)
    ]


def _rounded(number: float) -> float:
    return float(f"{number:.15g}")  # 7.3% and 0.073 differ in the last bit


def _moments(texts: list[str]) -> list[set[pd.Timestamp]]:
    cells = pa.array(texts, pa.string())
    if not dates.are_dates(cells).any():
        return [set() for _ in texts]
    readings = [dates.parse(cells, order) for order in dates.orders_shown(cells) or (True, False)]
    return [
        {pd.Timestamp(m) for m in row if not np.isnat(m)} for row in zip(*readings, strict=True)
    ]
