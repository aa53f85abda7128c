"""One reviewer's way through the queue. Their case is claimed, so no other gets it."""

import sqlite3
import time
import uuid
from collections.abc import Hashable
from dataclasses import dataclass

import pandas as pd

from rejectwidgets.core.labels import plain
from rejectwidgets.deployment import answers, cases
from rejectwidgets.deployment.database import Database, one
from rejectwidgets.deployment.queue import LABEL, ORDER, SHORTLIST, advice
from rejectwidgets.deployment.rules import Rules
from rejectwidgets.rule.decision_rule import DecisionRule

CLAIM_SECONDS = 30 * 60  # then a reviewer who has left, or whose kernel died, loses the case


@dataclass(frozen=True, eq=False)
class Case:
    """What a reviewer may see of a case: not whether it is an audit."""

    number: int
    row: pd.DataFrame  # one raw row, on its id
    batch: str | int
    label: Hashable  # the model's
    shortlist: tuple[Hashable, ...]  # empty where the rule has none
    rule: DecisionRule

    @property
    def id(self) -> Hashable:
        return plain(self.row.index[0])


@dataclass(frozen=True, eq=False)
class Step:
    """An answer or a skip, which can be undone."""

    case: Case
    label: Hashable = None
    answer: int | None = None  # its number in the history; None for a skip


class ReviewSession:
    """Answer, skip and undo. Each is on disk before `case` moves on."""

    def __init__(self, database: Database, rules: Rules, reviewer: str | None) -> None:
        self.reviewer = reviewer
        self.case: Case | None = None
        self.steps: list[Step] = []
        self.n_waiting = 0
        self.notice = ""  # about the last action
        self._database, self._rules, self._holder = database, rules, uuid.uuid4().hex
        self._skipped: set[int] = set()

    def start(self) -> None:
        """Take the most valuable free case, the skipped ones included."""
        self._skipped.clear()
        self.notice = ""
        self._take_next()

    def answer(self, label: Hashable) -> None:
        case = self._present()
        answer = pd.Series([label], case.row.index, dtype=object)
        with self._database.writing() as connection:
            receipt = answers.record(connection, self._rules, answer, self.reviewer)
            latest = one(connection, "SELECT max(number) FROM answers")
        self.notice = ""
        if receipt.corrected:
            self.notice = f"Case {case.id} got another answer meanwhile, which yours corrects."
        if not receipt.unchanged:
            self.steps.append(Step(case, label, latest))
        self._take_next()

    def skip(self) -> None:
        """Leave the case to others."""
        case = self._present()
        self._skipped.add(case.number)
        self.steps.append(Step(case))
        self.notice = ""
        self._take_next()

    def undo(self) -> None:
        """Take the last answer or skip back, and return to its case."""
        if not self.steps:
            raise ValueError("There is nothing to undo.")
        step = self.steps[-1]
        with self._database.writing() as connection:
            is_ours = self._reopen(connection, step)
            if is_ours:
                self._claim(connection, step.case.number)
        self.steps.pop()
        self._skipped.discard(step.case.number)
        self.notice = "" if is_ours else f"Someone else has taken up case {step.case.id}."
        if is_ours:
            self.case = step.case

    def close(self) -> None:
        """Give the case on screen back."""
        if self.case is not None:
            self.case = None
            with self._database.writing() as connection:
                self._release(connection)

    def _present(self) -> Case:
        if self.case is None:
            raise ValueError("No case is open. Look for more cases first.")
        return self.case

    def _take_next(self) -> None:
        self.case = None  # so that a failure here can't leave an answered case on screen
        with self._database.writing() as connection:
            self._release(connection)
            free = connection.execute(
                "SELECT case_number FROM queue WHERE waiting "
                f"AND case_number NOT IN (SELECT case_number FROM claims) {ORDER}"
            )
            number = next((n for (n,) in free if n not in self._skipped), None)
            free.close()
            self._claim(connection, number)
        if number is not None:
            with self._database.reading() as connection:
                self.case = self._read(connection, number)

    def _reopen(self, connection: sqlite3.Connection, step: Step) -> bool:
        """Put a step's case back in the queue, unless another reviewer has been at it since."""
        number = step.case.number
        if step.answer is None:
            held = "SELECT 1 FROM claims WHERE case_number = ? AND holder != ? AND expires > ?"
            waits = one(connection, "SELECT waiting FROM queue WHERE case_number = ?", number)
            return waits and not one(connection, held, number, self._holder, time.time())
        query = "SELECT number FROM answers WHERE case_number = ? ORDER BY number DESC"
        if one(connection, query, number) != step.answer:
            return False
        answers.withdraw(connection, self._rules, number, self.reviewer)
        return True

    def _release(self, connection: sqlite3.Connection) -> None:
        query = "DELETE FROM claims WHERE holder = ? OR expires <= ?"
        connection.execute(query, (self._holder, time.time()))

    def _claim(self, connection: sqlite3.Connection, number: int | None) -> None:
        if number is not None:
            claim = (self._holder, number, time.time() + CLAIM_SECONDS)
            connection.execute("REPLACE INTO claims VALUES (?, ?, ?)", claim)
        self.n_waiting = one(connection, "SELECT count(*) FROM queue WHERE waiting")

    def _read(self, connection: sqlite3.Connection, number: int) -> Case:
        stored = cases.read_decisions(connection, [number])
        row = cases.read_rows(connection, [number])
        batch = int(stored["batch"].iloc[0])
        rule = self._rules.of_batch(connection, batch)
        name = one(connection, "SELECT name FROM batches WHERE number = ?", batch)
        [said] = advice(rule, row, stored).to_dict("records")
        return Case(number, row, name, said[LABEL], said.get(SHORTLIST, ()), rule)
