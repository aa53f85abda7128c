"""A rule's columns as a document, and back. A column's keys are the fields of its class."""

from dataclasses import asdict, fields
from typing import Any

import numpy as np

from rejectwidgets.columns.category import Category
from rejectwidgets.columns.column import Column
from rejectwidgets.columns.kinds import KINDS
from rejectwidgets.columns.profile import Profile
from rejectwidgets.columns.score import Score
from rejectwidgets.columns.table import Columns
from rejectwidgets.columns.text import Text
from rejectwidgets.storage.archive import Document
from rejectwidgets.storage.values import read_value, write_names, write_value

_FLAGS = ("encodes", "keep_nan", "positional")


def write_columns(columns: Columns) -> Document:
    flags = {flag: getattr(columns, flag) for flag in _FLAGS}
    return {"columns": list(map(_write_column, columns)), **flags}


def read_columns(saved: Document) -> Columns:
    flags = (bool(saved[flag]) for flag in _FLAGS)
    return Columns(tuple(map(_read_column, saved["columns"])), *flags)


def _write_column(column: Column) -> Document:
    saved = {field.name: getattr(column, field.name) for field in fields(column)}
    if isinstance(column, Category):
        saved["values"] = write_value(list(column.values))
    profile = column.profile and asdict(column.profile)
    return saved | {"name": write_names([column.name])[0], "kind": column.kind, "profile": profile}


def _read_column(saved: Document) -> Column:
    kind = {kind.kind: kind for kind in (*KINDS, Score, Column)}.get(saved["kind"])
    if kind is None:
        raise ValueError(f"column {saved['name']!r} is of the unknown kind {saved['kind']!r}")
    values = _tuples({key: value for key, value in saved.items() if key != "kind"})
    if "values" in values:
        values["values"] = tuple(map(read_value, values["values"]))
    values["profile"] = saved["profile"] and Profile(**_tuples(saved["profile"]))
    column = kind(**values)
    if not _is_whole(column):
        raise ValueError(f"the parts of column {column.name!r} don't fit each other")
    return column


def _tuples(saved: Document) -> Document:
    return {key: tuple(v) if isinstance(v, list) else v for key, v in saved.items()}


def _is_whole(column: Column) -> bool:
    def has_shape(array: Any, *shape: int) -> bool:
        return np.shape(array) == shape and bool(np.isfinite(np.array(array, float)).all())

    if isinstance(column, Category):
        size, width = len(column.one_hot + column.others), len(column.score_names)
        profiled = not column.profile or len(column.profile.counts) == len(column.values) + 2
        return profiled and (has_shape(column.scores, size, width) if width else not column.scores)
    if isinstance(column, Text):
        size, width = len(set(column.terms)), len(column.score_names)
        return has_shape(column.idf, size) and has_shape(column.coefficients, size, width)
    return has_shape(getattr(column, "fill", 0.0))
