"""The deliverable of a study: raw rows in, decisions out."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from rejectwidgets.analysis.capacity import limited, read_capacity, with_forced
from rejectwidgets.analysis.decisions import Decisions
from rejectwidgets.analysis.policy import Policy
from rejectwidgets.analysis.shortlist import ShortlistCalibration
from rejectwidgets.analysis.threshold import Kind, Theta, Threshold, theta_text
from rejectwidgets.columns.number import Number
from rejectwidgets.columns.rows import Rows
from rejectwidgets.columns.table import Columns
from rejectwidgets.core.costs import Costs
from rejectwidgets.core.labels import listed
from rejectwidgets.data.frames import is_dask
from rejectwidgets.estimators.stored import as_estimator
from rejectwidgets.notices import DataWarning, EstimateWarning, Notice, warn
from rejectwidgets.rule.cutoff import least_accepted
from rejectwidgets.rule.explanation import log_odds_parts, reason_table
from rejectwidgets.rule.model import Model
from rejectwidgets.rule.predictor import Predictor
from rejectwidgets.rule.sketch import RowSketch


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class DecisionRule:
    """Columns that read raw rows, a model that predicts them, and a policy that decides. Immutable.

    Get one from `Study.model` or `rejectwidgets.load`.

    Attributes
    ----------
    schema : Columns
        All that it reads, stakes included: each column's kind, unit, marks for missing, profile
        and encoding.
    model : Model
    policy : Policy
        The costs, θ with what it was certified for, the priors and the stakes.
    background : DataFrame or None
        A few typical rows, of which none is a train row. `explain` starts from them, and they
        supply the cells that the model doesn't know.
    group, time : column name or None
        How the study's rows were sampled.
    train_rows : RowSketch or None
        Hashes by which a study can tell that it is judging the rule on its own train rows.
    shortlist_calibration : ShortlistCalibration or None
        What `shortlist` needs. It is for the cases that this θ rejects, and goes when θ changes.
    tuning_counts : dict or None
        The tuning ``rows``, ``rejected``, ``accepted`` and ``errors`` at this θ, counted as
        independent, equal rows: the reference for a deployment's alarms. It goes when θ changes.
    id, saved_at : str or None
        In a loaded rule, its file's id and when that was written, in UTC as ISO 8601. The id is a
        hash, so the same rule saved twice has one id.

    Examples
    --------
    >>> study = rw.Study(rw.example("blobs", n_rows=300), "label").train()
    >>> rule = study.model
    >>> list(rule.decide(study.rows("test")))
    ['label', 'rejected', 'confidence', 'doubt', 'expected_cost']
    """

    schema: Columns
    model: Model
    policy: Policy
    background: pd.DataFrame | None = None
    group: Hashable = None
    time: Hashable = None
    train_rows: RowSketch | None = None
    shortlist_calibration: ShortlistCalibration | None = None
    tuning_counts: Mapping[str, int] | None = None
    # Not arguments, so that a changed copy doesn't pass for the rule in the file.
    id: str | None = field(default=None, init=False)
    saved_at: str | None = field(default=None, init=False)

    @property
    def classes_(self) -> np.ndarray:
        """The labels, sorted."""
        return self.model.classes

    @property
    def columns(self) -> tuple[Hashable, ...]:
        """The raw columns that the model reads."""
        return self.model.columns

    @property
    def classifier(self) -> Any:
        """The fitted classifier; None in a rule for scores."""
        return as_estimator(getattr(self.model, "classifier", None))

    @property
    def of_confidence(self) -> bool:
        """Whether it judges answers by a confidence score, and so only accepts or rejects."""
        return self.model.of_confidence

    @property
    def costs(self) -> Costs:
        """The policy's costs."""
        return self.policy.costs

    @property
    def threshold(self) -> Threshold:
        """θ, with its kind and constraint."""
        return self.policy.threshold_for(self.classes_)

    @property
    def theta_(self) -> Theta:
        """θ: a number, or one for each decided class."""
        return self.threshold.theta

    @property
    def cutoff(self) -> float | None:
        """θ on the scale of a confidence score: accept at or above it.

        None unless one such score decides alone, with no stakes.
        """
        theta = self.theta_
        return None if isinstance(theta, dict) else least_accepted(self.model, self.policy, theta)

    @property
    def theta_source(self) -> str:
        """Where θ came from, in words."""
        return self.threshold.description

    @cached_property
    def predictor(self) -> Predictor:
        """The columns and the model, without the policy."""
        return Predictor(self.schema.only(self.columns), self.model, self.background)

    @property
    def notices(self) -> list[Notice]:
        """What whoever uses the rule must be told: that its guarantee is not certified."""
        if not self.threshold.lacks_guarantee:
            return []
        cause = self.theta_source
        if self.threshold.kind != Kind.UNCERTIFIED:  # it has no reject option, or is an old file's
            cause = f"The guarantee is not certified, and θ is {cause}"
        return [
            Notice("uncertified", cause, "Certify it in a study, or drop the constraint there.")
        ]

    def with_threshold(self, threshold: Threshold) -> "DecisionRule":
        """Return the same rule with a threshold such as `rejectwidgets.choose_threshold` gives."""
        rule = replace(self, policy=replace(self.policy, threshold=threshold))
        if threshold.theta == self.theta_:
            return rule
        return replace(rule, shortlist_calibration=None, tuning_counts=None)

    def decide(self, rows: Any, *, capacity: int | None = None) -> pd.DataFrame:
        """Give each row its cheapest label, and say whether a person should see it.

        Parameters
        ----------
        rows : path, table or array-like
            Raw rows, which are read by `schema`. A file, or a pandas, polars, Arrow or Dask table,
            is matched by column name, an array by position. A cell that is blank, unseen or far
            out of range is averaged over, and a row of mostly such cells is rejected. A column
            of many gets a warning.
        capacity : int, optional
            The most rows to reject: those whose review saves most. Where that forces doubtful
            rows through, a warning says so, and the result's ``attrs["forced"]`` counts them.

        Returns
        -------
        DataFrame
            As from `rejectwidgets.decide`, on the index of `rows`. For Dask, a lazy one.
        """
        capacity = read_capacity(capacity)
        if is_dask(rows):
            if capacity is not None:
                raise ValueError("A capacity ranks all the rows at once. Call .compute() on them.")
            from dask.dataframe.utils import make_meta  # an optional dependency

            decide = partial(_decide_partition, self)  # as an argument, Dask would take it apart
            return rows.map_partitions(decide, meta=decide(make_meta(rows)))
        decisions = self.decisions(_checked(self.schema, rows))
        for notice in self.notices:
            warn(EstimateWarning(notice))
        if capacity is None:
            return decisions.frame()
        n_forced = max(int(decisions.rejected.sum()) - capacity, 0)
        return with_forced(limited(decisions, capacity).frame(), n_forced, self.threshold)

    def shortlist(self, rows: Any, *, confidence: float = 0.9) -> pd.Series:
        """List the labels that a reviewer should consider for each row.

        Parameters
        ----------
        rows : DataFrame or array-like
            As in `decide`.
        confidence : float, default 0.9
            The share of the rejected cases whose list holds the true label, on average. Nothing
            is promised of accepted cases. Where the study rejected too few tuning rows to be that
            sure, every label is listed.

        Returns
        -------
        Series
            Of tuples of labels, the most probable first, on the index of `rows`.
        """
        if self.shortlist_calibration is None:
            raise ValueError(
                "This rule has no shortlists, which are calibrated on labelled rows at its θ. Take "
                "it from a study: Study(table, target, model=rule).model."
            )
        decisions = self.decisions(self.schema.read(rows))
        return self.shortlist_calibration.shortlists(decisions, confidence)

    def explain(self, rows: Any) -> pd.DataFrame:
        """Give each raw column's part in each row's decision, as a Shapley value.

        A row's parts don't depend on the rows that come with it. Each row takes 48 predictions a
        column, so the time grows with the square of a table's width. A rule with no `background`,
        as of format 1, gets one from ``Study(table, target, model=rule).model``.

        Parameters
        ----------
        rows : path, table or array-like
            As in `decide`.

        Returns
        -------
        DataFrame
            On the index of `rows`, for each of `columns`: what it adds to the log-odds of the
            decided label against the runner-up, which is the most probable other label. A row's
            parts sum to its log-odds less those of a typical row, which are their mean over
            `background`. ``attrs["start"]`` lists that starting value for each row.
        """
        rows = self.read(rows)
        return log_odds_parts(self.predictor, rows, self.decisions(rows))

    def reasons(self, rows: Any) -> pd.DataFrame:
        """Say in words why each row is decided as it is.

        Parameters
        ----------
        rows : path, table or array-like
            As in `decide`.

        Returns
        -------
        DataFrame
            On the index of `rows`. ``kind`` is the kind of rejection, such as ``"torn"`` between
            two labels or ``"unknown"`` cells; empty for an accepted row. ``why`` is a sentence.
            Where the rule can `explain`, ``reason_1`` to ``reason_3`` name the largest parts.
        """
        rows = self.read(rows)
        return reason_table(self.predictor, rows, self.decisions(rows))

    def predict_proba(self, rows: Any) -> np.ndarray:
        """Return the class probabilities, under the priors in use.

        Parameters
        ----------
        rows : DataFrame or array-like

        Returns
        -------
        ndarray of shape (n, K)
            In the order of `classes_`.
        """
        predictions = self.predictor.predict(_checked(self.predictor.columns, rows))
        policy = replace(self.policy, stakes=None)
        return policy.apply(policy.attached(predictions, rows)).posterior

    def predict(self, rows: Any) -> np.ndarray:
        """Return the most probable class of each row, whatever the costs.

        Parameters
        ----------
        rows : DataFrame or array-like

        Returns
        -------
        ndarray of shape (n,)
        """
        return self.classes_[self.predict_proba(rows).argmax(axis=1)]

    def __repr__(self) -> str:
        name = "scores" if self.classifier is None else type(self.classifier).__name__
        theta = theta_text(self.theta_, ".2f")
        if self.of_confidence:
            cutoff = "" if self.cutoff is None else f", cutoff={self.cutoff:.6g}"
            return f"DecisionRule(confidence {listed(self.columns)}, theta={theta}{cutoff})"
        return f"DecisionRule({name}, classes={listed(self.classes_)}, theta={theta})"

    def read(self, rows: Any) -> pd.DataFrame:
        """Read raw rows, with a warning for each column that is unlike the train rows."""
        return _checked(self.schema, rows).frame

    def decisions(self, rows: pd.DataFrame | Rows) -> Decisions:
        """Decide rows that were read."""
        predictions, stakes = self.predictor.predict(rows), {}
        for name in self.policy.stake_columns:
            stakes[name] = cells = Number.measure(
                (rows.frame if isinstance(rows, Rows) else rows)[name]
            )
            if (lacking := ~(np.isfinite(cells) & (cells >= 0))).any():
                stakes[name] = np.where(lacking, getattr(self.schema[name], "fill", 0), cells)
                predictions = predictions.sent_to_review(lacking, f"{name!r} is no valid stake")
        attached = self.policy.attached(predictions, pd.DataFrame(stakes, rows.index))
        return self.policy.apply(attached)


def _checked(columns: Columns, rows: Any) -> Rows:
    read = columns.read_rows(rows)
    for notice in columns.departures(read.count(), len(read)):
        warn(DataWarning(notice))
    return read


def _decide_partition(rule: DecisionRule, rows: pd.DataFrame) -> pd.DataFrame:
    """The labels of an empty partition need the dtype that the others have."""
    return rule.decide(rows).astype({"label": pd.Series(rule.classes_).dtype})
