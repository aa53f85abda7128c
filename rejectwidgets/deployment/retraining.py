"""A study of the answers so far, each weighted by the number of cases that it stands for."""

import math
import sqlite3
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import rel_entr
from sklearn.base import BaseEstimator

from rejectwidgets.analysis.predictions import OUTCOMES, WRONG
from rejectwidgets.columns.kinds import typed
from rejectwidgets.columns.table import Columns
from rejectwidgets.core.labels import listed
from rejectwidgets.data.frames import as_frame
from rejectwidgets.data.names import loosely, made_unique
from rejectwidgets.data.reading.origin import Origin
from rejectwidgets.data.values import text_of
from rejectwidgets.deployment import batches, cases
from rejectwidgets.deployment.answers import labels_of
from rejectwidgets.deployment.cases import ANSWER
from rejectwidgets.deployment.database import frame_of
from rejectwidgets.deployment.intake import batch_of_frame
from rejectwidgets.deployment.rules import Rules, in_use
from rejectwidgets.deployment.truth import known_truths
from rejectwidgets.estimators.fitting import Adapter, unfitted_copy
from rejectwidgets.notices import EstimateWarning, InputError, Notice, warn
from rejectwidgets.rule.decision_rule import DecisionRule
from rejectwidgets.study.confidence import calibrated_scores, with_rows_to_calibrate
from rejectwidgets.study.partition import CUTS_TO_TRAIN, CUTS_WHEN_FITTED, PARTS, Partition
from rejectwidgets.study.study import Study

_OWN_DIVISION = ("split", "folds", "time", "group")


def start_of_change(alarms: pd.DataFrame) -> str | int | None:
    """Return the batch at which the active alarms' change began; one on the risk knows best."""
    found = alarms[alarms["active"] & alarms["since"].notna()]
    on_answers = found[found["column"].isna() & (found["kind"] != "reject rate")]
    return next(iter((on_answers if len(on_answers) else found)["since"]), None)


def answered_cases(
    connection: sqlite3.Connection, rules: Rules, since: object
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the rows that stand for their batches; and the truth, weight and batch of each.

    `judges` marks those that may choose θ and judge the new rule: a fair sample of their batches
    and, where there is one, of the rule in use, which can't have been trained on its own cases.
    """
    first = 0 if since is None else batches.named(connection, since)["number"]
    about = known_truths(connection, first)
    if (n_unasked := about["weight"].isna().sum()) and n_unasked < len(about):
        cause = (
            f"{n_unasked:,} answers or outcomes are left out, as their cases were neither reviewed "
            "nor audited, and so are no random sample."
        )
        warn(EstimateWarning(Notice("unsampled answers", cause)))
    about = about[about["weight"].notna()].sort_values("case_number", ignore_index=True)
    if about["truth"].isna().all():
        start = "" if since is None else f" since batch {since}"
        raise ValueError(f"There are no answers to learn from{start}. Answer some of the queue.")
    known = frame_of(connection, "SELECT number, name, rule FROM batches").set_index("number")
    about = about.join(known, on="batch")
    about["truth"] = labels_of(connection, rules, about["batch"], about["truth"])
    is_fresh = about["rule"] >= in_use(connection)["number"]
    about["judges"] = about["sampled"] & is_fresh
    if not about["sampled"].all():
        cause = (
            f"The answers of {listed(about['name'][~about['sampled']].unique(), 3)} are no fair "
            "sample of their batches, so no θ is chosen and no guarantee certified on them."
        )
        remedy = "Decide with {audit}, and answer the whole queue."
        warn(EstimateWarning(Notice("few answers", cause, remedy, {"audit": None})))
    if about["sampled"].any() and not about["judges"].any():
        cause = (
            "The rule in use has no fair sample of answers yet. It is compared on earlier ones, "
            "which it may have been trained on."
        )
        warn(EstimateWarning(Notice("no fresh answers", cause)))
        about["judges"] = about["sampled"]
    return cases.read_rows(connection, about["case_number"]), about


def study_of(
    rule: DecisionRule,
    rows: pd.DataFrame,
    about: pd.DataFrame,
    table: object,
    target: Hashable,
    options: dict[str, Any],
) -> Study:
    """Make the study, with all that the rule's guarantee rests on."""
    trains = rule.classifier is not None or "model" in options
    if rule.of_confidence:  # an answer that is "none of these" is not right
        about = about.assign(truth=about["truth"].fillna(OUTCOMES[WRONG]))
    if rule.policy.review_value is not None and "reviewer" not in options:
        cause = (
            "The rule in use allows for its reviewer's errors, and this study has no such answers."
        )
        remedy = "Say in the costs how often reviewers err. Or name their column with {reviewer}."
        warn(EstimateWarning(Notice("no reviewer", cause, remedy, {"reviewer": None})))
    can_certify = about["judges"].any() and _prices_every_answer(rule, about)
    known = about[["truth", "weight", "name", "judges", "sampled"]].astype({"name": str})
    known = known.assign(judges=known["judges"] | (not known["judges"].any())).set_axis(rows.index)
    if table is not None:
        first_rows, first_known = _first_table(rule, table, target)
        rows, known = pd.concat([first_rows, rows]), pd.concat([first_known, known])
    label: Any = ANSWER if target is None else target
    rows = rows.loc[:, [name != label for name in rows.columns]]
    weight, batch, split = made_unique([label, *rows.columns, "weight", "batch", "part"])[-3:]
    defaults: dict[str, Any] = {
        "columns": rule.columns,
        "costs": rule.costs,
        "stakes": rule.policy.stakes,
        "positive": rule.policy.positive,
        "sample_weight": weight,
        "baseline": rule,
    }
    if "model" not in options:
        defaults["model"] = _untrained(rule.classifier) if trains else rule
    inherits = not any(key in options for key in ("group", "time"))
    sampling: dict[str, Any] = {
        key: getattr(rule, key) if inherits else options.get(key) for key in ("group", "time")
    }
    rows = _with_sampling_columns(rows, **sampling)
    added = known[["truth", "weight", "name"]].set_axis([label, weight, batch], axis=1)
    frame = _as_in_training(pd.concat([rows, added], axis=1), rule.schema)
    frame.attrs |= rows.attrs  # where their pictures are
    if any(options.get(name) is not None for name in _OWN_DIVISION):
        if can_certify:  # any row may then tune
            frame = frame[known["sampled"].to_numpy()]
        elif (asked := rule.threshold.constraint) is not None and asked.is_guarantee:
            raise ValueError(
                "These answers can't certify the rule's guarantee, however they are divided. Leave "
                "out split=, folds=, time= and group=, and it stays uncertified."
            )
    else:
        part = _parts(rows, known, trains, options.get("random_state", 0), **sampling)
        if "test" not in part:
            cause = (
                f"The {known['judges'].sum():,} answers and outcomes are too few, or of too few "
                "groups or times, to make a rule and to judge it."
            )
            raise InputError(Notice("few answers", cause, "Review more cases, or send outcomes."))
        if not can_certify:
            part[part == "tuning"] = "train" if trains else "test"
        frame = frame.assign(**{split: part})[pd.notna(part) & (trains | (part != "train"))]
        defaults["split"] = split
    state = Study(frame, label, **defaults | options | sampling).state
    if state.of_confidence and can_certify:  # to train a score again is to calibrate it again
        policy = replace(state.policy, threshold=None, review_value=None)
        dataset = with_rows_to_calibrate(replace(state.base, columns=rule.columns), policy)
        state = replace(state, base=dataset, policy=policy)
        state = state.with_fitted(calibrated_scores(dataset, policy))
    if trains and can_certify and rule.model.calibration is not None:
        state = state.with_calibration(rule.model.calibration.method)
    if rule.threshold.constraint is not None:
        state = state.with_standing_constraint(rule.threshold.constraint)
    return Study.from_state(state)


def _prices_every_answer(rule: DecisionRule, about: pd.DataFrame) -> bool:
    """A study has no class for "none of these", so it would miss those errors."""
    if not (n_others := int((about["judges"] & about["truth"].isna()).sum())):
        return True
    cause = f'{n_others:,} answers are "none of these", which a study leaves out of its figures.'
    asked = rule.threshold.constraint
    bounds_risk = asked is not None and asked.max_risk is not None
    remedy = "No bound on risk is certified without them. " if bounds_risk else ""
    remedy += "Train a new study on a table in which they have a class."
    warn(EstimateWarning(Notice("other classes", cause, remedy)))
    return not bounds_risk


def _with_sampling_columns(rows: pd.DataFrame, group: Hashable, time: Hashable) -> pd.DataFrame:
    """Batches keep the columns that the rule doesn't read as they were written: 7, 7.0 or "7"."""
    for argument, name in (("group", group), ("time", time)):
        if name is not None and (name not in rows.columns or rows[name].hasnans):
            cause = f"The rule was judged by the {argument} column {name!r}, which cases lack."
            remedy = "Send it with every case. To do without it, give {code}."
            code = {"code": f"{argument}=None"}
            raise InputError(Notice("sampling column", cause, remedy, code, name))
    rows = rows.copy()
    if group is not None and rows[group].dtype == object:
        rows[group] = rows[group].map(text_of)
    if time is not None:
        rows[time] = typed(rows[[time]])[time]
    return rows


def _parts(
    rows: pd.DataFrame,
    known: pd.DataFrame,
    trains: bool,
    seed: int | None,
    group: Hashable,
    time: Hashable,
) -> np.ndarray:
    """Name each row's part; None for an earlier row of a group that is held out."""
    judges, part = known["judges"].to_numpy(bool), np.zeros(len(known), dtype=int)
    # Stratified by weight too, so that each part gets its share of the few, heavy audits.
    strata = known[judges].assign(heavy=lambda each: each["weight"] > each["weight"].median())
    classes = strata.groupby(["truth", "heavy"], sort=False, dropna=False).ngroup().to_numpy()
    partition = Partition(group=group, time=time, split="")
    splitter = partition.splitter(rows[judges], classes)
    part[judges] = splitter.parts(CUTS_TO_TRAIN if trains else CUTS_WHEN_FITTED, seed)
    names = np.array(PARTS, dtype=object)[part]
    if group is not None and trains:
        seen = ~judges & rows[group].isin(rows[group][part > 0]).to_numpy()
        if seen.any():
            cause = f"{seen.sum():,} earlier rows don't train, as their groups tune or test."
            warn(EstimateWarning(Notice("held-out groups", cause, column=group)))
        names[seen] = None
    return names


def audits_to_certify(study: Study) -> int:
    """Return about how many more audits a guarantee takes, if some θ keeps half of its bounds."""
    asked, dataset = study.threshold.constraint, study.dataset
    assert asked is not None and dataset.weights is not None
    shares = {asked.max_risk: 1.0, asked.max_miss_rate: dataset.shares().get(asked.positive, 1.0)}
    needed = max(  # by Chernoff's bound
        -math.log(asked.delta) / rel_entr([b / 2, 1 - b / 2], [b, 1 - b]).sum() / share
        for b, share in shares.items()
        if b is not None
    )
    tuning = dataset.weights[dataset.parts["tuning"]]
    n_audits = int((tuning > 1).sum()) or len(tuning)  # with every outcome known, all count
    start, end = CUTS_TO_TRAIN if dataset.trains else CUTS_WHEN_FITTED
    tuned_share = 1.0 if dataset.folds else end - start
    return math.ceil(max(needed - n_audits, n_audits) / tuned_share)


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
    known = {"truth": truth, "weight": weight, "name": "table", "judges": False, "sampled": True}
    return rows, pd.DataFrame(known)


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
