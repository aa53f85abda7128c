"""A study of the answers so far, each weighted by the number of cases that it stands for."""

import sqlite3
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from rejectwidgets.columns.table import Columns
from rejectwidgets.core.labels import listed
from rejectwidgets.core.splits import Splitter
from rejectwidgets.data.frames import as_frame
from rejectwidgets.data.names import loosely, made_unique
from rejectwidgets.data.reading.origin import Origin
from rejectwidgets.deployment import batches, cases
from rejectwidgets.deployment.answers import labels_of
from rejectwidgets.deployment.cases import ANSWER
from rejectwidgets.deployment.database import frame_of, one
from rejectwidgets.deployment.intake import batch_of_frame
from rejectwidgets.deployment.rules import Rules, in_use
from rejectwidgets.deployment.truth import known_truths
from rejectwidgets.estimators.fitting import Adapter, unfitted_copy
from rejectwidgets.notices import EstimateWarning, Notice, warn
from rejectwidgets.rule.decision_rule import DecisionRule
from rejectwidgets.study.partition import CUTS_TO_TRAIN, CUTS_WHEN_FITTED, PARTS
from rejectwidgets.study.study import Study

_OWN_DIVISION = ("split", "folds", "time", "group")


def answered_cases(
    connection: sqlite3.Connection, rules: Rules, since: object
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the rows that stand for their batches; and the truth, weight and batch of each.

    `fresh` marks the cases of the rule in use, which it can't have been trained on.
    """
    first = 0 if since is None else batches.named(connection, since)["number"]
    known = known_truths(connection, first)
    query = "SELECT number AS batch, name, rule >= ? AS fresh FROM batches"
    named = frame_of(connection, query, in_use(connection)["number"])
    about = known.dropna(subset=["truth", "weight"]).merge(named)
    if about.empty:
        raise ValueError("There are no answers to learn from. Answer some of the queue first.")
    _warn_of_gaps(connection, known, len(about), about["weight"].sum())
    about["truth"] = labels_of(connection, rules, about["batch"], about["truth"])
    return cases.read_rows(connection, about["case_number"]), about


def study_of(
    rule: DecisionRule,
    rows: pd.DataFrame,
    about: pd.DataFrame,
    table: object,
    target: Hashable,
    options: dict[str, Any],
) -> Study:
    """Make the study. It is judged on fresh answers, so the rule in use is a fair baseline."""
    if not about["fresh"].any():
        cause = (
            "No case of the rule in use has an answer yet. It is compared on earlier ones, which "
            "it may have been trained on."
        )
        warn(EstimateWarning(Notice("no fresh answers", cause)))
        about = about.assign(fresh=True)
    trains = rule.classifier is not None or "model" in options
    fresh, part = about["fresh"].to_numpy(bool), np.zeros(len(about), dtype=int)
    # Stratified by weight too, so that each part gets its share of the few, heavy audits.
    strata = about[fresh].assign(heavy=about["weight"] > about["weight"].median())
    splitter = Splitter(strata.groupby(["truth", "heavy"], sort=False).ngroup().to_numpy())
    cuts = CUTS_TO_TRAIN if trains else CUTS_WHEN_FITTED
    part[fresh] = splitter.parts(cuts, options.get("random_state", 0))
    known = about[["truth", "weight", "name"]].assign(part=np.array(PARTS)[part])
    known = known.astype({"name": str}).set_axis(rows.index)
    if table is not None:
        first_rows, first_known = _first_table(rule, table, target)
        rows, known = pd.concat([first_rows, rows]), pd.concat([first_known, known])

    label: Any = ANSWER if target is None else target
    rows = rows.loc[:, [name != label for name in rows.columns]]
    weight, batch, split = made_unique([label, *rows.columns, "weight", "batch", "part"])[-3:]
    frame = pd.concat([rows, known.set_axis([label, weight, batch, split], axis=1)], axis=1)
    frame = _as_in_training(frame, rule.schema)
    if not trains:  # the rule's own columns are scores, so only its θ can be learned again
        frame = frame[frame[split] != PARTS[0]]
    defaults = {
        "costs": rule.costs,
        "stakes": rule.policy.stakes,
        "sample_weight": weight,
        "baseline": rule,
    }
    if not any(options.get(name) is not None for name in _OWN_DIVISION):
        defaults["split"] = split
    if "model" not in options:
        defaults["model"] = _untrained(rule.classifier) if trains else rule
    state = Study(frame, label, **{"columns": rule.columns, **defaults, **options}).state
    if trains and rule.model.calibration is not None:
        state = state.with_calibration(rule.model.calibration.method)
    if rule.threshold.constraint is not None:
        state = state.with_standing_constraint(rule.threshold.constraint)
    return Study.from_state(state)


def _warn_of_gaps(
    connection: sqlite3.Connection, known: pd.DataFrame, n_used: int, covered: float
) -> None:
    n_answers = known["truth"].count()
    if n_answers > n_used:
        cause = (
            f"{n_answers - n_used:,} answers are left out: their cases were neither rejected nor "
            "audited, so they are no random sample."
        )
        warn(EstimateWarning(Notice("unsampled answers", cause)))
    query = "SELECT cases FROM batches WHERE number = ?"
    n_cases = sum(one(connection, query, batch) for batch in known["batch"].unique().tolist())
    if covered < 0.9 * n_cases:
        cause = (
            f"The answers stand for only {covered / n_cases:.0%} of their batches' cases: in some, "
            "no audit or no rejection has an answer. So the study's figures may mislead."
        )
        remedy = "Decide with {audit}, and answer the whole queue."
        warn(EstimateWarning(Notice("few answers", cause, remedy, {"audit": None})))


def _first_table(
    rule: DecisionRule, table: object, target: Hashable
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Its rows only train, and each counts as one case, under the priors in use."""
    table = as_frame(table)
    if not isinstance(table, pd.DataFrame):
        raise TypeError(f"The table is a {type(table).__name__}. Give a DataFrame or a path.")
    if target not in list(table.columns):
        raise ValueError(
            f"target is {target!r}. Name the table's column of true classes, from "
            f"{listed(table.columns, 20)}."
        )
    rows = batch_of_frame(rule, table, None)
    rows.index = pd.Index([f"table {name}" for name in table.index], name="case")
    truth, weight = rows[target], 1.0
    if (priors := rule.policy.priors) and (learned := rule.policy.sample_priors):
        ratios = {label: priors[label] / learned[label] for label in priors}
        weight = truth.astype(object).map(ratios).fillna(1.0)
    return rows, pd.DataFrame({"truth": truth, "weight": weight, "name": "table", "part": PARTS[0]})


def _as_in_training(frame: pd.DataFrame, schema: Columns) -> pd.DataFrame:
    """Restore what storing lost, so that the new rule reads files as the old one does."""
    fields = {field.name: field for field in schema}
    for place, (name, column) in enumerate(frame.items()):
        if name in fields and fields[name].kind == "category":
            as_category = fields[name].dtype.endswith("category") or column.dtype.kind in "if"
            frame.isetitem(place, column.astype("category" if as_category else object))
    marks = sorted({mark for field in schema for mark in field.marks})
    units = {loosely(field.name): field.unit for field in schema if field.unit}
    Origin(missing=marks, units=units).keep_with(frame)
    return frame


def _untrained(classifier: BaseEstimator) -> BaseEstimator:
    return unfitted_copy(classifier.estimator if isinstance(classifier, Adapter) else classifier)
