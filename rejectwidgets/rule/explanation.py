"""Each raw column's part in a rule's decisions, for any classifier."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from rejectwidgets.analysis.decisions import Decisions
from rejectwidgets.analysis.reasons import rejection_kinds, runner_up, sentences
from rejectwidgets.analysis.wording import written
from rejectwidgets.columns.background import hybrids, pooled, representative_rows
from rejectwidgets.columns.table import Columns
from rejectwidgets.core.labels import plain
from rejectwidgets.core.shapley import shapley_values
from rejectwidgets.notices import Notice
from rejectwidgets.rule.model import Classifier
from rejectwidgets.rule.predictor import Predictor

N_REASONS = 3
N_ACCEPTED = 16  # rows that a rejection is measured against
N_BACKGROUNDS = 5  # for a mean over rows, where the error of a single one would not average out
NO_PART = 1e-9  # rounding noise
MOST_LETTERS = 40  # of a cell
# Log-odds need a floor under the probabilities. The second is for a model that counts votes, whose
# zeros would otherwise drown all else.
MIN_PROBABILITY, MIN_VOTE_SHARE = 1e-12, 1e-3


def why_unexplained(predictor: Predictor) -> str:
    """Say why a rule has no parts to give; empty where it has."""
    if not isinstance(predictor.model, Classifier):
        cause = "This rule reads only scores, so no column has a part in its decisions."
        code = {"code": "Study(table, target, model=model)"}
        return str(Notice("unexplained", cause, "Give the model itself: {code}.", code))
    if predictor.background is None:
        cause = "This rule has no background rows to explain against."
        code = {"code": "Study(table, target, model=rule).model"}
        return str(Notice("unexplained", cause, "Take it from a study: {code}.", code))
    if predictor.typical is None:
        return "The model refuses a typical row. Let its encoder ignore unknown categories."
    return ""


def log_odds_parts(predictor: Predictor, rows: pd.DataFrame, decisions: Decisions) -> pd.DataFrame:
    """Return what each column adds to the log-odds of each decided label against its runner-up.

    `rows` were read, and are those of the decisions or the first of them. The result's
    ``attrs["start"]`` has a typical row's log-odds for the same labels, under the priors in use.
    """
    if cause := why_unexplained(predictor):
        raise ValueError(cause)
    assert predictor.background is not None
    rows, background = predictor.features(rows), predictor.background
    pool, typical = pooled(rows, background), predictor.predict(background).proba
    floor, logs = _floor(typical), np.log(typical.clip(_floor(typical))).mean(axis=0)
    label, rival = decisions.cases.label[: len(rows)], runner_up(decisions)[: len(rows)]

    def log_odds(row: np.ndarray, sources: np.ndarray) -> np.ndarray:
        proba = predictor.predict(hybrids(predictor.columns, pool, sources)).proba
        each = np.arange(len(row))
        return np.log(proba[each, label[row]].clip(floor) / proba[each, rival[row]].clip(floor))

    parts = shapley_values(log_odds, len(rows), len(background), rows.shape[1])
    parts[np.abs(parts) < NO_PART] = 0
    if decisions.priors is not None:  # they add a constant, which has no part in a difference
        logs += np.log((decisions.priors / decisions.predictions.sample_priors).clip(floor))
    explained = pd.DataFrame(parts, rows.index, rows.columns)
    explained.attrs["start"] = (logs[label] - logs[rival]).tolist()
    return explained


def rejection_shares(
    columns: Columns,
    decide: Callable[[pd.DataFrame], Decisions],
    rejected: pd.DataFrame,
    accepted: pd.DataFrame,
) -> pd.Series:
    """Share out some rejections among the columns, stakes included, against accepted rows."""
    rejected, accepted = columns.read(rejected), columns.read(accepted)

    def parts(rows: pd.DataFrame, background: pd.DataFrame) -> np.ndarray:
        pool = pooled(rows, background)
        return shapley_values(
            lambda _, sources: decide(hybrids(columns, pool, sources)).rejected.astype(float),
            len(rows),
            len(background),
            rows.shape[1],
        )

    n = min(N_BACKGROUNDS, len(rejected), len(accepted))
    backgrounds = (representative_rows(accepted.iloc[k::n], N_ACCEPTED) for k in range(n))
    found = [parts(rejected.iloc[k::n], background) for k, background in enumerate(backgrounds)]
    return pd.Series(np.vstack(found).mean(axis=0), rejected.columns)


def _floor(proba: np.ndarray) -> float:
    if proba.all():
        return MIN_PROBABILITY
    return float(np.clip(proba[proba > 0].min() / 2, MIN_PROBABILITY, MIN_VOTE_SHARE))


def largest(parts: np.ndarray, most: int) -> np.ndarray:
    """Return the positions of a row's largest parts, either way, and of none that is 0."""
    order = np.argsort(-np.abs(parts), kind="stable")[:most]
    return order[parts[order] != 0]


def reason_table(
    predictor: Predictor, rows: pd.DataFrame, decisions: Decisions, most: int | None = None
) -> pd.DataFrame:
    """Return the table of `DecisionRule.reasons`; with columns named for the first `most` rows."""
    columns = {"kind": rejection_kinds(decisions), "why": sentences(decisions)}
    if not why_unexplained(predictor):
        top = _top_reasons(predictor, predictor.features(rows), decisions, most)
        columns |= {f"reason_{k + 1}": top[:, k] for k in range(N_REASONS)}
    return pd.DataFrame(columns, decisions.predictions.index, dtype=object)


def _top_reasons(
    predictor: Predictor, rows: pd.DataFrame, decisions: Decisions, most: int | None
) -> np.ndarray:
    parts = log_odds_parts(predictor, rows.iloc[:most], decisions).to_numpy()
    cells = rows.iloc[:most].astype(object).to_numpy()
    sides = decisions.classes[np.c_[decisions.cases.label, runner_up(decisions)]]
    columns, top = predictor.columns.columns, np.full((len(rows), N_REASONS), "", dtype=object)
    for i, row in enumerate(parts):
        for k, j in enumerate(largest(row, N_REASONS)):
            cell, side = cell_text(cells[i, j], columns[j].unit), plain(sides[i, int(row[j] < 0)])
            top[i, k] = f"{columns[j].name} = {cell}: {written(abs(row[j]), 2)} toward {side!r}"
    return top


def cell_text(value: object, unit: str = "", digits: int = 6) -> str:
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
