"""The deliverable of a study: raw rows in, decisions out."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from rejectwidgets.analysis.capacity import limited, read_capacity, with_forced
from rejectwidgets.analysis.inputs import index_of, read_scores, with_arguments
from rejectwidgets.analysis.policy import Policy
from rejectwidgets.analysis.predictions import Predictions
from rejectwidgets.analysis.shortlist import ShortlistCalibration
from rejectwidgets.analysis.threshold import Kind, Theta, Threshold, theta_text
from rejectwidgets.core.costs import Costs
from rejectwidgets.core.labels import listed
from rejectwidgets.data.columns import select_columns
from rejectwidgets.data.encoding import TableEncoder
from rejectwidgets.data.frames import is_dask
from rejectwidgets.data.schema import Schema
from rejectwidgets.data.sketch import RowSketch
from rejectwidgets.estimators.base import far_rows
from rejectwidgets.estimators.explanation import log_odds_parts, reason_table
from rejectwidgets.estimators.frames import as_fitted, reads_tables
from rejectwidgets.estimators.rule_rows import checked_rows, decide_partitions, read_rows
from rejectwidgets.estimators.score_calibration import ScoreCalibration, from_logits


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class DecisionRule:
    """A fitted classifier with its preprocessing, costs and θ. Immutable.

    Get one from `Study.model` or `rejectwidgets.load`.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.
    costs : Costs
    theta_ : float or {class: float}
    theta_source : str
        Where θ came from, in words.
    classifier : estimator or None
        None in a rule for scores, whose rows are columns of probabilities.
    encoder : TableEncoder or None
        Imputes and encodes raw rows; None where the classifier takes them as they are.
    columns : tuple
        The columns that the classifier or its encoder reads, or those of the probabilities.
    score_labels : tuple or None
        In a rule for scores, the classes in the order of the probabilities.
    stakes : {true class: column} or None
    priors, sample_priors : {class: share} or None
    threshold : Threshold
        θ, with its kind and constraint.
    logits : bool
        Whether the columns of a rule for scores are logits.
    calibration : ScoreCalibration or None
        Applied to the probabilities.
    train_rows : RowSketch or None
        Hashes by which a study can tell that it is judging the rule on its own train rows.
    shortlist_calibration : ShortlistCalibration or None
        What `shortlist` needs. It is for the cases that this θ rejects, and goes when θ changes.
    tuning_counts : dict or None
        The tuning ``rows``, ``rejected``, ``accepted`` and ``errors`` at this θ, counted as
        independent, equal rows: the reference for a deployment's alarms. It goes when θ changes.
    schema : Schema or None
        Each raw column's kind, unit, marks for missing and categories, and a profile of the train
        rows. None in a rule for scores, and in one of format 1.
    background : DataFrame or None
        A few of the train rows, which `explain` measures against. They are saved with the rule.
    id, saved_at : str or None
        In a loaded rule, its file's id and when that was written, in UTC as ISO 8601.
    """

    classes_: np.ndarray
    costs: Costs
    theta_: Theta
    theta_source: str = ""
    classifier: Any = None
    encoder: TableEncoder | None = None
    columns: tuple[Any, ...] = ()
    score_labels: tuple[Any, ...] | None = None
    stakes: Mapping[Any, Any] | None = None
    priors: Mapping[Any, float] | None = None
    sample_priors: Mapping[Any, float] | None = None
    threshold: Threshold = None  # type: ignore[assignment]  # left out, it is made from theta_
    logits: bool = False
    calibration: ScoreCalibration | None = None
    train_rows: RowSketch | None = None
    shortlist_calibration: ShortlistCalibration | None = None
    tuning_counts: Mapping[str, int] | None = None
    schema: Schema | None = None
    background: pd.DataFrame | None = None
    # Not arguments, so that a changed copy doesn't pass for the rule in the file.
    id: str | None = field(default=None, init=False)
    saved_at: str | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        # theta_ and theta_source mirror the threshold, but dataclasses.replace may set either.
        threshold = self.threshold
        if threshold is None or self.theta_source not in ("", threshold.description):
            threshold = Threshold(self.theta_, Kind.GIVEN, source=self.theta_source)
        elif threshold.theta != self.theta_:
            threshold = Threshold(self.theta_)
        if self.threshold is not None and self.threshold.theta != self.theta_:
            object.__setattr__(self, "shortlist_calibration", None)
            object.__setattr__(self, "tuning_counts", None)
        object.__setattr__(self, "threshold", threshold)
        object.__setattr__(self, "theta_source", threshold.description)

    @property
    def policy(self) -> Policy:
        """The costs, the threshold and the priors in use."""
        return Policy(self.costs, self.threshold, self.priors)

    def with_threshold(self, threshold: Threshold) -> "DecisionRule":
        """Return the same rule with another threshold.

        Parameters
        ----------
        threshold : Threshold
            As from `rejectwidgets.choose_threshold`.

        Returns
        -------
        DecisionRule
        """
        moved = replace(self, theta_=threshold.theta)
        return replace(moved, threshold=threshold, theta_source="")

    def decide(self, rows: Any, *, capacity: int | None = None) -> pd.DataFrame:
        """Give each row its cheapest label, and say whether a person should see it.

        Parameters
        ----------
        rows : path, table or array-like
            Raw rows, which are read by `schema`. A file, or a pandas, polars, Arrow or Dask table,
            is matched by column name, an array by position. A column that is suddenly blank,
            unseen or far out of range gets a warning.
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
            return decide_partitions(self, rows)
        rows = checked_rows(self, rows)
        decisions = self.policy.apply(self.predictions(rows, self._inputs(rows)))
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
        decisions = self.policy.apply(self.predictions(rows))
        return self.shortlist_calibration.shortlists(decisions, confidence)

    def explain(self, rows: Any) -> pd.DataFrame:
        """Give each raw column's part in each row's decision, as a Shapley value.

        Parameters
        ----------
        rows : path, table or array-like
            As in `decide`.

        Returns
        -------
        DataFrame
            On the index of `rows`, for each of `columns`: what it adds to the log-odds of the
            decided label against the runner-up, which is the most probable other label. A row's
            parts sum to its log-odds less their mean over `background`.
        """
        rows = checked_rows(self, rows)
        return log_odds_parts(self, rows, self.policy.apply(self.predictions(rows)))

    def reasons(self, rows: Any) -> pd.DataFrame:
        """Say in words why each row is decided as it is.

        Parameters
        ----------
        rows : path, table or array-like
            As in `decide`.

        Returns
        -------
        DataFrame
            On the index of `rows`. ``kind`` is ``"torn"`` between two labels, too ``"costly"`` to
            risk at these stakes, or ``"unlike"`` the training rows; empty for an accepted row.
            ``why`` is a sentence. Where the rule can `explain`, ``reason_1`` to ``reason_3`` name
            the largest parts.
        """
        rows = checked_rows(self, rows)
        return reason_table(self, rows, self.policy.apply(self.predictions(rows)))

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
        rows = checked_rows(self, rows, stakes=False)
        return self.policy.apply(self._scores(self._inputs(rows))).posterior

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
        return f"DecisionRule({name}, classes={listed(self.classes_)}, theta={theta})"

    def inputs(self, rows: Any) -> pd.DataFrame:
        """Turn raw rows into what the classifier reads.

        Parameters
        ----------
        rows : DataFrame or array-like

        Returns
        -------
        DataFrame
        """
        return self._inputs(read_rows(self, rows, stakes=False))

    def _inputs(self, rows: Any) -> pd.DataFrame:
        if self.encoder is not None:
            return self.encoder.transform(rows)
        if not isinstance(rows, pd.DataFrame):
            rows = pd.DataFrame(rows).to_numpy()  # one column of scores may come flat
        rows = select_columns(rows, self.columns)
        return rows if self.schema is None else self.schema.of_columns(self.columns).restore(rows)

    def predictions(self, rows: Any, inputs: pd.DataFrame | None = None) -> Predictions:
        """Run the model: all that `policy` needs to decide the rows.

        Parameters
        ----------
        rows : DataFrame or array-like
            Raw rows.
        inputs : DataFrame, optional
            What the classifier is to read; `rows` then supply only the stakes.

        Returns
        -------
        Predictions
        """
        if inputs is None:
            rows = read_rows(self, rows)
            inputs = self._inputs(rows)
        far = None if inputs.empty else far_rows(self.classifier, self._as_fitted(inputs))
        scores = replace(self._scores(inputs), index=index_of(rows), far=far)
        return with_arguments(scores, stakes=stake_columns(self, rows))

    def _scores(self, inputs: pd.DataFrame) -> Predictions:
        if self.classifier is None:
            proba, labels = from_logits(inputs) if self.logits else inputs, self.score_labels
        elif inputs.empty:
            proba, labels = np.empty((0, len(self.classes_))), tuple(self.classes_)
        else:
            proba = self.classifier.predict_proba(self._as_fitted(inputs))
            labels = self.classifier.classes_
        scores = read_scores(proba, labels, self.costs)
        if self.calibration is not None:
            scores = replace(scores, proba=self.calibration.apply(scores.proba))
        return with_arguments(scores, sample_priors=self.sample_priors)

    def _as_fitted(self, inputs: pd.DataFrame) -> Any:
        named = reads_tables(self.classifier)
        return as_fitted(self.classifier, inputs) if named else inputs.to_numpy()


def stake_columns(rule: DecisionRule, rows: Any) -> dict[Any, pd.Series] | None:
    """Return the stakes of some raw rows, by true class."""
    if not rule.stakes:
        return None
    if not isinstance(rows, pd.DataFrame):
        rows = select_columns(rows, rule.columns)
    return {label: select_columns(rows, [name]).iloc[:, 0] for label, name in rule.stakes.items()}
