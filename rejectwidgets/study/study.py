"""The one observable state that the widgets share."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from rejectwidgets.analysis.inputs import read_scores
from rejectwidgets.analysis.policy import Policy, read_threshold
from rejectwidgets.analysis.predictions import OUTCOMES, WRONG, Predictions
from rejectwidgets.analysis.report import Report
from rejectwidgets.analysis.threshold import Constraint, Threshold
from rejectwidgets.columns.table import Columns
from rejectwidgets.core.costs import Costs, check_costs
from rejectwidgets.core.labels import listed, plain
from rejectwidgets.estimators.reject_classifier import RejectClassifier
from rejectwidgets.estimators.score_calibration import from_logits
from rejectwidgets.notices import EstimateWarning, InputError, warn
from rejectwidgets.rule.decision_rule import DecisionRule
from rejectwidgets.rule.model import Scores
from rejectwidgets.study import start
from rejectwidgets.study.confidence import calibrated_scores, score_notices, with_rows_to_calibrate
from rejectwidgets.study.diagnostics import warnings_of
from rejectwidgets.study.fitted import Fitted
from rejectwidgets.study.observable import ObservableState
from rejectwidgets.study.partition import Partition
from rejectwidgets.study.periods import by_period
from rejectwidgets.study.sources import dataset_of_confidence, dataset_of_scores, dataset_of_table
from rejectwidgets.study.state import State
from rejectwidgets.study.thresholds import chosen_on


class Study(ObservableState):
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
        ``RejectClassifier(random_state=random_state)``. A rule keeps its θ, stakes and priors, but
        other costs, stakes or priors set θ to the Bayes value. A fitted classifier's unknown cells
        and typical rows go by this table.
    columns : sequence, optional
        The columns to learn from. Left out: all but ids and free text, which `notes` names.
    stakes : column name or {true class: column name}, optional
        Scales the error costs case by case, for all true classes or the named ones.
    priors, sample_priors : {class: share}, optional
        The class shares in use, and those that the model learned under (left out: the sample's).
    positive : class, optional
        The class that "miss" and "false alarm" speak of, in every figure, view and guarantee. Left
        out: the costliest to miss, else the rarest.
    group, time, split : column name, optional
        Keep each group's rows together; or test on the latest rows; or take the parts from a
        column of their names. That column is no feature, unless `columns` names it. Under `split`,
        copies of a row go to the part of the first of them.
    folds : int, optional
        Cross-validate: the tuning and test rows are then all that have an out-of-fold prediction,
        and the model is trained on all rows. With `time`, a rolling backtest.
    sample_weight : column name, optional
        What each row counts for, in training and in every figure.
    reviewer : column name or array-like, optional
        What a person or a larger model answered, as in `rejectwidgets.evaluate`. It is no feature.
        The θ that is cheapest on the tuning rows then takes the place of the Bayes value.
    baseline : DecisionRule, optional
        The rule in use, which `compare` and `Comparison` take differences from.
    random_state : int or None, default 0

    Attributes
    ----------
    costs : Costs
        Assignable. New costs restart an unfinished run, and set θ to their Bayes value unless a
        constraint is adopted.
    theta : float or {class: float}
        Assignable, which ends an adopted constraint; None stands for the Bayes value.
    estimator : classifier or None
        Assignable: the unfitted model that the next run trains.
    calibration : {"temperature", "sigmoid", "isotonic"} or None
        Assignable: how the probabilities are calibrated. That takes half of the tuning rows, as
        the part ``"calibration"``; under `folds`, each fold is calibrated on the others.
    workload : Workload
        Assignable, as a dict: the ``cases`` a month, the ``minutes`` a review (5), the
        ``currency`` of the costs, and the ``hours`` that a person reviews a month (140). The cost
        editor and the report then give the saving a month, and the people needed.
    selection : tuple
        Assignable: index labels of the rows that the views highlight.
    selected_rows : tuple of int
        Assignable: the same rows as positions in ``rows("all")``, for labels that repeat.
    selected_case : int or None
        Assignable: the position of the one among them that the views describe. Any other
        position becomes the whole selection, and None clears it.
    shown_step : int or None
        Assignable: which of ``training.steps`` the views replay. It changes no model, and any
        change of the study sets it back to None, which stands for the present model.
    classifier : classifier or None
        The fitted classifier inside `model`.
    threshold : Threshold
        θ, with its ``kind``, the adopted ``constraint``, and whether that is ``met``.
    theta_source : str
        The same in words.
    fitted : Fitted or None
        The model with its cached predictions: a new one whenever those change.
    dataset : Dataset
        The table, its true classes, its parts and its folds: a new one when points are edited.
    training : Training
        Has ``start()``, ``pause()`` and ``step()`` for a run beside other cells. Watch its
        ``state`` and ``progress`` there, and not through the study.

    Examples
    --------
    >>> study = rw.Study(rw.example("blobs", n_rows=300), "label").train()
    >>> study.costs = rw.Costs(reject=0.1)
    >>> study.theta
    0.1
    >>> study.model.decide(study.rows("test")).equals(study.decisions("test"))
    True
    """

    def __init__(
        self,
        data: object,
        target: Hashable,
        *,
        costs: Costs | None = None,
        model: BaseEstimator | None = None,
        columns: Iterable[Hashable] | None = None,
        stakes: Hashable | Mapping[Any, Hashable] = None,
        priors: Mapping[Any, float] | None = None,
        sample_priors: Mapping[Any, float] | None = None,
        positive: Hashable = None,
        group: Hashable = None,
        time: Hashable = None,
        split: Hashable = None,
        folds: int | None = None,
        sample_weight: Hashable = None,
        reviewer: Hashable | ArrayLike = None,
        baseline: DecisionRule | None = None,
        random_state: int | None = 0,
    ) -> None:
        model = RejectClassifier(random_state=random_state) if model is None else model
        model = start.frozen_as_fitted(model)
        fitted = start.is_fitted(model)
        partition = Partition(
            group=group, time=time, split=split, folds=folds, random_state=random_state
        )
        classes = model.classes_ if fitted else None
        dataset = dataset_of_table(data, target, classes, partition, sample_weight, reviewer)
        dataset = start.with_columns_for(model, dataset, columns, fitted=fitted)
        costs = start.costs_of(model) if costs is None else check_costs(costs)
        policy = model.policy if isinstance(model, DecisionRule) else Policy(costs)
        policy = start.first_policy(dataset, policy, stakes, priors, sample_priors, positive)
        if baseline is not None and not isinstance(baseline, DecisionRule):
            raise TypeError("baseline is the rule in use. Give study.model, or a loaded rule.")
        state = State(base=dataset, policy=policy, baseline=baseline)
        studied = Fitted(start.rule_of_fitted(dataset, model, policy), dataset) if fitted else None
        if isinstance(model, DecisionRule):
            state = replace(state, fitted=studied).with_costs(costs)
            state = state.with_reviewer_value() if state.has_reviewer else state
        else:
            state = state.with_fitted(studied) if fitted else state.with_estimator(model)
        super().__init__(state)

    @classmethod
    def from_scores(
        cls,
        y: ArrayLike,
        proba: Any,
        *,
        costs: Costs | None = None,
        labels: Iterable[Hashable] | None = None,
        frame: pd.DataFrame | None = None,
        stakes: Hashable | Mapping[Any, Hashable] = None,
        priors: Mapping[Any, float] | None = None,
        sample_priors: Mapping[Any, float] | None = None,
        positive: Hashable = None,
        group: Hashable = None,
        time: Hashable = None,
        split: Hashable = None,
        folds: int | None = None,
        sample_weight: Hashable = None,
        reviewer: Hashable | ArrayLike = None,
        logits: bool = False,
        calibration: str | None = None,
        random_state: int | None = 0,
    ) -> "Study":
        """Study true labels and probabilities, with no model at all.

        Parameters
        ----------
        y, proba, labels
            As in `rejectwidgets.evaluate`.
        frame : DataFrame, optional
            More columns about the same cases: to show, to group by, and for the options below.
        logits : bool, default False
            Whether `proba` holds logits; a single column is then the log-odds of ``labels[1]``.
        calibration : {"temperature", "sigmoid", "isotonic"}, optional
            Calibrate with scikit-learn, on rows that neither choose θ nor judge it.
        costs, stakes, priors, sample_priors, positive, group, time, split, folds, sample_weight
            As in `Study`.
        reviewer, random_state
            As in `Study`.
        """
        costs = check_costs(costs)
        labels = None if labels is None else tuple(labels)
        scores = read_scores(from_logits(proba) if logits else proba, labels, costs)
        if labels is None:
            labels = tuple(proba.columns if scores.named else scores.classes)
        partition = Partition(
            group=group, time=time, split=split, folds=folds, random_state=random_state
        )
        dataset = dataset_of_scores(
            y, proba, scores, labels, frame, partition, sample_weight, reviewer
        )
        policy = start.first_policy(dataset, Policy(costs), stakes, priors, sample_priors, positive)
        model = Scores(
            classes=dataset.classes,
            columns=dataset.columns,
            labels=tuple(map(plain, labels)),
            logits=bool(logits),
        )
        columns = Columns(()).only(dataset.columns)
        rule = start.new_rule(dataset, dataset.positions("all"), model, policy, columns)
        state = State(base=dataset, policy=policy).with_fitted(Fitted(rule, dataset))
        return cls.from_state(state.with_calibration(calibration))

    @classmethod
    def from_confidence(
        cls,
        correct: ArrayLike | str,
        confidence: ArrayLike | pd.DataFrame | str | list[str],
        *,
        costs: Costs | None = None,
        frame: pd.DataFrame | None = None,
        reviewer: Hashable | ArrayLike = None,
        stakes: Hashable = None,
        group: Hashable = None,
        time: Hashable = None,
        split: Hashable = None,
        folds: int | None = None,
        sample_weight: Hashable = None,
        random_state: int | None = 0,
    ) -> "Study":
        """Study a log of how sure a model was, and whether its answers were right.

        The only actions are to accept an answer and to reject it. The classes are ``"right"`` and
        ``"wrong"``, and a miss is a wrong answer that is accepted. ``model.decide(confidence)``
        gives the calibrated chance of being right, and `cutoff` is θ on the score's scale.

        Parameters
        ----------
        correct : array-like of bool, or the name of a column of `frame`
            Whether each answer was right.
        confidence : array-like, DataFrame, or names of columns of `frame`
            Any score that rises with that, on any scale; several are combined. They are calibrated
            on rows that don't judge them. A missing score is rejected. Among several, one that runs
            the wrong way is used as an uncertainty, with a warning.
        frame : DataFrame, optional
            More columns about the same answers: to show, to group by, and for the options below.
        reviewer : array-like of bool, or the name of a column of `frame`, optional
            Whether a person's or a larger model's answer was right; blank where there is none.
        costs, stakes, group, time, split, folds, sample_weight, random_state
            As in `Study`.

        Examples
        --------
        >>> grade = [1, 2, 3, 4, 5] * 40
        >>> study = rw.Study.from_confidence([each > 2 for each in grade], grade)
        >>> study.model.decide([1, 5, None])["rejected"].tolist()
        [True, False, True]
        """
        partition = Partition(
            group=group, time=time, split=split, folds=folds, random_state=random_state
        )
        dataset = dataset_of_confidence(
            correct, confidence, frame, partition, sample_weight, reviewer
        )
        policy = Policy(check_costs(costs))
        policy = start.first_policy(dataset, policy, stakes, None, None, OUTCOMES[WRONG])
        for notice in score_notices(dataset):
            if notice.kind == "reversed score" and len(dataset.columns) == 1:
                raise InputError(notice)
            warn(EstimateWarning(notice))
        dataset = with_rows_to_calibrate(dataset, policy)
        state = State(base=dataset, policy=policy)
        return cls.from_state(state.with_fitted(calibrated_scores(dataset, policy)))

    def __repr__(self) -> str:
        sizes = ", ".join(f"{len(rows)} {part}" for part, rows in self.dataset.parts.items())
        if self.of_confidence:
            cutoff = "" if self.cutoff is None else f", cutoff={self.cutoff!r}"
            return f"Study({sizes} rows; confidence {listed(self.dataset.columns)}{cutoff})"
        return f"Study({sizes} rows; classes {listed(self.classes)})"

    @property
    def classes(self) -> np.ndarray:
        """The class labels, sorted."""
        return self.dataset.classes.copy()

    @property
    def target(self) -> Hashable:
        """The name of the column of true classes."""
        return self.dataset.target

    @property
    def notes(self) -> tuple[str, ...]:
        """What was set aside, and why."""
        return self.dataset.notes

    @property
    def warnings(self) -> tuple[str, ...]:
        """Every present reason to distrust the figures or the rule, each with its remedy."""
        return warnings_of(self.state)

    @property
    def policy(self) -> Policy:
        """The costs, the threshold and the priors in use."""
        return self.state.policy

    @property
    def trained(self) -> bool:
        """Whether there are probabilities to decide on."""
        return self.fitted is not None

    @property
    def of_confidence(self) -> bool:
        """Whether it judges answers by a confidence score, and so only accepts or rejects."""
        return self.state.of_confidence

    @property
    def cutoff(self) -> float | None:
        """θ on the scale of a confidence score, as `DecisionRule.cutoff`, but in few digits."""
        return self.state.cutoff_at(self.theta)

    @property
    def model(self) -> DecisionRule:
        """The rule that decides raw rows as the screen does now, with these costs and this θ."""
        return self.state.rule

    def rows(self, part: str = "test") -> pd.DataFrame:
        """Return a part's rows as they were given."""
        return self.dataset.frame.iloc[self.dataset.positions(part)]

    def truth(self, part: str = "test") -> pd.Series:
        """Return a part's true classes."""
        dataset, rows = self.dataset, self.dataset.positions(part)
        labels = dataset.true_classes[dataset.truth[rows]]
        return pd.Series(labels, index=dataset.frame.index[rows], name=dataset.target)

    def predictions(self, part: str = "test") -> Predictions:
        """Return a part's predictions, as arrays for `policy` to decide. They are cached."""
        return self.state.trained.predictions(part)

    def proba(self, part: str = "test") -> pd.DataFrame:
        """Return a part's probabilities, a column for each class, before any change of priors."""
        return self.predictions(part).frame()

    def decisions(self, part: str = "test") -> pd.DataFrame:
        """Return a part's decisions, as from `rejectwidgets.decide`, on the caller's index."""
        return self.state.decisions(part).frame()

    def evaluate(self, part: str = "test", **options: Any) -> Report:
        """Report on a part's decisions.

        The options are `theta`, `positive` and `confidence`, as in `rejectwidgets.evaluate`.
        """
        if "theta" not in options:
            return Report(self.state.decisions(part), self.state.rejected_in_use(part), **options)
        policy = replace(self.policy, threshold=read_threshold(options.pop("theta"), self.classes))
        decisions = policy.apply(self.predictions(part))
        decisions.check_priced()
        return Report(decisions, **options)

    def periods(self) -> pd.DataFrame:
        """Report on each period of a rolling backtest, which `time` and `folds` make.

        Returns
        -------
        DataFrame
            A row a period: ``rows``, ``cost`` with its 95% interval from ``low`` to ``high``,
            ``always_reject_cost``, ``coverage`` and ``risk``.
        """
        return by_period(self.state)

    def choose_threshold(self, **constraints: Any) -> Threshold:
        """Choose θ on the tuning rows, without adopting it.

        The constraints are those of `rejectwidgets.choose_threshold`: `max_reject_rate`,
        `max_risk`, `max_miss_rate`, `positive`, `confidence` and `per_class`.
        """
        tuning = self.state.decisions("tuning")
        return chosen_on(tuning, Constraint(**constraints), self.state.trained)

    def adopt_threshold(self, **constraints: Any) -> Threshold:
        """Choose θ as `choose_threshold` does, and use it.

        A capacity or guarantee stands until θ is set another way. After each change of the costs
        or the model it is worked out again, and while it can't be met, `warnings` says so.
        """
        self.change(self.state.with_constraint(Constraint(**constraints)), "the change of θ")
        return self.threshold

    def train(self) -> "Study":
        """Train to the end, going on with an unfinished run, and return this study. Blocks."""
        self.training.finish()
        return self

    def reset(self) -> None:
        """Stop training and forget what was learned. The costs, settings and constraint stay."""
        self.dataset.check_trainable()
        self.training.abandon()
        self.change(self.state.with_fitted(None), "Reset")

    def move_prototype(self, index: int, position: ArrayLike) -> None:
        """Move a prototype by hand. That ends the run, and the next goes on from here.

        Parameters
        ----------
        index : int
            Into ``classifier.prototypes_``.
        position : array-like
            In the columns that the classifier reads.
        """
        self.change(self.state.with_prototype(index, position), "the move of a prototype")


def check_study(study: object) -> Study:
    if not isinstance(study, Study):
        raise TypeError(
            f"A view shows a Study, not a {type(study).__name__}. Make one with "
            "Study(frame, target=...)."
        )
    return study
