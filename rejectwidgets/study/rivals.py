"""Other models beside a study's own, trained on its rows and judged at its costs."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from rejectwidgets.analysis.decisions import Decisions
from rejectwidgets.analysis.inputs import read_scores
from rejectwidgets.analysis.report import Report
from rejectwidgets.columns.table import Columns
from rejectwidgets.core.costs import Costs
from rejectwidgets.core.labels import listed
from rejectwidgets.data.names import made_unique
from rejectwidgets.estimators.lecture import (
    lecture_classifiers,
    objective_classifiers,
    offered_classifiers,
)
from rejectwidgets.estimators.reject_classifier import RejectClassifier
from rejectwidgets.notices import InputError, Notice
from rejectwidgets.rule.decision_rule import DecisionRule
from rejectwidgets.rule.model import Scores
from rejectwidgets.study import start
from rejectwidgets.study.fitted import Fitted
from rejectwidgets.study.other_studies import rival_state
from rejectwidgets.study.run import Run
from rejectwidgets.study.state import State
from rejectwidgets.study.study import Study, check_study
from rejectwidgets.study.winners import Winners

OWN, IN_USE = "This study", "Rule in use"
TRAINING = "Training…"


@dataclass(frozen=True)
class Result:
    """A model's report, or the reason why it has none."""

    report: Report | None
    note: str = ""
    fee: float = 0.0


class Rivals:
    """Models beside a study's own. Each is trained and scored once, whatever the costs become."""

    def __init__(
        self,
        study: Study,
        models: Mapping[str, Any] | Iterable[str] | None,
        fees: Mapping[str, float] | None = None,
    ) -> None:
        self._study = check_study(study)
        self._models = named_models(study, models)
        self._failures: dict[str, str] = {}
        self._fitted: dict[str, Fitted] = {}
        self._studies: dict[str, State] = {}
        self.fees = _read_fees(fees, [OWN, *self._models])
        for name, model in self._models.items():
            if study.of_confidence and pd.api.types.is_list_like(model):
                model = Study.from_confidence(study.truth("all"), model)
            if isinstance(model, Study):
                self._studies[name] = rival_state(study.state, name, model.state)
                self._fitted[name] = self._studies[name].trained
            elif pd.api.types.is_list_like(model) and not hasattr(model, "fit"):
                self._fitted[name] = _of_probabilities(study.state, name, model)
            elif start.is_fitted(model):
                self._fitted[name] = _of_fitted(study.state, name, model)
            elif not study.dataset.edited:
                study.dataset.check_trainable()
        self._rows = self._first_rows = study.state.base
        self._given = dict(self._fitted)

    @property
    def offered(self) -> list[str]:
        return list(self._models)

    @property
    def names(self) -> list[str]:
        """The models in order, with the study's own first if it has one."""
        return [OWN] * self._study.trained + self.offered

    @property
    def waiting(self) -> list[str]:
        """The models that are still to be trained: all of them, after an edit of the points."""
        if self._rows is not (rows := self._study.state.base):
            self._rows, self._fitted, self._failures = rows, dict(self._given), {}
            if rows is not self._first_rows:
                gone = "It was given for the points as they were before the edits."
                self._fitted, self._failures = {}, dict.fromkeys(self._given, gone)
        return [name for name in self._models if name not in {*self._fitted, *self._failures}]

    def train(self, name: str) -> None:
        for _ in self.steps(name):
            pass

    def steps(self, name: str) -> Iterator[float]:
        """Train one model a moment at a time, yielding the share that is done."""
        fits, failures = self._fitted, self._failures  # an edit meanwhile discards these
        try:
            run = Run(self._models[name], self._rows, self._study.policy)
            while not run.finished:
                yield run.latest[1].share
                run.advance(seconds=0.3)
            if (fitted := run.latest[0]) is not None:
                for part in ("tuning", "test"):  # a model that can't score the rows fails here
                    fitted.predictions(part)
                fits[name] = fitted
        except Exception as error:  # one model's failure must not lose the others' training
            failures[name] = f"It failed. {type(error).__name__}: {error}"

    def results(self, names: Iterable[str], part: str) -> dict[str, Result]:
        """Report on those of the named models that are ready, at the study's present costs."""
        return self._results(self._study.state, names, part)

    def winners(self, names: Iterable[str], part: str) -> Winners:
        """Find which of those models is cheapest at other costs of an error."""
        state, names = self._study.state, list(names)

        def prices(costs: Costs) -> pd.Series:
            results = self._results(state.with_costs(costs), names, part)
            return pd.Series({k: r.report.cost + r.fee for k, r in results.items() if r.report})

        return Winners.find(prices, state.costs, self.fees.values())

    def _results(self, state: State, names: Iterable[str], part: str) -> dict[str, Result]:
        ready = (name for name in names if name not in self.waiting)
        return {k: replace(self._result(state, k, part), fee=self.fees.get(k, 0.0)) for k in ready}

    def state_with(self, name: str) -> State | str:
        """Return the study's state with a model in the place of its own, or why there is none."""
        if name in self.waiting:
            return TRAINING
        return self._failures.get(name) or self._as_the_study(self._study.state, name)

    def can_hand_over(self, name: str) -> bool:
        """Tell whether a model was trained here, and so can become the study's."""
        return name in self._fitted and self._fitted[name].estimator is not None

    def is_in_use(self, name: str) -> bool:
        return self._fitted[name].rule.classifier is self._study.classifier

    def hand_over(self, name: str) -> None:
        """Make a trained model the study's, with its settings and with no second fit."""
        state = self._study.state.with_estimator(self._models[name])
        fitted = replace(self._fitted[name], estimator=state.estimator)
        self._study.change(state.with_fitted(fitted, finished=True), "the change of model")

    def _result(self, state: State, name: str, part: str) -> Result:
        if name == OWN:
            return Result(Report(state.decisions(part)))
        if name in self._failures:
            return Result(None, self._failures[name])
        if isinstance(self._models[name], DecisionRule):
            return Result(Report(_as_it_decides(self._fitted[name], state, part)))
        try:
            rival = self._as_the_study(state, name)
        except InputError as error:  # the reviewer's answers don't reach its doubtful rows
            return Result(None, str(error))
        unmet, rows = rival.threshold.unmet, state.dataset.positions(part)
        note = unmet and f"It does not keep the adopted constraint. {unmet}"
        if np.array_equal(rows, rival.dataset.parts.get(part, rows)) and part != "calibration":
            return Result(Report(rival.decisions(part)), note)
        return Result(Report(rival.policy.apply(rival.trained.of_rows(rows))), note)

    def _as_the_study(self, state: State, name: str) -> State:
        if name not in self._studies:
            return state.with_fitted(self._fitted[name])
        rival, asked = self._studies[name].with_costs(state.costs), state.threshold.constraint
        return rival if asked is None else rival.with_standing_constraint(asked)


def named_models(study: Study, models: Mapping[str, Any] | Iterable[str] | None) -> dict[str, Any]:
    in_use = {} if study.state.baseline is None else {IN_USE: study.state.baseline}
    if isinstance(models, Mapping):
        if OWN in models:
            raise ValueError(f"{OWN!r} names the study's own model. Give yours another name.")
        return in_use | {str(name): model for name, model in models.items()}
    seed = study.dataset.partition.random_state
    known = {"RejectClassifier": RejectClassifier(random_state=seed), **offered_classifiers(seed)}
    known |= objective_classifiers(seed)
    default = ["RejectClassifier", *lecture_classifiers(seed)]
    names = default if models is None else [models] if isinstance(models, str) else models
    if hasattr(names, "fit") or not all(isinstance(n, str) and n in known for n in names):
        raise ValueError(
            f"Give models as {{name: model}}, or as a list of names from {listed(known, 14)}."
        )
    return in_use | {name: known[name] for name in names}


def _read_fees(fees: Mapping[str, float] | None, names: list[str]) -> dict[str, float]:
    if fees is not None and not hasattr(fees, "items"):
        raise InputError(Notice("fees", f"fees is {fees!r}.", "Give {model's name: its fee}."))
    found = {} if fees is None else {str(name): fee for name, fee in fees.items()}
    for name, fee in found.items():
        if name not in names:
            cause = f"fees names {name!r}, which is no model here."
            raise InputError(Notice("fees", cause, f"Use some of {listed(names, 12)}."))
        if not (isinstance(fee, Real) and 0 <= float(fee) < math.inf):
            cause = f"The fee of {name!r} is no number from 0 up."
            raise InputError(
                Notice("fees", cause, "Give the mean cost of a call, in the costs' unit.")
            )
    return {name: float(fee) for name, fee in found.items()}


def _as_it_decides(fitted: Fitted, state: State, part: str) -> Decisions:
    """Take a rule's own decisions, and charge and weigh them as the study does."""
    dataset = state.dataset
    if fitted.dataset is not dataset:  # calibration has taken some of the tuning rows
        fitted = replace(fitted, dataset=dataset)
    predictions = fitted.predictions(part)
    own = fitted.rule.policy.apply(predictions)
    as_the_study = replace(state.policy, sample_priors=fitted.rule.policy.sample_priors)
    charged = state.policy.apply(dataset.attached(as_the_study, predictions, part))
    rejected = own.rejected & (charged.table.reject is not None)
    return replace(
        charged,
        threshold=own.threshold,
        posterior=own.posterior,
        cases=own.cases,
        rejected=rejected,
    )


def _of_probabilities(state: State, name: str, proba: Any) -> Fitted:
    named = isinstance(proba, pd.DataFrame) and proba.shape[1] > 1
    labels = state.scores.labels if isinstance(state.scores, Scores) and not named else None
    scores = read_scores(proba, labels, state.costs)
    _check_classes(state, name, scores.classes)
    index = state.base.frame.index
    if len(scores) != len(index) or not (scores.index is None or index.equals(scores.index)):
        raise ValueError(
            f"The probabilities of {name!r} differ from the study's {len(index):,} rows in "
            "length or index. Give one row for each of study.rows('all')."
        )
    taken = list(state.base.frame.columns)  # they join the table as columns of scores
    names = tuple(made_unique([*taken, *(f"{name}: {k}" for k in scores.classes)])[len(taken) :])
    columns = pd.DataFrame(scores.proba, index, list(names), copy=True)
    dataset = replace(state.base, frame=pd.concat([state.base.frame, columns], axis=1))
    model = Scores(classes=scores.classes, columns=names, labels=tuple(scores.classes))
    rows = dataset.positions("all")
    rule = start.new_rule(dataset, rows, model, state.policy, Columns(()).only(names))
    return Fitted(rule, dataset)


def _of_fitted(state: State, name: str, model: BaseEstimator) -> Fitted:
    _check_classes(state, name, model.classes_)
    policy = state.policy
    if isinstance(model, DecisionRule):
        policy = start.first_policy(state.base, model.policy, None, None, None)
    fitted = Fitted(start.rule_of_fitted(state.base, model, policy), state.base)
    fitted.predictions("test")
    return fitted


def _check_classes(state: State, name: str, classes: np.ndarray) -> None:
    if set(classes) != set(state.base.classes):
        raise ValueError(
            f"{name!r} is for the classes {listed(classes)}, but the study's are "
            f"{listed(state.base.classes)}. Give it the same labels: for probabilities, as the "
            "column names of a DataFrame."
        )
