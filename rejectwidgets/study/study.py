"""The one observable state that the widgets share."""

from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import traitlets
from sklearn.base import clone

from rejectwidgets.analysis.choose import choose_threshold
from rejectwidgets.analysis.decide import decide
from rejectwidgets.analysis.evaluate import evaluate
from rejectwidgets.analysis.inputs import read_scores, read_theta
from rejectwidgets.core.costs import Costs, check_costs
from rejectwidgets.core.labels import listed, plain
from rejectwidgets.estimators.decision_rule import DecisionRule
from rejectwidgets.estimators.reject_classifier import RejectClassifier
from rejectwidgets.study import start
from rejectwidgets.study.run import Progress, Run
from rejectwidgets.study.sample import Sample, sample_of_scores, sample_of_table
from rejectwidgets.study.scored import Scored


class _Checked(traitlets.Any):
    allow_none = False  # or traitlets would let None past the validators


class Study(traitlets.HasTraits):
    """A table, a model, costs and θ: the state that widgets show, and that works without them.

    The rows are split 60 : 20 : 20 into ``"train"``, ``"tuning"`` and ``"test"``, or half and
    half into the last two where the model is already fitted. A `part` is one of these, or
    ``"all"``. Watch any attribute below with ``study.observe(callback, "theta")``.

    Parameters
    ----------
    data : DataFrame or path
    target : column name, or position where no column has that name
    costs : Costs, optional
        Left out: the model's own, else ``Costs()``.
    model : classifier or DecisionRule, optional
        An unfitted one is cloned, for `train`; a fitted one is used as it is. Left out:
        ``RejectClassifier(random_state=random_state)``.
    columns : sequence, optional
        The columns to learn from. Left out: all but ids and free text, which `notes` names.
    stakes : column name or {true class: column name}, optional
        Scales the error costs case by case, for all true classes or the named ones.
    priors, sample_priors : {class: share}, optional
        The class shares in use, and those that the model learned under (left out: the sample's).
    group, time, split : column name, optional
        Keep each group's rows together; or test on the latest rows; or take the parts from a
        column of their names. That column is no feature, unless `columns` names it.
    random_state : int or None, default 0

    Attributes
    ----------
    costs : Costs
        Assignable. New costs set θ to their Bayes value, and restart an unfinished run.
    theta : float
        Assignable; None stands for the Bayes value.
    estimator : classifier or None
        Assignable: the unfitted model that the next run trains.
    selection : tuple
        Assignable: index labels of the rows that the views highlight.
    classifier : classifier or None
        The fitted classifier inside `model`.
    theta_source : str
        Where θ came from, in words.
    """

    costs = _Checked()
    theta = _Checked()
    estimator = _Checked()
    selection = _Checked(())
    classifier = traitlets.Any(read_only=True)
    theta_source = traitlets.Unicode(read_only=True)
    _progress = traitlets.Any(Progress())
    _running = traitlets.Bool(False)  # whether a Trainer is stepping the run

    def __init__(
        self,
        data: Any,
        target: Any,
        *,
        costs: Costs | None = None,
        model: Any = None,
        columns: Iterable[Any] | None = None,
        stakes: Any = None,
        priors: Mapping[Any, float] | None = None,
        sample_priors: Mapping[Any, float] | None = None,
        group: Any = None,
        time: Any = None,
        split: Any = None,
        random_state: int | None = 0,
    ) -> None:
        model = RejectClassifier(random_state=random_state) if model is None else model
        model = start.frozen_as_fitted(model)
        fitted = start.is_fitted(model)
        splitting = {"group": group, "time": time, "split": split, "random_state": random_state}
        sample = sample_of_table(data, target, model.classes_ if fitted else None, splitting)
        sample.choose_columns(sample.candidates if fitted and columns is None else columns)
        costs = start.costs_of(model) if costs is None else check_costs(costs)
        rule = start.first_rule(sample, model if fitted else None, costs)
        rule = start.with_conditions(rule, sample, stakes, priors, sample_priors)
        self._begin(sample, rule, None if fitted else model)
        self._data = data
        if fitted and not isinstance(model, DecisionRule):
            self._set_theta(*start.own_theta(rule))

    @classmethod
    def from_scores(
        cls,
        y: Any,
        proba: Any,
        *,
        costs: Costs | None = None,
        labels: Iterable[Any] | None = None,
        frame: pd.DataFrame | None = None,
        stakes: Any = None,
        priors: Mapping[Any, float] | None = None,
        sample_priors: Mapping[Any, float] | None = None,
        group: Any = None,
        time: Any = None,
        split: Any = None,
        random_state: int | None = 0,
    ) -> "Study":
        """Study true labels and probabilities, with no model at all.

        Parameters
        ----------
        y : array-like of shape (n,)
        proba, labels
            As in `rejectwidgets.decide`.
        frame : DataFrame, optional
            More columns about the same cases: to show, to group by, and for the options below.
        costs, stakes, priors, sample_priors, group, time, split, random_state
            As in `Study`.

        Returns
        -------
        Study
        """
        costs = check_costs(costs)
        labels = None if labels is None else tuple(labels)
        scores = read_scores(proba, labels, costs)
        if labels is None:
            labels = tuple(proba.columns if scores.named else scores.classes)
        splitting = {"group": group, "time": time, "split": split, "random_state": random_state}
        sample = sample_of_scores(y, proba, scores, labels, frame, splitting)
        rule = start.first_rule(sample, None, costs)
        rule = replace(rule, score_labels=tuple(map(plain, labels)))
        study = cls.__new__(cls)
        study._begin(sample, start.with_conditions(rule, sample, stakes, priors, sample_priors))
        return study

    def _begin(self, sample: Sample, rule: DecisionRule, estimator: Any = None) -> None:
        super().__init__()
        self._sample, self._rule = sample, rule
        self._data = None  # the table or path as it was given
        self._origin: str | None = None  # Python source that gives that table, if it is known
        self._scored: Scored | None = None
        self._run: Run | None = None
        self._adopted: dict[str, Any] | None = None
        self._placed_theta: float | None = None  # tells our own changes of θ from the user's
        self._warm = False
        self.costs = rule.costs
        if estimator is None:
            self._scored = Scored(rule, sample)
            self._scored.part("test")  # a model that can't read the rows says so now
            self.set_trait("classifier", rule.classifier)
        else:
            self.estimator = estimator
        self._set_theta(rule.theta_, rule.theta_source)

    def __repr__(self) -> str:
        sizes = ", ".join(f"{len(rows)} {part}" for part, rows in self._sample.parts.items())
        return f"Study({sizes} rows; classes {listed(self.classes)})"

    @property
    def classes(self) -> np.ndarray:
        """The class labels, sorted."""
        return self._sample.classes.copy()

    @property
    def target(self) -> Any:
        """The name of the column of true classes."""
        return self._sample.target

    @property
    def notes(self) -> tuple[str, ...]:
        """What was set aside, and why."""
        return tuple(self._sample.notes)

    @property
    def trained(self) -> bool:
        """Whether there are probabilities to decide on."""
        return self._scored is not None

    @property
    def model(self) -> DecisionRule:
        """The rule that decides raw rows as the screen does now, with these costs and this θ."""
        now = {"costs": self.costs, "theta_": self.theta, "theta_source": self.theta_source}
        return replace(self._require_scored().rule, **now)

    def rows(self, part: str = "test") -> pd.DataFrame:
        """Return a part's rows as they were given.

        Parameters
        ----------
        part : {"train", "tuning", "test", "all"}

        Returns
        -------
        DataFrame
        """
        return self._sample.frame.iloc[self._sample.positions(part)]

    def truth(self, part: str = "test") -> pd.Series:
        """Return a part's true classes.

        Parameters
        ----------
        part : {"train", "tuning", "test", "all"}

        Returns
        -------
        Series
        """
        sample, rows = self._sample, self._sample.positions(part)
        labels = sample.classes[sample.truth[rows]]
        return pd.Series(labels, index=sample.frame.index[rows], name=sample.target)

    def proba(self, part: str = "test") -> pd.DataFrame:
        """Return a part's class probabilities, before any change of priors.

        Parameters
        ----------
        part : {"train", "tuning", "test", "all"}

        Returns
        -------
        DataFrame
            A column for each class.
        """
        index = self._sample.frame.index[self._sample.positions(part)]
        columns = pd.Index(self.classes, tupleize_cols=False)
        return pd.DataFrame(self._require_scored().part(part)[0], index, columns, copy=True)

    def decisions(self, part: str = "test") -> pd.DataFrame:
        """Return a part's decisions.

        Parameters
        ----------
        part : {"train", "tuning", "test", "all"}

        Returns
        -------
        DataFrame
            As from `rejectwidgets.decide`, on the caller's index.
        """
        return decide(self.proba(part), self.costs, theta=self.theta, **self._conditions(part))

    def evaluate(self, part: str = "test", **options: Any) -> Any:
        """Report on a part's decisions.

        Parameters
        ----------
        part : {"train", "tuning", "test", "all"}
        **options
            Further arguments of `rejectwidgets.evaluate`, such as ``positive`` or ``theta``.

        Returns
        -------
        Report
        """
        options = {"theta": self.theta, **self._conditions(part), **options}
        return evaluate(self.truth(part), self.proba(part), self.costs, **options)

    def choose_threshold(self, **constraints: Any) -> Any:
        """Choose θ on the tuning rows, without adopting it.

        Parameters
        ----------
        **constraints
            As in `rejectwidgets.choose_threshold`.

        Returns
        -------
        Threshold
        """
        options = {**self._conditions("tuning"), **constraints}
        return choose_threshold(self.truth("tuning"), self.proba("tuning"), self.costs, **options)

    def adopt_threshold(self, **constraints: Any) -> Any:
        """Choose θ on the tuning rows, and use it.

        When the costs or the model change, a capacity or guarantee is worked out again or, where
        it can no longer be met, withdrawn; `theta_source` says which.

        Parameters
        ----------
        **constraints
            As in `rejectwidgets.choose_threshold`.

        Returns
        -------
        Threshold
        """
        choice = self.choose_threshold(**constraints)
        limited = any(
            key.startswith("max_") and constraints[key] is not None for key in constraints
        )
        self._adopted = constraints if limited else None
        self._set_theta(choice.theta, choice.description)
        return choice

    def train(self) -> "Study":
        """Train to the end, going on with an unfinished run if there is one. Blocks.

        Returns
        -------
        Study
            This study.
        """
        self._running = False
        run = self._present_run()
        try:
            run.advance()
        finally:
            self._run = None
        self._show(run)
        return self

    def reset(self) -> None:
        """Stop training and forget what was learned. The costs and settings stay."""
        self._sample.check_trainable()
        self._running, self._run, self._warm, self._scored = False, None, False, None
        self._progress = Progress()
        self.set_trait("classifier", None)
        withdrawn = "; the adopted threshold was withdrawn" if self._adopted else ""
        self._adopted = None
        self._set_theta(self.costs.bayes_theta(self.classes), start.BAYES + withdrawn)

    def _conditions(self, part: str) -> dict[str, Any]:
        """Return a part's stakes, priors and far rows, as the analysis functions take them."""
        rows = self.rows(part) if self._rule.stakes else None
        priors = {"priors": self._rule.priors, "sample_priors": self._rule.sample_priors}
        far = self._require_scored().part(part)[1]
        return {"stakes": self._rule._stakes(rows), "far": far, **priors}

    def _require_scored(self) -> Scored:
        if self._scored is None:
            raise ValueError("The study is not trained yet. Press Train, or call study.train().")
        return self._scored

    def _present_run(self) -> Run:
        """Return the unfinished run, starting one if need be."""
        if self._run is None:
            estimator = self.estimator
            if self._warm:
                estimator = copy(self.classifier).set_params(warm_start=True, costs=self.costs)
            template = replace(self._rule, costs=self.costs)
            self._run = Run(estimator, self._sample, template, warm=self._warm)
        return self._run

    def _show(self, run: Run) -> None:
        """Make a run's latest step the study's model."""
        scored, progress = run.latest
        if progress.finished:
            self._run, self._warm, self._running = None, False, False
        if scored is not None and scored is not self._scored:
            self._take(scored, *start.own_theta(scored.rule))
        self._progress = progress

    def _take(self, scored: Scored, theta: float, source: str) -> None:
        self._scored = scored
        with self.hold_trait_notifications():
            self.set_trait("classifier", scored.rule.classifier)
            self._renew_theta(theta, source)

    def _move_prototype(self, index: int, position: np.ndarray) -> None:
        """Move a prototype by hand. That ends the run, and the next goes on from here."""
        moved = self._require_scored().with_classifier(
            self.classifier._with_prototype(index, position)
        )
        self._running, self._run, self._warm = False, None, self.estimator is not None
        self._progress = Progress("a prototype was moved: Train goes on from here")
        # A θ chosen for the old model keeps its value, but not its claim.
        kept = self.theta_source in (start.BAYES, start.LEARNED)
        self._take(moved, self.theta, self.theta_source if kept else start.BY_HAND)

    def _set_theta(self, theta: float, source: str) -> None:
        self._placed_theta = theta
        self.set_trait("theta_source", source)
        self.theta = theta

    def _renew_theta(self, theta: float, source: str) -> None:
        """Set θ after a change of costs or model, unless an adopted constraint can still hold."""
        if self._adopted is not None:
            try:
                choice = self.choose_threshold(**self._adopted)
                theta, source = choice.theta, choice.description
            except ValueError as error:
                self._adopted = None
                source = f"{source}; the adopted threshold was withdrawn. {error}"
        self._set_theta(theta, source)

    def _drop_run(self, cause: str) -> None:
        if self._run is not None:
            self._run = None
            self._progress = Progress(f"{cause}: the run starts again")

    @traitlets.validate("costs")
    def _check_costs(self, proposal: Any) -> Costs:
        costs = check_costs(proposal.value)
        costs.table(self.classes)
        return costs

    @traitlets.validate("theta")
    def _check_theta(self, proposal: Any) -> float:
        if proposal.value is None:  # it ends an adopted constraint even where θ stays as it is
            self._adopted = None
            self._set_theta(self.costs.bayes_theta(self.classes), start.BAYES)
        return read_theta(proposal.value, self.costs.bayes_theta(self.classes))

    @traitlets.validate("estimator")
    def _check_estimator(self, proposal: Any) -> Any:
        self._sample.check_trainable()
        start.check_estimator(proposal.value)
        return clone(proposal.value)

    @traitlets.validate("selection")
    def _check_selection(self, proposal: Any) -> tuple[Any, ...]:
        selection = () if proposal.value is None else tuple(proposal.value)
        unknown = [label for label in selection if label not in self._sample.frame.index]
        if unknown:
            raise ValueError(f"No rows are named {listed(unknown)}. Select by the table's index.")
        return selection

    @traitlets.observe("costs")
    def _on_costs(self, change: Any) -> None:
        self._drop_run("the costs changed")
        self._renew_theta(self.costs.bayes_theta(self.classes), start.BAYES)

    @traitlets.observe("theta")
    def _on_theta(self, change: Any) -> None:
        if self.theta != self._placed_theta:
            self._adopted = None
            bayes = self.theta == self.costs.bayes_theta(self.classes)
            self._set_theta(self.theta, start.BAYES if bayes else start.BY_HAND)

    @traitlets.observe("estimator")
    def _on_estimator(self, change: Any) -> None:
        self._warm = False
        if self.trained and self._run is None:
            self._progress = Progress("the settings changed: press Train to use them")
        self._drop_run("the settings changed")


def check_study(study: Any) -> Study:
    if not isinstance(study, Study):
        raise TypeError(
            f"A view shows a Study, not a {type(study).__name__}. Make one with "
            "Study(frame, target=...)."
        )
    return study
