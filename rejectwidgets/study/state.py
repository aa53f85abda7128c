"""All that a study knows at one moment, and each change as a step to a new state."""

from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from rejectwidgets.analysis.decisions import Decisions
from rejectwidgets.analysis.policy import Policy, read_threshold
from rejectwidgets.analysis.review_fit import review_value
from rejectwidgets.analysis.shortlist import ShortlistCalibration
from rejectwidgets.analysis.threshold import (
    Constraint,
    Kind,
    Threshold,
    bayes_threshold,
    fallback_threshold,
)
from rejectwidgets.analysis.workload import Workload, read_workload
from rejectwidgets.core.costs import Costs, check_costs
from rejectwidgets.estimators.fitting import unfitted_copy
from rejectwidgets.estimators.score_calibration import check_method
from rejectwidgets.notices import InputError, Notice
from rejectwidgets.rule.cutoff import least_accepted, rounded_up
from rejectwidgets.rule.decision_rule import DecisionRule
from rejectwidgets.rule.model import Confidence, Scores
from rejectwidgets.study.dataset import Dataset
from rejectwidgets.study.fitted import Fitted
from rejectwidgets.study.run import Run, RunAfterEdit
from rejectwidgets.study.start import check_estimator
from rejectwidgets.study.thresholds import chosen_on, cross_fitted, own_threshold

NOT_TRAINED = Notice(
    "untrained",
    "The study is not trained yet.",
    "Press Train. Or call {code}.",
    {"code": "study.train()"},
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class State:
    """Immutable, so a change is whole or not made, and can be taken back."""

    base: Dataset  # as it is divided without calibration
    policy: Policy
    estimator: BaseEstimator | None = None
    calibration: str | None = None
    fitted: Fitted | None = None
    finished: bool = False  # whether `fitted` is the end of a run
    moved: bool = False  # whether a prototype of it was moved by hand
    behind: bool = False  # whether the model has yet to follow an edit of the points
    baseline: DecisionRule | None = None
    workload: Workload = field(default_factory=Workload)
    _decisions: dict[str, Decisions] = field(default_factory=dict, init=False)
    _rejected_in_use: dict[str, np.ndarray] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        self.policy.check_unseen(self.base.unseen, self.base.classes)
        if self.of_confidence and self.costs.matrix is not None:
            cause = "An answer is only right or wrong, so a cost matrix has nothing to price."
            raise InputError(Notice("costs", cause, "Give Costs(error=..., reject=...)."))

    @property
    def of_confidence(self) -> bool:
        return self.fitted is not None and self.fitted.rule.of_confidence

    @property
    def dataset(self) -> Dataset:
        return self.base if self.calibration is None else self.base.with_calibration_part

    @property
    def theta(self) -> Any:
        return self.threshold.theta

    @property
    def theta_source(self) -> str:
        return self.threshold.description

    @property
    def classifier(self) -> Any:
        return None if self.fitted is None else self.fitted.rule.classifier

    @property
    def costs(self) -> Costs:
        return self.policy.costs

    @property
    def threshold(self) -> Threshold:
        return self.policy.threshold_for(self.base.classes)

    @property
    def scores(self) -> Scores | Confidence | None:
        """The model, where the rows bring their own probabilities or scores."""
        model = self.fitted and self.fitted.rule.model
        return model if isinstance(model, Scores | Confidence) else None

    @property
    def trained(self) -> Fitted:
        """`fitted`, where there has to be one."""
        if self.fitted is None:
            raise InputError(NOT_TRAINED)
        return self.fitted

    @cached_property
    def rule(self) -> DecisionRule:
        rule, tuning = replace(self.trained.rule, policy=self.policy), self.decisions("tuning")
        lists = None if self.of_confidence else ShortlistCalibration.fit(tuning)
        return replace(rule, shortlist_calibration=lists, tuning_counts=tuning.effective_counts)

    def cutoff_at(self, theta: object) -> float | None:
        """Put a θ on a confidence score's scale, in as few digits as decide these rows alike."""
        if not (self.of_confidence and isinstance(theta, float)):
            return None
        cutoff = least_accepted(self.trained.rule.model, self.policy, theta)
        return cutoff and rounded_up(cutoff, self.trained.inputs.iloc[:, 0].to_numpy(float))

    def decisions(self, part: str) -> Decisions:
        if part not in self._decisions:
            self._decisions[part] = self.policy.apply(self.trained.predictions(part))
        return self._decisions[part]

    def rejected_in_use(self, part: str) -> np.ndarray | None:
        """Mark what the rule's own θ rejects, where `decisions` goes by the folds' instead."""
        predictions = self.trained.predictions(part)
        if predictions.folds is None or not self.threshold.fold_thetas:
            return None
        if part not in self._rejected_in_use:
            in_use = self.policy.apply(replace(predictions, folds=None))
            self._rejected_in_use[part] = in_use.rejected
        return self._rejected_in_use[part]

    def new_run(self) -> Run:
        """Start from a moved prototype only while the settings are those that it came from."""
        if self.behind:
            return RunAfterEdit(self.estimator, self.base, self.policy, self.fitted)
        warm = None
        if self.moved and self.trained.estimator is self.estimator:
            warm = copy(self.classifier).set_params(warm_start=True, costs=self.costs)
        return Run(self.estimator, self.base, self.policy, warm)

    def at_step(self, index: int) -> "State":
        """Return the state at one of `fitted.steps`: with that model, its costs and its own θ."""
        fitted = self.trained.calibrated(None)
        state = replace(self, policy=replace(fitted.rule.policy, threshold=None))
        return state.with_fitted(fitted.with_model(classifier=fitted.steps[index].classifier))

    def with_dataset(self, dataset: Dataset) -> "State":
        """Take edited points. The model stays, where it can judge them, until a new one comes."""
        ready, fitted = not dataset.needs_points, None
        same = dataset.classes.tolist() == self.base.classes.tolist()
        if self.fitted is not None and ready and same and not dataset.folds:
            fitted = Fitted(self.fitted.calibrated(None).rule, dataset, self.fitted.estimator)
        state = replace(self, base=dataset, calibration=self.calibration if ready else None)
        return replace(state.with_fitted(fitted), behind=ready)

    def with_costs(self, costs: object) -> "State":
        costs = check_costs(costs)
        if costs == self.costs:
            return self
        state = replace(self, policy=replace(self.policy, costs=costs, review_value=None))
        return state.renewed(bayes_threshold(costs, self.base.classes))

    def with_theta(self, theta: object) -> "State":
        """Set θ by hand, which ends a constraint; None stands for the cheapest."""
        classes = self.base.classes
        bayes, asked = bayes_threshold(self.costs, classes), read_threshold(theta, classes)
        if asked is not None and asked.theta == self.theta:
            return self
        if self.has_reviewer:
            state = self.with_constraint(Constraint()) if asked is None else self._with(asked)
            state.decisions("test").check_priced()
            return self if state.threshold == self.threshold else state
        threshold = bayes if asked is None or asked.theta == bayes.theta else asked
        return self if threshold == self.threshold else self._with(threshold)

    @property
    def has_reviewer(self) -> bool:
        """Whether real answers price the reviews. The Bayes value knows nothing of those."""
        is_priced = self.base.reviewer is not None and self.costs.reject is not None
        return is_priced and self.fitted is not None and len(self.dataset.parts["tuning"]) > 0

    def with_constraint(self, constraint: Constraint) -> "State":
        """Choose θ on the tuning rows, or raise where none keeps the constraint."""
        tuning = self.decisions("tuning")
        if not len(tuning.rejected):
            raise ValueError("There are no tuning rows. Bring a random sample of labelled cases.")
        threshold = chosen_on(tuning, constraint, self.trained)
        if self.dataset.folds:
            threshold = cross_fitted(threshold, self.policy, tuning, self.trained)
        return self._with(threshold)

    def with_standing_constraint(self, constraint: Constraint) -> "State":
        """Ask for a constraint even where it can't be met now."""
        bayes = bayes_threshold(self.costs, self.base.classes)
        asked = replace(bayes, constraint=constraint if constraint.has_limit else None)
        return self._with(asked).renewed(bayes)

    def with_workload(self, workload: object) -> "State":
        workload = read_workload(workload)
        return self if workload == self.workload else replace(self, workload=workload)

    def with_estimator(self, estimator: BaseEstimator) -> "State":
        if estimator is self.estimator:
            return self
        if not self.base.edited:
            self.base.check_trainable()
        check_estimator(estimator)
        return replace(self, estimator=unfitted_copy(estimator))

    def with_calibration(self, method: str | None) -> "State":
        if check_method(method) == self.calibration:
            return self
        if self.of_confidence:
            cause = "A confidence score is calibrated already."
            raise InputError(Notice("calibration", cause, "Leave calibration at None."))
        state = replace(self, calibration=method)
        state.dataset.positions("tuning")  # too few rows are refused now, not after training
        return state.with_fitted(self.fitted, finished=self.finished, moved=self.moved)

    def with_fitted(
        self, fitted: Fitted | None, *, finished: bool = False, moved: bool = False
    ) -> "State":
        """Take a model with its own θ, or forget the model."""
        threshold = bayes_threshold(self.costs, self.base.classes)
        if fitted is not None:
            fitted = fitted.calibrated(self.calibration)
            threshold = own_threshold(fitted.rule.model, self.policy, self.base.classes)
            if threshold.kind == Kind.LEARNED:
                threshold = replace(threshold, fold_thetas=fitted.fold_thetas)
        state = replace(self, fitted=fitted, finished=finished, moved=moved, behind=False)
        return state.renewed(threshold)

    def with_prototype(self, index: int, position: ArrayLike) -> "State":
        if self.dataset.trains_folds:
            cause = (
                "Under cross-validation the figures come from the folds' models, so moving a "
                "prototype would change none of them."
            )
            remedy = "Make a study without {folds} to move one."
            raise InputError(Notice("folds", cause, remedy, {"folds": None}))
        model = self.classifier.with_prototype(index, position)
        fitted = self.trained.calibrated(None).with_model(classifier=model)
        fitted = fitted.calibrated(self.calibration)
        # A θ that was chosen for the old model keeps its value, but not its claim.
        unclaimed = self.threshold.kind in (Kind.BAYES, Kind.LEARNED)
        threshold = Threshold(self.theta, self.threshold.kind if unclaimed else Kind.MANUAL)
        state = replace(self, fitted=fitted, finished=False, moved=True, behind=False)
        return state.renewed(threshold)

    def _with(self, threshold: Threshold) -> "State":
        return replace(self, policy=replace(self.policy, threshold=threshold))

    def renewed(self, usual: Threshold) -> "State":
        """Keep the constraint after a change of costs or model; with none, take the `usual` θ."""
        constraint, state = self.threshold.constraint, self._with(usual)
        if state.has_reviewer:
            state = state.with_reviewer_value()
        if constraint is None:
            return state
        usual = state.threshold
        try:
            return state.with_constraint(constraint)
        except ValueError as error:
            unmet = str(error)
        threshold = fallback_threshold(constraint, usual, self.costs, self.base.classes)
        if constraint.is_guarantee and constraint.max_reject_rate is not None:
            with suppress(ValueError):  # the capacity gives way first
                alone = state.with_constraint(replace(constraint, max_reject_rate=None))
                threshold = alone.threshold
        return state._with(replace(threshold, constraint=constraint, unmet=unmet))

    def with_reviewer_value(self) -> "State":
        """Learn what the reviews are worth. A θ that only the costs gave becomes the cheapest."""
        cheapest = self.with_constraint(Constraint()).threshold
        value = review_value(
            self.decisions("tuning"), cast(float, cheapest.theta), cheapest.ceiling
        )
        is_default = self.threshold.kind in (Kind.BAYES, Kind.LEARNED)
        threshold = cheapest if is_default and not self.threshold.constraint else self.threshold
        return replace(self, policy=replace(self.policy, threshold=threshold, review_value=value))
