"""A confidence score: a number that may be infinite, as the logarithm of 0 is."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from rejectwidgets.columns.number import Number
from rejectwidgets.data.reading.origin import Origin


@dataclass(frozen=True, eq=False, kw_only=True)
class Score(Number):
    """Every cell reaches the model, which sends a gap or a stray value to review itself."""

    kind = "score"

    @classmethod
    def fit(cls, cells: pd.Series, origin: Origin, encodes: bool) -> Self:
        column, n_infinite = super().fit(cells, origin, encodes), int(np.isinf(cells).sum())
        assert column.profile is not None
        profile = replace(column.profile, range=column.profile.range + n_infinite)
        return replace(column, profile=profile, limits=None, runs_on=False)

    def check(self, cells: pd.Series) -> np.ndarray:
        return np.zeros(len(cells), np.int8)
