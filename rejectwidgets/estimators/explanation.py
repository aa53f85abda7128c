"""Each raw column's part in a rule's decisions, for any classifier."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rejectwidgets.analysis.decisions import Decisions
from rejectwidgets.analysis.reasons import rejection_kinds, runner_up, sentences, written
from rejectwidgets.core.labels import plain
from rejectwidgets.core.shapley import shapley_values
from rejectwidgets.data.background import choose_background
from rejectwidgets.data.columns import select_columns
from rejectwidgets.estimators.frames import as_fitted, reads_tables
from rejectwidgets.estimators.nesting import innermost
from rejectwidgets.estimators.reject_classifier import RejectClassifier
from rejectwidgets.estimators.rule_rows import read_rows, schema_of

if TYPE_CHECKING:
    from rejectwidgets.estimators.decision_rule import DecisionRule

N_REASONS = 3
N_BACKGROUNDS = 5  # for a mean over rows, where the error of a single one would not average out
NO_PART = 1e-9  # rounding noise
MOST_LETTERS = 40  # of a cell
# Log-odds need a floor under the probabilities. The second is for a model that counts votes, whose
# zeros would otherwise drown all else.
MIN_PROBABILITY, MIN_VOTE_SHARE = 1e-12, 1e-3


def with_background(rule: DecisionRule, rows: pd.DataFrame) -> DecisionRule:
    """Give a rule a background from some raw rows."""
    return replace(rule, background=choose_background(features(rule, rows)))


def features(rule: DecisionRule, rows: Any) -> pd.DataFrame:
    """Read the raw columns that the classifier sees."""
    return select_columns(read_rows(rule, rows, stakes=False), rule.columns)


def why_unexplained(rule: DecisionRule) -> str:
    """Say why a rule has no parts to give; empty where it has."""
    if rule.classifier is None:
        return (
            "This rule reads only scores, so no column has a part in its decisions. Give the model "
            "itself: Study(table, target, model=model)."
        )
    if rule.background is None:
        return (
            "This rule has no background rows to explain against. Take it from a study: "
            "Study(table, target, model=rule).model."
        )
    return ""


def log_odds_parts(rule: DecisionRule, rows: Any, decisions: Decisions) -> pd.DataFrame:
    """Return what each column adds to the log-odds of each decided label against its runner-up.

    `rows` are those of the decisions, or the first of them.
    """
    if cause := why_unexplained(rule):
        raise ValueError(cause)
    assert rule.background is not None
    rows, scoring = features(rule, rows), replace(rule, stakes=None)
    pool = _pool(scoring, rows, rule.background)
    floor = _floor(scoring.predictions(pool.iloc[len(rows) :]).proba)
    label, rival = decisions.cases.label, runner_up(decisions)

    def log_odds(row: np.ndarray, sources: np.ndarray) -> np.ndarray:
        # Priors add a constant to the log-odds, which has no part in a difference.
        proba, each = scoring.predictions(_hybrids(pool, sources)).proba, np.arange(len(row))
        return np.log(proba[each, label[row]].clip(floor) / proba[each, rival[row]].clip(floor))

    parts = shapley_values(log_odds, len(rows), len(rule.background), rows.shape[1])
    parts[np.abs(parts) < NO_PART] = 0
    return pd.DataFrame(parts, rows.index, pd.Index(rule.columns, tupleize_cols=False))


def rejection_shares(rule: DecisionRule, rejected: Any, accepted: Any) -> pd.Series:
    """Share out some rejections among the columns, stakes included, against accepted rows."""
    names = schema_of(rule).columns
    rejected, accepted = (select_columns(read_rows(rule, r), names) for r in (rejected, accepted))
    n = min(N_BACKGROUNDS, len(rejected), len(accepted))
    parts = [_rejection_parts(rule, rejected.iloc[k::n], accepted.iloc[k::n]) for k in range(n)]
    return pd.Series(np.vstack(parts).mean(axis=0), pd.Index(names, tupleize_cols=False))


def _rejection_parts(
    rule: DecisionRule, rejected: pd.DataFrame, accepted: pd.DataFrame
) -> np.ndarray:
    background = choose_background(accepted)
    pool = _pool(rule, rejected, background)

    def is_rejected(row: np.ndarray, sources: np.ndarray) -> np.ndarray:
        return rule.policy.apply(rule.predictions(_hybrids(pool, sources))).rejected.astype(float)

    return shapley_values(is_rejected, len(rejected), len(background), rejected.shape[1])


def _pool(rule: DecisionRule, rows: pd.DataFrame, background: pd.DataFrame) -> pd.DataFrame:
    # By column, as pandas 2.1 can't join tables whose dates differ in resolution.
    pairs = zip(rows.items(), background.items(), strict=True)
    columns = [pd.concat([own, typical], ignore_index=True) for (_, own), (_, typical) in pairs]
    pool = pd.DataFrame(dict(enumerate(columns))).set_axis(rows.columns, axis=1)
    return read_rows(rule, pool)  # which makes categories of them again, quick to copy


def _hybrids(pool: pd.DataFrame, sources: np.ndarray) -> pd.DataFrame:
    if (pool.dtypes == np.float64).all():  # at once, which is far quicker for a wide table
        cells = np.take_along_axis(pool.to_numpy(), sources, axis=0)
        return pd.DataFrame(cells, columns=pool.columns, copy=False)
    columns = {j: column.array.take(sources[:, j]) for j, (_, column) in enumerate(pool.items())}
    return pd.DataFrame(columns).set_axis(pool.columns, axis=1)


def _floor(proba: np.ndarray) -> float:
    if proba.all():
        return MIN_PROBABILITY
    return float(np.clip(proba[proba > 0].min() / 2, MIN_PROBABILITY, MIN_VOTE_SHARE))


def nearest_prototypes(
    rule: DecisionRule, row: pd.DataFrame, labels: Sequence[int]
) -> pd.DataFrame | None:
    """Return one row's nearest prototype of some classes, as raw rows; None for other models."""
    model = innermost(rule.classifier)
    if not isinstance(model, RejectClassifier):
        return None
    inputs = rule.inputs(row)
    inputs = as_fitted(model, inputs) if reads_tables(model) else inputs.to_numpy()
    found = model.prototypes_[model.nearest_prototypes(inputs)[0, list(labels)]]
    if rule.encoder is None:
        return pd.DataFrame(found, columns=pd.Index(rule.columns, tupleize_cols=False))
    return rule.encoder.inverse_transform(found)


def largest(parts: np.ndarray, most: int) -> np.ndarray:
    """Return the positions of a row's largest parts, either way, and of none that is 0."""
    order = np.argsort(-np.abs(parts), kind="stable")[:most]
    return order[parts[order] != 0]


def reason_table(
    rule: DecisionRule, rows: Any, decisions: Decisions, most: int | None = None
) -> pd.DataFrame:
    """Return the table of `DecisionRule.reasons`; with columns named for the first `most` rows."""
    columns = {"kind": rejection_kinds(decisions), "why": sentences(decisions)}
    if not why_unexplained(rule):
        top = _top_reasons(rule, features(rule, rows), decisions, most)
        columns |= {f"reason_{k + 1}": top[:, k] for k in range(N_REASONS)}
    return pd.DataFrame(columns, decisions.predictions.index, dtype=object)


def _top_reasons(
    rule: DecisionRule, rows: pd.DataFrame, decisions: Decisions, most: int | None
) -> np.ndarray:
    parts = log_odds_parts(rule, rows.iloc[:most], decisions).to_numpy()
    cells = rows.iloc[:most].astype(object).to_numpy()
    sides = decisions.classes[np.c_[decisions.cases.label, runner_up(decisions)]]
    units, top = units_of(rule), np.full((len(rows), N_REASONS), "", dtype=object)
    for i, row in enumerate(parts):
        for k, j in enumerate(largest(row, N_REASONS)):
            cell, side = cell_text(cells[i, j], units[j]), plain(sides[i, int(row[j] < 0)])
            top[i, k] = f"{rule.columns[j]} = {cell}: {written(abs(row[j]), 2)} toward {side!r}"
    return top


def units_of(rule: DecisionRule) -> list[str]:
    """Return the unit of each of the rule's columns; empty where it has none."""
    return [field.unit for field in schema_of(rule, stakes=False).fields]


def cell_text(value: Any, unit: str = "", digits: int = 6) -> str:
    """Write a cell briefly, as the user's file had it."""
    value = plain(value)
    if pd.api.types.is_scalar(value) and (pd.isna(value) or value == ""):
        return "(missing)"
    if isinstance(value, pd.Timestamp):
        return f"{value:%Y-%m-%d %H:%M}".removesuffix(" 00:00")
    if isinstance(value, int | float) and not isinstance(value, bool):
        if unit == "%":
            return f"{written(100 * value, digits)}%"
        return f"{written(value, digits)} {unit}".rstrip()
    words = " ".join(str(value).split())
    return words if len(words) <= MOST_LETTERS else f"{words[: MOST_LETTERS - 1]}…"
