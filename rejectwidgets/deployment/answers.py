"""Record the true labels that people give."""

import sqlite3
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rejectwidgets.core.labels import listed, plain
from rejectwidgets.core.rule import incurred
from rejectwidgets.data.names import loosely
from rejectwidgets.data.values import text_of
from rejectwidgets.deployment import cases
from rejectwidgets.deployment.batches import STAKE
from rejectwidgets.deployment.database import frame_of, now, one
from rejectwidgets.deployment.rules import Rules
from rejectwidgets.rule.decision_rule import DecisionRule


@dataclass(frozen=True)
class Receipt:
    """How many answers were `new`, `corrected` an earlier one, were `unchanged`, or `blank`."""

    new: int = 0
    corrected: int = 0
    unchanged: int = 0
    blank: int = 0


def record(
    connection: sqlite3.Connection, rules: Rules, answers: pd.Series, reviewer: str | None
) -> Receipt:
    """Record labels by case id: all of them or, where one is at fault, none."""
    blank = answers.isna().to_numpy() | (answers.astype(str).str.strip() == "").to_numpy()
    answers = answers[~blank]
    if answers.empty:
        return Receipt(blank=int(blank.sum()))
    numbers = _case_numbers(connection, answers.index)
    answered = cases.read_decisions(connection, numbers).assign(
        id=answers.index.to_numpy(object), answer=answers.to_numpy(object)
    )
    outcomes = pd.concat(
        _outcomes(rules.of_batch(connection, int(batch)), part)
        for batch, part in answered.groupby("batch")
    )
    outcomes = _without_repeats(outcomes)
    query = "SELECT truth FROM outcomes WHERE case_number = ?"
    earlier = np.array([one(connection, query, n) for n in outcomes.index.tolist()], dtype=object)
    unchanged = earlier == outcomes["truth"].to_numpy(object)
    _write(connection, outcomes[~unchanged], reviewer)
    n_new, n_unchanged = int(pd.isna(earlier).sum()), int(unchanged.sum())
    return Receipt(n_new, len(outcomes) - n_new - n_unchanged, n_unchanged, int(blank.sum()))


def withdraw(connection: sqlite3.Connection, case: int, reviewer: str | None) -> None:
    """Leave a case unanswered, and so back in the queue. Its history stays."""
    connection.execute(
        "INSERT INTO answers (case_number, reviewer, recorded) VALUES (?, ?, ?)",
        (case, reviewer, now()),
    )
    connection.execute("DELETE FROM outcomes WHERE case_number = ?", (case,))
    connection.execute("UPDATE queue SET waiting = 1 WHERE case_number = ?", (case,))


def history(connection: sqlite3.Connection, rules: Rules) -> pd.DataFrame:
    """Return every answer ever given, in order, on the cases' ids."""
    log = frame_of(
        connection,
        """SELECT case_number, batches.number AS batch_number, name AS batch, label, reviewer,
            recorded
        FROM answers JOIN batches ON batches.number = (
            SELECT batch FROM chunks WHERE first_case <= case_number ORDER BY first_case DESC
        ) ORDER BY answers.number""",
    )
    log["label"] = labels_of(connection, rules, log.pop("batch_number"), log["label"])
    numbers = log.pop("case_number")
    log["latest"] = ~numbers.duplicated(keep="last")
    return log.set_axis(cases.read_rows(connection, numbers).index)


def labels_of(
    connection: sqlite3.Connection, rules: Rules, batches: pd.Series, texts: pd.Series
) -> pd.Series:
    """Turn stored labels back into the classes of the rules that decided those batches."""
    classes = {
        str(label): plain(label)
        for batch in batches.unique().tolist()
        for label in rules.of_batch(connection, batch).classes_
    }
    return pd.Series([classes.get(text) for text in texts], texts.index)


def _case_numbers(connection: sqlite3.Connection, index: pd.Index) -> list[int]:
    ids = cases.id_texts(index)
    # An id like a formula was written behind an apostrophe, and pandas may have made 17 into 17.0.
    numbers = [
        cases.number_of(connection, case)
        or cases.number_of(connection, case.removeprefix("'").removesuffix(".0"))
        for case in ids
    ]
    if unknown := [case for case, number in zip(ids, numbers, strict=True) if number is None]:
        raise ValueError(
            f"No case has the id {listed(unknown, 5)}, so nothing was recorded. Use the ids of the "
            "queue. If a spreadsheet changed them, as 007 to 7 or 1023 to 1,023, use xlsx."
        )
    return numbers


def _outcomes(rule: DecisionRule, answered: pd.DataFrame) -> pd.DataFrame:
    """Price the answers to some cases of one batch."""
    classes = rule.classes_
    found = list(map(_class_finder(classes), answered["answer"]))
    if None in found:
        case = answered.iloc[found.index(None)]
        raise ValueError(
            f"The answer for case {plain(case['id'])!r} is {plain(case['answer'])!r}, which is "
            f"none of the classes {listed(classes)}. Nothing was recorded. Correct it, or leave "
            "it blank."
        )
    truth, label = np.array(found), answered["label"].to_numpy()
    stakes = None
    if rule.policy.stakes:
        stakes = answered[[f"{STAKE}{k}" for k in range(len(classes))]].to_numpy()
    rejected = answered["rejected"].to_numpy()
    cost = incurred(truth, label, rejected, rule.costs.table(classes), stakes)
    texts = np.array([str(name) for name in classes], dtype=object)
    return answered.assign(label=texts[label], truth=texts[truth], cost=cost)


def _class_finder(classes: np.ndarray) -> Callable[[object], int | None]:
    """Match an answer as typed: 1.0 is 1, and case counts only where it tells classes apart."""
    exact: Mapping[str, int] = {text_of(label): k for k, label in enumerate(classes)}
    spellings = [loosely(text_of(label)) for label in classes]
    loose = {text: k for k, text in enumerate(spellings) if spellings.count(text) == 1}
    numeric = {float(label): k for k, label in enumerate(classes) if classes.dtype.kind in "biuf"}

    def position(answer: object) -> int | None:
        text = text_of(answer)
        if text in exact:
            return exact[text]
        found = loose.get(loosely(text.removeprefix("'")))
        if found is None and numeric:
            return numeric.get(pd.to_numeric(text, errors="coerce"))
        return found

    return position


def _without_repeats(outcomes: pd.DataFrame) -> pd.DataFrame:
    distinct = outcomes[~outcomes.set_index("truth", append=True).index.duplicated()]
    if distinct.index.has_duplicates:
        torn = distinct["id"][distinct.index.duplicated()]
        raise ValueError(
            f"The cases {listed(torn, 5)} have two different answers. Nothing was recorded. Keep "
            "one for each."
        )
    return distinct


def _write(connection: sqlite3.Connection, outcomes: pd.DataFrame, reviewer: str | None) -> None:
    arrival, moment = (one(connection, "SELECT max(number) FROM answers") or 0) + 1, now()
    numbers = [(number,) for number in outcomes.index.tolist()]
    connection.executemany(
        "INSERT INTO answers (case_number, label, reviewer, recorded) VALUES (?, ?, ?, ?)",
        ((number, truth, reviewer, moment) for number, truth in outcomes["truth"].items()),
    )
    names = ["batch", "arrival", "rejected", "audit", "label", "truth", "cost", "expected_cost"]
    connection.executemany(
        f"REPLACE INTO outcomes (case_number, {', '.join(names)}) VALUES (?{', ?' * len(names)})",
        outcomes.assign(arrival=arrival)[names].itertuples(name=None),
    )
    connection.executemany("UPDATE queue SET waiting = 0 WHERE case_number = ?", numbers)
