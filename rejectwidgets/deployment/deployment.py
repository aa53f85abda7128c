"""A rule in use, and everything that it has decided."""

import os
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from rejectwidgets.analysis.capacity import read_capacity, with_forced
from rejectwidgets.analysis.inputs import read_count, read_share
from rejectwidgets.data.frames import in_pandas, is_path
from rejectwidgets.data.reading.options import Notes, Options, in_read_table
from rejectwidgets.deployment import (
    alarms,
    batches,
    drift,
    guarantees,
    queue,
    reviewers,
    rules,
    schema_1,
    spreadsheets,
    summary,
)
from rejectwidgets.deployment.answers import (
    Receipt,
    history,
    record,
    record_notes,
    warn_if_outdated,
)
from rejectwidgets.deployment.blind_spots import blind_spots
from rejectwidgets.deployment.database import Database
from rejectwidgets.deployment.intake import batch_of_file, batch_of_frame
from rejectwidgets.deployment.review import ReviewSession
from rejectwidgets.rule.decision_rule import DecisionRule

if TYPE_CHECKING:
    from rejectwidgets.study.study import Study


class Deployment:
    """A rule in use, with its decisions and people's answers, in one SQLite file.

    Nothing is kept in memory and nothing needs closing. Any number of programs may use the file
    at once, and each change is on disk, whole, when its call returns.

    Parameters
    ----------
    path : str or path
        The file; kept as the attribute `path`.
    rule : DecisionRule, optional
        Starts a new deployment. For an existing one, leave it out or give the rule in use.
    max_risk : float, optional
        With `rule`, the risk above which the alarm fires. Left out: the rule's guarantee or, with
        none, the most that its tuning rows allow.
    trusted : list of str, optional
        As in `rejectwidgets.load`.

    Examples
    --------
    >>> study = rw.Study(rw.example("blobs", n_rows=300), "label").train()
    >>> deployment = rw.Deployment("triage.db", rule=study.model)
    >>> decided = deployment.decide(rw.example("blobs", n_rows=100, random_state=1), audit=0.1)
    >>> len(deployment.queue()) == (decided["rejected"] | decided["audit"]).sum().item()
    True
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        rule: DecisionRule | None = None,
        *,
        max_risk: float | None = None,
        trusted: Iterable[str] = (),
    ) -> None:
        self.path = Path(path).expanduser().absolute()
        self._database, self._rules = Database(self.path), rules.Rules(trusted)
        upgrade = partial(schema_1.upgrade, rules=self._rules)
        if rule is not None:
            entry = self._rules.entry(rule, max_risk)
            self._database.create(partial(rules.adopt, entry=entry))
            self._database.open(upgrade)
            self._check_in_use(entry)
        elif max_risk is not None:
            raise ValueError("max_risk belongs to a rule. Give both, or call adopt with them.")
        elif not self.path.exists():
            raise FileNotFoundError(
                f"There is no deployment {str(path)!r}. Start one with Deployment(path, rule=...) "
                "or `rejectwidgets deploy`."
            )
        else:
            self._database.open(upgrade)

    def _check_in_use(self, entry: dict[str, object]) -> None:
        with self._database.reading() as connection:
            if not rules.is_in_use(connection, entry):
                raise ValueError(
                    f"{self.path.name!r} already has another rule or bound in use. Open it without "
                    "rule=; to change the rule and keep the history, then call adopt(rule)."
                )

    def __repr__(self) -> str:
        return f"Deployment({self.path.name!r})"

    @property
    def rule(self) -> DecisionRule:
        """The rule in use."""
        with self._database.reading() as connection:
            return self._rules.in_use(connection)

    def decide(
        self,
        rows: Any,
        batch: str | int | date | None = None,
        *,
        capacity: int | None = None,
        audit: float = 0.0,
        id_column: Hashable = None,
        random_state: int = 0,
    ) -> pd.DataFrame:
        """Decide a batch, record it, and queue the cases that a person should see.

        The same call again changes nothing, and returns the same decisions.

        Parameters
        ----------
        rows : table or path
            Raw rows, whose index names the cases. Every column is kept, for the reviewer.
        batch : str, int or date, optional
            The batch's name. Left out: a file's name, or a hash of the rows.
        capacity : int, optional
            The most cases to send to a person, rejections and audits together. Where it is short,
            audits take at most half, and a warning counts the doubtful cases forced through.
        audit : float, default 0.0
            The share of the accepted cases that a person sees too, drawn at random.
        id_column : column name, optional
            Names the cases, in place of the index. A file's are otherwise named by a hash of
            its cells, and their row.
        random_state : int, default 0
            Seeds the audits, which still fall on other rows in each batch.

        Returns
        -------
        DataFrame
            As from `DecisionRule.decide`, and ``audit``. Its ``attrs`` hold the ``rule``'s id,
            and whether the call was a ``repeat``. ``attrs["forced"]`` counts the doubtful cases
            that did not fit.

        Raises
        ------
        ValueError
            If the name is another batch's, or a case id has been seen before. Also for a file with
            no ids whose rows an earlier batch had, in any order and with 5.0 as 5.
        """
        if batch is None and is_path(rows):
            batch = Path(rows).stem
        seed = read_count(random_state, "random_state", example=0)
        name = None if batch is None else batches.read_name(batch)
        capacity, audit = read_capacity(capacity), read_share(audit, "audit", ends=True)
        with self._database.reading() as connection:
            number = rules.in_use(connection)["number"]
            rule = self._rules.load(connection, number)
        rows = (batch_of_file if is_path(rows) else batch_of_frame)(rule, rows, id_column)
        prepared = batches.prepare(rule, rows, name, capacity, audit, seed)
        stored, n_forced = prepared.stored, prepared.totals["forced"]
        with self._database.writing() as connection:
            if (earlier := batches.earlier_copy(connection, prepared)) is None:
                batches.write(connection, self._rules, prepared, number)
            else:
                rule, n_forced = self._rules.load(connection, earlier["rule"]), earlier["forced"]
                stored = batches.read_stored(connection, earlier["number"])
        decided = batches.shown(stored, rule, rows.index)
        decided.attrs.update(rule=rule.id, repeat=earlier is not None)
        return with_forced(decided, n_forced, rule.threshold)

    def decisions(self, batch: str | int | date) -> pd.DataFrame:
        """Return a recorded batch.

        Returns
        -------
        DataFrame
            Its rows, then columns whose names begin ``decision_``: what `decide` returned, each
            case's ``chance`` of being seen by a person, any ``answer`` and its ``reviewer``, and
            the ``final`` label. That is the answer, else the model's label, and missing while a
            rejected case waits. Reviewers' notes, if any, come last.
        """
        with self._database.reading() as connection:
            return batches.read_whole(connection, self._rules, batch)

    def queue(self, *, limit: int | None = None, blind: bool = False) -> pd.DataFrame:
        """Return the cases that wait for a person, the most valuable first.

        Audits stand among the rejections at random, and no column tells them apart.

        Parameters
        ----------
        limit : int, optional
            The most cases to return.
        blind : bool, default False
            Leave out what the model says, so that it doesn't lead the reviewer.

        Returns
        -------
        DataFrame
            On the cases' ids: an empty ``answer``, the reviewers' ``note``, the batch, the model's
            label and shortlist, and the case's columns, but for a model's scores.
        """
        limit = None if limit is None else read_count(limit, "limit", example=50)
        with self._database.reading() as connection:
            return queue.waiting(connection, self._rules, limit=limit, blind=blind)

    def write_queue(
        self, path: str | os.PathLike[str], *, limit: int | None = None, blind: bool = False
    ) -> int:
        """Write the queue as a spreadsheet, for people to fill in and `record` to read.

        `path` is a new .xlsx or .csv file, and the options are those of `queue`. Returns the
        number of cases.
        """
        path = Path(path).expanduser()
        limit = None if limit is None else read_count(limit, "limit", example=50)
        is_csv = path.suffix.lower() == ".csv"
        with self._database.reading() as connection:
            waiting = queue.waiting(
                connection, self._rules, limit=limit, blind=blind, written=is_csv
            )
            separator = queue.separator(connection)
        spreadsheets.write_queue(waiting, path, separator)
        return len(waiting)

    def record(self, answers: Any, *, reviewer: str | None = None) -> Receipt:
        """Record reviewers' answers, late and in any order: all of them or, on an error, none.

        A second answer corrects the first, which stays in `answers`. A blank one is passed over,
        and so is a sheet's answer that was recorded before and has been corrected since. A dict or
        a Series always corrects.

        Parameters
        ----------
        answers : Series, dict, DataFrame or path
            Labels by case id, or a filled-in queue. A case of no class is ``"none of these"``.
            A table's column ``note`` is kept too.
        reviewer : str, optional
            Kept beside each answer.

        Returns
        -------
        Receipt
            With the counts `new`, `corrected`, `unchanged`, `blank`, `outdated` and `notes`.
        """
        answers = _read_labels(answers, "answers", "a filled-in queue")
        with self._database.writing() as connection:
            if not isinstance(answers, pd.DataFrame):
                return record(connection, self._rules, answers, reviewer)
            id_names = queue.id_names(connection)
            labels = spreadsheets.answers_in(answers, id_names)
            receipt = record(connection, self._rules, labels, reviewer, "sheet")
            notes = spreadsheets.notes_in(answers, id_names)
            receipt = replace(receipt, notes=record_notes(connection, notes, reviewer))
        warn_if_outdated(receipt)
        return receipt

    def record_outcomes(self, outcomes: Any) -> Receipt:
        """Record what turned out to be true, late and for any cases: all or, on an error, none.

        An outcome corrects no review, but takes its place as the truth. A second outcome corrects
        the first, and a blank one is passed over.

        Parameters
        ----------
        outcomes : Series, dict, DataFrame or path
            True labels, or ``"none of these"``, by case id. A table has the ids and a column
            ``outcome``, which may have any name if it is the only other one.

        Returns
        -------
        Receipt
            With the counts `new`, `corrected`, `unchanged` and `blank`.
        """
        outcomes = _read_labels(outcomes, "outcomes", "a table of both")
        with self._database.writing() as connection:
            if isinstance(outcomes, pd.DataFrame):
                id_names = queue.id_names(connection)
                column = spreadsheets.outcome_column(outcomes, id_names)
                outcomes = spreadsheets.answers_in(outcomes, id_names, column)
            return record(connection, self._rules, outcomes, None, "outcomes")

    def reviewers(self) -> pd.DataFrame:
        """Return how often each reviewer's answer was not the outcome.

        Returns
        -------
        DataFrame
            On their names, with "" for none: the ``answers`` that stand, those ``checked`` by an
            outcome, the ``errors`` among these, and the ``error_rate`` with a 95% interval from
            ``_low`` to ``_high``.
        """
        with self._database.reading() as connection:
            return reviewers.error_rates(connection)

    def answers(self) -> pd.DataFrame:
        """Return every answer that was ever given, in order.

        Returns
        -------
        DataFrame
            On the cases' ids: ``batch``, ``label`` (missing where one was undone), ``reviewer``,
            ``recorded``, whether it is the case's ``latest``, and the case's ``note``.
        """
        with self._database.reading() as connection:
            return history(connection, self._rules)

    def review(self, reviewer: str | None = None) -> ReviewSession:
        """Open a way through the queue, one case at a time, as `Review` uses.

        The session has `start`, `case`, `answer`, `skip`, `undo` and `close`. Its case is
        claimed for 45 seconds, which `look` renews.
        """
        return ReviewSession(self._database, self._rules, reviewer)

    def summary(self, *, pool: int = 1) -> pd.DataFrame:
        """Return the figures of each batch.

        Parameters
        ----------
        pool : int, default 1
            Take up to this many batches of one rule together, under the last one's name.

        Returns
        -------
        DataFrame
            A row a batch. Counts: ``cases``, ``rejected``, ``forced`` (doubtful, and accepted for
            lack of capacity), ``audited``, ``answered``, ``outcomes``, ``waiting``,
            ``unanswered_audits``. With no labels: ``reject_rate``, ``expected_cost``,
            ``expected_risk``, ``audit_cost``. From answers and outcomes: ``cost`` and ``risk``,
            each with a 95% interval from ``_low`` to ``_high``, or NaN where too little is known.
            Costs are per case. ``audit_cost`` is a review for each audit, and no part of ``cost``.
        """
        pool = read_count(pool, "pool", least=1, example=4)
        with self._database.reading() as connection:
            return summary.summarise(connection, pool, guarantees.bounds(connection))

    def drift(self) -> pd.DataFrame:
        """Return how far each column is from the rows that the rule was trained on.

        Returns
        -------
        DataFrame
            A row a batch, and the columns that have moved most first: the total variation
            distance over deciles or categories, less what sampling alone gives, from 0 to 1.
        """
        with self._database.reading() as connection:
            return drift.shifts(connection)

    def alarms(self) -> pd.DataFrame:
        """Return the alarms, the earliest first.

        Returns
        -------
        DataFrame
            ``batch``, ``kind`` (``"risk"``, ``"miss rate"``, ``"reject rate"``, ``"missing"``,
            ``"unseen"`` or ``"range"``), ``column``, ``message``, ``active``, and ``since``, the
            batch at which the change most likely began. One on the risk or the miss rate is active
            while its rule is in use, one on a column until the next batch, and one on the reject
            rate until the next batch or rule. The kind ``"uncertified"`` has no batch, and stands
            while the rule's guarantee is not certified. Gaps that a new rule was trained on are no
            fault, unless they are 90% of the column.
        """
        with self._database.reading() as connection:
            return alarms.find_alarms(connection, self._rules.in_use(connection).notices)

    @property
    def warnings(self) -> tuple[str, ...]:
        """What the figures and the alarms can't show at present."""
        with self._database.reading() as connection:
            return tuple(blind_spots(connection, self._rules.in_use(connection)))

    @property
    def max_risk(self) -> float | None:
        """The bound that the risk alarm holds the rule in use to; None until there is one.

        It is the `max_risk` that was given, else the rule's guarantee, else the bound of the rule
        before. With none, it is the upper confidence limit of the risk on the rule's tuning rows;
        where under 200 of those were accepted, the first audits are added.
        """
        with self._database.reading() as connection:
            bound = guarantees.bound_in_use(connection)
        return None if bound is None else bound.risk

    def audits_needed(self, risk: float, *, batches: int = 4) -> pd.Series:
        """Say how many audits it takes to notice a rise in the risk, and what they cost.

        Parameters
        ----------
        risk : float
            The risk after the rise.
        batches : int, default 4
            Within how many batches the alarm should fire, with a chance of at least 80%.

        Returns
        -------
        Series
            ``audits`` and their ``cost``, both also ``_per_batch``, and the ``audit`` share that
            gives them in batches like the latest.
        """
        batches = read_count(batches, "batches", least=1, example=4)
        risk, rule = read_share(risk, "risk"), self.rule
        fees = rule.costs.table(rule.classes_).reject
        fee = float("nan") if fees is None else float(fees.mean())
        with self._database.reading() as connection:
            return guarantees.audits_needed(connection, risk, batches, fee)

    def study(
        self,
        table: object = None,
        target: Hashable = None,
        *,
        since: str | int | date | None = None,
        **options: object,
    ) -> "Study":
        """Make an untrained study of the answers so far, to train the next rule.

        Each answer is weighted by the number of cases that it stands for. The model's settings,
        the columns, costs, stakes, constraint, groups and time are those of the rule in use,
        which is the baseline in `compare` and `Comparison`. Only its own cases tune and test. For a
        rule of scores, the study is of those scores, and can choose θ again.

        Parameters
        ----------
        table : DataFrame or path, optional
            More rows to train on, such as the first table.
        target : column name, optional
            That table's column of true classes.
        since : batch name, optional
            Leave out the batches before this one. Left out: the start of an active alarm's change.
        **options
            Further arguments of `Study`, such as ``model``. ``folds``, ``group`` or ``time``
            replaces the split.
        """
        from rejectwidgets.deployment import retraining  # only this needs scikit-learn

        since = retraining.start_of_change(self.alarms()) if since is None else since
        with self._database.reading() as connection:
            rule = self._rules.in_use(connection)
            rows, about = retraining.answered_cases(connection, self._rules, since)
        return retraining.study_of(rule, rows, about, table, target, options)

    def adopt(self, rule: DecisionRule, *, max_risk: float | None = None) -> None:
        """Decide the next batches by another rule. The history stays, and so do columns' alarms.

        `max_risk` is the risk above which the alarm fires. Left out: the rule's guarantee, else
        the bound of the rule that it replaces.
        """
        entry = self._rules.entry(rule, max_risk)
        with self._database.writing() as connection:
            rules.adopt(connection, entry)

    def take_back(self) -> None:
        """Return to the rule before the one in use. What that one decided stays on record."""
        with self._database.writing() as connection:
            rules.take_back(connection)

    def restore(self) -> None:
        """Undo `take_back`: that rule is in use again, with the alarms that it had.

        Examples
        --------
        >>> import pathlib, tempfile
        >>> study = rw.Study.from_scores([0, 1] * 20, [0.2, 0.7] * 20)
        >>> deployment = rw.Deployment(pathlib.Path(tempfile.mkdtemp(), "desk.db"), study.model)
        >>> study.theta = 0.1
        >>> deployment.adopt(study.model)
        >>> deployment.take_back()
        >>> deployment.restore()
        >>> deployment.rule.theta_
        0.1
        """
        with self._database.writing() as connection:
            rules.restore(connection)

    def rules(self) -> pd.DataFrame:
        """Return the rules that have been in use, the first first.

        Returns
        -------
        DataFrame
            Each ``rule``'s id, when it was ``adopted`` and ``taken_back``, its ``max_risk``, its
            number of ``batches``, and whether it is ``in_use``.
        """
        with self._database.reading() as connection:
            return rules.history(connection)


def _read_labels(labels: Any, name: str, table: str) -> pd.Series | pd.DataFrame:
    if is_path(labels):
        with in_read_table():
            labels = spreadsheets.read_sheet(labels, Options(), notes := Notes())
        notes.warn()
    labels = in_pandas(pd.Series(labels, dtype=object) if isinstance(labels, Mapping) else labels)
    if not isinstance(labels, pd.Series | pd.DataFrame):
        raise TypeError(
            f"The {name} are a {type(labels).__name__}. Give a Series or a dict of labels by case "
            f"id, or {table}."
        )
    return labels


def check_deployment(deployment: object) -> Deployment:
    if not isinstance(deployment, Deployment):
        raise TypeError(
            f"This view shows a Deployment, not a {type(deployment).__name__}. Open one with "
            "Deployment(path)."
        )
    return deployment
