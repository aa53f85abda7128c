"""The columns by which a study's rows are put into groups, to see who bears the decisions."""

from collections.abc import Hashable
from typing import Any

import pandas as pd

from rejectwidgets.analysis.groups import MOST_GROUPS
from rejectwidgets.core.labels import listed
from rejectwidgets.data.pictures import holds_pictures
from rejectwidgets.study.dataset import Dataset

Grouping = tuple[Hashable, ...]  # one column, or two that are crossed


def read_grouping(dataset: Dataset, by: Any) -> Grouping:
    """Check the name of a column, or of two."""
    columns = list(dataset.frame.columns)
    if not pd.api.types.is_hashable(by) and not isinstance(by, list):
        raise TypeError(f"by= names a column, or two to cross. Use some of {listed(columns)}.")
    several = isinstance(by, list | tuple) and by not in columns
    names = tuple(dict.fromkeys(by)) if several else (by,)
    if len(names) not in (1, 2):
        raise ValueError(f"by= names {len(names)} columns. Name one, or two to cross.")
    for name in names:
        if name not in columns:
            raise ValueError(f"by={name!r} is not a column. Use one of {listed(columns)}.")
    return names


def likely_groupings(dataset: Dataset) -> list[Grouping]:
    """Return the columns of few values; first those that no model reads, as they were kept."""
    frame = dataset.frame
    names = sorted(dataset.candidates, key=lambda name: name in dataset.columns)
    return [(name,) for name in names if _has_few_values(frame[name])]


def first_grouping(dataset: Dataset) -> Grouping | None:
    """Return a column of few values, else one of numbers or dates that is no score."""
    frame, is_scores = dataset.frame, dataset.source is None
    names = [name for name in dataset.candidates if (name in dataset.columns) != is_scores]
    ranges = [(n,) for n in names if frame[n].dtype.kind in "iufM" and frame[n].nunique() > 1]
    return next(iter(likely_groupings(dataset) + ranges), None)


def _has_few_values(column: pd.Series) -> bool:
    if holds_pictures(column):
        return False
    most = 2 if column.dtype.kind in "iufmM" else MOST_GROUPS
    return 1 < column.head(10_000).dropna().astype(str).nunique() <= most
