"""How raw rows reach a rule: from a path, from any library's table, or from Dask."""

from __future__ import annotations

import warnings
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from rejectwidgets.data.columns import select_columns
from rejectwidgets.data.frames import as_frame, is_path
from rejectwidgets.data.schema import Schema
from rejectwidgets.estimators.reject_classifier import RejectClassifier

if TYPE_CHECKING:
    from rejectwidgets.estimators.decision_rule import DecisionRule


def with_schema(rule: DecisionRule, train: pd.DataFrame, weights: Any = None) -> DecisionRule:
    """Return the rule with the schema of its train rows: of its columns, and of its stakes."""
    inputs = Schema.fit(select_columns(train, rule.columns), parse_text=rule.encoder is not None)
    others = [name for name in {*(rule.stakes or {}).values()} if name not in rule.columns]
    stakes = Schema.fit(select_columns(train, sorted(others, key=str)))
    schema = Schema(inputs.fields + stakes.fields)
    return replace(rule, schema=schema if weights is None else schema.weighted(train, weights))


def schema_of(rule: DecisionRule, *, stakes: bool = True) -> Schema:
    """Return the schema of all that a rule reads; for one without, the kinds of its columns."""
    schema = rule.schema
    if schema is None:
        features = () if rule.encoder is None else rule.encoder.features
        schema = Schema.of_kinds({feature.name: feature.kind for feature in features})
    return schema.of_columns([*rule.columns, *((rule.stakes or {}).values() if stakes else ())])


def knows_kinds(rule: DecisionRule) -> bool:
    """Tell whether it is known what each column holds: not of a bare model of another library."""
    takes_numbers = rule.classifier is None or isinstance(rule.classifier, RejectClassifier)
    return takes_numbers or rule.schema is not None or rule.encoder is not None


def read_rows(rule: DecisionRule, rows: Any, *, stakes: bool = True) -> Any:
    """Read rows by the rule's schema. A rule without one takes a table as it comes."""
    if rule.schema is None and not (is_path(rows) and knows_kinds(rule)):
        return as_frame(rows)
    if isinstance(rows, pd.Series) and len(rule.columns) == 1:
        rows = rows.to_frame(rule.columns[0])
    return schema_of(rule, stakes=stakes).read(rows)


def checked_rows(rule: DecisionRule, rows: Any, *, stakes: bool = True) -> Any:
    """As `read_rows`, with a warning for each column that is unlike the train rows."""
    rows = read_rows(rule, rows, stakes=stakes)
    if rule.schema is not None:
        schema = schema_of(rule, stakes=stakes)
        for departure in schema.departures(schema.count(rows), len(rows)):
            warnings.warn(departure.message, stacklevel=3)
    return rows


def decide_partitions(rule: DecisionRule, rows: Any) -> Any:
    """Return the lazy decisions of a Dask DataFrame."""
    from dask.dataframe.utils import make_meta  # an optional dependency

    decide = partial(_decide_partition, rule)  # as an argument, Dask would take the rule apart
    return rows.map_partitions(decide, meta=decide(make_meta(rows)))


def _decide_partition(rule: DecisionRule, rows: pd.DataFrame) -> pd.DataFrame:
    """The labels of an empty partition need the dtype that the others have."""
    return rule.decide(rows).astype({"label": pd.Series(rule.classes_).dtype})
