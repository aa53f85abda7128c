"""One reviewer's way through the queue. While they look at a case, no other gets it."""

import sqlite3
import time
import uuid
from collections.abc import Hashable
from dataclasses import dataclass, replace

import pandas as pd

from rejectwidgets.core.labels import plain
from rejectwidgets.deployment import answers, cases, notes
from rejectwidgets.deployment.answers import Answer
from rejectwidgets.deployment.database import Database, one
from rejectwidgets.deployment.queue import LABEL, ORDER, SHORTLIST, Progress, advice
from rejectwidgets.deployment.rules import Rules
from rejectwidgets.notices import InputError, Notice
from rejectwidgets.rule.decision_rule import DecisionRule

CLAIM_SECONDS = 45  # unless `look` renews it; so a killed kernel soon frees its case


@dataclass(frozen=True, eq=False)
class Case:
    """What a reviewer may see of a case: not whether it is an audit."""

    number: int
    row: pd.DataFrame  # one raw row, on its id
    batch: str | int
    label: Hashable  # the model's
    shortlist: tuple[Hashable, ...]  # empty where the rule has none
    rule: DecisionRule
    answer: Answer | None  # the one that stands
    notes: list[notes.Note]

    @property
    def id(self) -> Hashable:
        return plain(self.row.index[0])


@dataclass(frozen=True, eq=False)
class Step:
    """An answer or a skip, which can be undone: the case's answer `before` it, and `after`."""

    number: int
    id: Hashable
    label: Hashable = None  # None for a skip
    before: Answer | None = None
    after: Answer | None = None


class ReviewSession:
    """Answer, skip, correct, write notes and undo. Each is on disk before `case` moves on."""

    def __init__(self, database: Database, rules: Rules, reviewer: str | None) -> None:
        self.reviewer = reviewer
        self.case: Case | None = None
        self.steps: list[Step] = []
        self.progress = Progress()
        self.done = self.notice = ""  # what the last action did, and what was unexpected
        self.is_looking = True  # nothing is claimed while they are not
        self._database, self._rules, self._holder = database, rules, uuid.uuid4().hex
        self._skipped: set[int] = set()

    def start(self) -> None:
        """Take the most valuable free case, the skipped ones included."""
        self._skipped.clear()
        self.done = self.notice = ""
        self._take_next()

    def look(self, *, anew: bool = False) -> None:
        """Renew the claim. One who looks `anew`, and finds their case taken, gets another."""
        case, self.is_looking = self.case, True
        if case is not None:
            with self._database.writing() as connection:
                is_ours = self._claim(connection, case.number)
                self.progress = self.progress.updated(connection)
                if is_ours and answers.standing(connection, case.number) == case.answer:
                    return
            self.notice = f"Someone else has taken up case {case.id}."
        if case is None or anew:
            self._take_next()

    def look_away(self) -> None:
        """Free the case, which stays on screen."""
        was_looking, self.is_looking = self.is_looking, False
        if was_looking and self.case is not None:
            with self._database.writing() as connection:
                self._release(connection)

    def answer(self, label: Hashable) -> None:
        case = self._present()
        answer = pd.Series([label], case.row.index, dtype=object)
        with self._database.writing() as connection:
            before = answers.standing(connection, case.number)
            answers.record(connection, self._rules, answer, self.reviewer)
            after = answers.standing(connection, case.number)
        self.steps.append(Step(case.number, case.id, label, before, after))
        self.done, self.notice = f"Saved: case {case.id} is {label}.", ""
        if before is not None:
            self.done = f"Corrected: case {case.id} is {label}, not {before.label}."
            if before == after:
                self.done = f"Case {case.id} stays {label}."
            if before != case.answer:
                who = before.reviewer or "Someone"
                self.notice = f"{who} answered “{before.label}” to case {case.id} meanwhile."
        self._take_next()

    def skip(self) -> None:
        """Leave the case to others or, if it has an answer, as it is."""
        case, self.done, self.notice = self._present(), "", ""
        if case.answer is None:
            self._skipped.add(case.number)
            self.steps.append(Step(case.number, case.id))
            self.done = f"Skipped case {case.id}."
        self._take_next()

    def undo(self) -> None:
        """Take the last answer or skip back, and return to its case if no one else has it."""
        if not self.steps:
            raise ValueError("There is nothing to undo.")
        step = self.steps[-1]
        with self._database.writing() as connection:
            standing = answers.standing(connection, step.number)
            is_ours = standing == step.after
            if is_ours and step.after != step.before:
                answers.withdraw(connection, self._rules, step.number, self.reviewer, step.before)
            is_ours = is_ours and (self._claim(connection, step.number) or step.label is not None)
        self.steps.pop()
        self._skipped.discard(step.number)
        self.done = ""
        self.notice = f"Someone else has taken up case {step.id}. Nothing was undone."
        if is_ours:
            what = "the skip of" if step.label is None else f"your answer {step.label} to"
            self.done, self.notice = f"Undid {what} case {step.id}.", ""
            self._show(step.number)

    def find(self, case_id: Hashable) -> None:
        """Open any case, to see its answer and its notes, or to correct it."""
        with self._database.reading() as connection:
            [number] = cases.numbers_of(connection, cases.id_array(pd.Index([case_id]))).tolist()
        if not number:
            remedy = "Type the whole id, as it stands after the word Case."
            raise InputError(Notice("case ids", f"No case has the id {case_id!r}.", remedy))
        with self._database.writing() as connection:
            self._release(connection)
            is_ours = self._claim(connection, number)
        self.done, self.notice = "", "" if is_ours else "Someone else has this case open too."
        self._show(number)

    def write_note(self, text: str) -> None:
        case = self._present()
        with self._database.writing() as connection:
            notes.add(connection, [(case.number, text)], self.reviewer)
            written = notes.of_case(connection, case.number)
        self.case = replace(case, notes=written)
        self.done, self.notice = f"Saved your note on case {case.id}.", ""

    def history(self, count: int, start: int = 0) -> list[tuple[str, Answer]]:
        """Return the ids and answers of this reviewer that stand, the latest first."""
        with self._database.reading() as connection:
            return answers.given_by(connection, self.reviewer, count, start)

    def close(self) -> None:
        """Give the case on screen back."""
        self.look_away()
        self.case, self.is_looking = None, True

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
            if number is not None:
                self._claim(connection, number)
        self._show(number)

    def _show(self, number: int | None) -> None:
        self.case = None
        with self._database.reading() as connection:
            self.progress = self.progress.updated(connection)
            self.case = None if number is None else self._read(connection, number)

    def _release(self, connection: sqlite3.Connection) -> None:
        query = "DELETE FROM claims WHERE holder = ? OR expires <= ?"
        connection.execute(query, (self._holder, time.time()))

    def _claim(self, connection: sqlite3.Connection, number: int) -> bool:
        """Say whether a case is free, and hold it if the reviewer is looking."""
        held = "SELECT 1 FROM claims WHERE case_number = ? AND holder != ? AND expires > ?"
        is_free = not one(connection, held, number, self._holder, time.time())
        if is_free and self.is_looking:
            claim = (self._holder, number, time.time() + CLAIM_SECONDS)
            connection.execute("REPLACE INTO claims VALUES (?, ?, ?)", claim)
        return is_free

    def _read(self, connection: sqlite3.Connection, number: int) -> Case:
        stored = cases.read_decisions(connection, [number])
        row = cases.read_rows(connection, [number])
        batch = int(stored["batch"].iloc[0])
        rule = self._rules.of_batch(connection, batch)
        name = one(connection, "SELECT name FROM batches WHERE number = ?", batch)
        [said] = advice(rule, row, stored).to_dict("records")
        known = answers.standing(connection, number), notes.of_case(connection, number)
        return Case(number, row, name, said[LABEL], said.get(SHORTLIST, ()), rule, *known)
